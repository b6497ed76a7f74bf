//! Converting between characters and UTF-8. Most text that is not ASCII still has runs of it, which go a block at a time.

#[cfg(target_arch = "x86_64")]
mod avx512;

use alloc::vec::Vec;
use core::mem::MaybeUninit;

#[cfg(target_arch = "x86_64")]
use crate::system::vectors::has_avx512;
use crate::system::vectors::widest;

const BLOCK: usize = 8;

/// How many characters the bytes have if they are valid, and whether any of those is beyond Latin-1.
#[inline(never)]
pub(super) fn measure(bytes: &[u8]) -> (usize, bool) {
    widest(
        #[inline(always)]
        || {
            let (mut count, mut greatest) = (0, 0);
            // Counting in a byte keeps the vectors' lanes narrow.
            for block in bytes.chunks(192) {
                let mut firsts = 0u8;
                for &byte in block {
                    (firsts, greatest) = (firsts + u8::from(byte as i8 >= -0x40), greatest.max(byte));
                }
                count += usize::from(firsts);
            }
            (count, greatest > 0xC3)
        },
    )
}

/// Fills the points, which are as many as [`measure`] says, unless the bytes are not valid.
#[inline(never)]
pub(super) fn decode(bytes: &[u8], points: &mut [MaybeUninit<u32>]) -> Option<()> {
    #[cfg(target_arch = "x86_64")]
    if has_avx512() {
        // SAFETY: the processor has those instructions.
        let [read, written] = unsafe { avx512::decode(bytes, points) };
        decode_valid(str::from_utf8(&bytes[read..]).ok()?, &mut points[written..]);
        return Some(());
    }
    decode_valid(str::from_utf8(bytes).ok()?, points);
    Some(())
}

/// Writes a string's code points, for which there must be room, and gives their number.
#[inline(never)]
pub(super) fn decode_valid(mut string: &str, points: &mut [MaybeUninit<u32>]) -> usize {
    let mut count = 0;
    loop {
        if let (Some(&block), Some(room)) = (string.as_bytes().first_chunk(), points[count..].first_chunk_mut()) {
            let ascii = (u64::from_le_bytes(block) & u64::from_le_bytes([0x80; BLOCK])).trailing_zeros() as usize / 8;
            *room = block.map(|byte| MaybeUninit::new(byte.into()));
            if ascii == BLOCK {
                (string, count) = (string.get(BLOCK..).unwrap_or_default(), count + BLOCK);
                continue;
            }
            (string, count) = (string.get(ascii..).unwrap_or_default(), count + ascii);
        }
        let mut characters = string.chars();
        loop {
            let Some(character) = characters.next() else { return count };
            points[count].write(character.into());
            count += 1;
            if character.is_ascii() {
                break;
            }
        }
        string = characters.as_str();
    }
}

/// Appends the bytes of Unicode scalar values.
#[inline]
pub(super) fn encode_wide(points: &[u32], bytes: &mut Vec<u8>) {
    bytes.reserve(points.len() + points.len() / 2);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the processor has those instructions.
    let points = if has_avx512() { unsafe { avx512::encode(points, bytes) } } else { points };
    encode(points, bytes);
}

/// The same for either width, on any processor.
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

    fn decoded(bytes: &[u8]) -> Option<Vec<u32>> {
        let mut points = alloc::vec![MaybeUninit::new(u32::MAX); measure(bytes).0];
        // SAFETY: they all have values from the start.
        decode(bytes, &mut points).map(|()| unsafe { points.assume_init_ref() }.to_vec())
    }

    #[test]
    fn both_ways_agree_with_the_standard_library() {
        const EDGES: &str = "\0\x7F\u{80}ÿ\u{100}\u{7FF}\u{800}\u{D7FF}\u{E000}\u{FFFF}\u{10000}\u{10FFFF}";
        let mut generator = Generator::new(9);
        for round in 0..30_000 {
            let mut below = |limit: usize| (generator.draw() >> 8) as usize % limit;
            let string: String =
                (0..round % 150).map(|_| EDGES.chars().nth(below(12 << (round % 7))).unwrap_or('a')).collect();
            let (points, mut bytes, mut portable) =
                (Vec::from_iter(string.chars().map(u32::from)), Vec::new(), Vec::new());
            encode_wide(&points, &mut bytes);
            encode(&points, &mut portable);
            assert!(bytes == string.as_bytes() && portable == bytes, "{string}");
            assert_eq!(measure(&bytes), (points.len(), points.iter().any(|&point| point > 0xFF)));
            assert_eq!(decoded(&bytes), Some(points));

            if !bytes.is_empty() {
                let place = below(bytes.len());
                bytes[place] = b"a\x80\x8F\x90\x9F\xA0\xBF\xC0\xC1\xC2\xE0\xED\xF0\xF4\xF5\xF8\xFF"[below(17)];
            }
            let expected = str::from_utf8(&bytes).ok().map(|string| string.chars().map(u32::from).collect());
            assert_eq!(decoded(&bytes), expected, "{bytes:x?}");
        }
    }

    #[test]
    fn every_character_goes_there_and_back() {
        let (points, mut bytes) = (Vec::from_iter(('\0'..=char::MAX).map(u32::from)), Vec::new());
        encode_wide(&points, &mut bytes);
        assert!(bytes == String::from_iter('\0'..=char::MAX).as_bytes() && decoded(&bytes) == Some(points));
    }
}
