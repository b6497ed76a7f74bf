//! Regexes, and searching for a target: a text or a regex. The prelude has checked the kinds and the ranges.
//!
//! Each kind of target has natives of its own, so that an image holds only the search that it uses, and so that the
//! optimizer knows that looking for a text cannot panic.

use core::ops::{ControlFlow, Range};

use pit_abi::Value;
use pit_regex::Visitor;

use super::texts::{chunks, count_of};
use crate::library::gathering::Gathering;
use crate::library::matches;
use crate::text::{self, Chars, Packed, Splice, part};
use crate::{Actor, Array, Fault, Outcome, Regex};

/// Null if the body or the flags are not valid.
pub fn compile_regex(actor: &mut Actor, body: Value, flags: Value) -> Outcome {
    Ok(Regex::compile(actor, body, flags).map_or(Value::NULL, Regex::value))
}

/// About how many bytes a regex keeps alive.
pub fn regex_size(_: &mut Actor, regex: Value) -> Outcome {
    Ok(Value::integer(Regex::of(regex).map_or(0, Regex::size) as i64))
}

/// How many groups a regex has, with the whole match.
pub fn group_count(_: &mut Actor, regex: Value) -> Outcome {
    Ok(Regex::of(regex).map_or(Value::NULL, |regex| Value::integer(regex.form().groups() as i64)))
}

/// The name of each group of a regex, or null where it has none, in the places that `extract` gives them.
pub fn group_names(actor: &mut Actor, regex: Value) -> Outcome {
    let Some(regex) = Regex::of(regex) else { return Ok(Value::NULL) };
    let names = Array::new(actor, regex.form().groups());
    for name in regex.form().names() {
        let name = if name.is_empty() { Value::NULL } else { text::new(actor, Chars::Wide(name)) };
        names.push(actor, name);
    }
    Ok(names.value())
}

pub fn search(actor: &mut Actor, subject: Value, target: Value, from: Value) -> Outcome {
    // Programs ask whether a character is one of a few, as in `search("+-", c)`.
    if let (Some(few), Some(Ok(character))) = (Packed::of_text(subject), target.as_character().map(u8::try_from)) {
        let place = few.find(character, count_of(from));
        return Ok(place.map_or(Value::NULL, |index| Value::integer(index as i64)));
    }
    first_index(actor, subject, Target::Text(target), from)
}

pub fn search_regex(actor: &mut Actor, subject: Value, regex: Value, from: Value) -> Outcome {
    first_index(actor, subject, Target::Regex(regex), from)
}

pub fn split(actor: &mut Actor, subject: Value, separator: Value) -> Outcome {
    if separator == Value::EMPTY_TEXT {
        return chunks(actor, subject, Value::integer(1));
    }
    pieces(actor, subject, Target::Text(separator))
}

pub fn split_regex(actor: &mut Actor, subject: Value, regex: Value) -> Outcome {
    pieces(actor, subject, Target::Regex(regex))
}

/// `limit` is a count or null, here and in the next three.
pub fn replace(actor: &mut Actor, subject: Value, target: Value, replacement: Value, limit: Value) -> Outcome {
    replaced(actor, subject, Target::Text(target), replacement, limit)
}

pub fn replace_regex(actor: &mut Actor, subject: Value, regex: Value, replacement: Value, limit: Value) -> Outcome {
    replaced(actor, subject, Target::Regex(regex), replacement, limit)
}

/// The start and the end of each match.
pub fn match_bounds(actor: &mut Actor, subject: Value, target: Value, limit: Value) -> Outcome {
    bounds(actor, subject, Target::Text(target), limit)
}

pub fn regex_bounds(actor: &mut Actor, subject: Value, regex: Value, limit: Value) -> Outcome {
    bounds(actor, subject, Target::Regex(regex), limit)
}

pub fn extract(actor: &mut Actor, subject: Value, target: Value, from: Value, to: Value) -> Outcome {
    let (within, mut occurs) = (text::chars(&subject).slice(count_of(from)..count_of(to)), false);
    matches::of_text(within, text::chars(&target), 0, 1, |_| occurs = true);
    Ok(if occurs { Array::from_slice(actor, &[target]).value() } else { Value::NULL })
}

