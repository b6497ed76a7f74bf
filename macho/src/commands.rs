//! The header and the load commands.

use object::macho;
use pit_image::c_library::LIBSYSTEM;
use pit_image::{Arch, Encoder, Layout, Position, Section};

use crate::libraries::{self, Libraries};
use crate::segments::{Segment, Segments};
use crate::symbols::{EXPORT_COUNT, Symbols};
use crate::{BASE, unwind};

const HEADER_SIZE: u64 = 32;
/// What is kept free after the commands. Without it `codesign` writes over the first instructions.
const SPARE_ROOM: u64 = 256;
/// The first release whose loader takes chained fixups in executables for both processors.
const MACOS_13: u32 = 13 << 16;
const VERSION_1: u32 = 1 << 16;

/// A table in `__LINKEDIT`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Blob {
    pub offset: u64,
    pub size: u64,
}

pub(crate) struct LinkEdit {
    pub fixups: Blob,
    pub exports: Blob,
    pub function_starts: Blob,
    pub symbols: Blob,
    pub indirect_symbols: Blob,
    pub names: Blob,
    pub signature: Blob,
}

/// Returns the header with its commands, and the offset of the UUID, which is left as zeros.
pub(crate) fn encode(
    layout: &Layout<'_>,
    segments: &Segments,
    libraries: &Libraries<'_>,
    symbols: &Symbols,
    link_edit: &LinkEdit,
) -> (Encoder, usize) {
    let mut commands = Commands::default();
    let mut file_end =
        segments.end.advanced(link_edit.signature.offset + link_edit.signature.size - segments.end.file_offset);
    file_end.address = file_end.address.next_multiple_of(segments.page_size);
    commands.add_segment(&Segment::page_zero(), &[]);
    for segment in &segments.loaded {
        commands.add_segment(segment, &SectionHeader::all_in(segment, layout, segments, symbols));
    }
    commands.add_segment(&Segment::bare("__LINKEDIT", macho::VM_PROT_READ, segments.end, file_end), &[]);

    commands.add_blob(macho::LC_DYLD_CHAINED_FIXUPS, link_edit.fixups);
    commands.add_blob(macho::LC_DYLD_EXPORTS_TRIE, link_edit.exports);
    let first_import = symbols.local_count + EXPORT_COUNT;
    commands.add_symbols(symbols, link_edit.symbols.offset, link_edit.names.offset);
    commands.add(macho::LC_DYSYMTAB, |body| {
        body.u32(0).u32(symbols.local_count).u32(symbols.local_count).u32(EXPORT_COUNT);
        body.u32(first_import).u32(symbols.import_count).bytes(&[0; 24]);
        let Blob { offset, size } = link_edit.indirect_symbols;
        body.u32(if size == 0 { 0 } else { offset as u32 }).u32(size as u32 / 4).bytes(&[0; 16]);
    });
    commands.add(macho::LC_LOAD_DYLINKER, |body| {
        body.u32(12).string(&["/usr/lib/dyld"]);
    });
    let uuid_offset = HEADER_SIZE + commands.bytes.size() + 8;
    commands.add(macho::LC_UUID, |body| {
        body.bytes(&[0; 16]);
    });
    commands.add_version();
    commands.add(macho::LC_MAIN, |body| {
        body.u64(layout.address(layout.entry()) - BASE).u64(0);
    });
    for path in libraries.paths() {
        // A library that was never opened has no known version, and 0 accepts any.
        let version = if path == LIBSYSTEM { VERSION_1 } else { 0 };
        commands.add(macho::LC_LOAD_DYLIB, |body| {
            body.u32(libraries::COMMAND_SIZE).u32(0).u32(version).u32(version).string(&[path]);
        });
    }
    commands.add_blob(macho::LC_FUNCTION_STARTS, link_edit.function_starts);
    commands.add_blob(macho::LC_DATA_IN_CODE, Blob { offset: link_edit.symbols.offset, size: 0 });
    commands.add_blob(macho::LC_CODE_SIGNATURE, link_edit.signature);

    let flags = macho::MH_NOUNDEFS | macho::MH_DYLDLINK | macho::MH_TWOLEVEL | macho::MH_PIE;
    let header = commands.after_header(layout.target().arch, macho::MH_EXECUTE, flags);
    let room = layout.position(Section::Code).file_offset;
    assert!(header.size() + SPARE_ROOM <= room, "the load commands have outgrown their room");
    (header, uuid_offset as usize)
}

#[derive(Default)]
pub(crate) struct Commands {
    bytes: Encoder,
    count: u32,
}

impl Commands {
    pub fn add(&mut self, kind: u32, encode_body: impl FnOnce(&mut Encoder)) {
        let mut body = Encoder::default();
        encode_body(&mut body);
        body.align(8);
        self.bytes.u32(kind).u32(8 + body.size() as u32).bytes(body.as_bytes());
        self.count += 1;
    }

