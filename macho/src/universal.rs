//! One file that holds an image for each processor. Its header is big-endian, and no signature covers it.

use object::macho;
use pit_image::{Arch, Encoder};

use crate::commands::cpu;
use crate::segments::page_size;

const HEADER_SIZE: u64 = 8;
const ENTRY_SIZE: u64 = 20;

/// Joins finished images, or the DWARF files of their `.dSYM`s. The kernel maps a slice in place, so each starts a page.
pub fn universal(slices: &[(Arch, &[u8])]) -> Vec<u8> {
    let mut file = Encoder::default();
    let mut words = |words: &[u32]| words.iter().for_each(|word| _ = file.bytes(&word.to_be_bytes()));
    words(&[macho::FAT_MAGIC, slices.len() as u32]);
    let mut end = HEADER_SIZE + ENTRY_SIZE * slices.len() as u64;
    for &(arch, bytes) in slices {
        let ((kind, subtype), page) = (cpu(arch), page_size(arch));
        let start = end.next_multiple_of(page);
        words(&[kind, subtype, start as u32, bytes.len() as u32, page.ilog2()]);
        end = start + bytes.len() as u64;
    }
    for &(arch, bytes) in slices {
        file.align(page_size(arch) as usize).bytes(bytes);
    }
    file.into_bytes()
}
