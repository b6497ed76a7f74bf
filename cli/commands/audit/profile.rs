//! `pit profile`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pit_audit::html::Topic;
use pit_audit::profile::{EVERY_ALLOCATION_VARIABLE, FILE_VARIABLE, Request, Saved};
use pit_linker::{Options, Purpose};

use super::observed::{require_success, run};
use super::training::Training;
use super::{FormArgs, save, show, with_link, with_subject};
use crate::failure::Failure;
use crate::guidance::GuidanceArgs;
use crate::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit profile sieve.ce 1000000             Words after the path are the program's
  pit profile --html page.html sieve.ce    With a flame graph
  pit profile --folded stacks.txt .        For other tools
  pit profile --json . > before.json       Save a profile...
  pit profile --baseline before.json .     ...and later see what has changed
  pit profile --save app.profile . in.csv  Count a run, for `pit link --release --profile app.profile`")]
pub struct ProfileArgs {
    /// A profile is always of the release build
    #[arg(long, hide = true)]
    release: bool,
    /// Give no report, but count what the program does, to guide release builds
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["top", "all", "baseline", "every_allocation", "pprof", "folded", "folded_allocation"])]
    #[arg(conflicts_with_all = ["FormArgs", "GuidanceArgs"])]
    save: Option<PathBuf>,
    /// Add the counts to any that the file has
    #[arg(long, requires = "save")]
    merge: bool,
    #[command(flatten)]
    guidance: GuidanceArgs,
    /// How many rows each table has
    #[arg(long, value_name = "N", default_value_t = 8)]
    top: usize,
    /// Show all of a line's remarks, and not only the costliest
    #[arg(long)]
    all: bool,
    /// Compare with what --json once printed. PATH may then be another such file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Count each allocation, which is slow, instead of sampling them
    #[arg(long)]
    every_allocation: bool,
    /// Write time, allocation and live memory in pprof's format
    #[arg(long, value_name = "FILE")]
    pprof: Option<PathBuf>,
    /// Write the folded stacks of time
    #[arg(long, value_name = "FILE")]
    folded: Option<PathBuf>,
    /// Write the folded stacks of allocation, in bytes
    #[arg(long, value_name = "FILE")]
    folded_allocation: Option<PathBuf>,
    #[command(flatten)]
    form: FormArgs,
    /// A .ce file or a package directory [default: .], and then the program's own arguments
    #[arg(trailing_var_arg = true, value_names = ["PATH", "ARG"], num_args = 0..)]
    words: Vec<OsString>,
}

pub fn profile(args: &ProfileArgs, loading: &pit_graph::Options, terminal: &Terminal) -> Result<(), Failure> {
    let (path, words) =
        args.words.split_first().map_or((Path::new("."), &[][..]), |(path, rest)| (Path::new(path), rest));
    if let Some(output) = &args.save {
        let graph = pit_graph::load(path, loading).map_err(|errors| terminal.reject(&errors))?;
        return Training { output, merges: args.merge, words }.run(&graph, terminal);
    }
    let baseline = args.baseline.as_deref().map(read_saved).transpose()?;
    if let Some(baseline) = baseline.as_ref().filter(|_| path.extension().is_some_and(|it| it == "json")) {
        if [&args.pprof, &args.folded, &args.folded_allocation, &args.form.html].into_iter().any(Option::is_some) {
            return Err(Failure::Message(
                "a comparison of two saved profiles runs nothing, and so can write no file".into(),
            ));
        }
        return show(&baseline.compare(&read_saved(path)?, args.top), args.form.json);
    }
    let options = Options { purpose: Purpose::Profile, ..Options::new(pit_linker::native_target(), true) };
    with_subject(path, options, &args.guidance, loading, terminal, |subject| {
        let (status, samples) = run(subject, words, (FILE_VARIABLE, 0), |command| {
            if args.every_allocation {
                command.env(OsStr::from_bytes(EVERY_ALLOCATION_VARIABLE.to_bytes()), "1");
            }
            // Stdout is then for the JSON.
            if args.form.json {
                command.stdout(std::io::stderr());
            }
        })?;
        let failure = (!status.success()).then(|| status.to_string());
        let request = Request { top: args.top, has_all_remarks: args.all, baseline: baseline.as_ref(), failure };
        let report = pit_audit::profile::report(subject, &samples, request);
        save(subject.graph, args.pprof.as_deref(), || report.pprof())?;
        save(subject.graph, args.folded.as_deref(), || report.folded())?;
        save(subject.graph, args.folded_allocation.as_deref(), || report.folded_allocation())?;
        if args.form.html.is_some() {
            // The page shows the size of the release build, which has no sampler.
            let release = Options { purpose: Purpose::Audit, ..subject.options.clone() };
            with_link(subject.graph, &release, terminal, |subject| {
                args.form.write_page(subject, Topic::Profile(&report))
            })?;
        }
        show(&report, args.form.json)?;
        require_success(status)
    })
}

fn read_saved(path: &Path) -> Result<Saved, Failure> {
    let json = std::fs::read(path).map_err(|cause| Failure::at("read", path, cause))?;
    Saved::parse(&json).map_err(|cause| Failure::at("compare with", path, cause))
}
