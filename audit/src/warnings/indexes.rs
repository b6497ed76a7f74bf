//! The result of `search` or `find` as a condition. A match at the start gives 0, which is as falsy as no match.

use pit_diagnostics::Code;
use pit_spine::Body;
use pit_unit_format::{Constant, Opcode, Operand};

use super::uses::{Attitude, Use};
use super::values::{Values, constant, intrinsic, opcode, pc_of};
use super::{Finding, warning};
use crate::walk::block_of;

/// The intrinsics whose second argument's result is tested for truth.
const SELECTORS: [&str; 4] = ["filter", "some", "every", "find"];

pub fn find<'link>(values: &Values<'link>, body: Body<'link>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut warn = |body, pc, message: String| {
        let help = "compare it with null, which is what it gives when nothing matches: `search(t, target) != null`";
        findings.push(Finding::new(values, body, pc, warning(Code::IndexCondition, message).help(help)));
    };
    let as_condition = |name| format!("`{name}` gives an index, so as a condition it misses a match at 0");
    for pc in (0..body.code.ops.len() as u32).filter(|&pc| opcode(body, pc) == Opcode::Call) {
        let operands = body.code.operands(pc);
        let through_wrapper = || Some(returned_search(values.function_of(body, operands[0])?)?.1);
        if let Some(name) = searcher(body, pc).or_else(through_wrapper) {
            let uses = values.uses(body).of(Operand::result(pc));
            let compares = |number| uses.iter().any(|&it| compared_with(body, it) == Some(Constant::Number(number)));
            // One who also asks about null or 0 knows the difference.
            let is_careful = compares(0.0) || uses.iter().any(|it| it.attitude(body) == Attitude::AsksKind);
            let is_condition = |it: &Use| it.attitude(body) == Attitude::AsksTruth && !defaults_to_zero(body, it.pc);
            if !is_careful && uses.iter().any(is_condition) {
                warn(body, pc, as_condition(name));
            } else if !is_careful && compares(-1.0) {
                warn(body, pc, format!("`{name}` never gives -1"));
            }
        }
        if intrinsic(body, pc).is_some_and(|name| SELECTORS.contains(&name))
            && let Some(callback) = operands.get(2).and_then(|&operand| values.function_of(body, operand))
            && let Some((call, name)) = returned_search(callback)
        {
            warn(callback, call, as_condition(name));
        }
    }
    findings
}

/// The name of the intrinsic that an operation calls, if it gives an index that could be 0.
fn searcher<'spine>(body: Body<'spine>, pc: u32) -> Option<&'spine str> {
    let name = intrinsic(body, pc)?;
    let from = match name {
        "search" => body.code.operands(pc).get(3),
        "find" => body.code.operands(pc).get(4),
        _ => return None,
    };
    from.is_none_or(|&from| constant(body, from) == Some(Constant::Number(0.0))).then_some(name)
}

/// The search whose result is all that a function of one block gives, and its name.
fn returned_search<'spine>(body: Body<'spine>) -> Option<(u32, &'spine str)> {
    let last = body.code.ops.len() as u32 - 1;
    let call = match opcode(body, last) {
        _ if body.code.blocks.len() > 1 => return None,
        Opcode::Return => pc_of(body.code.operands(last)[0])?,
        _ => last,
    };
    Some((call, searcher(body, call)?))
}

fn compared_with<'spine>(body: Body<'spine>, user: Use) -> Option<Constant<'spine>> {
    use Opcode::*;
    let is_comparison = matches!(opcode(body, user.pc), Equal | Less | LessEqual | Greater | GreaterEqual);
    constant(body, *is_comparison.then(|| &body.code.operands(user.pc)[1 - user.index])?)
}

/// Whether a test is that of `index || 0`, where 0 and null do come to the same.
fn defaults_to_zero(body: Body<'_>, test: u32) -> bool {
    let passes = |block, is_wanted: &dyn Fn(Operand) -> bool| {
        let first = body.code.pcs(block).start;
        opcode(body, first) == Opcode::Jump && body.code.operands(first).iter().any(|&operand| is_wanted(operand))
    };
    let [truthy, falsy] = body.code.blocks[block_of(body, test) as usize].successors;
    opcode(body, test) == Opcode::Branch
        && passes(truthy, &|operand| operand == body.code.operands(test)[0])
        && passes(falsy, &|operand| constant(body, operand) == Some(Constant::Number(0.0)))
}
