//! Entering a function.

use std::hint::cold_path;

use pit_abi::Value;
use pit_runtime::{Fault, Function};
use pit_unit_format::PARAMETER_LIMIT;

use crate::code::{Code, Input, Slot};
use crate::interpreter::{Interpreter, Step, new_array, padded};
use crate::machine::Routine;
use crate::stack::Cursor;
use crate::turn::stack;

type Parameters = [Value; PARAMETER_LIMIT];

impl Interpreter<'_> {
    #[inline(always)]
    pub fn call(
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
    pub fn call_with(&mut self, at: &mut Cursor, result: Slot, callee: Value, arguments: &[Value]) -> Step {
        cold_path();
        self.call(at, result, callee, arguments.len(), |index| arguments[index])
    }

    #[inline(always)]
    pub fn tail_call(&mut self, at: &mut Cursor, callee: Value, arguments: &[Input]) -> Step {
        let code = code_of(callee)?;
        let caller = *at;
        let parameters = self.parameters(code, arguments.len(), move |index| caller.read(arguments[index]));
        *at = stack(self.actor).replace(caller, code)?;
        self.begin(*at, callee, parameters);
        Ok(())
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
    pub fn attempt(&mut self, at: &mut Cursor, result: Slot, code: &'static Code, arguments: &[Input]) {
        match stack(self.actor).push(at, result, code) {
            Ok(guarded) => {
                guarded.write(Slot::CLOSURE, at.read(Slot::CLOSURE.into()));
                (0..)
                    .zip(at.read_all(arguments))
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
            Err(Fault::CannotCall(callee))
        }
    }
}
