//! The arithmetic that is more than one machine instruction. A result that is not finite stands for null.

/// Every whole number up to this magnitude is exact, and so is arithmetic that stays within it.
pub const EXACT_LIMIT: f64 = (1u64 << 53) as f64;

/// The width of the signed integers that the module `fit` works on.
pub const FIT_BITS: u32 = 56;

#[inline]
pub fn floor_divide(left: f64, right: f64) -> f64 {
    libm::floor(left / right)
}

/// The remainder with the sign of `left`.
#[inline]
pub fn remainder(left: f64, right: f64) -> f64 {
    // Scaling by a power of two is exact, and such divisors are how programs take bits and fractions.
    if right >= 1.0 && right.is_finite() && right.to_bits() << 12 == 0 {
        return left - libm::trunc(left / right) * right;
    }
    // `fmod` works a bit at a time, and most operands are whole.
    const WORD_LIMIT: f64 = (1u64 << 63) as f64;
    let (dividend, divisor) = (left as i64, right as i64);
    let whole = dividend as f64 == left && divisor as f64 == right;
    if whole && divisor != 0 && left.abs() < WORD_LIMIT && right.abs() < WORD_LIMIT {
        (dividend % divisor) as f64
    } else {
        libm::fmod(left, right)
    }
}

/// The remainder with the sign of `right`.
#[inline]
pub fn modulo(left: f64, right: f64) -> f64 {
    let remainder = remainder(left, right);
    if remainder != 0.0 && (remainder < 0.0) != (right < 0.0) { remainder + right } else { remainder }
}

/// `left ** right`. Adding zero first keeps the sign of a negative zero from showing.
#[inline]
pub fn power(left: f64, right: f64) -> f64 {
    exact_power(left, right).unwrap_or_else(|| libm::pow(left + 0.0, right))
}

/// A power of integers that a double can hold, which is just what `pow` gives, only sooner.
#[inline]
fn exact_power(left: f64, right: f64) -> Option<f64> {
    let (base, exponent) = (left as i32, right as u8);
    (f64::from(base) == left && f64::from(exponent) == right).then_some(())?;
    let power = i64::from(base).checked_pow(exponent.into())?;
    (power.unsigned_abs() <= EXACT_LIMIT as u64).then_some(power as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cuts_give_what_the_portable_routines_do() {
        let large = (0..60_000).map(|index| index * 35_791);
        for base in (-3000..3000).chain(large).map(f64::from).chain([0.5, -0.0, 3e9]) {
            for exponent in (-1..66).map(f64::from).chain([0.5, 256.0]) {
                assert_eq!(
                    power(base, exponent).to_bits(),
                    libm::pow(base + 0.0, exponent).to_bits(),
                    "{base} {exponent}"
                );
            }
        }
        for left in [0.0, 5e-324, 0.3, 7.0, 1234.5678, 2.4e18, 3.3e19, f64::MAX].into_iter().flat_map(|it| [it, -it]) {
            for right in [0.5, 1.0, 2.0, 3.0, 4294967296.0, 2f64.powi(1023), -4.0] {
                assert_eq!(remainder(left, right), libm::fmod(left, right), "{left} {right}");
            }
        }
    }
}
