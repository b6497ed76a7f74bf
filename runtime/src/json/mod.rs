//! Reading, writing and editing JSON. The writer also gives the display form of arrays and records.

mod editor;
mod layout;
mod outline;
mod reader;
mod scanner;
mod sink;
mod source;
#[cfg(test)]
mod tests;
mod writer;

pub(crate) use self::editor::{list_origins, rewrite};
pub(crate) use self::layout::Layout;
pub(crate) use self::outline::Mistake;
pub(crate) use self::reader::read;
pub(crate) use self::source::Source;
pub(crate) use self::writer::{NULL_MARK, display, display_plain};
pub use self::writer::{TooDeep, encode};
