//! The sampling profiler. Only `pit profile` links it, by starting turns at `pit_sampled_enter`.
//!
//! Each sample is one `write` to a file that is open for appending. That is safe in a signal handler and among
//! threads, and loses nothing however the process ends.

mod allocations;
mod ticks;

use alloc::boxed::Box;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU64, AtomicUsize};

use pit_abi::Value;
use pit_abi::context::Context;
use pit_abi::object::WORD;
use pit_abi::profile::{FILE_VARIABLE, FRAME_LIMIT, Sample};

use self::allocations::Allocations;
use super::{PROGRAM, stack};
use crate::heap::sampling::Sampler;
use crate::{Actor, system};

/// Samples of any further threads show no callers and no actor.
const THREAD_LIMIT: usize = 1024;

unsafe extern "C" {
    fn pit_enter(context: *mut Context, function: Value, first: Value, second: Value, count: u64) -> Value;
}

/// The turn that a thread is running. Images have no thread-local storage, so a thread is known by its stack.
struct Turn {
    stack_base: AtomicUsize,
    stack_end: AtomicUsize,
    /// Its `pthread_t`.
    thread: AtomicUsize,
    /// The frame that started it, or 0 between turns.
    outermost: AtomicUsize,
    /// Where its actor keeps [`Context::frame_above_c`].
    frame_above_c: AtomicPtr<usize>,
    actor: AtomicU64,
    program: AtomicUsize,
    /// It is writing a sample of allocation, which is not the program's time.
    is_recording: AtomicBool,
}

static TURNS: [Turn; THREAD_LIMIT] = [const {
    Turn {
        stack_base: AtomicUsize::new(0),
        stack_end: AtomicUsize::new(0),
        thread: AtomicUsize::new(0),
        outermost: AtomicUsize::new(0),
        frame_above_c: AtomicPtr::new(null_mut()),
        actor: AtomicU64::new(0),
        program: AtomicUsize::new(0),
        is_recording: AtomicBool::new(false),
    }
}; THREAD_LIMIT];
static FILE: AtomicI32 = AtomicI32::new(-1);

/// # Safety
///
/// As for `pit_abi::tables::Enter`.
#[unsafe(no_mangle)]
unsafe extern "C" fn pit_sampled_enter(actor: *mut Actor, function: Value, a: Value, b: Value, count: u64) -> Value {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    if !HAS_STARTED.load(Relaxed) {
        // The root's first turn comes before any other thread.
        HAS_STARTED.store(true, Relaxed);
        start();
    }
    // SAFETY: the context that starts a turn is that of an actor, which is this thread's until the turn ends.
    let Actor { context, engine_word, heap, stack, post, .. } = unsafe { &mut *actor };
    *engine_word = stack::frame_pointer();
    let sampler = heap.sampling.0.get_or_insert_with(|| {
        let mut sampler = Box::new(Allocations::new(post.address.id.number, function.address()));
        sampler.arm(context);
        sampler
    });
    let claim = |turn: &&Turn| match turn.stack_base.load(Relaxed) {
        0 => turn.stack_base.compare_exchange(0, stack.base, Relaxed, Relaxed).is_ok(),
        base => base == stack.base,
    };
    let turn = TURNS.iter().find(claim);
    if let Some(turn) = turn {
        turn.stack_end.store(stack.end(), Relaxed);
        // SAFETY: any thread may ask.
        turn.thread.store(unsafe { libc::pthread_self() } as usize, Release);
        turn.frame_above_c.store(&raw mut context.frame_above_c, Relaxed);
        turn.actor.store(post.address.id.number, Relaxed);
        turn.program.store(sampler.program(), Relaxed);
        turn.outermost.store(*engine_word, Release);
    }
    // SAFETY: the caller's promise.
    let result = unsafe { pit_enter(actor.cast(), function, a, b, count) };
    turn.inspect(|turn| turn.outermost.store(0, Release));
    result
}

#[cold]
fn start() {
    let Some(path) = system::environment(FILE_VARIABLE) else { return };
    // SAFETY: the environment's bytes end with a zero.
    FILE.store(unsafe { libc::open(path.as_ptr().cast(), libc::O_WRONLY | libc::O_APPEND | libc::O_CLOEXEC) }, Relaxed);
    ticks::start();
}

/// Where a thread is.
struct Registers {
    instruction: usize,
    stack: usize,
    frame: usize,
}

fn known_turns() -> impl Iterator<Item = &'static Turn> {
    TURNS.iter().take_while(|turn| turn.stack_base.load(Relaxed) != 0)
}

pub(super) fn relative(address: usize) -> u64 {
    address.wrapping_sub(from_ref(&PROGRAM) as usize) as u64
}

/// Completes a sample with this thread's actor and stack, and writes it.
fn record(mut sample: Sample, Registers { instruction, stack, mut frame }: Registers) {
    let mut words = [0; Sample::WORDS + FRAME_LIMIT];
    let (head, frames) = words.split_at_mut(Sample::WORDS);
    (frames[0], sample.words) = (relative(instruction), 1);
    let mut turns = known_turns().map(|turn| (turn.outermost.load(Acquire), turn));
    let running = turns.find(|(outermost, turn)| (turn.stack_end.load(Relaxed)..*outermost).contains(&stack));
    if let Some((outermost, turn)) = running {
        if turn.is_recording.swap(true, Acquire) {
            return;
        }
        (sample.actor, sample.program) = (turn.actor.load(Relaxed), relative(turn.program.load(Relaxed)));
        // SAFETY: this thread is in that actor's turn, so the actor is there and no other thread writes to it.
        match unsafe { turn.frame_above_c.load(Relaxed).read_volatile() } {
            0 => {}
            above => frame = above,
        }
        // The C library may use the frame pointer's register for anything.
        let mut floor = stack;
        while (floor..outermost).contains(&frame)
            && frame.is_multiple_of(WORD)
            && let Some(word) = frames.get_mut(sample.words as usize)
        {
            // SAFETY: the words are in the part of this thread's stack that is in use.
            let [caller, return_address] = unsafe { *(frame as *const [usize; 2]) };
            *word = relative(return_address.wrapping_sub(1));
            (floor, frame, sample.words) = (frame + WORD, caller, sample.words + 1);
        }
    }
    head.copy_from_slice(&sample.to_words());
    write(&words[..Sample::WORDS + sample.words as usize]);
    running.inspect(|(_, turn)| turn.is_recording.store(false, Release));
}

fn write(words: &[u64]) {
    let errno = system::errno();
    // SAFETY: the slice has that many bytes. If the write fails, the profile is only shorter.
    unsafe { libc::write(FILE.load(Relaxed), words.as_ptr().cast(), size_of_val(words)) };
    system::set_errno(errno);
}
