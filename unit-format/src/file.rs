//! The bytes of a unit: a header, then each section as its length in bytes and its rows, padded to eight bytes.

use std::fmt;

use bytemuck::{Pod, Zeroable};

use crate::Unit;

const _: () = assert!(cfg!(target_endian = "little"), "units are read in place, and are little-endian");

/// The first bytes of every unit.
pub const MAGIC: [u8; 4] = *b"PITU";
/// Changes whenever the layout or the meaning of a unit does.
pub const FORMAT_VERSION: u32 = 1;
const ALIGNMENT: usize = size_of::<u64>();

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 4],
    version: u32,
    /// XXH3 of all that follows it. It finds damage many times faster than computing `hash` again would.
    checksum: u64,
    /// BLAKE3 of the bytes from the end of the header to the end of the imports.
    hash: [u8; 32],
}

/// Why some bytes are not a unit that may be used.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum OpenError {
    NotAUnit,
    /// It has this other version of the format.
    Version(u32),
    /// It is cut short, or its checksum is wrong.
    Damaged,
    /// It claims the privileges of the prelude and the core modules.
    Builtin,
    /// Its checksum is right, but it breaks this rule, in this function if any.
    Invalid {
        rule: &'static str,
        function: Option<u32>,
    },
}

impl fmt::Display for OpenError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAUnit => write!(formatter, "this is not a compiled unit"),
            Self::Version(version) => {
                write!(formatter, "the unit has format {version}, but this pit reads format {FORMAT_VERSION}")
            }
            Self::Damaged => write!(formatter, "the unit is damaged: it is cut short, or its checksum is wrong"),
            Self::Builtin => write!(formatter, "the unit claims to be built into pit"),
            Self::Invalid { rule, function: None } => write!(formatter, "the unit is invalid: {rule}"),
            Self::Invalid { rule, function: Some(function) } => {
                write!(formatter, "the unit is invalid: in function {function}, {rule}")
            }
        }
    }
}

impl std::error::Error for OpenError {}

fn checksum(file: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(&file[std::mem::offset_of!(Header, hash)..])
}

impl<'unit> Unit<'unit> {
    /// Checks `bytes`, which must be aligned to eight, and views them. Refuses a unit that claims to be built in.
    pub fn open(bytes: &'unit [u8]) -> Result<Self, OpenError> {
        let unit = Self::open_trusted(bytes)?;
        if unit.builtin { Err(OpenError::Builtin) } else { Ok(unit) }
    }

    /// [`Unit::open`] for bytes that `pit` made for itself, which may therefore be a built-in unit.
    pub(crate) fn open_trusted(bytes: &'unit [u8]) -> Result<Self, OpenError> {
        if !bytes.starts_with(&MAGIC) {
            return Err(OpenError::NotAUnit);
        }
        assert!(bytes.as_ptr().addr().is_multiple_of(ALIGNMENT), "a unit's bytes must be aligned");
        let mut reader = Reader(bytes);
        let header: Header = reader.row()?;
        if header.version != FORMAT_VERSION {
            return Err(OpenError::Version(header.version));
        }
        if checksum(bytes) != header.checksum {
            return Err(OpenError::Damaged);
        }
        let [builtin, variables]: [u32; 2] = reader.row()?;
        let unit = Self {
            hash: header.hash,
            builtin: builtin != 0,
            variables,
            functions: reader.rows()?,
            blocks: reader.rows()?,
            ops: reader.rows()?,
            operands: reader.rows()?,
            constants: reader.rows()?,
            texts: reader.text()?,
            imports: reader.rows()?,
            op_positions: reader.rows()?,
            function_positions: reader.rows()?,
            import_positions: reader.rows()?,
            operand_names: reader.rows()?,
            function_names: reader.rows()?,
            variable_names: reader.rows()?,
            name_ends: reader.rows()?,
            names: reader.text()?,
        };
        if !reader.0.is_empty() {
            return Err(OpenError::Damaged);
        }
        crate::validate::validate(&unit)?;
        Ok(unit)
    }

    /// The name and the bytes of each section, in the order of the file.
    pub fn sections(&self) -> [(&'static str, &'unit [u8]); 15] {
        use bytemuck::cast_slice;
        [
            ("functions", cast_slice(self.functions)),
            ("blocks", cast_slice(self.blocks)),
            ("ops", cast_slice(self.ops)),
            ("operands", cast_slice(self.operands)),
            ("constants", cast_slice(self.constants)),
            ("texts", self.texts.as_bytes()),
            ("imports", cast_slice(self.imports)),
            ("op_positions", cast_slice(self.op_positions)),
            ("function_positions", cast_slice(self.function_positions)),
            ("import_positions", cast_slice(self.import_positions)),
            ("operand_names", cast_slice(self.operand_names)),
            ("function_names", cast_slice(self.function_names)),
            ("variable_names", cast_slice(self.variable_names)),
            ("name_ends", cast_slice(self.name_ends)),
            ("names", self.names.as_bytes()),
        ]
    }

    /// The file that holds these sections. The `hash` field is not read, but computed.
    pub(crate) fn write(&self) -> Vec<u64> {
        const MEANINGFUL_SECTIONS: usize = 7;
        const HEADER_WORDS: usize = size_of::<Header>() / ALIGNMENT;
        let sections = self.sections();
        let words_of = |sections: &[(&str, &[u8])]| -> usize {
            sections.iter().map(|(_, bytes)| 1 + bytes.len().div_ceil(ALIGNMENT)).sum()
        };
        let mut words = vec![0; HEADER_WORDS + 1 + words_of(&sections)];
        let (header, body) = words.split_at_mut(HEADER_WORDS);
        body[0] = bytemuck::cast([u32::from(self.builtin), self.variables]);
        let mut next = 1;
        for (_, bytes) in sections {
            body[next] = bytes.len() as u64;
            bytemuck::cast_slice_mut(&mut body[next + 1..])[..bytes.len()].copy_from_slice(bytes);
            next += 1 + bytes.len().div_ceil(ALIGNMENT);
        }
        let meaning = &body[..1 + words_of(&sections[..MEANINGFUL_SECTIONS])];
        let hash = blake3::hash(bytemuck::cast_slice(meaning)).into();
        bytemuck::cast_slice_mut(header)[0] = Header { magic: MAGIC, version: FORMAT_VERSION, checksum: 0, hash };
        words[std::mem::offset_of!(Header, checksum) / ALIGNMENT] = checksum(bytemuck::cast_slice(&words));
        words
    }
}

struct Reader<'unit>(&'unit [u8]);

impl<'unit> Reader<'unit> {
    fn take(&mut self, length: usize) -> Result<&'unit [u8], OpenError> {
        let padded = length.checked_next_multiple_of(ALIGNMENT).and_then(|padded| self.0.split_off(..padded));
        Ok(&padded.ok_or(OpenError::Damaged)?[..length])
    }

    fn row<Row: Pod>(&mut self) -> Result<Row, OpenError> {
        self.take(size_of::<Row>()).map(bytemuck::pod_read_unaligned)
    }

    fn rows<Row: Pod>(&mut self) -> Result<&'unit [Row], OpenError> {
        let length = u32::try_from(self.row::<u64>()?).map_err(|_| OpenError::Damaged)?;
        bytemuck::try_cast_slice(self.take(length as usize)?).map_err(|_| OpenError::Damaged)
    }

    fn text(&mut self) -> Result<&'unit str, OpenError> {
        str::from_utf8(self.rows()?).map_err(|_| OpenError::Damaged)
    }
}
