//! `pit link`, and the cached link behind `pit run`.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use pit_audit::Subject;
use pit_cache::Cache;
use pit_graph::Graph;
use pit_image::{Os, Target};
use pit_linker::publish::{publish, publish_companions, publish_data};
use pit_linker::store::Entry;
use pit_linker::{Link, Options, Pass, Progress, Purpose, beside};
use pit_packages::Budget;
use pit_unit_format::Program;

use crate::allocator::allow_huge_pages;
use crate::commands::audit::{budgets_for, enforce_budgets, warnings::Lookout};
use crate::failure::Failure;
use crate::output::is_same_file;
pub use crate::output::refuse_to_replace_source;
use crate::terminal::{Terminal, write_stderr};

const REPORT_VERSION: u32 = 1;
/// A link that is over by then shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);

/// How to build native code.
#[derive(clap::Args)]
pub struct BuildArgs {
    /// Optimize the whole program
    #[arg(long)]
    pub release: bool,
    /// Have the program test every inferred fact as it runs, and check the compiler's own work
    #[arg(long, help_heading = "Finding a compiler bug")]
    check_facts: bool,
    /// Turn these optimizations off
    #[arg(long, value_name = "PASS,...", value_delimiter = ',', help_heading = "Finding a compiler bug")]
    #[arg(value_parser = pass_parser())]
    disable: Vec<Pass>,
    /// Make only the first N optional rewrites
    #[arg(long, value_name = "N", help_heading = "Finding a compiler bug")]
    fuel: Option<u64>,
}

fn pass_parser() -> impl TypedValueParser<Value = Pass> {
    let find = |name: String| Pass::NAMES.into_iter().find(|&(other, _)| other == name).expect("it was offered").1;
    PossibleValuesParser::new(Pass::NAMES.map(|(name, _)| name)).map(find)
}

impl BuildArgs {
    pub fn options(&self, target: Option<Target>) -> Options {
        Options {
            check_facts: self.check_facts,
            verify: self.check_facts,
            disabled: self.disable.clone(),
            fuel: self.fuel,
            check_passes: std::env::var_os("PIT_CHECK_PASSES").is_some_and(|value| value == "1"),
            ..Options::new(target.unwrap_or_else(Target::host), self.release)
        }
    }

