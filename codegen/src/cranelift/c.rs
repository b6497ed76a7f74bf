//! Calls of C, by the platform's convention.
//!
//! A release build makes the call in line. The quick build has no floats and passes nothing on the stack, so it leaves
//! the arguments in its frame and calls a *bridge*, which makes the same call.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I64};
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, Value};
use cranelift_codegen::isa::CallConv;
use pit_abi::c::{BLOB_BYTES_WORD, HANDLE_POINTER_WORD, Signature, Type};
use pit_abi::context::Context;
use pit_abi::object::{Array, Storage, WORD};
use pit_abi::value::INTEGER_LIMIT;

use super::words::{Emitter, NULL, signature};
use crate::code::Reference;

/// How many integers arm64 passes in registers.
const ARM64_INTEGER_REGISTERS: usize = 8;

fn machine_type(ty: Type) -> Option<ir::Type> {
    match ty {
        Type::Float => Some(F32),
        Type::Double => Some(F64),
        _ => ir::Type::int(ty.bits() as u16),
    }
}

/// Some conventions have the caller widen a narrow integer.
fn parameter(ty: Type) -> AbiParam {
    let plain = AbiParam::new(machine_type(ty).expect("no parameter is void"));
    match ty.bits() {
        32.. => plain,
        _ if ty.is_signed() => plain.sext(),
        _ => plain.uext(),
    }
}

/// Apple's arm64 puts each argument after a `...` in a word of the stack. This gives the index of the first.
fn stacked_from(platform: CallConv, types: Signature) -> Option<usize> {
    types.fixed().filter(|_| platform == CallConv::AppleAarch64)
}

/// Cranelift has no `...`, but puts 64-bit integers on the stack once the registers are full. So spare ones fill those.
fn convention(platform: CallConv, types: Signature) -> ir::Signature {
    let mut params: Vec<_> = types.parameters().map(parameter).collect();
    if let Some(fixed) = stacked_from(platform, types) {
        let used = types.parameters().take(fixed).filter(|ty| !ty.is_float()).count();
        let count = params.len() + ARM64_INTEGER_REGISTERS.saturating_sub(used);
        params.truncate(fixed);
        params.resize(count, AbiParam::new(I64));
    }
    ir::Signature {
        params,
        returns: Vec::from_iter(machine_type(types.result()).map(AbiParam::new)),
        call_conv: platform,
    }
}

/// A function that passes a call on, and meanwhile tells the profiler where its frame is.
pub(super) fn marker(emitter: &mut Emitter<'_>, callee: Reference, types: Signature) {
    let (convention, place) = (convention(emitter.platform, types), offset_of!(Context, frame_above_c));
    let args = emitter.begin(convention.clone());
    let (context, frame) = (emitter.context(), emitter.ins().get_frame_pointer(I64));
    emitter.store(frame, context, place);
    let signature = emitter.builder.import_signature(convention);
    let function = emitter.function(callee, signature);
    let call = emitter.ins().call(function, &args);
    let (results, zero) = (emitter.builder.inst_results(call).to_vec(), emitter.word(0));
    emitter.store(zero, context, place);
    emitter.ins().return_(&results);
}

/// A function from the address of the arguments' words to the result's.
pub(super) fn bridge(emitter: &mut Emitter<'_>, callee: Reference, types: Signature) {
    let words = emitter.begin(signature(emitter.platform, [I64], Some(I64)))[0];
    let argument = |(index, ty): (usize, Type)| {
        let word = emitter.load(I64, words, index * WORD);
        if ty.is_float() { emitter.unbox_float(word) } else { word }
    };
    let arguments = Vec::from_iter(types.parameters().enumerate().map(argument));
    let result = emitter.call_c(callee, types, &arguments);
    let word = if types.result().is_float() { emitter.box_float(result, true) } else { result };
    emitter.ins().return_(&[word]);
}

