//! Headers, allocation, and the words of shaped objects.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use pit_abi::context::Context;
use pit_abi::helpers::Helper;
use pit_abi::object::{Header, word_offset};
use pit_abi::value::{ADDRESS_MASK, REFERENCE_END, Tag};
use pit_optimize::ir::{IntOp, Routine, SymbolRef, Type, Value};

use super::Generator;
use super::machine::{Label, Machine, Register, Width};
use crate::code::Reference;

impl<M: Machine> Generator<'_, M> {
    /// The address in a reference, or of the shape in a header.
    pub(super) fn address_in(&mut self, to: Register, word: Register) {
        self.integer(IntOp::And, to, word, ADDRESS_MASK);
    }

    pub(super) fn shape_at(&mut self, to: Register, address: Register) {
        self.load(to, address, 0);
        self.address_in(to, to);
    }

    /// Goes to the target if the header at an address has this bit.
    pub(super) fn jump_if_marked(&mut self, address: Register, bit: u64, target: Label) {
        let (marks, (offset, mask)) = (M::SCRATCH[0], Header::byte_of(bit));
        self.load_part(Width::Byte, marks, address, offset);
        self.integer(IntOp::And, marks, marks, mask);
        self.branch(IntCC::NotEqual, marks, 0, target);
    }

    /// Goes to the target if the collector must hear of storing the word in the object at an address.
    pub(super) fn jump_if_barrier(&mut self, address: Register, word: Register, target: Label) {
        self.with_end(|this, end| {
            this.branch(IntCC::SignedGreaterThanOrEqual, word, REFERENCE_END, end);
            this.jump_if_marked(address, Header::WATCHED, target);
        });
    }

    pub(super) fn new_object(&mut self, value: Value, shape: SymbolRef, tag: Tag) {
        let words = &self.function.insts[value].args;
        let (size, address, [spare, end, _]) = (word_offset(words.len() as u32) as u64, M::RESULT, M::SCRATCH);
        let allocate = move |this: &mut Self| {
            this.copy(M::ROUTINE_ARGUMENTS[1], size);
            this.call_routine(Routine::Helper(Helper::Allocate), this.note(value));
        };
        self.with_slow_path(allocate, |this, slow| {
            this.load(address, M::ACTOR, offset_of!(Context, top));
            this.integer(IntOp::Add, end, address, size);
            this.load(spare, M::ACTOR, offset_of!(Context, limit));
            this.branch(IntCC::UnsignedGreaterThan, end, spare, slow);
            this.store(end, M::ACTOR, offset_of!(Context, top));
        });
        M::address_of(&mut self.output, spare, Reference::Symbol(shape));
        self.store(spare, address, 0);
        self.fill(address, word_offset(0), words);
        self.integer(IntOp::Add, M::RESULT, address, tag.bits());
    }

    pub(super) fn load_word(&mut self, object: Value, index: u32) {
        self.fetch(M::RESULT, object);
        self.address_in(M::RESULT, M::RESULT);
        self.load(M::RESULT, M::RESULT, word_offset(index));
    }

    pub(super) fn store_word(&mut self, object: Value, index: u32, value: Value) {
        let (address, [_, reference, position, word, ..]) = (M::RESULT, M::ROUTINE_ARGUMENTS);
        self.fetch_all(&[reference, word], &[object, value]);
        self.address_in(address, reference);
        self.store(word, address, word_offset(index));
        if self.function.insts[value].ty != Type::Reference {
            return;
        }
        let barrier = move |this: &mut Self| {
            this.copy(position, u64::from(index));
            this.call_routine(Routine::Helper(Helper::Barrier), None);
        };
        self.with_slow_path(barrier, |this, slow| this.jump_if_barrier(address, word, slow));
    }
}