    pub fn is_given(&self) -> bool {
        self.release || self.check_facts || !self.disable.is_empty() || self.fuel.is_some()
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit link --release                                   The package here, as an executable of its name
  pit link --all -o bin                                Each of its programs, in the directory bin
  pit link build/tool.pitl                             Prebuilt units, with no need of their sources
  pit link tool.ce --target aarch64-apple-darwin -o t  A signed macOS executable, from any host")]
pub struct LinkArgs {
    /// A .ce file, a package directory for its main.ce, or a .pitl list of units
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Link every program under the directory; -o then names a directory
    #[arg(long, conflicts_with = "report")]
    all: bool,
    #[command(flatten)]
    build: BuildArgs,
    /// The system to link for [default: this one]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<Target>,
    /// Where to write the executable [default: here, named after the package or the file]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Describe files, lines and, in a quick build, variables, for debuggers and profilers
    #[arg(short = 'g', long)]
    debug_info: bool,
    /// Fail if the executable, or a part of it, is larger
    #[arg(long, value_name = "[PART=]SIZE")]
    budget: Vec<Budget>,
    /// Show how long each phase took
    #[arg(long)]
    timings: bool,
    /// Write the link's figures as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub fn link(args: &LinkArgs, loading: &pit_graph::Options, terminal: &Terminal) -> Result<(), Failure> {
    let start = Instant::now();
    let loading = &pit_graph::Options { watches_variables: args.debug_info && !args.build.release, ..loading.clone() };
    if args.all {
        return link_all(args, loading, terminal);
    }
    let graph = pit_graph::load_unsaved(&args.path, loading).map_err(|errors| terminal.reject(&errors))?;
    terminal.diagnostics(&graph.warnings());
    let output = args.output.clone().map_or_else(|| default_output(&graph, Path::new("")), Ok)?;
    link_graph(args, graph, output, start, terminal)
}

/// Writes nothing until every program has loaded.
fn link_all(args: &LinkArgs, loading: &pit_graph::Options, terminal: &Terminal) -> Result<(), Failure> {
    let mut start = Instant::now();
    let graphs = pit_graph::load_all(&args.path, loading).map_err(|errors| terminal.reject(&errors))?;
    terminal.diagnostics(&pit_graph::warnings_of(&graphs));
    let directory = args.output.as_deref().unwrap_or(Path::new(""));
    let outputs = graphs.iter().map(|graph| default_output(graph, directory)).collect::<Result<Vec<_>, _>>()?;
    std::fs::create_dir_all(directory).map_err(|cause| Failure::at("make", directory, cause))?;
    for (graph, output) in graphs.into_iter().zip(outputs) {
        link_graph(args, graph, output, start, terminal)?;
        start = Instant::now();
    }
    Ok(())
}

/// `start` is when the graph began to load.
fn link_graph(
    args: &LinkArgs,
    graph: Graph,
    output: PathBuf,
    start: Instant,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let load_time = start.elapsed();
    for path in [&output].into_iter().chain(&args.report) {
        refuse_to_replace_source(&graph, path)?;
    }
    if args.report.as_ref().is_some_and(|report| is_same_file(report, &output)) {
        return Err(Failure::at("write", &output, "the report and the executable would be one file"));
    }
    let name = output.file_name().unwrap_or_default().to_string_lossy();
    let mut options = args.build.options(args.target);
    if args.debug_info {
        options.purpose = debug_purpose(&graph);
    }
    let budgets = budgets_for(&graph, &options, &args.budget);
    let job = Job::new(&graph, &name, options, terminal);

    let needs_link = args.timings || args.debug_info || args.report.is_some() || !budgets.is_empty();
    let cached = job.image_entry.as_ref().filter(|_| !needs_link).and_then(Entry::read);
    let lookout = Lookout::new(&graph, job.verdict_entry.as_ref(), terminal);
    if let Some(image) = cached {
        graph.save_units();
        terminal.diagnostics(&lookout.unaided());
        terminal.refuse_warnings()?;
        publish(&output, image)?;
    } else {
        let program = graph.program();
        let (link, warnings) = beside(
            || job.link(&program),
            || {
                graph.save_units();
                (!job.options.release).then(|| lookout.unaided())
            },
        );
        let link = link?;
        terminal.diagnostics(&warnings.unwrap_or_else(|| lookout.with_facts_of(&link)));
        terminal.refuse_warnings()?;
        enforce_budgets(Subject { graph: &graph, link: &link, options: &job.options }, &budgets)?;
        let publishing = Instant::now();
        if let Some(path) = &args.report {
            write_report(path, &link, &job.options)?;
        }
        let keep = || job.image_entry.as_ref().filter(|_| !args.debug_info).map(|entry| entry.write(&link.image.bytes));
        rayon::join(|| publish(&output, &link.image.bytes), keep).0?;
        // A device, such as `/dev/null`, has nothing beside it.
        if output.is_file() {
            publish_companions(&output, &link.companions)?;
        }
        if args.timings {
            let phases = [("load", load_time)].into_iter().chain(link.timings.iter().copied());
            for (phase, time) in phases.chain([("publish", publishing.elapsed()), ("total", start.elapsed())]) {
                write_stderr(&format!("{phase:>12} {:9.1} ms\n", time.as_secs_f64() * 1e3));
            }
        }
        if !args.all {
            // The process is about to end, and freeing a large link takes a while.
            std::mem::forget(link);
        }
    }
    terminal.status(
        "Linked",
        format_args!("{} for {} in {:.2} s", output.display(), job.options.target, start.elapsed().as_secs_f64()),
    );
    std::mem::forget(graph);
    Ok(())
}

/// Makes this process the program, so it returns only if the program cannot start.
pub fn execute(build: &BuildArgs, graph: &Graph, words: &[OsString], terminal: &Terminal) -> Result<(), Failure> {
    let job = Job::new(graph, "program", build.options(None), terminal);
    let Some(entry) = &job.image_entry else {
        return Err(Failure::Message(
            "there is no home directory to keep the program in: set PIT_SHOP, or use --vm".into(),
        ));
    };
    let start = || {
        allow_huge_pages();
        std::process::Command::new(entry.path()).arg0(graph.root_file()).args(words).exec()
    };
    if entry.read().is_some() {
        // An image that has just been evicted, or has lost its mode, is made again like a missing one.
        _ = start();
    }
    let program = graph.program();
    let link = job.link(&program)?;
    entry.write(&link.image.bytes).map_err(|cause| Failure::at("write", &entry.path(), cause))?;
    Err(Failure::at("run", &entry.path(), start()))
}

/// One program to link, and where the cache keeps its parts.
pub struct Job<'job> {
    name: &'job str,
    options: Options,
    code_entry: Option<Entry>,
    image_entry: Option<Entry>,
    /// Present once the program is known to have no whole-program warnings.
    verdict_entry: Option<Entry>,
    shows_progress: bool,
}

impl<'job> Job<'job> {
    pub fn new(graph: &Graph, name: &'job str, options: Options, terminal: &Terminal) -> Self {
        let entry = |kind: &'static str, subject: &[u8]| {
            // Any rebuild of this executable may change what it generates, whatever its version says.
            let pit = std::env::current_exe().and_then(std::fs::metadata).ok()?;
            let build = (env!("CARGO_PKG_VERSION"), pit.ino(), pit.size(), pit.mtime(), pit.mtime_nsec());
            let key = blake3::Hasher::new()
                .update(format!("{kind} {build:?} {options:?}").as_bytes())
                .update(subject)
                .finalize();
            Some(Entry::new(Cache::in_shop()?, kind, key.into()))
        };
        let signed_name = if options.target.os == Os::Darwin { name } else { "" };
        let fingerprint = graph.fingerprint();
        Self {
            name,
            code_entry: entry("code", graph.root_file().as_os_str().as_encoded_bytes()),
            image_entry: entry("images", &[&fingerprint, signed_name.as_bytes()].concat()),
            verdict_entry: entry("verdicts", &fingerprint),
            shows_progress: std::io::stderr().is_terminal() && !terminal.is_quiet() && !terminal.is_json(),
            options,
        }
    }

