//! The routines of [`Helper`](pit_abi::helpers::Helper), which documents their arguments.

use core::slice;

use pit_abi::helpers::{Action, STEP_LIMIT, Step, UNIQUE_FLAG, WHOLE_FLAG};
use pit_abi::object::{Elements, Header};
use pit_abi::value::Tag;
use pit_abi::{Kinds, Native, Value};

use super::shims::{settled, succeeded};
use super::stack;
use crate::heap::object::Object;
use crate::natives::access::index_of;
use crate::natives::operators;
use crate::{Actor, Array, Fault, Record, output, system, text};

/// The exit status when a fact fails its check: `EX_SOFTWARE`, since the fault is pit's.
const WRONG_FACT_STATUS: i32 = 70;

#[unsafe(no_mangle)]
extern "C" fn pit_allocate(actor: &mut Actor, size: usize) -> usize {
    actor.allocate_young(size)
}

#[unsafe(no_mangle)]
extern "C" fn pit_barrier(actor: &mut Actor, object: Value, index: usize) {
    actor.write_barrier(object, index);
}

#[unsafe(no_mangle)]
extern "C" fn pit_add_numbers(actor: &mut Actor, left: Value, right: Value) -> Value {
    let outcome = operators::add(actor, left, right);
    succeeded(actor, outcome)
}

#[unsafe(no_mangle)]
extern "C" fn pit_lookup(_: &mut Actor, container: Value, key: Value) -> Value {
    Record::of(container).map_or(Value::NULL, |record| record.get(key))
}

/// # Safety
///
/// `parts` must point to `count` values.
#[unsafe(no_mangle)]
unsafe extern "C" fn pit_template(actor: &mut Actor, parts: *const Value, count: usize) -> Value {
    // SAFETY: the caller's promise.
    let text = crate::template(actor, unsafe { slice::from_raw_parts(parts, count) });
    settled(actor, text)
}

/// # Safety
///
/// `parts` must point to `count` texts.
#[unsafe(no_mangle)]
unsafe extern "C" fn pit_template_of_texts(actor: &mut Actor, parts: *const Value, count: usize) -> Value {
    // SAFETY: the caller's promise.
    let text = crate::display::template_of_texts(actor, unsafe { slice::from_raw_parts(parts, count) });
    settled(actor, text)
}

/// # Safety
///
/// `values` must point to `count` values, which the elements can hold.
#[unsafe(no_mangle)]
unsafe extern "C" fn pit_new_array(actor: &mut Actor, values: *const Value, count: usize, elements: Elements) -> Value {
    let array = Array::with_elements(actor, elements, count);
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(values, count) }.iter().for_each(|&value| array.push(actor, value));
    settled(actor, array.value())
}

#[unsafe(no_mangle)]
extern "C" fn pit_reserve(actor: &mut Actor, capacity: Value, elements: Elements) -> Value {
    Array::small(actor, elements, capacity).map_or_else(|| any_array(actor, capacity, elements, None), Array::value)
}

#[unsafe(no_mangle)]
extern "C" fn pit_repeated_array(actor: &mut Actor, count: Value, elements: Elements, value: Value) -> Value {
    let small = (elements == Elements::Any).then(|| Array::small_of(actor, count, value)).flatten();
    small.map_or_else(|| any_array(actor, count, elements, Some(value)), Array::value)
}

/// Being out of line, it lets the short paths go without a frame.
#[inline(never)]
fn any_array(actor: &mut Actor, capacity: Value, elements: Elements, filling: Option<Value>) -> Value {
    let capacity = index_of(capacity).unwrap_or(0);
    let array = Array::reserve(actor, elements, capacity);
    filling.into_iter().for_each(|value| array.fill(actor, capacity, value));
    settled(actor, array.value())
}

/// The count is only a guess. Only the root takes such advice, and only while its heap is small, so that a wrong one
/// cannot multiply a program's memory.
#[unsafe(no_mangle)]
extern "C" fn pit_make_room(actor: &mut Actor, record: Value, count: usize) -> Value {
    if let Some(record) = Record::of(record).filter(|_| actor.post.overling.is_none() && actor.heap.is_small()) {
        record.reserve(actor, count);
    }
    settled(actor, record)
}

