//! The runtime archives that the build script embedded.

use std::fmt;

use pit_image::{Arch, Os, Target};

/// The static library that images for `target` are linked with.
pub fn runtime(target: Target) -> Result<&'static [u8], MissingRuntime> {
    macro_rules! embedded {
        ($triple:literal) => {{
            // A static has one address, so the bytes are in the program once however often this is inlined.
            static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/", $triple, ".a"));
            ARCHIVE
        }};
    }
    let archive = match (target.arch, target.os) {
        (Arch::Aarch64, Os::Darwin) => embedded!("aarch64-apple-darwin"),
        (Arch::X86_64, Os::Darwin) => embedded!("x86_64-apple-darwin"),
        (Arch::Aarch64, Os::Linux) => embedded!("aarch64-unknown-linux-gnu"),
        (Arch::X86_64, Os::Linux) => embedded!("x86_64-unknown-linux-gnu"),
    };
    if archive.is_empty() { Err(MissingRuntime(target)) } else { Ok(archive) }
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
