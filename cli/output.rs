//! Keeps a command's output from replacing its input.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use pit_graph::Graph;
use pit_linker::Profile;
use pit_system::destination;

use crate::failure::Failure;

/// Whether writing to one path would replace what is written to the other. A device, such as `/dev/null`, takes both.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let [one, other] = [one, other].map(|path| destination(path).ok());
    one == other && one.is_some_and(|path| path.is_file() || !path.exists())
}

/// Whether the path, or the file that it leads to, is named as a source or a manifest is.
pub fn names_source(path: &Path) -> bool {
    let is_source = |path: &Path| {
        path.extension().is_some_and(|extension| extension == "ce" || extension == "cm")
            || pit_packages::FILE_NAMES.iter().any(|name| path.ends_with(name))
    };
    is_source(path) || destination(path).is_ok_and(|real| is_source(&real))
}

/// A profile counts too, whether or not this command is guided by it.
pub fn refuse_to_replace_input(graph: &Graph, output: &Path) -> Result<(), Failure> {
    if output.is_file() && File::open(output).is_ok_and(|file| Profile::is_in(BufReader::new(file))) {
        return Err(Failure::at("write", output, "that would replace a profile; choose another name"));
    }
    refuse_to_replace_source(graph, output)
}

pub fn refuse_to_replace_source(graph: &Graph, output: &Path) -> Result<(), Failure> {
    if output.canonicalize().is_ok_and(|real| names_source(output) || graph.has_input(&real)) {
        return Err(Failure::at("write", output, "that would replace a source file; choose another name"));
    }
    Ok(())
}
