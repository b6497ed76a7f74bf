//! The hash of a text, which the linker computes for keys and the runtime for everything else.

use crate::value::{SHORT_TEXT_LIMIT, Value};

const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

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
    let mut characters = [0; SHORT_TEXT_LIMIT];
    let mut length = 0;
    for character in text.chars() {
        *characters.get_mut(length)? = u8::try_from(character).ok()?;
        length += 1;
    }
    Value::short_text(&characters[..length])
}

#[inline]
pub const fn hash_short(text: Value) -> u32 {
    finish(mix(0, text.0))
}

/// The hash of a text that is not short, from its Latin-1 characters.
#[inline]
pub fn hash_narrow(characters: &[u8]) -> u32 {
    let (words, rest) = characters.as_chunks();
    let state = words.iter().fold(characters.len() as u64, |state, word| mix(state, u64::from_le_bytes(*word)));
    // Reading the last word again spares a loop whose length is hard to predict.
    let tail = match characters.last_chunk() {
        Some(&last) => u64::from_le_bytes(last) >> 8 >> (56 - 8 * rest.len()),
        None => rest.iter().rev().fold(0, |word, &character| word << 8 | u64::from(character)),
    };
    finish(mix(state, tail))
}

/// The hash of a text that is not short, from its code points. It agrees with [`hash_narrow`] on Latin-1.
pub fn hash_wide(characters: &[u32]) -> u32 {
    let pack = |chunk: &[u32]| chunk.iter().rev().fold(0u64, |word, &point| word.rotate_left(8) ^ u64::from(point));
    let (words, rest) = characters.as_chunks::<8>();
    let state = words.iter().fold(characters.len() as u64, |state, word| mix(state, pack(word)));
    finish(mix(state, pack(rest)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn width_does_not_change_the_hash() {
        let narrow: [u8; 20] = core::array::from_fn(|index| 255 - 7 * index as u8);
        let wide = narrow.map(u32::from);
        for length in 7..=20 {
            assert_eq!(hash_narrow(&narrow[..length]), hash_wide(&wide[..length]));
        }
    }
}
