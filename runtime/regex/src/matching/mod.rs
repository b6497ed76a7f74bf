//! Finds the matches of a [`Form`] in a text.
//!
//! `candidates` passes over most of the text with vectors, and `backtrack` tries each position that is left. That is
//! the quickest way for nearly all regexes and texts, but can take exponential time. So it has a `budget` in proportion
//! to how far it has read. When that runs out, `simulate` takes over until the hard stretch is past: it is slower for
//! each character, but linear. A regex that cannot be simulated has a far larger budget, for a part of which it remembers
//! its `failures`. If that is not enough, it ends with a [`Limit`].

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backtrack;
mod budget;
mod candidates;
mod failures;
mod lanes;
mod sieve;
mod simulate;
mod stack;
mod text;

use alloc::vec::Vec;
use core::ops::{ControlFlow, Range};

use self::backtrack::{Attempt, Backtracker};
use self::candidates::Candidates;
use self::simulate::Simulation;
pub use self::text::Text;
use crate::form::{Form, NONE};

/// The slots of most regexes fit in this many, which need no allocation.
const FEW_SLOTS: usize = 32;

/// What stopped a search that ran away.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Limit {
    Steps,
    Choices,
}

/// Where a match and its groups are.
#[derive(Clone, Copy)]
pub struct Groups<'a>(&'a [[u32; 2]]);

pub type Visitor<'a> = &'a mut dyn FnMut(Groups<'_>) -> ControlFlow<()>;

impl Groups<'_> {
    #[inline(always)]
    pub fn whole(self) -> Range<usize> {
        self.0[0][0] as usize..self.0[0][1] as usize
    }

    /// The whole match, and then each group. One that took no part has no range.
    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Option<Range<usize>>> {
        self.0.iter().map(|&[start, end]| (start != NONE).then_some(start as usize..end as usize))
    }

    /// Where the search goes on: after an empty match, it moves by one.
    #[inline(always)]
    fn next_start(self) -> usize {
        self.whole().end.max(self.whole().start + 1)
    }
}

impl Form<'_> {
    /// Visits the matches at or after `from`, left to right.
    #[inline(never)]
    pub fn scan(self, text: Text<'_>, from: usize, visit: Visitor<'_>) -> Result<(), Limit> {
        assert!(text.len() <= i32::MAX as usize);
        let Some(mut candidates) = Candidates::new(self, text.len()) else { return Ok(()) };
        // Most lines have no candidate, and need no set-up.
        let Some(mut start) = candidates.next(self, &text, from) else { return Ok(()) };
        let (mut few, mut many) = ([NONE; FEW_SLOTS], Vec::new());
        let slots = few.get_mut(..self.header().slots as usize).unwrap_or_else(|| {
            many = alloc::vec![NONE; self.header().slots as usize];
            &mut many
        });
        let (mut backtracker, mut simulation) = (Backtracker::new(self, &text, from, slots), None);
        loop {
            let next = match backtracker.attempt(start) {
                Ok(Attempt::Failed { next }) => Some(next),
                Ok(Attempt::Matched(groups)) => visit(groups).continue_value().map(|()| groups.next_start()),
                Err(limit) if self.header().states == 0 => return Err(limit),
                Err(_) => simulation.get_or_insert_with(|| Simulation::new(self, text)).scan(start, visit),
            };
            let Some(next) = next.and_then(|from| candidates.next(self, &text, from)) else { return Ok(()) };
            start = next;
        }
    }
}

#[cfg(test)]
mod tests;
