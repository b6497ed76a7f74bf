//! The machines that an image can be made for.

use std::fmt;
use std::str::FromStr;

/// A processor, an operating system and a C library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    pub arch: Arch,
    pub os: Os,
    pub libc: Libc,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Libc {
    /// glibc or libSystem, which the system loads.
    System,
    /// In the image, which then needs nothing but Linux's kernel.
    Musl,
}

impl Target {
    pub const AARCH64_DARWIN: Self = Self { arch: Arch::Aarch64, os: Os::Darwin, libc: Libc::System };
    pub const X86_64_DARWIN: Self = Self { arch: Arch::X86_64, ..Self::AARCH64_DARWIN };
    pub const AARCH64_LINUX: Self = Self { os: Os::Linux, ..Self::AARCH64_DARWIN };
    pub const X86_64_LINUX: Self = Self { os: Os::Linux, ..Self::X86_64_DARWIN };
    pub const AARCH64_MUSL: Self = Self { libc: Libc::Musl, ..Self::AARCH64_LINUX };
    pub const X86_64_MUSL: Self = Self { libc: Libc::Musl, ..Self::X86_64_LINUX };
    pub const ALL: [Self; 6] = [
        Self::AARCH64_DARWIN,
        Self::X86_64_DARWIN,
        Self::AARCH64_LINUX,
        Self::X86_64_LINUX,
        Self::AARCH64_MUSL,
        Self::X86_64_MUSL,
    ];

    /// The machine that this program was built for.
    pub const fn host() -> Self {
        Self {
            arch: if cfg!(target_arch = "aarch64") { Arch::Aarch64 } else { Arch::X86_64 },
            os: if cfg!(target_os = "macos") { Os::Darwin } else { Os::Linux },
            libc: if cfg!(target_env = "musl") { Libc::Musl } else { Libc::System },
        }
    }

    pub fn is_static(self) -> bool {
        (self.os, self.libc) == (Os::Linux, Libc::Musl)
    }

    pub const fn triple(self) -> &'static str {
        match (self.arch, self.os, self.libc) {
            (Arch::Aarch64, Os::Darwin, _) => "aarch64-apple-darwin",
            (Arch::X86_64, Os::Darwin, _) => "x86_64-apple-darwin",
            (Arch::Aarch64, Os::Linux, Libc::System) => "aarch64-unknown-linux-gnu",
            (Arch::X86_64, Os::Linux, Libc::System) => "x86_64-unknown-linux-gnu",
            (Arch::Aarch64, Os::Linux, Libc::Musl) => "aarch64-unknown-linux-musl",
            (Arch::X86_64, Os::Linux, Libc::Musl) => "x86_64-unknown-linux-musl",
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Aarch64 => "aarch64",
            Self::X86_64 => "x86_64",
        })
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
