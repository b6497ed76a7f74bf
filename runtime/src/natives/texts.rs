//! Cutting and joining texts. The prelude has checked the kinds and the ranges of the arguments.

use alloc::vec::Vec;
use core::ops::Range;

use pit_abi::Value;
use smallvec::SmallVec;

use super::access::index_of;
use crate::text::{self, Builder, Chars, part};
use crate::{Actor, Array, Outcome};

/// A whole number that is not negative. One beyond any length, or null for a missing limit, is the largest count.
#[inline(always)]
pub(super) fn count_of(count: Value) -> usize {
    index_of(count).unwrap_or(usize::MAX)
}

#[inline]
pub fn subtext(actor: &mut Actor, whole: Value, from: Value, to: Value) -> Outcome {
    #[inline(never)]
    fn with_doubles(actor: &mut Actor, whole: Value, from: Value, to: Value) -> Value {
        text::part_in_general(actor, whole, count_of(from)..count_of(to))
    }
    #[inline(never)]
    fn of_several(actor: &mut Actor, whole: Value, range: Range<usize>) -> Value {
        text::shared_part(actor, whole, range.clone()).unwrap_or_else(|| part(actor, whole, range))
    }
    if !Value(from.0 | to.0).is_integer() {
        return Ok(with_doubles(actor, whole, from, to));
    }
    // Scanners often take one character at a time this way.
    let range = from.0 as usize..to.0 as usize;
    Ok(if range.end == range.start + 1 {
        Value::character(text::chars(&whole).at(range.start))
    } else {
        of_several(actor, whole, range)
    })
}

/// An array of pieces of `size` characters, the last maybe shorter.
pub fn chunks(actor: &mut Actor, whole: Value, size: Value) -> Outcome {
    let (chars, size) = (text::chars(&whole), count_of(size));
    if let (Chars::Narrow(narrow), 1) = (chars, size) {
        let characters = narrow.iter().map(|&character| Value::character(character.into()));
        return Ok(Array::collect(actor, narrow.len(), characters).value());
    }
    if let (Chars::Wide(wide), 1) = (chars, size) {
        return Ok(Array::collect(actor, wide.len(), wide.iter().copied().map(Value::character)).value());
    }
    let pieces = Array::new(actor, chars.len().div_ceil(size));
    for start in (0..chars.len()).step_by(size) {
        let piece = text::new(actor, chars.slice(start..start + size.min(chars.len() - start)));
        pieces.push(actor, piece);
    }
    Ok(pieces.value())
}

/// Null unless every element is a text or a number.
pub fn join_texts(actor: &mut Actor, pieces: Value, separator: Value) -> Outcome {
    /// The room set aside for a number.
    const USUAL_DIGITS: usize = 8;
    let Some(pieces) = Array::of(pieces) else { return Ok(Value::NULL) };
    if let Some(pieces) = pieces.as_values()
        && let Some(joined) =
            text::join_narrow(actor, pieces, separator).or_else(|| text::join_mixed(actor, pieces, separator))
    {
        return Ok(joined);
    }
    let separator = text::chars(&separator);
    let add_length = |total: usize, piece: Value| {
        let length = if piece.is_text() { text::length(piece) } else { piece.is_number().then_some(USUAL_DIGITS)? };
        Some(total + length + separator.len())
    };
    let Some(length) = pieces.iter().try_fold(0, add_length) else { return Ok(Value::NULL) };
    let mut joined = Builder::with_capacity(length.min(crate::LONGEST));
    for (index, piece) in pieces.iter().enumerate() {
        if index > 0 && !separator.is_empty() {
            joined.push_chars(separator);
        }
        if piece.is_number() { joined.push_number(piece) } else { joined.push_text(piece) }
    }
    Ok(joined.finish(actor))
}

/// The result must not be too long for a text.
pub fn repeat(actor: &mut Actor, piece: Value, count: Value, separator: Value) -> Outcome {
    let count = count_of(count);
    if count <= 1 {
        return Ok(if count == 0 { Value::EMPTY_TEXT } else { piece });
    }
    let period = text::concatenate(actor, piece, separator);
    let length = count * text::length(period) - text::length(separator);
    Ok(match text::chars(&period) {
        Chars::Narrow(narrow) => text::from_latin1(actor, &narrow.repeat(count)[..length]),
        Chars::Wide(wide) => text::new(actor, Chars::Wide(&wide.repeat(count)[..length])),
    })
}

pub fn reverse_text(actor: &mut Actor, original: Value) -> Outcome {
    fn reversed<Unit: Copy>(units: &[Unit]) -> Vec<Unit> {
        units.iter().rev().copied().collect()
    }
    Ok(match text::chars(&original) {
        Chars::Narrow(narrow) => text::from_latin1(actor, &reversed(narrow)),
        Chars::Wide(wide) => text::new(actor, Chars::Wide(&reversed(wide))),
    })
}

/// `reject` is a text, or null for the characters up to the space.
pub fn trim(actor: &mut Actor, whole: Value, reject: Value) -> Outcome {
    fn kept(chars: Chars<'_>, is_kept: impl Fn(u32) -> bool + Copy) -> Range<usize> {
        let end = chars.iter().rposition(is_kept).map_or(0, |last| last + 1);
        chars.slice(0..end).iter().position(is_kept).unwrap_or(0)..end
    }
    let range = match text::of(&reject) {
        Some(reject) => {
            let mut rejected: SmallVec<[u32; 16]> = reject.iter().collect();
            rejected.sort_unstable();
            kept(text::chars(&whole), |point| rejected.binary_search(&point).is_err())
        }
        None => kept(text::chars(&whole), |point| point > u32::from(b' ')),
    };
    Ok(part(actor, whole, range))
}

/// Whether `piece` is in `whole` at a whole number, which may lie outside it.
#[inline]
pub fn occurs_at(_: &mut Actor, whole: Value, piece: Value, at: Value) -> Outcome {
    let (whole, piece) = (text::chars(&whole), text::chars(&piece));
    let at = index_of(at).filter(|&at| at <= whole.len() && piece.len() <= whole.len() - at);
    Ok(Value::logical(at.is_some_and(|at| whole.slice(at..at + piece.len()) == piece)))
}

/// Three indexes for each placeholder of `format`: its opening brace, the end of its key, and its closing brace.
pub fn placeholders(actor: &mut Actor, template: Value) -> Outcome {
    let marks = Array::new(actor, 12);
    let (mut open, mut colon) = (None, None);
    for (index, point) in text::chars(&template).iter().enumerate() {
        match u8::try_from(point) {
            Ok(b'{') => (open, colon) = (Some(index), None),
            Ok(b':') => colon = colon.or(Some(index)),
            Ok(b'}') => {
                for mark in open.take().into_iter().flat_map(|open| [open, colon.unwrap_or(index), index]) {
                    marks.push(actor, Value::integer(mark as i64));
                }
            }
            _ => {}
        }
    }
    Ok(marks.value())
}
