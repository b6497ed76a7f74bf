//! How `pit` writes files and runs other processes, so that however it ends, it leaves no part of a file and no child.

mod child;
mod family;
mod file;
mod signals;
mod stream;

pub use child::Child;
pub use file::{Draft, FileKind, ScratchDirectory, TEMPORARY_PREFIX, destination, lock_directory, write_file};
pub use signals::survive_file_size_limit;
pub use stream::Blocking;
