//! Compiled regexes, and the table in which an image has those of its literals.

use crate::Value;

/// The symbol of the [`Literals`]. Only an image whose code can reach a regex literal has them.
pub const LITERALS_SYMBOL: &str = "pit_regex_literals";
/// The symbol of the runtime's function that finds matches.
pub const MATCHER_SYMBOL: &str = "pit_regex_matcher";

/// What a regex value points to. All actors share it, and nothing frees it.
#[repr(C)]
pub struct Pattern {
    pub body: Value,
    pub flags: Value,
    /// The address of a `pit_regex::Form`.
    pub form: usize,
    /// The address of the matcher. Nothing else names that, so an image holds it only if it can make a regex.
    pub matcher: usize,
}

/// The head of a hash table: `mask + 1` patterns follow, of which the unused ones are all zeros.
#[repr(C)]
pub struct Literals {
    pub mask: usize,
}

/// The places at which a table may have a pattern, in order, given the hashes of its body and its flags.
#[inline(always)]
pub fn places([body, flags]: [u32; 2], mask: usize) -> impl Iterator<Item = usize> {
    (0..=mask).map(move |step| ((body ^ flags) as usize + step) & mask)
}
