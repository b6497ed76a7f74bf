//! The ad-hoc signature and the UUID. Unlike the rest of the file, the signature is big-endian.

use pit_image::{Encoder, Output};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::commands::Blob;

/// The signature's pages are 4 KiB on both processors.
const PAGE_SHIFT: u8 = 12;
const PAGE_SIZE: usize = 1 << PAGE_SHIFT;
const HASH_SIZE: usize = 32;
/// Fewer pages than this are hashed sooner than another thread wakes.
const PAGES_PER_TASK: usize = 64;

const SUPERBLOB_MAGIC: u32 = 0xfade_0cc0;
const SUPERBLOB_SIZE: usize = 24;
const DIRECTORY_MAGIC: u32 = 0xfade_0c02;
const DIRECTORY_SIZE: usize = 88;
const DIRECTORY_VERSION: u32 = 0x2_0400;
const AD_HOC_AND_LINKER_SIGNED: u32 = 0x2_0002;
const HASH_TYPE_SHA256: u8 = 2;
const MAIN_BINARY: u64 = 1;

/// Ends the file with a signature that lacks only its hashes.
pub(crate) fn reserve(identifier: &str, text_size: u64, output: &mut Output) -> Blob {
    let code_limit = output.size().next_multiple_of(16) as usize;
    let page_count = code_limit.div_ceil(PAGE_SIZE);
    let hashes_start = (SUPERBLOB_SIZE + DIRECTORY_SIZE + identifier.len() + 1).next_multiple_of(16);
    let size = hashes_start + page_count * HASH_SIZE;

    let mut signature = Encoder::with_capacity(size);
    let mut words = |words: &[u32]| {
        for word in words {
            signature.bytes(&word.to_be_bytes());
        }
    };
    // One entry, of type 0: the code directory.
    words(&[SUPERBLOB_MAGIC, size as u32, 1, 0, SUPERBLOB_SIZE as u32, 0]);
    words(&[DIRECTORY_MAGIC, (size - SUPERBLOB_SIZE) as u32, DIRECTORY_VERSION, AD_HOC_AND_LINKER_SIGNED]);
    words(&[(hashes_start - SUPERBLOB_SIZE) as u32, DIRECTORY_SIZE as u32, 0, page_count as u32, code_limit as u32]);
    // The zeros say: no scatter list, no team, no 64-bit limit, and an executable segment that starts the file.
    signature.bytes(&[HASH_SIZE as u8, HASH_TYPE_SHA256, 0, PAGE_SHIFT]).bytes(&[0; 32]);
    signature.bytes(&text_size.to_be_bytes()).bytes(&MAIN_BINARY.to_be_bytes()).string(&[identifier]);
    signature.align(16).bytes(&vec![0; page_count * HASH_SIZE]);
    Blob { offset: output.append("signature", 16, signature.as_bytes()), size: signature.size() }
}

/// Fills in the UUID and the hashes.
///
/// The UUID is a hash of the page hashes taken while it is still zero, so only its own page is hashed twice.
pub(crate) fn seal(file: &mut [u8], signature: Blob, uuid_offset: usize) {
    let (code, signature) = file.split_at_mut(signature.offset as usize);
    let hashes_start = signature.len() - code.len().div_ceil(PAGE_SIZE) * HASH_SIZE;
    let hashes = &mut signature[hashes_start..];
    // The last page is hashed at its true length.
    let pages = code.par_chunks(PAGE_SIZE).zip(hashes.par_chunks_mut(HASH_SIZE));
    pages.with_min_len(PAGES_PER_TASK).for_each(|(page, hash)| hash.copy_from_slice(&Sha256::digest(page)));

    let uuid = &mut code[uuid_offset..][..16];
    uuid.copy_from_slice(&Sha256::digest(&*hashes)[..16]);
    // RFC 4122's marks for a name-based UUID.
    uuid[6] = uuid[6] & 0x0f | 0x30;
    uuid[8] = uuid[8] & 0x3f | 0x80;
    hashes[..HASH_SIZE].copy_from_slice(&Sha256::digest(&code[..PAGE_SIZE]));
}
