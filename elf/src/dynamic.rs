//! The tables that the dynamic loader reads. A static image has them too, since it applies its own relocations.

use std::collections::BTreeMap;

use object::elf;
use pit_image::{Encoder, Error, Fixup, FixupTarget, Import, Layout, Output, c_library};

use crate::glibc::{self, Need};
use crate::headers::{Part, Parts};
use crate::machine::Machine;
use crate::{SYMBOL_SIZE, packed};

pub(crate) const RELOCATION_SIZE: u64 = 24;
/// The size of a version requirement's record for a library, and of each that follows it for a version.
const NEED_SIZE: u32 = 16;
/// Version indexes 0 and 1 mean local and unversioned.
const FIRST_VERSION_INDEX: usize = 2;

pub(crate) struct Tables {
    machine: &'static Machine,
    interpreter: Encoder,
    symbols: Encoder,
    hash: Encoder,
    names: Encoder,
    versions: Encoder,
    needs: Encoder,
    /// The offsets of the needed libraries' names, in the order that the loader searches them.
    libraries: Vec<u32>,
    /// How many of those are asked for versions.
    need_count: u32,
    is_static: bool,
    relocations_size: u64,
}

impl Tables {
    pub const READ_ONLY_PARTS: [Part; 7] = [
        Part::Interpreter,
        Part::DynamicSymbols,
        Part::Hash,
        Part::DynamicNames,
        Part::Versions,
        Part::Needs,
        Part::Relocations,
    ];

    pub fn new(machine: &'static Machine, layout: &Layout<'_>) -> Result<Self, Error> {
        let (imports, is_static) = (layout.imports(), layout.target().is_static());
        refuse_ambiguity(imports)?;
        // A name with no version gets the library's default.
        let need_of = |import: &Import<'_>| glibc::need(machine.arch, import.name).filter(|_| import.library.is_none());
        let needs: Vec<_> = imports.iter().map(need_of).collect();
        let mut distinct: Vec<_> = needs.iter().flatten().copied().collect();
        distinct.sort_unstable();
        distinct.dedup();

        let mut tables = Self {
            machine,
            interpreter: Encoder::default(),
            symbols: Encoder::default(),
            hash: Encoder::default(),
            names: Encoder::default(),
            versions: Encoder::default(),
            needs: Encoder::default(),
            libraries: Vec::new(),
            need_count: 0,
            is_static,
            relocations_size: match is_static {
                true => packed::table(layout).size(),
                false => layout.pointer_count() as u64 * RELOCATION_SIZE,
            },
        };
        if !is_static {
            tables.interpreter.string(&[machine.interpreter]);
        }
        tables.names.u8(0);
        tables.symbols.bytes(&[0; SYMBOL_SIZE as usize]);
        tables.versions.u16(elf::VER_NDX_LOCAL);
        for (import, need) in imports.iter().zip(&needs) {
            let name = tables.names.string(&[import.name]);
            // A copy takes as many bytes as both sides give the variable.
            let size = if c_library::is_stream(layout.target().os, import.name) { 8 } else { 0 };
            tables.symbols.u32(name).u8(elf::STB_GLOBAL << 4).u8(elf::STV_DEFAULT).u16(elf::SHN_UNDEF).u64(0).u64(size);
            let index_of = |need| (FIRST_VERSION_INDEX + distinct.partition_point(|&other| other < need)) as u16;
            tables.versions.u16(need.map_or(elf::VER_NDX_GLOBAL, index_of));
        }
        // Nothing is exported, so the one bucket and every chain are empty. Readers learn the symbol count here.
        let symbol_count = imports.len() + 1;
        tables.hash.u32(1).u32(symbol_count as u32).bytes(&vec![0; 4 * (1 + symbol_count)]);

        // The user's libraries come first, as on a linker's command line. A name that is not listed may be anywhere in glibc.
        let is_all_known = imports.iter().zip(&needs).all(|(import, need)| import.library.is_some() || need.is_some());
        let glibc = c_library::GLIBC.into_iter().filter(|_| !is_all_known).chain(distinct.iter().map(|it| it.library));
        let mut offsets = BTreeMap::new();
        for library in layout.libraries().into_iter().chain(glibc) {
            offsets.entry(library).or_insert_with(|| *tables.libraries.push_mut(tables.names.string(&[library])));
        }
        tables.add_needs(&distinct, &offsets);
        Ok(tables)
    }

    fn add_needs(&mut self, sorted: &[Need], offsets: &BTreeMap<&str, u32>) {
        let mut done = 0;
        for group in sorted.chunk_by(|a, b| a.library == b.library) {
            let library = offsets[group[0].library];
            self.need_count += 1;
            let end = done + group.len();
            let to_next = if end == sorted.len() { 0 } else { NEED_SIZE * (1 + group.len() as u32) };
            self.needs.u16(elf::VER_NEED_CURRENT).u16(group.len() as u16).u32(library).u32(NEED_SIZE).u32(to_next);
            for need in group {
                let version = need.version.to_string();
                self.needs.u32(elf::hash(version.as_bytes())).u16(0).u16((FIRST_VERSION_INDEX + done) as u16);
                done += 1;
                self.needs.u32(self.names.string(&[&version])).u32(if done == end { 0 } else { NEED_SIZE });
            }
        }
    }

