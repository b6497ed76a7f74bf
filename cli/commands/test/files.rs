//! Finds the files that hold tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pit_diagnostics::Diagnostics;
use pit_graph::Options;
use pit_packages::{Fetching, Packages, Source};

use crate::watch::Snapshot;

const DIRECTORY: &str = "tests";

pub struct TestFile {
    pub source: Source,
    /// Its path as traces would show it.
    pub shown: String,
}

impl TestFile {
    pub fn is_module(&self) -> bool {
        is_module(&self.source.path)
    }
}

pub fn is_module(path: &str) -> bool {
    path.ends_with(".cm")
}

/// The tests of the package that `path` is in: if it is a file or under `tests`, only those at or under it. With `all`,
/// then those of each path dependency. Also gives the manifests' warnings.
pub fn find(path: &Path, all: bool, options: &Options) -> Result<(Vec<TestFile>, Diagnostics), Diagnostics> {
    let packages = open(path, &options.fetching)?;
    let picks = |path: &PathBuf| path.starts_with(packages.root().root.join(DIRECTORY)) || path.is_file();
    let chosen = path.canonicalize().ok().filter(picks);
    let mut files = sources_under(DIRECTORY, &packages, all)?;
    let is_root = |file: &TestFile| file.source.package.root == packages.root().root;
    files.retain(|file| !is_root(file) || chosen.as_ref().is_none_or(|path| file.source.file.starts_with(path)));
    Ok((files, packages.warnings()))
}

/// The sources of the same packages that are not tests.
pub fn subjects(path: &Path, all: bool, options: &Options) -> Result<Vec<TestFile>, Diagnostics> {
    let mut files = sources_under("", &open(path, &options.fetching)?, all)?;
    files.retain(|file| !file.source.is_test());
    Ok(files)
}

fn sources_under(directory: &str, packages: &Packages, all: bool) -> Result<Vec<TestFile>, Diagnostics> {
    let mut files = Vec::new();
    for package in packages.all() {
        let is_root = package.root == packages.root().root;
        if is_root || all && package.checkout.is_none() {
            let prefix = if is_root { String::new() } else { format!("{}/", package.name) };
            let sources = packages.every_source(&package, &package.root.join(directory))?.into_iter();
            files.extend(sources.map(|source| TestFile { shown: format!("{prefix}{}", source.path), source }));
        }
    }
    Ok(files)
}

/// What the packages with tests import or look for, which includes embedded files and the lock file.
pub fn imports(path: &Path, all: bool, options: &Options) -> Snapshot {
    Snapshot::of_load(options, |options| {
        let (files, _) = find(path, all, options).unwrap_or_default();
        let roots: BTreeSet<_> = files.iter().map(|file| &file.source.package.root).collect();
        roots.into_iter().for_each(|root| drop(pit_graph::check(root, options)));
    })
}

/// Every source, manifest and expected output in the package and its path dependencies.
pub fn snapshot(path: &Path, options: &Options) -> Snapshot {
    let packages = match open(path, &Fetching { offline: true, ..options.fetching.clone() }) {
        Ok(packages) => packages,
        Err(errors) => return Snapshot::of(errors.iter().map(|(file, _)| file.name.clone().into())),
    };
    let mut paths = Vec::new();
    for package in packages.all().iter().filter(|package| package.checkout.is_none()) {
        paths.extend(package.manifest.clone());
        for source in packages.sources(package, &package.root) {
            paths.extend(source.is_test().then(|| source.file.with_extension("out")));
            paths.push(source.file);
        }
    }
    Snapshot::of(paths)
}

/// Opens the package that `path` is in. With no manifest, that is the directory which holds the `tests` in the path.
fn open(path: &Path, fetching: &Fetching) -> Result<Packages, Diagnostics> {
    let real = path.canonicalize().map_err(|cause| pit_packages::unreadable(path, &cause))?;
    let directory = real.ancestors().find(|place| place.is_dir()).unwrap_or(&real);
    let packages = Packages::open(directory, fetching)?;
    let above_tests = directory.ancestors().find(|place| place.ends_with(DIRECTORY)).and_then(Path::parent);
    match above_tests.filter(|_| packages.root().manifest.is_none() && !directory.join(DIRECTORY).is_dir()) {
        Some(root) => Packages::open(root, fetching),
        None => Ok(packages),
    }
}
