//! The one way in which `pit` writes a file.
//!
//! The bytes go to a new file beside the old, which is then renamed over it. So a failure leaves the old file as it
//! was, a reader sees one or the other whole, a running program keeps its pages, and macOS does not hold an old
//! signature against a new executable.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use tempfile::{TempDir, TempPath};

use crate::signals::{Claim, Litter};
use crate::stream::Blocking;

/// Starts the name of a file that is still being written.
pub const TEMPORARY_PREFIX: &str = ".pit-";
/// The most symbolic links in a row, as in Linux.
const LINK_LIMIT: usize = 40;
/// Where a process finds its own open files by number.
const DESCRIPTOR_DIRECTORIES: [&str; 2] = ["/dev/fd", "/proc/self/fd"];
const BUFFER_SIZE: usize = 1 << 18;
/// How many threads wait for the disk at once, so that their requests are merged.
const WAITERS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// It cannot be made again, as a manifest cannot, so it is on the disk before the old one goes.
    Source,
    Output,
    Executable,
    /// It is executable, and takes nothing from what was in its place, not even a link.
    CacheEntry,
}

/// Writes the parts end to end. A file is replaced whole or not at all, and keeps its permissions. A symbolic link
/// stays, and what it leads to is written. So does a device, a pipe, or a name for an open file such as `/dev/stdout`.
pub fn write_file(path: &Path, kind: FileKind, parts: &[&[u8]]) -> io::Result<()> {
    let draft = Draft::write(path, kind, parts)?;
    draft.sync()?;
    draft.install()
}

/// Keeps out every other process that asks for this, until it is dropped. [`write_file`] replaces a file, so a lock on
/// the file itself would not hold.
pub fn lock_directory(directory: &Path) -> io::Result<File> {
    let open = File::open(directory)?;
    open.lock().map(|()| open)
}

/// The first half of [`write_file`]: new contents that are not yet in their place. Dropping it leaves the old file.
#[must_use]
pub struct Draft(Option<Replacement>);

/// A device, a pipe or an open file has none, since it is written at once.
struct Replacement {
    temporary: TempPath,
    target: PathBuf,
    kind: FileKind,
    _claim: Claim,
}

impl Draft {
    pub fn write(path: &Path, kind: FileKind, parts: &[&[u8]]) -> io::Result<Self> {
        let beside = |target, old| Replacement::write(target, old, kind, parts).map(Some);
        if kind == FileKind::CacheEntry {
            return beside(path.to_owned(), None).map(Self);
        }
        let target = destination(path)?;
        if let Some(open_file) = open_file_named(&target) {
            return write_parts(Blocking(open_file), parts).map(|()| Self(None));
        }
        let replacement = match fs::metadata(path) {
            Ok(old) if old.is_file() => beside(target, Some(old)),
            Ok(_) => write_parts(File::options().write(true).open(path)?, parts).map(|()| None),
            Err(error) if error.kind() == io::ErrorKind::NotFound => beside(target, None),
            Err(error) => Err(error),
        };
        replacement.map(Self)
    }

    /// Puts each in its place, and gives their outcomes in order. If it fails as a whole, it has changed nothing.
    ///
    /// Syncing a new file also writes its directory and its neighbours' inodes, which each creation or renaming makes
    /// dirty again. So all are synced before any is renamed, and those blocks are written once. One `syncfs` would be a
    /// little quicker on an idle disk, but would also wait for all that other programs have written.
    pub fn install_all(drafts: Vec<Self>) -> io::Result<Vec<io::Result<()>>> {
        let waiters = ThreadPoolBuilder::new().num_threads(drafts.len().clamp(1, WAITERS));
        Ok(waiters.build().map_err(io::Error::other)?.install(|| {
            let synced: Vec<_> = drafts.into_par_iter().map(|draft| draft.sync().map(|()| draft)).collect();
            synced.into_par_iter().map(|draft| draft?.install()).collect()
        }))
    }

    /// The file is opened again, since there may be more drafts than a process may have open files.
    fn sync(&self) -> io::Result<()> {
        match &self.0 {
            Some(Replacement { temporary, kind: FileKind::Source, .. }) => File::open(temporary)?.sync_all(),
            _ => Ok(()),
        }
    }

