//! The keys that a new record is given before anything can see that it lacks them. Like those of a literal, their fields
//! do not start as null.
//!
//! ```text
//! def self = meme(Shape, {sides: 4})
//! self.width = width
//! self.area = () => self.width * self.width
//! return self
//! ```
//!
//! Up to its first other use, the record is known only to its function and to closures that nothing has called or kept.
//! A store that no branch jumps past therefore comes before every later use. After a panic, nothing has the record.
//!
//! A file's top level may also put it in a module variable. Nothing reads that until other code runs, and a panic there
//! ends the actor.

use pit_abi::shape::SLOT_LIMIT;
use pit_spine::{Body, TextId};
use pit_unit_format::{Opcode, Operand, Source};
use smallvec::{SmallVec, smallvec};

/// How many operations may lie between one store and the next, which keeps a long table of literals quick to analyze.
const GAP_LIMIT: u32 = 48;

/// Those of the record that an operation gives, if it is new and has the `given` keys.
pub(super) fn first_keys(body: Body<'_>, made: u32, given: Vec<TextId>) -> Vec<TextId> {
    let (code, record, mut keys) = (body.code, Operand::result(made), given);
    // The record, and the closures that lead to it.
    let mut holders: SmallVec<[Operand; 8]> = smallvec![record];
    let mut block = code.blocks.partition_point(|block| block.end <= made) as u32;
    let (mut furthest, mut latest, mut has_cycle, mut is_shared) = (block, made, false, false);
    for pc in made + 1..code.ops.len() as u32 {
        if pc == code.blocks[block as usize].end {
            // Round a loop, a read that came before the record held itself comes again.
            if has_cycle && code.successors(block).iter().any(|&next| next <= block) {
                break;
            }
            furthest = code.successors(block).iter().copied().fold(furthest, u32::max);
            block += 1;
        }
        let operands = code.operands(pc);
        let key = operands.get(1).filter(|_| operands[0] == record).and_then(|&key| body.text(key));
        match (code.ops[pc as usize].opcode(), key) {
            _ if pc - latest > GAP_LIMIT || holders.len() > SLOT_LIMIT => break,
            (opcode, _) if is_shared && !reads_no_variable(opcode) => break,
            _ if !operands.iter().any(|operand| holders.contains(operand)) => {}
            (Opcode::Set, Some(key)) if furthest <= block && keys.len() < SLOT_LIMIT => {
                keys.extend((!keys.contains(&key)).then_some(key));
                has_cycle |= holders.contains(&operands[2]);
                latest = pc;
            }
            (Opcode::Get, Some(key)) if !has_cycle && keys.contains(&key) => {}
            (Opcode::Closure, _) => holders.push(Operand::result(pc)),
            (Opcode::SetVariable, _) if body.is_top() => is_shared = true,
            _ => break,
        }
    }
    keys
}

/// Whether an operation neither reads a module variable, nor runs any code that might.
fn reads_no_variable(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Closure | NewRecord | NewArray | Get | Set | SetVariable | Add | Subtract | Multiply | Divide)
}

/// The keys of a value, if it is a record literal.
pub(super) fn literal_keys(body: Body<'_>, value: Operand) -> Vec<TextId> {
    match value.source() {
        Source::Result(pc) if body.code.ops[pc as usize].opcode() == Opcode::NewRecord => {
            body.code.operands(pc).iter().step_by(2).map(|&key| body.text(key).expect("keys are texts")).collect()
        }
        _ => Vec::new(),
    }
}
