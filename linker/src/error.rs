//! Why a link fails.

use std::path::PathBuf;
use std::{fmt, io};

use pit_image::{Os, Target};
use pit_spine::{FunctionId, Spine};

use crate::archives;

#[derive(Debug)]
pub enum Error {
    MissingRuntime(archives::MissingRuntime),
    Image(pit_image::Error),
    /// The place and name of a function that is beyond the code generator's limits.
    TooLarge {
        function: String,
        cause: String,
    },
    /// A regex literal, as written, that the front end would have refused.
    MalformedRegex(String),
    /// An archive or an object file.
    Unreadable(PathBuf, io::Error),
    /// A C function that is not in the files that its library names.
    NotInArchives {
        name: String,
        paths: Vec<PathBuf>,
    },
    /// A C library whose manifest provides only for other targets.
    NoLibrary {
        library: String,
        target: Target,
    },
}

impl Error {
    pub(crate) fn too_large(spine: &Spine<'_>, function: FunctionId, cause: impl fmt::Display) -> Self {
        let body = spine.body(function);
        Self::TooLarge { function: format!("`{}` in {}", body.name(), body.module.path), cause: cause.to_string() }
    }
}

impl From<pit_image::Error> for Error {
    fn from(error: pit_image::Error) -> Self {
        Self::Image(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingRuntime(error) => error.fmt(formatter),
            Self::Image(error) => error.fmt(formatter),
            Self::TooLarge { function, cause } => {
                write!(formatter, "{function} is too large to compile, since {cause}: split it, or use --vm")
            }
            Self::MalformedRegex(literal) => write!(formatter, "a unit has the malformed regex {literal}"),
            Self::Unreadable(path, cause) => write!(formatter, "cannot read {}: {cause}", path.display()),
            Self::NotInArchives { name, paths } => {
                let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
                write!(formatter, "`{name}` is declared, but is not defined in {}", paths.join(" or "))
            }
            Self::NoLibrary { library, target } => {
                write!(formatter, "the C library `{library}` has no file for {target}: set ")?;
                match target.os {
                    Os::Darwin => write!(formatter, "`macos` under [c.{library}], or ")?,
                    Os::Linux if target.is_static() => {}
                    Os::Linux => write!(formatter, "`linux` under [c.{library}], or ")?,
                }
                write!(formatter, "`{target}` under [c.{library}.static]")
            }
        }
    }
}

impl std::error::Error for Error {}
