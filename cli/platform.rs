//! What `--target` may name.

use std::fmt;
use std::str::FromStr;

use pit_image::Target;

const UNIVERSAL: &str = "universal-apple-darwin";

/// The systems that one executable file runs on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    One(Target),
    /// Both kinds of Mac, with an image for each.
    Universal,
}

impl Default for Platform {
    fn default() -> Self {
        Self::One(pit_linker::native_target())
    }
}

impl Platform {
    /// In the order of their images in the file, which is that of Apple's tools.
    pub fn targets(self) -> Vec<Target> {
        match self {
            Self::One(target) => vec![target],
            Self::Universal => vec![Target::X86_64_DARWIN, Target::AARCH64_DARWIN],
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if let Self::One(target) = self { target.triple() } else { UNIVERSAL })
    }
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(triple: &str) -> Result<Self, String> {
        match triple {
            UNIVERSAL => Ok(Self::Universal),
            _ => triple.parse().map(Self::One).map_err(|unknown| format!("{unknown}, {UNIVERSAL}")),
        }
    }
}

/// Parses the `--target` of a command that reports on an image.
pub fn one_target(triple: &str) -> Result<Target, String> {
    match triple.parse()? {
        Platform::One(target) => Ok(target),
        Platform::Universal => {
            Err(format!("a report is about one image, so name {} or {}", Target::AARCH64_DARWIN, Target::X86_64_DARWIN))
        }
    }
}
