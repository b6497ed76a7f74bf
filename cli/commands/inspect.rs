//! `pit inspect`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pit_audit::inspect::{image, program};
use pit_image::Target;
use pit_linker::{Options, Purpose, native_target};
use pit_unit_format::{Block, FORMAT_VERSION, Function, OwnedUnit, Unit};
use serde_json::{Value, json};

use super::audit::{choose_image, show, with_subject};
use super::compile::{compile_source, kind_of};
use crate::failure::Failure;
use crate::link::BuildArgs;
use crate::platform::one_target;
use crate::terminal::{self, Terminal};

const JSON_VERSION: u32 = 1;
/// How much of a source line is shown. A longer one would be repeated whole each time the code comes back to it.
const LINE_WIDTH: usize = 160;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit inspect shapes.pitu          Sections, imports and mcode, with the source if shapes.cm is beside it
  pit inspect shapes.cm            The same for a source file, without writing a unit
  pit inspect app                  An executable's segments, imports, symbols and signature
  pit inspect . --release          The spine and the facts of the package's program
  pit inspect main.ce --release --function area   Its facts, optimized IR and machine code")]
pub struct InspectArgs {
    /// A unit, a source file, an executable or a package directory
    file: PathBuf,
    /// Show the program that the file links to; --function and the options of a build imply this
    #[arg(long)]
    linked: bool,
    #[command(flatten)]
    build: BuildArgs,
    /// The system to link for [default: this one]
    #[arg(long, value_name = "TRIPLE", value_parser = one_target)]
    target: Option<Target>,
    /// Show one function of the linked program: NAME, FILE:NAME or FILE:LINE
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn inspect(args: &InspectArgs, loading: &pit_graph::Options, terminal: &Terminal) -> Result<(), Failure> {
    let path = &args.file;
    let executable = path.is_file().then(|| fs::read(path).ok()).flatten().filter(|bytes| image::is_image(bytes));
    if let Some(file) = executable.filter(|_| !args.linked && args.function.is_none()) {
        let bytes = choose_image(&file, args.target, args.build.is_given());
        let bytes = bytes.map_err(|cause| Failure::at("inspect", path, cause))?;
        return show(&image::report(bytes).map_err(|cause| Failure::at("inspect", path, cause))?, args.json);
    }
    if args.linked || args.build.is_given() || args.target.is_some() || args.function.is_some() || path.is_dir() {
        let target = args.target.unwrap_or_else(native_target);
        let options = Options { purpose: Purpose::Audit, ..args.build.options(target) };
        return with_subject(path, options, &args.build.guidance, loading, terminal, |subject| match &args.function {
            Some(name) => show(&program::listing(subject, name)?, args.json),
            None => show(&program::overview(subject), args.json),
        });
    }
    let bytes = fs::read(path).map_err(|cause| Failure::at("read", path, cause))?;
    let (unit, source) = if kind_of(path).is_some() {
        (compile_source(path, &bytes, &loading.channels, terminal)?, Some(bytes))
    } else {
        let unit = OwnedUnit::from_bytes(&bytes).map_err(|cause| Failure::at("inspect", path, cause))?;
        let source = find_source(path, &unit);
        (unit, source)
    };
    if args.json {
        return terminal::print_json(&unit_json(&unit));
    }
    let source = String::from_utf8_lossy(source.as_deref().unwrap_or_default());
    terminal::print(|stdout| write_unit(stdout, &unit, &source.lines().collect::<Vec<_>>()))
}

/// A unit does not name its source, so a file beside it counts only if it compiles to the very same bytes.
fn find_source(path: &Path, unit: &OwnedUnit) -> Option<Vec<u8>> {
    [path.with_extension("cm"), path.with_extension("ce"), path.with_extension("")].iter().find_map(|candidate| {
        let kind = kind_of(candidate)?;
        let source = fs::read(candidate).ok()?;
        (pit_frontend::compile(&source, kind).ok()?.unit.bytes() == unit.bytes()).then_some(source)
    })
}

fn write_unit(stdout: &mut dyn Write, owned: &OwnedUnit, lines: &[&str]) -> io::Result<()> {
    let unit = owned.view();
    writeln!(stdout, "unit of format {FORMAT_VERSION}, {} bytes\nhash {}", owned.bytes().len(), unit.show_hash())?;
    writeln!(stdout, "\nsections:")?;
    for (name, bytes) in unit.sections() {
        writeln!(stdout, "  {name:<20}{:>10}", bytes.len())?;
    }
    writeln!(stdout, "\nimports:")?;
    for import in unit.imports() {
        writeln!(stdout, "  {} {:?}", if import.starts { "start" } else { "use" }, import.path)?;
    }
    (0..unit.function_count()).try_for_each(|index| write_function(stdout, &unit, index, lines))
}

fn write_function(stdout: &mut dyn Write, unit: &Unit<'_>, index: u32, lines: &[&str]) -> io::Result<()> {
    let function = unit.function(index);
    let flags: String = function.flag_names().map(|flag| format!(" ({flag})")).collect();
    writeln!(stdout, "\nfunction f{index} {}{flags}", unit.function_name(index))?;
    let mut shown_line = 0;
    for (number, block) in (0..).zip(function.blocks) {
        writeln!(stdout, "  b{number}{}:", if is_loop(block) { " (loop)" } else { "" })?;
        for pc in function.pcs(number) {
            let line = unit.position(&function, pc).line as usize;
            if let Some(text) = lines.get(line.wrapping_sub(1)).filter(|_| line != shown_line) {
                writeln!(stdout, "    // {line}: {:.LINE_WIDTH$}", text.trim())?;
                shown_line = line;
            }
            writeln!(stdout, "    {}", unit.show_op(&function, number, pc))?;
        }
    }
    Ok(())
}

fn is_loop(block: &Block) -> bool {
    block.flags & Block::LOOP_HEADER != 0
}

fn unit_json(owned: &OwnedUnit) -> Value {
    let unit = owned.view();
    let imports = unit.imports().map(|import| {
        let position = import.position;
        json!({"path": import.path, "starts": import.starts, "line": position.line, "column": position.column})
    });
    json!({
        "version": JSON_VERSION,
        "kind": "unit",
        "format": FORMAT_VERSION,
        "file_bytes": owned.bytes().len(),
        "hash": unit.show_hash().to_string(),
        "sections": unit.sections().map(|(name, bytes)| json!({"name": name, "bytes": bytes.len()})),
        "imports": Value::from_iter(imports),
        "variables": Value::from_iter((0..unit.variable_count()).map(|index| unit.variable_name(index))),
        "functions": Value::from_iter((0..unit.function_count()).map(|index| function_json(&unit, index))),
    })
}

fn function_json(unit: &Unit<'_>, index: u32) -> Value {
    let (function, position) = (unit.function(index), unit.function_position(index));
    let blocks = (0..).zip(function.blocks).map(|(number, block)| {
        json!({
            "loop": is_loop(block),
            "successors": function.successors(number),
            "operations": Value::from_iter(function.pcs(number).map(|pc| operation_json(unit, &function, number, pc))),
        })
    });
    json!({
        "name": unit.function_name(index),
        "line": position.line,
        "column": position.column,
        "parameters": function.record.parameters,
        "captures": function.record.captures,
        "flags": Value::from_iter(function.flag_names()),
        "blocks": Value::from_iter(blocks),
    })
}

fn operation_json(unit: &Unit<'_>, function: &Function<'_>, block: u32, pc: u32) -> Value {
    let position = unit.position(function, pc);
    json!({
        "pc": pc,
        "opcode": function.ops[pc as usize].opcode().name(),
        "text": unit.show_op(function, block, pc).to_string(),
        "line": position.line,
        "column": position.column,
    })
}
