//! Rounding, reading and writing numbers, and the order that `sort` gives.

use pit_abi::{Value, number};

use super::access::index_of;
use crate::library::decimal::{self, Rounding};
use crate::library::number_format::Format;
use crate::library::number_parse::{self, latin1};
use crate::library::radix::{self, LOWER_DIGITS};
use crate::library::sort;
use crate::{Actor, Array, Fault, Outcome, text};

/// Null if there is no number, or if it is not finite.
#[inline(always)]
pub(super) fn give(number: Option<f64>) -> Outcome {
    Ok(number.map_or(Value::NULL, Value::number))
}

#[inline(always)]
fn rounded(value: Value, rounding: Rounding) -> Outcome {
    let round = match rounding {
        Rounding::Down => libm::floor,
        Rounding::Up => libm::ceil,
        Rounding::TowardZero => libm::trunc,
        Rounding::Nearest => libm::round,
    };
    if value.is_integer() { Ok(value) } else { give(value.as_number().map(round)) }
}

#[inline]
pub fn ceiling(_: &mut Actor, value: Value) -> Outcome {
    rounded(value, Rounding::Up)
}

#[inline]
pub fn trunc(_: &mut Actor, value: Value) -> Outcome {
    rounded(value, Rounding::TowardZero)
}

#[inline]
pub fn round(_: &mut Actor, value: Value) -> Outcome {
    rounded(value, Rounding::Nearest)
}

fn rounded_at(value: Value, place: Value, rounding: Rounding) -> Outcome {
    let Some(number) = value.as_number() else { return Ok(Value::NULL) };
    let place = as_whole(place).ok_or(Fault::Message("place must be an integer"))?;
    if place == 0.0 { rounded(value, rounding) } else { give(Some(decimal::round_at(number, place, rounding))) }
}

pub fn floor_at(_: &mut Actor, value: Value, place: Value) -> Outcome {
    rounded_at(value, place, Rounding::Down)
}

pub fn ceiling_at(_: &mut Actor, value: Value, place: Value) -> Outcome {
    rounded_at(value, place, Rounding::Up)
}

pub fn trunc_at(_: &mut Actor, value: Value, place: Value) -> Outcome {
    rounded_at(value, place, Rounding::TowardZero)
}

pub fn round_at(_: &mut Actor, value: Value, place: Value) -> Outcome {
    rounded_at(value, place, Rounding::Nearest)
}

#[inline]
pub fn remainder(_: &mut Actor, left: Value, right: Value) -> Outcome {
    give(left.as_number().zip(right.as_number()).map(|(left, right)| number::remainder(left, right)))
}

#[inline(always)]
pub(super) fn as_whole(value: Value) -> Option<f64> {
    value.as_number().filter(|&number| value.is_integer() || libm::trunc(number) == number)
}

#[inline]
pub fn is_integer(_: &mut Actor, value: Value) -> Outcome {
    Ok(Value::logical(as_whole(value).is_some()))
}

#[inline]
pub fn parse_number(_: &mut Actor, source: Value) -> Outcome {
    give(latin1(text::chars(&source)).and_then(|source| number_parse::plain(&source)))
}

pub fn parse_radix(_: &mut Actor, source: Value, radix: Value) -> Outcome {
    let arguments = latin1(text::chars(&source)).zip(index_of(radix));
    give(arguments.and_then(|(source, radix)| number_parse::in_radix(&source, radix as u32)))
}

pub fn parse_formatted(_: &mut Actor, source: Value, format: Value) -> Outcome {
    let arguments = latin1(text::chars(&source)).zip(latin1(text::chars(&format)));
    give(arguments.and_then(|(source, format)| number_parse::formatted(&source, &format)))
}

/// The number that a text of nothing but decimal digits spells, if it could be an index.
pub fn decimal_index(_: &mut Actor, digits: Value) -> Outcome {
    let append = |index: i32, point| index.checked_mul(10)?.checked_add(char::from_u32(point)?.to_digit(10)? as i32);
    let digits = text::chars(&digits);
    give(digits.iter().try_fold(0, append).filter(|_| !digits.is_empty()).map(f64::from))
}

/// The radix is from 2 to 36.
pub fn radix_text(actor: &mut Actor, value: Value, radix: Value) -> Outcome {
    let (Some(number), Some(radix)) = (value.as_number(), index_of(radix).filter(|&radix| radix != 10)) else {
        return Ok(text::from_number(actor, value));
    };
    let mut digits = radix::digits(number.abs(), &LOWER_DIGITS[..radix]);
    if number <= -1.0 {
        digits.insert(0, b'-');
    }
    Ok(text::from_latin1(actor, &digits))
}

pub fn format_number(actor: &mut Actor, value: Value, format: Value) -> Outcome {
    let arguments = latin1(text::chars(&format)).and_then(|format| Format::parse(&format)).zip(value.as_number());
    Ok(arguments.map_or(Value::NULL, |(format, number)| text::from_latin1(actor, &format.write(number))))
}

/// The indexes of an array in the stable ascending order of its elements, if those are all numbers or all texts.
pub fn sort_order(actor: &mut Actor, keys: Value) -> Outcome {
    let Some(keys) = Array::of(keys) else { return Ok(Value::NULL) };
    let order = if keys.iter().all(Value::is_integer) {
        sort::order(&ranks(keys, |key| key.0 ^ 1 << 63), None)
    } else if keys.iter().all(Value::is_number) {
        sort::order(&ranks(keys, |key| sort::rank_number(key.as_number().unwrap_or_default())), None)
    } else if keys.iter().all(Value::is_text) {
        sort::order(
            &ranks(keys, text::sort_prefix),
            Some(&|left, right| text::compare(keys.get(left), keys.get(right))),
        )
    } else {
        return Ok(Value::NULL);
    };
    Ok(Array::collect(actor, order.len(), order.iter().map(|&index| Value::integer(index as i64))).value())
}

#[inline(always)]
fn ranks(keys: Array, rank: impl Fn(Value) -> u64) -> sort::Words {
    let mut ranks = sort::Words::from_elem(0, keys.len());
    ranks.iter_mut().zip(keys.iter()).for_each(|(place, key)| *place = rank(key));
    ranks
}
