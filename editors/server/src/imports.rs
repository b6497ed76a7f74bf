//! Which of the workspace's sources use or start which.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::workspace::Snapshot;

type Edges = FxHashMap<PathBuf, Vec<PathBuf>>;

#[derive(Default)]
pub struct Imports {
    imported: Edges,
    importers: Edges,
}

impl Imports {
    pub fn of(snapshot: &Snapshot<'_>) -> Self {
        let mut imports = Self::default();
        for file in snapshot.sources() {
            let imported = snapshot.imports(&file);
            imported.iter().for_each(|path| imports.importers.entry(path.clone()).or_default().push(file.path.clone()));
            imports.imported.insert(file.path.clone(), imported);
        }
        imports
    }

    pub fn is_imported(&self, path: &Path) -> bool {
        self.importers.contains_key(path)
    }

    /// These files and all that reach them, the nearest first.
    pub fn ancestors<'path>(&'path self, files: impl IntoIterator<Item = &'path Path>) -> Vec<&'path Path> {
        reach(&self.importers, files)
    }

    /// These files and all that they reach.
    pub fn descendants<'path>(&'path self, files: impl IntoIterator<Item = &'path Path>) -> Vec<&'path Path> {
        reach(&self.imported, files)
    }
}

fn reach<'path>(edges: &'path Edges, files: impl IntoIterator<Item = &'path Path>) -> Vec<&'path Path> {
    let (mut seen, mut next) = (FxHashSet::default(), 0);
    let mut reached: Vec<_> = files.into_iter().filter(|&path| seen.insert(path)).collect();
    while let Some(&path) = reached.get(next) {
        reached.extend(edges.get(path).into_iter().flatten().map(PathBuf::as_path).filter(|&path| seen.insert(path)));
        next += 1;
    }
    reached
}
