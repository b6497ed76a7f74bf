//! The tokens of JSON, in characters of either width.

use pit_abi::Value;

use super::decimal::Decimal;
use super::number_parse;
use super::search::{spread, zero_bytes};
use crate::text::{Builder, Chars};

pub trait Unit: Copy + Into<u32> {
    fn chars(units: &[Self]) -> Chars<'_>;
    /// The index of the first quote, backslash or control character.
    fn find_special(units: &[Self]) -> Option<usize>;

    /// The character if it is ASCII, and otherwise some byte that is not.
    #[inline(always)]
    fn byte(self) -> u8 {
        self.into().min(0xFF) as u8
    }

    #[inline(always)]
    fn is_special(self) -> bool {
        matches!(self.byte(), b'"' | b'\\' | ..b' ')
    }
}

impl Unit for u8 {
    #[inline(always)]
    fn chars(units: &[u8]) -> Chars<'_> {
        Chars::Narrow(units)
    }

    #[inline(always)]
    fn find_special(units: &[u8]) -> Option<usize> {
        let (words, rest) = units.as_chunks();
        for (index, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
            let specials =
                zero_bytes(word ^ spread(b'"')) | zero_bytes(word ^ spread(b'\\')) | zero_bytes(word & spread(0xE0));
            if specials != 0 {
                return Some(8 * index + specials.trailing_zeros() as usize / 8);
            }
        }
        Some(8 * words.len() + rest.iter().position(|unit| unit.is_special())?)
    }
}

impl Unit for u32 {
    #[inline(always)]
    fn chars(units: &[u32]) -> Chars<'_> {
        Chars::Wide(units)
    }

    #[inline(always)]
    fn find_special(units: &[u32]) -> Option<usize> {
        units.iter().position(|unit| unit.is_special())
    }
}

/// A place in a source. What is not inlined takes a copy, so that the parser's own stays in registers.
#[derive(Clone, Copy)]
pub struct Scanner<'a, U> {
    source: &'a [U],
    at: usize,
}

impl<'a, U: Unit> Scanner<'a, U> {
    pub fn new(source: &'a [U]) -> Self {
        Self { source, at: 0 }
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
        self.source.get(self.at).map_or(0, |unit| unit.byte())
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
    pub fn word(&mut self, rest: &[u8], value: Value) -> Option<Value> {
        rest.iter().all(|&letter| self.take() == letter).then_some(value)
    }

    /// A number whose first character has been taken.
    #[inline(always)]
    pub fn number(&mut self, negative: bool) -> Option<Value> {
        /// This many digits cannot overflow a signed word.
        const SAFE_DIGITS: usize = 18;
        self.at -= usize::from(!negative);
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
        let written = U::chars(&self.source[start..self.at]);
        let magnitude = exact.flatten().or_else(|| number_parse::magnitude(&number_parse::latin1(written)?))?;
        Some(Value::number(if negative { -magnitude } else { magnitude }))
    }

    #[inline(always)]
    fn accept(&mut self, choices: &[u8]) -> bool {
        let found = choices.contains(&self.peek());
        self.at += usize::from(found);
        found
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
    pub fn plain_run(&mut self) -> Option<(Chars<'a>, u8)> {
        let rest = self.source.get(self.at..)?;
        let length = U::find_special(rest)?;
        self.at += length + 1;
        Some((U::chars(&rest[..length]), rest[length].byte()))
    }

    /// Puts a string, from its first run on, in `unescaped`, and gives the scanner that is past it.
    #[inline(never)]
    pub fn unescape(mut self, mut run: Chars<'a>, mut ending: u8, unescaped: &mut Builder) -> Option<Self> {
        unescaped.clear();
        loop {
            unescaped.push_chars(run);
            if ending != b'\\' {
                return (ending == b'"').then_some(self);
            }
            let point = match self.take() {
                same @ (b'"' | b'\\' | b'/') => same.into(),
                b'b' => 0x08,
                b'f' => 0x0C,
                b'n' => b'\n'.into(),
                b'r' => b'\r'.into(),
                b't' => b'\t'.into(),
                b'u' => self.unicode_escape()?,
                _ => return None,
            };
            unescaped.push(point);
            (run, ending) = self.plain_run()?;
        }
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
