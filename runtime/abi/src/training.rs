//! What an image that is linked for training counts, and what one that a profile has guided expects.
//!
//! Training changes a file of words in place, so nothing is lost however the process ends. The file starts as zeros, and
//! each helper is given the index of its own counters there. Descriptions of record shapes are appended to it: the shape's
//! address, its flags, its number of keys, and then each key, in the order of the slots, as a length and code points.

use core::sync::atomic::AtomicUsize;

use crate::Value;

/// The runtime's function that maps the file, which [`COUNTERS_VARIABLE`](crate::profile::COUNTERS_VARIABLE) names.
pub const START_SYMBOL: &str = "pit_start_training";

/// The counters of one operation's numbers, in order.
#[derive(Clone, Copy)]
pub enum NumberCounter {
    /// Those that are held as integers.
    Integers,
    /// Whole numbers that are held as doubles.
    WholeDoubles,
    Fractions,
    /// Values that are no numbers.
    Others,
}

pub const NUMBER_WORDS: usize = 4;

/// The counter at index `i` is of the containers that would just fit in room for `2^i`. The last takes all larger ones too.
pub const SIZE_WORDS: usize = 11;

/// How many shapes one operation tells apart. Each has two words: its address, relative to the
/// [`Program`](crate::tables::Program), and its count. One more word counts all other values.
pub const SHAPE_WAYS: usize = 16;
pub const SHAPE_WORDS: usize = 2 * SHAPE_WAYS + 1;

/// The runtime's function that fills in the cell of each [`ExpectedShape`], before the program starts.
pub const EXPECT_SYMBOL: &str = "pit_expect_shapes";
/// The list of them, which ends with one that has no cell.
pub const EXPECTED_SYMBOL: &str = "pit_expected_shapes";

/// A shape that the runtime gives to the records that it makes from data with these keys.
#[repr(C)]
pub struct ExpectedShape {
    /// It gets the shape's address, or stays 0 if no record can have such a shape.
    pub cell: Option<&'static AtomicUsize>,
    /// Static texts, in the order of their slots.
    pub keys: *const Value,
    pub key_count: usize,
    pub flags: u8,
}
