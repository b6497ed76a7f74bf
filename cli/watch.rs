//! Notices when the files that a command depends on change.
//!
//! It asks for their metadata a few times a second. That works on every file system, and whether an editor saves by
//! writing or by renaming, and a program has few enough files for it to cost little.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(150);

/// The state of some files at one moment. A file need not exist.
#[derive(PartialEq, Eq)]
pub struct Snapshot(Vec<(Option<Stamp>, PathBuf)>);

/// A file's inode, size and time of last change, which unlike its time of modification cannot be set back.
type Stamp = (u64, u64, i64, i64);

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().map(|file| (file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
}

impl Snapshot {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (stamp(&path), path)).collect())
    }

    /// Asks `look` again and again. Returns a moment after it first differs, so that an editor can finish saving.
    pub fn wait_for_change(&self, mut look: impl FnMut() -> Self) {
        loop {
            let has_changed = look() != *self;
            std::thread::sleep(INTERVAL);
            if has_changed {
                return;
            }
        }
    }
}
