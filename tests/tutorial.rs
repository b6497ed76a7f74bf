//! Follows the tutorial and the recipes, each in one shell: saves each listing, runs each command and compares what it prints.

#[path = "support/markdown.rs"]
mod markdown;
mod support;

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use pit_harness::{Runner, Skipped, unless_skipped};
use pit_image::Target;

use crate::markdown::fenced_blocks;
use crate::support::{finish, isolate, pit, repository};

/// Ends each command's output.
const SEPARATOR: &str = "<end of output>\n";
const EXECUTABLES: [(&str, Target); 2] =
    [("tally-macos", Target::AARCH64_DARWIN), ("tally-linux", Target::X86_64_LINUX)];

/// Gives the directory that it worked in.
fn follow(page: &str) -> tempfile::TempDir {
    let page = fs::read_to_string(repository().join(page)).unwrap();
    let (script, steps) = transcribe(&page);
    let scratch = tempfile::tempdir().unwrap();
    let outcome = finish(shell(scratch.path()).args(["-e", "-c", &script]));
    for ((command, expected), printed) in steps.iter().zip(outcome.stdout.split(SEPARATOR)) {
        assert!(fits(printed, expected), "`{command}` printed:\n{printed}\nand the page has:\n{expected}");
    }
    assert_eq!((outcome.status, outcome.stdout.matches(SEPARATOR).count()), (Some(0), steps.len()), "{outcome:?}");
    scratch
}

#[test]
fn the_recipes_go_as_written() {
    let scratch = follow("docs/recipes.md");
    for target in Target::ALL.into_iter().filter(|&target| can_link(target)) {
        pit_harness::check(target, &scratch.path().join(format!("app/dist/app-{target}")));
    }
}

#[test]
fn the_tutorial_goes_as_written() {
    let scratch = follow("docs/tutorial.md");
    let package = scratch.path().join("tally");
    let expected = finish(pit(&package).env("PIT_SHOP", scratch.path().join("shop")).args(["run", ".", "a b A"]));
    assert_eq!(expected.stdout, "a 2\nb 1\n");
    for (name, target) in EXECUTABLES.into_iter().filter(|&(_, target)| can_link(target)) {
        pit_harness::check(target, &package.join(name));
        if let Some(runner) = unless_skipped(Runner::for_target(target)) {
            assert_eq!(finish(runner.command(&package.join(name)).arg("a b A")), expected, "{name}");
        }
    }
}

/// The page as a shell script, and each of its commands with the output that the page shows.
fn transcribe(page: &str) -> (String, Vec<(String, String)>) {
    let (mut script, mut steps) = ("exec 2>&1\n".to_owned(), Vec::new());
    // These two are for services that no test can reach.
    for block in fenced_blocks(page).into_iter().filter(|block| !["yaml", "dockerfile"].contains(&&*block.language)) {
        if let Some(name) = block.file_name() {
            writeln!(script, "cat > {name} <<'END'\n{}END", block.text).unwrap();
            continue;
        }
        assert_eq!(block.language, "console", "nothing would test line {}", block.line);
        for step in block.text.strip_prefix("$ ").expect("a command comes first").replace("\n$ ", "\n\0").split('\0') {
            let (command, output) = step.split_once('\n').unwrap();
            if command.split(' ').filter_map(|word| word.parse().ok()).all(can_link) {
                writeln!(script, "{command}\nprintf '{SEPARATOR}'").unwrap();
                steps.push((command.to_owned(), output.to_owned()));
            }
        }
    }
    (script, steps)
}

fn can_link(target: Target) -> bool {
    let missing = |_| Skipped::Missing(format!("the runtime for {target}"));
    unless_skipped(pit_linker::archives::runtime(target).map_err(missing)).is_some()
}

/// A shell that has our `pit`, an empty shop, and a git that knows who its user is.
fn shell(directory: &Path) -> Command {
    let tools = Path::new(env!("CARGO_BIN_EXE_pit")).parent().unwrap().to_owned();
    let path = env::join_paths([tools].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let settings = directory.join("gitconfig");
    fs::write(&settings, "[user]\nname = Ann\nemail = ann@example.org\n").unwrap();
    let mut shell = Command::new("sh");
    isolate(&mut shell, directory);
    shell.env("PATH", path).env("PIT_SHOP", directory.join("shop")).env("GIT_CONFIG_GLOBAL", settings);
    // Git sets these for its hooks, which may be running the tests.
    shell.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    shell
}

/// In the pattern, `...` stands for any part of a line.
fn fits(text: &str, pattern: &str) -> bool {
    let Some((start, later)) = pattern.split_once("...") else { return text == pattern };
    let Some(rest) = text.strip_prefix(start) else { return false };
    (0..=rest.find('\n').unwrap_or(rest.len())).filter_map(|at| rest.get(at..)).any(|rest| fits(rest, later))
}
