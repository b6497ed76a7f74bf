//! Fields of bits in bytes, high bit first, and the encodings that blobs hold.

use alloc::vec::Vec;

use super::decimal::{Decimal, Rounding};

/// Fit numbers are those from `-FIT_LIMIT` up to but not including `FIT_LIMIT`.
pub const FIT_LIMIT: i64 = 1 << (pit_abi::number::FIT_BITS - 1);
const KIM_MORE: u8 = 0x80;
const DEC64_EXPONENT_LIMIT: i32 = 127;

/// The first `length` bits of `bytes`.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub length: usize,
}

impl<'a> Bits<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        Self { bytes, length: 8 * bytes.len() }
    }

    /// The field of 1 to 64 bits at `at`, if it lies inside.
    #[inline(always)]
    pub fn field(self, at: usize, width: usize) -> Option<u64> {
        #[inline(never)]
        fn from_bytes(rest: &[u8], skipped: usize, width: usize) -> u64 {
            let padded = || core::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
            (u128::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded)) << skipped >> (128 - width)) as u64
        }
        (at + width <= self.length)
            .then(|| self.field_in_word(at, width).unwrap_or_else(|| from_bytes(&self.bytes[at / 8..], at % 8, width)))
    }

    /// The same, unless the field could span nine bytes or reach the last, which is the only one that may lie past the end.
    #[inline(always)]
    pub fn field_in_word(self, at: usize, width: usize) -> Option<u64> {
        let word = self.bytes.get(at / 8..at / 8 + 9)?.first_chunk()?;
        (width <= 57).then(|| u64::from_be_bytes(*word) << (at % 8) >> (64 - width))
    }

    /// The kim at `at`, if it is complete and fit, and the position after it.
    pub fn kim(self, mut at: usize) -> Option<(i64, usize)> {
        let negative = self.field(at, 8)? == u64::from(KIM_MORE);
        at += 8 * usize::from(negative);
        let mut magnitude = 0;
        loop {
            let byte = self.field(at, 8)? as u8;
            at += 8;
            magnitude = magnitude << 7 | i64::from(byte & !KIM_MORE);
            if magnitude > FIT_LIMIT - i64::from(!negative) {
                return None;
            }
            if byte & KIM_MORE == 0 {
                return Some((if negative { -magnitude } else { magnitude }, at));
            }
        }
    }

    /// The text at `at`: its length and then its code points, each a kim.
    pub fn text(self, at: usize) -> Option<Vec<u32>> {
        let (length, mut at) = self.kim(at)?;
        let next = |_| {
            let point;
            (point, at) = self.kim(at)?;
            u32::try_from(point).ok().filter(|&point| char::from_u32(point).is_some())
        };
        (0..usize::try_from(length).ok()?).map(next).collect()
    }

    /// Whether the rest from `at` is a 1 and then the zeros that reach the next multiple of `size`.
    pub fn is_pad(self, at: usize, size: usize) -> bool {
        self.length == (at + 1).next_multiple_of(size)
            && (at..self.length).all(|index| self.field(index, 1) == Some(u64::from(index == at)))
    }

    /// Copies the bits from `from` onward to `at` in `target`, whose bits from there on must be zero.
    pub fn copy_to(self, mut from: usize, target: &mut [u8], mut at: usize) {
        if from.is_multiple_of(8) && at.is_multiple_of(8) {
            let whole = &self.bytes[from / 8..self.length / 8];
            target[at / 8..][..whole.len()].copy_from_slice(whole);
            (from, at) = (from + 8 * whole.len(), at + 8 * whole.len());
        }
        while from < self.length {
            let width = (self.length - from).min(64);
            put_field(target, at, width, self.field(from, width).unwrap_or(0));
            (from, at) = (from + width, at + width);
        }
    }

    /// Copies the bits in the opposite order to the start of `target`, which must be zero.
    pub fn reverse_to(self, target: &mut [u8]) {
        for at in (0..self.length).step_by(64) {
            let width = (self.length - at).min(64);
            let field = self.field(self.length - at - width, width).unwrap_or(0);
            put_field(target, at, width, field.reverse_bits() >> (64 - width));
        }
    }
}

/// Writes the low 1 to 64 bits of `value` over zeros.
#[inline]
pub fn put_field(target: &mut [u8], at: usize, width: usize, value: u64) {
    let window = u128::from(value) << (128 - width) >> (at % 8);
    for (byte, bits) in target[at / 8..(at + width).div_ceil(8)].iter_mut().zip(window.to_be_bytes()) {
        *byte |= bits;
    }
}

