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

    pub fn digest(&self) -> Digest {
        twox_hash::XxHash3_128::oneshot(&self.0)
    }

    pub fn digest_of(item: impl Hash) -> Digest {
        let mut gatherer = Self::with_capacity(1 << 8);
        gatherer.add(item);
        gatherer.digest()
    }
}
