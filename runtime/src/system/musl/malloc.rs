//! C's allocator. musl's takes one lock for every call, and gives memory back so soon that it is always faulted in again.
//!
//! A small block comes from its [thread's cache](super::thread_cache), a middling one from the shared [`Heap`], and a large
//! one is a mapping of its own, which can grow without being copied. None of these functions is inlined, since the
//! compiler believes that nothing lies before what `malloc` gives.

use core::ptr::null_mut;
use core::sync::atomic::{AtomicUsize, Ordering};

use super::heap::Heap;
use super::thread_cache;
use crate::system::{memory, set_errno};

/// The alignment of every block, and what its capacity is a multiple of.
pub(super) const GRAIN: usize = size_of::<Header>();
const PAGE: usize = 4096;
/// No request can be met that is larger, and no sum of smaller ones overflows.
const LARGEST: usize = 1 << 48;

/// What lies just before every block.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
struct Header {
    capacity: usize,
    /// How far before the block its memory starts, which is further than this header if it had to be aligned.
    lead: u32,
    is_mapped: bool,
}

/// The least that gets a mapping. It rises to the size of one that is freed, since the program is then likely to want
/// another, which the heap can give without new page faults.
static MAPPING_THRESHOLD: AtomicUsize = AtomicUsize::new(128 << 10);
const HIGHEST_THRESHOLD: usize = 32 << 20;

/// Null if there is no memory.
pub(super) fn take_from(heap: &mut Heap, capacity: usize, alignment: usize) -> *mut u8 {
    // SAFETY: the memory is new, and has that length.
    unsafe { mark(heap.allocate(alignment + capacity), alignment + capacity, alignment, false) }
}

/// # Safety
/// The block must be from the heap, and no longer in use.
pub(super) unsafe fn give_to(heap: &mut Heap, block: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe {
        let Header { capacity, lead, .. } = header(block);
        heap.free(block.sub(lead as usize), lead as usize + capacity);
    }
}

/// # Safety
/// `block` must be one that is allocated.
unsafe fn header(block: *mut u8) -> Header {
    // SAFETY: the caller's promise.
    unsafe { block.cast::<Header>().sub(1).read() }
}

/// Makes a block of all that follows the first aligned address that leaves room for its header. Null gives null.
///
/// # Safety
/// `start` must be aligned to a grain, and have `length` bytes, which are more than the alignment.
unsafe fn mark(start: *mut u8, length: usize, alignment: usize, is_mapped: bool) -> *mut u8 {
    if start.is_null() {
        return start;
    }
    let lead = alignment - (start.addr() & (alignment - 1));
    // SAFETY: the lead is from a grain to the alignment.
    unsafe {
        let block = start.add(lead);
        block.cast::<Header>().sub(1).write(Header { capacity: length - lead, lead: lead as u32, is_mapped });
        block
    }
}

fn deserves_a_mapping(size: usize) -> bool {
    size >= MAPPING_THRESHOLD.load(Ordering::Relaxed)
}

/// `alignment` is a power of two, from a grain up.
#[inline(never)]
fn allocate(size: usize, alignment: usize) -> *mut u8 {
    let block = match size {
        ..=thread_cache::LARGEST if alignment == GRAIN => thread_cache::take(size.max(1).next_multiple_of(GRAIN)),
        _ if size > LARGEST || alignment > u32::MAX as usize => null_mut(),
        _ if deserves_a_mapping(size) => {
            let length = (alignment + size).next_multiple_of(PAGE);
            // SAFETY: the mapping is new, and has that length.
            unsafe { mark(memory::map(length).unwrap_or(0) as *mut u8, length, alignment, true) }
        }
        _ => take_from(&mut Heap::lock(), size.max(1).next_multiple_of(GRAIN), alignment),
    };
    if block.is_null() {
        set_errno(libc::ENOMEM);
    }
    block
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn malloc(size: usize) -> *mut u8 {
    allocate(size, GRAIN)
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn calloc(count: usize, size: usize) -> *mut u8 {
    let size = count.saturating_mul(size);
    let block = allocate(size, GRAIN);
    // SAFETY: the block is new, and has that size. A new mapping is zeros already.
    unsafe {
        if !block.is_null() && !header(block).is_mapped {
            block.write_bytes(0, size);
        }
    }
    block
}

/// musl's `posix_memalign` and `memalign` call this.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn aligned_alloc(alignment: usize, size: usize) -> *mut u8 {
    if !alignment.is_power_of_two() {
        set_errno(libc::EINVAL);
        return null_mut();
    }
    allocate(size, alignment.max(GRAIN))
}

#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn free(block: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { release(block) }
}

/// # Safety
/// `block` must be null, or one that is allocated and no longer in use.
#[inline(never)]
unsafe fn release(block: *mut u8) {
    if block.is_null() {
        return;
    }
    // SAFETY: the caller's promise.
    unsafe {
        match header(block) {
            Header { is_mapped: true, capacity, lead } => {
                if capacity < HIGHEST_THRESHOLD {
                    MAPPING_THRESHOLD.fetch_max(capacity + 1, Ordering::Relaxed);
                }
                libc::munmap(block.sub(lead as usize).cast(), lead as usize + capacity);
            }
            Header { capacity: capacity @ ..=thread_cache::LARGEST, .. } => thread_cache::give(block, capacity),
            _ => give_to(&mut Heap::lock(), block),
        }
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn realloc(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        return allocate(size, GRAIN);
    }
    // SAFETY: the caller vouches for the block. Whatever resizes its memory keeps the contents, or else fails and
    // leaves it alone.
    unsafe {
        let Header { capacity, lead, is_mapped } = header(block);
        if (capacity / 2..=capacity).contains(&size) {
            return block;
        }
        if lead as usize == GRAIN && (thread_cache::LARGEST + 1..=LARGEST).contains(&size) {
            let start = block.sub(GRAIN);
            if is_mapped {
                let length = (GRAIN + size).next_multiple_of(PAGE);
                let moved = libc::mremap(start.cast(), GRAIN + capacity, length, libc::MREMAP_MAYMOVE);
                if moved != libc::MAP_FAILED {
                    return mark(moved.cast(), length, GRAIN, true);
                }
            } else if size > capacity && !deserves_a_mapping(size) {
                let length = GRAIN + size.next_multiple_of(GRAIN);
                if Heap::lock().grow(start, GRAIN + capacity, length) {
                    return mark(start, length, GRAIN, false);
                }
            }
        }
        let moved = allocate(size, GRAIN);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, size.min(capacity));
            release(block);
        }
        moved
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn malloc_usable_size(block: *mut u8) -> usize {
    // SAFETY: the caller's promise.
    if block.is_null() { 0 } else { unsafe { header(block).capacity } }
}
