//! The algorithms behind the intrinsics and the core modules.

pub mod bits;
pub mod crc;
pub mod decimal;
pub mod files;
pub mod gathering;
pub mod matches;
pub mod number_format;
pub mod number_parse;
pub mod radix;
pub mod reader;
pub mod search;
pub mod sort;
#[cfg(test)]
pub mod testing;
mod wide_input;
pub mod writing;
