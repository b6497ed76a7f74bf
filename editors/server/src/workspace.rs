//! The files that the editor has open, those on the disk, and what their imports name.
//!
//! What has been read is kept, and checked against the disk's time stamps when it is next used. So nothing depends on
//! the editor saying that a file has changed.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use pit_diagnostics::Diagnostics;
use pit_frontend::scopes::ImportKind;
use pit_frontend::{Kind, SOURCE_LIMIT};
use pit_graph::Options;
use pit_packages::{Extension, Fetching, Miss, Packages, Source, nearest_manifest};
use rustc_hash::FxHashMap;
use walkdir::{DirEntry, WalkDir};

use crate::file::File;

/// The most entries of one folder that are searched for sources. A folder can be a home directory.
const SEARCH_LIMIT: usize = 200_000;
/// A time stamp may be this much earlier than the write that it stands for.
const STAMP_RESOLUTION: Duration = Duration::from_millis(20);
const CORE_DIRECTORY: &str = "core";

pub type Opened = Result<Arc<Packages>, Diagnostics>;

/// What lasts for a session, and is shared by its threads.
pub struct Workspace {
    pub folders: Vec<PathBuf>,
    pub options: Options,
    files: Cache<Arc<File>>,
    packages: Cache<Arc<Packages>>,
}

/// Each entry has the time at which its reading began.
struct Cache<T>(Mutex<FxHashMap<PathBuf, (SystemTime, T)>>);

impl<T: Clone> Cache<T> {
    fn get<Error>(
        &self,
        path: &Path,
        inputs: impl FnOnce(&T) -> Vec<PathBuf>,
        read: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let entries = || self.0.lock().expect("nothing that can panic holds the lock");
        let entry = entries().get(path).cloned();
        if let Some((since, value)) = entry
            && inputs(&value).iter().all(|input| changed_at(input).is_some_and(|time| time + STAMP_RESOLUTION < since))
        {
            return Ok(value);
        }
        let (since, value) = (SystemTime::now(), read()?);
        entries().insert(path.to_owned(), (since, value.clone()));
        Ok(value)
    }
}

/// Unlike the time of the last write, this moves on when an older file is renamed into place.
fn changed_at(path: &Path) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let metadata = fs::metadata(path).ok()?;
    Some(SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec() as u32))
}

/// With no symbolic link in it, though the file itself may not exist yet.
pub fn real(path: &Path) -> PathBuf {
    let beside = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let real = path.is_absolute().then(|| path.canonicalize().ok().or_else(beside));
    real.flatten().unwrap_or_else(|| path.to_owned())
}

/// The name of the core module that a file is.
pub fn core_name(file: &File) -> Option<&str> {
    file.path.strip_prefix(CORE_DIRECTORY).ok().filter(|_| file.kind == Kind::CoreModule)?.to_str()?.strip_suffix(".cm")
}

impl Workspace {
    /// Opening a file never uses the network, and never writes a lock file.
    pub fn new(folders: Vec<PathBuf>, options: &Options) -> Self {
        let fetching = Fetching { offline: true, locked: true, ..options.fetching.clone() };
        let options = Options { fetching, ..options.clone() };
        Self { folders, options, files: Cache(Mutex::default()), packages: Cache(Mutex::default()) }
    }
}

/// The workspace at one moment. It asks the disk about each thing only once.
pub struct Snapshot<'workspace> {
    pub workspace: &'workspace Workspace,
    /// The open buffers.
    pub buffers: Vec<Arc<File>>,
    files: RefCell<FxHashMap<PathBuf, Option<Arc<File>>>>,
    /// By the directory of a source.
    packages: RefCell<FxHashMap<PathBuf, Opened>>,
}

impl<'workspace> Snapshot<'workspace> {
    pub fn new(workspace: &'workspace Workspace, buffers: Vec<Arc<File>>) -> Self {
        let files = buffers.iter().map(|file| (file.path.clone(), Some(Arc::clone(file)))).collect();
        Self { workspace, buffers, files: RefCell::new(files), packages: RefCell::default() }
    }

    /// Its buffer if it is open.
    pub fn file(&self, path: &Path) -> Option<Arc<File>> {
        self.files.borrow_mut().entry(path.to_owned()).or_insert_with(|| self.saved(path)).clone()
    }

