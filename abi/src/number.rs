//! The arithmetic that is more than one machine instruction. A result that is not finite stands for null.

/// Every whole number up to this magnitude is exact, and so is arithmetic that stays within it.
pub const EXACT_LIMIT: f64 = (1u64 << 53) as f64;

#[inline]
pub fn floor_divide(left: f64, right: f64) -> f64 {
    libm::floor(left / right)
}

/// The remainder with the sign of `left`.
#[inline]
pub fn remainder(left: f64, right: f64) -> f64 {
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
    libm::pow(left + 0.0, right)
}
