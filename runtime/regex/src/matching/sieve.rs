//! Passes the positions of a text through a [`Filter`], many at a time.

use super::Text;
use super::lanes::{ALL, Lanes};
use crate::form::{Filter, LANES, PROBES};

/// How many bytes ahead memory is asked for, so that it keeps arriving while a candidate is tried.
#[cfg(target_arch = "x86_64")]
pub(super) const PREFETCH: usize = 2048;

/// The verdicts on up to 64 positions. None of those that were tested before them passed.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub start: usize,
    pub end: usize,
    /// A bit for each position that passed, the lowest for `start`.
    pub passed: u64,
}

pub(super) struct Sieve<'a> {
    pub filter: &'a Filter,
    /// No later position is wanted.
    pub last: usize,
    pub latest: Block,
}

impl<'a> Sieve<'a> {
    #[inline(always)]
    pub fn new(filter: &'a Filter, last: usize) -> Self {
        // The filter cannot look behind the first few positions, so they pass.
        let end = (-filter.distances[0]).max(0) as usize;
        Self { filter, last, latest: Block { start: 0, end, passed: (1 << end) - 1 } }
    }

    #[inline(always)]
    pub fn only_first() -> Self {
        Self { filter: &Filter::PASS_ALL, last: 0, latest: Block { start: 0, end: 1, passed: 1 } }
    }

    /// The first position at or after `from` that passes. `from` must never fall from one call to the next.
    #[inline(always)]
    pub fn next(&mut self, text: &Text<'_>, from: usize) -> Option<usize> {
        let Block { start, end, passed } = self.latest;
        let from = from.max(start);
        let ahead = if from < end { passed >> (from - start) } else { 0 };
        let found = if ahead != 0 { from + ahead.trailing_zeros() as usize } else { self.refill(text, from.max(end)) };
        (found <= self.last).then_some(found)
    }

    /// Gives the next position that passes, or one after the last.
    #[inline(always)]
    fn refill(&mut self, text: &Text<'_>, start: usize) -> usize {
        if start > self.last {
            return start;
        }
        #[cfg(target_arch = "x86_64")]
        if text.wide.is_empty() && super::avx512::is_available() {
            // SAFETY: the processor has those instructions.
            return unsafe { super::avx512::refill(self, text.narrow, start) };
        }
        self.refill_with_narrower_vectors(text, start)
    }

    #[inline(never)]
    fn refill_with_narrower_vectors(&mut self, text: &Text<'_>, start: usize) -> usize {
        let mut block = Block { start, end: start, passed: 0 };
        #[cfg(target_arch = "x86_64")]
        super::avx2::advance(self.filter, text, &mut block);
        while block.passed == 0 {
            if block.end > self.last {
                return block.end;
            }
            block = Block { start: block.end, end: block.end + LANES, passed: self.test(text, block.end).into() };
        }
        self.latest = block;
        block.start + block.passed.trailing_zeros() as usize
    }

    /// A bit for each of sixteen positions that passes.
    #[inline(always)]
    fn test(&self, text: &Text<'_>, start: usize) -> u32 {
        let mut buckets = Lanes::of([u8::MAX; LANES]);
        for probe in 0..PROBES {
            let characters = text.window(start.wrapping_add_signed(self.filter.distances[probe] as isize));
            buckets = buckets.and(characters.classify(self.filter.low[probe], self.filter.high[probe]));
        }
        buckets.zeros() ^ ALL
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::{Flags, compile};

    /// The other tests reach only the widest vectors that their processor has.
    #[test]
    fn every_width_of_vector_passes_the_same_positions() {
        let text: Vec<u8> = (0..700u32).map(|index| b"ab\xE9 12\n"[(index * index / 3 % 101 % 7) as usize]).collect();
        for body in ["ab ", r"\b\d.{9}\xE9", "(?<=a.b)[^a]|2$"] {
            let compiled = compile(body, Flags::default()).unwrap();
            let filter = &compiled.form().header().starts;
            for length in 8..text.len() {
                let text = Text::narrow(&text[..length]);
                let mut sieve = Sieve::new(filter, length);
                for start in (8..=length).step_by(7) {
                    let expected = (start..=length).find(|&at| sieve.test(&text, at) & 1 != 0);
                    let found = [sieve.refill(&text, start), sieve.refill_with_narrower_vectors(&text, start)];
                    assert_eq!(found.map(|at| (at <= length).then_some(at)), [expected; 2], "{body} {length} {start}");
                }
            }
        }
    }
}