    /// What the disk has, or for a core module, what `pit` has.
    pub fn saved(&self, path: &Path) -> Option<Arc<File>> {
        if let Ok(name) = path.strip_prefix(CORE_DIRECTORY) {
            let (_, text) = pit_library::core_module(name.to_str()?)?;
            let parse = || Ok::<_, ()>(Arc::new(File::of_kind(path.to_owned(), text.to_owned(), Kind::CoreModule)));
            return self.workspace.files.get(path, |_| Vec::new(), parse).ok();
        }
        let read = || {
            let is_fit = fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() <= SOURCE_LIMIT as u64);
            let text = is_fit.then(|| fs::read_to_string(path).ok()).flatten().ok_or(())?;
            // An editor does not count the mark among a line's columns.
            Ok::<_, ()>(Arc::new(File::new(path.to_owned(), text.trim_start_matches('\u{FEFF}').to_owned())))
        };
        self.workspace.files.get(path, |_| vec![path.to_owned()], read).ok()
    }

    /// The package that a file is in, and the file as one of its sources. Nothing if it is not on a disk.
    pub fn source(&self, path: &Path) -> Option<Result<(Arc<Packages>, Source), Diagnostics>> {
        let directory = path.parent().filter(|_| path.is_absolute())?;
        let open = || {
            let root = self.root_of(directory);
            let inputs = |packages: &Arc<Packages>| [packages.consulted(), vec![root.clone()]].concat();
            let open = || Packages::open(&root, &self.workspace.options.fetching).map(Arc::new);
            self.workspace.packages.get(&root, inputs, open)
        };
        let packages = self.packages.borrow_mut().entry(directory.to_owned()).or_insert_with(open).clone();
        match packages {
            Ok(packages) if !path.starts_with(&packages.root().root) => None,
            Ok(packages) => Some(Ok((Arc::clone(&packages), packages.root_source(path.to_owned())))),
            Err(errors) => directory.is_dir().then_some(Err(errors)),
        }
    }

    /// With no manifest, imports start from the directory of the program that is run, so the nearest is taken.
    fn root_of(&self, directory: &Path) -> PathBuf {
        let is_inside = |place: &&Path| self.workspace.folders.iter().any(|folder| place.starts_with(folder));
        let is_program = |entry: fs::DirEntry| Extension::of(&entry.path()) == Some(Extension::Program);
        let has_program = |place: &&Path| {
            !place.ends_with("tests") && fs::read_dir(place).is_ok_and(|entries| entries.flatten().any(is_program))
        };
        let manifest = nearest_manifest(directory);
        let root = manifest.as_deref().and_then(Path::parent);
        let root = root.or_else(|| directory.ancestors().take_while(is_inside).find(has_program));
        let above_tests = || directory.ancestors().find(|place| place.ends_with("tests"))?.parent();
        root.or_else(above_tests).unwrap_or(directory).to_owned()
    }

    /// The path of what an import names. An embedded file has its own.
    pub fn resolve(&self, from: &File, written: &str, kind: ImportKind) -> Option<PathBuf> {
        let extension = if kind == ImportKind::Use { Extension::Module } else { Extension::Program };
        let found = self.source(&from.path).and_then(Result::ok);
        match found.map_or(Err(Miss::Absent), |(packages, source)| packages.resolve(&source, written, extension)) {
            Ok(source) => Some(source.file),
            Err(Miss::Absent) if kind == ImportKind::Use => {
                pit_library::core_module(written).map(|(name, _)| format!("{CORE_DIRECTORY}/{name}.cm").into())
            }
            Err(_) => None,
        }
    }

    pub fn imports(&self, file: &File) -> Vec<PathBuf> {
        let imports = file.scopes.imports.iter();
        let paths = imports.filter_map(|&(written, kind, _)| self.resolve(file, file.tree().text(written), kind));
        paths.filter(|path| path.is_absolute() && Extension::of(path).is_some()).collect()
    }

    /// Those in the editor's folders and in the packages of open files, and all that they import, by path.
    pub fn sources(&self) -> Vec<Arc<File>> {
        let roots = self.buffers.iter().filter_map(|file| Some(self.source(&file.path)?.ok()?.1.package.root.clone()));
        let mut roots: Vec<_> = roots.chain(self.workspace.folders.iter().cloned()).collect();
        roots.sort();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        let buffers = self.buffers.iter().map(|file| file.path.clone());
        let mut waiting: Vec<_> = roots.iter().flat_map(|root| sources_under(root)).chain(buffers).collect();
        let mut found = std::collections::BTreeMap::new();
        while let Some(path) = waiting.pop() {
            if let Some(file) = self.file(&path).filter(|_| !found.contains_key(&path)) {
                waiting.extend(self.imports(&file));
                found.insert(path, file);
            }
        }
        found.into_values().collect()
    }

    /// Whether it is the user's to change, unlike a core module or a file that was fetched.
    pub fn is_own(&self, file: &File) -> bool {
        let shop = self.workspace.options.fetching.shop.as_deref();
        !file.kind.is_builtin() && shop.is_none_or(|shop| !file.path.starts_with(real(shop)))
    }
}

fn sources_under(root: &Path) -> impl Iterator<Item = PathBuf> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(root).into_iter().filter_entry(is_visible).take(SEARCH_LIMIT).flatten();
    entries
        .filter(|entry| entry.file_type().is_file() && Extension::of(entry.path()).is_some())
        .map(DirEntry::into_path)
}