/// The bytes of a fit number's kim.
pub fn kim(value: i64) -> impl Iterator<Item = u8> + Clone {
    let magnitude = value.unsigned_abs();
    let groups = (0..=magnitude.checked_ilog2().unwrap_or(0) / 7).rev();
    let byte = move |group: u32| (magnitude >> (7 * group)) as u8 & !KIM_MORE | if group > 0 { KIM_MORE } else { 0 };
    (value < 0).then_some(KIM_MORE).into_iter().chain(groups.map(byte))
}

/// The DEC64 word for a finite number, unless it is too large.
pub fn to_dec64(number: f64) -> Option<u64> {
    let fits = |decimal: Decimal| decimal.coefficient < FIT_LIMIT as u64 + u64::from(decimal.negative);
    let mut decimal = Decimal { negative: number < 0.0, coefficient: number.abs() as u64, exponent: 0 };
    if !fits(decimal) || decimal.coefficient as f64 != number.abs() {
        decimal = Decimal::shortest(number);
    }
    let least_exponent = (decimal.exponent + i32::from(!fits(decimal))).max(-DEC64_EXPONENT_LIMIT);
    decimal = decimal.rounded(least_exponent, Rounding::Nearest);
    while decimal.exponent > DEC64_EXPONENT_LIMIT {
        decimal = Decimal { coefficient: decimal.coefficient * 10, exponent: decimal.exponent - 1, ..decimal };
        fits(decimal).then_some(())?;
    }
    let coefficient = if decimal.negative { decimal.coefficient.wrapping_neg() } else { decimal.coefficient };
    Some(if coefficient == 0 { 0 } else { coefficient << 8 | u64::from(decimal.exponent as u8) })
}

pub fn from_dec64(word: u64) -> Option<f64> {
    let (coefficient, exponent) = (word as i64 >> 8, i32::from(word as i8));
    let decimal = Decimal { negative: coefficient < 0, coefficient: coefficient.unsigned_abs(), exponent };
    (exponent >= -DEC64_EXPONENT_LIMIT).then(|| decimal.to_number())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::testing::Generator;

    fn spelled(bits: Bits) -> Vec<bool> {
        (0..bits.length).map(|index| bits.bytes[index / 8] << (index % 8) & 0x80 != 0).collect()
    }

    #[test]
    fn copies_and_reversals_move_every_bit() {
        let mut generator = Generator::new(3);
        let bytes: [u8; 40] = core::array::from_fn(|_| generator.draw() as u8);
        for _ in 0..2000 {
            let source = Bits { bytes: &bytes, length: generator.draw() as usize % 321 };
            let (from, at) = (generator.draw() as usize % (source.length + 1), generator.draw() as usize % 17);
            let (mut copy, mut reversal) = ([0; 42], [0; 40]);
            source.copy_to(from, &mut copy, at);
            let mut expected = [&[false; 16][..at], &spelled(source)[from..]].concat();
            expected.resize(8 * copy.len(), false);
            assert_eq!(spelled(Bits::of(&copy)), expected);
            source.reverse_to(&mut reversal);
            assert!(spelled(Bits { bytes: &reversal, ..source }).iter().rev().eq(&spelled(source)));
        }
    }

    #[test]
    fn kim_reads_back_and_refuses_what_is_not_fit() {
        assert!(kim(-300).eq([0x80, 0x82, 0x2C]));
        for value in [0, 1, -1, 127, 128, -128, FIT_LIMIT - 1, -FIT_LIMIT] {
            let bytes: Vec<u8> = kim(value).collect();
            assert_eq!(Bits::of(&bytes).kim(0), Some((value, 8 * bytes.len())));
            assert_eq!(Bits::of(&bytes[..bytes.len() - 1]).kim(0), None);
        }
        assert_eq!(Bits::of(&kim(FIT_LIMIT).collect::<Vec<_>>()).kim(0), None);
    }

    #[test]
    fn dec64_keeps_what_it_can() {
        assert_eq!([to_dec64(1000.0), to_dec64(1.5), to_dec64(1e144)], [Some(1000 << 8), Some(15 << 8 | 0xFF), None]);
        let through = |number| to_dec64(number).and_then(from_dec64);
        assert_eq!([-0.1, 1e143, 1.5e-127, 1e-200].map(through), [-0.1, 1e143, 2e-127, 0.0].map(Some));
        assert_eq!(through(0.460_000_000_000_000_13), Some(0.460_000_000_000_000_1));
        assert_eq!((to_dec64(1e-200), from_dec64(0x80)), (Some(0), None));
    }
}
