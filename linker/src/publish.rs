//! Puts a finished image in place.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use pit_system::{FileKind, write_file};

use crate::Companion;

/// Writes an executable file at `path`, all at once or not at all.
pub fn publish(path: &Path, bytes: &[u8]) -> Result<(), PublishError> {
    write_file(path, FileKind::Executable, &[bytes]).map_err(|cause| PublishError { path: path.to_owned(), cause })
}

/// [`publish`], for a file that is not executable.
pub fn publish_data(path: &Path, bytes: &[u8]) -> Result<(), PublishError> {
    write_file(path, FileKind::Output, &[bytes]).map_err(|cause| PublishError { path: path.to_owned(), cause })
}

/// Writes the files that go with the image at `path`.
pub fn publish_companions(path: &Path, companions: &[Companion]) -> Result<(), PublishError> {
    companions.iter().try_for_each(|companion| {
        let path = path.with_file_name(&companion.path);
        let directory = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(directory).map_err(|cause| PublishError { path: directory.to_owned(), cause })?;
        publish_data(&path, &companion.bytes)
    })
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
