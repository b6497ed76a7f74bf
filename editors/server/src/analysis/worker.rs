//! The thread that analyses the programs of the open files. It only ever starts on the newest job, and drops one that
//! has been overtaken at the end of its next phase.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};

use pit_diagnostics::{Code, Diagnostic, Diagnostics, SourceFile};
use pit_graph::{Graph, Options};
use rustc_hash::FxHashMap;

use super::roots::{self, Root};
use super::{Analysis, repair};
use crate::file::File;
use crate::workspace::{Snapshot, Workspace, real};
use crate::{spawn, survive};

/// How many times a program's errors are taken out. Each time can leave new ones, such as the uses of a lost name.
const REPAIR_LIMIT: usize = 8;

pub struct Job {
    /// Counts the jobs.
    pub number: u64,
    /// Counts the times that any file may have come, gone or changed on the disk.
    pub disk_changes: u64,
    /// The one that was last edited comes first.
    pub buffers: Vec<Arc<File>>,
}

pub enum Progress {
    /// The facts that these open files should now use.
    Facts(Vec<PathBuf>, Arc<Analysis>),
    Finished(Outcome),
}

pub struct Outcome {
    pub job: u64,
    /// For each buffer of the job, what only its whole program shows to be wrong with it.
    pub diagnostics: Vec<(Arc<File>, Vec<Diagnostic>)>,
}

pub struct Worker {
    jobs: mpsc::Sender<Job>,
    newest: Arc<AtomicU64>,
}

impl Worker {
    pub fn start(workspace: Arc<Workspace>, report: impl Fn(Progress) + Send + 'static) -> Self {
        let ((jobs, queue), newest) = (mpsc::channel::<Job>(), Arc::new(AtomicU64::new(0)));
        let worker = Self { jobs, newest: Arc::clone(&newest) };
        spawn(move || {
            let mut memory = Memory::default();
            while let Ok(job) = queue.recv() {
                let job = queue.try_iter().last().unwrap_or(job);
                let is_stale = || newest.load(Ordering::Relaxed) != job.number;
                let snapshot = Snapshot::new(&workspace, job.buffers.clone());
                // After a bug, the requests that wait for this job must still be let go.
                let outcome = survive(|| memory.run(&job, &snapshot, &is_stale, &report)).unwrap_or(Some(Vec::new()));
                if let Some(diagnostics) = outcome {
                    report(Progress::Finished(Outcome { job: job.number, diagnostics }));
                }
            }
        });
        worker
    }

    pub fn submit(&self, job: Job) {
        self.newest.store(job.number, Ordering::Relaxed);
        _ = self.jobs.send(job);
    }
}

/// What one job leaves for the next.
#[derive(Default)]
struct Memory {
    /// What the choice of roots rests on: the state of the disk, and each buffer's imports.
    layout: (u64, Vec<(PathBuf, Vec<PathBuf>)>),
    roots: FxHashMap<PathBuf, Root>,
    analyses: FxHashMap<Root, Arc<Analysis>>,
    /// The last text of each buffer with which its program compiled.
    sound: FxHashMap<PathBuf, Arc<File>>,
}

/// A program that compiles, perhaps at the cost of some of its latest text.
struct Loaded {
    graph: Graph,
    /// Those of the text as it is, if that is not what was loaded.
    errors: Diagnostics,
    is_repaired: bool,
}

