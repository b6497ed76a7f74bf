//! Runs a Mach-O image on Linux, for tests: `loader IMAGE [ARGUMENT...]`.
//!
//! It does what the kernel and dyld would do: maps the segments away from their preferred address, walks the chained
//! fixups, applies the protections and calls `main`. Imports are bound to shims that give libSystem's constants,
//! structures and calling convention to glibc's functions. Any other library is stood in for by Linux's of the same
//! name. The loader shares no code with the Mach-O writer, and trusts the image, which the checker has already judged.

#![no_std]
#![cfg(all(feature = "archive", target_env = "gnu"))]

mod errno;
mod events;
mod files;
mod imports;
mod libraries;
mod load;
mod processes;
mod signals;
mod sockets;
mod threads;

use core::ffi::{c_char, c_int};
use core::fmt::{self, Write};

/// What shells give for a program that could not be started.
const FAILURE_STATUS: c_int = 127;

type Words = *const *const c_char;

#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, words: Words, environment: Words) -> c_int {
    assert!(count >= 2, "usage: loader IMAGE [ARGUMENT...]");
    // SAFETY: the C library passes `count` words, and an image's `main` takes these and a list of Apple's own.
    unsafe {
        let entry = load::load(*words.add(1));
        let main: extern "C" fn(c_int, Words, Words, Words) -> c_int = core::mem::transmute(entry);
        main(count - 1, words.add(1), environment, [core::ptr::null()].as_ptr())
    }
}

struct Stderr;

impl Write for Stderr {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: the call reads only within the text.
        let written = unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
        if written < 0 { Err(fmt::Error) } else { Ok(()) }
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    let _ = writeln!(Stderr, "Mach-O test loader: {info}");
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(FAILURE_STATUS) }
}
