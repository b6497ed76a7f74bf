//! How much backtracking a scan may do.
//!
//! A *step* is an instruction, or as much work inside one, such as sixteen characters of a run.

use super::Limit;
use crate::form::Header;

/// For a regex that cannot be simulated, the steps of each stage. [`Limit::message`] gives their sum, and the next two.
///
/// Failures are remembered only in the second. That turns most exponential searches into polynomial ones, but slows
/// those that never meet a state twice.
const STAGES: [i64; 3] = [1_000_000, 149_000_000, 250_000_000];
const STEPS_PER_CHARACTER: i64 = 200;
const CHOICES: usize = 1 << 24;
/// What it costs to look a state up, and later to note that it has failed.
pub(super) const REMEMBERING_STEPS: usize = 32;

/// For one that can: the steps that repay setting up a simulation, and those that it takes for a character.
const SETUP_STEPS: i64 = 2048;
const SIMULATED_STEPS: i64 = 32;
const CHOICES_BEFORE_SIMULATING: usize = 1 << 16;

impl Limit {
    pub fn message(self) -> &'static str {
        match self {
            Self::Steps => "regex: past the limit of 400,000,000 steps, and 200 more for each character",
            Self::Choices => "regex: past the limit of 16,777,216 open choices",
        }
    }
}

#[inline(always)]
pub(super) fn most_choices(header: &Header) -> usize {
    if header.states == 0 { CHOICES } else { CHOICES_BEFORE_SIMULATING }
}

pub(super) struct Budget {
    steps: i64,
    /// What each character past `reached` earns.
    rate: i64,
    reached: usize,
    stage: usize,
}

impl Budget {
    #[inline(always)]
    pub fn new(header: &Header, from: usize, length: usize) -> Self {
        match i64::from(header.states) {
            0 => Self { steps: STAGES[0] + STEPS_PER_CHARACTER * length as i64, rate: 0, reached: 0, stage: 0 },
            states => Self {
                steps: SETUP_STEPS + states,
                rate: SIMULATED_STEPS + i64::from(header.instructions) + states / 4,
                reached: from,
                stage: STAGES.len(),
            },
        }
    }

    #[inline(always)]
    pub fn spend(&mut self, steps: usize) {
        self.steps -= steps as i64;
    }

    #[inline(always)]
    pub fn allows_remembering(&self) -> bool {
        self.stage == 1
    }

    /// Fails if too much has been spent, now that matching is at `at`. It is asked at each choice, run and loop.
    #[inline(always)]
    pub fn check(&mut self, at: usize) -> Result<(), Limit> {
        if self.steps >= 0 { Ok(()) } else { self.earn(at) }
    }

    #[cold]
    #[inline(never)]
    fn earn(&mut self, at: usize) -> Result<(), Limit> {
        self.steps += self.rate * at.saturating_sub(self.reached) as i64;
        self.reached = self.reached.max(at);
        if let Some(steps) = STAGES.get(self.stage + 1) {
            (self.steps, self.stage) = (self.steps + steps, self.stage + 1);
        }
        if self.steps >= 0 { Ok(()) } else { Err(Limit::Steps) }
    }
}
