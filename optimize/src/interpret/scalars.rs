//! The operations that touch no memory: arithmetic, tests, guesses and checks.

use pit_abi::helpers::{Action, STEP_LIMIT};
use pit_abi::value::DOUBLE_BIAS;
use pit_abi::{Kinds, Value};

use super::{Datum, Machine, Step, Stop, meant};
use crate::ir::{Comparison, FloatOp, Inst, Op, Routine, Symbol, Type};
use crate::passes::fold;

fn float_op(op: FloatOp, left: f64, right: f64) -> f64 {
    match op {
        FloatOp::Add => left + right,
        FloatOp::Subtract => left - right,
        FloatOp::Multiply => left * right,
        FloatOp::Divide => left / right,
        FloatOp::Negate => -left,
        FloatOp::Abs => left.abs(),
        FloatOp::Sqrt => left.sqrt(),
        FloatOp::Floor => left.floor(),
        FloatOp::Ceiling => left.ceil(),
        FloatOp::Trunc => left.trunc(),
        FloatOp::CopySign => left.copysign(right),
    }
}

/// What a failed check of floats says of each: only whether it is null.
fn culprits(floats: [f64; 2]) -> [Value; 2] {
    floats.map(|float| if float.is_finite() { Value(0) } else { Value::NULL })
}

