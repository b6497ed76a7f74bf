//! A program that has loaded.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use pit_diagnostics::Diagnostics;
use pit_packages::{Packages, Source, text_of};
use pit_unit_format::{Library, Module, Program};
use rustc_hash::FxHashSet;

use crate::disk::{directory_of, real};
use crate::file::{File, warnings};
use crate::list;
use crate::pack::Pack;

/// A closed program: the root, all that it reaches, and the prelude. Modules are ordered by package and path, with the
/// built-in ones first.
pub struct Graph {
    files: Vec<File>,
    root: u32,
    root_file: PathBuf,
    packages: Arc<Packages>,
    /// Present until the units are saved.
    unsaved: Mutex<Option<Pack>>,
}

/// The warnings of several programs of one package, with those of a file that they share only once.
pub fn warnings_of(graphs: &[Graph]) -> Diagnostics {
    let mut seen = FxHashSet::default();
    let files = graphs.iter().flat_map(|graph| &graph.files).filter(|file| seen.insert(file.origin.identity()));
    graphs.iter().take(1).map(|graph| graph.packages.warnings()).chain([warnings(files)]).collect()
}

impl Graph {
    pub(crate) fn new(files: Vec<File>, root: u32, root_file: PathBuf, packages: Arc<Packages>, pack: Pack) -> Self {
        Self { files, root, root_file, packages, unsaved: Mutex::new(Some(pack)) }
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.files.iter().filter_map(|file| file.origin.source())
    }

    /// Puts the units in the cache, unless that has been done.
    pub fn save_units(&self) {
        if let Some(pack) = self.unsaved.lock().expect("no task panicked").take() {
            pack.save(&self.files);
        }
    }

    pub fn program(&self) -> Program<'_> {
        let modules = self.files.iter().map(|file| Module {
            unit: file.unit.as_ref().expect("a graph has no errors").view(),
            package: file.origin.package_name(),
            path: &file.path,
            imports: &file.imports,
        });
        let prelude = self.files.iter().position(|file| file.origin.kind() == pit_frontend::Kind::Prelude);
        let (prelude, libraries) = (prelude.expect("it is a root") as u32, self.libraries().collect());
        Program { modules: modules.collect(), prelude, root: self.root, libraries }
    }

    /// The C libraries that it uses.
    pub fn libraries(&self) -> impl Iterator<Item = &Library> {
        self.files.iter().filter_map(|file| file.library.as_ref())
    }

    pub fn packages(&self) -> &Packages {
        &self.packages
    }

    pub fn warnings(&self) -> Diagnostics {
        [self.packages.warnings(), warnings(&self.files)].into_iter().collect()
    }

    /// A hash of all that shapes the program, down to the positions in its traces. It does not depend on where the
    /// program is.
    pub fn fingerprint(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.root.to_le_bytes());
        for file in &self.files {
            let imports = bytemuck::cast_slice(&file.imports);
            for part in [&file.key, file.origin.package_name().as_bytes(), file.path.as_bytes(), imports] {
                hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
            }
        }
        // A library's functions are in its module, and what its archives hold is for the linker to add.
        for Library { linux, macos, archives, .. } in self.libraries() {
            let names = |paths: &Vec<PathBuf>| Vec::from_iter(paths.iter().map(|it| it.file_name().map(text_of)));
            let archives = Vec::from_iter(archives.iter().map(|(triple, paths)| (triple, names(paths))));
            hasher.update(serde_json::json!([linux, macos, archives]).to_string().as_bytes());
        }
        hasher.finalize().into()
    }

    /// Where a module's source is; nothing for a built-in, prebuilt or embedded one.
    pub fn file(&self, module: u32) -> Option<&Path> {
        let source = self.files[module as usize].origin.source()?;
        source.embedding.is_none().then_some(&source.file)
    }

    /// The root program's source, or the unit list.
    pub fn root_file(&self) -> &Path {
        &self.root_file
    }

    /// What its executable is called: after its file, or for a `main.ce`, after the package or subdirectory that has it.
    pub fn name(&self) -> &OsStr {
        let (stem, package) = (self.root_file.file_stem().unwrap_or_default(), self.packages.root());
        let directory = directory_of(&self.root_file);
        let is_at_top = directory == package.root || list::is_list(&self.root_file);
        // A directory's own name keeps the bytes that are not UTF-8.
        let is_named_after_it = directory.file_name().is_some_and(|name| text_of(name) == package.name);
        let holder = if is_at_top && !is_named_after_it { Path::new(&package.name) } else { directory };
        holder.file_name().filter(|_| stem == "main").unwrap_or(stem)
    }

    /// Whether the file at this real path is one that the program was loaded from.
    pub fn has_input(&self, path: &Path) -> bool {
        let files = self.files.iter().filter_map(|file| file.origin.input());
        let archives = self.libraries().flat_map(|library| library.archives.values().flatten().cloned());
        let inputs = files.chain(archives).chain(self.packages.consulted()).chain([self.root_file.clone()]);
        let mut namesakes = inputs.filter(|input| input.file_name() == path.file_name());
        namesakes.any(|input| input.is_file() && real(&input).is_ok_and(|real| real == path))
    }

    /// The program as a unit list, given where the unit of each source will be; nothing if it was loaded from one.
    pub fn unit_list(&self, unit_file: &mut dyn FnMut(&Source) -> String) -> Option<String> {
        let name = |(index, file): (usize, &File)| match &file.library {
            Some(library) => Some(format!("{}{}#{index}", pit_c::PREFIX, library.name)),
            None => file.origin.source().map(&mut *unit_file),
        };
        let names: Vec<_> = self.files.iter().enumerate().map(name).collect();
        let entry = |(file, name): (&File, &Option<String>)| {
            let imports = |starts| {
                let requests = file.requests().zip(&file.imports).filter(|(import, _)| import.starts == starts);
                requests
                    .filter_map(|(import, &to)| Some((import.path.to_owned(), names[to as usize].clone()?)))
                    .collect()
            };
            let (package, path) = (file.origin.package_name().to_owned(), file.path.clone());
            let c = file.origin.library().map(|(library, _)| library.table().clone());
            Some(list::Entry { file: name.clone()?, package, path, uses: imports(false), starts: imports(true), c })
        };
        let units = self.files.iter().zip(&names).filter_map(entry).collect();
        Some(list::write(names[self.root as usize].clone()?, units, &self.packages.root().budgets))
    }

    /// The text that a module was compiled from; empty for a prebuilt one.
    pub fn source(&self, module: u32) -> &str {
        str::from_utf8(&self.files[module as usize].text).expect("it compiled")
    }

    /// How many of its units came from the cache.
    pub fn cached_units(&self) -> usize {
        self.files.iter().filter(|file| file.was_cached).count()
    }
}
