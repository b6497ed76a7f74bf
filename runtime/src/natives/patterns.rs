//! Regexes, and searching for a target: a text or a regex. The prelude has checked the kinds and the ranges.

use pit_abi::Value;

use super::texts::{chunks, count_of};
use crate::library::matches;
use crate::library::regex::{Pattern, Scan};
use crate::text::{self, Builder, part};
use crate::{Actor, Array, Outcome};

/// The regex of a literal, which the front end has validated with the same engine.
#[inline]
pub fn regex(actor: &mut Actor, body: Value, flags: Value) -> Outcome {
    Ok(Pattern::compiled(body, flags).expect("a regex literal is valid").value(actor))
}

/// Null if the body or the flags are not valid.
pub fn compile_regex(actor: &mut Actor, body: Value, flags: Value) -> Outcome {
    Ok(Pattern::compiled(body, flags).map_or(Value::NULL, |pattern| pattern.value(actor)))
}

pub fn search(actor: &mut Actor, subject: Value, target: Value, from: Value) -> Outcome {
    // Programs ask whether a character is one of a few, as in `search("+-", c)`.
    if let (Some(length), Some(1)) = (subject.short_text_length(), target.short_text_length()) {
        let place = (count_of(from)..length).find(|index| (subject.0 >> (8 * index)) as u8 == target.0 as u8);
        return Ok(place.map_or(Value::NULL, |index| Value::integer(index as i64)));
    }
    let mut first = Value::NULL;
    matches::for_each(actor, [subject, target], count_of(from), 1, |_, found| {
        first = Value::integer(found.start as i64)
    });
    Ok(first)
}

pub fn split(actor: &mut Actor, subject: Value, separator: Value) -> Outcome {
    if separator == Value::EMPTY_TEXT {
        return chunks(actor, subject, Value::integer(1));
    }
    // Gathering the pieces first lets the array be made once, at its full size.
    let (mut pieces, mut start) = (smallvec::SmallVec::<[Value; 64]>::new(), 0);
    matches::for_each(
        actor,
        [subject, separator],
        0,
        usize::MAX,
        #[inline(always)]
        |actor, found| {
            if !found.is_empty() {
                pieces.push(part(actor, subject, start..found.start));
                start = found.end;
            }
        },
    );
    pieces.push(part(actor, subject, start..text::length(subject)));
    Ok(Array::from_slice(actor, &pieces).value())
}

/// `limit` is a count or null.
pub fn replace(actor: &mut Actor, subject: Value, target: Value, replacement: Value, limit: Value) -> Outcome {
    let (chars, replacement) = (text::chars(&subject), text::chars(&replacement));
    let (mut result, mut copied) = (None, 0);
    matches::for_each(actor, [subject, target], 0, count_of(limit), |_, found| {
        let result = result.get_or_insert_with(|| Builder::with_capacity(chars.len() + 4 * replacement.len()));
        result.push_chars(chars.slice(copied..found.start));
        result.push_chars(replacement);
        copied = found.end;
    });
    let Some(result) = &mut result else { return Ok(subject) };
    result.push_chars(chars.slice(copied..chars.len()));
    Ok(result.finish(actor))
}

/// The start and the end of each match. `limit` is a count or null.
pub fn match_bounds(actor: &mut Actor, subject: Value, target: Value, limit: Value) -> Outcome {
    let bounds = Array::new(actor, 8);
    matches::for_each(actor, [subject, target], 0, count_of(limit), |actor, found| {
        bounds.push(actor, Value::integer(found.start as i64));
        bounds.push(actor, Value::integer(found.end as i64));
    });
    Ok(bounds.value())
}

pub fn extract(actor: &mut Actor, subject: Value, target: Value, from: Value, to: Value) -> Outcome {
    let within = count_of(from)..count_of(to);
    let Some(pattern) = Pattern::of(target) else {
        let mut occurs = false;
        matches::of_text(text::chars(&subject).slice(within), text::chars(&target), 0, 1, |_| occurs = true);
        return Ok(if occurs { Array::from_slice(actor, &[target]).value() } else { Value::NULL });
    };
    let groups = captures(actor, subject, pattern, Scan { from: within.start, within, limit: 1, groups: true });
    Ok(if groups.is_empty() { Value::NULL } else { groups.value() })
}

/// Every match of a regex, each followed by its groups.
pub fn extract_all(actor: &mut Actor, subject: Value, regex: Value) -> Outcome {
    let scan = Scan { within: 0..text::length(subject), from: 0, limit: usize::MAX, groups: true };
    Ok(Pattern::of(regex).map_or(Value::NULL, |pattern| captures(actor, subject, pattern, scan).value()))
}

fn captures(actor: &mut Actor, subject: Value, pattern: &Pattern, scan: Scan) -> Array {
    let spans = pattern.scan(actor, subject, scan);
    let groups = Array::new(actor, spans.len());
    for span in spans {
        let group = span.map_or(Value::NULL, |span| part(actor, subject, span));
        groups.push(actor, group);
    }
    groups
}
