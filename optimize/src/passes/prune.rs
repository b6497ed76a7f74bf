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

use crate::cfg::{self, Predecessors};
use crate::ir::{Block, Exit, Function, Op};
use crate::{Options, Pass};

/// All that it does in one go counts as one rewrite.
pub(crate) fn prune(function: &mut Function, options: &Options) {
    cfg::reorder(function);
    // The quick build's code generator has no use for a choice here.
    if options.optimize && !options.allows(Pass::Prune) {
        return;
    }
    let predecessors = cfg::predecessors(function);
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
            if function.insts[param].op != Op::Parameter {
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

fn sweep(function: &mut Function, predecessors: &Predecessors) {
    let mut positions = function.by_value::<Option<(Block, u32)>>();
    let mut pending = function.blocks[Function::ENTRY].params.to_vec();
    for &id in &function.order {
        let block = &function.blocks[id];
        (0..).zip(&block.params).for_each(|(index, &param)| positions[param] = Some((id, index)));
        pending.extend(block.insts.iter().filter(|&&value| function.insts[value].is_required()));
        if !matches!(block.exit, Exit::Jump(..)) {
            pending.extend(block.exit.args());
        }
    }
    let mut is_live = function.by_value::<bool>();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_live[value], true) {
            pending.extend(function.insts[value].operands());
            if let Some((block, index)) = positions[value] {
                pending
                    .extend(predecessors[block].iter().map(|&from| function.blocks[from].exit.args()[index as usize]));
            }
        }
    }
    for &id in &function.order {
        function.blocks[id].insts.retain(|&value| is_live[value]);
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
    let mut has_merged = false;
    for &block in &function.order {
        while let Exit::Jump(next, _) = function.blocks[block].exit
            && predecessors[next].len() == 1
        {
            let absorbed = std::mem::take(&mut function.blocks[next]);
            function.blocks[block].insts.extend(absorbed.insts);
            function.blocks[block].expectations.extend(absorbed.expectations);
            function.blocks[block].exit = absorbed.exit;
            has_merged = true;
        }
    }
    if has_merged {
        cfg::reorder(function);
    }
}
