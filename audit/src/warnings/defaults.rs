//! A `|` after arithmetic or an intrinsic that cannot fail, as in JavaScript's `n / 2 | 0`.
//!
//! The front end finds the left sides that are never null whatever the numbers are. These are the rest.

use pit_abi::Kinds;
use pit_spine::Body;
use pit_unit_format::{Opcode, Position};
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::{Values, intrinsic, opcode};
use super::{Finding, Inspector, compile_again};

pub fn find<'link>(inspector: &Inspector<'link>, values: &Values<'link>) -> Vec<Finding> {
    let mut needless = FxHashMap::<Position, (Body<'_>, u32)>::default();
    for body in values.bodies() {
        let is_null_test = |&pc: &u32| {
            let op = body.code.ops[pc as usize];
            op.opcode() == Opcode::Is && op.immediate == u32::from(Kinds::NULL.0)
        };
        // The first test at a position is the one that a `|` there makes.
        let mut tests: Vec<u32> = (0..body.code.ops.len() as u32).filter(is_null_test).collect();
        tests.sort_by_key(|&pc| body.position(pc));
        tests.dedup_by_key(|&mut pc| body.position(pc));
        tests.retain(|&pc| inspector.results(body, pc) == Kinds::FALSE && may_be_computed(values, body, pc));
        needless.extend(tests.into_iter().map(|pc| (body.position(pc), (body, pc))));
    }
    // Mcode does not tell `|` from `== null`. The front end can, but it is seldom worth asking.
    let mut lines = (1..).zip(inspector.graph.source(values.module.as_u32()).lines());
    let suspects: FxHashSet<u32> = needless.keys().map(|position| position.line).collect();
    if suspects.is_empty() || !lines.any(|(line, text)| suspects.contains(&line) && text.contains('|')) {
        return Vec::new();
    }
    let defaults =
        compile_again(inspector.graph, values.module.as_u32()).into_iter().flat_map(|it| it.computed_defaults);
    let finding = |(position, left)| {
        let &(body, pc) = needless.get(&position)?;
        Some(Finding::new(values, body, pc, pit_frontend::advice::never_null(left)))
    };
    defaults.filter_map(finding).collect()
}

fn may_be_computed<'link>(values: &Values<'link>, body: Body<'link>, test: u32) -> bool {
    values.source(body, body.code.operands(test)[0]).is_some_and(|(body, pc)| match opcode(body, pc) {
        Opcode::Parameter | Opcode::Get | Opcode::Pop => false,
        Opcode::Call => intrinsic(body, pc).is_some(),
        _ => true,
    })
}
