//! Converting between characters and UTF-8. Most text that is not ASCII still has runs of it, which go a block at a time.

use alloc::vec::Vec;

const BLOCK: usize = 8;

/// Appends the code points of a string.
#[inline(never)]
pub(super) fn decode(mut string: &str, points: &mut Vec<u32>) {
    points.reserve(string.len());
    loop {
        if let Some(&block) = string.as_bytes().first_chunk::<BLOCK>() {
            let ascii = (u64::from_le_bytes(block) & u64::from_le_bytes([0x80; BLOCK])).trailing_zeros() as usize / 8;
            points.extend(block.map(u32::from));
            if ascii == BLOCK {
                string = string.get(BLOCK..).unwrap_or_default();
                continue;
            }
            points.truncate(points.len() - (BLOCK - ascii));
            string = string.get(ascii..).unwrap_or_default();
        }
        let mut characters = string.chars();
        loop {
            let Some(character) = characters.next() else { return };
            points.push(character.into());
            if character.is_ascii() {
                break;
            }
        }
        string = characters.as_str();
    }
}

/// Appends the bytes of Unicode scalar values.
#[inline(never)]
pub(super) fn encode<Unit: Copy + Into<u32>>(units: &[Unit], bytes: &mut Vec<u8>) {
    bytes.reserve(units.len() + units.len() / 2);
    for units in units.chunks(BLOCK) {
        if let Ok(block) = <[Unit; BLOCK]>::try_from(units)
            && block.iter().fold(0, |bits, &unit| bits | unit.into()) < 0x80
        {
            bytes.extend(block.map(|unit| unit.into() as u8));
            continue;
        }
        let (mut encoded, mut length) = ([0; 4 * BLOCK], 0);
        for character in units.iter().filter_map(|&unit| char::from_u32(unit.into())) {
            length += character.encode_utf8(&mut encoded[length..]).len();
        }
        bytes.extend_from_slice(&encoded);
        bytes.truncate(bytes.len() - (encoded.len() - length));
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::String;

    use super::*;
    use crate::library::testing::Generator;

    #[test]
    fn both_ways_agree_with_the_standard_library() {
        let mut generator = Generator::new(9);
        for length in 0..2000 {
            let mut draw =
                || ['é', '€', '😀'].get(generator.draw() as usize % (4 + length % 19)).copied().unwrap_or('a');
            let string: String = (0..length % 50).map(|_| draw()).collect();
            let (mut points, mut bytes) = (Vec::new(), Vec::new());
            decode(&string, &mut points);
            assert!(points.iter().copied().eq(string.chars().map(u32::from)), "{string}");
            encode(&points, &mut bytes);
            assert_eq!(bytes, string.as_bytes());
        }
    }
}
