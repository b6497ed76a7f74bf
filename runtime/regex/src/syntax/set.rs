//! Sets of code points.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::Range;

use crate::form::ASCII_END;

pub(crate) const POINTS_END: u32 = char::MAX as u32 + 1;

/// Where each range starts and ends, in strictly ascending order. A copy shares them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Set(Rc<[u32]>);

impl Set {
    pub fn from_bounds(bounds: &[u32]) -> Self {
        debug_assert!(bounds.len().is_multiple_of(2) && bounds.is_sorted_by(|low, high| low < high));
        Self(bounds.into())
    }

    /// The ranges may overlap, and come in any order.
    pub fn from_ranges(mut ranges: Vec<Range<u32>>) -> Self {
        ranges.sort_unstable_by_key(|range| range.start);
        let mut bounds = Vec::new();
        for range in ranges {
            match bounds.last_mut() {
                Some(end) if *end >= range.start => *end = range.end.max(*end),
                _ => bounds.extend([range.start, range.end]),
            }
        }
        Self::from_bounds(&bounds)
    }

    pub fn none() -> Self {
        Self::from_bounds(&[])
    }

    pub fn all() -> Self {
        Self::from_bounds(&[0, POINTS_END])
    }

    pub fn only(point: u32) -> Self {
        Self::from_bounds(&[point, point + 1])
    }

    pub fn bounds(&self) -> &[u32] {
        &self.0
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.0.as_chunks().0.iter().map(|&[start, end]| start..end)
    }

    pub fn contains(&self, point: u32) -> bool {
        self.overlaps(point..point + 1)
    }

    pub fn overlaps(&self, range: Range<u32>) -> bool {
        let below = self.0.partition_point(|&bound| bound <= range.start);
        below % 2 == 1 || self.0.get(below).is_some_and(|&start| start < range.end)
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.ranges().any(|range| other.overlaps(range))
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.without(other).0.is_empty()
    }

    pub fn or(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left || right)
    }

    pub fn and(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left && right)
    }

    pub fn without(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left && !right)
    }

    pub fn complement(&self) -> Self {
        Self::all().without(self)
    }

    pub fn complement_if(self, condition: bool) -> Self {
        if condition { self.complement() } else { self }
    }

    pub fn ascii(&self) -> Self {
        self.and(&Self::from_bounds(&[0, ASCII_END]))
    }

    /// The set itself, or if it has more bounds than this, a simple one that holds it and has the same ASCII.
    pub fn widened(self, bounds: usize) -> Self {
        if self.0.len() <= bounds { self } else { self.or(&Self::from_bounds(&[ASCII_END, POINTS_END])) }
    }

    #[inline(never)]
    fn combine(&self, other: &Self, keeps: fn(bool, bool) -> bool) -> Self {
        let mut bounds = Vec::with_capacity(self.0.len() + other.0.len());
        let (mut left, mut right) = (0, 0);
        while left < self.0.len() || right < other.0.len() {
            let [ours, theirs] = [self.0.get(left), other.0.get(right)].map(|bound| *bound.unwrap_or(&u32::MAX));
            if ours <= theirs {
                left += 1;
            }
            if theirs <= ours {
                right += 1;
            }
            if keeps(left % 2 == 1, right % 2 == 1) != (bounds.len() % 2 == 1) {
                bounds.push(ours.min(theirs));
            }
        }
        Self::from_bounds(&bounds)
    }
}
