//! Which phase a link is in, and how long each took.

use std::time::{Duration, Instant};

/// Hears how a link is going.
pub trait Progress: Sync {
    fn begin(&self, _phase: &'static str) {}
    /// The phase will call `advance` at most this many times.
    fn expect(&self, _steps: usize) {}
    fn advance(&self) {}
}

impl Progress for () {}

pub(crate) struct Clock<'progress> {
    pub timings: Vec<(&'static str, Duration)>,
    pub progress: &'progress dyn Progress,
}

impl Clock<'_> {
    pub fn time<Outcome>(&mut self, phase: &'static str, run: impl FnOnce() -> Outcome) -> Outcome {
        self.progress.begin(phase);
        let start = Instant::now();
        let outcome = run();
        self.timings.push((phase, start.elapsed()));
        outcome
    }

    /// Gives a part of the last phase's time to one that was interleaved with it.
    pub fn split_off(&mut self, phase: &'static str, time: Duration) {
        let (_, whole) = self.timings.last_mut().expect("a phase has run");
        *whole = whole.saturating_sub(time);
        self.timings.push((phase, time));
    }
}
