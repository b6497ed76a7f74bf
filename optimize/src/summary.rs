//! What each function can do, its callees included. It is read off the instructions, so it cannot disagree with them.

use cranelift_entity::SecondaryMap;
use pit_abi::natives::Effects;
use pit_facts::ContextId;
use smallvec::SmallVec;

use crate::ir::{Callee, Function, Inst, Op, Symbol};
use crate::regions::{Region, Regions};
use crate::{Options, Pass};

#[derive(Clone, Copy, PartialEq, Default, serde::Serialize, serde::Deserialize)]
pub struct Summary {
    may_collect: bool,
    writes: Regions,
}

impl Summary {
    fn or(self, other: Self) -> Self {
        Self { may_collect: self.may_collect || other.may_collect, writes: self.writes | other.writes }
    }
}

/// What a function does itself, and what it calls directly.
pub struct Footprint {
    pub context: ContextId,
    pub own: Summary,
    pub callees: Vec<ContextId>,
}

#[derive(Default)]
pub struct Summaries(SecondaryMap<ContextId, Summary>);

fn direct_callee(function: &Function, inst: &Inst) -> Option<ContextId> {
    let (Op::Call(Callee::Direct(symbol)) | Op::TailCall(Callee::Direct(symbol)) | Op::Attempt(symbol)) = inst.op
    else {
        return None;
    };
    let Symbol::Code(callee) = function.symbols[symbol] else { unreachable!("a direct call names code") };
    Some(callee)
}

impl Footprint {
    pub fn empty(context: ContextId) -> Self {
        Self { context, own: Summary::default(), callees: Vec::new() }
    }

    pub fn of(function: &Function) -> Self {
        let mut footprint = Self::empty(function.context);
        for inst in function.placed().map(|value| &function.insts[value]) {
            match direct_callee(function, inst) {
                Some(callee) => footprint.callees.push(callee),
                // A store that appends changes a length, but then it may collect too.
                None => {
                    footprint.own = footprint.own.or(Summary { may_collect: inst.may_collect(), writes: inst.writes })
                }
            }
        }
        footprint
    }
}

impl Summaries {
    /// The functions must include all that they call.
    pub fn new<'link>(footprints: impl Iterator<Item = &'link Footprint>) -> Self {
        let (mut summaries, mut changed) = (SecondaryMap::<ContextId, Summary>::new(), Vec::new());
        let mut callers = SecondaryMap::<ContextId, SmallVec<[ContextId; 4]>>::new();
        for &Footprint { context, own, ref callees } in footprints {
            summaries[context] = own;
            changed.push(context);
            callees.iter().for_each(|&callee| callers[callee].push(context));
        }
        while let Some(callee) = changed.pop() {
            for &caller in &callers[callee] {
                let joined = summaries[caller].or(summaries[callee]);
                if std::mem::replace(&mut summaries[caller], joined) != joined {
                    changed.push(caller);
                }
            }
        }
        Self(summaries)
    }

    /// All that [`finish`](crate::finish) asks about a function with this footprint.
    pub fn of_callees(&self, footprint: &Footprint) -> impl Iterator<Item = Summary> {
        footprint.callees.iter().map(|&callee| self.0[callee])
    }

    /// Narrows each direct call to what its callee can do. Gives whether that may free a read that follows one.
    pub(crate) fn apply(&self, function: &mut Function, options: &Options) -> bool {
        let mut has_narrowed = false;
        for value in function.placed().collect::<Vec<_>>() {
            if let Some(callee) = direct_callee(function, &function.insts[value])
                && options.allows(Pass::Effects)
            {
                let Summary { may_collect, writes } = self.0[callee];
                let inst = &mut function.insts[value];
                (inst.effects, inst.writes) = (Effects::PANICS.or(Effects::ALLOCATES.when(may_collect)), writes);
                has_narrowed |= writes != Regions::ALL;
            }
        }
        has_narrowed && function.insts.values().any(|inst| inst.reads != Region::CONSTANT)
    }
}
