//! Runs a command that may crash, hang or print without end.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Seek},
    process::{Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

/// Far more than a generated program prints.
const OUTPUT_LIMIT: u64 = 64 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited(i32),
    Killed(ExitStatus),
    /// Stopped for taking too long or printing too much.
    Overran,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Exited(code) => write!(f, "exit status {code}"),
            Ending::Killed(status) => status.fmt(f),
            Ending::Overran => f.write_str("time or output limit reached"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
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
        if let Some(status) = child.try_wait()? {
            break status.code().map_or(Ending::Killed(status), Ending::Exited);
        }
        if start.elapsed() > time_limit || stdout.metadata()?.len() + stderr.metadata()?.len() > OUTPUT_LIMIT {
            child.kill()?;
            child.wait()?;
            break Ending::Overran;
        }
        thread::sleep(POLL_INTERVAL);
    };
    Ok(Outcome { ending, stdout: contents(stdout)?, stderr: contents(stderr)? })
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
