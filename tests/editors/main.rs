//! The files under `editors/`, with the real tools: tree-sitter's, and Neovim as a client of `pit lsp`.

#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use pit_frontend::Syntax;
use pit_harness::{find, unless_skipped};
use pit_packages::Extension;
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use crate::support::{Outcome, finish, isolate, pit, repository};

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let Outcome { status, stdout, stderr } = finish(command);
    assert_eq!(status, Some(0), "{command:?}\n{stdout}\n{stderr}");
    stdout
}

/// A copy of the grammar with its parser generated, and built as `parser/pit.so`.
struct Grammar {
    tool: PathBuf,
    directory: TempDir,
}

impl Grammar {
    fn build() -> Option<Self> {
        let grammar = Self { tool: unless_skipped(find("tree-sitter"))?, directory: tempfile::tempdir().unwrap() };
        succeed(
            Command::new("cp").arg("-R").arg(repository().join("editors/tree-sitter/.")).arg(grammar.directory.path()),
        );
        succeed(&mut grammar.command("generate --js-runtime native"));
        fs::create_dir(grammar.directory.path().join("parser")).unwrap();
        succeed(&mut grammar.command("build --output parser/pit.so"));
        Some(grammar)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.tool);
        command.args(line.split(' ')).current_dir(&self.directory).env("XDG_CACHE_HOME", self.directory.path());
        command
    }
}

fn sources_under(root: &Path) -> impl Iterator<Item = PathBuf> {
    let is_ours = |entry: &DirEntry| !["target", "node_modules", ".git"].iter().any(|name| entry.file_name() == *name);
    let paths = WalkDir::new(root).into_iter().filter_entry(is_ours).map(|entry| entry.unwrap().into_path());
    paths.filter(|path| Extension::of(path).is_some())
}

#[test]
fn tree_sitter_parses_what_pit_parses() {
    let Some(grammar) = Grammar::build() else { return };
    succeed(&mut grammar.command("test"));
    let lint = "-fsyntax-only -std=c11 -Wall -Wextra -Wpedantic -Werror -Isrc src/scanner.c";
    succeed(Command::new("cc").args(lint.split(' ')).current_dir(&grammar.directory));

    let generated = tempfile::tempdir().unwrap();
    (0..20).for_each(|seed| pit_generator::generate(seed).write(&generated.path().join(seed.to_string())).unwrap());
    let parses = |path: &PathBuf| fs::read_to_string(path).is_ok_and(|text| Syntax::parse(&text).errors.is_empty());
    let sources: Vec<_> = sources_under(repository()).chain(sources_under(generated.path())).filter(parses).collect();
    assert!(sources.len() > 500);
    let parse = || grammar.command("parse --quiet --lib-path parser/pit.so --lang-name pit");
    succeed(parse().args(&sources));

    let wrong = generated.path().join("wrong.ce");
    fs::write(&wrong, "print(1) print(2)").unwrap();
    assert_eq!(finish(parse().arg(&wrong)).status, Some(1));
}

#[test]
fn neovim_edits_a_package() {
    let Some((neovim, grammar)) = unless_skipped(find("nvim")).zip(Grammar::build()) else { return };
    let (package, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let tools = Path::new(env!("CARGO_BIN_EXE_pit")).parent().unwrap().to_owned();
    let path = env::join_paths([tools].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let plugins = format!(
        "set runtimepath^={},{}",
        repository().join("editors/neovim").display(),
        grammar.directory.path().display()
    );
    let mut command = Command::new(neovim);
    isolate(&mut command, package.path());
    command
        .args(["--headless", "--clean", "-n", "--cmd", &plugins, "-u", "NORC", "-l"])
        .arg(repository().join("editors/tests/neovim.lua"));
    succeed(command.env("PATH", path).env("PIT_SHOP", home.path()).env("XDG_STATE_HOME", home.path()));

    // The session has left the package fixed, renamed and formatted.
    assert_eq!(succeed(pit(package.path()).args(["run", "--vm"])), "🙂 6 2\n");
    succeed(pit(package.path()).args(["fmt", "--check"]));
    assert!(fs::read_to_string(package.path().join("shapes.cm")).unwrap().contains("function surface("));
}
