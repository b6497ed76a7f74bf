//! Repositories in the shop, by way of the `git` program.
//!
//! Git only ever fills a bare repository and reads objects out of it. The files of a commit are written here, so no
//! hook, filter, attribute, submodule or symbolic link of a package has any effect.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use crate::locator::{Repository, SCHEMES};
use crate::lock::is_hexadecimal;

/// The most files in one commit, and the most bytes. A small repository can describe a vast tree.
const FILE_LIMIT: usize = 200_000;
const SIZE_LIMIT: u64 = 2 << 30;
const DEFAULT_BRANCH: &str = "refs/default";

/// Where the files of a commit are, once they are there. Two addresses of one commit share them.
pub fn checkout_path(shop: &Path, repository: &Repository, commit: &str) -> PathBuf {
    shop.join("packages").join(commit).join(repository.name())
}

/// The shop's copy of a repository, which this process has to itself until it is dropped.
pub struct Mirror<'repository> {
    repository: &'repository Repository,
    directory: PathBuf,
    /// It is not empty while the mirror is in use, and so stays if the process is killed.
    lock: File,
}

impl<'repository> Mirror<'repository> {
    pub fn open(shop: &Path, repository: &'repository Repository) -> io::Result<Self> {
        let name = format!("{}-{}", repository.name(), &blake3::hash(repository.url.as_bytes()).to_hex()[..32]);
        let directory = shop.join("git").join(name);
        fs::create_dir_all(shop.join("git"))?;
        let lock = File::options().create(true).append(true).open(directory.with_extension("lock"))?;
        lock.lock()?;
        // A git that was killed leaves locks of its own behind, which would stop every later fetch.
        if lock.metadata()?.len() > 0 && directory.exists() {
            fs::remove_dir_all(&directory)?;
        }
        lock.set_len(1)?;
        let mirror = Self { repository, directory, lock };
        run(mirror.git().args(["init", "--quiet", "--bare", "--template="]))?;
        Ok(mirror)
    }

