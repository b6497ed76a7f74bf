//! Where a profiler hears of allocations, and C's handles of collections. An image that has neither pays one test on each
//! slow path.

use alloc::boxed::Box;
use core::any::Any;

use pit_abi::context::Context;

use super::Heap;
use super::object::Object;

/// A profiler brings the limit down to a random point, so that the allocation which crosses it takes the slow path.
pub(crate) trait Sampler: Any {
    /// The limit has been set anew.
    fn arm(&mut self, context: &mut Context);
    /// An allocation of this size has passed the limit, which must now be the true one again.
    fn charge(&mut self, context: &mut Context, size: usize);
    /// That allocation has its place, and the limit may have been set anew.
    fn place(&mut self, context: &mut Context, object: Object);
    /// A large object has grown by this many bytes, and may have moved.
    fn grow(&mut self, old: Object, new: Object, size: usize);
    /// A collection has forwarded its survivors or given them this mark, and has freed nothing yet.
    fn survey(&mut self, mark: u64, is_full: bool);
    /// The function of the actor's first turn.
    #[cfg(feature = "compiled")]
    fn program(&self) -> usize;
}

/// One actor's.
#[derive(Default)]
pub(crate) struct Sampling(pub Option<Box<dyn Sampler>>);

impl Sampling {
    #[inline(always)]
    pub fn tell(&mut self, tell: impl FnOnce(&mut dyn Sampler)) {
        if let Some(sampler) = &mut self.0 {
            tell(&mut **sampler);
        }
    }
}

impl Heap {
    /// Makes a collection due for the sake of what objects hold outside the heap, and counts bytes towards a full one.
    pub fn hasten_collection(&mut self, bytes: usize) {
        self.due = true;
        self.promoted_bytes += bytes;
    }
}
