//! Checked entries in the cache. A damaged entry reads as a missing one, and one that cannot be written costs only time.

use std::path::PathBuf;

use pit_cache::{Cache, Key};

/// A place in the cache. Its key must cover the build of the compiler.
pub struct Entry {
    cache: Cache,
    kind: &'static str,
    key: Key,
}

/// Where the checksums are kept, since nothing may follow a signed image.
const CHECKSUMS: &str = "checksums";

impl Entry {
    pub fn new(cache: Cache, kind: &'static str, key: Key) -> Self {
        Self { cache, kind, key }
    }

    pub fn read(&self) -> Option<impl AsRef<[u8]> + use<>> {
        let (checksum, bytes) = (self.cache.read(CHECKSUMS, &self.key)?, self.cache.map(self.kind, &self.key)?);
        (self.checksum(&bytes) == checksum[..]).then_some(bytes)
    }

    pub fn write(&self, bytes: &[u8]) -> std::io::Result<()> {
        self.cache.write(self.kind, &self.key, bytes)?;
        self.cache.write(CHECKSUMS, &self.key, &self.checksum(bytes))
    }

    pub fn path(&self) -> PathBuf {
        self.cache.path(self.kind, &self.key)
    }

    /// It covers the key, so that a whole entry under the wrong name fails too.
    fn checksum(&self, bytes: &[u8]) -> [u8; 32] {
        blake3::keyed_hash(&self.key, &twox_hash::XxHash3_128::oneshot(bytes).to_le_bytes()).into()
    }
}