    fn add_blob(&mut self, kind: u32, blob: Blob) {
        self.add(kind, |body| {
            body.u32(blob.offset as u32).u32(blob.size as u32);
        });
    }

    pub fn add_version(&mut self) {
        self.add(macho::LC_BUILD_VERSION, |body| {
            body.u32(macho::PLATFORM_MACOS).u32(MACOS_13).u32(MACOS_13).u32(0);
        });
    }

    pub fn add_symbols(&mut self, symbols: &Symbols, table_offset: u64, names_offset: u64) {
        self.add(macho::LC_SYMTAB, |body| {
            body.u32(table_offset as u32).u32(symbols.local_count + EXPORT_COUNT + symbols.import_count);
            body.u32(names_offset as u32).u32(symbols.names.size() as u32);
        });
    }

    pub fn add_segment(&mut self, segment: &Segment, sections: &[SectionHeader]) {
        let &Segment { name: segment_name, protection, flags, start, end, .. } = segment;
        self.add(macho::LC_SEGMENT_64, |body| {
            body.bytes(&padded(segment_name)).u64(start.address).u64(end.address - start.address);
            body.u64(start.file_offset).u64(end.file_offset - start.file_offset);
            body.u32(protection).u32(protection).u32(sections.len() as u32).u32(flags);
            for &SectionHeader { name, position, size, alignment, flags, first_indirect_symbol, stub_size } in sections
            {
                body.bytes(&name).bytes(&padded(segment_name)).u64(position.address).u64(size);
                body.u32(position.file_offset as u32).u32(alignment.ilog2()).u32(0).u32(0);
                body.u32(flags).u32(first_indirect_symbol).u32(stub_size).u32(0);
            }
        });
    }

    pub fn after_header(&self, arch: Arch, file_type: u32, flags: u32) -> Encoder {
        let (cpu, subtype) = cpu(arch);
        let mut header = Encoder::default();
        header.u32(macho::MH_MAGIC_64).u32(cpu).u32(subtype).u32(file_type);
        header.u32(self.count).u32(self.bytes.size() as u32).u32(flags).u32(0).bytes(self.bytes.as_bytes());
        header
    }
}

pub(crate) struct SectionHeader {
    name: [u8; 16],
    pub position: Position,
    size: u64,
    alignment: u64,
    flags: u32,
    first_indirect_symbol: u32,
    stub_size: u32,
}

impl SectionHeader {
    pub fn plain(name: &str, position: Position, size: u64, alignment: u64) -> Self {
        let (name, flags) = (padded(name), macho::S_REGULAR);
        Self { name, position, size, alignment, flags, first_indirect_symbol: 0, stub_size: 0 }
    }

    pub fn all_in(segment: &Segment, layout: &Layout<'_>, segments: &Segments, symbols: &Symbols) -> Vec<Self> {
        let unwinding = Self::plain("__unwind_info", segments.unwinding, unwind::SIZE, unwind::ALIGNMENT);
        let of_atoms = segment.sections.iter().map(|&section| Self::of_atoms(section, layout, symbols));
        of_atoms.chain(segment.has_code().then_some(unwinding)).collect()
    }

    fn of_atoms(section: Section, layout: &Layout<'_>, symbols: &Symbols) -> Self {
        const CODE: u32 = macho::S_ATTR_PURE_INSTRUCTIONS | macho::S_ATTR_SOME_INSTRUCTIONS;
        let (name, flags, first_indirect_symbol, stub_size) = match section {
            Section::Code => ("__text", CODE, 0, 0),
            Section::Stubs => ("__stubs", CODE | macho::S_SYMBOL_STUBS, 0, layout.target().arch.stub_size()),
            Section::ReadOnly | Section::ReadOnlyPointers => ("__const", macho::S_REGULAR, 0, 0),
            Section::Slots => ("__got", macho::S_NON_LAZY_SYMBOL_POINTERS, symbols.stub_count, 0),
            Section::Data => ("__data", macho::S_REGULAR, 0, 0),
            Section::ZeroFill => ("__bss", macho::S_ZEROFILL, 0, 0),
        };
        let (mut position, extent) = (layout.position(section), layout.extent(section));
        if section == Section::ZeroFill {
            position.file_offset = 0;
        }
        Self { flags, first_indirect_symbol, stub_size, ..Self::plain(name, position, extent.size, extent.alignment) }
    }
}

/// The processor's type and subtype.
pub(crate) fn cpu(arch: Arch) -> (u32, u32) {
    match arch {
        Arch::Aarch64 => (macho::CPU_TYPE_ARM64, macho::CPU_SUBTYPE_ARM64_ALL),
        Arch::X86_64 => (macho::CPU_TYPE_X86_64, macho::CPU_SUBTYPE_X86_64_ALL),
    }
}

fn padded(name: &str) -> [u8; 16] {
    let mut field = [0; 16];
    field[..name.len()].copy_from_slice(name.as_bytes());
    field
}
