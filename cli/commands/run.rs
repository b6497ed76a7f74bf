//! `pit run`.

use std::ffi::OsString;
use std::path::Path;

use pit_graph::Options;

use crate::backend::Backend;
use crate::failure::Failure;
use crate::terminal::Terminal;
use crate::watch;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit run                           The main.ce of the package here
  pit run --release sieve.ce 1000   Optimized, with one argument
  pit run --vm --watch draft.ce     Again each time a source is saved
  pit run -e 'print(6 * 7)'         A program that is in no file")]
pub struct RunArgs {
    #[command(flatten)]
    backend: Backend,
    /// Run it again whenever one of its files changes
    #[arg(long)]
    watch: bool,
    /// Run this text, as if it were a file here. Every word after the options is then one of its arguments
    #[arg(short, long, value_name = "CODE", allow_hyphen_values = true, conflicts_with = "watch")]
    eval: Option<String>,
    /// A .ce file or a package directory [default: .], and then the program's own arguments
    #[arg(trailing_var_arg = true, value_names = ["PATH", "ARG"], num_args = 0..)]
    words: Vec<OsString>,
}

pub fn run(args: &RunArgs, options: &Options, terminal: &Terminal) -> Result<(), Failure> {
    if let Some(code) = &args.eval {
        let graph = pit_graph::load_synthetic(Path::new("."), "<eval>", code, options);
        return args.backend.execute(graph.map_err(|errors| terminal.reject(&errors))?, &args.words, terminal);
    }
    let (path, words) = match args.words.split_first() {
        Some((path, words)) => (Path::new(path), words),
        None => (Path::new("."), &[][..]),
    };
    if args.watch {
        return watch::run(path, options, terminal);
    }
    let graph = pit_graph::load(path, options).map_err(|errors| terminal.reject(&errors))?;
    args.backend.execute(graph, words, terminal)
}
