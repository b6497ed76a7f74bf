//! What the next bits of a block mean.

use core::mem::{offset_of, transmute};

use super::format::*;
use crate::system::memory;

/// The most bits that index a table.
pub const WIDEST: u32 = 10;
/// A [`Step`] copies this many bytes, whatever its length.
pub const STRIDE: usize = 32;

/// One alphabet's codes.
pub struct Code {
    /// The symbols and their codes, shortest first.
    sorted: [(u16, u16); MAIN_SYMBOLS + 2],
    /// Where the codes of each length end among those.
    ends: [u16; LONGEST_CODE + 1],
    width: u32,
    /// For any `width` bits, the symbol above four bits of its code's length, or zero if no code is that short.
    short: [u16; 1 << WIDEST],
}

impl Code {
    /// Fails if there are more codes than the lengths allow, or fewer, unless there is just one of one bit, or none.
    #[inline(never)]
    pub fn set(&mut self, lengths: &[u8], width: u32) -> Option<()> {
        let counts = count_lengths(lengths);
        let (mut total, mut taken) = (0, 0);
        for (end, count) in self.ends.iter_mut().zip(counts) {
            (*end, total, taken) = (total, total + count, 2 * taken + u32::from(count));
        }
        if taken != 1 << LONGEST_CODE && total != counts[1].min(1) {
            return None;
        }
        each_counted_code(lengths, counts, |symbol, code| {
            let end = &mut self.ends[usize::from(lengths[symbol])];
            self.sorted[usize::from(*end)] = (symbol as u16, code as u16);
            *end += 1;
        });
        (self.width, self.short[0]) = (width, 0);
        for length in 1..=width as usize {
            double(&mut self.short[..1 << length]);
            for &(symbol, code) in &self.sorted[self.ends[length - 1].into()..self.ends[length].into()] {
                self.short[usize::from(code)] = symbol << 4 | length as u16;
            }
        }
        Some(())
    }

    /// Fills a table with a step for the symbol that each index starts with, given the length of its code.
    #[inline(always)]
    fn set_steps(&self, steps: &mut [Step], step_for: impl Fn(usize, u32) -> Option<Step>) {
        steps[0] = Step::OTHER;
        for bits in 1..=steps.len().ilog2() {
            double(&mut steps[..1 << bits]);
            for &(symbol, code) in self.of_length(bits) {
                steps[usize::from(code)] = step_for(symbol.into(), bits).unwrap_or(Step::OTHER);
            }
        }
    }

    fn of_length(&self, length: u32) -> &[(u16, u16)] {
        &self.sorted[self.ends[length as usize - 1].into()..self.ends[length as usize].into()]
    }

    /// The symbol that these bits start with, and the length of its code.
    #[inline(always)]
    pub fn decode(&self, bits: u64) -> Option<(usize, u32)> {
        match self.short[bits as usize % (1 << self.width) % (1 << WIDEST)] {
            0 => self.decode_long(bits as u16),
            entry => Some(((entry >> 4).into(), (entry % 16).into())),
        }
    }

    /// Read from their first bits, the codes of one length are consecutive numbers.
    #[inline(never)]
    fn decode_long(&self, bits: u16) -> Option<(usize, u32)> {
        (self.width + 1..=LONGEST_CODE as u32).find_map(|length| {
            let (codes, number) = (self.of_length(length), |bits: u16| bits.reverse_bits() >> (16 - length));
            let (symbol, _) = codes.get(usize::from(number(bits).wrapping_sub(number(codes.first()?.1))))?;
            Some((usize::from(*symbol), length))
        })
    }
}

/// Copies the first half of a table to the second, for an index with one more bit.
#[inline(always)]
fn double<T: Copy>(table: &mut [T]) {
    let (first, second) = table.split_at_mut(table.len() / 2);
    // SAFETY: the halves are apart, and the second is no shorter.
    unsafe { memory::copy(first.as_ptr().cast(), second.as_mut_ptr().cast(), size_of_val(first)) };
}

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
    /// It is longer than its distance, which no copy of one stride can be, and too long to follow anything.
    const OTHER: Self = Self { length: 1, ..Self::taking(WIDEST) };

    const fn taking(bits: u32) -> Self {
        Self { bits: bits as u8, code_bits: bits as u8, length: 0, held: 0, least_distance: 0, bytes: [0; 2] }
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

    /// `bits` start with the step's own. The shifts wrap, which leaves out the flag.
    #[inline(always)]
    pub fn distance(&self, bits: u64) -> usize {
        let extra_mask = !u64::MAX.wrapping_shl(self.bits.wrapping_sub(self.code_bits).into());
        usize::from(self.least_distance) + (bits.wrapping_shr(self.code_bits.into()) & extra_mask) as usize
    }
}

/// Any contents will do for a start.
pub struct Tables {
    pub main: Code,
    pub distances: Code,
    /// For any bits of the main code's width. A stride can be read from within any of them.
    pub steps: [Step; (1 << WIDEST) + STRIDE / size_of::<Step>()],
    /// For the bits that follow a length: what they add to its step, or the step after one that holds it.
    pub distance_steps: [Step; 1 << WIDEST],
    /// For the bits that follow a byte: what they add to its step.
    byte_steps: [Step; 1 << (WIDEST - 1)],
}

impl Tables {
    pub fn step_mask(&self) -> usize {
        ((1 << self.main.width) - 1) % (1 << WIDEST)
    }

    pub fn set(&mut self, main: &[u8], distances: &[u8], width: u32) -> Option<()> {
        self.main.set(main, width)?;
        self.distances.set(distances, width - 1)?;
        let shortest = (1..width).find(|&length| !self.main.of_length(length).is_empty()).unwrap_or(width);
        self.main.set_steps(&mut self.byte_steps[..1 << (width - shortest)], |symbol, bits| {
            Some(Step::of_byte([0, symbol.try_into().ok()?], bits))
        });
        self.distances.set_steps(&mut self.distance_steps[..1 << width], |symbol, bits| {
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
                    for (extra, length) in (0..1 << span.extra_bits).zip(span.least..=STRIDE as u16) {
                        let first = Step { length: length as u8, ..Step::taking(bits) };
                        let alone = Step { held: length as u8, ..Step::taking(bits) }.copying_itself();
                        spread(usize::from(code) | extra << code_bits, first, alone, &self.distance_steps);
                    }
                }
            }
        }
        Some(())
    }
}
