//! The order of the passes, and the checks between them.

use pit_facts::Reader;

use crate::ir::{Function, Op};
use crate::renumber::renumber;
use crate::{Options, Summaries, cfg, instrument, interpret, lower, passes, verify};

/// How often escape analysis repeats, since removing a closure can free the cells that it held, and they a record.
const ESCAPE_ROUNDS: usize = 4;
/// How many of the tests that open a loop move to its bottom. `while (a && b)` has two.
const ROTATIONS: usize = 2;

pub fn prepare(reader: Reader<'_>, options: &Options) -> Function {
    let mut function = lower::lower(reader, options);
    let mut pipeline = Pipeline { function: &mut function, options };
    pipeline.prune();
    for _ in 0..if options.optimize { ESCAPE_ROUNDS } else { 0 } {
        pipeline.run("thread", passes::thread);
        pipeline.tidy();
        if !pipeline.run("escape", passes::escape) {
            break;
        }
        pipeline.prune();
    }
    renumber(&function)
}

pub fn finish(function: &mut Function, summaries: &Summaries, options: &Options) {
    if options.optimize {
        let mut pipeline = Pipeline { function, options };
        pipeline.improve_straight_code(summaries);
        pipeline.improve_loops();
        instrument::erase_proofs(function);
    }
    if options.check_facts {
        instrument::test_expectations(function);
    }
    if options.optimize || options.check_facts {
        *function = renumber(function);
    }
}

pub(crate) struct Pipeline<'run> {
    pub function: &'run mut Function,
    pub options: &'run Options,
}

impl Pipeline<'_> {
    fn improve_straight_code(&mut self, summaries: &Summaries) {
        // The interpreter takes a call's stated effects for the truth, so it has nothing to say of this pass.
        let mut has_changed = passes::effects(self.function, summaries, self.options);
        if self.run("thread", passes::thread) {
            self.prune();
            has_changed = true;
        }
        if self.run("select", passes::select) || has_changed {
            self.tidy();
        }
        if self.run("predicate", passes::predicate) | self.run("join", passes::join) {
            self.prune();
        }
        self.prove();
    }

    fn improve_loops(&mut self) {
        let has_loop = cfg::has_loop(self.function);
        let has_copies = has_loop && self.run("version", passes::version);
        if has_copies {
            self.prune();
            self.tidy();
            self.prove();
        }
        for _ in 0..ROTATIONS {
            if !has_loop || !self.run("rotate", passes::rotate) {
                break;
            }
            self.prune();
            // Only a test that makes checks has anything to gain.
            let is_check = |op: Op| matches!(op, Op::Guard(_)) || op.float_check().is_some();
            if self.function.placed().any(|value| is_check(self.function.insts[value].op)) {
                self.tidy();
            }
        }
        self.run("reduce", passes::reduce);
        self.run("chain", passes::chain);
        if has_copies {
            self.run("version", passes::connect);
            self.prune();
        }
    }

    fn prune(&mut self) {
        self.run("prune", passes::prune);
    }

    fn tidy(&mut self) {
        self.run("fold, reuse or hoist", passes::simplify);
        self.prune();
    }

    fn prove(&mut self) {
        if self.run("prove", passes::prove) {
            self.prune();
        }
    }

    pub fn run<Outcome>(&mut self, name: &str, pass: impl FnOnce(&mut Function, &Options) -> Outcome) -> Outcome {
        let (function, options) = (&mut *self.function, self.options);
        let before = (options.verify || options.compare).then(|| function.clone());
        let outcome = pass(function, options);
        if function.is_checked {
            instrument::drop_orphans(function);
        }
        if let Some(before) = before
            && let Err(fault) = check(&before, function, options)
        {
            panic!("after the pass `{name}`: {fault}\n\nbefore:\n{before}\nafter:\n{function}");
        }
        function.descents.clear();
        outcome
    }
}

fn check(before: &Function, after: &Function, options: &Options) -> Result<(), String> {
    verify::verify(after, options.optimize)?;
    if before.blocks == after.blocks && before.insts == after.insts {
        return Ok(());
    }
    verify::keeps_order(before, after)?;
    if options.compare { interpret::compare(before, after, interpret::TRIALS).map(drop) } else { Ok(()) }
}
