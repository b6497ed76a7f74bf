//! What each function can do, its callees included. It is read off the instructions, so it cannot disagree with them.

use pit_abi::natives::Effects;
use pit_facts::ContextId;
use rustc_hash::FxHashMap;

use crate::ir::{Callee, Function, Inst, Op, Symbol};
use crate::regions::{Region, Regions};
use crate::{Options, Pass};

#[derive(Clone, Copy, PartialEq, Default)]
struct Summary {
    may_collect: bool,
    writes: Regions,
}

impl Summary {
    fn or(self, other: Self) -> Self {
        Self { may_collect: self.may_collect || other.may_collect, writes: self.writes | other.writes }
    }
}

pub struct Summaries(FxHashMap<ContextId, Summary>);

fn direct_callee(function: &Function, inst: &Inst) -> Option<ContextId> {
    let (Op::Call(Callee::Direct(symbol)) | Op::TailCall(Callee::Direct(symbol)) | Op::Attempt(symbol)) = inst.op
    else {
        return None;
    };
    let Symbol::Code(callee) = function.symbols[symbol] else { unreachable!("a direct call names code") };
    Some(callee)
}

/// The functions must include all that they call.
pub fn summarize(functions: &[Function]) -> Summaries {
    let mut summaries = FxHashMap::default();
    let mut callers = FxHashMap::<ContextId, Vec<ContextId>>::default();
    for function in functions {
        let mut own = Summary::default();
        for inst in function.placed().map(|value| &function.insts[value]) {
            match direct_callee(function, inst) {
                Some(callee) => callers.entry(callee).or_default().push(function.context),
                // A store that appends changes a length, but then it may collect too.
                None => own = own.or(Summary { may_collect: inst.may_collect(), writes: inst.writes }),
            }
        }
        summaries.insert(function.context, own);
    }
    let mut changed: Vec<ContextId> = functions.iter().map(|function| function.context).collect();
    while let Some(callee) = changed.pop() {
        for &caller in callers.get(&callee).into_iter().flatten() {
            let joined = summaries[&caller].or(summaries[&callee]);
            if summaries.insert(caller, joined) != Some(joined) {
                changed.push(caller);
            }
        }
    }
    Summaries(summaries)
}

impl Summaries {
    /// Narrows each direct call to what its callee can do. Gives whether that may free a read that follows one.
    pub(crate) fn apply(&self, function: &mut Function, options: &Options) -> bool {
        let mut has_narrowed = false;
        for value in function.placed().collect::<Vec<_>>() {
            if let Some(callee) = direct_callee(function, &function.insts[value])
                && options.allows(Pass::Effects)
            {
                let Summary { may_collect, writes } = self.0[&callee];
                let inst = &mut function.insts[value];
                (inst.effects, inst.writes) = (Effects::PANICS.or(Effects::ALLOCATES.when(may_collect)), writes);
                has_narrowed |= writes != Regions::ALL;
            }
        }
        has_narrowed && function.insts.values().any(|inst| inst.reads != Region::CONSTANT)
    }
}
