//! Gathering values outside the heap, so that their array can be made once, at its full size.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use pit_abi::Value;

use crate::{Actor, Array};

const BATCH: usize = 64;

/// A `SmallVec` would do, but for the 6 KB of formatting code that its growth brings into an image.
pub struct Gathering {
    earlier: Vec<Value>,
    batch: [MaybeUninit<Value>; BATCH],
    count: usize,
}

impl Gathering {
    #[inline(always)]
    pub fn new() -> Self {
        Self { earlier: Vec::new(), batch: [MaybeUninit::uninit(); BATCH], count: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        if self.count >= BATCH {
            self.end_batch();
        }
        self.batch[self.count].write(value);
        self.count += 1;
    }

    #[inline(always)]
    pub fn finish(&mut self, actor: &mut Actor) -> Array {
        if !self.earlier.is_empty() {
            self.end_batch();
        }
        Array::from_slice(actor, if self.earlier.is_empty() { self.batch() } else { &self.earlier })
    }

    #[inline(never)]
    fn end_batch(&mut self) {
        let mut earlier = core::mem::take(&mut self.earlier);
        earlier.extend_from_slice(self.batch());
        (self.earlier, self.count) = (earlier, 0);
    }

    #[inline(always)]
    fn batch(&self) -> &[Value] {
        // SAFETY: that many have been written.
        unsafe { self.batch[..self.count].assume_init_ref() }
    }
}
