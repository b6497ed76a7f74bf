//! The object that a regex value points to. The linker makes a static one for each literal.

use crate::Value;
use crate::object::{Form, Header, WORD};

/// The symbol of the runtime's function that finds matches.
pub const MATCHER_SYMBOL: &str = "pit_regex_matcher";

/// A tuple of four values.
#[repr(C)]
pub struct Regex {
    pub header: Header,
    pub length: usize,
    /// These two are texts, as they were written.
    pub body: Value,
    pub flags: Value,
    /// A narrow text, and no view, whose bytes are the words of a `pit_regex::Form`.
    pub form: Value,
    /// The address of the matcher, which reads as an integer. Nothing else names the matcher, so an image holds it only
    /// if it can make a regex.
    pub matcher: usize,
}

impl Regex {
    pub const STATIC_HEADER: Header = Header::new(Form::Tuple, Header::STATIC);
    pub const LENGTH: usize = size_of::<Self>() / WORD - 2;
}