    fn git(&self) -> Command {
        let mut command = Command::new("git");
        command.arg("--git-dir").arg(&self.directory);
        command.args(["-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
        command.env("GIT_ALLOW_PROTOCOL", SCHEMES.join(":")).stdin(Stdio::null());
        // When a git hook runs pit, these describe the user's own repository.
        for variable in
            ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_QUARANTINE_PATH"]
        {
            command.env_remove(variable);
        }
        command
    }

    pub fn fetch(&self) -> io::Result<()> {
        let mut command = self.git();
        command.args([
            "fetch",
            "--quiet",
            "--prune",
            "--no-tags",
            "--no-recurse-submodules",
            "--",
            &self.repository.url,
        ]);
        command.args(["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]);
        command.args(self.repository.revision.is_none().then(|| format!("+HEAD:{DEFAULT_BRANCH}")));
        run(&mut command).map(drop)
    }

    /// The commit that is pinned, or else that the locator names, if it has been fetched. A tag wins over a branch.
    pub fn commit(&self, pinned: Option<&str>) -> Option<String> {
        let names = match (pinned, &self.repository.revision) {
            (Some(commit), _) => vec![commit.to_owned()],
            (None, None) => vec![DEFAULT_BRANCH.to_owned()],
            (None, Some(revision)) => {
                let commit = Some(revision.to_lowercase()).filter(|commit| is_hexadecimal(commit));
                [format!("refs/tags/{revision}"), format!("refs/heads/{revision}")].into_iter().chain(commit).collect()
            }
        };
        names.iter().find_map(|name| {
            let output =
                run(self.git().args(["rev-parse", "--quiet", "--verify", &format!("{name}^{{commit}}")])).ok()?;
            Some(String::from_utf8_lossy(&output).trim().to_owned())
        })
    }

    /// Writes the regular files of a commit to `target`, which appears whole or not at all.
    pub fn check_out(&self, commit: &str, target: &Path) -> io::Result<()> {
        let parent = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(parent)?;
        let staging = tempfile::tempdir_in(parent)?;
        let files = staging.path().join("files");
        fs::create_dir(&files)?;
        self.stream(&["ls-tree", "-r", "-z", commit], |_, entries| {
            self.stream(&["cat-file", "--batch"], |requests, objects| write_files(entries, requests, objects, &files))
        })?;
        // Another process may have got there first, through another address.
        fs::rename(&files, target).or_else(|error| if target.is_dir() { Ok(()) } else { Err(error) })
    }

    fn stream(
        &self,
        arguments: &[&str],
        talk: impl FnOnce(&mut dyn Write, &mut dyn BufRead) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut child = self.git().args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = (child.stdin.take(), child.stdout.take());
        let talked = talk(&mut input.expect("it is piped"), &mut BufReader::new(output.expect("it is piped")));
        let succeeded = child.wait()?.success();
        talked?;
        if succeeded { Ok(()) } else { Err(io::Error::other(format!("`git {}` failed", arguments[0]))) }
    }
}

impl Drop for Mirror<'_> {
    fn drop(&mut self) {
        // If this fails, the next process only fetches afresh.
        _ = self.lock.set_len(0);
    }
}

fn run(command: &mut Command) -> io::Result<Vec<u8>> {
    let output =
        command.output().map_err(|error| io::Error::other(format!("the `git` program cannot be run: {error}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(format!("git says \"{}\"", complaint.lines().next().unwrap_or("nothing"))))
}

/// Each entry is `MODE TYPE OBJECT`, a tab and a path. Each object comes as `OBJECT TYPE SIZE` and its bytes, by lines.
fn write_files(
    entries: &mut dyn BufRead,
    requests: &mut dyn Write,
    objects: &mut dyn BufRead,
    root: &Path,
) -> io::Result<()> {
    let malformed = || io::Error::other("the repository is damaged");
    let mut total = 0u64;
    for (index, entry) in entries.split(0).enumerate() {
        let entry = entry?;
        let (description, path) = entry.split_at(entry.iter().position(|&byte| byte == b'\t').ok_or_else(malformed)?);
        let path = Path::new(OsStr::from_bytes(&path[1..]));
        let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        if !path.components().all(is_plain) {
            return Err(io::Error::other(format!("it holds the forbidden path `{}`", path.display())));
        }
        if index >= FILE_LIMIT {
            return Err(io::Error::other(format!("it holds more than {FILE_LIMIT} files")));
        }
        let Some(object) = [b"100644 blob ", b"100755 blob "].iter().find_map(|mode| description.strip_prefix(*mode))
        else {
            continue;
        };
        requests.write_all(&[object, b"\n"].concat())?;
        let mut heading = String::new();
        objects.read_line(&mut heading)?;
        let size: u64 = heading.split_whitespace().nth(2).and_then(|size| size.parse().ok()).ok_or_else(malformed)?;
        total = total.saturating_add(size);
        if total > SIZE_LIMIT {
            return Err(io::Error::other(format!("it holds more than {} GiB", SIZE_LIMIT >> 30)));
        }
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        io::copy(&mut (&mut *objects).take(size), &mut File::create_new(path)?)?;
        objects.read_exact(&mut [0])?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_cannot_name_a_place_outside_its_checkout() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().join("root");
        let write = |path: &str, size: u64| {
            let (entry, object) = (format!("100644 blob 0\t{path}\0"), format!("0 blob {size}\nhi\n"));
            write_files(&mut entry.as_bytes(), &mut io::sink(), &mut object.as_bytes(), &root)
                .map_err(|error| error.to_string())
        };
        let absolute = directory.path().join("escaped.cm");
        for path in ["../escaped.cm", "a/../../escaped.cm", absolute.to_str().unwrap(), "a/.GIT/config"] {
            assert_eq!(write(path, 2), Err(format!("it holds the forbidden path `{path}`")));
        }
        assert_eq!(write("vast.cm", SIZE_LIMIT + 1), Err("it holds more than 2 GiB".into()));
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
        assert_eq!((write("a/b.cm", 2), fs::read(root.join("a/b.cm")).unwrap()), (Ok(()), b"hi".to_vec()));
    }
}