    fn install(self) -> io::Result<()> {
        self.0.map_or(Ok(()), |replacement| Ok(replacement.temporary.persist(replacement.target)?))
    }
}

/// The file that a write to `path` would make or replace, with no symbolic link in its path.
pub fn destination(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..LINK_LIMIT {
        let name = path.file_name().filter(|_| !path.as_os_str().as_encoded_bytes().ends_with(b"/"));
        let (directory, name) = path.parent().zip(name).ok_or(io::ErrorKind::IsADirectory)?;
        let directory = directory.canonicalize()?;
        path = directory.join(name);
        match fs::read_link(&path) {
            Ok(target) if open_file_named(&path).is_none() => path = directory.join(target),
            _ => return Ok(path),
        }
    }
    Err(rustix::io::Errno::LOOP.into())
}

/// Opening such a name again would lose the file's position, and so overwrite what `>>` meant to keep.
fn open_file_named(path: &Path) -> Option<BorrowedFd<'static>> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let mut directories = DESCRIPTOR_DIRECTORIES.iter().flat_map(fs::canonicalize);
    let is_open = directories.any(|directory| path.parent() == Some(&directory)) && path.symlink_metadata().is_ok();
    // SAFETY: the system lists it as open, and `pit` closes no descriptor that it inherited.
    is_open.then(|| unsafe { BorrowedFd::borrow_raw(number) })
}

impl Replacement {
    fn write(target: PathBuf, old: Option<Metadata>, kind: FileKind, parts: &[&[u8]]) -> io::Result<Self> {
        let directory = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        // The umask narrows a new file's mode. One that stands in for another is private until it has that one's.
        let mode = match (&old, kind) {
            (Some(_), _) => 0o600,
            (None, FileKind::Source | FileKind::Output) => 0o666,
            (None, FileKind::Executable | FileKind::CacheEntry) => 0o777,
        };
        let create = |path: &Path| File::options().write(true).create_new(true).mode(mode).open(path);
        let (temporary, claim) = Claim::on(|| {
            let temporary = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(directory, create)?;
            let litter = Litter::File(temporary.path().to_owned());
            Ok((temporary, litter))
        })?;
        let (file, temporary) = temporary.into_parts();
        if let Some(old) = old {
            inherit(&file, &old, kind)?;
        }
        allocate(&file, parts.iter().map(|part| part.len() as u64).sum());
        write_parts(&file, parts)?;
        close(file)?;
        Ok(Self { temporary, target, kind, _claim: claim })
    }
}

/// A network file system may report a full disk only now, and dropping a `File` would ignore that.
fn close(file: File) -> io::Result<()> {
    // SAFETY: the file gives up its descriptor, so nothing else uses or closes it.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn inherit(file: &File, old: &Metadata, kind: FileKind) -> io::Result<()> {
    // Only root may give a file away, and others only to a group that they are in.
    _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    let mut mode = old.mode() & 0o777;
    if kind == FileKind::Executable && mode & 0o100 == 0 {
        // Whoever may read it may run it.
        mode |= 0o100 | (mode & 0o044) >> 2;
    }
    match file.set_permissions(Permissions::from_mode(mode)) {
        // A file system with no modes, such as FAT, refuses; its files all have the same one.
        Err(_) if file.metadata()?.mode() == old.mode() => Ok(()),
        outcome => outcome,
    }
}

/// Gives a new file its room at once. Otherwise ext4 starts to write it out when it is renamed over another, and waits.
fn allocate(file: &File, size: u64) {
    // It only saves time, and a write reports any lack of room.
    _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, size);
}

fn write_parts(sink: impl Write, parts: &[&[u8]]) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(BUFFER_SIZE, sink);
    parts.iter().try_for_each(|part| writer.write_all(part))?;
    writer.flush()
}

/// A temporary directory, which is removed when this is dropped or a signal ends `pit`.
pub struct ScratchDirectory {
    directory: TempDir,
    _claim: Claim,
}

