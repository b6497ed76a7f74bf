//! The cache: files in the shop that can always be made again, each under a key that is a hash of what shaped it.
//!
//! An entry appears whole or not at all, and is replaced rather than changed, so any number of processes may share the
//! cache and be killed at any moment. It keeps itself near a size limit by dropping what was used longest ago.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use memmap2::Mmap;
use pit_system::{FileKind, TEMPORARY_PREFIX, write_file};

pub type Key = [u8; 32];

/// The size limit in bytes, unless `PIT_CACHE_MIB` gives another.
pub const DEFAULT_LIMIT: u64 = 2 << 30;
/// How many times the size is measured, on average, while as many bytes as the limit are written.
const SWEEPS_PER_LIMIT: u64 = 16;
/// How stale an entry's time of last use may be. Keeping it exact would turn every read into a write.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);

/// `$PIT_SHOP`, or else `~/.pit`; nothing if there is no home directory either.
pub fn shop() -> Option<PathBuf> {
    let chosen = std::env::var_os("PIT_SHOP").filter(|shop| !shop.is_empty());
    std::path::absolute(chosen.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".pit")))?).ok()
}

/// The size limit in bytes that `PIT_CACHE_MIB` gives, or the default.
pub fn limit() -> Result<u64, String> {
    let Some(written) = std::env::var_os("PIT_CACHE_MIB").filter(|it| !it.is_empty()) else { return Ok(DEFAULT_LIMIT) };
    let mebibytes = written.to_str().and_then(|written| written.trim().parse::<u64>().ok());
    let refuse = || format!("PIT_CACHE_MIB is {written:?}, and must be a whole number of mebibytes");
    Ok(mebibytes.ok_or_else(refuse)?.saturating_mul(1 << 20))
}

#[derive(Clone, Debug)]
pub struct Cache {
    directory: PathBuf,
    limit: u64,
}

impl Cache {
    pub fn new(directory: PathBuf, limit: u64) -> Self {
        Self { directory, limit }
    }

    /// The cache in the [`shop`].
    pub fn in_shop() -> Option<Self> {
        Some(Self::new(shop()?.join("cache"), limit().unwrap_or(DEFAULT_LIMIT)))
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Where the entry is or would be. `kind` names a directory.
    pub fn path(&self, kind: &str, key: &Key) -> PathBuf {
        self.directory.join(kind).join(blake3::Hash::from(*key).to_hex().as_str())
    }

    /// Opens an entry, and notes that it was used.
    pub fn open(&self, kind: &str, key: &Key) -> Option<File> {
        let file = File::open(self.path(kind, key)).ok()?;
        if file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > USE_RESOLUTION) {
            // A cache that cannot be written is still worth reading.
            _ = file.set_modified(SystemTime::now());
        }
        Some(file)
    }

    /// The caller must check the bytes: a disk can damage them.
    pub fn read(&self, kind: &str, key: &Key) -> Option<Vec<u8>> {
        self.map(kind, key).map(|map| map.to_vec())
    }

    /// The caller must check the bytes: a disk can damage them.
    pub fn map(&self, kind: &str, key: &Key) -> Option<Mmap> {
        // SAFETY: `pit` never changes an entry in place; it renames over it or unlinks it, and neither touches a
        // mapping. Nothing can protect a mapping from another program that writes into the cache while we run.
        unsafe { Mmap::map(&self.open(kind, key)?) }.ok()
    }

    pub fn write(&self, kind: &str, key: &Key, bytes: &[u8]) -> io::Result<()> {
        self.write_parts(kind, key, &[bytes])
    }

    /// Writes the parts end to end. Any entry may be an image, so all are executable.
    pub fn write_parts(&self, kind: &str, key: &Key, parts: &[&[u8]]) -> io::Result<()> {
        let size: u64 = parts.iter().map(|part| part.len() as u64).sum();
        let path = self.path(kind, key);
        // Chance decides when to measure, so that processes need share no count.
        if RandomState::new().hash_one(()) % (self.limit / SWEEPS_PER_LIMIT).max(1) < size {
            self.shrink_to(self.limit.saturating_sub(size), &path);
        }
        fs::create_dir_all(self.directory.join(kind))?;
        write_file(&path, FileKind::CacheEntry, parts)
    }

