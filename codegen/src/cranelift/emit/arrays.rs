//! Arrays, and reading texts.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::Variable;
use pit_abi::helpers::Helper;
use pit_abi::object::{Array, Elements, Form, Header, Storage, Text, TextView};
use pit_abi::value::{SHORT_TEXT_LIMIT, TAG_SHIFT, Tag};
use pit_abi::{Kinds, Native};
use pit_optimize::ir::{Function, Inst, Miss, Op, Routine, Type, Value};

use super::{Binding, Translator, machine_type};
use crate::cranelift::words::NULL;

const EMPTY_TEXT: u64 = pit_abi::Value::EMPTY_TEXT.0;

/// Whether each view's length and its storage are used.
pub(super) fn view_needs(function: &Function) -> SecondaryMap<Value, [bool; 2]> {
    let mut needs = SecondaryMap::<Value, [bool; 2]>::new();
    for inst in function.insts.values() {
        let [length, storage] = match inst.op {
            Op::Length | Op::InRange => [true, false],
            Op::Element(_, miss) => [miss != Miss::Never, true],
            Op::SetElement(_) => [false, true],
            Op::CheckedSetElement { .. } | Op::Push(_) | Op::PushIf(_) => [true, true],
            _ => continue,
        };
        let view = &mut needs[inst.args[0]];
        *view = [view[0] || length, view[1] || storage];
    }
    needs
}

impl Translator<'_, '_> {
    pub(super) fn new_array(&mut self, value: Value, elements: Elements, capacity: usize) -> ir::Value {
        let items = &self.function.insts[value].args;
        let address = self.allocate(value, size_of::<Array>() + Storage::size(elements, capacity));
        let storage = self.add(address, size_of::<Array>() as u64);
        let words = [
            (self.word(Header::new(Form::Array, elements as u64).0), offset_of!(Array, header)),
            (self.word(items.len() as u64), offset_of!(Array, length)),
            (storage, offset_of!(Array, storage)),
            (self.word(Storage::header(elements, capacity).0), size_of::<Array>()),
        ];
        words.into_iter().for_each(|(word, offset)| self.store(word, address, offset));
        for (index, &item) in (0..).zip(items) {
            let (index, item) = (self.word(index), self.value(item));
            self.write_element(storage, index, item, elements);
        }
        self.add(address, Tag::Array.bits())
    }

    pub(super) fn new_view(&mut self, view: Value) -> Option<ir::Value> {
        self.places[view] =
            Binding::View(self.view_needs[view].map(|is_needed| is_needed.then(|| self.builder.declare_var(I64))));
        self.value(self.function.insts[view].args[0]);
        self.refresh_view(view);
        None
    }

    pub(super) fn refresh_view(&mut self, view: Value) {
        let inst = &self.function.insts[view];
        let (array, variables) = (self.value_aside(inst.args[0]), self.view_variables(view));
        let guard = (inst.op == Op::View { guarded: true }).then(|| {
            let (other, done) = (self.cold_block(), self.block());
            let is_array = self.emitter.is(array, Kinds::ARRAY, self.function.insts[inst.args[0]].kinds);
            self.require(is_array, other);
            (other, done)
        });
        let address = self.address(array);
        for (variable, offset) in variables.into_iter().zip([offset_of!(Array, length), offset_of!(Array, storage)]) {
            let Some(variable) = variable else { continue };
            let word = self.load(I64, address, offset);
            self.builder.def_var(variable, word);
        }
        if let Some((other, done)) = guard {
            self.jump(done, &[]);
            self.enter(other);
            let zero = self.word(0);
            variables.into_iter().flatten().for_each(|variable| self.builder.def_var(variable, zero));
            self.jump(done, &[]);
            self.enter(done);
        }
    }

    fn view_variables(&self, view: Value) -> [Option<Variable>; 2] {
        let Binding::View(variables) = self.places[view] else { unreachable!("{view} is no view") };
        variables
    }

    pub(super) fn length_in(&mut self, view: Value) -> ir::Value {
        let [length, _] = self.view_variables(view);
        self.builder.use_var(length.expect("this use was counted"))
    }

