//! From a path in a `use` or a `$start` to a file.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pit_diagnostics::Diagnostics;
use rustc_hash::FxHashSet;

use crate::{Package, Packages, text_of, unreadable};

/// The most directories that are searched for a path to suggest. A package with no manifest can be a home directory.
const SUGGESTION_DIRECTORIES: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Extension {
    Module,
    Program,
}

impl Extension {
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.as_os_str().as_encoded_bytes();
        [Self::Module, Self::Program].into_iter().find(|extension| name.ends_with(extension.suffix().as_bytes()))
    }

    pub const fn suffix(self) -> &'static str {
        match self {
            Self::Module => ".cm",
            Self::Program => ".ce",
        }
    }
}

/// What a file that is not Pit becomes when `use` embeds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Embedding {
    Text,
    Blob,
}

impl Embedding {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Text, Self::Blob].into_iter().find(|embedding| embedding.name() == name)
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Blob => "blob",
        }
    }

    /// The two parts of a path such as `text:notes.txt`.
    pub fn split(written: &str) -> Option<(Self, &str)> {
        let (prefix, path) = written.split_once(':')?;
        Some((Self::named(prefix)?, path))
    }
}

/// A source file, or an embedded one.
#[derive(Clone, Debug)]
pub struct Source {
    pub package: Arc<Package>,
    /// From the package's root, with `/` between its parts.
    pub path: String,
    /// With no symbolic link in it. This is what tells one file from another.
    pub file: PathBuf,
    pub embedding: Option<Embedding>,
}

impl Source {
    /// Its path or, if it is embedded, that of the module that stands for it.
    pub fn name(&self) -> String {
        match self.embedding {
            Some(embedding) => format!("{}:{}.cm", embedding.name(), self.path),
            None => self.path.clone(),
        }
    }

    /// Any file but a `.cm` is a program, so that a script needs no extension.
    pub fn extension(&self) -> Extension {
        let is_module = self.embedding.is_some() || self.path.ends_with(Extension::Module.suffix());
        if is_module { Extension::Module } else { Extension::Program }
    }

    /// Whether a symbolic link brought it into its package.
    pub fn is_linked(&self) -> bool {
        relative(&self.file, &self.package.root).is_none_or(|real| real != self.path)
    }

    pub fn is_test(&self) -> bool {
        self.path.starts_with("tests/")
    }

    pub fn is_internal(&self) -> bool {
        self.path.starts_with("internal/")
    }
}

/// Why a path names no file of any package.
#[derive(Debug)]
pub enum Miss {
    Absent,
    Absolute,
    LeavesPackage,
    /// It is under `internal/` in this other package.
    Private(Arc<Package>),
    /// It is in a package that cannot be loaded.
    Manifest(Diagnostics),
}

/// The parts of `path` taken from the directory `parts`, without any `.` or `..`; nothing if it climbs above them all.
fn normalise<'path>(mut parts: Vec<&'path str>, path: &'path str) -> Option<Vec<&'path str>> {
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts)
}

fn relative(path: &Path, root: &Path) -> Option<String> {
    Some(text_of(path.strip_prefix(root).ok()?.as_os_str()))
}

impl Packages {
    /// A file of the root package, which need not exist. Its path must have no symbolic link in it.
    pub fn root_source(&self, file: PathBuf) -> Source {
        let path = relative(&file, &self.root.root).expect("the root package was found from this file");
        Source { package: Arc::clone(&self.root), path, file, embedding: None }
    }

    /// Looks in the asking file's package and then in its dependencies. The core modules come after `Miss::Absent`.
    pub fn resolve(&self, from: &Source, written: &str, extension: Extension) -> Result<Source, Miss> {
        let suffix = extension.suffix();
        let path = if written.ends_with(suffix) { written.to_owned() } else { format!("{written}{suffix}") };
        let main_of = (extension == Extension::Module).then_some(written);
        match (self.search(from, &path, main_of), main_of.and_then(Embedding::split)) {
            (Err(Miss::Absent), Some((embedding, path))) => {
                Ok(Source { embedding: Some(embedding), ..self.search(from, path, None)? })
            }
            (found, _) => found,
        }
    }

    /// A module is given as `written` too, since it may be a dependency's alias alone, and is never the asking file.
    fn search(&self, from: &Source, path: &str, written: Option<&str>) -> Result<Source, Miss> {
        if path.starts_with('/') {
            return Err(Miss::Absolute);
        }
        let found = if path.starts_with("./") || path.starts_with("../") {
            let directory = from.path.split('/').take(from.path.matches('/').count()).collect();
            self.find(&from.package, &normalise(directory, path).ok_or(Miss::LeavesPackage)?)?
        } else {
            let own = self.find(&from.package, &normalise(Vec::new(), path).ok_or(Miss::LeavesPackage)?)?;
            match own.filter(|own| written.is_none() || own.file != from.file) {
                Some(own) => Some(own),
                None => self.find_in_dependency(&from.package, path, written)?,
            }
        };
        match found.ok_or(Miss::Absent)? {
            found if found.is_internal() && found.package.root != from.package.root => {
                Err(Miss::Private(found.package))
            }
            found => Ok(found),
        }
    }

    pub(crate) fn dependency(&self, package: &Package, alias: &str) -> Option<Arc<Package>> {
        let index = package.dependencies.binary_search_by(|dependency| dependency.alias.as_str().cmp(alias)).ok()?;
        Some(self.loader().get(&package.dependencies[index].root))
    }

