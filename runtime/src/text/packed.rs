//! A few characters held in a register, which can be appended by one store whatever their number.

use pit_abi::Value;
use pit_abi::object::WORD;
use pit_abi::value::{ADDRESS_MASK, SHORT_TEXT_LIMIT, TAG_SHIFT};

const NUMBER_LIMIT: u64 = 100_000_000;

/// Up to eight Latin-1 characters, the first in the low byte. The other bytes are zero.
#[derive(Clone, Copy)]
pub(crate) struct Packed {
    pub word: u64,
    pub length: usize,
}

impl Packed {
    #[inline(always)]
    pub fn of_text(value: Value) -> Option<Self> {
        value.packed_length().map(|length| Self { word: value.0 & ADDRESS_MASK, length })
    }

    /// The digits of an integer from zero to 99,999,999.
    #[inline(always)]
    pub fn of_number(value: Value) -> Option<Self> {
        if value.0 < 1000 {
            // What is written next waits for the length, which comparisons give long before the digits are ready.
            let length = 1 + usize::from(value.0 >= 10) + usize::from(value.0 >= 100);
            let (tens, hundreds) = ((value.0 * 205) >> 11, (value.0 * 41) >> 12);
            let digits = hundreds | (tens - 10 * hundreds) << 8 | (value.0 - 10 * tens) << 16;
            return Some(Self { word: (digits | 0x30_3030) >> (8 * (3 - length)), length });
        }
        let number = Some(value.0).filter(|&number| number < NUMBER_LIMIT)?;
        let digits = eight_digits(number);
        let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
        Some(Self { word: (digits | u64::from_le_bytes([b'0'; WORD])) >> (8 * zeros), length: WORD - zeros })
    }

    /// The length of what [`Self::of_number`] gives.
    #[inline(always)]
    pub fn digit_count(value: Value) -> Option<usize> {
        (value.0 < NUMBER_LIMIT).then(|| (value.0 as u32 | 1).ilog10() as usize + 1)
    }

    /// A point and the decimals of so many millionths, from 1 to 999,999, without trailing zeros.
    #[inline(always)]
    pub fn of_millionths(millionths: u64) -> Self {
        let digits = eight_digits(millionths) >> 8;
        let zeros = digits.leading_zeros() as usize / 8;
        Self { word: digits | u64::from_le_bytes(*b".0000000") & u64::MAX >> (8 * zeros), length: WORD - zeros }
    }

    /// The first index of a character, at or after `from`.
    #[inline(always)]
    pub fn find(self, character: u8, from: usize) -> Option<usize> {
        const ONES: u64 = u64::from_le_bytes([1; WORD]);
        let differences = (from < self.length).then(|| (self.word ^ (ONES * u64::from(character))) >> (8 * from))?;
        // The first byte that is zero is the first to borrow.
        let zeros = differences.wrapping_sub(ONES) & !differences & ONES << 7;
        Some(from + zeros.trailing_zeros() as usize / 8).filter(|&index| index < self.length)
    }

    #[inline(always)]
    pub fn short_text(self) -> Option<Value> {
        (self.length <= SHORT_TEXT_LIMIT)
            .then(|| Value(Value::EMPTY_TEXT.0 + ((self.length as u64) << TAG_SHIFT) + self.word))
    }
}

/// The decimal digits of a number below 100,000,000, a byte for each, the most significant in the low byte.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    // Each step splits every lane of the word in two, dividing by multiplying with a reciprocal.
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007F_0000_007F;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (twos - 10 * tens) << 8
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::testing::Generator;

    #[test]
    fn digits_are_counted_on_both_sides_of_each_power_of_ten() {
        for number in (0..10).flat_map(|power| [-1, 0, 1].map(|step| Value::integer(10i64.pow(power) + step))) {
            assert_eq!(Packed::digit_count(number), Packed::of_number(number).map(|digits| digits.length));
        }
    }

    #[test]
    fn finding_agrees_with_a_loop() {
        let mut generator = Generator::new(7);
        for round in 0..20_000 {
            let [character, bytes @ ..] =
                [(); 7].map(|()| [0, 1, 0x7F, 0x80, 0x81, 0xFF][generator.draw() as usize % 6]);
            let (length, from) = (round % 7, round / 7 % 9);
            let packed = Value::short_text(&bytes[..length]).and_then(Packed::of_text).unwrap();
            assert_eq!(packed.find(character, from), (from..length).find(|&index| bytes[index] == character));
        }
    }
}
