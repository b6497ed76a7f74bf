//! The syntax of HTTP/1.1. Whatever two parsers might read differently is refused. The module `http` has the rest.

mod body;
mod head;
pub mod writer;

use alloc::vec::Vec;

pub use self::body::Body;
pub use self::head::{Head, StartLine};
use super::stream::Stream;
use super::{Attempt, Setback};

const CUT_SHORT: Setback = Setback::Rejected(400, "the connection ended in the middle of a message");

/// Whether each byte is a letter, a digit or one of these marks.
const fn alphanumerics_and(mut marks: &[u8]) -> [bool; 256] {
    let (mut members, mut byte) = ([false; 256], 0);
    while byte < members.len() {
        members[byte] = (byte as u8).is_ascii_alphanumeric();
        byte += 1;
    }
    while let [mark, rest @ ..] = marks {
        (members[*mark as usize], marks) = (true, rest);
    }
    members
}

/// Which kind of head comes next.
#[derive(Clone, Copy)]
pub enum Expected {
    Request,
    Response,
}

impl Stream {
    /// Shows the next head to `receive`, or gives nothing if the peer has left between messages.
    pub fn read_head<T>(
        &mut self,
        expected: Expected,
        limit: usize,
        receive: impl FnOnce(&Head<'_, '_>) -> T,
    ) -> Attempt<Option<T>> {
        loop {
            let mut room = head::room();
            if let Some(head) = head::parse(self.reader.waiting(), expected, limit, &mut room)? {
                let (received, length) = (receive(&head), head.length);
                self.body = head.body;
                self.reader.advance(length);
                return Ok(Some(received));
            }
            if !self.fill()? {
                return if self.reader.waiting().trim_ascii().is_empty() { Ok(None) } else { Err(CUT_SHORT) };
            }
        }
    }

    /// Adds to `content` what has arrived of the latest head's body. It adds nothing only at the body's end.
    pub fn read_body(&mut self, content: &mut Vec<u8>) -> Attempt<()> {
        loop {
            let length = self.body.decode(self.reader.waiting(), content)?;
            self.reader.advance(length);
            if !content.is_empty() || self.body == Body::NONE {
                return Ok(());
            }
            if !self.fill()? {
                return if self.body == Body::UntilClose { Ok(()) } else { Err(CUT_SHORT) };
            }
        }
    }
}
