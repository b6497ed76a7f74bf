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
use crate::text::{self, Chars, Packed, Parts, Splice};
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
    let mut first = Value::NULL;
    matches::for_each(actor, [subject, target], count_of(from), 1, |_, found| first = Value(found.start as u64));
    Ok(first)
}

pub fn search_regex(_: &mut Actor, subject: Value, regex: Value, from: Value) -> Outcome {
    let mut first = Value::NULL;
    scan(regex, subject, count_of(from), &mut |groups| {
        first = Value(groups.whole().start as u64);
        ControlFlow::Break(())
    })?;
    Ok(first)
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
    let Some(regex) = Regex::of(regex) else { return Ok(Value::NULL) };
    let (from, mut first) = (count_of(from), Value::NULL);
    regex.scan(subject, Some(from..count_of(to)), 0, &mut |groups| {
        let parts = Parts::of(&subject);
        let text = move |actor: &mut Actor, span: Option<Range<usize>>| {
            span.map_or(Value::NULL, |span| parts.get(actor, from + span.start..from + span.end))
        };
        first = Array::mapped(actor, groups.iter(), text).value();
        ControlFlow::Break(())
    })?;
    Ok(first)
}

/// Every match of a regex, each followed by its groups.
pub fn extract_all(actor: &mut Actor, subject: Value, regex: Value) -> Outcome {
    let (parts, all) = (Parts::of(&subject), Array::new(actor, 0));
    scan(regex, subject, 0, &mut |groups| {
        for span in groups.iter() {
            let text = span.map_or(Value::NULL, |span| parts.get(actor, span));
            all.push(actor, text);
        }
        ControlFlow::Continue(())
    })?;
    Ok(all.value())
}

/// The start and the end of each group of each match. An unused group ends before it starts.
pub fn group_bounds(actor: &mut Actor, subject: Value, regex: Value) -> Outcome {
    let bounds = Array::new(actor, 0);
    scan(regex, subject, 0, &mut |groups| {
        for span in groups.iter() {
            bounds.push_indexes(actor, span.map_or([1, 0], |span| [span.start, span.end]));
        }
        ControlFlow::Continue(())
    })?;
    Ok(bounds.value())
}

#[inline(always)]
fn scan(regex: Value, subject: Value, from: usize, visit: Visitor<'_>) -> Result<(), Fault> {
    let Some(regex) = Regex::of(regex) else { return Ok(()) };
    regex.scan(subject, None, from, visit)
}

/// All that takes one is inlined, so each native keeps the code for just its own kind.
#[derive(Clone, Copy)]
enum Target {
    Text(Value),
    Regex(Value),
}

impl Target {
    /// Visits up to `limit` matches, left to right.
    #[inline(always)]
    fn for_each(
        self,
        actor: &mut Actor,
        subject: Value,
        mut limit: usize,
        mut visit: impl FnMut(&mut Actor, Range<usize>),
    ) -> Result<(), Fault> {
        match self {
            Self::Text(target) => matches::for_each(actor, [subject, target], 0, limit, visit),
            Self::Regex(_) if limit == 0 => {}
            Self::Regex(regex) => scan(regex, subject, 0, &mut |groups| {
                visit(actor, groups.whole());
                limit -= 1;
                if limit == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?,
        }
        Ok(())
    }
}

#[inline(always)]
fn pieces(actor: &mut Actor, subject: Value, separator: Target) -> Outcome {
    // SAFETY: searching allocates nothing in the heap, and each part is pushed as it is made.
    let (parts, mut pieces, mut start) = (Parts::of(&subject), unsafe { Gathering::new(actor) }, 0);
    separator.for_each(
        actor,
        subject,
        usize::MAX,
        #[inline(always)]
        |actor, found| {
            if !found.is_empty() {
                let piece = parts.get(actor, start..found.start);
                pieces.push(actor, piece);
                start = found.end;
            }
        },
    )?;
    let last = parts.get(actor, start..text::length(subject));
    pieces.push(actor, last);
    Ok(pieces.finish(actor).value())
}

#[inline(always)]
fn replaced(actor: &mut Actor, subject: Value, target: Target, replacement: Value, limit: Value) -> Outcome {
    let mut splice = Splice::new(text::chars(&subject), text::chars(&replacement));
    target.for_each(
        actor,
        subject,
        count_of(limit),
        #[inline(always)]
        |actor, found| splice.cut(actor, found),
    )?;
    Ok(splice.finish(actor).unwrap_or(subject))
}

#[inline(always)]
fn bounds(actor: &mut Actor, subject: Value, target: Target, limit: Value) -> Outcome {
    let bounds = Array::new(actor, 8);
    target.for_each(actor, subject, count_of(limit), |actor, found| {
        bounds.push_indexes(actor, [found.start, found.end])
    })?;
    Ok(bounds.value())
}
