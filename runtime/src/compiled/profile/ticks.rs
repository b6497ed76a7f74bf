//! Interrupts the threads that are running, about once a millisecond.

use core::ffi::{c_int, c_void};
use core::mem::zeroed;
use core::ptr::null_mut;

use pit_abi::profile::Sample;

use super::{Registers, record, relative};
use crate::system;

/// The system may round this up to its clock's tick.
const MICROSECONDS: u16 = 1000;

pub(super) fn start() {
    // SAFETY: an action of zeros is valid, and the handler has the form that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_tick as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
        libc::sigaction(libc::SIGPROF, &action, null_mut());
    }
    start_clock();
}

#[cfg(target_os = "linux")]
fn start_clock() {
    let interval = libc::timeval { tv_sec: 0, tv_usec: MICROSECONDS.into() };
    // SAFETY: the call only reads the timer.
    unsafe {
        libc::setitimer(libc::ITIMER_PROF, &libc::itimerval { it_interval: interval, it_value: interval }, null_mut())
    };
}

/// xnu looks at `ITIMER_PROF` only when a thread enters the kernel, so its ticks would land on system calls and page
/// faults, and above all on the `write` of a sample. A signal from another thread interrupts its target where it is.
#[cfg(target_os = "macos")]
fn start_clock() {
    use core::sync::atomic::Ordering::Acquire;

    fn is_running(thread: libc::pthread_t) -> bool {
        // SAFETY: the count is that of the structure, for which zeros are valid. A thread that has ended is refused.
        unsafe {
            let (mut info, mut count): (libc::thread_basic_info, _) = (zeroed(), libc::THREAD_BASIC_INFO_COUNT);
            let port = libc::pthread_mach_thread_np(thread);
            libc::thread_info(port, libc::THREAD_BASIC_INFO as _, (&raw mut info).cast(), &mut count);
            info.run_state == libc::TH_STATE_RUNNING
        }
    }

    extern "C" fn tick(_: *mut c_void) -> *mut c_void {
        loop {
            // SAFETY: sleeping has no preconditions.
            unsafe { libc::usleep(MICROSECONDS.into()) };
            let threads = super::known_turns().map(|turn| turn.thread.load(Acquire));
            for thread in threads.filter(|&thread| thread != 0 && is_running(thread)) {
                // SAFETY: the signal has its handler, and a thread that has ended is refused.
                unsafe { libc::pthread_kill(thread, libc::SIGPROF) };
            }
        }
    }

    // SAFETY: the handle is only written, and the thread takes no argument.
    unsafe { libc::pthread_create(&mut zeroed(), core::ptr::null(), tick, null_mut()) };
}

extern "C" fn on_tick(_: c_int, _: *mut libc::siginfo_t, interrupted: *mut c_void) {
    // SAFETY: the system passes the state of the thread that it interrupted, whose stack pointer is in its stack.
    let words = unsafe {
        let machine = &(*interrupted.cast::<libc::ucontext_t>()).uc_mcontext;
        #[cfg(target_os = "macos")]
        let state = &(**machine).__ss;
        cfg_select! {
            all(target_os = "linux", target_arch = "x86_64") => {{
                let [instruction, stack, frame] =
                    [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|register| machine.gregs[register as usize]);
                [instruction, stack, frame, *(stack as *const i64)]
            }}
            target_os = "linux" => { [machine.pc, machine.sp, machine.regs[29], machine.regs[30]] }
            target_arch = "x86_64" => { [state.__rip, state.__rsp, state.__rbp, *(state.__rsp as *const u64)] }
            _ => { [state.__pc, state.__sp, state.__fp, state.__lr] }
        }
    };
    let [instruction, stack, frame, return_address] = words.map(|word| word as usize);
    let (amount, detail) = (system::processor_nanoseconds(), relative(return_address));
    record(Sample { kind: Sample::TICK, amount, detail, ..Sample::default() }, Registers { instruction, stack, frame });
}
