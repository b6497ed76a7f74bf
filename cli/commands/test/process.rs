//! Runs a test file's process, within limits on its time and its output.

use std::io::{self, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{fmt, thread};

use pit_system::Child;

/// The most that is kept of each stream, so that a test that prints for ever cannot fill memory.
const OUTPUT_LIMIT: usize = 64 << 20;

pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

pub enum Ending {
    Exited(ExitStatus),
    OutOfTime(Duration),
    TooMuchOutput,
}

impl Ending {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => match status.code() {
                Some(code) => write!(formatter, "exited with status {code}"),
                None => write!(formatter, "was ended by {status}"),
            },
            Self::OutOfTime(limit) => write!(formatter, "timed out after {} s", limit.as_secs_f64()),
            Self::TooMuchOutput => write!(formatter, "wrote more than {} MiB", OUTPUT_LIMIT >> 20),
        }
    }
}

pub fn run(command: &mut Command, time_limit: Duration) -> io::Result<Finished> {
    let mut child = Child::spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let (stdout, stderr) = (child.take_stdout(), child.take_stderr());
    thread::scope(|scope| {
        let readers = [scope.spawn(|| drain(stdout)), scope.spawn(|| drain(stderr))];
        let status = child.wait_for(time_limit);
        child.end();
        let ending = status?.map_or(Ending::OutOfTime(time_limit), Ending::Exited);
        let [stdout, stderr] = readers.map(|reader| reader.join().expect("a panic ends the process"));
        let (stdout, stderr) = (stdout?, stderr?);
        let ending = if stdout.len().max(stderr.len()) > OUTPUT_LIMIT { Ending::TooMuchOutput } else { ending };
        Ok(Finished { ending, stdout, stderr })
    })
}

/// Reads until the end, or just past the limit. The pipe then closes, which ends a program that is writing to stdout.
fn drain(pipe: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.take(OUTPUT_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
