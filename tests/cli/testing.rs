//! `pit test`.

use crate::support::{finish, pit, repository};
use crate::{Project, json};

const MIXED: &str = r#"
def subject = use("subject")
return {
  test_passes() { log.error("noise of a pass"); if (subject != 1) return "wrong" },
  test_any_other_result: () => 0,
  test_says_why() { log.error("noise of a failure"); print("printed"); return "line one\nline two" },
  test_false: () => false,
  test_panics: () => -"x",
  test_is_no_function: "ignored",
  helper() { disrupt }
}"#;

#[track_caller]
fn report(project: &Project, flags: &str, status: i32) -> String {
    let outcome = project.pit(&format!("test --vm {flags}"));
    assert_eq!((outcome.status, &*outcome.stderr), (Some(status), ""), "{}", outcome.stdout);
    outcome.stdout
}

fn mixed() -> Project {
    Project::new(&[("subject.cm", "return 1"), ("tests/mixed.cm", MIXED)])
}

#[test]
fn every_back_end_gives_the_same_verdicts() {
    let expected = "\
ok   tests/mixed.cm test_any_other_result
FAIL tests/mixed.cm test_false: returned false
FAIL tests/mixed.cm test_panics: disrupted
     panic: operands must be numbers
       at test_panics (tests/mixed.cm:8:22)
       note: the operand is \"x\"
ok   tests/mixed.cm test_passes
printed
FAIL tests/mixed.cm test_says_why: line one
     line two
     error: noise of a failure
2 passed, 3 failed
";
    for flag in ["--vm", "", "--release"] {
        let outcome = mixed().pit(&format!("test {flag}"));
        assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (Some(1), expected, ""), "{flag}");
    }
}

#[test]
fn the_examples_pass_their_own_tests() {
    for flag in ["--vm", "", "--release"] {
        let run = |line: String| finish(pit(repository()).args(line.split_whitespace())).quiet_success();
        assert!(run(format!("test {flag} examples/hello")).ends_with("\n1 passed, 0 failed\n"));
        assert!(run(format!("test {flag} examples/service")).ends_with("\n1 passed, 0 failed\n"));
        let ledger = run(format!("test {flag} --all examples/ledger"));
        for file in ["tests/reports.cm", "journal/tests/journal.cm", "layout/tests/layout.cm", "money/tests/money.cm"] {
            assert!(ledger.contains(&format!("ok   {file} test_")), "{ledger}");
        }
    }
}

#[test]
fn a_failed_assertion_gives_its_line() {
    let test = "def assert = use('assert')
function check(n) {
  assert.equal(n, 1)
}
return {
  test_it() {
    assert.disrupts(() => check(3))
    check(2)
  }
}";
    let project = Project::new(&[("tests/a.cm", test), ("testing/traces.cm", "return 'hides no part of the driver'")]);
    let expected = "FAIL tests/a.cm test_it: disrupted
     panic: expected 1, got 3
     panic: expected 1, got 2
       at check (tests/a.cm:3:3)
       at test_it (tests/a.cm:8:5)
0 passed, 1 failed
";
    for flag in ["--vm", "", "--release"] {
        assert_eq!(project.pit(&format!("test {flag}")).stdout, expected, "{flag}");
    }
}

#[test]
fn a_source_that_cannot_be_read_is_not_passed_over() {
    let project = Project::new(&[("main.ce", ""), ("tests/a.ce", "")]);
    std::os::unix::fs::symlink("gone.cm", project.path("tests/b.cm")).unwrap();
    for line in ["test --vm", "check", "link --all"] {
        project.pit(line).refuses(1, &["tests/b.cm: error"]);
    }
}

#[test]
fn json_has_each_tests_own_output() {
    let results = json(&report(&mixed(), "--json", 1));
    assert_eq!([&results["version"], &results["passed"], &results["failed"]], [1, 2, 3]);
    let expected = r#"{"file": "tests/mixed.cm", "name": "test_says_why", "passed": false,
        "failure": "line one\nline two", "stdout": "printed\n", "stderr": "error: noise of a failure\n"}"#;
    assert_eq!(results["tests"][4], json(expected));
}

