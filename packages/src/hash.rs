//! The hash that the lock file pins: BLAKE3 over the paths and contents of a package's files, any of which a module may
//! embed. A commit and its checkout give the same one.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The Finder leaves one of these in each directory that it shows.
const IGNORED: &str = ".DS_Store";

#[derive(Default)]
pub struct FilesHash(blake3::Hasher);

impl FilesHash {
    /// The files must come in the order of their paths, as `Path` compares them.
    pub fn add(&mut self, path: &Path, size: u64, bytes: impl Read) -> io::Result<()> {
        if !path.ends_with(IGNORED) {
            let name = path.as_os_str().as_encoded_bytes();
            self.0.update(&(name.len() as u64).to_le_bytes()).update(name);
            self.0.update(&size.to_le_bytes()).update_reader(bytes)?;
        }
        Ok(())
    }

    pub fn finish(self) -> String {
        self.0.finalize().to_string()
    }
}

pub fn hash_directory(root: &Path) -> io::Result<String> {
    let (mut directories, mut files) = (vec![PathBuf::new()], Vec::new());
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(root.join(&directory))? {
            let entry = entry?;
            let list = if entry.file_type()?.is_dir() { &mut directories } else { &mut files };
            list.push(directory.join(entry.file_name()));
        }
    }
    files.sort();
    let mut hash = FilesHash::default();
    for path in files {
        let file = File::open(root.join(&path))?;
        hash.add(&path, file.metadata()?.len(), file)?;
    }
    Ok(hash.finish())
}
