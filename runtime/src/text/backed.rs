//! Copying, comparing and searching narrow texts with no branches on their lengths.
//!
//! Sixteen bytes of header and length come before the characters of every text object. So the sixteen bytes that end
//! at any character can be read, and a new text can be filled from its end by whole stores, with its header last.

use core::marker::PhantomData;
use core::ops::{ControlFlow, Range};
use core::slice;

use pit_abi::Value;
use pit_abi::object::{Form, Header, Text, WORD};
use pit_abi::value::{SHORT_TEXT_LIMIT, TAG_SHIFT, Tag};

use super::lanes::{LANES, Lanes};
use super::{Packed, characters_of, holder, object_size};
use crate::heap::object::Object;
use crate::library::search::Searchable;
use crate::system::out_of_memory;
use crate::{Actor, LONGEST};

const _: () = assert!(size_of::<Text>() >= LANES);

/// Latin-1 characters inside a text object.
#[derive(Clone, Copy)]
pub(crate) struct Backed<'a> {
    start: *const u8,
    length: usize,
    text: PhantomData<&'a Value>,
}

impl<'a> Backed<'a> {
    /// The characters of any value that is a narrow text and not a short one.
    #[inline(always)]
    pub fn of(value: &'a Value) -> Option<Self> {
        let text = Object::tagged(*value, Tag::Text).filter(|text| !text.has(Header::WIDE))?;
        let (holder, start) = holder(text);
        Some(Self { start: characters_of(holder).wrapping_add(start), length: text.length(), text: PhantomData })
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.length);
        Self { start: self.start.wrapping_add(range.start), length: range.end - range.start, ..self }
    }

    /// The characters, after `N` bytes that are not theirs.
    #[inline(always)]
    pub fn with_margin<const N: usize>(self) -> &'a [u8] {
        const { assert!(N <= LANES) };
        // SAFETY: at least `LANES` bytes of the object precede `start`.
        unsafe { slice::from_raw_parts(self.start.sub(N), N + self.length) }
    }

    /// The `N` bytes before an index, of which the first may lie before the characters.
    #[inline(always)]
    fn before<const N: usize>(self, end: usize) -> [u8; N] {
        const { assert!(N <= LANES) };
        debug_assert!(end <= self.length);
        // SAFETY: callers keep `end` within the length, and at least `LANES` bytes of the object precede `start`.
        unsafe { self.start.add(end).sub(N).cast::<[u8; N]>().read() }
    }

    /// The value of characters that are few enough for a short text.
    #[inline(always)]
    fn short_text(self) -> Value {
        let characters = u64::from_le_bytes(self.before(self.length)) >> 16 >> (8 * (SHORT_TEXT_LIMIT - self.length));
        Value(Value::EMPTY_TEXT.0 + ((self.length as u64) << TAG_SHIFT) + characters)
    }

    #[inline(always)]
    pub fn to_text(self, actor: &mut Actor) -> Value {
        if self.length <= SHORT_TEXT_LIMIT {
            return self.short_text();
        }
        let mut text = Backward::new(actor, self.length);
        // SAFETY: the text was made for just these characters.
        unsafe { text.prepend_backed(self) };
        text.finish()
    }

    /// Whether these characters, of which there is at least one, are the same as the others.
    #[inline(always)]
    pub fn equals(self, other: Self) -> bool {
        if self.length != other.length {
            return false;
        }
        let same = |end| Lanes(self.before(end)).equal(Lanes(other.before(end)));
        let all = (1 << LANES) - 1;
        let mut end = self.length;
        while end > LANES {
            if same(end) != all {
                return false;
            }
            end -= LANES;
        }
        (same(end) ^ all) >> (LANES - end) == 0
    }

    /// Visits every index from `from` on at which a needle occurs, overlapping ones too.
    #[inline(always)]
    pub fn occurrences(self, needle: Needle<'_>, mut from: usize, mut visit: impl FnMut(usize) -> ControlFlow<()>) {
        /// After this many positions with no candidate, the widest vectors repay their call.
        const FAR: usize = 256;
        let gap = needle.length - 1;
        let positions = self.length.saturating_sub(gap);
        let (first, last) = (Lanes::all(needle.first), Lanes::all(needle.last));
        let mut barren_since = from;
        while from < positions {
            if from - barren_since >= FAR {
                // SAFETY: the characters are there, and never change.
                let rest = unsafe { slice::from_raw_parts(self.start.add(from), self.length - from) };
                let Some(distance) = u8::candidate(rest, [needle.first, needle.last], gap) else { return };
                from += distance;
            }
            let end = positions.min(from + LANES);
            let both = Lanes(self.before(end)).equal(first) & Lanes(self.before(end + gap)).equal(last);
            let mut candidates = both >> (from + LANES - end);
            while candidates != 0 {
                barren_since = from;
                let index = from + candidates.trailing_zeros() as usize;
                let found = Self { start: self.start.wrapping_add(index), length: needle.length, ..self };
                let occurs =
                    gap < 2 || needle.long.map_or_else(|| found.short_text() == needle.text, |long| found.equals(long));
                if occurs && visit(index).is_break() {
                    return;
                }
                candidates &= candidates - 1;
            }
            from += LANES;
        }
    }
}

