//! The segments, imports, symbols and signature of an ELF or Mach-O executable.

use std::fmt;

use object::read::macho::MachOFile64;
use object::{Endianness, Object, ObjectSection, ObjectSegment, ObjectSymbol, SegmentFlags, SymbolKind, elf, macho};
use pit_image::{Os, Target};
use serde::Serialize;

use super::signature::{self, Signature};
use crate::VERSION;
use crate::text::{grouped, table};

#[derive(Serialize)]
pub struct Report {
    version: u32,
    kind: &'static str,
    format: &'static str,
    architecture: String,
    file_bytes: usize,
    segments: Vec<Region>,
    sections: Vec<Region>,
    imports: Vec<Import>,
    /// The functions, in order of address.
    symbols: Vec<Region>,
    signature: Option<Signature>,
}

#[derive(Serialize)]
pub(crate) struct Region {
    pub name: String,
    pub address: u64,
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    access: Option<String>,
}

#[derive(Serialize)]
struct Import {
    name: String,
}

/// Whether a file starts as an executable of either format does.
pub fn is_image(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG) || bytes.starts_with(&macho::MH_MAGIC_64.to_le_bytes()) || is_universal(bytes)
}

pub fn is_universal(bytes: &[u8]) -> bool {
    bytes.starts_with(&macho::FAT_MAGIC.to_be_bytes())
}

/// A universal file's image for a target.
pub fn slice(file: &[u8], target: Target) -> Result<&[u8], String> {
    match target.os {
        Os::Darwin => pit_image::universal_slice(file, target.arch),
        Os::Linux => Err(format!("it is for macOS, not for {target}")),
    }
}

pub fn report(bytes: &[u8]) -> object::Result<Report> {
    let file = object::File::parse(bytes)?;
    let (format, signature) = match &file {
        object::File::MachO64(file) => ("Mach-O", find_signature(file)?.map(|offset| signature::verify(bytes, offset))),
        _ => ("ELF", None),
    };
    let segment = |segment: object::Segment<'_, '_>| {
        let name = segment.name()?.unwrap_or("LOAD").to_owned();
        Ok(Region { name, address: segment.address(), bytes: segment.size(), access: Some(access(segment.flags())) })
    };
    let section = |it: object::Section<'_, '_>| {
        Ok(Region { name: it.name()?.to_owned(), address: it.address(), bytes: it.size(), access: None })
    };
    let import = |it: object::Import<'_>| Import { name: String::from_utf8_lossy(it.name()).into_owned() };
    Ok(Report {
        version: VERSION,
        kind: "image",
        format,
        architecture: format!("{:?}", file.architecture()).to_lowercase(),
        file_bytes: bytes.len(),
        segments: file.segments().map(segment).collect::<object::Result<_>>()?,
        sections: file.sections().map(section).collect::<object::Result<_>>()?,
        imports: file.imports()?.into_iter().map(import).collect(),
        symbols: functions(&file)?,
        signature,
    })
}

fn find_signature(file: &MachOFile64<'_, Endianness>) -> object::Result<Option<usize>> {
    for command in file.macho_load_commands()? {
        let command = command?;
        if command.cmd() == macho::LC_CODE_SIGNATURE {
            return Ok(Some(
                command.data::<macho::LinkeditDataCommand<Endianness>>()?.dataoff.get(file.endian()) as usize
            ));
        }
    }
    Ok(None)
}

fn access(flags: SegmentFlags) -> String {
    let (flags, bits) = match flags {
        SegmentFlags::Elf { p_flags } => (p_flags, [elf::PF_R, elf::PF_W, elf::PF_X]),
        SegmentFlags::MachO { initprot, .. } => {
            (initprot, [macho::VM_PROT_READ, macho::VM_PROT_WRITE, macho::VM_PROT_EXECUTE])
        }
        _ => (0, [0; 3]),
    };
    bits.into_iter().zip("rwx".chars()).map(|(bit, letter)| if flags & bit != 0 { letter } else { '-' }).collect()
}

pub(crate) fn functions(file: &object::File<'_>) -> object::Result<Vec<Region>> {
    let mut symbols: Vec<_> = file.symbols().filter(|it| it.kind() == SymbolKind::Text && it.is_definition()).collect();
    symbols.sort_by_key(ObjectSymbol::address);
    let region = |(index, symbol): (usize, &object::Symbol<'_, '_>)| {
        // Mach-O records no sizes, so there a function reaches to the next, or to the end of its section.
        let section = symbol.section_index().map(|index| file.section_by_index(index)).transpose()?;
        let section_end = section.map(|section| section.address().saturating_add(section.size()));
        let end = symbols.get(index + 1).map(ObjectSymbol::address).into_iter().chain(section_end).min().unwrap_or(0);
        let bytes = if symbol.size() == 0 { end.saturating_sub(symbol.address()) } else { symbol.size() };
        let name = format!("{:#}", rustc_demangle::demangle(&String::from_utf8_lossy(symbol.name_bytes()?)));
        Ok(Region { name, address: symbol.address(), bytes, access: None })
    };
    symbols.iter().enumerate().map(region).collect()
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            formatter,
            "{} image for {}, {} bytes",
            self.format,
            self.architecture,
            grouped(self.file_bytes as u64)
        )?;
        match &self.signature {
            None => writeln!(formatter, "signature: none")?,
            Some(Signature { identifier, fault: None, .. }) => {
                writeln!(formatter, "signature: verifies, as `{identifier}`")?
            }
            Some(Signature { fault: Some(fault), .. }) => writeln!(formatter, "signature: does not verify: {fault}")?,
        }
        let row = |Region { name, address, bytes, access }: &Region| {
            [
                format!("{address:#x}"),
                grouped(*bytes),
                access.iter().fold(name.clone(), |name, it| format!("{it} {name}")),
            ]
        };
        table(formatter, ["address", "bytes", "segments"], self.segments.iter().map(row))?;
        table(formatter, ["address", "bytes", "sections"], self.sections.iter().map(row))?;
        table(formatter, ["imports"], self.imports.iter().map(|import| [format!("  {}", import.name)]))?;
        table(formatter, ["address", "bytes", "symbols"], self.symbols.iter().map(row))
    }
}
