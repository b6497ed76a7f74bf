//! Removes branches on the data that a loop goes through, which a processor has no way to predict.

use pit_abi::Kinds;
use pit_abi::object::Elements;

use super::{is_speculable, speculate};
use crate::cfg::{self, Cfg};
use crate::ir::{Block, Comparison, Exit, Function, Inst, Op, Type, Value};
use crate::{Options, Pass};

/// The most instructions that run in vain to make a later test along with an earlier one.
const TEST_LIMIT: usize = 20;
/// How many instructions back a test may be from the element that it depends on.
const DEPTH: u32 = 4;

/// Gives whether it removed any branch.
pub(crate) fn straighten(function: &mut Function, options: &Options) -> bool {
    let reads_elements = function.placed().any(|value| matches!(function.insts[value].op, Op::Element(..)));
    if !reads_elements {
        return false;
    }
    let (cfg, mut has_changed) = (Cfg::new(function), false);
    for block in function.order.clone().into_iter().rev().filter(|&block| cfg.loops(block).next().is_some()) {
        let Exit::Branch(flag, targets) = function.blocks[block].exit else { continue };
        has_changed |= (0..2).any(|side| {
            let fork = Fork { block, flag, side, arm: targets[side], other: targets[1 - side] };
            join_tests(function, options, fork).or_else(|| push_if(function, options, fork)).is_some()
        });
    }
    cfg::reorder(function);
    has_changed
}

/// A branch, seen from one of its arms.
#[derive(Clone, Copy)]
struct Fork {
    block: Block,
    flag: Value,
    /// Which of the successors the arm is.
    side: usize,
    arm: Block,
    other: Block,
}

/// The jump that ends a run of empty blocks.
fn destination(function: &Function, mut block: Block) -> Option<Exit> {
    loop {
        let exit @ Exit::Jump(next, _) = &function.blocks[block].exit else { return None };
        let following = &function.blocks[*next];
        let is_empty = following.params.is_empty() && following.insts.is_empty();
        if !is_empty || *next == block || !matches!(following.exit, Exit::Jump(beyond, _) if beyond != *next) {
            return Some(exit.clone());
        }
        block = *next;
    }
}

fn skips_to(function: &Function, block: Block) -> Option<Exit> {
    destination(function, block).filter(|_| function.blocks[block].insts.is_empty())
}

/// The flag under which a branch takes its successor at this side.
fn taken(function: &mut Function, block: Block, flag: Value, side: usize) -> Value {
    if side == 0 { flag } else { append(function, block, Op::Not, &[flag]) }
}

fn append(function: &mut Function, block: Block, op: Op, args: &[Value]) -> Value {
    let value = function.insts.push(Inst::new(op, Type::Flag, args));
    function.blocks[block].insts.push(value);
    value
}

/// Whether a flag tests nothing but elements of arrays of logicals.
fn tests_marks(function: &Function, flag: Value) -> bool {
    let inst = &function.insts[flag];
    match inst.op {
        Op::Not | Op::Together => inst.args.iter().all(|&part| tests_marks(function, part)),
        Op::Compare(Comparison::Equal) => matches!(function.insts[inst.args[0]].op, Op::Element(Elements::Logical, _)),
        _ => false,
    }
}

/// `a[i] && b[j]`: one branch on both tests is wrong less often than a branch on each.
fn join_tests(function: &mut Function, options: &Options, fork: Fork) -> Option<()> {
    let arm = &function.blocks[fork.arm];
    let Exit::Branch(second, targets) = arm.exit else { return None };
    let is_cheap =
        arm.insts.len() <= TEST_LIMIT && arm.insts.iter().all(|&it| is_speculable(function, &function.insts[it]));
    if !is_cheap || !tests_marks(function, fork.flag) || !tests_marks(function, second) {
        return None;
    }
    let failure = skips_to(function, fork.other)?;
    let side = (0..2).find(|side| skips_to(function, targets[1 - side]).as_ref() == Some(&failure))?;
    options.allows(Pass::Select).then_some(())?;
    speculate(function, fork.arm, fork.block);
    let flags = [taken(function, fork.block, fork.flag, fork.side), taken(function, fork.block, second, side)];
    let both = append(function, fork.block, Op::Together, &flags);
    function.blocks[fork.block].exit = Exit::Branch(both, [targets[side], fork.other]);
    Some(())
}

fn depends_on_element(function: &Function, value: Value, depth: u32) -> bool {
    let inst = &function.insts[value];
    matches!(inst.op, Op::Element(..))
        || depth > 0 && inst.args.iter().any(|&arg| depends_on_element(function, arg, depth - 1))
}

/// A filter: it stores every element, and lengthens the array only for those that pass.
fn push_if(function: &mut Function, options: &Options, fork: Fork) -> Option<()> {
    let [push] = function.blocks[fork.arm].insts[..] else { return None };
    let Inst { op: Op::Push(_), ref args, .. } = function.insts[push] else { return None };
    let is_filter = args.len() == 2
        && function.insts[function.insts[args[0]].args[0]].kinds == Kinds::ARRAY
        && depends_on_element(function, fork.flag, DEPTH);
    let merge = destination(function, fork.arm).filter(|_| is_filter)?;
    (skips_to(function, fork.other)? == merge && options.allows(Pass::Select)).then_some(())?;
    let flag = taken(function, fork.block, fork.flag, fork.side);
    function.insts[push].args.push(flag);
    function.blocks[fork.block].insts.push(push);
    function.blocks[fork.block].exit = merge;
    Some(())
}
