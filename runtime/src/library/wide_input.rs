//! Turning UTF-16 and UTF-32 into UTF-8 as it arrives.

use alloc::vec::Vec;

const MARKS: [(&[u8], bool); 4] =
    [(b"\xFF\xFE\0\0", false), (b"\0\0\xFE\xFF", true), (b"\xFF\xFE", false), (b"\xFE\xFF", true)];

pub struct WideInput {
    /// The bytes in a code unit.
    width: usize,
    is_big_endian: bool,
    /// What has been read and not yet converted.
    pub bytes: Vec<u8>,
}

impl WideInput {
    /// Whether more bytes are needed to tell which mark there is, if any.
    pub fn is_undecided(start: &[u8]) -> bool {
        MARKS.iter().any(|(mark, _)| mark.len() > start.len() && mark.starts_with(start))
    }

    /// The input that begins with these bytes, if they begin with a byte-order mark.
    pub fn after_mark(start: &[u8]) -> Option<Self> {
        MARKS.iter().find_map(|&(mark, is_big_endian)| {
            Some(Self { width: mark.len(), is_big_endian, bytes: start.strip_prefix(mark)?.into() })
        })
    }

    /// Converts every whole character. What is not valid becomes U+FFFD, as does a part of one at the very end.
    pub fn convert(&mut self, utf8: &mut Vec<u8>, has_ended: bool) {
        let mut at = 0;
        while at < self.bytes.len() {
            let (character, length) = match self.character_at(at) {
                Some(found) => found,
                None if has_ended => (None, self.bytes.len() - at),
                None => break,
            };
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            utf8.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            at += length;
        }
        self.bytes.drain(..at);
    }

    /// The character if it is valid, and its length; or nothing if it has not all arrived.
    fn character_at(&self, at: usize) -> Option<(Option<char>, usize)> {
        let first = self.unit_at(at)?;
        if self.width == 2
            && let 0xD800..0xDC00 = first
            && let Some(Ok(character)) = char::decode_utf16([first as u16, self.unit_at(at + 2)? as u16]).next()
        {
            return Some((Some(character), 4));
        }
        Some((char::from_u32(first), self.width))
    }

    fn unit_at(&self, at: usize) -> Option<u32> {
        let (bytes, join) = (self.bytes.get(at..at + self.width)?.iter(), |unit, &byte| unit << 8 | u32::from(byte));
        Some(if self.is_big_endian { bytes.fold(0, join) } else { bytes.rfold(0, join) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converted(bytes: &[u8], first_read: usize) -> Vec<u8> {
        let (mut input, mut utf8) = (WideInput::after_mark(&bytes[..first_read]).unwrap(), Vec::new());
        input.convert(&mut utf8, false);
        input.bytes.extend(&bytes[first_read..]);
        input.convert(&mut utf8, true);
        utf8
    }

    #[test]
    fn every_encoding_gives_the_same_wherever_a_read_ends() {
        let text = "\u{FEFF}a\u{10A}\r\n😀é";
        let encodings: [Vec<u8>; 4] = [
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
            text.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
        ];
        for bytes in encodings {
            for first_read in (0..=bytes.len()).filter(|&count| !WideInput::is_undecided(&bytes[..count])) {
                assert_eq!(converted(&bytes, first_read), text.as_bytes()[3..]);
            }
        }
    }

    #[test]
    fn half_a_pair_and_half_a_unit_are_replaced() {
        assert_eq!(converted(b"\xFE\xFF\xD8\0\0a\xDC\0\0b\0", 2), "\u{FFFD}a\u{FFFD}b\u{FFFD}".as_bytes());
    }
}