impl Memory {
    /// Nothing if the job was overtaken.
    fn run(
        &mut self,
        job: &Job,
        snapshot: &Snapshot<'_>,
        is_stale: &dyn Fn() -> bool,
        report: &dyn Fn(Progress),
    ) -> Option<Vec<(Arc<File>, Vec<Diagnostic>)>> {
        self.choose_roots(job, snapshot);
        let (mut waiting, mut diagnostics) = (job.buffers.clone(), Vec::new());
        while let Some(root) = waiting.first().map(|file| self.roots[&file.path].clone()) {
            let files: Vec<_> = waiting.extract_if(.., |file| self.roots[&file.path] == root).collect();
            let Some(Loaded { graph, errors, is_repaired }) = self.load(snapshot, &root) else { continue };
            let analysis = match self.analyses.get(&root) {
                Some(earlier) if earlier.graph().fingerprint() == graph.fingerprint() => Arc::clone(earlier),
                Some(_) if is_stale() => return None,
                Some(_) => Analysis::new(graph),
                None => {
                    graph.save_units();
                    Analysis::new(graph)
                }
            };
            self.analyses.insert(root, Arc::clone(&analysis));
            report(Progress::Facts(files.iter().map(|file| file.path.clone()).collect(), Arc::clone(&analysis)));
            self.sound.extend(files.iter().filter(|it| analysis.is_of(it)).map(|it| (it.path.clone(), Arc::clone(it))));
            if is_stale() {
                return None;
            }
            for file in files {
                let cycles = errors.iter().filter(|(_, error)| error.code == Code::ImportCycle);
                let warnings = (analysis.is_of(&file) && !is_repaired).then(|| analysis.warnings().iter());
                let found = cycles.chain(warnings.into_iter().flatten());
                let found = found.filter(|(source, _)| source.text == file.text && path_of(source) == file.path);
                let found = found.map(|(_, diagnostic)| diagnostic.clone()).collect();
                diagnostics.push((file, found));
            }
        }
        Some(diagnostics)
    }

    fn choose_roots(&mut self, job: &Job, snapshot: &Snapshot<'_>) {
        let mut imports: Vec<_> = job.buffers.iter().map(|file| (file.path.clone(), snapshot.imports(file))).collect();
        imports.sort();
        let layout = (job.disk_changes, imports);
        if layout != self.layout {
            (self.roots, self.layout) = (roots::choose(snapshot), layout);
            self.analyses.retain(|root, _| self.roots.values().any(|other| other == root));
            self.sound.retain(|path, _| self.roots.contains_key(path));
        }
    }

    /// A file with errors is replaced by its last sound text, then by what the disk has, and then by a repair.
    fn load(&self, snapshot: &Snapshot<'_>, root: &Root) -> Option<Loaded> {
        let mut options = snapshot.workspace.options.clone();
        let mut substitutes = FxHashMap::default();
        for file in &snapshot.buffers {
            let texts = [snapshot.saved(&file.path), self.sound.get(&file.path).cloned(), Some(Arc::clone(file))];
            let mut texts: Vec<_> = texts.into_iter().flatten().filter(|text| !text.has_errors).collect();
            texts.dedup_by(|left, right| left.text == right.text);
            options.unsaved.insert(file.path.clone(), texts.pop().as_ref().unwrap_or(file).text.as_str().into());
            substitutes.insert(file.path.clone(), texts);
        }
        let (mut first_errors, mut is_repaired) = (None, false);
        for _ in 0..REPAIR_LIMIT {
            let errors = match load_root(snapshot, root, &options)? {
                Ok(graph) => return Some(Loaded { graph, errors: first_errors.unwrap_or_default(), is_repaired }),
                Err(errors) => errors,
            };
            let located: Vec<_> = errors.iter().filter(|(_, error)| error.code.is_error()).collect();
            for errors in located.chunk_by(|left, right| std::ptr::eq(left.0, right.0)) {
                let (source, path) = (errors[0].0, path_of(errors[0].0));
                let substitute = substitutes.get_mut(&path).and_then(Vec::pop).map(|file| file.text.clone());
                is_repaired |= substitute.is_none();
                let repair = || repair::without_errors(&source.text, errors.iter().map(|&(_, error)| error));
                options.unsaved.insert(path, substitute.unwrap_or_else(repair).into());
            }
            first_errors.get_or_insert(errors);
        }
        None
    }
}

fn load_root(snapshot: &Snapshot<'_>, root: &Root, options: &Options) -> Option<Result<Graph, Diagnostics>> {
    let (packages, source) = snapshot.source(&root.path)?.ok()?;
    if !root.needs_stand_in {
        match pit_graph::load_in(&packages, source.clone(), options) {
            Ok(graph) if graph.is_written_as_underling() => {}
            loaded => return Some(loaded),
        }
    }
    Some(pit_graph::load_stand_in(&packages, &[source], options))
}

/// Diagnostics name a file from the working directory.
fn path_of(source: &SourceFile) -> PathBuf {
    real(&std::path::absolute(&source.name).unwrap_or_else(|_| Path::new(&source.name).to_owned()))
}
