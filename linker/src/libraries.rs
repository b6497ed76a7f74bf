//! Joins the program's C libraries to its image.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pit_image::{AtomId, Image, Import, Target};
use pit_unit_format::{Library, Linkage};

use crate::archives;
use crate::error::Error;

/// The static archives and object files that a program has for one target, each with its path.
///
/// They are read once, so that what the cache's key says of them is true of what is linked.
#[derive(Default)]
pub struct ObjectFiles(Vec<(String, Vec<u8>)>);

impl ObjectFiles {
    /// Each once, in the order of the libraries.
    pub fn paths<'a>(libraries: impl IntoIterator<Item = &'a Library>, target: Target) -> Vec<&'a Path> {
        let listed = libraries.into_iter().flat_map(|library| match library.linkage(target.triple()) {
            Some(Linkage::Static(paths)) => paths,
            Some(Linkage::System | Linkage::Shared(_)) | None => &[],
        });
        let mut seen = BTreeSet::new();
        listed.map(PathBuf::as_path).filter(|&path| seen.insert(path)).collect()
    }

    pub fn read<'a>(libraries: impl IntoIterator<Item = &'a Library>, target: Target) -> Result<Self, Error> {
        let read = |path: &Path| {
            // A device or a pipe might never end.
            let is_file = fs::metadata(path).map(|metadata| metadata.is_file());
            let bytes =
                is_file.and_then(|it| if it { fs::read(path) } else { Err(std::io::Error::other("it is not a file")) });
            Ok((path.display().to_string(), bytes.map_err(|cause| Error::Unreadable(path.to_owned(), cause))?))
        };
        Self::paths(libraries, target).into_iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether every C function must then be in a shared library. It changes how they are called.
    pub fn leave_c_shared(&self, target: Target) -> bool {
        self.is_empty() && !target.is_static()
    }

    /// Of their contents, in order.
    pub fn digest(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        self.0.iter().for_each(|(_, bytes)| _ = hasher.update(&(bytes.len() as u64).to_le_bytes()).update(bytes));
        hasher.finalize().into()
    }
}

/// Gives an image all that [`function`] may look in.
pub fn add<'a>(image: &mut Image<'a>, libraries: &[&'a Library], files: &'a ObjectFiles) -> Result<(), Error> {
    let target = image.target();
    if target.is_static() || !files.is_empty() {
        image.add_support(archives::support(target))?;
    }
    for (path, bytes) in &files.0 {
        image.add_file(path, bytes)?;
    }
    for library in libraries.iter().filter(|_| !files.is_empty()) {
        let library_name = match library.linkage(target.triple()) {
            Some(Linkage::System) => None,
            Some(Linkage::Shared(name)) => Some(name),
            Some(Linkage::Static(_)) | None => continue,
        };
        library.symbols.iter().for_each(|name| image.declare(Import { name, library: library_name }));
    }
    Ok(())
}

/// The atom that a call of one of a library's functions refers to. With no library, the function is the system's.
pub fn function<'a>(image: &mut Image<'a>, library: Option<&'a Library>, name: &'a str) -> Result<AtomId, Error> {
    let target = image.target();
    let linkage = |library: &'a Library| {
        library.linkage(target.triple()).ok_or_else(|| Error::NoLibrary { library: library.name.clone(), target })
    };
    match library.map_or(Ok(Linkage::System), linkage)? {
        Linkage::System => Ok(image.import(Import { name, library: None })?),
        Linkage::Shared(shared) => Ok(image.import(Import { name, library: Some(shared) })?),
        Linkage::Static(paths) => image
            .foreign_symbol(name)?
            .ok_or_else(|| Error::NotInArchives { name: name.to_owned(), paths: paths.into() }),
    }
}
