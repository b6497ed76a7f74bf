//! Unwind tables and `pit link --debug-info`, as other people's tools see them.

use std::path::{Path, PathBuf};
use std::process::Command;

use pit_harness::{Runner, find, unless_skipped};
use pit_image::{Os, Target};

use crate::project::Project;
use crate::support::{finish, isolate, pit, repository};
use crate::targets;

const MAIN: &str = "def shapes = use(\"shapes\")
var side = 1
while (side < 9) side = shapes.grow(side + length(args))
";
const SHAPES: &str = "function grow(side) {\n  print(side)\n  return side * 2\n}\nreturn {grow}\n";

/// It stops on the line of `print`, after enough allocation to have moved everything.
const VALUES: &str = r#"def blob = use("blob")
def LIMIT = 3
var calls = 0
function outer(label) {
  var count = 0
  def fixed = 7
  function inner(n, unused = "by default") {
    def numbers = [-5, 0.25, 2 ** 60, null, true]
    def texts = ["", "short", `a longer ${label}`, "naïve 🙂", text(label & label & "tail", 3)]
    def record = {b: {deep: [n]}, "a key": 1.5}
    def table = {}
    def others = [outer, blob.make(24, false), /a/, $self]
    def cycle = []
    var i = 0
    var later = false
    cycle[] = cycle
    table[label] = n
    for (i = 0; i < 20000; i++) later = array(20, i)
    later = i + fixed
    count += LIMIT
    calls++
    print(n)
  } disruption {}
  inner(1)
  inner(2)
}
outer("label number " & 1)
"#;
const STOP: &str = "main.ce:22";
const SHOWN: [&str; 14] = [
    "n = 2",
    "unused = \"by default\"",
    "numbers = [-5, 0.25, 1152921504606846976, null, true]",
    r#"texts = ["", "short", "a longer label number 1", "naïve 🙂", "el number 1label number 1tail"]"#,
    "record = {\"a key\": 1.5, b: {deep: [2]}}",
    "table = {\"label number 1\": 2}",
    "others = [<function outer>, <blob 24>, <regex>, <actor>]",
    "cycle = [[[[[...]]]]]",
    "later = 20007",
    "label = \"label number 1\"",
    "count = 6",
    "fixed = 7",
    "LIMIT = 3",
    "calls = 2",
];

fn project() -> Project {
    Project::new(&[("main.ce", MAIN), ("shapes.cm", SHAPES)])
}

fn linux_tool(name: &str) -> Option<PathBuf> {
    (Target::host().os == Os::Linux).then(|| unless_skipped(find(name))).flatten()
}

/// All that a tool writes, if it succeeds.
#[track_caller]
fn output(project: &Project, tool: &Path, words: &[&str]) -> String {
    let mut command = Command::new(tool);
    isolate(&mut command, &project.path(""));
    let outcome = finish(command.args(words).env("LC_ALL", "C.UTF-8").env_remove("DEBUGINFOD_URLS"));
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    outcome.stdout + &outcome.stderr
}

fn script<'word>(start: &[&'word str], flag: &'word str, commands: &[&'word str]) -> Vec<&'word str> {
    start.iter().copied().chain(commands.iter().flat_map(|&command| [flag, command])).chain(["app"]).collect()
}

fn gdb(project: &Project, commands: &[&str]) -> Option<String> {
    let words = script(&["-nx", "-batch", "-iex", "add-auto-load-safe-path ."], "-ex", commands);
    Some(output(project, &linux_tool("gdb")?, &words))
}

fn lldb(project: &Project, commands: &[&str]) -> Option<String> {
    // A container may forbid turning the randomization of addresses off.
    let start = ["--no-lldbinit", "--batch", "-O", "settings set target.disable-aslr false"];
    Some(output(project, &unless_skipped(find("lldb"))?, &script(&start, "-o", commands)))
}

#[track_caller]
fn has_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part} in:\n{text}")).1);
}

