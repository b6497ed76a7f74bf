//! Digests that stand for their input in a cache.

use std::hash::{Hash, Hasher};

/// At 128 bits, two inputs never collide by chance.
pub type Digest = u128;

/// Gathers the many small writes of `Hash`, which are slow to digest one at a time.
pub struct Gatherer(Vec<u8>);

impl Hasher for Gatherer {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the gathered bytes are used")
    }
}

impl Gatherer {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    #[inline]
    pub fn add(&mut self, item: impl Hash) {
        item.hash(self);
    }

    /// Unlike a slice, with no length.
    #[inline]
    pub(crate) fn add_words<const COUNT: usize>(&mut self, words: [u64; COUNT]) {
        self.write(words.map(u64::to_le_bytes).as_flattened());
    }

    pub fn digest(&self) -> Digest {
        twox_hash::XxHash3_128::oneshot(&self.0)
    }

    /// Starts afresh, and keeps its room.
    pub(crate) fn take_digest(&mut self) -> Digest {
        let digest = self.digest();
        self.0.clear();
        digest
    }

    pub fn digest_of(item: impl Hash) -> Digest {
        let mut gatherer = Self::with_capacity(1 << 8);
        gatherer.add(item);
        gatherer.digest()
    }
}
