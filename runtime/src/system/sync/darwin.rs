//! macOS's locks, over POSIX threads. Those must not move once used, so each is in a static or has been leaked.

use core::cell::UnsafeCell;

pub(super) struct Lock(UnsafeCell<libc::pthread_mutex_t>);

impl Lock {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER))
    }

    #[inline]
    pub fn try_take(&'static self) -> bool {
        // SAFETY: the mutex is initialised and never moves.
        unsafe { libc::pthread_mutex_trylock(self.0.get()) == 0 }
    }

    pub fn take(&'static self) {
        // SAFETY: as above.
        unsafe { libc::pthread_mutex_lock(self.0.get()) };
    }

    /// # Safety
    /// This thread must hold it.
    #[inline]
    pub unsafe fn release(&'static self) {
        // SAFETY: the caller's promise.
        unsafe { libc::pthread_mutex_unlock(self.0.get()) };
    }
}

pub(super) struct Signal(UnsafeCell<libc::pthread_cond_t>);

// SAFETY: a condition variable is made to be shared.
unsafe impl Sync for Signal {}

impl Signal {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(libc::PTHREAD_COND_INITIALIZER))
    }

    /// # Safety
    /// This thread must hold the lock.
    pub unsafe fn wait(&'static self, lock: &'static Lock, limit: &libc::timespec) {
        // SAFETY: both are initialised and never move, and the caller's promise.
        unsafe { libc::pthread_cond_timedwait_relative_np(self.0.get(), lock.0.get(), limit) };
    }

    pub fn notify_one(&'static self) {
        // SAFETY: it is initialised and never moves.
        unsafe { libc::pthread_cond_signal(self.0.get()) };
    }
}
