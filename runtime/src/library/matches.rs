//! The occurrences of a target, which is a text or a regex, in a text.

use core::ops::Range;

use pit_abi::Value;
use smallvec::SmallVec;

use super::regex::{Pattern, Scan};
use super::search::{Searchable, find};
use crate::Actor;
use crate::text::{self, Chars};

/// Visits up to `limit` matches at or after `from`, left to right. After an empty match, the search moves on by one.
#[inline]
pub fn for_each(
    actor: &mut Actor,
    [subject, target]: [Value; 2],
    from: usize,
    limit: usize,
    mut visit: impl FnMut(&mut Actor, Range<usize>),
) {
    match Pattern::of(target) {
        Some(pattern) => {
            let spans =
                pattern.scan(actor, subject, Scan { within: 0..text::length(subject), from, limit, groups: false });
            spans.into_iter().flatten().for_each(|span| visit(actor, span));
        }
        None => of_text(text::chars(&subject), text::chars(&target), from, limit, |span| visit(actor, span)),
    }
}

#[inline]
pub fn of_text(haystack: Chars<'_>, needle: Chars<'_>, from: usize, limit: usize, mut visit: impl FnMut(Range<usize>)) {
    match (haystack, needle) {
        (Chars::Narrow(haystack), Chars::Narrow(needle)) => of_units(haystack, needle, from, limit, visit),
        _ => with_wide(haystack, needle, from, limit, &mut visit),
    }
}

#[inline(never)]
fn with_wide(haystack: Chars<'_>, needle: Chars<'_>, from: usize, limit: usize, visit: &mut dyn FnMut(Range<usize>)) {
    match haystack {
        _ if needle.len() > haystack.len() => {}
        Chars::Wide(haystack) => of_units(haystack, &needle.iter().collect::<SmallVec<[_; 16]>>(), from, limit, visit),
        Chars::Narrow(_) if needle.needs_wide() => {}
        Chars::Narrow(haystack) => {
            let needle: SmallVec<[u8; 16]> = needle.iter().map(|point| point as u8).collect();
            of_units(haystack, &needle, from, limit, visit);
        }
    }
}

#[inline]
fn of_units<Unit: Searchable>(
    haystack: &[Unit],
    needle: &[Unit],
    mut from: usize,
    limit: usize,
    mut visit: impl FnMut(Range<usize>),
) {
    for _ in 0..limit {
        let Some(distance) = haystack.get(from..).and_then(|rest| find(rest, needle)) else { return };
        visit(from + distance..from + distance + needle.len());
        from += distance + needle.len().max(1);
    }
}
