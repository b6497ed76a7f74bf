//! The gzip format, RFC 1952, around DEFLATE.
//!
//! It is ours because no library comes near Bun's speed; docs/tool-modules.md has the figures. The tests hold both
//! directions against zlib-rs.

mod bits;
mod blocks;
mod chains;
mod code;
mod format;
mod huffman;
mod inflate;
mod matcher;
mod steps;
mod tables;
#[cfg(test)]
mod tests;
mod token;

use alloc::boxed::Box;
use alloc::vec::Vec;

use self::blocks::Output;
use self::inflate::Room;
use self::matcher::{CHUNK, Matcher};
use self::tables::Tables;
use crate::library::crc::crc32;
use crate::system::Mutex;
use crate::{Actor, Blob};

/// The format's mark, and that of DEFLATE.
const MAGIC: [u8; 3] = [0x1F, 0x8B, 8];
/// No flags, no time, and Unix.
const PLAIN_HEADER: [u8; 7] = [0, 0, 0, 0, 0, 0, 3];
/// A header's flags.
const HAS_CHECKSUM: u8 = 2;
const HAS_EXTRA: u8 = 4;
const HAS_NAME: u8 = 8;
const HAS_COMMENT: u8 = 16;
const RESERVED: u8 = 0xE0;

/// A block ends with the chunk that brings it to this many tokens.
const BLOCK_TOKENS: usize = 24_000;
/// The size that a file claims is believed only up to this many times its own.
const LIKELY_RATIO: usize = 32;

/// `level` is from 0 to 9.
pub fn pack(input: &[u8], level: usize) -> Vec<u8> {
    let mut output = Output::after(&[&MAGIC, &PLAIN_HEADER], input.len());
    if level == 0 {
        output.store(input, true);
    } else {
        static SPARE: Mutex<Option<Box<Matcher>>> = Mutex::new(None);
        // SAFETY: a matcher holds only integers.
        unsafe { with_spare(&SPARE, |matcher| deflate(input, level, matcher, &mut output)) };
    }
    let mut bytes = output.finish();
    bytes.extend(trailer(input));
    bytes
}

fn deflate(input: &[u8], level: usize, matcher: &mut Matcher, output: &mut Output) {
    let (mut tokens, mut written) = (Vec::with_capacity(input.len().min(BLOCK_TOKENS + CHUNK)), 0);
    for start in (0..input.len().max(1)).step_by(CHUNK) {
        matcher.parse(input, start, level, &mut tokens);
        let end = input.len().min(start + CHUNK);
        if tokens.len() >= BLOCK_TOKENS || end == input.len() {
            output.write_block(&tokens, &input[written..end], end == input.len());
            tokens.clear();
            written = end;
        }
    }
}

fn trailer(content: &[u8]) -> [u8; 8] {
    (u64::from(crc32(0, content)) | (content.len() as u64) << 32).to_le_bytes()
}

/// Keeps one set of tables from call to call: making them takes longer than a small input does.
///
/// # Safety
/// All zeros must be a `T`.
unsafe fn with_spare<T, R>(spare: &'static Mutex<Option<Box<T>>>, work: impl FnOnce(&mut T) -> R) -> R {
    let kept = spare.lock().take();
    // SAFETY: the caller's promise.
    let mut tables = kept.unwrap_or_else(|| unsafe { Box::new_zeroed().assume_init() });
    let result = work(&mut tables);
    *spare.lock() = Some(tables);
    result
}

/// Fails if the bytes are damaged or cut short, or hold more than `limit`. Files that have been joined are one file.
pub fn unpack(actor: &mut Actor, mut bytes: &[u8], limit: usize) -> Option<Blob> {
    static SPARE: Mutex<Option<Box<Tables>>> = Mutex::new(None);
    let claimed = u32::from_le_bytes(*bytes.last_chunk()?) as usize;
    let mut room = Room::new(actor, claimed.min(LIKELY_RATIO * bytes.len()), limit);
    let members = |tables: &mut Tables| loop {
        let start = room.length();
        let rest = inflate::inflate(after_header(bytes)?, tables, &mut room)?;
        bytes = rest.strip_prefix(&trailer(&room.blob.bytes()[start..]))?;
        if bytes.is_empty() {
            return (room.length() <= limit).then_some(room.blob);
        }
    };
    // SAFETY: the tables hold only integers.
    unsafe { with_spare(&SPARE, members) }
}

fn after_header(bytes: &[u8]) -> Option<&[u8]> {
    let (&[flags, ..], mut rest) = bytes.strip_prefix(&MAGIC)?.split_first_chunk::<{ PLAIN_HEADER.len() }>()?;
    if flags & HAS_EXTRA != 0 {
        let (&length, extra) = rest.split_first_chunk()?;
        rest = extra.get(u16::from_le_bytes(length).into()..)?;
    }
    for _ in 0..(flags & (HAS_NAME | HAS_COMMENT)).count_ones() {
        rest = &rest[rest.iter().position(|&byte| byte == 0)? + 1..];
    }
    if flags & HAS_CHECKSUM != 0 {
        rest = rest.strip_prefix(&(crc32(0, &bytes[..bytes.len() - rest.len()]) as u16).to_le_bytes())?;
    }
    (flags & RESERVED == 0).then_some(rest)
}
