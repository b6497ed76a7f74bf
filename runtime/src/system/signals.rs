//! Ending in good order, by SIGINT, SIGTERM or SIGHUP or by an exit.
//!
//! A write that must not be cut short is made under a [`Hold`]. A signal that finds none ends the process from its
//! handler; otherwise it leaves that to the last hold. Either way stdout is sent first, and the process dies by the
//! signal itself, so that its parent sees why.

use core::ffi::c_int;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicBool, AtomicU32};

use super::{exit_at_once, nap};

/// How long a signal waits for a reader that has stopped reading.
const GRACE_SECONDS: u32 = 2;

/// The number of holds, above the cause of the ending: none, a signal's number, or [`EXITING`].
static STATE: AtomicU32 = AtomicU32::new(0);
const CAUSE: u32 = 0xFF;
const EXITING: u32 = CAUSE;
const ONE_HOLD: u32 = CAUSE + 1;

/// Keeps the process from ending for as long as it lives.
pub struct Hold(());

impl Hold {
    /// If the process has begun to end, this waits for the end.
    pub fn new() -> Self {
        loop {
            match Self::unless_ending() {
                Some(hold) => return hold,
                None => nap(),
            }
        }
    }

    pub fn unless_ending() -> Option<Self> {
        change_unless_ending(ONE_HOLD).map(|_| Self(()))
    }
}

impl Drop for Hold {
    #[inline(never)]
    fn drop(&mut self) {
        if let signal @ 1..EXITING = STATE.fetch_sub(ONE_HOLD, AcqRel) - ONE_HOLD {
            end_by(signal as c_int);
        }
    }
}

/// Adds to the state, and gives what it was.
#[inline(never)]
fn change_unless_ending(change: u32) -> Option<u32> {
    STATE.fetch_update(AcqRel, Acquire, |state| (state & CAUSE == 0).then_some(state + change)).ok()
}

/// Ends the process once every hold has gone. The caller must have none.
pub fn exit_after_holds(status: i32) -> ! {
    change_unless_ending(EXITING);
    // If a signal came first, it ends the process.
    while STATE.load(Acquire) != EXITING {
        nap();
    }
    exit_at_once(status)
}

/// Makes the three signals wait for holds and for stdout, but for any that the parent has chosen to ignore.
#[inline(never)]
pub fn watch() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if IS_WATCHING.swap(true, Relaxed) {
        return;
    }
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        if current(signal).sa_sigaction != libc::SIG_IGN {
            set_action(signal, Action::Call(on_signal));
        }
    }
}

/// What a signal does now.
pub fn current(signal: c_int) -> libc::sigaction {
    // SAFETY: an action of zeros is valid, and the call only fills it in.
    unsafe {
        let mut action = core::mem::zeroed();
        libc::sigaction(signal, null_mut(), &mut action);
        action
    }
}

/// Puts back what [`current`] gave.
pub fn restore(signal: c_int, action: &libc::sigaction) {
    // SAFETY: the action has been in force before.
    unsafe { libc::sigaction(signal, action, null_mut()) };
}

/// Calls `handler` on some thread each time that the process has computed for this long. A process that only waits is
/// not woken.
pub fn every(microseconds: i32, handler: extern "C" fn(c_int)) {
    set_action(libc::SIGVTALRM, Action::Call(handler));
    let interval = libc::timeval { tv_sec: 0, tv_usec: microseconds as _ };
    let timer = libc::itimerval { it_interval: interval, it_value: interval };
    // SAFETY: the call only reads the timer.
    unsafe { libc::setitimer(libc::ITIMER_VIRTUAL, &timer, null_mut()) };
}

pub enum Action {
    Default,
    Ignore,
    /// The function must do only what is safe in a signal handler.
    Call(extern "C" fn(c_int)),
}

#[inline(never)]
pub fn set_action(signal: c_int, action: Action) {
    // SAFETY: an action of zeros is valid, and a handler has the form that these flags ask for.
    unsafe {
        let mut settings: libc::sigaction = core::mem::zeroed();
        settings.sa_sigaction = match action {
            Action::Default => libc::SIG_DFL,
            Action::Ignore => libc::SIG_IGN,
            Action::Call(handler) => handler as usize,
        };
        // A handler must be able to raise its own signal.
        settings.sa_flags = libc::SA_RESTART | libc::SA_NODEFER;
        libc::sigaction(signal, &settings, null_mut());
    }
}

/// A second signal changes nothing, since `timeout` and others send two at once.
extern "C" fn on_signal(signal: c_int) {
    let Some(holds) = change_unless_ending(signal as u32) else { return };
    set_action(libc::SIGALRM, Action::Call(on_deadline));
    // SAFETY: `alarm` has no preconditions.
    unsafe { libc::alarm(GRACE_SECONDS) };
    if holds == 0 {
        end_by(signal);
    }
}

extern "C" fn on_deadline(_: c_int) {
    die_by((STATE.load(Acquire) & CAUSE) as c_int)
}

fn end_by(signal: c_int) -> ! {
    crate::output::send_waiting();
    die_by(signal)
}

#[inline(never)]
fn die_by(signal: c_int) -> ! {
    set_action(signal, Action::Default);
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
    // The first process of a container survives that. This is the status that a shell would report.
    exit_at_once(128 + signal)
}
