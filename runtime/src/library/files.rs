//! The file system, through a few plain calls of the C library.

use alloc::ffi::CString;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int};
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use crate::system::errno;

/// Why the system refused: a value of `errno`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Refusal(pub c_int);

pub type Answer<T> = Result<T, Refusal>;

impl Refusal {
    fn last() -> Self {
        Self(errno())
    }

    pub fn reason(self) -> String {
        // SAFETY: `strerror` gives a C string for any number, and for those that calls report it is a constant.
        unsafe { CStr::from_ptr(libc::strerror(self.0)) }.to_string_lossy().into_owned()
    }
}

/// Makes a call that reports failure by a negative result, again if a signal interrupts it.
fn checked<T: PartialOrd + Default>(mut call: impl FnMut() -> T) -> Answer<T> {
    loop {
        let result = call();
        if result >= T::default() {
            return Ok(result);
        }
        if Refusal::last() != Refusal(libc::EINTR) {
            return Err(Refusal::last());
        }
    }
}

pub fn c_string(bytes: Vec<u8>) -> Answer<CString> {
    CString::new(bytes).map_err(|_| Refusal(libc::EINVAL))
}

/// An open descriptor, which is closed when this is dropped.
pub struct File(c_int);

impl File {
    /// Standard input, for a static, which is never dropped.
    pub const INPUT: Self = Self(0);

    pub fn open(path: &CStr) -> Answer<Self> {
        Self::open_with(path, libc::O_RDONLY)
    }

    pub fn create(path: &CStr) -> Answer<Self> {
        Self::open_with(path, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC)
    }

    pub fn append(path: &CStr) -> Answer<Self> {
        Self::open_with(path, libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND)
    }

    fn open_with(path: &CStr, flags: c_int) -> Answer<Self> {
        // SAFETY: the path is a C string.
        checked(|| unsafe { libc::open(path.as_ptr(), flags | libc::O_CLOEXEC, 0o666) }).map(Self)
    }

    /// Appends what one read gives, and says how many bytes that was: none only at the end.
    pub fn read_more(&self, buffer: &mut Vec<u8>) -> Answer<usize> {
        const LEAST_ROOM: usize = 32 << 10;
        buffer.reserve(LEAST_ROOM);
        let room = buffer.spare_capacity_mut();
        // SAFETY: the call writes only within the buffer's spare room.
        let count =
            checked(|| unsafe { libc::read(self.0, room.as_mut_ptr().cast(), room.len().min(LARGEST_TRANSFER)) })?;
        // SAFETY: that many bytes of the room now have values.
        unsafe { buffer.set_len(buffer.len() + count as usize) };
        Ok(count as usize)
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> Answer<()> {
        while !bytes.is_empty() {
            // SAFETY: the call reads only within the slice.
            let count =
                checked(|| unsafe { libc::write(self.0, bytes.as_ptr().cast(), bytes.len().min(LARGEST_TRANSFER)) })?;
            bytes = &bytes[count as usize..];
        }
        Ok(())
    }
}

/// macOS refuses to read or write 2 GiB at once.
const LARGEST_TRANSFER: usize = 1 << 30;

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: this owns the descriptor.
        unsafe { libc::close(self.0) };
    }
}

pub struct Status {
    mode: libc::mode_t,
    pub size: u64,
    /// Seconds since 1970.
    pub modified: f64,
}

impl Status {
    /// Follows links. glibc exports `stat` only from 2.33 on.
    #[cfg(target_os = "linux")]
    pub fn of(path: &CStr) -> Answer<Self> {
        let mut status = MaybeUninit::<libc::statx>::zeroed();
        let wanted = libc::STATX_TYPE | libc::STATX_SIZE | libc::STATX_MTIME;
        // SAFETY: the path is a C string, and the structure is the one that the call fills.
        checked(|| unsafe { libc::statx(libc::AT_FDCWD, path.as_ptr(), 0, wanted, status.as_mut_ptr()) })?;
        // SAFETY: it holds only integers, and started as zeros.
        let status = unsafe { status.assume_init() };
        let modified = status.stx_mtime.tv_sec as f64 + f64::from(status.stx_mtime.tv_nsec) / 1e9;
        Ok(Self { mode: status.stx_mode.into(), size: status.stx_size, modified })
    }

    /// Follows links.
    #[cfg(target_os = "macos")]
    pub fn of(path: &CStr) -> Answer<Self> {
        let mut status = MaybeUninit::<libc::stat>::zeroed();
        // SAFETY: the path is a C string, and the structure is the one that the call fills.
        checked(|| unsafe { libc::stat(path.as_ptr(), status.as_mut_ptr()) })?;
        // SAFETY: it holds only integers, and started as zeros.
        let status = unsafe { status.assume_init() };
        let modified = status.st_mtime as f64 + status.st_mtime_nsec as f64 / 1e9;
        Ok(Self { mode: status.st_mode, size: status.st_size as u64, modified })
    }

    pub fn kind(&self) -> &'static str {
        match self.mode & libc::S_IFMT {
            libc::S_IFREG => "file",
            libc::S_IFDIR => "directory",
            _ => "other",
        }
    }
}

/// The names in a directory, in no order, without `.` and `..`.
pub fn list_directory(path: &CStr) -> Answer<Vec<String>> {
    // SAFETY: the path is a C string.
    let directory = unsafe { libc::opendir(path.as_ptr()) };
    if directory.is_null() {
        return Err(Refusal::last());
    }
    let mut names = Vec::new();
    // SAFETY: the directory is open.
    while let Some(entry) = NonNull::new(unsafe { libc::readdir(directory) }) {
        // SAFETY: an entry holds a C string until the next call.
        let name = unsafe { CStr::from_ptr((&raw const (*entry.as_ptr()).d_name).cast()) };
        if name != c"." && name != c".." {
            names.push(name.to_string_lossy().into_owned());
        }
    }
    // SAFETY: the directory is open, and is not used again.
    unsafe { libc::closedir(directory) };
    Ok(names)
}

/// Makes a directory and any of its parents that are missing.
pub fn make_directories(path: &CStr) -> Answer<()> {
    let bytes = path.to_bytes();
    let parent_ends = (1..bytes.len()).filter(|&index| bytes[index] == b'/');
    parent_ends.chain([bytes.len()]).try_for_each(|end| {
        let directory = c_string(bytes[..end].into())?;
        // SAFETY: the path is a C string.
        match checked(|| unsafe { libc::mkdir(directory.as_ptr(), 0o777) }) {
            Err(refusal) if !Status::of(&directory).is_ok_and(|status| status.kind() == "directory") => Err(refusal),
            _ => Ok(()),
        }
    })
}

pub fn remove_file(path: &CStr) -> Answer<()> {
    // SAFETY: the path is a C string.
    checked(|| unsafe { libc::unlink(path.as_ptr()) }).map(drop)
}

pub fn rename(from: &CStr, to: &CStr) -> Answer<()> {
    // SAFETY: both paths are C strings.
    checked(|| unsafe { libc::rename(from.as_ptr(), to.as_ptr()) }).map(drop)
}

pub fn is_terminal(descriptor: c_int) -> bool {
    // SAFETY: any number may be asked about.
    unsafe { libc::isatty(descriptor) == 1 }
}
