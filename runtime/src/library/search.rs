//! Finding one run of characters in another, in linear time.
//!
//! Most matches are close by, so a search starts with a scan that needs no set-up. Only when that finds nothing does it
//! pay for an algorithm with a good worst case.

use alloc::vec;

/// How many positions the first scan covers.
const NEAR: usize = 128;

pub trait Searchable: Copy + Eq {
    fn find_far(haystack: &[Self], needle: &[Self]) -> Option<usize>;
}

#[inline]
pub fn find<Unit: Searchable>(haystack: &[Unit], needle: &[Unit]) -> Option<usize> {
    let positions = haystack.len().checked_sub(needle.len())? + 1;
    if needle.is_empty() {
        return Some(0);
    }
    match (0..positions.min(NEAR)).find(|&index| haystack[index] == needle[0] && occurs_at(haystack, needle, index)) {
        None if positions > NEAR => Some(NEAR + Unit::find_far(&haystack[NEAR..], needle)?),
        near => near,
    }
}

#[inline]
fn occurs_at<Unit: Eq>(haystack: &[Unit], needle: &[Unit], index: usize) -> bool {
    // A call of `memcmp` costs more than comparing a few characters.
    haystack[index..][..needle.len()].iter().zip(needle).all(|(found, wanted)| found == wanted)
}

impl Searchable for u8 {
    #[inline(never)]
    fn find_far(haystack: &[u8], needle: &[u8]) -> Option<usize> {
        match needle {
            [only] => memchr::memchr(*only, haystack),
            _ => memchr::memmem::find(haystack, needle),
        }
    }
}

impl Searchable for u32 {
    /// Knuth, Morris and Pratt's search, which skips ahead whenever nothing is matched.
    #[inline(never)]
    fn find_far(haystack: &[u32], needle: &[u32]) -> Option<usize> {
        let extended = |borders: &[usize], mut matched: usize, next: u32| {
            while matched > 0 && needle[matched] != next {
                matched = borders[matched - 1];
            }
            matched + usize::from(needle[matched] == next)
        };
        let mut borders = vec![0; needle.len()];
        for index in 1..needle.len() {
            borders[index] = extended(&borders, borders[index - 1], needle[index]);
        }
        let (mut index, mut matched) = (0, 0);
        while matched < needle.len() {
            if matched == 0 {
                index += hopeless_positions(&haystack[index..], needle);
            }
            matched = extended(&borders, matched, *haystack.get(index)?);
            index += 1;
        }
        Some(index - matched)
    }
}

/// How many positions, in whole blocks, lack the needle's first or last character. A block is tested without
/// branches, so that the compiler uses vector instructions.
#[inline]
fn hopeless_positions(haystack: &[u32], needle: &[u32]) -> usize {
    const BLOCK: usize = 16;
    let last = needle.len() - 1;
    let ends = haystack.get(last..).unwrap_or_default();
    let is_hopeless = |(starts, ends): &(&[u32; BLOCK], &[u32; BLOCK])| {
        !starts.iter().zip(*ends).fold(false, |any, (&start, &end)| any | (start == needle[0]) & (end == needle[last]))
    };
    BLOCK * haystack.as_chunks().0.iter().zip(ends.as_chunks().0).take_while(is_hopeless).count()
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
