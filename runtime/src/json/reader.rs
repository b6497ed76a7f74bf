//! The JSON parser. A record that has the keys it was [expected](super::layout) to have is built in place, and its
//! keys are only compared. The nesting limit bounds the recursion.

use alloc::vec::Vec;
use core::ops::Range;

use pit_abi::Value;
use pit_abi::object::WORD;
use pit_abi::value::SHORT_TEXT_LIMIT;

use super::layout::{Expectation, Member};
use super::scanner::Scanner;
use super::source::Source;
use crate::text::{self, Builder, Chars, Digits};
use crate::{Actor, Array, NESTING_LIMIT, Record, shapes};

/// A number holds every integer with fewer digits than this.
const LONG_INTEGER_DIGITS: usize = 16;
/// How many of the long keys in a document are remembered, so that each is made and hashed only once.
const REMEMBERED_KEYS: usize = 64;

/// The value of a text that is strict RFC 8259, after an optional byte-order mark.
pub(crate) fn read(actor: &mut Actor, source: &Source<'_>) -> Option<Value> {
    static OUTERMOST: Expectation = Expectation::new();
    let mut parser = Parser {
        actor,
        source: source.text,
        chars: source.chars,
        scanner: source.scanner(),
        depth: 0,
        members: Vec::new(),
        unescaped: Builder::new(),
        keys: [Value::EMPTY_TEXT; _],
    };
    let value = parser.any_value(&OUTERMOST)?;
    parser.scanner.token();
    parser.scanner.has_ended().then_some(value)
}

struct Parser<'a> {
    actor: &'a mut Actor,
    /// Where the characters of strings come from. The scanner has a byte for each of them.
    source: Value,
    chars: Chars<'a>,
    /// The loops work on a copy, which stays in registers, and bring this up to date around each call.
    scanner: Scanner<'a>,
    depth: usize,
    /// The members of the open containers that are not built in place. A record's keys and values alternate.
    members: Vec<Value>,
    unescaped: Builder,
    keys: [Value; REMEMBERED_KEYS],
}

impl<'a> Parser<'a> {
    #[inline(always)]
    fn value(&mut self, scanner: &mut Scanner<'a>, expectation: &Expectation) -> Option<Value> {
        let first = scanner.token();
        // The commonest kinds are tested first, since a table's jump is harder to predict.
        if first == b'"' {
            return self.string(scanner);
        }
        if first.is_ascii_digit()
            && let Some(integer) = scanner.plain_integer(first)
        {
            return Some(integer);
        }
        match first {
            b'{' => self.nested(scanner, |this| this.record(expectation)),
            b'[' => self.nested(scanner, |this| this.array(expectation)),
            b't' => scanner.word(b"rue", Value::TRUE),
            b'f' => scanner.word(b"alse", Value::FALSE),
            b'n' => scanner.word(b"ull", Value::NULL),
            _ => self.apart(scanner, Self::number),
        }
    }

    /// [`Self::value`] for where speed matters less than size.
    #[inline(never)]
    fn any_value(&mut self, expectation: &Expectation) -> Option<Value> {
        let mut scanner = self.scanner;
        let value = self.value(&mut scanner, expectation);
        self.scanner = scanner;
        value
    }

    #[inline(never)]
    fn number(&mut self) -> Option<Value> {
        let mut scanner = self.scanner;
        let number = scanner.number()?;
        let span = self.scanner.at - 1..scanner.at;
        self.scanner.at = scanner.at;
        Some(if span.len() < LONG_INTEGER_DIGITS { number } else { self.long_number(number, span) })
    }

    /// An integer whose digits a number would change is read as a text.
    #[inline(never)]
    fn long_number(&mut self, number: Value, span: Range<usize>) -> Value {
        let written = self.chars.slice(span.clone());
        let is_integer = written.iter().skip(1).all(|point| point.wrapping_sub('0'.into()) < 10);
        if is_integer && (number.is_null() || written != Chars::Narrow(Digits::new().of(number))) {
            text::part(self.actor, self.source, span)
        } else {
            number
        }
    }

    /// Runs a method that works on the parser's own scanner.
    #[inline(always)]
    fn apart(&mut self, scanner: &mut Scanner<'a>, method: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        self.scanner.at = scanner.at;
        let value = method(self);
        scanner.at = self.scanner.at;
        value
    }

    #[inline(always)]
    fn nested(&mut self, scanner: &mut Scanner<'a>, method: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        (self.depth < NESTING_LIMIT).then_some(())?;
        self.depth += 1;
        let value = self.apart(scanner, method);
        self.depth -= 1;
        value
    }

