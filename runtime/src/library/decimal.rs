//! A number as its shortest decimal digits, which is what rounding at a place, number formats and DEC64 work on.

use alloc::format;

/// `coefficient × 10^exponent`, with a sign.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Decimal {
    pub negative: bool,
    pub coefficient: u64,
    pub exponent: i32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    /// Ties go away from zero.
    Nearest,
}

/// The powers of ten that a double holds exactly.
const EXACT_POWERS: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10.0;
        index += 1;
    }
    powers
};

impl Decimal {
    /// The fewest digits that read back as the finite `number`. The coefficient does not end in a zero, unless it is 0.
    pub fn shortest(number: f64) -> Self {
        let mut buffer = ryu_js::Buffer::new();
        let written = buffer.format_finite(number.abs());
        let (digits, exponent) = written.split_once('e').unwrap_or((written, "0"));
        let mut decimal = Self { negative: number < 0.0, coefficient: 0, exponent: exponent.parse().unwrap_or(0) };
        let (mut zeros, mut after_point) = (0, false);
        for digit in digits.bytes() {
            decimal.exponent -= i32::from(after_point);
            match digit {
                b'.' => after_point = true,
                b'0' => zeros += i32::from(decimal.coefficient != 0),
                _ => {
                    decimal.coefficient = decimal.coefficient * 10u64.pow(zeros as u32 + 1) + u64::from(digit - b'0');
                    zeros = 0;
                }
            }
        }
        decimal.exponent += zeros;
        decimal
    }

    /// The shortest digits of a finite number, rounded to the nearest with this many decimals.
    #[inline]
    pub fn nearest(number: f64, places: usize) -> Self {
        // Below the limit, this product and that of the shortest digits differ by less than a thousandth. So unless it
        // is close to a tie, they round alike, and the digits need not be found.
        const LIMIT: f64 = (1u64 << 40) as f64;
        let scaled = EXACT_POWERS.get(places).map_or(LIMIT, |power| number.abs() * power);
        let (coefficient, exponent) = ((scaled + 0.5) as i64, -(places as i32));
        if scaled < LIMIT && (scaled - coefficient as f64).abs() < 0.499 {
            return Self { negative: number < 0.0, coefficient: coefficient as u64, exponent };
        }
        Self::shortest(number).rounded(exponent, Rounding::Nearest)
    }

    /// How many digits the coefficient has.
    pub fn digit_count(self) -> i32 {
        self.coefficient.checked_ilog10().map_or(1, |logarithm| logarithm as i32 + 1)
    }

    /// Without the digits that are worth less than `10^exponent`.
    pub fn rounded(self, exponent: i32, rounding: Rounding) -> Self {
        if exponent <= self.exponent {
            return self;
        }
        // Any unit above twice the coefficient gives the same answer.
        let unit = 10u64.pow(exponent.abs_diff(self.exponent).min(19));
        let (kept, dropped) = (self.coefficient / unit, self.coefficient % unit);
        let away = match rounding {
            Rounding::Down => self.negative && dropped != 0,
            Rounding::Up => !self.negative && dropped != 0,
            Rounding::TowardZero => false,
            Rounding::Nearest => dropped >= unit / 2,
        };
        Self { coefficient: kept + u64::from(away), exponent, ..self }
    }

    /// The nearest double, which is infinite if there is none.
    pub fn to_number(self) -> f64 {
        let magnitude = self
            .exact_magnitude()
            .unwrap_or_else(|| format!("{}e{}", self.coefficient, self.exponent).parse().unwrap_or(f64::INFINITY));
        if self.negative { -magnitude } else { magnitude }
    }

    /// The magnitude, if one correctly rounded operation on exact operands gives it.
    #[inline]
    pub fn exact_magnitude(self) -> Option<f64> {
        let power = EXACT_POWERS.get(self.exponent.unsigned_abs() as usize).filter(|_| self.coefficient <= 1 << 53)?;
        let coefficient = self.coefficient as i64 as f64;
        Some(if self.exponent < 0 { coefficient / power } else { coefficient * power })
    }
}

/// `number` with only `place` decimals, for a whole `place`.
pub fn round_at(number: f64, place: f64, rounding: Rounding) -> f64 {
    /// No double has a digit this far from the point.
    const FARTHEST_PLACE: f64 = 400.0;
    let exponent = -place.clamp(-FARTHEST_PLACE, FARTHEST_PLACE) as i32;
    if rounding == Rounding::Nearest && exponent < 0 {
        return Decimal::nearest(number, exponent.unsigned_abs() as usize).to_number();
    }
    Decimal::shortest(number).rounded(exponent, rounding).to_number()
}

#[cfg(test)]
mod tests {
    use super::Rounding::*;
    use super::*;
    use crate::library::testing::Generator;

    #[test]
    fn shortest_digits_read_back() {
        let mut generator = Generator::new(1);
        let drawn = (0..5000).map(|_| f64::from_bits(generator.draw())).filter(|number| number.is_finite());
        for number in drawn.chain([0.0, 1e20, 1e21, 1e-6, 1e-7, 100.5, -1005.0, 0.00102, 5e-324, f64::MAX]) {
            let decimal = Decimal::shortest(number);
            assert_eq!(decimal.to_number(), number);
            assert!(number == 0.0 || !decimal.coefficient.is_multiple_of(10), "{number}");
        }
    }

    #[test]
    fn the_short_cut_rounds_as_the_digits_do() {
        let mut generator = Generator::new(2);
        for round in 0..200_000 {
            let digits = (generator.draw() as i64 >> 8) % 10i64.pow(round % 17);
            let bits = (digits as f64 / 10u64.pow(round % 9) as f64).to_bits();
            let (number, places) = (f64::from_bits(bits + generator.draw() % 2), 1 + generator.draw() % 7);
            let expected = Decimal::shortest(number).rounded(-(places as i32), Nearest).to_number();
            assert_eq!(Decimal::nearest(number, places as usize).to_number(), expected, "{number} at {places}");
        }
    }

    #[test]
    fn rounding_acts_on_the_written_digits() {
        let modes = [Down, Up, TowardZero, Nearest];
        assert_eq!(modes.map(|mode| round_at(1.005, 2.0, mode)), [1.0, 1.01, 1.0, 1.01]);
        assert_eq!(modes.map(|mode| round_at(-1249.0, -2.0, mode)), [-1300.0, -1200.0, -1200.0, -1200.0]);
        assert_eq!(modes.map(|mode| round_at(1e-30, 2.0, mode)), [0.0, 0.01, 0.0, 0.0]);
        assert_eq!(modes.map(|mode| round_at(1.0, -1e9, mode)), [0.0, f64::INFINITY, 0.0, 0.0]);
        assert_eq!(modes.map(|mode| round_at(0.1, 1e9, mode)), [0.1; 4]);
    }
}
