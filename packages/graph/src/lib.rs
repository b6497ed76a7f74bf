//! Finds, compiles and maps every unit of a program.

mod crawl;
mod cycles;
mod embed;
mod imports;
mod list;
mod pack;
mod programs;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use pit_cache::Cache;
use pit_diagnostics::{Code, Diagnostic, Diagnostics};
use pit_packages::{Extension, Fetching, Packages, Source, file_error, nearest_manifest, unreadable};
use pit_unit_format::{Module, Program};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::crawl::{File, Origin};
pub use self::embed::embedding_module;
pub use self::list::EXTENSION as LIST_EXTENSION;
use self::pack::Pack;
pub use self::programs::load_all;

#[derive(Clone)]
pub struct Options {
    /// Where compiled units are kept between runs.
    pub cache: Option<Cache>,
    pub fetching: Fetching,
}

impl Default for Options {
    /// Uses the shop.
    fn default() -> Self {
        Self { cache: Cache::in_shop(), fetching: Fetching::default() }
    }
}

impl Options {
    pub fn uncached() -> Self {
        Self { cache: None, fetching: Fetching::default() }
    }
}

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

/// The outcome of a load, with the files that it depended on, which are known even if it failed.
pub struct Traced {
    pub graph: Result<Graph, Diagnostics>,
    /// Sources and manifests.
    pub inputs: Vec<PathBuf>,
}

/// Loads the program at `path`: a source file, a unit list, or a directory that holds `main.ce`.
pub fn load(path: &Path, options: &Options) -> Result<Graph, Diagnostics> {
    load_traced(path, options).graph
}

/// [`load`], for a caller that has a better time to [save the units](Graph::save_units).
pub fn load_unsaved(path: &Path, options: &Options) -> Result<Graph, Diagnostics> {
    trace(path, options).graph
}

/// [`load`], for a caller that will watch for changes.
pub fn load_traced(path: &Path, options: &Options) -> Traced {
    let Traced { graph, inputs } = trace(path, options);
    Traced { graph: graph.inspect(Graph::save_units), inputs }
}

fn trace(path: &Path, options: &Options) -> Traced {
    let mut inputs = Vec::new();
    let graph = find_program(path).and_then(|file| {
        inputs.push(file.clone());
        if list::is_list(&file) {
            let root = list::read(&file)?;
            let packages = Arc::new(Packages::named(root.package()));
            return load_root(packages, file, Origin::Prebuilt(root), None, options, &mut inputs);
        }
        inputs.extend(nearest_manifest(directory_of(&file)));
        load_source(file, None, options, &mut inputs)
    });
    let faulty = graph.as_ref().err().into_iter().flat_map(Diagnostics::iter);
    inputs.extend(faulty.filter_map(|(file, _)| std::path::absolute(&file.name).ok()));
    inputs.sort_unstable();
    inputs.dedup();
    Traced { graph, inputs }
}

/// Loads a program whose root is `source`, as if that were the file `file_name` in `directory`.
pub fn load_synthetic(
    directory: &Path,
    file_name: &str,
    source: &str,
    options: &Options,
) -> Result<Graph, Diagnostics> {
    load_source(real(directory)?.join(file_name), Some(source.as_bytes()), options, &mut Vec::new())
        .inspect(Graph::save_units)
}

/// The errors and warnings of a `.ce` or `.cm` file, or of every source under a directory, and of all that they reach.
pub fn check(path: &Path, options: &Options) -> Diagnostics {
    if list::is_list(path) {
        return load(path, options).err().unwrap_or_default();
    }
    let checked = real(path).and_then(|path| {
        let packages = Packages::open(if path.is_dir() { &path } else { directory_of(&path) }, &options.fetching)?;
        let sources = match path.is_dir() {
            true => packages.sources(packages.root(), &path),
            false => vec![packages.root_source(path.clone())],
        };
        if sources.is_empty() {
            return Err(file_error(
                &path,
                Diagnostic::new(Code::NotFound, None, "there is no `.ce` or `.cm` file here"),
            ));
        }
        let files = crawl::crawl(&packages, &Pack::default(), sources.into_iter().map(Origin::File).collect(), None).0;
        Ok([errors(&files), warnings(&files)].into_iter().collect())
    });
    checked.unwrap_or_else(|errors| errors)
}

