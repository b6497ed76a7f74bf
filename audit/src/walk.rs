//! Which operations a context reaches, and what holds of their operands there.

use pit_facts::{Context, Fact, Facts};
use pit_spine::Body;
use pit_unit_format::Opcode;

/// Visits each operation that the analysis reached, as the optimizer's lowering does.
pub fn walk(facts: &Facts, body: Body<'_>, context: &Context, mut visit: impl FnMut(u32, &[Fact])) {
    let (code, values) = (body.code, &context.values[..]);
    if values.is_empty() {
        return;
    }
    let (mut scope, mut operands) = (facts.scope(body), Vec::new());
    let mut is_reached = vec![false; code.blocks.len()];
    is_reached[0] = true;
    'blocks: for block in 0..code.blocks.len() as u32 {
        if !is_reached[block as usize] || !scope.enter(values, block) {
            continue;
        }
        for pc in code.pcs(block) {
            operands.clear();
            operands.extend(code.operands(pc).iter().map(|&operand| scope.fact(values, operand)));
            // Narrowing that leaves nothing of an operand shows that the path cannot be taken.
            if operands.iter().any(|operand| operand.is_none()) {
                continue 'blocks;
            }
            visit(pc, &operands);
            if !code.ops[pc as usize].opcode().is_terminator() {
                if values[pc as usize].is_none() {
                    continue 'blocks;
                }
                scope.survive(values, pc);
            }
        }
        scope.leave(block);
        let is_branch = code.ops[code.pcs(block).end as usize - 1].opcode() == Opcode::Branch;
        for (&successor, part) in code.successors(block).iter().zip([Fact::truthy, Fact::falsy]) {
            is_reached[successor as usize] |= !is_branch || !part(operands[0]).is_none();
        }
    }
}

pub fn block_of(body: Body<'_>, pc: u32) -> u32 {
    body.code.blocks.partition_point(|block| block.end <= pc) as u32
}

/// The union of two facts, which forgets where their objects come from.
pub fn either(left: Fact, right: Fact) -> Fact {
    left.or(right.only(pit_abi::Kinds::NUMBER)).or_kinds(right.kinds - pit_abi::Kinds::NUMBER)
}

/// How an operator is written.
pub fn symbol(opcode: Opcode) -> Option<&'static str> {
    use Opcode::*;
    Some(match opcode {
        Add | Plus => "+",
        Subtract | Negate => "-",
        Multiply => "*",
        Divide => "/",
        FloorDivide => "//",
        Modulo => "%",
        Power => "**",
        Less => "<",
        LessEqual => "<=",
        Greater => ">",
        GreaterEqual => ">=",
        _ => return None,
    })
}
