//! A stream's bits, from the lowest of each byte.

pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
}

impl Bits<'_> {
    /// At least 57 bits, with zeros for those past the end.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let padded = || rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        rest.first_chunk().map_or_else(padded, |&word| u64::from_le_bytes(word)) >> (self.position % 8)
    }

    #[inline(always)]
    pub fn take(&mut self, count: u32) -> usize {
        let bits = self.peek() % (1 << count);
        self.position += count as usize;
        bits as usize
    }

    #[inline(always)]
    pub fn is_overrun(&self) -> bool {
        self.position > 8 * self.bytes.len()
    }
}
