//! musl has words of its own for some errors. A program should say the same in a static image as in any other.

use core::ffi::c_int;

/// One text for all, since a pointer to each would take as much room again.
macro_rules! reasons {
    ($($error:ident $reason:literal,)*) => {
        const ERRORS: &[u8] = &[$(libc::$error as u8),*];
        const REASONS: &str = concat!($($reason, "\n"),*);
    };
}

reasons! {
    EADDRINUSE "Address already in use",
    EADDRNOTAVAIL "Cannot assign requested address",
    EBUSY "Device or resource busy",
    EDQUOT "Disk quota exceeded",
    EHOSTUNREACH "No route to host",
    EIO "Input/output error",
    ELOOP "Too many levels of symbolic links",
    EMFILE "Too many open files",
    ENAMETOOLONG "File name too long",
    ENETUNREACH "Network is unreachable",
    ENOMEM "Cannot allocate memory",
    ENOTCONN "Transport endpoint is not connected",
    ENOTSUP "Operation not supported",
    ESPIPE "Illegal seek",
    ETIMEDOUT "Connection timed out",
    EXDEV "Invalid cross-device link",
}

/// glibc's words for an error that files, sockets or processes meet, if they are not musl's.
#[cold]
pub(crate) fn usual_reason(error: c_int) -> Option<&'static [u8]> {
    let mut reasons = ERRORS.iter().zip(REASONS.as_bytes().split(|&byte| byte == b'\n'));
    reasons.find(|&(&listed, _)| c_int::from(listed) == error).map(|(_, reason)| reason)
}
