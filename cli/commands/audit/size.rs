//! `pit size`, and the budgets that it shares with `pit link`.

use std::path::{Path, PathBuf};

use pit_audit::Subject;
use pit_audit::html::{Topic, page};
use pit_audit::inspect::image::is_image;
use pit_audit::size::{Baseline, Level, Report, Request};
use pit_graph::Graph;
use pit_linker::Options;
use pit_linker::publish::publish_data;
use pit_packages::Budget;

use super::{FormArgs, ImageArgs, save, show, with_subject};
use crate::failure::Failure;
use crate::output::{is_same_file, names_source};
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit size --release                          By package, module and function
  pit size --release --json > before.json     Save a report...
  pit size --release --baseline before.json   ...and later see what has changed
  pit size --release --budget 400KiB --budget regex=0
  pit size app --baseline old/app --markdown  Two executables, for a pull request")]
pub struct SizeArgs {
    /// A .ce file, a package directory for its main.ce, or an executable
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    image: ImageArgs,
    /// The tables to show; an item is one clone or datum [default: package,module,function]
    #[arg(long, value_name = "LEVEL,...", value_delimiter = ',')]
    by: Vec<By>,
    /// How many rows each table has
    #[arg(long, value_name = "N", default_value_t = 12)]
    top: usize,
    /// Compare with what --json once printed, or with an executable
    #[arg(long, value_name = "FILE", visible_alias = "compare")]
    baseline: Option<PathBuf>,
    /// Fail if the image, or a part of it, is larger
    #[arg(long, value_name = "[PART=]SIZE")]
    budget: Vec<Budget>,
    /// Print Markdown, as for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    form: FormArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    Package,
    Module,
    Function,
    Item,
}

pub fn size(args: &SizeArgs, loading: &pit_graph::Options, terminal: &Terminal) -> Result<(), Failure> {
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let level = |by: &By| match by {
        By::Package => Level::Package,
        By::Module => Level::Module,
        By::Function => Level::Function,
        By::Item => Level::Item,
    };
    let levels = match args.by[..] {
        [] if baseline.is_none() => vec![Level::Package, Level::Module, Level::Function],
        _ => args.by.iter().map(level).collect(),
    };
    let request = Request { levels: &levels, top: args.top, baseline: baseline.as_ref(), budgets: &args.budget };
    let executable = args.path.is_file().then(|| std::fs::read(&args.path).ok()).flatten();
    if let Some(bytes) = executable.filter(|bytes| is_image(bytes)) {
        return size_of_executable(args, &bytes, &request);
    }
    with_subject(&args.path, args.image.options(), &args.image.guidance, loading, terminal, |subject| {
        let budgets = &budgets_for(subject.graph, subject.options, &args.budget);
        let report = pit_audit::size::report(subject, &Request { budgets, ..request })?;
        save(subject.graph, args.form.html.as_deref(), || page(Some(subject), &report, Topic::Size))?;
        conclude(args, &report)
    })
}

fn size_of_executable(args: &SizeArgs, bytes: &[u8], request: &Request<'_>) -> Result<(), Failure> {
    let refuse = |cause: &str| Failure::at("measure", &args.path, cause);
    let bytes = super::choose_image(bytes, args.image.target, args.image.release || args.image.guidance.is_given())
        .map_err(|cause| refuse(&cause))?;
    let name = args.path.file_name().unwrap_or_default().to_string_lossy();
    let report = pit_audit::size::report_on_executable(&name, bytes, request).map_err(|cause| refuse(&cause))?;
    if let Some(path) = &args.form.html {
        if is_same_file(path, &args.path) || path.exists() && names_source(path) {
            return Err(Failure::at("write", path, "that would replace the executable or a source file"));
        }
        publish_data(path, page(None, &report, Topic::Size).as_bytes())?;
    }
    conclude(args, &report)
}

fn conclude(args: &SizeArgs, report: &Report) -> Result<(), Failure> {
    match args.markdown {
        true => terminal::print(|stdout| stdout.write_all(report.markdown().as_bytes()))?,
        false => show(report, args.form.json)?,
    }
    refuse_overspending(report)
}

fn read_baseline(path: &Path) -> Result<Baseline, Failure> {
    let json = std::fs::read(path).map_err(|cause| Failure::at("read", path, cause))?;
    Baseline::parse(&json).map_err(|cause| Failure::at("compare with", path, cause))
}

/// The flags' budgets and, for a release build, the manifest's for any other parts.
pub fn budgets_for(graph: &Graph, options: &Options, flags: &[Budget]) -> Vec<Budget> {
    let is_shipped =
        options.release && !options.check_facts && !matches!(options.purpose, pit_linker::Purpose::Debug(_));
    let applies = |budget: &&Budget| is_shipped && flags.iter().all(|flag| flag.part != budget.part);
    graph.packages().root().budgets.iter().filter(applies).chain(flags).cloned().collect()
}

pub fn enforce_budgets(subject: Subject<'_>, budgets: &[Budget]) -> Result<(), Failure> {
    if budgets.is_empty() {
        return Ok(());
    }
    refuse_overspending(&pit_audit::size::report(subject, &Request { budgets, ..Request::default() })?)
}

fn refuse_overspending(report: &Report) -> Result<(), Failure> {
    let overspent: Vec<String> = report.overspent().map(ToString::to_string).collect();
    if overspent.is_empty() { Ok(()) } else { Err(Failure::Message(pit_audit::printable(&overspent.join("; ")))) }
}
