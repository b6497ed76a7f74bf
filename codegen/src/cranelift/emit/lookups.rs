//! Finding a key that has no known slot, by a look at the record's shape or its table.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use pit_abi::Kinds;
use pit_abi::helpers::Helper;
use pit_abi::object::{Table, WORD, word_offset};
use pit_optimize::ir::{Routine, SymbolRef, Type, Value};

use super::{Translator, Words, machine_type};
use crate::code::Reference;
use crate::cranelift::words::NULL;

impl Translator<'_, '_> {
    pub(super) fn look_up(&mut self, value: Value, hash: u32) -> ir::Value {
        let args = &self.function.insts[value].args;
        let (container, slow, (done, result)) = (self.value(args[0]), self.cold_block(), self.merge_block(I64));
        let is_record = self.emitter.is(container, Kinds::RECORD, self.function.insts[args[0]].kinds);
        self.require(is_record, slow);
        let (address, key, low_hash) = (self.address(container), self.value(args[1]), self.word((hash as u8).into()));
        let shape = self.shape_at(address);
        let entry = self.entry(shape, low_hash);
        let found = self.value_for_entry(address, entry, slow);
        // An optional field takes no branch of its own: an empty entry leads to null, unless the key may be elsewhere.
        let is_present = self.compare(IntCC::NotEqual, found, NULL);
        let expected = self.ins().select(is_present, key, found);
        let is_expected = self.entry_has(entry, expected);
        self.require(is_expected, slow);
        self.jump(done, &[found]);
        self.finish_lookup(value, hash, container, slow, done);
        result
    }

    pub(super) fn look_up_expecting(&mut self, value: Value, hash: u32, shape: SymbolRef, slot: u8) -> ir::Value {
        let record = self.function.insts[value].args[0];
        let (container, slow, (done, result)) = (self.value(record), self.cold_block(), self.merge_block(I64));
        let is_record = self.emitter.is(container, Kinds::RECORD, self.function.insts[record].kinds);
        self.require(is_record, slow);
        let address = self.address(container);
        let is_expected = self.has_expected_shape(address, shape);
        self.require(is_expected, slow);
        let found = self.load(I64, address, word_offset(slot.into()));
        self.jump(done, &[found]);
        self.finish_lookup(value, hash, container, slow, done);
        result
    }

    /// The runtime's shapes may be anywhere in memory, so unlike the linker's, only their whole addresses tell them apart.
    pub(super) fn has_expected_shape(&mut self, record: ir::Value, shape: SymbolRef) -> ir::Value {
        let (own, cell) = (self.shape_at(record), self.address_of(Reference::Symbol(shape)));
        let expected = self.load(I64, cell, 0);
        self.ins().icmp(IntCC::Equal, own, expected)
    }

    /// Fills in the slow path, and goes on where it rejoins.
    fn finish_lookup(&mut self, value: Value, hash: u32, container: ir::Value, slow: ir::Block, done: ir::Block) {
        let args = &self.function.insts[value].args;
        self.slow_path(slow, value, Routine::Helper(Helper::Lookup), |this| {
            Words::from_slice(&[container, this.value_aside(args[1]), this.word(hash.into())])
        });
        let given = self.preserved_result();
        self.jump(done, &[given]);
        self.enter(done);
    }

    /// Goes on in a block that takes the key's hash, and that the caller seals. What is no text, or has not been hashed
    /// yet, gets some other number, which does no harm since only its very word is looked for.
    fn start_search(&mut self, key: ir::Value) -> (ir::Block, ir::Value) {
        let (long, (hashed, hash)) = (self.block(), self.merge_block(I64));
        let is_short = self.compare(IntCC::SignedGreaterThanOrEqual, key, pit_abi::value::REFERENCE_END);
        self.require(is_short, long);
        let multiplier = self.word(pit_abi::text::MULTIPLIER);
        let (high, low) = (self.ins().umulhi(key, multiplier), self.ins().imul(key, multiplier));
        let short_hash = self.ins().bxor(high, low);
        self.jump(hashed, &[short_hash]);
        self.enter(long);
        let text = self.address(key);
        let header = self.load(I64, text, 0);
        self.jump(hashed, &[header]);
        self.builder.switch_to_block(hashed);
        (hashed, hash)
    }

