//! Calls of the runtime and of Pit functions.

use std::mem::offset_of;

use pit_abi::helpers::Helper;
use pit_abi::shape::Shape;
use pit_optimize::ir::{Callee, Routine, SymbolRef, Value};

use super::Generator;
use super::frame::REGISTER_ARGUMENTS;
use super::machine::{Destination, Machine};
use super::shortcuts::Shortcut;
use crate::code::{Landing, Note, Reference};

impl<M: Machine> Generator<'_, M> {
    pub(super) fn note(&self, value: Value) -> Option<Note> {
        self.frame.note(self.function, value)
    }

    fn noted_call(&mut self, destination: Destination, note: Option<Note>) {
        M::call(&mut self.output, destination);
        if let Some(note) = note {
            self.code.add_call(self.output.offset(), &note, self.frame.roots, None);
        }
    }

    /// Its arguments after the actor are in their registers.
    pub(super) fn call_routine(&mut self, routine: Routine, note: Option<Note>) {
        self.copy(M::ROUTINE_ARGUMENTS[0], M::ACTOR);
        self.noted_call(Destination::Named(Reference::Routine(routine)), note);
    }

    pub(super) fn routine(&mut self, value: Value, routine: Routine) {
        let args = &self.function.insts[value].args;
        let call = move |this: &mut Self| this.call_routine(routine, this.note(value));
        self.fetch_all(&M::ROUTINE_ARGUMENTS[1..], args);
        match Shortcut::find(self.function, routine, args) {
            Some(shortcut) => self.with_slow_path(call, |this, slow| this.shortcut(shortcut, args, slow)),
            None => call(self),
        }
    }

    pub(super) fn spread(&mut self, value: Value, helper: Helper, last: u8) {
        let (args, [_, address, count, extra, ..]) = (&self.function.insts[value].args, M::ROUTINE_ARGUMENTS);
        self.fill(M::STACK, 0, args);
        self.copy(address, M::STACK);
        self.copy(count, args.len() as u64);
        self.copy(extra, u64::from(last));
        self.call_routine(Routine::Helper(helper), self.note(value));
    }

    /// A bridge to C takes the address of the arguments.
    pub(super) fn call_bridge(&mut self, bridge: SymbolRef, args: &[Value]) {
        self.fill(M::STACK, 0, args);
        self.copy(M::ROUTINE_ARGUMENTS[0], M::STACK);
        M::call(&mut self.output, Destination::Named(Reference::Symbol(bridge)));
    }

    /// Puts the arguments where a function takes them, and gives its entry point.
    fn prepare(&mut self, callee: Callee, args: &[Value]) -> Destination {
        self.fill(M::STACK, 0, args.get(REGISTER_ARGUMENTS..).unwrap_or_default());
        self.fetch_all(&M::FUNCTION_ARGUMENTS, args);
        match callee {
            Callee::Direct(symbol) => Destination::Named(Reference::Symbol(symbol)),
            Callee::Closure => {
                let code = M::SCRATCH[0];
                self.address_in(code, M::FUNCTION_ARGUMENTS[0]);
                self.shape_at(code, code);
                self.load(code, code, offset_of!(Shape, code));
                Destination::In(code)
            }
        }
    }

    pub(super) fn call(&mut self, value: Value, callee: Callee) {
        let destination = self.prepare(callee, &self.function.insts[value].args);
        self.noted_call(destination, self.note(value));
        self.define(value, M::FUNCTION_RESULT);
    }

    pub(super) fn tail_call(&mut self, callee: Callee, args: &[Value]) {
        assert!(args.len() <= REGISTER_ARGUMENTS, "a tail call is by the generic convention");
        let destination = self.prepare(callee, args);
        M::leave(&mut self.output);
        M::tail_call(&mut self.output, destination);
    }

    pub(super) fn attempt(&mut self, value: Value, symbol: SymbolRef) {
        let destination = self.prepare(Callee::Direct(symbol), &self.function.insts[value].args);
        M::call(&mut self.output, destination);
        let (offset, note) = (self.output.offset(), self.note(value).unwrap_or(Note::new(None)));
        self.with_end(|this, end| {
            this.jump(end);
            let landing = Landing { offset: this.output.offset(), frame_size: this.frame.size };
            this.code.add_call(offset, &note, this.frame.roots, Some(landing));
            this.copy(M::FUNCTION_RESULT, pit_abi::Value::DISRUPTED.0);
        });
        self.define(value, M::FUNCTION_RESULT);
    }
}
