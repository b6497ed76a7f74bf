//! The IR verifier. It guarantees that:
//!
//! - the order holds every block that can be reached;
//! - every value is defined once, and its definition dominates its uses;
//! - every argument, jump and return has the type that it needs;
//! - a branch's successors have no other predecessor and no parameters;
//! - every back edge goes to a dominator;
//! - whatever can panic says where.

use cranelift_entity::SecondaryMap;
use pit_abi::natives::Effects;
use pit_abi::object::Elements;

use crate::cfg::{self, Cfg};
use crate::ir::{Block, Exit, Function, Inst, Op, Type, Value};

/// What an argument must be.
#[derive(Clone, Copy, Debug)]
enum Need {
    Word,
    Exactly(Type),
    /// Anything that a slow path can box.
    Boxable,
}

impl Need {
    fn like(ty: Type) -> Self {
        if ty.is_word() { Self::Word } else { Self::Exactly(ty) }
    }

    fn admits(self, ty: Type) -> bool {
        match self {
            Self::Word => ty.is_word(),
            Self::Exactly(needed) => ty == needed,
            Self::Boxable => !matches!(ty, Type::Unit | Type::View),
        }
    }
}

/// What the argument at an index must be.
fn need(function: &Function, inst: &Inst, index: usize) -> Need {
    let element = |elements| if elements == Elements::Float { Need::Exactly(Type::Float) } else { Need::Word };
    match (inst.op, index) {
        (Op::Not | Op::Both | Op::Together | Op::FromFlag, _) | (Op::Select | Op::Fallback(_) | Op::Guard(_), 0) => {
            Need::Exactly(Type::Flag)
        }
        (Op::Finite { .. }, 2..) => Need::Boxable,
        (Op::SetElement { .. }, 3) | (Op::Push(_), 2) | (Op::Assume, 0 | 1) | (Op::Resumed(_), _) => {
            Need::Exactly(Type::Flag)
        }
        (
            Op::Float(_) | Op::IsFinite | Op::FloatToInt | Op::FromFloat { .. } | Op::Finite { .. } | Op::Replay { .. },
            _,
        ) => Need::Exactly(Type::Float),
        (Op::Compare(_), _) => Need::like(function.insts[inst.args[0]].ty),
        (Op::Select, _) | (Op::Fallback(_), 1) => Need::like(inst.ty),
        (Op::Assume | Op::Fork { .. }, _) => Need::Boxable,
        (Op::Length | Op::InRange | Op::Push(_) | Op::Element(..) | Op::SetElement { .. }, 0) => {
            Need::Exactly(Type::View)
        }
        (Op::SetElement { elements, .. }, 2) | (Op::Push(elements), 1) | (Op::NewArray(elements, _), _) => {
            element(elements)
        }
        (Op::Fallback(_) | Op::Guard(_) | Op::New { .. } | Op::Call(_) | Op::Attempt(_), _) | (Op::Store { .. }, 1) => {
            Need::Boxable
        }
        _ => Need::Word,
    }
}

pub(crate) fn verify(function: &Function) -> Result<(), String> {
    let mut reordered = function.clone();
    cfg::reorder(&mut reordered);
    if reordered.order.len() != function.order.len() {
        return Err("the order of blocks is out of date".into());
    }
    let cfg = Cfg::new(function);
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    for &id in &function.order {
        let block = &function.blocks[id];
        let check_use = |homes: &SecondaryMap<Value, Option<Block>>, value: Value, need: Need| {
            let inst = &function.insts[value];
            if !inst.is_constant() && !homes[value].is_some_and(|home| cfg.dominates(home, id)) {
                return Err(format!("{value} is used in {id}, which its definition does not dominate"));
            }
            if need.admits(inst.ty) { Ok(()) } else { Err(format!("{value} is used in {id} where {need:?} is needed")) }
        };
        for &value in block.params.iter().chain(&block.insts) {
            let inst = &function.insts[value];
            (0..).zip(&inst.args).try_for_each(|(index, &arg)| check_use(&homes, arg, need(function, inst, index)))?;
            if homes[value].replace(id).is_some() || inst.op == Op::Replaced {
                return Err(format!("{value} is defined twice, or was replaced"));
            }
            if inst.effects.has(Effects::PANICS) && inst.frame.is_none() {
                return Err(format!("{value} can panic but has no frame"));
            }
        }
        match &block.exit {
            Exit::Unreachable => {}
            &Exit::Return(value) => check_use(&homes, value, Need::like(function.returns))?,
            Exit::Jump(target, args) => {
                let params = &function.blocks[*target].params;
                if params.len() != args.len() || cfg.is_back_edge(id, *target) && !cfg.dominates(*target, id) {
                    return Err(format!("{id} cannot jump to {target}"));
                }
                params
                    .iter()
                    .zip(args)
                    .try_for_each(|(&param, &arg)| check_use(&homes, arg, Need::like(function.insts[param].ty)))?;
            }
            &Exit::Branch(flag, targets) => {
                check_use(&homes, flag, Need::Exactly(Type::Flag))?;
                if targets
                    .iter()
                    .any(|&target| cfg.predecessors[target].len() != 1 || !function.blocks[target].params.is_empty())
                {
                    return Err(format!("{id} branches to a block that it does not own"));
                }
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
