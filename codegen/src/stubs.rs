//! The small functions between generated code and the runtime, of which an image holds one copy each.

use std::iter::repeat_n;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_codegen::isa::CallConv;
use pit_abi::Native;
use pit_abi::context::Context;
use pit_abi::helpers::Helper;
use pit_abi::object::Text;
use pit_abi::value::Tag;
use pit_optimize::ir::Routine;
use smallvec::SmallVec;

use crate::code::Reference;
use crate::words::{Emitter, NULL, Note, signature};

/// The most arguments of a routine that a slow path calls.
const SAVED_ARITY: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Stub {
    /// How the runtime starts a turn: `pit_abi::tables::Enter`.
    Enter,
    /// Calls a routine, preserves every register, and leaves the result in the context. Where a wrong guess about
    /// integers leads to the routine, the stub first tries doubles itself.
    Preserving(Routine),
    /// What the preserving stubs share: it saves the registers around the routine whose address is its last argument.
    SaveAll,
}

impl Stub {
    pub fn name(self) -> String {
        match self {
            Self::Enter => "pit_enter".into(),
            Self::Preserving(routine) => format!("pit_preserving_{}", routine.name()),
            Self::SaveAll => "pit_save_all".into(),
        }
    }
}

pub(crate) fn emit(emitter: &mut Emitter<'_>, stub: Stub) {
    match stub {
        Stub::Enter => enter(emitter),
        Stub::Preserving(routine) => preserving(emitter, routine),
        Stub::SaveAll => {
            let params = emitter.begin(signature(CallConv::PreserveAll, repeat_n(I64, SAVED_ARITY + 1), None));
            let args = [emitter.context(), params[0], params[1], params[2]];
            let signature = emitter.signature_for(emitter.platform, &args, Some(I64));
            let call = emitter.ins().call_indirect(signature, params[SAVED_ARITY], &args);
            let result = emitter.builder.inst_results(call)[0];
            give(emitter, result);
        }
    }
}

fn enter(emitter: &mut Emitter<'_>) {
    let params = emitter.begin(signature(emitter.platform, repeat_n(I64, 5), Some(I64)));
    let [context, function, first, second, count] = params[..] else { unreachable!("the signature says five") };
    // The platform has callees save the pinned register, but no prologue of Cranelift's does.
    let outer = emitter.context();
    emitter.ins().set_pinned_reg(context);
    let (code, null) = (emitter.code_of(function), emitter.word(NULL));
    let args = [function, first, second, null, null, count];
    let result = emitter
        .catching(&args, Note::new(None), |emitter, _, table| emitter.ins().try_call_indirect(code, &args, table));
    emitter.ins().set_pinned_reg(outer);
    emitter.ins().return_(&[result]);
}

fn give(emitter: &mut Emitter<'_>, result: Value) {
    let context = emitter.context();
    emitter.store(result, context, offset_of!(Context, result));
    emitter.ins().return_(&[]);
}

fn preserving(emitter: &mut Emitter<'_>, routine: Routine) {
    let params = emitter.begin(signature(CallConv::PreserveAll, repeat_n(I64, routine.arity()), None));
    if let [left, right] = params[..] {
        let slow = emitter.block();
        let native = match routine {
            Routine::Native(native) => Some(native),
            Routine::Helper(helper) => (helper == Helper::AddNumbers).then_some(Native::Add),
        };
        match native.and_then(|native| shortcut(emitter, native, [left, right], slow)) {
            Some(result) => give(emitter, result),
            None => emitter.jump(slow, &[]),
        }
        emitter.enter(slow);
    }
    let address = emitter.address_of(Reference::Routine(routine));
    let args: SmallVec<[Value; 4]> =
        params.into_iter().chain(std::iter::repeat(address)).take(SAVED_ARITY + 1).collect();
    emitter.call(Reference::Stub(Stub::SaveAll), CallConv::PreserveAll, &args, None, None);
    emitter.ins().return_(&[]);
}

/// The native's result for its commonest operands that the code in line does not handle. Others go to `slow`.
fn shortcut(emitter: &mut Emitter<'_>, native: Native, operands: [Value; 2], slow: Block) -> Option<Value> {
    let condition = match native {
        Native::Equal => return Some(equal(emitter, operands, slow)),
        Native::Less => Some(FloatCC::LessThan),
        Native::LessEqual => Some(FloatCC::LessThanOrEqual),
        Native::Greater => Some(FloatCC::GreaterThan),
        Native::GreaterEqual => Some(FloatCC::GreaterThanOrEqual),
        Native::Add | Native::Subtract | Native::Multiply => None,
        _ => return None,
    };
    let [left, right] = operands.map(|operand| emitter.unbox_float(operand));
    let result = match native {
        Native::Add => emitter.ins().fadd(left, right),
        Native::Multiply => emitter.ins().fmul(left, right),
        _ => emitter.ins().fsub(left, right),
    };
    let is_finite = emitter.is_finite(result);
    emitter.require(is_finite, slow);
    if let Some(condition) = condition {
        let flag = emitter.ins().fcmp(condition, left, right);
        return Some(emitter.box_flag(flag));
    }
    // Like the runtime, it gives an integer whenever it can.
    let integer = emitter.ins().fcvt_to_sint_sat(I64, result);
    let back = emitter.ins().fcvt_from_sint(F64, integer);
    let (is_whole, fits) = (emitter.ins().fcmp(FloatCC::Equal, back, result), emitter.is_integer(integer));
    let (is_integer, double) = (emitter.ins().band(is_whole, fits), emitter.box_float(result, false));
    Some(emitter.ins().select(is_integer, integer, double))
}

fn equal(emitter: &mut Emitter<'_>, operands @ [left, right]: [Value; 2], slow: Block) -> Value {
    let (by_words, objects, numbers, (done, flag)) =
        (emitter.block(), emitter.block(), emitter.block(), emitter.merge_block(I8));
    let differ = emitter.ins().icmp(IntCC::NotEqual, left, right);
    emitter.require(differ, by_words);
    let is_reference = emitter.is_reference(left);
    emitter.branch(is_reference, objects, numbers);

    emitter.enter(numbers);
    let [left_number, right_number] = operands.map(|operand| emitter.unbox_float(operand));
    let same_number = emitter.ins().fcmp(FloatCC::Equal, left_number, right_number);
    let is_number = emitter.is_finite(left_number);
    let same_number = emitter.ins().band(same_number, is_number);
    emitter.jump(done, &[same_number]);

    emitter.enter(objects);
    let is_reference = emitter.is_reference(right);
    emitter.require(is_reference, by_words);
    let (texts, others) = (emitter.block(), emitter.block());
    let [left_is_text, right_is_text] = operands.map(|operand| emitter.has_tag(operand, Tag::Text));
    let are_texts = emitter.ins().band(left_is_text, right_is_text);
    emitter.branch(are_texts, texts, others);
    emitter.enter(others);
    let has_identity = emitter.compare(IntCC::SignedLessThan, left, Tag::Regex.bits());
    emitter.branch(has_identity, by_words, slow);
    emitter.enter(texts);
    let [left_length, right_length] = operands.map(|operand| {
        let address = emitter.address(operand);
        emitter.load(I64, address, offset_of!(Text, length))
    });
    let same_length = emitter.ins().icmp(IntCC::Equal, left_length, right_length);
    emitter.branch(same_length, slow, by_words);

    emitter.enter(by_words);
    let same = emitter.ins().icmp(IntCC::Equal, left, right);
    emitter.jump(done, &[same]);
    emitter.enter(done);
    emitter.box_flag(flag)
}
