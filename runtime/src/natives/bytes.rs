//! Digests, encodings and compression. Each `data` is a text, for its UTF-8, or a blob of whole bytes.

use alloc::vec::Vec;

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use pit_abi::Value;
use sha2::{Digest, Sha256};
use zlib_rs::{Deflate, DeflateFlush, Inflate, InflateFlush, Status};

use super::blobs::with_bytes;
use super::streams::{attempt_on, new_handle};
use super::texts::count_of;
use crate::library::crc;
use crate::system::descriptors::checked;
use crate::{Actor, Blob, Outcome, system, text};

/// The largest window, in gzip's wrapping.
const GZIP_WINDOW: u8 = 15 + 16;

fn stone_blob(actor: &mut Actor, bytes: &[u8]) -> Value {
    Blob::from_bytes(actor, bytes).stone()
}

pub fn sha256(actor: &mut Actor, data: Value) -> Outcome {
    Ok(stone_blob(actor, &with_bytes(data, |bytes| Sha256::digest(bytes))))
}

pub fn begin_sha256(actor: &mut Actor) -> Outcome {
    Ok(new_handle(actor, Sha256::new()))
}

/// Adds the data, or with null gives the digest.
pub fn continue_sha256(actor: &mut Actor, handle: Value, data: Value) -> Outcome {
    attempt_on(actor, handle, |actor, hasher: &mut Sha256| {
        with_bytes(data, |bytes| hasher.update(bytes));
        Ok(if data.is_null() { stone_blob(actor, &hasher.finalize_reset()) } else { Value::NULL })
    })
}

pub fn blake3(actor: &mut Actor, data: Value) -> Outcome {
    Ok(stone_blob(actor, with_bytes(data, blake3::hash).as_bytes()))
}

pub fn begin_blake3(actor: &mut Actor) -> Outcome {
    Ok(new_handle(actor, blake3::Hasher::new()))
}

/// Adds the data, or with null gives the digest.
pub fn continue_blake3(actor: &mut Actor, handle: Value, data: Value) -> Outcome {
    attempt_on(actor, handle, |actor, hasher: &mut blake3::Hasher| {
        with_bytes(data, |bytes| _ = hasher.update(bytes));
        Ok(if data.is_null() { stone_blob(actor, hasher.finalize().as_bytes()) } else { Value::NULL })
    })
}

pub fn crc32(_: &mut Actor, data: Value, so_far: Value) -> Outcome {
    let start = so_far.as_number().unwrap_or(0.0) as u32;
    Ok(Value::integer(with_bytes(data, |bytes| crc::crc32(start, bytes)).into()))
}

pub fn to_base64(actor: &mut Actor, data: Value, is_for_url: Value) -> Outcome {
    let alphabet = if is_for_url == Value::TRUE { base64_simd::URL_SAFE_NO_PAD } else { base64_simd::STANDARD };
    Ok(text::from_latin1(actor, &with_bytes(data, |bytes| alphabet.encode_type::<Vec<u8>>(bytes))))
}

/// Takes either alphabet, with or without padding and white space.
pub fn from_base64(actor: &mut Actor, source: Value) -> Outcome {
    let decoded = with_bytes(source, |digits| {
        base64_simd::STANDARD.decode_to_vec(digits).or_else(|_| {
            let standard = |&digit: &u8| match digit {
                b'-' => b'+',
                b'_' => b'/',
                _ => digit,
            };
            base64_simd::forgiving_decode_to_vec(&digits.iter().map(standard).collect::<Vec<_>>())
        })
    });
    Ok(decoded.map_or(Value::NULL, |bytes| stone_blob(actor, &bytes)))
}

pub fn gzip(actor: &mut Actor, data: Value, level: Value) -> Outcome {
    let (mut deflate, mut packed) = (Deflate::new(count_of(level) as i32, true, GZIP_WINDOW), Vec::new());
    with_bytes(data, |bytes| {
        loop {
            packed.reserve(64 + bytes.len() / 4);
            let rest = &bytes[deflate.total_in() as usize..];
            let status = deflate.compress_uninit(rest, packed.spare_capacity_mut(), DeflateFlush::Finish);
            // SAFETY: it has written this many bytes in all.
            unsafe { packed.set_len(deflate.total_out() as usize) };
            assert!(status.is_ok(), "any bytes can be compressed");
            if status == Ok(Status::StreamEnd) {
                break;
            }
        }
    });
    Ok(stone_blob(actor, &packed))
}

/// Null if the data is damaged or cut short, or holds more than `limit` bytes.
pub fn gunzip(actor: &mut Actor, data: Value, limit: Value) -> Outcome {
    let mut unpacked = Vec::new();
    let is_whole = with_bytes(data, |mut bytes| {
        // Files that have been joined are one file.
        while let Some(length) = unpack_member(bytes, &mut unpacked, count_of(limit)) {
            bytes = &bytes[length..];
            if bytes.is_empty() {
                return true;
            }
        }
        false
    });
    Ok(if is_whole { stone_blob(actor, &unpacked) } else { Value::NULL })
}

/// Gives the member's length.
fn unpack_member(bytes: &[u8], unpacked: &mut Vec<u8>, limit: usize) -> Option<usize> {
    let (mut inflate, start) = (Inflate::new(true, GZIP_WINDOW), unpacked.len());
    loop {
        let (rest, allowed) = (&bytes[inflate.total_in() as usize..], limit + 1 - unpacked.len());
        unpacked.reserve((4 * rest.len() + 64).min(allowed));
        let room = unpacked.spare_capacity_mut();
        let room_size = room.len().min(allowed);
        let status = inflate.decompress_uninit(rest, &mut room[..room_size], InflateFlush::NoFlush).ok()?;
        // SAFETY: it has written this many bytes in all.
        unsafe { unpacked.set_len(start + inflate.total_out() as usize) };
        match status {
            _ if unpacked.len() > limit => return None,
            Status::StreamEnd => return Some(inflate.total_in() as usize),
            Status::BufError => return None,
            Status::Ok => {}
        }
    }
}

/// The system is slow to give many bytes, so it gives a new key, which ChaCha20 stretches.
pub fn random_bytes(actor: &mut Actor, count: Value) -> Outcome {
    let mut key = [0u8; 32];
    // SAFETY: the call is told the size of the room.
    if let Err(refusal) = checked(|| unsafe { system::getentropy(key.as_mut_ptr().cast(), key.len()) }) {
        system::fail(&[b"the system gives no random bytes: ", refusal.reason()]);
    }
    let mut blob = Blob::new(actor, count_of(count));
    ChaCha20::new(&key.into(), &[0; 12].into()).apply_keystream(blob.lengthen(actor, 8 * count_of(count)));
    Ok(blob.stone())
}
