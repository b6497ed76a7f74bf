//! Makes the image's pointers right for the address that the kernel chose, and then read-only, before musl starts.

use core::ffi::{c_char, c_int};
use core::slice;

use libc::Elf64_Phdr;

const DT_RELRSZ: usize = 35;
const DT_RELR: usize = 36;

unsafe extern "C" {
    fn __libc_start_main(main: usize, count: c_int, words: *const *const c_char) -> !;
}

/// `_start` calls this. Until the pointers are right it can use no constant that holds one, and no function of C.
///
/// # Safety
/// The words must be on the stack that the kernel made, and nothing else may have run.
#[unsafe(no_mangle)]
unsafe extern "C" fn pit_load(main: usize, count: c_int, words: *const *const c_char) -> ! {
    // SAFETY: the environment follows the words, and the kernel's facts follow that, each after a null. Those say where
    // the program headers are, of which the first describes them. The linker wrote all the rest.
    unsafe {
        let mut variable = words.add(count as usize + 1);
        while !(*variable).is_null() {
            variable = variable.add(1);
        }
        let fact = |key| value_of(key as usize, variable.add(1).cast());
        let headers = slice::from_raw_parts(fact(libc::AT_PHDR) as *const Elf64_Phdr, fact(libc::AT_PHNUM));
        let base = headers.as_ptr() as usize - (*headers.as_ptr()).p_vaddr as usize;
        let header = |kind| headers.iter().find(|header| header.p_type == kind).unwrap_unchecked();

        let entry = |tag| value_of(tag, (base + header(libc::PT_DYNAMIC).p_vaddr as usize) as *const _);
        relocate(base, slice::from_raw_parts((base + entry(DT_RELR)) as *const usize, entry(DT_RELRSZ) / 8));

        let constants = header(libc::PT_GNU_RELRO);
        let first = base + constants.p_vaddr as usize;
        protect_and_start(first & !(fact(libc::AT_PAGESZ) - 1), first + constants.p_memsz as usize, main, count, words)
    }
}

/// # Safety
/// The list of keys and values must have the key.
#[inline(never)]
unsafe fn value_of(key: usize, mut pair: *const [usize; 2]) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        while (*pair)[0] != key {
            pair = pair.add(1);
        }
        (*pair)[1]
    }
}

/// An even entry is the address of a pointer. An odd one has a bit for each of the next 63 words that is a pointer.
///
/// # Safety
/// The table must be that of the image at `base`.
#[inline(always)]
unsafe fn relocate(base: usize, table: &[usize]) {
    let mut next = 0;
    for &entry in table {
        let (first, mut bits, span) = if entry & 1 == 0 { (base + entry, 1, 1) } else { (next, entry >> 1, 63) };
        next = first + 8 * span;
        while bits != 0 {
            // SAFETY: the caller's promise.
            unsafe { *(first as *mut usize).add(bits.trailing_zeros() as usize) += base };
            bits &= bits - 1;
        }
    }
}

/// This is apart from [`pit_load`] so that the compiler cannot read the addresses of C's functions too early.
///
/// # Safety
/// As for [`pit_load`], and nothing may write to the pages from `start` to `end` again.
#[inline(never)]
unsafe fn protect_and_start(start: usize, end: usize, main: usize, count: c_int, words: *const *const c_char) -> ! {
    // SAFETY: the caller's promise. `mprotect` would need musl to have started.
    unsafe {
        libc::syscall(libc::SYS_mprotect, start, end - start, libc::PROT_READ);
        __libc_start_main(main, count, words)
    }
}