impl ScratchDirectory {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        let (directory, claim) = Claim::on(|| {
            let directory = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempdir_in(parent)?;
            let litter = Litter::Directory(directory.path().to_owned());
            Ok((directory, litter))
        })?;
        Ok(Self { directory, _claim: claim })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn the_file_is_replaced_and_not_its_contents() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("program");
        write_file(&path, FileKind::Executable, &[b"first"]).unwrap();
        assert_ne!(path.metadata().unwrap().mode() & 0o100, 0);
        let mut running = File::open(&path).unwrap();
        write_file(&path, FileKind::Executable, &[b"sec", b"ond"]).unwrap();

        let mut seen = Vec::new();
        running.read_to_end(&mut seen).unwrap();
        assert_eq!((seen, fs::read(&path).unwrap()), (b"first".into(), b"second".into()));
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }

    #[test]
    fn a_mode_is_kept_but_an_executable_can_be_run() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        fs::write(&path, "").unwrap();
        for (kind, before, after) in [
            (FileKind::Source, 0o600, 0o600),
            (FileKind::Output, 0o666, 0o666),
            (FileKind::Executable, 0o744, 0o744),
            (FileKind::Executable, 0o640, 0o750),
            (FileKind::Executable, 0o4755, 0o755),
        ] {
            fs::set_permissions(&path, Permissions::from_mode(before)).unwrap();
            write_file(&path, kind, &[b"new"]).unwrap();
            assert_eq!(path.metadata().unwrap().mode() & 0o7777, after, "{before:o}");
        }
    }

    #[test]
    fn links_are_written_through_even_to_nothing() {
        let directory = tempfile::tempdir().unwrap();
        let path = |name| directory.path().join(name);
        fs::create_dir(path("below")).unwrap();
        symlink("below/second", path("first")).unwrap();
        symlink("../real", path("below/second")).unwrap();
        for text in ["made", "replaced"] {
            write_file(&path("first"), FileKind::Output, &[text.as_bytes()]).unwrap();
            assert_eq!(fs::read_to_string(path("real")).unwrap(), text);
        }
        symlink("ring", path("ring")).unwrap();
        assert!(write_file(&path("ring"), FileKind::Output, &[]).is_err());
        assert!(["first", "below/second", "ring"].into_iter().all(|name| path(name).is_symlink()));
    }

    #[test]
    fn an_open_file_is_written_where_it_stands() {
        let directory = tempfile::tempdir().unwrap();
        let [log, link] = ["log", "link"].map(|name| directory.path().join(name));
        let mut file = File::create(&log).unwrap();
        symlink(format!("/dev/fd/{}", file.as_raw_fd()), &link).unwrap();
        file.write_all(b"before, ").unwrap();
        write_file(&link, FileKind::Output, &[b"during, "]).unwrap();
        file.write_all(b"after").unwrap();
        assert_eq!(fs::read_to_string(log).unwrap(), "before, during, after");
    }

    #[test]
    fn drafts_change_nothing_until_installed_and_fail_one_by_one() {
        let directory = tempfile::tempdir().unwrap();
        let paths = ["first", "second", "third"].map(|name| directory.path().join(name));
        paths.iter().for_each(|path| fs::write(path, "old").unwrap());
        let write = || paths.iter().map(|path| Draft::write(path, FileKind::Source, &[b"new"]).unwrap()).collect();
        let contents = || paths.each_ref().map(|path| fs::read_to_string(path).unwrap());
        drop::<Vec<_>>(write());
        let drafts: Vec<Draft> = write();
        assert_eq!(contents(), ["old"; 3]);

        fs::remove_file(&drafts[1].0.as_ref().unwrap().temporary).unwrap();
        let outcomes = Draft::install_all(drafts).unwrap();
        assert_eq!(outcomes.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true]);
        assert_eq!(contents(), ["new", "old", "new"]);
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 3);
    }

    #[test]
    fn a_failure_leaves_nothing_behind() {
        let directory = tempfile::tempdir().unwrap();
        fs::create_dir(directory.path().join("occupied")).unwrap();
        for name in ["occupied", "missing/program", "missing/"] {
            let error = write_file(&directory.path().join(name), FileKind::Output, &[b"image"]).unwrap_err();
            assert!(!error.to_string().contains(TEMPORARY_PREFIX), "{error}");
            assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
        }
    }
}
