//! ELF members, whose sections are kept or dropped whole. A compiler can give each function and datum its own.

use std::ops::Range;

use object::elf::{self, FileHeader64, Rela64, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian, LittleEndian as LE, SectionIndex, SymbolIndex};

use super::object_file::{
    FIRST_COMMON, Fault, Global, InputSection, LAST_PRIORITY, Literals, ObjectFile, Reference, Referent, SectionOffset,
    Strength, THREAD_LOCAL, damaged, not_an_object, text, unsupported_relocation,
};
use crate::{Arch, RelocationKind, Section};

type Header = FileHeader64<LittleEndian>;

pub(super) struct Object<'a> {
    arch: Arch,
    data: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    /// By section.
    relocations: Vec<&'a [Rela64<LE>]>,
    /// Where each function and datum starts, in order, and its symbol.
    starts: Vec<SectionOffset>,
    owners: Vec<&'a Sym64<LE>>,
}

pub(super) fn arch_of_file(data: &[u8]) -> Result<Option<Arch>, Fault> {
    Ok(match Header::parse(data)?.e_machine(LE) {
        elf::EM_AARCH64 => Some(Arch::Aarch64),
        elf::EM_X86_64 => Some(Arch::X86_64),
        _ => None,
    })
}

impl<'a> Object<'a> {
    pub fn parse(arch: Arch, data: &'a [u8]) -> Result<Self, Fault> {
        let header = Header::parse(data)?;
        if header.e_type(LE) != elf::ET_REL {
            return Err(not_an_object());
        }
        let sections = header.sections(LE, data)?;
        let symbols = sections.symbols(LE, data, elf::SHT_SYMTAB)?;

        let mut relocations = vec![&[][..]; sections.len()];
        for section in sections.iter() {
            if let Some((entries, _)) = section.rela(LE, data)?
                && let Some(slot) = relocations.get_mut(section.sh_info(LE) as usize)
            {
                *slot = entries;
            }
        }
        let mut named = Vec::new();
        for (index, symbol) in symbols.enumerate() {
            if matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_OBJECT)
                && let Some(section) = symbols.symbol_section(LE, symbol, index)?
            {
                named.push((SectionOffset { section: section.0 as u32, offset: symbol.st_value(LE) }, symbol));
            }
        }
        named.sort_by_key(|&(place, _)| place);
        let (starts, owners) = named.into_iter().unzip();
        Ok(Self { arch, data, sections, symbols, relocations, starts, owners })
    }

    fn symbol_name(&self, symbol: &Sym64<LE>) -> Result<&'a str, Fault> {
        text(self.symbols.symbol_name(LE, symbol)?)
    }

    fn place(&self, index: SymbolIndex, symbol: &Sym64<LE>) -> Result<Option<SectionOffset>, Fault> {
        if symbol.is_common(LE) {
            return Ok(Some(SectionOffset { section: FIRST_COMMON | index.0 as u32, offset: 0 }));
        }
        if symbol.st_type() == elf::STT_GNU_IFUNC {
            let name = self.symbol_name(symbol)?;
            return Err(Fault(format!("`{name}` is an indirect function (ifunc), which pit cannot link")));
        }
        let section = self.symbols.symbol_section(LE, symbol, index)?;
        Ok(section.map(|section| SectionOffset { section: section.0 as u32, offset: symbol.st_value(LE) }))
    }

    fn reference(&self, entry: &Rela64<LE>, start: u64) -> Result<Reference<'a>, Fault> {
        let index = SymbolIndex(entry.r_sym(LE, false) as usize);
        let symbol = self.symbols.symbol(index)?;
        let (r_type, place) = (entry.r_type(LE, false), self.place(index, symbol)?);
        let is_section = symbol.st_type() == elf::STT_SECTION;
        let Some((kind, through_slot)) = relocation_kind(self.arch, r_type) else {
            let name = match place {
                Some(place) if is_section => self.section(place.section)?.name,
                _ => self.symbol_name(symbol)?,
            };
            let advice = if symbol.st_type() == elf::STT_TLS { THREAD_LOCAL } else { "; compile it with -fPIC" };
            return Err(unsupported_relocation(r_type, name, advice));
        };
        let mut addend = entry.r_addend(LE);
        let referent = match place {
            Some(mut place) if strength(symbol) == Strength::Strong => {
                // A section's symbol picks its literal or its function by the addend.
                let section = is_section.then(|| self.section(place.section)).transpose()?;
                let bias = if self.arch == Arch::X86_64 && kind == RelocationKind::Relative32 { 4 } else { 0 };
                let step = match section {
                    Some(InputSection { literals: Some(_), .. }) => addend,
                    Some(InputSection { kind: Some(Section::Code), size, .. }) => {
                        addend.saturating_add(bias).max(0).min(size as i64 & i64::MAX)
                    }
                    _ => 0,
                };
                (place.offset, addend) = (place.offset.wrapping_add_signed(step), addend.wrapping_sub(step));
                Referent::Place(place)
            }
            _ => Referent::Name { name: self.symbol_name(symbol)?, is_optional: symbol.is_weak(), default: place },
        };
        let offset = u32::try_from(entry.r_offset(LE) - start).map_err(damaged)?;
        Ok(Reference { offset, kind, through_slot, referent, addend })
    }
}

