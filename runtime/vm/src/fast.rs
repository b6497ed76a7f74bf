//! The common case of each hot operation, small enough to sit in the interpreter's loop. One that gives an `Option`
//! gives nothing for a case that it leaves to its native.

use std::hint::cold_path;

use pit_abi::Value;
use pit_abi::value::DOUBLE_BIAS;
use pit_runtime::natives::operators;
use pit_runtime::{Array, Record, shapes};

use crate::code::Key;

#[inline(always)]
pub(crate) fn add(left: Value, right: Value) -> Option<Value> {
    calculate(left, right, |left, right| Some(left + right), |left, right| left + right)
}

#[inline(always)]
pub(crate) fn subtract(left: Value, right: Value) -> Option<Value> {
    calculate(left, right, |left, right| Some(left - right), |left, right| left - right)
}

#[inline(always)]
pub(crate) fn multiply(left: Value, right: Value) -> Option<Value> {
    calculate(left, right, i64::checked_mul, |left, right| left * right)
}

/// The quotient of two integers is left to the native, which makes it an integer if it can.
#[inline(always)]
pub(crate) fn divide(left: Value, right: Value) -> Option<Value> {
    calculate(left, right, |_, _| None, |left, right| left / right)
}

#[inline(always)]
pub(crate) fn compare(
    left: Value,
    right: Value,
    integers: impl FnOnce(&i64, &i64) -> bool,
    doubles: impl FnOnce(&f64, &f64) -> bool,
) -> Option<bool> {
    if left.is_integer() && right.is_integer() {
        Some(integers(&(left.0 as i64), &(right.0 as i64)))
    } else {
        Some(doubles(&left.as_number()?, &right.as_number()?))
    }
}

#[inline(always)]
fn calculate(
    left: Value,
    right: Value,
    integers: impl FnOnce(i64, i64) -> Option<i64>,
    doubles: impl FnOnce(f64, f64) -> f64,
) -> Option<Value> {
    if left.is_integer() && right.is_integer() {
        return integers(left.0 as i64, right.0 as i64).map(|whole| Value(whole as u64)).filter(|it| it.is_integer());
    }
    // As in generated code, a whole result stays a double: finding out costs more than the operation.
    let result = doubles(left.as_number()?, right.as_number()?);
    if !result.is_finite() {
        cold_path();
        return None;
    }
    Some(Value(result.to_bits() + DOUBLE_BIAS))
}

#[inline(always)]
pub(crate) fn is_truthy(value: Value) -> bool {
    value != Value::FALSE && (value == Value::TRUE || value.is_truthy())
}

#[inline(always)]
pub(crate) fn are_equal(left: Value, right: Value) -> bool {
    left == right || !(left.is_integer() && right.is_integer()) && operators::are_equal(left, right)
}

/// An array and an index that it has.
#[inline(always)]
pub(crate) fn indexed(container: Value, key: Value) -> Option<(Array, usize)> {
    // Only a small integer's word is below a length.
    Array::of(container).map(|array| (array, key.0 as usize)).filter(|&(array, index)| index < array.len())
}

#[inline(always)]
pub(crate) fn element(container: Value, key: Value) -> Option<Value> {
    Array::of(container)?.as_values()?.get(key.0 as usize).copied()
}

/// A record and the slot that it has for a key.
#[inline(always)]
pub(crate) fn slot_of(container: Value, key: Key) -> Option<(Record, usize)> {
    let record = Record::of(container)?;
    Some((record, shapes::slot_of(record.shape(), key.text, key.hash)?))
}

#[inline(always)]
pub(crate) fn field(container: Value, key: Key) -> Option<Value> {
    slot_of(container, key).map(|(record, slot)| record.slot(slot)).filter(|value| !value.is_null())
}
