//! Allocation, the words of shaped objects, the write barrier, and module variables.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use pit_abi::Kinds;
use pit_abi::context::{Context, variable_offset};
use pit_abi::helpers::Helper;
use pit_abi::object::{Header, word_offset};
use pit_abi::shape::{Shape, method_offset};
use pit_abi::value::Tag;
use pit_optimize::ir::{Inst, Op, Routine, SymbolRef, Type, Value};

use super::{Translator, Words, machine_type};
use crate::code::Reference;
use crate::cranelift::words::NULL;

impl Translator<'_, '_> {
    /// The address of young memory, for an instruction that fills it before anything else can collect.
    pub(super) fn allocate(&mut self, value: Value, size: usize) -> ir::Value {
        if self.function.insts[value].always_calls() {
            let size = self.word(size as u64);
            return self
                .safepoint(value, |this, note| this.call_routine(Routine::Helper(Helper::Allocate), &[size], note));
        }
        let (slow, (done, address)) = (self.cold_block(), self.merge_block(I64));
        let context = self.context();
        let top = self.load(I64, context, offset_of!(Context, top));
        let (end, limit) = (self.add(top, size as u64), self.load(I64, context, offset_of!(Context, limit)));
        let has_room = self.ins().icmp(IntCC::UnsignedLessThanOrEqual, end, limit);
        self.require(has_room, slow);
        self.store(end, context, offset_of!(Context, top));
        self.jump(done, &[top]);
        self.slow_path(slow, value, Routine::Helper(Helper::Allocate), |this| {
            Words::from_slice(&[this.word(size as u64)])
        });
        let granted = self.preserved_result();
        self.jump(done, &[granted]);
        self.enter(done);
        address
    }

    pub(super) fn new_object(&mut self, value: Value, shape: SymbolRef, tag: Tag, is_stone: bool) -> ir::Value {
        let words = &self.function.insts[value].args;
        let address = self.allocate(value, word_offset(words.len() as u32));
        let shape = self.address_of(Reference::Symbol(shape));
        let header = self.add(shape, if is_stone { Header::STONE } else { 0 });
        self.store(header, address, 0);
        for (index, &word) in (0..).zip(words) {
            let word = self.value(word);
            self.store(word, address, word_offset(index));
        }
        self.addresses.insert(value, address);
        self.add(address, tag.bits())
    }

    pub(super) fn null(&mut self, ty: Type) -> ir::Value {
        if ty == Type::Float { self.ins().f64const(f64::NAN) } else { self.word(NULL) }
    }

    pub(super) fn load_word(&mut self, object: Value, index: u32, guarded: bool, ty: Type) -> ir::Value {
        if !guarded && index == Op::ITSELF {
            let word = self.value(object);
            return self.other_self(word);
        } else if !guarded {
            let address = self.address_in(object);
            return self.load(machine_type(ty), address, word_offset(index));
        }
        let (word, other, (done, result)) = (self.value(object), self.cold_block(), self.merge_block(machine_type(ty)));
        let is_record = self.emitter.is(word, Kinds::RECORD, self.function.insts[object].kinds);
        self.require(is_record, other);
        let loaded = if index == Op::ITSELF {
            self.other_self(word)
        } else {
            let address = self.address(word);
            self.load(machine_type(ty), address, word_offset(index))
        };
        self.jump(done, &[loaded]);
        self.enter(other);
        let null = self.null(ty);
        self.jump(done, &[null]);
        self.enter(done);
        result
    }

    fn other_self(&mut self, object: ir::Value) -> ir::Value {
        self.ins().bxor_imm_u(object, Tag::RECORD_OR_FUNCTION as i64)
    }

    pub(super) fn store_word(&mut self, object: Value, index: u32, value: Value) -> Option<ir::Value> {
        let (address, word, index_word) = (self.address_in(object), self.value(value), self.word(index.into()));
        self.store(word, address, word_offset(index));
        self.barrier(object, index_word, value, word, None);
        None
    }

    /// Tells the collector of a store, if the value is a reference, the object is watched, and any `condition` holds.
    pub(super) fn barrier(
        &mut self,
        object: Value,
        index: ir::Value,
        value: Value,
        word: ir::Value,
        condition: Option<ir::Value>,
    ) {
        let Inst { ty, kinds, .. } = self.function.insts[value];
        if ty != Type::Reference {
            return;
        }
        let (watched, done) = (self.cold_block(), self.block());
        // An old object that only ever gets numbers stays watched, so they must not be what takes the cold path.
        let is_mostly_reference = !kinds.meets(Kinds::NUMBER | Kinds::TEXT | Kinds::LOGICAL);
        if !is_mostly_reference {
            let is_reference = self.is_reference(word);
            self.require(is_reference, done);
        }
        let address = self.address_aside(object);
        let is_watched = self.header_bit(address, Header::WATCHED);
        self.branch(is_watched, watched, done);
        self.enter(watched);
        let is_reference = (is_mostly_reference && kinds.meets(Kinds::NULL)).then(|| self.is_reference(word));
        for flag in is_reference.into_iter().chain(condition) {
            let next = self.cold_block();
            self.branch(flag, next, done);
            self.enter(next);
        }
        let object = self.value_aside(object);
        self.call_preserving(Routine::Helper(Helper::Barrier), &[object, index], None);
        self.jump(done, &[]);
        self.enter(done);
    }

    pub(super) fn method(&mut self, record: Value, index: u32) -> ir::Value {
        let address = self.address_in(record);
        let shape = self.shape_at(address);
        let untagged = self.ins().load(I64, MemFlagsData::trusted(), shape, method_offset(index));
        self.add(untagged, Tag::Function.bits())
    }

    pub(super) fn inspect_header(&mut self, inst: &Inst) -> ir::Value {
        let address = self.address_in(inst.args[0]);
        if inst.op == Op::IsStone {
            let bit = self.header_bit(address, Header::STONE);
            return self.compare(IntCC::NotEqual, bit, 0);
        }
        let Op::HasShape(expected) = inst.op else {
            let shape = self.shape_at(address);
            return self.load_byte(shape, offset_of!(Shape, length));
        };
        let shape = self.load(I32, address, 0);
        self.is_symbol(shape, expected)
    }

    /// An image is smaller than 4 GiB, so the low halves of their addresses tell its data apart.
    pub(super) fn is_symbol(&mut self, low_half: ir::Value, symbol: SymbolRef) -> ir::Value {
        let address = self.address_of(Reference::Symbol(symbol));
        let expected = self.ins().ireduce(I32, address);
        self.ins().icmp(IntCC::Equal, expected, low_half)
    }

    pub(super) fn variable(&mut self, inst: &Inst) -> Option<ir::Value> {
        let (Op::GetVariable(index) | Op::SetVariable(index)) = inst.op else {
            unreachable!("{:?} names no variable", inst.op)
        };
        let (stored, offset) = (self.values(&inst.args), variable_offset(index) as i32);
        let context = self.context();
        match stored.first() {
            Some(&word) => _ = self.ins().store(MemFlagsData::trusted(), word, context, offset),
            None => return Some(self.ins().load(I64, MemFlagsData::trusted(), context, offset)),
        }
        None
    }
}
