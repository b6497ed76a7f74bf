//! The sampling profiler. Only `pit profile` links it, by starting turns at `pit_sampled_enter`.
//!
//! Each sample is one `write` to a file that is open for appending. That is safe in a signal handler and among
//! threads, and loses nothing however the process ends.

use core::ffi::{c_int, c_void};
use core::mem::zeroed;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};

use pit_abi::Value;
use pit_abi::context::Context;
use pit_abi::object::WORD;
use pit_abi::profile::{FILE_VARIABLE, FRAME_LIMIT, Sample};
use pit_abi::value::ADDRESS_MASK;

use super::{PROGRAM, stack};
use crate::heap::sampling::{SAMPLER, Sampler, Sampling};
use crate::{Actor, system};

/// The system may round this up to its clock's tick.
const INTERVAL: libc::timeval = libc::timeval { tv_sec: 0, tv_usec: 1000 };
/// The mean distance between samples of allocation.
const MEAN_BYTES: f64 = (64 << 10) as f64;
/// Samples of any further threads show no callers and no actor.
const THREAD_LIMIT: usize = 1024;

unsafe extern "C" {
    fn pit_enter(context: *mut Context, function: Value, first: Value, second: Value, count: u64) -> Value;
}

/// The turn that a thread is running. Images have no thread-local storage, so a thread is known by its stack.
struct Turn {
    stack_base: AtomicUsize,
    stack_end: AtomicUsize,
    /// The frame that started it, or 0 between turns.
    outermost: AtomicUsize,
    actor: AtomicU64,
    program: AtomicUsize,
    /// It is writing a sample of allocation, which is not the program's time.
    is_recording: AtomicBool,
}

