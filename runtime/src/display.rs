//! The display form of values, and templates.

use core::mem::MaybeUninit;

use pit_abi::object::WORD;
use pit_abi::{Kinds, Value};
use smallvec::SmallVec;

use crate::system::memory;
use crate::text::{self, Builder, Chars, Digits, Packed};
use crate::{Actor, Blob, Regex, json};

impl Builder {
    /// Appends the display form of any value.
    #[inline(never)]
    pub fn push_display(&mut self, value: Value) {
        if let Some(blob) = Blob::of(value) {
            self.push_str("<blob ");
            self.push_display(Value::integer(blob.bits() as i64));
            return self.push_str(">");
        }
        if let Some(regex) = Regex::of(value) {
            let slash = const { text::short("/") };
            return [slash, regex.body(), slash, regex.flags()].into_iter().for_each(|part| self.push_display(part));
        }
        let word = match value.kind() {
            Kinds::TEXT => return self.push_text(value),
            Kinds::NUMBER => return self.push_number(value),
            Kinds::ARRAY | Kinds::RECORD => return json::display(self, value),
            Kinds::TRUE => "true",
            Kinds::FALSE => "false",
            Kinds::FUNCTION => "<function>",
            Kinds::ACTOR => "<actor>",
            _ => "null",
        };
        self.push_latin1(word.as_bytes());
    }
}

/// The display form of any value, as a text.
#[inline]
pub fn display(actor: &mut Actor, value: Value) -> Value {
    if value.is_text() {
        value
    } else if value.is_number() {
        text::from_number(actor, value)
    } else {
        display_by_builder(actor, &[value])
    }
}

#[inline(never)]
fn display_by_builder(actor: &mut Actor, values: &[Value]) -> Value {
    let mut builder = Builder::new();
    values.iter().for_each(|&value| builder.push_display(value));
    builder.finish(actor)
}

/// The display forms of the values, as one text.
pub fn template(actor: &mut Actor, values: &[Value]) -> Value {
    // A long leading text is kept apart, so that a template that extends it can append to it in place.
    let (first, rest) = match values {
        [first, rest @ ..] if first.is_text() && text::length(*first) >= text::SHARED_LENGTH => (*first, rest),
        _ => (Value::EMPTY_TEXT, values),
    };
    let mut line = Line { bytes: [MaybeUninit::uninit(); _], length: 0 };
    if !rest.iter().all(|&value| line.push(value)) {
        long_template(actor, first, rest)
    } else if first == Value::EMPTY_TEXT {
        text::from_latin1(actor, line.characters())
    } else {
        text::append(actor, first, &[Chars::Narrow(line.characters())])
    }
}

/// Most templates are a short line of Latin-1. Gathering one on the stack needs no pass to measure it.
struct Line {
    bytes: [MaybeUninit<u8>; Self::CAPACITY + WORD],
    length: usize,
}

impl Line {
    const CAPACITY: usize = 256;

    /// Appends a narrow text or a number, and tells whether it was one and fitted.
    #[inline(always)]
    fn push(&mut self, value: Value) -> bool {
        if let Some(packed) = Packed::of_text(value).or_else(|| Packed::of_number(value)) {
            self.bytes[self.length..][..WORD].write_copy_of_slice(&packed.word.to_le_bytes());
            self.length += packed.length;
            return self.length <= Self::CAPACITY;
        }
        match text::of(&value) {
            Some(Chars::Narrow(narrow)) => self.push_latin1(narrow),
            _ => value.is_number() && self.push_latin1(Digits::new().of(value)),
        }
    }

    #[inline(always)]
    fn push_latin1(&mut self, characters: &[u8]) -> bool {
        let fits = self.length + characters.len() <= Self::CAPACITY;
        if fits {
            // SAFETY: there is room for the characters.
            unsafe {
                memory::copy(characters.as_ptr(), self.bytes.as_mut_ptr().add(self.length).cast(), characters.len())
            };
            self.length += characters.len();
        }
        fits
    }

    fn characters(&self) -> &[u8] {
        // SAFETY: every push initialises the bytes that it adds to the length.
        unsafe { self.bytes[..self.length].assume_init_ref() }
    }
}

/// Texts and numbers are measured, and then copied once, straight into the result.
#[inline(never)]
fn long_template(actor: &mut Actor, first: Value, rest: &[Value]) -> Value {
    const USUAL_PARTS: usize = 16;
    let mut digits: [Digits; USUAL_PARTS] = core::array::from_fn(|_| Digits::new());
    let mut digits = digits.iter_mut();
    let mut parts = SmallVec::<[Chars<'_>; USUAL_PARTS]>::new();
    for value in rest {
        if let Some(chars) = text::of(value) {
            parts.push(chars);
        } else if let Some(digits) = value.is_number().then(|| digits.next()).flatten() {
            parts.push(Chars::Narrow(digits.of(*value)));
        } else {
            let rest = display_by_builder(actor, rest);
            return text::concatenate(actor, first, rest);
        }
    }
    text::append(actor, first, &parts)
}
