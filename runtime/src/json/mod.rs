//! Reading and writing JSON. The writer also gives the display form of arrays and records.

mod layout;
mod reader;
mod scanner;
mod sink;
#[cfg(test)]
mod tests;
mod writer;

pub(crate) use self::layout::Layout;
pub(crate) use self::reader::read;
pub(crate) use self::writer::display;
pub use self::writer::{TooDeep, encode};
