//! `.eh_frame` and its index, by which profilers and crash reporters walk the stack.
//!
//! One entry covers each run of functions whose frames are alike, so the tables take a few hundred bytes in any image.
//! They are exact at every call. In a function that has not yet set its frame up, they skip its caller.
//! C code has no entries, since it may keep no frame pointer.

use pit_image::{Arch, Encoder, Frame, FrameRegisters, Function, Layout, Section};

const DEF_CFA: u8 = 0x0c;
const OFFSET: u8 = 0x80;
const UNDEFINED: u8 = 0x07;
/// The factor of the offsets, -8, as signed LEB128.
const MINUS_EIGHT: u8 = 0x78;
/// How an address is encoded: in four bytes, from the field itself or from the start of the index.
const FROM_FIELD: u8 = 0x1b;
const FROM_INDEX: u8 = 0x3b;
const UNSIGNED: u8 = 0x03;

/// Consecutive functions.
struct Run {
    section: Section,
    offsets: std::ops::Range<u64>,
    /// Nothing for the code that has no caller.
    frame: Option<Frame>,
}

pub(crate) struct Unwinding {
    arch: Arch,
    runs: Vec<Run>,
}

impl Unwinding {
    pub fn new(layout: &Layout<'_>) -> Self {
        let arch = layout.target().arch;
        // Our own callers need only their frame pointers back, but the C library's need their stack pointers.
        let callbacks = layout.callbacks();
        let frame_of = |function: Function<'_>| match function.id {
            id if id == layout.entry() => None,
            id if callbacks.contains(&id) => Some(arch.prologue(function.code).pop().map_or(Frame::USUAL, |it| it.1)),
            _ => Some(Frame::USUAL),
        };
        let mut runs = Vec::<Run>::new();
        let is_described = |it: &Function<'_>| it.size > 0 && (it.origin.links_frames() || it.id == layout.entry());
        for function in layout.functions(Section::Code).filter(is_described) {
            let (start, frame) = (function.address - layout.position(Section::Code).address, frame_of(function));
            match runs.last_mut() {
                Some(last) if last.frame == frame => last.offsets.end = start + function.size,
                _ => runs.push(Run { section: Section::Code, offsets: start..start + function.size, frame }),
            }
        }
        let offsets = 0..layout.extent(Section::Stubs).size;
        runs.push(Run { section: Section::Stubs, offsets, frame: Some(arch.entry_frame()) });
        Self { arch, runs }
    }

    /// The index and the entries, as they are if they lie at these addresses. Their sizes are the same anywhere.
    pub fn encode(&self, layout: &Layout<'_>, [index_address, address]: [u64; 2]) -> [Encoder; 2] {
        let distance = |from: u64, to: u64| to.wrapping_sub(from) as u32;
        let (mut index, mut entries) = (Encoder::default(), Encoder::default());
        index.bytes(&[1, FROM_FIELD, UNSIGNED, FROM_INDEX]).u32(distance(index_address + 4, address));
        index.u32(self.runs.len() as u32);
        let return_address = self.arch.frame_registers().return_address;
        append(&mut entries, |common| {
            common.u32(0).u8(1).bytes(b"zR\0").bytes(&[1, MINUS_EIGHT, return_address, 1, FROM_FIELD]);
        });
        for Run { section, offsets, frame } in &self.runs {
            let (start, here) = (layout.position(*section).address + offsets.start, entries.size());
            index.u32(distance(index_address, start)).u32(distance(index_address, address + here));
            append(&mut entries, |entry| {
                entry.u32(here as u32 + 4).u32(distance(address + here + 8, start));
                entry.u32(distance(offsets.start, offsets.end)).u8(0);
                self.describe(*frame, entry);
            });
        }
        entries.u32(0);
        [index, entries]
    }

    fn describe(&self, frame: Option<Frame>, entry: &mut Encoder) {
        let FrameRegisters { stack, frame: link, return_address } = self.arch.frame_registers();
        match frame {
            None => entry.bytes(&[DEF_CFA, stack, 0, UNDEFINED, return_address]),
            Some(Frame::Bare(0)) => entry.bytes(&[DEF_CFA, stack, 0]),
            Some(Frame::Bare(depth)) => {
                entry.bytes(&[DEF_CFA, stack]).uleb128(depth.into()).bytes(&[OFFSET | return_address, 1])
            }
            Some(Frame::Linked(depth)) => {
                let words = u64::from(depth / 8);
                entry.bytes(&[DEF_CFA, link]).uleb128(depth.into());
                entry.u8(OFFSET | link).uleb128(words).u8(OFFSET | return_address).uleb128(words - 1)
            }
        };
    }
}

/// Adds a record after its length. Zeros, which do nothing, pad it.
fn append(entries: &mut Encoder, encode: impl FnOnce(&mut Encoder)) {
    let mut record = Encoder::default();
    encode(&mut record);
    record.align(4);
    entries.u32(record.size() as u32).bytes(record.as_bytes());
}
