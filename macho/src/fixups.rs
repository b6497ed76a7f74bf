//! Chained fixups: each pointer holds its own target and the distance to the next pointer in its page.

use pit_image::{Encoder, Error, Fixup, FixupTarget, Import};

use crate::BASE;
use crate::libraries::Libraries;
use crate::segments::{Segment, Segments};

const HEADER_SIZE: u64 = 32;
/// `DYLD_CHAINED_PTR_64_OFFSET`: targets count from the header.
const POINTER_FORMAT: u16 = 6;
/// `DYLD_CHAINED_IMPORT`: a library and a name, with no addend.
const IMPORT_FORMAT: u32 = 1;
const NO_FIXUPS_IN_PAGE: u16 = 0xffff;

/// Threads the chains through `file`, and returns the table of where they start and what they import.
pub(crate) fn chain(
    segments: &Segments,
    fixups: &[Fixup],
    imports: &[Import<'_>],
    libraries: &Libraries<'_>,
    file: &mut [u8],
) -> Result<Encoder, Error> {
    // The count includes `__PAGEZERO` and `__LINKEDIT`.
    let segment_count = segments.loaded.len() + 2;
    let directory_size = (4 + 4 * segment_count).next_multiple_of(8) as u64;
    let mut starts = Encoder::default();
    let mut records = Encoder::default();
    starts.u32(segment_count as u32).u32(0);
    let mut rest = fixups;
    for segment in &segments.loaded {
        let (inside, after) = rest.split_at(rest.partition_point(|fixup| fixup.position.address < segment.end.address));
        rest = after;
        if inside.is_empty() {
            starts.u32(0);
        } else {
            starts.u32((directory_size + records.size()) as u32);
            chain_segment(segment, segments.page_size, inside, file, &mut records)?;
        }
    }
    starts.u32(0).align(8).bytes(records.as_bytes());

    let mut entries = Encoder::default();
    let mut names = Encoder::default();
    for import in imports {
        entries.u32(u32::from(libraries.ordinal(import)) | names.string(&["_", import.name]) << 9);
    }

    let entries_offset = HEADER_SIZE + starts.size();
    let mut table = Encoder::default();
    table.u32(0).u32(HEADER_SIZE as u32).u32(entries_offset as u32).u32((entries_offset + entries.size()) as u32);
    table.u32(imports.len() as u32).u32(IMPORT_FORMAT).u32(0).align(HEADER_SIZE as usize);
    table.bytes(starts.as_bytes()).bytes(entries.as_bytes()).bytes(names.as_bytes()).align(8);
    Ok(table)
}

fn chain_segment(
    segment: &Segment,
    page_size: u64,
    fixups: &[Fixup],
    file: &mut [u8],
    records: &mut Encoder,
) -> Result<(), Error> {
    let page_of = |fixup: &Fixup| ((fixup.position.address - segment.start.address) / page_size) as usize;
    let mut page_starts = Vec::new();
    for page in fixups.chunk_by(|a, b| page_of(a) == page_of(b)) {
        page_starts.resize(page_of(&page[0]), NO_FIXUPS_IN_PAGE);
        page_starts.push((page[0].position.address % page_size) as u16);
        for (index, fixup) in page.iter().enumerate() {
            let distance = page.get(index + 1).map_or(0, |next| next.position.address - fixup.position.address);
            let word = encode(fixup.target) | (distance / 4) << 51;
            file[fixup.position.file_offset as usize..][..8].copy_from_slice(&word.to_le_bytes());
        }
    }

    let too_large =
        |_| Error::TooLarge { bytes: page_starts.len() as u64 * page_size, limit: u64::from(u16::MAX) * page_size };
    let page_count = u16::try_from(page_starts.len()).map_err(too_large)?;
    records.u32(22 + 2 * page_starts.len() as u32).u16(page_size as u16).u16(POINTER_FORMAT);
    records.u64(segment.start.address - BASE).u32(0).u16(page_count);
    for start in page_starts {
        records.u16(start);
    }
    records.align(8);
    Ok(())
}

fn encode(target: FixupTarget) -> u64 {
    match target {
        FixupTarget::Address(value) => (value >> 56) << 36 | ((value << 8 >> 8) - BASE),
        FixupTarget::Import(index) => 1 << 63 | u64::from(index),
        FixupTarget::Copy(_) => unreachable!("Apple's compilers reach every imported variable through a slot"),
    }
}
