//! Which programs `pit check` analyses for the warnings that need a whole one.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pit_audit::warnings::{self, Finding};
use pit_diagnostics::Diagnostics;
use pit_graph::{Graph, Options};
use pit_packages::{Extension, Packages, Source};
use pit_unit_format::Position;

/// For the sources at or under `path`, which have no errors. Each program is analysed, and then the modules that none
/// of them uses.
pub fn warnings(path: &Path, options: &Options) -> Result<Diagnostics, Diagnostics> {
    let path = path.canonicalize().map_err(|error| pit_packages::unreadable(path, &error))?;
    let directory = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let packages = Arc::new(Packages::open(directory, &options.fetching)?);
    let sources =
        if path.is_dir() { packages.sources(packages.root(), &path) } else { vec![packages.root_source(path)] };
    let (programs, mut modules): (Vec<Source>, _) =
        sources.into_iter().partition(|it| it.extension() == Extension::Program);

    let package = Package { packages: &packages, options, underlings: OnceCell::new() };
    let mut survey = Survey::default();
    for program in programs {
        let graph = match program.is_test() {
            true => pit_graph::load_test(&packages.root().root, &program.file, options)?,
            false => pit_graph::load(&program.file, options)?,
        };
        let findings = warnings::analyze(&graph);
        if findings.is_empty() || !package.may_be_underling(&graph) {
            survey.add(&graph, findings);
        } else if let Some(graph) = package.stand_in(&[program]) {
            survey.add(&graph, warnings::analyze(&graph));
        }
    }
    modules.retain(|module| !survey.files.contains(&module.file));
    // One file that no path can name must not hide the others.
    let one_by_one = || modules.chunks(1).filter_map(|module| package.stand_in(module)).collect();
    for graph in package.stand_in(&modules).map_or_else(one_by_one, |graph| vec![graph]) {
        survey.add(&graph, warnings::analyze(&graph));
    }
    Ok(survey.warnings)
}

struct Package<'check> {
    packages: &'check Arc<Packages>,
    options: &'check Options,
    /// The programs that any of its files starts.
    underlings: OnceCell<HashSet<PathBuf>>,
}

impl Package<'_> {
    /// Whether a program may be for another to start, so that its `args` need not be texts.
    fn may_be_underling(&self, graph: &Graph) -> bool {
        let file = graph.root_file();
        graph.is_written_as_underling()
            || !file.ends_with("main.ce") && self.underlings.get_or_init(|| self.find_underlings()).contains(file)
    }

    fn find_underlings(&self) -> HashSet<PathBuf> {
        let root = self.packages.root();
        let may_start = |source: &Source| std::fs::read_to_string(&source.file).is_ok_and(|it| it.contains("$start"));
        let starters = self.packages.sources(root, &root.root).into_iter().filter(may_start);
        let mut underlings = HashSet::new();
        for graph in starters.filter_map(|starter| self.stand_in(&[starter])) {
            let program = graph.program();
            let modules = (0..).zip(&program.modules).filter(|&(index, _)| index != program.root);
            let imports = modules.flat_map(|(_, module)| module.unit.imports().zip(module.imports));
            let started = imports.filter(|(import, _)| import.starts).filter_map(|(_, &module)| graph.file(module));
            underlings.extend(started.map(Path::to_owned));
        }
        underlings
    }

    /// Some files, such as those behind a link that leaves the package, are sound though no path can name them.
    fn stand_in(&self, sources: &[Source]) -> Option<Graph> {
        let load = || pit_graph::load_stand_in(self.packages, sources, self.options).inspect(Graph::save_units).ok();
        (!sources.is_empty()).then(load)?
    }
}

/// The warnings of several programs, each once.
#[derive(Default)]
struct Survey {
    files: HashSet<PathBuf>,
    reported: HashSet<(PathBuf, Position)>,
    warnings: Diagnostics,
}

impl Survey {
    fn add(&mut self, graph: &Graph, mut findings: Vec<Finding>) {
        let file = |module| graph.file(module).map(Path::to_owned);
        self.files.extend((0..graph.program().modules.len() as u32).filter_map(file));
        findings.retain(|it| file(it.module).is_some_and(|file| self.reported.insert((file, it.position))));
        self.warnings.append(warnings::render(graph, findings));
    }
}
