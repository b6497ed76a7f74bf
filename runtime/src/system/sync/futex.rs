//! Linux's locks, straight on the kernel's. They are smaller than a C library's, and as fast with either.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::system::{errno, set_errno};

const FREE: u32 = 0;
const HELD: u32 = 1;
/// Held, and another thread may be asleep on it.
const WANTED: u32 = 2;

pub(super) struct Lock(AtomicU32);

impl Lock {
    pub const fn new() -> Self {
        Self(AtomicU32::new(FREE))
    }

    #[inline]
    pub fn try_take(&'static self) -> bool {
        self.0.load(Relaxed) == FREE && self.0.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok()
    }

    pub fn take(&'static self) {
        while self.0.swap(WANTED, Acquire) != FREE {
            futex(&self.0, libc::FUTEX_WAIT, WANTED, None);
        }
    }

    /// # Safety
    /// This thread must hold it.
    #[inline]
    pub unsafe fn release(&'static self) {
        if self.0.swap(FREE, Release) == WANTED {
            futex(&self.0, libc::FUTEX_WAKE, 1, None);
        }
    }
}

pub(super) struct Signal {
    /// It changes with each notice, so a thread that is about to sleep cannot miss one.
    notices: AtomicU32,
    /// The lock orders its changes before the notices that matter to them.
    waiters: AtomicU32,
}

impl Signal {
    pub const fn new() -> Self {
        Self { notices: AtomicU32::new(0), waiters: AtomicU32::new(0) }
    }

    /// # Safety
    /// This thread must hold the lock.
    pub unsafe fn wait(&'static self, lock: &'static Lock, limit: &libc::timespec) {
        self.waiters.fetch_add(1, Relaxed);
        let notices = self.notices.load(Relaxed);
        // SAFETY: the caller's promise.
        unsafe { lock.release() };
        futex(&self.notices, libc::FUTEX_WAIT, notices, Some(limit));
        self.waiters.fetch_sub(1, Relaxed);
        lock.take_soon();
    }

    pub fn notify_one(&'static self) {
        if self.waiters.load(Relaxed) > 0 {
            self.notices.fetch_add(1, Relaxed);
            futex(&self.notices, libc::FUTEX_WAKE, 1, None);
        }
    }
}

/// Sleeps if the word has this value, or wakes so many sleepers. Every failure only means that a sleep has ended.
#[cold]
#[inline(never)]
fn futex(word: &AtomicU32, operation: i32, value: u32, limit: Option<&libc::timespec>) {
    let (error, limit) = (errno(), limit.map_or(core::ptr::null(), core::ptr::from_ref));
    // SAFETY: the kernel only reads the word and the limit.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG, value, limit) };
    set_errno(error);
}