#[test]
fn gdb_stops_at_a_line_and_shows_the_calls_that_led_there() {
    let project = project();
    for build in ["", "--release"] {
        project.pit(&format!("link -q -g {build} main.ce -o app")).quiet_success();
        let Some(said) = gdb(&project, &["break shapes.cm:2", "run", "bt"]) else { return };
        has_in_order(&said, &["\n#0 ", "grow", "shapes.cm:2\n#1 ", "<top>", "main.ce:3\n", " main ()"]);
    }
}

#[test]
fn debuggers_step_into_a_call_over_the_runtime_and_out() {
    let project = project();
    project.pit("link -q -g main.ce -o app").quiet_success();
    let steps = ["break grow", "run", "next", "finish", "delete", "step", "step", "step", "bt"];
    if let Some(said) = gdb(&project, &steps) {
        has_in_order(&said, &["grow (side=1)", "\n2\t", "\n3\t  return", "<top> ()", "grow (side=2)"]);
    }
    let steps = ["command script import app_lldb.py", "b grow", "run", "next", "finish"];
    if let Some(said) = linux_tool("lldb").and_then(|_| lldb(&project, &steps)) {
        has_in_order(&said, &["grow(side=1) at shapes.cm:2", "grow(side=1) at shapes.cm:3", "<top> at main.ce:3"]);
    }
}

#[test]
fn debuggers_show_variables_as_pit_values() {
    let project = Project::new(&[("main.ce", VALUES)]);
    project.pit("link -q -g main.ce -o app").quiet_success();
    let in_gdb = gdb(&project, &[&format!("break {STOP} if n == 2"), "run", "info args", "info locals"]);
    let steps = ["command script import app_lldb.py", &format!("b {STOP}"), "run", "continue", "frame variable"];
    for said in in_gdb.into_iter().chain(linux_tool("lldb").and_then(|_| lldb(&project, &steps))) {
        for variable in SHOWN {
            let is_shown = |line: &str| line.trim_start_matches("(pit_value) ") == variable;
            assert!(said.lines().any(is_shown), "no {variable} in:\n{said}");
        }
    }
}

#[test]
fn watching_variables_changes_nothing_that_a_program_does() {
    let (project, ledger) = (project(), repository().join("examples/ledger"));
    let source = std::fs::read_to_string(ledger.join("main.ce")).unwrap();
    let words = source.lines().find_map(|line| line.strip_prefix("// args:")).unwrap_or_default();
    for target in targets() {
        let Some(runner) = unless_skipped(Runner::for_target(target)) else { continue };
        let link = ["link", "-q", "-g", "--target", target.triple(), "-o"];
        finish(pit(&ledger).args(link).arg(project.path("app"))).quiet_success();
        let mut command = runner.command(&project.path("app"));
        isolate(command.args(words.split_whitespace()), &ledger);
        let printed = finish(command.env("PIT_GC_STRESS", "50")).stdout;
        assert_eq!(printed, std::fs::read_to_string(ledger.join("main.out")).unwrap(), "{target}");
    }
}

#[test]
fn it_changes_nothing_that_a_release_build_loads() {
    let project = project();
    for target in targets() {
        let [plain, described] = ["", "-g"].map(|flag| {
            project.pit(&format!("link -q --release {flag} --target {target} main.ce -o app")).quiet_success();
            pit_harness::check(target, &project.path("app"));
            project.read("app")
        });
        // In ELF the file's header, and the names and headers of the sections at its end, may differ.
        let body = if target.os == Os::Linux { 64..plain.len() - 2048 } else { 0..described.len() };
        assert!(plain[body.clone()] == described[body], "{target}");
    }
}

