//! What is in each directory, read once. Looking a name up here also makes its case matter on every file system.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use rustc_hash::FxHashMap;

use crate::{manifest, text_of};

pub struct Entry {
    pub is_directory: bool,
    /// Where it really is, if it is a symbolic link.
    pub target: Option<PathBuf>,
    name: OsString,
}

impl Entry {
    fn read(entry: &fs::DirEntry) -> io::Result<Option<Self>> {
        let (mut kind, mut target) = (entry.file_type()?, None);
        if kind.is_symlink() {
            kind = target.insert(entry.path().canonicalize()?).metadata()?.file_type();
        }
        Ok((kind.is_dir() || kind.is_file()).then(|| Self {
            is_directory: kind.is_dir(),
            target,
            name: entry.file_name(),
        }))
    }

    /// Where it really is, given the directory that lists it.
    pub fn path(&self, directory: &Path) -> PathBuf {
        self.target.clone().unwrap_or_else(|| directory.join(&self.name))
    }
}

#[derive(Default)]
pub struct Listing {
    /// The directories and regular files, by [`text_of`] their names.
    pub entries: BTreeMap<String, Entry>,
    /// The entries that lead nowhere.
    pub broken: BTreeMap<String, io::Error>,
    /// Why the directory could not be read to its end.
    pub fault: Option<io::Error>,
}

impl Listing {
    fn read(directory: &Path) -> Self {
        let mut listing = Self::default();
        listing.fault = listing.fill(directory).err();
        listing
    }

    fn fill(&mut self, directory: &Path) -> io::Result<()> {
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            let name = text_of(&entry.file_name());
            match Entry::read(&entry) {
                Ok(entry) => self.entries.extend(entry.map(|entry| (name, entry))),
                Err(error) => _ = self.broken.insert(name, error),
            }
        }
        Ok(())
    }

    pub fn has_manifest(&self) -> bool {
        manifest::NAMES.iter().any(|&name| self.entries.get(name).is_some_and(|entry| !entry.is_directory))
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
