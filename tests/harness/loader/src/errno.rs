//! Error numbers. The image sees glibc's `errno`, so every shim that fails rewrites it to Darwin's number.

use core::ffi::{c_char, c_int};

/// Linux's number and Darwin's, where they differ. They agree below 35, but for `EAGAIN`.
const NUMBERS: [(c_int, c_int); 23] = [
    (libc::EDEADLK, 11),
    (libc::EAGAIN, 35),
    (libc::EINPROGRESS, 36),
    (libc::EALREADY, 37),
    (libc::ENOTSOCK, 38),
    (libc::ENOTSUP, 45),
    (libc::EAFNOSUPPORT, 47),
    (libc::EADDRINUSE, 48),
    (libc::EADDRNOTAVAIL, 49),
    (libc::ENETUNREACH, 51),
    (libc::ECONNABORTED, 53),
    (libc::ECONNRESET, 54),
    (libc::ENOBUFS, 55),
    (libc::ENOTCONN, 57),
    (libc::ETIMEDOUT, 60),
    (libc::ECONNREFUSED, 61),
    (libc::ELOOP, 62),
    (libc::ENAMETOOLONG, 63),
    (libc::EHOSTUNREACH, 65),
    (libc::ENOTEMPTY, 66),
    (libc::EDQUOT, 69),
    (libc::ENOSYS, 78),
    (libc::EOVERFLOW, 84),
];

pub fn to_darwin(number: c_int) -> c_int {
    NUMBERS.iter().find(|pair| pair.0 == number).map_or(number, |pair| pair.1)
}

/// Passes on the result of a call that failed if `has_failed` says so.
pub fn reported_if<T: Copy>(result: T, has_failed: impl FnOnce(T) -> bool) -> T {
    if has_failed(result) {
        // SAFETY: the C library gives the address of this thread's own variable.
        unsafe { *libc::__errno_location() = to_darwin(*libc::__errno_location()) };
    }
    result
}

/// Passes on the result of a call that fails by a negative result.
pub fn reported<T: Copy + Default + PartialOrd>(result: T) -> T {
    reported_if(result, |result| result < T::default())
}

pub extern "C" fn strerror(number: c_int) -> *mut c_char {
    // SAFETY: any number may be asked about.
    unsafe { libc::strerror(NUMBERS.iter().find(|pair| pair.1 == number).map_or(number, |pair| pair.0)) }
}
