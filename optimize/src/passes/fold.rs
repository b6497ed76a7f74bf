//! Rewrites of one instruction that look only at its arguments' definitions.
//!
//! ```text
//! v1: word = int.multiply 8, v0     =>    v1: word = int.shift_left v0, 3
//! v2: proof = guard.add true, v0    =>    v2: proof = reached
//! ```
//!
//! Each rule is an identity on bits, or follows from the arguments' claims, which hold wherever the arguments are there.
//! None looks at where the instruction stands.

use pit_abi::Kinds;

use crate::ir::{Comparison, Family, FloatOp, Function, Inst, IntOp, Op, Type, Value};
use crate::{Options, Pass};

const NULL: u64 = pit_abi::Value::NULL.0;

/// [`rewrite`], if the options allow what it does.
pub(crate) fn fold(function: &mut Function, options: &Options, value: Value) -> Option<Value> {
    options.is_enabled(Pass::Fold).then_some(())?;
    let before = options.fuel.is_some().then(|| function.insts[value].clone());
    let simpler = rewrite(function, value);
    match before {
        Some(before) if (simpler.is_some() || before != function.insts[value]) && !options.allows(Pass::Fold) => {
            function.insts[value] = before;
            None
        }
        _ => simpler,
    }
}

/// Gives an existing value or a constant to use in the instruction's place. It may also simplify it where it is. The
/// lowering makes every instruction through this.
pub(crate) fn rewrite(function: &mut Function, value: Value) -> Option<Value> {
    let op = function.insts[value].op;
    let &first = function.insts[value].args.first()?;
    let second = function.insts[value].args.get(1).copied().unwrap_or(first);
    let (source, kinds) = (function.insts[first].op, function.insts[first].kinds);
    let inner = function.insts[first].args.first().copied();
    let (left, right) = (function.bits(first), function.bits(second));
    match op {
        Op::Int(op) => match (left, right) {
            (Some(left), Some(right)) => integer(op, left, right).map(|bits| function.word(bits)),
            (Some(_), None) if matches!(op, IntOp::Add | IntOp::Multiply | IntOp::And | IntOp::Or | IntOp::Xor) => {
                function.insts[value].args[1] = first;
                become_instead(function, value, Op::Int(op), second)
            }
            (_, Some(power)) if op == IntOp::Multiply && power.is_power_of_two() => {
                function.insts[value].args[1] = function.word(power.ilog2().into());
                become_instead(function, value, Op::Int(IntOp::ShiftLeft), first)
            }
            (_, Some(_)) if op == IntOp::Max && source == Op::Int(op) && function.insts[first].args[1] == second => {
                Some(first)
            }
            (_, Some(0)) if matches!(op, IntOp::Add | IntOp::Subtract | IntOp::ShiftLeft | IntOp::ShiftRightSigned) => {
                Some(first)
            }
            _ => None,
        },
        Op::Float(op @ (FloatOp::Add | FloatOp::Multiply)) if left.is_some() && right.is_none() => {
            function.insts[value].args[1] = first;
            become_instead(function, value, Op::Float(op), second)
        }
        Op::Float(FloatOp::Multiply) if right == Some(2f64.to_bits()) => {
            function.insts[value].args[1] = first;
            become_instead(function, value, Op::Float(FloatOp::Add), first)
        }
        Op::Float(FloatOp::Divide) => {
            // Only a power of two has an exact reciprocal.
            let reciprocal = f64::from_bits(right.filter(|bits| bits.trailing_zeros() >= 52)?).recip();
            if reciprocal.is_normal() {
                function.insts[value].args[1] = function.float(reciprocal);
                function.insts[value].op = Op::Float(FloatOp::Multiply);
            }
            None
        }
        Op::Compare(comparison) if function.insts[first].ty.is_word() => {
            let (left, right) = if first == second { (0, 0) } else { (left?, right?) };
            Some(function.flag(compare(comparison, left, right)))
        }
        Op::Not if source == Op::Not => inner,
        Op::Not => left.map(|truth| function.flag(truth == 0)),
        Op::Both | Op::Together if left == Some(0) || right == Some(1) || first == second => Some(first),
        Op::Both | Op::Together if left == Some(1) || right == Some(0) => Some(second),
        Op::Select => {
            let third = function.insts[value].args[2];
            let is_null =
                |float: Value| function.insts[float].ty == Type::Float && function.insts[float].kinds == Kinds::NULL;
            match source {
                Op::Not => {
                    function.insts[value].args.swap(1, 2);
                    return become_instead(function, value, op, inner?);
                }
                Op::IsFinite if inner == Some(second) && is_null(third) => return Some(second),
                _ => {}
            }
            (left.is_some() || second == third).then_some(if left == Some(0) { third } else { second })
        }
        Op::Is(wanted, _) if kinds.within(wanted) || !kinds.meets(wanted) => Some(function.flag(kinds.within(wanted))),
        Op::Is(wanted, _) if source == Op::Select => {
            let [flag, if_true, if_false] = function.insts[first].args[..] else {
                unreachable!("a selection has three arguments")
            };
            let outcome = |arm: Value| {
                let kinds = function.insts[arm].kinds;
                (kinds.within(wanted) || !kinds.meets(wanted)).then(|| kinds.within(wanted))
            };
            match (outcome(if_true)?, outcome(if_false)?) {
                (true, false) => Some(flag),
                (false, true) => become_instead(function, value, Op::Not, flag),
                (both, _) => Some(function.flag(both)),
            }
        }
        // A logical element is a byte that null was added to.
        Op::Is(Kinds::TRUE, _)
            if source == Op::Int(IntOp::Add) && function.bits(function.insts[first].args[1]) == Some(NULL) =>
        {
            let truth = function.word(pit_abi::Value::TRUE.0 - NULL);
            function.insts[value].args.push(truth);
            become_instead(function, value, Op::Compare(Comparison::Equal), inner?)
        }
        Op::Is(wanted, _) if source == Op::FromFlag => match wanted & Kinds::LOGICAL {
            Kinds::TRUE => inner,
            Kinds::FALSE => become_instead(function, value, Op::Not, inner?),
            both_or_neither => Some(function.flag(!both_or_neither.is_empty())),
        },
        Op::Is(Kinds::FUNCTION, _) if source == (Op::Load { index: Op::ITSELF, guarded: true }) => {
            let known = function.insts[inner?].kinds;
            become_instead(function, value, Op::Is(Kinds::RECORD, known), inner?)
        }
        Op::Truthy { .. } if source == Op::FromFlag => inner,
        Op::Truthy { .. } => left.map(|bits| function.flag(pit_abi::Value(bits).is_truthy())),
        Op::IsFinite if kinds == Kinds::NULL => Some(function.flag(false)),
        Op::IsFinite if function.insts[first].is_finite() => Some(function.flag(true)),
        Op::FromFlag => left.map(|truth| function.word(pit_abi::Value::logical(truth != 0).0)),
        Op::IntToFloat => left.map(|bits| function.float(bits as i64 as f64)),
        Op::ToFloat if matches!(source, Op::FromFloat { .. }) => inner,
        Op::ToFloat => left.map(|bits| function.float(pit_abi::Value(bits).as_number().unwrap_or(f64::NAN))),
        Op::FromFloat { .. } => left.map(|bits| function.word(pit_abi::Value::number(f64::from_bits(bits)).0)),
        Op::Fallback(_) | Op::NumericFallback(_) if left == Some(1) => Some(second),
        // What it proved holds here all the same.
        Op::Guard(_) | Op::Assume if left == Some(1) => {
            function.insts[value] = Inst::reached();
            None
        }
        Op::Finite { .. } | Op::AssumeFinite { .. } => {
            let may_fail = [first, second].map(|float| !function.insts[float].is_finite());
            function.insts[value].op.keep_needed(may_fail);
            function.insts[value].op.float_check().filter(|&(_, needed)| needed == [false; 2]).map(|_| first)
        }
        Op::Load { index, guarded: true } if kinds == Kinds::RECORD => {
            become_instead(function, value, Op::Load { index, guarded: false }, first)
        }
        Op::View { guarded: true } if kinds == Kinds::ARRAY => {
            become_instead(function, value, Op::View { guarded: false }, first)
        }
        Op::Load { guarded: false, .. } | Op::Store { .. } | Op::HasShape(_)
            if let Inst { op: Op::Load { index: Op::ITSELF, .. }, ref args, subject, .. } =
                function.insts[function.unnarrowed(first)] =>
        {
            let object = args[0];
            // It is right for an object of one family if it was for what every such object gives.
            let is_covered = function.is_subject(&function.insts[value], first, Kinds::ANY) && source != Op::Narrow;
            function.insts[value].subject = if is_covered { subject } else { Family::UNCLAIMED };
            if matches!(op, Op::Load { index: Op::ITSELF, .. }) {
                Some(object)
            } else {
                become_instead(function, value, op, object)
            }
        }
        Op::HasShape(shape) => match function.insts[function.unnarrowed(first)].op {
            Op::New { shape: made, .. } => Some(function.flag(made == shape)),
            _ => None,
        },
        _ => None,
    }
}

