//! Writing a file so that a failure leaves its old contents.
//!
//! The new contents go to a file beside the old one, which then takes its name, so even a crash leaves one or the
//! other. Where that would lose something, such as the file's other names or its owner, the file is written in place
//! and put back if that fails. Devices and pipes are simply written to.

use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int};
use core::ptr::null_mut;

use super::files::{self, File, Status, c_string};
use crate::output;
use crate::system::descriptors::{Answer, Refusal, checked, write_all};
use crate::system::monotonic_nanoseconds;
use crate::system::signals::{self, Hold};

/// What a new file's mode is before the umask.
pub const USUAL_MODE: c_int = 0o666;
const PRIVATE_MODE: c_int = 0o600;
/// As many as Linux follows.
const LINK_LIMIT: usize = 40;

pub fn replace(path: &CStr, mut bytes: &[u8]) -> Answer<()> {
    // Opening a pipe waits for its other end, and a device may be where stdout goes.
    output::flush();
    let place = match Destination::of(path)? {
        Destination::Stream(descriptor) => return write_stream(descriptor, bytes),
        Destination::Named(place) => Some(place),
        Destination::Kernel => None,
    };
    // Opening the file asks the system whether it may be written, which renaming would not.
    let file = match (File::open_with(path, libc::O_WRONLY, 0), &place) {
        (Err(Refusal(libc::ENOENT)), Some(place)) => {
            let _hold = hold();
            return Replacement::beside(place, USUAL_MODE)?.write(bytes)?.take_name(place);
        }
        (file, _) => file?,
    };
    let old = Status::of_open(&file)?;
    if !old.is_file() {
        return write_all(file.descriptor(), &mut bytes);
    }
    let _hold = hold();
    if let Some(place) = place.filter(|_| old.links == 1 && !has_attributes(&file))
        && let Ok(replacement) = Replacement::like(&place, &old)
        // A file that is mounted on its own keeps its name.
        && replacement.write(bytes)?.take_name(&place).is_ok()
    {
        return Ok(());
    }
    overwrite(path, file, old.size, bytes)
}

pub fn append(path: &CStr, bytes: &[u8]) -> Answer<()> {
    output::flush();
    if let Destination::Stream(descriptor) = Destination::of(path)? {
        return write_stream(descriptor, bytes);
    }
    let file = File::open_with(path, libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND, USUAL_MODE)?;
    let (old, mut rest) = (Status::of_open(&file)?, bytes);
    if !old.is_file() {
        return write_all(file.descriptor(), &mut rest);
    }
    let _hold = hold();
    if let Err(refusal) = write_all(file.descriptor(), &mut rest) {
        // What another process has appended meanwhile must stay.
        if Status::of_open(&file).is_ok_and(|now| now.size == old.size + (bytes.len() - rest.len()) as u64) {
            _ = truncate(&file, old.size);
        }
        return Err(refusal);
    }
    file.close()
}

fn hold() -> Hold {
    signals::watch();
    Hold::new()
}

fn write_stream(descriptor: c_int, mut bytes: &[u8]) -> Answer<()> {
    let _in_order = output::flushed();
    write_all(descriptor, &mut bytes)
}

/// Where a path leads, through any symbolic links.
enum Destination {
    /// Stdout or stderr. Opening one anew would write over what has been printed to a file.
    Stream(c_int),
    /// An open descriptor or a setting, whose name is not a directory's to change.
    Kernel,
    /// A name in a directory, which may be free.
    Named(CString),
}

impl Destination {
    fn of(path: &CStr) -> Answer<Self> {
        let mut place = CString::from(path);
        for _ in 0..LINK_LIMIT {
            match place.to_bytes() {
                b"/dev/stdout" | b"/dev/fd/1" | b"/proc/self/fd/1" => return Ok(Self::Stream(libc::STDOUT_FILENO)),
                b"/dev/stderr" | b"/dev/fd/2" | b"/proc/self/fd/2" => return Ok(Self::Stream(libc::STDERR_FILENO)),
                name if name.starts_with(b"/dev/fd/") || name.starts_with(b"/proc/") => return Ok(Self::Kernel),
                _ => {}
            }
            place = match files::read_link(&place).as_deref() {
                Ok(absolute @ [b'/', ..]) => c_string(absolute.into())?,
                Ok(relative) => sibling(&place, relative)?,
                Err(_) => return Ok(Self::Named(place)),
            };
        }
        Err(Refusal(libc::ELOOP))
    }
}

