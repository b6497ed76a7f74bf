//! When `pit check` and `pit link` look for the warnings that need the whole program.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use pit_audit::warnings::{self, Finding};
use pit_diagnostics::Diagnostics;
use pit_graph::{Graph, Options};
use pit_linker::Link;
use pit_packages::{Extension, Packages, Source};

/// A link that needs no facts of the whole program finds them only for a program of at most this many operations, where
/// that takes a few milliseconds.
const OPERATION_LIMIT: usize = 30_000;

/// For a link that has the whole program's facts.
pub fn of_release(graph: &Graph, link: &Link<'_>) -> Diagnostics {
    warnings::render(graph, warnings::find(graph, &link.spine, &link.facts))
}

/// For any other link.
pub fn if_cheap(graph: &Graph) -> Diagnostics {
    let operations: usize = graph.program().modules.iter().map(|module| module.unit.op_count()).sum();
    if operations <= OPERATION_LIMIT {
        warnings::render(graph, warnings::analyze(graph))
    } else {
        Diagnostics::default()
    }
}

/// For the sources at or under `path`, which have no errors. Each program is analysed, and then the modules that none
/// of them uses.
pub fn of_sources(path: &Path, options: &Options) -> Result<Diagnostics, Diagnostics> {
    let path = path.canonicalize().map_err(|error| pit_packages::unreadable(path, &error))?;
    let directory = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let packages = Packages::open(directory, &options.fetching)?;
    let sources =
        if path.is_dir() { packages.sources(packages.root(), &path) } else { vec![packages.root_source(path)] };
    let (programs, mut modules): (Vec<Source>, _) =
        sources.into_iter().partition(|it| it.extension() == Extension::Program);

    let mut survey = Survey::default();
    for program in programs {
        survey.add(&pit_graph::load(&program.file, options)?, |_| true);
    }
    modules.retain(|module| !survey.files.contains(&module.file));
    if !modules.is_empty() {
        let import =
            |(index, module): (usize, &Source)| format!("def _{index} = use({})\n", serde_json::json!(module.path));
        let text: String = modules.iter().enumerate().map(import).collect();
        // Some files, such as those behind a link that leaves the package, are sound though no `use` can name them.
        if let Ok(graph) = pit_graph::load_synthetic(&packages.root().root, "<check>.ce", &text, options) {
            survey.add(&graph, Finding::holds_for_any_program);
        }
    }
    Ok(survey.warnings)
}

/// The warnings of several programs, each once.
#[derive(Default)]
struct Survey {
    files: HashSet<PathBuf>,
    reported: HashSet<(PathBuf, pit_unit_format::Position)>,
    warnings: Diagnostics,
}

impl Survey {
    fn add(&mut self, graph: &Graph, is_wanted: fn(&Finding) -> bool) {
        let file = |module| graph.file(module).map(Path::to_owned);
        self.files.extend((0..graph.program().modules.len() as u32).filter_map(file));
        let mut findings = warnings::analyze(graph);
        findings.retain(|it| {
            is_wanted(it) && file(it.module).is_some_and(|file| self.reported.insert((file, it.position)))
        });
        self.warnings.append(warnings::render(graph, findings));
    }
}