    /// The address of the key's entry in a record's table, less the size of the table. It goes to `unseen` if the table
    /// lacks the word. Null finds an empty entry.
    fn find_in_table(&mut self, record: Value, key: Value, unseen: ir::Block) -> ir::Value {
        let (address, key) = (self.address_in(record), self.value(key));
        let table = self.load(I64, address, word_offset(0));
        let has_table = self.is_reference(table);
        self.require(has_table, unseen);
        let table = self.address(table);
        let length = self.load(I64, table, offset_of!(Table, length));
        let (pairs, (next, other)) = (self.ins().ushr_imm_u(length, 1), (self.block(), self.block()));
        let mask = self.add(pairs, u64::MAX);
        let (again, hash) = self.start_search(key);
        let place = self.ins().band(hash, mask);
        let offset = self.ins().ishl_imm_u(place, i64::from((2 * WORD).ilog2()));
        let entry = self.ins().iadd(table, offset);
        let found = self.load(I64, entry, size_of::<Table>());
        let is_found = self.ins().icmp(IntCC::Equal, found, key);
        self.branch(is_found, next, other);
        self.enter(other);
        let (is_empty, following) = (self.compare(IntCC::Equal, found, NULL), self.add(hash, 1));
        self.ins().brif(is_empty, unseen, &[], again, &[following.into()]);
        self.builder.seal_block(again);
        self.enter(next);
        entry
    }

    pub(super) fn probe_table(&mut self, record: Value, key: Value) -> ir::Value {
        let (unseen, (done, result)) = (self.block(), self.merge_block(I64));
        let entry = self.find_in_table(record, key, unseen);
        let found = self.load(I64, entry, size_of::<Table>() + WORD);
        self.jump(done, &[found]);
        self.enter(unseen);
        let null = self.word(NULL);
        self.jump(done, &[null]);
        self.enter(done);
        result
    }

    pub(super) fn update(&mut self, record: Value, key: Value, value: Value) -> ir::Value {
        let (word, unseen, (done, result)) = (self.value(value), self.block(), self.merge_block(I8));
        let (key_word, entry) = (self.value(key), self.find_in_table(record, key, unseen));
        for (operand, word) in [(key, key_word), (value, word)] {
            if self.function.insts[operand].kinds.meets(Kinds::NULL) {
                let is_present = self.compare(IntCC::NotEqual, word, NULL);
                self.require(is_present, unseen);
            }
        }
        self.store(word, entry, size_of::<Table>() + WORD);
        let yes = self.flag(true);
        self.jump(done, &[yes]);
        self.enter(unseen);
        let no = self.flag(false);
        self.jump(done, &[no]);
        self.enter(done);
        result
    }

    pub(super) fn probe(&mut self, record: Value, key: Value, ty: Type) -> ir::Value {
        let (address, key) = (self.address_in(record), self.value(key));
        let (unseen, (done, result)) = (self.cold_block(), self.merge_block(machine_type(ty)));
        let (hashed, hash) = self.start_search(key);
        let (shape, other) = (self.shape_at(address), self.cold_block());
        let entry = self.entry(shape, hash);
        let is_found = self.entry_has(entry, key);
        self.require(is_found, other);
        let found = match ty {
            Type::Float => self.float_for_entry(address, entry, unseen),
            _ => self.value_for_entry(address, entry, unseen),
        };
        self.jump(done, &[found]);
        self.enter(other);
        let (null, next) = (self.word(NULL), self.add(hash, 1));
        let is_empty = self.entry_has(entry, null);
        self.ins().brif(is_empty, unseen, &[], hashed, &[next.into()]);
        self.builder.seal_block(hashed);
        self.enter(unseen);
        let null = self.null(ty);
        self.jump(done, &[null]);
        self.enter(done);
        result
    }
}
