//! Joining texts. Appending to a long text again and again takes linear time, because the results share a buffer.

use pit_abi::Value;
use pit_abi::object::{Form, Header, TextView};
use pit_abi::value::{ADDRESS_MASK, SHORT_TEXT_LIMIT, TAG_SHIFT, Tag};

use super::{Chars, VIEW_BUFFER, allocate, characters_of, chars, width_flag};
use crate::heap::object::Object;
use crate::{Actor, LONGEST};

/// A text shorter than this is cheaper to copy than to share.
pub(crate) const SHARED_LENGTH: usize = 96;

#[inline]
pub fn concatenate(actor: &mut Actor, left: Value, right: Value) -> Value {
    match (left.short_text_length(), right.short_text_length()) {
        (Some(first), Some(second)) if first + second <= SHORT_TEXT_LIMIT => {
            Value(left.0 + ((second as u64) << TAG_SHIFT) + ((right.0 & ADDRESS_MASK) << (8 * first)))
        }
        (Some(0), _) => right,
        (_, Some(0)) => left,
        _ => append_one(actor, left, right),
    }
}

#[inline(never)]
fn append_one(actor: &mut Actor, left: Value, right: Value) -> Value {
    append(actor, left, &[chars(&right)])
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
    let write_all = |to: *mut u8| write_rest(unsafe { first.write(to, wide) });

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
    let buffer = match ending_here {
        Some(buffer) if length <= buffer.header().payload() as usize && wide == first.is_wide() => {
            write_rest(characters_of(buffer).wrapping_add(first.len() * if wide { 4 } else { 1 }));
            buffer
        }
        _ => {
            // Most texts are appended to only once, so a buffer earns its spare room by filling up.
            let spare = if ending_here.is_some() { length } else { SHARED_LENGTH };
            let capacity = (length + spare).min(LONGEST).max(length);
            let buffer = allocate(actor, Header::new(Form::TextBuffer, capacity as u64), wide, capacity);
            write_all(characters_of(buffer));
            buffer
        }
    };
    buffer.set_word(1, length as u64);
    let view = actor.allocate(size_of::<TextView>());
    view.set_word(0, Header::new(Form::TextView, 0).0 | width_flag(wide));
    view.set_word(1, length as u64);
    view.set_word(VIEW_BUFFER, buffer.reference(Tag::Internal).0);
    view.reference(Tag::Text)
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

/// The buffer of which a text is the longest view.
#[inline]
fn buffer_ending_with(text: Object) -> Option<Object> {
    let buffer = text.header().is(Form::TextView).then(|| Object::of(Value(text.word(VIEW_BUFFER))))?;
    (buffer.length() == text.length()).then_some(buffer)
}
