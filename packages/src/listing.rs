//! What is in each directory, read once. Looking a name up here also makes its case matter on every file system.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::manifest;

pub struct Entry {
    pub is_directory: bool,
    /// Where it really is, if it is a symbolic link.
    pub target: Option<PathBuf>,
}

/// The directories and regular files in a directory, by name.
#[derive(Default)]
pub struct Listing(pub BTreeMap<String, Entry>);

impl Listing {
    fn read(directory: &Path) -> Self {
        let describe = |entry: fs::DirEntry| {
            let (name, mut kind, mut target) = (entry.file_name().into_string().ok()?, entry.file_type().ok()?, None);
            if kind.is_symlink() {
                kind = target.insert(entry.path().canonicalize().ok()?).metadata().ok()?.file_type();
            }
            (kind.is_dir() || kind.is_file()).then_some((name, Entry { is_directory: kind.is_dir(), target }))
        };
        Self(fs::read_dir(directory).into_iter().flatten().flatten().filter_map(describe).collect())
    }

    pub fn has_manifest(&self) -> bool {
        manifest::NAMES.iter().any(|&name| self.0.get(name).is_some_and(|entry| !entry.is_directory))
    }
}

#[derive(Default)]
pub struct Listings(Mutex<FxHashMap<PathBuf, Arc<Listing>>>);

impl Listings {
    /// Those that have been listed, in no order.
    pub fn directories(&self) -> Vec<PathBuf> {
        self.0.lock().expect("no thread panics while listing").keys().cloned().collect()
    }

    /// Empty if the directory cannot be read.
    pub fn of(&self, directory: &Path) -> Arc<Listing> {
        let mut listings = self.0.lock().expect("no thread panics while listing");
        if let Some(listing) = listings.get(directory) {
            return Arc::clone(listing);
        }
        Arc::clone(listings.entry(directory.to_owned()).or_insert(Arc::new(Listing::read(directory))))
    }
}
