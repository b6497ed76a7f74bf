//! A mutex and a condition variable, over what each system has.

#[cfg_attr(target_os = "linux", path = "futex.rs")]
#[cfg_attr(target_os = "macos", path = "darwin.rs")]
mod raw;

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};

use self::raw::{Lock, Signal};
use super::NANOSECONDS_PER_SECOND;

impl Lock {
    /// Locks are held briefly, so a few more tries cost less than sleeping.
    #[inline(never)]
    fn take_soon(&'static self) {
        const SPINS: u32 = 100;
        for _ in 0..SPINS {
            if self.try_take() {
                return;
            }
            core::hint::spin_loop();
        }
        self.take();
    }
}

pub struct Mutex<T> {
    lock: Lock,
    value: UnsafeCell<T>,
}

// SAFETY: the lock gives one thread at a time the value.
unsafe impl<T: Send> Sync for Mutex<T> {}

pub struct Guard<T: 'static>(&'static Mutex<T>);

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self { lock: Lock::new(), value: UnsafeCell::new(value) }
    }

    pub fn lock(&'static self) -> Guard<T> {
        self.lock.take_soon();
        Guard(self)
    }
}

impl<T> Guard<T> {
    /// Releases the lock for the time of some work.
    pub fn unlocked(&mut self, work: impl FnOnce()) {
        // SAFETY: the guard holds the lock, and nothing can use the guard until it does again.
        unsafe { self.0.lock.release() };
        work();
        self.0.lock.take_soon();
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
        unsafe { self.0.lock.release() };
    }
}

pub(crate) struct Condition(Signal);

impl Condition {
    pub const fn new() -> Self {
        Self(Signal::new())
    }

    /// Releases the lock until notified, or for at most this long by a clock that never steps. It may also return early.
    pub fn wait<T>(&'static self, guard: &mut Guard<T>, nanoseconds: u64) {
        let limit = libc::timespec {
            tv_sec: (nanoseconds / NANOSECONDS_PER_SECOND) as _,
            tv_nsec: (nanoseconds % NANOSECONDS_PER_SECOND) as _,
        };
        // SAFETY: the guard holds the lock.
        unsafe { self.0.wait(&guard.0.lock, &limit) };
    }

    /// What the waiters look for must have been changed under their lock.
    pub fn notify_one(&'static self) {
        self.0.notify_one();
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::time::{Duration, Instant};

    use super::*;

    #[test]
    fn no_update_and_no_notice_is_lost() {
        const TURNS: usize = 2000;
        static TURN: Mutex<usize> = Mutex::new(0);
        static YOURS: [Condition; 4] = [const { Condition::new() }; 4];
        let (start, patience) = (Instant::now(), Duration::from_secs(60));
        std::thread::scope(|scope| {
            for own in 0..YOURS.len() {
                scope.spawn(move || {
                    for _ in 0..TURNS {
                        let mut turn = TURN.lock();
                        while *turn % YOURS.len() != own {
                            YOURS[own].wait(&mut turn, patience.as_nanos() as u64);
                        }
                        *turn += 1;
                        drop(turn);
                        YOURS[(own + 1) % YOURS.len()].notify_one();
                    }
                });
            }
        });
        assert!(*TURN.lock() == TURNS * YOURS.len() && start.elapsed() < patience);
    }
}