impl Machine<'_> {
    /// Gives nothing for an operation on memory.
    pub(super) fn scalar(&mut self, inst: &Inst, args: &[Datum]) -> Step<Option<Datum>> {
        let (first, last) = (args.first().copied().unwrap_or_default(), args.last().copied().unwrap_or_default());
        let (word, [left, right]) = (Value(first.bits), [first, last].map(|datum| f64::from_bits(datum.bits)));
        // Operands that the operation was not meant for.
        let mut is_unfit = false;
        let bits = match inst.op {
            Op::Int(op) => fold::integer(op, first.bits, last.bits).ok_or(Stop::Undefined("a divisor is zero"))?,
            Op::Float(op) => float_op(op, left, right).to_bits(),
            Op::Compare(comparison) if self.function.insts[inst.args[0]].ty == Type::Float => match comparison {
                Comparison::Equal => left == right,
                Comparison::Less | Comparison::Below => left < right,
                Comparison::LessEqual => left <= right,
            }
            .into(),
            Op::Compare(comparison) => fold::compare(comparison, first.bits, last.bits).into(),
            Op::Not => first.bits ^ 1,
            // A false part decides, whatever the other is.
            Op::Both | Op::Together if args.iter().any(|part| part.bits == 0 && !part.is_poison) => {
                return Ok(Some(0.into()));
            }
            Op::Both | Op::Together => first.bits & last.bits,
            Op::Select => {
                let chosen = args[if first.bits != 0 { 1 } else { 2 }];
                return Ok(Some(Datum { is_poison: first.is_poison || chosen.is_poison, ..chosen }));
            }
            Op::Is(wanted, known) => {
                is_unfit = !known.meets(word.kind());
                wanted.meets(word.kind()).into()
            }
            Op::Truthy { kinds, integers } => {
                is_unfit = !kinds.meets(word.kind()) || integers && word.is_number() && !word.is_integer();
                word.is_truthy().into()
            }
            Op::IsStatic(symbol) => {
                is_unfit = word.kind() != Kinds::FUNCTION;
                (self.world.choice((word.address() >> 1, symbol), 2) == 0).into()
            }
            Op::IsFinite => left.is_finite().into(),
            Op::FromFlag => Value::logical(first.bits != 0).0,
            Op::IntToFloat => (first.bits as i64 as f64).to_bits(),
            Op::FloatToInt => left as i64 as u64,
            Op::ToFloat => word.as_number().map_or(f64::NAN.to_bits(), f64::to_bits),
            Op::FromFloat { nullable } => {
                is_unfit = !nullable && !left.is_finite();
                if is_unfit { first.bits.wrapping_add(DOUBLE_BIAS) } else { Value::number(left).0 }
            }
            Op::Fallback(routine) | Op::NumericFallback(routine) => return self.guess(inst, routine, args).map(Some),
            Op::Guard(_) if meant(first)? != 0 => 0,
            Op::Guard(_) => {
                let culprits = inst.args[1..].iter().map(|&arg| self.boxed(arg)).collect::<Step<Vec<_>>>()?;
                return self.fail(inst, &culprits);
            }
            Op::Finite { needed, .. } => {
                let fails = [meant(first)?, meant(last)?].map(|bits| !f64::from_bits(bits).is_finite());
                if fails[0] && !needed[0] || fails[1] && !needed[1] {
                    return Err(Stop::Undefined("a float that needs no check is null"));
                }
                if fails.contains(&true) { return self.fail(inst, &culprits([left, right])) } else { 0 }
            }
            Op::Replay { .. } if left.is_finite() => 0,
            Op::Replay { steps, .. } => return self.replay(inst, &self.function.symbols[steps], &args[1..]).map(Some),
            _ => return Ok(None),
        };
        Ok(Some(Datum { bits, is_poison: is_unfit || args.iter().any(|arg| arg.is_poison) }))
    }

    fn guess(&mut self, inst: &Inst, routine: Routine, args: &[Datum]) -> Step<Datum> {
        let is_harmless = !inst.is_required();
        if args[0].bits != 0 {
            let is_poison = args[0].is_poison || args[1].is_poison;
            return Ok(Datum {
                bits: if is_harmless { args[1].bits } else { meant(args[0]).and(meant(args[1]))? },
                is_poison,
            });
        }
        let operands = inst.args[2..].iter().map(|&arg| self.boxed(arg)).collect::<Step<Vec<_>>>();
        let is_numeric = matches!(inst.op, Op::NumericFallback(_));
        let (result, is_poison) = match operands {
            Ok(operands) if is_numeric && !operands.iter().all(|it| it.is_number()) => (Value::NULL, args[0].is_poison),
            Ok(operands) => (self.routine(inst, routine, &operands)?, args[0].is_poison),
            // Whatever the bits are, they are no numbers that mean anything.
            Err(_) if is_numeric || is_harmless && args.iter().any(|arg| arg.is_poison) => (Value::NULL, true),
            Err(stop) => return Err(stop),
        };
        Ok(Datum { bits: unboxed(result, inst.ty), is_poison })
    }

    fn replay(&mut self, inst: &Inst, steps: &Symbol, inputs: &[Datum]) -> Step<Datum> {
        let Symbol::Steps(steps) = steps else { return Err(Stop::Undefined("a replay has no steps")) };
        let (mut results, mut inputs, mut checks) = ([0.0; STEP_LIMIT], inputs.iter(), 0);
        let actions = [
            (Action::Add, FloatOp::Add),
            (Action::Subtract, FloatOp::Subtract),
            (Action::Multiply, FloatOp::Multiply),
            (Action::Divide, FloatOp::Divide),
            (Action::Negate, FloatOp::Negate),
            (Action::Abs, FloatOp::Abs),
            (Action::Sqrt, FloatOp::Sqrt),
        ];
        for (index, &[action, left, right, _]) in steps.iter().enumerate() {
            let operands @ [left, right] = [left, right].map(|operand| results[usize::from(operand)]);
            if let Some(&(_, op)) = actions.iter().find(|&&(other, _)| other as u8 == action) {
                results[index] = float_op(op, left, right);
            } else if action == Action::Input as u8 {
                results[index] = f64::from_bits(inputs.next().ok_or(Stop::Undefined("a replay lacks an input"))?.bits);
            } else if action == Action::Check as u8 {
                if !left.is_finite() || !right.is_finite() {
                    return self.panic(self.frame(inst, checks), &culprits(operands));
                }
                checks += 1;
            }
        }
        Ok(Datum::default())
    }
}

/// What a slow path makes of the runtime's result.
pub(super) fn unboxed(value: Value, ty: Type) -> u64 {
    match ty {
        Type::Flag => (value == Value::TRUE).into(),
        Type::Float => value.as_number().unwrap_or(f64::NAN).to_bits(),
        _ => value.0,
    }
}