fn real(path: &Path) -> Result<PathBuf, Diagnostics> {
    path.canonicalize().map_err(|error| unreadable(path, &error))
}

fn directory_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

fn find_program(path: &Path) -> Result<PathBuf, Diagnostics> {
    let refuse = |message, help| Err(file_error(path, Diagnostic::new(Code::NotFound, None, message).help(help)));
    if path.is_dir() {
        let main = path.join("main.ce");
        if main.is_file() {
            real(&main)
        } else {
            refuse("this directory has no main.ce", "name the program's `.ce` file")
        }
    } else if path.extension().is_some_and(|extension| extension == "cm") && path.exists() {
        refuse("this is a module, not a program", "name a `.ce` file that uses it, or check it with `pit check`")
    } else if path.extension().is_some_and(|extension| extension == "pitu") && path.exists() {
        refuse("this is one unit, not a program", "name a `.pitl` list of units, such as `pit ninja` writes")
    } else {
        real(path)
    }
}

fn load_source(
    file: PathBuf,
    text: Option<&[u8]>,
    options: &Options,
    inputs: &mut Vec<PathBuf>,
) -> Result<Graph, Diagnostics> {
    let packages = Packages::open(directory_of(&file), &options.fetching)?;
    let root = Origin::File(packages.root_source(file.clone()));
    load_root(Arc::new(packages), file, root, text, options, inputs)
}

fn load_root(
    packages: Arc<Packages>,
    root_file: PathBuf,
    root: Origin,
    text: Option<&[u8]>,
    options: &Options,
    inputs: &mut Vec<PathBuf>,
) -> Result<Graph, Diagnostics> {
    let pack = Pack::open(options.cache.as_ref(), &root_file);
    let (files, root) = crawl::crawl(&packages, &pack, vec![root, Origin::PRELUDE], text);
    inputs.extend(files.iter().filter_map(|file| file.origin.input()));
    inputs.extend(packages.all().iter().filter_map(|package| package.manifest.clone()));
    let errors = errors(&files);
    if !errors.is_empty() {
        pack.save(&files);
        return Err(errors);
    }
    Ok(Graph { files, root, root_file, packages, unsaved: Mutex::new(Some(pack)) })
}

fn errors(files: &[File]) -> Diagnostics {
    files.iter().map(|file| file.errors.clone()).chain(cycles::find(files)).collect()
}

/// The warnings of several programs, with those of a file that they share only once.
pub fn warnings_of(graphs: &[Graph]) -> Diagnostics {
    let mut seen = FxHashSet::default();
    warnings(graphs.iter().flat_map(|graph| &graph.files).filter(|file| seen.insert(file.origin.identity())))
}

/// Fetched and built-in files are not the user's to fix, so they have none.
fn warnings<'graph>(files: impl IntoIterator<Item = &'graph File>) -> Diagnostics {
    let is_own = |file: &&File| file.origin.source().is_some_and(|source: &Source| source.package.checkout.is_none());
    let own: Vec<_> = files.into_iter().filter(is_own).collect();
    own.into_par_iter().map(File::warnings).collect::<Vec<_>>().into_iter().collect()
}

impl Graph {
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
        Program { modules: modules.collect(), prelude: prelude.expect("it is a root") as u32, root: self.root }
    }

    pub fn packages(&self) -> &Packages {
        &self.packages
    }

    pub fn warnings(&self) -> Diagnostics {
        warnings(&self.files)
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
        let holder = if is_at_top { Path::new(&package.name) } else { directory };
        holder.file_name().filter(|_| stem == "main").unwrap_or(stem)
    }

    /// Whether the file at this real path is one that the program was loaded from.
    pub fn has_input(&self, path: &Path) -> bool {
        let files = self.files.iter().filter_map(|file| file.origin.input());
        let inputs = files.chain(self.packages.consulted()).chain([self.root_file.clone()]);
        let mut namesakes = inputs.filter(|input| input.file_name() == path.file_name());
        namesakes.any(|input| input.is_file() && real(&input).is_ok_and(|real| real == path))
    }

    /// The program as a unit list, given where the unit of each source will be; nothing if it was loaded from one.
    pub fn unit_list(&self, unit_file: &mut dyn FnMut(&Source) -> String) -> Option<String> {
        list::write(&self.files, self.root, unit_file)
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

fn extension_of(starts: bool) -> Extension {
    if starts { Extension::Program } else { Extension::Module }
}
