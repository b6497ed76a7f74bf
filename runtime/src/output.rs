//! Stdout and stderr. One lock covers both, so that lines stay whole and in order.

use crate::system::{self, Guard, Mutex};
use crate::text::Chars;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(i32)]
pub enum Stream {
    Output = 1,
    Error = 2,
}

const CAPACITY: usize = 32 << 10;

/// What stdout has yet to be sent.
pub(crate) struct Pending {
    bytes: &'static mut [u8; CAPACITY],
    length: usize,
    probed: bool,
    is_terminal: bool,
}

static PENDING: Mutex<Pending> = {
    /// A static of nothing but zeros takes no room in an image, and a lock is not all zeros on every system.
    static mut BYTES: [u8; CAPACITY] = [0; CAPACITY];
    let bytes = &raw mut BYTES;
    // SAFETY: nothing else can name the static.
    Mutex::new(Pending { bytes: unsafe { &mut *bytes }, length: 0, probed: false, is_terminal: false })
};

/// Writes the bytes in one piece. Only stdout is buffered, and only when it is not a terminal.
pub fn write(stream: Stream, bytes: &[u8]) {
    let pending = &mut *PENDING.lock();
    if !pending.probed {
        // SAFETY: `isatty` takes any number.
        pending.is_terminal = unsafe { libc::isatty(Stream::Output as i32) } == 1;
        pending.probed = true;
    }
    let direct = stream == Stream::Error || pending.is_terminal || bytes.len() > CAPACITY;
    if direct || pending.length + bytes.len() > CAPACITY {
        pending.flush();
    }
    if direct {
        send(stream, bytes);
    } else {
        pending.bytes[pending.length..][..bytes.len()].copy_from_slice(bytes);
        pending.length += bytes.len();
    }
}

/// Writes the characters as UTF-8, in one piece.
#[inline(never)]
pub fn write_chars(stream: Stream, chars: Chars<'_>) {
    match chars {
        Chars::Narrow(ascii) if ascii.is_ascii() => write(stream, ascii),
        _ => write(stream, &chars.to_utf8()),
    }
}

pub fn flush() {
    flushed();
}

/// Flushes, and holds back all further output for as long as the guard lives.
pub(crate) fn flushed() -> Guard<Pending> {
    let mut pending = PENDING.lock();
    pending.flush();
    pending
}

impl Pending {
    fn flush(&mut self) {
        send(Stream::Output, &self.bytes[..self.length]);
        self.length = 0;
    }
}

fn send(stream: Stream, mut bytes: &[u8]) {
    while !bytes.is_empty() {
        // SAFETY: the pointer and the length are those of a slice. macOS refuses a count above `i32::MAX`.
        let written = unsafe { libc::write(stream as i32, bytes.as_ptr().cast(), bytes.len().min(i32::MAX as usize)) };
        if written >= 0 {
            bytes = &bytes[written as usize..];
            continue;
        }
        match system::errno() {
            libc::EINTR => {}
            libc::EAGAIN => {
                let mut writable = libc::pollfd { fd: stream as i32, events: libc::POLLOUT, revents: 0 };
                // SAFETY: there is one entry.
                unsafe { libc::poll(&mut writable, 1, -1) };
            }
            _ if stream == Stream::Output => system::exit_at_once(1),
            _ => return,
        }
    }
}
