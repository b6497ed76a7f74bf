//! Checked entries in the cache. A damaged entry reads as a missing one, and one that cannot be written costs only time.

use std::path::PathBuf;
use std::sync::OnceLock;

use pit_cache::{Cache, Key, Mmap};
use twox_hash::XxHash3_128;

/// A place in the cache. Its key must cover the build of the compiler.
pub struct Entry {
    cache: Cache,
    kind: &'static str,
    key: Key,
    found: OnceLock<Option<Mmap>>,
}

/// Where the checksums are kept, since nothing may follow a signed image.
const CHECKSUMS: &str = "checksums";

impl Entry {
    pub fn new(cache: Cache, kind: &'static str, key: Key) -> Self {
        Self { cache, kind, key, found: OnceLock::new() }
    }

    /// What was there when it was first read.
    pub fn read(&self) -> Option<&[u8]> {
        let find = || {
            let (checksum, bytes) = (self.cache.read(CHECKSUMS, &self.key)?, self.cache.map(self.kind, &self.key)?);
            (self.checksum(&[&bytes]) == checksum[..]).then_some(bytes)
        };
        self.found.get_or_init(find).as_deref()
    }

    pub fn write(&self, bytes: &[u8]) -> std::io::Result<()> {
        self.write_parts(&[bytes])
    }

    pub fn write_parts(&self, parts: &[&[u8]]) -> std::io::Result<()> {
        self.cache.write_parts(self.kind, &self.key, parts)?;
        self.cache.write(CHECKSUMS, &self.key, &self.checksum(parts))
    }

    pub fn path(&self) -> PathBuf {
        self.cache.path(self.kind, &self.key)
    }

    /// It covers the key, so that a whole entry under the wrong name fails too.
    fn checksum(&self, parts: &[&[u8]]) -> [u8; 16] {
        let mut hasher = XxHash3_128::new();
        parts.iter().chain([&&self.key[..]]).for_each(|part| hasher.write(part));
        hasher.finish_128().to_le_bytes()
    }
}
