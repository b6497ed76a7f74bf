//! Where a profile bears on the plan: how much is inlined, which callees are tested for, and the forms of numbers.
//!
//! The first two only move limits and change an order. The last only picks among the forms that admit any number. So no
//! fact rests on a profile.

use pit_abi::Kinds;
use pit_profile::{Hints, Numbers};
use pit_spine::{FunctionId, Summary};
use pit_unit_format::Opcode;

use super::calls::CASE_LIMIT;
use super::plan::{HUGE, TINY};
use super::state::{Solver, Visit};
use crate::context::{Context, Role};
use crate::fact::{Fact, NumberForm};
use crate::ids::ContextId;

/// The largest callee, in operations, that is inlined at a hot call.
const HOT: u32 = 300;
/// How many budgets a host may use on such callees. It is less than for the usual ones, which they must not crowd out.
const HOT_BUDGETS: u32 = 2;
const WARM_BUDGETS: u32 = 4;
const GUARDED_CASE_LIMIT: usize = 16;

/// How much one call may inline.
pub(super) struct Allowance {
    /// The largest callee, in operations.
    pub limit: u32,
    /// How many of its host's usual budgets may have been used by then.
    pub budgets: u32,
}

impl Solver<'_> {
    /// About how often a block ran in a context. An inlined copy has its call's share of its function's runs.
    fn runs(&self, context: ContextId, block: u32) -> Option<f64> {
        let Context { function, role, call, .. } = self.contexts[context];
        let hints = self.guide.hints(function)?;
        let Role::Inlined(caller) = role else { return Some(hints.runs(block)) };
        let blocks = self.bodies[self.contexts[caller].function].code.blocks;
        let calls = self.runs(caller, blocks.partition_point(|block| block.end <= call) as u32);
        Some(hints.runs_within(block, calls.unwrap_or(f64::INFINITY)))
    }

    fn is_hot(&self, visit: &Visit<'_>) -> bool {
        let runs = self.runs(visit.context, visit.walk.block());
        self.guide.hints(visit.body.id).zip(runs).is_some_and(|(hints, runs)| hints.is_hot(runs))
    }

    pub fn allowance(&self, visit: &Visit<'_>, pc: u32, callee: FunctionId, usual: Allowance) -> Allowance {
        let Some((hints, runs)) = self.guide.hints(visit.body.id).zip(self.runs(visit.context, visit.walk.block()))
        else {
            return usual;
        };
        let Summary { size, is_builtin, loop_depth, .. } = self.spine.summary(callee);
        let runs = runs * self.guide.share(visit.origin(pc), callee);
        // Next to nested loops a call costs nothing, and the plan knows best how far to unroll a recursion.
        let may_grow = !is_builtin && loop_depth <= 1 && callee != visit.body.id;
        let host = self.contexts[self.progress[visit.context].host].function;
        match () {
            // More could take it past what the code generator accepts.
            () if self.spine.summary(host).size > HUGE => usual,
            // An intrinsic stays inlined even so, since a call of it would let its callback's variables escape.
            () if runs == 0.0 && !is_builtin && !visit.body.is_builtin() => {
                Allowance { limit: usual.limit.min(TINY), ..usual }
            }
            () if size > usual.limit && may_grow && hints.is_hot(runs) => {
                Allowance { limit: HOT, budgets: HOT_BUDGETS }
            }
            () => Allowance { budgets: WARM_BUDGETS, ..usual },
        }
    }

    /// The most functions that a call may test for. A processor predicts a call through a pointer as well as it does a
    /// chain of tests, so a long chain pays only if it nearly always ends at its first.
    pub fn case_limit(&self, visit: &Visit<'_>, pc: u32) -> usize {
        let has_usual = self.guide.has_usual_callee(visit.origin(pc));
        if has_usual && self.is_hot(visit) { GUARDED_CASE_LIMIT } else { CASE_LIMIT }
    }
}

/// An operation's result, with the guess about its numbers that the profile bears out. It grows as the fact does.
pub(super) fn in_observed_form(hints: &Hints, visit: &Visit<'_>, pc: u32, fact: Fact) -> Fact {
    let is_quotient = visit.body.code.ops[pc as usize].opcode() == Opcode::Divide;
    let form = match (hints.numbers.get(&pc), fact.form) {
        (_, NumberForm::Whole) => NumberForm::Whole,
        (Some(Numbers::Integers), _) => NumberForm::Loose,
        // Only a division is lowered so as to turn a whole double into an integer.
        (Some(Numbers::Whole), _) if is_quotient => NumberForm::Loose,
        (Some(Numbers::Fractions), NumberForm::Loose) if fact.is(Kinds::NUMBER | Kinds::NULL) => NumberForm::Fraction,
        (Some(Numbers::Fractions), NumberForm::Loose) => NumberForm::Mixed,
        (Some(Numbers::Whole | Numbers::Fractions) | None, form) => form,
    };
    let mut guessed = fact;
    guessed.form = form;
    guessed
}
