//! `__unwind_info`, by which profilers and crash reporters walk the stack.
//!
//! An entry reaches up to the next, and every function that calls another keeps a frame pointer. So one entry serves.

use pit_image::{Arch, Encoder, Layout, Section};

use crate::BASE;

const HEADER_SIZE: u32 = 28;
/// Where the one page is: after the header, its own entry in the index, and the entry that ends the index.
const PAGE: u32 = HEADER_SIZE + 2 * 12;
const REGULAR_PAGE: u32 = 2;
const PAGE_HEADER_SIZE: u16 = 8;
pub(crate) const SIZE: u64 = PAGE as u64 + PAGE_HEADER_SIZE as u64 + 8;
pub(crate) const ALIGNMENT: u64 = 4;

const ARM64_FRAME: u32 = 0x0400_0000;
const X86_64_RBP_FRAME: u32 = 0x0100_0000;

pub(crate) fn encode(layout: &Layout<'_>) -> Encoder {
    let start = (layout.position(Section::Code).address - BASE) as u32;
    let end = start + layout.extent(Section::Code).size as u32;
    let mut table = Encoder::default();
    // The version; no common encodings; no personalities; the index.
    table.u32(1).u32(HEADER_SIZE).u32(0).u32(HEADER_SIZE).u32(0).u32(HEADER_SIZE).u32(2);
    // Each entry's first function, its page, and where its language's data would be listed.
    table.u32(start).u32(PAGE).u32(PAGE).u32(end).u32(0).u32(PAGE);
    table.u32(REGULAR_PAGE).u16(PAGE_HEADER_SIZE).u16(1).u32(start).u32(match layout.target().arch {
        Arch::Aarch64 => ARM64_FRAME,
        Arch::X86_64 => X86_64_RBP_FRAME,
    });
    table
}
