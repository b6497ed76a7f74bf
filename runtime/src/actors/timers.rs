//! Pending timers, in the order of a logical clock.
//!
//! With one thread, the clock moves only when a timer fires. With more, or once anything waits for the outside world,
//! it also runs in between, so that a busy actor delays nobody's timer.
//! Either way it ignores oversleeping, so a loaded machine does not reorder timers.

use alloc::collections::BTreeMap;

use super::Callback;
use super::address::Id;
use crate::system::NANOSECONDS_PER_SECOND;

/// The bits of the due time, which order as it does because it is not negative, and then a serial number.
type Rank = (u64, u64);

pub struct Timer {
    pub actor: Id,
    pub callback: Callback,
    /// When its delay will really have passed, in monotonic nanoseconds.
    deadline: u64,
}

pub struct Timers {
    pending: BTreeMap<Rank, Timer>,
    ranks: BTreeMap<(Id, Callback), Rank>,
    serial: u64,
    /// The logical time in seconds when a timer last set it, and the real time then.
    clock: (f64, u64),
    clock_runs: bool,
}

impl Timers {
    pub fn new(clock_runs: bool, now: u64) -> Self {
        Self { pending: BTreeMap::new(), ranks: BTreeMap::new(), serial: 0, clock: (0.0, now), clock_runs }
    }

    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    fn logical_time(&self, now: u64) -> f64 {
        let (logical, real) = self.clock;
        if self.clock_runs { logical + (now - real) as f64 / NANOSECONDS_PER_SECOND as f64 } else { logical }
    }

    /// Makes the clock run from now on. The timers that are pending keep the time that they really have left.
    pub fn start_clock(&mut self, now: u64) {
        if core::mem::replace(&mut self.clock_runs, true) {
            return;
        }
        self.clock.1 = now;
        let mut pending = core::mem::take(&mut self.pending);
        self.ranks.clear();
        while let Some((_, Timer { actor, callback, deadline })) = pending.pop_first() {
            self.set(actor, callback, deadline.saturating_sub(now) as f64 / NANOSECONDS_PER_SECOND as f64, now);
        }
    }

    /// Sets a timer, replacing any that the callback has.
    pub fn set(&mut self, actor: Id, callback: Callback, seconds: f64, now: u64) {
        self.serial += 1;
        let rank = ((self.logical_time(now) + seconds).to_bits(), self.serial);
        let deadline = now.saturating_add(libm::ceil(seconds * NANOSECONDS_PER_SECOND as f64) as u64);
        if let Some(replaced) = self.ranks.insert((actor, callback), rank) {
            self.pending.remove(&replaced);
        }
        self.pending.insert(rank, Timer { actor, callback, deadline });
    }

    pub fn cancel(&mut self, actor: Id, callback: Callback) {
        if let Some(rank) = self.ranks.remove(&(actor, callback)) {
            self.pending.remove(&rank);
        }
    }

    pub fn cancel_all(&mut self, actor: Id) {
        while let Some((&(owner, callback), _)) = self.ranks.range((actor, Callback::COMMAND_LINE)..).next()
            && owner == actor
        {
            self.cancel(actor, callback);
        }
    }

    /// How long until the earliest timer's delay has really passed.
    pub fn nanoseconds_left(&self, now: u64) -> Option<u64> {
        self.pending.first_key_value().map(|(_, timer)| timer.deadline.saturating_sub(now))
    }

    /// Removes the earliest timer if it can fire. `idle` says that no turn is queued or running.
    pub fn fire(&mut self, now: u64, idle: bool) -> Option<Timer> {
        let (&(due, _), timer) = self.pending.first_key_value()?;
        let (due, jumps) = (f64::from_bits(due), idle || !self.clock_runs);
        if timer.deadline > now || !jumps && due > self.logical_time(now) {
            return None;
        }
        if jumps {
            self.clock = (due, now);
        }
        let (_, timer) = self.pending.pop_first()?;
        self.ranks.remove(&(timer.actor, timer.callback));
        Some(timer)
    }
}
