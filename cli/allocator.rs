//! The process's allocator. A link makes millions of small allocations on every thread, where the C library's is slow.

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;
use pit_runtime::granted;

/// A program that runs in the VM must meet the end of memory as an image does: with a message, not a signal.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: each method passes its contract on.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        granted(unsafe { MiMalloc.alloc(layout) }.cast())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        granted(unsafe { MiMalloc.alloc_zeroed(layout) }.cast())
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { MiMalloc.dealloc(memory, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        granted(unsafe { MiMalloc.realloc(memory, layout, size) }.cast())
    }
}

/// To do without huge pages, mimalloc forbids them to this process and to any that it starts. A program's heap asks for
/// them, so this must come before a program runs.
pub fn allow_huge_pages() {
    // It only saves time.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(false);
}
