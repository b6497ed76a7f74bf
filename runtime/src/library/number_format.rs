//! The number formats of `text(n, format)`.

use super::decimal::{Decimal, Rounding};
use super::radix::{self, BASE_32_DIGITS, Numeral, UPPER_DIGITS};

#[derive(Clone, Copy)]
enum Style {
    Fixed {
        point: u8,
    },
    Exponent,
    Whole {
        alphabet: &'static [u8],
    },
    /// As `text(n)` writes it.
    Display,
}

pub struct Format {
    style: Style,
    separator: u8,
    /// How many digits make a group, or 0 for no groups.
    group: usize,
    places: usize,
}

impl Format {
    pub fn parse(spec: &[u8]) -> Option<Self> {
        let (group, letter, places) = match spec {
            [group @ b'0'..=b'9', letter, places @ ..] => (Some(usize::from(group - b'0')), letter, places),
            [letter, places @ ..] => (None, letter, places),
            [] => return None,
        };
        let places = match *places {
            [] => None,
            [ones @ b'0'..=b'9'] => Some(usize::from(ones - b'0')),
            [tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Some(usize::from((tens - b'0') * 10 + (ones - b'0'))),
            _ => return None,
        };
        let fixed = |point, separator, usual_places| Self {
            style: Style::Fixed { point },
            separator,
            group: group.unwrap_or(3),
            places: places.unwrap_or(usual_places),
        };
        let whole = |alphabet| Self {
            style: Style::Whole { alphabet },
            separator: b'_',
            group: group.unwrap_or(0),
            places: places.unwrap_or(1),
        };
        let ungrouped = |style| Self { style, separator: 0, group: 0, places: places.unwrap_or(0) };
        Some(match letter {
            b'n' if places.unwrap_or(0) == 0 => ungrouped(Style::Display),
            b'n' => ungrouped(Style::Fixed { point: b'.' }),
            b'e' => ungrouped(Style::Exponent),
            b's' => fixed(b'.', b' ', 0),
            b'u' => fixed(b'.', b'_', 0),
            b'd' | b'l' => fixed(b'.', b',', 2),
            b'c' | b'v' => fixed(b',', b'.', 2),
            b'i' => whole(&UPPER_DIGITS[..10]),
            b'b' => whole(&UPPER_DIGITS[..2]),
            b'o' => whole(&UPPER_DIGITS[..8]),
            b'h' => whole(UPPER_DIGITS),
            b't' => whole(BASE_32_DIGITS),
            _ => return None,
        })
    }

    /// The characters of a finite number.
    pub fn write(&self, number: f64) -> Numeral {
        match self.style {
            Style::Display => ryu_js::Buffer::new().format_finite(number).bytes().collect(),
            Style::Fixed { point } if self.places == 0 => self.fixed(Decimal::shortest(number), point),
            Style::Fixed { point } => self.fixed(Decimal::nearest(number, self.places), point),
            Style::Exponent => self.with_exponent(Decimal::shortest(number)),
            Style::Whole { alphabet } => {
                let mut digits = radix::digits(number.abs(), alphabet);
                (digits.len()..self.places).for_each(|_| digits.insert(0, b'0'));
                self.grouped(number <= -1.0, digits.iter().copied())
            }
        }
    }

    /// Rounded to this format's places, counted from the digit that is worth `10^power`.
    fn keeping_places(&self, decimal: Decimal, power: i32) -> Decimal {
        if self.places == 0 { decimal } else { decimal.rounded(power - self.places as i32, Rounding::Nearest) }
    }

    /// Writes a decimal that has no more than this format's places.
    fn fixed(&self, decimal: Decimal, point: u8) -> Numeral {
        let decimals = if self.places == 0 { (-decimal.exponent).max(0) as usize } else { self.places };
        let mut digits = itoa::Buffer::new();
        let digits = digits.format(decimal.coefficient).as_bytes();
        // How many of the digits come before the point, which may be more than there are, or fewer than none.
        let point_at = digits.len() as i32 + decimal.exponent;
        let digit = |index: i32| digits.get(index as usize).copied().unwrap_or(b'0');
        let mut written =
            self.grouped(decimal.negative && decimal.coefficient != 0, ((point_at - 1).min(0)..point_at).map(digit));
        if decimals > 0 {
            written.push(point);
            written.extend((point_at..point_at + decimals as i32).map(digit));
        }
        written
    }

    fn with_exponent(&self, decimal: Decimal) -> Numeral {
        let leading_power = |decimal: Decimal| decimal.exponent + decimal.digit_count() - 1;
        let rounded = self.keeping_places(decimal, leading_power(decimal));
        let power = leading_power(rounded);
        // A carry, as from 9.99 to 10.0, leaves one zero too many.
        let rounded = self.keeping_places(rounded, power);
        let mut written = self.fixed(Decimal { exponent: rounded.exponent - power, ..rounded }, b'.');
        written.push(b'e');
        written.extend_from_slice(itoa::Buffer::new().format(power).as_bytes());
        written
    }

    #[inline(always)]
    fn grouped(&self, negative: bool, digits: impl ExactSizeIterator<Item = u8>) -> Numeral {
        let mut written = Numeral::new();
        if negative {
            written.push(b'-');
        }
        let mut until_separator = if self.group == 0 { digits.len() } else { (digits.len() - 1) % self.group + 1 };
        for digit in digits {
            if until_separator == 0 {
                written.push(self.separator);
                until_separator = self.group;
            }
            written.push(digit);
            until_separator -= 1;
        }
        written
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_style_writes_its_form() {
        let cases = [
            (1234.5, "n2", "1234.50"),
            (1e21, "3n", "1e+21"),
            (1e21, "s", "1 000 000 000 000 000 000 000"),
            (1e-7, "u", "0.0000001"),
            (-1234.565, "c", "-1.234,57"),
            (-0.001, "d", "0.00"),
            (0.0, "d0", "0"),
            (9.99, "e1", "1.0e1"),
            (0.0, "e2", "0.00e0"),
            (-0.005, "e", "-5e-3"),
            (10.0, "4b8", "0000_1010"),
            (-0.5, "i0", "0"),
            (-1023.9, "t", "-ZZ"),
            (1e25, "i", "10000000000000000905969664"),
        ];
        for (number, spec, expected) in cases {
            let written = Format::parse(spec.as_bytes()).unwrap().write(number);
            assert_eq!(str::from_utf8(&written), Ok(expected), "{number} as {spec}");
        }
    }

    #[test]
    fn malformed_formats_are_refused() {
        assert!(["", "3", "x", "n100", "12n", "nn", "N"].iter().all(|spec| Format::parse(spec.as_bytes()).is_none()));
    }
}
