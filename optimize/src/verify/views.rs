//! No view may be used after a write to its region, since its array may then be shorter than the view has seen it.

use cranelift_entity::SecondaryMap;

use crate::cfg::Cfg;
use crate::ir::{Block, Function, Type, Value};

/// Walks back from each use of a view to its definition, so the cost is the size of the views' live ranges.
pub(super) fn are_valid(function: &Function, cfg: &Cfg) -> Result<(), String> {
    let mut uses = Vec::new();
    for &block in &function.order {
        for (index, &user) in function.blocks[block].insts.iter().enumerate() {
            let view = function.insts[user].args.first().filter(|&&first| function.insts[first].ty == Type::View);
            uses.extend(view.map(|&view| (view, block, index)));
        }
    }
    // The last use of a view in a block covers the others.
    uses.sort_unstable_by(|left, right| right.cmp(left));
    uses.dedup_by_key(|&mut (view, block, _)| (view, block));
    let mut last_walked = SecondaryMap::<Block, Option<Value>>::new();
    for (view, block, index) in uses {
        let mut pending = vec![(block, index)];
        while let Some((block, end)) = pending.pop() {
            let outdates = |value: Value| function.insts[value].behavior().writes.meets(function.insts[view].regions);
            match function.blocks[block].insts[..end].iter().rfind(|&&value| value == view || outdates(value)) {
                Some(&found) if found == view => {}
                Some(&writer) => return Err(format!("{view} is used after `{}`", function.line(writer))),
                None => {
                    let fresh =
                        cfg.predecessors[block].iter().filter(|&&from| last_walked[from].replace(view) != Some(view));
                    pending.extend(fresh.map(|&from| (from, function.blocks[from].insts.len())));
                }
            }
        }
    }
    Ok(())
}
