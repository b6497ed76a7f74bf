//! Manifests, the lock file, fetching, and the file that a `use` or `$start` path names. It knows nothing of mcode.

mod budget;
pub mod commands;
mod git;
mod listing;
mod loader;
mod locator;
mod lock;
mod manifest;
mod resolve;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

pub use budget::Budget;
use pit_diagnostics::{Code, Diagnostic, Diagnostics};
pub use resolve::{Embedding, Extension, Miss, Source};

use self::listing::Listings;
use self::loader::{Loader, Refresh};

/// The names of the files that describe a package.
pub const FILE_NAMES: [&str; 3] = [manifest::NAMES[0], manifest::NAMES[1], lock::NAME];

/// How repositories may be fetched.
#[derive(Clone)]
pub struct Fetching {
    /// Where they are kept. Without one, a git dependency is an error.
    pub shop: Option<PathBuf>,
    /// Fail rather than change the lock file.
    pub locked: bool,
    /// Fail rather than use the network.
    pub offline: bool,
    /// Told each address before it is fetched.
    pub announce: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Default for Fetching {
    fn default() -> Self {
        Self { shop: pit_cache::shop(), locked: false, offline: false, announce: Arc::new(|_| {}) }
    }
}

#[derive(Debug, Default)]
pub struct Package {
    pub name: String,
    pub version: Option<String>,
    /// Its directory, with no symbolic link in the path. This is what tells one package from another.
    pub root: PathBuf,
    /// Absent only for a root package that is just a directory.
    pub manifest: Option<PathBuf>,
    /// Sorted by alias.
    pub dependencies: Vec<Dependency>,
    /// The checkout that it is in, if it was fetched.
    pub checkout: Option<Checkout>,
    /// The limits on its release builds.
    pub budgets: Vec<Budget>,
}

#[derive(Debug)]
pub struct Dependency {
    pub alias: String,
    /// As the manifest has it.
    pub locator: String,
    pub root: PathBuf,
}

/// The files of one commit of a repository, in the shop.
#[derive(Clone, Debug)]
pub struct Checkout {
    pub commit: String,
    root: PathBuf,
    /// Whether its repository is on this machine, so that it may name others that are.
    is_local: bool,
}

/// A root package and all that it depends on. Any number of threads may resolve paths in it.
pub struct Packages {
    root: Arc<Package>,
    loader: Mutex<Loader>,
    listings: Listings,
}

impl Packages {
    /// Opens the package that `directory` is in, or with no manifest at or above it, the directory as a package.
    /// Fetches what is missing, and brings the lock file up to date.
    pub fn open(directory: &Path, fetching: &Fetching) -> Result<Self, Diagnostics> {
        let root = find_root(directory)?;
        let mut loader = Loader::new(&root, fetching, Refresh::Nothing)?;
        let root = loader.load(&root, None)?;
        loader.save_lock()?;
        Ok(Self { root, loader: Mutex::new(loader), listings: Listings::default() })
    }

    /// Stands for a package of which only the name is known, as when its units are prebuilt.
    pub fn named(name: &str) -> Self {
        let root = Arc::new(Package { name: name.to_owned(), ..Package::default() });
        Self { loader: Mutex::new(Loader::holding(Arc::clone(&root))), root, listings: Listings::default() }
    }

    pub fn root(&self) -> &Arc<Package> {
        &self.root
    }

    /// Every package so far, the root first and the rest by name.
    pub fn all(&self) -> Vec<Arc<Package>> {
        let mut all: Vec<_> = self.loader().packages().cloned().collect();
        all.sort_by_cached_key(|package| (package.root != self.root.root, package.name.clone(), package.root.clone()));
        all
    }

    /// The manifests, the lock file and the directories that have decided what paths name so far.
    pub fn consulted(&self) -> Vec<PathBuf> {
        let loader = self.loader();
        let manifests = loader.packages().filter_map(|package| package.manifest.clone());
        let lock = Some(loader.lock.path.clone()).filter(|path| path.exists());
        manifests.chain(lock).chain(self.listings.directories()).collect()
    }

    fn loader(&self) -> MutexGuard<'_, Loader> {
        self.loader.lock().expect("no thread panics while loading")
    }
}

/// The nearest directory at or above this one that has a manifest, or else this one.
fn find_root(directory: &Path) -> Result<PathBuf, Diagnostics> {
    let directory = directory.canonicalize().map_err(|error| unreadable(directory, &error))?;
    Ok(nearest_manifest(&directory).and_then(|manifest| Some(manifest.parent()?.to_owned())).unwrap_or(directory))
}

/// The manifest of the package that a directory is in.
pub fn nearest_manifest(directory: &Path) -> Option<PathBuf> {
    directory.ancestors().find_map(manifest::find)
}

/// How diagnostics name a file: from the working directory if it is under it.
pub fn shown(path: &Path) -> String {
    let below = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    let path = below.unwrap_or(path);
    if path.as_os_str().is_empty() { ".".to_owned() } else { path.display().to_string() }
}

/// One error about a file as a whole.
pub fn file_error(path: &Path, error: Diagnostic) -> Diagnostics {
    Diagnostics::of_file(shown(path), b"", vec![error])
}

pub fn unreadable(path: &Path, error: &io::Error) -> Diagnostics {
    let (code, message) = match error.kind() {
        io::ErrorKind::NotFound => (Code::NotFound, "there is no such file or directory".to_owned()),
        _ => (Code::Unreadable, format!("this cannot be read: {error}")),
    };
    file_error(path, Diagnostic::new(code, None, message))
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostics {
    file_error(path, Diagnostic::new(Code::Manifest, None, format!("this cannot be written: {error}")))
}
