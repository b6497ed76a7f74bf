//! Deep freezing.

use alloc::vec::Vec;

use pit_abi::Value;
use pit_abi::object::Header;
use pit_abi::value::Tag;

use crate::heap::object::Object;
use crate::{Array, Record};

#[inline]
pub fn is_stone(value: Value) -> bool {
    let can_change = value.has_tag(Tag::Array) || value.has_tag(Tag::Record) || value.has_tag(Tag::Blob);
    !can_change || Object::of(value).has(Header::STONE)
}

/// Freezes a value and all that it holds, and gives it. What is already stone is not entered, as its parts are too.
#[inline]
pub fn stone(value: Value) -> Value {
    if freeze(value) {
        freeze_parts(value);
    }
    value
}

/// The same, but quicker for a record that holds only what is stone already, as most that a program freezes do. It is
/// apart so that other programs do without its code.
#[inline]
pub(crate) fn stone_often(value: Value) -> Value {
    if freeze(value) && Record::of(value).is_none_or(|record| record.may_hold(|part| !is_stone(part))) {
        freeze_parts(value);
    }
    value
}

#[inline(never)]
fn freeze_parts(whole: Value) {
    let (mut unvisited, mut next) = (Vec::new(), Some(whole));
    while let Some(container) = next {
        let mut visit = |part: Value| {
            if freeze(part) {
                unvisited.push(part);
            }
        };
        if let Some(array) = Array::of(container) {
            array.as_values().unwrap_or_default().iter().copied().for_each(visit);
        } else if let Some(record) = Record::of(container) {
            record.fields().for_each(|(_, part)| visit(part));
            record.prototype().map(Record::value).into_iter().for_each(visit);
        }
        next = unvisited.pop();
    }
}

/// Freezes only the value itself, and tells whether that changed it.
#[inline]
fn freeze(value: Value) -> bool {
    let changes = !is_stone(value);
    if changes {
        Object::of(value).set(Header::STONE);
    }
    changes
}
