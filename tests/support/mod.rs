//! Runs the built `pit`, and what it links, with a time limit and a shop of the tests' own.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

/// Far above what any test needs, even under an emulator on a busy machine.
pub const TIME_LIMIT: Duration = Duration::from_secs(180);

/// How a process ended.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Outcome {
    /// None if a signal ended it, as when its time ran out.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// `pit`, to be run in `directory`.
pub fn pit(directory: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pit"));
    command.env("PIT_SHOP", Path::new(env!("CARGO_TARGET_TMPDIR")).join("shop"));
    isolate(&mut command, directory);
    command
}

/// Keeps the caller's environment from changing what a command does.
pub fn isolate(command: &mut Command, directory: &Path) {
    command.current_dir(directory).stdin(Stdio::null()).env("PIT_THREADS", "1");
    for name in ["PIT_GC_STRESS", "PIT_SEED", "PIT_SHUFFLE", "NO_COLOR", "CLICOLOR_FORCE"] {
        command.env_remove(name);
    }
}

pub fn finish(command: &mut Command) -> Outcome {
    // Files, unlike pipes, never fill up while we wait.
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    let mut child = command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap()).spawn().unwrap();
    if child.wait_timeout(TIME_LIMIT).unwrap().is_none() {
        child.kill().unwrap();
    }
    Outcome { status: child.wait().unwrap().code(), stdout: contents(stdout), stderr: contents(stderr) }
}

fn contents(mut file: File) -> String {
    let mut text = String::new();
    file.rewind().unwrap();
    file.read_to_string(&mut text).expect("the output is UTF-8");
    text
}
