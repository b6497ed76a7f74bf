//! Each thread's free blocks of each small size. They come from the heap, and go back to it, in batches, so even a
//! thread that only frees what another allocates seldom takes the lock.

use core::ffi::c_void;
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::{AtomicU32, Ordering};

use super::heap::Heap;
use super::malloc::{GRAIN, give_to, take_from};

pub(super) const LARGEST: usize = 1024;
const BATCH: usize = 16;

static KEY: AtomicU32 = AtomicU32::new(0);

/// By capacity, in grains.
type Cache = [List; LARGEST / GRAIN + 1];

/// Each block starts with the address of the next. All zeros is an empty list.
struct List {
    first: *mut u8,
    length: usize,
}

impl List {
    /// # Safety
    /// `block` must be from the heap, and no longer in use.
    unsafe fn push(&mut self, block: *mut u8) {
        // SAFETY: a block has at least a grain.
        unsafe { block.cast::<*mut u8>().write(self.first) };
        (self.first, self.length) = (block, self.length + 1);
    }

    /// Null if there is none.
    fn pop(&mut self) -> *mut u8 {
        let block = self.first;
        if !block.is_null() {
            // SAFETY: `push` wrote the link.
            (self.first, self.length) = (unsafe { block.cast::<*mut u8>().read() }, self.length - 1);
        }
        block
    }

    #[cold]
    #[inline(never)]
    fn fill(&mut self, capacity: usize) {
        let mut heap = Heap::lock();
        while self.length < BATCH
            && let Some(block) = NonNull::new(take_from(&mut heap, capacity, GRAIN))
        {
            // SAFETY: it is new.
            unsafe { self.push(block.as_ptr()) };
        }
    }

    #[cold]
    #[inline(never)]
    fn shorten_to(&mut self, length: usize) {
        let mut heap = Heap::lock();
        while self.length > length {
            // SAFETY: what was promised to `push`.
            unsafe { give_to(&mut heap, self.pop()) };
        }
    }
}

pub(super) fn start() {
    unsafe extern "C" fn end_thread(cache: *mut c_void) {
        // SAFETY: it is what `make_cache` made, and the thread has lost it.
        unsafe {
            // Were its length known, the loop would be unrolled.
            core::hint::black_box(&mut (&mut *cache.cast::<Cache>())[..])
                .iter_mut()
                .for_each(|list| list.shorten_to(0));
            Heap::lock().free(cache.cast(), size_of::<Cache>());
        }
    }
    // SAFETY: there is only one thread so far.
    unsafe { libc::pthread_key_create(KEY.as_ptr(), Some(end_thread)) };
}

/// A block of this capacity, or null if there is no memory.
#[inline(always)]
pub(super) fn take(capacity: usize) -> *mut u8 {
    // SAFETY: only this thread has its cache, and only for the time of this call.
    let Some(cache) = (unsafe { cache().as_mut() }) else { return null_mut() };
    let list = &mut cache[capacity / GRAIN];
    if list.length == 0 {
        list.fill(capacity);
    }
    list.pop()
}

/// # Safety
/// `block` must be from the heap, with this capacity, and no longer in use.
#[inline(always)]
pub(super) unsafe fn give(block: *mut u8, capacity: usize) {
    // SAFETY: as for `take`, and the caller's promise.
    unsafe {
        let Some(cache) = cache().as_mut() else { return give_to(&mut Heap::lock(), block) };
        let list = &mut cache[capacity / GRAIN];
        list.push(block);
        if list.length > 2 * BATCH {
            list.shorten_to(BATCH);
        }
    }
}

/// Null if there is no memory for one.
#[inline(always)]
fn cache() -> *mut Cache {
    // SAFETY: `start` has made the key.
    let cache = unsafe { libc::pthread_getspecific(KEY.load(Ordering::Relaxed)) };
    if cache.is_null() { make_cache() } else { cache.cast() }
}

#[cold]
#[inline(never)]
fn make_cache() -> *mut Cache {
    let cache = Heap::lock().allocate(size_of::<Cache>()).cast::<Cache>();
    if !cache.is_null() {
        // SAFETY: the block is new, and `start` has made the key.
        unsafe {
            cache.write_bytes(0, 1);
            libc::pthread_setspecific(KEY.load(Ordering::Relaxed), cache.cast());
        }
    }
    cache
}
