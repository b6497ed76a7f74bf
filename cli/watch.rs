//! Notices when the files that a command depends on change.
//!
//! It asks for their metadata a few times a second. That works on every file system, and whether an editor saves by
//! writing or by renaming, and a program has few enough files for it to cost little.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pit_graph::Options;
use pit_packages::Observer;
use pit_system::Child;

use crate::cli;
use crate::failure::Failure;
use crate::terminal::Terminal;

const INTERVAL: Duration = Duration::from_millis(150);

/// The state of some files. A file need not exist.
#[derive(Default, PartialEq, Eq)]
pub struct Snapshot(BTreeMap<PathBuf, Option<Stamp>>);

#[derive(PartialEq, Eq)]
enum Stamp {
    /// Unlike the time of modification, that of the last change cannot be set back.
    File { inode: u64, size: u64, changed: (i64, i64) },
    /// What is in it does not count, or a program that writes a file would restart itself.
    Directory { inode: u64 },
}

fn stamp(path: &Path) -> Option<Stamp> {
    let file = fs::metadata(path).ok()?;
    let (inode, changed) = (file.ino(), (file.ctime(), file.ctime_nsec()));
    Some(if file.is_dir() { Stamp::Directory { inode } } else { Stamp::File { inode, size: file.size(), changed } })
}

impl Snapshot {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut snapshot = Self::default();
        paths.into_iter().for_each(|path| snapshot.add(&path));
        snapshot
    }

    /// Each file that `load` reads, and each that it looks for in vain, as it was just before.
    pub fn of_load(options: &Options, load: impl FnOnce(&Options)) -> Self {
        let (snapshot, mut options) = (Arc::new(Mutex::new(Self::default())), options.clone());
        let shared = Arc::clone(&snapshot);
        options.fetching.observer = Observer::new(move |path| shared.lock().expect("a panic ends pit").add(path));
        load(&options);
        std::mem::take(&mut snapshot.lock().expect("a panic ends pit"))
    }

    fn add(&mut self, path: &Path) {
        self.0.entry(path.to_owned()).or_insert_with(|| stamp(path));
    }

    pub fn is_stale(&self) -> bool {
        self.0.iter().any(|(path, before)| stamp(path) != *before)
    }
}

/// Asks again and again. Returns a moment after the first yes, so that an editor can finish saving.
pub fn wait_until(mut has_changed: impl FnMut() -> bool) {
    loop {
        let is_over = has_changed();
        std::thread::sleep(INTERVAL);
        if is_over {
            return;
        }
    }
}

/// `pit run --watch`: runs the program as a child, which is ended and started anew at each change.
pub fn run(path: &Path, options: &Options, terminal: &Terminal) -> Result<(), Failure> {
    loop {
        // The child reports any errors.
        let inputs = Snapshot::of_load(options, |options| drop(pit_graph::load(path, options)));
        let mut child = Child::spawn(&mut cli::again(|arguments| {
            arguments.remove(arguments.iter().position(|word| word == "--watch").expect("the flag was parsed"));
        })?)?;
        let mut is_running = true;
        wait_until(|| {
            if is_running && let Ok(Some(status)) = child.wait_for(Duration::ZERO) {
                terminal.status("Waiting", format_args!("for a change; the program ended with {status}"));
                is_running = false;
            }
            inputs.is_stale()
        });
        child.end();
        terminal.status("Restarting", path.display());
    }
}
