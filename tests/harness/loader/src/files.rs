//! Files and directories.

use core::ffi::{CStr, c_char, c_int};
use core::mem::MaybeUninit;
use core::ptr::null_mut;

use crate::errno::{reported, reported_if};
use crate::imports::translate_flags;

const DARWIN_O_CREAT: c_int = 0x200;
const OPEN_FLAGS: [(c_int, c_int); 8] = [
    (0x1, libc::O_WRONLY),
    (0x2, libc::O_RDWR),
    (0x4, libc::O_NONBLOCK),
    (0x8, libc::O_APPEND),
    (DARWIN_O_CREAT, libc::O_CREAT),
    (0x400, libc::O_TRUNC),
    (0x800, libc::O_EXCL),
    (0x100_0000, libc::O_CLOEXEC),
];

/// Darwin passes variadic arguments on the stack on arm64, where Linux passes a ninth fixed one.
#[cfg(target_arch = "aarch64")]
#[rustfmt::skip]
pub unsafe extern "C" fn open(
    path: *const c_char, flags: c_int, _: u64, _: u64, _: u64, _: u64, _: u64, _: u64, mode: c_int,
) -> c_int {
    // SAFETY: the image's promise.
    unsafe { open_with_mode(path, flags, mode) }
}

#[cfg(target_arch = "x86_64")]
pub use open_with_mode as open;

pub unsafe extern "C" fn open_with_mode(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    assert!(flags & DARWIN_O_CREAT == 0 || (1..=0o777).contains(&mode), "open was given the mode {mode:#o}");
    // SAFETY: the image's promise.
    reported(unsafe { libc::open(path, translate_flags("open", flags, &OPEN_FLAGS), mode) })
}

#[cfg(target_arch = "aarch64")]
#[rustfmt::skip]
pub extern "C" fn fcntl(
    descriptor: c_int, command: c_int, _: u64, _: u64, _: u64, _: u64, _: u64, _: u64, argument: c_int,
) -> c_int {
    control(descriptor, command, argument)
}

#[cfg(target_arch = "x86_64")]
pub use control as fcntl;

pub extern "C" fn control(descriptor: c_int, command: c_int, argument: c_int) -> c_int {
    // SAFETY: none of these commands takes a pointer.
    reported(unsafe {
        match command {
            4 => libc::fcntl(descriptor, libc::F_SETFL, translate_flags("fcntl", argument, &OPEN_FLAGS)),
            51 => libc::fsync(descriptor),
            67 => libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, argument),
            _ => panic!("command {command} of fcntl has no translation"),
        }
    })
}

pub extern "C" fn pipe(ends: &mut [c_int; 2]) -> c_int {
    // SAFETY: the call writes two descriptors.
    reported(unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC) })
}

pub unsafe extern "C" fn getcwd(room: *mut c_char, size: usize) -> *mut c_char {
    // SAFETY: the image's promise.
    reported_if(unsafe { libc::getcwd(room, size) }, <*mut _>::is_null)
}

pub unsafe extern "C" fn mkdtemp(template: *mut c_char) -> *mut c_char {
    // SAFETY: the image's promise.
    reported_if(unsafe { libc::mkdtemp(template) }, <*mut _>::is_null)
}

#[repr(C)]
#[derive(Default)]
pub struct Stat {
    device: i32,
    mode: u16,
    links: u16,
    inode: u64,
    owner_group_and_device: [u32; 3],
    /// Seconds and nanoseconds of the last access, modification and change, and of birth.
    times: [[i64; 2]; 4],
    size: u64,
    rest: [u64; 5],
}

const _: () = assert!(size_of::<Stat>() == 144);

pub unsafe extern "C" fn stat(path: *const c_char, result: *mut Stat) -> c_int {
    // SAFETY: the image's promise.
    unsafe { stat_at(libc::AT_FDCWD, path, 0, result) }
}

pub unsafe extern "C" fn lstat(path: *const c_char, result: *mut Stat) -> c_int {
    // SAFETY: the image's promise.
    unsafe { stat_at(libc::AT_FDCWD, path, libc::AT_SYMLINK_NOFOLLOW, result) }
}

pub unsafe extern "C" fn fstat(descriptor: c_int, result: *mut Stat) -> c_int {
    // SAFETY: the image's promise.
    unsafe { stat_at(descriptor, c"".as_ptr(), libc::AT_EMPTY_PATH, result) }
}

pub unsafe extern "C" fn flistxattr(descriptor: c_int, names: *mut c_char, size: usize, options: c_int) -> isize {
    assert_eq!(options, 0, "the options of flistxattr have no translation");
    // SAFETY: the image's promise.
    reported(unsafe { libc::flistxattr(descriptor, names, size) })
}

unsafe fn stat_at(base: c_int, path: *const c_char, flags: c_int, result: *mut Stat) -> c_int {
    let mut status = MaybeUninit::<libc::statx>::zeroed();
    // SAFETY: the image vouches for its pointers, and `status` holds only integers.
    unsafe {
        if reported(libc::statx(base, path, flags, libc::STATX_BASIC_STATS, status.as_mut_ptr())) < 0 {
            return -1;
        }
        let status = status.assume_init();
        let times = [status.stx_atime, status.stx_mtime, status.stx_ctime, status.stx_btime];
        result.write(Stat {
            device: (status.stx_dev_major << 24 | status.stx_dev_minor) as i32,
            mode: status.stx_mode,
            links: status.stx_nlink as u16,
            inode: status.stx_ino,
            owner_group_and_device: [status.stx_uid, status.stx_gid, 0],
            times: times.map(|time| [time.tv_sec, time.tv_nsec.into()]),
            size: status.stx_size,
            ..Stat::default()
        });
    }
    0
}

#[repr(C)]
pub struct Entry {
    inode: u64,
    seek_offset: u64,
    record_length: u16,
    name_length: u16,
    kind: u8,
    name: [u8; 1024],
}

pub struct Directory {
    stream: *mut libc::DIR,
    entry: Entry,
}

pub unsafe extern "C" fn opendir(path: *const c_char) -> *mut Directory {
    // SAFETY: the image vouches for the path, and zeros are a valid `Directory`.
    unsafe {
        let stream = reported_if(libc::opendir(path), <*mut _>::is_null);
        if stream.is_null() {
            return null_mut();
        }
        let directory = libc::calloc(1, size_of::<Directory>()).cast::<Directory>().as_mut().expect("out of memory");
        directory.stream = stream;
        directory
    }
}

pub extern "C" fn readdir(directory: &mut Directory) -> Option<&mut Entry> {
    // SAFETY: the stream is open, and an entry holds a C string until the next call.
    let (found, name) = unsafe {
        let found = reported_if(libc::readdir(directory.stream), <*mut _>::is_null);
        if found.is_null() {
            return None;
        }
        (((*found).d_ino, (*found).d_type), CStr::from_ptr((&raw const (*found).d_name).cast()))
    };
    let entry = &mut directory.entry;
    (entry.inode, entry.kind) = found;
    (entry.record_length, entry.name_length) = (size_of::<Entry>() as u16, name.count_bytes() as u16);
    entry.name[..=name.count_bytes()].copy_from_slice(name.to_bytes_with_nul());
    Some(entry)
}

pub unsafe extern "C" fn closedir(directory: *mut Directory) -> c_int {
    // SAFETY: the directory came from `opendir`, and is not used again.
    unsafe {
        let stream = (*directory).stream;
        libc::free(directory.cast());
        reported(libc::closedir(stream))
    }
}
