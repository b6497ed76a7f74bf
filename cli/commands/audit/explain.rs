//! `pit explain`.

use std::path::{Path, PathBuf};

use pit_audit::html::Topic;
use pit_linker::Options;

use super::{FormArgs, ImageArgs, show, with_subject};
use crate::failure::Failure;
use crate::terminal::Terminal;

#[derive(clap::Args)]
#[command(mut_arg("release", |release| release.hide(true)), after_help = "Examples:
  pit explain main.ce                 Every line, in the release build
  pit explain shapes.cm:12            One line, as the package's main.ce uses it
  pit explain shapes.cm tools/draw.ce  As another program uses it")]
pub struct ExplainArgs {
    /// A source file, and perhaps a line of it
    #[arg(value_name = "FILE[:LINE]")]
    place: PathBuf,
    /// The program that it is part of [default: FILE if it is one, or else the nearest main.ce above it]
    path: Option<PathBuf>,
    #[command(flatten)]
    image: ImageArgs,
    /// Explain the quick build, not the release build
    #[arg(long, conflicts_with = "release")]
    quick: bool,
    /// Also show the work on cold paths, as asking about a line does
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    form: FormArgs,
}

pub fn explain(args: &ExplainArgs, loading: &pit_graph::Options, terminal: &Terminal) -> Result<(), Failure> {
    let split = args.place.to_str().filter(|_| !args.place.exists()).and_then(|place| place.rsplit_once(':'));
    let split = split.and_then(|(file, line)| Some((Path::new(file), Some(line.parse().ok()?))));
    let (file, line) = split.unwrap_or((&args.place, None));
    let program = args.path.clone().unwrap_or_else(|| program_of(file));
    let options = Options { release: !args.quick, ..args.image.options() };
    with_subject(&program, options, &args.image.guidance, loading, terminal, |subject| {
        let report = pit_audit::explain::report(subject, file, line, args.all)?;
        args.form.write_page(subject, Topic::Source { file: report.path(), line })?;
        show(&report, args.form.json)
    })
}

fn program_of(file: &Path) -> PathBuf {
    match file.canonicalize() {
        Ok(real) if real.extension().is_some_and(|extension| extension == "cm") => {
            let holder = real.ancestors().skip(1).find(|directory| directory.join("main.ce").is_file());
            holder.unwrap_or(Path::new(".")).to_owned()
        }
        Err(_) if Path::new("main.ce").is_file() => ".".into(),
        _ => file.to_owned(),
    }
}