static TURNS: [Turn; THREAD_LIMIT] = [const {
    Turn {
        stack_base: AtomicUsize::new(0),
        stack_end: AtomicUsize::new(0),
        outermost: AtomicUsize::new(0),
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
    let sampling = &mut heap.sampling;
    if sampling.program == 0 {
        (sampling.program, sampling.random_state) = ((function.0 & ADDRESS_MASK) as usize, post.address.id.number);
        arm(sampling, context);
    }
    let claim = |turn: &&Turn| match turn.stack_base.load(Relaxed) {
        0 => turn.stack_base.compare_exchange(0, stack.base, Relaxed, Relaxed).is_ok(),
        base => base == stack.base,
    };
    let turn = TURNS.iter().find(claim);
    if let Some(turn) = turn {
        turn.stack_end.store(stack.end(), Relaxed);
        turn.actor.store(post.address.id.number, Relaxed);
        turn.program.store(sampling.program, Relaxed);
        turn.outermost.store(*engine_word, Release);
    }
    // SAFETY: the caller's promise.
    let result = unsafe { pit_enter(actor.cast(), function, a, b, count) };
    turn.inspect(|turn| turn.outermost.store(0, Release));
    result
}

#[cold]
fn start() {
    static ALLOCATIONS: Sampler = Sampler { arm, charge };
    let Some(path) = system::environment(FILE_VARIABLE) else { return };
    // Seeing only one value ever stored, the compiler would call it directly from every image.
    SAMPLER.store(core::hint::black_box(from_ref(&ALLOCATIONS)).cast_mut(), Relaxed);
    // SAFETY: the environment's bytes end with a zero, an action of zeros is valid, and the handler has the form that
    // `SA_SIGINFO` asks for.
    unsafe {
        FILE.store(libc::open(path.as_ptr().cast(), libc::O_WRONLY | libc::O_APPEND), Relaxed);
        let mut action: libc::sigaction = zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_tick as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
        libc::sigaction(libc::SIGPROF, &action, null_mut());
        libc::setitimer(libc::ITIMER_PROF, &libc::itimerval { it_interval: INTERVAL, it_value: INTERVAL }, null_mut());
    }
}

extern "C" fn on_tick(_: c_int, _: *mut libc::siginfo_t, interrupted: *mut c_void) {
    // SAFETY: the system passes the state of the thread that it interrupted.
    let registers = unsafe {
        let machine = &(*interrupted.cast::<libc::ucontext_t>()).uc_mcontext;
        cfg_select! {
            all(target_os = "linux", target_arch = "x86_64") => {
                [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|register| machine.gregs[register as usize])
            }
            target_os = "linux" => { [machine.pc, machine.sp, machine.regs[29]] }
            target_arch = "x86_64" => { [(**machine).__ss.__rip, (**machine).__ss.__rsp, (**machine).__ss.__rbp] }
            _ => { [(**machine).__ss.__pc, (**machine).__ss.__sp, (**machine).__ss.__fp] }
        }
    };
    let [instruction, stack_pointer, frame_pointer] = registers.map(|register| register as usize);
    record(0, instruction, stack_pointer, frame_pointer);
}

/// Distances are exponential, so drawing a new one at any time favours no allocation.
fn arm(sampling: &mut Sampling, context: &mut Context) {
    restore_limit(sampling, context);
    sampling.random_state =
        sampling.random_state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(0x1405_7B7E_F767_814F);
    let uniform = ((sampling.random_state >> 11) + 1) as f64 / (1u64 << 53) as f64;
    sampling.point = (context.top + (-libm::log(uniform) * MEAN_BYTES) as usize) | 1;
    (sampling.true_limit, context.limit) = (context.limit, context.limit.min(sampling.point));
}

fn restore_limit(sampling: &Sampling, context: &mut Context) {
    if context.limit == sampling.point {
        context.limit = sampling.true_limit;
    }
}

fn charge(sampling: &mut Sampling, context: &mut Context, size: usize) {
    restore_limit(sampling, context);
    if context.top + size > sampling.point {
        let chance = -libm::expm1(-(size as f64) / MEAN_BYTES);
        let frame = stack::frame_pointer();
        record((size as f64 / chance) as u64, charge as *const () as usize, frame, frame);
    }
}

fn record(bytes: u64, instruction: usize, stack_pointer: usize, mut frame_pointer: usize) {
    #[repr(C)]
    struct Record(Sample, [u64; FRAME_LIMIT]);

    let relative = |address: usize| address.wrapping_sub(from_ref(&PROGRAM) as usize) as u64;
    let nanoseconds = if bytes == 0 { system::processor_nanoseconds() } else { 0 };
    let mut record = Record(Sample { frames: 1, bytes, nanoseconds, ..Sample::default() }, [0; FRAME_LIMIT]);
    let Record(sample, frames) = &mut record;
    frames[0] = relative(instruction);
    let known = TURNS.iter().take_while(|turn| turn.stack_base.load(Relaxed) != 0);
    let mut turns = known.map(|turn| (turn.outermost.load(Acquire), turn));
    let running = turns.find(|(outermost, turn)| (turn.stack_end.load(Relaxed)..*outermost).contains(&stack_pointer));
    if let Some((outermost, turn)) = running {
        if turn.is_recording.swap(true, Acquire) {
            return;
        }
        (sample.actor, sample.program) = (turn.actor.load(Relaxed), relative(turn.program.load(Relaxed)));
        // The C library may use the frame pointer's register for anything.
        let mut floor = stack_pointer;
        while (floor..outermost).contains(&frame_pointer)
            && frame_pointer.is_multiple_of(WORD)
            && let Some(frame) = frames.get_mut(sample.frames as usize)
        {
            // SAFETY: the words are in the part of this thread's stack that is in use.
            let [caller, return_address] = unsafe { *(frame_pointer as *const [usize; 2]) };
            *frame = relative(return_address.wrapping_sub(1));
            (floor, frame_pointer, sample.frames) = (frame_pointer + WORD, caller, sample.frames + 1);
        }
    }
    let (size, errno) = (size_of::<Sample>() + sample.frames as usize * WORD, system::errno());
    // SAFETY: the record has that many bytes. If the write fails, the profile is only shorter.
    unsafe { libc::write(FILE.load(Relaxed), from_ref(&record).cast(), size) };
    system::set_errno(errno);
    running.inspect(|(_, turn)| turn.is_recording.store(false, Release));
}
