//! Chooses the program whose facts an open file gets.

use std::path::{Path, PathBuf};

use pit_frontend::Kind;
use rustc_hash::FxHashMap;

use crate::imports::Imports;
use crate::workspace::Snapshot;

/// A source from which all of a program is reached.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Root {
    pub path: PathBuf,
    /// It is a module, or a program that only another would start.
    pub needs_stand_in: bool,
}

/// For each buffer, the nearest `main.ce` that reaches it; failing that another program, a test, or a module that no
/// other uses.
pub fn choose(snapshot: &Snapshot<'_>) -> FxHashMap<PathBuf, Root> {
    let imports = Imports::of(snapshot);
    let is_module = |path: &Path| snapshot.file(path).is_some_and(|file| file.kind == Kind::Module);
    let is_inner = |path: &Path| !path.ends_with("main.ce") && imports.is_imported(path);
    let rank = |path: &&Path| {
        let is_test = snapshot.source(path).and_then(Result::ok).is_some_and(|(_, it)| it.is_test());
        (is_inner(path), is_module(path), is_test, !path.ends_with("main.ce"))
    };
    let root_of = |start: &Path| {
        let path = imports.ancestors([start]).into_iter().min_by_key(rank).unwrap_or(start);
        Root { path: path.to_owned(), needs_stand_in: is_module(path) || is_inner(path) }
    };
    snapshot.buffers.iter().map(|file| (file.path.clone(), root_of(&file.path))).collect()
}
