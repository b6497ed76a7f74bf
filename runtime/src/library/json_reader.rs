//! The JSON parser: one pass, with no recursion.

use alloc::vec::Vec;

use pit_abi::Value;
use pit_abi::value::SHORT_TEXT_LIMIT;

use super::decimal::Decimal;
use super::number_parse;
use super::search::{spread, zero_bytes};
use crate::text::{self, Builder, Chars};
use crate::{Actor, Array, NESTING_LIMIT, Record, shapes};

const BYTE_ORDER_MARK: u32 = 0xFEFF;
/// How many of the long keys in a document are remembered, so that each is made and hashed only once.
const REMEMBERED_KEYS: usize = 64;

/// The value of a text that is strict RFC 8259, after an optional byte-order mark.
pub fn read(actor: &mut Actor, source: Chars<'_>) -> Option<Value> {
    match source {
        Chars::Narrow(narrow) => Parser::new(actor, narrow).document(),
        Chars::Wide([BYTE_ORDER_MARK, wide @ ..] | wide) => Parser::new(actor, wide).document(),
    }
}

trait Unit: Copy + Into<u32> {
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

/// A container that has begun and not ended.
struct Open {
    closer: u8,
    /// Where its members start among the parser's.
    start: usize,
}

struct Parser<'a, U> {
    actor: &'a mut Actor,
    source: &'a [U],
    at: usize,
    /// The members of every open container. A record's keys and values alternate.
    members: Vec<Value>,
    unescaped: Builder,
    keys: [Value; REMEMBERED_KEYS],
}

impl<'a, U: Unit> Parser<'a, U> {
    fn new(actor: &'a mut Actor, source: &'a [U]) -> Self {
        let (members, keys) = (Vec::with_capacity(64), [Value::EMPTY_TEXT; _]);
        Self { actor, source, at: 0, members, unescaped: Builder::new(), keys }
    }

    fn document(&mut self) -> Option<Value> {
        let mut open = smallvec::SmallVec::<[Open; 16]>::new();
        let mut innermost = Open { closer: 0, start: 0 };
        loop {
            if innermost.closer == b'}' {
                self.key()?;
            }
            let mut value = match self.token() {
                b'"' => self.string()?,
                opener @ (b'[' | b'{') if open.len() < NESTING_LIMIT => {
                    let container =
                        Open { closer: if opener == b'[' { b']' } else { b'}' }, start: self.members.len() };
                    if self.token() != container.closer {
                        self.at -= 1;
                        open.push(core::mem::replace(&mut innermost, container));
                        continue;
                    }
                    self.close(&container)
                }
                b't' => self.word(b"rue", Value::TRUE)?,
                b'f' => self.word(b"alse", Value::FALSE)?,
                b'n' => self.word(b"ull", Value::NULL)?,
                first => self.number(first == b'-')?,
            };
            loop {
                let token = self.token();
                if innermost.closer == 0 {
                    return (self.at > self.source.len()).then_some(value);
                }
                self.members.push(value);
                if token == b',' {
                    break;
                }
                (token == innermost.closer).then_some(())?;
                value = self.close(&innermost);
                innermost = open.pop()?;
            }
        }
    }

    #[inline]
    fn close(&mut self, container: &Open) -> Value {
        let members = &self.members[container.start..];
        let value = if container.closer == b']' {
            Array::from_slice(self.actor, members).value()
        } else {
            let fields = members.as_chunks().0;
            match shapes::cached(fields.iter().map(|&[key, _]| key)) {
                Some(shape) => Record::with_shape(self.actor, shape, fields.iter().map(|&[_, value]| value)).value(),
                None => dictionary(self.actor, fields),
            }
        };
        self.members.truncate(container.start);
        value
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
    fn token(&mut self) -> u8 {
        loop {
            let byte = self.take();
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                return byte;
            }
        }
    }

    #[inline(always)]
    fn word(&mut self, rest: &[u8], value: Value) -> Option<Value> {
        rest.iter().all(|&letter| self.take() == letter).then_some(value)
    }

    /// A number whose first character has been taken.
    #[inline]
    fn number(&mut self, negative: bool) -> Option<Value> {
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

    /// Takes a key and its colon.
    #[inline(always)]
    fn key(&mut self) -> Option<()> {
        (self.token() == b'"').then_some(())?;
        let key = match self.plain_run()? {
            (run, b'"') if run.len() > SHORT_TEXT_LIMIT => self.remembered(run),
            (run, b'"') => text::new(self.actor, run),
            (run, ending) => self.escaped_string(run, ending)?,
        };
        self.members.push(key);
        (self.token() == b':').then_some(())
    }

    #[inline]
    fn remembered(&mut self, key: Chars<'_>) -> Value {
        let length = key.len();
        let mixed = [0, length / 2, length - 1].iter().fold(length, |mixed, &at| mixed * 31 + key.at(at) as usize);
        let known = &mut self.keys[mixed % REMEMBERED_KEYS];
        if text::chars(known) != key {
            *known = text::new(self.actor, key);
        }
        *known
    }

    /// A string whose opening quote has been taken.
    #[inline(always)]
    fn string(&mut self) -> Option<Value> {
        match self.plain_run()? {
            (run, b'"') => Some(text::new(self.actor, run)),
            (run, ending) => self.escaped_string(run, ending),
        }
    }

    /// Takes the characters of a string that stand for themselves, and the one after them.
    #[inline(always)]
    fn plain_run(&mut self) -> Option<(Chars<'a>, u8)> {
        let rest = self.source.get(self.at..)?;
        let length = U::find_special(rest)?;
        self.at += length + 1;
        Some((U::chars(&rest[..length]), rest[length].byte()))
    }

    #[inline(never)]
    fn escaped_string(&mut self, mut run: Chars<'a>, mut ending: u8) -> Option<Value> {
        self.unescaped.clear();
        loop {
            self.unescaped.push_chars(run);
            if ending != b'\\' {
                return (ending == b'"').then(|| self.unescaped.finish(self.actor));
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
            self.unescaped.push(point);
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

#[inline(never)]
fn dictionary(actor: &mut Actor, fields: &[[Value; 2]]) -> Value {
    let record = Record::new(actor);
    record.reserve(actor, fields.len());
    fields.iter().for_each(|&[key, value]| record.set(actor, key, value));
    record.value()
}
