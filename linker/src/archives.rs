//! The runtime archives that the build script embedded.

use std::fmt;

use pit_image::Target;

macro_rules! embedded {
    ($($triple:literal),*) => {
        [$(($triple, [
            include_bytes!(concat!(env!("OUT_DIR"), "/", $triple, ".a")),
            include_bytes!(concat!(env!("OUT_DIR"), "/", $triple, "-support.a")),
        ])),*]
    };
}

/// Each triple's runtime and support library. A static has one address, so the bytes are in the program once.
static ARCHIVES: [(&str, [&[u8]; 2]); Target::ALL.len()] = embedded!(
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "aarch64-unknown-linux-gnu",
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-musl",
    "x86_64-unknown-linux-musl"
);

fn archives_of(target: Target) -> [&'static [u8]; 2] {
    ARCHIVES.iter().find(|(triple, _)| *triple == target.triple()).expect("every target is listed").1
}

/// The static library that images for `target` are linked with.
pub fn runtime(target: Target) -> Result<&'static [u8], MissingRuntime> {
    let [archive, _] = archives_of(target);
    if archive.is_empty() { Err(MissingRuntime(target)) } else { Ok(archive) }
}

/// What comes with a target's [`runtime`]: the routines that C compilers call, and for a static image musl.
pub fn support(target: Target) -> &'static [u8] {
    archives_of(target)[1]
}

/// This build of `pit` cannot link for the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MissingRuntime(pub Target);

impl fmt::Display for MissingRuntime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(target) = self;
        write!(formatter, "this pit was built without the runtime for {target}: ")?;
        match option_env!("PIT_RUNTIME_TARGETS") {
            None | Some("") => write!(formatter, "run `rustup target add {target}` and build pit again"),
            Some(_) => write!(formatter, "run `rustup target add {target}` and build pit without PIT_RUNTIME_TARGETS"),
        }
    }
}

impl std::error::Error for MissingRuntime {}
