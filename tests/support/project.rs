//! Sources in a temporary directory, and assertions on what `pit` makes of them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Outcome, finish, pit};

/// A directory of sources that lasts for one test.
pub struct Project {
    directory: tempfile::TempDir,
    /// Takes the place of the shop that the tests share.
    pub own_shop: Option<tempfile::TempDir>,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self { directory: tempfile::tempdir().unwrap(), own_shop: None };
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `pit` with the words of `line`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = pit(self.directory.path());
        command.args(line.split_whitespace()).envs(self.own_shop.iter().map(|shop| ("PIT_SHOP", shop.path())));
        command
    }

    pub fn pit(&self, line: &str) -> Outcome {
        finish(&mut self.command(line))
    }
}

impl Outcome {
    /// The stdout of a run that must have succeeded with nothing on stderr.
    #[track_caller]
    pub fn quiet_success(self) -> String {
        assert_eq!((self.status, &*self.stderr), (Some(0), ""), "{}", self.stdout);
        self.stdout
    }

    /// Asserts the status, an empty stdout, and that stderr has each of the parts.
    #[track_caller]
    pub fn refuses(&self, status: i32, parts: &[&str]) {
        assert_eq!((self.status, &*self.stdout), (Some(status), ""), "{}", self.stderr);
        parts.iter().for_each(|part| assert!(self.stderr.contains(part), "no {part:?} in:\n{}", self.stderr));
    }
}

pub fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error} in:\n{text}"))
}
