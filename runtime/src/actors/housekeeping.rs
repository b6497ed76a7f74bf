//! When to give memory back to the system. None of this keeps a process alive.

use alloc::vec::Vec;

use super::address::Id;
use crate::heap::tidying::Next;
use crate::heap::{self, Spare};
use crate::system::{NANOSECONDS_PER_SECOND, memory};

const PERIOD: u64 = NANOSECONDS_PER_SECOND / 2;
/// The time left for other work between the steps of one job.
const BREATH: u64 = 1_000_000;

#[derive(Default)]
pub struct Housekeeping {
    /// The actors to offer a turn for tidying, at the next round and at the next step.
    later: Vec<Id>,
    soon: Vec<Id>,
    next_round: u64,
    next_step: u64,
    has_blocks_to_return: bool,
    /// Whether much may have been freed since the C library was last asked to give its memory back.
    has_freed: bool,
}

impl Housekeeping {
    pub fn plan(&mut self, actor: Id, next: Next) {
        match next {
            Next::Soon => self.soon.push(actor),
            Next::Later => self.later.push(actor),
            Next::Never => self.has_freed = true,
        }
    }

    /// Lets a step that has just ended be followed by a breath.
    pub fn note_step(&mut self, now: u64) {
        self.next_step = now + BREATH;
    }

    /// When there is next something to do.
    pub fn due(&self) -> Option<u64> {
        if !self.soon.is_empty() || self.has_blocks_to_return {
            return Some(self.next_step);
        }
        (!self.later.is_empty() || self.has_freed || heap::has_spare_blocks()).then_some(self.next_round)
    }

    /// Does what is due, and gives the actors that should have a turn for tidying.
    #[inline(never)]
    pub fn run(&mut self, now: u64) -> Vec<Id> {
        let mut actors = core::mem::take(&mut self.soon);
        if now >= self.next_round {
            self.next_round = now + PERIOD;
            actors.append(&mut self.later);
            heap::review_spare_blocks();
            if core::mem::take(&mut self.has_freed) {
                memory::trim();
            }
        }
        let spare = heap::return_spare_blocks();
        self.has_freed |= spare != Spare::NoneReturned;
        self.has_blocks_to_return = spare == Spare::MoreToReturn;
        self.note_step(crate::system::monotonic_nanoseconds());
        actors
    }
}
