//! The large stacks that turns run on. Switching to one costs far less than starting a thread that has one.

use core::arch::asm;
use core::sync::atomic::{AtomicUsize, Ordering};

use pit_abi::tables::FRAME_LIMIT;

use super::memory;

/// The language promises 100,000 nested calls. This leaves some over for what is beneath them.
const DEPTH: usize = 102_400;
/// The room for frames where address space is plentiful. Only the pages that are touched take memory.
const AMPLE: usize = DEPTH << 11;
/// The room that `DEPTH` of the program's largest frames need.
static NEEDED: AtomicUsize = AtomicUsize::new(0);
/// Under a cap on address space, the stacks share one part in this many.
const SHARE: usize = 4;
/// Room below the limit for the frame that crosses it, and for natives that recurse 1,000 deep.
const RESERVE: usize = FRAME_LIMIT + (8 << 20);
/// A whole number of pages on every target.
const GUARD: usize = 64 << 10;

/// The addresses that Pit frames may use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stack {
    pub limit: usize,
    pub base: usize,
}

/// Makes later stacks large enough for frames of this size, up to what a runaway recursion may be allowed to fill.
#[cfg(feature = "compiled")]
pub(crate) fn make_room_for(frame_size: usize) {
    const MOST: usize = 4 << 30;
    NEEDED.store((frame_size * DEPTH).min(MOST), Ordering::Relaxed);
}

/// Under a cap, a stack gets what the promised depth needs if that fits the share, and otherwise leaves room for others.
fn room_for_frames() -> usize {
    let (needed, share) = (NEEDED.load(Ordering::Relaxed), memory::cap() / SHARE);
    needed.min(share).max((share / 8).clamp(FRAME_LIMIT, AMPLE))
}

/// How many threads the address space has stacks for.
pub(crate) fn most_stacks() -> usize {
    (memory::cap() / SHARE / (RESERVE + room_for_frames())).max(1)
}

/// The memory of a stack that is not yet in use.
pub(crate) struct LargeStack {
    start: usize,
    size: usize,
}

impl LargeStack {
    /// A stack of the usual size, or else as large as can be had.
    pub fn new() -> Option<Self> {
        let mut frames = room_for_frames();
        while frames >= FRAME_LIMIT {
            let size = GUARD + RESERVE + frames.next_multiple_of(GUARD);
            if let Some(start) = memory::map(size) {
                return Some(Self { start, size });
            }
            frames /= 2;
        }
        None
    }

    pub fn run(self, work: &mut dyn FnMut(Stack)) {
        let stack = Stack { limit: self.start + GUARD + RESERVE, base: self.start + self.size };
        // SAFETY: the mapping is ours, and its end is aligned.
        unsafe {
            libc::mprotect(self.start as *mut _, GUARD, libc::PROT_NONE);
            switch(stack.base, &mut || work(stack));
        }
    }
}

impl Drop for LargeStack {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and nothing is running on it.
        unsafe { libc::munmap(self.start as *mut _, self.size) };
    }
}

/// # Safety
/// `base` must be the 16-aligned end of memory that nothing else uses.
unsafe fn switch(base: usize, mut work: &mut dyn FnMut()) {
    extern "C" fn enter(work: &mut &mut dyn FnMut()) {
        work();
    }
    // SAFETY: the old stack pointer waits in a register that the callee preserves, and `enter` cannot unwind.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "mov r12, rsp", "mov rsp, rsi", "call rdx", "mov rsp, r12",
            in("rdi") &raw mut work, in("rsi") base, in("rdx") enter, out("r12") _, clobber_abi("C"),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "mov x20, sp", "mov sp, x1", "blr x2", "mov sp, x20",
            in("x0") &raw mut work, in("x1") base, in("x2") enter, out("x20") _, clobber_abi("C"),
        );
    }
}

impl Stack {
    /// The lowest address that any frame may have.
    pub fn end(self) -> usize {
        self.limit.saturating_sub(RESERVE)
    }

    /// How many bytes are in use, if this is the running stack.
    pub fn depth(self) -> usize {
        let marker = 0u8;
        let here = &raw const marker as usize;
        if (self.end()..self.base).contains(&here) { self.base - here } else { 0 }
    }
}
