//! Collecting a large heap that has gone quiet, which allocation alone would never do.
//!
//! Nothing says when data is dropped. So a heap is tidied soon after it has grown, and then at intervals that double
//! for as long as its actor has turns.

use super::nursery::{self, Nursery};
use super::{INCREMENTAL_SIZE, LEAST_SLICE};
use crate::Actor;
use crate::system::NANOSECONDS_PER_SECOND;

/// A heap smaller than this has little to give back.
const WORTH_TIDYING: usize = 8 << 20;
/// Several times what a byte takes to mark, which keeps tidying to a small share of the time.
const WAIT_PER_BYTE: u64 = 4;
const LONGEST_WAIT: u64 = 120 * NANOSECONDS_PER_SECOND;

#[derive(Default)]
pub struct Tidying {
    /// When the wait began, or zero if a full collection has ended since the last look.
    since: u64,
    /// How often the wait has doubled, and the heap's size after the tidying that last doubled it.
    doublings: u32,
    settled_bytes: usize,
    is_under_way: bool,
}

impl Tidying {
    pub fn restart_wait(&mut self) {
        self.since = 0;
    }
}

/// When an actor should next be given the chance to tidy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    /// At once, after whatever else is due.
    Soon,
    Later,
    /// Not until it has had another turn.
    Never,
}

impl Actor {
    fn heap_bytes(&self) -> usize {
        let heap = &self.heap;
        heap.live_bytes + heap.promoted_bytes + heap.large.young_bytes + heap.nursery.size
    }

    #[inline]
    pub(crate) fn is_worth_tidying(&self) -> bool {
        self.heap_bytes() >= WORTH_TIDYING
    }

    /// Between turns, does one short step of tidying if it is time to.
    #[inline(never)]
    pub(crate) fn tidy(&mut self, now: u64) -> Next {
        let (size, tidying) = (self.heap_bytes(), &mut self.heap.tidying);
        if !tidying.is_under_way {
            if tidying.since == 0 {
                tidying.since = now;
            }
            if size > tidying.settled_bytes + WORTH_TIDYING.max(tidying.settled_bytes / 4) {
                tidying.doublings = 0;
            }
            let wait = (size as u64 * WAIT_PER_BYTE).max(NANOSECONDS_PER_SECOND / 2) << tidying.doublings;
            if now - tidying.since < wait.min(LONGEST_WAIT) {
                return Next::Later;
            }
        }
        self.collect(&mut []);
        // Marking that had begun before may have marked what has since been dropped, so it is only helped to its end.
        if self.heap.marker.is_some() {
            self.mark_slice(LEAST_SLICE);
        } else if !core::mem::replace(&mut self.heap.tidying.is_under_way, true) {
            self.begin_full_collection(&mut []);
        }
        if self.heap.marker.is_some() || !self.heap.tidying.is_under_way {
            return Next::Soon;
        }
        // The first collection has found which blocks are sparse, and only one that stops the actor can empty them.
        if self.heap.live_bytes < INCREMENTAL_SIZE {
            self.collect_old(&mut []);
        }
        self.replace_nursery(Nursery::new(self.heap.nursery.size.min(nursery::CACHED)));
        let doublings = (self.heap.tidying.doublings + 1).min(8);
        self.heap.tidying = Tidying { since: 0, doublings, settled_bytes: self.heap_bytes(), is_under_way: false };
        Next::Never
    }
}