    fn storage_in(&mut self, view: Value) -> ir::Value {
        let [_, storage] = self.view_variables(view);
        self.builder.use_var(storage.expect("this use was counted"))
    }

    fn null_element(&mut self, elements: Elements) -> ir::Value {
        match elements {
            Elements::Logical => self.word(0),
            Elements::Float => self.null(Type::Float),
            _ => self.null(Type::Word),
        }
    }

    pub(super) fn element(&mut self, value: Value, elements: Elements, miss: Miss) -> ir::Value {
        let inst = &self.function.insts[value];
        let (view, index) = (inst.args[0], self.value(inst.args[1]));
        let storage = self.storage_in(view);
        if miss == Miss::Never {
            return self.read_element(storage, index, elements);
        }
        let (length, slow, (done, result)) =
            (self.length_in(view), self.cold_block(), self.merge_block(machine_type(inst.ty)));
        self.require_below(index, length, slow);
        let element = self.read_element(storage, index, elements);
        self.jump(done, &[element]);
        let array = self.function.insts[view].args[0];
        let given = if let Miss::Calls(containers) = miss {
            let slow = if containers.meets(Kinds::TEXT) { self.try_character(slow, array, index, done) } else { slow };
            self.slow_path(slow, value, Routine::getter(containers), |this| this.boxed(&[array, inst.args[1]]));
            let given = self.slow_result(inst.ty);
            self.add(given, if elements == Elements::Logical { NULL.wrapping_neg() } else { 0 })
        } else {
            self.enter(slow);
            self.null_element(elements)
        };
        self.jump(done, &[given]);
        self.enter(done);
        result
    }

    pub(super) fn set_element(&mut self, value: Value, elements: Elements) -> Option<ir::Value> {
        let Inst { op, args, .. } = &self.function.insts[value];
        let appends = if let Op::CheckedSetElement { appends, .. } = *op { Some(appends) } else { None };
        let (view, array) = (args[0], self.function.insts[args[0]].args[0]);
        let (index, item, storage) = (self.value(args[1]), self.value(args[2]), self.storage_in(view));
        let slow = appends.map(|appends| {
            let (length, slow) = (self.length_in(view), self.cold_block());
            self.require_flag(args[3], slow);
            if appends {
                self.admit_append(value, [index, length, storage], slow);
            } else {
                self.require_below(index, length, slow);
            }
            slow
        });
        self.write_element(storage, index, item, elements);
        if elements == Elements::Any {
            self.barrier(array, index, args[2], item, None);
        }
        self.rejoin(slow?, None, value, Native::Set, &[array, args[1], args[2]])
    }

    /// Goes on if the index is below the length; or if it is the length and there is room, with the array lengthened.
    fn admit_append(&mut self, value: Value, [index, length, storage]: [ir::Value; 3], slow: ir::Block) {
        let (beyond, within) = (self.block(), self.block());
        let is_below = self.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.branch(is_below, within, beyond);
        self.enter(beyond);
        let (is_at_end, capacity) = (self.ins().icmp(IntCC::Equal, index, length), self.capacity(storage));
        self.require(is_at_end, slow);
        self.require_below(index, capacity, slow);
        let longer = self.add(length, 1);
        self.lengthen(value, longer);
        self.jump(within, &[]);
        self.enter(within);
    }

    /// Sets the length of the array that an instruction stores to, in memory and in every view that may be of it.
    fn lengthen(&mut self, value: Value, length: ir::Value) {
        let insts = &self.function.insts;
        let (view, array) = (insts[value].args[0], insts[insts[value].args[0]].args[0]);
        let address = self.address_aside(array);
        self.store(length, address, offset_of!(Array, length));
        let is_made_after = |array: Value, other: Value| {
            other < array
                && matches!(
                    insts[array].op,
                    Op::NewArray(..) | Op::Routine(Routine::Helper(Helper::Reserve | Helper::Repeat))
                )
        };
        for live in self.liveness.across[value].clone().into_iter().filter(|&live| insts[live].ty == Type::View) {
            let (other, [variable, _]) = (insts[live].args[0], self.view_variables(live));
            match variable {
                Some(variable) if other == array => self.builder.def_var(variable, length),
                Some(_)
                    if insts[live].regions == insts[view].regions
                        && !is_made_after(array, other)
                        && !is_made_after(other, array) =>
                {
                    self.refresh_view(live);
                }
                _ => {}
            }
        }
    }

