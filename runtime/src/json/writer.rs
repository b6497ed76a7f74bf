//! The one JSON writer, behind both `json.encode` and the display form of arrays and records.
//!
//! A method that writes a value is given a cursor with at least half of [`SLACK`] to spare.

use alloc::vec::Vec;
use core::ops::Range;

use pit_abi::Value;
use pit_abi::object::WORD;
use pit_abi::shape::Shape;
use pit_abi::value::Tag;

use super::sink::{Cursor, SLACK, Sink};
use crate::text::{self, Builder, Chars, Digits, LANES, Lanes, Packed, plain_length};
use crate::{Actor, Array, Blob, NESTING_LIMIT, Record, shapes};

/// The value is inside itself, or nested more than 1,000 deep.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TooDeep;

/// The text that `json.encode` gives. An empty indent means the compact form.
pub fn encode(actor: &mut Actor, value: Value, indent: Chars<'_>) -> Result<Value, TooDeep> {
    let (sink, end) = Writer::<false>::document(value, indent)?;
    Ok(sink.finish(end, |chars| text::new(actor, chars)))
}

/// Writes a value as it is displayed inside an array or a record.
pub(crate) fn display(out: &mut Builder, value: Value) {
    if let Ok((sink, end)) = Writer::<true>::document(value, Chars::EMPTY) {
        sink.finish(end, |chars| out.push_slowly(chars));
    }
}

/// [`display`] for null, a logical, a number or a text. Every image has this, for its traces.
pub(crate) fn display_plain(out: &mut Builder, value: Value) {
    let (mut writer, start) = Writer::<true>::new(Chars::EMPTY);
    let end = match text::of(&value) {
        Some(chars) => writer.string(start, chars),
        None => writer.scalar(start, value),
    };
    writer.sink.finish(end, |chars| out.push_slowly(chars));
}

/// The bytes of `json.null`, a blob that is written as a null member where any other is left out. Its contents tell it
/// from the rest, so a copy in a message will do.
pub(crate) const NULL_MARK: &[u8] = b"json.null";

/// Whether a record leaves this value out. The tags of the kinds that JSON has no form for come last.
#[inline(always)]
pub(super) fn has_no_form(value: Value) -> bool {
    value.is_reference() && value.0 >= Tag::Function.bits() && !is_null_mark(value)
}

#[cold]
#[inline(never)]
fn is_null_mark(value: Value) -> bool {
    Blob::of(value).is_some_and(|blob| blob.bytes() == NULL_MARK)
}

/// When a cycle is an error anyway, it is enough to notice it once it has led this deep.
const UNCHECKED_DEPTH: usize = 16;
const KNOWN_SHAPES: usize = 16;
const LABEL_LIMIT: usize = 32;
const _: () = assert!(LABEL_LIMIT < SLACK / 2);

/// A container that is being written, and those around it.
struct Nesting<'a> {
    container: Value,
    depth: usize,
    outer: Option<&'a Nesting<'a>>,
}

/// A key as it is written, with its quotes and colon, and the slot of its value.
#[derive(Clone, Copy)]
struct Label {
    bytes: [u8; LABEL_LIMIT],
    length: u8,
    slot: u8,
}

#[derive(Clone, Copy, Default)]
enum Labels {
    /// The shape has been met once. Many are never met again, so this is too early to prepare anything.
    #[default]
    Unprepared,
    /// Where they start among the writer's.
    Prepared(u32),
    /// A key is too long, or needs escapes.
    Unsuitable,
}

/// A writer that `DISPLAYS` shows what JSON cannot hold as a string, instead of leaving it out or refusing it. Nearly
/// every image has that one, so it goes without the shortcuts that take room.
struct Writer<'a, const DISPLAYS: bool> {
    sink: Sink,
    indent: Chars<'a>,
    /// An open-addressed table, by the address of a shape.
    shapes: [(usize, Labels); KNOWN_SHAPES],
    labels: Vec<Label>,
}

type Written = Result<Cursor, TooDeep>;

impl<'a, const DISPLAYS: bool> Writer<'a, DISPLAYS> {
    #[inline(always)]
    fn new(indent: Chars<'a>) -> (Self, Cursor) {
        let (sink, start) = Sink::new();
        (Self { sink, indent, shapes: Default::default(), labels: Vec::new() }, start)
    }

