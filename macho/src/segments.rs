//! Groups the sections into segments and places them.

use object::macho::{self, VM_PROT_EXECUTE, VM_PROT_READ, VM_PROT_WRITE};
use pit_image::{Arch, Layout, Position, Section};

use crate::libraries::Libraries;
use crate::{BASE, unwind};

/// Room for the load commands but those of the user's libraries, and for those that tools such as `codesign` add to it.
const HEADER_ROOM: u64 = 2048;

pub(crate) struct Segments {
    pub page_size: u64,
    /// The segments between `__PAGEZERO` and `__LINKEDIT`. Empty sections and segments are left out.
    pub loaded: Vec<Segment>,
    /// Where `__unwind_info` is, at the end of `__TEXT`.
    pub unwinding: Position,
    /// Where `__LINKEDIT` starts.
    pub end: Position,
}

#[derive(Clone)]
pub(crate) struct Segment {
    pub name: &'static str,
    pub protection: u32,
    pub flags: u32,
    pub start: Position,
    pub end: Position,
    pub sections: Vec<Section>,
}

/// Each segment's name, protection, flags and sections.
const GROUPS: [(&str, u32, u32, &[Section]); 3] = [
    ("__TEXT", VM_PROT_READ | VM_PROT_EXECUTE, 0, &[Section::Code, Section::Stubs, Section::ReadOnly]),
    ("__DATA_CONST", VM_PROT_READ | VM_PROT_WRITE, macho::SG_READ_ONLY, &[Section::Slots, Section::ReadOnlyPointers]),
    ("__DATA", VM_PROT_READ | VM_PROT_WRITE, 0, &[Section::Data, Section::ZeroFill]),
];

impl Segment {
    pub fn bare(name: &'static str, protection: u32, start: Position, end: Position) -> Self {
        Self { name, protection, flags: 0, start, end, sections: Vec::new() }
    }

    pub fn page_zero() -> Self {
        Self::bare("__PAGEZERO", 0, Position::default(), Position { address: BASE, file_offset: 0 })
    }

    pub fn has_code(&self) -> bool {
        self.sections.contains(&Section::Code)
    }
}

impl Segments {
    pub fn place(layout: &mut Layout<'_>, libraries: &Libraries<'_>) -> Self {
        let (page_size, header_room) = (page_size(layout.target().arch), HEADER_ROOM + libraries.room());
        if joining_constants_saves_a_page(layout, page_size, header_room) {
            layout.join_constants();
        }
        let mut loaded = Vec::new();
        let mut start = Position { address: BASE, file_offset: 0 };
        let (mut end, mut unwinding) = (start.advanced(header_room), start);
        for (name, protection, flags, sections) in GROUPS {
            end = sections.iter().fold(end, |end, &section| layout.place(section, end));
            if sections.contains(&Section::Code) {
                unwinding = end.advanced(end.address.wrapping_neg() % unwind::ALIGNMENT);
                end = unwinding.advanced(unwind::SIZE);
            }
            end.address = end.address.next_multiple_of(page_size);
            end.file_offset = end.file_offset.next_multiple_of(page_size);
            if end != start {
                let sections = sections.iter().copied().filter(|&section| layout.extent(section).size > 0).collect();
                loaded.push(Segment { name, protection, flags, start, end, sections });
            }
            start = end;
        }
        Self { page_size, loaded, unwinding, end }
    }

    pub fn text_size(&self) -> u64 {
        self.loaded[0].end.file_offset
    }
}

pub(crate) fn page_size(arch: Arch) -> u64 {
    match arch {
        Arch::Aarch64 => 16 << 10,
        Arch::X86_64 => 4 << 10,
    }
}

/// The page of `__DATA_CONST` in a small image is mostly empty, and can take the constants that overflow `__TEXT`.
fn joining_constants_saves_a_page(layout: &Layout<'_>, page_size: u64, header_room: u64) -> bool {
    /// More than alignment and the format's own sections add to a segment. A wrong guess only costs the page.
    const SLACK: u64 = 256;
    let size = |sections: &[Section]| sections.iter().map(|&section| layout.extent(section).size).sum::<u64>();
    let (code, constants) = (header_room + SLACK + size(&[Section::Code, Section::Stubs]), size(&[Section::ReadOnly]));
    let pointers = size(&[Section::Slots, Section::ReadOnlyPointers]);
    code.div_ceil(page_size) < (code + constants).div_ceil(page_size) && SLACK + pointers + constants <= page_size
}
