//! Puts a finished image in place.
//!
//! The bytes go to a new file beside the target, which is then renamed over it. So a failure leaves any earlier image
//! as it was, a running copy keeps its pages, and macOS does not hold the old file's signature against the new one.

use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// Writes an executable file at `path`, all at once or not at all.
pub fn publish(path: &Path, bytes: &[u8]) -> Result<(), PublishError> {
    replace(path, bytes, 0o777).map_err(|cause| PublishError { path: path.to_owned(), cause })
}

/// [`publish`], for a file that is not executable.
pub fn publish_data(path: &Path, bytes: &[u8]) -> Result<(), PublishError> {
    replace(path, bytes, 0o666).map_err(|cause| PublishError { path: path.to_owned(), cause })
}

fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    // Renaming over a device or a pipe, such as /dev/null, would destroy it.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file() && !existing.is_dir()) {
        return fs::write(path, bytes);
    }
    let directory = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    // The umask narrows the mode, as it does for any new executable.
    let mut file = tempfile::Builder::new()
        .prefix(".pit-")
        .make_in(directory, |temporary| fs::File::options().write(true).create_new(true).mode(mode).open(temporary))?;
    pit_cache::allocate(file.as_file(), bytes.len());
    file.as_file_mut().write_all(bytes)?;
    // Closed first, since Linux does not run a file that is open for writing.
    Ok(file.into_temp_path().persist(path)?)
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

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn file_count(directory: &Path) -> usize {
        fs::read_dir(directory).unwrap().count()
    }

    #[test]
    fn replaces_the_file_and_not_its_contents() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("program");
        publish(&path, b"first").unwrap();
        let mut running = fs::File::open(&path).unwrap();
        publish(&path, b"second").unwrap();

        let mut seen = Vec::new();
        running.read_to_end(&mut seen).unwrap();
        assert_eq!(seen, b"first");
        assert_eq!(fs::read(&path).unwrap(), b"second");
        assert_ne!(fs::metadata(&path).unwrap().permissions().mode() & 0o100, 0);
        assert_eq!(file_count(directory.path()), 1);
    }

    #[test]
    fn a_failure_names_the_path_and_leaves_nothing_behind() {
        let directory = tempfile::tempdir().unwrap();
        let occupied = directory.path().join("occupied");
        fs::create_dir(&occupied).unwrap();
        for path in [occupied, directory.path().join("missing/program")] {
            let message = publish(&path, b"image").unwrap_err().to_string();
            assert!(message.starts_with(&format!("cannot write {}: ", path.display())), "{message}");
            assert!(!message.contains(".pit-"), "{message}");
            assert_eq!(file_count(directory.path()), 1);
        }
    }
}
