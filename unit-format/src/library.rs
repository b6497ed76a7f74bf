//! A C library that a program calls, as the linker and the interpreter need to know it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;

#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub struct Library {
    /// As its manifest has it, in `[c.NAME]`. Two packages may use one name.
    pub name: String,
    /// The shared library, as Linux's loader is to be asked for it.
    pub linux: Option<String>,
    /// The shared library's install name on macOS.
    pub macos: Option<String>,
    /// The static archives and objects for each target triple, in order, by absolute paths. They need not exist.
    pub archives: BTreeMap<String, Vec<PathBuf>>,
    /// The functions that code may name, sorted, and without Mach-O's underscore.
    pub symbols: Vec<String>,
}

/// Where a library's functions come from on one target.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Linkage<'library> {
    /// The system's own C library, with its mathematics.
    System,
    Shared(&'library str),
    Static(&'library [PathBuf]),
}

impl Library {
    /// The first that lists a function. Loading has checked that a later one [may be](Self::may_be) the same.
    pub fn providing<'library>(libraries: &[&'library Self], symbol: &str) -> Option<&'library Self> {
        libraries.iter().copied().find(|library| library.symbols.binary_search_by(|it| it.as_str().cmp(symbol)).is_ok())
    }

    /// Archives come before a shared library. Gives nothing if the manifest provides only for other targets.
    pub fn linkage(&self, triple: &str) -> Option<Linkage<'_>> {
        match (self.archives.get(triple), self.shared(triple)) {
            (Some(archives), _) => Some(Linkage::Static(archives)),
            (None, Some(name)) => Some(Linkage::Shared(name)),
            (None, None) => self.is_system().then_some(Linkage::System),
        }
    }

    /// The shared library for the target's system, whether or not there are archives too.
    pub fn shared(&self, triple: &str) -> Option<&str> {
        if triple.ends_with("-darwin") { &self.macos } else { &self.linux }.as_deref()
    }

    /// Whether the two agree wherever both say where the library is. Archives are told apart only by their names.
    pub fn may_be(&self, other: &Self) -> bool {
        let agree =
            |ours: &Option<String>, theirs: &Option<String>| ours.is_none() || theirs.is_none() || ours == theirs;
        let names = |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|path| path.file_name().map(OsStr::to_owned)));
        let shares =
            |(triple, ours): (_, &Vec<_>)| other.archives.get(triple).is_none_or(|it| names(it) == names(ours));
        self.is_system() == other.is_system()
            && agree(&self.linux, &other.linux)
            && agree(&self.macos, &other.macos)
            && self.archives.iter().all(shares)
    }

    /// A library that names no file is the system's.
    pub fn is_system(&self) -> bool {
        self.linux.is_none() && self.macos.is_none() && self.archives.is_empty()
    }
}
