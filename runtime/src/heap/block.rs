//! Aligned blocks of the old space, with a mark for each word.
//!
//! So what dies leaves a hole of just its size. In a heap whose records are replaced at random, a new one and its parts
//! then fit where an old one was. Coarser marks would waste the ends of each hole, and scatter the parts.

use core::hint::{black_box, select_unpredictable};
use core::iter::successors;
use core::mem::offset_of;
use core::ops::Range;

use pit_abi::object::WORD;

use super::object::Object;
use super::pool::{self, BLOCK_SIZE};
use super::{poison, stress_interval};
use crate::system::memory::{self, CACHE_LINE};

const WORDS: usize = BLOCK_SIZE / WORD;
const GROUP: usize = u64::BITS as usize;

/// A bit for each word of a block, in groups.
type Bitmap = [u64; WORDS / GROUP];

/// This starts a block.
#[repr(C)]
struct Census {
    /// The words that have been marked since the last sweep, and those that were part of a live object then.
    marked: Bitmap,
    used: Bitmap,
    /// The next full collection that moves anything moves everything out.
    evacuate: bool,
}

#[derive(Clone, Copy)]
pub struct Block(usize);

impl Block {
    pub fn acquire() -> Self {
        let block = Self(pool::take());
        // SAFETY: the block is ours alone, and starts with room for a census.
        unsafe { block.census_address().write(Census { marked: [0; _], used: [0; _], evacuate: false }) };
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
        self.0 + size_of::<Census>().next_multiple_of(CACHE_LINE)..self.0 + BLOCK_SIZE
    }

    /// Makes the next full collection move everything out, if it moves anything.
    pub fn condemn(self) {
        self.with_census(|census| census.evacuate = true);
    }

    /// Asks for what marking an object will touch, if it turns out to be in a block.
    #[inline(always)]
    pub fn prefetch_marks(object: Object) {
        memory::prefetch(Self::around(object).0 + offset_of!(Census, marked) + object.0 % BLOCK_SIZE / WORD / 8);
    }

    pub fn prefetch_census(self) {
        (self.0..self.room().start).step_by(CACHE_LINE).for_each(memory::prefetch);
    }

    #[inline(always)]
    pub fn mark(self, object: Object, size: usize) {
        let word = |address: usize| address / WORD % WORDS;
        let (first, last) = (word(object.0), word(object.0 + size - 1));
        let (from_first, to_last) = (u64::MAX << (first % GROUP), u64::MAX >> (!last % GROUP));
        self.with_census(|census| match first / GROUP..last / GROUP {
            groups if groups.is_empty() => census.marked[groups.start] |= from_first & to_last,
            groups => mark_across(&mut census.marked, groups, from_first, to_last),
        });
    }

    #[inline(always)]
    pub fn is_evacuating(self) -> bool {
        self.with_census(|census| census.evacuate)
    }

    /// After marking, frees what was not marked, and decides whether the block is worth emptying next time. Gives its
    /// free bytes if anything lives.
    #[inline(never)]
    pub fn sweep(self) -> Option<usize> {
        let live_bytes = self.with_census(|census| {
            (census.used, census.marked) = (census.marked, [0; _]);
            // Knowing the count of groups, the compiler would add a kilobyte to every image by unrolling this.
            let groups = black_box(&census.used[..]);
            let live_bytes = WORD * groups.iter().map(|group| group.count_ones() as usize).sum::<usize>();
            census.evacuate = live_bytes < BLOCK_SIZE / 4;
            live_bytes
        });
        if stress_interval() != 0 && live_bytes != 0 {
            successors(self.hole_from(self.room().start), |hole| self.hole_from(hole.end)).for_each(poison);
        }
        (live_bytes != 0).then_some(self.room().len() - live_bytes)
    }

    /// Notes that the holes are about to be filled, so that the block will be sparse no longer. It asks for all their
    /// memory at once, since the processor cannot foresee which lines those are, and would wait for each in turn.
    pub fn reopen(self) {
        self.with_census(|census| {
            census.evacuate = false;
            for (group, used) in census.used.iter().enumerate() {
                for (line, used) in used.to_le_bytes().into_iter().enumerate() {
                    let offset = group * GROUP * WORD + line * CACHE_LINE;
                    memory::prefetch(self.0 + select_unpredictable(used == u8::MAX, 0, offset));
                }
            }
        });
    }

    /// The first run of free words at or after an address.
    #[inline(always)]
    pub fn hole_from(self, address: usize) -> Option<Range<usize>> {
        Some(self.hole_or_nothing_from(address)).filter(|hole| !hole.is_empty())
    }

    /// An option would come back through memory, behind all the stores that promotion has waiting.
    #[inline(never)]
    fn hole_or_nothing_from(self, address: usize) -> Range<usize> {
        let hole = self.with_census(|census| {
            let first = next_word(&census.used, address.checked_sub(self.0)? / WORD, false)?;
            let end = next_word(&census.used, first, true).unwrap_or(WORDS);
            Some(self.0 + first * WORD..self.0 + end * WORD)
        });
        hole.unwrap_or_default()
    }
}

/// Sets some bits of the first and the last of the groups, and all of those between.
#[cold]
#[inline(never)]
fn mark_across(bitmap: &mut Bitmap, groups: Range<usize>, of_first: u64, of_last: u64) {
    bitmap[groups.start] |= of_first;
    if groups.len() > 1 {
        bitmap[groups.start + 1..groups.end].fill(u64::MAX);
    }
    bitmap[groups.end] |= of_last;
}

/// The first word from this one on whose bit is as wanted.
#[inline(always)]
fn next_word(bitmap: &Bitmap, mut word: usize, wanted: bool) -> Option<usize> {
    loop {
        let group = *bitmap.get(word / GROUP)?;
        match (if wanted { group } else { !group }) >> (word % GROUP) {
            0 => word = (word + 1).next_multiple_of(GROUP),
            bits => return Some(word + bits.trailing_zeros() as usize),
        }
    }
}
