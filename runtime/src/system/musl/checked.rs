//! The checked copies that glibc's headers turn plain ones into, so that an archive compiled with those still links.

use core::ffi::{c_int, c_void};

/// `room` is what the compiler knew to be left in the destination.
fn check(size: usize, room: usize) {
    if size > room {
        crate::system::fail(&[b"C code overflowed a buffer"]);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __memcpy_chk(to: *mut c_void, from: *const c_void, size: usize, room: usize) -> *mut c_void {
    check(size, room);
    // SAFETY: the caller's promise.
    unsafe { libc::memcpy(to, from, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __memmove_chk(to: *mut c_void, from: *const c_void, size: usize, room: usize) -> *mut c_void {
    check(size, room);
    // SAFETY: the caller's promise.
    unsafe { libc::memmove(to, from, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __memset_chk(to: *mut c_void, byte: c_int, size: usize, room: usize) -> *mut c_void {
    check(size, room);
    // SAFETY: the caller's promise.
    unsafe { libc::memset(to, byte, size) }
}
