//! A project with a shop of its own, and the programs that several tests start from.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use pit_harness::{Skipped, unless_skipped};

use crate::project::{Project, json};
use crate::support::{Outcome, finish, isolate, repository};

/// The flags of the quick build and of the release build.
pub const BUILDS: [&str; 2] = ["", "--release"];
/// Where [`Workspace::link`] puts the image.
pub const IMAGE: &str = "app";
pub const LEDGER_WORDS: [&str; 5] =
    ["--file", "household.journal", "check,balance,monthly,register,export", "--begin", "2025-01-01"];

pub struct Workspace(Project);

impl Deref for Workspace {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Workspace {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let mut project = Project::new(files);
        project.own_shop = Some(tempfile::tempdir().unwrap());
        Self(project)
    }

    /// Prints what `word.cm` returns, which is "first".
    pub fn of_one_word() -> Self {
        Self::new(&[("main.ce", "def word = use('word')\nprint(word)"), ("word.cm", "return 'first'")])
    }

    pub fn of_ledger() -> Self {
        Self::of_example("ledger")
    }

    pub fn of_example(name: &str) -> Self {
        let workspace = Self::new(&[]);
        copy(&repository().join("examples").join(name), &workspace.path(""), |_| {});
        workspace
    }

    pub fn of_seed(seed: u64) -> Self {
        let workspace = Self::new(&[]);
        pit_generator::generate(seed).write(&workspace.path("")).unwrap();
        workspace
    }

    /// The program of the build-time benchmark.
    pub fn of_scale(units: usize) -> Option<Self> {
        let (workspace, twins) = (Self::new(&[]), tempfile::tempdir().unwrap());
        let mut python = Command::new("python3");
        python.arg(repository().join("benches/scale/generate.py")).arg(units.to_string()).arg(twins.path());
        assert!(unless_skipped(python.status().map_err(|_| Skipped::Missing("python3".into())))?.success());
        copy(&twins.path().join("pit"), &workspace.path(""), |_| {});
        Some(workspace)
    }

    pub fn cache(&self) -> PathBuf {
        self.own_shop.as_ref().unwrap().path().join("cache")
    }

    pub fn linker(&self, flags: &str) -> Command {
        self.command(&format!("link -q -o {IMAGE} {flags}"))
    }

    #[track_caller]
    pub fn link(&self, flags: &str) -> Vec<u8> {
        finish(&mut self.linker(flags)).quiet_success();
        self.read(IMAGE)
    }

    /// Links with an empty cache, and touches neither the shop nor the image. Gives nothing for a program with errors.
    pub fn clean_link(&self, flags: &str) -> Option<Vec<u8>> {
        let scratch = tempfile::tempdir().unwrap();
        let image = scratch.path().join(IMAGE);
        let mut command = self.command(&format!("link -q {flags} -o"));
        let outcome = finish(command.arg(&image).env("PIT_SHOP", scratch.path()));
        assert!(
            outcome.status == Some(0) || outcome.status == Some(1) && outcome.stderr.contains(": error"),
            "{outcome:?}"
        );
        fs::read(image).ok()
    }

    /// Links, and gives a way to look up the figures of the report.
    pub fn report(&self, flags: &str) -> impl Fn(&str) -> u64 + use<> {
        self.link(&format!("{flags} --report report.json"));
        let report = json(str::from_utf8(&self.read("report.json")).unwrap());
        move |name| report[name].as_u64().unwrap_or_else(|| panic!("no {name} in {report}"))
    }

    pub fn image(&self) -> Command {
        let mut command = Command::new(self.path(IMAGE));
        isolate(&mut command, &self.path(""));
        command
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        let source = fs::read_to_string(self.path(name)).unwrap();
        assert!(source.contains(old), "no {old:?} in {name}");
        self.write(name, source.replacen(old, new, 1));
    }
}

/// Every file under a directory, sorted.
pub fn files_under(directory: &Path) -> Vec<PathBuf> {
    let (mut files, mut pending) = (Vec::new(), vec![directory.to_owned()]);
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.push(path),
        }
    }
    files.sort();
    files
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ce" || extension == "cm")
}

/// Copies a tree, creating the files in the order that `arrange` leaves them in.
pub fn copy(from: &Path, to: &Path, arrange: impl FnOnce(&mut Vec<PathBuf>)) {
    let mut files = files_under(from);
    arrange(&mut files);
    for file in files {
        let target = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(file, target).unwrap();
    }
}

/// Runs a command after some lines of shell, such as `ulimit`.
pub fn finish_after(setup: &str, command: &Command) -> Outcome {
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("ulimit -c 0; {setup}; exec \"$@\""), "sh"]);
    shell.arg(command.get_program()).args(command.get_args()).current_dir(command.get_current_dir().unwrap());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    finish(&mut shell)
}
