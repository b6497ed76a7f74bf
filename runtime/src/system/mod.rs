//! What the runtime needs from the operating system.

pub(crate) mod descriptors;
pub(crate) mod memory;
#[cfg(all(target_env = "musl", feature = "compiled"))]
pub(crate) mod musl;
pub(crate) mod signals;
pub(crate) mod stack;
mod sync;
pub(crate) mod vectors;

use core::ffi::CStr;

#[cfg(target_os = "linux")]
use libc::__errno_location as errno_location;
#[cfg(target_os = "macos")]
use libc::__error as errno_location;
#[cfg(not(target_env = "musl"))]
pub(crate) use libc::getentropy;
pub use memory::{Allocator, find_cap, granted, out_of_memory};
pub(crate) use sync::Condition;
pub use sync::{Guard, Mutex};

use crate::epilogue::{self, Finished};

// musl has it, but the `libc` crate does not say so.
#[cfg(target_env = "musl")]
unsafe extern "C" {
    pub(crate) fn getentropy(buffer: *mut core::ffi::c_void, size: usize) -> core::ffi::c_int;
}

pub(crate) const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// Flushes stdout and ends the process, whatever turns other threads are running.
pub fn exit(status: i32) -> ! {
    exit_once(Finished::Nobody, status)
}

/// The same, when some actors are known to have finished.
pub(crate) fn exit_once(finished: Finished, status: i32) -> ! {
    let status = epilogue::run(status, finished);
    let _no_more_output = crate::output::flushed();
    signals::exit_after_holds(status)
}

/// Writes the pieces as an error, and ends the process at once with status 1. It allocates nothing.
#[cold]
#[inline(never)]
pub(crate) fn fail(pieces: &[&[u8]]) -> ! {
    let _no_more_output = crate::output::flushed();
    report(pieces);
    exit_at_once(1)
}

/// Writes the pieces as an error. The caller holds the lock of the output.
#[inline(never)]
pub(crate) fn report(pieces: &[&[u8]]) {
    let write = |mut piece: &[u8]| _ = descriptors::write_all(libc::STDERR_FILENO, &mut piece);
    write(b"error: ");
    pieces.iter().copied().for_each(write);
    write(b"\n");
}

/// Sleeps for a millisecond. Unlike a lock, this can wait for a signal handler.
pub(crate) fn nap() {
    // SAFETY: there are no entries.
    unsafe { libc::poll(core::ptr::null_mut(), 0, 1) };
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

/// An environment variable that holds a decimal number, unless it is missing or empty. Anything else is an error.
pub(crate) fn setting<T: core::str::FromStr>(name: &CStr) -> Option<T> {
    let value = environment(name).filter(|value| !value.is_empty())?;
    // SAFETY: ASCII is UTF-8. Checking for all of UTF-8 would add to every image.
    let number =
        value.iter().all(u8::is_ascii).then(|| unsafe { str::from_utf8_unchecked(value) }.parse().ok()).flatten();
    number.or_else(|| fail(&[name.to_bytes(), b" must be a whole number, not '", value, b"'"]))
}

fn nanoseconds_on(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local of the right type.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * NANOSECONDS_PER_SECOND + time.tv_nsec as u64
}

/// Nanoseconds since some fixed moment, on a clock that never steps.
pub fn monotonic_nanoseconds() -> u64 {
    nanoseconds_on(cfg_select! {
        // Apple's `CLOCK_MONOTONIC` is the calendar less the time of booting, and can go back.
        target_os = "macos" => { libc::CLOCK_UPTIME_RAW }
        _ => { libc::CLOCK_MONOTONIC }
    })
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
