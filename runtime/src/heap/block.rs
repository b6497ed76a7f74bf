//! Aligned blocks of the old space, each marked a line at a time, and the pool that all actors draw them from.

use alloc::vec::Vec;
use core::ops::Range;

use super::object::Object;
use super::{poison, stress_interval};
use crate::system::Mutex;
use crate::system::memory::{self, HUGE_PAGE};

const BLOCK_SIZE: usize = 32 << 10;
pub const LINE_SIZE: usize = 256;
const LINES: usize = BLOCK_SIZE / LINE_SIZE;
const _: () = assert!(LINES <= u8::MAX as usize, "free lines are counted in a byte");

/// This fills a block's first line.
struct Census {
    /// Which lines held part of a live object at the last full collection.
    used: [bool; LINES],
    live_bytes: usize,
    /// The next full collection moves everything out.
    evacuate: bool,
}

const _: () = assert!(size_of::<Census>() <= LINE_SIZE);

struct Pool {
    free: Vec<Block>,
    untouched: Range<usize>,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { free: Vec::new(), untouched: 0..0 });

#[derive(Clone, Copy)]
pub struct Block(usize);

impl Block {
    pub fn acquire() -> Self {
        let mut pool = POOL.lock();
        let block = pool.free.pop().unwrap_or_else(|| {
            if pool.untouched.is_empty() {
                let start = memory::map_aligned();
                // Most programs use only a little of the first batch.
                if pool.untouched.end != 0 {
                    memory::expect_dense_use(start, HUGE_PAGE);
                }
                pool.untouched = start..start + HUGE_PAGE;
            }
            pool.untouched.start += BLOCK_SIZE;
            Self(pool.untouched.start - BLOCK_SIZE)
        });
        // SAFETY: the block is ours alone, and a census fits in its first line.
        unsafe { block.census_address().write(Census { used: [false; LINES], live_bytes: 0, evacuate: false }) };
        block
    }

    pub fn release(self) {
        if stress_interval() != 0 {
            poison(self.room());
        }
        POOL.lock().free.push(self);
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
        self.0 + LINE_SIZE..self.0 + BLOCK_SIZE
    }

    /// Forgets what was live, ahead of a full collection.
    pub fn unmark(self) {
        self.with_census(|census| {
            census.used = [false; LINES];
            census.live_bytes = 0;
            census.evacuate |= stress_interval() != 0;
        });
    }

    #[inline(always)]
    pub fn mark(self, object: Object, size: usize) {
        let line = |address: usize| address / LINE_SIZE % LINES;
        let (first, last) = (line(object.0), line(object.0 + size - 1));
        self.with_census(|census| {
            census.live_bytes += size;
            census.used[first] = true;
            census.used[last] = true;
            if size > LINE_SIZE {
                census.used[first..last].fill(true);
            }
        });
    }

    #[inline(always)]
    pub fn is_evacuating(self) -> bool {
        self.with_census(|census| census.evacuate)
    }

    /// After marking, decides whether the block is worth emptying next time. Gives its free lines if anything lives.
    #[inline(never)]
    pub fn assess(self) -> Option<usize> {
        self.with_census(|census| {
            census.evacuate = census.live_bytes < BLOCK_SIZE / 4;
            (census.live_bytes != 0).then(|| census.used[1..].iter().map(|&used| u8::from(!used)).sum::<u8>().into())
        })
    }

    /// Notes that the holes are about to be filled. If they are most of the block, it will be sparse no longer.
    pub fn reopen(self) {
        let mostly_free = self.assess().is_some_and(|free| free > LINES / 2);
        self.with_census(|census| census.evacuate &= !mostly_free);
    }

    /// The first run of free lines at or after an address.
    #[inline(never)]
    pub fn hole_from(self, address: usize) -> Option<Range<usize>> {
        self.with_census(|census| {
            let first = ((address - self.0) / LINE_SIZE..LINES).find(|&line| !census.used[line])?;
            let end = (first..LINES).find(|&line| census.used[line]).unwrap_or(LINES);
            Some(self.0 + first * LINE_SIZE..self.0 + end * LINE_SIZE)
        })
    }
}