    /// Ends an instruction with no result whose slow path calls a native, if any `condition` holds.
    fn rejoin(
        &mut self,
        mut slow: ir::Block,
        condition: Option<ir::Value>,
        value: Value,
        native: Native,
        args: &[Value],
    ) -> Option<ir::Value> {
        let done = self.block();
        self.jump(done, &[]);
        if let Some(flag) = condition {
            self.enter(slow);
            slow = self.cold_block();
            self.branch(flag, slow, done);
        }
        self.slow_path(slow, value, Routine::Native(native), |this| this.boxed(args));
        self.jump(done, &[]);
        self.enter(done);
        None
    }

    pub(super) fn push(&mut self, value: Value, elements: Elements, flag: Option<Value>) -> Option<ir::Value> {
        let args = &self.function.insts[value].args;
        let (array, item, slow) = (self.function.insts[args[0]].args[0], self.value(args[1]), self.cold_block());
        let condition = flag.map(|flag| self.value(flag));
        let (length, storage) = (self.length_in(args[0]), self.storage_in(args[0]));
        let capacity = self.capacity(storage);
        self.require_below(length, capacity, slow);
        self.write_element(storage, length, item, elements);
        let step = condition.map(|flag| self.ins().uextend(I64, flag)).unwrap_or_else(|| self.word(1));
        let (longer, address) = (self.ins().iadd(length, step), self.address_aside(array));
        // The slow path rejoins, so the address serves only until then.
        let earlier = self.addresses.insert(array, address);
        self.lengthen(value, longer);
        if elements == Elements::Any {
            self.barrier(array, length, args[1], item, condition);
        }
        if earlier.is_none() {
            self.addresses.remove(&array);
        }
        self.rejoin(slow, condition, value, Native::Push, &[array, args[1]])
    }

    pub(super) fn pop(&mut self, array: Value, elements: Elements) -> ir::Value {
        let ty = if elements == Elements::Float { Type::Float } else { Type::Word };
        let (address, empty, (done, result)) =
            (self.address_in(array), self.cold_block(), self.merge_block(machine_type(ty)));
        let length = self.load(I64, address, offset_of!(Array, length));
        self.require(length, empty);
        let (last, storage) = (self.add(length, u64::MAX), self.load(I64, address, offset_of!(Array, storage)));
        self.store(last, address, offset_of!(Array, length));
        let element = self.read_element(storage, last, elements);
        self.jump(done, &[element]);
        self.enter(empty);
        let null = self.null_element(elements);
        self.jump(done, &[null]);
        self.enter(done);
        result
    }

    /// The length of a short text. Any other word gives more than the limit.
    fn short_length(&mut self, word: ir::Value) -> ir::Value {
        let top = self.ins().ushr_imm_u(word, i64::from(TAG_SHIFT));
        self.add(top, (EMPTY_TEXT >> TAG_SHIFT).wrapping_neg())
    }

    pub(super) fn text_length(&mut self, text: Value) -> ir::Value {
        const {
            assert!(
                offset_of!(Text, length) == offset_of!(Array, length)
                    && offset_of!(Text, length) == offset_of!(TextView, length)
            )
        };
        let (word, short, (done, result)) = (self.value(text), self.block(), self.merge_block(I64));
        let is_object = self.is_reference(word);
        self.require(is_object, short);
        let address = self.address(word);
        let length = self.load(I64, address, offset_of!(Text, length));
        self.jump(done, &[length]);
        self.enter(short);
        let length = self.short_length(word);
        self.jump(done, &[length]);
        self.enter(done);
        result
    }