/// A narrow text to search for, so brief that checking a candidate takes constant time.
#[derive(Clone, Copy)]
pub(crate) struct Needle<'a> {
    text: Value,
    long: Option<Backed<'a>>,
    length: usize,
    first: u8,
    last: u8,
}

impl<'a> Needle<'a> {
    const LONGEST: usize = 2 * LANES;

    #[inline(always)]
    pub fn of(value: &'a Value) -> Option<Self> {
        if let Some(length @ 1..) = value.packed_length() {
            let last = (value.0 >> (8 * (length - 1))) as u8;
            return Some(Self { text: *value, long: None, length, first: value.0 as u8, last });
        }
        let long = Backed::of(value).filter(|long| long.length <= Self::LONGEST)?;
        let ([first], [last]) = (long.before(1), long.before(long.length));
        Some(Self { text: *value, long: Some(long), length: long.length, first, last })
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.length
    }
}

/// The length of any value that is a packed or narrow text.
#[inline(always)]
pub(crate) fn narrow_length(value: Value) -> Option<usize> {
    if value.short_length().is_some() { value.packed_length() } else { Backed::of(&value).map(Backed::len) }
}

/// A new narrow text, too long to be short, that is being filled from its end.
pub(crate) struct Backward {
    object: Object,
    length: usize,
    /// The first character that has been written.
    filled: *mut u8,
}

impl Backward {
    const HEADER: Header = Header::new(Form::Text, 0);

    #[inline(always)]
    pub fn new(actor: &mut Actor, length: usize) -> Self {
        debug_assert!(length > SHORT_TEXT_LIMIT);
        if length > LONGEST {
            out_of_memory();
        }
        let object = actor.allocate(object_size(Self::HEADER, length));
        Self { object, length, filled: characters_of(object).wrapping_add(length) }
    }

    /// # Safety
    /// The text must be packed or narrow, and no longer than what is still unfilled.
    #[inline(always)]
    pub unsafe fn prepend(&mut self, text: Value) {
        // SAFETY: the caller's promise. What spills before the characters lands in the object, and is overwritten.
        unsafe {
            if let Some(length) = text.short_length() {
                let word = text.0 << 16 << (8 * (SHORT_TEXT_LIMIT - length));
                self.filled.sub(WORD).cast::<u64>().write_unaligned(word);
                self.filled = self.filled.sub(length);
            } else {
                self.prepend_backed(Backed::of(&text).unwrap_unchecked());
            }
        }
    }

    /// # Safety
    /// There must be at least one character, and no more than are still unfilled.
    #[inline(always)]
    pub unsafe fn prepend_packed(&mut self, Packed { word, length }: Packed) {
        // SAFETY: as in `prepend`.
        unsafe {
            self.filled.sub(WORD).cast::<u64>().write_unaligned(word << (8 * (WORD - length)));
            self.filled = self.filled.sub(length);
        }
    }

    /// # Safety
    /// The characters must be no more than are still unfilled.
    #[inline(always)]
    unsafe fn prepend_backed(&mut self, characters: Backed<'_>) {
        /// Beyond this, the C library's wider stores repay the call.
        const INLINE_LIMIT: usize = 128;
        // SAFETY: as in `prepend`.
        unsafe {
            self.filled = self.filled.sub(characters.length);
            if characters.length > INLINE_LIMIT {
                return self.filled.copy_from_nonoverlapping(characters.start, characters.length);
            }
            let mut end = characters.length;
            loop {
                self.filled.add(end).sub(LANES).cast::<[u8; LANES]>().write(characters.before(end));
                if end <= LANES {
                    break;
                }
                end -= LANES;
            }
        }
    }

    #[inline(always)]
    pub fn finish(self) -> Value {
        debug_assert!(self.filled == characters_of(self.object));
        self.object.set_word(0, Self::HEADER.0);
        self.object.set_word(1, self.length as u64);
        self.object.reference(Tag::Text)
    }
}
