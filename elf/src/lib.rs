//! Writes a laid-out program as a position-independent ELF executable for glibc 2.28 and later, or a static one.
//!
//! The file has four loaded segments: the headers with the loader's tables (read), code (read, execute), constants
//! (read), and data (read, write), whose first part the loader protects once it has applied the relocations. A
//! static image has one more, for variables that do not start as zeros. The symbol table and section headers follow.

mod dynamic;
mod glibc;
mod headers;
mod machine;
mod packed;
mod unwind;

use std::collections::BTreeMap;

use object::elf;
use pit_image::{Arch, DebugSections, Encoder, Error, Image, Layout, Linked, Origin, Output, Position, Section};

use crate::dynamic::Tables;
use crate::headers::{Part, Parts, Segment};
use crate::machine::Machine;
use crate::unwind::Unwinding;

const SYMBOL_SIZE: u64 = 24;
const UNWIND_PARTS: [Part; 2] = [Part::UnwindIndex, Part::Unwinding];

/// Where glibc's loader must be, for an image that is not static to start.
pub fn interpreter(arch: Arch) -> &'static str {
    Machine::of(arch).interpreter
}

pub fn write(image: Image<'_>) -> Result<Linked<'_>, Error> {
    write_with(image, |_| Vec::new())
}

/// `describe` is shown the final addresses.
pub fn write_with<'a>(
    mut image: Image<'a>,
    describe: impl FnOnce(&Layout<'_>) -> DebugSections,
) -> Result<Linked<'a>, Error> {
    let machine = Machine::of(image.target().arch);
    machine.add_start_up(&mut image)?;
    let mut layout = Layout::new(image)?;
    let tables = Tables::new(machine, &layout)?;
    let mut parts = Parts::default();
    let unwinding = Unwinding::new(&layout);
    let (segments, end) = place(machine, &tables, &unwinding, &mut layout, &mut parts);

    let mut output = Output::zeroed(end);
    let fixups = layout.write(&mut output.bytes)?;
    tables.write(&layout, &mut parts, &fixups, &mut output);
    let starts = UNWIND_PARTS.map(|part| parts.bounds(part).0);
    for (start, table) in starts.iter().zip(unwinding.encode(&layout, starts.map(|start| start.address))) {
        output.put("unwind tables", start.file_offset, table.as_bytes());
    }
    append_symbols(&layout, &mut parts, &mut output);
    describe(&layout).into_iter().for_each(|(name, bytes)| parts.append_debug(name, &bytes, &mut output));
    headers::write(machine, layout.address(layout.entry()), &segments, parts, &mut output);
    Ok(Linked::new(output, layout))
}

