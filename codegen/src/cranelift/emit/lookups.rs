//! Reading a record whose layout is not known, by one look at its shape.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};
use pit_abi::Kinds;
use pit_abi::helpers::Helper;
use pit_optimize::ir::{Routine, Type, Value};

use super::{Translator, Words, machine_type};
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
        self.slow_path(slow, value, Routine::Helper(Helper::Lookup), |this| {
            Words::from_slice(&[container, this.value_aside(args[1]), this.word(hash.into())])
        });
        let given = self.preserved_result();
        self.jump(done, &[given]);
        self.enter(done);
        result
    }

    /// Any key will do for a hash, since only the very word in the shape is found.
    pub(super) fn probe(&mut self, record: Value, key: Value, ty: Type) -> ir::Value {
        let (address, key) = (self.address_in(record), self.value(key));
        let (long, unseen, (hashed, hash), (done, result)) =
            (self.block(), self.cold_block(), self.merge_block(I64), self.merge_block(machine_type(ty)));
        let is_short = self.compare(IntCC::SignedGreaterThanOrEqual, key, pit_abi::value::REFERENCE_END);
        self.require(is_short, long);
        let multiplier = self.word(pit_abi::text::MULTIPLIER);
        let (high, low) = (self.ins().umulhi(key, multiplier), self.ins().imul(key, multiplier));
        let short_hash = self.ins().bxor(high, low);
        self.jump(hashed, &[short_hash]);
        self.enter(long);
        let text = self.address(key);
        let long_hash = self.load_byte(text, 0);
        self.jump(hashed, &[long_hash]);
        self.builder.switch_to_block(hashed);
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