impl<'a> ObjectFile<'a> for Object<'a> {
    fn globals(&self) -> Result<Vec<Global<'a>>, Fault> {
        let mut globals = Vec::new();
        for (index, symbol) in self.symbols.enumerate().filter(|(_, symbol)| !symbol.is_local()) {
            if let Some(place) = self.place(index, symbol)? {
                globals.push(Global { name: self.symbol_name(symbol)?, place, strength: strength(symbol) });
            }
        }
        Ok(globals)
    }

    fn needs(&self) -> Result<Vec<&'a str>, Fault> {
        let is_needed = |symbol: &&Sym64<LE>| symbol.is_undefined(LE) && symbol.st_bind() == elf::STB_GLOBAL;
        self.symbols.iter().filter(is_needed).map(|symbol| self.symbol_name(symbol)).collect()
    }

    fn section(&self, index: u32) -> Result<InputSection<'a>, Fault> {
        if let Some(number) = index.checked_sub(FIRST_COMMON) {
            let symbol = self.symbols.symbol(SymbolIndex(number as usize))?;
            return Ok(InputSection::common(self.symbol_name(symbol)?, symbol.st_value(LE), symbol.st_size(LE)));
        }
        let header = self.sections.section(SectionIndex(index as usize))?;
        let name = text(self.sections.section_name(LE, header)?)?;
        let has = |flag: u32| header.sh_flags(LE) & u64::from(flag) != 0;
        let kind = match header.sh_type(LE) {
            _ if !has(elf::SHF_ALLOC) || has(elf::SHF_TLS) => None,
            elf::SHT_NOBITS => Some(Section::ZeroFill),
            elf::SHT_PROGBITS if has(elf::SHF_EXECINSTR) => Some(Section::Code),
            elf::SHT_PROGBITS if !has(elf::SHF_WRITE) => Some(Section::ReadOnly),
            elf::SHT_PROGBITS if name.starts_with(".data.rel.ro") => Some(Section::ReadOnlyPointers),
            elf::SHT_PROGBITS => Some(Section::Data),
            _ => None,
        };
        let literals = match (has(elf::SHF_MERGE), has(elf::SHF_STRINGS), header.sh_entsize(LE)) {
            (true, true, 1) => Some(Literals::Strings),
            (true, false, size @ 1..=64) => Some(Literals::Fixed(size)),
            _ => None,
        };
        let (alignment, size) = (header.sh_addralign(LE), header.sh_size(LE));
        Ok(InputSection { name, kind, alignment, size, bytes: header.data(LE, self.data)?, literals })
    }

    fn starts(&self) -> &[SectionOffset] {
        &self.starts
    }

    fn is_divisible(&self) -> bool {
        false
    }

    /// Of several names for one function, the shortest is the one that callers know.
    fn name(&self, place: SectionOffset) -> Option<&'a str> {
        let here = self.starts.partition_point(|&it| it < place)..self.starts.partition_point(|&it| it <= place);
        self.owners[here].iter().filter_map(|owner| self.symbol_name(owner).ok()).min_by_key(|name| name.len())
    }

    fn references(&self, section: u32, range: Range<u64>) -> Result<Vec<Reference<'a>>, Fault> {
        // Type 0 does nothing, on either processor.
        let is_wanted = |entry: &&Rela64<LE>| range.contains(&entry.r_offset(LE)) && entry.r_type(LE, false) != 0;
        let entries = self.relocations[section as usize].iter().filter(is_wanted);
        entries.map(|entry| self.reference(entry, range.start)).collect()
    }

    fn constructors(&self) -> Result<Vec<(u32, Reference<'a>)>, Fault> {
        let mut constructors = Vec::new();
        for (index, header) in self.sections.enumerate() {
            let name = text(self.sections.section_name(LE, header)?)?;
            if header.sh_type(LE) == elf::SHT_INIT_ARRAY || name == ".ctors" {
                let priority = name.strip_prefix(".init_array.").and_then(|number| number.parse().ok());
                let references = self.references(index.0 as u32, 0..header.sh_size(LE))?;
                constructors.extend(references.into_iter().map(|it| (priority.unwrap_or(LAST_PRIORITY), it)));
            }
        }
        Ok(constructors)
    }
}

