//! A borrowed run of characters, in either width.

use alloc::vec::Vec;
use core::cmp::Ordering;
use core::ops::Range;

use super::utf8;
use crate::system::memory;

#[derive(Clone, Copy, Debug)]
pub enum Chars<'a> {
    /// Latin-1.
    Narrow(&'a [u8]),
    /// Unicode scalar values, which may all happen to be Latin-1.
    Wide(&'a [u32]),
}

impl<'a> Chars<'a> {
    pub const EMPTY: Self = Self::Narrow(&[]);

    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::Narrow(narrow) => narrow.len(),
            Self::Wide(wide) => wide.len(),
        }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Wide(_))
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<u32> {
        (index < self.len()).then(|| self.at(index))
    }

    /// The code point at an index that must exist.
    #[inline(always)]
    pub fn at(self, index: usize) -> u32 {
        match self {
            Self::Narrow(narrow) => narrow[index].into(),
            Self::Wide(wide) => wide[index],
        }
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Narrow(narrow) => Self::Narrow(&narrow[range]),
            Self::Wide(wide) => Self::Wide(&wide[range]),
        }
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone + use<'a> {
        (0..self.len()).map(move |index| self.at(index))
    }

    /// Whether some character is beyond Latin-1.
    #[inline]
    pub fn needs_wide(self) -> bool {
        matches!(self, Self::Wide(wide) if wide.iter().any(|&point| point > 0xFF))
    }

    pub fn append_utf8(self, bytes: &mut Vec<u8>) {
        match self {
            Self::Narrow(narrow) if narrow.is_ascii() => bytes.extend_from_slice(narrow),
            Self::Narrow(narrow) => utf8::encode(narrow, bytes),
            Self::Wide(wide) => utf8::encode_wide(wide, bytes),
        }
    }

    pub fn to_utf8(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.append_utf8(&mut bytes);
        bytes
    }

    /// Copies the characters to memory of the given width, and gives the address after them.
    ///
    /// # Safety
    /// There must be room at `to`, aligned for the width and apart from these characters.
    #[inline(always)]
    pub(super) unsafe fn write(self, to: *mut u8, wide: bool) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Narrow(narrow) if !wide => {
                    memory::copy(narrow.as_ptr(), to, narrow.len());
                    to.add(narrow.len())
                }
                _ => self.write_with_wide(to, wide),
            }
        }
    }

    /// # Safety
    /// As for [`Self::write`].
    #[inline(never)]
    unsafe fn write_with_wide(self, to: *mut u8, wide: bool) -> *mut u8 {
        let points = to.cast::<u32>();
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Narrow(from) => from.iter().enumerate().for_each(|(at, &point)| *points.add(at) = point.into()),
                Self::Wide(from) if wide => points.copy_from_nonoverlapping(from.as_ptr(), from.len()),
                Self::Wide(from) => from.iter().enumerate().for_each(|(at, &point)| *to.add(at) = point as u8),
            }
            if wide { points.add(self.len()).cast() } else { to.add(self.len()) }
        }
    }
}

impl PartialEq for Chars<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Narrow(left), Self::Narrow(right)) => left == right,
            (Self::Wide(left), Self::Wide(right)) => left == right,
            _ => self.len() == other.len() && self.iter().eq(other.iter()),
        }
    }
}

impl Eq for Chars<'_> {}

impl Ord for Chars<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Self::Narrow(left), Self::Narrow(right)) => left.cmp(right),
            (Self::Wide(left), Self::Wide(right)) => {
                // Each test is a call of `memcmp`, which has the processor's widest vectors but cannot order words.
                let mut same = 0;
                for size in [1024, 32] {
                    let blocks = left[same..].chunks_exact(size).zip(right[same..].chunks_exact(size));
                    same += size * blocks.take_while(|(left, right)| left == right).count();
                }
                left[same..].cmp(&right[same..])
            }
            _ => self.iter().cmp(other.iter()),
        }
    }
}

impl PartialOrd for Chars<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
