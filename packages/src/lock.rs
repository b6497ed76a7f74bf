//! The lock file: for each repository, the commit that is used and a hash of its sources.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use pit_diagnostics::Diagnostics;
use pit_system::{FileKind, write_file};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use crate::manifest::{self, TomlFile, fault};
use crate::unwritable;

pub const NAME: &str = "lock.toml";
const VERSION: i64 = 1;
const HEADING: &str = "# Written by pit. Keep it in version control, and change it with `pit update`.\n";

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Pin {
    pub commit: String,
    pub hash: String,
}

/// By locator, as written in the manifest that asks.
pub type Pins = BTreeMap<String, Pin>;

#[derive(Default)]
pub struct Lock {
    pub path: PathBuf,
    pub pins: Pins,
}

pub fn is_hexadecimal(text: &str) -> bool {
    text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

fn entry(table: &Table) -> Option<(String, Pin)> {
    let [locator, commit, hash] = ["locator", "commit", "hash"].map(|key| table.get(key)?.as_str());
    let commit = commit.filter(|commit| matches!(commit.len(), 40 | 64) && is_hexadecimal(commit))?;
    let hash = hash.filter(|hash| hash.len() == 64 && is_hexadecimal(hash))?;
    Some((locator?.to_owned(), Pin { commit: commit.to_owned(), hash: hash.to_owned() }))
}

/// Keeps every other `pit` from changing the package's manifest or lock file, until it is dropped.
pub fn exclude_others(root: &Path) -> Result<File, Diagnostics> {
    pit_system::lock_directory(root).map_err(|error| unwritable(root, &error))
}

impl Lock {
    /// Empty if the package has none. A directory with no manifest has none, whatever files are in it.
    pub fn read(root: &Path) -> Result<Self, Diagnostics> {
        let mut lock = Self { path: root.join(NAME), pins: Pins::new() };
        if !lock.path.exists() || manifest::find(root).is_none() {
            return Ok(lock);
        }
        let file = TomlFile::read(&lock.path)?;
        let refuse = |span, message| {
            file.report(vec![fault(span, message).help("delete the file, and pit will write it again")])
        };
        if let Some(version) = file.document.get("version").filter(|version| version.as_integer() != Some(VERSION)) {
            return Err(refuse(version.span(), "this pit does not know that version of the lock file"));
        }
        if let Some((key, _)) = file.document.iter().find(|(key, _)| !["version", "repository"].contains(key)) {
            return Err(refuse(file.key_span(key), "a lock file has no such key"));
        }
        if let Some(item) = file.document.get("repository") {
            for table in
                item.as_array_of_tables().ok_or_else(|| refuse(item.span(), "this is not a `[[repository]]`"))?
            {
                let incomplete = || refuse(table.span(), "this needs a `locator`, a full `commit` and a `hash`");
                let (locator, pin) = entry(table).ok_or_else(incomplete)?;
                if *lock.pins.entry(locator).or_insert_with(|| pin.clone()) != pin {
                    return Err(refuse(table.span(), "this locator is pinned twice, and the pins differ"));
                }
            }
        }
        Ok(lock)
    }

    /// Writes the file if `pins` are not what it holds.
    pub fn save(&mut self, pins: Pins) -> Result<(), Diagnostics> {
        if pins == self.pins {
            return Ok(());
        }
        let tables = pins.iter().map(|(locator, pin)| {
            Table::from_iter([("locator", value(locator)), ("commit", value(&pin.commit)), ("hash", value(&pin.hash))])
        });
        let mut document = DocumentMut::new();
        document["version"] = value(VERSION);
        document["repository"] = Item::ArrayOfTables(ArrayOfTables::from_iter(tables));
        let written = write_file(&self.path, FileKind::Source, &[HEADING.as_bytes(), document.to_string().as_bytes()]);
        self.pins = pins;
        written.map_err(|error| unwritable(&self.path, &error))
    }
}
