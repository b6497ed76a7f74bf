//! The one JSON writer, behind both `json.encode` and the display form of arrays and records.

use alloc::vec::Vec;

use pit_abi::{Kinds, Value};

use crate::text::{self, Builder, Chars, Packed};
use crate::{Array, NESTING_LIMIT, Record};

/// The value is inside itself, or nested more than 1,000 deep.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TooDeep;

/// Writes what `json.encode` gives. An empty indent means the compact form. If there is a whitelist, only its own keys
/// are kept.
pub fn encode(out: &mut Builder, value: Value, indent: Chars<'_>, whitelist: Option<Record>) -> Result<(), TooDeep> {
    Writer { out, indent, whitelist, displays: false, ancestors: Vec::new() }.value(value)
}

/// Writes the display form of an array or a record.
pub(crate) fn display(out: &mut Builder, value: Value) {
    let written =
        Writer { out, indent: Chars::EMPTY, whitelist: None, displays: true, ancestors: Vec::new() }.value(value);
    debug_assert!(written.is_ok());
}

/// The kinds that JSON has no form for.
const FOREIGN: Kinds = Kinds::FUNCTION.or(Kinds::BLOB).or(Kinds::REGEX).or(Kinds::ACTOR);

/// Whether none of eight characters needs an escape.
#[inline(always)]
fn is_plain(word: u64) -> bool {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    below(word, 0x20) | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1) == 0
}

struct Writer<'a> {
    out: &'a mut Builder,
    indent: Chars<'a>,
    whitelist: Option<Record>,
    /// Whether what JSON cannot hold is shown as a string, instead of being left out or refused.
    displays: bool,
    ancestors: Vec<Value>,
}

impl Writer<'_> {
    #[inline(always)]
    fn value(&mut self, value: Value) -> Result<(), TooDeep> {
        if value.is_text() {
            self.text(value);
            return Ok(());
        }
        self.other(value)
    }

    #[inline(never)]
    fn other(&mut self, value: Value) -> Result<(), TooDeep> {
        match value.kind() {
            Kinds::NUMBER => self.out.push_number(value),
            Kinds::ARRAY | Kinds::RECORD => return self.container(value),
            kind if !kind.meets(FOREIGN) => self.out.push_display(value),
            _ if self.displays => {
                let mut shown = Builder::new();
                shown.push_display(value);
                self.string(shown.chars());
            }
            _ => self.out.push_display(Value::NULL),
        }
        Ok(())
    }

    #[inline(never)]
    fn container(&mut self, container: Value) -> Result<(), TooDeep> {
        if self.ancestors.len() == NESTING_LIMIT || self.ancestors.contains(&container) {
            self.string(Chars::Narrow(b"<...>"));
            return if self.displays { Ok(()) } else { Err(TooDeep) };
        }
        self.ancestors.push(container);
        let (open, close) = if Array::of(container).is_some() { (b'[', b']') } else { (b'{', b'}') };
        let mut before = open;
        if let Some(array) = Array::of(container) {
            for element in array.iter() {
                self.begin_member(&mut before);
                self.value(element)?;
            }
        } else if let Some(record) = Record::of(container) {
            for (key, value) in record.sorted_fields() {
                self.field(&mut before, key, value)?;
            }
        }
        self.ancestors.pop();
        if before == open {
            self.out.push(open.into());
        } else if !self.indent.is_empty() {
            self.new_line();
        }
        self.out.push(close.into());
        Ok(())
    }

    #[inline(always)]
    fn field(&mut self, before: &mut u8, key: Value, value: Value) -> Result<(), TooDeep> {
        let unlisted = self.whitelist.is_some_and(|whitelist| whitelist.own(key).is_null());
        if unlisted || !self.displays && value.is_reference() && value.kind().meets(FOREIGN) {
            return Ok(());
        }
        self.begin_member(before);
        self.text(key);
        self.out.push(b':'.into());
        if !self.indent.is_empty() {
            self.out.push(b' '.into());
        }
        self.value(value)
    }

    /// Writes the bracket or comma that comes before a member.
    #[inline]
    fn begin_member(&mut self, before: &mut u8) {
        self.out.push(core::mem::replace(before, b',').into());
        if !self.indent.is_empty() {
            self.new_line();
        }
    }

    #[inline(never)]
    fn new_line(&mut self) {
        self.out.push(b'\n'.into());
        (0..self.ancestors.len()).for_each(|_| self.out.push_chars(self.indent));
    }

    /// Most texts need no escapes, which a word at a time can show.
    #[inline(never)]
    fn text(&mut self, text: Value) {
        const QUOTE: u64 = b'"' as u64;
        if let Some(Packed { word, length }) = Packed::of_text(text) {
            if is_plain(word | u64::MAX << (8 * length)) {
                return self
                    .out
                    .push_packed(Packed { word: QUOTE | (word | QUOTE << (8 * length)) << 8, length: length + 2 });
            }
        } else if let Chars::Narrow(narrow) = text::chars(&text)
            && let Some(&last) = narrow.last_chunk()
            && narrow.as_chunks().0.iter().chain([&last]).all(|&word| is_plain(u64::from_le_bytes(word)))
        {
            self.out.push(b'"'.into());
            self.out.push_latin1(narrow);
            return self.out.push(b'"'.into());
        }
        self.string(text::chars(&text));
    }

    #[inline(never)]
    fn string(&mut self, mut rest: Chars<'_>) {
        let is_special = |point: u32| point < 0x20 || point == u32::from(b'"') || point == u32::from(b'\\');
        self.out.push(b'"'.into());
        loop {
            let plain = match rest {
                Chars::Narrow(narrow) => narrow.iter().position(|&point| is_special(point.into())),
                Chars::Wide(wide) => wide.iter().position(|&point| is_special(point)),
            };
            self.out.push_chars(rest.slice(0..plain.unwrap_or(rest.len())));
            let Some(plain) = plain else { break };
            self.escape(rest.at(plain) as u8);
            rest = rest.slice(plain + 1..rest.len());
        }
        self.out.push(b'"'.into());
    }

    #[inline(never)]
    fn escape(&mut self, character: u8) {
        let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit & 0xF)];
        let letter = match character {
            0x08 => b'b',
            0x0C => b'f',
            b'\n' => b'n',
            b'\r' => b'r',
            b'\t' => b't',
            b'"' | b'\\' => character,
            _ => return self.out.push_latin1(&[b'\\', b'u', b'0', b'0', hex(character >> 4), hex(character)]),
        };
        self.out.push_latin1(&[b'\\', letter]);
    }
}
