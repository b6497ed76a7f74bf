//! Splits a file into its commands, segments and sections.

use std::ops::Range;

use super::{Verdict, Violation};

pub const SYMTAB: u64 = 0x2;
pub const DYSYMTAB: u64 = 0xb;
pub const LOAD_DYLIB: u64 = 0xc;
pub const LOAD_DYLINKER: u64 = 0xe;
pub const SEGMENT_64: u64 = 0x19;
pub const UUID: u64 = 0x1b;
pub const CODE_SIGNATURE: u64 = 0x1d;
pub const FUNCTION_STARTS: u64 = 0x26;
pub const DATA_IN_CODE: u64 = 0x29;
pub const BUILD_VERSION: u64 = 0x32;
pub const MAIN: u64 = 0x8000_0028;
pub const EXPORTS_TRIE: u64 = 0x8000_0033;
pub const CHAINED_FIXUPS: u64 = 0x8000_0034;

pub const HEADER_SIZE: u64 = 32;

/// Bytes whose fields are read by offset. Reading outside them breaks `rule`.
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    pub all: &'a [u8],
    pub rule: u32,
}

impl<'a> Bytes<'a> {
    pub fn size(self) -> u64 {
        self.all.len() as u64
    }

    pub fn slice(self, offset: u64, size: u64) -> Verdict<Self> {
        let part = offset.checked_add(size).and_then(|end| self.all.get(offset as usize..end as usize));
        let reason = || format!("{size} bytes at {offset} are outside a table of {}", self.size());
        part.map(|all| Self { all, ..self }).ok_or_else(|| Violation { rule: self.rule, reason: reason() })
    }

    pub fn from(self, offset: u64) -> Verdict<Self> {
        self.slice(offset, self.size().saturating_sub(offset))
    }

    pub fn under(self, rule: u32) -> Self {
        Self { rule, ..self }
    }

    pub fn little(self, offset: u64, width: u64) -> Verdict<u64> {
        Ok(self.slice(offset, width)?.all.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub fn big(self, offset: u64, width: u64) -> Verdict<u64> {
        Ok(self.slice(offset, width)?.all.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// Consecutive little-endian fields of one width.
    pub fn fields<const COUNT: usize>(self, offset: u64, width: u64) -> Verdict<[u64; COUNT]> {
        let mut fields = [0; COUNT];
        for (index, field) in (0..).zip(&mut fields) {
            *field = self.little(offset + index * width, width)?;
        }
        Ok(fields)
    }

    pub fn string(self, offset: u64) -> Verdict<&'a str> {
        let text = std::ffi::CStr::from_bytes_until_nul(self.from(offset)?.all).ok().and_then(|it| it.to_str().ok());
        text.ok_or_else(|| Violation {
            rule: self.rule,
            reason: format!("the string at {offset} is unended or garbled"),
        })
    }

    /// Reads a ULEB128 number and moves `offset` past it.
    pub fn uleb(self, offset: &mut u64) -> Verdict<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.little(*offset, 1)?;
            *offset += 1;
            value |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        Ok(value)
    }

    pub fn is_zero(self) -> bool {
        self.all.iter().all(|&byte| byte == 0)
    }
}

pub struct File<'a> {
    pub bytes: Bytes<'a>,
    pub is_arm64: bool,
    pub page: u64,
    pub commands: Vec<(u64, Bytes<'a>)>,
    pub commands_end: u64,
    pub segments: Vec<Segment<'a>>,
}

pub struct Segment<'a> {
    pub name: &'a str,
    pub memory: Range<u64>,
    pub file: Range<u64>,
    pub maximum_protection: u64,
    pub protection: u64,
    pub flags: u64,
    pub sections: Vec<Section<'a>>,
}

pub struct Section<'a> {
    pub name: &'a str,
    pub segment_name: &'a str,
    pub memory: Range<u64>,
    pub offset: u64,
    pub alignment_shift: u64,
    pub relocation_count: u64,
    pub kind: u64,
    pub first_indirect_symbol: u64,
    pub stub_size: u64,
}

impl Section<'_> {
    pub const ZERO_FILL: u64 = 1;
    pub const POINTERS: u64 = 6;
    pub const STUBS: u64 = 8;
}

