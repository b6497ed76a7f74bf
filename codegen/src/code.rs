//! One function's machine code, in a form that does not depend on the rest of the program, and so can be cached.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};
use cranelift_entity::EntityRef;
use pit_abi::Native;
use pit_abi::helpers::Helper;
use pit_abi::object::WORD;
use pit_abi::tables::NO_LANDING;
use pit_image::{Bytes, RelocationKind};
use pit_optimize::ir::{FrameId, Routine, SymbolRef, Value};
use smallvec::SmallVec;

/// The bytes above a frame pointer: the caller's, and the return address.
pub(crate) const LINKAGE: u32 = 2 * WORD as u32;

/// A small function between generated code and the runtime, of which an image holds one copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Stub {
    /// How the runtime starts a turn: `pit_abi::tables::Enter`.
    Enter,
    /// Calls a routine, preserves every register, and leaves the result in the context. Where a wrong guess about
    /// integers leads to the routine, the stub first tries doubles itself.
    Preserving(Routine),
    /// Like `Preserving`, for an operator, but it gives null unless both operands are numbers.
    Quiet(Routine),
    /// What the preserving stubs share: it saves the registers around the routine whose address it is given.
    SaveAll,
}

impl Stub {
    pub fn name(self) -> String {
        match self {
            Self::Enter => "pit_enter".into(),
            Self::Preserving(routine) => format!("pit_preserving_{}", routine.name()),
            Self::Quiet(routine) => format!("pit_quiet_{}", routine.name()),
            Self::SaveAll => "pit_save_all".into(),
        }
    }
}

/// What code refers to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Reference {
    /// One of the function's own symbols.
    Symbol(SymbolRef),
    /// The word that holds such a symbol's address.
    Slot(SymbolRef),
    Routine(Routine),
    Stub(Stub),
}

impl Reference {
    const FAMILY_SHIFT: u32 = 29;

    pub(crate) fn encode(self) -> u32 {
        let routine = |routine| match routine {
            Routine::Helper(helper) => helper as usize,
            Routine::Native(native) => Helper::ALL.len() + native as usize,
        };
        let (family, index) = match self {
            Self::Symbol(symbol) => (0, symbol.index()),
            Self::Routine(target) => (1, routine(target)),
            Self::Stub(Stub::Preserving(target)) => (2, routine(target)),
            Self::Stub(Stub::Quiet(target)) => (3, routine(target)),
            Self::Stub(Stub::SaveAll) => (4, 0),
            Self::Stub(Stub::Enter) => (5, 0),
            Self::Slot(symbol) => (6, symbol.index()),
        };
        family << Self::FAMILY_SHIFT | index as u32
    }

    pub(crate) fn decode(bits: u32) -> Self {
        let index = (bits & ((1 << Self::FAMILY_SHIFT) - 1)) as usize;
        let routine = || match index.checked_sub(Helper::ALL.len()) {
            None => Routine::Helper(Helper::ALL[index]),
            Some(index) => Routine::Native(Native::ALL[index]),
        };
        match bits >> Self::FAMILY_SHIFT {
            0 => Self::Symbol(SymbolRef::new(index)),
            1 => Self::Routine(routine()),
            2 => Self::Stub(Stub::Preserving(routine())),
            3 => Self::Stub(Stub::Quiet(routine())),
            4 => Self::Stub(Stub::SaveAll),
            5 => Self::Stub(Stub::Enter),
            _ => Self::Slot(SymbolRef::new(index)),
        }
    }
}

const KINDS: [RelocationKind; 4] =
    [RelocationKind::Relative32, RelocationKind::Arm64Call26, RelocationKind::Arm64Page21, RelocationKind::Arm64Low12];

#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Relocation {
    pub offset: u32,
    reference: u32,
    kind: u16,
    pub addend: i16,
}

impl Relocation {
    pub(crate) fn new(offset: u32, reference: Reference, kind: RelocationKind, addend: i16) -> Self {
        let kind = KINDS.iter().position(|&known| known == kind).expect("code is position-independent") as u16;
        Self { offset, reference: reference.encode(), kind, addend }
    }

    pub fn reference(self) -> Reference {
        Reference::decode(self.reference)
    }

    pub fn kind(self) -> RelocationKind {
        KINDS[usize::from(self.kind)]
    }
}

/// What the runtime must know of a call.
#[derive(Clone)]
pub(crate) struct Note {
    pub frame: Option<FrameId>,
    /// A replay has several consecutive frames.
    pub frame_count: u32,
    /// Which of the frame's [`Roots`] hold references.
    pub roots: SmallVec<[u32; 6]>,
}

impl Note {
    pub fn new(frame: Option<FrameId>) -> Self {
        Self { frame, frame_count: 1, roots: SmallVec::new() }
    }

