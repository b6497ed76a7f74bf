//! Mach-O members, whose few sections are divided at their symbols.

use std::ops::Range;

use object::macho::{self, MachHeader64, Nlist64, RelocationInfo, Section64};
use object::read::macho::{MachHeader, Nlist, Section as _, Segment, SymbolTable};
use object::{LittleEndian, LittleEndian as LE, SymbolIndex};

use super::object_file::{
    FIRST_COMMON, Fault, Global, InputSection, LAST_PRIORITY, Literals, ObjectFile, Reference, Referent, SectionOffset,
    Strength, THREAD_LOCAL, damaged, not_an_object, text, unsupported_relocation,
};
use crate::{Arch, RelocationKind, Section};

type Header = MachHeader64<LittleEndian>;

/// The plain relocation, which has the same number on both processors.
const UNSIGNED: u8 = macho::X86_64_RELOC_UNSIGNED;

/// A relocation entry that only qualifies the next one.
#[derive(Clone, Copy)]
enum Prefix {
    /// For an arm64 instruction, which has no room for one.
    Addend(i32),
    /// The field is a distance from this symbol, as in a table of offsets.
    Minus(Option<SymbolIndex>),
}

pub(super) struct Object<'a> {
    arch: Arch,
    data: &'a [u8],
    sections: &'a [Section64<LE>],
    symbols: SymbolTable<'a, Header>,
    is_divisible: bool,
    /// Where each piece starts, in order, and its symbol.
    starts: Vec<SectionOffset>,
    owners: Vec<&'a Nlist64<LE>>,
    /// By section, in address order; a prefix comes just before the entry that it belongs to.
    relocations: Vec<Vec<RelocationInfo>>,
}

pub(super) fn arch_of_file(data: &[u8]) -> Result<Option<Arch>, Fault> {
    Ok(arch_of(Header::parse(data, 0)?.cputype(LE)))
}

pub(super) fn arch_of(cpu: u32) -> Option<Arch> {
    match cpu {
        macho::CPU_TYPE_ARM64 => Some(Arch::Aarch64),
        macho::CPU_TYPE_X86_64 => Some(Arch::X86_64),
        _ => None,
    }
}

impl<'a> Object<'a> {
    pub fn parse(arch: Arch, data: &'a [u8]) -> Result<Self, Fault> {
        let header = Header::parse(data, 0)?;
        if header.filetype(LE) != macho::MH_OBJECT {
            return Err(not_an_object());
        }
        let mut object = Self {
            arch,
            data,
            sections: &[],
            symbols: SymbolTable::default(),
            is_divisible: header.flags(LE) & macho::MH_SUBSECTIONS_VIA_SYMBOLS != 0,
            starts: Vec::new(),
            owners: Vec::new(),
            relocations: Vec::new(),
        };
        for command in header.load_commands(LE, data, 0)? {
            let command = command?;
            if let Some((segment, sections)) = command.segment_64()? {
                object.sections = segment.sections(LE, sections)?;
            } else if let Some(table) = command.symtab()? {
                object.symbols = table.symbols(LE, data)?;
            }
        }

        let entries = object.symbols.iter().filter(|symbol| symbol.n_desc(LE) & macho::N_ALT_ENTRY == 0);
        let mut named: Vec<_> = entries.filter_map(|symbol| Some((object.place(symbol)?, symbol))).collect();
        named.sort_by_key(|&(place, _)| place);
        (object.starts, object.owners) = named.into_iter().unzip();

        for section in object.sections {
            let is_read = section_kind(section).is_some() || lists_constructors(section);
            let entries = if is_read { section.relocations(LE, data)? } else { &[] };
            // Assemblers write these backwards, so the stable sort has little to do once pairs are the right way round.
            let mut entries: Vec<_> = entries.iter().map(|entry| entry.info(LE)).collect();
            entries.reverse();
            entries.sort_by_key(|entry| (entry.r_address, object.prefix(entry).is_none()));
            object.relocations.push(entries);
        }
        Ok(object)
    }