impl<'a> File<'a> {
    pub fn parse(is_arm64: bool, all: &'a [u8]) -> Verdict<Self> {
        let bytes = Bytes { all, rule: 2 };
        require!(1, bytes.little(0, 4)? == 0xfeed_facf, "this is not a thin 64-bit Mach-O file");
        let [count, size] = bytes.fields(16, 4)?;
        let mut rest = bytes.slice(HEADER_SIZE, size)?;
        let (mut commands, mut segments) = (Vec::new(), Vec::new());
        for _ in 0..count {
            let [kind, size] = rest.fields(0, 4)?;
            require!(2, size >= 8, "a command has the size {size}");
            require!(19, size % 8 == 0, "a command's size, {size}, is not a multiple of 8");
            let command = rest.slice(0, size)?.under(10);
            if kind == SEGMENT_64 {
                segments.push(parse_segment(command)?);
            }
            commands.push((kind, command));
            rest = rest.from(size)?;
        }
        require!(2, rest.size() == 0, "the commands do not fill their declared size");
        let page = if is_arm64 { 16 << 10 } else { 4 << 10 };
        Ok(Self { bytes, is_arm64, page, commands, commands_end: HEADER_SIZE + size, segments })
    }

    /// The command of a kind that `rule` wants exactly once.
    pub fn only(&self, rule: u32, kind: u64) -> Verdict<Bytes<'a>> {
        match self.commands.iter().filter(|command| command.0 == kind).collect::<Vec<_>>()[..] {
            [&(_, command)] => Ok(command),
            ref found => Err(Violation { rule, reason: format!("command {kind:#x} appears {} times", found.len()) }),
        }
    }

    /// The commands that load libraries. Ordinals count them from 1.
    pub fn libraries(&self) -> impl Iterator<Item = Bytes<'a>> {
        self.commands.iter().filter(|command| command.0 == LOAD_DYLIB).map(|command| command.1)
    }

    /// The table in `__LINKEDIT` that a command points at.
    pub fn table(&self, rule: u32, kind: u64) -> Verdict<Bytes<'a>> {
        let [offset, size] = self.only(rule, kind)?.fields(8, 4)?;
        self.bytes.under(rule).slice(offset, size)
    }

    /// `__TEXT`, once the segments have been checked.
    pub fn text(&self) -> &Segment<'a> {
        &self.segments[1]
    }

    pub fn sections(&self) -> impl Iterator<Item = &Section<'a>> {
        self.segments.iter().flat_map(|segment| &segment.sections)
    }
}

fn range(start: u64, size: u64) -> Verdict<Range<u64>> {
    require!(13, start.checked_add(size).is_some(), "a range from {start:#x} wraps around");
    Ok(start..start + size)
}

/// A name in a field of 16 bytes. Ours are all short enough to end with a NUL.
fn name(bytes: Bytes<'_>, offset: u64) -> Verdict<&str> {
    bytes.slice(offset, 16)?.string(0)
}

fn parse_segment(command: Bytes<'_>) -> Verdict<Segment<'_>> {
    let [address, size, offset, file_size] = command.fields(24, 8)?;
    let [maximum_protection, protection, count, flags] = command.fields(56, 4)?;
    require!(10, command.size() == 72 + 80 * count, "a segment command's size disagrees with its {count} sections");
    let sections = (0..count).map(|index| parse_section(command.from(72 + 80 * index)?)).collect::<Verdict<_>>()?;
    let (memory, file) = (range(address, size)?, range(offset, file_size)?);
    Ok(Segment { name: name(command, 8)?, memory, file, maximum_protection, protection, flags, sections })
}

fn parse_section(header: Bytes<'_>) -> Verdict<Section<'_>> {
    let [address, size] = header.fields(32, 8)?;
    let [offset, alignment_shift, _, relocation_count, flags, first_indirect_symbol, stub_size] =
        header.fields(48, 4)?;
    Ok(Section {
        name: name(header, 0)?,
        segment_name: name(header, 16)?,
        memory: range(address, size)?,
        offset,
        alignment_shift,
        relocation_count,
        kind: flags & 0xff,
        first_indirect_symbol,
        stub_size,
    })
}
