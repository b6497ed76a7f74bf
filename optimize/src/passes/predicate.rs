//! Removes branches on the data that a loop goes through, which a processor has no way to predict.
//!
//! ```text
//!     branch v0, block1, block2
//! block1: push.any v1, v2 @element1    =>    push_if.any v1, v2, v0 @element1
//!     jump block2
//! ```
//!
//! A conditional push does nothing that shows if its flag is false. Of two tests that become one, the second is speculated,
//! and counts only if the first is true; both failures led to the same place, with the same values.

use pit_abi::Kinds;

use crate::cfg::{self, Cfg};
use crate::ir::{Block, Exit, Function, Inst, Op, Type, Value};
use crate::{Options, Pass};

/// The most instructions that run in vain to make a later test along with an earlier one.
const TEST_LIMIT: usize = 20;
/// How many instructions back a test may be from the element that it depends on.
const DEPTH: u32 = 4;

/// Gives whether it removed any branch.
pub(crate) fn predicate(function: &mut Function, options: &Options) -> bool {
    let reads_elements = function.placed().any(|value| matches!(function.insts[value].op, Op::Element(..)));
    if !reads_elements || !cfg::has_loop(function) {
        return false;
    }
    let (cfg, mut has_changed) = (Cfg::new(function), false);
    for block in function.order.clone().into_iter().rev().filter(|&block| cfg.loops(block).next().is_some()) {
        let Exit::Branch(flag, targets) = function.blocks[block].exit else { continue };
        has_changed |= (0..2).any(|side| {
            let fork = Fork { block, flag, side, arm: targets[side], other: targets[1 - side] };
            join_tests(function, &cfg, options, fork).or_else(|| push_if(function, &cfg, options, fork)).is_some()
        });
    }
    if has_changed {
        cfg::reorder(function);
    }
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

/// A block, and the empty ones that it jumps through. They stop before a loop's header, since a jump past that would give
/// the loop a second way in.
fn empty_run(function: &Function, cfg: &Cfg, first: Block) -> impl Iterator<Item = Block> {
    std::iter::successors(Some(first), |&block| {
        let Exit::Jump(next, _) = function.blocks[block].exit else { return None };
        let following = &function.blocks[next];
        let is_empty = following.params.is_empty() && following.insts.is_empty();
        (is_empty && !cfg.is_header(next) && matches!(following.exit, Exit::Jump(..))).then_some(next)
    })
}

/// The jump that ends such a run.
fn destination<'ir>(function: &'ir Function, cfg: &Cfg, block: Block) -> Option<&'ir Exit> {
    Some(&function.blocks[empty_run(function, cfg, block).last()?].exit).filter(|exit| matches!(exit, Exit::Jump(..)))
}

fn skips_to<'ir>(function: &'ir Function, cfg: &Cfg, block: Block) -> Option<&'ir Exit> {
    destination(function, cfg, block).filter(|_| function.blocks[block].insts.is_empty())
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

/// `a[i] && b[j]`: one branch on both tests is wrong less often than a branch on each.
fn join_tests(function: &mut Function, cfg: &Cfg, options: &Options, fork: Fork) -> Option<()> {
    let Exit::Branch(second, targets) = function.blocks[fork.arm].exit else { return None };
    let is_cheap = function.speculated(fork.arm).count() <= TEST_LIMIT;
    if !is_cheap || ![fork.flag, second].iter().all(|&flag| depends_on_element(function, flag, DEPTH)) {
        return None;
    }
    let failure = skips_to(function, cfg, fork.other)?;
    let side = (0..2).find(|side| skips_to(function, cfg, targets[1 - side]) == Some(failure))?;
    (function.may_speculate_arm(fork.arm) && options.allows(Pass::Predicate)).then_some(())?;
    function.speculate_arm(fork.arm, fork.block);
    // What held on the way from the first failure need not hold after the second, which now goes that way too.
    function.move_expectations(fork.other, fork.block);
    for block in Vec::from_iter(empty_run(function, cfg, fork.other)) {
        function.blocks[block].expectations.clear();
    }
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
fn push_if(function: &mut Function, cfg: &Cfg, options: &Options, fork: Fork) -> Option<()> {
    let [push] = function.blocks[fork.arm].insts[..] else { return None };
    let Inst { op: Op::Push(elements), ref args, .. } = function.insts[push] else { return None };
    let is_filter = function.is_subject(&function.insts[push], function.insts[args[0]].args[0], Kinds::ARRAY)
        && depends_on_element(function, fork.flag, DEPTH);
    let merge = destination(function, cfg, fork.arm).filter(|_| is_filter)?.clone();
    (*skips_to(function, cfg, fork.other)? == merge && options.allows(Pass::Predicate)).then_some(())?;
    let flag = taken(function, fork.block, fork.flag, fork.side);
    function.move_expectations(fork.arm, fork.block);
    function.insts[push].op = Op::PushIf(elements);
    function.insts[push].args.push(flag);
    function.blocks[fork.block].insts.push(push);
    function.blocks[fork.block].exit = merge;
    Some(())
}