    fn header(&self, section: u32) -> Result<&'a Section64<LE>, Fault> {
        self.sections.get(section as usize).ok_or_else(|| damaged("a section number is out of range"))
    }

    fn place(&self, symbol: &Nlist64<LE>) -> Option<SectionOffset> {
        if symbol.is_stab() || symbol.n_type() & macho::N_TYPE != macho::N_SECT {
            return None;
        }
        self.place_at(symbol.n_sect().into(), symbol.n_value(LE)).ok()
    }

    /// Section numbers in the file count from 1.
    fn place_at(&self, number: u32, address: u64) -> Result<SectionOffset, Fault> {
        let section = number.wrapping_sub(1);
        Ok(SectionOffset { section, offset: address.wrapping_sub(self.header(section)?.addr(LE)) })
    }

    fn c_name(&self, symbol: &Nlist64<LE>) -> Result<&'a str, Fault> {
        let name = text(symbol.name(LE, self.symbols.strings())?)?;
        Ok(name.strip_prefix('_').unwrap_or(name))
    }

    fn prefix(&self, entry: &RelocationInfo) -> Option<Prefix> {
        match (self.arch, entry.r_type) {
            (Arch::Aarch64, macho::ARM64_RELOC_ADDEND) => Some(Prefix::Addend((entry.r_symbolnum << 8) as i32 >> 8)),
            (Arch::Aarch64, macho::ARM64_RELOC_SUBTRACTOR) | (Arch::X86_64, macho::X86_64_RELOC_SUBTRACTOR) => {
                Some(Prefix::Minus(entry.r_extern.then_some(SymbolIndex(entry.r_symbolnum as usize))))
            }
            _ => None,
        }
    }

    fn unsupported(&self, entry: &RelocationInfo) -> Fault {
        let name = match entry.r_extern {
            true => {
                self.symbols.symbol(SymbolIndex(entry.r_symbolnum as usize)).ok().and_then(|it| self.c_name(it).ok())
            }
            false => self.section(entry.r_symbolnum.wrapping_sub(1)).ok().map(|section| section.name),
        };
        let is_thread_local = matches!(
            (self.arch, entry.r_type),
            (Arch::X86_64, macho::X86_64_RELOC_TLV)
                | (Arch::Aarch64, macho::ARM64_RELOC_TLVP_LOAD_PAGE21 | macho::ARM64_RELOC_TLVP_LOAD_PAGEOFF12)
        );
        unsupported_relocation(
            entry.r_type.into(),
            name.unwrap_or("?"),
            if is_thread_local { THREAD_LOCAL } else { "" },
        )
    }

    fn reference(
        &self,
        section: u32,
        piece: &Range<u64>,
        prefix: Option<Prefix>,
        entry: &RelocationInfo,
    ) -> Result<Reference<'a>, Fault> {
        let unsupported = || self.unsupported(entry);
        let (kind, through_slot) = relocation_kind(self.arch, entry, prefix).ok_or_else(unsupported)?;
        let field = self.section(section)?.bytes.get(entry.r_address as usize..).unwrap_or_default();
        let stored = match kind {
            RelocationKind::Absolute64 => field.first_chunk().map(|&bytes| i64::from_le_bytes(bytes)),
            RelocationKind::Relative32 => field.first_chunk().map(|&bytes| i32::from_le_bytes(bytes).into()),
            _ => Some(if let Some(Prefix::Addend(addend)) = prefix { addend.into() } else { 0 }),
        };
        let stored = stored.ok_or_else(|| damaged("a relocation is outside its section"))?;

        // How far the point that a distance is counted from lies after the field.
        let to_origin = match (prefix, kind) {
            (Some(Prefix::Minus(symbol)), _) => {
                let origin = self.place(self.symbols.symbol(symbol.ok_or_else(unsupported)?)?);
                // Only a point in the same piece stays at a known distance from the field.
                let origin = origin.filter(|origin| origin.section == section && piece.contains(&origin.offset));
                origin.ok_or_else(unsupported)?.offset as i64 - i64::from(entry.r_address)
            }
            (_, RelocationKind::Relative32) => 4,
            _ => 0,
        };

        let (referent, addend) = if entry.r_extern {
            let symbol = self.symbols.symbol(SymbolIndex(entry.r_symbolnum as usize))?;
            let referent = match self.place(symbol) {
                Some(place) if strength(symbol) == Strength::Strong => Referent::Place(place),
                default => Referent::Name {
                    default,
                    name: self.c_name(symbol)?,
                    is_optional: symbol.n_desc(LE) & macho::N_WEAK_REF != 0,
                },
            };
            (referent, stored.wrapping_sub(to_origin))
        } else if entry.r_type == UNSIGNED {
            (Referent::Place(self.place_at(entry.r_symbolnum, stored as u64)?), -to_origin)
        } else if kind == RelocationKind::Relative32 {
            // The field holds the distance as laid out in this object, counted from the end of the instruction.
            let to_end = match entry.r_type {
                macho::X86_64_RELOC_SIGNED_1 => 5,
                macho::X86_64_RELOC_SIGNED_2 => 6,
                macho::X86_64_RELOC_SIGNED_4 => 8,
                _ => 4,
            };
            let field_address = self.header(section)?.addr(LE).wrapping_add(entry.r_address.into());
            let address = field_address.wrapping_add_signed(to_end + stored);
            (Referent::Place(self.place_at(entry.r_symbolnum, address)?), -to_end)
        } else {
            return Err(unsupported());
        };
        Ok(Reference { offset: entry.r_address - piece.start as u32, kind, through_slot, referent, addend })
    }
}

