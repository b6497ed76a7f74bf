//! The occurrences of one text in another.

use core::ops::{ControlFlow, Range};

use pit_abi::Value;
use smallvec::SmallVec;

use super::search::{Searchable, find};
use crate::Actor;
use crate::text::{self, Backed, Chars, Needle};

/// Visits up to `limit` matches at or after `from`, left to right. After an empty match, the search moves on by one.
#[inline(always)]
pub fn for_each(
    actor: &mut Actor,
    [subject, target]: [Value; 2],
    mut from: usize,
    mut limit: usize,
    mut visit: impl FnMut(&mut Actor, Range<usize>),
) {
    let (Some(haystack), Some(needle), 1..) = (Backed::of(&subject), Needle::of(&target), limit) else {
        return for_each_in_general(actor, [subject, target], from, limit, &mut visit);
    };
    haystack.occurrences(needle, from, |index| {
        if index >= from {
            (from, limit) = (index + needle.len(), limit - 1);
            visit(actor, index..from);
        }
        if limit == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
}

#[inline(never)]
fn for_each_in_general(
    actor: &mut Actor,
    [subject, target]: [Value; 2],
    from: usize,
    limit: usize,
    visit: &mut dyn FnMut(&mut Actor, Range<usize>),
) {
    of_text(text::chars(&subject), text::chars(&target), from, limit, |span| visit(actor, span));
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

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::library::testing::{Generator, actor};
    use crate::natives::texts::subtext;

    #[test]
    fn vector_searches_cuts_and_joins_agree_with_the_plain_ones() {
        let mut generator = Generator::new(5);
        for round in 0..20_000 {
            let actor = &mut *actor();
            let mut below = |limit: usize| (generator.draw() >> 8) as usize % limit;
            let rarity = [8, 50, 400][round % 3];
            let bytes: Vec<u8> = (0..below(4 * rarity)).map(|_| *b"a\xFF".get(below(rarity)).unwrap_or(&0)).collect();
            let start = below(bytes.len() + 1);
            let end = bytes.len().min(start + below(if round % 2 == 0 { 5 } else { 40 }));
            let subject = text::from_latin1(actor, &bytes);
            let pieces = [(0, start), (start, end), (end, bytes.len())]
                .map(|(from, to)| subtext(actor, subject, Value(from as u64), Value(to as u64)).unwrap());
            assert_eq!(text::chars(&pieces[1]), Chars::Narrow(&bytes[start..end]));
            let joined = crate::template(actor, &pieces);
            assert!(text::chars(&joined) == Chars::Narrow(&bytes) && text::equal(joined, subject));

            let (from, limit) = (below(bytes.len() + 1), below(50));
            let (mut found, mut expected) = (Vec::new(), Vec::new());
            for_each(actor, [joined, pieces[1]], from, limit, |_, span| found.push(span));
            of_units(&bytes, &bytes[start..end], from, limit, |span| expected.push(span));
            assert_eq!(found, expected);
        }
    }
}