    pub fn size(&self, part: Part) -> u64 {
        match part {
            Part::Relocations => self.relocations_size,
            Part::Dynamic => self.directory(&Parts::default(), 0).size(),
            _ => self.fixed(part).size(),
        }
    }

    pub fn write(&self, layout: &Layout<'_>, parts: &mut Parts, fixups: &[Fixup], output: &mut Output) {
        parts.set_info(Part::DynamicSymbols, 1);
        parts.set_info(Part::Needs, self.need_count);
        let (relocations, rebase_count) = if self.is_static {
            parts.is_static = true;
            packed::write_targets(fixups, &mut output.bytes);
            (packed::table(layout), 0)
        } else {
            self.relocations(fixups)
        };
        for part in Self::READ_ONLY_PARTS {
            let (name, table) = match part {
                Part::Relocations => ("fixups", &relocations),
                _ => ("imports", self.fixed(part)),
            };
            output.put(name, parts.bounds(part).0.file_offset, table.as_bytes());
        }
        let directory = self.directory(parts, rebase_count);
        output.put("headers", parts.bounds(Part::Dynamic).0.file_offset, directory.as_bytes());
    }

    /// A table that does not depend on addresses.
    fn fixed(&self, part: Part) -> &Encoder {
        match part {
            Part::Interpreter => &self.interpreter,
            Part::DynamicSymbols => &self.symbols,
            Part::Hash => &self.hash,
            Part::DynamicNames => &self.names,
            Part::Versions => &self.versions,
            Part::Needs => &self.needs,
            _ => unreachable!("{part:?} depends on addresses"),
        }
    }

    /// The rebases come first and are counted, which lets the loader apply them in a tight loop.
    fn relocations(&self, fixups: &[Fixup]) -> (Encoder, u64) {
        let mut rebases = Encoder::with_capacity(self.size(Part::Relocations) as usize);
        let mut binds = Encoder::default();
        for &Fixup { position, target } in fixups {
            match target {
                FixupTarget::Address(value) => rebases.u64(position.address).u32(self.machine.rebase).u32(0).u64(value),
                FixupTarget::Import(index) => binds.u64(position.address).u32(self.machine.bind).u32(index + 1).u64(0),
                FixupTarget::Copy(index) => binds.u64(position.address).u32(self.machine.copy).u32(index + 1).u64(0),
            };
        }
        let rebase_count = rebases.size() / RELOCATION_SIZE;
        rebases.bytes(binds.as_bytes());
        (rebases, rebase_count)
    }

    fn directory(&self, parts: &Parts, rebase_count: u64) -> Encoder {
        let address = |part| parts.bounds(part).0.address;
        let libraries = self.libraries.iter().map(|&name| (elf::DT_NEEDED, name.into()));
        let versions = [
            (elf::DT_VERSYM, address(Part::Versions)),
            (elf::DT_VERNEED, address(Part::Needs)),
            (elf::DT_VERNEEDNUM, self.need_count.into()),
        ];
        let (start, size) = (address(Part::Relocations), self.relocations_size);
        let relocations = if self.is_static {
            vec![(packed::ADDRESS_TAG, start), (packed::SIZE_TAG, size), (packed::ENTRY_SIZE_TAG, packed::ENTRY_SIZE)]
        } else {
            let sizes = [(elf::DT_RELASZ, size), (elf::DT_RELAENT, RELOCATION_SIZE), (elf::DT_RELACOUNT, rebase_count)];
            [(elf::DT_RELA, start)].into_iter().chain(sizes).collect()
        };
        let entries = [
            (elf::DT_SYMTAB, address(Part::DynamicSymbols)),
            (elf::DT_SYMENT, SYMBOL_SIZE),
            (elf::DT_HASH, address(Part::Hash)),
            (elf::DT_STRTAB, address(Part::DynamicNames)),
            (elf::DT_STRSZ, self.names.size()),
            (elf::DT_FLAGS, elf::DF_BIND_NOW.into()),
            (elf::DT_FLAGS_1, (elf::DF_1_NOW | elf::DF_1_PIE).into()),
            // Debuggers find the loaded libraries through this entry.
            (elf::DT_DEBUG, 0),
            (elf::DT_NULL, 0),
        ];
        let mut directory = Encoder::default();
        let versions = versions.into_iter().filter(|_| self.need_count > 0);
        for (tag, value) in libraries.chain(versions).chain(relocations).chain(entries) {
            directory.u64(tag.into()).u64(value);
        }
        directory
    }
}

/// An ELF import does not say which library it is from.
fn refuse_ambiguity(sorted: &[Import<'_>]) -> Result<(), Error> {
    for [first, second] in sorted.array_windows().filter(|[first, second]| first.name == second.name) {
        if let (Some(one), Some(other)) = (first.library, second.library) {
            return Err(Error::AmbiguousImport {
                name: first.name.to_owned(),
                libraries: [one, other].map(str::to_owned),
            });
        }
    }
    Ok(())
}
