//! The machines that an image can be made for.

use std::fmt;
use std::str::FromStr;

/// A processor and an operating system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    pub arch: Arch,
    pub os: Os,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arch {
    Aarch64,
    X86_64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Os {
    Darwin,
    Linux,
}

impl Target {
    pub const AARCH64_DARWIN: Self = Self { arch: Arch::Aarch64, os: Os::Darwin };
    pub const X86_64_DARWIN: Self = Self { arch: Arch::X86_64, os: Os::Darwin };
    pub const AARCH64_LINUX: Self = Self { arch: Arch::Aarch64, os: Os::Linux };
    pub const X86_64_LINUX: Self = Self { arch: Arch::X86_64, os: Os::Linux };
    pub const ALL: [Self; 4] = [Self::AARCH64_DARWIN, Self::X86_64_DARWIN, Self::AARCH64_LINUX, Self::X86_64_LINUX];

    /// The machine that this program was built for.
    pub const fn host() -> Self {
        Self {
            arch: if cfg!(target_arch = "aarch64") { Arch::Aarch64 } else { Arch::X86_64 },
            os: if cfg!(target_os = "macos") { Os::Darwin } else { Os::Linux },
        }
    }

    pub const fn triple(self) -> &'static str {
        match (self.arch, self.os) {
            (Arch::Aarch64, Os::Darwin) => "aarch64-apple-darwin",
            (Arch::X86_64, Os::Darwin) => "x86_64-apple-darwin",
            (Arch::Aarch64, Os::Linux) => "aarch64-unknown-linux-gnu",
            (Arch::X86_64, Os::Linux) => "x86_64-unknown-linux-gnu",
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.triple())
    }
}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(triple: &str) -> Result<Self, UnknownTarget> {
        Self::ALL.into_iter().find(|target| target.triple() == triple).ok_or_else(|| UnknownTarget(triple.to_owned()))
    }
}

/// A triple that names none of [`Target::ALL`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownTarget(String);

impl fmt::Display for UnknownTarget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = Target::ALL.map(Target::triple).join(", ");
        write!(formatter, "unknown target `{}`; the targets are {known}", self.0)
    }
}

impl std::error::Error for UnknownTarget {}