impl<'a> ObjectFile<'a> for Object<'a> {
    fn globals(&self) -> Result<Vec<Global<'a>>, Fault> {
        let mut globals = Vec::new();
        for (index, symbol) in (0..).zip(self.symbols.iter()).filter(|(_, symbol)| symbol.n_type() & macho::N_EXT != 0)
        {
            let common = is_common(symbol).then_some(SectionOffset { section: FIRST_COMMON | index, offset: 0 });
            if let Some(place) = self.place(symbol).or(common) {
                globals.push(Global { name: self.c_name(symbol)?, place, strength: strength(symbol) });
            }
        }
        Ok(globals)
    }

    fn needs(&self) -> Result<Vec<&'a str>, Fault> {
        let is_needed = |symbol: &&Nlist64<LE>| symbol.is_undefined() && symbol.n_desc(LE) & macho::N_WEAK_REF == 0;
        self.symbols.iter().filter(is_needed).map(|symbol| self.c_name(symbol)).collect()
    }

    fn section(&self, index: u32) -> Result<InputSection<'a>, Fault> {
        if let Some(number) = index.checked_sub(FIRST_COMMON) {
            let symbol = self.symbols.symbol(SymbolIndex(number as usize))?;
            // Where it states no alignment, that of any C type will do.
            let alignment = 16.max(1 << (symbol.n_desc(LE) >> 8 & 0xf));
            return Ok(InputSection::common(self.c_name(symbol)?, alignment, symbol.n_value(LE)));
        }
        let header = self.header(index)?;
        let literals = match header.flags(LE) & macho::SECTION_TYPE {
            macho::S_CSTRING_LITERALS => Some(Literals::Strings),
            macho::S_4BYTE_LITERALS => Some(Literals::Fixed(4)),
            macho::S_8BYTE_LITERALS => Some(Literals::Fixed(8)),
            macho::S_16BYTE_LITERALS => Some(Literals::Fixed(16)),
            _ => None,
        };
        Ok(InputSection {
            name: text(header.name())?,
            kind: section_kind(header),
            alignment: 1 << header.align(LE).min(63),
            size: header.size(LE),
            bytes: header.data(LE, self.data).map_err(|()| damaged("a section is outside its file"))?,
            literals,
        })
    }

    fn starts(&self) -> &[SectionOffset] {
        &self.starts
    }

    fn is_divisible(&self) -> bool {
        self.is_divisible
    }

    fn name(&self, place: SectionOffset) -> Option<&'a str> {
        let here = self.starts.partition_point(|&it| it < place)..self.starts.partition_point(|&it| it <= place);
        // The assembler's own labels share places with the real names, which alone start with an underscore.
        let mut names = self.owners[here].iter().filter_map(|it| text(it.name(LE, self.symbols.strings()).ok()?).ok());
        names.find_map(|name| name.strip_prefix('_'))
    }

    fn references(&self, section: u32, range: Range<u64>) -> Result<Vec<Reference<'a>>, Fault> {
        let entries = &self.relocations[section as usize];
        let index_of = |offset| entries.partition_point(|entry| u64::from(entry.r_address) < offset);
        let mut references = Vec::new();
        let mut prefix = None;
        for entry in &entries[index_of(range.start)..index_of(range.end)] {
            match self.prefix(entry) {
                None => references.push(self.reference(section, &range, prefix.take(), entry)?),
                found => prefix = found,
            }
        }
        Ok(references)
    }

    fn constructors(&self) -> Result<Vec<(u32, Reference<'a>)>, Fault> {
        let mut constructors = Vec::new();
        for (index, section) in (0..).zip(self.sections).filter(|(_, section)| lists_constructors(section)) {
            constructors.extend(self.references(index, 0..section.size(LE))?.into_iter().map(|it| (LAST_PRIORITY, it)));
        }
        Ok(constructors)
    }
}

