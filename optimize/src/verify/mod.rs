//! The IR verifier. It guarantees that:
//!
//! - the order holds every block that can be reached, and every back edge goes to a dominator;
//! - a branch's successors have no other predecessor and no parameters;
//! - every value is defined once, and its definition dominates its uses;
//! - every instruction, jump and return has the number and types of values that it needs;
//! - whatever can panic says where, and whatever needs a proof has one from its own block;
//! - every reference is real, so the collector can run anywhere, and no word claims to be one;
//! - no view is used after its array may have shrunk ([`views`]);
//! - a pass has kept stores, panics and all else in an order that the table allows ([`order`]).

mod order;
#[cfg(test)]
mod tests;
mod views;

use cranelift_entity::SecondaryMap;

use crate::cfg::{self, Cfg};
use crate::ir::behavior::{Gives, May};
use crate::ir::signature::{Need, Signature};
use crate::ir::{Block, Exit, Function, Inst, MOVABLE, Op, Type, Value};
pub(crate) use order::keeps_order;

struct Verifier<'function> {
    function: &'function Function,
    cfg: Cfg,
    /// The block of each value that has been defined so far.
    homes: SecondaryMap<Value, Option<Block>>,
    has_proofs: bool,
}

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

/// The quick build has no proofs, since nothing in it moves.
pub(crate) fn verify(function: &Function, has_proofs: bool) -> Result<(), String> {
    let mut reordered = function.clone();
    cfg::reorder(&mut reordered);
    ensure(reordered.order.len() == function.order.len(), || "the order of blocks is out of date".into())?;
    let mut verifier = Verifier { function, cfg: Cfg::checked(function)?, homes: SecondaryMap::new(), has_proofs };
    for &id in &function.order {
        let block = &function.blocks[id];
        block.params.iter().chain(&block.insts).try_for_each(|&value| verifier.definition(value, id))?;
        verifier.exit(id)?;
    }
    views::are_valid(function, &verifier.cfg)
}

impl Verifier<'_> {
    fn operand(&self, value: Value, need: Need, block: Block) -> Result<(), String> {
        let inst = &self.function.insts[value];
        let is_there = inst.is_constant() || self.homes[value].is_some_and(|home| self.cfg.dominates(home, block));
        ensure(is_there, || format!("{value} is used in {block}, which its definition does not dominate"))?;
        ensure(need.admits(inst.ty), || format!("{value} is used in {block} where {need:?} is needed"))
    }

    fn definition(&mut self, value: Value, block: Block) -> Result<(), String> {
        let (inst, behavior) = (&self.function.insts[value], self.function.insts[value].behavior());
        let is_new = self.homes[value].is_none() && inst.op != Op::Replaced;
        ensure(is_new, || format!("{value} is defined twice, or was replaced"))?;
        let Signature { fixed, rest, result } =
            Signature::of(inst, inst.args.first().map(|&first| self.function.insts[first].ty));
        let has_count = inst.args.len() == fixed.len() || inst.args.len() > fixed.len() && rest.is_some();
        ensure(has_count && result.admits(inst.ty), || format!("{value} has the wrong signature"))?;
        let needs = fixed.into_iter().chain(rest.into_iter().cycle());
        inst.args.iter().zip(needs).try_for_each(|(&arg, need)| self.operand(arg, need, block))?;
        let fork = match inst.op {
            Op::Resumed(_) => Some(0),
            Op::Assume => Some(1),
            Op::AssumeFinite { .. } => Some(2),
            _ => None,
        };
        let is_fork = |index: usize| self.function.insts[inst.args[index]].op == Op::Fork;
        ensure(fork.is_none_or(is_fork), || format!("{value} names no fork"))?;
        match inst.proof.expand() {
            Some(proof) => {
                self.operand(proof, Need::Exactly(Type::Proof), block)?;
                ensure(self.homes[proof] == Some(block), || format!("{value} has a proof from another block"))?;
            }
            None => ensure(!self.has_proofs || !behavior.needs_proof(), || format!("{value} needs a proof"))?,
        }
        ensure(!behavior.may(May::PANIC) || inst.frame.is_some(), || format!("{value} can panic but has no frame"))?;
        self.homes[value] = Some(block);
        is_seen_rightly_by_collector(value, inst)
    }

    fn exit(&self, id: Block) -> Result<(), String> {
        let function = self.function;
        match &function.blocks[id].exit {
            Exit::Unreachable => Ok(()),
            &Exit::Return(value) => self.operand(value, Need::like(function.returns), id),
            &Exit::Jump(target, ref args) => {
                let params = &function.blocks[target].params;
                ensure(params.len() == args.len(), || format!("{id} cannot jump to {target}"))?;
                let need = |param: Value| Need::like(function.insts[param].ty);
                params.iter().zip(args).try_for_each(|(&param, &arg)| self.operand(arg, need(param), id))
            }
            &Exit::Branch(flag, targets) => {
                self.operand(flag, Need::Exactly(Type::Flag), id)?;
                let is_owned = |&target: &Block| {
                    self.cfg.predecessors[target].len() == 1 && function.blocks[target].params.is_empty()
                };
                ensure(targets.iter().all(is_owned), || format!("{id} branches to a block that it does not own"))
            }
        }
    }
}

/// A reference comes from memory, the runtime or a jump; or from a selection, which then needs a proof.
fn is_seen_rightly_by_collector(value: Value, inst: &Inst) -> Result<(), String> {
    let is_computed = matches!(inst.behavior().gives, Gives::Bits | Gives::Length);
    ensure(inst.ty != Type::Reference || !is_computed, || format!("{value} is a reference, but is made of raw bits"))?;
    let is_hidden = inst.ty == Type::Word && !is_computed && inst.is_real() && inst.kinds.meets(MOVABLE);
    ensure(!is_hidden, || format!("{value} may be an object, but the collector cannot see it"))
}
