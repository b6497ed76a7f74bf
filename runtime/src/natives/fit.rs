//! Bit operations on 56-bit integers, and the module `random`. An unsuitable argument gives null.

use pit_abi::Value;

use super::numbers::as_whole;
use crate::library::bits::FIT_LIMIT;
use crate::{Actor, Outcome};

const WIDTH: i64 = pit_abi::number::FIT_BITS as i64;
const SPARE_BITS: i64 = 64 - WIDTH;

#[inline(always)]
pub(super) fn as_fit(value: Value) -> Option<i64> {
    if value.is_integer() {
        return Some(value.0 as i64);
    }
    as_whole(value).map(|number| number as i64).filter(|whole| (-FIT_LIMIT..FIT_LIMIT).contains(whole))
}

/// The number that the low 56 bits spell, or null if no number holds them exactly.
#[inline(always)]
fn give(bits: Option<i64>) -> Outcome {
    Ok(bits.and_then(|bits| exactly(bits << SPARE_BITS >> SPARE_BITS)).unwrap_or(Value::NULL))
}

/// The number that is exactly this integer, if there is one.
#[inline(always)]
pub(super) fn exactly(whole: i64) -> Option<Value> {
    let magnitude = whole.unsigned_abs();
    let is_exact =
        Value(whole as u64).is_integer() || magnitude >> magnitude.trailing_zeros() < 1 << f64::MANTISSA_DIGITS;
    is_exact.then(|| Value::integer(whole))
}

#[inline(always)]
fn unsigned(fit: i64) -> i64 {
    fit & ((1 << WIDTH) - 1)
}

#[inline(always)]
fn combined(left: Value, right: Value, combine: impl FnOnce(i64, i64) -> i64) -> Outcome {
    give(as_fit(left).zip(as_fit(right)).map(|(left, right)| combine(left, right)))
}

#[inline(always)]
fn shifted(value: Value, count: Value, shift: impl FnOnce(i64, i64) -> i64) -> Outcome {
    let count = as_fit(count).filter(|count| (0..=WIDTH).contains(count));
    give(as_fit(value).zip(count).map(|(fit, count)| shift(fit, count)))
}

#[inline]
pub fn fit_and(_: &mut Actor, left: Value, right: Value) -> Outcome {
    combined(left, right, |left, right| left & right)
}

#[inline]
pub fn fit_or(_: &mut Actor, left: Value, right: Value) -> Outcome {
    combined(left, right, |left, right| left | right)
}

#[inline]
pub fn fit_xor(_: &mut Actor, left: Value, right: Value) -> Outcome {
    combined(left, right, |left, right| left ^ right)
}

#[inline]
pub fn fit_not(_: &mut Actor, value: Value) -> Outcome {
    give(as_fit(value).map(|fit| !fit))
}

#[inline]
pub fn fit_left(_: &mut Actor, value: Value, count: Value) -> Outcome {
    shifted(value, count, |fit, count| fit << count)
}

#[inline]
pub fn fit_right(_: &mut Actor, value: Value, count: Value) -> Outcome {
    shifted(value, count, |fit, count| unsigned(fit) >> count)
}

#[inline]
pub fn fit_right_signed(_: &mut Actor, value: Value, count: Value) -> Outcome {
    shifted(value, count, |fit, count| fit >> count)
}

#[inline]
pub fn fit_rotate(_: &mut Actor, value: Value, count: Value) -> Outcome {
    shifted(value, count, |fit, count| fit << count | unsigned(fit) >> (WIDTH - count))
}

#[inline]
pub fn fit_mask(_: &mut Actor, count: Value) -> Outcome {
    let count = as_fit(count).filter(|count| count.abs() <= WIDTH);
    give(count.map(|count| if count < 0 { -1 << -count } else { (1 << count) - 1 }))
}

#[inline]
pub fn fit_ones(_: &mut Actor, value: Value) -> Outcome {
    give(as_fit(value).map(|fit| unsigned(fit).count_ones().into()))
}

#[inline]
pub fn fit_zeros(_: &mut Actor, value: Value) -> Outcome {
    give(as_fit(value).map(|fit| i64::from(unsigned(fit).leading_zeros()) - SPARE_BITS))
}

#[inline]
pub fn fit_reverse(_: &mut Actor, value: Value) -> Outcome {
    give(as_fit(value).map(|fit| fit.reverse_bits() >> SPARE_BITS))
}

#[inline]
pub fn random(actor: &mut Actor) -> Outcome {
    Ok(Value::number((actor.next_random() >> 11) as i64 as f64 / pit_abi::number::EXACT_LIMIT))
}

#[inline]
pub fn random_fit(actor: &mut Actor) -> Outcome {
    Ok(Value::integer(actor.next_random() as i64 >> 11))
}
