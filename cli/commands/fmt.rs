//! `pit fmt`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pit_diagnostics::Diagnostics;
use pit_frontend::SOURCE_LIMIT;
use pit_packages::{Extension, shown, unreadable, unwritable};
use pit_system::{FileKind, write_file};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::failure::Failure;
use crate::terminal::{self, Terminal};

const STDIN: &str = "-";
/// A source is on the disk before it replaces the old one. That is nearly all waiting, which many files can share.
const WRITERS_PER_CORE: usize = 16;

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
    let threads = rayon::current_num_threads() * if args.check { 1 } else { WRITERS_PER_CORE };
    let pool = ThreadPoolBuilder::new().num_threads(threads.min(files.len()).max(1)).build()?;
    let outcomes: Vec<_> = pool.install(|| files.into_par_iter().map(|file| format_file(file?, args.check)).collect());
    let (mut unformatted, mut errors) = (Vec::new(), Diagnostics::default());
    for outcome in outcomes {
        match outcome {
            Ok(Some(file)) if args.check => unformatted.push(name_of(&file)),
            Ok(file) => file.iter().for_each(|file| terminal.detail("Formatted", name_of(file))),
            Err(more) => errors.append(more),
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

/// Gives the file back if it was not yet formatted.
fn format_file(file: PathBuf, check: bool) -> Result<Option<PathBuf>, Diagnostics> {
    let path = &file;
    let (source, formatted) = format(File::open(path).map_err(|cause| unreadable(path, &cause))?, path)?;
    let differs = source != formatted.as_bytes();
    if differs && !check {
        write_file(path, FileKind::Source, &[formatted.as_bytes()]).map_err(|cause| unwritable(path, &cause))?;
    }
    Ok(differs.then_some(file))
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
