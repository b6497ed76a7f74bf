//! Aligned blocks of the old space, each marked a line at a time.
//!
//! Lines are about the size of an object. With longer ones, a heap whose objects are replaced at random soon has a
//! survivor in most lines, and needs twice the memory.

use core::mem::offset_of;
use core::ops::Range;

use super::object::Object;
use super::pool::{self, BLOCK_SIZE};
use super::{poison, stress_interval};
use crate::system::memory;

const LINE_SIZE: usize = 32;
const LINES: usize = BLOCK_SIZE / LINE_SIZE;
const WORD_BITS: usize = u64::BITS as usize;

/// A bit for each line.
type Lines = [u64; LINES / WORD_BITS];

/// This starts a block.
#[repr(C)]
struct Census {
    /// What has been marked since the last sweep.
    live_bytes: usize,
    /// How many lines that sweep found free.
    free_lines: u32,
    /// The next full collection that moves anything moves everything out.
    evacuate: bool,
    /// The lines that have been marked since the last sweep, and those that held part of a live object then.
    marked: Lines,
    used: Lines,
}

const CENSUS_LINES: usize = size_of::<Census>().div_ceil(LINE_SIZE);

#[derive(Clone, Copy)]
pub struct Block(usize);

impl Block {
    pub fn acquire() -> Self {
        let block = Self(pool::take());
        let census = Census { live_bytes: 0, free_lines: 0, evacuate: false, marked: [0; _], used: [0; _] };
        // SAFETY: the block is ours alone, and starts with room for a census.
        unsafe { block.census_address().write(census) };
        block
    }

    pub fn release(self) {
        if stress_interval() != 0 {
            poison(self.room());
        }
        pool::give(self.0);
    }

    #[inline(always)]
    pub fn around(object: Object) -> Self {
        Self(object.0 & !(BLOCK_SIZE - 1))
    }

    #[inline(always)]
    fn census_address(self) -> *mut Census {
        self.0 as *mut Census
    }

    #[inline(always)]
    fn with_census<R>(self, action: impl FnOnce(&mut Census) -> R) -> R {
        // SAFETY: `acquire` wrote the census, one actor owns the block, and no action reaches another census.
        action(unsafe { &mut *self.census_address() })
    }

    /// All the addresses that objects can have.
    pub fn room(self) -> Range<usize> {
        self.0 + CENSUS_LINES * LINE_SIZE..self.0 + BLOCK_SIZE
    }

    /// Makes the next full collection move everything out, if it moves anything.
    pub fn condemn(self) {
        self.with_census(|census| census.evacuate = true);
    }

    /// Asks for what marking an object will touch, if it turns out to be in a block.
    #[inline(always)]
    pub fn prefetch_census(object: Object) {
        let census = Self::around(object).0;
        memory::prefetch(census);
        memory::prefetch(census + offset_of!(Census, marked) + (object.0 - census) / LINE_SIZE / 8);
    }

    #[inline(always)]
    pub fn mark(self, object: Object, size: usize) {
        let line = |address: usize| address / LINE_SIZE % LINES;
        let (first, last) = (line(object.0), line(object.0 + size - 1));
        let (from_first, to_last) = (u64::MAX << (first % WORD_BITS), u64::MAX >> (!last % WORD_BITS));
        self.with_census(|census| {
            census.live_bytes += size;
            match first / WORD_BITS..last / WORD_BITS {
                words if words.is_empty() => census.marked[words.start] |= from_first & to_last,
                words => mark_across(&mut census.marked, words, from_first, to_last),
            }
        });
    }

    #[inline(always)]
    pub fn is_evacuating(self) -> bool {
        self.with_census(|census| census.evacuate)
    }

    /// After marking, frees the lines that were not marked, and decides whether the block is worth emptying next time.
    /// Gives its free bytes if anything lives.
    #[inline(never)]
    pub fn sweep(self) -> Option<usize> {
        let (live_bytes, free_lines) = self.with_census(|census| {
            census.used = core::mem::take(&mut census.marked);
            census.free_lines = census.used.iter().map(|word| word.count_zeros()).sum::<u32>() - CENSUS_LINES as u32;
            census.evacuate = census.live_bytes < BLOCK_SIZE / 4;
            (core::mem::take(&mut census.live_bytes), census.free_lines as usize)
        });
        if stress_interval() != 0 && live_bytes != 0 {
            core::iter::successors(self.hole_from(self.room().start), |hole| self.hole_from(hole.end)).for_each(poison);
        }
        (live_bytes != 0).then_some(free_lines * LINE_SIZE)
    }

    /// Notes that the holes are about to be filled. If they are most of the block, it will be sparse no longer.
    pub fn reopen(self) {
        self.with_census(|census| census.evacuate &= census.free_lines as usize <= LINES / 2);
    }

    /// The first run of free lines at or after an address.
    #[inline(never)]
    pub fn hole_from(self, address: usize) -> Option<Range<usize>> {
        self.with_census(|census| {
            let first = next_line(&census.used, address.checked_sub(self.0)? / LINE_SIZE, false)?;
            let end = next_line(&census.used, first, true).unwrap_or(LINES);
            Some(self.0 + first * LINE_SIZE..self.0 + end * LINE_SIZE)
        })
    }
}

/// Sets some bits of the first and the last of the words, and all of those between.
#[cold]
#[inline(never)]
fn mark_across(lines: &mut Lines, words: Range<usize>, of_first: u64, of_last: u64) {
    lines[words.start] |= of_first;
    lines[words.start + 1..words.end].fill(u64::MAX);
    lines[words.end] |= of_last;
}

/// The first line from this one on whose bit is as wanted.
#[inline(always)]
fn next_line(lines: &Lines, mut line: usize, wanted: bool) -> Option<usize> {
    loop {
        let word = *lines.get(line / WORD_BITS)?;
        match (if wanted { word } else { !word }) >> (line % WORD_BITS) {
            0 => line = (line + 1).next_multiple_of(WORD_BITS),
            bits => return Some(line + bits.trailing_zeros() as usize),
        }
    }
}
