//! Limits on the size of an executable and of its parts.

use std::str::FromStr;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Budget {
    /// [`Budget::TOTAL`], or the name of a package, a module, a function or a part of the runtime.
    pub part: String,
    pub bytes: u64,
}

impl Budget {
    /// The part that is the whole file.
    pub const TOTAL: &str = "total";

    /// `size` is a number, perhaps with a unit.
    pub(crate) fn new(part: &str, size: &str) -> Result<Self, String> {
        const UNITS: [(&str, f64); 6] =
            [("", 1.0), ("b", 1.0), ("kb", 1e3), ("kib", 1024.0), ("mb", 1e6), ("mib", 1024.0 * 1024.0)];
        let number = size.trim_end_matches(char::is_alphabetic);
        let scale = UNITS.iter().find(|(unit, _)| unit.eq_ignore_ascii_case(&size[number.len()..]));
        match (number.trim().parse::<f64>(), scale) {
            (Ok(number), Some((_, scale))) if number >= 0.0 => {
                Ok(Self { part: part.to_owned(), bytes: (number * scale) as u64 })
            }
            _ => Err(format!("`{size}` is not a size: give a number of bytes, kB, KiB, MB or MiB")),
        }
    }
}

/// `SIZE` or `PART=SIZE`.
impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (part, size) = text.rsplit_once('=').unwrap_or((Self::TOTAL, text));
        Self::new(part, size)
    }
}
