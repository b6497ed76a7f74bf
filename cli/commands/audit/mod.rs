//! The commands that link a program only to report on it.

mod explain;
mod observed;
mod profile;
mod size;
pub mod survey;
mod training;
pub mod warnings;
mod why;

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub use explain::{ExplainArgs, explain};
use pit_audit::Subject;
use pit_audit::html::Topic;
use pit_audit::inspect::image::{is_universal, slice};
use pit_graph::Graph;
use pit_image::Target;
use pit_linker::publish::publish_data;
use pit_linker::{Options, Purpose, native_target};
pub use profile::{ProfileArgs, profile};
use serde::Serialize;
pub use size::{SizeArgs, budgets_for, enforce_budgets, size};
pub use why::{WhyArgs, why};

use crate::failure::Failure;
use crate::guidance::GuidanceArgs;
use crate::link::Job;
use crate::output::refuse_to_replace_input;
use crate::platform::one_target;
use crate::terminal::{self, Terminal};

/// Which image a report is about.
#[derive(clap::Args)]
pub struct ImageArgs {
    /// The build that optimizes the whole program
    #[arg(long)]
    release: bool,
    #[command(flatten)]
    guidance: GuidanceArgs,
    /// The system to link for [default: this one]
    #[arg(long, value_name = "TRIPLE", value_parser = one_target)]
    target: Option<Target>,
}

impl ImageArgs {
    pub fn options(&self) -> Options {
        Options { purpose: Purpose::Audit, ..Options::new(self.target.unwrap_or_else(native_target), self.release) }
    }
}

/// The image in an executable file. `target` chooses one of a universal file's.
pub fn choose_image(file: &[u8], target: Option<Target>, has_build_options: bool) -> Result<&[u8], String> {
    match (is_universal(file), target, has_build_options) {
        (true, Some(target), false) => slice(file, target),
        (true, None, false) => Err("it holds an image for each kind of Mac: choose one with --target".into()),
        (false, None, false) => Ok(file),
        _ => Err("it is linked already, so --release and --target do not apply".into()),
    }
}

/// What a report is written as.
#[derive(clap::Args)]
struct FormArgs {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Also write one self-contained page, to explore in a browser
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl FormArgs {
    /// For a page that is not about sizes. It shows them too, with the manifest's budgets.
    fn write_page(&self, subject: Subject<'_>, topic: Topic<'_>) -> Result<(), Failure> {
        let Some(path) = &self.html else { return Ok(()) };
        let budgets = &budgets_for(subject.graph, subject.options, &[]);
        let sizes = pit_audit::size::report(subject, &pit_audit::size::Request { budgets, ..Default::default() })?;
        save(subject.graph, Some(path), || pit_audit::html::page(Some(subject), &sizes, topic))
    }
}

/// Links the program at `path` as `pit link` would, and hands it to `report`.
pub fn with_subject(
    path: &Path,
    options: Options,
    guidance: &GuidanceArgs,
    loading: &pit_graph::Options,
    terminal: &Terminal,
    report: impl FnOnce(Subject<'_>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let graph = pit_graph::load(path, loading).map_err(|errors| terminal.reject(&errors))?;
    with_link(&graph, &guidance.guide(&graph, options)?, terminal, report)
}

fn with_link(
    graph: &Graph,
    options: &Options,
    terminal: &Terminal,
    report: impl FnOnce(Subject<'_>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let program = graph.program();
    let name = graph.name().to_string_lossy().into_owned();
    let job = Job::new(graph, &name, options.clone(), terminal)?;
    let link = job.link(&program)?;
    report(Subject { graph, link: &link, options })
}

pub fn show(report: &(impl Display + Serialize), json: bool) -> Result<(), Failure> {
    let text =
        if json { serde_json::to_string_pretty(report)? + "\n" } else { pit_audit::printable(&report.to_string()) };
    terminal::print(|stdout| stdout.write_all(text.as_bytes()))
}

/// Writes a file, if the user has named one.
fn save<Contents: AsRef<[u8]>>(
    graph: &Graph,
    path: Option<&Path>,
    contents: impl FnOnce() -> Contents,
) -> Result<(), Failure> {
    let Some(path) = path else { return Ok(()) };
    refuse_to_replace_input(graph, path)?;
    Ok(publish_data(path, contents().as_ref())?)
}
