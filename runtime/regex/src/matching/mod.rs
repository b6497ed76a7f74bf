//! Finds the matches of a [`Form`] in a text.
//!
//! `candidates` passes over most of the text with vectors, and `backtrack` tries each position that is left. That is
//! the quickest way for nearly all regexes and texts, but can take exponential time. So it has a `budget` in proportion
//! to how far it has read. When that runs out, `simulate` takes over until the hard stretch is past: it is slower for
//! each character, but linear. A regex that cannot be simulated has a far larger budget, for a part of which it remembers
//! its `failures`. If that is not enough, it ends with a [`Limit`].
//!
//! On a line, setting all that up takes longer than matching does, so a simple regex is first tried at a `glance`.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backtrack;
mod budget;
mod candidates;
mod failures;
mod glance;
mod lanes;
mod runs;
mod sieve;
mod simulate;
mod stack;
mod text;
mod trials;

use alloc::vec;
use core::mem::MaybeUninit;
use core::ops::{ControlFlow, Range};

use self::backtrack::Backtracker;
use self::candidates::Candidates;
use self::glance::{Verdict, glance};
use self::simulate::Simulation;
pub use self::text::Text;
use crate::form::{Form, NONE};

/// The slots of most regexes fit in this many, which need no allocation.
const FEW_SLOTS: usize = 32;
/// A longer text than this repays the backtracker's set-up.
const LONGEST_GLANCED: usize = 1024;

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

    /// Visits the match, and gives where the search goes on, if it does.
    #[inline(always)]
    fn show(self, visit: Visitor<'_>) -> Option<usize> {
        visit(self).continue_value().map(|()| self.next_start())
    }

    /// Where the search goes on: after an empty match, it moves by one.
    #[inline(always)]
    fn next_start(self) -> usize {
        self.whole().end.max(self.whole().start + 1)
    }
}

impl Form<'_> {
    /// Visits the matches at or after `from`, left to right.
    #[inline]
    pub fn scan(self, text: &Text<'_>, from: usize, visit: Visitor<'_>) -> Result<(), Limit> {
        assert!(text.len() <= i32::MAX as usize);
        let mut from = from.max(text.len().saturating_sub(self.header().farthest_from_end as usize));
        let mut candidates = Candidates::new(self);
        // Most lines need no set-up: they have no candidate, or a glance settles each.
        let mut start = loop {
            let Some(start) = candidates.next(self, text, from) else { return Ok(()) };
            if self.header().is_straight == 0 || text.len() > LONGEST_GLANCED {
                break start;
            }
            from = match glance(self, text, start) {
                Verdict::Unknown => break start,
                Verdict::Fails => start + 1,
                Verdict::EndsAt(end) => match Groups(&[[start as u32, end as u32]]).show(visit) {
                    Some(next) => next,
                    None => return Ok(()),
                },
            };
        };
        let (mut few, mut many, mut room) = ([NONE; FEW_SLOTS], None, [MaybeUninit::uninit(); _]);
        let slots = match self.header().slots as usize {
            ..=FEW_SLOTS => &mut few[..],
            count => many.insert(vec![NONE; count]),
        };
        let (mut backtracker, mut simulation) = (Backtracker::new(self, text, from, slots, &mut room), None);
        loop {
            let next = match backtracker.attempt(text, start, candidates.block()) {
                Ok(false) => Some(backtracker.ruled_out + 1),
                Ok(true) => backtracker.groups().show(visit),
                Err(limit) if self.header().states == 0 => return Err(limit),
                Err(_) => simulation.get_or_insert_with(|| Simulation::new(self, *text)).scan(start, visit),
            };
            let Some(next) = next.and_then(|from| candidates.next(self, text, from)) else { return Ok(()) };
            start = next;
        }
    }
}

#[cfg(test)]
mod tests;