    #[inline(never)]
    fn array(&mut self, expectation: &Expectation) -> Option<Value> {
        let (mut scanner, start) = (self.scanner, self.members.len());
        let mut token = scanner.token();
        if token != b']' {
            scanner.retreat();
            token = b',';
        }
        while token == b',' {
            let element = self.value(&mut scanner, expectation)?;
            self.members.push(element);
            token = scanner.token();
        }
        let array = Array::from_slice(self.actor, &self.members[start..]);
        self.members.truncate(start);
        self.scanner.at = scanner.at;
        (token == b']').then_some(array.value())
    }

    #[inline(never)]
    fn record(&mut self, expectation: &Expectation) -> Option<Value> {
        let Some(layout) = expectation.get() else { return self.unexpected_record(expectation, &[], None) };
        // Nothing collects before the slots are filled, and nothing reaches a record that is abandoned.
        let record = Record(self.actor.allocate(WORD * (2 + layout.members.len())));
        let mut scanner = self.scanner;
        let mut filled = 0;
        for member in &layout.members {
            let Some(start) = member.value_after(scanner) else { break };
            scanner.at = start;
            filled += 1;
            record.0.set_word(filled, self.value(&mut scanner, &member.expectation)?.0);
        }
        self.scanner.at = scanner.at;
        if filled < layout.members.len() || scanner.token() != b'}' {
            return self.unexpected_record(expectation, &layout.members[..filled], Some(record));
        }
        self.scanner.at = scanner.at;
        record.0.set_word(0, core::ptr::from_ref(layout.shape) as u64);
        record.0.set_word(1 + filled, Value::NULL.0);
        Some(record.value())
    }

    /// The rest of a record, whose first members may have been read into an abandoned one.
    #[inline(never)]
    fn unexpected_record(&mut self, expectation: &Expectation, read: &[Member], into: Option<Record>) -> Option<Value> {
        let start = self.members.len();
        if let Some(abandoned) = into {
            for (slot, member) in read.iter().enumerate() {
                self.members.extend([member.key, Value(abandoned.0.word(1 + slot))]);
            }
        }
        // The values of a dictionary tend to be alike.
        let inner = Expectation::new();
        loop {
            let is_first = self.members.len() == start;
            match self.scanner.token() {
                b'}' => break,
                b'"' if is_first => {}
                b',' if !is_first && self.scanner.token() == b'"' => {}
                _ => return None,
            }
            let key = self.key()?;
            let value = self.any_value(&inner)?;
            self.members.extend([key, value]);
        }
        let fields = self.members[start..].as_chunks().0;
        let record = if let Some(cached) = shapes::cache_entry(fields.iter().map(|&[key, _]| key)) {
            expectation.learn(cached);
            Record::with_shape(self.actor, cached.shape, fields.iter().map(|&[_, value]| value))
        } else {
            let record = Record::new(self.actor);
            record.reserve(self.actor, fields.len());
            fields.iter().for_each(|&[key, value]| record.set(self.actor, key, value));
            record
        };
        self.members.truncate(start);
        Some(record.value())
    }

    /// Takes a key, whose opening quote has been taken, and its colon.
    #[inline(always)]
    fn key(&mut self) -> Option<Value> {
        let key = match self.scanner.plain_run()? {
            (run, b'"') if run.len() > SHORT_TEXT_LIMIT => self.remembered(self.chars.slice(run)),
            (run, b'"') => text::part(self.actor, self.source, run),
            (run, _) => self.escaped_string(run.start)?,
        };
        (self.scanner.token() == b':').then_some(key)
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
    fn string(&mut self, scanner: &mut Scanner<'a>) -> Option<Value> {
        match scanner.plain_run()? {
            (run, b'"') => Some(text::part(self.actor, self.source, run)),
            (run, _) => self.apart(scanner, |this| this.escaped_string(run.start)),
        }
    }

    /// The string whose characters begin at an index.
    #[inline(never)]
    fn escaped_string(&mut self, start: usize) -> Option<Value> {
        self.scanner.at = start;
        self.unescaped.clear();
        loop {
            let (run, ending) = self.scanner.plain_run()?;
            self.unescaped.push_chars(self.chars.slice(run));
            match ending {
                b'"' => return Some(self.unescaped.finish(self.actor)),
                b'\\' => self.unescaped.push(self.scanner.escape()?),
                _ => return None,
            }
        }
    }
}
