//! The large stacks that turns run on. Switching to one costs far less than starting a thread that has one.

use core::arch::asm;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicUsize, Ordering};

use super::out_of_memory;

/// The language promises 100,000 nested calls. This leaves some over for what is beneath them.
const DEPTH: usize = 102_400;
/// The room for frames: at least `DEPTH` of 2 KiB. Only the pages that are touched take memory.
static FRAMES: AtomicUsize = AtomicUsize::new(DEPTH << 11);
/// Room below the limit for the frame that crosses it, and for natives that recurse 1,000 deep.
const RESERVE: usize = pit_abi::tables::FRAME_LIMIT + (8 << 20);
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
    FRAMES.fetch_max((frame_size * DEPTH).next_multiple_of(GUARD).min(MOST), Ordering::Relaxed);
}

/// Runs `work` on a new stack. Where address space is capped, the stack is as large as it can be.
pub(crate) fn on_large_stack(work: &mut dyn FnMut(Stack)) {
    let mut frames = FRAMES.load(Ordering::Relaxed);
    let (start, size) = loop {
        let size = GUARD + RESERVE + frames;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping touches nothing that exists.
        let start = unsafe { libc::mmap(null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start != libc::MAP_FAILED {
            break (start, size);
        }
        frames /= 2;
        if frames < RESERVE {
            out_of_memory();
        }
    };
    let stack = Stack { limit: start as usize + GUARD + RESERVE, base: start as usize + size };
    // SAFETY: the mapping is ours, its end is aligned, and nothing uses it once `work` has returned.
    unsafe {
        libc::mprotect(start, GUARD, libc::PROT_NONE);
        switch(stack.base, &mut || work(stack));
        libc::munmap(start, size);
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
