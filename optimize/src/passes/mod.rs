//! Rewrites of the IR. Each leaves the function valid, with its order up to date.

mod branches;
mod chain;
mod escape;
pub(crate) mod fold;
mod join;
mod knowledge;
mod prove;
mod prune;
mod renumber;
mod rotate;
mod simplify;
mod unpredictable;
mod variables;
mod version;

use pit_abi::Kinds;
use pit_abi::natives::Effects;
use pit_facts::Fact;

pub(crate) use branches::{select, thread};
pub(crate) use chain::chain;
pub(crate) use escape::escape;
pub(crate) use join::join;
pub(crate) use prove::{cheapen, prove};
pub(crate) use prune::prune;
pub(crate) use renumber::renumber;
pub(crate) use rotate::rotate;
pub(crate) use simplify::simplify;
pub(crate) use unpredictable::straighten;
pub(crate) use version::{connect, version};

use crate::ir::{Block, Function, Inst, IntOp, Miss, Op, Value, Words};
use crate::regions::Regions;

/// Whether an instruction may run before the tests that precede it, so long as its arguments are there. Its result is
/// then meaningless where they fail, but it does no harm, and a reference that it gives is a true one.
fn is_speculable(function: &Function, inst: &Inst) -> bool {
    let is = |value: Value, kinds: Kinds| function.insts[value].kinds.within(kinds);
    let objects = [Kinds::ARRAY, Kinds::RECORD, Kinds::FUNCTION, Kinds::CELL];
    if inst.op == Op::Character {
        return is(inst.args[0], Kinds::TEXT | Kinds::NULL);
    }
    if inst.is_pinned || inst.effects != Effects::NONE {
        return false;
    }
    match inst.op {
        Op::Int(IntOp::Divide | IntOp::Remainder) => {
            let divisor = &function.insts[inst.args[1]];
            let least = if divisor.op == Op::Int(IntOp::Max) { divisor.args[1] } else { inst.args[1] };
            function.bits(least).is_some_and(|least| least as i64 > 0)
        }
        Op::Int(_) | Op::Float(_) | Op::Compare(_) | Op::Not | Op::Both | Op::Select | Op::Is(..) | Op::Truthy(..) => {
            true
        }
        Op::Together | Op::InRange | Op::IsStatic(_) => true,
        Op::IsFinite | Op::FromFlag | Op::IntToFloat | Op::FloatToInt | Op::ToFloat | Op::FromFloat { .. } => true,
        Op::GetVariable(_) | Op::Load { guarded: true, .. } | Op::View { guarded: true } => true,
        Op::Load { .. } | Op::View { .. } | Op::IsStone => objects.into_iter().any(|kinds| is(inst.args[0], kinds)),
        // Only a word that is surely a value can be tested for being a record.
        Op::Lookup(_) => is(inst.args[0], Kinds::ANY),
        Op::TextLength => is(inst.args[0], Kinds::TEXT | Kinds::NULL),
        Op::Element(_, Miss::GivesNull | Miss::Calls(_)) => {
            is(function.insts[inst.args[0]].args[0], Kinds::ARRAY | Kinds::NULL)
        }
        Op::Fallback(routine) if routine.operator().is_some() => true,
        Op::Fallback(_) => inst.args[2..].iter().all(|&arg| is(arg, Kinds::NUMBER)),
        _ => false,
    }
}

/// Runs an arm's instructions before the branch that ends a block, whichever way it would go.
fn speculate(function: &mut Function, arm: Block, block: Block) {
    let insts = std::mem::take(&mut function.blocks[arm].insts);
    insts.iter().for_each(|&value| forget_kinds(&mut function.insts[value]));
    function.blocks[block].insts.extend(insts);
}

/// Forgets what only an instruction's place proved of its result. What memory holds is true anywhere, except that a
/// variable or a cell is null until its declaration has run.
fn forget_kinds(inst: &mut Inst) {
    inst.kinds = match inst.op {
        Op::Load { guarded: false, .. } if !Regions::VARIABLES.contains(inst.reads) => inst.kinds,
        Op::Lookup(_) => Kinds::ANY,
        Op::GetVariable(_) | Op::Load { .. } | Op::Element(..) => inst.kinds | Kinds::NULL,
        _ => Inst::UNKNOWN_KINDS,
    };
    inst.words = match inst.op {
        Op::GetVariable(_) | Op::Load { .. } | Op::Element(..) => inst.words.or(Words::of(Fact::NULL)),
        _ => Words::ALL,
    };
}
