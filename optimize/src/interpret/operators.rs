//! Calls, of the runtime and of Pit code. The operators do what the language says; the world makes up the rest.

use pit_abi::helpers::Helper;
use pit_abi::{Kinds, Native, Value};
use pit_unit_format::{Evaluator, Operator};

use super::scalars::unboxed;
use super::world::{self, Characters};
use super::{Event, Machine, Step, Stop};
use crate::ir::{Inst, Regions, Routine, Type};

/// The result of an operator on numbers.
fn on_numbers(native: Native, first: f64, last: f64) -> Option<Value> {
    if native == Native::Equal {
        return Some(Value::logical(first == last));
    }
    Some(match Operator::of_routine(native)?.evaluator {
        Evaluator::Unary(evaluate) => Value::number(evaluate(first)),
        Evaluator::Binary(evaluate) => Value::number(evaluate(first, last)),
        Evaluator::Order(holds) => Value::logical(holds(first, last)),
    })
}

impl Machine<'_> {
    pub(super) fn routine(&mut self, inst: &Inst, routine: Routine, operands: &[Value]) -> Step<Value> {
        let native = match (routine.operator(), routine) {
            (Some(native), _) | (None, Routine::Native(native)) => native,
            (None, Routine::Helper(Helper::Template)) => return Ok(self.template(operands)),
            (None, Routine::Helper(Helper::Reserve)) => return Ok(self.heap.allocate_array(Vec::new())),
            (None, Routine::Helper(_)) => return self.unknown(inst, operands),
        };
        let (Some(&left), Some(&right)) = (operands.first(), operands.last()) else {
            return self.unknown(inst, operands);
        };
        if let Some(result) =
            left.as_number().zip(right.as_number()).and_then(|(left, right)| on_numbers(native, left, right))
        {
            return Ok(result);
        }
        let are_texts = left.is_text() && right.is_text();
        // Any order of texts will do.
        let [first, second] = [left, right].map(|operand| self.heap.digest_of(self.world, operand));
        let operator = Operator::of_routine(native);
        match native {
            Native::Display => Ok(self.template(operands)),
            Native::Add if are_texts && routine == Routine::Native(Native::Add) => Ok(self.template(operands)),
            Native::Less | Native::LessEqual | Native::Greater | Native::GreaterEqual if are_texts => {
                Ok(on_numbers(native, first as f64, second as f64).expect("it is a comparison"))
            }
            Native::Equal => Ok(Value::logical(left == right || are_texts && first == second)),
            Native::Add if are_texts => Err(Stop::Undefined("two texts are added as numbers")),
            _ if operator.is_some_and(|operator| operator.is_strict) => self.fail(inst, operands),
            _ if operator.is_some_and(|operator| operator.operands == Kinds::NUMBER) => Ok(Value::NULL),
            _ if routine.reads_nothing() => {
                let answer = self.world.answer((routine, first, second), inst)?;
                Ok(if inst.ty == Type::Flag { Value::logical(answer != 0) } else { Value(answer) })
            }
            _ => self.unknown(inst, operands),
        }
    }

    pub(super) fn template(&mut self, parts: &[Value]) -> Value {
        let display = |&part: &Value| -> Characters {
            let is_container = part.kind().meets(Kinds::ARRAY | Kinds::RECORD | Kinds::BLOB);
            let contents = is_container.then(|| (self.heap.digest(self.world), self.heap.era(Regions::ALL)));
            match part.is_text() {
                true => self.world.characters(part),
                false => world::character(world::digest((self.heap.digest_of(self.world, part), contents))),
            }
        };
        let pieces: Vec<_> = parts.iter().map(display).collect();
        self.world.join(pieces)
    }

    /// Something that may do all that its row allows. No two are merged, so each may have its own answer.
    pub(super) fn unknown(&mut self, inst: &Inst, operands: &[Value]) -> Step<Value> {
        let args: Vec<u64> = operands.iter().map(|&operand| self.heap.digest_of(self.world, operand)).collect();
        let (memory, behavior) = (self.heap.digest(self.world), inst.behavior());
        let question = world::digest((inst.source, inst.op, &args, memory, self.heap.era(Regions::ALL)));
        let count = behavior.is_irrevocable().then_some(self.events.len());
        // One that can only panic shows nothing unless it does.
        if count.is_some() {
            self.events.push(Event::Act { op: inst.op, frame: self.frame(inst, 0), args, memory });
            self.heap.overwrite(behavior.writes);
        } else if behavior.is_required() && self.world.choice(question, 16) == 0 {
            return self.fail(inst, operands);
        }
        match inst.ty {
            Type::Unit => Ok(Value::NULL),
            Type::Float => Ok(Value::number(f64::from_bits(self.world.answer((question, count), inst)?))),
            _ => self.world.answer((question, count), inst).map(Value),
        }
    }

    /// The result of an instruction that does nothing but call.
    pub(super) fn call(&mut self, inst: &Inst, routine: Option<Routine>) -> Step<u64> {
        let operands = inst.args.iter().map(|&arg| self.boxed(arg)).collect::<Step<Vec<_>>>()?;
        let result = match routine {
            Some(routine) => self.routine(inst, routine, &operands)?,
            None => self.unknown(inst, &operands)?,
        };
        Ok(unboxed(result, inst.ty))
    }
}
