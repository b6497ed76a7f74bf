//! The file system, through a few plain calls of the C library.

use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int};
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use crate::system::descriptors::{self, Answer, Refusal, checked};
use crate::system::set_errno;

pub fn c_string(bytes: Vec<u8>) -> Answer<CString> {
    CString::new(bytes).map_err(|_| Refusal(libc::EINVAL))
}

/// An open descriptor, which is closed when this is dropped.
pub struct File(c_int);

impl File {
    /// Standard input, for a static, which is never dropped.
    pub const INPUT: Self = Self(0);

    pub fn open(path: &CStr) -> Answer<Self> {
        Self::open_with(path, libc::O_RDONLY, 0)
    }

    /// `mode` is for a file that this creates.
    pub fn open_with(path: &CStr, flags: c_int, mode: c_int) -> Answer<Self> {
        // SAFETY: the path is a C string.
        Self(checked(|| unsafe { libc::open(path.as_ptr(), flags | libc::O_CLOEXEC, mode) })?).past_streams()
    }

    /// # Safety
    /// The descriptor must be open, and nothing else may own it.
    pub unsafe fn from_new(descriptor: c_int) -> Answer<Self> {
        Self(descriptor).past_streams()
    }

    pub fn copy_of(descriptor: c_int) -> Answer<Self> {
        // SAFETY: any number may be asked about.
        checked(|| unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, libc::STDERR_FILENO + 1) }).map(Self)
    }

    /// The end to read, and the end to write.
    pub fn pipe() -> Answer<[Self; 2]> {
        let mut ends = [0; 2];
        // SAFETY: the call writes two descriptors.
        checked(|| unsafe {
            cfg_select! {
                target_os = "linux" => { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC) }
                _ => { libc::pipe(ends.as_mut_ptr()) }
            }
        })?;
        let [reading, writing] = ends.map(Self);
        Ok([reading.past_streams()?, writing.past_streams()?])
    }

    /// For a pipe or a socket that is new, and so has no other flag to lose.
    pub fn never_block(&self) -> Answer<()> {
        // SAFETY: the descriptor is open.
        checked(|| unsafe { libc::fcntl(self.0, libc::F_SETFL, libc::O_NONBLOCK) }).map(drop)
    }

    /// Gives the new position.
    pub fn seek(&self, offset: i64, base: c_int) -> Answer<i64> {
        // SAFETY: the descriptor is open.
        checked(|| unsafe { libc::lseek(self.0, offset, base) })
    }

    /// Waits until what has been written is on the disk.
    pub fn flush(&self) -> Answer<()> {
        // Darwin's `fsync` leaves it in the drive's cache, and not every file system there can do better.
        #[cfg(target_os = "macos")]
        // SAFETY: the descriptor is open.
        if checked(|| unsafe { libc::fcntl(self.0, libc::F_FULLFSYNC) }).is_ok() {
            return Ok(());
        }
        // SAFETY: the descriptor is open.
        checked(|| unsafe { libc::fsync(self.0) }).map(drop)
    }

    /// A file must not take the number of a standard stream that is closed, or it would get what is printed.
    fn past_streams(self) -> Answer<Self> {
        if self.0 > libc::STDERR_FILENO { Ok(self) } else { Self::copy_of(self.0) }
    }

    pub fn descriptor(&self) -> c_int {
        self.0
    }

    /// Appends what one read gives, and says how many bytes that was: none only at the end.
    pub fn read_more(&self, buffer: &mut Vec<u8>) -> Answer<usize> {
        const LEAST_ROOM: usize = 32 << 10;
        buffer.reserve(LEAST_ROOM);
        let count = descriptors::read(self.0, buffer.spare_capacity_mut())?;
        // SAFETY: that many bytes of the room now have values.
        unsafe { buffer.set_len(buffer.len() + count) };
        Ok(count)
    }

    /// A file system on a network may report a failed write only now.
    pub fn close(self) -> Answer<()> {
        // SAFETY: this owns the descriptor, which is gone even if the call fails.
        match unsafe { libc::close(core::mem::ManuallyDrop::new(self).0) } {
            ..0 if Refusal::last() != Refusal(libc::EINTR) => Err(Refusal::last()),
            _ => Ok(()),
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: this owns the descriptor.
        unsafe { libc::close(self.0) };
    }
}

pub struct Status {
    pub mode: libc::mode_t,
    pub owner: (libc::uid_t, libc::gid_t),
    /// The device and the inode, which no other file shares.
    pub identity: (u64, u64),
    /// How many names the file has.
    pub links: u32,
    pub size: u64,
    /// Seconds since 1970.
    pub modified: f64,
}

/// glibc exports `stat` only from 2.33 on.
#[cfg(target_env = "gnu")]
impl Status {
    /// Follows links.
    pub fn of(path: &CStr) -> Answer<Self> {
        Self::at(libc::AT_FDCWD, path, 0)
    }

    pub fn of_link(path: &CStr) -> Answer<Self> {
        Self::at(libc::AT_FDCWD, path, libc::AT_SYMLINK_NOFOLLOW)
    }

    pub fn of_open(file: &File) -> Answer<Self> {
        Self::at(file.0, c"", libc::AT_EMPTY_PATH)
    }

    fn at(base: c_int, path: &CStr, flags: c_int) -> Answer<Self> {
        let mut status = MaybeUninit::<libc::statx>::zeroed();
        // SAFETY: the path is a C string, and the structure is the one that the call fills.
        checked(|| unsafe { libc::statx(base, path.as_ptr(), flags, libc::STATX_BASIC_STATS, status.as_mut_ptr()) })?;
        // SAFETY: it holds only integers, and started as zeros.
        let status = unsafe { status.assume_init() };
        Ok(Self {
            mode: status.stx_mode.into(),
            owner: (status.stx_uid, status.stx_gid),
            identity: (u64::from(status.stx_dev_major) << 32 | u64::from(status.stx_dev_minor), status.stx_ino),
            links: status.stx_nlink,
            size: status.stx_size,
            modified: status.stx_mtime.tv_sec as f64 + f64::from(status.stx_mtime.tv_nsec) / 1e9,
        })
    }
}

