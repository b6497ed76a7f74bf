//! An actor's own state, which only the thread that is running its turn may touch.

use alloc::boxed::Box;
use core::any::Any;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::{AtomicU64, Ordering};

use pit_abi::Value;
use pit_abi::context::Context;
use pit_abi::object::WORD;

use crate::actors::Post;
use crate::heap::Heap;
use crate::system::memory::Span;
use crate::system::stack::Stack;
use crate::trace::KeptTrace;
use crate::{Disrupted, Engine, system};

/// The module variables lie directly below this.
#[repr(C)]
pub struct Actor {
    pub context: Context,
    /// The engine's own word for the thread that is running the turn. It starts as zero, and is kept from turn to turn.
    pub engine_word: usize,
    pub(crate) heap: Heap,
    pub(crate) engine: &'static Engine,
    pub(crate) stack: Stack,
    /// Whether the engine has a stack of this actor's values.
    in_turn: bool,
    random_state: Option<u64>,
    pub(crate) post: Post,
    pub(crate) kept_trace: KeptTrace,
    /// What it has open. The type is hidden so that a program which opens nothing links no code to close it.
    pub(crate) belongings: Option<Box<dyn Any>>,
}

/// Owns an actor and its module variables.
pub struct OwnedActor(Span);

impl OwnedActor {
    pub(crate) fn with_nursery(engine: &'static Engine, nursery_size: usize) -> Self {
        let mut owned = Self(Span::new(engine.variables * WORD + size_of::<Actor>()));
        let actor = Actor {
            context: Context::default(),
            engine_word: 0,
            heap: Heap::new(nursery_size),
            engine,
            stack: Stack::default(),
            in_turn: false,
            random_state: None,
            post: Post::default(),
            kept_trace: None,
            belongings: None,
        };
        // SAFETY: the span ends with room for an actor.
        unsafe { owned.address().write(actor) };
        owned.variables().fill(Value::NULL);
        owned
    }

    /// An actor that belongs to no program, for tests.
    pub fn new(engine: &'static Engine) -> Self {
        Self::with_nursery(engine, crate::heap::nursery::SMALLEST)
    }

    fn address(&self) -> *mut Actor {
        (self.0.end() - size_of::<Actor>()) as *mut Actor
    }
}

impl Deref for OwnedActor {
    type Target = Actor;
    fn deref(&self) -> &Actor {
        // SAFETY: the actor was initialised when the span was made.
        unsafe { &*self.address() }
    }
}

impl DerefMut for OwnedActor {
    fn deref_mut(&mut self) -> &mut Actor {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.address() }
    }
}

impl Drop for OwnedActor {
    fn drop(&mut self) {
        // SAFETY: as for `deref`, and nothing uses the actor again.
        unsafe { self.address().drop_in_place() }
    }
}

impl Actor {
    /// The module variables, from the last to the first.
    #[inline(always)]
    fn variables(&mut self) -> &mut [Value] {
        let count = self.engine.variables;
        // SAFETY: every actor is made by `OwnedActor`, which puts that many words directly below it.
        unsafe { core::slice::from_raw_parts_mut((core::ptr::from_mut(self) as usize - count * WORD) as *mut _, count) }
    }

    /// A module variable. It is a root, so a store needs no barrier.
    #[inline(always)]
    pub fn variable(&mut self, index: usize) -> &mut Value {
        let variables = self.variables();
        &mut variables[variables.len() - 1 - index]
    }

    #[inline(never)]
    pub(crate) fn visit_roots(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        self.variables().iter_mut().for_each(&mut *visit);
        self.post.roots().into_iter().for_each(&mut *visit);
        if self.in_turn {
            // SAFETY: the engine is running a turn of this actor on this thread.
            unsafe { (self.engine.visit_roots)(self, visit) }
        }
    }

    /// Runs one turn on this thread, whose stack and engine word are given.
    pub(crate) fn take_turn(
        &mut self,
        thread: &mut Thread,
        function: Value,
        arguments: &[Value],
    ) -> Result<(), Disrupted> {
        (self.stack, self.context.stack_limit) = (thread.stack, thread.stack.limit);
        (self.engine_word, self.in_turn) = (thread.engine_word, true);
        // SAFETY: the function and the arguments are live values of this actor, and the stack limit is this thread's.
        let result = unsafe { (self.engine.call)(self, function, arguments) };
        (thread.engine_word, self.in_turn) = (self.engine_word, false);
        result.map(drop)
    }

    /// The next output of this actor's SplitMix64 generator.
    #[inline]
    pub fn next_random(&mut self) -> u64 {
        let number = self.post.address.id.number;
        split_mix(self.random_state.get_or_insert_with(|| seed().wrapping_add(number)))
    }
}

/// The next output of the SplitMix64 generator that has this state.
#[inline]
pub(crate) fn split_mix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ mixed >> 31
}

/// What a thread lends to each actor whose turn it runs.
pub(crate) struct Thread {
    stack: Stack,
    engine_word: usize,
}

impl Thread {
    pub fn new(stack: Stack) -> Self {
        Self { stack, engine_word: 0 }
    }
}

/// The seed that all actors share.
#[cold]
fn seed() -> u64 {
    static FROM_SYSTEM: AtomicU64 = AtomicU64::new(0);
    system::setting::<i128>(c"PIT_SEED").map(|seed| seed as u64).unwrap_or_else(|| {
        if FROM_SYSTEM.load(Ordering::Relaxed) == 0 {
            let mut drawn = system::calendar_nanoseconds();
            // SAFETY: the pointer and the size are those of a local. If the call fails, the time is the seed.
            unsafe { system::getentropy((&raw mut drawn).cast(), size_of_val(&drawn)) };
            _ = FROM_SYSTEM.compare_exchange(0, drawn, Ordering::Relaxed, Ordering::Relaxed);
        }
        FROM_SYSTEM.load(Ordering::Relaxed)
    })
}
