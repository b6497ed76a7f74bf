//! Passes the positions of a text through a [`Filter`], many at a time.

use core::ops::Range;

use super::Text;
use super::lanes::{ALL, Lanes};
use crate::form::{Filter, LANES, PROBES};

/// How many bytes ahead memory is asked for, so that it keeps arriving while a candidate is tried.
#[cfg(target_arch = "x86_64")]
pub(super) const PREFETCH: usize = 2048;

/// The verdicts on the latest block of up to 64 positions.
#[derive(Default)]
pub(super) struct Sieve {
    pub start: usize,
    end: usize,
    /// A bit for each position that passed, the lowest for `start`.
    passed: u64,
}

impl Sieve {
    /// The first position at or after `from` that passes. Each call must have the same filter, and start after the
    /// position that the last gave.
    #[inline(always)]
    pub fn next(&mut self, filter: &Filter, text: &Text<'_>, from: usize) -> Option<usize> {
        let ahead = if from < self.end { self.passed >> (from - self.start) } else { 0 };
        let found = match ahead {
            0 => self.refill(filter, text, from.max(self.end)),
            _ => from + ahead.trailing_zeros() as usize,
        };
        has_room(filter, text, found).then_some(found)
    }

    /// Gives the next position that passes, or one that is too near the end.
    #[inline(always)]
    fn refill(&mut self, filter: &Filter, text: &Text<'_>, start: usize) -> usize {
        // The filter cannot look behind the first few positions, so they pass.
        if !has_room(filter, text, start) || (start as isize) < -filter.distances[0] as isize {
            return start;
        }
        #[cfg(target_arch = "x86_64")]
        if text.wide.is_empty() && super::avx512::is_available() {
            // SAFETY: the processor has those instructions.
            return unsafe { super::avx512::refill(self, filter, text.bytes(), start) };
        }
        self.refill_with_narrower_vectors(filter, text, start)
    }

    #[inline(always)]
    fn refill_with_narrower_vectors(&mut self, filter: &Filter, text: &Text<'_>, start: usize) -> usize {
        #[cfg(target_arch = "x86_64")]
        if super::avx2::is_available() {
            // SAFETY: the processor has those instructions.
            return unsafe { super::avx2::refill(self, filter, text, start) };
        }
        self.refill_by_lanes(filter, text, start)
    }

    #[inline(never)]
    pub fn refill_by_lanes(&mut self, filter: &Filter, text: &Text<'_>, mut start: usize) -> usize {
        while has_room(filter, text, start) {
            if let passed @ 1.. = test(filter, text, start).into() {
                return self.keep(start..start + LANES, passed);
            }
            start += LANES;
        }
        start
    }

    /// Keeps the verdicts on a block, and gives the first position that passed.
    #[inline(always)]
    pub fn keep(&mut self, Range { start, end }: Range<usize>, passed: u64) -> usize {
        *self = Self { start, end, passed };
        start + passed.trailing_zeros() as usize
    }
}

#[inline(always)]
fn has_room(filter: &Filter, text: &Text<'_>, at: usize) -> bool {
    at + filter.fewest_after as usize <= text.len()
}

/// A bit for each of sixteen positions that passes.
#[inline(always)]
fn test(filter: &Filter, text: &Text<'_>, start: usize) -> u32 {
    let mut buckets = Lanes::of([u8::MAX; LANES]);
    for probe in 0..PROBES {
        let characters = text.window(start.wrapping_add_signed(filter.distances[probe] as isize));
        buckets = buckets.and(characters.classify(filter.low[probe], filter.high[probe]));
    }
    buckets.zeros() ^ ALL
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
            for length in 8..text.len() - Text::MARGIN {
                let text = Text::narrow(&text[..Text::MARGIN + length]);
                let (mut sieve, fits) = (Sieve::default(), |&at: &usize| has_room(filter, &text, at));
                for start in (8..=length).step_by(7) {
                    let expected = (start..).take_while(fits).find(|&at| test(filter, &text, at) & 1 != 0);
                    let refills = [Sieve::refill, Sieve::refill_with_narrower_vectors, Sieve::refill_by_lanes];
                    let found = refills.map(|refill| Some(refill(&mut sieve, filter, &text, start)).filter(fits));
                    assert_eq!(found, [expected; 3], "{body} {length} {start}");
                }
            }
        }
    }
}
