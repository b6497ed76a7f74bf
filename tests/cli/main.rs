//! The `pit` command, driven as a user would.

mod commands;
mod linking;
mod ninja;
mod packages;
mod prebuilt;
mod programs;
mod running;
#[path = "../support/mod.rs"]
mod support;
mod testing;
mod watching;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Outcome, finish, pit};

/// A directory of sources that lasts for one test.
struct Project(tempfile::TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `pit` with the words of `line`.
    fn command(&self, line: &str) -> Command {
        let mut command = pit(self.0.path());
        command.args(line.split_whitespace());
        command
    }

    fn pit(&self, line: &str) -> Outcome {
        finish(&mut self.command(line))
    }
}

impl Outcome {
    /// The stdout of a run that must have succeeded with nothing on stderr.
    #[track_caller]
    fn quiet_success(self) -> String {
        assert_eq!((self.status, &*self.stderr), (Some(0), ""), "{}", self.stdout);
        self.stdout
    }

    /// Asserts the status, an empty stdout, and that stderr has each of the parts.
    #[track_caller]
    fn refuses(&self, status: i32, parts: &[&str]) {
        assert_eq!((self.status, &*self.stdout), (Some(status), ""), "{}", self.stderr);
        parts.iter().for_each(|part| assert!(self.stderr.contains(part), "no {part:?} in:\n{}", self.stderr));
    }
}

fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error} in:\n{text}"))
}
