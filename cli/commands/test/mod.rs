//! `pit test`.
//!
//! Each file runs in a process of its own: this same command, told which file to be. So a file that does not compile,
//! never ends or ends its process spoils no other.

mod coverage;
mod driver;
mod files;
mod process;
mod report;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, io, thread};

use pit_graph::Options;
use pit_linker::publish::publish_data;

use self::coverage::Counters;
use self::files::TestFile;
use self::process::Finished;
use self::report::{Report, Verdict};
use crate::backend::Backend;
use crate::failure::Failure;
use crate::guidance;
use crate::output::names_source;
use crate::terminal::Terminal;
use crate::{cli, watch};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit test                    The tests of the package here
  pit test --vm --watch       Again each time a source is saved
  pit test --filter parse     Those with `parse` in their name or their file's
  pit test --coverage         Also show which lines they run
  pit test --shuffle 7        With actors taking their turns in another order
  pit test --all --json       With those of every path dependency, as JSON")]
pub struct TestArgs {
    #[command(flatten)]
    backend: Backend,
    /// A package directory, or a file or directory under its tests/
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Run only the tests whose name or file's path holds this text
    #[arg(short, long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    /// Also run the tests of every path dependency
    #[arg(long)]
    all: bool,
    /// How long one file may take, building included
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Print the results as one JSON document
    #[arg(long)]
    json: bool,
    /// Show which lines of the package the tests run
    #[arg(long)]
    coverage: bool,
    /// Also write that coverage to a file, in the format of lcov
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Have actors take their turns in a random order, which the same seed repeats
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
    /// Run them again whenever a source changes
    #[arg(long)]
    watch: bool,
    /// Be the process of one file: a program's path, or a module's from the working directory, its package's root.
    #[arg(long, hide = true)]
    be_file: Option<PathBuf>,
}

impl TestArgs {
    fn wants_coverage(&self) -> bool {
        self.coverage || self.lcov.is_some()
    }
}

fn seconds(word: &str) -> Result<Duration, &'static str> {
    const MOST: f64 = 1e9;
    let seconds = word.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= MOST);
    seconds.map(Duration::from_secs_f64).ok_or("it must be a number of seconds above 0, and at most 1e9")
}

pub fn test(args: &TestArgs, options: &Options, terminal: &Terminal) -> Result<(), Failure> {
    if let Some(path) = &args.be_file {
        return be_file(path, args, options, terminal);
    }
    if !args.watch {
        return run_all(args, options, terminal);
    }
    loop {
        let look = || files::snapshot(&args.path, options);
        let (imports, sources) = (files::imports(&args.path, args.all, options), look());
        if let Err(Failure::Message(message)) = run_all(args, options, terminal) {
            terminal.error(&message);
        }
        terminal.status("Waiting", "for a change");
        watch::wait_until(|| imports.is_stale() || look() != sources);
    }
}

fn be_file(path: &Path, args: &TestArgs, options: &Options, terminal: &Terminal) -> Result<(), Failure> {
    let counted = args.wants_coverage().then(coverage::read_plan).transpose()?.into_iter().flatten().collect();
    let options = &Options { counted, ..options.clone() };
    let graph = if let Some(path) = path.to_str().filter(|path| files::is_module(path)) {
        let filter = if path.contains(&args.filter) { "" } else { &args.filter };
        pit_graph::load_synthetic(&env::current_dir()?, driver::FILE_NAME, &driver::source(path, filter), options)
    } else {
        pit_graph::load_test(&env::current_dir()?, path, options)
    };
    args.backend.execute(graph.map_err(|errors| terminal.reject(&errors))?, &[], terminal)
}

