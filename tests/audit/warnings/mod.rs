//! The warnings that find slips. Each program in `slips/` marks those that it must get, and none in `correct/` gets any.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::project::{Project, json};
use crate::support::{finish, pit, repository};

const LIBRARY: &str =
    "var count = 0\nreturn {unset: null, limits: {top: 1}, next: () => ++count, fresh: () => ({n: 1})}\n";
/// The last link comes from the cache.
const COMMANDS: [&str; 4] = ["check", "link -o app", "link -o app --release", "link -o app --release"];

/// In the order of their lines.
fn warnings(stderr: &str) -> Vec<Value> {
    let mut all: Vec<Value> = stderr.lines().map(json).filter(|warning| warning["code"] != "unused").collect();
    all.sort_by_key(|warning| warning["span"]["line"].as_u64());
    all
}

/// As `FILE:LINE CODE`.
fn places(warnings: &[Value]) -> Vec<String> {
    let place = |it: &Value| Some(format!("{}:{} {}", it["file"].as_str()?, it["span"]["line"], it["code"].as_str()?));
    warnings.iter().map(|warning| place(warning).unwrap()).collect()
}

fn entries(directory: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = repository().join(directory).read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

/// A line that ends with `// CODE` must get that warning from every command, and no other line any. After
/// `// CODE: WORDS`, its message or its help must have the words.
#[track_caller]
fn warns_as_marked(source: &str, name: &str) -> Project {
    let project = Project::new(&[(name, source), ("library.cm", LIBRARY)]);
    let marks = (1..).zip(source.lines()).filter_map(|(line, text)| Some((line, text.split_once("  // ")?.1)));
    let (expected, words): (Vec<_>, Vec<_>) = marks
        .map(|(line, mark)| {
            let (code, words) = mark.split_once(": ").unwrap_or((mark, ""));
            (format!("{name}:{line} {code}"), words)
        })
        .unzip();
    for command in COMMANDS {
        let outcome = project.pit(&format!("{command} {name} --message-format json"));
        let found = warnings(&outcome.stderr);
        assert_eq!((outcome.status, &places(&found)), (Some(0), &expected), "{command}: {}", outcome.stderr);
        for (warning, words) in found.iter().zip(&words) {
            let says = |field: &str| warning[field].as_str().is_some_and(|text| text.contains(words));
            assert!(says("message") || says("help"), "no {words:?} in {warning:#}");
        }
    }
    project
}

#[track_caller]
fn gets_none(path: &Path) {
    let outcome = finish(pit(path.parent().unwrap()).args(["check", "--message-format", "json"]).arg(path));
    assert_eq!((outcome.status, places(&warnings(&outcome.stderr))), (Some(0), Vec::new()), "{}", path.display());
}

#[test]
fn each_slip_is_found_with_its_advice() {
    for path in entries("tests/audit/warnings/slips") {
        let name = path.file_name().unwrap().to_str().unwrap();
        let project = warns_as_marked(&std::fs::read_to_string(&path).unwrap(), name);
        project.pit(&format!("check -q --deny-warnings {name}")).refuses(1, &["warning: "]);
    }
}

#[test]
fn correct_programs_get_none() {
    for path in entries("tests/audit/warnings/correct") {
        gets_none(&path);
        let is_program = path.is_file() || path.join("main.ce").is_file();
        let command = if is_program { "run" } else { "test" };
        let outcome = finish(pit(repository()).args([command, "--vm"]).arg(&path));
        assert_eq!(outcome.status, Some(0), "{} is not correct: {}", path.display(), outcome.stderr);
    }
}

#[test]
fn the_examples_and_benchmarks_get_none() {
    let packages = ["examples", "benches/programs"].into_iter().flat_map(entries);
    packages.filter(|path| path.is_dir()).for_each(|package| gets_none(&package));
}

#[test]
fn a_worker_is_not_taken_for_a_root_even_when_it_is_checked_alone() {
    for worker in ["square.ce", "halve.ce"] {
        gets_none(&repository().join("tests/audit/warnings/correct/workers").join(worker));
    }
    let worker = "if (args[1]) print(args[0] * 2)\nprint(\"n\" + length(args))\n";
    let project = Project::new(&[("main.ce", "$start(null, \"worker\", [1])\n"), ("worker.ce", worker)]);
    for path in [".", "worker.ce"] {
        let found = warnings(&project.pit(&format!("check {path} --message-format json")).stderr);
        assert_eq!(places(&found), ["worker.ce:2 always-panics"]);
    }
}

#[test]
fn a_member_that_is_not_exported() {
    let project = warns_as_marked(
        "def time = use(\"time\")
def library = use(\"library\")
print(time.hour, library.unset, library[args[0] | \"x\"])
print(library.limits.other)  // no-key
print(time.hours)  // no-export: did you mean `hour`?
function _never() { return library.nxet() }  // no-export
",
        "main.ce",
    );
    project.pit("run").quiet_success();
}

#[test]
fn a_write_to_what_is_always_stone() {
    warns_as_marked(
        "def library = use(\"library\")
def frozen = stone({list: [1]})
var thawed = stone([1])
var later = {}
function _change() { thawed = [2] }
function _append() { thawed[] = 3 }
later.a = 1
if (args[0]) stone(later)
later.b = 2
library.fresh().n = 2
if (args[1]) library.limits.top = 2  // stone-write
if (args[2]) frozen.list[] = 2  // stone-write
if (args[3]) delete frozen.list  // stone-write
stone(later)
later.c = 3  // stone-write
",
        "main.ce",
    );
}

#[test]
fn an_operation_that_always_panics() {
    warns_as_marked(
        "def library = use(\"library\")
function half(value) { return value / 2 }
function label(value) { return \"n: \" + value }  // always-panics
function careful(value) { return is_number(value) ? value - 1 : 0 }
print(half(4), careful(\"a\"), args[0] + \"!\")
if (args[1]) half(\"four\")
if (args[2]) label(library.next())
if (args[3]) library.limits()  // always-panics
if (false) print(null - 1)
",
        "main.ce",
    );
}

#[test]
fn a_module_that_no_program_uses_is_checked_too() {
    let module =
        "def library = use(\"library\")\nreturn {f: () => library.limit,\n  g: t => trim(t).length, h: n => n - 1}\n";
    let project = Project::new(&[("cell.toml", ""), ("internal/idle.cm", module), ("library.cm", LIBRARY)]);
    for path in [".", "internal/idle.cm"] {
        let found = warnings(&project.pit(&format!("check {path} --message-format json")).stderr);
        assert_eq!(places(&found), ["internal/idle.cm:2 no-export", "internal/idle.cm:3 no-member"]);
    }
}

#[test]
fn a_large_program_is_warned_of_again_when_its_image_is_cached() {
    let padding = format!("function _idle(n) {{ return n{} }}\n", " - n".repeat(30_000));
    let project = Project::new(&[("main.ce", &format!("print({{retries: 1}}.retires)\n{padding}"))]);
    for _ in 0..2 {
        let outcome = project.pit("link --release -o app --message-format json");
        assert_eq!(places(&warnings(&outcome.stderr)), ["main.ce:1 no-key"]);
    }
    project.pit("link -o app --deny-warnings").refuses(1, &["[no-key]"]);
}
