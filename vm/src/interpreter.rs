//! The loop that runs instructions.
//!
//! The runtime never collects by itself. So each instruction that can allocate ends with [`Interpreter::finish`], which
//! collects only once the result is in its slot, when every live value is on the stack.

use std::hint::cold_path;

use pit_abi::{Kinds, Native, Value};
use pit_runtime::natives::{access, operators};
use pit_runtime::{Actor, Array, Cell, Fault, Function, Outcome, Record, shapes};
use pit_unit_format::{LIST_LIMIT, Opcode, PARAMETER_LIMIT};

use crate::code::{Binary, Code, Comparison, Fork, Input, Instruction, Key, Slot, Unary};
use crate::machine::{Machine, Routine};
use crate::stack::Cursor;
use crate::turn::stack;
use crate::{arithmetic, natives};

/// Why the loop ended.
pub(crate) enum Stop {
    /// The turn's first call gave this.
    Finished(Value),
    Panic(Fault),
    Disrupt,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Panic(fault)
    }
}

type Step = Result<(), Stop>;
type Parameters = [Value; PARAMETER_LIMIT];

pub(crate) struct Interpreter<'turn> {
    pub actor: &'turn mut Actor,
}

impl Interpreter<'_> {
    /// Runs until the turn ends or disrupts, and says where that was.
    #[inline(never)]
    pub fn run(&mut self, start: Cursor) -> (Cursor, Stop) {
        // Locals whose addresses never escape can live in registers.
        let (mut interpreter, mut at) = (Interpreter { actor: &mut *self.actor }, start);
        loop {
            if let Err(stop) = interpreter.step(&mut at) {
                cold_path();
                return (at, stop);
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, at: &mut Cursor) -> Step {
        use Instruction as I;
        match *at.fetch() {
            I::Move(Unary { result, operand }) => at.write(result, at.read(operand)),
            I::Jump(distance) => at.jump(distance),
            I::IfTruthy { operand, fork } => branch(at, fork, is_truthy(at.read(operand))),
            I::IfNull { operand, fork } => branch(at, fork, at.read(operand).is_null()),
            I::IfEqual(Comparison { left, right, fork }) => branch(at, fork, are_equal(at.read(left), at.read(right))),
            I::IfLess(test) => self.compare(at, test, i64::lt, f64::lt, Native::Less)?,
            I::IfLessEqual(test) => self.compare(at, test, i64::le, f64::le, Native::LessEqual)?,
            I::IfGreater(test) => self.compare(at, test, i64::gt, f64::gt, Native::Greater)?,
            I::IfGreaterEqual(test) => self.compare(at, test, i64::ge, f64::ge, Native::GreaterEqual)?,

            I::Call { result, callee, ref arguments } => {
                let caller = *at;
                self.call(at, result, caller.read(callee), arguments.len(), |index| caller.read(arguments[index]))?;
            }
            I::Callback { result, callee, ref arguments } => {
                let (caller, callee) = (*at, at.read(callee));
                let wanted = Function::of(callee).map_or(0, |function| function.shape().length.into());
                self.call(at, result, callee, arguments.len().min(wanted), |index| caller.read(arguments[index]))?;
            }
            I::Apply(Binary { result, left, right }) => {
                let arguments = Array::of(at.read(right)).expect("`apply` is given an array");
                self.call(at, result, at.read(left), arguments.len(), |index| arguments.get(index))?;
            }
            I::TailCall { callee, ref arguments } => {
                let (caller, callee) = (*at, at.read(callee));
                let code = code_of(callee)?;
                let parameters = self.parameters(code, arguments.len(), |index| caller.read(arguments[index]));
                *at = stack(self.actor).replace(caller, code)?;
                self.begin(*at, callee, parameters);
            }
            I::Attempt { result, guarded, ref arguments } => self.attempt(at, result, guarded.code(), arguments),
            I::Return(value) => {
                let value = at.read(value);
                *at = stack(self.actor).pop(*at, value).ok_or(Stop::Finished(value))?;
            }
            I::Disrupt => return Err(Stop::Disrupt),
            I::Import { result, module } => match *self.module_result(module) {
                Value::NULL => self.call_with(at, result, Machine::get().body(module), &[])?,
                value => {
                    at.write(result, value);
                    at.jump(1);
                }
            },
            I::FinishImport { result, module } => {
                *self.module_result(module) = access::finish_module(self.actor, at.read(result.into()))?;
            }

            I::Capture { result, index } => {
                let closure = Function::of(at.read(Slot::CLOSURE.into())).expect("a frame starts with its closure");
                at.write(result, closure.capture(index as usize));
            }
            I::GetVariable { result, variable } => at.write(result, *self.actor.variable(variable as usize)),
            I::SetVariable { variable, value } => *self.actor.variable(variable as usize) = at.read(value),
            I::GetCell(Unary { result, operand }) => at.write(result, cell(at.read(operand)).get()),
            I::SetCell { cell: target, value } => cell(at.read(target)).set(self.actor, at.read(value)),
            I::NewCell(result) => {
                let cell = Cell::new(self.actor);
                self.finish(*at, result, cell.value());
            }
            I::Closure { result, shape, ref captures } => {
                let closure = Function::new(self.actor, shape, values(*at, captures));
                self.finish(*at, result, closure.value());
            }
            I::NewRecord { result, shape, ref slots } => {
                let record = Record::with_shape(self.actor, shape, values(*at, slots));
                self.finish(*at, result, record.value());
            }
            I::Inherit(Unary { result, operand }) => {
                let record = Record::inheriting(self.actor, at.read(operand));
                self.finish(*at, result, record.value());
            }
            I::NewArray { result, ref elements } => {
                let array = new_array(self.actor, values(*at, elements));
                self.finish(*at, result, array);
            }
            I::Reserve(Unary { result, operand }) => {
                let capacity = access::index_of(at.read(operand)).expect("`reserve` is given a length");
                let array = Array::new(self.actor, capacity);
                self.finish(*at, result, array.value());
            }
            I::Template { result, ref parts } => {
                let text = template(self.actor, values(*at, parts));
                self.finish(*at, result, text);
            }

            I::Add(operands) => self.binary(at, operands, arithmetic::add, Native::Add)?,
            I::Subtract(operands) => self.binary(at, operands, arithmetic::subtract, Native::Subtract)?,
            I::Multiply(operands) => self.binary(at, operands, arithmetic::multiply, Native::Multiply)?,
            I::Divide(operands) => self.binary(at, operands, arithmetic::divide, Native::Divide)?,
            I::FloorDivide(Binary { result, left, right }) => {
                at.write(result, operators::floor_divide(self.actor, at.read(left), at.read(right))?);
            }
            I::Modulo(Binary { result, left, right }) => {
                at.write(result, operators::modulo(self.actor, at.read(left), at.read(right))?);
            }
            I::Negate(Unary { result, operand }) => at.write(result, operators::negate(self.actor, at.read(operand))?),
            I::Floor(Unary { result, operand }) => at.write(result, operators::floor(self.actor, at.read(operand))?),
            I::Not(Unary { result, operand }) => at.write(result, Value::logical(!is_truthy(at.read(operand)))),
            I::Is(Unary { result, operand }, kinds) => {
                at.write(result, Value::logical(at.read(operand).kind().meets(kinds)));
            }

            I::Length(Unary { result, operand }) => {
                let operand = at.read(operand);
                if let Some(array) = Array::of(operand) {
                    at.write(result, Value(array.len() as u64));
                } else if let Some(detour) = detour(Opcode::Length, operand.kind()) {
                    self.call_with(at, result, detour, &[operand])?;
                } else {
                    at.write(result, access::length(self.actor, operand)?);
                }
            }
            I::Get(operands) => self.binary(at, operands, element, Native::Get)?,
            I::GetField { result, container, key } => {
                let container = at.read(container);
                match field(container, key) {
                    Some(value) => at.write(result, value),
                    None => at.write(result, self.native(Native::Field, [container, key.text])?),
                }
            }
            I::Method { result, container, key } => {
                let container = at.read(container);
                if let Some(value) = field(container, key) {
                    at.write(result, value);
                } else if let Some(detour) = detour(Opcode::Method, container.kind()) {
                    self.call_with(at, result, detour, &[container, key.text])?;
                } else {
                    at.write(result, self.native(Native::Field, [container, key.text])?);
                }
            }
            I::Set { container, key, value } => {
                let (container, key, value) = (at.read(container), at.read(key), at.read(value));
                match indexed(container, key).filter(|(array, _)| !array.is_stone()) {
                    Some((array, index)) => array.set(self.actor, index, value),
                    None => self.set(*at, container, key, value)?,
                }
            }
            I::SetField { container, value, key } => {
                let (container, value) = (at.read(container), at.read(value));
                match slot_of(container, key).filter(|(record, _)| !record.is_stone()) {
                    Some((record, slot)) => record.set_slot(self.actor, slot, value),
                    None => self.set(*at, container, key.text, value)?,
                }
            }
            I::Push { array, value } => {
                access::push(self.actor, at.read(array), at.read(value))?;
                self.poll(*at);
            }

            I::Native { native, result, ref arguments } => {
                let value =
                    natives::call(native, self.actor, &padded(arguments.len(), |index| at.read(arguments[index])))?;
                self.finish(*at, result, value);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn binary(
        &mut self,
        at: &Cursor,
        operands: Binary,
        fast: impl Fn(Value, Value) -> Option<Value>,
        native: Native,
    ) -> Step {
        let (left, right) = (at.read(operands.left), at.read(operands.right));
        match fast(left, right) {
            Some(value) => at.write(operands.result, value),
            None => {
                let value = self.native(native, [left, right])?;
                self.finish(*at, operands.result, value);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn compare(
        &mut self,
        at: &mut Cursor,
        test: Comparison,
        integers: impl FnOnce(&i64, &i64) -> bool,
        doubles: impl FnOnce(&f64, &f64) -> bool,
        native: Native,
    ) -> Step {
        let (left, right) = (at.read(test.left), at.read(test.right));
        let holds = match arithmetic::compare(left, right, integers, doubles) {
            Some(holds) => holds,
            None => self.native(native, [left, right])? == Value::TRUE,
        };
        branch(at, test.fork, holds);
        Ok(())
    }

    #[inline(always)]
    fn set(&mut self, at: Cursor, container: Value, key: Value, value: Value) -> Step {
        self.native(Native::Set, [container, key, value])?;
        self.poll(at);
        Ok(())
    }

    /// An instruction's slow path.
    #[inline(always)]
    fn native<const COUNT: usize>(&mut self, native: Native, arguments: [Value; COUNT]) -> Outcome {
        cold_path();
        natives::call(native, self.actor, &padded(COUNT, |index| arguments[index]))
    }

    #[inline(always)]
    fn module_result(&mut self, module: u32) -> &mut Value {
        self.actor.variable(Machine::get().result_variable(module) as usize)
    }

    /// Ends an instruction that may have allocated.
    #[inline(always)]
    fn finish(&mut self, at: Cursor, result: Slot, value: Value) {
        at.write(result, value);
        self.poll(at);
    }

    #[inline(always)]
    fn poll(&mut self, at: Cursor) {
        if self.actor.collection_due() {
            cold_path();
            stack(self.actor).trim(at);
            self.actor.collect(&mut []);
        }
    }
}

/// Calls.
impl Interpreter<'_> {
    #[inline(always)]
    fn call(
        &mut self,
        at: &mut Cursor,
        result: Slot,
        callee: Value,
        count: usize,
        argument: impl Fn(usize) -> Value,
    ) -> Step {
        let code = code_of(callee)?;
        let parameters = self.parameters(code, count, argument);
        *at = stack(self.actor).push(at, result, code)?;
        self.begin(*at, callee, parameters);
        Ok(())
    }

    #[inline(always)]
    fn call_with(&mut self, at: &mut Cursor, result: Slot, callee: Value, arguments: &[Value]) -> Step {
        cold_path();
        self.call(at, result, callee, arguments.len(), |index| arguments[index])
    }

    /// What a function's parameters hold, given a call's arguments.
    #[inline(always)]
    pub fn parameters(&mut self, code: &Code, count: usize, argument: impl Fn(usize) -> Value) -> Parameters {
        if code.is_variadic {
            cold_path();
            let arguments = new_array(self.actor, (0..count).map(argument));
            padded(1, |_| arguments)
        } else {
            padded(count, argument)
        }
    }

    /// Fills in a new frame.
    #[inline(always)]
    pub fn begin(&mut self, at: Cursor, callee: Value, parameters: Parameters) {
        at.write(Slot::CLOSURE, callee);
        (0..).zip(parameters).for_each(|(index, value)| at.write(Slot::parameter(index), value));
        self.poll(at);
    }

    #[inline(always)]
    fn attempt(&mut self, at: &mut Cursor, result: Slot, code: &'static Code, arguments: &[Input]) {
        match stack(self.actor).push(at, result, code) {
            Ok(guarded) => {
                guarded.write(Slot::CLOSURE, at.read(Slot::CLOSURE.into()));
                (0..)
                    .zip(values(*at, arguments))
                    .for_each(|(index, value)| guarded.write(Slot::parameter(index), value));
                *at = guarded;
            }
            // The two frames are one call, whose handler covers running out of stack for its body.
            Err(overflow) => {
                overflow.report([""; 2]);
                at.write(result, Value::DISRUPTED);
            }
        }
    }
}

#[inline(always)]
fn code_of(callee: Value) -> Result<&'static Code, Fault> {
    match Function::of(callee) {
        Some(function) => Ok(Routine::of(function).code()),
        None => {
            cold_path();
            Err(Fault::CannotCall(callee.kind()))
        }
    }
}

/// The prelude function that does the operation for a first operand of this kind, if one does.
#[inline(always)]
fn detour(opcode: Opcode, kind: Kinds) -> Option<Value> {
    opcode.detour().filter(|&(kinds, _)| kind.meets(kinds)).map(|(_, name)| Machine::get().builtin(name))
}

#[inline(always)]
fn branch(at: &mut Cursor, fork: Fork, holds: bool) {
    if holds == fork.when {
        // The hint keeps this a branch that the processor can predict. As a conditional move, it would stall the fetch.
        cold_path();
        at.jump(fork.distance);
    }
}

#[inline(always)]
fn is_truthy(value: Value) -> bool {
    value != Value::FALSE && (value == Value::TRUE || value.is_truthy())
}

#[inline(always)]
fn are_equal(left: Value, right: Value) -> bool {
    left == right || !(left.is_integer() && right.is_integer()) && operators::are_equal(left, right)
}

#[inline(always)]
fn cell(value: Value) -> Cell {
    Cell::of(value).expect("validation checks what is used as a cell")
}

/// An array and an index that it has.
#[inline(always)]
fn indexed(container: Value, key: Value) -> Option<(Array, usize)> {
    // Only a small integer's word is below a length.
    Array::of(container).map(|array| (array, key.0 as usize)).filter(|&(array, index)| index < array.len())
}

#[inline(always)]
fn element(container: Value, key: Value) -> Option<Value> {
    indexed(container, key).map(|(array, index)| array.get(index))
}

/// A record and the slot that it has for a key.
#[inline(always)]
fn slot_of(container: Value, key: Key) -> Option<(Record, usize)> {
    let record = Record::of(container)?;
    Some((record, shapes::slot_of(record.shape(), key.text, key.hash)?))
}

#[inline(always)]
fn field(container: Value, key: Key) -> Option<Value> {
    slot_of(container, key).map(|(record, slot)| record.slot(slot)).filter(|value| !value.is_null())
}

#[inline(always)]
fn values(at: Cursor, inputs: &[Input]) -> impl ExactSizeIterator<Item = Value> {
    inputs.iter().map(move |&input| at.read(input))
}

/// The first `count` values, or as many as fit, and then nulls.
#[inline(always)]
fn padded<const SIZE: usize>(count: usize, value: impl Fn(usize) -> Value) -> [Value; SIZE] {
    let mut values = [Value::NULL; SIZE];
    for (index, place) in values.iter_mut().enumerate() {
        if index < count {
            *place = value(index);
        }
    }
    values
}

#[inline(always)]
fn new_array(actor: &mut Actor, elements: impl ExactSizeIterator<Item = Value>) -> Value {
    let array = Array::new(actor, elements.len());
    elements.for_each(|element| array.push(actor, element));
    array.value()
}

#[inline(always)]
fn template(actor: &mut Actor, parts: impl Iterator<Item = Value>) -> Value {
    pit_runtime::template(actor, &parts.collect::<smallvec::SmallVec<[Value; LIST_LIMIT]>>())
}
