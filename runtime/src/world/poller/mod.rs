//! The process's one queue of events, which the pool's threads take turns to wait on.
//!
//! Descriptors are watched for changes, not for states, so each is registered once and costs nothing while nobody
//! waits for it. Signals, and the closing of what others wait for, ring a bell: a pipe that the queue also watches.

#[cfg_attr(target_os = "linux", path = "epoll.rs")]
#[cfg_attr(target_os = "macos", path = "kqueue.rs")]
mod queue;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::c_int;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use self::queue::Queue;
use super::orphans;
use crate::actors::{Interest, Poller, Source};
use crate::library::files::File;
use crate::system::descriptors::Answer;
use crate::system::{self, Mutex};

static POLLER: Poller = Poller { poll, interrupt: ring };

/// Signals have the first sources, by their own numbers.
pub const SIGNAL_COUNT: usize = 32;
pub static SIGNALS: [Source; SIGNAL_COUNT] = {
    let (mut sources, mut signal) = ([const { Source::new(0) }; SIGNAL_COUNT], 0);
    while signal < SIGNAL_COUNT {
        sources[signal] = Source::new(signal as u32);
        signal += 1;
    }
    sources
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
}

/// What the queue reports of a descriptor.
struct Event {
    token: usize,
    can_read: bool,
    can_write: bool,
    has_ended: bool,
}

/// The token of any other descriptor is the address of its [`Sources`].
const BELL_TOKEN: usize = 0;

struct Shared {
    queue: Queue,
    bell: [File; 2],
}

static SHARED: AtomicPtr<Shared> = AtomicPtr::new(null_mut());
static IS_RINGING: AtomicBool = AtomicBool::new(false);
/// A bit for each awaited signal that has come since the last poll.
static CAUGHT: AtomicU32 = AtomicU32::new(0);
/// The awaited sources whose descriptors have been closed since then.
static ABANDONED: Mutex<Vec<&'static Source>> = Mutex::new(Vec::new());

fn shared() -> Option<&'static Shared> {
    // SAFETY: the pointer is null, or to what has been leaked.
    unsafe { SHARED.load(SeqCst).as_ref() }
}

/// Makes the queue, unless there is one. It must be there before anything waits.
pub fn prepare() -> Answer<()> {
    static PREPARING: Mutex<()> = Mutex::new(());
    if shared().is_some() {
        return Ok(());
    }
    let _alone = PREPARING.lock();
    if shared().is_none() {
        let new = Shared { queue: Queue::new()?, bell: File::pipe()? };
        new.bell.iter().try_for_each(File::never_block)?;
        new.queue.add(new.bell[0].descriptor(), BELL_TOKEN, &[Direction::Read])?;
        SHARED.store(Box::into_raw(Box::new(new)), SeqCst);
    }
    Ok(())
}

pub fn interest(source: &'static Source, seen: u32) -> Interest {
    Interest::new(&POLLER, source, seen)
}

/// A signal handler may call this.
fn ring() {
    if let Some(shared) = shared()
        && !IS_RINGING.swap(true, SeqCst)
    {
        // SAFETY: the call reads one byte.
        unsafe { libc::write(shared.bell[1].descriptor(), [0u8].as_ptr().cast(), 1) };
    }
}

/// The handler of each signal that is a source.
pub extern "C" fn on_signal(signal: c_int) {
    let errno = system::errno();
    if SIGNALS[signal as usize].count_event() {
        CAUGHT.fetch_or(1 << signal, SeqCst);
    }
    ring();
    system::set_errno(errno);
}

fn poll(nanoseconds: u64, woken: &mut Vec<&'static Source>) {
    let Some(shared) = shared() else { return };
    shared.queue.wait(nanoseconds, |event| {
        if event.token == BELL_TOKEN {
            return answer_bell(&shared.bell[0], woken);
        }
        // SAFETY: the token is the address of sources, which are never freed.
        let sources = unsafe { &*(event.token as *const Sources) };
        if event.has_ended {
            sources.has_ended.store(true, SeqCst);
        }
        for (source, has_event) in sources.each.iter().zip([event.can_read, event.can_write]) {
            if has_event && source.count_event() {
                woken.push(source);
            }
        }
    });
}

#[cold]
fn answer_bell(bell: &File, woken: &mut Vec<&'static Source>) {
    // SAFETY: the call writes one byte, and the pipe never holds more.
    unsafe { libc::read(bell.descriptor(), [0u8].as_mut_ptr().cast(), 1) };
    IS_RINGING.store(false, SeqCst);
    let caught = CAUGHT.swap(0, SeqCst);
    woken.extend((0..SIGNAL_COUNT).filter(|signal| caught & 1 << signal != 0).map(|signal| &SIGNALS[signal]));
    woken.append(&mut ABANDONED.lock());
    orphans::reap();
}

/// A descriptor's sources. They pass to another once it is closed, which may then hear of its last events.
struct Sources {
    each: [Source; 2],
    /// Whether the peer may have sent its last byte. No event will follow the one that said so.
    has_ended: AtomicBool,
}

struct Stock {
    spare: Vec<&'static Sources>,
    next_number: u32,
}

static STOCK: Mutex<Stock> = Mutex::new(Stock { spare: Vec::new(), next_number: SIGNAL_COUNT as u32 });

/// A descriptor's place in the queue. Dropping it wakes whoever waits for the descriptor.
pub struct Watch(&'static Sources);

impl Watch {
    pub fn new(file: &File, directions: &[Direction]) -> Answer<Self> {
        prepare()?;
        let watch = Self(STOCK.lock().take());
        watch.0.has_ended.store(false, SeqCst);
        let token = core::ptr::from_ref(watch.0) as usize;
        shared().into_iter().try_for_each(|shared| shared.queue.add(file.descriptor(), token, directions))?;
        Ok(watch)
    }

    pub fn source(&self, direction: Direction) -> &'static Source {
        &self.0.each[direction as usize]
    }

    pub fn has_ended(&self) -> bool {
        self.0.has_ended.load(SeqCst)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        for source in self.0.each.iter().filter(|source| source.count_event()) {
            ABANDONED.lock().push(source);
            ring();
        }
        STOCK.lock().spare.push(self.0);
    }
}

impl Stock {
    fn take(&mut self) -> &'static Sources {
        self.spare.pop().unwrap_or_else(|| {
            let each = [self.next_number, self.next_number + 1].map(Source::new);
            self.next_number += 2;
            Box::leak(Box::new(Sources { each, has_ended: AtomicBool::new(false) }))
        })
    }
}
