//! The header and the load commands.

use object::macho;
use pit_image::{Arch, Encoder, Layout, Position, Section};

use crate::BASE;
use crate::segments::{HEADER_ROOM, Segment, Segments};
use crate::symbols::{EXPORT_COUNT, Symbols};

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
    symbols: &Symbols,
    link_edit: &LinkEdit,
) -> (Encoder, usize) {
    let mut commands = Commands::default();
    let bare = |name, protection, start, end| Segment { name, protection, flags: 0, start, end, sections: Vec::new() };
    let page_zero = bare("__PAGEZERO", 0, Position::default(), Position { address: BASE, file_offset: 0 });
    let mut file_end =
        segments.end.advanced(link_edit.signature.offset + link_edit.signature.size - segments.end.file_offset);
    file_end.address = file_end.address.next_multiple_of(segments.page_size);
    let last = bare("__LINKEDIT", macho::VM_PROT_READ, segments.end, file_end);
    for segment in [&page_zero].into_iter().chain(&segments.loaded).chain([&last]) {
        commands.add(macho::LC_SEGMENT_64, |body| encode_segment(layout, symbols, segment, body));
    }

    commands.add_blob(macho::LC_DYLD_CHAINED_FIXUPS, link_edit.fixups);
    commands.add_blob(macho::LC_DYLD_EXPORTS_TRIE, link_edit.exports);
    let first_import = symbols.local_count + EXPORT_COUNT;
    commands.add(macho::LC_SYMTAB, |body| {
        body.u32(link_edit.symbols.offset as u32).u32(first_import + symbols.import_count);
        body.u32(link_edit.names.offset as u32).u32(link_edit.names.size as u32);
    });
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
    commands.add(macho::LC_BUILD_VERSION, |body| {
        body.u32(macho::PLATFORM_MACOS).u32(MACOS_13).u32(MACOS_13).u32(0);
    });
    commands.add(macho::LC_MAIN, |body| {
        body.u64(layout.address(layout.entry()) - BASE).u64(0);
    });
    commands.add(macho::LC_LOAD_DYLIB, |body| {
        body.u32(24).u32(0).u32(VERSION_1).u32(VERSION_1).string(&["/usr/lib/libSystem.B.dylib"]);
    });
    commands.add_blob(macho::LC_FUNCTION_STARTS, link_edit.function_starts);
    commands.add_blob(macho::LC_DATA_IN_CODE, Blob { offset: link_edit.symbols.offset, size: 0 });
    commands.add_blob(macho::LC_CODE_SIGNATURE, link_edit.signature);

    let (cpu, subtype) = match layout.target().arch {
        Arch::Aarch64 => (macho::CPU_TYPE_ARM64, macho::CPU_SUBTYPE_ARM64_ALL),
        Arch::X86_64 => (macho::CPU_TYPE_X86_64, macho::CPU_SUBTYPE_X86_64_ALL),
    };
    let flags = macho::MH_NOUNDEFS | macho::MH_DYLDLINK | macho::MH_TWOLEVEL | macho::MH_PIE;
    let mut header = Encoder::default();
    header.u32(macho::MH_MAGIC_64).u32(cpu).u32(subtype).u32(macho::MH_EXECUTE);
    header.u32(commands.count).u32(commands.bytes.size() as u32).u32(flags).u32(0).bytes(commands.bytes.as_bytes());
    assert!(header.size() + SPARE_ROOM <= HEADER_ROOM, "the load commands have outgrown their room");
    (header, uuid_offset as usize)
}

#[derive(Default)]
struct Commands {
    bytes: Encoder,
    count: u32,
}

impl Commands {
    fn add(&mut self, kind: u32, encode_body: impl FnOnce(&mut Encoder)) {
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
}

fn encode_segment(layout: &Layout<'_>, symbols: &Symbols, segment: &Segment, body: &mut Encoder) {
    const CODE: u32 = macho::S_ATTR_PURE_INSTRUCTIONS | macho::S_ATTR_SOME_INSTRUCTIONS;
    let &Segment { name: segment_name, protection, flags, start, end, ref sections } = segment;
    body.bytes(&padded(segment_name)).u64(start.address).u64(end.address - start.address);
    body.u64(start.file_offset).u64(end.file_offset - start.file_offset);
    body.u32(protection).u32(protection).u32(sections.len() as u32).u32(flags);

    for &section in sections {
        let (name, flags, first_indirect_symbol, stub_size) = match section {
            Section::Code => ("__text", CODE, 0, 0),
            Section::Stubs => ("__stubs", CODE | macho::S_SYMBOL_STUBS, 0, layout.target().arch.stub_size()),
            Section::ReadOnly | Section::ReadOnlyPointers => ("__const", macho::S_REGULAR, 0, 0),
            Section::Slots => ("__got", macho::S_NON_LAZY_SYMBOL_POINTERS, symbols.stub_count, 0),
            Section::Data => ("__data", macho::S_REGULAR, 0, 0),
            Section::ZeroFill => ("__bss", macho::S_ZEROFILL, 0, 0),
        };
        let (position, extent) = (layout.position(section), layout.extent(section));
        let file_offset = if section == Section::ZeroFill { 0 } else { position.file_offset as u32 };
        body.bytes(&padded(name)).bytes(&padded(segment_name)).u64(position.address).u64(extent.size);
        body.u32(file_offset).u32(extent.alignment.ilog2()).u32(0).u32(0);
        body.u32(flags).u32(first_indirect_symbol).u32(stub_size).u32(0);
    }
}

fn padded(name: &str) -> [u8; 16] {
    let mut field = [0; 16];
    field[..name.len()].copy_from_slice(name.as_bytes());
    field
}
