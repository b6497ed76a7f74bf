//! Puts a finished image in place.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use pit_system::{FileKind, write_file};

/// Writes an executable file at `path`, all at once or not at all.
pub fn publish(path: &Path, bytes: &[u8]) -> Result<(), PublishError> {
    write_file(path, FileKind::Executable, &[bytes]).map_err(|cause| PublishError { path: path.to_owned(), cause })
}

/// [`publish`], for a file that is not executable.
pub fn publish_data(path: &Path, bytes: &[u8]) -> Result<(), PublishError> {
    write_file(path, FileKind::Output, &[bytes]).map_err(|cause| PublishError { path: path.to_owned(), cause })
}

#[derive(Debug)]
pub struct PublishError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl fmt::Display for PublishError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot write {}: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for PublishError {}
