//! Single characters, their classes and their case.

use alloc::vec::Vec;

use pit_abi::Value;
use smallvec::SmallVec;

use super::access::index_of;
use crate::text::{self, Chars};
use crate::{Actor, Outcome};

#[inline]
pub fn codepoint(_: &mut Actor, value: Value) -> Outcome {
    Ok(text::of(&value).and_then(|chars| chars.get(0)).map_or(Value::NULL, |point| Value::integer(point.into())))
}

#[inline]
pub fn character(_: &mut Actor, value: Value) -> Outcome {
    let point = match text::of(&value) {
        Some(chars) => chars.get(0),
        None => index_of(value).and_then(|point| char::from_u32(point.try_into().ok()?)).map(u32::from),
    };
    Ok(point.map_or(Value::EMPTY_TEXT, Value::character))
}

/// Whether the value is a text of one character, which is in the class.
#[inline(always)]
fn is_one(value: Value, is_in_class: impl FnOnce(char) -> bool) -> Outcome {
    let only = text::of(&value).filter(|chars| chars.len() == 1).and_then(|chars| char::from_u32(chars.at(0)));
    Ok(Value::logical(only.is_some_and(is_in_class)))
}

#[inline]
pub fn is_digit(_: &mut Actor, value: Value) -> Outcome {
    is_one(value, |character| character.is_ascii_digit())
}

#[inline]
pub fn is_letter(_: &mut Actor, value: Value) -> Outcome {
    is_one(value, char::is_alphabetic)
}

#[inline]
pub fn is_lower(_: &mut Actor, value: Value) -> Outcome {
    is_one(value, char::is_lowercase)
}

#[inline]
pub fn is_upper(_: &mut Actor, value: Value) -> Outcome {
    is_one(value, char::is_uppercase)
}

#[inline]
pub fn is_whitespace(_: &mut Actor, value: Value) -> Outcome {
    let is_space = |point| char::from_u32(point).is_some_and(char::is_whitespace);
    Ok(Value::logical(text::of(&value).is_some_and(|chars| !chars.is_empty() && chars.iter().all(is_space))))
}

pub fn lower(actor: &mut Actor, original: Value) -> Outcome {
    Ok(recased(actor, original, u8::to_ascii_lowercase, |character| only(character.to_lowercase())))
}

pub fn upper(actor: &mut Actor, original: Value) -> Outcome {
    Ok(recased(actor, original, u8::to_ascii_uppercase, |character| only(character.to_uppercase())))
}

#[inline]
fn only(mut mapping: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if mapping.len() == 1 { mapping.next() } else { None }
}

#[inline(always)]
fn recased(
    actor: &mut Actor,
    original: Value,
    ascii: impl Fn(&u8) -> u8,
    unicode: impl Fn(char) -> Option<char>,
) -> Value {
    if original.packed_length().is_some() && original.0 & 0x8080_8080_8080 == 0 {
        // The two bytes that mark a short text are not letters.
        return Value(u64::from_le_bytes(original.0.to_le_bytes().map(|byte| ascii(&byte))));
    }
    let recase = |point| char::from_u32(point).and_then(&unicode).map_or(point, u32::from);
    if let Some(only) = original.as_character() {
        return Value::character(recase(only));
    }
    let chars = text::chars(&original);
    if let Chars::Narrow(narrow) = chars
        && narrow.is_ascii()
    {
        // With no early exit, the test runs on vectors.
        if narrow.iter().fold(true, |same, byte| same & (ascii(byte) == *byte)) {
            return original;
        }
        let mut changed = SmallVec::<[u8; 128]>::from_slice(narrow);
        changed.iter_mut().for_each(|byte| *byte = ascii(byte));
        return text::from_latin1(actor, &changed);
    }
    // A text uses few distinct letters, and looking one up in the Unicode tables is slow.
    let mut remembered = [(0, 0); 128];
    let change = |point: u32| {
        if point < 0x80 {
            return ascii(&(point as u8)).into();
        }
        let known = &mut remembered[point as usize % 128];
        if known.0 != point {
            *known = (point, recase(point));
        }
        known.1
    };
    text::new(actor, Chars::Wide(&chars.iter().map(change).collect::<Vec<u32>>()))
}

/// How wide a terminal draws a text.
pub fn columns(_: &mut Actor, text: Value) -> Outcome {
    Ok(Value(match text::chars(&text) {
        Chars::Narrow(ascii) if ascii.is_ascii() => ascii.len(),
        chars => str::from_utf8(&chars.to_utf8()).map_or(0, unicode_width::UnicodeWidthStr::width),
    } as u64))
}
