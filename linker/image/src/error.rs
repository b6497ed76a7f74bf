//! Why an image could not be made.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The runtime archive is damaged, is for another target, or uses a feature that this linker lacks.
    Archive(String),
    /// Neither the runtime nor the program defines this symbol.
    MissingSymbol(String),
    /// An atom that was reserved and never defined is reached from the one named.
    UndefinedAtom { referrer: String },
    /// A relocation breaks a rule of its kind.
    BadRelocation { atom: String, offset: u32, reason: &'static str },
    /// The program is too large for a reference to span it.
    OutOfRange { atom: String, target: String, reach: &'static str },
    /// The program is too large for the file format.
    TooLarge { bytes: u64, limit: u64 },
    /// The runtime uses a symbol that the source file `table` does not list as part of the C library.
    UnknownImport { name: String, table: &'static str },
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Archive(reason) => write!(formatter, "cannot read the runtime archive: {reason}"),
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
            Self::UnknownImport { name, table } => {
                write!(formatter, "the runtime calls `{name}`, which is not among the C library's symbols in {table}")
            }
        }
    }
}

impl std::error::Error for Error {}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::Archive(error.to_string())
    }
}
