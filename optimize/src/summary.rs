//! What each function can do, its callees included. It is read off the instructions, so it cannot disagree with them.

use cranelift_entity::SecondaryMap;
use pit_facts::ContextId;
use smallvec::SmallVec;

use crate::ir::{Callee, Function, Inst, Op, Regions, Symbol};

#[derive(Clone, Copy, PartialEq, Default, serde::Serialize, serde::Deserialize)]
pub struct Summary {
    pub(crate) may_collect: bool,
    pub(crate) writes: Regions,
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

pub(crate) fn direct_callee(function: &Function, inst: &Inst) -> Option<ContextId> {
    let (Op::Call { callee: Callee::Direct(symbol), .. }
    | Op::TailCall(Callee::Direct(symbol))
    | Op::Attempt { code: symbol, .. }) = inst.op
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
                None => {
                    let own = Summary { may_collect: inst.may_collect(), writes: inst.behavior().writes };
                    footprint.own = footprint.own.or(own);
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

    pub(crate) fn of(&self, callee: ContextId) -> Summary {
        self.0[callee]
    }
}
