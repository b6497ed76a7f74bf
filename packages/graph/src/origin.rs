//! Where a module comes from.

use std::path::{Path, PathBuf};

use pit_frontend::Kind;
use pit_packages::{Embedding, Extension, Source, shown};

use crate::c::Declared;
use crate::list::Listed;

/// The package that built-in modules are said to be in.
const CORE_PACKAGE: &str = "core";

#[derive(Clone)]
pub enum Origin {
    Builtin { name: &'static str, text: &'static str, kind: Kind },
    File(Source),
    Library(Declared),
    Prebuilt(Listed),
}

impl Origin {
    pub const PRELUDE: Self = Self::Builtin { name: "prelude", text: pit_library::PRELUDE, kind: Kind::Prelude };

    pub fn source(&self) -> Option<&Source> {
        if let Self::File(source) = self { Some(source) } else { None }
    }

    /// The C library that it stands for, and the path of its module.
    pub fn library(&self) -> Option<(&pit_c::Library, &str)> {
        match self {
            Self::Library(declared) => Some((&declared.library, &declared.path)),
            Self::Prebuilt(listed) => Some((listed.library()?, listed.path())),
            Self::Builtin { .. } | Self::File(_) => None,
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Builtin { kind, .. } => *kind,
            Self::File(source) if source.extension() == Extension::Module => Kind::Module,
            Self::File(_) => Kind::Program,
            Self::Library(_) => Kind::CoreModule,
            Self::Prebuilt(listed) => listed.kind(),
        }
    }

    pub fn package_name(&self) -> &str {
        match self {
            Self::Builtin { .. } => CORE_PACKAGE,
            Self::File(source) => &source.package.name,
            Self::Library(declared) => &declared.package.name,
            Self::Prebuilt(listed) => listed.package(),
        }
    }

    /// The file that is read for it.
    pub fn input(&self) -> Option<PathBuf> {
        match self {
            Self::Builtin { .. } | Self::Library(_) => None,
            Self::File(source) => Some(source.file.clone()),
            Self::Prebuilt(listed) => listed.library().is_none().then(|| listed.file()),
        }
    }

    /// How diagnostics name it.
    pub fn shown(&self) -> String {
        match self {
            Self::Builtin { name, .. } => format!("{CORE_PACKAGE}/{name}.cm"),
            Self::File(source) => shown(&source.package.root.join(&source.path)),
            Self::Library(declared) => declared.path.clone(),
            Self::Prebuilt(listed) => shown(&listed.file()),
        }
    }

    pub fn identity(&self) -> Identity {
        match self {
            Self::Builtin { name, kind, .. } => (name.into(), *kind, None),
            Self::File(source) => (source.file.clone(), self.kind(), source.embedding),
            Self::Library(declared) => (declared.package.root.join(&declared.library.table().name), self.kind(), None),
            Self::Prebuilt(listed) => (listed.place.to_string().into(), self.kind(), None),
        }
    }

    /// Where packages are plays no part, and nor does the root package's name, which is often only its directory's.
    pub fn rank(&self, root: &Path) -> Rank<'_> {
        match self {
            Self::Builtin { name, .. } => Rank::Builtin(name),
            Self::File(source) if source.package.root.as_os_str() == root => Rank::Own(&source.path),
            Self::File(source) => Rank::Dependency(&source.package.name, &source.path),
            Self::Library(declared) if declared.package.root.as_os_str() == root => Rank::Own(&declared.path),
            Self::Library(declared) => Rank::Dependency(&declared.package.name, &declared.path),
            Self::Prebuilt(listed) => Rank::Listed(listed.place),
        }
    }
}

pub type Identity = (PathBuf, Kind, Option<Embedding>);

/// The order of a program's modules.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank<'origin> {
    Builtin(&'origin str),
    Dependency(&'origin str, &'origin str),
    Own(&'origin str),
    Listed(usize),
}
