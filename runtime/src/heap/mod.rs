//! An actor's heap: precise, moving and generational. docs/runtime.md describes the design.

mod block;
mod early;
mod large;
mod marker;
pub(crate) mod nursery;
pub(crate) mod object;
mod old;
mod pool;
mod remembered;
pub(crate) mod sampling;
mod spans;
pub(crate) mod tidying;
mod tracer;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::swap;
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering};

use pit_abi::Value;
use pit_abi::context::Context;
use pit_abi::object::{Form, Header, WORD};

pub(crate) use self::early::NurseryPosition;
use self::large::{LARGE_SIZE, LargeSpace};
use self::marker::Marker;
use self::nursery::Nursery;
use self::object::{FIRST_MARK, MARKS, Object};
use self::old::OldSpace;
pub(crate) use self::pool::{Spare, has_spare_blocks, return_spare_blocks, review_spare_blocks};
use self::remembered::Remembered;
use self::sampling::Sampling;
use self::tidying::Tidying;
use self::tracer::Tracer;
use crate::Actor;
use crate::system::memory::{self, Span};

/// How far a nursery may grow because much survives, unless the old space is large too.
const NURSERY_CEILING: usize = 4 << 20;
/// The most for any nursery that has no deep stack to serve, and for all of them together between turns.
const NURSERY_LIMIT: usize = 32 << 20;
/// The old space grows by two thirds between full collections, but a small one may triple, up to this much.
const CHEAP_GROWTH: usize = 16 << 20;
/// It grows by more than this only as far as three eighths.
const DEAR_GROWTH: usize = 128 << 20;
/// A heap with this much live data is marked a slice at a time.
const INCREMENTAL_SIZE: usize = 32 << 20;
/// The least work of a slice, in bytes.
const LEAST_SLICE: usize = 4 << 20;
/// Such a heap's nursery is kept so small that a minor collection promotes about this much at most.
const SHORT_PROMOTION: usize = 4 << 20;
/// Under stress, one full collection in this many is marked in slices, each as large as all those before it.
const STRESS_PERIOD: usize = 8;
/// Under stress, tracing more bytes than this spaces the collections out, so that large programs still finish.
const STRESS_WORK: usize = 32 << 10;

static STRESS_INTERVAL: AtomicUsize = AtomicUsize::new(0);

/// Makes every heap collect at every so many allocations, or with zero, only when it needs to.
pub(crate) fn set_stress_interval(allocations: usize) {
    STRESS_INTERVAL.store(allocations, Ordering::Relaxed);
}

#[inline]
fn stress_interval() -> usize {
    STRESS_INTERVAL.load(Ordering::Relaxed)
}

/// Fills freed memory with a word that is neither a valid header nor a reference to anything mapped.
#[cold]
#[inline(never)]
fn poison(range: Range<usize>) {
    const POISON: u64 = 0x8007_DEAD_DEAD_DEA8;
    for address in range.step_by(WORD) {
        Object(address).set_word(0, POISON);
    }
}

pub(crate) struct Heap {
    due: bool,
    /// Whether the running turn has already collected.
    busy: bool,
    /// The mark of old objects.
    mark: u64,
    collections: usize,
    full_collections: usize,
    /// What the last full collection found live.
    live_bytes: usize,
    promoted_bytes: usize,
    /// Under stress, the allocations until the next collection.
    countdown: usize,
    /// There is one while a full collection is being made in slices.
    marker: Option<Box<Marking>>,
    tidying: Tidying,
    remembered: Remembered,
    nursery: Nursery,
    old: OldSpace,
    large: LargeSpace,
    pub sampling: Sampling,
}

#[derive(Default)]
struct Marking {
    marker: Marker,
    /// What had been promoted when it began.
    promoted_before: usize,
}

impl Heap {
    /// Whether so little was live at the last full collection that memory may be traded for speed.
    #[cfg(feature = "compiled")]
    pub fn is_small(&self) -> bool {
        self.live_bytes < CHEAP_GROWTH / 2
    }

    pub fn new(nursery_size: usize) -> Self {
        Self {
            due: false,
            busy: false,
            mark: FIRST_MARK,
            collections: 0,
            full_collections: 0,
            live_bytes: 0,
            promoted_bytes: 0,
            countdown: stress_interval(),
            marker: None,
            tidying: Tidying::default(),
            remembered: Remembered::default(),
            nursery: Nursery::new(nursery_size),
            old: OldSpace::default(),
            large: LargeSpace::default(),
            sampling: Sampling::default(),
        }
    }

