//! What a static image has in place of the parts of musl that are slow, and of the loader that it lacks.
//!
//! The linker prefers these to musl's functions of the same names, for musl itself and for the user's C too.

mod bytes;
mod checked;
mod malloc;
mod thread_cache;

pub(crate) use malloc::trim;

/// This must come before anything is allocated.
pub(crate) fn start() {
    thread_cache::start();
    protect_pointers();
}

/// Makes the constants that start-up has relocated read-only, as a loader would.
fn protect_pointers() {
    // SAFETY: the kernel says where the image's own program headers are, and the first describes them. The range to
    // protect ends with a page, and starts in one that holds nothing else that is writable.
    unsafe {
        let [address, count, page] = [libc::AT_PHDR, libc::AT_PHNUM, libc::AT_PAGESZ].map(|key| libc::getauxval(key));
        let headers = core::slice::from_raw_parts(address as *const libc::Elf64_Phdr, count as usize);
        for header in headers.iter().filter(|header| header.p_type == libc::PT_GNU_RELRO) {
            let start = address - headers[0].p_vaddr + header.p_vaddr;
            libc::mprotect((start - start % page) as *mut _, (header.p_memsz + start % page) as usize, libc::PROT_READ);
        }
    }
}
