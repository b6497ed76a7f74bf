//! Changes to values that are always stone.

use pit_diagnostics::Code;
use pit_spine::Body;
use pit_unit_format::{FunctionRecord, Opcode, Operand};

use super::values::{STEP_LIMIT, Values, intrinsic, opcode};
use super::{Finding, Inspector, warning};
use crate::walk::block_of;

pub fn find<'link>(inspector: &Inspector<'link>, values: &Values<'link>, body: Body<'link>) -> Vec<Finding> {
    let pcs = || 0..body.code.ops.len() as u32;
    let calls = |name| pcs().any(|pc| intrinsic(body, pc) == Some(name));
    let is_change = |&pc: &u32| matches!(opcode(body, pc), Opcode::Set | Opcode::Delete | Opcode::Push | Opcode::Pop);
    let stones = calls("stone");
    let finding = |pc| {
        let changed = body.code.operands(pc)[0];
        let stoning = stones.then(|| stoning_before(values, body, pc, changed)).flatten();
        let (source, at) = stoning.map(|call| (body, call)).or_else(|| values.outermost_holder(body, changed))?;
        let reason = match (intrinsic(source, at), source.code.ops[at as usize]) {
            (Some("stone"), _) => format!("line {} makes it so", source.position(at).line),
            (Some("_args"), _) => "it is from `args`".to_owned(),
            (_, op) if op.opcode() == Opcode::Import => {
                format!("it is from the module {}", inspector.spine.module(source.import(op.immediate)).path)
            }
            _ => return None,
        };
        let warning = warning(Code::StoneWrite, format!("this changes a value that is always stone, since {reason}"))
            .help("it will panic; change a copy, made with `array(value)` or `record(value)`");
        Some(Finding::new(values, body, pc, warning))
    };
    let mut findings: Vec<Finding> = pcs().filter(is_change).filter_map(finding).collect();
    if !findings.is_empty() && (calls("is_stone") || may_be_handled(inspector, body)) {
        findings.clear();
    }
    findings
}

/// Of a function that is never called, only its own text says whether a handler would be waiting.
fn may_be_handled(inspector: &Inspector<'_>, body: Body<'_>) -> bool {
    let mut contexts = inspector.contexts(body).peekable();
    match contexts.peek() {
        Some(_) => contexts.any(|(id, _)| inspector.reach().is_handled(id)),
        None => body.code.has_flag(FunctionRecord::GUARDED) || body.name() == "<anonymous>",
    }
}

/// A call of `stone` on the value that every path to the operation has passed.
fn stoning_before(values: &Values<'_>, body: Body<'_>, pc: u32, value: Operand) -> Option<u32> {
    let users = values.uses(body).of(value).iter().take_while(|it| it.pc < pc).take(STEP_LIMIT * STEP_LIMIT);
    let mut stonings = users.filter(|it| it.index == 1 && intrinsic(body, it.pc) == Some("stone")).take(STEP_LIMIT);
    stonings.find(|stoning| dominates(body, block_of(body, stoning.pc), block_of(body, pc))).map(|stoning| stoning.pc)
}

fn dominates(body: Body<'_>, first: u32, mut second: u32) -> bool {
    while second > first {
        second = body.code.blocks[second as usize].dominator;
    }
    second == first
}
