//! Signals and the timers that send them.

use core::ffi::c_int;
use core::ptr::null_mut;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;

use crate::errno::reported;
use crate::imports::translate_flags;

/// Darwin's number and Linux's, where they differ.
const NUMBERS: [(c_int, c_int); 6] = [
    (10, libc::SIGBUS),
    (17, libc::SIGSTOP),
    (19, libc::SIGCONT),
    (20, libc::SIGCHLD),
    (30, libc::SIGUSR1),
    (31, libc::SIGUSR2),
];

/// The image's handlers, by Darwin's numbers.
static HANDLERS: [AtomicUsize; 32] = [const { AtomicUsize::new(0) }; 32];

/// The profiler's signal is left out, since its handler reads Darwin's signal context, which glibc does not deliver:
/// such an image loads, but stops here.
pub fn to_linux(signal: c_int) -> c_int {
    match NUMBERS.iter().find(|pair| pair.0 == signal) {
        Some(pair) => pair.1,
        None if matches!(signal, 1..=6 | 8 | 9 | 11 | 13..=15 | 24..=28) => signal,
        None => panic!("signal {signal} has no translation"),
    }
}

pub fn to_darwin(signal: c_int) -> c_int {
    NUMBERS.iter().find(|pair| pair.1 == signal).map_or(signal, |pair| pair.0)
}

extern "C" fn relay(signal: c_int) {
    let signal = to_darwin(signal);
    // SAFETY: this is only installed once the image's own handler has been stored.
    unsafe { core::mem::transmute::<usize, extern "C" fn(c_int)>(HANDLERS[signal as usize].load(SeqCst))(signal) }
}

/// Like `relay`, but it calls the handler with Darwin's `ucontext_t`, which points at two words of exception state and then the registers.
/// Only those that locate a frame are filled in.
unsafe extern "C" fn with_darwin_context(signal: c_int, _: *mut libc::siginfo_t, context: &libc::ucontext_t) {
    let signal = to_darwin(signal);
    let (machine, mut state) = (&context.uc_mcontext, [0u64; 36]);
    #[cfg(target_arch = "x86_64")]
    for (index, register) in [(8, libc::REG_RBP), (9, libc::REG_RSP), (18, libc::REG_RIP)] {
        state[index] = machine.gregs[register as usize] as u64;
    }
    #[cfg(target_arch = "aarch64")]
    state[31..35].copy_from_slice(&[machine.regs[29], machine.regs[30], machine.sp, machine.pc]);
    let context = [0, 0, 0, 0, 0, size_of_val(&state), state.as_ptr() as usize];
    // SAFETY: the image gave this as a handler of that form.
    let handler: extern "C" fn(c_int, usize, &[usize; 7]) =
        unsafe { core::mem::transmute(HANDLERS[signal as usize].load(SeqCst)) };
    handler(signal, 0, &context);
}

#[repr(C)]
pub struct Action {
    /// Both systems write "default" as 0 and "ignore" as 1.
    handler: libc::sighandler_t,
    mask: u32,
    flags: c_int,
}

pub unsafe extern "C" fn sigaction(signal: c_int, new: Option<&Action>, old: Option<&mut Action>) -> c_int {
    const FLAGS: [(c_int, c_int); 3] = [(0x2, libc::SA_RESTART), (0x10, libc::SA_NODEFER), (0x40, libc::SA_SIGINFO)];
    let (relay, handler) = (relay as *const () as usize, &HANDLERS[signal as usize]);
    let earlier = handler.load(SeqCst);
    // SAFETY: actions of zeros are valid, and the image vouches for its handler.
    unsafe {
        let [mut translated, mut previous]: [libc::sigaction; 2] = core::mem::zeroed();
        let new = new.map_or(null_mut(), |new| {
            assert_eq!(new.mask, 0, "signal masks have no translation");
            translated.sa_sigaction = new.handler;
            if new.handler > libc::SIG_IGN {
                handler.store(new.handler, SeqCst);
                translated.sa_sigaction = relay;
            }
            translated.sa_flags = translate_flags("sigaction", new.flags, &FLAGS);
            if translated.sa_flags & libc::SA_SIGINFO != 0 {
                translated.sa_sigaction = with_darwin_context as *const () as usize;
            }
            &raw mut translated
        });
        let result = reported(libc::sigaction(to_linux(signal), new, &mut previous));
        if let Some(old) = old {
            let handler = if previous.sa_sigaction == relay { earlier } else { previous.sa_sigaction };
            let flags = FLAGS.iter().filter(|pair| previous.sa_flags & pair.1 != 0).map(|pair| pair.0).sum();
            *old = Action { handler, mask: 0, flags };
        }
        result
    }
}

pub extern "C" fn raise(signal: c_int) -> c_int {
    // SAFETY: `raise` has no preconditions.
    reported(unsafe { libc::raise(to_linux(signal)) })
}

pub extern "C" fn kill(id: c_int, signal: c_int) -> c_int {
    // SAFETY: `kill` has no preconditions.
    reported(unsafe { libc::kill(id, to_linux(signal)) })
}

/// The thread is one that the shim of `pthread_self` named.
pub extern "C" fn pthread_kill(thread: usize, signal: c_int) -> c_int {
    // SAFETY: the signal goes to a thread of this process, or nowhere.
    unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, to_linux(signal)) as c_int }
}

#[repr(C)]
pub struct Interval {
    seconds: i64,
    microseconds: i32,
}

pub extern "C" fn setitimer(which: c_int, new: &[Interval; 2], old: *mut [Interval; 2]) -> c_int {
    const DARWIN_ITIMER_VIRTUAL: c_int = 1;
    assert!(which == DARWIN_ITIMER_VIRTUAL && old.is_null(), "this use of setitimer has no translation");
    let [it_interval, it_value] =
        new.each_ref().map(|time| libc::timeval { tv_sec: time.seconds, tv_usec: time.microseconds.into() });
    // SAFETY: the call only reads the timer.
    reported(unsafe { libc::setitimer(libc::ITIMER_VIRTUAL, &libc::itimerval { it_interval, it_value }, null_mut()) })
}