    #[inline(never)]
    fn document(value: Value, indent: Chars<'a>) -> Result<(Sink, Cursor), TooDeep> {
        let (mut writer, start) = Self::new(indent);
        let end = writer.any_value(start, value, &Nesting { container: Value::NULL, depth: 0, outer: None })?;
        Ok((writer.sink, end))
    }

    #[inline(always)]
    fn value(&mut self, at: Cursor, value: Value, nesting: &Nesting<'_>) -> Written {
        if let Some(digits) = Packed::of_number(value) {
            // SAFETY: there is room for a word.
            Ok(unsafe { at.put_packed(digits) })
        } else if value.is_text() {
            Ok(self.text(at, value))
        } else if let Some(record) = Record::of(value) {
            self.record(at, record, nesting)
        } else if let Some(array) = Array::of(value) {
            self.array(at, array, nesting)
        } else if DISPLAYS && value.is_reference() {
            Ok(self.shown(at, value))
        } else {
            Ok(self.scalar(at, value))
        }
    }

    /// [`Self::value`] for where speed matters less than size.
    #[inline(never)]
    fn any_value(&mut self, at: Cursor, value: Value, nesting: &Nesting<'_>) -> Written {
        self.value(at, value, nesting)
    }

    #[inline(never)]
    fn scalar(&mut self, at: Cursor, value: Value) -> Cursor {
        let (word, length) = match value {
            Value::TRUE => (*b"true    ", 4),
            Value::FALSE => (*b"false   ", 5),
            _ if value.is_number() => return self.number(at, value),
            _ => (*b"null    ", 4),
        };
        // SAFETY: there is room for a word.
        unsafe { at.put(word, length) }
    }

    #[inline(never)]
    fn number(&mut self, at: Cursor, number: Value) -> Cursor {
        match number.as_number().filter(|&number| !DISPLAYS && number > 0.0).and_then(text::short_decimal) {
            // SAFETY: there is room for two words.
            Some([whole, decimals]) => unsafe { at.put_packed(whole).put_packed(decimals) },
            None => self.sink.chars(at, Chars::Narrow(Digits::new().of(number))),
        }
    }

    #[cold]
    fn shown(&mut self, at: Cursor, value: Value) -> Cursor {
        let mut shown = Builder::new();
        shown.push_display(value);
        self.string(at, shown.chars())
    }

    /// The nesting within a container, unless that is too deep or a cycle.
    #[inline(always)]
    fn enter<'n>(&self, container: Value, outer: &'n Nesting<'n>) -> Option<Nesting<'n>> {
        let is_cycle = || core::iter::successors(Some(outer), |at| at.outer).any(|at| at.container == container);
        let is_checked = outer.depth >= UNCHECKED_DEPTH || DISPLAYS;
        let is_refused = is_checked && (outer.depth == NESTING_LIMIT || is_cycle());
        (!is_refused).then_some(Nesting { container, depth: outer.depth + 1, outer: Some(outer) })
    }

    #[cold]
    fn too_deep(&mut self, at: Cursor) -> Written {
        if DISPLAYS { Ok(self.string(at, Chars::Narrow(b"<...>"))) } else { Err(TooDeep) }
    }

    #[inline(never)]
    fn array(&mut self, mut at: Cursor, array: Array, outer: &Nesting<'_>) -> Written {
        let Some(nesting) = self.enter(array.value(), outer) else { return self.too_deep(at) };
        let mut before = b'[';
        for element in array.iter() {
            at = self.begin_member(at, &mut before, nesting.depth);
            at = if DISPLAYS { self.any_value(at, element, &nesting) } else { self.value(at, element, &nesting) }?;
        }
        Ok(self.close(at, before, *b"[]", outer.depth))
    }

