//! Loading programs from directories that each test writes.

mod caching;
mod rejections;
mod resolution;

use std::fs;
use std::path::{Path, PathBuf};

use pit_diagnostics::Diagnostics;
use pit_graph::{Graph, Options};
use pit_unit_format::{FunctionRecord, Opcode};
use tempfile::TempDir;

struct Project {
    root: PathBuf,
    _directory: TempDir,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let project = Self { root: directory.path().canonicalize().unwrap().join("my café"), _directory: directory };
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        fs::write(self.root.join(path), text).unwrap();
    }

    fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
    }

    #[track_caller]
    fn load(&self) -> Graph {
        pit_graph::load(&self.root, &Options::uncached()).unwrap()
    }

    fn show(&self, diagnostics: &Diagnostics) -> String {
        diagnostics.render(false).replace(&format!("{}/", self.root.display()), "")
    }

    /// Only the first line of each.
    fn headings(&self, diagnostics: &Diagnostics) -> String {
        self.show(diagnostics)
            .split("\n\n")
            .map(|text| format!("{}\n", text.lines().next().unwrap_or_default()))
            .collect()
    }

    #[track_caller]
    fn errors(&self) -> Diagnostics {
        pit_graph::load(&self.root, &Options::uncached()).err().expect("it is rejected")
    }
}

/// Each module but the prelude, in order, with what its imports name.
fn outline(graph: &Graph) -> Vec<String> {
    let program = graph.program();
    let modules = (0..).zip(&program.modules).filter(|&(index, _)| index != program.prelude);
    let line = |(_, module): (_, &pit_unit_format::Module<'_>)| {
        let imports = module.imports.iter().map(|&import| format!(" {}", program.modules[import as usize].path));
        format!("{}:{}", module.path, imports.collect::<String>())
    };
    modules.map(line).collect()
}

#[test]
fn the_prelude_exports_every_name_that_is_asked_of_it() {
    let uses = pit_library::CORE_MODULES
        .iter()
        .enumerate()
        .map(|(index, (name, _))| format!("def m{index} = use('{name}')\n"));
    let graph = Project::new(&[("main.ce", &uses.collect::<String>())]).load();
    let program = graph.program();
    // The others are the program, the prelude, and the module that those which wait share.
    assert_eq!(program.modules.len(), pit_library::CORE_MODULES.len() + 3);

    let prelude = program.modules[program.prelude as usize].unit;
    let exported =
        (0..prelude.function_count()).filter(|&index| prelude.function(index).has_flag(FunctionRecord::EXPORTED));
    let exported: Vec<_> = exported.map(|index| prelude.function_name(index)).collect();
    let mut wanted: Vec<_> = pit_frontend::prelude_names()
        .chain(Opcode::ALL.iter().filter_map(|opcode| Some(opcode.overload()?.1)))
        .collect();
    for unit in program.modules.iter().map(|module| module.unit) {
        let ops = (0..unit.function_count()).flat_map(|index| unit.function(index).ops);
        wanted.extend(ops.filter(|op| op.opcode() == Opcode::Builtin).map(|op| unit.text(op.immediate)));
    }
    wanted.retain(|name| !exported.contains(name));
    assert_eq!(wanted, [""; 0]);
}
