//! From a profile's counts to which blocks are cold, and which way each branch is likely to go.
//!
//! Both only steer: passes weigh what is worth doing by them, and the code generator lays code out by them.

use pit_facts::Code;
use pit_profile::Hints;

use super::Lowering;
use crate::ir::{Block, FrameId};

/// Code is cold if what it is part of runs this many times as often.
const RARITY: f64 = 50.0;
/// An arm is likely if it runs this many times as often as the other.
const ODDS: f64 = 3.0;

/// How often some code ran. All is zero where no profile tells.
#[derive(Clone, Copy, Default)]
pub(super) struct Frequency {
    runs: f64,
    /// The most runs of what it is part of: the compiled function, and the loops that hold it.
    peak: f64,
    pub is_hot: bool,
    /// Whether `runs` comes from a profile.
    is_known: bool,
}

impl Frequency {
    pub fn is_rare(self) -> bool {
        self.runs * RARITY < self.peak
    }
}

/// Those of one context's blocks.
pub(super) struct Frequencies<'program> {
    code: Code<'program>,
    /// Of the call that it is inlined at.
    call: Frequency,
    /// The runs of the header of the latest loop at each depth.
    headers: Vec<f64>,
}

impl Frequencies<'_> {
    /// The walk comes to a block.
    pub fn enter(&mut self, block: u32) -> Frequency {
        let data = self.code.mcode.blocks[block as usize];
        if let Some(hints) = self.code.hints().filter(|_| data.flags & pit_unit_format::Block::LOOP_HEADER != 0) {
            self.headers.resize(usize::from(data.loop_depth).saturating_sub(1), 0.0);
            self.headers.push(self.runs(hints, block));
        }
        self.of(block)
    }

    pub fn of(&self, block: u32) -> Frequency {
        let Some(hints) = self.code.hints() else { return Frequency { is_known: false, ..self.call } };
        let (runs, depth) = (self.runs(hints, block), self.code.mcode.blocks[block as usize].loop_depth);
        let around = self.headers.iter().copied().take(depth.into()).fold(self.runs(hints, 0), f64::max);
        Frequency { runs, peak: around.max(self.call.peak), is_hot: hints.is_hot(runs), is_known: true }
    }

    fn runs(&self, hints: &Hints, block: u32) -> f64 {
        hints.runs_within(block, if self.call.is_known { self.call.runs } else { f64::INFINITY })
    }
}

impl<'program> Lowering<'program> {
    /// For a context that is about to be lowered.
    pub fn frequencies(&mut self, code: Code<'program>, caller: Option<FrameId>) -> Frequencies<'program> {
        self.function.is_guided |= code.hints().is_some();
        let call = caller.map_or_else(Frequency::default, |_| self.cursor.frequency);
        Frequencies { code, call, headers: Vec::new() }
    }

    /// Marks the arms of a branch of the source.
    pub fn weigh(&mut self, arms: [Option<Block>; 2], frequencies: [Frequency; 2]) {
        let [Some(first), Some(second)] = arms else { return };
        for (arm, own, other) in [(first, 0, 1), (second, 1, 0)] {
            let block = &mut self.function.blocks[arm];
            block.is_cold = frequencies[own].is_rare();
            block.is_likely = frequencies[own].runs > ODDS * frequencies[other].runs;
        }
    }
}
