//! The frame, and moving values in and out of it.
//!
//! Below the frame pointer are the values' slots. Below those, at the stack pointer, is a buffer for what a helper reads
//! by address and for the arguments that outnumber the registers. Every slot holds a word: a flag is its logical.
//! For a debugger, the first slots hold the actor's address, which looks like an integer, and each watched variable.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use pit_abi::context::Context;
use pit_abi::helpers::Helper;
use pit_abi::object::WORD;
use pit_optimize::ir::{Function, IntOp, Op, Routine, Type, Value};
use pit_unit_format::moves;

use super::Generator;
use super::machine::{Machine, Operand, Register};
use crate::code::{LINKAGE, Note, Reference, Roots};
use crate::liveness::{self, Home, Liveness, Registers};
use crate::needs_stack_check;

pub(super) const REGISTER_ARGUMENTS: usize = 6;
const STACK_ALIGNMENT: usize = 16;

pub(super) struct Frame {
    liveness: Liveness,
    /// How many slots are a debugger's.
    watched: u32,
    pub roots: Roots,
    /// The bytes below the frame pointer.
    pub size: u32,
}

/// What a move reads or writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum MoveOperand {
    Slot(u32),
    Constant(Value),
    Register(Register),
}

impl Frame {
    pub fn new(function: &Function, is_debugged: bool) -> Self {
        let liveness = liveness::analyze(function, Registers::None);
        let buffered = function.insts.values().map(|inst| match inst.op {
            Op::Spread(..) | Op::CallC { .. } => inst.args.len(),
            Op::Call { .. } | Op::Attempt { .. } => inst.args.len().saturating_sub(REGISTER_ARGUMENTS),
            _ => 0,
        });
        let variables = function.insts.values().map(|inst| if let Op::Watch(index) = inst.op { index + 1 } else { 0 });
        let watched = if is_debugged { 1 + variables.max().unwrap_or(0) } else { 0 };
        let slots = watched + liveness.slot_count;
        let words = slots as usize + buffered.max().unwrap_or(0);
        let roots = Roots { depth: slots * WORD as u32, lasting: watched + liveness.lasting_roots };
        Self { liveness, watched, roots, size: (words * WORD).next_multiple_of(STACK_ALIGNMENT) as u32 }
    }

    /// A constant has none, and nor has what is never used.
    fn slot(&self, value: Value) -> Option<u32> {
        let Home::Resident(slot) = self.liveness.homes[value] else { return None };
        Some(self.watched + slot)
    }

    /// From the frame pointer.
    fn offset(&self, slot: u32) -> usize {
        (slot as usize * WORD).wrapping_sub(self.roots.depth as usize)
    }

    /// What the runtime must know of an instruction's call, if anything.
    pub fn note(&self, function: &Function, value: Value) -> Option<Note> {
        let roots = self.liveness.across[value].iter().filter_map(|&live| self.slot(live)).collect();
        Note { roots, ..Note::new(function.insts[value].frame.expand()) }.if_needed(self.roots.lasting)
    }
}

impl<M: Machine> Generator<'_, M> {
    pub(super) fn prologue(&mut self) {
        M::enter(&mut self.output, self.frame.size);
        let spare = M::SCRATCH[0];
        if needs_stack_check(self.function) {
            let overflow = self.aside(|this| {
                this.call_routine(Routine::Helper(Helper::Overflow), None);
                M::trap(&mut this.output);
            });
            self.load(spare, M::ACTOR, offset_of!(Context, stack_limit));
            self.copy(M::RESULT, M::STACK);
            self.branch(IntCC::UnsignedLessThanOrEqual, M::RESULT, spare, overflow);
        }
        if self.frame.roots.lasting > 0 {
            self.copy(spare, pit_abi::Value::NULL.0);
            (0..self.frame.roots.lasting).for_each(|slot| self.store(spare, M::FRAME, self.frame.offset(slot)));
        }
        if self.frame.watched > 0 {
            self.store(M::ACTOR, M::FRAME, self.frame.offset(0));
        }
        for (index, &param) in self.function.blocks[Function::ENTRY].params.iter().enumerate() {
            let register = M::FUNCTION_ARGUMENTS.get(index).copied().unwrap_or_else(|| {
                self.load(spare, M::FRAME, LINKAGE as usize + (index - REGISTER_ARGUMENTS) * WORD);
                spare
            });
            self.define(param, register);
        }
    }

    pub(super) fn watch(&mut self, variable: u32, value: Value) {
        if self.frame.watched > 0 {
            self.fetch(M::RESULT, value);
            self.store(M::RESULT, M::FRAME, self.frame.offset(1 + variable));
        }
    }

    pub(super) fn define(&mut self, value: Value, register: Register) {
        if let Some(slot) = self.frame.slot(value) {
            self.store(register, M::FRAME, self.frame.offset(slot));
        }
    }

    /// A value's word, if it is known now.
    pub(super) fn bits(&self, value: Value) -> Option<u64> {
        let is_flag = self.function.insts[value].ty == Type::Flag;
        self.function.bits(value).map(|bits| if is_flag { pit_abi::Value::logical(bits != 0).0 } else { bits })
    }

    pub(super) fn fetch(&mut self, to: Register, value: Value) {
        if let Some(bits) = self.bits(value) {
            self.copy(to, bits);
        } else if let Op::Address(symbol, tag) = self.function.insts[value].op {
            M::address_of(&mut self.output, to, Reference::Symbol(symbol));
            self.integer(IntOp::Add, to, to, tag);
        } else {
            self.load(to, M::FRAME, self.frame.offset(self.frame.slot(value).expect("what is used has a slot")));
        }
    }

    pub(super) fn fetch_all(&mut self, registers: &[Register], values: &[Value]) {
        registers.iter().zip(values).for_each(|(&register, &value)| self.fetch(register, value));
    }

    /// A value, in the register unless it is a constant.
    pub(super) fn operand(&mut self, spare: Register, value: Value) -> Operand {
        self.bits(value).map(Operand::Constant).unwrap_or_else(|| {
            self.fetch(spare, value);
            spare.into()
        })
    }

    /// Puts the values side by side from `[base + offset]`.
    pub(super) fn fill(&mut self, base: Register, offset: usize, values: &[Value]) {
        for (index, &value) in values.iter().enumerate() {
            self.fetch(M::SCRATCH[0], value);
            self.store(M::SCRATCH[0], base, offset + index * WORD);
        }
    }

    /// Gives a block's parameters their arguments.
    pub(super) fn pass(&mut self, params: &[Value], args: &[Value]) {
        let place = |value| self.frame.slot(value).map_or(MoveOperand::Constant(value), MoveOperand::Slot);
        let moves = params
            .iter()
            .zip(args)
            .filter_map(|(&param, &arg)| Some((MoveOperand::Slot(self.frame.slot(param)?), place(arg))));
        for (target, input) in moves::sequence(moves.collect(), MoveOperand::Register(M::SCRATCH[0])) {
            let register = match (target, input) {
                (MoveOperand::Register(register), _) | (_, MoveOperand::Register(register)) => register,
                _ => M::RESULT,
            };
            match input {
                MoveOperand::Slot(slot) => self.load(register, M::FRAME, self.frame.offset(slot)),
                MoveOperand::Constant(value) => self.fetch(register, value),
                MoveOperand::Register(_) => {}
            }
            if let MoveOperand::Slot(slot) = target {
                self.store(register, M::FRAME, self.frame.offset(slot));
            }
        }
    }
}
