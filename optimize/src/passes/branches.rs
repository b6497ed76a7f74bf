//! Rewrites that remove branches: jumping past one whose outcome is known, and selecting in place of a small one.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{fold, is_speculable, speculate};
use crate::cfg::{self, Cfg};
use crate::ir::{Block, BlockData, Comparison, Exit, Function, Inst, Op, Type, Value, Values};
use crate::{Options, Pass};

/// The most instructions that are copied into a predecessor.
const TEST_LIMIT: usize = 4;
/// The most instructions of one arm that run in vain, and the most selections, once a branch is gone.
const ARM_LIMIT: usize = 2;
const SELECTION_LIMIT: usize = 3;

/// An inlined function that returns a logical, or null for "none", ends in a merge that its caller tests at once.
/// This sends each predecessor straight to where the test would. Gives whether it changed anything.
pub(crate) fn thread(function: &mut Function, options: &Options) -> bool {
    let cfg = Cfg::new(function);
    let is_test = |&value: &Value| {
        matches!(function.insts[value].op, Op::Is(..) | Op::Truthy(..) | Op::IsFinite | Op::Not | Op::Compare(_))
    };
    let mut tests = Vec::new();
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    for &id in &function.order {
        let block = &function.blocks[id];
        let is_merge = !block.params.is_empty() && cfg.predecessors[id].len() > 1 && !cfg.is_header(id);
        if is_merge
            && matches!(block.exit, Exit::Branch(..))
            && block.insts.len() <= TEST_LIMIT
            && block.insts.iter().all(is_test)
        {
            tests.push(id);
            block.params.iter().chain(&block.insts).for_each(|&value| homes[value] = Some(id));
        }
    }
    if tests.is_empty() {
        return false;
    }
    // Which of each test's successors lead to a use of its values. A predecessor cannot jump straight to those.
    let mut needs = SecondaryMap::<Block, [bool; 2]>::new();
    for &id in &function.order {
        let block = &function.blocks[id];
        let uses = block.insts.iter().flat_map(|&value| &function.insts[value].args).chain(block.exit.args());
        for test in uses.filter_map(|&value| homes[value]).filter(|&test| test != id) {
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
                    branch_by_way_of_new_blocks(function, flag, successors)
                }
                _ => continue,
            };
            function.blocks[from].insts.extend(copies);
            function.blocks[from].exit = exit;
            is_threaded = true;
        }
        has_changed |= is_threaded;
        if is_threaded {
            function.blocks[test].exit =
                branch_by_way_of_new_blocks(function, function.blocks[test].exit.args()[0], successors);
        }
    }
    cfg::reorder(function);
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
        inst.args.iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
        let copy = function.insts.push(inst);
        let folded = fold::fold(function, copy);
        placed.extend(folded.is_none().then_some(copy));
        copies.insert(value, folded.unwrap_or(copy));
    }
    let flag = *copies.get(&exit.args()[0])?;
    (placed.len() < insts.len()).then_some((flag, placed))
}

/// A branch must own its successors, so it reaches shared ones through empty blocks.
pub(super) fn branch_by_way_of_new_blocks(function: &mut Function, flag: Value, successors: [Block; 2]) -> Exit {
    Exit::Branch(flag, successors.map(|target| function.forward_to(target)))
}

