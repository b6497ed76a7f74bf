//! Why a command could not do its work. Each reason gives the exit status 1.

use std::io;
use std::path::Path;

pub enum Failure {
    /// Something to tell the user, without the word `error`.
    Message(String),
    /// The user has been told already, or has stopped listening.
    Silent,
}

impl Failure {
    /// `cannot ACTION PATH: CAUSE`.
    pub fn at(action: &str, path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Message(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// A write to stdout failed. A reader that has left, as `head` does, needs no message.
    pub fn of_stdout(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::Silent,
            _ => Self::Message(format!("cannot write to stdout: {cause}")),
        }
    }
}

impl<Cause: std::error::Error> From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self::Message(cause.to_string())
    }
}
