//! Maps an image and applies its fixups.

use core::ffi::{CStr, c_char, c_int};
use core::ptr::null_mut;

use crate::imports;
use crate::libraries::Library;

const PAGE: usize = if cfg!(target_arch = "aarch64") { 16 << 10 } else { 4 << 10 };
const CPU: usize = if cfg!(target_arch = "aarch64") { 0x0100_000c } else { 0x0100_0007 };

const LC_LOAD_DYLIB: usize = 0xc;
const LC_SEGMENT_64: usize = 0x19;
const LC_MAIN: usize = 0x8000_0028;
const LC_DYLD_CHAINED_FIXUPS: usize = 0x8000_0034;
const SG_READ_ONLY: usize = 0x10;

/// Reads a little-endian field.
fn field<const WIDTH: usize>(bytes: &[u8], offset: usize) -> usize {
    bytes[offset..offset + WIDTH].iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte))
}

fn string(bytes: &[u8], offset: usize) -> &CStr {
    CStr::from_bytes_until_nul(&bytes[offset..]).expect("unended name")
}

/// All of a thin file, or the image that a universal one has for this processor.
fn own_slice(file: &[u8]) -> &[u8] {
    let big = |offset| (field::<4>(file, offset) as u32).swap_bytes() as usize;
    if big(0) != 0xcafe_babe {
        return file;
    }
    let entry = (8..).step_by(20).take(big(4)).find(|&entry| big(entry) == CPU).expect("no slice for this processor");
    &file[big(entry + 8)..][..big(entry + 12)]
}

struct Segment {
    address: usize,
    size: usize,
    file_offset: usize,
    file_size: usize,
    protection: c_int,
}

fn commands(file: &[u8], kind: usize) -> impl Iterator<Item = &[u8]> {
    let all = core::iter::successors(Some(&file[32..]), |command| command.get(field::<4>(command, 4)..));
    all.take(field::<4>(file, 16)).filter(move |command| field::<4>(command, 0) == kind)
}

/// All but `__PAGEZERO`, with the protection that each has once `main` runs.
fn segments(file: &[u8]) -> impl Iterator<Item = Segment> {
    commands(file, LC_SEGMENT_64).skip(1).map(|command| {
        let is_protected = field::<4>(command, 68) & SG_READ_ONLY != 0;
        Segment {
            address: field::<8>(command, 24),
            size: field::<8>(command, 32),
            file_offset: field::<8>(command, 40),
            file_size: field::<8>(command, 48),
            protection: if is_protected { libc::PROT_READ } else { field::<4>(command, 60) as c_int },
        }
    })
}

/// Returns the address of the image's `main`.
///
/// # Safety
/// `path` must be a C string.
pub unsafe fn load(path: *const c_char) -> usize {
    // SAFETY: the path is a C string, and the new mapping lasts as long as the process.
    let file = unsafe {
        let descriptor = libc::open(path, libc::O_RDONLY);
        assert!(descriptor >= 0, "cannot open the image");
        let size = libc::lseek(descriptor, 0, libc::SEEK_END) as usize;
        let start = libc::mmap(null_mut(), size, libc::PROT_READ, libc::MAP_PRIVATE, descriptor, 0);
        assert!(start != libc::MAP_FAILED, "cannot map the image");
        libc::close(descriptor);
        core::slice::from_raw_parts(start.cast::<u8>(), size)
    };
    let file = own_slice(file);
    assert_eq!((field::<4>(file, 0), field::<4>(file, 4)), (0xfeed_facf, CPU), "not a Mach-O file for this processor");

    let preferred = segments(file).next().expect("no segments").address;
    let memory = allocate(segments(file).map(|segment| segment.address + segment.size - preferred).max().unwrap_or(0));
    assert_ne!(memory.as_ptr() as usize, preferred, "the slide must not be zero");
    for Segment { address, file_offset, file_size, .. } in segments(file) {
        memory[address - preferred..][..file_size].copy_from_slice(&file[file_offset..][..file_size]);
    }
    let fixups = commands(file, LC_DYLD_CHAINED_FIXUPS).next().expect("no chained fixups");
    apply_fixups(file, &file[field::<4>(fixups, 8)..][..field::<4>(fixups, 12)], memory);

    let base = memory.as_mut_ptr();
    for Segment { address, size, protection, .. } in segments(file) {
        // SAFETY: the pages are within our own mapping, to which no reference is used again.
        assert_eq!(unsafe { libc::mprotect(base.add(address - preferred).cast(), size, protection) }, 0);
    }
    base as usize + field::<8>(commands(file, LC_MAIN).next().expect("no entry"), 8)
}

/// Zeroed memory that starts on one of the image's pages.
fn allocate(size: usize) -> &'static mut [u8] {
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new and is never removed, and it has a spare page for the alignment.
    unsafe {
        let start = libc::mmap(null_mut(), size + PAGE, protection, flags, -1, 0);
        assert!(start != libc::MAP_FAILED, "no memory for the image");
        core::slice::from_raw_parts_mut(start.cast::<u8>().add(start.align_offset(PAGE)), size)
    }
}

fn apply_fixups(file: &[u8], table: &[u8], memory: &mut [u8]) {
    let [starts, entries, names] = [4, 8, 12].map(|offset| &table[field::<4>(table, offset)..]);
    let bind = |index: usize| {
        let entry = field::<4>(entries, 4 * index);
        let name = string(names, entry >> 9);
        let command = commands(file, LC_LOAD_DYLIB).nth((entry & 0xff) - 1).expect("no library has the ordinal");
        match string(command, field::<4>(command, 8)) {
            library if library == c"/usr/lib/libSystem.B.dylib" => {
                imports::address(name).unwrap_or_else(|| panic!("no shim for the import {name:?}"))
            }
            library => {
                let address = Library::standing_for(library).address(name);
                address.unwrap_or_else(|| panic!("Symbol not found: {name:?}, expected in {library:?}"))
            }
        }
    };

    let record_offsets = (0..field::<4>(starts, 0)).map(|segment| field::<4>(starts, 4 + 4 * segment));
    for record in record_offsets.filter(|&offset| offset != 0).map(|offset| &starts[offset..]) {
        assert_eq!((field::<2>(record, 4), field::<2>(record, 6)), (PAGE, 6), "unexpected page size or pointer format");
        for page in 0..field::<2>(record, 20) {
            let first = field::<2>(record, 22 + 2 * page);
            let mut next = (first != 0xffff).then(|| field::<8>(record, 8) + page * PAGE + first);
            while let Some(offset) = next {
                let word = field::<8>(memory, offset);
                let pointer = match word >> 63 {
                    0 => (memory.as_ptr() as usize + (word & 0xf_ffff_ffff)) | (word >> 36 & 0xff) << 56,
                    _ => bind(word & 0xff_ffff) + (word >> 24 & 0xff),
                };
                memory[offset..][..8].copy_from_slice(&pointer.to_le_bytes());
                let steps = word >> 51 & 0xfff;
                next = (steps != 0).then_some(offset + 4 * steps);
            }
        }
    }
}
