//! Atoms: the pieces of code and data that are kept or dropped whole.

use std::borrow::Cow;

use crate::{Bytes, MemberId};

/// Names an atom within one [`Image`](crate::Image).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AtomId(pub(crate) u32);

impl AtomId {
    /// Ids are dense, so this can index a side table.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where an atom goes, which decides what may be done to it at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Code,
    /// Jumps to imported functions. The image makes these itself.
    Stubs,
    /// Constants without absolute pointers.
    ReadOnly,
    /// The global offset table. The image makes its slots itself.
    Slots,
    /// Constants that the loader fixes up and then protects.
    ReadOnlyPointers,
    Data,
    /// Data that starts as zeros and takes no room in the file.
    ZeroFill,
}

impl Section {
    /// Every section, in address order.
    pub const ALL: [Self; 7] =
        [Self::Code, Self::Stubs, Self::ReadOnly, Self::Slots, Self::ReadOnlyPointers, Self::Data, Self::ZeroFill];

    pub(crate) fn may_hold_pointers(self) -> bool {
        matches!(self, Self::Slots | Self::ReadOnlyPointers | Self::Data)
    }
}

/// Who made an atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The user of the image.
    Program,
    /// The runtime archive.
    Runtime,
    /// A library that comes with the runtime: musl, or the routines that a C compiler may call.
    Support,
    /// An object file of the user's.
    Foreign(MemberId),
    /// The image or its writer: stubs, slots and start-up code.
    Linker,
}

impl Origin {
    /// Whether its code keeps a frame pointer, as a C compiler's need not.
    pub fn links_frames(self) -> bool {
        !matches!(self, Self::Support | Self::Foreign(_))
    }
}

/// A function or a datum.
#[derive(Clone, Debug)]
pub struct Atom<'a> {
    /// Shown in reports and, for code, in the symbol table. It need not be unique.
    pub(crate) name: Cow<'a, str>,
    pub(crate) section: Section,
    pub(crate) alignment: u32,
    pub(crate) size: u64,
    pub(crate) bytes: Bytes<'a>,
    pub(crate) relocations: Vec<Relocation>,
}

impl<'a> Atom<'a> {
    /// The largest alignment: that of the smallest page, since a loader moves an image by whole pages.
    pub const MAX_ALIGNMENT: u32 = 4096;

    /// An atom with contents. `alignment` is in bytes, and a power of two.
    pub fn new(name: impl Into<Cow<'a, str>>, section: Section, alignment: u32, bytes: impl Into<Bytes<'a>>) -> Self {
        assert!(section != Section::ZeroFill, "zero-fill atoms are made by `Atom::zeroed`");
        let bytes = bytes.into();
        Self { section, size: bytes.len() as u64, bytes, ..Self::zeroed(name, alignment, 0) }
    }

    /// A writable atom of `size` zeros.
    pub fn zeroed(name: impl Into<Cow<'a, str>>, alignment: u32, size: u64) -> Self {
        assert!(alignment.is_power_of_two() && alignment <= Self::MAX_ALIGNMENT, "bad alignment {alignment}");
        let bytes = Bytes::default();
        Self { name: name.into(), section: Section::ZeroFill, alignment, size, bytes, relocations: Vec::new() }
    }

    #[must_use]
    pub fn with_relocations(self, relocations: Vec<Relocation>) -> Self {
        Self { relocations, ..self }
    }
}

/// A reference to `target`'s address plus `addend`, at `offset` bytes into an atom.
///
/// Whatever the patched field held before is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    pub target: AtomId,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// A 32-bit distance from the field itself, in x86 code (where the addend is usually -4) or in data.
    Relative32,
    /// An 8-aligned pointer in a section that may hold one. The addend's top byte may carry a tag.
    Absolute64,
    /// The operand of `b` or `bl`.
    Arm64Call26,
    /// The operand of a conditional branch, or of a load from a label.
    Arm64Branch19,
    /// The operand of `adrp`.
    Arm64Page21,
    /// The offset within the page, for an `add`, or scaled for a load or store.
    Arm64Low12,
    /// A word that the loader copies from an imported variable.
    Copy64,
    /// It patches nothing, and only keeps its target in the image.
    Keep,
}

impl RelocationKind {
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Absolute64 | Self::Copy64 => 8,
            Self::Relative32 | Self::Arm64Call26 | Self::Arm64Branch19 | Self::Arm64Page21 | Self::Arm64Low12 => 4,
            Self::Keep => 0,
        }
    }

    /// Whether it is the loader that fills the field in.
    pub(crate) fn is_fixup(self) -> bool {
        matches!(self, Self::Absolute64 | Self::Copy64)
    }
}
