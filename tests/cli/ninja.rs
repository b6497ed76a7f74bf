//! `pit ninja`, with real Ninja.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use pit_harness::{Skipped, unless_skipped};

use crate::Project;
use crate::packages::commit_words;
use crate::support::{Outcome, finish, isolate, repository};

const NOTHING: [&str; 0] = [];

fn has_ninja() -> bool {
    let version = Command::new("ninja").arg("--version").output();
    unless_skipped(version.map_err(|_| Skipped::Missing("ninja".to_owned()))).is_some()
}

fn pit(project: &Project, line: &str) -> Outcome {
    finish(project.command(line).env("PIT_SHOP", project.path("shop")))
}

fn try_ninja(project: &Project, directory: &str) -> Outcome {
    let mut command = Command::new("ninja");
    isolate(&mut command, &project.path(directory));
    let outcome = finish(command.env("PIT_SHOP", project.path("shop")).env("NINJA_STATUS", "step "));
    // Ninja goes by time stamps, and the file system's clock may not have moved on by the next edit.
    std::thread::sleep(Duration::from_millis(20));
    outcome
}

/// The steps that Ninja ran, sorted, each with the last part of its file's path.
#[track_caller]
fn ninja(project: &Project, directory: &str) -> Vec<String> {
    let printed = try_ninja(project, directory).quiet_success();
    let brief = |step: &str| match step.split_once(' ') {
        Some((verb, path)) => format!("{verb} {}", Path::new(path).file_name().unwrap().display()),
        None => step.to_owned(),
    };
    let mut steps: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("step ")).map(brief).collect();
    steps.sort();
    steps
}

/// Links with no cache, so that nothing can be shared with Ninja's link.
#[track_caller]
fn assert_same_as_direct(project: &Project, arguments: &str, built: &str) {
    let direct = format!("direct/{}", Path::new(built).file_name().unwrap().display());
    fs::create_dir_all(project.path("direct")).unwrap();
    pit(project, "clean -q").quiet_success();
    pit(project, &format!("link -q {arguments} -o {direct}")).quiet_success();
    assert!(project.read(&direct) == project.read(built), "{built} differs from a direct link");
}

fn run(project: &Project, executable: &str) -> String {
    finish(&mut Command::new(project.path(executable))).quiet_success()
}

#[test]
fn ledger_comes_out_the_same_even_without_its_sources() {
    if !has_ninja() {
        return;
    }
    let project = Project::new(&[]);
    finish(Command::new("cp").arg("-R").arg(repository().join("examples/ledger")).arg(project.path("ledger")))
        .quiet_success();
    for flag in ["", "--release"] {
        pit(&project, &format!("ninja -q ledger {flag}")).quiet_success();
        ninja(&project, "build");
        assert_same_as_direct(&project, &format!("ledger {flag}"), "build/bin/ledger");
    }
    fs::remove_dir_all(project.path("ledger")).unwrap();
    fs::rename(project.path("build"), project.path("moved")).unwrap();
    assert_same_as_direct(&project, "--release moved/ledger.pitl", "moved/bin/ledger");
}

#[test]
fn an_embedded_file_is_a_step_of_its_own() {
    if !has_ninja() {
        return;
    }
    let program = "def note = use('text:a/note'), raw = use('blob:a/note')\nprint(note, length(raw))";
    let project = Project::new(&[("app/cell.toml", ""), ("app/main.ce", program), ("app/a/note", "one")]);
    pit(&project, "ninja -q app").quiet_success();
    ninja(&project, "build");
    assert_same_as_direct(&project, "app", "build/bin/app");
    project.write("app/a/note", "three");
    assert_eq!(ninja(&project, "build"), ["compile note", "compile note", "link app", "scan"]);
    assert_eq!(run(&project, "build/bin/app"), "three 40\n");
}

#[test]
fn each_change_reruns_only_what_follows_from_it() {
    if !has_ninja() {
        return;
    }
    let project = Project::new(&[
        ("words/cell.toml", ""),
        ("app/main.ce", "def phrase = use('phrase')\nprint(phrase)"),
        ("app/phrase.cm", "def word = use('words')\nreturn word + '!'"),
        ("app/other.ce", "def json = use('json')\nprint(json.encode(1))"),
        ("app/unused.cm", "1 +"),
    ]);
    commit_words(&project, "first");
    project.write("app/cell.toml", format!("dependencies.words = 'file://{}'", project.path("words").display()));
    pit(&project, "ninja -q app -o app/build").quiet_success();
    let build = || ninja(&project, "app/build");
    let everything = ["compile main.ce", "compile main.cm", "compile other.ce", "compile phrase.cm"];
    assert_eq!(build(), [&everything[..], &["link app", "link other"]].concat());
    assert_eq!(build(), NOTHING);

    project.write("app/phrase.cm", "def word = use('words')\nreturn word + '?'");
    assert_eq!(build(), ["compile phrase.cm", "link app", "scan"]);
    assert_eq!((run(&project, "app/build/bin/app"), build()), ("first?\n".to_owned(), vec![]));

    // A new file hides a core module.
    project.write("app/json.cm", "return {encode: () => 'own'}");
    assert_eq!(build(), ["compile json.cm", "link other", "scan"]);
    assert_eq!(run(&project, "app/build/bin/other"), "own\n");
    fs::remove_file(project.path("app/json.cm")).unwrap();
    assert_eq!(build(), ["link other", "scan"]);

    // A new import of a unit that is already built.
    project.write("app/other.ce", "def phrase = use('phrase')\nprint(phrase, 2)");
    assert_eq!(build(), ["compile other.ce", "link other", "scan"]);
    // Ninja scans once more if a new input is younger than all the old ones, so the file comes with its directory.
    project.write("staged/third.ce", "print(3)");
    fs::rename(project.path("staged"), project.path("app/bin")).unwrap();
    assert_eq!(build(), ["compile third.ce", "link third", "scan"]);

    commit_words(&project, "second");
    finish(project.command("update -q").current_dir(project.path("app")).env("PIT_SHOP", project.path("shop")))
        .quiet_success();
    assert_eq!(build(), ["compile main.cm", "link app", "link other", "scan"]);
    assert_eq!(run(&project, "app/build/bin/other"), "second? 2\n");

    project.write("app/main.ce", "print(missing)");
    let failed = try_ninja(&project, "app/build");
    assert!(failed.status == Some(1) && failed.stdout.contains("[unbound]"), "{failed:?}");
    project.write("app/main.ce", "print(1)");
    assert_eq!(build(), ["compile main.ce", "link app", "scan"]);
    assert_eq!(build(), NOTHING);
    assert_same_as_direct(&project, "app/other.ce", "app/build/bin/other");
}

