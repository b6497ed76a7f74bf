//! Signals and the timers that send them.

use core::ffi::c_int;
use core::ptr::null_mut;

use crate::errno::reported;
use crate::imports::translate_flags;

/// Those that have the same number on both systems. The profiler's is left out, since its handler reads Darwin's
/// signal context, which glibc does not deliver: such an image loads, but stops here.
const SHARED: [c_int; 7] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGPIPE, libc::SIGALRM, libc::SIGTERM, libc::SIGXFSZ, libc::SIGVTALRM];
const _: () = assert!(matches!(SHARED, [1, 2, 13, 14, 15, 25, 26]));

fn translate(signal: c_int) -> c_int {
    assert!(SHARED.contains(&signal), "signal {signal} has no translation");
    signal
}

#[repr(C)]
pub struct Action {
    /// Both systems write "default" as 0 and "ignore" as 1.
    handler: libc::sighandler_t,
    mask: u32,
    flags: c_int,
}

pub unsafe extern "C" fn sigaction(signal: c_int, new: Option<&Action>, old: Option<&mut Action>) -> c_int {
    const FLAGS: [(c_int, c_int); 2] = [(0x2, libc::SA_RESTART), (0x10, libc::SA_NODEFER)];
    // SAFETY: actions of zeros are valid, and the image vouches for its handler.
    unsafe {
        let [mut translated, mut previous]: [libc::sigaction; 2] = core::mem::zeroed();
        let new = new.map_or(null_mut(), |new| {
            assert_eq!(new.mask, 0, "signal masks have no translation");
            translated.sa_sigaction = new.handler;
            translated.sa_flags = translate_flags("sigaction", new.flags, &FLAGS);
            &raw mut translated
        });
        let result = reported(libc::sigaction(translate(signal), new, &mut previous));
        if let Some(old) = old {
            *old = Action { handler: previous.sa_sigaction, mask: 0, flags: 0 };
        }
        result
    }
}

pub extern "C" fn raise(signal: c_int) -> c_int {
    // SAFETY: `raise` has no preconditions.
    reported(unsafe { libc::raise(translate(signal)) })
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
