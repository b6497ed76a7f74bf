//! Where the JSON writer puts its characters: a byte for each, with the few beyond Latin-1 listed apart. So one wide
//! string does not slow the rest of a document.

use alloc::vec::Vec;
use core::slice;

use crate::LONGEST;
use crate::system::memory::{self, Span};
use crate::system::out_of_memory;
use crate::text::{Chars, Packed};

/// How many bytes may be put after [`Sink::reserve`], besides those asked for.
pub const SLACK: usize = 96;
const FIRST_CAPACITY: usize = 1000;

/// The end of what has been written. It is passed by value, so that it stays in a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cursor(core::ptr::NonNull<u8>);

impl Cursor {
    /// Stores all the bytes, and keeps the first `length`.
    ///
    /// # Safety
    /// Room for `N` bytes must have been reserved, and `length` must be no more than that.
    #[inline(always)]
    #[must_use]
    pub unsafe fn put<const N: usize>(self, bytes: [u8; N], length: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.cast::<[u8; N]>().write(bytes);
            Self(self.0.add(length))
        }
    }

    /// # Safety
    /// Room for a word must have been reserved.
    #[inline(always)]
    #[must_use]
    pub unsafe fn put_packed(self, packed: Packed) -> Self {
        // SAFETY: the caller's promise.
        unsafe { self.put(packed.word.to_le_bytes(), packed.length) }
    }

    /// # Safety
    /// That many bytes must have been stored.
    #[inline(always)]
    #[must_use]
    pub unsafe fn skip(self, count: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { self.0.add(count) })
    }

    #[inline(always)]
    fn address(self) -> usize {
        self.0.as_ptr() as usize
    }
}

/// Its methods take the latest cursor that it gave, or one advanced from that.
pub struct Sink {
    bytes: Span,
    /// A cursor up to here has [`SLACK`] bytes of room.
    limit: usize,
    /// The index and the code point of each character that is beyond Latin-1.
    wide: Vec<(u32, u32)>,
}

impl Sink {
    pub fn new() -> (Self, Cursor) {
        let bytes = Span::new(FIRST_CAPACITY);
        let sink = Self { limit: bytes.end() - SLACK, bytes, wide: Vec::new() };
        let start = sink.cursor(0);
        (sink, start)
    }

    fn cursor(&self, index: usize) -> Cursor {
        // SAFETY: a span that has been allocated is not at zero.
        Cursor(unsafe { core::ptr::NonNull::new_unchecked((self.bytes.start() + index) as *mut u8) })
    }

    #[inline(always)]
    fn index(&self, at: Cursor) -> usize {
        at.address() - self.bytes.start()
    }

    #[inline(always)]
    #[must_use]
    pub fn reserve(&mut self, at: Cursor, count: usize) -> Cursor {
        if at.address() + count <= self.limit { at } else { self.grow(at, count) }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, at: Cursor, count: usize) -> Cursor {
        let index = self.index(at);
        if index + count > LONGEST {
            out_of_memory();
        }
        self.bytes.resize(2 * (index + count + SLACK));
        self.limit = self.bytes.end() - SLACK;
        self.cursor(index)
    }

    /// Leaves [`SLACK`] bytes of room.
    #[inline(always)]
    #[must_use]
    pub fn latin1(&mut self, at: Cursor, characters: &[u8]) -> Cursor {
        let at = self.reserve(at, characters.len());
        // SAFETY: the room was just reserved.
        unsafe {
            memory::copy(characters.as_ptr(), at.0.as_ptr(), characters.len());
            Cursor(at.0.add(characters.len()))
        }
    }

    /// Leaves [`SLACK`] bytes of room.
    #[inline(never)]
    #[must_use]
    pub fn chars(&mut self, at: Cursor, chars: Chars<'_>) -> Cursor {
        let points = match chars {
            Chars::Narrow(narrow) => return self.latin1(at, narrow),
            Chars::Wide(points) => points,
        };
        let mut at = self.reserve(at, points.len());
        for &point in points {
            if point > 0xFF {
                self.wide.push((self.index(at) as u32, point));
            }
            // SAFETY: there is room for a byte for each.
            at = unsafe { at.put([point as u8], 1) };
        }
        at
    }

    /// Shows all that was written up to a cursor.
    pub fn finish<Result>(self, end: Cursor, take: impl FnOnce(Chars<'_>) -> Result) -> Result {
        // SAFETY: a cursor only moves over bytes that have been stored.
        let bytes = unsafe { slice::from_raw_parts(self.bytes.start() as *const u8, self.index(end)) };
        if self.wide.is_empty() {
            return take(Chars::Narrow(bytes));
        }
        let mut points: Vec<u32> = bytes.iter().map(|&byte| byte.into()).collect();
        self.wide.iter().for_each(|&(index, point)| points[index as usize] = point);
        take(Chars::Wide(&points))
    }
}
