//! Promotion ahead of a collection, for a native that makes more texts than the nursery holds.
//!
//! A native cannot collect, so cutting a log into lines would fill as much new memory as the log takes, only for the next
//! collection to copy it all. Promoting the lines a few at a time lets them share one small stretch of the nursery.

use pit_abi::Value;
use pit_abi::object::Form;

use super::object::{IN_BLOCK, Object};
use super::pool;
use super::tracer::Tracer;
use crate::Actor;

/// Where in the nursery the next object was to go.
#[derive(Clone, Copy)]
pub(crate) struct NurseryPosition(usize);

impl Actor {
    #[inline(always)]
    pub(crate) fn nursery_position(&self) -> NurseryPosition {
        NurseryPosition(self.context.top)
    }

    /// If a collection is due, may promote these values, and take back the nursery from that position on. They should be
    /// bound to survive it.
    ///
    /// # Safety
    ///
    /// All that has been allocated since then must be among the values, and nothing else may refer to it.
    #[inline(never)]
    pub(crate) unsafe fn promote_early(&mut self, values: &mut [Value], since: NurseryPosition) {
        let (heap, made) = (&mut self.heap, since.0..self.context.top);
        // A sampler follows young objects by address, and the marker is paced by what collections promote.
        if !heap.due || heap.sampling.0.is_some() || heap.marker.is_some() || !heap.nursery.is_filling(made.start) {
            return;
        }
        // Tracing anything else could move an object that the native is reading.
        let is_new_leaf = |object: Object| made.contains(&object.0) && object.header().is(Form::Text);
        if !values.iter().all(|&value| !value.is_reference() || is_new_leaf(Object::of(value))) {
            return;
        }
        if heap.old.placement == IN_BLOCK {
            pool::expect_sequential_use();
        }
        let mut tracer = Tracer::<false>::new(heap.mark, false);
        heap.swap_spaces(&mut tracer.old, &mut tracer.large);
        values.iter_mut().for_each(|value| tracer.trace_root(value));
        heap.swap_spaces(&mut tracer.old, &mut tracer.large);
        heap.promoted_bytes += tracer.kept_bytes;
        self.context.top = made.start;
    }
}
