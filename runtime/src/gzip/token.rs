//! What the matcher hands to the writer of blocks.

use core::ops::Range;

use super::format::{DISTANCE_SYMBOLS, END_OF_BLOCK, SHORTEST_MATCH, Span};

/// A byte, or a match. From the lowest, it has nine bits of *head*, for the byte or the length; seven of *tail*, for the
/// distance's symbol; and the distance, which is zero for a byte.
#[derive(Clone, Copy)]
pub struct Token(u32);

impl Token {
    pub const HEADS: usize = 512;
    pub const TAILS: usize = 64;
    const FIRST_LENGTH: usize = END_OF_BLOCK - SHORTEST_MATCH;

    #[inline(always)]
    pub fn of_byte(byte: u8) -> Self {
        Self(byte.into())
    }

    #[inline(always)]
    pub fn of_match(length: u32, distance: u32) -> Self {
        Self(distance << 16 | (Self::FIRST_LENGTH as u32 + length))
    }

    /// How many bytes it stands for.
    pub fn length(self) -> usize {
        if self.distance() == 0 { 1 } else { self.head() - Self::FIRST_LENGTH }
    }

    /// The heads for the lengths of one symbol.
    pub fn heads_of(span: Span) -> Range<usize> {
        let first = Self::FIRST_LENGTH + usize::from(span.least);
        // The longest match has a symbol to itself, though the one before could express it.
        first..(first + (1 << span.extra_bits)).min(Self::HEADS - 1).max(first + 1)
    }

    #[inline(always)]
    pub fn head(self) -> usize {
        self.0 as usize % Self::HEADS
    }

    #[inline(always)]
    pub fn tail(self) -> usize {
        self.0 as usize / Self::HEADS % Self::TAILS
    }

    #[inline(always)]
    pub fn distance(self) -> u32 {
        self.0 >> 16
    }

    /// A distance's symbol is its logarithm to one binary place, which is the top of a float. So this makes a vector loop.
    #[inline(always)]
    pub fn with_tail(self) -> Self {
        let beyond = self.distance() as i32 - 1;
        let tail = match beyond {
            // Spreading bytes over the spare symbols keeps a run of them from waiting on one counter.
            ..0 => DISTANCE_SYMBOLS as u32 + self.0 % 32,
            0 | 1 => beyond as u32,
            _ => ((beyond as f32).to_bits() >> 22) - (1f32.to_bits() >> 22),
        };
        Self(self.0 | (tail * Self::HEADS as u32))
    }
}
