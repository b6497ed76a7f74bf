//! Why a link fails.

use std::fmt;

use pit_spine::{FunctionId, Spine};

use crate::archives;

#[derive(Debug)]
pub enum Error {
    MissingRuntime(archives::MissingRuntime),
    Image(pit_image::Error),
    /// The place and name of a function that is beyond the code generator's limits.
    TooLarge(String),
    /// A regex literal, as written, that the front end would have refused.
    MalformedRegex(String),
}

impl Error {
    pub(crate) fn too_large(spine: &Spine<'_>, function: FunctionId) -> Self {
        let body = spine.body(function);
        Self::TooLarge(format!("`{}` in {}", body.name(), body.module.path))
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
            Self::TooLarge(function) => write!(formatter, "{function} is too large to compile: split it, or use --vm"),
            Self::MalformedRegex(literal) => write!(formatter, "a unit has the malformed regex {literal}"),
        }
    }
}

impl std::error::Error for Error {}
