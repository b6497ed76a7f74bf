//! Runs a command that may crash, hang or print without end.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Seek},
    process::{Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

/// How much of each stream is kept. It is far more than nearly any generated program prints.
const OUTPUT_LIMIT: u64 = 4 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited(i32),
    Killed(ExitStatus),
    /// Stopped for taking too long.
    Overran,
    /// Printed more than is kept, whatever it did then.
    Flooded,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Exited(code) => write!(f, "exit status {code}"),
            Ending::Killed(status) => status.fmt(f),
            Ending::Overran => f.write_str("time limit reached"),
            Ending::Flooded => f.write_str("output limit reached"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Outcome {
    pub(crate) fn is_success(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}

pub(crate) fn run(command: &mut Command, time_limit: Duration) -> io::Result<Outcome> {
    // Files never fill up as pipes do, so no thread has to drain them.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command.spawn().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot start {}: {error}", command.get_program().display()))
    })?;
    let start = Instant::now();
    let ending = loop {
        // The output is measured after the status is taken, so a flood is one however soon it ends.
        let status = child.try_wait()?;
        let stopped = match status {
            _ if stdout.metadata()?.len().max(stderr.metadata()?.len()) > OUTPUT_LIMIT => Ending::Flooded,
            Some(status) => break status.code().map_or(Ending::Killed(status), Ending::Exited),
            None if start.elapsed() > time_limit => Ending::Overran,
            None => {
                thread::sleep(POLL_INTERVAL);
                continue;
            }
        };
        child.kill()?;
        child.wait()?;
        break stopped;
    };
    Ok(Outcome { ending, stdout: contents(stdout)?, stderr: contents(stderr)? })
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(OUTPUT_LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}
