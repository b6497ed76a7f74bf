//! What an actor holds for C: the memory that it shows to C, and the handles that C has given it.
//!
//! None of it is in the heap, so no collection moves it. It hangs on the heap's one hook for those who follow objects
//! through collections, which tells it when a handle is lost and costs nothing to an image that calls no C.

pub(crate) mod handle;
pub(crate) mod ledger;
pub(crate) mod slot;

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::any::Any;
use core::ptr::NonNull;

use pit_abi::Value;
use pit_abi::c::{PARAMETER_LIMIT, Type};
use pit_abi::context::Context;

use self::handle::Handle;
use self::ledger::Ledger;
use self::slot::Slot;
use crate::epilogue::{self, Finished, Part};
use crate::heap::object::Object;
use crate::heap::sampling::Sampler;
use crate::system::Mutex;
use crate::{Actor, Blob};

pub(crate) struct Holdings {
    /// One for each parameter of the call in progress. Modules hold their addresses, so they are no `Box`.
    slots: NonNull<[Slot; PARAMETER_LIMIT]>,
    pub ledger: Ledger,
    /// The creation number of its actor.
    actor: u64,
    /// What had the hook before, and still hears everything.
    profiler: Option<Box<dyn Sampler>>,
}

/// The address of each actor's holdings, by its creation number. The process may end without dropping its actors.
static EVERYONES: Mutex<BTreeMap<u64, usize>> = Mutex::new(BTreeMap::new());

impl Holdings {
    /// The actor must have [begun](begin).
    #[inline]
    pub fn of(actor: &mut Actor) -> &mut Self {
        Self::find(actor).expect("a module that calls C begins by saying so")
    }

    /// It is good for as long as the actor lives.
    pub fn slot(&self, index: usize) -> *mut Slot {
        assert!(index < PARAMETER_LIMIT);
        self.slots.as_ptr().cast::<Slot>().wrapping_add(index)
    }

    #[inline]
    fn find(actor: &mut Actor) -> Option<&mut Self> {
        (actor.heap.sampling.0.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    fn tell_profiler(&mut self, tell: impl FnOnce(&mut dyn Sampler)) {
        if let Some(profiler) = self.profiler.as_deref_mut() {
            tell(profiler);
        }
    }
}

/// Readies an actor to call C, if it is not ready.
pub(crate) fn begin(actor: &mut Actor) {
    if Holdings::find(actor).is_none() {
        let (number, profiler) = (actor.post.address.id.number, actor.heap.sampling.0.take());
        let slots = NonNull::from(Box::leak(Box::default()));
        let holdings = Holdings { slots, ledger: Ledger::default(), actor: number, profiler };
        actor.heap.sampling.0 = Some(Box::new(holdings));
        EVERYONES.lock().insert(number, &raw mut *Holdings::of(actor) as usize);
        epilogue::plan(Part::C, &(finish as _));
    }
}

/// Frees the handles of the actors that have finished, and writes what C's streams still hold.
fn finish(status: i32, finished: Finished) -> i32 {
    for (&actor, &holdings) in EVERYONES.lock().iter().rev() {
        if finished == Finished::Everybody || finished == Finished::Root && actor == 0 {
            // SAFETY: the holdings are listed until they are dropped, and their actor will not touch them again.
            unsafe { (*(holdings as *mut Holdings)).ledger.free_all() };
        }
    }
    // SAFETY: null stands for every stream.
    unsafe { libc::fflush(core::ptr::null_mut()) };
    status
}

impl Drop for Holdings {
    fn drop(&mut self) {
        EVERYONES.lock().remove(&self.actor);
        self.ledger.free_all();
        // SAFETY: they were a `Box`, and the actor that used them has ended.
        drop(unsafe { Box::from_raw(self.slots.as_ptr()) });
    }
}

impl Sampler for Holdings {
    fn arm(&mut self, context: &mut Context) {
        self.tell_profiler(|profiler| profiler.arm(context));
    }

    fn charge(&mut self, context: &mut Context, size: usize) {
        self.tell_profiler(|profiler| profiler.charge(context, size));
    }

    fn place(&mut self, context: &mut Context, object: Object) {
        self.tell_profiler(|profiler| profiler.place(context, object));
    }

    fn grow(&mut self, old: Object, new: Object, size: usize) {
        self.tell_profiler(|profiler| profiler.grow(old, new, size));
    }

    fn survey(&mut self, mark: u64, is_full: bool) {
        self.ledger.survey(mark, is_full);
        self.tell_profiler(|profiler| profiler.survey(mark, is_full));
    }

    #[cfg(feature = "compiled")]
    fn program(&self) -> usize {
        self.profiler.as_ref().map_or(0, |profiler| profiler.program())
    }
}

/// What C is given for an argument that has been checked. It is good until the actor next collects.
pub fn argument_bits(ty: Type, value: Value) -> u64 {
    match ty {
        Type::Blob => Blob::of(value).map_or(0, |blob| blob.bytes().as_ptr() as u64),
        Type::Handle => Handle::of(value).map_or(0, |handle| handle.pointer() as u64),
        _ => ty.encode(value),
    }
}
