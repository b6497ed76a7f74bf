//! The hash of a text, which the linker computes for keys and the runtime for everything else.

use crate::value::{SHORT_TEXT_LIMIT, Value};

pub const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

#[inline]
const fn mix(state: u64, word: u64) -> u64 {
    let product = (state ^ word) as u128 * MULTIPLIER as u128;
    product as u64 ^ (product >> 64) as u64
}

/// Zero is kept to mean that an object's hash is not yet known.
#[inline]
const fn finish(state: u64) -> u32 {
    (state ^ state >> 32) as u32 | 1 << 31
}

/// The word for a text, if it is short.
pub fn short(text: &str) -> Option<Value> {
    if let Ok(only) = text.parse::<char>() {
        return Some(Value::character(only.into()));
    }
    let mut characters = [0; SHORT_TEXT_LIMIT];
    let mut length = 0;
    for character in text.chars() {
        *characters.get_mut(length)? = u8::try_from(character).ok()?;
        length += 1;
    }
    Value::short_text(&characters[..length])
}

pub fn hash(text: &str) -> u32 {
    short(text).map_or_else(|| hash_wide(&text.chars().map(u32::from).collect::<alloc::vec::Vec<_>>()), hash_short)
}

/// Generated code computes it too.
#[inline]
pub const fn hash_short(text: Value) -> u32 {
    mix(0, text.0) as u32 | 1 << 31
}

/// The hash of a text that is not short, from its Latin-1 characters.
#[inline]
pub fn hash_narrow(characters: &[u8]) -> u32 {
    hash_long(characters, u32::from_le_bytes)
}

/// The hash of a text that is not short, from its code points. It agrees with [`hash_narrow`] on Latin-1.
pub fn hash_wide(characters: &[u32]) -> u32 {
    hash_long(characters, |[a, b, c, d]| a ^ b.rotate_left(8) ^ c.rotate_left(16) ^ d.rotate_left(24))
}

/// Overlapping reads cover up to 16 characters with no branch on their number, which is hard to predict.
#[inline(always)]
fn hash_long<Unit: Copy + Into<u64>>(characters: &[Unit], pack: impl Fn([Unit; 4]) -> u32) -> u32 {
    let length = characters.len();
    if length < 4 {
        return finish(characters.iter().fold(length as u64, |state, &unit| mix(state, unit.into())));
    }
    let four = |at: usize| u64::from(pack(core::array::from_fn(|index| characters[at..at + 4][index])));
    let two_fours = |first: usize, second: usize| four(first) | four(second) << 32;
    let mut state = mix(MULTIPLIER.wrapping_mul(length as u64), two_fours(0, length.min(8) - 4));
    let mut at = 8;
    while at + 8 < length {
        state = mix(state, two_fours(at, at + 4));
        at += 8;
    }
    finish(mix(state, two_fours(length.saturating_sub(8), length - 4)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_changes_the_hash() {
        for length in 7..=40 {
            for place in 0..length {
                let mut changed = [b'a'; 40];
                changed[place] = b'b';
                assert_ne!(hash_narrow(&changed[..length]), hash_narrow(&[b'a'; 40][..length]));
            }
        }
    }

    #[test]
    fn width_does_not_change_the_hash() {
        let narrow: [u8; 20] = core::array::from_fn(|index| 255 - 7 * index as u8);
        let wide = narrow.map(u32::from);
        for length in 7..=20 {
            assert_eq!(hash_narrow(&narrow[..length]), hash_wide(&wide[..length]));
        }
    }
}
