//! Sends a predecessor past a test whose outcome it knows.
//!
//! An inlined function that returns a logical, or null for "none", ends in a merge that its caller tests at once.
//!
//! ```text
//! block1: jump block3(null)                         block1: jump block5
//! block3(v1: word):                           =>
//!     v2: flag = is.null.null|number v1
//!     branch v2, block5, block4
//! ```
//!
//! The predecessor runs its own copy of the test, with its arguments for the parameters, just where the test would have
//! run. It goes straight on only to a successor under which nothing uses the merge's values.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::fold;
use crate::cfg::{self, Cfg};
use crate::ir::{Block, BlockData, Exit, Function, Op, Value, Values};
use crate::{Options, Pass};

/// The most instructions that are copied into a predecessor.
const TEST_LIMIT: usize = 4;

/// Gives whether it changed anything.
pub(crate) fn thread(function: &mut Function, options: &Options) -> bool {
    let is_test = |&value: &Value| {
        matches!(function.insts[value].op, Op::Is(..) | Op::Truthy { .. } | Op::IsFinite | Op::Not | Op::Compare(_))
    };
    let only_tests = |&id: &Block| {
        let BlockData { params, insts, exit, .. } = &function.blocks[id];
        !params.is_empty() && matches!(exit, Exit::Branch(..)) && insts.len() <= TEST_LIMIT && insts.iter().all(is_test)
    };
    let mut tests: Vec<Block> = function.order[1..].iter().copied().filter(only_tests).collect();
    if tests.is_empty() {
        return false;
    }
    let cfg = Cfg::new(function);
    tests.retain(|&id| cfg.predecessors[id].len() > 1 && !cfg.is_header(id));
    if tests.is_empty() {
        return false;
    }
    let mut homes = function.by_value::<Option<Block>>();
    for &id in &tests {
        let BlockData { params, insts, .. } = &function.blocks[id];
        params.iter().chain(insts).for_each(|&value| homes[value] = Some(id));
    }
    // Which of each test's successors lead to a use of its values. A predecessor cannot jump straight to those.
    let mut needs = SecondaryMap::<Block, [bool; 2]>::new();
    for &id in &function.order {
        for test in function.uses(id).filter_map(|value| homes[value]).filter(|&test| test != id) {
            let successors = function.blocks[test].exit.successors();
            (0..2).for_each(|side| needs[test][side] |= !cfg.dominates(successors[1 - side], id));
        }
    }
    let mut has_changed = false;
    for test in tests {
        let Exit::Branch(_, successors) = function.blocks[test].exit else { continue };
        let mut is_threaded = false;
        for &from in &cfg.predecessors[test] {
            let Some((flag, copies)) = copy_test(function, test, from) else { continue };
            let exit = match function.bits(flag).map(|truth| usize::from(truth == 0)) {
                Some(side) if !needs[test][side] && options.allows(Pass::Thread) => {
                    Exit::Jump(successors[side], Values::new())
                }
                None if needs[test] == [false; 2] && options.allows(Pass::Thread) => {
                    function.branch_to_shared(flag, successors)
                }
                _ => continue,
            };
            function.blocks[from].insts.extend(copies);
            function.blocks[from].exit = exit;
            is_threaded = true;
        }
        has_changed |= is_threaded;
        if is_threaded {
            function.blocks[test].exit = function.branch_to_shared(function.blocks[test].exit.args()[0], successors);
        }
    }
    if has_changed {
        cfg::reorder(function);
    }
    has_changed
}

/// The test's flag as a predecessor sees it, and the new instructions that compute it; if anything folds.
fn copy_test(function: &mut Function, test: Block, from: Block) -> Option<(Value, Values)> {
    let BlockData { params, insts, exit, .. } = function.blocks[test].clone();
    let mut copies: FxHashMap<Value, Value> =
        params.into_iter().zip(function.blocks[from].exit.args().iter().copied()).collect();
    let mut placed = Values::new();
    for &value in &insts {
        let mut inst = function.insts[value].clone();
        inst.map_operands(|arg| *copies.get(&arg).unwrap_or(&arg));
        let copy = function.insts.push(inst);
        let folded = fold::rewrite(function, copy);
        placed.extend(folded.is_none().then_some(copy));
        copies.insert(value, folded.unwrap_or(copy));
    }
    let flag = *copies.get(&exit.args()[0])?;
    (placed.len() < insts.len()).then_some((flag, placed))
}