    /// Lends the spaces to a tracer, or takes them back.
    #[inline(never)]
    fn swap_spaces(&mut self, old: &mut OldSpace, large: &mut LargeSpace) {
        swap(&mut self.old, old);
        swap(&mut self.large, large);
    }

    /// Ends a full collection.
    #[inline(never)]
    fn sweep(&mut self, emptied_chunks: Vec<Span>, live_bytes: usize) {
        self.sampling.tell(|sampler| sampler.survey(self.mark, true));
        self.old.sweep(emptied_chunks);
        self.large.spares.release();
        self.large.sweep_old(self.mark);
        self.live_bytes = live_bytes;
        self.full_collections += 1;
        self.tidying.restart_wait();
    }

    fn wants_own_span(&self, size: usize) -> bool {
        size >= LARGE_SIZE.max(self.nursery.size / 8)
    }

    /// Whether the young spans would be too large with this one.
    fn is_over_budget(&self, size: usize) -> bool {
        self.large.young_bytes + size > self.nursery.size.max(nursery::CACHED)
    }

    /// Notes whether an allocation that has passed the limit calls for a collection.
    fn charge(&mut self, context: &mut Context, size: usize) {
        if self.nursery.is_unopened() {
            self.nursery.open(context);
            self.sampling.tell(|sampler| sampler.arm(context));
        }
        self.sampling.tell(|sampler| sampler.charge(context, size));
        self.due |= if self.wants_own_span(size) {
            // Collecting for the sake of this object alone would only promote it.
            self.large.young_bytes != 0 && self.is_over_budget(size)
        } else if stress_interval() == 0 {
            context.top + size > context.limit
        } else {
            !self.nursery.has_room(context, size)
        };
        if stress_interval() != 0 {
            self.countdown = self.countdown.saturating_sub(1);
            self.due |= self.countdown == 0;
        }
    }

    fn place(&mut self, context: &mut Context, size: usize) -> usize {
        let address = if self.wants_own_span(size) {
            self.large.allocate_young(size)
        } else if let Some(object) = bump(context, size) {
            object.0
        } else {
            self.due |= !self.nursery.has_room(context, size);
            self.nursery.allocate(context, &mut self.large.spares, size)
        };
        self.sampling.tell(|sampler| sampler.place(context, Object(address)));
        address
    }

    /// How much may be promoted from the end of one full collection to the end of the next.
    fn allowed_growth(&self) -> usize {
        let growth = (self.live_bytes / 3 * 2).max((2 * self.live_bytes).min(CHEAP_GROWTH));
        let growth = growth.min((self.live_bytes / 8 * 3).max(DEAR_GROWTH));
        // Garbage must not be what fills a capped address space.
        let growth = growth.min(memory::cap().saturating_sub(self.live_bytes) / 3);
        growth.max((2 * self.nursery.size).min(NURSERY_CEILING))
    }

    /// The last part of that growth is left for marking in slices.
    fn marking_allowance(&self) -> usize {
        if self.live_bytes < INCREMENTAL_SIZE { 0 } else { self.allowed_growth() / 16 }
    }

    /// The work that keeps marking within its allowance, after this much has been promoted.
    fn slice_after(&self, promoted: usize) -> usize {
        let size = self.live_bytes + self.promoted_bytes;
        if stress_interval() != 0 {
            return 1 + self.marker.as_ref().map_or(0, |marking| marking.marker.work);
        }
        LEAST_SLICE.max(promoted * (size / self.marking_allowance().max(1)))
    }

    /// `upcoming` is the size of an object that is about to be allocated. It counts only as far as it might reuse the
    /// memory of what has been promoted.
    fn wants_full_collection(&self, upcoming: usize) -> bool {
        self.promoted_bytes + upcoming.min(2 * self.promoted_bytes) > self.allowed_growth() - self.marking_allowance()
    }

    /// The nursery's next size, given the bytes that the last collection promoted and the bytes of its roots.
    fn next_nursery_size(&self, promoted: usize, roots: usize) -> usize {
        let (size, work) = (self.nursery.size, promoted + roots);
        if size < nursery::CACHED {
            let earned = size < nursery::EARNED && self.collections.is_multiple_of(8) || roots > 4 * size;
            return if self.busy { (4 * size).min(nursery::CACHED) } else { size << usize::from(earned) };
        }
        // Each promoted byte costs dozens of marking, and the pause is the sum.
        if self.marker.is_some() {
            return roots.next_power_of_two().clamp(nursery::CACHED, size);
        }
        let ceiling = (self.live_bytes / 2).clamp(NURSERY_CEILING, NURSERY_LIMIT).max(roots);
        let most = if self.live_bytes >= INCREMENTAL_SIZE { SHORT_PROMOTION } else { usize::MAX };
        if work > size / 10 && 2 * size <= ceiling && promoted <= most / 2 {
            2 * size
        } else if work < size / 100 || promoted > most && size / 2 >= roots {
            (size / 2).max(nursery::CACHED)
        } else {
            size
        }
    }
}

