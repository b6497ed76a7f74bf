//! Repositories in the shop, by way of the `git` program.
//!
//! Git only ever fills a bare repository and reads objects out of it, and is only ever given an object's own name. The
//! files of a commit are written here, so no hook, filter, attribute, submodule or symbolic link of a package has any
//! effect.

mod program;
mod refs;
mod tree;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use pit_system::{FileKind, write_file};

use self::program::Git;
use self::refs::{DEFAULT_BRANCH, Refs};
use self::tree::Tree;
use crate::locator::Repository;
use crate::lock::is_hexadecimal;

/// The fewest digits that name a commit. With fewer, a missing tag such as `2024` would often start one.
const SHORTEST_COMMIT: usize = 7;
/// Holds a ref for each object that has been fetched, named after the object.
const KEPT: &str = "refs/kept";
/// The file in a mirror that lists the repository's refs, as of the last fetch.
const REFS_FILE: &str = "remote-refs";

/// Where the files of a commit are, once they are there. Two addresses of one commit share them.
pub fn checkout_path(shop: &Path, repository: &Repository, commit: &str) -> PathBuf {
    shop.join("packages").join(commit).join(repository.name())
}

/// The shop's copy of a repository, which this process has to itself until it is dropped.
pub struct Mirror<'repository> {
    repository: &'repository Repository,
    name: String,
    git: Git,
    /// It is not empty during a fetch, and so stays if the process is killed.
    lock: File,
}

impl<'repository> Mirror<'repository> {
    pub fn open(shop: &Path, repository: &'repository Repository) -> io::Result<Self> {
        let name = format!("{}-{}", repository.name(), &blake3::hash(repository.url.as_bytes()).to_hex()[..32]);
        let directory = shop.join("git").join(&name);
        fs::create_dir_all(shop.join("git"))?;
        let lock = File::options().create(true).append(true).open(directory.with_extension("lock"))?;
        lock.lock()?;
        // A git that was killed leaves locks of its own behind, which would stop every later fetch.
        if lock.metadata()?.len() > 0 {
            remove_directory(&directory)?;
            lock.set_len(0)?;
        }
        Ok(Self { repository, name, git: Git { directory }, lock })
    }

    /// The commit that is pinned, or else that the locator names, if it has been fetched.
    pub fn commit(&self, pinned: Option<&str>) -> io::Result<Option<String>> {
        if !self.git.directory.exists() {
            return Ok(None);
        }
        if let Some(pinned) = pinned {
            return Ok(self.commits_of(pinned)?.take(pinned));
        }
        let refs = Refs(fs::read_to_string(self.git.directory.join(REFS_FILE)).unwrap_or_default());
        let mut commits = match (refs.find(self.revision()), self.revision_as_digits()) {
            (Some(object), _) => self.commits_of(object)?,
            (None, Some(digits)) => {
                self.commits_of(&self.git.run(&["rev-parse", &format!("--disambiguate={digits}")], "")?)?
            }
            (None, None) => BTreeSet::new(),
        };
        if commits.len() > 1 {
            return Err(io::Error::other(format!("`{}` starts several commits; give more digits", self.revision())));
        }
        Ok(commits.pop_first())
    }

    /// Brings the mirror up to date, and gives its [commit](Self::commit).
    pub fn fetch(&self, pinned: Option<&str>) -> io::Result<String> {
        let refs = Refs(self.git.run(&["ls-remote", "--", &self.repository.url], "")?);
        self.lock.set_len(1)?;
        let commit = self.fetch_from(&refs, pinned);
        self.lock.set_len(0)?;
        commit
    }

    fn fetch_from(&self, refs: &Refs, pinned: Option<&str>) -> io::Result<String> {
        let length = refs.digits().ok_or_else(|| io::Error::other("the repository is empty"))?;
        self.initialize(if length == 64 { "sha256" } else { "sha1" })?;
        let named = refs.find(self.revision());
        self.keep(refs.branches_and_tags().chain(named))?;
        write_file(&self.git.directory.join(REFS_FILE), FileKind::Output, &[refs.0.as_bytes()])?;

        // No branch or tag reaches a pull request's commit. Most servers give it if asked; the rest, with its ref.
        let digits = pinned.map(str::to_owned).or_else(|| self.revision_as_digits().filter(|_| named.is_none()));
        let (mut commit, mut refusal) = (self.commit(pinned)?, None);
        if let Some(whole) = digits.as_deref().filter(|digits| commit.is_none() && digits.len() == length) {
            refusal = self.keep([whole]).err();
            commit = self.commit(pinned)?;
        }
        if commit.is_none() && digits.is_some() {
            self.keep(refs.objects())?;
            commit = self.commit(pinned)?;
        }
        commit.ok_or_else(|| self.absence(pinned, refusal))
    }

