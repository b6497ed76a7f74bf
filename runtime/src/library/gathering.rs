//! Gathering values outside the heap, so that their array can be made once, at its full size.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use pit_abi::Value;

use crate::heap::NurseryPosition;
use crate::{Actor, Array};

const BATCH: usize = 64;

/// A `SmallVec` would do, but for the 6 KB of formatting code that its growth brings into an image.
pub struct Gathering {
    earlier: Vec<Value>,
    batch: [MaybeUninit<Value>; BATCH],
    count: usize,
    /// Where the batch's objects start.
    since: NurseryPosition,
}

impl Gathering {
    /// # Safety
    ///
    /// Until it is finished, all that the actor allocates must be pushed at once, and kept nowhere else.
    #[inline(always)]
    pub unsafe fn new(actor: &Actor) -> Self {
        Self { earlier: Vec::new(), batch: [MaybeUninit::uninit(); BATCH], count: 0, since: actor.nursery_position() }
    }

    #[inline(always)]
    pub fn push(&mut self, actor: &mut Actor, value: Value) {
        self.batch[self.count % BATCH].write(value);
        self.count += 1;
        if self.count == BATCH {
            self.end_batch(actor);
        }
    }

    #[inline(always)]
    pub fn finish(&mut self, actor: &mut Actor) -> Array {
        if !self.earlier.is_empty() {
            self.end_batch(actor);
        }
        Array::from_slice(actor, if self.earlier.is_empty() { self.batch() } else { &self.earlier })
    }

    #[inline(never)]
    fn end_batch(&mut self, actor: &mut Actor) {
        let (start, mut earlier) = (self.earlier.len(), core::mem::take(&mut self.earlier));
        earlier.extend_from_slice(self.batch());
        // SAFETY: the promise that `new` was given. The batch's own copies are forgotten.
        unsafe { actor.promote_early(&mut earlier[start..], self.since) };
        (self.earlier, self.count, self.since) = (earlier, 0, actor.nursery_position());
    }

    #[inline(always)]
    fn batch(&self) -> &[Value] {
        // SAFETY: that many have been written.
        unsafe { self.batch[..self.count].assume_init_ref() }
    }
}
