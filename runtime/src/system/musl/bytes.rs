//! `memcmp`, which musl does a byte at a time; and for x86 the copies, which it does with instructions that are slow to start.

use core::ffi::c_int;

use crate::system::vectors;

#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, count: usize) -> c_int {
    /// From here on, vectors repay the choice among them.
    const LONG: usize = 128;
    // SAFETY: the caller vouches for `count` bytes of each, and every read is within them.
    unsafe {
        let byte_at = |index| c_int::from(*left.add(index)) - c_int::from(*right.add(index));
        let word_at = |index| {
            let [left, right] =
                [left, right].map(|bytes| u64::from_be(bytes.add(index).cast::<u64>().read_unaligned()));
            left.cmp(&right) as c_int
        };
        let differs = |&order: &c_int| order != 0;
        match count {
            ..8 => (0..count).map(byte_at).find(differs).unwrap_or(0),
            8..LONG => {
                (0..(count - 1) / 8).map(|index| word_at(8 * index)).find(differs).unwrap_or_else(|| word_at(count - 8))
            }
            LONG.. => {
                let both = [left, right].map(|bytes| core::slice::from_raw_parts(bytes, count));
                vectors::position_of_pair::<64, u8>(both, |left, right| left != right).map_or(0, byte_at)
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bcmp(left: *const u8, right: *const u8, count: usize) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { memcmp(core::hint::black_box(left), right, count) }
}

#[cfg(target_arch = "x86_64")]
mod copies {
    use core::arch::asm;
    use core::arch::x86_64::{__m128i, __m256i, __m512i};
    use core::ffi::c_int;

    use crate::system::vectors::has_avx2;

    /// As many of the processor's vectors as make a line of its cache.
    type Line = __m512i;
    const LINE: usize = size_of::<Line>();
    /// From here on, the processor's string instructions repay their start.
    const LONG: usize = 1024;

    /// Where the bytes that are written come from.
    trait Source: Copy {
        /// # Safety
        /// The bytes must exist, and be a valid `T`.
        unsafe fn read<T: Copy>(self, offset: usize) -> T;
    }

    impl Source for *const u8 {
        #[inline(always)]
        unsafe fn read<T: Copy>(self, offset: usize) -> T {
            // SAFETY: the caller's promise.
            unsafe { self.add(offset).cast::<T>().read_unaligned() }
        }
    }

    /// One byte, repeated. Spreading it by a multiplication needs no instruction that an old processor lacks.
    impl Source for u8 {
        #[inline(always)]
        unsafe fn read<T: Copy>(self, _: usize) -> T {
            // SAFETY: no `T` is larger than a line.
            unsafe { core::mem::transmute_copy(&[u64::from(self) * (u64::MAX / 0xff); LINE / 8]) }
        }
    }

    #[unsafe(no_mangle)]
    #[inline(never)]
    unsafe extern "C" fn memcpy(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { copy(to, from, count) }
    }

    #[unsafe(no_mangle)]
    #[inline(never)]
    unsafe extern "C" fn memmove(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { copy(to, from, count) }
    }

    /// # Safety
    /// Both must have `count` bytes.
    #[inline(never)]
    unsafe extern "C" fn copy(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
        // SAFETY: the caller's promise. The instruction is used only for ranges that are apart.
        unsafe {
            if count < LONG || to.addr().abs_diff(from.addr()) < count {
                return write(to, from, count, to.addr() > from.addr());
            }
            asm!("rep movsb", inout("rdi") to => _, inout("rsi") from => _, inout("rcx") count => _, options(nostack));
        }
        to
    }

    #[unsafe(no_mangle)]
    #[inline(never)]
    unsafe extern "C" fn memset(to: *mut u8, byte: c_int, count: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe {
            if count < 2 * LONG {
                return write(to, byte as u8, count, false);
            }
            asm!("rep stosb", inout("rdi") to => _, in("al") byte as u8, inout("rcx") count => _, options(nostack));
        }
        to
    }

    /// # Safety
    /// Both must have `count` bytes. If `to` starts inside the source, the writing must go backward.
    #[inline(always)]
    unsafe fn write(to: *mut u8, source: impl Source, count: usize, is_backward: bool) -> *mut u8 {
        // SAFETY: each arm's type is no longer than `count`, and two of it are no shorter. AVX2 is used only if it is there.
        unsafe {
            match count {
                16..=32 => ends::<__m128i>(to, source, count),
                33..=64 => ends::<__m256i>(to, source, count),
                8..16 => ends::<u64>(to, source, count),
                4..8 => ends::<u32>(to, source, count),
                2..4 => ends::<u16>(to, source, count),
                1 => ends::<u8>(to, source, count),
                0 => {}
                _ if has_avx2() => write_lines_with_avx2(to, source, count, is_backward),
                _ => write_lines(to, source, count, is_backward),
            }
        }
        to
    }

    /// Writes the first `T` and the last.
    #[inline(always)]
    unsafe fn ends<T: Copy>(to: *mut u8, source: impl Source, count: usize) {
        let last = count - size_of::<T>();
        // SAFETY: the caller vouches for `count` bytes, which are at least one `T`.
        unsafe {
            let (head, tail) = (source.read::<T>(0), source.read::<T>(last));
            to.cast::<T>().write_unaligned(head);
            to.add(last).cast::<T>().write_unaligned(tail);
        }
    }

    #[target_feature(enable = "avx2")]
    unsafe fn write_lines_with_avx2(to: *mut u8, source: impl Source, count: usize, is_backward: bool) {
        // SAFETY: the caller's promise.
        unsafe { write_lines(to, source, count, is_backward) }
    }

    /// Writes the whole lines of the cache, and then a line at each end, which it reads before it can change them.
    #[inline(always)]
    unsafe fn write_lines(to: *mut u8, source: impl Source, count: usize, is_backward: bool) {
        let first = to.addr().wrapping_neg() % LINE;
        let lines = (count - first) / LINE;
        let (mut offset, step) =
            if is_backward { ((first + lines * LINE).wrapping_sub(LINE), LINE.wrapping_neg()) } else { (first, LINE) };
        // SAFETY: as for `write`, with more than a line to write. Each whole line is aligned and within the bytes.
        unsafe {
            let (head, tail) = (source.read::<Line>(0), source.read::<Line>(count - LINE));
            for _ in 0..lines {
                to.add(offset).cast::<Line>().write(source.read(offset));
                // The compiler would otherwise see what the loop does, and call `memcpy` to do it.
                asm!("", options(nostack, preserves_flags));
                offset = offset.wrapping_add(step);
            }
            to.cast::<Line>().write_unaligned(head);
            to.add(count - LINE).cast::<Line>().write_unaligned(tail);
        }
    }
}
