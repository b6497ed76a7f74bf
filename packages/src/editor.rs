//! Changing a package's manifest and lock file.
//!
//! An edit is tried in memory, with all its fetching, and only then written. So a failure or a signal on the way changes
//! nothing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use pit_diagnostics::Diagnostics;
use pit_system::{FileKind, write_file};

use crate::loader::{Loader, Refresh};
use crate::lock::{self, Pins};
use crate::manifest::{self, Manifest, TomlFile, fault};
use crate::{Fetching, file_error, find_root, unwritable};

/// A change to the lock file. Either commit is absent if the repository was added or dropped.
#[derive(PartialEq, Eq, Debug)]
pub struct Change {
    pub locator: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// A package that no other `pit` changes while this lives.
pub struct Editor<'fetching> {
    pub root: PathBuf,
    pub manifest: Manifest,
    fetching: &'fetching Fetching,
    _exclusion: File,
}

impl<'fetching> Editor<'fetching> {
    /// Opens the package that `directory` is in.
    pub fn open(directory: &Path, fetching: &'fetching Fetching) -> Result<Self, Diagnostics> {
        let root = find_root(directory)?;
        let exclusion = lock::exclude_others(&root)?;
        Ok(Self { manifest: read_manifest(&root)?, root, fetching, _exclusion: exclusion })
    }

    /// Finds the pins that the manifests call for, if the root's had the text `draft`.
    pub fn resolve(&self, draft: Option<&str>, refresh: Refresh) -> Result<Loader, Diagnostics> {
        let mut loader = Loader::new(&self.root, self.fetching, refresh)?;
        let parse = |text: &str| Manifest::own(TomlFile::parse(&self.manifest.file.path, text.as_bytes())?);
        loader.draft = draft.map(parse).transpose()?;
        loader.load(&self.root, None)?;
        if self.fetching.locked && loader.pins != loader.lock.pins {
            let message = "this needs a change to lock.toml, which `--locked` forbids";
            return Err(file_error(&self.root, fault(None, message)));
        }
        Ok(loader)
    }

    /// Gives the manifest this text, and the lock file just the pins that were resolved for it.
    pub fn save(&self, text: &str, resolved: Option<Loader>) -> Result<(), Diagnostics> {
        let (path, original) = (&self.manifest.file.path, self.manifest.file.document.raw());
        // A fetch can take minutes, and a text editor heeds no lock.
        if fs::read(path).is_ok_and(|present| present != original.as_bytes()) {
            return Err(file_error(path, fault(None, "this file changed in the meantime").help("try again")));
        }
        write(path, text)?;
        let Some(mut loader) = resolved else { return Ok(()) };
        loader.lock.save(loader.pins).or_else(|errors| write(path, original).and(Err(errors)))
    }
}

pub fn read_manifest(root: &Path) -> Result<Manifest, Diagnostics> {
    let absent =
        || file_error(root, fault(None, "there is no cell.toml here or above").help("make a package with `pit new`"));
    Manifest::own(TomlFile::read(&manifest::find(root).ok_or_else(absent)?)?)
}

pub fn write(path: &Path, text: &str) -> Result<(), Diagnostics> {
    write_file(path, FileKind::Source, &[text.as_bytes()]).map_err(|error| unwritable(path, &error))
}

pub fn changes(old: &Pins, new: &Pins) -> Vec<Change> {
    let locators = old.keys().chain(new.keys().filter(|&locator| !old.contains_key(locator)));
    let change = |locator: &String| {
        let commit = |pins: &Pins| pins.get(locator).map(|pin| pin.commit.clone());
        Change { locator: locator.clone(), from: commit(old), to: commit(new) }
    };
    locators.map(change).filter(|change| change.from != change.to).collect()
}
