//! Turns each assumption into a branch to the loop behind its fork. It comes last, since until then passes see long blocks.
//!
//! It is no choice: if `version` made a copy, this must run.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, BlockData, Exit, Function, Inst, Op, Value, Values};
use crate::{Options, cfg};

pub(crate) fn connect(function: &mut Function, _: &Options) {
    // For each fork, the block that resumes, and which of the state its parameters are.
    let mut resumptions = FxHashMap::<Value, (Block, Vec<u32>)>::default();
    let mut exits = FxHashMap::<Values, Block>::default();
    for id in function.order.clone() {
        if let Exit::Branch(fork, [copy, resumption]) = function.blocks[id].exit
            && function.insts[fork].op == Op::Fork
        {
            function.blocks[id].insts.retain(|&value| value != fork);
            function.blocks[id].exit = Exit::Jump(copy, Values::new());
            resumptions.insert(fork, (resumption, take_state(function, resumption)));
        }
        let (insts, exit, is_cold) =
            (steps_last(function, id), function.blocks[id].exit.clone(), function.blocks[id].is_cold);
        let (mut block, expectations) = (id, std::mem::take(&mut function.blocks[id].expectations));
        for value in insts {
            let Inst { op: Op::Assume, args, .. } = function.insts[value].clone() else {
                let earlier = &mut function.blocks[block].insts;
                // A proof from before a split gives way to the one that opens the block, which implies it.
                if block != id && function.insts[value].proof.expand().is_some_and(|proof| !earlier.contains(&proof)) {
                    function.insts[value].proof = earlier[0].into();
                }
                earlier.push(value);
                continue;
            };
            let failure = *exits.entry(args[1..].into()).or_insert_with(|| {
                let (resumption, indexes) = &resumptions[&args[1]];
                let exit = Exit::Jump(*resumption, indexes.iter().map(|&index| args[2 + index as usize]).collect());
                function.blocks.push(BlockData { exit, is_cold: true, ..BlockData::default() })
            });
            let next = function.blocks.push(BlockData { is_cold, ..BlockData::default() });
            function.blocks[block].exit = Exit::Branch(args[0], [next, function.forward_to(failure)]);
            block = next;
            function.insts[value] = Inst::reached();
            function.blocks[block].insts.push(value);
        }
        (function.blocks[block].exit, function.blocks[block].expectations) = (exit, expectations);
    }
    cfg::reorder(function);
}

/// Makes parameters of the block's resumed values, and gives their indexes in the state.
fn take_state(function: &mut Function, block: Block) -> Vec<u32> {
    let mut indexes = Vec::new();
    for value in std::mem::take(&mut function.blocks[block].insts) {
        let inst = &mut function.insts[value];
        if let Op::Resumed(index) = inst.op {
            (inst.op, inst.args) = (Op::Parameter, Values::new());
            function.blocks[block].params.push(value);
            indexes.push(index);
        } else {
            function.blocks[block].insts.push(value);
        }
    }
    indexes
}

/// Takes a block's instructions, with the sums that nothing in it uses last. A counter then keeps one register.
fn steps_last(function: &mut Function, block: Block) -> Vec<Value> {
    let mut insts = std::mem::take(&mut function.blocks[block].insts);
    let is_step = |value: Value| {
        let inst = &function.insts[value];
        matches!(inst.op, Op::Int(_) | Op::Compare(_)) && !inst.behavior().needs_proof()
    };
    let mut needed = FxHashSet::<Value>::default();
    for &value in insts.iter().rev() {
        if needed.contains(&value) || !is_step(value) {
            needed.insert(value);
            needed.extend(&function.insts[value].args);
        }
    }
    insts.sort_by_key(|value| !needed.contains(value));
    insts
}