    fn absence(&self, pinned: Option<&str>, refusal: Option<io::Error>) -> io::Error {
        let Some(wanted) = pinned.or(self.repository.revision.as_deref()) else {
            return io::Error::other("the repository has no default branch; name a branch after `#`");
        };
        let note = match refusal {
            Some(refusal) => format!("; {refusal}"),
            None if wanted.len() < SHORTEST_COMMIT && is_hexadecimal(wanted) => {
                format!("; a commit needs at least {SHORTEST_COMMIT} digits")
            }
            None => String::new(),
        };
        io::Error::other(format!("the repository has no tag, branch or commit `{wanted}`{note}"))
    }

    /// Gives the hash of a commit's files. If `target` is missing it writes them there, whole or not at all.
    pub fn check_out(&self, commit: &str, target: &Path) -> io::Result<String> {
        let tree = Tree::of(&self.git, commit)?;
        if !target.is_dir() {
            // The lock makes this name ours, and so whatever is there was left by a process that was killed.
            let staging = target.with_file_name(format!(".{}", self.name));
            remove_directory(&staging)?;
            fs::create_dir_all(&staging)?;
            let written = tree.write(&staging).and_then(|()| fs::rename(&staging, target));
            remove_directory(&staging)?;
            // Another process may have got there first, through another address.
            written.or_else(|error| if target.is_dir() { Ok(()) } else { Err(error) })?;
        }
        tree.hash()
    }

    fn revision(&self) -> &str {
        self.repository.revision.as_deref().unwrap_or(DEFAULT_BRANCH)
    }

    /// The locator's revision, if it could be the start of a commit.
    fn revision_as_digits(&self) -> Option<String> {
        Some(self.revision().to_lowercase()).filter(|digits| digits.len() >= SHORTEST_COMMIT && is_hexadecimal(digits))
    }

    /// The commits that the objects are, or that they tag. There is one object on each line.
    fn commits_of(&self, objects: &str) -> io::Result<BTreeSet<String>> {
        let requests: String = objects.lines().flat_map(|object| [object, "^{commit}\n"]).collect();
        let answers = self.git.run(&["cat-file", "--batch-check=%(objectname)"], &requests)?;
        Ok(answers.lines().filter(|answer| is_hexadecimal(answer)).map(str::to_owned).collect())
    }

    /// Makes the mirror, unless it exists and names its objects by the same hash function as the repository.
    fn initialize(&self, format: &str) -> io::Result<()> {
        if self.git.directory.exists() && self.git.run(&["rev-parse", "--show-object-format"], "")?.trim() == format {
            return Ok(());
        }
        remove_directory(&self.git.directory)?;
        self.git.run(&["init", "--quiet", "--bare", "--template=", &format!("--object-format={format}")], "").map(drop)
    }

    /// Fetches those of the objects that the mirror lacks, with their history.
    fn keep<'object>(&self, objects: impl IntoIterator<Item = &'object str>) -> io::Result<()> {
        let kept = self.git.run(&["for-each-ref", "--format=%(objectname)", KEPT], "")?;
        let kept: BTreeSet<_> = kept.lines().collect();
        let missing: BTreeSet<_> = objects.into_iter().filter(|object| !kept.contains(object)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let refspecs: String = missing.iter().map(|object| format!("+{object}:{KEPT}/{object}\n")).collect();
        let options = ["--quiet", "--no-prune", "--no-tags", "--no-recurse-submodules", "--update-shallow", "--stdin"];
        self.git.run(&[&["fetch"], &options[..], &["--", &self.repository.url]].concat(), &refspecs).map(drop)
    }
}

fn remove_directory(directory: &Path) -> io::Result<()> {
    if directory.exists() { fs::remove_dir_all(directory) } else { Ok(()) }
}