/// A tentative definition is an undefined symbol whose value is its size.
fn is_common(symbol: &Nlist64<LE>) -> bool {
    symbol.is_undefined() && symbol.n_value(LE) != 0
}

fn strength(symbol: &Nlist64<LE>) -> Strength {
    match symbol.n_desc(LE) & macho::N_WEAK_DEF {
        _ if is_common(symbol) => Strength::Common { size: symbol.n_value(LE) },
        0 => Strength::Strong,
        _ => Strength::Weak,
    }
}

fn lists_constructors(section: &Section64<LE>) -> bool {
    section.flags(LE) & macho::SECTION_TYPE == macho::S_MOD_INIT_FUNC_POINTERS
}

fn section_kind(section: &Section64<LE>) -> Option<Section> {
    let flags = section.flags(LE);
    match (flags & macho::SECTION_TYPE, section.segment_name()) {
        (macho::S_ZEROFILL, _) => Some(Section::ZeroFill),
        (macho::S_REGULAR, b"__TEXT") if flags & macho::S_ATTR_PURE_INSTRUCTIONS != 0 => Some(Section::Code),
        (macho::S_REGULAR, b"__DATA") if section.name() == b"__const" => Some(Section::ReadOnlyPointers),
        (macho::S_REGULAR, b"__DATA_CONST") => Some(Section::ReadOnlyPointers),
        (macho::S_REGULAR, b"__DATA") => Some(Section::Data),
        (macho::S_REGULAR, b"__TEXT")
        | (
            macho::S_CSTRING_LITERALS | macho::S_4BYTE_LITERALS | macho::S_8BYTE_LITERALS | macho::S_16BYTE_LITERALS,
            _,
        ) => Some(Section::ReadOnly),
        _ => None,
    }
}

/// Our kind for a Mach-O relocation, and whether it goes through a slot.
fn relocation_kind(arch: Arch, entry: &RelocationInfo, prefix: Option<Prefix>) -> Option<(RelocationKind, bool)> {
    use RelocationKind::{Absolute64, Arm64Call26, Arm64Low12, Arm64Page21, Relative32};
    let (kind, through_slot) = match (arch, entry.r_type) {
        (_, UNSIGNED) if matches!(prefix, Some(Prefix::Minus(_))) => (Relative32, false),
        (_, UNSIGNED) => (Absolute64, false),
        (
            Arch::X86_64,
            macho::X86_64_RELOC_BRANCH
            | macho::X86_64_RELOC_SIGNED
            | macho::X86_64_RELOC_SIGNED_1
            | macho::X86_64_RELOC_SIGNED_2
            | macho::X86_64_RELOC_SIGNED_4,
        ) => (Relative32, false),
        (Arch::X86_64, macho::X86_64_RELOC_GOT_LOAD | macho::X86_64_RELOC_GOT) => (Relative32, true),
        (Arch::Aarch64, macho::ARM64_RELOC_BRANCH26) => (Arm64Call26, false),
        (Arch::Aarch64, macho::ARM64_RELOC_PAGE21) => (Arm64Page21, false),
        (Arch::Aarch64, macho::ARM64_RELOC_PAGEOFF12) => (Arm64Low12, false),
        (Arch::Aarch64, macho::ARM64_RELOC_GOT_LOAD_PAGE21) => (Arm64Page21, true),
        (Arch::Aarch64, macho::ARM64_RELOC_GOT_LOAD_PAGEOFF12) => (Arm64Low12, true),
        _ => return None,
    };
    (kind.width() == 1 << entry.r_length).then_some((kind, through_slot))
}