#[cfg(not(target_env = "gnu"))]
impl Status {
    /// Follows links.
    pub fn of(path: &CStr) -> Answer<Self> {
        // SAFETY: the path is a C string, and the structure is the one that the call fills.
        Self::filled_by(|status| unsafe { libc::stat(path.as_ptr(), status) })
    }

    pub fn of_link(path: &CStr) -> Answer<Self> {
        // SAFETY: as above.
        Self::filled_by(|status| unsafe { libc::lstat(path.as_ptr(), status) })
    }

    pub fn of_open(file: &File) -> Answer<Self> {
        // SAFETY: the structure is the one that the call fills.
        Self::filled_by(|status| unsafe { libc::fstat(file.0, status) })
    }

    fn filled_by(call: impl Fn(*mut libc::stat) -> c_int) -> Answer<Self> {
        let mut status = MaybeUninit::<libc::stat>::zeroed();
        checked(|| call(status.as_mut_ptr()))?;
        // SAFETY: it holds only integers, and started as zeros.
        let status = unsafe { status.assume_init() };
        Ok(Self {
            mode: status.st_mode,
            owner: (status.st_uid, status.st_gid),
            identity: (status.st_dev as _, status.st_ino),
            links: status.st_nlink as _,
            size: status.st_size as u64,
            modified: status.st_mtime as f64 + status.st_mtime_nsec as f64 / 1e9,
        })
    }
}

impl Status {
    pub fn is_file(&self) -> bool {
        self.mode & libc::S_IFMT == libc::S_IFREG
    }

    pub fn permissions(&self) -> libc::mode_t {
        self.mode & !libc::S_IFMT
    }

    pub fn kind(&self) -> &'static str {
        match self.mode & libc::S_IFMT {
            libc::S_IFREG => "file",
            libc::S_IFDIR => "directory",
            libc::S_IFLNK => "link",
            _ => "other",
        }
    }
}

/// The names in a directory, in no order, without `.` and `..`.
pub fn list_directory(path: &CStr) -> Answer<Vec<Vec<u8>>> {
    // SAFETY: the path is a C string.
    let directory = unsafe { libc::opendir(path.as_ptr()) };
    if directory.is_null() {
        return Err(Refusal::last());
    }
    let mut names = Vec::new();
    let ending = loop {
        // Only this tells the end from a failure.
        set_errno(0);
        // SAFETY: the directory is open.
        let Some(entry) = NonNull::new(unsafe { libc::readdir(directory) }) else { break Refusal::last() };
        // SAFETY: an entry holds a C string until the next call.
        let name = unsafe { CStr::from_ptr((&raw const (*entry.as_ptr()).d_name).cast()) };
        if name != c"." && name != c".." {
            names.push(name.to_bytes().into());
        }
    };
    // SAFETY: the directory is open, and is not used again.
    unsafe { libc::closedir(directory) };
    if ending == Refusal(0) { Ok(names) } else { Err(ending) }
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

pub fn remove_directory(path: &CStr) -> Answer<()> {
    // SAFETY: the path is a C string.
    checked(|| unsafe { libc::rmdir(path.as_ptr()) }).map(drop)
}

pub fn set_permissions(path: &CStr, mode: libc::mode_t) -> Answer<()> {
    // SAFETY: the path is a C string.
    checked(|| unsafe { libc::chmod(path.as_ptr(), mode) }).map(drop)
}

pub fn make_link(path: &CStr, target: &CStr) -> Answer<()> {
    // SAFETY: both paths are C strings.
    checked(|| unsafe { libc::symlink(target.as_ptr(), path.as_ptr()) }).map(drop)
}

pub fn read_link(path: &CStr) -> Answer<Vec<u8>> {
    let mut target = [0u8; libc::PATH_MAX as usize];
    // SAFETY: the path is a C string, and the call is told the size of the room.
    let length = checked(|| unsafe { libc::readlink(path.as_ptr(), target.as_mut_ptr().cast(), target.len()) })?;
    Ok(target[..length as usize].into())
}

pub fn working_directory() -> Answer<Vec<u8>> {
    // SAFETY: with no room, the call gives null or a C string from `malloc`.
    unsafe {
        let path = NonNull::new(libc::getcwd(core::ptr::null_mut(), 0)).ok_or_else(Refusal::last)?.as_ptr();
        let bytes = CStr::from_ptr(path).to_bytes().into();
        libc::free(path.cast());
        Ok(bytes)
    }
}

pub fn change_directory(path: &CStr) -> Answer<()> {
    // SAFETY: the path is a C string.
    checked(|| unsafe { libc::chdir(path.as_ptr()) }).map(drop)
}

/// Makes an empty file or directory that only this user can reach. Its path is the prefix and six more characters.
pub fn make_temporary(prefix: &CStr, is_directory: bool) -> Answer<Vec<u8>> {
    let mut path = [prefix.to_bytes(), b"XXXXXX\0"].concat();
    let template = path.as_mut_ptr().cast();
    // SAFETY: the template is a C string that the calls may change, and the second gives a new descriptor.
    unsafe {
        if is_directory {
            NonNull::new(libc::mkdtemp(template)).ok_or_else(Refusal::last)?;
        } else {
            drop(File(checked(|| libc::mkstemp(template))?));
        }
    }
    path.pop();
    Ok(path)
}
