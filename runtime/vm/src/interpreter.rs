//! The loop that runs instructions.
//!
//! The runtime never collects by itself. So each instruction that can allocate ends with [`Interpreter::finish`], which
//! collects only once the result is in its slot, when every live value is on the stack.

use std::convert::Infallible;
use std::hint::cold_path;

use pit_abi::{Kinds, Native, Value};
use pit_runtime::natives::{access, operators};
use pit_runtime::{Actor, Array, Cell, Fault, Function, Outcome, Record};
use pit_unit_format::{LIST_LIMIT, Opcode};

use crate::code::{Binary, Comparison, Fork, Instruction, Slot, Unary};
use crate::machine::{Machine, Routine};
use crate::stack::Cursor;
use crate::turn::stack;
use crate::{fast, natives};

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

pub(crate) type Step = Result<(), Stop>;

pub(crate) struct Interpreter<'turn> {
    pub actor: &'turn mut Actor,
}

impl Interpreter<'_> {
    /// Runs until the turn ends or disrupts, and says where that was.
    #[inline(never)]
    pub fn run(&mut self, start: Cursor) -> (Cursor, Stop) {
        // Locals whose addresses never escape can live in registers.
        let (mut interpreter, mut at) = (Interpreter { actor: &mut *self.actor }, start);
        let Err(stop) = interpreter.execute(&mut at);
        (at, stop)
    }

    #[inline(always)]
    fn execute(&mut self, at: &mut Cursor) -> Result<Infallible, Stop> {
        use Instruction as I;
        loop {
            match *at.fetch() {
                I::Move(Unary { result, operand }) => at.write(result, at.read(operand)),
                I::Jump(distance) => at.jump(distance),
                I::IfTruthy { operand, fork } => branch(at, fork, fast::is_truthy(at.read(operand))),
                I::IfNull { operand, fork } => branch(at, fork, at.read(operand).is_null()),
                I::IfEqual(Comparison { left, right, fork }) => {
                    branch(at, fork, fast::are_equal(at.read(left), at.read(right)))
                }
                I::IfLess(test) => self.compare(at, test, i64::lt, f64::lt, Native::Less)?,
                I::IfLessEqual(test) => self.compare(at, test, i64::le, f64::le, Native::LessEqual)?,
                I::IfGreater(test) => self.compare(at, test, i64::gt, f64::gt, Native::Greater)?,
                I::IfGreaterEqual(test) => self.compare(at, test, i64::ge, f64::ge, Native::GreaterEqual)?,

                I::Call { result, callee, ref arguments } => {
                    let caller = *at;
                    self.call(at, result, caller.read(callee), arguments.len(), move |index| {
                        caller.read(arguments[index])
                    })?;
                }
                I::Callback { result, callee, ref arguments } => {
                    let (caller, callee) = (*at, at.read(callee));
                    let wanted = Function::of(callee).map_or(0, |function| function.shape().length.into());
                    self.call(at, result, callee, arguments.len().min(wanted), move |index| {
                        caller.read(arguments[index])
                    })?;
                }
                I::Apply(Binary { result, left, right }) => {
                    let arguments = Array::of(at.read(right)).expect("`apply` is given an array");
                    self.call(at, result, at.read(left), arguments.len(), move |index| arguments.get(index))?;
                }
                I::TailCall { callee, ref arguments } => self.tail_call(at, at.read(callee), arguments)?,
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
                I::Show(value, ref probe) => show(at.read(value), probe),
                I::GetCell(Unary { result, operand }) => at.write(result, cell(at.read(operand)).get()),
                I::SetCell { cell: target, value } => cell(at.read(target)).set(self.actor, at.read(value)),
                I::NewCell(result) => {
                    let cell = Cell::new(self.actor);
                    self.finish(*at, result, cell.value());
                }
                I::Closure { result, shape, ref captures } => {
                    let closure = Function::new(self.actor, shape, at.read_all(captures));
                    self.finish(*at, result, closure.value());
                }
                I::NewRecord { result, shape, ref slots } => {
                    let record = Record::with_shape(self.actor, shape, at.read_all(slots));
                    self.finish(*at, result, record.value());
                }
                I::Inherit(Unary { result, operand }) => {
                    let record = Record::inheriting(self.actor, at.read(operand));
                    self.finish(*at, result, record.value());
                }
                I::NewArray { result, ref elements } => {
                    let array = new_array(self.actor, at.read_all(elements));
                    self.finish(*at, result, array);
                }
                I::Reserve(Unary { result, operand }) => {
                    let capacity = access::index_of(at.read(operand)).expect("`reserve` is given a length");
                    let array = Array::new(self.actor, capacity);
                    self.finish(*at, result, array.value());
                }
                I::Template { result, ref parts } => {
                    let text = template(self.actor, at.read_all(parts));
                    self.finish(*at, result, text);
                }

                I::Add(operands) => self.binary(at, operands, fast::add, Native::Add)?,
                I::Subtract(operands) => self.binary(at, operands, fast::subtract, Native::Subtract)?,
                I::Multiply(operands) => self.binary(at, operands, fast::multiply, Native::Multiply)?,
                I::Divide(operands) => self.binary(at, operands, fast::divide, Native::Divide)?,
                I::FloorDivide(Binary { result, left, right }) => {
                    at.write(result, operators::floor_divide(self.actor, at.read(left), at.read(right))?);
                }
                I::Modulo(Binary { result, left, right }) => {
                    at.write(result, operators::modulo(self.actor, at.read(left), at.read(right))?);
                }
                I::Negate(Unary { result, operand }) => {
                    at.write(result, operators::negate(self.actor, at.read(operand))?)
                }
                I::Floor(Unary { result, operand }) => {
                    at.write(result, operators::floor(self.actor, at.read(operand))?)
                }
                I::Not(Unary { result, operand }) => {
                    at.write(result, Value::logical(!fast::is_truthy(at.read(operand))))
                }
                I::Is(Unary { result, operand }, kinds) => {
                    at.write(result, Value::logical(at.read(operand).kind().meets(kinds)));
                }

                I::Length(Unary { result, operand }) => {
                    let operand = at.read(operand);
                    if let Some(array) = Array::of(operand) {
                        at.write(result, Value(array.len() as u64));
                    } else if let Some(overload) = overload(Opcode::Length, operand.kind()) {
                        self.call_with(at, result, overload, &[operand])?;
                    } else {
                        at.write(result, access::length(self.actor, operand)?);
                    }
                }
                I::Get(operands) => self.binary(at, operands, fast::element, Native::Get)?,
                I::GetField { result, container, key } => {
                    let container = at.read(container);
                    match fast::field(container, key) {
                        Some(value) => at.write(result, value),
                        None => at.write(result, self.native(Native::Field, [container, key.text])?),
                    }
                }
                I::Method { result, container, key } => {
                    let container = at.read(container);
                    if let Some(value) = fast::field(container, key) {
                        at.write(result, value);
                    } else if let Some(overload) = overload(Opcode::Method, container.kind()) {
                        self.call_with(at, result, overload, &[container, key.text])?;
                    } else {
                        at.write(result, self.native(Native::Field, [container, key.text])?);
                    }
                }
                I::Set { container, key, value } => {
                    let (container, key, value) = (at.read(container), at.read(key), at.read(value));
                    match fast::indexed(container, key).filter(|(array, _)| !array.is_stone()) {
                        Some((array, index)) => array.set(self.actor, index, value),
                        None => self.set(*at, container, key, value)?,
                    }
                }
                I::SetField { container, value, key } => {
                    let (container, value) = (at.read(container), at.read(value));
                    match fast::slot_of(container, key).filter(|(record, _)| !record.is_stone()) {
                        Some((record, slot)) => record.set_slot(self.actor, slot, value),
                        None => self.set(*at, container, key.text, value)?,
                    }
                }
                I::Push { array, value } => {
                    access::push(self.actor, at.read(array), at.read(value))?;
                    self.poll(*at);
                }

                I::CallC { result, callee, ref arguments } => {
                    let caller = *at;
                    at.write(result, callee.call(arguments.iter().map(move |&argument| caller.read(argument))));
                }
                I::Panic(message) => return Err(Fault::Text(message).into()),
                I::Native { native, result, ref arguments } => {
                    let caller = *at;
                    let arguments = padded(arguments.len(), move |index| caller.read(arguments[index]));
                    let value = natives::call(native, self.actor, &arguments)?;
                    self.finish(*at, result, value);
                }
            }
        }
    }

    #[inline(always)]
    fn binary(
        &mut self,
        at: &Cursor,
        operands: Binary,
        common: impl Fn(Value, Value) -> Option<Value>,
        native: Native,
    ) -> Step {
        let (left, right) = (at.read(operands.left), at.read(operands.right));
        match common(left, right) {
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
        let holds = match fast::compare(left, right, integers, doubles) {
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
    pub fn poll(&mut self, at: Cursor) {
        if self.actor.collection_due() {
            cold_path();
            stack(self.actor).trim(at);
            self.actor.collect(&mut []);
        }
    }
}

/// The prelude function that does the operation for a first operand of this kind, if one does.
#[inline(always)]
fn overload(opcode: Opcode, kind: Kinds) -> Option<Value> {
    opcode.overload().filter(|&(kinds, _)| kind.meets(kinds)).map(|(_, name)| Machine::get().builtin(name))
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
fn cell(value: Value) -> Cell {
    Cell::of(value).expect("validation checks what is used as a cell")
}

/// The first `count` values, or as many as fit, and then nulls.
#[inline(always)]
pub(crate) fn padded<const SIZE: usize>(count: usize, value: impl Fn(usize) -> Value) -> [Value; SIZE] {
    let mut values = [Value::NULL; SIZE];
    for (index, place) in values.iter_mut().enumerate() {
        if index < count {
            *place = value(index);
        }
    }
    values
}

#[inline(always)]
pub(crate) fn new_array(actor: &mut Actor, elements: impl ExactSizeIterator<Item = Value>) -> Value {
    let array = Array::new(actor, elements.len());
    elements.for_each(|element| array.push(actor, element));
    array.value()
}

#[inline(always)]
fn template(actor: &mut Actor, parts: impl Iterator<Item = Value>) -> Value {
    pit_runtime::template(actor, &parts.collect::<smallvec::SmallVec<[Value; LIST_LIMIT]>>())
}

#[cold]
#[inline(never)]
fn show(value: Value, probe: &crate::Probe) {
    let code = Function::of(value).map(|function| Routine::of(function).code());
    probe(value, code.map(|code| (code.module, code.function)));
}
