//! Moves the test of an innermost loop to its bottom, and leaves a copy before the loop.
//!
//! An iteration then takes one branch less. And the copy makes the test's checks once, on the values that come from
//! outside, so that the loop need not repeat those that cannot fail again.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::branches::branch_by_way_of_new_blocks;
use super::variables::Variables;
use crate::cfg::{self, Cfg};
use crate::ir::{Block, Exit, Function, Op, Type, Value};
use crate::{Options, Pass};

/// The most instructions that are copied.
const TEST_LIMIT: usize = 12;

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
        let preheader = cfg.dominator(header).expect("a loop is entered from somewhere");
        let (copy, copies) = copy_block(function, header);
        let Exit::Jump(target, _) = &mut function.blocks[preheader].exit else { unreachable!("only jumps merge") };
        *target = copy;
        for block in [header, copy] {
            let Exit::Branch(flag, successors) = function.blocks[block].exit else { unreachable!("a test branches") };
            function.blocks[block].exit = branch_by_way_of_new_blocks(function, flag, successors);
        }
        definitions.extend(copies.into_iter().flat_map(|(old, new)| [(old, header, old), (old, copy, new)]));
    }
    cfg::reorder(function);
    let mut variables = Variables::new(function);
    definitions.into_iter().for_each(|(name, block, value)| variables.define(function, name, block, value));
    for block in function.order.clone() {
        let mut current = |function: &mut Function, arg: Value| match variables.exists(arg) {
            true => variables.latest(arg, block).unwrap_or_else(|| variables.on_entry(function, arg, block)),
            false => arg,
        };
        for value in function.blocks[block].insts.clone() {
            let args = function.insts[value].args.clone();
            function.insts[value].args = args.into_iter().map(|arg| current(function, arg)).collect();
        }
        for index in 0..function.blocks[block].exit.args().len() {
            let arg = function.blocks[block].exit.args()[index];
            function.blocks[block].exit.args_mut()[index] = current(function, arg);
        }
    }
    variables.finish(function);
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
            // Two views cannot merge.
            let home = inst.args.first().and_then(|view| view_homes.get(view)).filter(|&&home| home != id);
            home.into_iter().for_each(|&home| is_unsuitable[home] = true);
            // Next to a call, the gain is not worth the code.
            if matches!(inst.op, Op::Call(_) | Op::Attempt(_)) {
                cfg.loops(id).take(1).for_each(|header| is_unsuitable[header] = true);
            }
        }
    }
    let is_test = |&header: &Block| {
        let block = &function.blocks[header];
        let Exit::Branch(_, successors) = block.exit else { return false };
        let stays = successors.map(|successor| cfg.loops(successor).next() == Some(header));
        let ways_in = cfg.predecessors[header].iter().filter(|&&from| !cfg.is_back_edge(from, header)).count();
        stays[0] != stays[1] && ways_in == 1 && block.insts.len() <= TEST_LIMIT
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
        inst.args.iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
        let copy = function.insts.push(inst);
        copies.insert(std::mem::replace(value, copy), copy);
    }
    block.exit.args_mut().iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
    (function.blocks.push(block), copies)
}
