//! Arithmetic, joining and comparison.

use core::cmp::Ordering;

use pit_abi::value::Tag;
use pit_abi::{Value, number};

use crate::fault::{Operator, Unfit};
use crate::{Actor, Array, Fault, Outcome, Regex, actors, template, text};

#[inline(always)]
fn numbers(left: Value, right: Value) -> Option<(f64, f64)> {
    Some((left.as_number()?, right.as_number()?))
}

#[inline(always)]
fn integers(left: Value, right: Value) -> Option<(i64, i64)> {
    (left.is_integer() && right.is_integer()).then_some((left.0 as i64, right.0 as i64))
}

/// The result of an operation on two numbers, or nothing if they are not that.
#[inline(always)]
fn calculate(left: Value, right: Value, operation: impl FnOnce(f64, f64) -> f64) -> Option<Value> {
    numbers(left, right).map(|(left, right)| Value::number(operation(left, right)))
}

#[inline(always)]
fn not_numbers(left: Value, right: Value) -> Fault {
    Fault::Unfit(Unfit::Operand, if left.is_number() { right } else { left })
}

#[inline]
pub fn add(actor: &mut Actor, left: Value, right: Value) -> Outcome {
    if let Some((left, right)) = integers(left, right) {
        Ok(Value::integer(left + right))
    } else if left.is_text() && right.is_text() {
        Ok(text::concatenate(actor, left, right))
    } else {
        calculate(left, right, |left, right| left + right).ok_or(Fault::Operands(Operator::Add, left, right))
    }
}

#[inline]
pub fn subtract(_: &mut Actor, left: Value, right: Value) -> Outcome {
    match integers(left, right) {
        Some((left, right)) => Ok(Value::integer(left - right)),
        None => calculate(left, right, |left, right| left - right).ok_or_else(|| not_numbers(left, right)),
    }
}

#[inline]
pub fn multiply(_: &mut Actor, left: Value, right: Value) -> Outcome {
    // Converting an exact product rounds just as multiplying the doubles does.
    match integers(left, right).and_then(|(left, right)| left.checked_mul(right)) {
        Some(product) => Ok(Value::integer(product)),
        None => calculate(left, right, |left, right| left * right).ok_or_else(|| not_numbers(left, right)),
    }
}

#[inline]
pub fn divide(_: &mut Actor, left: Value, right: Value) -> Outcome {
    calculate(left, right, |left, right| left / right).ok_or_else(|| not_numbers(left, right))
}

#[inline]
pub fn floor_divide(_: &mut Actor, left: Value, right: Value) -> Outcome {
    Ok(match integers(left, right) {
        // Integers are small enough that their quotient never rounds up to a whole number.
        Some((left, right @ 1..)) => Value::integer(left.div_euclid(right)),
        _ => calculate(left, right, number::floor_divide).unwrap_or(Value::NULL),
    })
}

#[inline]
pub fn modulo(_: &mut Actor, left: Value, right: Value) -> Outcome {
    match integers(left, right) {
        Some((left, right @ 1..)) => Ok(Value::integer(left.rem_euclid(right))),
        _ => calculate(left, right, number::modulo).ok_or_else(|| not_numbers(left, right)),
    }
}

#[inline]
pub fn power(_: &mut Actor, left: Value, right: Value) -> Outcome {
    calculate(left, right, number::power).ok_or_else(|| not_numbers(left, right))
}

#[inline]
pub fn negate(actor: &mut Actor, operand: Value) -> Outcome {
    subtract(actor, Value::integer(0), operand)
}

#[inline]
pub fn plus(_: &mut Actor, operand: Value) -> Outcome {
    if operand.is_number() { Ok(operand) } else { Err(Fault::Unfit(Unfit::Operand, operand)) }
}

#[inline]
pub fn floor(_: &mut Actor, operand: Value) -> Outcome {
    if operand.is_integer() {
        return Ok(operand);
    }
    Ok(operand.as_number().map_or(Value::NULL, |number| Value::number(libm::floor(number))))
}

#[inline]
pub fn abs(_: &mut Actor, operand: Value) -> Outcome {
    Ok(operand.as_number().map_or(Value::NULL, |number| Value::number(number.abs())))
}

type Order = fn(&f64, &f64) -> bool;

