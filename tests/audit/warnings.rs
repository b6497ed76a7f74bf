//! The warnings that need the whole program.

use crate::project::{Project, json};
use crate::support::{finish, pit, repository};

const CODES: [&str; 3] = ["no-export", "always-panics", "stone-write"];
const LIBRARY: &str =
    "var count = 0\nreturn {unset: null, limits: {top: 1}, next: () => ++count, fresh: () => ({n: 1})}\n";

/// The file, line and code of each.
fn warnings(stderr: &str) -> Vec<(String, u64, String)> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let all = stderr.lines().map(json).filter(|warning| CODES.iter().any(|code| warning["code"] == *code));
    all.map(|it| (text(&it["file"]), crate::number(&it["span"]["line"]), text(&it["code"]))).collect()
}

/// A line that ends with `// CODE` must get that warning from every command, and no other line any.
#[track_caller]
fn warns_as_marked(source: &str) -> Project {
    let project = Project::new(&[("main.ce", source), ("library.cm", LIBRARY)]);
    let marks = (1..).zip(source.lines()).filter_map(|(line, text)| Some((line, text.split_once(" // ")?.1)));
    let expected: Vec<_> = marks.map(|(line, code)| ("main.ce".to_owned(), line, code.to_owned())).collect();
    for command in ["check", "check main.ce", "link -o app", "link -o app --release", "link -o app --release"] {
        let outcome = project.pit(&format!("{command} --message-format json"));
        assert_eq!(
            (outcome.status, warnings(&outcome.stderr)),
            (Some(0), expected.clone()),
            "{command}: {}",
            outcome.stderr
        );
    }
    project
}

#[test]
fn a_member_that_is_not_exported() {
    let project = warns_as_marked(
        "def time = use(\"time\")
def library = use(\"library\")
print(time.hour, library.unset, library.limits.other, library[args[0] | \"x\"])
print(time.hours)  // no-export
function _never() { return library.nxet() }  // no-export
",
    );
    assert!(project.pit("check").stderr.contains("did you mean `hour`?"));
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
    );
}

#[test]
fn a_module_that_no_program_uses_is_checked_too() {
    let module = "def library = use(\"library\")\nreturn {f: () => library.limit, g: n => n - 1}\n";
    let project = Project::new(&[("cell.toml", ""), ("internal/idle.cm", module), ("library.cm", LIBRARY)]);
    for path in [".", "internal/idle.cm"] {
        let found = warnings(&project.pit(&format!("check {path} --message-format json")).stderr);
        assert_eq!(found, [("internal/idle.cm".to_owned(), 2, "no-export".to_owned())]);
    }
}

#[test]
fn the_examples_and_benchmarks_get_none() {
    let packages = ["examples", "benches/programs"].map(|directory| repository().join(directory).read_dir().unwrap());
    for package in packages.into_iter().flatten().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let outcome = finish(pit(&package).args(["check", "--message-format", "json"]));
        assert_eq!((outcome.status, warnings(&outcome.stderr)), (Some(0), Vec::new()), "{}", package.display());
    }
}
