//! What a loader would do for an executable that another linker had made.

use core::ffi::{c_char, c_int};

use pit_abi::tables::InitialValue;

use super::PROGRAM;

/// Ends the process with a message if it would otherwise meet an instruction that the processor lacks. Every Mac that
/// an image starts on has them all.
#[inline(always)]
pub(super) fn check_processor() {
    #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
    {
        /// SSE3, SSSE3, CMPXCHG16B, SSE4.1, SSE4.2 and POPCNT.
        const LEVEL_2: u32 = 1 | 1 << 9 | 1 << 13 | 1 << 19 | 1 << 20 | 1 << 23;
        const MESSAGE: &str = "error: this program needs an x86-64-v2 processor, with SSE4.2 and POPCNT\n";
        if core::arch::x86_64::__cpuid(1).ecx & LEVEL_2 != LEVEL_2 {
            // SAFETY: the call reads only within the text. The runtime's own output was compiled for such a processor.
            unsafe { libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len()) };
            crate::system::exit_at_once(1);
        }
    }
}

/// # Safety
/// Nothing may have used the variables yet.
#[inline(always)]
pub(super) unsafe fn copy_initial_values() {
    let mut value = PROGRAM.initial_values;
    // SAFETY: the linker wrote the list, and the caller's promise.
    unsafe {
        while let InitialValue { variable, constant, size: size @ 1.. } = *value {
            let [to, from] =
                [variable, constant].map(|distance| (value as usize).wrapping_add_signed(distance as isize));
            (to as *mut u8).copy_from_nonoverlapping(from as *const u8, size as usize);
            value = value.add(1);
        }
    }
}

/// # Safety
/// The arguments must be those that the C library passes to `main`.
#[inline(always)]
pub(super) unsafe fn run_constructors(count: c_int, words: *const *const c_char) {
    let mut next = PROGRAM.constructors;
    // SAFETY: the linker wrote the list. The environment follows the words and their null.
    unsafe {
        while let Some(constructor) = *next {
            constructor(count, words, words.add(count as usize + 1));
            next = next.add(1);
        }
    }
}
