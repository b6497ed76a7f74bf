//! `--watch`.

use std::io::{BufRead, BufReader, pipe};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};

use crate::Project;
use crate::support::TIME_LIMIT;

/// A running `pit`, and the lines that it writes to either stream.
struct Watcher {
    child: Child,
    lines: Receiver<String>,
}

impl Watcher {
    fn start(project: &Project, line: &str) -> Self {
        let (reader, writer) = pipe().unwrap();
        let child = project.command(line).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (sender, lines) = channel();
        std::thread::spawn(move || BufReader::new(reader).lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child, lines }
    }

    /// Reads on until lines with each of these parts have come, in order.
    #[track_caller]
    fn sees(&self, parts: &[&str]) {
        for part in parts {
            while !self.lines.recv_timeout(TIME_LIMIT).expect(part).contains(part) {}
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn a_program_runs_again_after_each_change() {
    let main = "def word = use(\"word\")\nlog.error(word, args)\nif (word == \"stays\") $delay(print, 600)";
    let project = Project::new(&[("main.ce", main)]);
    let watcher = Watcher::start(&project, "run --watch --vm . --watch");
    watcher.sees(&["[not-found]", "Waiting"]);
    project.write("word.cm", "return \"stays\"");
    watcher.sees(&["stays [\"--watch\"]"]);
    project.write("word.cm", "return \"exits\"");
    watcher.sees(&["Restarting", "exits", "Waiting"]);
}

#[test]
fn tests_run_again_after_each_change() {
    let test = "def subject = use(\"subject\")\nreturn {test_it: () => subject}";
    let project = Project::new(&[("subject.cm", "return false"), ("tests/a.cm", test)]);
    let watcher = Watcher::start(&project, "test --vm --watch");
    watcher.sees(&["0 passed, 1 failed", "Waiting"]);
    project.write("subject.cm", "return true");
    watcher.sees(&["1 passed, 0 failed", "Waiting"]);
    project.write("tests/new/b.ce", "print(1)");
    watcher.sees(&["2 passed, 0 failed", "Waiting"]);
    project.write("tests/new/b.out", "2\n");
    watcher.sees(&["1 passed, 1 failed"]);
}

#[test]
fn whatever_changes_what_an_import_names_is_seen() {
    let main = "def m = use('lib/deep/m'), json = use('json'), dep = use('dep')\nprint(m, is_text(json), dep)";
    let manifest = "dependencies.dep = '../dep'";
    let project = Project::new(&[("app/main.ce", main), ("app/cell.toml", manifest), ("app/lib/other.cm", "")]);
    let watcher = Watcher::start(&project, "run --watch --vm app");
    watcher.sees(&["is missing", "Waiting"]);
    project.write("dep/main.cm", "return 'dep'");
    project.write("dep/cell.toml", "");
    watcher.sees(&["no module `lib/deep/m`", "Waiting"]);
    project.write("app/lib/deep/m.cm", "return 'cured'");
    watcher.sees(&["cured false dep", "Waiting"]);
    project.write("app/json.cm", "return 'hides the core module'");
    watcher.sees(&["cured true dep"]);
}

#[test]
fn tests_run_again_when_an_embedded_file_appears_or_changes() {
    let test = "def data = use('text:data/a.txt')\nreturn {test_it: () => data}";
    let project = Project::new(&[("tests/a.cm", test)]);
    let watcher = Watcher::start(&project, "test --vm --watch");
    watcher.sees(&["did not load", "Waiting"]);
    for text in ["first", "second"] {
        project.write("data/a.txt", text);
        watcher.sees(&[&format!("test_it: {text}"), "Waiting"]);
    }
}