    /// Fills the block for what is no array, since data from outside indexes texts as often. Gives the one for the rest.
    fn try_character(&mut self, block: ir::Block, container: Value, index: ir::Value, done: ir::Block) -> ir::Block {
        self.enter(block);
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        let (word, slow) = (self.value_aside(container), self.cold_block());
        let character = self.read_character(word, index, slow);
        self.jump(done, &[character]);
        self.is_cold = was_cold;
        slow
    }

    pub(super) fn character(&mut self, value: Value) -> ir::Value {
        let args = &self.function.insts[value].args;
        let (word, index) = (self.value(args[0]), self.value(args[1]));
        let (slow, (done, result)) = (self.cold_block(), self.merge_block(I64));
        let character = self.read_character(word, index, slow);
        self.jump(done, &[character]);
        self.slow_path(slow, value, Routine::Native(Native::Get), |this| this.boxed(args));
        let given = self.preserved_result();
        self.jump(done, &[given]);
        self.enter(done);
        result
    }

    /// Goes to `slow` unless the word is a text, and the index is in its range.
    fn read_character(&mut self, word: ir::Value, index: ir::Value, slow: ir::Block) -> ir::Value {
        let (short, other) = (self.block(), self.block());
        // Each of these addresses is of a text that would have its first character where this one does.
        let [(narrow, narrow_text), (wide, wide_text)] = [(); 2].map(|()| self.merge_block(I64));
        let (found, point) = self.merge_block(I64);
        let is_object = self.has_tag(word, Tag::Text);
        self.require(is_object, short);
        let address = self.address(word);
        let length = self.load(I64, address, offset_of!(Text, length));
        self.require_below(index, length, slow);
        let form = self.load_byte(address, (Header::FORM_SHIFT / u8::BITS) as usize);
        let form = self.ins().band_imm_u(form, ((Header::FORM_MASK | Header::WIDE) >> Header::FORM_SHIFT) as i64);
        let is_plain = self.compare(IntCC::Equal, form, Form::Text as u64);
        self.ins().brif(is_plain, narrow, &[address.into()], other, &[]);

        self.enter(other);
        let view = self.block();
        let is_wide = self.compare(IntCC::Equal, form, Form::Text as u64 | Header::WIDE >> Header::FORM_SHIFT);
        self.ins().brif(is_wide, wide, &[address.into()], view, &[]);

        self.enter(view);
        let buffer = self.load(I64, address, offset_of!(TextView, buffer));
        let (buffer, start) = (self.address(buffer), self.load(I64, address, offset_of!(TextView, start)));
        let (is_narrow, wide_view) = (self.compare(IntCC::Equal, form, Form::TextView as u64), self.block());
        self.require(is_narrow, wide_view);
        let shifted = self.ins().iadd(buffer, start);
        self.jump(narrow, &[shifted]);
        self.enter(wide_view);
        let shifted = self.element_address(buffer, start, Elements::Int32);
        self.jump(wide, &[shifted]);

        self.enter(wide);
        let place = self.element_address(wide_text, index, Elements::Int32);
        let loaded = self.ins().uload32(MemFlagsData::trusted(), place, size_of::<Text>() as i32);
        self.jump(found, &[loaded]);

        self.enter(narrow);
        let place = self.ins().iadd(narrow_text, index);
        let loaded = self.load_byte(place, size_of::<Text>());
        self.jump(found, &[loaded]);

        self.enter(short);
        let length = self.short_length(word);
        let is_short = self.compare(IntCC::UnsignedLessThanOrEqual, length, SHORT_TEXT_LIMIT as u64);
        self.require(is_short, slow);
        self.require_below(index, length, slow);
        let shift = self.ins().ishl_imm_u(index, i64::from(u8::BITS.trailing_zeros()));
        let shifted = self.ins().ushr(word, shift);
        // A character that stands alone may be wider than a byte.
        let (is_alone, byte) =
            (self.compare(IntCC::Equal, length, 1), self.ins().band_imm_u(shifted, i64::from(u8::MAX)));
        let whole = self.ins().band_imm_u(word, i64::from(u32::MAX));
        let extracted = self.ins().select(is_alone, whole, byte);
        self.jump(found, &[extracted]);

        self.enter(found);
        self.add(point, pit_abi::Value::FIRST_CHARACTER.0)
    }
}
