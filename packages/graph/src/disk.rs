//! Paths and reads, with diagnostics for their failures.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pit_diagnostics::Diagnostics;
use pit_packages::unreadable;

pub fn real(path: &Path) -> Result<PathBuf, Diagnostics> {
    path.canonicalize().map_err(|error| unreadable(path, &error))
}

pub fn directory_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Stops just past the limit, for the caller to report.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Diagnostics> {
    let read = || -> io::Result<_> {
        let (handle, most) = (File::open(path)?, limit as u64 + 1);
        let mut text = Vec::with_capacity(handle.metadata()?.len().min(most) as usize);
        handle.take(most).read_to_end(&mut text)?;
        Ok(text)
    };
    read().map_err(|error| unreadable(path, &error))
}
