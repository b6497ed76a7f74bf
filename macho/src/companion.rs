//! The file in a `.dSYM` bundle: the image's UUID, segments and symbols, none of its bytes, and its DWARF.

use object::macho;
use pit_image::{DebugSections, Encoder, Layout, Output, Position};

use crate::commands::{Commands, SectionHeader};
use crate::segments::{Segment, Segments};
use crate::symbols::Symbols;

pub(crate) fn write(
    layout: &Layout<'_>,
    segments: &Segments,
    symbols: &Symbols,
    uuid: &[u8],
    dwarf: &DebugSections,
) -> Vec<u8> {
    let page = segments.page_size;
    let mut output = Output::zeroed(page);
    let table = output.append("symbols", 8, symbols.table.as_bytes());
    let names = output.append("symbol names", 8, symbols.names.as_bytes());
    let at = |file_offset: u64| Position { address: segments.end.address + file_offset - page, file_offset };
    let bounded = |name, protection, start, end: u64| {
        let end = Position { address: at(end).address.next_multiple_of(page), file_offset: end };
        Segment::bare(name, protection, at(start), end)
    };
    let link_edit = bounded("__LINKEDIT", macho::VM_PROT_READ, table, output.size());

    let start = output.append("debug information", page, &[]);
    let section = |(name, bytes): &(&str, Vec<u8>)| {
        let position = at(output.append("debug information", 1, bytes));
        SectionHeader::plain(&name.replacen('.', "__", 1), position, bytes.len() as u64, 1)
    };
    let sections: Vec<_> = dwarf.iter().map(section).collect();
    let debug = bounded("__DWARF", macho::VM_PROT_READ | macho::VM_PROT_WRITE, start, output.size());

    let mut commands = Commands::default();
    commands.add(macho::LC_UUID, |body: &mut Encoder| _ = body.bytes(uuid));
    commands.add_version();
    commands.add_symbols(symbols, table, names);
    commands.add_segment(&Segment::page_zero(), &[]);
    for segment in &segments.loaded {
        let absent = |position: Position| Position { file_offset: 0, ..position };
        let mut sections = SectionHeader::all_in(segment, layout, segments, symbols);
        sections.iter_mut().for_each(|section| section.position = absent(section.position));
        commands.add_segment(
            &Segment { start: absent(segment.start), end: absent(segment.end), ..segment.clone() },
            &sections,
        );
    }
    commands.add_segment(&link_edit, &[]);
    commands.add_segment(&debug, &sections);
    output.put("headers", 0, commands.after_header(layout.target().arch, macho::MH_DSYM, 0).as_bytes());
    output.bytes
}
