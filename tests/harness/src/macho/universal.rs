//! Rules 53 and 54: a file with an image for each processor.

use super::Verdict;
use super::file::Bytes;

const HEADER_SIZE: u64 = 8;
const ENTRY_SIZE: u64 = 20;
/// Each slice's target, processor, subtype, and the logarithm of its page's size.
const SLICES: [(&str, u64, u64, u64); 2] =
    [("x86_64-apple-darwin", 0x0100_0007, 3, 12), ("aarch64-apple-darwin", 0x0100_000c, 0, 14)];

/// Gives the first rule that the file, or an image in it, breaks.
pub fn check_universal(all: &[u8]) -> Verdict {
    let bytes = Bytes { all, rule: 53 };
    require!(53, (bytes.big(0, 4)?, bytes.big(4, 4)?) == (0xcafe_babe, 2), "this is not a file of two slices");
    let mut end = HEADER_SIZE + 2 * ENTRY_SIZE;
    for (index, (triple, cpu, subtype, page_shift)) in (0..).zip(SLICES) {
        let field = |number: u64| bytes.big(HEADER_SIZE + index * ENTRY_SIZE + 4 * number, 4);
        let (offset, size) = (field(2)?, field(3)?);
        require!(53, (field(0)?, field(1)?) == (cpu, subtype), "slice {index} is not for {triple}");
        require!(54, field(4)? == page_shift && offset.is_multiple_of(1 << page_shift), "slice {index} is misaligned");
        require!(54, offset >= end && bytes.under(54).slice(end, offset - end)?.is_zero(), "slice {index} overlaps");
        super::check(triple, bytes.under(54).slice(offset, size)?.all)?;
        end = offset + size;
    }
    require!(54, end == bytes.size(), "something follows the last slice");
    Ok(())
}
