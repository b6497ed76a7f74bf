//! The memory that one parameter points to. It is outside the heap, so no collection moves it.

use alloc::vec::Vec;

use crate::text::Chars;

/// A buffer that has grown beyond this is given back when it is next needed for less.
const IDLE_LIMIT: usize = 1 << 20;
/// A buffer has room for at least this many, so that it seldom grows.
const LEAST_ROOM: usize = 128;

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

    /// Succeeds for a text of ASCII with no NUL, if there is room. It takes one pass, where any other takes three.
    #[inline]
    fn put_plain(&mut self, text: &[u8]) -> bool {
        if !(text.len() + 1..=IDLE_LIMIT).contains(&self.bytes.capacity()) {
            return false;
        }
        let to = self.bytes.as_mut_ptr();
        // SAFETY: the buffer has room for the text and a NUL, and keeps its length unless all of those are written.
        unsafe {
            let is_plain = match text.len() {
                64.. => copy_plain::<64>(text, to),
                16.. => copy_plain::<16>(text, to),
                4.. => copy_plain::<4>(text, to),
                _ => copy_plain::<1>(text, to),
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
        self.bytes.reserve(size.max(LEAST_ROOM) + 1);
        &mut self.bytes
    }
}

/// Copies `STEP` bytes at a time, the last of which may overlap those before. Stops at a NUL or at what is not ASCII.
///
/// # Safety
/// `to` must have room for the text, which is empty or has at least `STEP` bytes.
#[inline(always)]
unsafe fn copy_plain<const STEP: usize>(text: &[u8], to: *mut u8) -> bool {
    let copy = |at: usize, chunk: &[u8; STEP]| {
        // SAFETY: the chunk is at this place in the text.
        unsafe { to.add(at).cast::<[u8; STEP]>().write(*chunk) };
        chunk.iter().fold(true, |is_plain, &byte| is_plain & (byte as i8 > 0))
    };
    text.as_chunks().0.iter().enumerate().all(|(index, chunk)| copy(index * STEP, chunk))
        && text.last_chunk().is_none_or(|chunk| copy(text.len() - STEP, chunk))
}

#[cfg(test)]
mod tests {
    use alloc::string::String;

    use super::*;

    #[test]
    fn a_nul_or_an_accent_is_seen_at_every_place_of_every_length() {
        let mut slot = Slot::default();
        for (length, place) in (1..LEAST_ROOM + 72).flat_map(|length| (0..length).map(move |place| (length, place))) {
            for odd in [0, 1, 0x7F, 0x80, 0xE9] {
                let text = Vec::from_iter((0..length).map(|at| if at == place { odd } else { b'a' + at as u8 % 26 }));
                assert_eq!(slot.put_text(Chars::Narrow(&text)), odd == 0);
                assert_eq!(slot.bytes, String::from_iter(text.into_iter().chain([0]).map(char::from)).as_bytes());
            }
        }
    }
}
