//! Finding a key in a shape, as `pit_abi::shape` lays one out.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};
use pit_abi::object::WORD;
use pit_abi::shape::{Entry, Shape, in_entry};
use pit_abi::value::Tag;

use crate::cranelift::words::{Emitter, NULL};

impl Emitter<'_> {
    /// The shape of the object at an address.
    pub fn shape_at(&mut self, address: Value) -> Value {
        let header = self.load(I64, address, 0);
        self.address(header)
    }

    /// Where the entry for a hash is, less the size of the shape.
    pub fn entry(&mut self, shape: Value, hash: Value) -> Value {
        let mask = self.load_byte(shape, offset_of!(Shape, mask));
        let place = self.ins().band(mask, hash);
        let offset = self.ins().ishl_imm_u(place, i64::from(size_of::<Entry>().ilog2()));
        self.ins().iadd(shape, offset)
    }

    pub fn entry_has(&mut self, entry: Value, key: Value) -> Value {
        let found = self.load(I64, entry, in_entry(offset_of!(Entry, key)));
        self.ins().icmp(IntCC::Equal, key, found)
    }

    /// What the record at an address holds for an entry, unless that takes the runtime to read.
    pub fn value_for_entry(&mut self, address: Value, entry: Value, otherwise: Block) -> Value {
        let offset =
            self.ins().uload16(I64, MemFlagsData::trusted(), entry, in_entry(offset_of!(Entry, offset)) as i32);
        self.require(offset, otherwise);
        let place = self.ins().iadd(address, offset);
        self.load(I64, place, 0)
    }

    /// The same if every slot is raw, unless the entry is empty.
    pub fn float_for_entry(&mut self, address: Value, entry: Value, otherwise: Block) -> Value {
        let key = self.load(I64, entry, in_entry(offset_of!(Entry, key)));
        let is_occupied = self.compare(IntCC::NotEqual, key, NULL);
        self.require(is_occupied, otherwise);
        let slot = self.load_byte(entry, in_entry(offset_of!(Entry, slot)));
        let word = self.word_of(address, slot, WORD);
        self.ins().bitcast(F64, MemFlagsData::new(), word)
    }

    /// A field of a record or of its prototypes, so long as they keep their keys in their shapes. The text is static.
    pub fn search_shapes(&mut self, container: Value, key: Value, hash: Value, otherwise: Block) -> Value {
        let ((next_record, record), (next_entry, place)) = (self.merge_block(I64), self.merge_block(I64));
        let ((done, result), [found, other, occupied, no_slot, absent]) =
            (self.merge_block(I64), [(); 5].map(|()| self.block()));
        self.jump(next_record, &[container]);
        self.builder.switch_to_block(next_record);
        self.give_unless(IntCC::NotEqual, record, done);
        let is_record = self.has_tag(record, Tag::Record);
        self.require(is_record, otherwise);
        let address = self.address(record);
        let shape = self.shape_at(address);
        let flags = self.load_byte(shape, offset_of!(Shape, flags));
        self.jump(next_entry, &[hash]);

        self.builder.switch_to_block(next_entry);
        let entry = self.entry(shape, place);
        let is_found = self.entry_has(entry, key);
        self.branch(is_found, found, other);
        self.enter(found);
        let value = self.value_for_entry(address, entry, otherwise);
        self.give_unless(IntCC::Equal, value, done);
        self.jump(absent, &[]);

        self.enter(other);
        let other_hash = self.ins().uload32(MemFlagsData::trusted(), entry, in_entry(offset_of!(Entry, hash)) as i32);
        self.branch(other_hash, occupied, no_slot);
        self.enter(occupied);
        let is_other_text = self.ins().icmp(IntCC::NotEqual, other_hash, hash);
        self.require(is_other_text, otherwise);
        let following = self.add(place, 1);
        self.jump(next_entry, &[following]);

        self.enter(no_slot);
        let is_open = self.ins().band_imm_u(flags, i64::from(Shape::OPEN));
        self.require(is_open, absent);
        let slots = self.load_byte(shape, offset_of!(Shape, slots));
        let table = self.word_of(address, slots, WORD);
        let has_no_table = self.compare(IntCC::Equal, table, NULL);
        self.branch(has_no_table, absent, otherwise);

        self.enter(absent);
        let (inherits, null, heir) =
            (self.ins().band_imm_u(flags, i64::from(Shape::INHERITS)), self.word(NULL), self.block());
        self.ins().brif(inherits, heir, &[], done, &[null.into()]);
        self.enter(heir);
        let words = self.ins().uload32(MemFlagsData::trusted(), shape, offset_of!(Shape, words) as i32);
        let prototype = self.word_of(address, words, 0);
        self.jump(next_record, &[prototype]);
        self.enter(done);
        result
    }

    fn word_of(&mut self, address: Value, index: Value, offset: usize) -> Value {
        let distance = self.ins().ishl_imm_u(index, i64::from(WORD.ilog2()));
        let place = self.ins().iadd(address, distance);
        self.load(I64, place, offset)
    }

    /// Goes to `done` with the word, unless it compares so with null.
    fn give_unless(&mut self, condition: IntCC, word: Value, done: Block) {
        let (goes_on, next) = (self.compare(condition, word, NULL), self.block());
        self.ins().brif(goes_on, next, &[], done, &[word.into()]);
        self.enter(next);
    }
}