    /// Removes every entry, and gives the number of bytes that they took.
    pub fn clean(&self) -> io::Result<u64> {
        let entries = self.entries();
        let unless_gone = |error: io::Error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) };
        if self.directory.is_symlink() {
            // The link stays, and so does whatever else is where it leads.
            entries.iter().try_for_each(|(_, _, path)| fs::remove_file(path).or_else(unless_gone))?;
        } else {
            fs::remove_dir_all(&self.directory).or_else(unless_gone)?;
        }
        Ok(entries.iter().map(|&(_, size, _)| size).sum())
    }

    pub fn size(&self) -> u64 {
        self.entries().iter().map(|&(_, size, _)| size).sum()
    }

    /// Each file's time of last use, size and path. What a killed writer left behind counts, and so ages out.
    fn entries(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        let list = |directory: &Path| fs::read_dir(directory).into_iter().flatten().flatten();
        let kinds = list(&self.directory).filter(|kind| kind.file_type().is_ok_and(|kind| kind.is_dir()));
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let is_ours = |entry: &fs::DirEntry| {
            let name = entry.file_name().into_encoded_bytes();
            name.starts_with(TEMPORARY_PREFIX.as_bytes()) || blake3::Hash::from_hex(name).is_ok()
        };
        kinds.flat_map(|kind| list(&kind.path())).filter(is_ours).filter_map(describe).collect()
    }

    /// Spares the entries of every kind that have the key of the `incoming` one, since they are used together.
    fn shrink_to(&self, limit: u64, incoming: &Path) {
        let mut entries = self.entries();
        entries.sort_unstable();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > limit && path.file_name() != incoming.file_name() {
                // Another process may have been quicker.
                _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_replaced_without_disturbing_its_mapping() {
        let shop = tempfile::tempdir().unwrap();
        let cache = Cache::new(shop.path().join("cache"), DEFAULT_LIMIT);
        assert_eq!(cache.read("units", &[1; 32]), None);
        cache.write("units", &[1; 32], b"first").unwrap();
        let map = cache.map("units", &[1; 32]).unwrap();
        cache.write_parts("units", &[1; 32], &[b"sec", b"ond"]).unwrap();
        assert_eq!((&map[..], &cache.read("units", &[1; 32]).unwrap()[..]), (&b"first"[..], &b"second"[..]));
        assert_eq!([cache.clean().unwrap(), cache.clean().unwrap()], [6, 0]);
        assert_eq!(&map[..], b"first");
    }

    #[test]
    fn a_cache_that_is_a_link_is_emptied_of_its_own_files() {
        let shop = tempfile::tempdir().unwrap();
        let [link, disk] = ["cache", "disk"].map(|name| shop.path().join(name));
        fs::create_dir_all(disk.join("photos")).unwrap();
        fs::write(disk.join("photos/cat.jpg"), "precious").unwrap();
        std::os::unix::fs::symlink(&disk, &link).unwrap();
        let cache = Cache::new(link.clone(), 1);
        cache.write("units", &[1; 32], b"first").unwrap();
        assert_eq!((cache.clean().unwrap(), cache.size()), (5, 0));
        assert!(link.join("photos/cat.jpg").exists());
    }

    #[test]
    fn what_was_used_longest_ago_goes_first() {
        let shop = tempfile::tempdir().unwrap();
        let cache = Cache::new(shop.path().to_owned(), 300);
        for key in 0..3 {
            cache.write("code", &[key; 32], &[0; 100]).unwrap();
            let written = SystemTime::now() - USE_RESOLUTION * (9 - u32::from(key));
            File::open(cache.path("code", &[key; 32])).unwrap().set_modified(written).unwrap();
        }
        cache.open("code", &[0; 32]).unwrap();
        cache.write("images", &[3; 32], &[0; 100]).unwrap();
        let kept = [0, 1, 2].map(|key| cache.path("code", &[key; 32]).exists());
        assert_eq!((kept, cache.size()), ([true, false, true], 300));
    }
}