    pub fn link<'unit>(&'unit self, program: &'unit Program<'unit>) -> Result<Link<'unit>, Failure> {
        let bar = self.shows_progress.then(Bar::new);
        let progress: &dyn Progress = bar.as_ref().map_or(&(), |bar| bar);
        Ok(pit_linker::link(program, self.name, &self.options, self.code_entry.as_ref(), progress)?)
    }
}

fn debug_purpose(graph: &Graph) -> Purpose {
    let modules = (0..).zip(graph.program().modules);
    Purpose::Debug(modules.map(|(index, module)| graph.file(index).unwrap_or(module.path.as_ref()).into()).collect())
}

fn default_output(graph: &Graph, directory: &Path) -> Result<PathBuf, Failure> {
    let output = directory.join(graph.name());
    if output.is_dir() {
        return Err(Failure::at("write", &output, "that is a directory; choose another place with -o"));
    }
    Ok(output)
}

fn write_report(path: &Path, link: &Link<'_>, options: &Options) -> Result<(), Failure> {
    #[derive(serde::Serialize)]
    struct Document {
        version: u32,
        target: &'static str,
        release: bool,
        #[serde(flatten)]
        figures: pit_linker::Report,
    }
    let document = Document {
        version: REPORT_VERSION,
        target: options.target.triple(),
        release: options.release,
        figures: link.report,
    };
    Ok(publish_data(path, (serde_json::to_string_pretty(&document)? + "\n").as_bytes())?)
}

/// A progress bar that appears once a link has taken a while, and leaves nothing behind.
struct Bar(ProgressBar);

impl Bar {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:>12} [{bar:30}] {elapsed}").expect("the template is valid");
        Self(
            ProgressBar::hidden()
                .with_style(style.progress_chars("=> "))
                .with_finish(indicatif::ProgressFinish::AndClear),
        )
    }

    fn show_if_slow(&self) {
        if self.0.is_hidden() && self.0.elapsed() > PROGRESS_DELAY {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
}

impl Progress for Bar {
    fn begin(&self, phase: &'static str) {
        self.show_if_slow();
        self.expect(0);
        self.0.set_message(phase);
    }

    fn expect(&self, steps: usize) {
        self.0.update(|state| {
            state.set_len(steps as u64);
            state.set_pos(0);
        });
    }

    fn advance(&self) {
        self.show_if_slow();
        self.0.inc(1);
    }
}
