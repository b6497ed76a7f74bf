//! Which profiles guide a release build: those of the flags, or else the manifest's.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pit_graph::Graph;
use pit_linker::{Options, Profile};

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct GuidanceArgs {
    /// Optimize for the runs that `pit profile --save` counted; if repeated, for them all [default: the manifest's]
    #[arg(long = "profile", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Ignore the manifest's profile
    #[arg(long, conflicts_with = "files")]
    pub no_profile: bool,
}

impl GuidanceArgs {
    pub fn is_given(&self) -> bool {
        self.no_profile || !self.files.is_empty()
    }

    pub fn paths<'both>(&'both self, graph: &'both Graph, release: bool) -> Result<&'both [PathBuf], Failure> {
        if !release && !self.files.is_empty() {
            return Err(Failure::Message("a profile guides only a release build, so --profile needs --release".into()));
        }
        Ok(if self.is_given() || !release { &self.files } else { &graph.packages().root().profiles })
    }

    /// The options, with the sum of the profiles.
    pub fn guide(&self, graph: &Graph, options: Options) -> Result<Options, Failure> {
        let mut profile = None::<Profile>;
        for path in self.paths(graph, options.release)? {
            profile.get_or_insert_default().merge(read_profile(path)?);
        }
        Ok(Options { profile: profile.map(Arc::new), ..options })
    }
}

pub fn read_profile(path: &Path) -> Result<Profile, Failure> {
    let json = std::fs::read(path).map_err(|cause| Failure::at("read the profile", path, cause))?;
    Profile::parse(&json).map_err(|cause| Failure::at("use the profile", path, cause))
}

/// Makes the paths of `--profile` in a command line absolute, for a child that starts in another directory.
pub fn anchor_paths(words: &mut [OsString]) {
    let anchored = |path: &OsStr| std::path::absolute(path).map_or_else(|_| path.into(), OsString::from);
    let mut follows_flag = false;
    for word in words {
        if let Some(path) = word.as_bytes().strip_prefix(b"--profile=") {
            *word = OsString::from_iter(["--profile=".into(), anchored(OsStr::from_bytes(path))]);
        } else if follows_flag {
            *word = anchored(word);
        }
        follows_flag = word == "--profile";
    }
}