/// Gives everything that is loaded its position. Returns the program headers and the size of the loaded bytes.
fn place(
    machine: &Machine,
    tables: &Tables,
    unwinding: &Unwinding,
    layout: &mut Layout<'_>,
    parts: &mut Parts,
) -> (Vec<Segment>, u64) {
    const COMMON_SEGMENT_COUNT: usize = 9;
    let (has_interpreter, has_data) = (!layout.target().is_static(), layout.extent(Section::Data).size > 0);
    let headers_size = headers::size(COMMON_SEGMENT_COUNT + usize::from(has_interpreter) + usize::from(has_data));
    let page = machine.page_size;
    // A new segment goes on in the same page of the file, but in a new page of memory.
    let next_segment = |end: Position| Position {
        address: end.address.next_multiple_of(page) + end.file_offset % page,
        file_offset: end.file_offset,
    };

    let file_start = Position::default();
    let mut tables_end = file_start.advanced(headers_size);
    for part in Tables::READ_ONLY_PARTS {
        tables_end = parts.place_table(part, tables_end, tables.size(part));
    }
    for (part, table) in UNWIND_PARTS.into_iter().zip(unwinding.encode(layout, [0; 2])) {
        tables_end = parts.place_table(part, tables_end, table.size());
    }
    let code_start = next_segment(tables_end);
    let code_end = parts.place_sections(layout, &[Section::Code, Section::Stubs], code_start);
    let constants_start = next_segment(code_end);
    let constants_end = parts.place_sections(layout, &[Section::ReadOnly], constants_start);

    // After the protected pages, these would need the rest of the last one to be in the file.
    let data_start = if has_data { next_segment(constants_end) } else { constants_end };
    let data_end = parts.place_sections(layout, &[Section::Data], data_start);

    let pointers_start = next_segment(data_end);
    let sections_end = parts.place_sections(layout, &[Section::Slots, Section::ReadOnlyPointers], pointers_start);
    let pointers_end = parts.place_table(Part::Dynamic, sections_end, tables.size(Part::Dynamic));
    // Only whole pages can be protected.
    let protected_end = Position { address: pointers_end.address.next_multiple_of(page), ..pointers_end };
    let end = parts.place_sections(layout, &[Section::ZeroFill], protected_end);

    let load = |flags, start, end| Segment { kind: elf::PT_LOAD, flags, start, end, alignment: page };
    let other = |kind, flags, (start, end)| Segment { kind, flags, start, end, alignment: 8 };
    let program_headers = (file_start.advanced(headers::FILE_HEADER_SIZE), file_start.advanced(headers_size));
    let mut segments = vec![other(elf::PT_PHDR, elf::PF_R, program_headers)];
    segments.extend(has_interpreter.then(|| other(elf::PT_INTERP, elf::PF_R, parts.bounds(Part::Interpreter))));
    segments.extend([
        load(elf::PF_R, file_start, tables_end),
        load(elf::PF_R | elf::PF_X, code_start, code_end),
        load(elf::PF_R, constants_start, constants_end),
    ]);
    segments.extend(has_data.then(|| load(elf::PF_R | elf::PF_W, data_start, data_end)));
    segments.extend([
        load(elf::PF_R | elf::PF_W, pointers_start, end),
        other(elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, parts.bounds(Part::Dynamic)),
        other(elf::PT_GNU_EH_FRAME, elf::PF_R, parts.bounds(Part::UnwindIndex)),
        other(elf::PT_GNU_RELRO, elf::PF_R, (pointers_start, protected_end)),
        other(elf::PT_GNU_STACK, elf::PF_R | elf::PF_W, (file_start, file_start)),
    ]);
    assert_eq!(headers::size(segments.len()), headers_size, "every segment was counted");
    (segments, end.file_offset)
}

/// Gives every function a local symbol with its size.
fn append_symbols(layout: &Layout<'_>, parts: &mut Parts, output: &mut Output) {
    let mut symbols = Encoder::with_capacity((layout.functions(Section::Code).len() + 1) * SYMBOL_SIZE as usize);
    let mut names = Encoder::default();
    symbols.bytes(&[0; SYMBOL_SIZE as usize]);
    names.u8(0);
    // The instances of one generic function of the runtime have one name.
    let mut shared_names = BTreeMap::new();
    for section in [Section::Code, Section::Stubs] {
        let section_index = Part::Atoms(section).index();
        for function in layout.functions(section) {
            let mut add_name = || names.string(&[&function.symbol()]);
            let name = match function.origin {
                Origin::Program => add_name(),
                _ => *shared_names.entry(function.symbol().into_owned()).or_insert_with(add_name),
            };
            symbols.u32(name).u8(elf::STB_LOCAL << 4 | elf::STT_FUNC).u8(elf::STV_DEFAULT);
            symbols.u16(section_index).u64(function.address).u64(function.size);
        }
    }
    parts.append(Part::Symbols, "symbols", &symbols, output);
    parts.append(Part::SymbolNames, "symbol names", &names, output);
    parts.set_info(Part::Symbols, (symbols.size() / SYMBOL_SIZE) as u32);
}
