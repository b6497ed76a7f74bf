//! Writing headers and bodies, so that no value can be read as more than itself.

use alloc::vec::Vec;

use super::alphanumerics_and;
use crate::world::{Attempt, Setback};

/// These describe the connection and the framing, which are ours to decide.
const RESERVED: [&[u8]; 3] = [b"connection", b"content-length", b"transfer-encoding"];
static TOKEN_BYTES: [bool; 256] = alphanumerics_and(b"-_.!#$%&'*+^`|~");

pub fn is_token(name: &[u8]) -> bool {
    !name.is_empty() && name.iter().all(|&byte| TOKEN_BYTES[usize::from(byte)])
}

pub fn is_field_byte(byte: u8) -> bool {
    !byte.is_ascii_control() || byte == b'\t'
}

pub fn header(head: &mut Vec<u8>, name: &[u8], value: &[u8]) -> Attempt<()> {
    if !is_token(name) {
        return Err(Setback::Failed("a header's name is not valid"));
    }
    if !value.iter().copied().all(is_field_byte) {
        return Err(Setback::Failed("a header's value holds a control character"));
    }
    if !RESERVED.iter().any(|reserved| reserved.eq_ignore_ascii_case(name)) {
        append(head, [name, b": ", value, b"\r\n"]);
    }
    Ok(())
}

/// Adds each of our own header lines, unless the head has one of its name from the offset `given` on.
pub fn defaults(head: &mut Vec<u8>, given: usize, lines: &[u8]) {
    fn name(line: &[u8]) -> &[u8] {
        &line[..memchr::memchr(b':', line).unwrap_or(0)]
    }
    let given = given..head.len();
    if given.is_empty() {
        return head.extend_from_slice(lines);
    }
    for line in lines.split_inclusive(|&byte| byte == b'\n') {
        if !head[given.clone()].split(|&byte| byte == b'\n').any(|other| name(other).eq_ignore_ascii_case(name(line))) {
            head.extend_from_slice(line);
        }
    }
}

/// Ends a head.
pub fn content_length(head: &mut Vec<u8>, length: usize) {
    append(head, [b"Content-Length: ", itoa::Buffer::new().format(length).as_bytes(), b"\r\n\r\n"]);
}

/// An empty chunk would end the body, so there is none for empty content.
pub fn chunk(body: &mut Vec<u8>, content: &[u8]) {
    let Some(top_bit) = content.len().checked_ilog2() else { return };
    body.extend((0..=top_bit / 4).rev().map(|digit| b"0123456789abcdef"[content.len() >> (4 * digit) & 0xF]));
    append(body, [b"\r\n", content, b"\r\n"]);
}

fn append<const COUNT: usize>(bytes: &mut Vec<u8>, pieces: [&[u8]; COUNT]) {
    pieces.into_iter().for_each(|piece| bytes.extend_from_slice(piece));
}
