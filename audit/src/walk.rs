//! Small helpers for reading mcode and facts.

use pit_facts::Fact;
use pit_spine::Body;
use pit_unit_format::Opcode;

pub fn block_of(body: Body<'_>, pc: u32) -> u32 {
    body.code.blocks.partition_point(|block| block.end <= pc) as u32
}

/// The union of two facts, which forgets where their objects come from.
pub fn either(left: Fact, right: Fact) -> Fact {
    left.or(right.untracked())
}

/// How an operator is written.
pub fn symbol(opcode: Opcode) -> Option<&'static str> {
    opcode.operator()?.symbol
}
