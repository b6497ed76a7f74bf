//! `pit compile`.

use std::fs;
use std::path::{Path, PathBuf};

use pit_diagnostics::Diagnostics;
use pit_frontend::Kind;
use pit_packages::Embedding;
use pit_unit_format::OwnedUnit;

use crate::failure::Failure;
use crate::output::{is_same_file, names_source};
use crate::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "It reads that one file and nothing else, so it suits build systems.

Example:
  pit compile shapes.cm -o shapes.pitu")]
pub struct CompileArgs {
    /// A module (.cm) or a program (.ce)
    file: PathBuf,
    /// Take FILE as data, and write the unit that `use("text:FILE")` or `use("blob:FILE")` gives
    #[arg(long, value_name = "text|blob", value_parser = embedding_named)]
    embed: Option<Embedding>,
    /// Where to write the unit [default: FILE, ending in .pitu]
    #[arg(short, long, value_name = "FILE.pitu")]
    output: Option<PathBuf>,
}

pub fn compile(args: &CompileArgs, channels: &[String], terminal: &Terminal) -> Result<(), Failure> {
    let unit = if let Some(embedding) = args.embed {
        let source = pit_graph::embedding_module(&args.file, embedding).map_err(|errors| terminal.reject(&errors))?;
        compile_source(&args.file.with_added_extension("cm"), &source, channels, terminal)?
    } else {
        let source = fs::read(&args.file).map_err(|cause| Failure::at("read", &args.file, cause))?;
        compile_source(&args.file, &source, channels, terminal)?
    };
    let output = args.output.clone().unwrap_or_else(|| args.file.with_extension("pitu"));
    if args.embed.is_some() && is_same_file(&output, &args.file) {
        return Err(Failure::at("write", &output, "that is the file to embed"));
    }
    if names_source(&output) {
        return Err(Failure::at("write", &output, "that is the name of a source file"));
    }
    terminal.refuse_warnings()?;
    pit_linker::publish::publish_data(&output, unit.bytes())?;
    terminal.detail("Wrote", format_args!("{} ({} bytes)", output.display(), unit.bytes().len()));
    Ok(())
}

fn embedding_named(name: &str) -> Result<Embedding, &'static str> {
    Embedding::named(name).ok_or("it must be `text` or `blob`")
}

/// What a source file is, going by its name.
pub(super) fn kind_of(path: &Path) -> Option<Kind> {
    match path.extension()?.to_str()? {
        "cm" => Some(Kind::Module),
        "ce" => Some(Kind::Program),
        _ => None,
    }
}

/// Compiles the contents of the file at `path`, and shows its diagnostics.
pub(super) fn compile_source(
    path: &Path,
    source: &[u8],
    channels: &[String],
    terminal: &Terminal,
) -> Result<OwnedUnit, Failure> {
    let kind = kind_of(path).ok_or_else(|| Failure::at("compile", path, "its name must end in .cm or .ce"))?;
    let located = |diagnostics| Diagnostics::of_file(path.display().to_string(), source, diagnostics);
    let compiled = pit_frontend::compile_with(source, kind, pit_frontend::Extras { channels, ..Default::default() })
        .map_err(|errors| terminal.reject(&located(errors)))?;
    terminal.diagnostics(&located(compiled.warnings));
    Ok(compiled.unit)
}
