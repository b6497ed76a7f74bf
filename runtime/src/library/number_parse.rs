//! The texts that the intrinsic `number` reads. A result that is not finite stands for null.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::decimal::Decimal;
use super::radix::{self, BASE_32_DIGITS};
use crate::text::Chars;

/// The characters as bytes, if none is too wide for that. No number or format has one that is.
#[inline]
pub fn latin1(chars: Chars<'_>) -> Option<Cow<'_, [u8]>> {
    match chars {
        Chars::Narrow(narrow) => Some(narrow.into()),
        Chars::Wide(wide) => wide.iter().map(|&point| u8::try_from(point).ok()).collect(),
    }
}

pub fn plain(text: &[u8]) -> Option<f64> {
    signed(text, magnitude)
}

pub fn in_radix(text: &[u8], radix: u32) -> Option<f64> {
    if radix == 10 { plain(text) } else { signed(text, |digits| whole(digits, radix)) }
}

pub fn formatted(text: &[u8], format: &[u8]) -> Option<f64> {
    let without = |dropped: u8| text.iter().copied().filter(move |&character| character != dropped);
    let collected = |dropped| without(dropped).collect::<Vec<u8>>();
    match format {
        b"" | b"n" => plain(text),
        b"u" => plain(&collected(b'_')),
        b"d" => plain(&collected(b',')),
        b"s" => plain(&collected(b' ')),
        b"v" => plain(&without(b'.').map(|mark| if mark == b',' { b'.' } else { mark }).collect::<Vec<u8>>()),
        b"b" => in_radix(text, 2),
        b"o" => in_radix(text, 8),
        b"h" => in_radix(text, 16),
        b"i" => signed(&collected(b'_'), |digits| whole(digits, 10)),
        b"t" => signed(text, |digits| radix::parse(digits, 32, base_32_value)),
        b"j" => signed(text, |unsigned| match unsigned {
            [b'0', b'b', digits @ ..] => whole(digits, 2),
            [b'0', b'o', digits @ ..] => whole(digits, 8),
            [b'0', b'x', digits @ ..] => whole(digits, 16),
            _ => magnitude(unsigned),
        }),
        _ => None,
    }
}

/// Takes the white space and the sign, and leaves the rest to `unsigned`.
#[inline]
fn signed(mut text: &[u8], unsigned: impl FnOnce(&[u8]) -> Option<f64>) -> Option<f64> {
    while let [b' ' | b'\t'..=b'\r', rest @ ..] | [rest @ .., b' ' | b'\t'..=b'\r'] = text {
        text = rest;
    }
    match text {
        [b'-', rest @ ..] => unsigned(rest).map(|magnitude| -magnitude),
        [b'+', rest @ ..] | rest => unsigned(rest),
    }
}

/// Digits with an optional fraction and an optional exponent.
#[inline]
pub fn magnitude(text: &[u8]) -> Option<f64> {
    if !matches!(text.first()?, b'0'..=b'9' | b'.') {
        return None;
    }
    short_magnitude(text).or_else(|| str::from_utf8(text).ok()?.parse().ok())
}

/// The common case: few digits and no exponent.
#[inline]
fn short_magnitude(text: &[u8]) -> Option<f64> {
    if text.len() > 19 || text == b"." {
        return None;
    }
    let (mut coefficient, mut point) = (0, None);
    for (index, &character) in text.iter().enumerate() {
        match character {
            b'0'..=b'9' => coefficient = coefficient * 10 + u64::from(character - b'0'),
            b'.' if point.is_none() => point = Some(index + 1),
            _ => return None,
        }
    }
    let decimals = point.map_or(0, |point| text.len() - point);
    Decimal { negative: false, coefficient, exponent: -(decimals as i32) }.exact_magnitude()
}

fn whole(digits: &[u8], radix: u32) -> Option<f64> {
    radix::parse(digits, radix, |digit| char::from(digit).to_digit(radix))
}

fn base_32_value(digit: u8) -> Option<u32> {
    BASE_32_DIGITS.iter().position(|known| known.eq_ignore_ascii_case(&digit)).map(|value| value as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_numbers_follow_the_grammar() {
        let accepted =
            [(" -5.\n", -5.0), ("+.5", 0.5), ("1E3", 1e3), ("0.1", 0.1), ("9007199254740993", 2f64.powi(53))];
        for (text, number) in accepted {
            assert_eq!(plain(text.as_bytes()), Some(number), "{text}");
        }
        for text in ["", ".", "-", "--1", "+-1", "1e", "1.2.3", "1 2", "inf", "nan", "0x1", "1_0", "\u{a0}1"] {
            assert_eq!(plain(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn each_format_drops_only_its_own_separator() {
        let read = |text: &str, format: &str| formatted(text.as_bytes(), format.as_bytes());
        assert_eq!([read("1,234.5", "d"), read("1.234,5", "v"), read("1 234.5", "s")], [Some(1234.5); 3]);
        assert_eq!([read("-0x1f", "j"), read("-z", "t"), read("-3_1", "i"), read("-37", "o")], [Some(-31.0); 4]);
        assert_eq!([read("1,234", "u"), read("1.5", "i"), read("U", "t"), read("1", "x")], [None; 4]);
    }
}