impl Emitter<'_> {
    /// It takes and gives doubles for C's floating types, and values for the rest.
    pub fn call_c(&mut self, callee: Reference, types: Signature, arguments: &[Value]) -> Value {
        let mut args: Vec<_> = types.parameters().zip(arguments).map(|(ty, &value)| self.for_c(ty, value)).collect();
        let convention = convention(self.platform, types);
        if let Some(fixed) = stacked_from(self.platform, types) {
            let rest = Vec::from_iter(args.split_off(fixed).into_iter().map(|arg| self.as_stack_word(arg)));
            args.resize(convention.params.len() - rest.len(), self.word(0));
            args.extend(rest);
        }
        let signature = self.builder.import_signature(convention);
        let call = if let Reference::Slot(_) = callee {
            let slot = self.address_of(callee);
            let function = self.load(I64, slot, 0);
            self.ins().call_indirect(signature, function, &args)
        } else {
            let function = self.function(callee, signature);
            self.ins().call(function, &args)
        };
        match *self.builder.inst_results(call) {
            [result] => self.result_of_c(types.result(), result),
            _ => self.word(NULL),
        }
    }

    pub fn store_for_c(&mut self, ty: Type, address: Value, number: Value) -> Value {
        let bits = self.for_c(ty, number);
        self.store(bits, address, 0);
        self.word(NULL)
    }

    pub fn load_from_c(&mut self, ty: Type, address: Value) -> Value {
        let bits = self.load(parameter(ty).value_type, address, 0);
        self.result_of_c(ty, bits)
    }

    fn as_stack_word(&mut self, arg: Value) -> Value {
        match self.builder.func.dfg.value_type(arg) {
            I64 => arg,
            F64 => self.ins().bitcast(I64, MemFlagsData::new(), arg),
            _ => self.ins().uextend(I64, arg),
        }
    }

    /// As `pit_runtime::argument_bits` does.
    fn for_c(&mut self, ty: Type, value: Value) -> Value {
        match ty {
            Type::Float | Type::Double => {
                // The sum turns negative zero, which only generated code makes, into zero.
                let zero = self.ins().f64const(0.0);
                let double = self.ins().fadd(value, zero);
                if ty == Type::Float { self.ins().fdemote(F32, double) } else { double }
            }
            Type::Int64 | Type::Uint64 => {
                let is_integer = self.is_integer(value);
                self.unless(is_integer, value, |this| match this.unbox_float(value) {
                    whole if ty.is_signed() => this.ins().fcvt_to_sint_sat(I64, whole),
                    whole => this.ins().fcvt_to_uint_sat(I64, whole),
                })
            }
            Type::Handle => self.pointer_in(value, |this, handle| this.load(I64, handle, HANDLE_POINTER_WORD * WORD)),
            Type::Blob => self.pointer_in(value, |this, blob| {
                let array = this.load(I64, blob, BLOB_BYTES_WORD * WORD);
                let array = this.address(array);
                let storage = this.load(I64, array, offset_of!(Array, storage));
                this.add(storage, size_of::<Storage>() as u64)
            }),
            _ => self.ins().ireduce(parameter(ty).value_type, value),
        }
    }

    /// As [`Type::decode`] does.
    fn result_of_c(&mut self, ty: Type, result: Value) -> Value {
        match ty {
            Type::Float => self.ins().fpromote(F64, result),
            Type::Double => result,
            Type::Int64 | Type::Uint64 => {
                let fits = match ty.is_signed() {
                    true => self.is_integer(result),
                    false => self.compare(IntCC::UnsignedLessThan, result, INTEGER_LIMIT as u64),
                };
                self.unless(fits, result, |this| {
                    let nearest = match ty.is_signed() {
                        true => this.ins().fcvt_from_sint(F64, result),
                        false => this.ins().fcvt_from_uint(F64, result),
                    };
                    let magnitude = if ty.is_signed() { this.ins().iabs(result) } else { result };
                    let (leading, trailing) = (this.ins().clz(magnitude), this.ins().ctz(magnitude));
                    let zeros = this.ins().iadd(leading, trailing);
                    let is_inexact =
                        this.compare(IntCC::UnsignedLessThan, zeros, (u64::BITS - f64::MANTISSA_DIGITS).into());
                    let (null, number) = (this.word(NULL), this.box_float(nearest, false));
                    this.ins().select(is_inexact, null, number)
                })
            }
            _ if ty.is_signed() => self.ins().sextend(I64, result),
            _ => self.ins().uextend(I64, result),
        }
    }

    /// What `find` makes of an object's address, or C's null for null.
    fn pointer_in(&mut self, object: Value, find: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let (is_object, null, (done, pointer)) =
            (self.compare(IntCC::NotEqual, object, NULL), self.cold_block(), self.merge_block(I64));
        self.require(is_object, null);
        let address = self.address(object);
        let found = find(self, address);
        self.jump(done, &[found]);
        self.enter(null);
        let zero = self.word(0);
        self.jump(done, &[zero]);
        self.enter(done);
        pointer
    }

    /// The usual word if the flag is true, and otherwise what is computed out of line.
    fn unless(&mut self, flag: Value, usual: Value, rare: impl FnOnce(&mut Self) -> Value) -> Value {
        let (aside, (done, word)) = (self.cold_block(), self.merge_block(I64));
        self.require(flag, aside);
        self.jump(done, &[usual]);
        self.enter(aside);
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        let other = rare(self);
        self.is_cold = was_cold;
        self.jump(done, &[other]);
        self.enter(done);
        word
    }
}
