//! Finds the rotations of 32 bits that programs spell with shifts, for [`prove`](super::prove), which knows their ranges.
//!
//! ```text
//! v1: word = int.shift_right v0, 7            ; v0 is in 0..4294967295
//! v2: word = int.shift_left v0, 25
//! v3: word = int.or v1, v2
//! v4: word = int.and v3, 4294967295     =>    v4: word = int.rotate_half v0, 7
//! ```
//!
//! The two shifts fill different bits of the low half, so a sum or either sort of `or` joins them alike. The high half
//! is masked off, or known to be clear. Whatever else is done on the way leaves the bits that count as they were.

use crate::ir::{Function, Inst, IntOp, Op, Value};
use crate::knowledge::Knowledge;

const HALF: u64 = u32::BITS as u64;

fn operands(function: &Function, value: Value, op: IntOp) -> Option<(Value, Value)> {
    let inst = &function.insts[value];
    (inst.op == Op::Int(op)).then(|| (inst.args[0], inst.args[1]))
}

/// The earliest value whose lowest bits, up to 32 of them, are the same.
fn same_low_bits(function: &Function, mut value: Value, count: u64) -> Value {
    let keeps_all = |mask: Value| function.bits(mask).is_some_and(|mask| u64::from(mask.trailing_ones()) >= count);
    loop {
        value = if let Some((inner, _)) = operands(function, value, IntOp::And).filter(|&(_, mask)| keeps_all(mask)) {
            inner
        } else if let Some((raised, spare)) = operands(function, value, IntOp::ShiftRightSigned)
            && let Some((inner, _)) = operands(function, raised, IntOp::ShiftLeft).filter(|&(_, by)| by == spare)
            && function.bits(spare).is_some_and(|spare| spare <= HALF)
        {
            inner
        } else {
            return value;
        };
    }
}

/// Whether an instruction could end a rotation.
pub(super) fn may_rotate(function: &Function, inst: &Inst) -> bool {
    inst.op == Op::Int(IntOp::And) && function.bits(inst.args[1]) == Some(u32::MAX.into())
        || matches!(inst.op, Op::Int(IntOp::Or | IntOp::Xor | IntOp::Add))
            && inst.args.iter().any(|&arg| function.insts[arg].op == Op::Int(IntOp::ShiftRight))
}

/// The operands of a [`IntOp::RotateHalf`] that gives the same as the value does here.
pub(super) fn rotation(function: &Function, knowledge: &mut Knowledge, value: Value) -> Option<[Value; 2]> {
    may_rotate(function, &function.insts[value]).then_some(())?;
    let joined = same_low_bits(function, value, HALF);
    let (first, second) =
        [IntOp::Or, IntOp::Xor, IntOp::Add].into_iter().find_map(|op| operands(function, joined, op))?;
    let mut is_at_most = |value: Value, most: u64| knowledge.words(function, value).is_within(0, most as i64);
    [(first, second), (second, first)].into_iter().find_map(|(low, high)| {
        let (word, right) = operands(function, same_low_bits(function, low, HALF), IntOp::ShiftRight)?;
        let (raised, left) = operands(function, same_low_bits(function, high, HALF), IntOp::ShiftLeft)?;
        let is_rest = |count: Value, other: Value| {
            operands(function, count, IntOp::Subtract)
                .is_some_and(|(all, it)| function.bits(all) == Some(HALF) && it == other)
        };
        let are_opposite = match (function.bits(right), function.bits(left)) {
            (Some(right), Some(left)) => right <= HALF && left == HALF - right,
            _ => is_rest(left, right) && is_at_most(right, HALF) || is_rest(right, left) && is_at_most(left, HALF),
        };
        are_opposite.then_some(())?;
        let wrapped = function.bits(right).unwrap_or(HALF);
        let is_same_word = same_low_bits(function, raised, wrapped) == same_low_bits(function, word, wrapped);
        let is_half = joined != value || is_at_most(low, u32::MAX.into()) && is_at_most(high, u32::MAX.into());
        (is_same_word && is_half && is_at_most(word, u32::MAX.into())).then_some([word, right])
    })
}
