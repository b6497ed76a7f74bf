//! Memory from the C library. Running out of it ends the process.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::{copy_nonoverlapping, null_mut};

use crate::output::{self, Stream};

/// Ends the process as the language says. It allocates nothing.
#[cold]
pub fn out_of_memory() -> ! {
    output::write(Stream::Error, b"error: out of memory\n");
    super::exit(1)
}

/// What an allocator gave, which must not be null.
#[inline]
pub fn granted(memory: *mut libc::c_void) -> *mut u8 {
    if memory.is_null() { out_of_memory() } else { memory.cast() }
}

/// A global allocator that reports exhaustion by [`out_of_memory`], where Rust's own would abort.
pub struct Allocator;

/// What `malloc` guarantees on every target.
const MALLOC_ALIGNMENT: usize = 16;

// SAFETY: each method passes its contract on to the C library, and takes care of any greater alignment.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let mut memory = null_mut();
        // SAFETY: a layout's alignment is a power of two, and here it is more than a word.
        unsafe {
            if layout.align() <= MALLOC_ALIGNMENT {
                memory = libc::malloc(layout.size());
            } else {
                libc::posix_memalign(&mut memory, layout.align(), layout.size());
            }
        }
        granted(memory)
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        // SAFETY: the memory came from the C library.
        unsafe { libc::free(memory.cast()) }
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the memory came from the C library with this layout, and the caller vouches for the size.
        unsafe {
            if layout.align() <= MALLOC_ALIGNMENT {
                return granted(libc::realloc(memory.cast(), size));
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            copy_nonoverlapping(memory, moved, size.min(layout.size()));
            self.dealloc(memory, layout);
            moved
        }
    }
}

#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 2 << 20;

/// An owned run of uninitialised, word-aligned memory.
#[derive(Default)]
pub(crate) struct Span {
    start: usize,
    size: usize,
}

impl Span {
    pub fn new(size: usize) -> Self {
        // SAFETY: `malloc` has no preconditions.
        Self { start: granted(unsafe { libc::malloc(size) }) as usize, size }
    }

    /// A span that will soon be used from end to end. Huge pages save it most of its faults and TLB misses.
    pub fn dense(size: usize) -> Self {
        #[cfg(target_os = "linux")]
        if size >= HUGE_PAGE {
            let mut memory = null_mut();
            // SAFETY: the alignment is a power of two, and the advice changes no contents. It may be refused.
            unsafe {
                libc::posix_memalign(&mut memory, HUGE_PAGE, size);
                libc::madvise(granted(memory).cast(), size, libc::MADV_HUGEPAGE);
            }
            return Self { start: memory as usize, size };
        }
        Self::new(size)
    }

    /// Keeps the contents, perhaps at another address. The C library remaps a large span instead of copying it.
    pub fn resize(&mut self, size: usize) {
        // SAFETY: the span came from `malloc`, or is null.
        self.start = granted(unsafe { libc::realloc(self.start as *mut _, size) }) as usize;
        self.size = size;
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn end(&self) -> usize {
        self.start + self.size
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Gives up the memory for the life of the process.
    pub fn leak(self) -> usize {
        core::mem::ManuallyDrop::new(self).start
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        // SAFETY: the span came from `malloc`, or is null.
        unsafe { libc::free(self.start as *mut _) }
    }
}

/// `memcpy`, without the call for the few bytes that most objects and texts have.
///
/// # Safety
/// As for [`copy_nonoverlapping`].
#[inline(always)]
pub(crate) unsafe fn copy(from: *const u8, to: *mut u8, count: usize) {
    // SAFETY: each arm copies a head and a tail that are no longer than `count`, and together cover it.
    let both_ends = |width: usize| unsafe {
        copy_nonoverlapping(from, to, width);
        copy_nonoverlapping(from.add(count - width), to.add(count - width), width);
    };
    match count {
        16..=32 => both_ends(16),
        33..=64 => both_ends(32),
        8..16 => both_ends(8),
        4..8 => both_ends(4),
        2..4 => both_ends(2),
        1 => both_ends(1),
        0 => {}
        // SAFETY: the caller's promise.
        _ => unsafe { copy_nonoverlapping(from, to, count) },
    }
}
