//! Builds the little-endian tables that both file formats consist of.

use crate::{Content, Span};

/// The name, as ELF spells it, and the contents of each section of debug information.
pub type DebugSections = Vec<(&'static str, Vec<u8>)>;

/// A growing table of fields.
#[derive(Default)]
pub struct Encoder(Vec<u8>);

impl Encoder {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.bytes(&[value])
    }

    pub fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    pub fn u64(&mut self, value: u64) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    /// Seven bits to a byte, the lowest first.
    pub fn uleb128(&mut self, mut value: u64) -> &mut Self {
        while value >= 0x80 {
            self.u8(value as u8 | 0x80);
            value >>= 7;
        }
        self.u8(value as u8)
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// Appends the `parts` as one NUL-terminated string, and returns its offset.
    pub fn string(&mut self, parts: &[&str]) -> u32 {
        let offset = self.size() as u32;
        for part in parts {
            self.bytes(part.as_bytes());
        }
        self.u8(0);
        offset
    }

    /// Appends zeros up to a multiple of `alignment`.
    pub fn align(&mut self, alignment: usize) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(alignment), 0);
        self
    }

    pub fn size(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

/// A file being assembled, which remembers what each table in it is for.
pub struct Output {
    pub bytes: Vec<u8>,
    pub(crate) structures: Vec<Span>,
}

impl Output {
    pub fn zeroed(size: u64) -> Self {
        Self { bytes: vec![0; size as usize], structures: Vec::new() }
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// Writes a table into room that was left for it.
    pub fn put(&mut self, name: &'static str, offset: u64, table: &[u8]) {
        self.bytes[offset as usize..][..table.len()].copy_from_slice(table);
        self.structures.push(Span { offset, size: table.len() as u64, content: Content::Structure(name) });
    }

    /// Adds a table at the next multiple of `alignment`, and returns its offset.
    pub fn append(&mut self, name: &'static str, alignment: u64, table: &[u8]) -> u64 {
        let offset = self.size().next_multiple_of(alignment);
        self.bytes.resize(offset as usize + table.len(), 0);
        self.put(name, offset, table);
        offset
    }
}
