//! Reading a text of either width, a vector at a time.
//!
//! A vector tells ASCII exactly. Any other character has its top bit set there, and is then looked at alone.

use core::slice;

use super::lanes::Lanes;
use crate::form::{ASCII_END, AsciiSet, Form, LANES, lane_of};

/// A text of fewer than 2^31 characters.
///
/// It has either no narrow characters or no wide ones. So one copy of the matchers serves both widths, and a narrow text
/// pays nothing for that: the wide characters are looked at only when an index is past the narrow ones.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    /// It comes after a margin.
    narrow: *const u8,
    narrow_length: usize,
    pub(super) wide: &'a [u32],
}

impl<'a> Text<'a> {
    /// A vector that ends at any character can then be read, so the ends of a text need no branches of their own.
    pub const MARGIN: usize = LANES;

    /// The Latin-1 that follows a margin of any bytes.
    #[inline]
    pub fn narrow(padded: &'a [u8]) -> Self {
        let narrow_length = padded[Self::MARGIN..].len();
        Self { narrow: padded.as_ptr().wrapping_add(Self::MARGIN), narrow_length, wide: &[] }
    }

    #[inline]
    pub fn wide(wide: &'a [u32]) -> Self {
        Self { wide, ..Self::narrow(&[0; Self::MARGIN]) }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.narrow_length + self.wide.len()
    }

    #[inline(always)]
    pub(super) fn bytes(&self) -> &'a [u8] {
        // SAFETY: this is a part of the slice that the text was made from.
        unsafe { slice::from_raw_parts(self.narrow, self.narrow_length) }
    }

    #[inline(always)]
    pub(super) fn get(&self, at: usize) -> Option<u32> {
        self.bytes().get(at).map(|&unit| unit.into()).or_else(|| self.wide.get(at).copied())
    }

    /// Whether there is a character at an index, and it is in the set.
    #[inline(always)]
    pub(super) fn has(&self, form: Form<'_>, set: u32, at: usize) -> bool {
        self.get(at).is_some_and(|point| form.contains(set, point))
    }

    /// The characters just before a position in the text. The lanes for those before its start hold anything.
    #[inline(always)]
    pub(super) fn before(&self, end: usize) -> Lanes {
        if end <= self.narrow_length {
            // SAFETY: those bytes are in the text or its margin.
            return Lanes::of(unsafe { *self.narrow.add(end).sub(LANES).cast() });
        }
        self.wide_before(end)
    }

    /// It is cold only so that the loops over narrow texts keep their registers.
    #[cold]
    #[inline(never)]
    fn wide_before(&self, end: usize) -> Lanes {
        let points = &self.wide[..end];
        points.last_chunk().map(Lanes::of_wide).unwrap_or_else(|| {
            let bytes = points.iter().fold(0, |bytes, &point| bytes >> 8 | u128::from(lane_of(point)) << 120);
            Lanes::of(bytes.to_le_bytes())
        })
    }

    /// The characters from an index on, with zeros for those past the end.
    #[inline(always)]
    pub(super) fn window(&self, at: usize) -> Lanes {
        if at + LANES <= self.narrow_length { self.before(at + LANES) } else { self.wide_or_last_window(at) }
    }

    #[inline(never)]
    fn wide_or_last_window(&self, at: usize) -> Lanes {
        let end = self.len().min(at + LANES);
        self.before(end).without_first(at + LANES - end)
    }

    /// Where the members that start at `at` end, or `limit` if that is sooner. The limit is from `at` to the length.
    #[inline(always)]
    pub(super) fn run_end(&self, form: Form<'_>, set: u32, mut at: usize, limit: usize) -> usize {
        const AFTER_LANES: u32 = 1 << LANES;
        loop {
            let end = limit.min(at + LANES);
            let (lanes, behind) = (self.before(end), at + LANES - end);
            let stops = (outsiders(form, set, lanes) | AFTER_LANES) >> behind;
            if stops == AFTER_LANES {
                at = end;
                continue;
            }
            let count = stops.trailing_zeros();
            let stop = at + count as usize;
            if lanes.beyond_ascii() >> behind >> count & 1 == 0 {
                return stop;
            }
            at = self.run_end_beyond_ascii(form, set, stop, limit);
            if at == stop {
                return at;
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn run_end_beyond_ascii(&self, form: Form<'_>, set: u32, mut at: usize, limit: usize) -> usize {
        while at < limit && self.has_beyond_ascii(form, set, at) {
            at += 1;
        }
        at
    }

    /// Where the members that end at `at` start, or `floor` if that is later.
    #[inline(never)]
    pub(super) fn run_start(&self, form: Form<'_>, set: u32, floor: usize, mut at: usize) -> usize {
        while at > floor {
            let stops = outsiders(form, set, self.before(at)) as u16;
            if stops == 0 {
                at = at.saturating_sub(LANES);
                continue;
            }
            at = at.saturating_sub(stops.leading_zeros() as usize);
            if at <= floor || !self.has_beyond_ascii(form, set, at - 1) {
                break;
            }
            at -= 1;
        }
        at.max(floor)
    }

    #[inline(always)]
    fn has_beyond_ascii(&self, form: Form<'_>, set: u32, at: usize) -> bool {
        self.get(at).is_some_and(|point| point >= ASCII_END && form.contains(set, point))
    }
}

/// A bit for each lane that is not an ASCII member of the set.
#[inline(always)]
pub(super) fn outsiders(form: Form<'_>, set: u32, lanes: Lanes) -> u32 {
    lanes.classify(form.table::<AsciiSet>(set).columns, [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0]).zeros()
}
