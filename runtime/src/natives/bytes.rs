//! Digests, encodings and compression. Each `data` is a text, for its UTF-8, or a blob of whole bytes.

use alloc::vec::Vec;

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use pit_abi::Value;
use sha2::{Digest, Sha256};

use super::blobs::with_bytes;
use super::streams::{attempt_on, new_handle};
use super::texts::count_of;
use crate::library::crc;
use crate::system::descriptors::checked;
use crate::{Actor, Blob, Outcome, gzip, system, text};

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
    Ok(stone_blob(actor, &with_bytes(data, |bytes| gzip::pack(bytes, count_of(level)))))
}

/// Null if the data is damaged or cut short, or holds more than `limit` bytes.
pub fn gunzip(actor: &mut Actor, data: Value, limit: Value) -> Outcome {
    Ok(with_bytes(data, |bytes| gzip::unpack(actor, bytes, count_of(limit))).map_or(Value::NULL, Blob::stone))
}

/// The system is slow to give many bytes, so it gives a new key, which ChaCha20 stretches.
pub fn random_bytes(actor: &mut Actor, count: Value) -> Outcome {
    /// The widest vectors make this many bytes at once, in less time than a part of them takes.
    const BATCH: usize = 1024;
    let mut key = [0u8; 32];
    // SAFETY: the call is told the size of the room.
    if let Err(refusal) = checked(|| unsafe { system::getentropy(key.as_mut_ptr().cast(), key.len()) }) {
        system::fail(&[b"the system gives no random bytes: ", refusal.reason()]);
    }
    let mut blob = Blob::new(actor, count_of(count));
    let mut stream = ChaCha20::new(&key.into(), &[0; 12].into());
    let (batches, rest) = blob.lengthen(actor, 8 * count_of(count)).as_chunks_mut::<BATCH>();
    stream.write_keystream(batches.as_flattened_mut());
    let mut last = [0; BATCH];
    stream.write_keystream(&mut last);
    rest.copy_from_slice(&last[..rest.len()]);
    Ok(blob.stone())
}
