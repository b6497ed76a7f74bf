//! Moves the test of an innermost loop to its bottom, and leaves a copy before the loop.
//!
//! ```text
//! while (test) body    =>    if (test) do body while (test)
//! ```
//!
//! An iteration then takes one branch less. And the copy makes the test's checks once, on the values that come from
//! outside, so that the loop need not repeat those that cannot fail again.
//!
//! Every path runs the same instructions in the same order as before: only the first visit to the header goes to its copy.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::ir::{Block, Exit, Function, Op, Type, Value};
use crate::variables::merge_copies;
use crate::{Options, Pass};

/// The most instructions that are copied.
const TEST_LIMIT: usize = 12;
/// The most values that a loop may carry. Each is copied too, and its uses are traced back through the whole loop.
const STATE_LIMIT: usize = 64;

/// Gives whether it rotated any loop.
pub(crate) fn rotate(function: &mut Function, options: &Options) -> bool {
    let cfg = Cfg::new(function);
    let mut definitions = Vec::new();
    let mut headers = candidates(function, &cfg);
    headers.retain(|_| options.allows(Pass::Rotate));
    if headers.is_empty() {
        return false;
    }
    for header in headers {
        let preheader = cfg.preheader(function, header).expect("a candidate has one way in");
        let (copy, copies) = copy_block(function, header);
        let Exit::Jump(target, _) = &mut function.blocks[preheader].exit else { unreachable!("only jumps merge") };
        *target = copy;
        for block in [header, copy] {
            let Exit::Branch(flag, successors) = function.blocks[block].exit else { unreachable!("a test branches") };
            function.blocks[block].exit = function.branch_to_shared(flag, successors);
        }
        definitions.extend(copies.into_iter().flat_map(|(old, new)| [(old, header, old), (old, copy, new)]));
    }
    merge_copies(function, definitions);
    true
}

fn candidates(function: &Function, cfg: &Cfg) -> Vec<Block> {
    let mut is_unsuitable = SecondaryMap::<Block, bool>::new();
    let mut view_homes = FxHashMap::default();
    for &id in &function.order {
        let block = &function.blocks[id];
        cfg.loops(id).skip(1).take(1).for_each(|outer| is_unsuitable[outer] = true);
        for &value in &block.insts {
            let inst = &function.insts[value];
            if inst.ty == Type::View {
                view_homes.insert(value, id);
            }
            is_unsuitable[id] |= !Function::may_copy(inst);
            // Two views cannot merge.
            let home = inst.args.first().and_then(|view| view_homes.get(view)).filter(|&&home| home != id);
            home.into_iter().for_each(|&home| is_unsuitable[home] = true);
            // Next to a call, the gain is not worth the code.
            if inst.op.is_call() {
                cfg.loops(id).take(1).for_each(|header| is_unsuitable[header] = true);
            }
        }
    }
    // What an optimistic copy falls back on seldom runs.
    for &id in &function.order {
        if let Exit::Branch(flag, [_, resumption]) = function.blocks[id].exit
            && function.insts[flag].op == Op::Fork
        {
            function.blocks[resumption].exit.successors().iter().for_each(|&header| is_unsuitable[header] = true);
        }
    }
    let is_test = |&header: &Block| {
        let block = &function.blocks[header];
        let Exit::Branch(_, successors) = block.exit else { return false };
        let stays = successors.map(|successor| cfg.loops(successor).next() == Some(header));
        let ways_in = cfg.predecessors[header].iter().filter(|&&from| !cfg.is_back_edge(from, header)).count();
        let is_at_bottom = successors
            .iter()
            .any(|&next| function.blocks[next].insts.is_empty() && function.blocks[next].exit.successors() == [header]);
        let is_small = block.params.len() <= STATE_LIMIT && function.working(header).count() <= TEST_LIMIT;
        stays[0] != stays[1] && !is_at_bottom && ways_in == 1 && is_small
    };
    function
        .order
        .iter()
        .copied()
        .filter(|&block| cfg.is_header(block) && !is_unsuitable[block])
        .filter(is_test)
        .collect()
}

/// The new block, and the copy of each value that the old one defines.
fn copy_block(function: &mut Function, old: Block) -> (Block, FxHashMap<Value, Value>) {
    let mut block = function.blocks[old].clone();
    let mut copies = FxHashMap::default();
    for value in block.params.iter_mut().chain(&mut block.insts) {
        let mut inst = function.insts[*value].clone();
        inst.map_operands(|arg| *copies.get(&arg).unwrap_or(&arg));
        let copy = function.derive(*value, inst);
        copies.insert(std::mem::replace(value, copy), copy);
    }
    block.exit.args_mut().iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
    let new = function.blocks.push(block);
    function.map_expectations(new, |_, leaf| Some(*copies.get(&leaf).unwrap_or(&leaf)));
    (new, copies)
}