#[inline(always)]
fn bump(context: &mut Context, size: usize) -> Option<Object> {
    let start = context.top;
    (start + size <= context.limit).then(|| {
        context.top += size;
        Object(start)
    })
}

impl Actor {
    /// Young memory for whole words, which the caller must make an object. It never collects.
    #[inline(always)]
    pub(crate) fn allocate(&mut self, size: usize) -> Object {
        debug_assert!(size.is_multiple_of(WORD));
        bump(&mut self.context, size).unwrap_or_else(|| self.allocate_past_limit(size))
    }

    /// The same, unless fewer than `room` bytes are left below the limit. That is at least `size`.
    #[inline(always)]
    pub(crate) fn try_allocate(&mut self, size: usize, room: usize) -> Option<Object> {
        let start = self.context.top;
        (start + room <= self.context.limit).then(|| {
            self.context.top += size;
            Object(start)
        })
    }

    #[cold]
    #[inline(never)]
    fn allocate_past_limit(&mut self, size: usize) -> Object {
        self.heap.charge(&mut self.context, size);
        Object(self.heap.place(&mut self.context, size))
    }

    /// The slow path of inline allocation. It collects if need be, and gives the address of young memory of any size,
    /// which the caller fills with objects without barriers.
    pub fn allocate_young(&mut self, size: usize) -> usize {
        self.make_room(size);
        self.heap.charge(&mut self.context, size);
        if self.heap.due {
            self.collect(&mut []);
        }
        self.heap.place(&mut self.context, size)
    }

    /// Collects now if a large object of this size is about to call for that, so that it can reuse what has died.
    #[inline]
    pub(crate) fn make_room(&mut self, size: usize) {
        if self.heap.wants_own_span(size) && self.heap.is_over_budget(size) {
            self.collect_before(size, &mut []);
        }
    }

    /// Grows a large object without leaving a copy behind, if it has a span to itself. Its address may change.
    #[inline]
    pub(crate) fn grow_in_place(&mut self, object: Object, old_size: usize, size: usize) -> Option<Object> {
        // Below this, copying costs less than finding the span.
        if old_size < nursery::CACHED / 2 {
            return None;
        }
        let grown = self.heap.large.resize(object, size)?;
        self.heap.sampling.tell(|sampler| sampler.grow(object, grown, size - old_size));
        let counter = if grown.is_young() { &mut self.heap.large.young_bytes } else { &mut self.heap.promoted_bytes };
        *counter += size - old_size;
        self.heap.due |= self.heap.wants_full_collection(0) || self.heap.large.young_bytes > NURSERY_CEILING;
        Some(grown)
    }

    /// Whether the engine should call [`Self::collect`] as soon as it can.
    #[inline(always)]
    pub fn collection_due(&self) -> bool {
        self.heap.due
    }

    /// Collects. Every value that is not in a root, in the engine's stack or in `extra_roots` is stale afterwards.
    #[inline]
    pub fn collect(&mut self, extra_roots: &mut [Value]) {
        self.collect_before(0, extra_roots);
    }

    #[inline(never)]
    fn collect_before(&mut self, upcoming: usize, extra_roots: &mut [Value]) {
        let stressed = stress_interval() != 0;
        let (promoted, roots) = self.trace::<false>(extra_roots);
        let roots = roots.max(self.stack.depth());
        let heap = &mut self.heap;
        heap.promoted_bytes += promoted;
        heap.nursery.clear(&self.context, &mut heap.large.spares);
        heap.large.sweep_young();
        if heap.marker.is_some() {
            let work = heap.slice_after(promoted + upcoming);
            self.mark_slice(work);
        } else if stressed || heap.wants_full_collection(upcoming) {
            self.begin_full_collection(extra_roots);
        }
        let heap = &mut self.heap;
        heap.collections += 1;
        heap.nursery.size = heap.next_nursery_size(promoted, roots);
        heap.nursery.open(&mut self.context);
        heap.sampling.tell(|sampler| sampler.arm(&mut self.context));
        heap.countdown = stress_interval().max((heap.live_bytes + roots).saturating_sub(STRESS_WORK) / 64);
        (heap.due, heap.busy) = (false, true);
    }

