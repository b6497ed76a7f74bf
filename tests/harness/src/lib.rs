//! Checks and runs images for the project's tests.
//!
//! [`check`] judges an image with our own checkers and with outside readers, and a [`Runner`] executes one for any
//! target. What needs a missing tool gives [`Skipped`]; [`unless_skipped`] reports that, or fails the test when
//! `PIT_TEST_ALL=1`.

pub mod elf;
pub mod macho;
mod readers;
mod runner;
mod tools;

use std::fs;
use std::path::Path;

use pit_image::{Os, Target};

pub use runner::Runner;
pub use tools::{Skipped, c_library, find, static_library, unless_skipped};

/// What an image may ask of the system.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// Only the C library, as the oldest system that is supported has it.
    Basics,
    /// Also whatever the program's C libraries need.
    CLibraries,
}

/// Panics unless the image at `path`, which uses no C library of its own, passes every check for `target`.
pub fn check(target: Target, path: &Path) {
    check_needing(Needs::Basics, target, path);
}

pub fn check_needing(needs: Needs, target: Target, path: &Path) {
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let verdict = match target.os {
        Os::Darwin => macho::check(target.triple(), &bytes).map_err(|violation| violation.to_string()),
        Os::Linux => elf::check(needs, target.triple(), &bytes),
    };
    verdict.unwrap_or_else(|reason| panic!("{}: {reason}", path.display()));
    match target.os {
        Os::Darwin => {
            readers::goblin_reads_mach_o(needs, &bytes);
            unless_skipped(readers::llvm_objdump_reads_mach_o(path));
            unless_skipped(readers::codesign_allocate_accepts(target, path));
            if cfg!(target_os = "macos") {
                unless_skipped(readers::codesign_verifies(path));
            }
        }
        Os::Linux => drop(unless_skipped(readers::llvm_objdump_reads_elf(target, path))),
    }
}

/// Panics unless the file at `path` is a sound universal one, whose slices `lipo` gives as these images.
pub fn check_universal(path: &Path, images: &[(Target, &[u8])]) {
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    macho::check_universal(&bytes).unwrap_or_else(|violation| panic!("{}: {violation}", path.display()));
    unless_skipped(readers::llvm_objdump_reads_mach_o(path));
    for &(target, image) in images {
        let slice = unless_skipped(readers::lipo_extracts(target, path));
        assert!(slice.is_none_or(|slice| slice == image), "{}: the slice for {target} differs", path.display());
        unless_skipped(readers::codesign_allocate_accepts(target, path));
    }
    if cfg!(target_os = "macos") {
        unless_skipped(readers::codesign_verifies(path));
    }
}
