//! How much backtracking a scan may do.
//!
//! A *step* is an instruction, or as much work inside one, such as sixteen characters of a run.

use super::{Limit, Text};
use crate::form::{Form, Header};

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
    /// Each character past this one earns steps, if the regex can be simulated.
    reached: usize,
    /// How many times the steps have run out.
    stage: u32,
    allows_remembering: bool,
}

impl Budget {
    #[inline(always)]
    pub fn new(from: usize) -> Self {
        Self { steps: SETUP_STEPS, reached: from, stage: 0, allows_remembering: false }
    }

    #[inline(always)]
    pub fn spend(&mut self, steps: usize) {
        self.steps -= steps as i64;
    }

    #[inline(always)]
    pub fn allows_remembering(&self) -> bool {
        self.allows_remembering
    }

    /// Fails if too much has been spent, now that matching is at `at`. It is asked at each choice, run and loop.
    #[inline(always)]
    pub fn check(&mut self, form: Form<'_>, text: &Text<'_>, at: usize) -> Result<(), Limit> {
        if self.steps >= 0 { Ok(()) } else { self.earn(form.header(), text, at) }
    }

    #[cold]
    #[inline(never)]
    fn earn(&mut self, header: &Header, text: &Text<'_>, at: usize) -> Result<(), Limit> {
        let states = i64::from(header.states);
        let read = SIMULATED_STEPS + i64::from(header.instructions) + states / 4;
        let read = read * at.saturating_sub(self.reached) as i64;
        self.steps += match (states, self.stage) {
            (0, 0) => STAGES[0] + STEPS_PER_CHARACTER * text.len() as i64,
            (0, stage) => STAGES.get(stage as usize).copied().unwrap_or(0),
            (_, 0) => read + states,
            (_, _) => read,
        };
        self.allows_remembering = states == 0 && self.stage == 1;
        (self.reached, self.stage) = (self.reached.max(at), self.stage.saturating_add(1));
        if self.steps >= 0 { Ok(()) } else { Err(Limit::Steps) }
    }
}
