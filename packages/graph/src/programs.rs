//! All the programs of a package.

use std::path::Path;
use std::sync::Arc;

use pit_diagnostics::{Code, Diagnostic, Diagnostics};
use pit_packages::{Extension, Packages, Source, file_error, shown, text_of};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::disk::real;
use crate::graph::Graph;
use crate::load::{MAIN, load, load_in};
use crate::options::Options;

/// Loads each program under the directory `path`, in the order of their paths, or the one program that a file is.
/// No two have the same [`Graph::name`].
pub fn load_all(path: &Path, options: &Options) -> Result<Vec<Graph>, Diagnostics> {
    if !path.is_dir() {
        return Ok(vec![load(path, options)?]);
    }
    let directory = real(path)?;
    let packages = Arc::new(Packages::open(&directory, &options.fetching)?);
    let sources = packages.every_source(packages.root(), &directory)?.into_iter().filter(is_candidate);
    let mut graphs = sources.map(|source| load_in(&packages, source, options)).collect::<Result<Vec<_>, _>>()?;
    drop_underlings(&mut graphs);
    if graphs.is_empty() {
        let error = Diagnostic::new(Code::NotFound, None, "there is no program here");
        return Err(file_error(path, error.help("a program is a `.ce` file outside `tests/` and `internal/`")));
    }
    refuse_namesakes(&graphs)?;
    Ok(graphs)
}

/// A program that is reached through a symbolic link belongs to the package of the link's target.
fn is_candidate(source: &Source) -> bool {
    source.extension() == Extension::Program && !source.is_test() && !source.is_internal() && !source.is_linked()
}

/// Leaves out each program that another one starts, unless it is a `main.ce` or may start that other in turn.
fn drop_underlings(graphs: &mut Vec<Graph>) {
    let mut starts = FxHashSet::default();
    for graph in graphs.iter() {
        let programs = graph.sources().filter(|source| source.extension() == Extension::Program);
        starts.extend(programs.map(|program| (graph.root_file().to_owned(), program.file.clone())));
    }
    let one_way = starts.iter().filter(|(from, to)| !starts.contains(&(to.clone(), from.clone())));
    let underlings: FxHashSet<_> = one_way.map(|(_, to)| to.as_path()).collect();
    graphs.retain(|graph| graph.root_file().ends_with(MAIN) || !underlings.contains(graph.root_file()));
}

/// Case does not count, since some file systems ignore it.
fn refuse_namesakes(graphs: &[Graph]) -> Result<(), Diagnostics> {
    let mut owners = FxHashMap::default();
    for graph in graphs {
        let name = text_of(graph.name());
        if let Some(other) = owners.insert(name.to_lowercase(), graph.root_file()) {
            let message = format!("this program and {} would both be named `{name}`", shown(other));
            let error = Diagnostic::new(Code::Namesake, None, message).help("rename one, or link them one at a time");
            return Err(file_error(graph.root_file(), error));
        }
    }
    Ok(())
}
