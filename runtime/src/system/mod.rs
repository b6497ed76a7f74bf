//! What the runtime needs from the operating system.

pub(crate) mod memory;
pub(crate) mod stack;
mod sync;

use core::ffi::CStr;

#[cfg(target_os = "linux")]
use libc::__errno_location as errno_location;
#[cfg(target_os = "macos")]
use libc::__error as errno_location;
pub use memory::{Allocator, granted, out_of_memory};
pub(crate) use sync::Condition;
pub use sync::{Guard, Mutex};

pub(crate) const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// Flushes stdout and ends the process, whatever other threads are doing.
pub fn exit(status: i32) -> ! {
    let _no_more_output = crate::output::flushed();
    exit_at_once(status)
}

pub(crate) fn exit_at_once(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}

/// The error number of this thread's last failed system call.
pub fn errno() -> i32 {
    // SAFETY: the C library gives the address of this thread's own variable.
    unsafe { *errno_location() }
}

pub fn set_errno(number: i32) {
    // SAFETY: as for `errno`.
    unsafe { *errno_location() = number }
}

/// The bytes of an environment variable.
pub fn environment(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: the name is terminated, and nothing in the process changes the environment.
    unsafe {
        let value = libc::getenv(name.as_ptr());
        (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes())
    }
}

/// An environment variable that is set to a decimal number.
pub(crate) fn setting<T: core::str::FromStr>(name: &CStr) -> Option<T> {
    str::from_utf8(environment(name)?).ok()?.parse().ok()
}

fn nanoseconds_on(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local of the right type.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * NANOSECONDS_PER_SECOND + time.tv_nsec as u64
}

/// Nanoseconds since some fixed moment, on a clock that never goes back.
pub fn monotonic_nanoseconds() -> u64 {
    nanoseconds_on(libc::CLOCK_MONOTONIC)
}

/// The processor time that all threads have used.
pub fn processor_nanoseconds() -> u64 {
    nanoseconds_on(libc::CLOCK_PROCESS_CPUTIME_ID)
}

/// Nanoseconds since 1970.
pub fn calendar_nanoseconds() -> u64 {
    nanoseconds_on(libc::CLOCK_REALTIME)
}

/// Seconds since 1970.
pub fn calendar_seconds() -> f64 {
    calendar_nanoseconds() as f64 / NANOSECONDS_PER_SECOND as f64
}
