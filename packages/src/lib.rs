//! Manifests, the lock file, fetching, and the file that a `use` or `$start` path names. It knows nothing of mcode.

mod budget;
mod c;
pub mod commands;
mod editor;
mod git;
mod hash;
mod listing;
mod loader;
mod locator;
mod lock;
mod manifest;
mod observer;
mod resolve;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

pub use budget::Budget;
pub use c::ALLOW_KEY as ALLOW_C_KEY;
pub use observer::Observer;
use pit_diagnostics::{Code, Diagnostic, Diagnostics};
pub use resolve::{Embedding, Extension, Miss, Source};

use self::listing::Listings;
use self::loader::{Loader, Refresh};

/// The names of the files that describe a package.
pub const FILE_NAMES: [&str; 3] = [manifest::NAMES[0], manifest::NAMES[1], lock::NAME];

/// How packages may be fetched, and who hears of it.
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
    pub observer: Observer,
}

impl Default for Fetching {
    fn default() -> Self {
        let (shop, announce) = (pit_cache::shop(), Arc::new(|_: &str| {}));
        Self { shop, locked: false, offline: false, announce, observer: Observer::default() }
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
    /// The files that guide its release builds, if it is the root.
    pub profiles: Vec<PathBuf>,
    /// The C libraries that it declares, by name.
    pub libraries: BTreeMap<String, Arc<pit_c::Library>>,
    /// The dependencies that may use C if this is the root, each as the aliases that lead to it.
    pub allowed_c: Vec<String>,
    /// Those of its manifest.
    pub warnings: Diagnostics,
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
    observer: Observer,
}

impl Packages {
    /// Opens the package that `directory` is in, or with no manifest at or above it, the directory as a package.
    /// Fetches what is missing, and brings the lock file up to date.
    pub fn open(directory: &Path, fetching: &Fetching) -> Result<Self, Diagnostics> {
        let (root, observer) = (find_root(directory)?, fetching.observer.clone());
        directory.ancestors().for_each(|place| observer.note_manifest_in(place));
        let loaded = Loader::new(&root, fetching, Refresh::Nothing).and_then(|mut loader| {
            let package = loader.load(&root, None)?;
            loader.save_lock(&root)?;
            Ok((package, Mutex::new(loader)))
        });
        // Only now, so that our own change to it does not count as one.
        observer.note_in(&root, lock::NAME);
        loaded.map(|(root, loader)| Self { root, loader, listings: Listings::default(), observer })
    }

    /// Stands for a package of which only the name and the budgets are known, as when its units are prebuilt.
    pub fn named(name: &str, budgets: Vec<Budget>) -> Self {
        let root = Arc::new(Package { name: name.to_owned(), budgets, ..Package::default() });
        let loader = Mutex::new(Loader::holding(Arc::clone(&root)));
        Self { root, loader, listings: Listings::default(), observer: Observer::default() }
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

    /// Those of the manifests so far.
    pub fn warnings(&self) -> Diagnostics {
        self.all().iter().map(|package| package.warnings.clone()).collect()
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

/// A name or a path as text, with `\xNN` for each byte that is not UTF-8, so that two names stay two.
pub fn text_of(name: &OsStr) -> String {
    let chunks = name.as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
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

pub fn unwritable(path: &Path, error: &io::Error) -> Diagnostics {
    file_error(path, Diagnostic::new(Code::Manifest, None, format!("this cannot be written: {error}")))
}
