//! Makes one text of nested templates and sums of texts, and none of the texts in between.

use cranelift_entity::SecondaryMap;
use pit_abi::helpers::Helper;
use pit_abi::natives::Effects;
use pit_abi::{Kinds, Native};

use crate::cfg::Cfg;
use crate::ir::{Block, Function, Inst, Op, Routine, Value, Values};
use crate::{Options, Pass};

/// The most parts that are joined at once.
const PART_LIMIT: usize = 24;

fn is_join(inst: &Inst) -> bool {
    match inst.op {
        Op::Spread(helper, _) => helper == Helper::Template,
        // Only a sum of two texts cannot panic.
        Op::Routine(Routine::Native(Native::Add | Native::Display)) => inst.effects == Effects::ALLOCATES,
        _ => false,
    }
}

/// Gives whether it joined any.
pub(crate) fn join(function: &mut Function, options: &Options) -> bool {
    if function.placed().filter(|&value| is_join(&function.insts[value])).nth(1).is_none() {
        return false;
    }
    let (cfg, mut uses) = (Cfg::new(function), SecondaryMap::<Value, u32>::with_capacity(function.insts.len()));
    for block in function.order.iter().map(|&block| &function.blocks[block]) {
        let args = block.insts.iter().flat_map(|&value| &function.insts[value].args);
        args.chain(block.exit.args()).for_each(|&arg| uses[arg] += 1);
    }
    // For each join that could be made later, its loop.
    let mut movable = SecondaryMap::<Value, Option<Option<Block>>>::new();
    let mut has_changed = false;
    for &block in &function.order {
        let home = cfg.loops(block).next();
        for &value in &function.blocks[block].insts {
            if !is_join(&function.insts[value]) {
                continue;
            }
            let (parts, mut flat) = (function.insts[value].args.clone(), Values::new());
            for &part in &parts {
                let inner = &function.insts[part].args;
                let fits = movable[part] == Some(home) && flat.len() + inner.len() + parts.len() <= PART_LIMIT;
                flat.extend_from_slice(if fits && options.allows(Pass::Join) {
                    inner
                } else {
                    std::slice::from_ref(&part)
                });
            }
            // The display form of a container can change.
            let changing = Kinds::ARRAY | Kinds::RECORD | Kinds::BLOB;
            let is_sum = function.insts[value].op == Op::Routine(Routine::Native(Native::Add));
            let is_settled =
                |part: &Value| is_sum && parts.contains(part) || !function.insts[*part].kinds.meets(changing);
            movable[value] = (uses[value] == 1 && flat.iter().all(is_settled)).then_some(home);
            if flat != parts {
                (function.insts[value].op, function.insts[value].args) = (Op::Spread(Helper::Template, 0), flat);
                has_changed = true;
            }
        }
    }
    has_changed
}
