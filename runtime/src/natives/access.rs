//! Reading and writing the parts of arrays, records and texts.

use pit_abi::Value;
use pit_abi::value::Tag;

use crate::fault::Unfit;
use crate::{Actor, Array, Blob, Fault, Function, Outcome, Record, stone, text};

/// A key as an index, if it is a whole number. One that is negative becomes an index beyond any length.
#[inline(always)]
pub fn index_of(key: Value) -> Option<usize> {
    if key.is_integer() { Some(key.0 as usize) } else { index_of_double(key) }
}

#[inline(never)]
fn index_of_double(key: Value) -> Option<usize> {
    key.as_number().filter(|&number| libm::trunc(number) == number).map(|whole| whole as i64 as usize)
}

#[inline]
pub fn has(_: &mut Actor, key: Value, container: Value) -> Outcome {
    Ok(Value::logical(Record::of(container).is_some_and(|record| key.is_text() && !record.get(key).is_null())))
}

#[inline]
pub fn get(actor: &mut Actor, container: Value, key: Value) -> Outcome {
    let Some(chars) = text::of(&container) else { return field(actor, container, key) };
    Ok(index_of(key).and_then(|index| chars.get(index)).map_or(Value::NULL, Value::character))
}

#[inline(always)]
pub fn field(_: &mut Actor, container: Value, key: Value) -> Outcome {
    if let Some(record) = Record::of(container) {
        Ok(if key.is_text() { record.get(key) } else { Value::NULL })
    } else if let Some(array) = Array::of(container) {
        Ok(if key.is_integer() { array.get(key.0 as usize) } else { element_at_double(array, key) })
    } else if container.has_tag(Tag::Function) {
        Err(Fault::Unfit(Unfit::KeyOfFunction, key))
    } else {
        Ok(Value::NULL)
    }
}

#[inline(never)]
fn element_at_double(array: Array, key: Value) -> Value {
    index_of(key).map_or(Value::NULL, |index| array.get(index))
}

/// Gives the value.
#[inline]
pub fn set(actor: &mut Actor, container: Value, key: Value, value: Value) -> Outcome {
    if let Some(array) = Array::of(container) {
        match index_of(key) {
            _ if array.is_stone() => return Err(Fault::Unfit(Unfit::KeyOfFrozen, key)),
            Some(index) if index < array.len() => array.set(actor, index, value),
            Some(index) if index == array.len() => array.push(actor, value),
            Some(_) => return Err(Fault::OutOfRange { index: key, length: array.len() }),
            None => return Err(Fault::Unfit(Unfit::Key, key)),
        }
    } else {
        writable_record(container, key)?.set(actor, key, value);
    }
    Ok(value)
}

#[inline]
pub fn delete(actor: &mut Actor, container: Value, key: Value) -> Outcome {
    writable_record(container, key)?.set(actor, key, Value::NULL);
    Ok(Value::TRUE)
}

#[inline(always)]
fn writable_record(container: Value, key: Value) -> Result<Record, Fault> {
    match Record::of(container) {
        None => Err(Fault::CannotSet { target: container, key }),
        Some(record) if record.is_stone() => Err(Fault::Unfit(Unfit::KeyOfFrozen, key)),
        Some(_) if !key.is_text() => Err(Fault::Unfit(Unfit::Key, key)),
        Some(record) => Ok(record),
    }
}

#[inline(always)]
fn writable_array(value: Value, otherwise: Unfit) -> Result<Array, Fault> {
    let array = Array::of(value).ok_or(Fault::Unfit(otherwise, value))?;
    if array.is_stone() { Err(Fault::FROZEN) } else { Ok(array) }
}

/// Gives the value.
#[inline]
pub fn push(actor: &mut Actor, array: Value, value: Value) -> Outcome {
    writable_array(array, Unfit::TargetOfPush)?.push(actor, value);
    Ok(value)
}

#[inline]
pub fn pop(_: &mut Actor, array: Value) -> Outcome {
    Ok(writable_array(array, Unfit::TargetOfPop)?.pop())
}

#[inline]
pub fn length(_: &mut Actor, value: Value) -> Outcome {
    let length = (Array::of(value).map(Array::len))
        .or_else(|| value.is_text().then(|| text::length(value)))
        .or_else(|| Function::of(value).map(|function| function.shape().length.into()))
        .or_else(|| Blob::of(value).map(Blob::bits));
    Ok(length.map_or(Value::NULL, |length| Value(length as u64)))
}

#[inline]
pub fn cannot_call(_: &mut Actor, callee: Value) -> Outcome {
    Err(Fault::CannotCall(callee))
}

pub fn finish_module(_: &mut Actor, result: Value) -> Outcome {
    if result.is_null() { Err(Fault::NO_MODULE_RESULT) } else { Ok(stone(result)) }
}
