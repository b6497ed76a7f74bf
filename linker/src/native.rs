//! Which target's images this machine runs.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use pit_image::{Libc, Os, Target};

use crate::archives;

/// On Linux this prefers glibc, since only its images can load shared libraries, however `pit` itself was built.
pub fn native_target() -> Target {
    let built_for = Target::host();
    if built_for.os != Os::Linux {
        return built_for;
    }
    let [glibc, musl] = [Libc::System, Libc::Musl].map(|libc| Target { libc, ..built_for });
    match is_glibc_loader(Path::new(pit_elf::interpreter(built_for.arch))) {
        true if built_for == glibc || archives::runtime(glibc).is_ok() => glibc,
        _ => musl,
    }
}

/// NixOS keeps a program there that only refuses, and Alpine may have one that starts musl's loader.
fn is_glibc_loader(path: &Path) -> bool {
    /// A version that the loader defines for the rest of glibc. Its table of names is among its first pages.
    const MARK: &[u8] = b"\0GLIBC_PRIVATE\0";
    const SEARCHED: usize = 16 << 10;
    let mut start = Vec::with_capacity(SEARCHED);
    let is_read = File::open(path).and_then(|file| file.take(SEARCHED as u64).read_to_end(&mut start)).is_ok();
    is_read && start.windows(MARK.len()).any(|window| window == MARK)
}
