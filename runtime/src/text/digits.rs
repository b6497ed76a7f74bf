//! Numbers as text.

use pit_abi::Value;
use pit_abi::object::WORD;

use super::Packed;

const MILLION: u64 = 1_000_000;

/// Room to write one number.
pub struct Digits {
    whole: itoa::Buffer,
    decimal: [u8; 17],
    other: ryu_js::Buffer,
}

impl Digits {
    #[inline]
    pub fn new() -> Self {
        Self { whole: itoa::Buffer::new(), decimal: [0; _], other: ryu_js::Buffer::new() }
    }

    /// The ASCII form of a value that is a number. It is ECMAScript's.
    #[inline(never)]
    pub fn of(&mut self, number: Value) -> &[u8] {
        let double = number.as_number().unwrap_or_default();
        let number = if number.is_integer() { number } else { Value::number(double) };
        if number.is_integer() {
            return self.whole.format(number.0 as i64).as_bytes();
        }
        let Some([whole, decimals]) = short_decimal(double.abs()) else {
            return self.other.format_finite(double).as_bytes();
        };
        self.decimal[0] = b'-';
        self.decimal[1..][..WORD].copy_from_slice(&whole.word.to_le_bytes());
        self.decimal[1 + whole.length..][..WORD].copy_from_slice(&decimals.word.to_le_bytes());
        &self.decimal[usize::from(double > 0.0)..1 + whole.length + decimals.length]
    }
}

/// The whole part and the decimals of a positive fraction, if they have at most eight and six digits. No two such
/// decimals read as the same double, so the prices and measurements that mostly get printed need no search.
#[inline(always)]
pub(crate) fn short_decimal(number: f64) -> Option<[Packed; 2]> {
    let millionths = (number * MILLION as f64 + 0.5) as i64;
    let (whole, decimals) = (millionths as u64 / MILLION, millionths as u64 % MILLION);
    (millionths as f64 / MILLION as f64 == number && decimals != 0).then_some(())?;
    Some([Packed::of_number(Value(whole))?, Packed::of_millionths(decimals)])
}

impl Default for Digits {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Builder;

    #[test]
    fn every_shortcut_agrees_with_the_general_algorithm() {
        let mut state = 1u64;
        for round in 0..200_000 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let digits = (state as i64 >> 8) % 10i64.pow(round % 17);
            let number = digits as f64 / 10u64.pow(round % 9) as f64;
            let mut written = Builder::new();
            written.push_number(Value::number(number));
            assert_eq!(written.chars().to_utf8(), ryu_js::Buffer::new().format_finite(number).as_bytes());
        }
    }
}
