//! `pit why`.

use std::path::PathBuf;

use super::{ImageArgs, show, with_subject};
use crate::failure::Failure;
use crate::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit why regex --release        A part of the runtime, as `pit size` names it
  pit why path tools/report.ce   A module, in another program than main.ce
  pit why parser:fail            A function of one file")]
pub struct WhyArgs {
    /// A function, FILE:FUNCTION, a module, a package or a part of the runtime
    name: String,
    /// A .ce file, or a package directory for its main.ce
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    image: ImageArgs,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn why(args: &WhyArgs, loading: &pit_graph::Options, terminal: &Terminal) -> Result<(), Failure> {
    with_subject(&args.path, args.image.options(), &args.image.guidance, loading, terminal, |subject| {
        show(&pit_audit::why::report(subject, &args.name)?, args.json)
    })
}