#[test]
fn llvm_accepts_the_dwarf_and_lldb_resolves_breakpoints_in_it() {
    let Some(dwarfdump) = unless_skipped(find("llvm-dwarfdump")) else { return };
    let project = project();
    for (target, build) in targets().flat_map(|target| [(target, ""), (target, "--release")]) {
        project.pit(&format!("link -q -g {build} --target {target} main.ce -o app")).quiet_success();
        let holder = if target.os == Os::Linux { "app" } else { "app.dSYM" };
        let verdict = output(&project, &dwarfdump, &["--verify", holder]);
        assert!(verdict.contains("No errors.") && !verdict.contains("warning"), "{target}: {verdict}");
        let mut steps = vec!["b shapes.cm:3"];
        if target.os == Os::Darwin {
            let uuid = |file| output(&project, &dwarfdump, &["--uuid", file])[.."UUID: ".len() + 36].to_owned();
            assert_eq!(uuid("app"), uuid(holder));
            assert!(!build.is_empty() || project.path("app.dSYM/Contents/Resources/Python/app.py").is_file());
            // Only on a Mac does lldb look beside the image.
            if Target::host().os != Os::Darwin {
                steps.insert(0, "target symbols add app.dSYM/Contents/Resources/DWARF/app");
            }
        }
        let Some(said) = lldb(&project, &steps) else { return };
        has_in_order(&said, &["Breakpoint 1: where = app`", "grow", "at shapes.cm:3"]);
    }
}

#[test]
fn unwind_tables_cover_all_the_code_in_a_few_bytes() {
    let Some(objdump) = unless_skipped(find("llvm-objdump")) else { return };
    let project = project();
    for target in targets() {
        project.pit(&format!("link -q --release --target {target} main.ce -o app")).quiet_success();
        let hexadecimal = |digits: &str| u64::from_str_radix(digits.trim_start_matches("0x"), 16).unwrap();
        let covered: Vec<_> = if target.os == Os::Linux {
            let entries = output(&project, &objdump, &["--dwarf=frames", "app"]);
            let ranges = entries.lines().filter_map(|line| line.split_once(" pc=")?.1.split_once("..."));
            ranges.map(|(start, end)| hexadecimal(start)..hexadecimal(end)).collect()
        } else {
            let table = output(&project, &objdump, &["--macho", "--unwind-info", "app"]);
            has_in_order(&table, &["Second level index[0]", "[0]: function offset=", "encoding=0x0"]);
            let offsets = table.split("function offset=").skip(1).map(|rest| (1 << 32) + hexadecimal(&rest[..10]));
            let offsets: Vec<u64> = offsets.collect();
            std::iter::once(offsets[0]..offsets[1]).collect()
        };
        // musl keeps no frame pointers, so its functions have no entries.
        let is_ours = |name: &str| !target.is_static() || name.contains(':') || name.starts_with("pit_");
        let report = project.report("inspect app");
        for symbol in crate::list(&report["symbols"]).iter().filter(|it| is_ours(it["name"].as_str().unwrap())) {
            let address = crate::number(&symbol["address"]);
            let is_header = symbol["name"] == "__mh_execute_header";
            assert!(is_header || covered.iter().any(|range| range.contains(&address)), "{target}: {symbol}");
        }
        let sizes = project.report(&format!("size --release --target {target} main.ce"));
        assert!(crate::number(&crate::only(&sizes["rows"], "module", "unwind tables")["bytes"]) < 768, "{target}");
    }
}

/// glibc's `backtrace` has nothing but `.eh_frame` to go by, and finds that through the program headers.
#[test]
fn the_c_library_walks_through_an_image() {
    const SPY: &str = r#"#include <execinfo.h>
#include <unistd.h>
#include <sys/syscall.h>
ssize_t write(int file, const void *bytes, size_t size) {
    void *frames[64];
    if (file == 1) backtrace_symbols_fd(frames, backtrace(frames, 64), 2);
    return syscall(SYS_write, file, bytes, size);
}
"#;
    let Some(compiler) = linux_tool("cc") else { return };
    let main =
        "def os = use(\"os\")\nfunction down(n) {\n  if (n == 0) os.exit(print(n) | 0)\n  down(n - 1)\n}\ndown(20)\n";
    let project = Project::new(&[("main.ce", main), ("spy.c", SPY)]);
    output(&project, &compiler, &["-shared", "-fPIC", "spy.c", "-o", "spy.so"]);
    project.pit("link -q main.ce -o app").quiet_success();
    let stack = finish(Command::new(project.path("app")).env("LD_PRELOAD", project.path("spy.so"))).stderr;
    assert!(stack.lines().filter(|line| line.contains("/app(")).count() > 22, "{stack}");
    has_in_order(&stack, &["spy.so", "/app(", "__libc_start_main", "/app("]);
}
