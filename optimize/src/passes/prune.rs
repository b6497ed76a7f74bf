//! Removes what does nothing: needless jumps, parameters with one value, and unused results.
//!
//! ```text
//! block0: v1: word = int.add v0, 1
//!     jump block1(v0)                 =>    block0: return v0
//! block1(v2: word): return v2
//! ```
//!
//! An instruction whose row does not require it shows only through its result. A parameter that only ever gets one value, or
//! itself, is that value, which then dominates it.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::cfg::Predecessors;
use crate::ir::{Block, Exit, Function, Op, Value};
use crate::{Options, Pass};

/// All that it does in one go counts as one rewrite.
pub(crate) fn prune(function: &mut Function, options: &Options) {
    // The quick build's code generator has no use for a choice here.
    if options.optimize && !options.allows(Pass::Prune) {
        return;
    }
    let predecessors = Predecessors::new(function);
    // Removing an inner loop's parameter can leave an outer loop's with one value.
    while replace_trivial_parameters(function, &predecessors) {}
    function.resolve_all();
    sweep(function, &predecessors);
    merge_chains(function, &predecessors);
}

fn replace_trivial_parameters(function: &mut Function, predecessors: &Predecessors) -> bool {
    let mut changed = false;
    for rank in 1..function.order.len() {
        let block = function.order[rank];
        'params: for index in 0..function.blocks[block].params.len() {
            let param = function.blocks[block].params[index];
            if !matches!(function.insts[param].op, Op::Parameter) {
                continue;
            }
            let mut only = None;
            for &from in &predecessors[block] {
                let arg = function.resolve(function.blocks[from].exit.args()[index]);
                if arg != param && *only.get_or_insert(arg) != arg {
                    continue 'params;
                }
            }
            function.replace(param, only.expect("a block that is reached has a way in"));
            changed = true;
        }
    }
    changed
}

/// Uses come after definitions but for the arguments of jumps back, so one walk from the end finds nearly all.
fn live_values(function: &Function, predecessors: &Predecessors) -> SecondaryMap<Value, bool> {
    let mut is_live = function.by_value::<bool>();
    // What has been found live but may have been passed already, and where each parameter is.
    let (mut pending, mut positions) = (Vec::new(), function.by_value::<(PackedOption<Block>, u32)>());
    let arguments = |block: Block, index: u32| {
        predecessors[block].iter().map(move |&from| function.blocks[from].exit.args()[index as usize])
    };
    for &id in function.order.iter().rev() {
        let block = &function.blocks[id];
        if let Exit::Branch(value, _) | Exit::Return(value) = block.exit {
            is_live[value] = true;
        }
        for &value in block.insts.iter().rev() {
            let inst = &function.insts[value];
            if is_live[value] || inst.is_required() {
                is_live[value] = true;
                inst.operands().for_each(|operand| is_live[operand] = true);
            }
        }
        for (index, &param) in (0..).zip(&block.params) {
            positions[param] = (id.into(), index);
            if is_live[param] || id == Function::ENTRY {
                is_live[param] = true;
                pending.extend(arguments(id, index));
            }
        }
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut is_live[value], true) {
                pending.extend(function.insts[value].operands());
                let (block, index) = positions[value];
                block.expand().into_iter().for_each(|block| pending.extend(arguments(block, index)));
            }
        }
    }
    is_live
}

fn sweep(function: &mut Function, predecessors: &Predecessors) {
    let is_live = live_values(function, predecessors);
    for &id in &function.order {
        function.blocks[id].insts.retain(|&value| is_live[value]);
        if function.blocks[id].params.iter().all(|&param| is_live[param]) {
            continue;
        }
        let params = function.blocks[id].params.clone();
        function.blocks[id].params.retain(|&mut param| is_live[param]);
        for &from in &predecessors[id] {
            if let Exit::Jump(_, args) = &mut function.blocks[from].exit {
                let mut params = params.iter();
                args.retain(|_| params.next().is_some_and(|&param| is_live[param]));
            }
        }
    }
}

/// Appends each block with one predecessor to it. By now such a block has no parameters.
fn merge_chains(function: &mut Function, predecessors: &Predecessors) {
    let mut is_absorbed = function.by_block::<bool>();
    for &block in &function.order {
        while let Exit::Jump(next, _) = function.blocks[block].exit
            && predecessors[next].len() == 1
        {
            let absorbed = std::mem::take(&mut function.blocks[next]);
            function.blocks[block].insts.extend(absorbed.insts);
            function.blocks[block].expectations.extend(absorbed.expectations);
            function.blocks[block].exit = absorbed.exit;
            is_absorbed[next] = true;
        }
    }
    function.order.retain(|&block| !is_absorbed[block]);
}
