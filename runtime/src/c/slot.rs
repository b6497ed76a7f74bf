//! The memory that one parameter points to. It is outside the heap, so no collection moves it.

use alloc::vec::Vec;

use crate::text::Chars;

/// A buffer that has grown beyond this is given back when it is next needed for less.
const IDLE_LIMIT: usize = 1 << 20;
/// Up to this length, one pass by words is quicker than the three that vectors take.
const SHORT_TEXT: usize = 128;
const WORD: usize = size_of::<u64>();

#[derive(Default)]
#[repr(C)]
pub(crate) struct Slot {
    /// A number or a pointer that goes by address. Generated code finds it at the slot's own address.
    pub word: u64,
    /// They end with a NUL, which keeps a text that C finds in them from running past the end.
    pub bytes: Vec<u8>,
}

impl Slot {
    pub fn put_bytes(&mut self, bytes: &[u8]) {
        self.emptied(bytes.len()).extend_from_slice(bytes);
        self.bytes.push(0);
    }

    pub fn put_zeros(&mut self, count: usize) {
        self.emptied(count).resize(count + 1, 0);
    }

    /// Puts a text's UTF-8, and says whether that has a NUL of its own.
    #[inline]
    pub fn put_text(&mut self, chars: Chars<'_>) -> bool {
        !matches!(chars, Chars::Narrow(narrow) if self.put_plain(narrow)) && self.put_any(chars)
    }

    /// Succeeds for a short text of ASCII with no NUL, if there is room.
    #[inline]
    fn put_plain(&mut self, text: &[u8]) -> bool {
        const ONES: u64 = u64::MAX / 0xFF;
        if text.len() > SHORT_TEXT || !(SHORT_TEXT + 1..=IDLE_LIMIT).contains(&self.bytes.capacity()) {
            return false;
        }
        let to = self.bytes.as_mut_ptr();
        // SAFETY: each read is within the text. The buffer has room for it and a NUL, and keeps its length unless all
        // of those are written.
        unsafe {
            let copy_word = |at: usize| {
                let word = text.as_ptr().add(at).cast::<u64>().read_unaligned();
                to.add(at).cast::<u64>().write_unaligned(word);
                // A byte sets its top bit here if it has that bit, or is zero.
                (word | word.wrapping_sub(ONES)) & ONES << 7 == 0
            };
            let copy_byte = |(at, &byte): (usize, &u8)| {
                to.add(at).write(byte);
                byte as i8 > 0
            };
            let is_plain = match text.len().checked_sub(WORD) {
                Some(last) => (0..last.div_ceil(WORD)).all(|index| copy_word(index * WORD)) && copy_word(last),
                None => text.iter().enumerate().all(copy_byte),
            };
            if is_plain {
                to.add(text.len()).write(0);
                self.bytes.set_len(text.len() + 1);
            }
            is_plain
        }
    }

    #[inline(never)]
    fn put_any(&mut self, chars: Chars<'_>) -> bool {
        chars.append_utf8(self.emptied(chars.len()));
        let has_nul = memchr::memchr(0, &self.bytes).is_some();
        self.bytes.push(0);
        has_nul
    }

    /// Gives the bytes away, where they are.
    pub fn take(&mut self) -> Vec<u8> {
        core::mem::take(&mut self.bytes)
    }

    fn emptied(&mut self, size: usize) -> &mut Vec<u8> {
        self.bytes.clear();
        if self.bytes.capacity() > IDLE_LIMIT.max(4 * size) {
            self.bytes = Vec::new();
        }
        self.bytes.reserve(size.max(SHORT_TEXT) + 1);
        &mut self.bytes
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::String;

    use super::*;

    #[test]
    fn a_nul_or_an_accent_is_seen_at_every_place_of_every_length() {
        let mut slot = Slot::default();
        for (length, place) in (1..SHORT_TEXT + WORD).flat_map(|length| (0..length).map(move |place| (length, place))) {
            for odd in [0, 1, 0x7F, 0x80, 0xE9] {
                let text = Vec::from_iter((0..length).map(|at| if at == place { odd } else { b'a' + at as u8 % 26 }));
                assert_eq!(slot.put_text(Chars::Narrow(&text)), odd == 0);
                assert_eq!(slot.bytes, String::from_iter(text.into_iter().chain([0]).map(char::from)).as_bytes());
            }
        }
    }
}
