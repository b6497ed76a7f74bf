//! `pit fmt`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pit_diagnostics::Diagnostics;
use pit_frontend::SOURCE_LIMIT;
use pit_packages::{Extension, shown, unreadable, unwritable};
use pit_system::{Draft, FileKind};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::failure::Failure;
use crate::terminal::{self, Terminal};

const STDIN: &str = "-";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit fmt                  Every source file under this directory
  pit fmt --check          List the files that would change, and fail if there are any
  pit fmt - < draft.ce     From stdin to stdout")]
pub struct FmtArgs {
    /// Source files, directories to search for them, or `-` for stdin
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change nothing, but list the files that are not formatted
    #[arg(long)]
    check: bool,
}

/// A file that fails keeps no other from being formatted.
pub fn fmt(args: &FmtArgs, terminal: &Terminal) -> Result<(), Failure> {
    if let [path] = &args.paths[..]
        && path == STDIN
    {
        return format_stdin(args.check, terminal);
    }
    if args.paths.iter().any(|path| path == STDIN) {
        return Err(Failure::Message("`-` stands for stdin, and goes with no other path".into()));
    }
    let files: Vec<_> = args.paths.iter().flat_map(|path| sources_at(path)).collect();
    let outcomes: Vec<_> = files.into_par_iter().map(|file| format_file(file?, args.check)).collect();
    let (mut unformatted, mut drafts, mut errors) = (Vec::new(), Vec::new(), Diagnostics::default());
    for outcome in outcomes {
        match outcome {
            Ok(Outcome::Unchanged) => {}
            Ok(Outcome::Unformatted(file)) => unformatted.push(name_of(&file)),
            Ok(Outcome::Drafted(file, draft)) => drafts.push((file, draft)),
            Err(more) => errors.append(more),
        }
    }
    let (files, drafts): (Vec<_>, _) = drafts.into_iter().unzip();
    for (file, outcome) in files.iter().zip(Draft::install_all(drafts)?) {
        match outcome {
            Ok(()) => terminal.detail("Formatted", name_of(file)),
            Err(cause) => errors.append(unwritable(file, &cause)),
        }
    }
    terminal.diagnostics(&errors);
    refuse_unformatted(&unformatted)?;
    if errors.is_empty() { Ok(()) } else { Err(Failure::Silent) }
}

fn format_stdin(check: bool, terminal: &Terminal) -> Result<(), Failure> {
    const NAME: &str = "<stdin>";
    let (source, formatted) = format(io::stdin(), NAME.as_ref()).map_err(|errors| terminal.reject(&errors))?;
    match check {
        true if source == formatted.as_bytes() => Ok(()),
        true => refuse_unformatted(&[NAME.to_owned()]),
        false => terminal::print(|stdout| stdout.write_all(formatted.as_bytes())),
    }
}

fn refuse_unformatted(names: &[String]) -> Result<(), Failure> {
    terminal::print(|stdout| names.iter().try_for_each(|name| writeln!(stdout, "{name}")))?;
    match names.len() {
        0 => Ok(()),
        1 => Err(Failure::Message("1 file is not formatted; run `pit fmt`".into())),
        count => Err(Failure::Message(format!("{count} files are not formatted; run `pit fmt`"))),
    }
}

/// A file that is named is a source whatever its extension, as a script is. A search passes over what is hidden, and
/// over symbolic links, which may lead to files that are someone else's.
fn sources_at(path: &Path) -> impl Iterator<Item = Result<PathBuf, Diagnostics>> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_source = |entry: &DirEntry| match entry.depth() {
        0 => !entry.path().is_dir(),
        _ => entry.file_type().is_file() && Extension::of(entry.path()).is_some(),
    };
    WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible).filter_map(move |entry| match entry {
        Ok(entry) => is_source(&entry).then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(unreadable(error.path().unwrap_or(path), error.io_error()?))),
    })
}

enum Outcome {
    Unchanged,
    /// With `--check`, which writes nothing.
    Unformatted(PathBuf),
    Drafted(PathBuf, Draft),
}

fn format_file(file: PathBuf, check: bool) -> Result<Outcome, Diagnostics> {
    let (source, formatted) = format(File::open(&file).map_err(|cause| unreadable(&file, &cause))?, &file)?;
    if source == formatted.as_bytes() {
        return Ok(Outcome::Unchanged);
    }
    if check {
        return Ok(Outcome::Unformatted(file));
    }
    match Draft::write(&file, FileKind::Source, &[formatted.as_bytes()]) {
        Ok(draft) => Ok(Outcome::Drafted(file, draft)),
        Err(cause) => Err(unwritable(&file, &cause)),
    }
}

fn format(input: impl Read, path: &Path) -> Result<(Vec<u8>, String), Diagnostics> {
    let mut source = Vec::with_capacity(1 << 16);
    input.take(SOURCE_LIMIT as u64 + 1).read_to_end(&mut source).map_err(|cause| unreadable(path, &cause))?;
    let formatted =
        pit_formatter::format(&source).map_err(|errors| Diagnostics::of_file(name_of(path), &source, errors))?;
    Ok((source, formatted))
}

fn name_of(path: &Path) -> String {
    shown(path.strip_prefix(".").unwrap_or(path))
}