#[test]
fn a_filter_or_a_path_picks_tests() {
    let project = mixed();
    project.write("tests/deep/other.cm", "return {test_one() {}, test_passes_too() {}}");
    project.write("tests/program.ce", "print(1)");
    let other = "ok   tests/deep/other.cm test_one\nok   tests/deep/other.cm test_passes_too\n2 passed, 0 failed\n";
    for flags in ["--filter deep/", "tests/deep", "tests/deep/other.cm"] {
        assert_eq!(report(&project, flags, 0), other, "{flags}");
    }
    let by_name = "ok   tests/deep/other.cm test_passes_too\nok   tests/mixed.cm test_passes\n2 passed, 0 failed\n";
    assert_eq!(report(&project, "-f passes", 0), by_name);
    assert_eq!(report(&project, "-q -f passes", 0), "2 passed, 0 failed\n");
}

#[test]
fn it_is_a_failure_if_no_test_ran() {
    let misnamed = Project::new(&[("tests/a.cm", "return {tset_one() {}}"), ("main.ce", "print(1)")]);
    for (project, flags) in
        [(&mixed(), "-f \"${nothing}\\"), (&Project::new(&[]), "-q"), (&misnamed, "--json"), (&mixed(), "subject.cm")]
    {
        let outcome = project.pit(&format!("test --vm {flags}"));
        assert!(outcome.status == Some(1) && outcome.stderr.contains("no test ran"), "{outcome:?}");
    }
}

#[test]
fn one_broken_file_hides_no_other() {
    let project = Project::new(&[
        ("tests/a_syntax.cm", "return {"),
        ("tests/b_load.cm", "disrupt"),
        ("tests/c_kind.cm", "return 1"),
        ("tests/d_exit.cm", "def os = use(\"os\")\nreturn {test_a() {}, test_b: () => os.exit(0), test_c() {}}"),
        ("tests/e_later.cm", "return {test_a() { $delay(() => { disrupt }) }}"),
        ("tests/f_fine.cm", "return {test_a() { $delay(() => print(\"later\", args)) }}"),
    ]);
    let shown = report(&project, "", 1);
    let verdicts: Vec<_> = shown.lines().filter(|line| !line.starts_with(' ') && !line.is_empty()).collect();
    let expected = [
        "FAIL tests/a_syntax.cm: did not load: exited with status 1",
        "FAIL tests/b_load.cm: did not load: exited with status 1",
        "FAIL tests/c_kind.cm: did not return a record",
        "ok   tests/d_exit.cm test_a",
        "FAIL tests/d_exit.cm test_b: exited with status 0, so no later test ran",
        "ok   tests/e_later.cm test_a",
        "FAIL tests/e_later.cm: exited with status 1 in a later turn",
        "ok   tests/f_fine.cm test_a",
        "later []",
        "3 passed, 5 failed",
    ];
    assert_eq!(verdicts, expected);
    assert!(shown.contains("[syntax]") && shown.contains("at <top> (tests/b_load.cm:1:1)\nFAIL"), "{shown}");
}

#[test]
fn a_file_that_never_ends_is_stopped_and_its_output_shown() {
    let project = Project::new(&[
        ("tests/spins.cm", "return {test_a() {}, test_b() { print('so far'); while (true) {} }}"),
        ("tests/waits.ce", "print('waiting')\n$delay(print, 999)"),
    ]);
    let expected = "\
ok   tests/spins.cm test_a
so far
FAIL tests/spins.cm test_b: timed out after 3 s, so no later test ran
waiting
FAIL tests/waits.ce: timed out after 3 s
1 passed, 2 failed
";
    assert_eq!(report(&project, "-j 2 --timeout 3", 1), expected);
}

