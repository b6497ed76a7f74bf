//! Reading a text of either width, a vector at a time.
//!
//! A vector tells ASCII exactly. Any other character has its top bit set there, and is then looked at alone.

use super::lanes::Lanes;
use crate::form::{ASCII_END, AsciiSet, Form, LANES, lane_of};

/// A text of fewer than 2^31 characters.
///
/// One of the two slices is empty. So one copy of the matchers serves both widths, and a narrow text pays nothing for
/// that: the wide slice is looked at only when an index is past the end of the narrow one.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub(super) narrow: &'a [u8],
    pub(super) wide: &'a [u32],
}

impl<'a> Text<'a> {
    /// Latin-1.
    #[inline]
    pub fn narrow(narrow: &'a [u8]) -> Self {
        Self { narrow, wide: &[] }
    }

    #[inline]
    pub fn wide(wide: &'a [u32]) -> Self {
        Self { narrow: &[], wide }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.narrow.len() + self.wide.len()
    }

    #[inline(always)]
    pub(super) fn get(&self, at: usize) -> Option<u32> {
        self.narrow.get(at).map(|&unit| unit.into()).or_else(|| self.wide.get(at).copied())
    }

    /// Whether there is a character at an index, and it is in the set.
    #[inline(always)]
    pub(super) fn has(&self, form: Form<'_>, set: u32, at: usize) -> bool {
        self.get(at).is_some_and(|point| form.contains(set, point))
    }

    /// The characters from an index on, with zeros for those past the end.
    #[inline(always)]
    pub(super) fn window(&self, at: usize) -> Lanes {
        if at + LANES <= self.narrow.len() {
            // SAFETY: the text has that many characters there.
            return Lanes::of(unsafe { *self.narrow.as_ptr().add(at).cast() });
        }
        self.wide_or_last_window(at)
    }

    #[inline(never)]
    fn wide_or_last_window(&self, at: usize) -> Lanes {
        let last = if let Some(&last) = self.narrow.last_chunk() {
            Lanes::of(last)
        } else if let Some(points) = self.wide.get(at..).and_then(<[u32]>::first_chunk) {
            return Lanes::of_wide(points);
        } else if let Some(last) = self.wide.last_chunk() {
            Lanes::of_wide(last)
        } else {
            let lanes = (at..self.len()).rev().map(|at| lane_of(self.get(at).unwrap_or(0)));
            return Lanes::of(lanes.fold(0, |bytes, lane| bytes << 8 | u128::from(lane)).to_le_bytes());
        };
        last.without_first(at + LANES - self.len())
    }

    /// Where the members that start at `at` end, or `limit` if that is sooner. The limit is within the text.
    #[inline(always)]
    pub(super) fn run_end(&self, form: Form<'_>, set: u32, mut at: usize, limit: usize) -> usize {
        loop {
            let lanes = self.window(at);
            let stops = outsiders(form, set, lanes);
            if stops == 0 {
                at += LANES;
            } else {
                at += stops.trailing_zeros() as usize;
                let stop = at;
                if !lanes.is_ascii() {
                    at = self.run_end_beyond_ascii(form, set, at, limit);
                }
                if at == stop {
                    return at.min(limit);
                }
            }
            if at >= limit {
                return limit;
            }
        }
    }

    #[inline(never)]
    fn run_end_beyond_ascii(&self, form: Form<'_>, set: u32, mut at: usize, limit: usize) -> usize {
        while at < limit && self.get(at).is_some_and(|point| point >= ASCII_END && form.contains(set, point)) {
            at += 1;
        }
        at
    }

    /// Where the members that end at `at` start, or `floor` if that is later.
    #[inline(never)]
    pub(super) fn run_start(&self, form: Form<'_>, set: u32, floor: usize, mut at: usize) -> usize {
        while at > floor {
            if let Some(start) = at.checked_sub(LANES) {
                let stops = outsiders(form, set, self.window(start)) as u16;
                if stops == 0 {
                    at = start;
                    continue;
                }
                at -= stops.leading_zeros() as usize;
            }
            if at <= floor || !self.has(form, set, at - 1) {
                break;
            }
            at -= 1;
        }
        at.max(floor)
    }
}

/// A bit for each lane that is not an ASCII member of the set.
#[inline(always)]
fn outsiders(form: Form<'_>, set: u32, lanes: Lanes) -> u32 {
    lanes.classify(form.table::<AsciiSet>(set).columns, [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0]).zeros()
}
