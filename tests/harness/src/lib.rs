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
pub use tools::{Skipped, find, static_library, unless_skipped};

/// Panics unless the image at `path` passes every check for `target`.
pub fn check(target: Target, path: &Path) {
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let verdict = match target.os {
        Os::Darwin => macho::check(target.triple(), &bytes).map_err(|violation| violation.to_string()),
        Os::Linux => elf::check(target.triple(), &bytes),
    };
    verdict.unwrap_or_else(|reason| panic!("{}: {reason}", path.display()));
    match target.os {
        Os::Darwin => {
            readers::goblin_reads_mach_o(&bytes);
            unless_skipped(readers::llvm_objdump_reads_mach_o(path));
            unless_skipped(readers::codesign_allocate_accepts(target, path));
            if cfg!(target_os = "macos") {
                unless_skipped(readers::codesign_verifies(path));
            }
        }
        Os::Linux => drop(unless_skipped(readers::llvm_objdump_reads_elf(path))),
    }
}
