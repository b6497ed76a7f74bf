//! Checks a Mach-O image against the rules of the kernel, dyld and Apple's tools.
//!
//! It shares no code with the writer, and reads the bytes by itself. The rules' numbers are those of `docs/images.md`.

/// Returns a violation of the numbered rule unless the condition holds.
macro_rules! require {
    ($rule:literal, $condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::macho::Violation { rule: $rule, reason: format!($($message)*) });
        }
    };
}

mod file;
mod fixups;
mod header;
mod link_edit;
mod signature;
mod universal;

use std::fmt;

use file::File;
pub use universal::check_universal;

#[derive(Debug, PartialEq, Eq)]
pub struct Violation {
    pub rule: u32,
    pub reason: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "rule {}: {}", self.rule, self.reason)
    }
}

type Verdict<T = ()> = Result<T, Violation>;

/// Gives the first rule that an image for the target `triple` breaks. The page hashes are checked last.
pub fn check(triple: &str, bytes: &[u8]) -> Verdict {
    let file = File::parse(triple.starts_with("aarch64"), bytes)?;
    header::check(&file)?;
    link_edit::check(&file)?;
    let bound = fixups::check(&file)?;
    link_edit::check_indirect_symbols(&file, &bound)?;
    signature::check(&file)
}
