//! The relocations of a static image, in ELF's packed form (RELR), which takes about a bit for each pointer.
//!
//! Each pointer holds its target's address in the file, and start-up adds the image's own.

use pit_image::{Encoder, Fixup, FixupTarget, Layout, Section};

pub(crate) const SECTION_TYPE: u32 = 19;
pub(crate) const SIZE_TAG: u32 = 35;
pub(crate) const ADDRESS_TAG: u32 = 36;
pub(crate) const ENTRY_SIZE_TAG: u32 = 37;
pub(crate) const ENTRY_SIZE: u64 = 8;
/// How many words one bitmap covers.
const SPAN: u64 = 63;

/// Each section starts anew, so the table's size is known before the sections are placed.
pub(crate) fn table(layout: &Layout<'_>) -> Encoder {
    let mut table = Encoder::default();
    Section::ALL.into_iter().for_each(|section| pack(&layout.pointers(section), &mut table));
    table
}

pub(crate) fn write_targets(fixups: &[Fixup], file: &mut [u8]) {
    for fixup in fixups {
        let FixupTarget::Address(target) = fixup.target else { unreachable!("a static image has no imports") };
        file[fixup.position.file_offset as usize..][..8].copy_from_slice(&target.to_le_bytes());
    }
}

/// An address is followed by bitmaps of the words after it, for as long as those have any bit to set.
fn pack(sorted: &[u64], table: &mut Encoder) {
    let mut rest = sorted.iter().copied().peekable();
    while let Some(first) = rest.next() {
        table.u64(first);
        for start in (first + 8..).step_by(8 * SPAN as usize) {
            let covered = std::iter::from_fn(|| rest.next_if(|&address| address < start + 8 * SPAN));
            match covered.fold(0, |bits, address| bits | 2 << (address.saturating_sub(start) / 8)) {
                0 => break,
                bits => _ = table.u64(bits | 1),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bitmap_covers_the_next_63_words() {
        let mut table = Encoder::default();
        pack(&[100, 101, 163, 164, 290].map(|word| 8 * word), &mut table);
        assert_eq!(table.as_bytes(), [800, 1 << 63 | 0b11, 0b11, 8 * 290].map(u64::to_le_bytes).concat());
    }
}
