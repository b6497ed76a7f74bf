//! The libraries that an image loads, and the numbers by which its imports name them.

use pit_image::c_library::LIBSYSTEM;
use pit_image::{Error, Import, Layout};

/// dyld reads a higher ordinal as a negative one, which has a special meaning.
const LAST_ORDINAL: usize = 0xf0;
/// The size of `LC_LOAD_DYLIB` before its path.
pub(crate) const COMMAND_SIZE: u32 = 24;

/// Those besides libSystem, sorted.
pub(crate) struct Libraries<'a>(Vec<&'a str>);

impl<'a> Libraries<'a> {
    pub fn new(layout: &Layout<'a>) -> Result<Self, Error> {
        match layout.libraries() {
            libraries if libraries.len() < LAST_ORDINAL => Ok(Self(libraries)),
            _ => Err(Error::TooManyLibraries { limit: LAST_ORDINAL }),
        }
    }

    /// In the order of their ordinals, which count from 1.
    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        [LIBSYSTEM].into_iter().chain(self.0.iter().copied())
    }

    pub fn ordinal(&self, import: &Import<'_>) -> u8 {
        import.library.map_or(1, |library| 2 + self.0.partition_point(|&other| other < library) as u8)
    }

    /// What their commands add to those that every image has.
    pub fn room(&self) -> u64 {
        self.0.iter().map(|path| u64::from(COMMAND_SIZE) + (path.len() as u64 + 1).next_multiple_of(8)).sum()
    }
}