    /// Nothing if the call shows in no trace, and the frame has no roots during it.
    pub fn if_needed(self, lasting_roots: u32) -> Option<Self> {
        (self.frame.is_some() || !self.roots.is_empty() || lasting_roots > 0).then_some(self)
    }
}

/// The words of a frame that keep values across calls.
#[derive(Clone, Copy)]
pub(crate) struct Roots {
    /// How far below the frame pointer the first is.
    pub depth: u32,
    /// How many at the start hold a value at every call.
    pub lasting: u32,
}

/// Where a call that catches resumes.
#[derive(Clone, Copy)]
pub(crate) struct Landing {
    pub offset: u32,
    /// The distance from the frame pointer down to the stack pointer.
    pub frame_size: u32,
}

/// A call that the runtime may need to know about.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Site {
    /// Where it returns to.
    pub offset: u32,
    /// One more than its frame, or 0.
    frame: u32,
    /// Where its map starts and ends among the code's. The format is that of `pit_abi::tables`.
    map: [u32; 2],
}

impl Site {
    pub fn frame(self) -> Option<FrameId> {
        (self.frame as usize).checked_sub(1).map(FrameId::new)
    }
}

#[derive(Clone, Default, Debug)]
pub struct Code<'bytes> {
    pub bytes: Bytes<'bytes>,
    /// What its constants need. The linker sees to what the processor does.
    pub alignment: u32,
    /// The bytes of stack that a call of it takes.
    pub frame_size: u32,
    pub relocations: Cow<'bytes, [Relocation]>,
    /// In order of offset.
    pub sites: Cow<'bytes, [Site]>,
    pub(crate) maps: Cow<'bytes, [u32]>,
    /// Pairs of an offset and the number of an instruction.
    pub(crate) instructions: Cow<'bytes, [[u32; 2]]>,
}

impl<'bytes> Code<'bytes> {
    pub const PARTS: usize = 5;

    /// Describes the call that returns to an offset. Calls must come in order.
    pub(crate) fn add_call(&mut self, offset: u32, note: &Note, roots: Roots, landing: Option<Landing>) {
        let [distance, frame_size] =
            landing.map_or([NO_LANDING as u32, 0], |landing| [landing.offset.wrapping_sub(offset), landing.frame_size]);
        let (maps, run_depth) = (self.maps.to_mut(), if roots.lasting == 0 { 0 } else { roots.depth });
        let start = maps.len();
        maps.extend([distance, frame_size, run_depth, roots.lasting, note.roots.len() as u32]);
        maps.extend(note.roots.iter().map(|&index| roots.depth - index * WORD as u32));
        let mut map = [start as u32, maps.len() as u32];
        if let Some(last) = self.sites.last()
            && maps[last.map[0] as usize..last.map[1] as usize] == maps[start..]
        {
            maps.truncate(start);
            map = last.map;
        }
        let first = note.frame.map_or(0, |frame| frame.as_u32() + 1);
        self.sites.to_mut().extend((first..first + note.frame_count).map(|frame| Site { offset, frame, map }));
    }

    /// The offsets at which the code passes to another of the function's instructions, in order.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, Value)> {
        self.instructions.iter().map(|&[offset, value]| (offset, Value::from_u32(value)))
    }

    pub fn map(&self, site: Site) -> &[u32] {
        &self.maps[site.map[0] as usize..site.map[1] as usize]
    }

    /// What goes before the `parts` when it is stored.
    pub fn head(&self) -> Vec<u8> {
        let lengths = self.parts().map(|part| part.len() as u32);
        [self.alignment, self.frame_size].into_iter().chain(lengths).flat_map(u32::to_le_bytes).collect()
    }

    pub fn parts(&self) -> [&[u8]; Code::PARTS] {
        use bytemuck::cast_slice;
        [
            cast_slice(&self.instructions),
            cast_slice(&self.relocations),
            cast_slice(&self.sites),
            cast_slice(&self.maps),
            &self.bytes,
        ]
    }

    /// Borrows a head and its parts from an aligned address. It checks only the framing: the bytes must be undamaged.
    pub fn read(bytes: &'bytes [u8]) -> Option<Self> {
        fn part<'bytes, Row: Pod>(bytes: &mut &'bytes [u8], length: u32) -> Option<&'bytes [Row]> {
            bytemuck::try_cast_slice(bytes.split_off(..length as usize)?).ok()
        }
        let (head, mut rest) = bytes.split_first_chunk::<{ (2 + Code::PARTS) * size_of::<u32>() }>()?;
        let [alignment, frame_size, instructions, relocations, sites, maps, bytes]: [u32; _] = bytemuck::cast(*head);
        Some(Self {
            alignment,
            frame_size,
            instructions: part(&mut rest, instructions)?.into(),
            relocations: part(&mut rest, relocations)?.into(),
            sites: part(&mut rest, sites)?.into(),
            maps: part(&mut rest, maps)?.into(),
            bytes: part::<u8>(&mut rest, bytes)?.into(),
        })
    }
}
