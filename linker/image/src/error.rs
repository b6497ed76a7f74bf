//! Why an image could not be made.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// An archive or an object file is damaged, is for another target, or uses a feature that this linker lacks.
    BadFile {
        file: String,
        reason: String,
    },
    /// An object file uses a symbol that nothing defines.
    UndefinedSymbol {
        name: String,
        file: String,
        referrer: String,
    },
    DuplicateSymbol {
        name: String,
        files: [String; 2],
    },
    /// A static executable has no loader to find a shared library.
    SharedLibrary {
        name: String,
        library: String,
    },
    /// Linux's loader looks for a name in every library, and so cannot tell these apart.
    AmbiguousImport {
        name: String,
        libraries: [String; 2],
    },
    TooManyLibraries {
        limit: usize,
    },
    /// Neither the runtime nor the program defines this symbol.
    MissingSymbol(String),
    /// An atom that was reserved and never defined is reached from the one named.
    UndefinedAtom {
        referrer: String,
    },
    /// A relocation breaks a rule of its kind.
    BadRelocation {
        atom: String,
        offset: u32,
        reason: &'static str,
    },
    /// The program is too large for a reference to span it.
    OutOfRange {
        atom: String,
        target: String,
        reach: &'static str,
    },
    /// The program is too large for the file format.
    TooLarge {
        bytes: u64,
        limit: u64,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadFile { file, reason } => write!(formatter, "cannot link {file}: {reason}"),
            Self::UndefinedSymbol { name, file, referrer } => write!(
                formatter,
                "cannot link {file}: `{referrer}` uses `{name}`, which is undefined: list the archive that has it, or declare \
                 it under its library"
            ),
            Self::DuplicateSymbol { name, files: [first, second] } => {
                write!(formatter, "`{name}` is defined twice, in {first} and in {second}")
            }
            Self::SharedLibrary { name, library } => write!(
                formatter,
                "a static executable cannot load {library} for `{name}`: give the library an archive for this target"
            ),
            Self::AmbiguousImport { name, libraries: [first, second] } => write!(
                formatter,
                "`{name}` is imported from both {first} and {second}, and Linux would give both callers the same one"
            ),
            Self::TooManyLibraries { limit } => {
                write!(formatter, "the program loads more than {limit} shared libraries")
            }
            Self::MissingSymbol(name) => write!(formatter, "nothing defines the symbol `{name}`"),
            Self::UndefinedAtom { referrer } => {
                write!(formatter, "`{referrer}` refers to an atom that was reserved but never defined")
            }
            Self::BadRelocation { atom, offset, reason } => {
                write!(formatter, "the relocation at byte {offset} of `{atom}` {reason}")
            }
            Self::OutOfRange { atom, target, reach } => {
                write!(formatter, "the program is too large: `{atom}` is more than {reach} away from `{target}`")
            }
            Self::TooLarge { bytes, limit } => {
                write!(formatter, "the program is too large: it needs {bytes} bytes, and the limit is {limit}")
            }
        }
    }
}

impl std::error::Error for Error {}
