//! The memory that all threads share for blocks that are too small for a mapping of their own.

use core::alloc::Layout;
use core::ptr::{NonNull, null_mut};

use talc::DefaultBinning;
use talc::base::Talc;
use talc::base::binning::Binning;
use talc::source::Source;

use super::malloc::GRAIN;
use crate::system::{Guard, Mutex, memory};

pub(super) struct Heap(Talc<Mappings, DefaultBinning>);

static HEAP: Mutex<Heap> = Mutex::new(Heap(Talc::new(Mappings { total: 0 })));

/// Each is larger than the last, so that there are few.
#[derive(Debug)]
struct Mappings {
    total: usize,
}

// SAFETY: it allocates nothing.
unsafe impl Source for Mappings {
    #[cold]
    fn acquire<B: Binning>(talc: &mut Talc<Self, B>, layout: Layout) -> Result<(), ()> {
        const LEAST: usize = 1 << 20;
        let size = (layout.size() + talc.source.total / 4 + LEAST).next_multiple_of(LEAST);
        let start = memory::map(size).ok_or(())?;
        talc.source.total += size;
        // SAFETY: the mapping is new, and is never unmapped.
        unsafe { talc.claim(start as *mut u8, size) }.map(drop).ok_or(())
    }
}

/// Every size is at least a grain, and far from overflowing.
impl Heap {
    pub fn lock() -> Guard<Self> {
        HEAP.lock()
    }

    /// Null if there is no memory.
    #[inline(never)]
    pub fn allocate(&mut self, size: usize) -> *mut u8 {
        // SAFETY: the size is not zero.
        unsafe { self.0.allocate(layout(size)) }.map_or(null_mut(), NonNull::as_ptr)
    }

    /// # Safety
    /// The memory must be from the heap, with this size, and no longer in use.
    #[inline(never)]
    pub unsafe fn free(&mut self, start: *mut u8, size: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.0.deallocate(start, layout(size)) }
    }

    /// Whether the memory could be given a larger size where it is.
    ///
    /// # Safety
    /// It must be from the heap, with this size.
    pub unsafe fn grow(&mut self, start: *mut u8, size: usize, larger: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.0.try_grow_in_place(start, layout(size), larger) }
    }
}

fn layout(size: usize) -> Layout {
    // SAFETY: a grain is a power of two, and no size is near the limit.
    unsafe { Layout::from_size_align_unchecked(size, GRAIN) }
}

/// Gives the system the pages of the larger gaps. It finds them by taking them all, each linked to the one before.
pub(crate) fn trim() {
    const SIZES: [usize; 3] = [16 << 20, 1 << 20, 64 << 10];
    type Link = (*mut u8, usize);
    let (mut heap, mut last): (_, Link) = (Heap::lock(), (null_mut(), 0));
    // SAFETY: each block is ours from when it is taken until it is freed, and its link is not discarded.
    unsafe {
        for size in SIZES {
            while let Some(block) = heap.0.try_allocate(layout(size)) {
                memory::discard(block.addr().get() + size_of::<Link>()..block.addr().get() + size);
                block.cast::<Link>().write(last);
                last = (block.as_ptr(), size);
            }
        }
        while let (block, size @ 1..) = last {
            last = block.cast::<Link>().read();
            heap.free(block, size);
        }
    }
}
