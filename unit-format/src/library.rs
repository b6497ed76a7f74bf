//! A C library that a program calls, as the linker and the interpreter need to know it.

use std::collections::BTreeMap;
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
    /// The first that lists a function. C has one space of names, so a later one can only mean the same function.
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

    /// A library that names no file is the system's.
    pub fn is_system(&self) -> bool {
        self.linux.is_none() && self.macos.is_none() && self.archives.is_empty()
    }
}