#[test]
fn names_stay_text_to_ninja_and_the_shell() {
    if !has_ninja() {
        return;
    }
    const ODD: &str = "-a $b: c|d;'é' #$(e)";
    let project = Project::new(&[
        (&format!("{ODD}/cell.toml"), "package = '-app'\ndependencies = {l = '../l', r = '../r'}"),
        (&format!("{ODD}/main.ce"), "def l = use('l')\ndef r = use('r')\nprint(l, r)"),
        ("l/cell.toml", "package = '../../up'"),
        ("l/main.cm", &format!("def odd = use(\"{ODD}\")\nreturn odd")),
        (&format!("l/{ODD}.cm"), "return 'left'"),
        ("r/cell.toml", "package = '../../up'"),
        ("r/main.cm", "return 'right'"),
    ]);
    finish(project.command("ninja -q --").arg(ODD)).quiet_success();
    ninja(&project, "build");
    assert_eq!((run(&project, "build/bin/-app"), project.path("up").exists()), ("left right\n".to_owned(), false));
    project.write("r/main.cm", "return 'wrong'");
    assert_eq!(ninja(&project, "build"), ["compile main.cm", "link -app", "scan"]);
    assert_eq!(ninja(&project, "build"), NOTHING);
}

#[test]
fn what_ninja_could_not_build_is_refused() {
    let project = Project::new(&[("main.ce", "print(1)"), ("script", "print(1)"), ("theirs/build.ninja", "# Mine")]);
    project.pit("ninja -o .").refuses(1, &["it holds sources"]);
    project.pit("ninja -o theirs").refuses(1, &["pit did not write it"]);
    project.pit("ninja script").refuses(1, &["must end in .ce"]);
    project.write("two\nlines.ce", "print(1)");
    project.pit("ninja").refuses(1, &["two\\nlines", "to Ninja"]);
    assert!(!project.path("build/build.ninja").exists());
}

#[test]
fn the_manifests_budgets_hold() {
    if !has_ninja() {
        return;
    }
    let main = "def m = use('m')\nprint(m(args))";
    let module = "return function again(xs) { return length(xs) > 0 ? again(array(xs, 1)) + again([]) : 1 }";
    let project = Project::new(&[("app/cell.toml", ""), ("app/main.ce", main), ("app/m.cm", module)]);
    pit(&project, "ninja -q --release app").quiet_success();
    ninja(&project, "build");
    for part in ["total", "app", "'m.cm'", "again"] {
        project.write("app/cell.toml", format!("budget.{part} = 1"));
        let (direct, failed) = (pit(&project, "link -q --release app -o direct"), try_ninja(&project, "build"));
        direct.refuses(1, &["over its budget"]);
        assert!(failed.status == Some(1) && failed.stdout.contains(&direct.stderr), "{failed:?}");
        assert_eq!(pit(&project, "link -q --release build/app.pitl -o direct"), direct);
    }
    project.write("app/cell.toml", "budget.total = '9 MiB'");
    assert_eq!(ninja(&project, "build"), ["link app", "scan"]);
}

#[test]
fn the_flags_last_through_a_scan() {
    if !has_ninja() {
        return;
    }
    let project = Project::new(&[("app/main.ce", "")]);
    pit(&project, "ninja -q --deny-warnings --log $a,b app").quiet_success();
    ninja(&project, "build");
    project.write("app/main.ce", "log.$a(1)");
    ninja(&project, "build");
    finish(&mut Command::new(project.path("build/bin/app"))).refuses(0, &["$a: 1"]);
    project.write("app/main.ce", "var spare = 1");
    let failed = try_ninja(&project, "build");
    assert!(failed.status == Some(1) && failed.stdout.contains("`--deny-warnings`"), "{failed:?}");
}

#[test]
fn a_new_profile_relinks() {
    if !has_ninja() {
        return;
    }
    let project = Project::new(&[
        ("app/cell.toml", "profile = 'app.profile'"),
        ("app/main.ce", "def json = use('json')\njson.decode(args[0]).price + 1"),
    ]);
    let train = |order: &str| pit(&project, &format!("profile -q --save app/app.profile app {order}")).quiet_success();
    train(r#"{"price":1}"#);
    pit(&project, "ninja -q --release app").quiet_success();
    ninja(&project, "build");
    assert_eq!(ninja(&project, "build"), NOTHING);
    train(r#"{"name":0,"price":1}"#);
    assert!(ninja(&project, "build").contains(&"link app".to_owned()));
    assert_same_as_direct(&project, "--release app", "build/bin/app");
}