#[test]
fn a_file_that_prints_for_ever_is_stopped() {
    let project = Project::new(&[("tests/prints.ce", "def line = repeat(\"x\", 9999)\nwhile (true) print(line)")]);
    let shown = report(&project, "", 1);
    assert!(shown.len() < 1 << 22 && shown.contains("FAIL tests/prints.ce: wrote more than 64 MiB"), "{shown:.200}");
}

#[test]
fn a_program_must_print_its_out_file() {
    let project = Project::new(&[
        ("cell.toml", ""),
        ("data.txt", "from the root\n"),
        ("tests/a.ce", "def fd = use(\"fd\")\nfd.write(1, fd.slurp(\"data.txt\"))"),
        ("tests/a.out", "from the root\n"),
        ("tests/b.ce", "print(1)\nprint(3)"),
        ("tests/b.out", "1\n2\n"),
        ("tests/c.ce", "print(1)"),
        ("tests/c.out", "1\n2"),
        ("tests/d.ce", "def os = use(\"os\")\nlog.error(\"why\")\nos.exit(3)"),
    ]);
    let expected = r#"ok   tests/a.ce
FAIL tests/b.ce: line 2 differs from its .out file
     expected "2\n"
      printed "3\n"
FAIL tests/c.ce: line 2 differs from its .out file
     expected "2"
      printed nothing more
FAIL tests/d.ce: exited with status 3
     error: why
1 passed, 3 failed
"#;
    assert_eq!(report(&project, "tests", 1), expected);
}

#[test]
fn a_program_finds_its_packages_files_without_a_manifest() {
    let test = r#"
def subject = use("subject"), near = use("./near"), note = use("text:note.txt")
print(subject, length(array(near)), note)
$start(null, "worker")"#;
    let project = Project::new(&[
        ("subject.cm", "return 1"),
        ("note.txt", "noted"),
        ("worker.ce", "print(\"started\")"),
        ("tests/deep/near.cm", "return {test_near() {}}"),
        ("tests/deep/a.ce", test),
        ("tests/deep/a.out", "1 1 noted\nstarted\n"),
    ]);
    assert_eq!(report(&project, "tests/deep/a.ce", 0), "ok   tests/deep/a.ce\n1 passed, 0 failed\n");
    let covered = report(&project, "-q --coverage", 0);
    assert!(covered.starts_with("2 passed") && covered.ends_with("100.0%\n"), "{covered}");
    project.pit("check").quiet_success();
}

#[test]
fn a_program_that_runs_by_itself_passes_without_a_manifest() {
    let project = Project::new(&[("tests/near.cm", "return {}"), ("tests/a.ce", r#"def _near = use("near")"#)]);
    project.pit("run --vm tests/a.ce").quiet_success();
    assert_eq!(report(&project, "", 0), "ok   tests/a.ce\n1 passed, 0 failed\n");
}

/// The first file can end only after the second has run.
#[test]
fn files_run_at_once_and_report_in_order() {
    let project = Project::new(&[
        ("tests/a.ce", "def fd = use(\"fd\")\nfunction wait() { if (!fd.is_file(\"go\")) $delay(wait, 0.01) }\nwait()"),
        ("tests/b.ce", "def fd = use(\"fd\")\nfd.slurpwrite(\"go\", \"\")"),
    ]);
    assert_eq!(report(&project, "-j 2", 0), "ok   tests/a.ce\nok   tests/b.ce\n2 passed, 0 failed\n");
}

#[test]
fn dependencies_are_tested_only_with_all() {
    let project = Project::new(&[
        ("cell.toml", "[dependencies]\nlib = \"./lib\""),
        ("tests/own.cm", "return {test_own() {}}"),
        ("lib/cell.toml", "package = \"lib\""),
        ("lib/internal/secret.cm", "return \"from lib\""),
        ("lib/tests/its.cm", "def secret = use(\"internal/secret\")\nreturn {test_its: () => secret}"),
    ]);
    assert_eq!(report(&project, "-q", 0), "1 passed, 0 failed\n");
    assert_eq!(report(&project, "-q --all", 1), "FAIL lib/tests/its.cm test_its: from lib\n1 passed, 1 failed\n");
}
