//! The tokens of JSON.

use core::ops::Range;

use pit_abi::Value;

use crate::library::decimal::Decimal;
use crate::text::plain_length;

/// This many digits cannot overflow a signed word.
const SAFE_DIGITS: usize = 18;

/// A place in a source. What is not inlined takes a copy, so that the parser's own stays in registers.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    source: &'a [u8],
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a [u8], at: usize) -> Self {
        Self { source, at }
    }

    /// Whether the last token was the end of the source.
    #[inline(always)]
    pub fn has_ended(self) -> bool {
        self.at > self.source.len()
    }

    /// Gives back the last token.
    #[inline(always)]
    pub fn retreat(&mut self) {
        self.at -= 1;
    }

    /// The next character, or zero at the end.
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.source.get(self.at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn take(&mut self) -> u8 {
        let byte = self.peek();
        self.at += 1;
        byte
    }

    /// Takes the next character that is not white space.
    #[inline(always)]
    pub fn token(&mut self) -> u8 {
        loop {
            let byte = self.take();
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                return byte;
            }
        }
    }

    #[inline(always)]
    pub fn rest(self) -> &'a [u8] {
        self.source.get(self.at..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn word(&mut self, rest: &[u8], value: Value) -> Option<Value> {
        let is_there = self.rest().starts_with(rest);
        self.at += rest.len();
        is_there.then_some(value)
    }

    /// Takes a number whose first digit has been taken, if it is a plain integer of a few digits.
    #[inline(always)]
    pub fn plain_integer(&mut self, first: u8) -> Option<Value> {
        const INTEGER_DIGITS: usize = 15;
        let (mut ahead, mut integer) = (*self, u64::from(first - b'0'));
        if first != b'0' {
            ahead.digits(&mut integer);
        }
        let is_plain = ahead.at - self.at < INTEGER_DIGITS && !matches!(ahead.peek(), b'.' | b'e' | b'E');
        is_plain.then(|| {
            self.at = ahead.at;
            Value(integer)
        })
    }

    /// A number whose first character has been taken.
    #[inline(always)]
    pub fn number(&mut self) -> Option<Value> {
        self.retreat();
        let negative = self.accept(b"-");
        let (start, leading_zero) = (self.at, self.peek() == b'0');
        let mut coefficient = 0;
        let whole_digits = self.digits(&mut coefficient).filter(|&count| count == 1 || !leading_zero)?;
        if whole_digits <= SAFE_DIGITS && !matches!(self.peek(), b'.' | b'e' | b'E') {
            return Some(Value::integer(if negative { -(coefficient as i64) } else { coefficient as i64 }));
        }
        let decimals = if self.accept(b".") { self.digits(&mut coefficient)? } else { 0 };
        let has_exponent = self.accept(b"eE");
        if has_exponent {
            self.accept(b"+-");
            self.digits(&mut 0)?;
        }
        let is_short = !has_exponent && whole_digits + decimals <= SAFE_DIGITS;
        let exact = is_short.then(|| Decimal { negative, coefficient, exponent: -(decimals as i32) }.exact_magnitude());
        // SAFETY: digits, signs, points and `e` are all ASCII.
        let written = unsafe { str::from_utf8_unchecked(&self.source[start..self.at]) };
        let magnitude = exact.flatten().or_else(|| written.parse().ok())?;
        Some(Value::number(if negative { -magnitude } else { magnitude }))
    }

    #[inline(always)]
    fn accept(&mut self, choices: &[u8]) -> bool {
        // Not `at += usize::from(found)`: rustc 1.95 drops a comparison that is both converted and branched on.
        choices.contains(&self.peek()).then(|| self.at += 1).is_some()
    }

    /// Takes one or more digits onto the end of `coefficient`, which may wrap, and says how many.
    #[inline(always)]
    fn digits(&mut self, coefficient: &mut u64) -> Option<usize> {
        let start = self.at;
        while let digit @ b'0'..=b'9' = self.peek() {
            *coefficient = coefficient.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            self.at += 1;
        }
        (self.at > start).then(|| self.at - start)
    }

    /// Takes the characters of a string that stand for themselves, and the one after them.
    #[inline(always)]
    pub fn plain_run(&mut self) -> Option<(Range<usize>, u8)> {
        let run = self.at..self.at + plain_length(self.source.get(self.at..)?);
        self.at = run.end;
        Some((run, self.take()))
    }

    /// Takes what follows a backslash, and gives the character that it stands for.
    pub fn escape(&mut self) -> Option<u32> {
        Some(match self.take() {
            same @ (b'"' | b'\\' | b'/') => same.into(),
            b'b' => 0x08,
            b'f' => 0x0C,
            b'n' => b'\n'.into(),
            b'r' => b'\r'.into(),
            b't' => b'\t'.into(),
            b'u' => self.unicode_escape()?,
            _ => return None,
        })
    }

    /// What follows a `\u`, with the next escape if the two are a surrogate pair.
    fn unicode_escape(&mut self) -> Option<u32> {
        let first = self.code_unit()?;
        let after_first = self.at;
        let second = if self.take() == b'\\' && self.take() == b'u' { self.code_unit() } else { None };
        let character = char::decode_utf16([first].into_iter().chain(second)).next()?;
        let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
        if character.len_utf16() == 1 {
            self.at = after_first;
        }
        Some(character.into())
    }

    fn code_unit(&mut self) -> Option<u16> {
        (0..4).try_fold(0, |unit, _| Some(unit << 4 | char::from(self.take()).to_digit(16)? as u16))
    }
}
