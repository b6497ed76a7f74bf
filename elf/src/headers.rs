//! The file header, the program headers and the section headers.

use object::elf;
use pit_image::{Encoder, Layout, Output, Position, Section};

use crate::SYMBOL_SIZE;
use crate::dynamic::RELOCATION_SIZE;
use crate::machine::Machine;
use crate::packed;

pub(crate) const FILE_HEADER_SIZE: u64 = 64;
const PROGRAM_HEADER_SIZE: u64 = 56;
const SECTION_HEADER_SIZE: usize = 64;
const TABLE_ALIGNMENT: u64 = 8;

pub(crate) struct Segment {
    pub kind: u32,
    pub flags: u32,
    pub start: Position,
    pub end: Position,
    pub alignment: u64,
}

/// The room taken at the start of the file.
pub(crate) fn size(segment_count: usize) -> u64 {
    FILE_HEADER_SIZE + segment_count as u64 * PROGRAM_HEADER_SIZE
}

/// A section of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Interpreter,
    DynamicSymbols,
    Hash,
    DynamicNames,
    Versions,
    Needs,
    Relocations,
    UnwindIndex,
    Unwinding,
    Atoms(Section),
    Dynamic,
    Symbols,
    SymbolNames,
    SectionNames,
}

/// A part with its name, type, flags, the size of its entries and the part that they refer to.
type Description = (Part, &'static str, u32, u32, u64, Option<Part>);

const READ: u32 = elf::SHF_ALLOC;
const EXECUTE: u32 = READ | elf::SHF_EXECINSTR;
const WRITE: u32 = READ | elf::SHF_WRITE;

/// In file order.
const PARTS: [Description; 20] = [
    (Part::Interpreter, ".interp", elf::SHT_PROGBITS, READ, 0, None),
    (Part::DynamicSymbols, ".dynsym", elf::SHT_DYNSYM, READ, SYMBOL_SIZE, Some(Part::DynamicNames)),
    (Part::Hash, ".hash", elf::SHT_HASH, READ, 4, Some(Part::DynamicSymbols)),
    (Part::DynamicNames, ".dynstr", elf::SHT_STRTAB, READ, 0, None),
    (Part::Versions, ".gnu.version", elf::SHT_GNU_VERSYM, READ, 2, Some(Part::DynamicSymbols)),
    (Part::Needs, ".gnu.version_r", elf::SHT_GNU_VERNEED, READ, 0, Some(Part::DynamicNames)),
    (Part::Relocations, ".rela.dyn", elf::SHT_RELA, READ, RELOCATION_SIZE, Some(Part::DynamicSymbols)),
    (Part::UnwindIndex, ".eh_frame_hdr", elf::SHT_PROGBITS, READ, 0, None),
    (Part::Unwinding, ".eh_frame", elf::SHT_PROGBITS, READ, 0, None),
    (Part::Atoms(Section::Code), ".text", elf::SHT_PROGBITS, EXECUTE, 0, None),
    (Part::Atoms(Section::Stubs), ".stubs", elf::SHT_PROGBITS, EXECUTE, 0, None),
    (Part::Atoms(Section::ReadOnly), ".rodata", elf::SHT_PROGBITS, READ, 0, None),
    (Part::Atoms(Section::Data), ".data", elf::SHT_PROGBITS, WRITE, 0, None),
    (Part::Atoms(Section::Slots), ".got", elf::SHT_PROGBITS, WRITE, 8, None),
    (Part::Atoms(Section::ReadOnlyPointers), ".data.rel.ro", elf::SHT_PROGBITS, WRITE, 0, None),
    (Part::Dynamic, ".dynamic", elf::SHT_DYNAMIC, WRITE, 16, Some(Part::DynamicNames)),
    (Part::Atoms(Section::ZeroFill), ".bss", elf::SHT_NOBITS, WRITE, 0, None),
    (Part::Symbols, ".symtab", elf::SHT_SYMTAB, 0, SYMBOL_SIZE, Some(Part::SymbolNames)),
    (Part::SymbolNames, ".strtab", elf::SHT_STRTAB, 0, 0, None),
    (Part::SectionNames, ".shstrtab", elf::SHT_STRTAB, 0, 0, None),
];

/// gdb crashes on an `.interp` that is empty, so the headers of what only a loader reads are inactive.
fn in_static_image(description: Description) -> Description {
    match description.0 {
        part @ (Part::Interpreter | Part::Versions | Part::Needs) => (part, "", elf::SHT_NULL, 0, 0, None),
        part @ Part::Relocations => (part, ".relr.dyn", packed::SECTION_TYPE, READ, packed::ENTRY_SIZE, None),
        _ => description,
    }
}

impl Part {
    /// The index of the part's section header. The header at index 0 is null.
    pub fn index(self) -> u16 {
        1 + PARTS.iter().position(|description| description.0 == self).expect("every part is described") as u16
    }
}

/// Where each part is, and each section of debug information.
#[derive(Default)]
pub(crate) struct Parts {
    placements: [Placement; PARTS.len()],
    debug: Vec<(&'static str, Placement)>,
    pub is_static: bool,
}

#[derive(Clone, Copy, Default)]
struct Placement {
    start: Position,
    size: u64,
    alignment: u64,
    info: u32,
}

impl Parts {
    pub fn bounds(&self, part: Part) -> (Position, Position) {
        let Placement { start, size, .. } = self.placements[usize::from(part.index()) - 1];
        (start, start.advanced(size))
    }

    /// Places a table after `end`, and returns the new end.
    pub fn place_table(&mut self, part: Part, end: Position, size: u64) -> Position {
        let start = end.advanced(end.address.wrapping_neg() % TABLE_ALIGNMENT);
        self.set(part, start, size, TABLE_ALIGNMENT);
        start.advanced(size)
    }

    /// Places sections of atoms after `end`, and returns the new end.
    pub fn place_sections(&mut self, layout: &mut Layout<'_>, sections: &[Section], mut end: Position) -> Position {
        for &section in sections {
            end = layout.place(section, end);
            let extent = layout.extent(section);
            self.set(Part::Atoms(section), layout.position(section), extent.size, extent.alignment);
        }
        end
    }

    /// Adds a part that is not loaded to the end of the file.
    pub fn append(&mut self, part: Part, name: &'static str, table: &Encoder, output: &mut Output) {
        let file_offset = output.append(name, TABLE_ALIGNMENT, table.as_bytes());
        self.set(part, Position { address: 0, file_offset }, table.size(), TABLE_ALIGNMENT);
    }

    pub fn append_debug(&mut self, name: &'static str, bytes: &[u8], output: &mut Output) {
        let start = Position { address: 0, file_offset: output.append("debug information", 1, bytes) };
        self.debug.push((name, Placement { start, size: bytes.len() as u64, alignment: 1, info: 0 }));
    }

    /// Sets the count in a section header: of local symbols, or of needed libraries.
    pub fn set_info(&mut self, part: Part, info: u32) {
        self.placements[usize::from(part.index()) - 1].info = info;
    }

    fn set(&mut self, part: Part, start: Position, size: u64, alignment: u64) {
        self.placements[usize::from(part.index()) - 1] = Placement { start, size, alignment, info: 0 };
    }
}

pub(crate) fn write(machine: &Machine, entry: u64, segments: &[Segment], parts: Parts, output: &mut Output) {
    let section_count = 1 + PARTS.len() + parts.debug.len();
    let section_headers = append_section_headers(parts, output);
    let mut headers = Encoder::default();
    headers.bytes(&elf::ELFMAG).bytes(&[elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EV_CURRENT]).align(16);
    headers.u16(elf::ET_DYN).u16(machine.number).u32(elf::EV_CURRENT.into());
    headers.u64(entry).u64(FILE_HEADER_SIZE).u64(section_headers).u32(0).u16(FILE_HEADER_SIZE as u16);
    headers.u16(PROGRAM_HEADER_SIZE as u16).u16(segments.len() as u16);
    headers.u16(SECTION_HEADER_SIZE as u16).u16(section_count as u16).u16(Part::SectionNames.index());
    for &Segment { kind, flags, start, end, alignment } in segments {
        headers.u32(kind).u32(flags).u64(start.file_offset).u64(start.address).u64(start.address);
        headers.u64(end.file_offset - start.file_offset).u64(end.address - start.address).u64(alignment);
    }
    output.put("headers", 0, headers.as_bytes());
}

fn append_section_headers(mut parts: Parts, output: &mut Output) -> u64 {
    let mut names = Encoder::default();
    names.u8(0);
    let debug = parts.debug.iter().map(|&(name, _)| (name, elf::SHT_PROGBITS, 0, 0, None));
    let descriptions = if parts.is_static { PARTS.map(in_static_image) } else { PARTS };
    let all =
        descriptions.into_iter().map(|(_, name, kind, flags, entry_size, link)| (name, kind, flags, entry_size, link));
    let all: Vec<_> = all.chain(debug).map(|description| (names.string(&[description.0]), description)).collect();
    parts.append(Part::SectionNames, "headers", &names, output);

    let mut headers = Encoder::default();
    headers.bytes(&[0; SECTION_HEADER_SIZE]);
    let placements = parts.placements.into_iter().chain(parts.debug.into_iter().map(|(_, placement)| placement));
    for ((name, (_, kind, flags, entry_size, link)), placement) in all.into_iter().zip(placements) {
        let Placement { start, size, alignment, info } = placement;
        headers.u32(name).u32(kind).u64(flags.into()).u64(start.address).u64(start.file_offset).u64(size);
        headers.u32(link.map_or(0, Part::index).into()).u32(info).u64(alignment).u64(entry_size);
    }
    output.append("headers", TABLE_ALIGNMENT, headers.as_bytes())
}
