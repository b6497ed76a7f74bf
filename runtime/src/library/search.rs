//! Finding one run of characters in another, in linear time.
//!
//! Most matches are close by, so a search starts with a scan that needs no set-up. Only when that finds nothing does it
//! pay for an algorithm with a good worst case.

use alloc::vec;

use crate::system::vectors::position_of_pair;

/// How many positions the first scan covers.
const NEAR: usize = 128;

pub trait Searchable: Copy + Eq {
    /// The first position that has `first`, and `last` this much later.
    fn candidate(haystack: &[Self], first_and_last: [Self; 2], gap: usize) -> Option<usize>;
}

macro_rules! searchable {
    ($($unit:ty, $block:literal);*) => {$(
        impl Searchable for $unit {
            #[inline(never)]
            fn candidate(haystack: &[Self], [first, last]: [Self; 2], gap: usize) -> Option<usize> {
                let has_both = move |start, end| (start == first) & (end == last);
                position_of_pair::<$block, _>([haystack, haystack.get(gap..)?], has_both)
            }
        }
    )*};
}

searchable!(u8, 128; u32, 64);

#[inline]
pub fn find<Unit: Searchable>(haystack: &[Unit], needle: &[Unit]) -> Option<usize> {
    let positions = haystack.len().checked_sub(needle.len())? + 1;
    if needle.is_empty() {
        return Some(0);
    }
    match (0..positions.min(NEAR)).find(|&index| haystack[index] == needle[0] && occurs_at(haystack, needle, index)) {
        None if positions > NEAR => Some(NEAR + find_far(&haystack[NEAR..], needle)?),
        near => near,
    }
}

#[inline]
fn occurs_at<Unit: Eq>(haystack: &[Unit], needle: &[Unit], index: usize) -> bool {
    // A call of `memcmp` costs more than comparing a few characters.
    haystack[index..][..needle.len()].iter().zip(needle).all(|(found, wanted)| found == wanted)
}

/// Knuth, Morris and Pratt's search, which skips ahead whenever nothing is matched.
#[inline(never)]
fn find_far<Unit: Searchable>(haystack: &[Unit], needle: &[Unit]) -> Option<usize> {
    let extended = |borders: &[u32], mut matched: usize, next: Unit| {
        while matched > 0 && needle[matched] != next {
            matched = borders[matched - 1] as usize;
        }
        matched + usize::from(needle[matched] == next)
    };
    let (mut borders, gap) = (vec![0; needle.len()], needle.len() - 1);
    for index in 1..needle.len() {
        borders[index] = extended(&borders, borders[index - 1] as usize, needle[index]) as u32;
    }
    let (mut index, mut matched) = (0, 0);
    while matched < needle.len() {
        if matched == 0 {
            index += Unit::candidate(&haystack[index..], [needle[0], needle[gap]], gap)?;
        }
        matched = extended(&borders, matched, *haystack.get(index)?);
        index += 1;
    }
    Some(index - matched)
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::library::testing::Generator;

    #[test]
    fn both_widths_agree_with_the_plain_search() {
        let mut generator = Generator::new(4);
        let mut draw = |limit: u64| -> Vec<u8> {
            (0..generator.draw() % limit).map(|_| b"\0\x01\x01\x80"[generator.draw() as usize % 4]).collect()
        };
        let widen = |narrow: &[u8]| -> Vec<u32> { narrow.iter().map(|&unit| u32::from(unit) << 8).collect() };
        for _ in 0..3000 {
            let (haystack, needle) = (draw(600), draw(9));
            let expected = (0..=haystack.len()).find(|&index| haystack[index..].starts_with(&needle));
            assert_eq!(find(&haystack, &needle), expected);
            assert_eq!(find(&widen(&haystack), &widen(&needle)), expected);
        }
    }

    #[test]
    fn near_misses_everywhere_stay_linear() {
        let mut needle = vec![1u32; 100_001];
        needle[50_000] = 2;
        let haystack = [&vec![1; 1_000_000][..], &needle].concat();
        assert_eq!(find(&haystack, &needle), Some(1_000_000));
    }
}
