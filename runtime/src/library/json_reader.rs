//! The JSON parser: one pass, with no recursion.

use alloc::vec::Vec;

use pit_abi::Value;
use pit_abi::value::SHORT_TEXT_LIMIT;

use super::json_scanner::{Scanner, Unit};
use crate::text::{self, Builder, Chars};
use crate::{Actor, Array, NESTING_LIMIT, Record, shapes};

const BYTE_ORDER_MARK: u32 = 0xFEFF;
/// How many of the long keys in a document are remembered, so that each is made and hashed only once.
const REMEMBERED_KEYS: usize = 64;

/// The value of a text that is strict RFC 8259, after an optional byte-order mark.
pub fn read(actor: &mut Actor, source: Chars<'_>) -> Option<Value> {
    match source {
        Chars::Narrow(narrow) => Parser::new(actor).document(Scanner::new(narrow)),
        Chars::Wide([BYTE_ORDER_MARK, wide @ ..] | wide) => Parser::new(actor).document(Scanner::new(wide)),
    }
}

/// A container that has begun and not ended.
struct Open {
    closer: u8,
    /// Where its members start among the parser's.
    start: usize,
}

struct Parser<'a> {
    actor: &'a mut Actor,
    /// The members of every open container. A record's keys and values alternate.
    members: Vec<Value>,
    unescaped: Builder,
    keys: [Value; REMEMBERED_KEYS],
}

impl<'a> Parser<'a> {
    fn new(actor: &'a mut Actor) -> Self {
        let (members, keys) = (Vec::with_capacity(64), [Value::EMPTY_TEXT; _]);
        Self { actor, members, unescaped: Builder::new(), keys }
    }

    fn document(&mut self, mut scanner: Scanner<'_, impl Unit>) -> Option<Value> {
        let mut open = smallvec::SmallVec::<[Open; 16]>::new();
        let mut innermost = Open { closer: 0, start: 0 };
        loop {
            if innermost.closer == b'}' {
                self.key(&mut scanner)?;
            }
            let mut value = match scanner.token() {
                b'"' => self.string(&mut scanner)?,
                opener @ (b'[' | b'{') if open.len() < NESTING_LIMIT => {
                    let container =
                        Open { closer: if opener == b'[' { b']' } else { b'}' }, start: self.members.len() };
                    if scanner.token() != container.closer {
                        scanner.retreat();
                        open.push(core::mem::replace(&mut innermost, container));
                        continue;
                    }
                    self.close(&container)
                }
                b't' => scanner.word(b"rue", Value::TRUE)?,
                b'f' => scanner.word(b"alse", Value::FALSE)?,
                b'n' => scanner.word(b"ull", Value::NULL)?,
                first => scanner.number(first == b'-')?,
            };
            loop {
                let token = scanner.token();
                if innermost.closer == 0 {
                    return scanner.has_ended().then_some(value);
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

    /// Takes a key and its colon.
    #[inline(always)]
    fn key(&mut self, scanner: &mut Scanner<'_, impl Unit>) -> Option<()> {
        (scanner.token() == b'"').then_some(())?;
        let key = match scanner.plain_run()? {
            (run, b'"') if run.len() > SHORT_TEXT_LIMIT => self.remembered(run),
            (run, b'"') => text::new(self.actor, run),
            (run, ending) => self.escaped_string(scanner, run, ending)?,
        };
        self.members.push(key);
        (scanner.token() == b':').then_some(())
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
    fn string(&mut self, scanner: &mut Scanner<'_, impl Unit>) -> Option<Value> {
        match scanner.plain_run()? {
            (run, b'"') => Some(text::new(self.actor, run)),
            (run, ending) => self.escaped_string(scanner, run, ending),
        }
    }

    #[inline(always)]
    fn escaped_string<'s>(
        &mut self,
        scanner: &mut Scanner<'s, impl Unit>,
        run: Chars<'s>,
        ending: u8,
    ) -> Option<Value> {
        *scanner = scanner.unescape(run, ending, &mut self.unescaped)?;
        Some(self.unescaped.finish(self.actor))
    }
}

#[inline(never)]
fn dictionary(actor: &mut Actor, fields: &[[Value; 2]]) -> Value {
    let record = Record::new(actor);
    record.reserve(actor, fields.len());
    fields.iter().for_each(|&[key, value]| record.set(actor, key, value));
    record.value()
}
