//! Locks over POSIX threads. They must not move once used, which holds because every one is in a static or has been leaked.

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};

use super::NANOSECONDS_PER_SECOND;

pub struct Mutex<T> {
    lock: UnsafeCell<libc::pthread_mutex_t>,
    value: UnsafeCell<T>,
}

// SAFETY: the lock gives one thread at a time the value.
unsafe impl<T: Send> Sync for Mutex<T> {}

pub struct Guard<T: 'static>(&'static Mutex<T>);

impl<T> Mutex<T> {
    /// Locks are held briefly, so a few more tries cost less than sleeping.
    const SPINS: u32 = 100;

    pub const fn new(value: T) -> Self {
        Self { lock: UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER), value: UnsafeCell::new(value) }
    }

    pub fn lock(&'static self) -> Guard<T> {
        for _ in 0..Self::SPINS {
            // SAFETY: the mutex is initialised and never moves.
            if unsafe { libc::pthread_mutex_trylock(self.lock.get()) } == 0 {
                return Guard(self);
            }
            core::hint::spin_loop();
        }
        // SAFETY: as above.
        unsafe { libc::pthread_mutex_lock(self.lock.get()) };
        Guard(self)
    }
}

impl<T> Guard<T> {
    /// Releases the lock for the time of some work.
    pub fn unlocked(&mut self, work: impl FnOnce()) {
        // SAFETY: the guard holds the lock, and nothing can use the guard until it does again.
        unsafe { libc::pthread_mutex_unlock(self.0.lock.get()) };
        work();
        core::mem::forget(self.0.lock());
    }
}

impl<T> Deref for Guard<T> {
    type Target = T;
    fn deref(&self) -> &T {
        // SAFETY: the guard holds the lock.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard holds the lock.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<T> {
    fn drop(&mut self) {
        // SAFETY: the guard holds the lock.
        unsafe { libc::pthread_mutex_unlock(self.0.lock.get()) };
    }
}

pub(crate) struct Condition(UnsafeCell<libc::pthread_cond_t>);

// SAFETY: a condition variable is made to be shared.
unsafe impl Sync for Condition {}

impl Condition {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(libc::PTHREAD_COND_INITIALIZER))
    }

    /// Makes waits ignore changes to the calendar clock.
    ///
    /// # Safety
    /// Nothing may have used the condition yet.
    pub unsafe fn prepare(&'static self) {
        // SAFETY: the attributes are initialised first, and the caller vouches for the condition.
        #[cfg(target_os = "linux")]
        unsafe {
            let mut attributes = core::mem::MaybeUninit::uninit();
            libc::pthread_condattr_init(attributes.as_mut_ptr());
            libc::pthread_condattr_setclock(attributes.as_mut_ptr(), libc::CLOCK_MONOTONIC);
            libc::pthread_cond_init(self.0.get(), attributes.as_ptr());
        }
    }

    /// Releases the lock until notified, or for at most this long. It may also return early. The condition must have
    /// been prepared.
    pub fn wait<T>(&'static self, guard: &mut Guard<T>, nanoseconds: u64) {
        let (wait, limit) = cfg_select! {
            target_os = "macos" => { (libc::pthread_cond_timedwait_relative_np, nanoseconds) }
            _ => { (libc::pthread_cond_timedwait, super::monotonic_nanoseconds() + nanoseconds) }
        };
        let limit = libc::timespec {
            tv_sec: (limit / NANOSECONDS_PER_SECOND) as _,
            tv_nsec: (limit % NANOSECONDS_PER_SECOND) as _,
        };
        // SAFETY: both are initialised and never move, and the guard holds the lock.
        unsafe { wait(self.0.get(), guard.0.lock.get(), &limit) };
    }

    pub fn notify_one(&'static self) {
        // SAFETY: it is initialised and never moves.
        unsafe { libc::pthread_cond_signal(self.0.get()) };
    }
}
