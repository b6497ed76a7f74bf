//! What is known of the C libraries, which a link never reads.
//!
//! Without this, an object file's every undefined name would have to be left to the loader, and a missing archive would
//! only show when the program starts. A name that these lists lack can still be [declared](crate::Image::declare).

mod names;

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::Os;

pub const LIBSYSTEM: &str = "/usr/lib/libSystem.B.dylib";
/// The files of glibc whose names are listed.
pub const GLIBC: [&str; 5] = ["libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1"];

/// Whether `library` is the system's C library, or a part of it.
pub(crate) fn is_named(os: Os, library: &str) -> bool {
    match os {
        Os::Darwin => [LIBSYSTEM, "/usr/lib/libSystem.dylib"].contains(&library),
        Os::Linux => GLIBC.contains(&library),
    }
}

/// What programs commonly take from the system's C library.
pub fn names(os: Os) -> impl Iterator<Item = &'static str> {
    let own = if os == Os::Linux { [names::LINUX, names::LINUX_MATH] } else { [names::DARWIN, ""] };
    [names::STANDARD, names::MATH, names::POSIX].into_iter().chain(own).flat_map(str::split_ascii_whitespace)
}

pub fn has(os: Os, name: &str) -> bool {
    static LINUX: LazyLock<FxHashSet<&str>> = LazyLock::new(|| names(Os::Linux).collect());
    static DARWIN: LazyLock<FxHashSet<&str>> = LazyLock::new(|| names(Os::Darwin).collect());
    match os {
        Os::Linux => LINUX.contains(name),
        // A suffix, such as `$INODE64`, picks a variant.
        Os::Darwin => DARWIN.contains(name.split_once('$').map_or(name, |(plain, _)| plain)),
    }
}

/// Whether glibc keeps the name in `libm`.
pub fn is_math(name: &str) -> bool {
    [names::MATH, names::LINUX_MATH].into_iter().any(|list| is_among(list, name))
}

/// Whether the name is that of a standard stream, which is a variable that nothing changes.
pub fn is_stream(os: Os, name: &str) -> bool {
    os == Os::Linux && is_among("stdin stdout stderr", name)
}

pub(crate) fn is_variable(name: &str) -> bool {
    is_among(names::VARIABLES, name)
}

/// glibc's headers rename some functions, which musl has under their plain names. This lets most archives that were
/// compiled for glibc go into a static image.
pub(crate) fn musl_spelling(name: &str) -> &str {
    let plain = name.strip_suffix("64").or_else(|| name.strip_prefix("__isoc23_"));
    plain.filter(|plain| has(Os::Linux, name) && has(Os::Linux, plain)).unwrap_or(name)
}

fn is_among(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}
