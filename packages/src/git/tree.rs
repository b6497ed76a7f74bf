//! The regular files of a commit: listing them, hashing them and writing them out.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use super::program::Git;
use crate::hash::FilesHash;

/// The most files in one commit, and the most bytes. A small repository can describe a vast tree.
const FILE_LIMIT: usize = 200_000;
const SIZE_LIMIT: u64 = 2 << 30;

pub struct Tree<'git> {
    git: &'git Git,
    /// Sorted by path.
    blobs: Vec<Blob>,
}

struct Blob {
    path: PathBuf,
    object: String,
    size: u64,
}

impl<'git> Tree<'git> {
    pub fn of(git: &'git Git, commit: &str) -> io::Result<Self> {
        Ok(Self { git, blobs: git.stream(&["ls-tree", "-r", "-z", "--long", "--full-tree", commit], "", list)? })
    }

    pub fn hash(&self) -> io::Result<String> {
        let mut hash = FilesHash::default();
        self.read_each(|blob, bytes| hash.add(&blob.path, blob.size, bytes))?;
        Ok(hash.finish())
    }

    /// `root` must be empty.
    pub fn write(&self, root: &Path) -> io::Result<()> {
        let mut writer = Writer { root, made: FxHashSet::default() };
        self.read_each(|blob, bytes| writer.write(&blob.path, bytes))
    }

    /// Each object comes as a line that describes it, its bytes, and a line break.
    fn read_each(&self, mut visit: impl FnMut(&Blob, &mut dyn Read) -> io::Result<()>) -> io::Result<()> {
        let requests: String = self.blobs.iter().flat_map(|blob| [&blob.object, "\n"]).collect();
        self.git.stream(&["cat-file", "--batch"], &requests, |objects| {
            self.blobs.iter().try_for_each(|blob| {
                let mut heading = String::new();
                objects.read_line(&mut heading)?;
                if heading != format!("{} blob {}\n", blob.object, blob.size) {
                    return Err(damaged());
                }
                let mut bytes = (&mut *objects).take(blob.size);
                visit(blob, &mut bytes)?;
                io::copy(&mut bytes, &mut io::sink())?;
                objects.read_exact(&mut [0])
            })
        })
    }
}

fn damaged() -> io::Error {
    io::Error::other("the repository is damaged")
}

/// Each entry is `MODE TYPE OBJECT SIZE`, a tab and a path.
fn list(entries: &mut dyn BufRead) -> io::Result<Vec<Blob>> {
    let (mut blobs, mut total) = (Vec::new(), 0u64);
    for (index, entry) in entries.split(0).enumerate() {
        let entry = entry?;
        let (description, path) = entry.split_at(entry.iter().position(|&byte| byte == b'\t').ok_or_else(damaged)?);
        let path = Path::new(OsStr::from_bytes(&path[1..]));
        let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        if !path.components().all(is_plain) {
            return Err(io::Error::other(format!("it holds the forbidden path `{}`", path.display())));
        }
        if index >= FILE_LIMIT {
            return Err(io::Error::other(format!("it holds more than {FILE_LIMIT} files")));
        }
        let description = String::from_utf8_lossy(description);
        let ["100644" | "100755", "blob", object, size] = description.split_whitespace().collect::<Vec<_>>()[..] else {
            continue;
        };
        let size = size.parse().map_err(|_| damaged())?;
        total = total.saturating_add(size);
        if total > SIZE_LIMIT {
            return Err(io::Error::other(format!("it holds more than {} GiB", SIZE_LIMIT >> 30)));
        }
        blobs.push(Blob { path: path.to_owned(), object: object.to_owned(), size });
    }
    blobs.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(blobs)
}

/// Makes each file and directory anew. So it notices when the disk takes two names for one, where it would otherwise
/// merge `Lib/` with `lib/`.
struct Writer<'root> {
    root: &'root Path,
    made: FxHashSet<PathBuf>,
}

impl Writer<'_> {
    fn write(&mut self, path: &Path, bytes: &mut dyn Read) -> io::Result<()> {
        let is_missing = |directory: &&Path| *directory != Path::new("") && !self.made.contains(*directory);
        let missing: Vec<_> = path.ancestors().skip(1).take_while(is_missing).collect();
        missing.into_iter().rev().try_for_each(|directory| self.make(directory, fs::create_dir))?;
        io::copy(bytes, &mut self.make(path, File::create_new)?).map(drop)
    }

    fn make<Made>(&mut self, path: &Path, create: fn(PathBuf) -> io::Result<Made>) -> io::Result<Made> {
        let made = create(self.root.join(path)).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => self.clash(path),
            _ => io::Error::other(format!("its `{}` cannot be written: {error}", path.display())),
        })?;
        self.made.insert(path.to_owned());
        Ok(made)
    }

    fn clash(&self, path: &Path) -> io::Error {
        let folded = |path: &Path| path.to_string_lossy().to_lowercase();
        let twin = self.made.iter().find(|other| folded(other) == folded(path));
        let twin = twin.map_or("another name".to_owned(), |twin| format!("`{}`", twin.display()));
        io::Error::other(format!(
            "it holds `{}` and {twin}, which are one name on the shop's disk; set PIT_SHOP to a disk that tells case apart",
            path.display()
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_cannot_name_a_place_outside_its_checkout() {
        let count = |path: &str, size: u64| {
            let listed = list(&mut format!("100644 blob 0 {size:7}\t{path}\0").as_bytes());
            listed.map(|blobs| blobs.len()).map_err(|error| error.to_string())
        };
        for path in ["../escaped.cm", "a/../../escaped.cm", "/srv/escaped.cm", "a/.GIT/config"] {
            assert_eq!(count(path, 2), Err(format!("it holds the forbidden path `{path}`")));
        }
        assert_eq!(count("vast.cm", SIZE_LIMIT + 1), Err("it holds more than 2 GiB".into()));
        assert_eq!(count("a/b.cm", 2), Ok(1));
    }

    /// On a disk that tells case apart, a link stands in for the second spelling.
    #[test]
    fn names_that_the_disk_takes_for_one_are_refused() {
        for (first, second, [name, twin]) in
            [("Lib/a.cm", "lib/b.cm", ["Lib", "lib"]), ("README", "ReadMe", ["README", "ReadMe"])]
        {
            let root = tempfile::tempdir().unwrap();
            let mut writer = Writer { root: root.path(), made: FxHashSet::default() };
            writer.write(first.as_ref(), &mut &b"first"[..]).unwrap();
            _ = std::os::unix::fs::symlink(name, root.path().join(twin));
            let message = writer.write(second.as_ref(), &mut &b"second"[..]).unwrap_err().to_string();
            assert!(message.starts_with(&format!("it holds `{twin}` and `{name}`")), "{message}");
            assert_eq!(fs::read(root.path().join(first)).unwrap(), b"first");
        }
    }
}