#[unsafe(no_mangle)]
extern "C" fn pit_gather_arguments(actor: &mut Actor, a: Value, b: Value, c: Value, d: Value, extent: Value) -> Value {
    let array = match Array::of(extent) {
        Some(all) => {
            let copy = Array::new(actor, all.len());
            copy.extend(actor, all, 0..all.len());
            copy
        }
        None => Array::from_slice(actor, &[a, b, c, d][..extent.0 as usize]),
    };
    settled(actor, array.value())
}

/// # Safety
///
/// The steps must run up to an `End`, and there must be an input for each `Input` among them.
#[unsafe(no_mangle)]
unsafe extern "C" fn pit_replay(actor: &mut Actor, steps: *const Step, mut inputs: *const f64) {
    let mut results = [0.0; STEP_LIMIT];
    let mut check = 0;
    for index in 0..STEP_LIMIT {
        // SAFETY: no `End` has come yet.
        let step = unsafe { *steps.add(index) };
        let [left, right]: [f64; 2] = step.operands.map(|operand| results[usize::from(operand) % STEP_LIMIT]);
        results[index] = match step.action {
            // SAFETY: there is an input for this step, so the pointer may go past it.
            Action::Input => unsafe {
                inputs = inputs.add(1);
                *inputs.sub(1)
            },
            Action::Add => left + right,
            Action::Subtract => left - right,
            Action::Multiply => left * right,
            Action::Divide => left / right,
            Action::Negate => -left,
            Action::Abs => left.abs(),
            Action::Sqrt => libm::sqrt(left),
            Action::Check => {
                let operator = match Native::ALL[usize::from(step.native)] {
                    Native::Add => operators::add,
                    Native::Less => operators::less,
                    Native::LessEqual => operators::less_equal,
                    Native::Greater => operators::greater,
                    Native::GreaterEqual => operators::greater_equal,
                    // The rest all panic alike.
                    _ => operators::subtract,
                };
                if let Err(fault) = operator(actor, Value::number(left), Value::number(right)) {
                    stack::panic(actor, fault, check);
                }
                check += 1;
                0.0
            }
            Action::End => return,
        };
    }
}

#[unsafe(no_mangle)]
extern "C" fn pit_check_fact(actor: &mut Actor, value: Value, kinds: u64, low: u64, high: u64, has_known_site: u64) {
    let (low, high, is_whole) = (f64::from_bits(low), f64::from_bits(high), kinds & WHOLE_FLAG != 0);
    let fits = |number: f64| {
        low <= number
            && number <= high
            && (!is_whole || number == libm::trunc(number) && value == Value::number(number))
    };
    let is_copy = Object::tagged(value, Tag::Text).is_some_and(|text| !text.has(Header::STATIC));
    let is_foreign = has_known_site == 0 || is_copy && kinds & UNIQUE_FLAG != 0;
    if value.kind().within(Kinds(kinds as u16)) && value.as_number().is_none_or(fits) && !is_foreign {
        return;
    }
    let mut line = text::Builder::new();
    line.push_str(&alloc::format!("error: pit inferred {}", Kinds(kinds as u16)));
    if low <= high {
        line.push_str(if is_whole { ", whole, from " } else { ", from " });
        line.push_display(Value::number(low));
        line.push_str(" to ");
        line.push_display(Value::number(high));
    }
    line.push_str(if is_foreign { ", made elsewhere, but found " } else { ", but found " });
    line.push_str(value.kind().type_name());
    if value.is_number() {
        line.push_str(" ");
        line.push_display(value);
    }
    line.push_str("; this is a bug in pit\n");
    for frame in stack::calls(actor).flat_map(|call| call.site.frames(0)).take(crate::TRACE_LIMIT) {
        let [name, path, ..] = super::tables::names(frame);
        line.push_str(&alloc::format!("  at {name} ({path}:{}:{})\n", frame.line, frame.column));
    }
    output::write_chars(output::Stream::Error, line.chars());
    system::exit(WRONG_FACT_STATUS)
}

#[unsafe(no_mangle)]
extern "C" fn pit_overflow(actor: &mut Actor) -> ! {
    stack::panic(actor, Fault::STACK_OVERFLOW, 0)
}

#[unsafe(no_mangle)]
extern "C" fn pit_disrupt(actor: &mut Actor) -> ! {
    stack::disrupt(actor, None, 0)
}
