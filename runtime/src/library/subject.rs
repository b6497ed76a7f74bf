//! Texts as the regex engine needs them, in UTF-8.
//!
//! A scanner matches against one long text again and again, a little further on each time. Converting the text, or
//! counting from its start, on every call would be quadratic, so each actor keeps its last few long subjects.

use alloc::boxed::Box;
use alloc::vec::Vec;

use pit_abi::Value;

use crate::text::{self, Chars};

/// A text shorter than this is converted anew each time.
const KEPT_LENGTH: usize = 128;
const KEPT_COUNT: usize = 4;

/// An actor's recent subjects, the latest first. The box keeps an actor that has none small.
#[derive(Default)]
pub struct Subjects(Option<Box<[Subject; KEPT_COUNT]>>);

struct Subject {
    text: Value,
    /// Empty if the text is narrow and ASCII, and so is UTF-8 already.
    converted: Vec<u8>,
    cursor: Cursor,
}

/// One place, counted both ways.
#[derive(Clone, Copy, Default)]
struct Cursor {
    index: usize,
    offset: usize,
}

impl Subjects {
    pub fn roots(&mut self) -> impl Iterator<Item = &mut Value> {
        self.0.iter_mut().flat_map(|subjects| subjects.iter_mut()).map(|subject| &mut subject.text)
    }

    pub fn with<Result>(&mut self, text: Value, work: impl FnOnce(Utf8<'_>) -> Result) -> Result {
        if text::length(text) < KEPT_LENGTH {
            return work(Subject::new(text).utf8());
        }
        let kept = self.0.get_or_insert_with(|| Box::new(core::array::from_fn(|_| Subject::new(Value::EMPTY_TEXT))));
        let place = kept.iter().position(|subject| subject.text == text).unwrap_or_else(|| {
            kept[KEPT_COUNT - 1] = Subject::new(text);
            KEPT_COUNT - 1
        });
        kept[..=place].rotate_right(1);
        work(kept[0].utf8())
    }
}

impl Subject {
    fn new(text: Value) -> Self {
        let converted = match text::chars(&text) {
            Chars::Narrow(narrow) if narrow.is_ascii() => Vec::new(),
            chars => chars.to_utf8(),
        };
        Self { text, converted, cursor: Cursor::default() }
    }

    fn utf8(&mut self) -> Utf8<'_> {
        let (bytes, cursor) = match text::chars(&self.text) {
            Chars::Narrow(ascii) if self.converted.is_empty() => (ascii, None),
            _ => (&self.converted[..], Some(&mut self.cursor)),
        };
        // SAFETY: the bytes are ASCII, or were encoded from Unicode scalar values.
        Utf8 { string: unsafe { str::from_utf8_unchecked(bytes) }, cursor }
    }
}

/// A subject's bytes, and the way between their offsets and the indexes of its characters.
pub struct Utf8<'a> {
    pub string: &'a str,
    /// There is none if offsets and indexes are the same.
    cursor: Option<&'a mut Cursor>,
}

impl Utf8<'_> {
    /// Takes time in proportion to the distance from the last place asked about, and none for either end of the text,
    /// which has `length` characters.
    pub fn offset(&mut self, index: usize, length: usize) -> usize {
        let Some(cursor) = self.cursor.as_deref_mut().filter(|_| index != 0) else { return index };
        if index == length {
            return self.string.len();
        }
        let (before, after) = self.string.split_at(cursor.offset);
        cursor.offset = if index >= cursor.index {
            cursor.offset + after.chars().take(index - cursor.index).map(char::len_utf8).sum::<usize>()
        } else {
            cursor.offset - before.chars().rev().take(cursor.index - index).map(char::len_utf8).sum::<usize>()
        };
        cursor.index = index;
        cursor.offset
    }

    /// Takes time in proportion to the distance from the last place asked about.
    pub fn index(&mut self, offset: usize) -> usize {
        let Some(cursor) = &mut self.cursor else { return offset };
        if offset >= cursor.offset {
            cursor.index += self.string[cursor.offset..offset].chars().count();
        } else {
            cursor.index -= self.string[offset..cursor.offset].chars().count();
        }
        cursor.offset = offset;
        cursor.index
    }
}
