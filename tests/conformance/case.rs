//! A program and what it must do. `tests/cases/README.md` gives the format.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::support::{Outcome, repository};

/// Only the host has their shared libraries, so `tests/c/` runs them.
const EXAMPLES_WITH_LIBRARIES: [&str; 2] = ["fetch", "sqlite"];

#[derive(Default)]
pub struct Case {
    /// `AREA/NAME`.
    pub name: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub status: i32,
    /// None if its `.out` is missing, which fails this case and no other.
    pub stdout: Option<String>,
    /// All of stderr, if the case gives it.
    pub stderr: Option<String>,
    pub stderr_parts: Vec<String>,
    pub is_rejected: bool,
    /// What the VM wrote to stderr, once some back end has needed it for comparison.
    pub reference_stderr: OnceLock<String>,
}

/// The conformance cases, the examples, and the benchmarks on their small inputs.
pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for area in entries(&repository().join("tests/cases")).into_iter().filter(|path| path.is_dir()) {
        cases.extend(entries(&area).iter().filter_map(|path| Case::find(stem(&area), path)));
    }
    let examples = entries(&repository().join("examples"));
    let examples = examples.iter().filter(|path| !EXAMPLES_WITH_LIBRARIES.contains(&stem(path)));
    cases.extend(examples.filter_map(|path| Case::find("examples", path)));
    let benchmarks = ["programs", "styles", "applications", "fresh", "cliffs"]
        .map(|suite| entries(&repository().join("benches").join(suite)))
        .concat();
    cases.extend(benchmarks.iter().filter(|path| path.is_dir()).map(|path| Case::benchmark(path)));
    cases
}

pub fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

pub fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

impl Case {
    fn find(area: &str, path: &Path) -> Option<Self> {
        let program = if path.is_dir() { path.join("main.ce") } else { path.to_owned() };
        if program.extension()? != "ce" {
            return None;
        }
        let mut case = Self { name: format!("{area}/{}", stem(path)), ..Self::default() };
        let source = fs::read(&program).unwrap_or_else(|error| panic!("{}: {error}", program.display()));
        for line in String::from_utf8_lossy(&source).lines() {
            match line.strip_prefix("// ").and_then(|directive| directive.split_once(": ")) {
                Some(("args", words)) => case.arguments.extend(words.split_whitespace().map(String::from)),
                Some(("exit", status)) => case.status = status.parse().unwrap(),
                Some(("stderr", part)) => case.stderr_parts.push(part.to_owned()),
                Some(("at", place)) => case.stderr_parts.push(format!("{place}:")),
                Some(("error", code)) => {
                    case.stderr_parts.push(format!("[{code}]"));
                    (case.status, case.is_rejected) = (1, true);
                }
                _ => break,
            }
        }
        let beside = |extension| Some(program.with_extension(extension)).filter(|it| it.exists()).map(|it| read(&it));
        case.stdout = if case.is_rejected { Some(String::new()) } else { beside("out") };
        case.stderr = beside("err");
        Some(Self { program, ..case })
    }

    fn benchmark(directory: &Path) -> Self {
        let sizes = read(&directory.join("case.txt"));
        Self {
            name: format!("benchmarks/{}", stem(directory)),
            program: directory.join("main.ce"),
            arguments: sizes.lines().filter_map(|line| line.strip_prefix("small: ")).map(String::from).collect(),
            stdout: Some(read(&directory.join("small.out"))),
            stderr: Some(String::new()),
            ..Self::default()
        }
    }

    pub fn area(&self) -> &str {
        self.name.split('/').next().unwrap()
    }

    pub fn directory(&self) -> &Path {
        self.program.parent().unwrap()
    }

    /// Says how the outcome differs from what the case expects.
    pub fn judge(&self, outcome: &Outcome) -> Result<(), String> {
        let judge = || {
            compare("stdout", self.stdout.as_ref().ok_or("the case has no .out file")?, &outcome.stdout)?;
            if outcome.status != Some(self.status) {
                return Err(format!("the status is {:?}, not {}", outcome.status, self.status));
            }
            if let Some(part) = self.stderr_parts.iter().find(|part| !outcome.stderr.contains(*part)) {
                return Err(format!("stderr lacks {part:?}"));
            }
            self.stderr.as_ref().map_or(Ok(()), |stderr| compare("stderr", stderr, &outcome.stderr))
        };
        judge().map_err(|problem| format!("{problem}\nstatus {:?}, stderr:\n{:.1500}", outcome.status, outcome.stderr))
    }
}

/// Names the first line that differs.
pub fn compare(what: &str, expected: &str, actual: &str) -> Result<(), String> {
    let [expected, actual] = [expected, actual].map(|text| text.split_inclusive('\n').chain([""]));
    match (1..).zip(expected.zip(actual)).find(|(_, (expected, actual))| expected != actual) {
        Some((line, (expected, actual))) => {
            let [expected, actual] = [expected, actual].map(|line| format!("{line:.300}"));
            Err(format!("line {line} of {what} differs\nexpected {expected:?}\n     got {actual:?}"))
        }
        None => Ok(()),
    }
}
