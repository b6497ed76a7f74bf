//! Turns a branch whose arms only pick values into selections, which cannot be mispredicted.
//!
//! ```text
//!     branch v0, block1, block2                   v2: word = int.add v1, 1
//! block1: v2: word = int.add v1, 1          =>    v3: word = select v0, v2, v1
//!     jump block3(v2)                             jump block3(v3)
//! block2: jump block3(v1)
//! ```
//!
//! Both arms are speculated, so neither does harm or keeps a claim. The selection gives just what the merge would have,
//! and so has its claims. One of references gets a proof, since its arms may be raw bits anywhere else.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cfg::{self, Cfg};
use crate::ir::{Block, Comparison, Exit, Function, Inst, Op, Type, Value, Values};
use crate::{Options, Pass};

/// The most instructions of one arm that run in vain, and the most selections, once a branch is gone.
const ARM_LIMIT: usize = 2;
const SELECTION_LIMIT: usize = 3;

/// Gives whether it changed any branch.
pub(crate) fn select(function: &mut Function, options: &Options) -> bool {
    let mut has_changed = false;
    let clamps = clamps(function);
    for block in function.order.clone().into_iter().rev() {
        let Exit::Branch(flag, arms) = function.blocks[block].exit else { continue };
        let is_cheap = |value: Value| matches!(function.insts[value].op, Op::Int(_) | Op::FromFlag | Op::Select);
        let [first, second] = arms.map(|arm| &function.blocks[arm]);
        let (Exit::Jump(merge, if_true), Exit::Jump(other, if_false)) = (&first.exit, &second.exit) else { continue };
        let (merge, pairs) =
            (*merge, if_true.iter().copied().zip(if_false.iter().copied()).collect::<SmallVec<[_; 4]>>());
        let is_small = |&arm: &Block| {
            let mut insts = function.speculated(arm);
            !function.blocks[arm].is_cold && insts.clone().count() <= ARM_LIMIT && insts.all(is_cheap)
        };
        let differing = pairs.iter().filter(|(if_true, if_false)| if_true != if_false);
        // A machine selects between floats only for a minimum or a maximum.
        let is_selectable = |&(if_true, if_false): &(Value, Value)| {
            let compared = &function.insts[flag].args;
            function.insts[if_true].ty != Type::Float || compared.contains(&if_true) && compared.contains(&if_false)
        };
        let fits = differing.clone().count() <= SELECTION_LIMIT && differing.clone().all(is_selectable);
        let is_worthwhile = merge == *other && arms.iter().all(is_small) && fits;
        if !is_worthwhile || !arms.iter().all(|&arm| function.may_speculate_arm(arm)) || !options.allows(Pass::Select) {
            continue;
        }
        if let Some(&rare) = clamps.get(&block) {
            function.blocks[rare].is_cold = true;
            continue;
        }
        arms.into_iter().for_each(|arm| function.speculate_arm(arm, block));
        let mut args = Values::new();
        for (&param, (if_true, if_false)) in function.blocks[merge].params.clone().iter().zip(pairs) {
            let args_of_selection = Values::from_slice(&[flag, if_true, if_false]);
            let selection = Inst { op: Op::Select, args: args_of_selection, ..function.insts[param].as_parameter() };
            let selection = function.insts.push(selection);
            function.fill(block, |function, insts| function.place_with_proof(insts, selection));
            args.push(selection);
        }
        function.blocks[block].exit = Exit::Jump(merge, args);
        has_changed = true;
    }
    if has_changed {
        cfg::reorder(function);
    }
    has_changed
}

/// The blocks that test a value which is carried round their loop against a bound which is not, and the arm that each
/// takes when the value crosses it. The best object so far is such a value too, where a field of it is tested.
///
/// Such a value seldom crosses its bound, so the branch is well predicted, while a selection would lengthen the chain
/// that every iteration waits for.
fn clamps(function: &Function) -> FxHashMap<Block, Block> {
    let mut clamps = FxHashMap::default();
    let is_diamond = |&block: &Block| match function.blocks[block].exit.successors() {
        &[first, second] => function.blocks[first].exit.successors() == function.blocks[second].exit.successors(),
        _ => false,
    };
    if !function.order.iter().any(is_diamond) || !cfg::has_loop(function) {
        return clamps;
    }
    let cfg = Cfg::new(function);
    // The loop that each value is in, and whether arithmetic alone leads to it from a parameter of that loop.
    let mut places = function.by_value::<(Option<Block>, bool)>();
    for &id in &function.order {
        let (block, Some(header)) = (&function.blocks[id], cfg.loops(id).next()) else { continue };
        let carried = (Some(header), true);
        for (index, &param) in block.params.iter().enumerate() {
            let mut args = cfg.predecessors[id].iter().map(|&from| function.blocks[from].exit.args()[index]);
            places[param] = (Some(header), id == header || args.any(|arg| places[arg] == carried));
        }
        for &value in &block.insts {
            let inst = &function.insts[value];
            let is_arithmetic = matches!(inst.op, Op::Int(_) | Op::Float(_)) || inst.op.fallback().is_some();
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
