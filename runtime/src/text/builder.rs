//! A text under construction, outside the heap.

use alloc::vec::Vec;

use pit_abi::Value;

use super::{Chars, Digits, Packed};
use crate::system::out_of_memory;
use crate::{Actor, LONGEST};

/// It stays narrow until it is given a character beyond Latin-1.
#[derive(Default)]
pub struct Builder {
    narrow: Vec<u8>,
    /// All the characters, unless it is empty.
    wide: Vec<u32>,
}

impl Builder {
    pub const fn new() -> Self {
        Self { narrow: Vec::new(), wide: Vec::new() }
    }

    pub fn with_capacity(characters: usize) -> Self {
        Self { narrow: Vec::with_capacity(characters), wide: Vec::new() }
    }

    #[inline]
    pub fn chars(&self) -> Chars<'_> {
        if self.wide.is_empty() { Chars::Narrow(&self.narrow) } else { Chars::Wide(&self.wide) }
    }

    /// Empties the builder, keeping its memory.
    pub fn clear(&mut self) {
        self.narrow.clear();
        self.wide.clear();
    }

    /// Appends a Unicode scalar value.
    #[inline(always)]
    pub fn push(&mut self, point: u32) {
        match u8::try_from(point) {
            Ok(byte) if self.wide.is_empty() => self.narrow.push(byte),
            _ => self.push_slowly(Chars::Wide(&[point])),
        }
    }

    #[inline(always)]
    pub fn push_latin1(&mut self, characters: &[u8]) {
        self.push_chars(Chars::Narrow(characters));
    }

    #[inline(always)]
    pub fn push_chars(&mut self, chars: Chars<'_>) {
        if chars.is_wide() || !self.wide.is_empty() || self.narrow.capacity() - self.narrow.len() < chars.len() {
            return self.push_slowly(chars);
        }
        append(&mut self.narrow, chars);
    }

    /// The general case, and the one for where speed matters less than size.
    #[inline(never)]
    pub(crate) fn push_slowly(&mut self, chars: Chars<'_>) {
        if self.wide.is_empty() {
            if !chars.needs_wide() {
                return append(&mut self.narrow, chars);
            }
            append(&mut self.wide, Chars::Narrow(&self.narrow));
        }
        append(&mut self.wide, chars);
    }

    #[inline(always)]
    pub(crate) fn push_packed(&mut self, packed: Packed) {
        let length = self.narrow.len();
        if !self.wide.is_empty() || self.narrow.capacity() - length < size_of::<u64>() {
            return self.push_packed_slowly(packed);
        }
        // SAFETY: there is room for the whole word, which covers the characters.
        unsafe {
            self.narrow.as_mut_ptr().add(length).cast::<u64>().write_unaligned(packed.word);
            self.narrow.set_len(length + packed.length);
        }
    }

    #[inline(never)]
    fn push_packed_slowly(&mut self, packed: Packed) {
        let (bytes, length) = (packed.word.to_le_bytes(), self.wide.len());
        if length == 0 || self.wide.capacity() - length < bytes.len() {
            return self.push_slowly(Chars::Narrow(&bytes[..packed.length]));
        }
        self.wide.extend(bytes.map(u32::from));
        self.wide.truncate(length + packed.length);
    }

    #[inline]
    pub fn push_text(&mut self, text: Value) {
        match Packed::of_text(text) {
            Some(packed) => self.push_packed(packed),
            None => self.push_chars(super::chars(&text)),
        }
    }

    #[inline(never)]
    pub fn push_str(&mut self, string: &str) {
        super::with_chars(string, |chars| self.push_slowly(chars));
    }

    /// Appends a value that is a number, as section 4.2 of the language writes it.
    #[inline]
    pub fn push_number(&mut self, number: Value) {
        match Packed::of_number(number) {
            Some(packed) => self.push_packed(packed),
            None => self.push_slowly(Chars::Narrow(Digits::new().of(number))),
        }
    }

    pub fn finish(&self, actor: &mut Actor) -> Value {
        super::new_apart(actor, self.chars())
    }
}

/// `T` is `u8` or `u32`.
#[inline(always)]
fn append<T>(characters: &mut Vec<T>, chars: Chars<'_>) {
    let length = characters.len() + chars.len();
    if length > characters.capacity() {
        if length > LONGEST {
            out_of_memory();
        }
        characters.reserve(chars.len().max(64));
    }
    // SAFETY: the room was just reserved, and `write` initialises all of it.
    unsafe {
        chars.write(characters.as_mut_ptr().add(characters.len()).cast(), size_of::<T>() > 1);
        characters.set_len(length);
    }
}
