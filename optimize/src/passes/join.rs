//! Makes one text of nested templates and sums of texts, and none of the texts in between.
//!
//! ```text
//! v2: reference = spread.template.0 v0, v1
//! v4: reference = concatenate v2, v3          =>    v4: reference = spread.template.0 v0, v1, v3
//! ```
//!
//! Joining is associative, and a text displays as itself. The inner parts are displayed later than they were, so they must
//! be values whose display cannot change. Making a text cannot panic, and no program can tell one from an equal one.

use cranelift_entity::SecondaryMap;
use pit_abi::helpers::Helper;
use pit_abi::{Kinds, Native};

use crate::cfg::Cfg;
use crate::ir::{Block, Function, Inst, Op, Routine, Value, Values};
use crate::{Options, Pass};

/// The most parts that are joined at once.
const PART_LIMIT: usize = 24;

fn is_join(inst: &Inst) -> bool {
    matches!(inst.op, Op::Spread(Helper::Template, _) | Op::Concatenate | Op::Routine(Routine::Native(Native::Display)))
}

/// Gives whether it joined any.
pub(crate) fn join(function: &mut Function, options: &Options) -> bool {
    if function.placed().filter(|&value| is_join(&function.insts[value])).nth(1).is_none() {
        return false;
    }
    let (cfg, mut uses) = (Cfg::new(function), function.by_value::<u32>());
    function.order.iter().flat_map(|&block| function.uses(block)).for_each(|used| uses[used] += 1);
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
            let is_sum = function.insts[value].op == Op::Concatenate;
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
