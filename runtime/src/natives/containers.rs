//! How the prelude fills and inspects arrays and records. The prelude has checked the arguments.

use pit_abi::Value;
use pit_abi::shape::Shape;

use super::access::index_of;
use crate::{Actor, Array, Fault, Function, Outcome, Record};

/// Gives the target.
pub fn fill(actor: &mut Actor, target: Value, count: Value, value: Value) -> Outcome {
    if let (Some(target), Some(count)) = (Array::of(target), index_of(count)) {
        target.fill(actor, count, value);
    }
    Ok(target)
}

/// Gives the target.
pub fn extend(actor: &mut Actor, target: Value, source: Value, from: Value, to: Value) -> Outcome {
    if let (Some(target), Some(source), Some(from), Some(to)) =
        (Array::of(target), Array::of(source), index_of(from), index_of(to))
    {
        target.extend(actor, source, from..to);
    }
    Ok(target)
}

/// Gives the target.
pub fn copy_fields(actor: &mut Actor, target: Value, source: Value) -> Outcome {
    if target != source
        && let (Some(target), Some(source)) = (Record::of(target), Record::of(source))
    {
        target.reserve(actor, source.count());
        for (key, value) in source.fields() {
            target.set(actor, key, value);
        }
    }
    Ok(target)
}

#[inline]
pub fn own_field(_: &mut Actor, record: Value, key: Value) -> Outcome {
    Ok(Record::of(record).filter(|_| key.is_text()).map_or(Value::NULL, |record| record.own(key)))
}

#[inline]
pub fn prototype(_: &mut Actor, value: Value) -> Outcome {
    Ok(Record::of(value).and_then(Record::prototype).map_or(Value::NULL, Record::value))
}

#[inline]
pub fn stone(_: &mut Actor, value: Value) -> Outcome {
    Ok(crate::stone::stone_often(value))
}

#[inline]
pub fn is_stone(_: &mut Actor, value: Value) -> Outcome {
    Ok(Value::logical(crate::is_stone(value)))
}

pub fn keys(actor: &mut Actor, record: Value) -> Outcome {
    Ok(match Record::of(record) {
        Some(record) => record.keys(actor),
        None => Array::new(actor, 0),
    }
    .value())
}

/// The first index, at or after `from`, at which an array has a number.
pub fn find_number(_: &mut Actor, array: Value, number: Value, from: Value) -> Outcome {
    let found = || Array::of(array)?.position(number.as_number()?, index_of(from)?);
    Ok(found().map_or(Value::NULL, |index| Value(index as u64)))
}

#[inline]
pub fn is_proxy(_: &mut Actor, value: Value) -> Outcome {
    let shape = Function::of(value).map(Function::shape);
    Ok(Value::logical(shape.is_some_and(|shape| shape.length == 2 && shape.flags & Shape::BUILTIN == 0)))
}

#[inline]
pub fn panic(_: &mut Actor, message: Value) -> Outcome {
    Err(Fault::Text(message))
}

pub fn keep_traces(actor: &mut Actor) -> Outcome {
    actor.kept_trace.get_or_insert_default().clear();
    Ok(Value::NULL)
}

pub fn kept_trace(actor: &mut Actor) -> Outcome {
    let Some(lines) = actor.kept_trace.take() else { return Ok(Value::EMPTY_TEXT) };
    let trace = lines.finish(actor);
    actor.kept_trace = Some(lines);
    Ok(trace)
}

#[inline]
pub fn resume_disruption(_: &mut Actor) -> Outcome {
    Err(Fault::Resumed)
}
