//! The empty blocks that all actors draw from, and giving their memory back to the system.

use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::system::Mutex;
use crate::system::memory::{self, HUGE_PAGE};

pub const BLOCK_SIZE: usize = 32 << 10;
/// This many blocks are kept for their next use in any case.
const RESERVE: usize = 64;
/// So are those that would be taken within this many reviews, at the latest rate.
const FORESIGHT: usize = 8;
/// The most blocks to give back in one step.
const STEP: usize = 1024;

/// `free` is a stack. From its bottom: the blocks whose memory has been given back, those whose memory is to be, and the
/// rest.
struct Pool {
    free: Vec<usize>,
    returned: usize,
    unwanted: usize,
    /// The stack's least height since the last review, and how many blocks have been taken since.
    lowest: usize,
    taken: usize,
    untouched: Range<usize>,
}

static POOL: Mutex<Pool> =
    Mutex::new(Pool { free: Vec::new(), returned: 0, unwanted: 0, lowest: 0, taken: 0, untouched: 0..0 });
/// Whether a block has been freed since a review found none to spare.
static MAY_HAVE_SPARE: AtomicBool = AtomicBool::new(false);

/// The address of an aligned block, whose contents are unknown.
pub fn take() -> usize {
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
        pool.untouched.start - BLOCK_SIZE
    });
    (pool.lowest, pool.taken) = (pool.lowest.min(pool.free.len()), pool.taken + 1);
    block
}

/// Has the next new blocks use ordinary pages. Memory that is filled and read in order gains little from huge ones, and a
/// virtual machine that has given those back to its host takes five times as long to supply them.
pub fn expect_sequential_use() {
    let mut pool = POOL.lock();
    if pool.free.is_empty() && pool.untouched.is_empty() {
        let start = memory::map_aligned();
        pool.untouched = start..start + HUGE_PAGE;
    }
}

pub fn give(block: usize) {
    POOL.lock().free.push(block);
    MAY_HAVE_SPARE.store(true, Ordering::Relaxed);
}

pub fn has_spare_blocks() -> bool {
    MAY_HAVE_SPARE.load(Ordering::Relaxed)
}

/// Decides which of the blocks that have lain unused since the last review are not wanted.
pub fn review_spare_blocks() {
    let pool = &mut *POOL.lock();
    pool.returned = pool.returned.min(pool.lowest);
    pool.unwanted = pool.lowest.min(pool.free.len().saturating_sub(RESERVE + FORESIGHT * pool.taken));
    (pool.lowest, pool.taken) = (pool.free.len(), 0);
    MAY_HAVE_SPARE.store(pool.free.len() > pool.returned + RESERVE, Ordering::Relaxed);
}

#[derive(PartialEq, Eq)]
pub enum Spare {
    NoneReturned,
    AllReturned,
    MoreToReturn,
}

/// Gives back the memory of some blocks that are not wanted.
pub fn return_spare_blocks() -> Spare {
    let pool = &mut *POOL.lock();
    let end = pool.unwanted.min(pool.lowest);
    let step = pool.returned..end.min(pool.returned + STEP);
    if step.is_empty() {
        return Spare::NoneReturned;
    }
    pool.returned = step.end;
    for run in pool.free[step].chunk_by(|&first, &second| first + BLOCK_SIZE == second) {
        // SAFETY: the blocks are free, and the lock keeps them so.
        unsafe { memory::discard(run[0]..run[0] + run.len() * BLOCK_SIZE) };
    }
    if pool.returned < end { Spare::MoreToReturn } else { Spare::AllReturned }
}
