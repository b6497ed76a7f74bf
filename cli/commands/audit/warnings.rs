//! When `pit check` and `pit link` look for the warnings that need the whole program.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use pit_audit::warnings::{self, Finding};
use pit_diagnostics::Diagnostics;
use pit_graph::{Graph, Options};
use pit_linker::Link;
use pit_linker::store::Entry;
use pit_packages::{Extension, Packages, Source};

use crate::terminal::Terminal;

/// A link that needs no facts of the whole program finds them only for a program of at most this many operations, where
/// that takes a few milliseconds, unless a warning would fail it.
const OPERATION_LIMIT: usize = 30_000;

/// Looks for the warnings of one link.
pub struct Lookout<'job> {
    graph: &'job Graph,
    /// Where the cache notes that there are none, so that linking an unchanged program analyses nothing.
    verdict: Option<&'job Entry>,
    is_wanted: bool,
    operation_limit: usize,
}

impl<'job> Lookout<'job> {
    pub fn new(graph: &'job Graph, verdict: Option<&'job Entry>, terminal: &Terminal) -> Self {
        let is_wanted = terminal.wants_warnings() && verdict.and_then(Entry::read).is_none();
        let operation_limit = if terminal.denies_warnings() { usize::MAX } else { OPERATION_LIMIT };
        Self { graph, verdict, is_wanted, operation_limit }
    }

    /// The link must be a release build.
    pub fn with_facts_of(&self, link: &Link<'_>) -> Diagnostics {
        self.conclude(self.is_wanted.then(|| warnings::find(self.graph, &link.spine, &link.facts)))
    }

    pub fn unaided(&self) -> Diagnostics {
        let operations = || self.graph.program().modules.iter().map(|module| module.unit.op_count()).sum::<usize>();
        self.conclude((self.is_wanted && operations() <= self.operation_limit).then(|| warnings::analyze(self.graph)))
    }

    fn conclude(&self, findings: Option<Vec<Finding>>) -> Diagnostics {
        if let Some(verdict) = self.verdict.filter(|_| findings.as_ref().is_some_and(Vec::is_empty)) {
            _ = verdict.write(b"no warnings");
        }
        warnings::render(self.graph, findings.unwrap_or_default())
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
