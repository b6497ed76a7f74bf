//! The tables that name code for debuggers and profilers, and the trie of exports.

use object::macho;
use pit_image::{Encoder, Layout, Section};

use crate::BASE;
use crate::libraries::Libraries;

const SYMBOL_SIZE: usize = 16;
/// `__text` is the first section, and section numbers count from 1.
const TEXT_SECTION: u8 = 1;
/// `__mh_execute_header` and `_main`.
pub(crate) const EXPORT_COUNT: u32 = 2;

pub(crate) struct Symbols {
    /// Locals, exports and imports, the last two sorted by name.
    pub table: Encoder,
    pub names: Encoder,
    /// The symbol for each stub, and then for each slot.
    pub indirect: Encoder,
    pub local_count: u32,
    pub import_count: u32,
    pub stub_count: u32,
}

impl Symbols {
    pub fn new(layout: &Layout<'_>, libraries: &Libraries<'_>) -> Self {
        let functions = layout.functions(Section::Code);
        let local_count = functions.len() as u32 - 1;
        let mut table = Encoder::with_capacity(functions.len() * SYMBOL_SIZE);
        let mut names = Encoder::default();
        // By custom the table starts with a space, so that no real name has the offset 0 or 1.
        names.string(&[" "]);
        let mut add = |name: &str, kind, section, description, address| {
            table.u32(names.string(&["_", name])).u8(kind).u8(section).u16(description).u64(address);
        };

        for function in functions.filter(|function| function.id != layout.entry()) {
            add(&function.symbol(), macho::N_SECT, TEXT_SECTION, 0, function.address);
        }
        let exported = macho::N_SECT | macho::N_EXT;
        add("_mh_execute_header", exported, TEXT_SECTION, macho::REFERENCED_DYNAMICALLY, BASE);
        add("main", exported, TEXT_SECTION, 0, layout.address(layout.entry()));
        for import in layout.imports() {
            add(
                import.name,
                macho::N_UNDF | macho::N_EXT,
                macho::NO_SECT,
                u16::from(libraries.ordinal(import)) << 8,
                0,
            );
        }
        names.align(8);

        let mut indirect = Encoder::default();
        for import in layout.indirections(Section::Stubs).chain(layout.indirections(Section::Slots)) {
            indirect.u32(import.map_or(macho::INDIRECT_SYMBOL_LOCAL, |index| local_count + EXPORT_COUNT + index));
        }
        let stub_count = layout.functions(Section::Stubs).len() as u32;
        Self { table, names, indirect, local_count, import_count: layout.imports().len() as u32, stub_count }
    }
}

/// The distances between the starts of functions, from which debuggers work out their sizes.
pub(crate) fn function_starts(layout: &Layout<'_>) -> Encoder {
    let mut table = Encoder::default();
    let mut previous = BASE;
    // A distance of 0 would end the table.
    for function in layout.functions(Section::Code).filter(|function| function.size > 0) {
        table.uleb128(function.address - previous);
        previous = function.address;
    }
    table.u8(0).align(8);
    table
}

/// The trie of `__mh_execute_header` and `_main`: a root, a node for their shared `_`, and two leaves.
pub(crate) fn exports(layout: &Layout<'_>) -> Encoder {
    const BRANCH: u8 = 5;
    const HEADER_LEAF: u8 = 33;
    const MAIN_LEAF: u8 = 37;
    let mut trie = Encoder::default();
    trie.bytes(&[0, 1]).bytes(b"_\0").u8(BRANCH);
    trie.bytes(&[0, 2]).bytes(b"_mh_execute_header\0").u8(HEADER_LEAF).bytes(b"main\0").u8(MAIN_LEAF);
    for address in [BASE, layout.address(layout.entry())] {
        let mut payload = Encoder::default();
        payload.u8(macho::EXPORT_SYMBOL_FLAGS_KIND_REGULAR as u8).uleb128(address - BASE);
        trie.u8(payload.size() as u8).bytes(payload.as_bytes()).u8(0);
    }
    trie.align(8);
    trie
}
