//! Reading and writing descriptors, through interruptions and whether or not they block. Signal handlers may do both.

use core::ffi::{CStr, c_int};
use core::mem::MaybeUninit;

use super::errno;

/// macOS refuses to read or write 2 GiB at once.
pub const LARGEST_TRANSFER: usize = 1 << 30;

/// Why the system refused: a value of `errno`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Refusal(pub c_int);

pub type Answer<T> = Result<T, Refusal>;

impl Refusal {
    pub fn last() -> Self {
        Self(errno())
    }

    pub fn reason(self) -> &'static [u8] {
        #[cfg(all(target_env = "musl", feature = "compiled"))]
        if let Some(reason) = super::musl::usual_reason(self.0) {
            return reason;
        }
        // SAFETY: `strerror` gives a C string for any number, and for those that calls report it is a constant.
        unsafe { CStr::from_ptr(libc::strerror(self.0)) }.to_bytes()
    }
}

/// Makes a call that reports failure by a negative result, again if a signal interrupts it.
pub fn checked<T: PartialOrd + Default>(mut call: impl FnMut() -> T) -> Answer<T> {
    loop {
        let result = call();
        if result >= T::default() {
            return Ok(result);
        }
        if Refusal::last() != Refusal(libc::EINTR) {
            return Err(Refusal::last());
        }
    }
}

/// Makes a read or a write, after waiting for `events` if the descriptor will not wait itself.
fn transfer(fd: c_int, events: i16, mut call: impl FnMut() -> Answer<usize>) -> Answer<usize> {
    loop {
        match call() {
            // SAFETY: there is one entry.
            Err(Refusal(libc::EAGAIN)) => unsafe { libc::poll(&mut libc::pollfd { fd, events, revents: 0 }, 1, -1) },
            answer => return answer,
        };
    }
}

/// Says how many bytes it read: none only at the end.
pub fn read(descriptor: c_int, room: &mut [MaybeUninit<u8>]) -> Answer<usize> {
    transfer(descriptor, libc::POLLIN, || read_now(descriptor, room))
}

/// The same, but a descriptor that does not block may refuse.
#[inline]
pub fn read_now(descriptor: c_int, room: &mut [MaybeUninit<u8>]) -> Answer<usize> {
    let count = room.len().min(LARGEST_TRANSFER);
    // SAFETY: the call writes only within the slice.
    checked(|| unsafe { libc::read(descriptor, room.as_mut_ptr().cast(), count) }).map(|count| count as usize)
}

/// After a failure, `bytes` are those that were not written.
#[inline(never)]
pub fn write_all(descriptor: c_int, bytes: &mut &[u8]) -> Answer<()> {
    while !bytes.is_empty() {
        let written = transfer(descriptor, libc::POLLOUT, || write_now(descriptor, bytes))?;
        *bytes = bytes.get(written..).unwrap_or_default();
    }
    Ok(())
}

/// Says how many bytes it wrote. A descriptor that does not block may refuse.
#[inline]
pub fn write_now(descriptor: c_int, bytes: &[u8]) -> Answer<usize> {
    let count = bytes.len().min(LARGEST_TRANSFER);
    // SAFETY: the call reads only within the slice.
    checked(|| unsafe { libc::write(descriptor, bytes.as_ptr().cast(), count) }).map(|count| count as usize)
}

pub fn is_terminal(descriptor: c_int) -> bool {
    // SAFETY: any number may be asked about.
    unsafe { libc::isatty(descriptor) == 1 }
}
