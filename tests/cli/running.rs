//! `pit run`, and a program's dealings with its process.

use std::ffi::OsStr;
use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use crate::Project;
use crate::support::finish;

const BACK_ENDS: [&str; 3] = ["--vm", "", "--release"];

#[test]
fn words_after_the_path_belong_to_the_program() {
    let project = Project::new(&[("main.ce", "print(args)")]);
    for flag in BACK_ENDS {
        let mut command = project.command(&format!("run {flag} . --help --vm -- -q --watch"));
        let printed = finish(command.args([OsStr::new(""), OsStr::from_bytes(b"a\xFF")])).quiet_success();
        assert_eq!(printed, "[\"--help\",\"--vm\",\"--\",\"-q\",\"--watch\",\"\",\"a\u{10FEFF}\"]\n");
        assert_eq!(project.pit(&format!("run {flag}")).quiet_success(), "[]\n");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_may_have_huge_pages_though_pit_does_without() {
    let project = Project::new(&[("main.ce", "def file = use('file')\nprint(file.read_text('/proc/self/status'))")]);
    let setting = |status: &str| status.lines().find(|line| line.starts_with("THP_enabled")).map(String::from);
    let own = setting(&std::fs::read_to_string("/proc/self/status").unwrap());
    for flag in BACK_ENDS {
        let status = project.pit(&format!("run {flag}")).quiet_success();
        assert!(
            setting(&status) == own || setting(&status).is_some_and(|line| line.ends_with('1')),
            "{flag}: {status}"
        );
    }
}

/// These are the command lines that the kernel makes of the two `#!` lines.
#[test]
fn a_script_runs_under_any_name() {
    let script = "#!/usr/bin/env pit\nprint(args)";
    let project = Project::new(&[("tool", script), ("tool.ce", script), ("check", script)]);
    for line in ["run --vm ./tool -v", "./tool -v", "tool.ce -v", "./check -v"] {
        assert_eq!(project.pit(line).quiet_success(), "[\"-v\"]\n", "{line}");
    }
    project.pit("check -v").refuses(0, &["Checked"]);
}

#[test]
fn the_status_is_the_programs() {
    let project = Project::new(&[("main.ce", "def os = use(\"os\")\nos.exit(42)")]);
    BACK_ENDS.iter().for_each(|flag| project.pit(&format!("run {flag}")).refuses(42, &[]));
}

#[test]
fn a_closed_pipe_ends_pit_quietly_with_status_1() {
    let long_module = format!("{}return 1", "print(1)\n".repeat(20_000));
    let project = Project::new(&[("main.ce", "while (true) print(\"more\")"), ("long.cm", &long_module)]);
    for line in ["inspect long.cm", "run --vm", "run", "run --release"] {
        let mut child = project.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(1), ""), "{line}");
    }
}

/// macOS does not enforce a cap on address space.
#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_ends_an_image_with_a_message() {
    for growth in ["kept = {kept}", "kept[] = 1", "words = words + words"] {
        let source = format!("var kept = [], words = \"ab\"\nprint(1)\nwhile (!args[0]) {growth}\nprint(kept, words)");
        let project = Project::new(&[("main.ce", &source)]);
        project.pit("link -q -o app").quiet_success();
        let mut capped = std::process::Command::new("sh");
        let outcome = finish(capped.args(["-c", "ulimit -v 100000 && exec \"$0\""]).arg(project.path("app")));
        assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (Some(1), "1\n", "error: out of memory\n"));
    }
}

/// Thousands of values are live across thousands of branches, and the frame that holds them recurses.
#[test]
fn the_vm_runs_a_huge_function() {
    const COUNT: usize = 20_000;
    let mut source = String::from("function huge(n) {\n");
    (0..COUNT).for_each(|index| writeln!(source, "var v{index} = n + {index}").unwrap());
    source.push_str("var total = n > 0 ? huge(n - 1) : 0\n");
    (0..COUNT).for_each(|index| writeln!(source, "if (v{index} % 2 == 0) total += v{index}").unwrap());
    source.push_str("return total\n}\nprint(huge(3))");
    let expected: usize = (0..=3).flat_map(|n| n..n + COUNT).filter(|value| value % 2 == 0).sum();
    assert_eq!(Project::new(&[("main.ce", &source)]).pit("run --vm").quiet_success(), format!("{expected}\n"));
}

#[test]
fn code_can_come_from_the_command_line() {
    let project = Project::new(&[("twice.cm", "return n => 2 * n")]);
    let run = |line: &str, code, words: &[&str]| crate::support::finish(project.command(line).arg(code).args(words));
    for line in ["run -e", "run --vm -e", "run --release --eval"] {
        let code = "def twice = use('twice'); print(twice(21), args)";
        assert_eq!(run(line, code, &["main.ce", "--top"]).quiet_success(), "42 [\"main.ce\",\"--top\"]\n");
    }
    assert_eq!(run("run -e", "-1; print(args)", &["--", "-x"]).quiet_success(), "[\"-x\"]\n");
    run("run -e", "print(missing)", &[]).refuses(1, &["<eval>:1:7: error:"]);
    run("run -e", "disrupt", &[]).refuses(1, &["(<eval>:1:1)"]);
    run("run --watch -e", "1", &[]).refuses(2, &["--watch"]);
}
