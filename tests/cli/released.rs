//! What the last release wrote still opens, unchanged. `tests/released/README.md` says what each file is.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::packages::git;
use crate::support::{Outcome, finish, repository};
use crate::{Project, json};

fn written(name: &str) -> String {
    fs::read_to_string(repository().join("tests/released/written").join(name)).unwrap()
}

/// The sources, with the release's files in `app` and the repository that its lock file pins in `words`.
fn project() -> Project {
    let mut project = Project::new(&[]);
    project.own_shop = Some(tempfile::tempdir().unwrap());
    for (from, to) in [("sources/.", ""), ("written/.", "app")] {
        let from = repository().join("tests/released").join(from);
        finish(Command::new("cp").arg("-R").arg(from).arg(project.path(to))).quiet_success();
    }
    for line in ["init --quiet --object-format=sha1", "add --all", "commit --quiet -m Release", "tag v1"] {
        git(&project, line);
    }
    let rule = format!("[url \"file://{}\"]\ninsteadOf = file:///released/\n", project.path("").display());
    project.write("gitconfig", rule);
    project
}

fn pit(project: &Project, line: &str) -> Outcome {
    finish(project.command(line).current_dir(project.path("app")).env("GIT_CONFIG_GLOBAL", project.path("gitconfig")))
}

#[track_caller]
fn assert_runs_as_it_did(outcome: Outcome) {
    assert_eq!(outcome, Outcome { status: Some(0), stdout: written("app.out"), stderr: "error: to stderr 1\n".into() });
}

#[test]
fn its_units_link_and_run() {
    let project = project();
    for back_end in ["--vm", "", "--release", "--release --check-facts"] {
        assert_runs_as_it_did(pit(&project, &format!("run {back_end} app.pitl")));
    }
}

#[test]
fn its_units_link_with_new_ones() {
    for (source, unit) in [("main.ce", "app/main.ce"), ("../words/main.cm", "words/main.cm")] {
        let project = project();
        pit(&project, &format!("compile -q {source} -o units/{unit}.pitu")).quiet_success();
        assert_runs_as_it_did(pit(&project, "run --release app.pitl"));
    }
}

#[test]
fn its_lock_file_verifies_and_would_be_written_the_same() {
    let project = project();
    assert_runs_as_it_did(pit(&project, "run -q --vm --locked"));
    pit(&project, "update -q").quiet_success();
    assert_eq!(project.read("app/lock.toml"), written("lock.toml").as_bytes());
    fs::remove_file(project.path("app/lock.toml")).unwrap();
    pit(&project, "add -q file:///released/words#v1").quiet_success();
    for name in ["cell.toml", "lock.toml"] {
        assert_eq!(String::from_utf8(project.read(&format!("app/{name}"))).unwrap(), written(name));
    }
}

/// Whether whatever read the old document finds each of its fields in the new, with a value of the same type.
fn keeps_fields(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps_fields(old, new)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.iter().take(1).all(|old| new.iter().any(|new| keeps_fields(old, new)))
        }
        _ => std::mem::discriminant(old) == std::mem::discriminant(new),
    }
}

#[test]
fn its_reports_are_read_and_keep_their_fields() {
    let project = project();
    project.write("app/hello.ce", "print(1)");
    for (name, line) in [
        ("link.json", "link -q --release -o /dev/null --report /dev/fd/1"),
        ("test.json", "test -q --vm --json"),
        ("inspect.json", "inspect --json units/words/a/blank.cm.pitu"),
        ("size.json", "size --release --json --top 1 hello.ce"),
    ] {
        let (old, new) = (json(&written(name)), json(&pit(&project, line).quiet_success()));
        assert!(old["version"] == new["version"] && keeps_fields(&old, &new), "{name}: {new:.2000}");
    }
    let compared = json(&pit(&project, "size --release --json --baseline size.json hello.ce").quiet_success());
    assert_eq!(compared["comparison"]["bytes_before"], json(&written("size.json"))["file_bytes"]);
}