    #[inline(never)]
    fn record(&mut self, mut at: Cursor, record: Record, outer: &Nesting<'_>) -> Written {
        let Some(nesting) = self.enter(record.value(), outer) else { return self.too_deep(at) };
        let Some(labels) = self.labels_of(record) else { return self.unlabelled_record(at, record, &nesting) };
        let mut before = b'{';
        for index in labels {
            let label = self.labels[index];
            let value = record.slot(label.slot.into());
            if !value.is_null() && !self.omits(value) {
                at = self.begin_member(at, &mut before, nesting.depth);
                // SAFETY: a member begins with all but a byte of the slack, and a label takes under half of that.
                at = unsafe { at.put(label.bytes, label.length.into()) };
                at = self.value(at, value, &nesting)?;
            }
        }
        Ok(self.close(at, before, *b"{}", outer.depth))
    }

    #[inline(never)]
    fn unlabelled_record(&mut self, mut at: Cursor, record: Record, nesting: &Nesting<'_>) -> Written {
        let mut before = b'{';
        for (key, value) in record.sorted_fields() {
            if !self.omits(value) {
                at = self.begin_member(at, &mut before, nesting.depth);
                at = self.any_value(at, key, nesting)?;
                at = self.sink.reserve(at, 0);
                // SAFETY: there is all the slack.
                at = unsafe { at.put(*b": ", self.colon_length()) };
                at = self.any_value(at, value, nesting)?;
            }
        }
        Ok(self.close(at, before, *b"{}", nesting.depth - 1))
    }

    #[inline(always)]
    fn omits(&self, value: Value) -> bool {
        !DISPLAYS && has_no_form(value)
    }

    #[inline(always)]
    fn is_compact(&self) -> bool {
        DISPLAYS || self.indent.is_empty()
    }

    fn colon_length(&self) -> usize {
        1 + usize::from(!self.is_compact())
    }

    /// The indexes of the labels of all a record's keys, in order, if it has labels.
    #[inline(always)]
    fn labels_of(&mut self, record: Record) -> Option<Range<usize>> {
        if DISPLAYS || record.has_table() {
            return None;
        }
        let shape = record.shape();
        let address = core::ptr::from_ref(shape) as usize;
        let home = address.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48;
        let mut places = (home..home + KNOWN_SHAPES).map(|place| place % KNOWN_SHAPES);
        let place = places.find(|&place| [address, 0].contains(&self.shapes[place].0))?;
        let start = match self.shapes[place] {
            (_, Labels::Prepared(start)) => start,
            (_, Labels::Unsuitable) => return None,
            (0, _) => {
                self.shapes[place].0 = address;
                return None;
            }
            (_, Labels::Unprepared) => {
                let start = self.prepare_labels(shape);
                self.shapes[place].1 = start.map_or(Labels::Unsuitable, Labels::Prepared);
                start?
            }
        };
        Some(start as usize..start as usize + usize::from(shape.slots))
    }

    #[inline(never)]
    fn prepare_labels(&mut self, shape: &'static Shape) -> Option<u32> {
        let start = self.labels.len();
        self.labels.reserve(shape.slots.into());
        for entry in shapes::sorted_entries(shape) {
            let Chars::Narrow(key) = text::chars(&entry.key) else { return None };
            if key.len() + 4 > LABEL_LIMIT || plain_length(key) < key.len() {
                return None;
            }
            let mut bytes = [b'"'; LABEL_LIMIT];
            bytes[1..][..key.len()].copy_from_slice(key);
            bytes[key.len() + 2..][..2].copy_from_slice(b": ");
            let length = (key.len() + 2 + self.colon_length()) as u8;
            self.labels.push(Label { bytes, length, slot: entry.slot as u8 });
        }
        Some(start as u32)
    }

    /// Writes the bracket or comma that comes before a member, and leaves all but a byte of the slack.
    #[inline(always)]
    fn begin_member(&mut self, at: Cursor, before: &mut u8, depth: usize) -> Cursor {
        // SAFETY: there is all the slack.
        let at = unsafe { self.sink.reserve(at, 0).put([core::mem::replace(before, b',')], 1) };
        if self.is_compact() { at } else { self.new_line(at, depth) }
    }

    #[inline(always)]
    fn close(&mut self, mut at: Cursor, before: u8, brackets: [u8; 2], depth: usize) -> Cursor {
        if before == brackets[0] {
            // SAFETY: nothing has been written since the container began.
            return unsafe { at.put(brackets, 2) };
        }
        if !self.is_compact() {
            at = self.new_line(at, depth);
        }
        // SAFETY: there is all the slack.
        unsafe { self.sink.reserve(at, 0).put([brackets[1]], 1) }
    }

