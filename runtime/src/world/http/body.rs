//! Finding a body's content, however it is framed and wherever a read ends.

use alloc::vec::Vec;

use crate::world::{Attempt, Setback};

/// The most for the line that starts a chunk, and for all the trailers together.
const FRAMING_LIMIT: usize = 4096;
const BAD_CHUNK: Setback = Setback::Rejected(400, "a chunk is malformed");

/// What comes next of a body.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Body {
    /// This many bytes, and then the end.
    Bytes(u64),
    UntilClose,
    ChunkSize,
    /// This many bytes, and then a line's end.
    Chunk(u64),
    /// Fields that nobody reads, of which there have been this many bytes.
    Trailers(usize),
}

impl Body {
    pub const NONE: Self = Self::Bytes(0);

    /// Moves the content at the start of `bytes` to `content`, and says how many bytes it has finished with.
    pub fn decode(&mut self, bytes: &[u8], content: &mut Vec<u8>) -> Attempt<usize> {
        let mut rest = bytes;
        while !rest.is_empty() && *self != Self::NONE {
            let mut take = |count: u64| {
                let piece;
                (piece, rest) = rest.split_at(count.min(rest.len() as u64) as usize);
                content.extend_from_slice(piece);
                count - piece.len() as u64
            };
            *self = match *self {
                Self::Bytes(count) => Self::Bytes(take(count)),
                Self::UntilClose => {
                    take(u64::MAX);
                    Self::UntilClose
                }
                Self::Chunk(count @ 1..) => Self::Chunk(take(count)),
                Self::Chunk(0) | Self::ChunkSize | Self::Trailers(_) => {
                    let Some(line) = take_line(&mut rest)? else { break };
                    self.after_line(line)?
                }
            };
        }
        Ok(bytes.len() - rest.len())
    }

    fn after_line(self, line: &[u8]) -> Attempt<Self> {
        match (self, line) {
            (Self::Chunk(_), []) => Ok(Self::ChunkSize),
            (Self::ChunkSize, _) => match chunk_size(line).ok_or(BAD_CHUNK)? {
                0 => Ok(Self::Trailers(0)),
                size => Ok(Self::Chunk(size)),
            },
            (Self::Trailers(_), []) => Ok(Self::NONE),
            (Self::Trailers(size), _) if size + line.len() <= FRAMING_LIMIT && is_field(line) => {
                Ok(Self::Trailers(size + line.len()))
            }
            _ => Err(BAD_CHUNK),
        }
    }
}

fn is_field(line: &[u8]) -> bool {
    memchr::memchr(b':', line).is_some_and(|colon| super::writer::is_token(&line[..colon]))
}

/// A line must end with CR LF, and hold no other control character than a tab.
fn take_line<'a>(bytes: &mut &'a [u8]) -> Attempt<Option<&'a [u8]>> {
    let length = bytes.iter().take_while(|&&byte| super::writer::is_field_byte(byte)).count();
    match bytes.split_at(length) {
        _ if length > FRAMING_LIMIT => Err(BAD_CHUNK),
        (line, [b'\r', b'\n', rest @ ..]) => {
            *bytes = rest;
            Ok(Some(line))
        }
        (_, [] | [b'\r']) => Ok(None),
        _ => Err(BAD_CHUNK),
    }
}

fn chunk_size(line: &[u8]) -> Option<u64> {
    let (digits, extensions) = line.split_at(line.iter().take_while(|byte| byte.is_ascii_hexdigit()).count());
    let size = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    matches!(extensions.trim_ascii_start(), [] | [b';', ..]).then_some(size)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The content and what follows the body, if it is whole and well formed.
    fn decoded(bytes: &[u8], first_read: usize) -> Option<(Vec<u8>, &[u8])> {
        let (mut body, mut content) = (Body::ChunkSize, Vec::new());
        let mut used = body.decode(&bytes[..first_read], &mut content).ok()?;
        used += body.decode(&bytes[used..], &mut content).ok()?;
        (body == Body::NONE).then_some((content, &bytes[used..]))
    }

    #[test]
    fn chunks_give_the_same_wherever_a_read_ends() {
        let bytes = b"3\r\na\r\n\r\n00A ;x=\"y\"\r\n0123456789\r\n0\r\nSum: 1\r\n\r\nnext";
        for first_read in 0..=bytes.len() {
            assert_eq!(decoded(bytes, first_read), Some((b"a\r\n0123456789".into(), &b"next"[..])));
        }
    }

    #[test]
    fn doubtful_chunks_are_refused() {
        let long = [b"1;", &[b'x'; FRAMING_LIMIT][..]].concat();
        let starts: [&[u8]; 10] = [
            b"\r\n",
            b"1\na\r\n",
            b"1\r\nab\r\n",
            b"1\r\na\n",
            b"+1\r\n",
            b"0x1\r\n",
            b"1;\rx\r\n",
            b"10000000000000000\r\n",
            b"0\r\nGET / HTTP/1.1\r\n",
            &long,
        ];
        for start in starts {
            assert!(Body::ChunkSize.decode(start, &mut Vec::new()).is_err(), "{}", start.escape_ascii());
        }
    }
}
