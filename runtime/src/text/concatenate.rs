//! Joining texts. Appending to a long text again and again takes linear time, because the results share a buffer.

use pit_abi::Value;
use pit_abi::object::{Form, Header, WORD};
use pit_abi::value::{ADDRESS_MASK, SHORT_TEXT_LIMIT, TAG_SHIFT};

use super::backed::{Backward, narrow_length};
use super::{Packed, allocate, characters_of, chars, finish, holder, view};
use crate::heap::object::Object;
use crate::{Actor, LONGEST};

/// A text shorter than this is cheaper to copy than to share.
pub(crate) const SHARED_LENGTH: usize = 96;

#[inline]
pub fn concatenate(actor: &mut Actor, left: Value, right: Value) -> Value {
    if length_field(left) + length_field(right) <= SHORT_TEXT_LIMIT as u64
        && !left.is_wide_character()
        && !right.is_wide_character()
    {
        return join_packed(left, right);
    }
    match (left, right) {
        (Value::EMPTY_TEXT, only) | (only, Value::EMPTY_TEXT) => only,
        _ if left.is_reference() && Object::of(left).length() >= SHARED_LENGTH => append_to_long(actor, left, right),
        _ => join_two(actor, left, right),
    }
}

#[inline(never)]
fn append_to_long(actor: &mut Actor, left: Value, right: Value) -> Value {
    append_short(actor, Object::of(left), right).unwrap_or_else(|| append(actor, left, right))
}

#[inline(never)]
fn join_two(actor: &mut Actor, left: Value, right: Value) -> Value {
    join_narrow(actor, &[left, right], Value::EMPTY_TEXT).unwrap_or_else(|| join_wide(actor, &[left, right]))
}

