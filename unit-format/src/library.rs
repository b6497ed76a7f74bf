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
    /// Archives come before a shared library. Gives nothing if the manifest provides only for other targets.
    pub fn linkage(&self, triple: &str) -> Option<Linkage<'_>> {
        let shared = if triple.ends_with("-darwin") { &self.macos } else { &self.linux };
        match (self.archives.get(triple), shared) {
            (Some(archives), _) => Some(Linkage::Static(archives)),
            (None, Some(name)) => Some(Linkage::Shared(name)),
            (None, None) => self.is_system().then_some(Linkage::System),
        }
    }

    /// A library that names no file is the system's.
    pub fn is_system(&self) -> bool {
        self.linux.is_none() && self.macos.is_none() && self.archives.is_empty()
    }
}
