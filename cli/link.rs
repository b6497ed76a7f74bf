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
use pit_linker::{Companion, Link, ObjectFiles, Options, Pass, Progress, Purpose, beside, native_target};
use pit_packages::Budget;
use pit_unit_format::Program;

use crate::allocator::allow_huge_pages;
use crate::commands::audit::{budgets_for, enforce_budgets, warnings::Lookout};
use crate::failure::Failure;
use crate::guidance::GuidanceArgs;
use crate::output::{is_same_file, refuse_to_replace_input};
use crate::platform::Platform;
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
    #[command(flatten)]
    pub guidance: GuidanceArgs,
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
    pub fn ids() -> Vec<clap::Id> {
        let flags = <Self as clap::Args>::augment_args(clap::Command::default());
        flags.get_arguments().map(|flag| flag.get_id().clone()).collect()
    }

    pub fn options(&self, target: Target) -> Options {
        Options {
            check_facts: self.check_facts,
            verify: self.check_facts,
            disabled: self.disable.clone(),
            fuel: self.fuel,
            check_passes: std::env::var_os("PIT_CHECK_PASSES").is_some_and(|value| value == "1"),
            ..Options::new(target, self.release)
        }
    }

    pub fn is_given(&self) -> bool {
        self.release || self.guidance.is_given() || self.check_facts || !self.disable.is_empty() || self.fuel.is_some()
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit link --release                                   The package here, as an executable of its name
  pit link --all -o bin                                Each of its programs, in the directory bin
  pit link build/tool.pitl                             Prebuilt units, with no need of their sources
  pit link tool.ce --target aarch64-apple-darwin -o t  A signed macOS executable, from any host
  pit link --release -o dist --target universal-apple-darwin --target x86_64-unknown-linux-musl")]
pub struct LinkArgs {
    /// A .ce file, a package directory for its main.ce, or a .pitl list of units
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Link every program under the directory; -o then names a directory
    #[arg(long, conflicts_with = "report")]
    all: bool,
    #[command(flatten)]
    build: BuildArgs,
    /// The system to link for; if repeated, -o names a directory for NAME-TRIPLE of each [default: this one]
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<Platform>,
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
    let mut start = Instant::now();
    let platforms = args.platforms();
    if args.report.is_some() && platforms.iter().flat_map(|platform| platform.targets()).count() > 1 {
        return Err(Failure::Message("--report describes one image, so it takes one target".to_owned()));
    }
    let loading = &pit_graph::Options { watches_variables: args.debug_info && !args.build.release, ..loading.clone() };
    // Nothing is written until every program has loaded.
    let graphs = match args.all {
        true => pit_graph::load_all(&args.path, loading),
        false => pit_graph::load_unsaved(&args.path, loading).map(|graph| vec![graph]),
    };
    let graphs = graphs.map_err(|errors| terminal.reject(&errors))?;
    terminal.diagnostics(&pit_graph::warnings_of(&graphs));
    let mut orders = Vec::new();
    for graph in &graphs {
        for &platform in &platforms {
            let output = args.output_for(graph, (platforms.len() > 1).then_some(platform))?;
            orders.push(Order { args, graph, platform, output, warns: platform == platforms[0], terminal });
        }
    }
    if let Some(directory) = args.output.as_ref().filter(|_| args.has_several_outputs()) {
        std::fs::create_dir_all(directory).map_err(|cause| Failure::at("make", directory, cause))?;
    }
    for order in orders {
        order.fulfil(start)?;
        start = Instant::now();
    }
    std::mem::forget(graphs);
    Ok(())
}

impl LinkArgs {
    /// Each once.
    fn platforms(&self) -> Vec<Platform> {
        let is_first = |&(index, platform): &(usize, Platform)| !self.target[..index].contains(&platform);
        let named: Vec<_> = self.target.iter().copied().enumerate().filter(is_first).map(|(_, it)| it).collect();
        if named.is_empty() { vec![Platform::default()] } else { named }
    }

    fn has_several_outputs(&self) -> bool {
        self.all || self.target.iter().any(|&platform| platform != self.target[0])
    }

    /// `suffix` tells the executables of one program apart.
    fn output_for(&self, graph: &Graph, suffix: Option<Platform>) -> Result<PathBuf, Failure> {
        let directory = match &self.output {
            Some(file) if !self.has_several_outputs() => return Ok(file.clone()),
            directory => directory.as_deref().unwrap_or(Path::new("")),
        };
        let mut name = graph.name().to_owned();
        name.extend(suffix.map(|platform| OsString::from(format!("-{platform}"))));
        let output = directory.join(name);
        if output.is_dir() {
            return Err(Failure::at("write", &output, "that is a directory; choose another place with -o"));
        }
        Ok(output)
    }
}

/// One executable file to write.
struct Order<'order> {
    args: &'order LinkArgs,
    graph: &'order Graph,
    platform: Platform,
    output: PathBuf,
    /// Whether to give the whole-program warnings, which are the same for every target.
    warns: bool,
    terminal: &'order Terminal,
}

