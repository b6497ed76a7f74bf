//! Memory from the C library. Running out of it ends the process.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::{copy_nonoverlapping, null_mut};
use core::sync::atomic::{AtomicUsize, Ordering};

/// Ends the process as the language says. It allocates nothing.
#[cold]
pub fn out_of_memory() -> ! {
    super::fail(&[b"out of memory"])
}

static CAP: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The most address space that the process may map, which is `usize::MAX` unless it has been capped.
pub(crate) fn cap() -> usize {
    CAP.load(Ordering::Relaxed)
}

/// Learns the cap on address space, and gives it. macOS enforces none.
pub fn find_cap() -> usize {
    #[cfg(target_os = "linux")]
    for resource in [libc::RLIMIT_AS, libc::RLIMIT_DATA] {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: the pointer is to a local of the right type.
        unsafe { libc::getrlimit(resource, &mut limit) };
        CAP.store(cap().min(limit.rlim_cur as usize), Ordering::Relaxed);
    }
    cap()
}

/// New zeroed pages, which take memory only once they are touched.
pub(crate) fn map(size: usize) -> Option<usize> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping touches nothing that exists.
    let start = unsafe { libc::mmap(null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start as usize)
}

/// An aligned [`HUGE_PAGE`] of memory for the life of the process. `malloc` would reserve twice as much to align it.
pub(crate) fn map_aligned() -> usize {
    let mapped = map(2 * HUGE_PAGE).unwrap_or_else(|| out_of_memory());
    // Mappings go downward, so taking the top lets this one merge with the last.
    let start = (mapped + HUGE_PAGE) & !(HUGE_PAGE - 1);
    // SAFETY: both ends are ours and unused. The second may be empty, which is only refused.
    unsafe {
        libc::munmap(mapped as *mut _, start - mapped);
        libc::munmap((start + HUGE_PAGE) as *mut _, mapped + HUGE_PAGE - start);
    }
    start
}

/// Asks for huge pages, which save memory that is used from end to end most of its faults and TLB misses.
pub(crate) fn expect_dense_use(_start: usize, _size: usize) {
    // SAFETY: the advice changes no contents. It may be refused.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::madvise(_start as *mut _, _size, libc::MADV_HUGEPAGE);
    }
}

fn page_size() -> usize {
    cfg_select! {
        // SAFETY: `getauxval` takes any key. `sysconf` would bring much more of musl into an image.
        target_os = "linux" => { (unsafe { libc::getauxval(libc::AT_PAGESZ) }) as usize }
        _ => { 16 << 10 }
    }
}

/// Gives the system the memory of any whole pages in a range that [`map`] gave. They can still be used.
///
/// # Safety
/// Nothing may need the range's contents.
pub(crate) unsafe fn discard(range: core::ops::Range<usize>) {
    let page = page_size();
    let start = range.start.next_multiple_of(page);
    let Some(size @ 1..) = (range.end / page * page).checked_sub(start) else { return };
    // SAFETY: the caller's promise.
    unsafe {
        cfg_select! {
            target_os = "linux" => { libc::madvise(start as *mut _, size, libc::MADV_DONTNEED); }
            // Darwin's advice leaves the pages counted as resident, so new ones are mapped over them.
            _ => {
                let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
                if libc::mmap(start as *mut _, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) == libc::MAP_FAILED {
                    out_of_memory();
                }
            }
        }
    }
}

/// Asks the allocator to give the system what has been freed, which Darwin's does unasked.
pub(crate) fn trim() {
    // SAFETY: the call has no preconditions.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
    #[cfg(all(target_env = "musl", feature = "compiled"))]
    super::musl::trim();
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

pub(crate) const HUGE_PAGE: usize = 2 << 20;
pub(crate) const CACHE_LINE: usize = 64;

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

    /// A span that will soon be used from end to end.
    pub fn dense(size: usize) -> Self {
        if size < HUGE_PAGE || cfg!(not(target_os = "linux")) {
            return Self::new(size);
        }
        let mut memory = null_mut();
        // SAFETY: the alignment is a power of two.
        unsafe { libc::posix_memalign(&mut memory, HUGE_PAGE, size) };
        expect_dense_use(granted(memory) as usize, size);
        Self { start: memory as usize, size }
    }

    /// Asks for huge pages if the span is large, since one object that size is often read at random.
    pub fn prefer_huge_pages(&self) {
        #[cfg(target_os = "linux")]
        if self.size >= 4 * HUGE_PAGE {
            // Advice for less than the whole mapping would split it, and then it could not be remapped to grow.
            // SAFETY: the span came from `malloc`.
            let end = self.start + unsafe { libc::malloc_usable_size(self.start as *mut _) };
            let start = self.start / page_size() * page_size();
            expect_dense_use(start, end - start);
        }
    }

    /// Keeps the contents, perhaps at another address. The C library remaps a large span instead of copying it.
    pub fn resize(&mut self, size: usize) {
        // SAFETY: the span came from `malloc`, or is null.
        self.start = granted(unsafe { libc::realloc(self.start as *mut _, size) }) as usize;
        self.size = size;
        self.prefer_huge_pages();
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

/// Starts to bring an address into the cache. It need not be mapped.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    // SAFETY: a prefetch changes nothing, and never faults.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        core::arch::asm!("prefetcht0 [{}]", in(reg) address, options(nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        core::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nomem, nostack, preserves_flags));
    }
}
