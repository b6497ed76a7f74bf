//! Rules 32 to 37: the UUID and the signature.

use sha2::{Digest, Sha256};

use super::Verdict;
use super::file::{self, File};

const PAGE: u64 = 4096;
const HASH_SIZE: u64 = 32;
const DIRECTORY_SIZE: u64 = 88;

pub fn check(file: &File<'_>) -> Verdict {
    let uuid = file.only(15, file::UUID)?.from(8)?.all;
    require!(33, matches!(uuid[6] >> 4, 1..=5) && uuid[8] >> 6 == 2, "the UUID lacks its version and variant");
    require!(34, file.commands.last().is_some_and(|last| last.0 == file::CODE_SIGNATURE), "the signature is not last");

    let blob = file.table(34, file::CODE_SIGNATURE)?;
    let expected = [0xfade_0cc0, blob.size(), 1, 0];
    for (index, value) in (0..).zip(expected) {
        require!(34, blob.big(4 * index, 4)? == value, "word {index} of the signature is not {value:#x}");
    }

    let directory = blob.from(blob.big(16, 4)?)?.under(35);
    let code_limit = file.bytes.size() - blob.size();
    let page_count = code_limit.div_ceil(PAGE);
    let hashes = directory.size().saturating_sub(page_count * HASH_SIZE);
    let fields = [
        ("magic", 4, 0xfade_0c02),
        ("length", 4, directory.size()),
        ("version", 4, 0x2_0400),
        ("flags", 4, 0x2_0002),
        ("hashOffset", 4, hashes),
        ("identOffset", 4, DIRECTORY_SIZE),
        ("nSpecialSlots", 4, 0),
        ("nCodeSlots", 4, page_count),
        ("codeLimit", 4, code_limit),
        ("hashSize", 1, HASH_SIZE),
        ("hashType", 1, 2),
        ("platform", 1, 0),
        ("pageSize", 1, 12),
        ("spare2", 4, 0),
        ("scatterOffset", 4, 0),
        ("teamOffset", 4, 0),
        ("spare3", 4, 0),
        ("codeLimit64", 8, 0),
        ("execSegBase", 8, 0),
        ("execSegLimit", 8, file.text().file.end),
        ("execSegFlags", 8, 1),
    ];
    let mut offset = 0;
    for (name, width, expected) in fields {
        let found = directory.big(offset, width)?;
        require!(35, found == expected, "{name} is {found:#x}, not {expected:#x}");
        offset += width;
    }
    let identifier = directory.slice(0, hashes)?.string(DIRECTORY_SIZE)?;
    require!(
        37,
        !identifier.is_empty() && !identifier.contains('/'),
        "the identifier `{identifier}` is not a base name"
    );

    for (index, page) in (0..).zip(file.bytes.all[..code_limit as usize].chunks(PAGE as usize)) {
        let stored = directory.slice(hashes + index * HASH_SIZE, HASH_SIZE)?;
        require!(36, stored.all == &Sha256::digest(page)[..], "the hash of page {index} is wrong");
    }
    Ok(())
}