impl Order<'_> {
    /// `start` is when the work for it began, loading included.
    fn fulfil(&self, start: Instant) -> Result<(), Failure> {
        let Self { args, graph, platform, output, .. } = self;
        for path in [output].into_iter().chain(&args.report) {
            refuse_to_replace_input(graph, path)?;
        }
        if args.report.as_ref().is_some_and(|report| is_same_file(report, output)) {
            return Err(Failure::at("write", output, "the report and the executable would be one file"));
        }
        let write = |image: &[u8], companions: &[Companion]| {
            publish(output, image)?;
            // A device, such as `/dev/null`, has nothing beside it.
            Ok(publish_companions(output, if output.is_file() { companions } else { &[] })?)
        };
        if let Platform::One(target) = *platform {
            self.link(target, self.warns, start, write)?;
        } else {
            let mut slices = Vec::new();
            for target in platform.targets() {
                let (warns, start) = if slices.is_empty() { (self.warns, start) } else { (false, Instant::now()) };
                self.link(target, warns, start, |image, companions| {
                    slices.push((target.arch, image.to_vec(), companions.to_vec()));
                    Ok(())
                })?;
            }
            let (file, companions) = pit_linker::universal(&slices);
            write(&file, &companions)?;
        }
        let seconds = start.elapsed().as_secs_f64();
        self.terminal.status("Linked", format_args!("{} for {platform} in {seconds:.2} s", output.display()));
        Ok(())
    }

    /// Makes one image, or finds it in the cache, and hands it to `deliver`.
    fn link(
        &self,
        target: Target,
        warns: bool,
        start: Instant,
        deliver: impl FnOnce(&[u8], &[Companion]) -> Result<(), Failure> + Send,
    ) -> Result<(), Failure> {
        let &Self { args, graph, terminal, .. } = self;
        let load_time = start.elapsed();
        let name = self.output.file_name().unwrap_or_default().to_string_lossy();
        let mut options = args.build.guidance.guide(graph, args.build.options(target))?;
        if args.debug_info {
            options.purpose = debug_purpose(graph);
        }
        let budgets = budgets_for(graph, &options, &args.budget);
        let job = Job::new(graph, &name, options, terminal)?;

        let needs_link = args.timings || args.debug_info || args.report.is_some() || !budgets.is_empty();
        let cached = job.image_entry.as_ref().filter(|_| !needs_link).and_then(Entry::read);
        let lookout = warns.then(|| Lookout::new(graph, job.verdict_entry.as_ref(), terminal));
        if let Some(image) = cached {
            graph.save_units();
            lookout.iter().for_each(|lookout| terminal.diagnostics(&lookout.unaided()));
            terminal.refuse_warnings()?;
            return deliver(image, &[]);
        }
        let program = graph.program();
        let (link, warnings) = beside(
            || job.link(&program),
            || {
                graph.save_units();
                lookout.as_ref().filter(|_| !job.options.release).map(Lookout::unaided)
            },
        );
        let link = link?;
        if let Some(fit) = link.facts.guide.fit() {
            terminal.status("Guided", format_args!("by a profile, of which {:.0}% fits the program", 100.0 * fit));
        }
        if let Some(lookout) = lookout {
            terminal.diagnostics(&warnings.unwrap_or_else(|| lookout.with_facts_of(&link)));
        }
        terminal.refuse_warnings()?;
        enforce_budgets(Subject { graph, link: &link, options: &job.options }, &budgets)?;
        let publishing = Instant::now();
        if let Some(path) = &args.report {
            write_report(path, &link, &job.options)?;
        }
        let keep = || job.image_entry.as_ref().filter(|_| !args.debug_info).map(|entry| entry.write(&link.image.bytes));
        rayon::join(|| deliver(&link.image.bytes, &link.companions), keep).0?;
        if args.timings {
            let phases = [("load", load_time)].into_iter().chain(link.timings.iter().copied());
            for (phase, time) in phases.chain([("publish", publishing.elapsed()), ("total", start.elapsed())]) {
                write_stderr(&format!("{phase:>12} {:9.1} ms\n", time.as_secs_f64() * 1e3));
            }
        }
        if !args.has_several_outputs() && self.platform != Platform::Universal {
            // The process is about to end, and freeing a large link takes a while.
            std::mem::forget(link);
        }
        Ok(())
    }
}

/// Makes this process the program, so it returns only if the program cannot start.
pub fn execute(build: &BuildArgs, graph: &Graph, words: &[OsString], terminal: &Terminal) -> Result<(), Failure> {
    let options = build.guidance.guide(graph, build.options(native_target()))?;
    let job = Job::new(graph, "program", options, terminal)?;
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
    files: ObjectFiles,
    code_entry: Option<Entry>,
    image_entry: Option<Entry>,
    /// Present once the program is known to have no whole-program warnings.
    verdict_entry: Option<Entry>,
    shows_progress: bool,
}

impl<'job> Job<'job> {
    pub fn new(graph: &Graph, name: &'job str, options: Options, terminal: &Terminal) -> Result<Self, Failure> {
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
        let files = ObjectFiles::read(graph.libraries(), options.target)?;
        let libraries = format!("{:?}", Vec::from_iter(graph.libraries()));
        let image = [&fingerprint, &files.digest()[..], libraries.as_bytes(), signed_name.as_bytes()].concat();
        let is_c_shared = files.leave_c_shared(options.target);
        let code = [&[is_c_shared.into()], graph.root_file().as_os_str().as_encoded_bytes()].concat();
        Ok(Self {
            name,
            files,
            code_entry: entry("code", &code),
            image_entry: entry("images", &image),
            verdict_entry: entry("verdicts", &fingerprint),
            shows_progress: std::io::stderr().is_terminal() && !terminal.is_quiet() && !terminal.is_json(),
            options,
        })
    }

    pub fn link<'unit>(&'unit self, program: &'unit Program<'unit>) -> Result<Link<'unit>, Failure> {
        let bar = self.shows_progress.then(Bar::new);
        let progress: &dyn Progress = bar.as_ref().map_or(&(), |bar| bar);
        Ok(pit_linker::link(program, &self.files, self.name, &self.options, self.code_entry.as_ref(), progress)?)
    }
}

fn debug_purpose(graph: &Graph) -> Purpose {
    let modules = (0..).zip(graph.program().modules);
    Purpose::Debug(modules.map(|(index, module)| graph.file(index).unwrap_or(module.path.as_ref()).into()).collect())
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
