//! Logicals, numbers, dates and times.

use alloc::vec::Vec;

use pit_abi::Value;
use pit_abi::number::EXACT_LIMIT;

use super::cursor::{Cursor, is_bare};
use super::{Mistake, Read};
use crate::library::number_parse;
use crate::{Actor, text};

#[inline(never)]
pub(super) fn read(actor: &mut Actor, cursor: &mut Cursor<'_>) -> Read<Value> {
    let (start, mut written) = (cursor.at, Vec::new());
    loop {
        let next = cursor.peek(0);
        let joins_a_time = next == b' ' && cursor.peek(1).is_ascii_digit() && is_date(&written);
        if !(is_bare(next) || matches!(next, b'.' | b':' | b'+') || joins_a_time) {
            break;
        }
        written.push(next);
        cursor.at += 1;
    }
    match &written[..] {
        b"true" => Ok(Value::TRUE),
        b"false" => Ok(Value::FALSE),
        moment if is_moment(moment) => Ok(text::new_apart(actor, text::Chars::Narrow(moment))),
        other => number(other).map(Value::number).map_err(|complaint| Mistake::new(start, complaint)),
    }
}

fn number(written: &[u8]) -> Result<f64, &'static str> {
    const NOT_FINITE: [&str; 6] = [
        "inf is not a Pit number",
        "+inf is not a Pit number",
        "-inf is not a Pit number",
        "nan is not a Pit number",
        "+nan is not a Pit number",
        "-nan is not a Pit number",
    ];
    let (radix, digits) = match written {
        [b'0', b'x', digits @ ..] => (16, digits),
        [b'0', b'o', digits @ ..] => (8, digits),
        [b'0', b'b', digits @ ..] => (2, digits),
        _ => (10, unsigned(written)),
    };
    let after_whole =
        after_digits(digits, radix).filter(|rest| radix != 10 || digits[0] != b'0' || rest.len() + 1 == digits.len());
    let after_fraction = after_whole.and_then(|rest| match rest {
        [b'.', decimals @ ..] if radix == 10 => after_digits(decimals, 10),
        _ => Some(rest),
    });
    let end = after_fraction.and_then(|rest| match rest {
        [b'e' | b'E', exponent @ ..] if radix == 10 => after_digits(unsigned(exponent), 10),
        _ => Some(rest),
    });
    if end != Some(&[]) {
        let names_it = |complaint: &&str| complaint.as_bytes().split(|&byte| byte == b' ').next() == Some(written);
        return Err(NOT_FINITE.into_iter().find(names_it).unwrap_or("expected a value"));
    }
    let digits: Vec<u8> = digits.iter().copied().filter(|&digit| digit != b'_').collect();
    let limit = if after_whole == end { EXACT_LIMIT } else { f64::INFINITY };
    let magnitude = number_parse::in_radix(&digits, radix).filter(|&magnitude| magnitude < limit);
    magnitude.map(|magnitude| if written[0] == b'-' { -magnitude } else { magnitude }).ok_or("the number is too large")
}

fn unsigned(written: &[u8]) -> &[u8] {
    if let [b'+' | b'-', rest @ ..] = written { rest } else { written }
}

/// What follows one or more digits, which may have single underscores between them.
#[inline(never)]
fn after_digits(mut rest: &[u8], radix: u32) -> Option<&[u8]> {
    let is_digit = |character: u8| char::from(character).is_digit(radix);
    rest.first().filter(|&&first| is_digit(first))?;
    while let [b'_', digit, after @ ..] | [digit, after @ ..] = rest
        && is_digit(*digit)
    {
        rest = after;
    }
    Some(rest)
}

fn is_moment(written: &[u8]) -> bool {
    match written.split_at_checked(10) {
        Some((date, [])) if is_date(date) => true,
        Some((date, [b'T' | b't' | b' ', time @ ..])) if is_date(date) => match after_time(time) {
            Some([] | [b'Z' | b'z']) => true,
            Some([b'+' | b'-', offset @ ..]) => fits(offset, b"23:59"),
            _ => false,
        },
        _ => after_time(written) == Some(&[]),
    }
}

#[inline(never)]
fn is_date(written: &[u8]) -> bool {
    if !fits(written, b"9999-12-31") {
        return false;
    }
    let pair = |at: usize| 10 * (written[at] - b'0') + (written[at + 1] - b'0');
    let is_leap = if pair(2) == 0 { pair(0) } else { pair(2) } % 4 == 0;
    let days = [0, 31, 28 + u8::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    (1..=days[usize::from(pair(5))]).contains(&pair(8))
}

#[inline(never)]
fn after_time(written: &[u8]) -> Option<&[u8]> {
    // The last second of a minute may be a leap second.
    let (_, rest) = written.split_at_checked(8).filter(|(clock, _)| fits(clock, b"23:59:60"))?;
    let [b'.', decimals @ ..] = rest else { return Some(rest) };
    let count = decimals.iter().take_while(|digit| digit.is_ascii_digit()).count();
    (count > 0).then(|| &decimals[count..])
}

/// Whether the text has the form of the greatest, and none of its runs of digits is greater.
#[inline(never)]
fn fits(written: &[u8], greatest: &[u8]) -> bool {
    let mut is_lower = false;
    written.len() == greatest.len()
        && written.iter().zip(greatest).all(|(&character, &most)| {
            if !most.is_ascii_digit() {
                is_lower = false;
                return character == most;
            }
            is_lower |= character < most;
            character.is_ascii_digit() && (is_lower || character == most)
        })
}
