//! Running the `git` program on one bare repository.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use pit_system::Child;

use crate::locator::SCHEMES;

/// With the last, what is fetched stays one pack, so a fetch that fails leaves no commit without its files.
const SETTINGS: [&str; 4] = ["core.hooksPath=/dev/null", "gc.auto=0", "maintenance.auto=false", "fetch.unpackLimit=1"];
/// When a git hook runs pit, these describe the user's own repository.
const FOREIGN_VARIABLES: [&str; 8] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];
/// The most lines of git's that an error quotes. They are the last, since a server may send a banner first.
const QUOTED_LINES: usize = 12;

pub struct Git {
    /// It need not exist yet, but its parent must.
    pub directory: PathBuf,
}

impl Git {
    /// Gives what the command prints.
    pub fn run(&self, arguments: &[&str], input: &str) -> io::Result<String> {
        let mut printed = Vec::new();
        self.stream(arguments, input, |output| output.read_to_end(&mut printed))?;
        Ok(String::from_utf8_lossy(&printed).into_owned())
    }

    /// Hands what the command prints to `read`.
    pub fn stream<Value>(
        &self,
        arguments: &[&str],
        input: &str,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<Value>,
    ) -> io::Result<Value> {
        // Unlike pipes, files never fill up while we read another.
        let scratch = || tempfile::tempfile_in(self.directory.parent().unwrap_or(&self.directory));
        let (mut requests, mut complaints) = (scratch()?, scratch()?);
        requests.write_all(input.as_bytes())?;
        requests.rewind()?;
        let mut command = self.command();
        command.args(arguments).stdin(requests).stdout(Stdio::piped()).stderr(complaints.try_clone()?);
        let mut child = Child::spawn(&mut command)
            .map_err(|error| io::Error::other(format!("the `git` program cannot be run: {error}")))?;
        let value = read(&mut BufReader::new(child.take_stdout()));
        let status = child.wait()?;
        if status.success() {
            return value;
        }
        let mut complaint = Vec::new();
        complaints.rewind()?;
        complaints.read_to_end(&mut complaint)?;
        match quote(&String::from_utf8_lossy(&complaint)) {
            Some(words) => Err(io::Error::other(format!("git says \"{words}\""))),
            // If the reader gave up, that is what ended git.
            None => value.and(Err(io::Error::other(format!("`git {}` ended with {status}", arguments[0])))),
        }
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.arg("--git-dir").arg(&self.directory).args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]));
        command.env("GIT_ALLOW_PROTOCOL", SCHEMES.join(":"));
        FOREIGN_VARIABLES.iter().for_each(|variable| _ = command.env_remove(variable));
        command
    }
}

fn quote(complaint: &str) -> Option<String> {
    let lines: Vec<_> = complaint.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    (!lines.is_empty()).then(|| lines[lines.len().saturating_sub(QUOTED_LINES)..].join(" "))
}
