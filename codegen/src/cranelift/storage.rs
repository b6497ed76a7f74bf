//! Reading and writing an array's storage.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use pit_abi::object::{Elements, Storage};

use crate::cranelift::words::Emitter;

impl Emitter<'_> {
    /// Where an element is, less the size of the storage's header.
    pub fn element_address(&mut self, storage: ir::Value, index: ir::Value, elements: Elements) -> ir::Value {
        let shift = i64::from(elements.size_shift());
        let offset = match self.constant_in(index) {
            Some(index) => self.word((index << shift) as u64),
            None if shift == 0 => index,
            None => self.ins().ishl_imm_u(index, shift),
        };
        self.ins().iadd(storage, offset)
    }

    pub fn read_element(&mut self, storage: ir::Value, index: ir::Value, elements: Elements) -> ir::Value {
        let (address, offset) = (self.element_address(storage, index, elements), size_of::<Storage>());
        match elements {
            Elements::Any => self.load(I64, address, offset),
            Elements::Float => self.load(F64, address, offset),
            Elements::Int32 => self.ins().sload32(MemFlagsData::trusted(), address, offset as i32),
            Elements::Byte | Elements::Logical => self.load_byte(address, offset),
        }
    }

    pub fn write_element(&mut self, storage: ir::Value, index: ir::Value, item: ir::Value, elements: Elements) {
        let (address, offset) = (self.element_address(storage, index, elements), size_of::<Storage>() as i32);
        let is_byte = elements.size_shift() == 0;
        let item = self.constant_in(item).filter(|_| is_byte).map_or(item, |word| self.word((word as u8).into()));
        let (ins, flags) = (self.ins(), MemFlagsData::trusted());
        match elements {
            Elements::Any | Elements::Float => ins.store(flags, item, address, offset),
            Elements::Int32 => ins.istore32(flags, item, address, offset),
            Elements::Byte | Elements::Logical => ins.istore8(flags, item, address, offset),
        };
    }

    /// Any word that is no integer is out of range too.
    pub fn require_below(&mut self, index: ir::Value, length: ir::Value, otherwise: ir::Block) {
        let is_below = self.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.require(is_below, otherwise);
    }

    pub fn capacity(&mut self, storage: ir::Value) -> ir::Value {
        // No array is longer than 32 bits can count, and x86 and arm64 both load from any address.
        let flags = MemFlagsData::new().with_notrap();
        self.ins().uload32(flags, storage, (Storage::CAPACITY_SHIFT / u8::BITS) as i32)
    }
}
