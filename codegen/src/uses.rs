//! How often each value is used.

use cranelift_entity::SecondaryMap;
use pit_optimize::ir::{Function, Op, Value};

#[derive(Clone, Copy, Default)]
pub(crate) struct Uses {
    pub all: u32,
    pub on_slow_paths: u32,
}

pub(crate) fn count_uses(function: &Function) -> SecondaryMap<Value, Uses> {
    let mut uses = function.by_value::<Uses>();
    for inst in function.insts.values() {
        inst.args.iter().for_each(|&arg| uses[arg].all += 1);
        let slow_args = match inst.op {
            Op::Guard(_) => &inst.args[1..],
            Op::Fallback(_) | Op::NumericFallback(_) => &inst.args[2..],
            _ => &[],
        };
        slow_args.iter().for_each(|&arg| uses[arg].on_slow_paths += 1);
    }
    function.blocks.values().flat_map(|block| block.exit.args()).for_each(|&arg| uses[arg].all += 1);
    uses
}
