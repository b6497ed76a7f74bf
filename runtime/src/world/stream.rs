//! A socket, a pipe or a file, with what has been read from it and what has yet to be written.

use alloc::vec::Vec;
use core::ffi::CStr;

use super::http::Body;
use super::poller::Direction;
use super::port::{Port, WOULD_BLOCK};
use super::{Attempt, Setback};
use crate::library::files::File;
use crate::library::reader::Reader;
use crate::system::descriptors::{Answer, Refusal, checked};

pub struct Stream {
    pub(super) reader: Reader<Port>,
    /// What is to be written. The first `sent` bytes have been.
    pub outbox: Vec<u8>,
    sent: usize,
    /// What ended writing. Every writer that was waiting must hear of it.
    write_failure: Option<Refusal>,
    /// What is left of the HTTP message that is being read.
    pub(super) body: Body,
}

impl Stream {
    pub(super) fn new(port: Port) -> Self {
        Self { reader: Reader::new(port), outbox: Vec::new(), sent: 0, write_failure: None, body: Body::NONE }
    }

    /// Reads a path, or else stdin.
    pub fn open(path: Option<&CStr>) -> Answer<Self> {
        // Otherwise opening a named pipe would wait for its other end.
        let open = |path| File::open_with(path, libc::O_RDONLY | libc::O_NONBLOCK, 0);
        Port::foreign(path.map_or_else(|| File::copy_of(libc::STDIN_FILENO), open)?).map(Self::new)
    }

    /// One end of a new pipe as a stream, and the other end, which blocks as usual.
    pub(super) fn pipe(direction: Direction) -> Answer<(Self, File)> {
        let [reading, writing] = File::pipe()?;
        let (ours, theirs) = if direction == Direction::Read { (reading, writing) } else { (writing, reading) };
        ours.never_block()?;
        Ok((Self::new(Port::pipe(ours, direction)?), theirs))
    }

    /// Reads more, and says whether there was any.
    pub(super) fn fill(&mut self) -> Attempt<bool> {
        self.reader.read_more().map_err(|refusal| self.read_setback(refusal))
    }

    fn read_setback(&mut self, refusal: Refusal) -> Setback {
        self.reader.shrink();
        self.reader.input().setback(Direction::Read, refusal)
    }

    /// Whatever has arrived, up to `most` bytes, or none at the end.
    pub fn read(&mut self, most: usize) -> Attempt<&[u8]> {
        if !self.has_input() {
            self.fill()?;
        }
        Ok(self.reader.advance(most.min(self.reader.waiting().len())))
    }

    /// The whole lines that have arrived, as UTF-8, or none at the end.
    pub fn read_lines(&mut self, longest: usize) -> Attempt<&[u8]> {
        match self.reader.find_lines(longest) {
            Ok(Some(length)) => Ok(self.reader.advance(length)),
            Ok(None) => Err(Setback::Failed("a line is longer than the limit")),
            Err(refusal) => Err(self.read_setback(refusal)),
        }
    }

    pub fn has_input(&self) -> bool {
        !self.reader.waiting().is_empty()
    }

    /// Whether the peer has neither sent anything nor left.
    pub fn is_quiet(&mut self) -> bool {
        self.reader.input().look_afresh();
        !self.has_input() && matches!(self.fill(), Err(Setback::Blocked(_)))
    }

    /// Succeeds once the system has taken all of the outbox.
    pub fn send(&mut self) -> Attempt<()> {
        while self.sent < self.outbox.len() && self.write_failure.is_none() {
            match self.reader.input().write(&self.outbox[self.sent..]) {
                Ok(count) => self.sent += count,
                Err(WOULD_BLOCK) => {
                    if self.sent > self.outbox.len() / 2 {
                        self.outbox.drain(..core::mem::take(&mut self.sent));
                    }
                    return Err(self.reader.input().setback(Direction::Write, WOULD_BLOCK));
                }
                Err(refusal) => self.write_failure = Some(refusal),
            }
        }
        (self.outbox, self.sent) = (Vec::new(), 0);
        self.write_failure.map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// Tells a socket's peer that nothing more will be written.
    pub fn finish(&mut self) -> Answer<()> {
        // SAFETY: the descriptor is open.
        checked(|| unsafe { libc::shutdown(self.reader.input().descriptor(), libc::SHUT_WR) }).map(drop)
    }
}