fn become_instead(function: &mut Function, value: Value, op: Op, arg: Value) -> Option<Value> {
    function.insts[value].op = op;
    function.insts[value].args[0] = arg;
    rewrite(function, value)
}

pub(crate) fn compare(comparison: Comparison, left: u64, right: u64) -> bool {
    match comparison {
        Comparison::Equal => left == right,
        Comparison::Less => (left as i64) < right as i64,
        Comparison::LessEqual => left as i64 <= right as i64,
        Comparison::Below => left < right,
    }
}

pub(crate) fn integer(op: IntOp, left: u64, right: u64) -> Option<u64> {
    Some(match op {
        IntOp::Add => left.wrapping_add(right),
        IntOp::Subtract => left.wrapping_sub(right),
        IntOp::Multiply => left.wrapping_mul(right),
        IntOp::MultiplyHigh => left.carrying_mul(right, 0).1,
        IntOp::Divide => left.checked_div(right)?,
        IntOp::Remainder => left.checked_rem(right)?,
        IntOp::And => left & right,
        IntOp::Or => left | right,
        IntOp::Xor => left ^ right,
        IntOp::ShiftLeft => left.wrapping_shl(right as u32),
        IntOp::ShiftRight => left.wrapping_shr(right as u32),
        IntOp::ShiftRightSigned => (left as i64).wrapping_shr(right as u32) as u64,
        IntOp::RotateHalf => (left as u32).rotate_right(right as u32).into(),
        IntOp::Min => (left as i64).min(right as i64) as u64,
        IntOp::Max => (left as i64).max(right as i64) as u64,
    })
}