fn strength(symbol: &Sym64<LE>) -> Strength {
    match symbol.st_bind() {
        _ if symbol.is_common(LE) => Strength::Common { size: symbol.st_size(LE) },
        elf::STB_WEAK | elf::STB_GNU_UNIQUE => Strength::Weak,
        _ => Strength::Strong,
    }
}

/// Our kind for an ELF relocation type, and whether it goes through a slot.
fn relocation_kind(arch: Arch, r_type: u32) -> Option<(RelocationKind, bool)> {
    use RelocationKind::{Absolute64, Arm64Branch19, Arm64Call26, Arm64Low12, Arm64Page21, Relative32};
    Some(match (arch, r_type) {
        (Arch::X86_64, elf::R_X86_64_64) | (Arch::Aarch64, elf::R_AARCH64_ABS64) => (Absolute64, false),
        (Arch::X86_64, elf::R_X86_64_PC32 | elf::R_X86_64_PLT32) | (Arch::Aarch64, elf::R_AARCH64_PREL32) => {
            (Relative32, false)
        }
        (Arch::X86_64, elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX) => {
            (Relative32, true)
        }
        (Arch::Aarch64, elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26) => (Arm64Call26, false),
        (Arch::Aarch64, elf::R_AARCH64_CONDBR19 | elf::R_AARCH64_LD_PREL_LO19) => (Arm64Branch19, false),
        (Arch::Aarch64, elf::R_AARCH64_ADR_PREL_PG_HI21) => (Arm64Page21, false),
        (Arch::Aarch64, elf::R_AARCH64_ADR_GOT_PAGE) => (Arm64Page21, true),
        (Arch::Aarch64, elf::R_AARCH64_LD64_GOT_LO12_NC) => (Arm64Low12, true),
        (
            Arch::Aarch64,
            elf::R_AARCH64_ADD_ABS_LO12_NC
            | elf::R_AARCH64_LDST8_ABS_LO12_NC
            | elf::R_AARCH64_LDST16_ABS_LO12_NC
            | elf::R_AARCH64_LDST32_ABS_LO12_NC
            | elf::R_AARCH64_LDST64_ABS_LO12_NC
            | elf::R_AARCH64_LDST128_ABS_LO12_NC,
        ) => (Arm64Low12, false),
        _ => return None,
    })
}
