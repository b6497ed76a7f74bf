//! The small functions between generated code and the runtime, of which an image holds one copy each.

use std::iter::repeat_n;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_codegen::isa::CallConv;
use pit_abi::context::Context;
use pit_abi::helpers::Helper;
use pit_abi::object::{Form, Header, Text, WORD};
use pit_abi::value::{CODE_POINT_END, INTEGER_LIMIT, Tag};
use pit_abi::{Kinds, Native};
use pit_optimize::ir::Routine;

use crate::code::{Note, Reference, Stub};
use crate::cranelift::words::{Emitter, NULL, signature, transfer_offset};

pub(crate) fn emit(emitter: &mut Emitter<'_>, stub: Stub) {
    match stub {
        Stub::Enter => enter(emitter),
        Stub::Preserving(routine) => preserving(emitter, routine, |emitter| give_order_of_texts(emitter, routine)),
        Stub::Quiet(routine) => preserving(emitter, routine, give_null_unless_numbers),
        Stub::SaveAll => {
            let routine = emitter.begin(signature(CallConv::PreserveAll, [I64], None))[0];
            let [first, second, third] = transferred(emitter);
            let args = [emitter.context(), first, second, third];
            let signature = emitter.signature_for(emitter.platform, &args, Some(I64));
            let call = emitter.ins().call_indirect(signature, routine, &args);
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
    emitter.store(result, context, transfer_offset(0));
    emitter.ins().return_(&[]);
}

fn transferred<const COUNT: usize>(emitter: &mut Emitter<'_>) -> [Value; COUNT] {
    let context = emitter.context();
    std::array::from_fn(|index| emitter.load(I64, context, transfer_offset(index)))
}

fn give_null_unless_numbers(emitter: &mut Emitter<'_>) {
    let (numbers, others) = (emitter.block(), emitter.cold_block());
    let [left, right] = transferred(emitter).map(|operand| emitter.is(operand, Kinds::NUMBER, Kinds(u16::MAX)));
    let are_numbers = emitter.ins().band(left, right);
    emitter.branch(are_numbers, numbers, others);
    emitter.enter(others);
    let null = emitter.word(NULL);
    give(emitter, null);
    emitter.enter(numbers);
}

/// Code in line orders only characters. Most other texts are short, or plain and narrow, and differ in their first seven characters.
fn give_order_of_texts(emitter: &mut Emitter<'_>, routine: Routine) {
    let condition = match routine {
        Routine::Native(Native::Less | Native::LessEqual) => IntCC::UnsignedLessThan,
        Routine::Native(Native::Greater | Native::GreaterEqual) => IntCC::UnsignedGreaterThan,
        _ => return,
    };
    let others = emitter.cold_block();
    let [left, right] = transferred(emitter).map(|text| {
        let (short, (done, beginning), is_long) =
            (emitter.block(), emitter.merge_block(I64), emitter.has_tag(text, Tag::Text));
        emitter.require(is_long, short);
        let address = emitter.address(text);
        let of_long = first_characters(emitter, address, others);
        emitter.jump(done, &[of_long]);
        emitter.enter(short);
        let of_short = packed_characters(emitter, text, others);
        emitter.jump(done, &[of_short]);
        emitter.enter(done);
        beginning
    });
    let differ = emitter.ins().icmp(IntCC::NotEqual, left, right);
    emitter.require(differ, others);
    let holds = emitter.ins().icmp(condition, left, right);
    let result = emitter.box_flag(holds);
    give(emitter, result);
    emitter.enter(others);
}

/// The first seven characters of a text object, the first highest, unless it is wide or does not hold them itself.
fn first_characters(emitter: &mut Emitter<'_>, address: Value, otherwise: Block) -> Value {
    let header = emitter.load(I64, address, 0);
    let form = emitter.ins().band_imm_u(header, (Header::FORM_MASK | Header::WIDE) as i64);
    let is_plain = emitter.compare(IntCC::Equal, form, Header::new(Form::Text, 0).0);
    emitter.require(is_plain, otherwise);
    // A narrow text that is not short has that many at least.
    let characters = emitter.load(I64, address, size_of::<Text>());
    let in_order = emitter.ins().bswap(characters);
    emitter.ins().ushr_imm_u(in_order, 8)
}

/// The same for a short text, with zeros past its end, unless the word is no such text or is a wide character.
fn packed_characters(emitter: &mut Emitter<'_>, word: Value, otherwise: Block) -> Value {
    let is_short = emitter.compare(IntCC::SignedGreaterThanOrEqual, word, pit_abi::Value::EMPTY_TEXT.0);
    emitter.require(is_short, otherwise);
    let first_wide = pit_abi::Value::FIRST_CHARACTER.0 + u64::from(u8::MAX) + 1;
    let distance = emitter.add(word, first_wide.wrapping_neg());
    let is_packed = emitter.compare(IntCC::UnsignedGreaterThanOrEqual, distance, CODE_POINT_END);
    emitter.require(is_packed, otherwise);
    let characters = emitter.address(word);
    let in_order = emitter.ins().bswap(characters);
    emitter.ins().ushr_imm_u(in_order, 8)
}

fn preserving(emitter: &mut Emitter<'_>, routine: Routine, before_call: impl FnOnce(&mut Emitter<'_>)) {
    emitter.begin(signature(CallConv::PreserveAll, [], None));
    let slow = emitter.block();
    match shortcut(emitter, routine, slow) {
        Some(result) => give(emitter, result),
        None => emitter.jump(slow, &[]),
    }
    emitter.enter(slow);
    before_call(emitter);
    let address = emitter.address_of(Reference::Routine(routine));
    emitter.call(Reference::Stub(Stub::SaveAll), CallConv::PreserveAll, &[address], None, None);
    emitter.ins().return_(&[]);
}

/// The routine's result for its commonest operands that the code in line does not handle. Others go to `slow`.
fn shortcut(emitter: &mut Emitter<'_>, routine: Routine, slow: Block) -> Option<Value> {
    let native = match routine {
        Routine::Helper(Helper::Lookup) => {
            let [container, key, hash] = transferred(emitter);
            return Some(emitter.search_shapes(container, key, hash, slow));
        }
        Routine::Helper(Helper::Barrier) => return Some(foreseen_store(emitter, slow)),
        Routine::Helper(_) => routine.operator()?,
        Routine::Native(native) => native,
    };
    let condition = match native {
        Native::Equal => return Some(equal(emitter, slow)),
        Native::Modulo => return Some(modulo(emitter, slow)),
        Native::Less => Some(FloatCC::LessThan),
        Native::LessEqual => Some(FloatCC::LessThanOrEqual),
        Native::Greater => Some(FloatCC::GreaterThan),
        Native::GreaterEqual => Some(FloatCC::GreaterThanOrEqual),
        Native::Add | Native::Subtract | Native::Multiply => None,
        _ => return None,
    };
    let [left, right] = transferred(emitter).map(|operand| emitter.unbox_float(operand));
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
    // Like the runtime, it gives an integer whenever it can. Branching keeps the conversions out of the result's way.
    let double = emitter.block();
    let whole = emitter.ins().floor(result);
    let is_whole = emitter.ins().fcmp(FloatCC::GreaterThanOrEqual, whole, result);
    emitter.require(is_whole, double);
    let integer = emitter.ins().fcvt_to_sint_sat(I64, result);
    let fits = emitter.is_integer(integer);
    emitter.require(fits, double);
    give(emitter, integer);
    emitter.enter(double);
    Some(emitter.box_float(result, false))
}

/// Appending to a long array that is old is common, and the barrier has then remembered the next elements ahead of time.
fn foreseen_store(emitter: &mut Emitter<'_>, slow: Block) -> Value {
    let [object, index] = transferred(emitter);
    let (context, address) = (emitter.context(), emitter.address(object));
    let mut require = |condition, word, offset| {
        let foreseen = emitter.load(I64, context, offset);
        let holds = emitter.ins().icmp(condition, word, foreseen);
        emitter.require(holds, slow);
    };
    require(IntCC::Equal, address, offset_of!(Context, foreseen.array));
    require(IntCC::Equal, index, offset_of!(Context, foreseen.next));
    require(IntCC::UnsignedLessThan, index, offset_of!(Context, foreseen.end));
    let next = emitter.add(index, 1);
    emitter.store(next, context, offset_of!(Context, foreseen.next));
    next
}

/// Code in line guesses that a dividend is not negative.
fn modulo(emitter: &mut Emitter<'_>, slow: Block) -> Value {
    let [dividend, divisor] = transferred(emitter);
    let (is_integer, below) = (emitter.is_integer(dividend), emitter.add(divisor, u64::MAX));
    emitter.require(is_integer, slow);
    let is_positive = emitter.compare(IntCC::UnsignedLessThan, below, INTEGER_LIMIT as u64 - 1);
    emitter.require(is_positive, slow);
    let remainder = emitter.ins().srem(dividend, divisor);
    let sign = emitter.ins().sshr_imm_u(remainder, 63);
    let correction = emitter.ins().band(divisor, sign);
    emitter.ins().iadd(remainder, correction)
}

fn equal(emitter: &mut Emitter<'_>, slow: Block) -> Value {
    let operands @ [left, right] = transferred(emitter);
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
    let addresses = operands.map(|operand| emitter.address(operand));
    let lengths @ [length, _] = addresses.map(|address| emitter.load(I64, address, offset_of!(Text, length)));
    let require_same = |emitter: &mut Emitter<'_>, [left, right]: [Value; 2]| {
        let same = emitter.ins().icmp(IntCC::Equal, left, right);
        emitter.require(same, by_words);
    };
    require_same(emitter, lengths);
    let beginnings = addresses.map(|address| first_characters(emitter, address, slow));
    require_same(emitter, beginnings);
    // The last word of a text of seven characters starts in its length.
    let endings = addresses.map(|address| {
        let shifted = emitter.ins().iadd(address, length);
        emitter.load(I64, shifted, size_of::<Text>() - WORD)
    });
    require_same(emitter, endings);
    let is_whole = emitter.compare(IntCC::UnsignedLessThan, length, 2 * WORD as u64);
    emitter.require(is_whole, slow);
    let yes = emitter.flag(true);
    emitter.jump(done, &[yes]);

    emitter.enter(by_words);
    let same = emitter.ins().icmp(IntCC::Equal, left, right);
    emitter.jump(done, &[same]);
    emitter.enter(done);
    emitter.box_flag(flag)
}
