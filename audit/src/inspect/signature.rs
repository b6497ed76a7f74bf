//! Checks a Mach-O code signature's hashes against the file.

use serde::Serialize;
use sha2::{Digest, Sha256};

const SUPERBLOB_MAGIC: u32 = 0xfade_0cc0;
const DIRECTORY_MAGIC: u32 = 0xfade_0c02;
const HASH_TYPE_SHA256: u8 = 2;
const HASH_SIZE: usize = 32;

#[derive(Serialize)]
pub struct Signature {
    pub identifier: String,
    pub verifies: bool,
    /// Why it does not.
    pub fault: Option<String>,
}

/// `offset` is where the load command says that the signature starts.
pub fn verify(file: &[u8], offset: usize) -> Signature {
    let directory = file.get(offset..).and_then(find_directory);
    let identifier = directory.and_then(|directory| {
        let name = std::ffi::CStr::from_bytes_until_nul(directory.get(word(directory, 20)? as usize..)?).ok()?;
        Some(name.to_string_lossy().into_owned())
    });
    let fault = match directory.and_then(|directory| first_fault(&file[..offset], directory)) {
        Some(fault) => fault,
        None => Some("it is damaged, or has no directory of SHA-256 hashes".to_owned()),
    };
    Signature { identifier: identifier.unwrap_or_default(), verifies: fault.is_none(), fault }
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}

fn find_directory(superblob: &[u8]) -> Option<&[u8]> {
    let count = word(superblob, 8).filter(|_| word(superblob, 0) == Some(SUPERBLOB_MAGIC))?;
    let offsets = (0..count as usize).map_while(|index| word(superblob, 16 + 8 * index));
    let mut blobs = offsets.filter_map(|offset| superblob.get(offset as usize..));
    blobs.find(|blob| word(blob, 0) == Some(DIRECTORY_MAGIC) && blob.get(37) == Some(&HASH_TYPE_SHA256))
}

/// `None` if the directory cannot be read.
fn first_fault(code: &[u8], directory: &[u8]) -> Option<Option<String>> {
    let [hashes, pages, limit] = [16, 28, 32].map(|offset| word(directory, offset).map(|word| word as usize));
    let hashes = directory.get(hashes?..)?.get(..pages? * HASH_SIZE)?;
    let page_size = 1usize.checked_shl((*directory.get(39)?).into())?;
    if limit? != code.len() || pages? != code.len().div_ceil(page_size) {
        return Some(Some("it does not cover the whole file".to_owned()));
    }
    let mut pairs = code.chunks(page_size).zip(hashes.chunks(HASH_SIZE));
    let changed = pairs.position(|(page, hash)| Sha256::digest(page)[..] != *hash);
    Some(changed.map(|page| format!("the page at offset {} has changed", page * page_size)))
}
