//! `pit check`.

use std::path::PathBuf;

use pit_graph::Options;

use super::audit::survey;
use crate::failure::Failure;
use crate::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit check                         Every source file of the package here
  pit check tools/report.ce         One file and all that it reaches
  pit check --message-format json   One line of JSON for each diagnostic")]
pub struct CheckArgs {
    /// A source file or a package directory
    #[arg(default_value = ".")]
    path: PathBuf,
}

pub fn check(args: &CheckArgs, options: &Options, terminal: &Terminal) -> Result<(), Failure> {
    let diagnostics = pit_graph::check(&args.path, options);
    if diagnostics.has_errors() {
        return Err(terminal.reject(&diagnostics));
    }
    terminal.diagnostics(&diagnostics);
    if terminal.wants_warnings() {
        terminal.diagnostics(&survey::warnings(&args.path, options).map_err(|errors| terminal.reject(&errors))?);
    }
    terminal.detail("Checked", args.path.display());
    Ok(())
}