pub fn extract_regex(actor: &mut Actor, subject: Value, regex: Value, from: Value, to: Value) -> Outcome {
    let (from, mut first) = (count_of(from), Value::NULL);
    scan(regex, text::chars(&subject).slice(from..count_of(to)), 0, &mut |groups| {
        first = Array::mapped(actor, groups.iter(), |actor, span| group_text(actor, subject, from, span)).value();
        ControlFlow::Break(())
    })?;
    Ok(first)
}

/// Every match of a regex, each followed by its groups.
pub fn extract_all(actor: &mut Actor, subject: Value, regex: Value) -> Outcome {
    let all = Array::new(actor, 0);
    scan(regex, text::chars(&subject), 0, &mut |groups| {
        for span in groups.iter() {
            let text = group_text(actor, subject, 0, span);
            all.push(actor, text);
        }
        ControlFlow::Continue(())
    })?;
    Ok(all.value())
}

#[inline(always)]
fn scan(regex: Value, subject: Chars<'_>, from: usize, visit: Visitor<'_>) -> Result<(), Fault> {
    Regex::of(regex).map_or(Ok(()), |regex| regex.scan(subject, from, visit))
}

/// The text of a group that was found in the part of the subject from `offset` on.
#[inline(always)]
fn group_text(actor: &mut Actor, subject: Value, offset: usize, span: Option<Range<usize>>) -> Value {
    let Some(span) = span else { return Value::NULL };
    part(actor, subject, offset + span.start..offset + span.end)
}

/// All that takes one is inlined, so each native keeps the code for just its own kind.
#[derive(Clone, Copy)]
enum Target {
    Text(Value),
    Regex(Value),
}

impl Target {
    /// Visits up to `limit` matches at or after `from`, left to right.
    #[inline(always)]
    fn for_each(
        self,
        actor: &mut Actor,
        subject: Value,
        [from, mut limit]: [usize; 2],
        mut visit: impl FnMut(&mut Actor, Range<usize>),
    ) -> Result<(), Fault> {
        match self {
            Self::Text(target) => matches::for_each(actor, [subject, target], from, limit, visit),
            Self::Regex(_) if limit == 0 => {}
            Self::Regex(regex) => scan(regex, text::chars(&subject), from, &mut |groups| {
                visit(actor, groups.whole());
                limit -= 1;
                if limit == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?,
        }
        Ok(())
    }
}

#[inline(always)]
fn first_index(actor: &mut Actor, subject: Value, target: Target, from: Value) -> Outcome {
    let mut first = Value::NULL;
    target.for_each(actor, subject, [count_of(from), 1], |_, found| first = Value::integer(found.start as i64))?;
    Ok(first)
}

#[inline(always)]
fn pieces(actor: &mut Actor, subject: Value, separator: Target) -> Outcome {
    let (mut pieces, mut start) = (Gathering::new(), 0);
    separator.for_each(
        actor,
        subject,
        [0, usize::MAX],
        #[inline(always)]
        |actor, found| {
            if !found.is_empty() {
                pieces.push(part(actor, subject, start..found.start));
                start = found.end;
            }
        },
    )?;
    pieces.push(part(actor, subject, start..text::length(subject)));
    Ok(pieces.finish(actor).value())
}

#[inline(always)]
fn replaced(actor: &mut Actor, subject: Value, target: Target, replacement: Value, limit: Value) -> Outcome {
    let mut splice = Splice::new(text::chars(&subject), text::chars(&replacement));
    target.for_each(
        actor,
        subject,
        [0, count_of(limit)],
        #[inline(always)]
        |actor, found| splice.cut(actor, found),
    )?;
    Ok(splice.finish(actor).unwrap_or(subject))
}

#[inline(always)]
fn bounds(actor: &mut Actor, subject: Value, target: Target, limit: Value) -> Outcome {
    let bounds = Array::new(actor, 8);
    target.for_each(actor, subject, [0, count_of(limit)], |actor, found| {
        bounds.push(actor, Value::integer(found.start as i64));
        bounds.push(actor, Value::integer(found.end as i64));
    })?;
    Ok(bounds.value())
}
