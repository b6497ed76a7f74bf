//! Stdout and stderr. One lock covers both, so that lines stay whole and in order.
//!
//! Signal handlers send what stdout has buffered too: now and then while the program is busy, and before a signal ends
//! it. They cannot take the lock, so they only ever send bytes that a writer has finished adding, and only a writer
//! empties the buffer.

use core::ffi::c_int;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicUsize};

use crate::system::descriptors::{self, Answer, Refusal};
use crate::system::signals::{self, Hold};
use crate::system::{self, Guard, Mutex};
use crate::text::Chars;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(i32)]
pub enum Stream {
    Output = 1,
    Error = 2,
}

const CAPACITY: usize = 32 << 10;
/// How long the program may compute before what it has printed appears.
const STALE_MICROSECONDS: i32 = 100_000;

static mut BUFFER: [u8; CAPACITY] = [0; CAPACITY];
/// How much of the buffer has been filled, and how much of that has been sent.
static FILLED: AtomicUsize = AtomicUsize::new(0);
static SENT: AtomicUsize = AtomicUsize::new(0);
/// Whoever sets this may send. It has a hold, or is ending the process after the last one.
static IS_SENDING: AtomicBool = AtomicBool::new(false);

/// The right to write.
pub(crate) struct Writer {
    /// Whether stdout is buffered, once it has been written to.
    is_buffered: Option<bool>,
}

static WRITER: Mutex<Writer> = Mutex::new(Writer { is_buffered: None });

/// Writes the bytes in one piece. Only stdout is buffered, and only when it is not a terminal.
pub fn write(stream: Stream, bytes: &[u8]) {
    let writer = &mut *WRITER.lock();
    if stream == Stream::Error || !*writer.is_buffered.get_or_insert_with(begin_buffering) || bytes.len() > CAPACITY {
        return writer.flush_and_send(stream, bytes);
    }
    if FILLED.load(Relaxed) + bytes.len() > CAPACITY {
        writer.flush();
    }
    let filled = FILLED.load(Relaxed);
    // SAFETY: the bytes fit, only the writer adds any, and nothing reads past what is filled.
    unsafe { (&raw mut BUFFER).cast::<u8>().add(filled).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    FILLED.store(filled + bytes.len(), Release);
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
    if FILLED.load(Relaxed) != 0 {
        flushed();
    }
}

/// Flushes, and holds back all further output for as long as the guard lives.
#[inline(never)]
pub(crate) fn flushed() -> Guard<Writer> {
    let mut writer = WRITER.lock();
    writer.flush();
    writer
}

impl Writer {
    fn flush(&mut self) {
        self.flush_and_send(Stream::Output, &[]);
    }

    #[inline(never)]
    fn flush_and_send(&mut self, stream: Stream, mut bytes: &[u8]) {
        let hold = Hold::new();
        while IS_SENDING.swap(true, Acquire) {
            system::nap();
        }
        let mut answer = send_buffer();
        FILLED.store(0, Relaxed);
        SENT.store(0, Relaxed);
        if answer.is_ok() {
            // A failure of stderr has nowhere to be reported.
            answer = descriptors::write_all(stream as c_int, &mut bytes).or_else(|refusal| match stream {
                Stream::Output => Err(refusal),
                Stream::Error => Ok(()),
            });
        }
        IS_SENDING.store(false, Release);
        drop(hold);
        if let Err(refusal) = answer {
            if refusal != Refusal(libc::EPIPE) {
                system::report(&[b"cannot write to stdout: ", refusal.reason()]);
            }
            signals::exit_after_holds(1);
        }
    }
}

#[cold]
fn begin_buffering() -> bool {
    let is_buffered = !descriptors::is_terminal(Stream::Output as c_int);
    if is_buffered {
        signals::watch();
        signals::every(STALE_MICROSECONDS, on_tick);
    }
    is_buffered
}

extern "C" fn on_tick(_: c_int) {
    if let Some(_hold) = Hold::unless_ending() {
        send_waiting();
    }
}

/// For signal handlers. What cannot be sent stays, and the next flush reports why.
#[inline(never)]
pub(crate) fn send_waiting() {
    if !IS_SENDING.swap(true, Acquire) {
        let errno = system::errno();
        _ = send_buffer();
        system::set_errno(errno);
        IS_SENDING.store(false, Release);
    }
}

/// The caller has set [`IS_SENDING`].
#[inline(never)]
fn send_buffer() -> Answer<()> {
    let (sent, filled) = (SENT.load(Relaxed), FILLED.load(Acquire));
    // SAFETY: these bytes have been filled, and only a sender lets them be filled again.
    let mut waiting = unsafe { core::slice::from_raw_parts((&raw const BUFFER).cast::<u8>().add(sent), filled - sent) };
    let answer = descriptors::write_all(Stream::Output as c_int, &mut waiting);
    SENT.store(filled - waiting.len(), Relaxed);
    answer
}
