//! Reading the tables in which the linker describes generated code.

use core::slice;

use pit_abi::tables::{Code, Frame, MapHead, NAME_END, NO_FRAME, NO_LANDING, Site};

use super::PROGRAM;

/// The table between two offsets from the head.
fn table<Row>(bounds: impl FnOnce(&pit_abi::tables::Tables) -> (u32, u32)) -> &'static [Row] {
    // SAFETY: the linker wrote the head, and between these offsets from it, aligned rows of this type.
    unsafe {
        let (start, end) = bounds(&*PROGRAM.tables);
        slice::from_raw_parts(PROGRAM.tables.byte_add(start as usize).cast(), (end - start) as usize / size_of::<Row>())
    }
}

fn start_of(code: &Code) -> usize {
    (&raw const code.start as usize).wrapping_add_signed(code.start as isize)
}

/// The rows for one call. There are several if it replays several checks.
#[derive(Clone, Copy)]
pub struct CallSite(&'static [Site]);

impl CallSite {
    pub fn returning_to(address: usize) -> Option<Self> {
        let code: &[Code] = table(|head| (head.code, head.sites));
        let index = code.partition_point(|code| start_of(code) < address).checked_sub(1)?;
        let first = index.checked_sub(1).map_or(0, |before| code[before].sites_end);
        let sites = &table::<Site>(|head| (head.sites, head.maps))[first as usize..code[index].sites_end as usize];
        let offset = address - start_of(&code[index]);
        let from_here = &sites[sites.partition_point(|site| (site.offset as usize) < offset)..];
        (from_here.first()?.offset as usize == offset).then_some(Self(from_here))
    }

    fn map(self) -> (&'static MapHead, &'static [u32]) {
        let words = &table::<u32>(|head| (head.maps, head.frames))[self.0[0].map as usize..];
        // SAFETY: a map starts with a head, which is made of 32-bit words.
        let head = unsafe { &*words.as_ptr().cast::<MapHead>() };
        (head, &words[size_of::<MapHead>() / size_of::<u32>()..][..head.root_count as usize])
    }

    /// How far below the frame pointer each live reference is.
    pub fn roots(self) -> impl Iterator<Item = usize> {
        let (&MapHead { run: [depth, length], .. }, listed) = self.map();
        let run = (0..length).map(move |index| depth - index * size_of::<u64>() as u32);
        listed.iter().copied().chain(run).map(|depth| depth as usize)
    }

    /// If a disruption stops here: how far past the return address it resumes, and the frame's size.
    pub fn landing(self) -> Option<(isize, usize)> {
        let head = self.map().0;
        (head.landing != NO_LANDING).then_some((head.landing as isize, head.frame_size as usize))
    }

    /// The frames that a trace shows for one of the call's checks, from the innermost out.
    pub fn frames(self, check: usize) -> impl Iterator<Item = &'static Frame> {
        let frames: &[Frame] = table(|head| (head.frames, head.names));
        let frame = |index| (index != NO_FRAME).then(|| &frames[index as usize]);
        core::iter::successors(frame(self.0[check].frame), move |inner| frame(inner.caller))
    }
}

/// A frame's function, its file, and the bare names of its two operands.
pub fn names(frame: &Frame) -> [&'static str; 4] {
    // SAFETY: the head says where the names start, and the frame where its own four do. The linker wrote each as UTF-8
    // and ended it.
    unsafe {
        let mut next: *const u8 = PROGRAM.tables.byte_add(((*PROGRAM.tables).names + frame.names) as usize).cast();
        core::array::from_fn(|_| {
            let name = slice::from_raw_parts(next, (0..).take_while(|&index| *next.add(index) != NAME_END).count());
            next = next.add(name.len() + 1);
            str::from_utf8_unchecked(name)
        })
    }
}