    fn find_in_dependency(&self, package: &Package, path: &str, written: Option<&str>) -> Result<Option<Source>, Miss> {
        let (alias, rest) = path.split_once('/').map_or((written, None), |(alias, rest)| (Some(alias), Some(rest)));
        let Some(dependency) = alias.and_then(|alias| self.dependency(package, alias)) else { return Ok(None) };
        match rest {
            Some(rest) => self.find(&dependency, &normalise(Vec::new(), rest).ok_or(Miss::LeavesPackage)?),
            None => self
                .find(&dependency, &["main.cm"])?
                .map_or_else(|| self.find(&dependency, &[path]), |main| Ok(Some(main))),
        }
    }

    /// Walks down from a package's root. A directory with a manifest on the way is the root of another package.
    fn find(&self, start: &Arc<Package>, parts: &[&str]) -> Result<Option<Source>, Miss> {
        let (mut package, mut first, mut file, mut is_linked) = (Arc::clone(start), 0, start.root.clone(), false);
        for (index, &part) in parts.iter().enumerate() {
            self.observer.note_manifest_in(&file);
            self.observer.note_in(&file, part);
            let listing = self.listings.of(&file);
            if index > 0 && listing.has_manifest() {
                (package, first) = (self.nested(&file, &package)?, index);
            }
            let is_last = index + 1 == parts.len();
            let Some(entry) = listing.entries.get(part).filter(|entry| entry.is_directory != is_last) else {
                return Ok(None);
            };
            file = entry.path(&file);
            is_linked |= entry.target.is_some();
        }
        if parts.is_empty() {
            return Ok(None);
        }
        // A link within the package is only another name. What it brings in from outside goes by the link's name.
        if is_linked && let Some(real) = relative(&file, &package.root) {
            let real = self.find(&package, &real.split('/').collect::<Vec<_>>())?;
            if real.is_some() {
                return Ok(real);
            }
        }
        Ok(Some(Source { package, path: parts[first..].join("/"), file, embedding: None }))
    }

    fn nested(&self, root: &Path, outer: &Package) -> Result<Arc<Package>, Miss> {
        let mut loader = self.loader();
        let package = loader.load(root, outer.checkout.as_ref()).map_err(Miss::Manifest)?;
        loader.save_lock(&self.root.root).map_err(Miss::Manifest)?;
        Ok(package)
    }

    /// The `.cm` and `.ce` files of a package that are under `directory`, sorted by path. Hidden directories and other
    /// packages are left out.
    pub fn sources(&self, package: &Arc<Package>, directory: &Path) -> Vec<Source> {
        self.walk(package, directory, usize::MAX).0
    }

    /// [`Self::sources`], for a caller whose success must mean that it left none out.
    pub fn every_source(&self, package: &Arc<Package>, directory: &Path) -> Result<Vec<Source>, Diagnostics> {
        let (sources, errors) = self.walk(package, directory, usize::MAX);
        if errors.is_empty() { Ok(sources) } else { Err(errors) }
    }

    /// Also gives an error for each directory that cannot be read, and each source that is a link to nothing.
    fn walk(&self, package: &Arc<Package>, start: &Path, directory_limit: usize) -> (Vec<Source>, Diagnostics) {
        let is_source = |name: &str| Extension::of(name.as_ref()).is_some();
        let prefix = relative(start, &package.root).filter(|path| !path.is_empty()).map(|path| path + "/");
        let mut waiting = vec![(start.to_owned(), prefix.unwrap_or_default())];
        let (mut seen, mut sources, mut errors) = (FxHashSet::default(), Vec::new(), Diagnostics::default());
        while let Some((directory, prefix)) = waiting.pop().filter(|_| seen.len() < directory_limit) {
            let listing = self.listings.of(&directory);
            if directory != start && listing.has_manifest() || !seen.insert(directory.clone()) {
                continue;
            }
            if let Some(fault) = listing.fault.as_ref().filter(|fault| fault.kind() != io::ErrorKind::NotFound) {
                errors.append(unreadable(&directory, fault));
            }
            let lost = listing.broken.iter().filter(|(name, _)| !name.starts_with('.') && is_source(name));
            lost.for_each(|(name, error)| errors.append(unreadable(&directory.join(name), error)));
            for (name, entry) in listing.entries.iter().filter(|(name, _)| !name.starts_with('.')) {
                let file = match &entry.target {
                    Some(target) if target.starts_with(start) || start.starts_with(target) => continue,
                    _ => entry.path(&directory),
                };
                if entry.is_directory {
                    waiting.push((file, format!("{prefix}{name}/")));
                } else if is_source(name) {
                    let path = format!("{prefix}{name}");
                    sources.push(Source { package: Arc::clone(package), path, file, embedding: None });
                }
            }
        }
        sources.sort_by(|a, b| a.path.cmp(&b.path));
        (sources, errors)
    }

    /// Paths that the files of `package` could write, without their extension, for suggesting one.
    pub fn known_paths(&self, package: &Arc<Package>, extension: Extension) -> Vec<String> {
        let paths = |package: &Arc<Package>, prefix: String| {
            let sources = self.walk(package, &package.root, SUGGESTION_DIRECTORIES).0.into_iter();
            sources.filter_map(move |source| {
                let stem = source.path.strip_suffix(extension.suffix())?;
                (prefix.is_empty() || !source.is_internal()).then(|| format!("{prefix}{stem}"))
            })
        };
        let foreign = package.dependencies.iter().flat_map(|dependency| {
            let package = self.loader().get(&dependency.root);
            paths(&package, format!("{}/", dependency.alias))
        });
        paths(package, String::new()).chain(foreign).collect()
    }
}
