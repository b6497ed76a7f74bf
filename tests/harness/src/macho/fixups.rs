//! Rules 26 to 30: the chained fixups.

use std::collections::BTreeMap;

use super::Verdict;
use super::file::{self, Bytes, File, Segment};

/// A name, and the ordinal of its library.
pub type Import<'a> = (&'a str, u64);

/// Walks every chain, and returns the import that is bound at each address.
pub fn check<'a>(file: &File<'a>) -> Verdict<BTreeMap<u64, Import<'a>>> {
    let table = file.table(28, file::CHAINED_FIXUPS)?;
    let [version, starts, entries, names, import_count, import_format, name_format] = table.fields(0, 4)?;
    require!(28, (version, starts, import_format, name_format) == (0, 32, 1, 0), "the fixups' header is unknown");
    let is_ordered = starts <= entries && entries.is_multiple_of(4) && entries + 4 * import_count <= names;
    require!(28, is_ordered, "the starts, imports and names are misaligned or out of order");

    let mut imports = Vec::new();
    for index in 0..import_count {
        let entry = table.little(entries + 4 * index, 4)?;
        let ordinal = entry & 0x1ff;
        require!(
            28,
            (1..=file.libraries().count() as u64).contains(&ordinal),
            "import {index} is weak, or has no library"
        );
        imports.push((table.string(names + (entry >> 9))?, ordinal));
    }

    let starts = table.slice(starts, entries - starts)?;
    require!(26, starts.little(0, 4)? == file.segments.len() as u64, "the fixups do not count every segment");
    let mut bound = BTreeMap::new();
    for (index, segment) in (1..).zip(&file.segments) {
        let offset = starts.little(4 * index, 4)?;
        if offset != 0 {
            require!(26, offset.is_multiple_of(8), "the record for {} is misaligned", segment.name);
            check_segment(file, segment, starts.from(offset)?, &imports, &mut bound)?;
        }
    }
    Ok(bound)
}

fn check_segment<'a>(
    file: &File<'_>,
    segment: &Segment<'_>,
    record: Bytes<'_>,
    imports: &[Import<'a>],
    bound: &mut BTreeMap<u64, Import<'a>>,
) -> Verdict {
    let (name, base) = (segment.name, file.text().memory.start);
    require!(30, name.starts_with("__DATA"), "{name} has fixups");
    let [page_size, format] = record.fields(4, 2)?;
    require!(29, page_size == file.page, "the fixups of {name} assume pages of {page_size} bytes");
    require!(27, format == 6, "the fixups of {name} have the format {format}");
    require!(26, record.little(8, 8)? == segment.memory.start - base, "the record for {name} is for another address");
    let page_count = record.little(20, 2)?;
    require!(28, record.little(0, 4)? == 22 + 2 * page_count, "the record for {name} has the wrong size");
    require!(30, page_count * page_size <= segment.file.end - segment.file.start, "{name} has fixups outside the file");
    let image_size = file.segments[file.segments.len() - 1].memory.start - base;

    for page in 0..page_count {
        let bytes = file.bytes.under(29).slice(segment.file.start + page * page_size, page_size)?;
        let first = record.little(22 + 2 * page, 2)?;
        require!(28, first == 0xffff || first < 0x8000, "a page of {name} has several chains");
        let mut next = (first != 0xffff).then_some(first);
        while let Some(offset) = next {
            let (word, address) = (bytes.little(offset, 8)?, segment.memory.start + page * page_size + offset);
            require!(30, offset.is_multiple_of(8), "the pointer at {address:#x} is misaligned");
            if word >> 63 == 0 {
                require!(27, word >> 44 & 0x7f == 0, "the pointer at {address:#x} sets reserved bits");
                require!(27, word & 0xf_ffff_ffff <= image_size, "the pointer at {address:#x} leaves the image");
            } else {
                let index = (word & 0xff_ffff) as usize;
                require!(28, index < imports.len() && word >> 32 & 0x7_ffff == 0, "the bind at {address:#x} is bad");
                bound.insert(address, imports[index]);
            }
            let steps = word >> 51 & 0xfff;
            next = (steps != 0).then_some(offset + 4 * steps);
        }
    }
    Ok(())
}
