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
    use core::arch::x86_64::{__m128i, __m256i, __m512i};
    use core::ffi::c_int;

    use crate::system::vectors::widest;

    /// As many of the processor's vectors as make a line of its cache.
    type Line = __m512i;
    const LINE: usize = size_of::<Line>();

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
        unsafe { write(to, from, count, false) }
    }

    #[unsafe(no_mangle)]
    #[inline(never)]
    unsafe extern "C" fn memmove(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { write(to, from, count, to.addr().wrapping_sub(from.addr()) < count) }
    }

    #[unsafe(no_mangle)]
    #[inline(never)]
    unsafe extern "C" fn memset(to: *mut u8, byte: c_int, count: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { write(to, byte as u8, count, false) }
    }

    /// # Safety
    /// Both must have `count` bytes. If `to` starts inside the source, the writing must go backward.
    #[inline(always)]
    unsafe fn write(to: *mut u8, source: impl Source, count: usize, is_backward: bool) -> *mut u8 {
        // SAFETY: each arm's type is no longer than `count`, and two of it are no shorter.
        unsafe {
            match count {
                16..=32 => ends::<__m128i>(to, source, count, || {}),
                33..=64 => ends::<__m256i>(to, source, count, || {}),
                8..16 => ends::<u64>(to, source, count, || {}),
                4..8 => ends::<u32>(to, source, count, || {}),
                2..4 => ends::<u16>(to, source, count, || {}),
                1 => ends::<u8>(to, source, count, || {}),
                0 => {}
                65..=128 => ends::<Line>(to, source, count, || {}),
                _ => write_lines(to, source, count, is_backward),
            }
        }
        to
    }

    /// Writes the first `T` and the last, which it reads before `middle` can change them.
    #[inline(always)]
    unsafe fn ends<T: Copy>(to: *mut u8, source: impl Source, count: usize, middle: impl FnOnce()) {
        let last = count - size_of::<T>();
        // SAFETY: the caller vouches for `count` bytes, which are at least one `T`.
        unsafe {
            let (head, tail) = (source.read::<T>(0), source.read::<T>(last));
            middle();
            to.cast::<T>().write_unaligned(head);
            to.add(last).cast::<T>().write_unaligned(tail);
        }
    }

    /// Writes the whole lines of the cache that lie between the ends.
    #[inline(never)]
    unsafe fn write_lines(to: *mut u8, source: impl Source, count: usize, is_backward: bool) {
        let first = to.addr().wrapping_neg() % LINE;
        let lines = 0..(count - first) / LINE;
        widest(
            #[inline(always)]
            // SAFETY: as for `write`, and every line is aligned and within the `count` bytes.
            || unsafe {
                let write_line = |index: usize| {
                    let offset = first + index * LINE;
                    to.add(offset).cast::<Line>().write(source.read(offset));
                    // The compiler would otherwise see what the loop does, and call `memcpy` to do it.
                    core::arch::asm!("", options(nostack, preserves_flags));
                };
                ends::<Line>(
                    to,
                    source,
                    count,
                    #[inline(always)]
                    || {
                        if is_backward {
                            for index in lines.rev() {
                                write_line(index);
                            }
                        } else {
                            for index in lines {
                                write_line(index);
                            }
                        }
                    },
                );
            },
        );
    }
}
