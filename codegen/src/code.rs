//! One function's machine code, in a form that does not depend on the rest of the program, and so can be cached.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::{Context, Final, FinalizedMachExceptionHandler, FinalizedRelocTarget, MachSrcLoc};
use cranelift_entity::EntityRef;
use pit_abi::Native;
use pit_abi::helpers::Helper;
use pit_abi::object::WORD;
use pit_image::RelocationKind;
use pit_optimize::ir::{FrameId, Routine, SymbolRef, Value};

use crate::stubs::Stub;
use crate::words::Calls;

/// What code refers to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Reference {
    /// One of the function's own symbols.
    Symbol(SymbolRef),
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
        };
        family << Self::FAMILY_SHIFT | index as u32
    }

    fn decode(bits: u32) -> Self {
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
            _ => Self::Stub(Stub::Enter),
        }
    }
}

const KINDS: [(Reloc, RelocationKind); 5] = [
    (Reloc::X86CallPCRel4, RelocationKind::Relative32),
    (Reloc::X86PCRel4, RelocationKind::Relative32),
    (Reloc::Arm64Call, RelocationKind::Arm64Call26),
    (Reloc::Aarch64AdrPrelPgHi21, RelocationKind::Arm64Page21),
    (Reloc::Aarch64AddAbsLo12Nc, RelocationKind::Arm64Low12),
];

#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Relocation {
    pub offset: u32,
    reference: u32,
    kind: u16,
    pub addend: i16,
}

impl Relocation {
    pub fn reference(self) -> Reference {
        Reference::decode(self.reference)
    }

    pub fn kind(self) -> RelocationKind {
        KINDS[usize::from(self.kind)].1
    }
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

#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub struct Code<'bytes> {
    pub bytes: Cow<'bytes, [u8]>,
    pub alignment: u32,
    /// The bytes of stack that a call of it takes.
    pub frame_size: u32,
    pub relocations: Cow<'bytes, [Relocation]>,
    /// In order of offset.
    pub sites: Cow<'bytes, [Site]>,
    maps: Cow<'bytes, [u32]>,
    /// Pairs of an offset and the number of an instruction.
    instructions: Cow<'bytes, [[u32; 2]]>,
}

impl<'bytes> Code<'bytes> {
    pub(crate) fn new(context: &Context, calls: &Calls) -> Self {
        let buffer = &context.compiled_code().expect("the function was compiled").buffer;
        let relocations = buffer.relocs().iter().map(|relocation| {
            let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = relocation.target else {
                panic!("Cranelift wants {:?}, which no image has", relocation.target);
            };
            let kind = KINDS.iter().position(|&(kind, _)| kind == relocation.kind).expect("all symbols are colocated");
            let reference = context.func.params.user_named_funcs()[name].index;
            Relocation { offset: relocation.offset, reference, kind: kind as u16, addend: relocation.addend as i16 }
        });
        let (bytes, alignment) = (buffer.data().to_vec().into(), buffer.alignment);
        let mut code = Self { bytes, alignment, relocations: relocations.collect(), ..Self::default() };

        let layout = buffer.frame_layout().expect("every function has a frame");
        code.frame_size = layout.frame_to_fp_offset + 2 * WORD as u32;
        let roots_depth = calls.roots.map_or(0, |slot| layout.frame_to_fp_offset - layout.stackslots[slot].offset);
        let run_depth = if calls.lasting_roots == 0 { 0 } else { roots_depth };
        let mut locations = buffer.get_srclocs_sorted().iter().peekable();
        for site in buffer.call_sites() {
            while locations.next_if(|location| location.end < site.ret_addr).is_some() {}
            let location =
                locations.peek().filter(|location| location.start < site.ret_addr && !location.loc.is_default());
            let Some(call) = location.and_then(|it| calls.noted.get(it.loc.bits() as usize)) else { continue };
            let (landing, frame_size) = match site.exception_handlers {
                [FinalizedMachExceptionHandler::Default(handler)] => (
                    handler.wrapping_sub(site.ret_addr),
                    site.frame_offset.expect("a call that catches knows its frame"),
                ),
                _ => (pit_abi::tables::NO_LANDING as u32, 0),
            };
            let start = code.maps.len() as u32;
            code.maps.to_mut().extend([landing, frame_size, run_depth, calls.lasting_roots, call.roots.len() as u32]);
            code.maps.to_mut().extend(call.roots.iter().map(|&index| roots_depth - index * WORD as u32));
            let map = [start, code.maps.len() as u32];
            let first = call.frame.map_or(0, |frame| frame.as_u32() + 1);
            code.sites.to_mut().extend((first..first + call.frame_count).map(|frame| Site {
                offset: site.ret_addr,
                frame,
                map,
            }));
        }
        if calls.tracks_instructions {
            let instruction = |location: &MachSrcLoc<Final>| {
                let own = calls.noted_locations.get(location.loc.bits() as usize).unwrap_or(&location.loc);
                (!own.is_default()).then(|| [location.start, own.bits() - Calls::INSTRUCTION])
            };
            code.instructions = buffer.get_srclocs_sorted().iter().filter_map(instruction).collect();
        }
        code
    }

    /// The offsets at which the code passes to another of the function's instructions, in order.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, Value)> {
        self.instructions.iter().map(|&[offset, value]| (offset, Value::from_u32(value)))
    }

    pub fn map(&self, site: Site) -> &[u32] {
        &self.maps[site.map[0] as usize..site.map[1] as usize]
    }

    pub fn write(&self, output: &mut Vec<u8>) {
        let parts: [&[u8]; 5] = [
            bytemuck::cast_slice(&self.instructions),
            bytemuck::cast_slice(&self.relocations),
            bytemuck::cast_slice(&self.sites),
            bytemuck::cast_slice(&self.maps),
            &self.bytes,
        ];
        output.extend([self.alignment, self.frame_size].map(u32::to_le_bytes).as_flattened());
        for part in parts {
            output.extend((part.len() as u32).to_le_bytes());
            output.extend(part);
        }
    }

    /// Borrows what `write` wrote at an aligned address. It checks only the framing: the bytes must be undamaged.
    pub fn read(bytes: &'bytes [u8]) -> Option<Self> {
        fn part<'bytes, Row: Pod>(bytes: &mut &'bytes [u8]) -> Option<Cow<'bytes, [Row]>> {
            let length = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
            bytemuck::try_cast_slice(bytes.split_off(..length as usize)?).ok().map(Cow::Borrowed)
        }
        let (sizes, mut rest) = bytes.split_first_chunk::<8>()?;
        let [alignment, frame_size] = bytemuck::cast(*sizes);
        let instructions = part(&mut rest)?;
        let (relocations, sites, maps, bytes) =
            (part(&mut rest)?, part(&mut rest)?, part(&mut rest)?, part(&mut rest)?);
        Some(Self { bytes, alignment, frame_size, relocations, sites, maps, instructions })
    }
}
