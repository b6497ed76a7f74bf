//! From a path to a program, or to its errors.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pit_diagnostics::{Code, Diagnostic, Diagnostics};
use pit_frontend::Extras;
use pit_packages::{Packages, Source, file_error, nearest_manifest};

use crate::crawl::crawl;
use crate::disk::{directory_of, real};
use crate::file::{File, warnings};
use crate::graph::Graph;
use crate::imports::Resolver;
use crate::options::Options;
use crate::origin::Origin;
use crate::pack::Pack;
use crate::{c, cycles, list};

/// The program of a directory.
pub const MAIN: &str = "main.ce";

/// Loads the program at `path`: a source file, a unit list, or a directory that holds `main.ce`.
pub fn load(path: &Path, options: &Options) -> Result<Graph, Diagnostics> {
    load_unsaved(path, options).inspect(Graph::save_units)
}

/// [`load`], for a caller that has a better time to [save the units](Graph::save_units).
pub fn load_unsaved(path: &Path, options: &Options) -> Result<Graph, Diagnostics> {
    options.fetching.observer.note(path);
    options.fetching.observer.note_in(path, MAIN);
    let file = find_program(path)?;
    if !list::is_list(&file) {
        return load_source(file, None, options);
    }
    if !options.channels.is_empty() {
        let error =
            Diagnostic::new(Code::Prebuilt, None, "these units are compiled, so no log channel can be turned on");
        return Err(file_error(path, error.help("give `--log` to `pit compile` or `pit ninja`")));
    }
    let root = list::read(&file)?;
    let packages = Arc::new(Packages::named(root.package(), root.budgets()));
    load_root(packages, file, Origin::Prebuilt(root), None, options)
}

/// Loads a program whose root is `source`, as if that were the file `file_name` in `directory`.
pub fn load_synthetic(
    directory: &Path,
    file_name: &str,
    source: &str,
    options: &Options,
) -> Result<Graph, Diagnostics> {
    load_source(real(directory)?.join(file_name), Some(source.as_bytes()), options).inspect(Graph::save_units)
}

/// Loads a test program of the package at `root`, to which it belongs even if there is no manifest to say so.
/// A test that does not load there may be whole by itself, as [`load`] takes it. Neither path may have a
/// symbolic link in it.
pub fn load_test(root: &Path, file: &Path, options: &Options) -> Result<Graph, Diagnostics> {
    if nearest_manifest(directory_of(file)).is_some() || !file.starts_with(root) {
        return load(file, options);
    }
    let packages = Arc::new(Packages::open(root, &options.fetching)?);
    let member = load_in(&packages, packages.root_source(file.to_owned()), options).inspect(Graph::save_units);
    member.or_else(|errors| load(file, options).map_err(|_| errors))
}

/// Loads a program of a package that is already open. It saves no unit.
pub fn load_in(packages: &Arc<Packages>, program: Source, options: &Options) -> Result<Graph, Diagnostics> {
    load_root(Arc::clone(packages), program.file.clone(), Origin::File(program), None, options)
}

/// The errors and warnings of a source that has this text. Its imports are looked for, but not read.
pub fn check_alone(packages: &Packages, source: Source, text: &str) -> Diagnostics {
    let mut file = File { text: text.as_bytes().to_vec().into(), ..File::new(Origin::File(source)) };
    let own = file.compile(Extras::default()).map_or_else(|errors| errors, |()| file.warnings());
    [own, Resolver::new(packages).resolve_all(&file).1].into_iter().collect()
}

/// The errors and warnings of a `.ce` or `.cm` file, or of every source under a directory, and of all that they reach.
pub fn check(path: &Path, options: &Options) -> Diagnostics {
    if list::is_list(path) {
        return load(path, options).err().unwrap_or_default();
    }
    let checked = real(path).and_then(|path| {
        let packages = Packages::open(if path.is_dir() { &path } else { directory_of(&path) }, &options.fetching)?;
        let sources = match path.is_dir() {
            true => packages.every_source(packages.root(), &path)?,
            false => vec![packages.root_source(path.clone())],
        };
        if sources.is_empty() {
            return Err(file_error(
                &path,
                Diagnostic::new(Code::NotFound, None, "there is no `.ce` or `.cm` file here"),
            ));
        }
        let files =
            crawl(&packages, &Pack::default(), sources.into_iter().map(Origin::File).collect(), None, options).0;
        Ok([packages.warnings(), errors(&files), warnings(&files)].into_iter().collect())
    });
    checked.unwrap_or_else(|errors| errors)
}

fn find_program(path: &Path) -> Result<PathBuf, Diagnostics> {
    let refuse = |message, help| Err(file_error(path, Diagnostic::new(Code::NotFound, None, message).help(help)));
    if path.is_dir() {
        let main = path.join(MAIN);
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

fn load_source(file: PathBuf, text: Option<&[u8]>, options: &Options) -> Result<Graph, Diagnostics> {
    let packages = Packages::open(directory_of(&file), &options.fetching)?;
    let root = Origin::File(packages.root_source(file.clone()));
    load_root(Arc::new(packages), file, root, text, options)
}

pub fn load_root(
    packages: Arc<Packages>,
    root_file: PathBuf,
    root: Origin,
    text: Option<&[u8]>,
    options: &Options,
) -> Result<Graph, Diagnostics> {
    let pack = Pack::open(options.cache.as_ref(), &root_file);
    let (files, root) = crawl(&packages, &pack, vec![root, Origin::PRELUDE], text, options);
    let errors: Diagnostics = [errors(&files), c::namesakes(&files)].into_iter().collect();
    if !errors.is_empty() {
        pack.save(&files);
        // An unknown key may be why an import is not found.
        return Err([packages.warnings(), errors].into_iter().collect());
    }
    Ok(Graph::new(files, root, root_file, packages, pack))
}

fn errors(files: &[File]) -> Diagnostics {
    files.iter().map(|file| file.errors.clone()).chain(cycles::find(files)).collect()
}