    #[inline(never)]
    fn new_line(&mut self, at: Cursor, depth: usize) -> Cursor {
        let at = self.sink.latin1(at, b"\n");
        match self.indent {
            Chars::Narrow(indent) => (0..depth).fold(at, |at, _| self.sink.latin1(at, indent)),
            indent => (0..depth).fold(at, |at, _| self.sink.chars(at, indent)),
        }
    }

    /// Most texts need no escapes, and are checked as they are copied.
    #[inline(always)]
    fn text(&mut self, at: Cursor, text: Value) -> Cursor {
        const QUOTE: u64 = b'"' as u64;
        if let Some(Packed { word, length }) = Packed::of_text(text)
            && Lanes::of_words(word, 0).specials().trailing_zeros() as usize == length
        {
            let quoted = Packed { word: QUOTE | (word | QUOTE << (8 * length)) << 8, length: length + 2 };
            // SAFETY: there is room for a word.
            return unsafe { at.put_packed(quoted) };
        }
        if DISPLAYS { self.string(at, text::chars(&text)) } else { self.longer_text(at, text) }
    }

    #[inline(never)]
    fn longer_text(&mut self, at: Cursor, text: Value) -> Cursor {
        let chars = text::chars(&text);
        let Chars::Narrow(narrow) = chars else { return self.string(at, chars) };
        let length = narrow.len();
        let start = self.sink.reserve(at, length);
        // SAFETY: there is room for the characters and the slack, and each store ends within them.
        unsafe {
            let mut at = start.put(*b"\"", 1);
            let mut specials = 0;
            if let Some(&last) = narrow.last_chunk::<LANES>() {
                let first = at;
                for &lanes in narrow[..length - 1].as_chunks().0 {
                    specials |= Lanes(lanes).specials();
                    at = at.put(lanes, LANES);
                }
                specials |= Lanes(last).specials();
                at = first.skip(length - LANES).put(last, LANES);
            } else if let (Some(&first), Some(&last)) = (narrow.first_chunk(), narrow.last_chunk()) {
                specials = Lanes::of_words(u64::from_le_bytes(first), u64::from_le_bytes(last)).specials();
                at = at.put(first, length - WORD).put(last, WORD);
            } else if let (Some(&first), Some(&last)) = (narrow.first_chunk(), narrow.last_chunk()) {
                let word = u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last));
                specials = Lanes::of_words(word, word).specials();
                at = at.put(first, length - 4).put(last, 4);
            } else {
                return self.string(start, chars);
            }
            if specials == 0 { at.put(*b"\"", 1) } else { self.string(start, chars) }
        }
    }

    #[inline(never)]
    fn string(&mut self, at: Cursor, mut rest: Chars<'_>) -> Cursor {
        let is_special = |point: u32| point < 0x20 || point == u32::from(b'"') || point == u32::from(b'\\');
        // SAFETY: there is room for the quote, and each run of characters leaves all the slack for what follows it.
        unsafe {
            let mut at = at.put(*b"\"", 1);
            loop {
                let plain = match rest {
                    Chars::Narrow(narrow) => plain_length(narrow),
                    Chars::Wide(wide) => wide.iter().position(|&point| is_special(point)).unwrap_or(wide.len()),
                };
                at = self.sink.chars(at, rest.slice(0..plain));
                let Some(special) = rest.get(plain) else { return at.put(*b"\"", 1) };
                at = at.put_packed(escape(special as u8));
                rest = rest.slice(plain + 1..rest.len());
            }
        }
    }
}

fn escape(character: u8) -> Packed {
    let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit & 0xF)];
    let (letter, length) = match character {
        0x08 => (b'b', 2),
        0x0C => (b'f', 2),
        b'\n' => (b'n', 2),
        b'\r' => (b'r', 2),
        b'\t' => (b't', 2),
        b'"' | b'\\' => (character, 2),
        _ => (b'u', 6),
    };
    let digits = if length == 6 { u32::from_le_bytes([b'0', b'0', hex(character >> 4), hex(character)]) } else { 0 };
    Packed { word: u64::from(u16::from_le_bytes([b'\\', letter])) | u64::from(digits) << 16, length }
}