    /// This and the next two must directly follow a minor collection.
    #[inline(never)]
    fn begin_full_collection(&mut self, extra_roots: &mut [Value]) {
        let heap = &mut self.heap;
        let is_sliced = match stress_interval() {
            0 => heap.live_bytes >= INCREMENTAL_SIZE,
            _ => heap.full_collections % STRESS_PERIOD == STRESS_PERIOD - 1,
        };
        if !is_sliced {
            return self.collect_old(extra_roots);
        }
        heap.mark ^= MARKS;
        heap.marker = Some(Box::new(Marking { promoted_before: heap.promoted_bytes, ..Marking::default() }));
        // Nothing is young, so this only shows the marker the roots.
        self.trace::<false>(extra_roots);
        self.mark_slice(self.heap.slice_after(0));
    }

    #[inline(never)]
    fn mark_slice(&mut self, work: usize) {
        let mark = self.heap.mark;
        if let Some(marking) = self.heap.marker.take_if(|marking| marking.marker.advance(mark, work)) {
            // What has been promoted meanwhile was kept whether or not it lives.
            self.heap.promoted_bytes -= marking.promoted_before;
            self.heap.sweep(Vec::new(), marking.marker.marked_bytes);
        }
    }

    /// A whole full collection, which also moves objects out of chunks and sparse blocks.
    #[inline(never)]
    fn collect_old(&mut self, extra_roots: &mut [Value]) {
        let chunks = self.heap.old.begin_moving();
        self.heap.mark ^= MARKS;
        let (live, _) = self.trace::<true>(extra_roots);
        self.heap.promoted_bytes = 0;
        self.heap.sweep(chunks, live);
    }

    /// Gives the size of what was kept, and of the roots.
    fn trace<const FULL: bool>(&mut self, extra_roots: &mut [Value]) -> (usize, usize) {
        let mut tracer = Tracer::<FULL>::new(self.heap.mark, FULL || self.heap.marker.is_some());
        self.heap.swap_spaces(&mut tracer.old, &mut tracer.large);
        self.heap.remembered.drain(&mut self.context.foreseen, |run| tracer.trace_run(run));
        let mut roots = 0;
        let mut visit = |root: &mut Value| {
            roots += WORD;
            tracer.trace_root(root);
        };
        extra_roots.iter_mut().for_each(&mut visit);
        self.visit_roots(&mut visit);
        self.heap.swap_spaces(&mut tracer.old, &mut tracer.large);
        if !FULL && let Some(marking) = &mut self.heap.marker {
            marking.marker.found.append(&mut tracer.found);
        }
        if !FULL {
            self.heap.sampling.tell(|sampler| sampler.survey(self.heap.mark, false));
        }
        (tracer.kept_bytes, roots)
    }

    /// Ends a turn. A nursery that has outgrown its share among this many actors gives the memory back.
    pub(crate) fn rest(&mut self, population: usize) {
        let size = self.heap.nursery.size;
        let shrinks = size > nursery::SMALLEST && size * population > NURSERY_LIMIT;
        if self.heap.due || shrinks {
            self.collect(&mut []);
        }
        if shrinks {
            let share = (NURSERY_LIMIT / population).clamp(nursery::SMALLEST, nursery::EARNED);
            self.replace_nursery(Nursery::new(1 << share.ilog2()));
        }
        self.heap.busy = false;
    }

    /// The nursery must be empty.
    fn replace_nursery(&mut self, nursery: Nursery) {
        self.heap.nursery = nursery;
        self.heap.large.spares.release();
        (self.context.top, self.context.limit, self.heap.busy) = (0, 0, false);
    }

    /// To be called after a reference is stored in a record, cell or array that is [`Header::WATCHED`]. `index` is the
    /// element's, and matters only for arrays.
    #[inline]
    pub fn write_barrier(&mut self, object: Value, index: usize) {
        self.stored(Object::of(object), index..index + 1);
    }

    /// The barrier for one store of any value in any object.
    #[inline(always)]
    pub(crate) fn stored_value(&mut self, object: Object, index: usize, value: Value) {
        if value.is_reference()
            && object.has(Header::WATCHED)
            && (Object::of(value).is_young() || self.heap.marker.is_some())
        {
            self.stored(object, index..index + 1);
        }
    }

    /// The barrier for stores to a run of elements of any object.
    #[inline(never)]
    pub(crate) fn stored(&mut self, object: Object, elements: Range<usize>) {
        if object.header().is(Form::Shaped) {
            self.rewrote(object);
        } else if object.has(Header::WATCHED) {
            self.heap.remembered.add_run(object, elements, &mut self.context.foreseen);
        }
    }

    /// The barrier for a change to all of an object.
    #[inline]
    pub(crate) fn rewrote(&mut self, object: Object) {
        if object.has(Header::WATCHED) {
            self.heap.remembered.add_whole(object);
        }
    }
}