/// Runs several files at a time, and reports them in order.
fn run_all(args: &TestArgs, options: &Options, terminal: &Terminal) -> Result<(), Failure> {
    let (mut files, warnings) =
        files::find(&args.path, args.all, options).map_err(|errors| terminal.reject(&errors))?;
    terminal.diagnostics(&warnings);
    // Only running a module can tell the names of its tests.
    files.retain(|file| file.is_module() || file.source.path.contains(&args.filter));
    let counters = args.wants_coverage().then(|| make_counters(args, options, terminal)).transpose()?;

    let (senders, receivers): (Vec<_>, Vec<_>) = files.iter().map(|_| mpsc::channel()).unzip();
    let next = AtomicUsize::new(0);
    let work = || {
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && let Some(file) = files.get(index)
            && senders[index].send(run_file(file, args, counters.as_ref())).is_ok()
        {}
    };
    let report = thread::scope(|scope| {
        (0..rayon::current_num_threads().min(files.len())).for_each(|_| drop(scope.spawn(work)));
        let mut report = Report::new(terminal, args.json || terminal.is_json());
        for (file, receiver) in files.iter().zip(receivers) {
            let verdicts = receiver.recv()?.map_err(|cause| Failure::at("run", &file.source.file, cause))?;
            verdicts.into_iter().try_for_each(|verdict| report.add(file, verdict))?;
        }
        Ok::<_, Failure>(report)
    })?;
    let coverage = counters.map(Counters::read).transpose()?;
    if let Some((path, coverage)) = args.lcov.as_ref().zip(coverage.as_ref()) {
        publish_data(path, coverage.to_lcov().as_bytes())?;
    }
    report.finish(coverage.as_ref())
}

fn make_counters(args: &TestArgs, options: &Options, terminal: &Terminal) -> Result<Counters, Failure> {
    if let Some(path) = args.lcov.as_ref().filter(|path| path.exists() && names_source(path)) {
        return Err(Failure::at("write", path, "that would replace a source file"));
    }
    let sources = files::subjects(&args.path, args.all, options).map_err(|errors| terminal.reject(&errors))?;
    Counters::new(sources).map_err(|cause| Failure::Message(format!("cannot count lines: {cause}")))
}

fn run_file(file: &TestFile, args: &TestArgs, counters: Option<&Counters>) -> io::Result<Vec<Verdict>> {
    let mut command = cli::again(|arguments| {
        guidance::anchor_paths(arguments);
        let end_of_options = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
        let path = if file.is_module() { file.source.path.as_ref() } else { file.source.file.as_os_str() };
        arguments.insert(end_of_options, OsString::from_iter(["--be-file=".as_ref(), path]));
    })?;
    counters.inspect(|counters| counters.lend_to(&mut command));
    if let Some(seed) = args.shuffle {
        // A run can be repeated only if its random numbers can be too.
        let random_seed = env::var_os("PIT_SEED").unwrap_or_else(|| seed.to_string().into());
        command.env("PIT_SHUFFLE", seed.to_string()).env("PIT_SEED", random_seed);
    }
    let finished = process::run(command.current_dir(&file.source.package.root), args.timeout)?;
    if file.is_module() {
        return Ok(driver::verdicts(&finished));
    }
    let mut verdict = Verdict { failure: judge_program(file, &finished), ..Verdict::default() };
    // What a program prints is its result, and is shown only if something else went wrong.
    let stdout = if finished.ending.is_success() { &[][..] } else { &finished.stdout };
    verdict.add_output(&String::from_utf8_lossy(stdout), &String::from_utf8_lossy(&finished.stderr));
    Ok(vec![verdict])
}

/// Why a `.ce` test failed, if it did.
fn judge_program(file: &TestFile, finished: &Finished) -> Option<String> {
    if !finished.ending.is_success() {
        return Some(finished.ending.to_string());
    }
    match fs::read(file.source.file.with_extension("out")) {
        Ok(expected) => first_difference(&expected, &finished.stdout),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        Err(cause) => Some(format!("cannot read its .out file: {cause}")),
    }
}

fn first_difference(expected: &[u8], printed: &[u8]) -> Option<String> {
    let [expected, printed] =
        [expected, printed].map(|all| all.split_inclusive(|&byte| byte == b'\n').chain([&[][..]]));
    let (number, (expected, printed)) = (1..).zip(expected.zip(printed)).find(|(_, (left, right))| left != right)?;
    let [expected, printed] = [expected, printed].map(|line| match line {
        [] => "nothing more".to_owned(),
        _ => format!("{:?}", String::from_utf8_lossy(line)),
    });
    Some(format!("line {number} differs from its .out file\nexpected {expected}\n printed {printed}"))
}
