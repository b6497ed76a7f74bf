//! Numbers as text.

use pit_abi::Value;

/// A number below this, with this many decimals, has at most 15 digits. No two such decimals read as the same double.
const BRIEF_LIMIT: f64 = 1e9;
const BRIEF_DECIMALS: usize = 6;

/// Room to write one number.
pub struct Digits {
    whole: itoa::Buffer,
    brief: [u8; 17],
    other: ryu_js::Buffer,
}

impl Digits {
    #[inline]
    pub fn new() -> Self {
        Self { whole: itoa::Buffer::new(), brief: [0; _], other: ryu_js::Buffer::new() }
    }

    /// The ASCII form of a value that is a number. It is ECMAScript's.
    #[inline(never)]
    pub fn of(&mut self, number: Value) -> &[u8] {
        let double = number.as_number().unwrap_or_default();
        let number = if number.is_integer() { number } else { Value::number(double) };
        if number.is_integer() {
            return self.whole.format(number.0 as i64).as_bytes();
        }
        let scale = 10u64.pow(BRIEF_DECIMALS as u32) as f64;
        let scaled = (double.abs() * scale + 0.5) as i64;
        if double.abs() < BRIEF_LIMIT && scaled as f64 / scale == double.abs() {
            self.of_brief(scaled as u64, double < 0.0)
        } else {
            self.other.format_finite(double).as_bytes()
        }
    }

    /// Most fractions that get printed are prices and measurements, which need no search for their shortest digits.
    fn of_brief(&mut self, mut scaled: u64, is_negative: bool) -> &[u8] {
        let mut decimals = BRIEF_DECIMALS;
        for (zeros, power) in [(4, 10_000), (2, 100), (1, 10)] {
            if scaled.is_multiple_of(power) {
                (scaled, decimals) = (scaled / power, decimals - zeros);
            }
        }
        let mut start = self.brief.len();
        let point = start - decimals - 1;
        while scaled != 0 || start >= point {
            start -= 1;
            (self.brief[start], scaled) =
                if start == point { (b'.', scaled) } else { (b'0' + (scaled % 10) as u8, scaled / 10) };
        }
        self.brief[start - 1] = b'-';
        &self.brief[start - usize::from(is_negative)..]
    }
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