/// The number that comes first in an order, or the left if they tie.
#[inline(always)]
fn better(left: Value, right: Value, precedes: Order) -> Option<Value> {
    numbers(left, right).map(|(first, second)| if precedes(&second, &first) { right } else { left })
}

/// A null stands for no argument, so an array may come with one.
#[cold]
fn best_element(left: Value, right: Value, precedes: Order) -> Value {
    let best = |array: Array| array.iter().try_fold(array.get(0), |best, next| better(best, next, precedes));
    Array::of(left).filter(|_| right.is_null()).and_then(best).unwrap_or(Value::NULL)
}

#[inline]
pub fn min(_: &mut Actor, left: Value, right: Value) -> Outcome {
    Ok(better(left, right, f64::lt).unwrap_or_else(|| best_element(left, right, f64::lt)))
}

#[inline]
pub fn max(_: &mut Actor, left: Value, right: Value) -> Outcome {
    Ok(better(left, right, f64::gt).unwrap_or_else(|| best_element(left, right, f64::gt)))
}

#[inline]
fn check_joinable(operator: Operator, left: Value, right: Value) -> Result<(), Fault> {
    let joins = |operand: Value| operand.is_text() || operand.is_number();
    if joins(left) && joins(right) { Ok(()) } else { Err(Fault::Operands(operator, left, right)) }
}

#[inline]
pub fn join(actor: &mut Actor, left: Value, right: Value) -> Outcome {
    if left.is_text() && right.is_text() {
        return Ok(text::concatenate(actor, left, right));
    }
    check_joinable(Operator::Join, left, right)?;
    Ok(template(actor, &[left, right]))
}

pub fn join_spaced(actor: &mut Actor, left: Value, right: Value) -> Outcome {
    check_joinable(Operator::JoinSpaced, left, right)?;
    let spaced = left != Value::EMPTY_TEXT && right != Value::EMPTY_TEXT;
    Ok(template(actor, &[left, if spaced { const { text::short(" ") } } else { Value::EMPTY_TEXT }, right]))
}

/// The language's `==`.
#[inline]
pub fn are_equal(left: Value, right: Value) -> bool {
    if left.is_reference() && right.is_reference() {
        text::equal(left, right) || left.0 >= Tag::Regex.bits() && are_equal_opaque(left, right)
    } else {
        left == right || numbers(left, right).is_some_and(|(left, right)| left == right)
    }
}

#[inline(never)]
fn are_equal_opaque(left: Value, right: Value) -> bool {
    match (Regex::of(left), Regex::of(right)) {
        (Some(left), Some(right)) => text::equal(left.body(), right.body()) && text::equal(left.flags(), right.flags()),
        _ => actors::same_actor(left, right),
    }
}

#[inline]
pub fn equal(_: &mut Actor, left: Value, right: Value) -> Outcome {
    Ok(Value::logical(are_equal(left, right)))
}

#[inline(always)]
fn compare(operator: Operator, left: Value, right: Value, holds: impl FnOnce(Ordering) -> bool) -> Outcome {
    let order = if let Some((left, right)) = integers(left, right) {
        left.cmp(&right)
    } else if let Some((left, right)) = numbers(left, right) {
        left.partial_cmp(&right).unwrap_or(Ordering::Equal)
    } else if left.is_text() && right.is_text() {
        text::compare(left, right)
    } else {
        return Err(Fault::Operands(operator, left, right));
    };
    Ok(Value::logical(holds(order)))
}

#[inline]
pub fn less(_: &mut Actor, left: Value, right: Value) -> Outcome {
    compare(Operator::Less, left, right, Ordering::is_lt)
}

#[inline]
pub fn less_equal(_: &mut Actor, left: Value, right: Value) -> Outcome {
    compare(Operator::LessEqual, left, right, Ordering::is_le)
}

#[inline]
pub fn greater(_: &mut Actor, left: Value, right: Value) -> Outcome {
    compare(Operator::Greater, left, right, Ordering::is_gt)
}

#[inline]
pub fn greater_equal(_: &mut Actor, left: Value, right: Value) -> Outcome {
    compare(Operator::GreaterEqual, left, right, Ordering::is_ge)
}

#[inline]
pub fn display(actor: &mut Actor, value: Value) -> Outcome {
    Ok(crate::display(actor, value))
}
