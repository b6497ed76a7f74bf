//! Stable sorting by ranks: 64-bit words that order as their keys do.
//!
//! Each key's index is packed below as many of its rank's bits as fit, so that one sort of plain words does nearly all
//! the work, and is stable. Only keys that those bits cannot tell apart are ever compared.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;

use smallvec::SmallVec;

/// Up to this many keys are sorted by insertion, with no memory from the allocator. Most sorts are of so few.
const FEW: usize = 20;
/// From this many words up, sorting by digits beats sorting by comparisons.
const RADIX_SORT_THRESHOLD: usize = 384;
const DIGIT_BITS: u32 = 11;

pub type Words = SmallVec<[u64; FEW]>;

/// The rank of a finite number.
#[inline]
pub fn rank_number(number: f64) -> u64 {
    let bits = (number + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// The indexes of the ranks in ascending order. `break_tie`, if given, orders two indexes of equal rank.
pub fn order(ranks: &[u64], break_tie: Option<&dyn Fn(usize, usize) -> Ordering>) -> Words {
    if ranks.len() > FEW {
        return Words::from_vec(order_many(ranks, break_tie));
    }
    let mut indexes = [0; FEW];
    for (index, &rank) in ranks.iter().enumerate() {
        let precedes = |other: usize| {
            rank < ranks[other] || break_tie.is_some_and(|tie| rank == ranks[other] && tie(index, other).is_lt())
        };
        let mut place = index;
        while place > 0 && precedes(indexes[place - 1] as usize) {
            indexes[place] = indexes[place - 1];
            place -= 1;
        }
        indexes[place] = index as u64;
    }
    Words::from_buf_and_len(indexes, ranks.len())
}

fn order_many(ranks: &[u64], break_tie: Option<&dyn Fn(usize, usize) -> Ordering>) -> Vec<u64> {
    let least = ranks.iter().copied().min().unwrap_or(0);
    let varying = ranks.iter().fold(0, |varying, &rank| varying | (rank - least));
    let index_bits = usize::BITS - ranks.len().leading_zeros();
    let top = u64::BITS - varying.leading_zeros();
    let unneeded = varying.trailing_zeros().min(top);
    // A few bits more than the indexes have leave few keys tied, unless the keys cluster.
    let rank_bits = (top - unneeded).min(u64::BITS - index_bits).min((index_bits + 20).next_multiple_of(DIGIT_BITS));
    let dropped = top - rank_bits;

    let pack = |(index, rank): (usize, &u64)| (rank - least) >> dropped << index_bits | index as u64;
    let mut words: Vec<u64> = ranks.iter().enumerate().map(pack).collect();
    if words.len() < RADIX_SORT_THRESHOLD {
        words.sort_unstable();
    } else {
        radix_sort(&mut words, index_bits, rank_bits);
    }

    let index_mask = (1 << index_bits) - 1;
    if dropped > unneeded || break_tie.is_some() {
        for tied in words.chunk_by_mut(|left, right| left ^ right <= index_mask).filter(|tied| tied.len() > 1) {
            tied.sort_by(|left, right| {
                let (left, right) = ((left & index_mask) as usize, (right & index_mask) as usize);
                ranks[left].cmp(&ranks[right]).then_with(|| break_tie.map_or(Ordering::Equal, |tie| tie(left, right)))
            });
        }
    }
    words.iter_mut().for_each(|word| *word &= index_mask);
    words
}

/// Sorts stably by the `bits` bits above the lowest `skipped`.
fn radix_sort(words: &mut Vec<u64>, skipped: u32, bits: u32) {
    if words.is_sorted() {
        return;
    }
    let mut spare = vec![0; words.len()];
    let width = bits.div_ceil(bits.div_ceil(DIGIT_BITS));
    let mut starts = vec![0u32; 1 << width];
    for shift in (skipped..skipped + bits).step_by(width as usize) {
        let digit = |word: u64| (word >> shift) as usize & ((1 << width) - 1);
        starts.fill(0);
        words.iter().for_each(|&word| starts[digit(word)] += 1);
        starts.iter_mut().fold(0, |start, count| start + core::mem::replace(count, start));
        for &word in words.iter() {
            let next = &mut starts[digit(word)];
            spare[*next as usize] = word;
            *next += 1;
        }
        core::mem::swap(words, &mut spare);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::testing::Generator;

    fn stable_order<Key: PartialOrd>(keys: &[Key]) -> Vec<u64> {
        let mut indexes: Vec<u64> = (0..keys.len() as u64).collect();
        indexes.sort_by(|&left, &right| keys[left as usize].partial_cmp(&keys[right as usize]).unwrap());
        indexes
    }

    #[test]
    fn numbers_of_any_spread_sort_stably() {
        let mut generator = Generator::new(5);
        let spreads: [fn(u64) -> f64; 5] = [
            |_| 7.0,
            |bits| [0.0, -0.0, 1.0][bits as usize % 3],
            |bits| (bits % 1000) as f64 - 500.0,
            |bits| (bits as i64) as f64 / 3e7,
            |bits| if bits % 50 == 0 { -1e300 } else { 1.0 + (bits % 64) as f64 * f64::EPSILON },
        ];
        for (spread, length) in
            spreads.iter().flat_map(|spread| [0, 1, 2, 9, FEW, FEW + 1, 100, 3000].map(|length| (spread, length)))
        {
            let keys: Vec<f64> = (0..length).map(|_| spread(generator.draw())).collect();
            let ranks: Vec<u64> = keys.iter().copied().map(rank_number).collect();
            assert_eq!(order(&ranks, None).into_vec(), stable_order(&keys));
        }
    }

    #[test]
    fn texts_that_share_a_rank_are_compared() {
        let mut generator = Generator::new(6);
        let text = |_| (0..generator.draw() % 14).map(|_| [0, 255][generator.draw() as usize % 2]).collect();
        let keys: Vec<Vec<u8>> = (0..2000).map(text).collect();
        let rank = |key: &Vec<u8>| u64::from_be_bytes(core::array::from_fn(|at| key.get(at).copied().unwrap_or(0)));
        let ranks: Vec<u64> = keys.iter().map(rank).collect();
        for (keys, ranks) in keys.chunks(FEW).zip(ranks.chunks(FEW)).chain([(&keys[..], &ranks[..])]) {
            let order = order(ranks, Some(&|left, right| keys[left].cmp(&keys[right])));
            assert_eq!(order.into_vec(), stable_order(keys));
        }
    }
}
