//! `pit run`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use pit_graph::{Options, Traced};

use crate::backend::Backend;
use crate::cli;
use crate::failure::Failure;
use crate::terminal::Terminal;
use crate::watch::Snapshot;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit run                           The main.ce of the package here
  pit run --release sieve.ce 1000   Optimized, with one argument
  pit run --vm --watch draft.ce     Again each time a source is saved")]
pub struct RunArgs {
    #[command(flatten)]
    backend: Backend,
    /// Run it again whenever one of its files changes
    #[arg(long)]
    watch: bool,
    /// A .ce file or a package directory [default: .], and then the program's own arguments
    #[arg(trailing_var_arg = true, value_names = ["PATH", "ARG"], num_args = 0..)]
    words: Vec<OsString>,
}

pub fn run(args: &RunArgs, options: &Options, terminal: &Terminal) -> Result<(), Failure> {
    let (path, words) = match args.words.split_first() {
        Some((path, words)) => (Path::new(path), words),
        None => (Path::new("."), &[][..]),
    };
    if args.watch {
        return watch(path, options, terminal);
    }
    let graph = pit_graph::load(path, options).map_err(|errors| terminal.reject(&errors))?;
    args.backend.execute(graph, words, terminal)
}

/// Runs the program as a child, which is ended and started anew at each change.
fn watch(path: &Path, options: &Options, terminal: &Terminal) -> Result<(), Failure> {
    let mut command = cli::again(|arguments| {
        arguments.remove(arguments.iter().position(|word| word == "--watch").expect("the flag was parsed"));
    })?;
    loop {
        let inputs = inputs(path, options);
        let look = || Snapshot::of(inputs.iter().cloned());
        let before = look();
        let mut child = command.spawn()?;
        let mut is_running = true;
        before.wait_for_change(|| {
            if is_running && let Ok(Some(status)) = child.try_wait() {
                terminal.status("Waiting", format_args!("for a change; the program ended with {status}"));
                is_running = false;
            }
            look()
        });
        child.kill()?;
        child.wait()?;
        terminal.status("Restarting", path.display());
    }
}

/// The files that the program is made of. If it does not load, the cure may be a new file beside one of them.
fn inputs(path: &Path, options: &Options) -> Vec<PathBuf> {
    let Traced { graph, mut inputs } = pit_graph::load_traced(path, options);
    if graph.is_err() {
        inputs.push(path.to_owned());
        let directories: Vec<_> = inputs.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
        inputs.extend(directories);
    }
    inputs
}
