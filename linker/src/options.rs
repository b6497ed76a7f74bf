//! What a link can be asked for.

use std::path::PathBuf;
use std::sync::Arc;

use pit_image::Target;
use pit_optimize::Pass as Rewrite;
use pit_profile::{Counters, Profile};

/// An optimization that can be turned off.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pass {
    Inline,
    Clone,
    Unbox,
    Rewrite(Rewrite),
}

impl Pass {
    /// Each, with what `--disable` calls it.
    pub const NAMES: [(&str, Self); 3 + Rewrite::ALL.len()] = {
        let mut names = [("inline", Self::Inline); 3 + Rewrite::ALL.len()];
        (names[1], names[2]) = (("clone", Self::Clone), ("unbox", Self::Unbox));
        let mut index = 0;
        while index < Rewrite::ALL.len() {
            names[3 + index] = (Rewrite::ALL[index].name(), Self::Rewrite(Rewrite::ALL[index]));
            index += 1;
        }
        names
    };
}

/// Its `Debug` form is part of the cache's keys, so it must show all that shapes an image.
#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    pub release: bool,
    /// The image tests every fact as it runs.
    pub check_facts: bool,
    /// Check the IR after every pass, and have Cranelift check its own.
    pub verify: bool,
    /// Interpret the IR before and after every pass, and compare.
    pub check_passes: bool,
    pub disabled: Vec<Pass>,
    /// How many optional rewrites to make.
    pub fuel: Option<u64>,
    /// The runs to optimize a release build for.
    pub profile: Option<Arc<Profile>>,
    pub purpose: Purpose,
}

/// What a link is for.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub enum Purpose {
    #[default]
    Run,
    /// The same image, but the link also knows which operation each piece of machine code comes from.
    Audit,
    /// As for an audit, and the image samples itself as `pit_abi::profile` says.
    Profile,
    /// The image counts what it does, as `pit_abi::training` says.
    Training,
    /// As for an audit, and there is DWARF, in the image or beside it, that names these files, one for each module.
    Debug(Vec<PathBuf>),
}

impl Options {
    pub fn new(target: Target, release: bool) -> Self {
        let (disabled, profile, purpose) = Default::default();
        Self {
            target,
            release,
            check_facts: false,
            verify: false,
            check_passes: false,
            disabled,
            fuel: None,
            profile,
            purpose,
        }
    }

    pub(crate) fn for_analysis(&self) -> pit_facts::Options {
        let [inline, clone, unbox] =
            [Pass::Inline, Pass::Clone, Pass::Unbox].map(|pass| self.release && !self.disabled.contains(&pass));
        pit_facts::Options { whole_program: self.release, inline, clone, unbox, keep_variables: !self.release }
    }

    pub(crate) fn for_optimizer(&self, counters: Option<Arc<Counters>>) -> pit_optimize::Options {
        let rewrite = |&pass: &Pass| if let Pass::Rewrite(rewrite) = pass { Some(rewrite) } else { None };
        pit_optimize::Options {
            optimize: self.release,
            check_facts: self.check_facts,
            disabled: self.disabled.iter().filter_map(rewrite).collect(),
            verify: self.verify,
            compare: self.check_passes,
            fuel: self.fuel.map(Into::into),
            counters,
        }
    }
}