/// The blocks that test a value which is carried round their loop against a bound which is not, and the arm that each
/// takes when the value crosses it. The best object so far is such a value too, where a field of it is tested.
///
/// Such a value seldom crosses its bound, so the branch is well predicted, while a selection would lengthen the chain
/// that every iteration waits for.
fn clamps(function: &Function) -> FxHashMap<Block, Block> {
    let mut clamps = FxHashMap::default();
    let cfg = Cfg::new(function);
    // The loop that each value is in, and whether arithmetic alone leads to it from a parameter of that loop.
    let mut places = SecondaryMap::<Value, (Option<Block>, bool)>::with_capacity(function.insts.len());
    for &id in &function.order {
        let (block, Some(header)) = (&function.blocks[id], cfg.loops(id).next()) else { continue };
        let carried = (Some(header), true);
        for (index, &param) in block.params.iter().enumerate() {
            let mut args = cfg.predecessors[id].iter().map(|&from| function.blocks[from].exit.args()[index]);
            places[param] = (Some(header), id == header || args.any(|arg| places[arg] == carried));
        }
        for &value in &block.insts {
            let inst = &function.insts[value];
            let is_arithmetic = matches!(inst.op, Op::Int(_) | Op::Float(_) | Op::Fallback(_));
            places[value] = (Some(header), is_arithmetic && inst.args.iter().any(|&arg| places[arg] == carried));
        }
        if let Exit::Branch(flag, arms) = block.exit
            && let (Op::Compare(Comparison::Less | Comparison::LessEqual), &[left, right]) =
                (function.insts[flag].op, &function.insts[flag].args[..])
            && let Some(value) = [(left, right), (right, left)].into_iter().find_map(|(value, bound)| {
                let Inst { op, ref args, .. } = function.insts[value];
                let is_field = matches!(op, Op::Load { .. }) && places[args[0]] == carried;
                let is_bounded = places[value] == carried && places[bound].0 != Some(header);
                is_field.then(|| args[0]).or(is_bounded.then_some(value))
            })
            && let Some(usual) = arms.iter().position(|&arm| function.blocks[arm].exit.args().contains(&value))
        {
            clamps.insert(id, arms[1 - usual]);
        }
    }
    clamps
}

/// Turns each branch whose arms only pick values into selections, which cannot be mispredicted. Gives whether there
/// was any.
pub(crate) fn select(function: &mut Function, options: &Options) -> bool {
    let mut has_changed = false;
    let clamps = clamps(function);
    for block in function.order.clone().into_iter().rev() {
        let Exit::Branch(flag, arms) = function.blocks[block].exit else { continue };
        let is_cheap = |&value: &Value| {
            let inst = &function.insts[value];
            matches!(inst.op, Op::Int(_) | Op::FromFlag | Op::Select) && is_speculable(function, inst)
        };
        let [first, second] = arms.map(|arm| &function.blocks[arm]);
        let (Exit::Jump(merge, if_true), Exit::Jump(other, if_false)) = (&first.exit, &second.exit) else { continue };
        let (merge, pairs) =
            (*merge, if_true.iter().copied().zip(if_false.iter().copied()).collect::<SmallVec<[_; 4]>>());
        let is_small = |arm: &BlockData| !arm.is_cold && arm.insts.len() <= ARM_LIMIT && arm.insts.iter().all(is_cheap);
        let differing = pairs.iter().filter(|(if_true, if_false)| if_true != if_false);
        // A machine selects between floats only for a minimum or a maximum.
        let is_selectable = |&(if_true, if_false): &(Value, Value)| {
            let compared = &function.insts[flag].args;
            function.insts[if_true].ty != Type::Float || compared.contains(&if_true) && compared.contains(&if_false)
        };
        let fits = differing.clone().count() <= SELECTION_LIMIT && differing.clone().all(is_selectable);
        if merge != *other || !is_small(first) || !is_small(second) || !fits || !options.allows(Pass::Select) {
            continue;
        }
        if let Some(&rare) = clamps.get(&block) {
            function.blocks[rare].is_cold = true;
            continue;
        }
        arms.into_iter().for_each(|arm| speculate(function, arm, block));
        let mut args = Values::new();
        for (&param, (if_true, if_false)) in function.blocks[merge].params.clone().iter().zip(pairs) {
            let Inst { ty, kinds, words, .. } = function.insts[param];
            let selection =
                function.insts.push(Inst { kinds, words, ..Inst::new(Op::Select, ty, &[flag, if_true, if_false]) });
            function.blocks[block].insts.push(selection);
            args.push(selection);
        }
        function.blocks[block].exit = Exit::Jump(merge, args);
        has_changed = true;
    }
    cfg::reorder(function);
    has_changed
}
