//! ELF members, which have a section for each function and datum.

use std::ops::Range;

use object::elf::{self, FileHeader64, Rela64, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian, LittleEndian as LE, SectionIndex, SymbolIndex};

use super::{Global, InputSection, Literals, Member, Reference, Referent, SectionOffset, damaged, text};
use crate::{Arch, Error, RelocationKind, Section};

type Header = FileHeader64<LittleEndian>;

pub(super) struct Object<'a> {
    arch: Arch,
    data: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    /// By section.
    relocations: Vec<&'a [Rela64<LE>]>,
    /// By section: the symbol that names it.
    owners: Vec<Option<&'a Sym64<LE>>>,
}

impl<'a> Object<'a> {
    pub fn parse(arch: Arch, data: &'a [u8]) -> Result<Self, Error> {
        let header = Header::parse(data)?;
        let machine = match arch {
            Arch::Aarch64 => elf::EM_AARCH64,
            Arch::X86_64 => elf::EM_X86_64,
        };
        if header.e_machine(LE) != machine {
            return Err(damaged("it is for another processor"));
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
        let mut owners = vec![None; sections.len()];
        for (index, symbol) in symbols.enumerate() {
            if matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_OBJECT)
                && symbol.st_value(LE) == 0
                && let Some(section) = symbols.symbol_section(LE, symbol, index)?
                && let Some(owner) = owners.get_mut(section.0)
            {
                *owner = Some(symbol);
            }
        }
        Ok(Self { arch, data, sections, symbols, relocations, owners })
    }

    fn symbol_name(&self, symbol: &Sym64<LE>) -> Result<&'a str, Error> {
        text(self.symbols.symbol_name(LE, symbol)?)
    }

    fn place(&self, index: SymbolIndex, symbol: &Sym64<LE>) -> Result<Option<SectionOffset>, Error> {
        let section = self.symbols.symbol_section(LE, symbol, index)?;
        Ok(section.map(|section| SectionOffset { section: section.0 as u32, offset: symbol.st_value(LE) }))
    }

    fn reference(&self, entry: &Rela64<LE>, start: u64) -> Result<Reference<'a>, Error> {
        let r_type = entry.r_type(LE, false);
        let (kind, through_slot) = relocation_kind(self.arch, r_type)
            .ok_or_else(|| damaged(format_args!("relocation type {r_type} is not supported")))?;
        let index = SymbolIndex(entry.r_sym(LE, false) as usize);
        let symbol = self.symbols.symbol(index)?;
        let mut addend = entry.r_addend(LE);
        let referent = match self.place(index, symbol)? {
            Some(mut place) if !symbol.is_weak() => {
                // Among pooled literals, a section's symbol picks its literal by the addend.
                if symbol.st_type() == elf::STT_SECTION && self.section(place.section)?.literals.is_some() {
                    place.offset = place.offset.wrapping_add_signed(std::mem::take(&mut addend));
                }
                Referent::Place(place)
            }
            _ => Referent::Name(self.symbol_name(symbol)?),
        };
        Ok(Reference { offset: (entry.r_offset(LE) - start) as u32, kind, through_slot, referent, addend })
    }
}

impl<'a> Member<'a> for Object<'a> {
    fn globals(&self) -> Result<Vec<Global<'a>>, Error> {
        let mut globals = Vec::new();
        for (index, symbol) in self.symbols.enumerate().filter(|(_, symbol)| !symbol.is_local()) {
            if let Some(place) = self.place(index, symbol)? {
                globals.push(Global { name: self.symbol_name(symbol)?, place, is_weak: symbol.is_weak() });
            }
        }
        Ok(globals)
    }

    fn section(&self, index: u32) -> Result<InputSection<'a>, Error> {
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

    fn subsection(&self, _: SectionOffset) -> Option<Range<u64>> {
        None
    }

    fn name(&self, place: SectionOffset) -> Option<&'a str> {
        let owner = self.owners[place.section as usize].filter(|_| place.offset == 0)?;
        self.symbol_name(owner).ok()
    }

    fn references(&self, section: u32, range: Range<u64>) -> Result<Vec<Reference<'a>>, Error> {
        let entries = self.relocations[section as usize].iter().filter(|entry| range.contains(&entry.r_offset(LE)));
        entries.map(|entry| self.reference(entry, range.start)).collect()
    }
}

/// Our kind for an ELF relocation type, and whether it goes through a slot.
fn relocation_kind(arch: Arch, r_type: u32) -> Option<(RelocationKind, bool)> {
    use RelocationKind::{Absolute64, Arm64Call26, Arm64Low12, Arm64Page21, Relative32};
    Some(match (arch, r_type) {
        (Arch::X86_64, elf::R_X86_64_64) | (Arch::Aarch64, elf::R_AARCH64_ABS64) => (Absolute64, false),
        (Arch::X86_64, elf::R_X86_64_PC32 | elf::R_X86_64_PLT32) | (Arch::Aarch64, elf::R_AARCH64_PREL32) => {
            (Relative32, false)
        }
        (Arch::X86_64, elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX) => {
            (Relative32, true)
        }
        (Arch::Aarch64, elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26) => (Arm64Call26, false),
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