/// Any values with a separator between them, as a new text, if they and it are all packed or narrow texts.
#[inline(always)]
pub(crate) fn join_narrow(actor: &mut Actor, pieces: &[Value], separator: Value) -> Option<Value> {
    let Some((&first, rest)) = pieces.split_first() else { return Some(Value::EMPTY_TEXT) };
    let separators = rest.len() * narrow_length(separator)?;
    let length = pieces.iter().try_fold(separators, |length, &piece| Some(length + narrow_length(piece)?))?;
    if length <= SHORT_TEXT_LIMIT {
        return Some(rest.iter().fold(first, |joined, &piece| join_packed(join_packed(joined, separator), piece)));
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

/// Any values as a new text, if each is a packed or narrow text, or a whole number whose digits pack.
#[inline(never)]
pub(crate) fn join_with_counts(actor: &mut Actor, pieces: &[Value]) -> Option<Value> {
    let length_of = |piece| Packed::digit_count(piece).or_else(|| narrow_length(piece));
    let length = pieces.iter().try_fold(0, |length, &piece| Some(length + length_of(piece)?))?;
    if length <= SHORT_TEXT_LIMIT {
        let as_text = |piece| Packed::of_number(piece).and_then(Packed::short_text).unwrap_or(piece);
        return Some(pieces.iter().fold(Value::EMPTY_TEXT, |joined, &piece| join_packed(joined, as_text(piece))));
    }
    let mut joined = Backward::new(actor, length);
    for &piece in pieces.iter().rev() {
        // SAFETY: these are the pieces that were measured.
        unsafe {
            match Packed::of_number(piece) {
                Some(digits) => joined.prepend_packed(digits),
                None => joined.prepend(piece),
            }
        }
    }
    Some(joined.finish())
}

/// The length of a short text. Any other text gives more than the limit.
#[inline(always)]
fn length_field(text: Value) -> u64 {
    (text.0 - Value::EMPTY_TEXT.0) >> TAG_SHIFT
}

/// Two packed texts whose lengths add up to a short one's.
#[inline(always)]
fn join_packed(left: Value, right: Value) -> Value {
    Value(left.0 + (length_field(right) << TAG_SHIFT) + ((right.0 & ADDRESS_MASK) << (8 * length_field(left))))
}

/// Texts as one new text. At least one of them is wide.
#[inline(never)]
pub(crate) fn join_wide(actor: &mut Actor, texts: &[Value]) -> Value {
    let length = texts.iter().map(|&text| super::length(text)).sum();
    // A wide text that is this brief has a character that needs the width, or it would be packed.
    let joined = allocate(actor, Header::new(Form::Text, 0), true, length);
    // SAFETY: there is room for all the characters at that width.
    texts.iter().fold(characters_of(joined), |to, text| unsafe { chars(text).write(to, true) });
    finish(joined)
}

/// Any values with a separator between them, as a new text, if they are all texts and some character needs the width.
#[inline]
pub(crate) fn join_mixed(actor: &mut Actor, pieces: &[Value], separator: Value) -> Option<Value> {
    let (&first, rest) = pieces.split_first()?;
    let add_length = |length, &piece: &Value| piece.is_text().then(|| length + super::length(piece));
    let length = pieces.iter().try_fold(rest.len() * super::length(separator), add_length)?;
    pieces.iter().chain(rest.first().map(|_| &separator)).find(|text| chars(text).needs_wide())?;
    let joined = allocate(actor, Header::new(Form::Text, 0), true, length);
    let (start, end) = (characters_of(joined), characters_of(joined).addr() + 4 * length);
    // SAFETY: these are the texts that were measured. A packed one is widened as a whole word only where there is room
    // for that, and what is too much is overwritten by the next.
    let write = |to: *mut u8, text: Value| unsafe {
        match text.packed_length() {
            Some(length) if to.addr() + 4 * WORD <= end => {
                to.cast::<[u32; WORD]>().write(text.0.to_le_bytes().map(u32::from));
                to.add(4 * length)
            }
            _ => chars(&text).write(to, true),
        }
    };
    rest.iter().fold(write(start, first), |to, &piece| write(write(to, separator), piece));
    Some(finish(joined))
}

/// What [`append`] gives, if the addition takes one store and the text's buffer has a word to spare for it.
#[inline(always)]
fn append_short(actor: &mut Actor, text: Object, more: Value) -> Option<Value> {
    let (buffer, start) = buffer_ending_with(text)?;
    let (unit, added, word) = match buffer.has(Header::WIDE) {
        true => (size_of::<u32>(), 1, more.as_character()?.into()),
        false => (1, more.packed_length()?, more.0),
    };
    let end = buffer.length();
    (end + WORD <= buffer.header().payload() as usize).then(|| {
        // SAFETY: the word lies in the buffer's spare room, and its low bytes, which come first, are the characters.
        unsafe { characters_of(buffer).add(unit * end).cast::<u64>().write_unaligned(word) };
        buffer.set_word(1, (end + added) as u64);
        view(actor, buffer, start, end + added - start)
    })
}

/// A long text followed by another, as a view of a buffer.
#[inline(never)]
fn append(actor: &mut Actor, text: Value, more: Value) -> Value {
    let (first, rest) = (chars(&text), chars(&more));
    let (length, wide) = (first.len() + rest.len(), first.is_wide() || rest.needs_wide());
    let ending_here = buffer_ending_with(Object::of(text));
    let (buffer, start) = match ending_here {
        Some((buffer, start)) if start + length <= buffer.header().payload() as usize && wide == first.is_wide() => {
            (buffer, start)
        }
        _ => {
            // Most texts are appended to only once, so a buffer earns its spare room by filling up.
            let spare = if ending_here.is_some() { length } else { SHARED_LENGTH };
            let capacity = (length + spare).min(LONGEST).max(length);
            let buffer = allocate(actor, Header::new(Form::TextBuffer, capacity as u64), wide, capacity);
            // SAFETY: the buffer is new, with room for more than these characters at this width.
            unsafe { first.write(characters_of(buffer), wide) };
            (buffer, 0)
        }
    };
    // SAFETY: there is room for the rest. Even when that lies in the same buffer, it lies before the end of `first`.
    unsafe { rest.write(characters_of(buffer).add((start + first.len()) * if wide { 4 } else { 1 }), wide) };
    buffer.set_word(1, (start + length) as u64);
    view(actor, buffer, start, length)
}

/// The buffer that a text is the end of, and the index at which the text starts.
#[inline]
fn buffer_ending_with(text: Object) -> Option<(Object, usize)> {
    let (buffer, start) = holder(text);
    (buffer.header().is(Form::TextBuffer) && buffer.length() == start + text.length()).then_some((buffer, start))
}
