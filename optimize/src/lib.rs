//! Rewrites one function at a time in a short-lived SSA form.
//!
//! [`prepare`] lowers a context, with all that is inlined in it, and does what needs no other function. Once every
//! reachable function is prepared, [`Summaries`] finds what each call can do, and [`finish`] uses that.

pub mod cfg;
mod display;
pub mod ir;
mod lower;
mod passes;
pub mod regions;
mod summary;
mod verify;

use std::sync::atomic::{AtomicU64, Ordering};

use pit_facts::{ContextId, Facts};
use pit_spine::Spine;

use ir::{Function, Op};
pub use summary::{Footprint, Summaries, Summary};

/// How often escape analysis repeats, since removing a closure can free the cells that it held, and they a record.
const ESCAPE_ROUNDS: usize = 4;

/// A rewrite that can be turned off.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pass {
    /// Reuse what a dominating instruction computed, loaded or checked.
    Reuse,
    /// Move invariant instructions out of loops.
    Hoist,
    /// Keep the words of objects that do not escape in registers.
    Escape,
    /// Jump past a branch whose outcome a predecessor knows.
    Thread,
    /// Test at the bottom of a loop.
    Rotate,
    /// Turn small diamonds into selections.
    Select,
    /// Share one test for null along a chain of floats.
    Chain,
    /// Use what a callee is known not to do.
    Effects,
    /// Drop the checks that earlier ones imply.
    Prove,
    /// Give a loop a copy in which its guesses are assumptions.
    Version,
    /// Make one text of nested templates and sums.
    Join,
}

pub struct Options {
    /// Without this, every value is a word, what the facts leave open is a call of the runtime, and no pass runs.
    pub optimize: bool,
    /// Test each fact as the program runs.
    pub check_facts: bool,
    pub disabled: Vec<Pass>,
    /// Check the IR after every pass.
    pub verify: bool,
    /// How many more optional rewrites may be made. It counts alike only if functions come in one order.
    pub fuel: Option<AtomicU64>,
}

impl Options {
    fn is_enabled(&self, pass: Pass) -> bool {
        self.optimize && !self.disabled.contains(&pass)
    }

    /// Whether one more rewrite of this kind may be made. Asking uses up fuel.
    fn allows(&self, pass: Pass) -> bool {
        let burn =
            |fuel: &AtomicU64| fuel.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |fuel| fuel.checked_sub(1));
        self.is_enabled(pass) && self.fuel.as_ref().is_none_or(|fuel| burn(fuel).is_ok())
    }

    fn run<Outcome>(
        &self,
        name: &str,
        function: &mut Function,
        pass: impl FnOnce(&mut Function, &Self) -> Outcome,
    ) -> Outcome {
        let outcome = pass(function, self);
        if self.verify
            && let Err(fault) = verify::verify(function)
        {
            panic!("after the pass `{name}`: {fault}\n{function}");
        }
        outcome
    }
}

pub fn prepare(spine: &Spine<'_>, facts: &Facts, options: &Options, context: ContextId) -> Function {
    let mut function = lower::lower(spine, facts, options, context);
    options.run("prune", &mut function, passes::prune);
    if options.optimize {
        for _ in 0..ESCAPE_ROUNDS {
            options.run("thread", &mut function, passes::thread);
            options.run("simplify", &mut function, passes::simplify);
            options.run("prune", &mut function, passes::prune);
            if !options.run("escape", &mut function, passes::escape) {
                break;
            }
            options.run("prune", &mut function, passes::prune);
        }
    }
    passes::renumber(&function)
}

pub fn finish(function: &mut Function, summaries: &Summaries, options: &Options) {
    if !options.optimize {
        return;
    }
    let tidy = |function: &mut Function| {
        options.run("simplify", function, passes::simplify);
        options.run("prune", function, passes::prune);
    };
    let prove = |function: &mut Function| {
        if options.run("prove", function, passes::prove) {
            options.run("prune", function, passes::prune);
        }
    };
    let mut has_changed = options.run("effects", function, |function, options| summaries.apply(function, options));
    if options.run("thread", function, passes::thread) {
        options.run("prune", function, passes::prune);
        has_changed = true;
    }
    if options.run("select", function, passes::select) || has_changed {
        tidy(function);
    }
    if options.run("straighten", function, passes::straighten) | options.run("join", function, passes::join) {
        options.run("prune", function, passes::prune);
    }
    prove(function);
    let has_copies = options.run("version", function, passes::version);
    if has_copies {
        options.run("prune", function, passes::prune);
        tidy(function);
        prove(function);
    }
    // A copy's second test follows its first to the bottom, so that its floats are checked along with the body's.
    for is_second in [false, true].into_iter().take(1 + usize::from(has_copies)) {
        if !options.run("rotate", function, |function, options| passes::rotate(function, options, is_second)) {
            break;
        }
        options.run("prune", function, passes::prune);
        // Only a test that makes checks has anything to gain.
        if function.placed().any(|value| matches!(function.insts[value].op, Op::Guard(_) | Op::Finite { .. })) {
            tidy(function);
        }
    }
    options.run("cheapen", function, passes::cheapen);
    options.run("chain", function, passes::chain);
    if has_copies {
        options.run("connect", function, passes::connect);
        options.run("prune", function, passes::prune);
    }
    *function = passes::renumber(function);
}
