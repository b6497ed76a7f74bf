//! Joining texts. Appending to a long text again and again takes linear time, because the results share a buffer.

use pit_abi::Value;
use pit_abi::object::{Form, Header};
use pit_abi::value::{ADDRESS_MASK, SHORT_TEXT_LIMIT, TAG_SHIFT, Tag};

use super::backed::{Backward, narrow_length};
use super::{Chars, allocate, characters_of, chars, holder, view};
use crate::heap::object::Object;
use crate::{Actor, LONGEST};

/// A text shorter than this is cheaper to copy than to share.
pub(crate) const SHARED_LENGTH: usize = 96;

#[inline]
pub fn concatenate(actor: &mut Actor, left: Value, right: Value) -> Value {
    match (left.short_text_length(), right.short_text_length()) {
        (Some(first), Some(second)) if first + second <= SHORT_TEXT_LIMIT => join_short(left, right),
        (Some(0), _) => right,
        (_, Some(0)) => left,
        _ => append_one(actor, left, right),
    }
}

#[inline(never)]
fn append_one(actor: &mut Actor, left: Value, right: Value) -> Value {
    let copied = (super::length(left) < SHARED_LENGTH).then(|| join_narrow(actor, &[left, right], Value::EMPTY_TEXT));
    copied.flatten().unwrap_or_else(|| append_apart(actor, left, right))
}

#[inline(never)]
fn append_apart(actor: &mut Actor, left: Value, right: Value) -> Value {
    append(actor, left, &[chars(&right)])
}

/// Any values with a separator between them, as a new text, if they and it are all short or narrow texts.
#[inline(always)]
pub(crate) fn join_narrow(actor: &mut Actor, pieces: &[Value], separator: Value) -> Option<Value> {
    let Some((&first, rest)) = pieces.split_first() else { return Some(Value::EMPTY_TEXT) };
    let separators = rest.len() * narrow_length(separator)?;
    let length = pieces.iter().try_fold(separators, |length, &piece| Some(length + narrow_length(piece)?))?;
    if length <= SHORT_TEXT_LIMIT {
        return Some(rest.iter().fold(first, |joined, &piece| join_short(join_short(joined, separator), piece)));
    }
    let mut joined = Backward::new(actor, length);
    // SAFETY: these are the texts that were measured.
    unsafe {
        for &piece in rest.iter().rev() {
            joined.prepend(piece);
            if separator != Value::EMPTY_TEXT {
                joined.prepend(separator);
            }
        }
        joined.prepend(first);
    }
    Some(joined.finish())
}

/// Two short texts whose lengths add up to a short one's.
#[inline(always)]
fn join_short(left: Value, right: Value) -> Value {
    let length = |text: Value| (text.0 - Value::EMPTY_TEXT.0) >> TAG_SHIFT;
    Value(left.0 + (length(right) << TAG_SHIFT) + ((right.0 & ADDRESS_MASK) << (8 * length(left))))
}

/// A text followed by some runs of characters.
#[inline(always)]
pub fn append(actor: &mut Actor, text: Value, rest: &[Chars<'_>]) -> Value {
    let first = chars(&text);
    let length = rest.iter().fold(first.len(), |length, part| length + part.len());
    let wide = first.is_wide() || rest.iter().any(|part| part.needs_wide());
    // SAFETY: each caller below has made room for `length` characters of this width. Even when a part lies in the
    // same buffer, it lies before the end of `first`.
    let write_rest = |to: *mut u8| unsafe { write_parts(rest, to, wide) };
    // SAFETY: as above, in new memory.
    let write_all = |to: *mut u8| unsafe { write_parts(rest, first.write(to, wide), wide) };

    if length <= SHORT_TEXT_LIMIT && !wide {
        let mut bytes = Value::EMPTY_TEXT.0.to_le_bytes();
        write_all(bytes.as_mut_ptr());
        return Value(u64::from_le_bytes(bytes) + ((length as u64) << TAG_SHIFT));
    }
    if first.len() < SHARED_LENGTH {
        let joined = allocate(actor, Header::new(Form::Text, 0), wide, length);
        write_all(characters_of(joined));
        return joined.reference(Tag::Text);
    }
    let ending_here = buffer_ending_with(Object::of(text));
    let (buffer, start) = match ending_here {
        Some((buffer, start)) if start + length <= buffer.header().payload() as usize && wide == first.is_wide() => {
            write_rest(characters_of(buffer).wrapping_add(buffer.length() * if wide { 4 } else { 1 }));
            (buffer, start)
        }
        _ => {
            // Most texts are appended to only once, so a buffer earns its spare room by filling up.
            let spare = if ending_here.is_some() { length } else { SHARED_LENGTH };
            let capacity = (length + spare).min(LONGEST).max(length);
            let buffer = allocate(actor, Header::new(Form::TextBuffer, capacity as u64), wide, capacity);
            write_all(characters_of(buffer));
            (buffer, 0)
        }
    };
    buffer.set_word(1, (start + length) as u64);
    view(actor, buffer, start, length)
}

/// # Safety
/// As for [`Chars::write`], with room for all the parts.
#[inline(always)]
unsafe fn write_parts(parts: &[Chars<'_>], mut to: *mut u8, wide: bool) {
    for part in parts {
        // SAFETY: the caller's promise.
        to = unsafe { part.write(to, wide) };
    }
}

/// The buffer that a text is the end of, and the index at which the text starts.
#[inline]
fn buffer_ending_with(text: Object) -> Option<(Object, usize)> {
    let (buffer, start) = holder(text);
    (buffer.header().is(Form::TextBuffer) && buffer.length() == start + text.length()).then_some((buffer, start))
}