fn sibling(path: &CStr, name: &[u8]) -> Answer<CString> {
    let path = path.to_bytes();
    let directory = &path[..path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1)];
    c_string([directory, name].concat())
}

/// Extended attributes, which is also where Linux keeps access lists.
fn has_attributes(file: &File) -> bool {
    // SAFETY: with no room, the call only gives a size.
    let size = unsafe {
        cfg_select! {
            target_os = "macos" => { libc::flistxattr(file.descriptor(), null_mut(), 0, 0) }
            _ => { libc::flistxattr(file.descriptor(), null_mut(), 0) }
        }
    };
    size > 0
}

/// A new file that is to take another's name.
struct Replacement {
    file: File,
    name: TemporaryName,
}

impl Replacement {
    fn beside(place: &CStr, mode: c_int) -> Answer<Self> {
        loop {
            let mut digits = itoa::Buffer::new();
            let path = sibling(place, &[b".pit-", digits.format(monotonic_nanoseconds()).as_bytes()].concat())?;
            match File::open_with(&path, libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL, mode) {
                Err(Refusal(libc::EEXIST)) => {}
                file => return Ok(Self { file: file?, name: TemporaryName(Some(path)) }),
            }
        }
    }

    /// One with the old file's owner and mode.
    fn like(place: &CStr, old: &Status) -> Answer<Self> {
        let new = Self::beside(place, PRIVATE_MODE)?;
        let (descriptor, (user, group)) = (new.file.descriptor(), old.owner);
        // SAFETY: the descriptor is open.
        checked(|| unsafe { libc::fchown(descriptor, user, group) })?;
        // SAFETY: as above.
        checked(|| unsafe { libc::fchmod(descriptor, old.permissions()) })?;
        Ok(new)
    }

    fn write(self, mut bytes: &[u8]) -> Answer<TemporaryName> {
        write_all(self.file.descriptor(), &mut bytes)?;
        self.file.close().map(|()| self.name)
    }
}

/// The file is removed when this is dropped, unless it has taken another name.
struct TemporaryName(Option<CString>);

impl TemporaryName {
    fn take_name(mut self, place: &CStr) -> Answer<()> {
        self.0.iter().try_for_each(|path| files::rename(path, place))?;
        self.0 = None;
        Ok(())
    }
}

impl Drop for TemporaryName {
    fn drop(&mut self) {
        self.0.iter().for_each(|path| _ = files::remove_file(path));
    }
}

/// Writes over a file from its start. It is shortened only afterwards, so that putting it back needs no new room.
fn overwrite(path: &CStr, file: File, old_size: u64, bytes: &[u8]) -> Answer<()> {
    let (mut old, mut rest) = (Vec::new(), bytes);
    if let Ok(reading) = File::open(path) {
        let covered = bytes.len().min(old_size as usize);
        while old.len() < covered && reading.read_more(&mut old).is_ok_and(|count| count > 0) {}
    }
    if let Err(refusal) = write_all(file.descriptor(), &mut rest) {
        old.truncate(bytes.len() - rest.len());
        _ = truncate(&file, old_size);
        _ = file.seek(0, libc::SEEK_SET);
        _ = write_all(file.descriptor(), &mut &old[..]);
        return Err(refusal);
    }
    if old_size > bytes.len() as u64 {
        truncate(&file, bytes.len() as u64)?;
    }
    file.close()
}

fn truncate(file: &File, size: u64) -> Answer<()> {
    // SAFETY: the descriptor is open.
    checked(|| unsafe { libc::ftruncate(file.descriptor(), size as libc::off_t) }).map(drop)
}
