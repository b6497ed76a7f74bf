//! What the next bits of a block mean.

use core::hint::assert_unchecked;
use core::mem::{offset_of, transmute};

use super::code::Code;
use super::format::*;

/// The most bits that index a table.
pub const WIDEST: u32 = 11;
/// A [`Step`] copies some *strides* of this many bytes, whatever its length.
pub const STRIDE: usize = 32;
pub const MOST_STRIDES: usize = 4;
/// A match that is longer than those leaves the usual path, which costs about as much as this many strides.
const DETOUR_COST: usize = 16;

/// One or two bytes, or a whole match but for its distance's extra bits. Either is a copy: bytes come from the step
/// itself. A match whose codes are too long for one step takes two, of which the first only holds its length.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Step {
    bits: u8,
    /// Those before a distance's extra bits, and [`Self::IS_BYTES`].
    code_bits: u8,
    length: u8,
    held: u8,
    least_distance: u16,
    bytes: [u8; 2],
}

impl Step {
    /// A table's width, and a distance's extra bits.
    pub const MOST_BITS: usize = WIDEST as usize + 13;
    pub const BYTES_OFFSET: usize = offset_of!(Self, bytes);
    const IS_BYTES: u8 = 0x80;
    /// What no step can do. Only it has a length and no distance, and it is too long to follow anything.
    const OTHER: Self = Self { length: 1, ..Self::taking(WIDEST) };

    const fn taking(bits: u32) -> Self {
        Self { bits: bits as u8, code_bits: bits as u8, length: 0, held: 0, least_distance: 0, bytes: [0; 2] }
    }

    /// A length as a byte. Long runs are made of the longest match, so the last value stands for that.
    fn short_form(length: usize) -> Option<u8> {
        if length == LONGEST_MATCH { Some(u8::MAX) } else { u8::try_from(length).ok().filter(|&it| it != u8::MAX) }
    }

    #[inline(always)]
    pub fn full_length(short_form: usize) -> usize {
        if short_form == u8::MAX.into() { LONGEST_MATCH } else { short_form }
    }

    /// The distance only keeps it from seeming to overlap.
    fn of_byte(bytes: [u8; 2], bits: u32) -> Self {
        Self { length: 1, least_distance: 1, bytes, ..Self::taking(bits) }
    }

    fn copying_itself(self) -> Self {
        Self { code_bits: self.code_bits | Self::IS_BYTES, ..self }
    }

    /// Adds all the fields at once. None overflows.
    fn then(self, sequel: Self) -> Self {
        // SAFETY: a step is eight bytes of integers.
        unsafe { transmute(transmute::<Self, u64>(self) + transmute::<Self, u64>(sequel)) }
    }

    #[inline(always)]
    pub fn bits(&self) -> u32 {
        self.bits.into()
    }

    #[inline(always)]
    pub fn length(&self) -> usize {
        self.length.into()
    }

    #[inline(always)]
    pub fn held(&self) -> usize {
        self.held.into()
    }

    #[inline(always)]
    pub fn is_bytes(&self) -> bool {
        self.code_bits & Self::IS_BYTES != 0
    }

    /// `bits` start with the step's own. The last shift wraps, which leaves out the flag.
    #[inline(always)]
    pub fn distance(&self, bits: u64) -> usize {
        // SAFETY: no step is made with more.
        unsafe { assert_unchecked(usize::from(self.bits) <= Self::MOST_BITS) };
        let own = bits & ((1 << self.bits) - 1);
        usize::from(self.least_distance) + own.wrapping_shr(self.code_bits.into()) as usize
    }
}

/// Any contents will do for a start.
pub struct Tables {
    pub main: Code,
    pub distances: Code,
    width: u32,
    /// How many each step copies.
    pub strides: usize,
    /// For any `width` bits. The most strides can be read from within any of them.
    pub steps: [Step; (1 << WIDEST) + MOST_STRIDES * STRIDE / size_of::<Step>()],
    /// For the bits that follow a length: what they add to its step, or the step after one that holds it.
    pub distance_steps: [Step; 1 << WIDEST],
    /// For the bits that follow a byte: what they add to its step.
    byte_steps: [Step; 1 << (WIDEST - 1)],
}

impl Tables {
    pub fn step_mask(&self) -> usize {
        ((1 << self.width) - 1) % (1 << WIDEST)
    }

    pub fn set(&mut self, main: &[u8], distances: &[u8], width: u32) -> Option<()> {
        self.main.set(main)?;
        self.distances.set(distances)?;
        (self.width, self.strides) = (width, cheapest_strides(main));
        let shortest = (1..width).find(|&length| !self.main.of_length(length).is_empty()).unwrap_or(width);
        self.main.tabulate(&mut self.byte_steps[..1 << (width - shortest)], Step::OTHER, |symbol, bits| {
            Some(Step::of_byte([0, symbol.try_into().ok()?], bits))
        });
        self.distances.tabulate(&mut self.distance_steps[..1 << width], Step::OTHER, |symbol, bits| {
            let span = DISTANCES.get(symbol)?;
            Some(Step { bits: bits as u8 + span.extra_bits, least_distance: span.least, ..Step::taking(bits) })
        });
        self.steps[..1 << width].fill(Step::OTHER);
        for code_bits in 1..=width {
            for &(symbol, code) in self.main.of_length(code_bits) {
                // Each index that starts with these bits gets the first half, with its sequel if that is all there.
                let mut spread = |code: usize, first: Step, alone: Step, sequels: &[Step]| {
                    let room = width - first.bits();
                    for (index, &sequel) in sequels[..1 << room].iter().enumerate() {
                        let step = if u32::from(sequel.code_bits) <= room { first.then(sequel) } else { alone };
                        self.steps[(code | index << first.bits) % (1 << WIDEST)] = step;
                    }
                };
                if let Ok(byte) = symbol.try_into() {
                    let byte = Step::of_byte([byte, 0], code_bits).copying_itself();
                    spread(code.into(), byte, byte, &self.byte_steps);
                } else if let Some(span) = LENGTHS.get(usize::from(symbol).wrapping_sub(FIRST_LENGTH))
                    && let bits = code_bits + u32::from(span.extra_bits)
                    && bits <= width
                {
                    for extra in 0..1 << span.extra_bits {
                        let Some(length) = Step::short_form(usize::from(span.least) + extra) else { continue };
                        let first = Step { length, ..Step::taking(bits) };
                        let alone = Step { held: length, ..Step::taking(bits) }.copying_itself();
                        spread(usize::from(code) | extra << code_bits, first, alone, &self.distance_steps);
                    }
                }
            }
        }
        Some(())
    }
}

/// The lengths of the main codes tell how common long matches are.
fn cheapest_strides(main: &[u8]) -> usize {
    let cost = |strides: &usize| {
        let first_too_long = LENGTHS.partition_point(|span| usize::from(span.least) <= strides * STRIDE);
        let too_long = main.iter().skip(FIRST_LENGTH + first_too_long).filter(|&&bits| bits != 0);
        (strides << LONGEST_CODE) + too_long.map(|bits| DETOUR_COST << LONGEST_CODE >> bits).sum::<usize>()
    };
    [1, 2, MOST_STRIDES].into_iter().min_by_key(cost).unwrap_or(1)
}
