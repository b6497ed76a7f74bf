//! The layouts of the `time` module, such as `yyyy-MM-dd`. The calendar is in Pit.

use alloc::vec::Vec;

use pit_abi::Value;
use smallvec::SmallVec;

use crate::library::decimal::{Decimal, Rounding};
use crate::system::NANOSECONDS_PER_SECOND;
use crate::text::{self, Chars};
use crate::{Actor, Array, Outcome};

/// The letter of each field, its width, and its value if a layout leaves it out.
const FIELDS: [(char, usize, i64); 7] =
    [('y', 4, 1970), ('M', 2, 1), ('d', 2, 1), ('H', 2, 0), ('m', 2, 0), ('s', 2, 0), ('S', 3, 0)];
const FRACTION: usize = 6;
const NANOSECOND_DIGITS: u32 = 9;

enum Piece<Point> {
    /// An index into [`FIELDS`].
    Field(usize),
    Zone,
    Literal(Point),
}

/// Takes the first piece off a layout.
#[inline(always)]
fn next_piece<Point: Copy + Into<u32>>(layout: &mut &[Point]) -> Option<Piece<Point>> {
    /// For each ASCII character, the field that it may begin, or else an index past them.
    const BEGINS: [u8; 128] = {
        let (mut begins, mut field) = ([u8::MAX; 128], 0);
        while field < FIELDS.len() {
            begins[FIELDS[field].0 as usize] = field as u8;
            field += 1;
        }
        begins
    };
    let (&first, rest) = layout.split_first()?;
    if let Some(field) = BEGINS.get(first.into() as usize).map(|&field| usize::from(field))
        && let Some(&(_, width, _)) = FIELDS.get(field)
        && let Some((run, rest)) = rest.split_at_checked(width - 1)
        && run.iter().all(|&other| other.into() == first.into())
    {
        *layout = rest;
        return Some(Piece::Field(field));
    }
    *layout = rest;
    Some(if first.into() == 'Z'.into() { Piece::Zone } else { Piece::Literal(first) })
}

/// The part of a time past its floor, going by the digits that `print` would show.
pub fn nanosecond(_: &mut Actor, seconds: Value) -> Outcome {
    if seconds.is_integer() {
        return Ok(Value::integer(0));
    }
    let whole = Decimal::shortest(seconds.as_number().unwrap_or_default());
    let unit = 10u64.checked_pow(whole.exponent.min(0).unsigned_abs());
    let fraction = Decimal { coefficient: unit.map_or(whole.coefficient, |unit| whole.coefficient % unit), ..whole };
    if fraction.coefficient == 0 {
        return Ok(Value::integer(0));
    }
    let rounded = fraction.rounded(-(NANOSECOND_DIGITS as i32), Rounding::Nearest);
    let part = rounded.coefficient * 10u64.pow(NANOSECOND_DIGITS - rounded.exponent.unsigned_abs());
    let part = if whole.negative { NANOSECONDS_PER_SECOND - part } else { part };
    Ok(Value(part.min(NANOSECONDS_PER_SECOND - 1)))
}

fn fill<Point: Copy + Into<u32> + From<u8>>(
    mut layout: &[Point],
    fields: [u64; 7],
    minutes_east: i64,
) -> SmallVec<[Point; 32]> {
    let mut filled = SmallVec::from_slice(layout);
    while let Some(piece) = next_piece(&mut layout) {
        let end = filled.len() - layout.len();
        match piece {
            Piece::Field(field) => put_digits(&mut filled[end - FIELDS[field].1..end], fields[field]),
            Piece::Zone if minutes_east != 0 => {
                filled.remove(end - 1);
                filled.insert_from_slice(end - 1, &offset(minutes_east));
            }
            Piece::Zone | Piece::Literal(_) => {}
        }
    }
    filled
}

fn offset<Point: Copy + From<u8>>(minutes_east: i64) -> Vec<Point> {
    let (hours, minutes) = (minutes_east.unsigned_abs() / 60, minutes_east.unsigned_abs() % 60);
    let colon = 2 + hours.max(10).ilog10() as usize;
    let mut offset = alloc::vec![b':'.into(); colon + 3];
    offset[0] = if minutes_east < 0 { b'-' } else { b'+' }.into();
    put_digits(&mut offset[1..colon], hours);
    put_digits(&mut offset[colon + 1..], minutes);
    offset
}

/// Writes as many of the last digits as there are places.
#[inline(always)]
fn put_digits<Point: From<u8>>(places: &mut [Point], mut number: u64) {
    for place in places.iter_mut().rev() {
        (*place, number) = ((b'0' + (number % 10) as u8).into(), number / 10);
    }
}

/// The fields come as the digits of two integers, `yyyyMMdd` and `HHmmssSSS`.
pub fn write_moment(actor: &mut Actor, layout: Value, date: Value, clock: Value, minutes_east: Value) -> Outcome {
    let [date, clock] = [date, clock].map(|digits| digits.as_number().unwrap_or_default() as u64);
    let fields = [date / 10_000, date / 100, date, clock / 10_000_000, clock / 100_000, clock / 1000, clock];
    let minutes_east = minutes_east.as_number().unwrap_or_default() as i64;
    Ok(match text::chars(&layout) {
        Chars::Narrow(layout) => text::from_latin1(actor, &fill(layout, fields, minutes_east)),
        Chars::Wide(layout) => text::new(actor, Chars::Wide(&fill(layout, fields, minutes_east))),
    })
}

struct Parser<'a> {
    source: Chars<'a>,
    at: usize,
    /// Whether to take all that RFC 3339 allows: a fraction of a second, a space for the `T`, and lower case.
    is_lenient: bool,
}

impl Parser<'_> {
    /// The fields, with the fraction in nanoseconds, and then the zone in seconds.
    fn moment<Point: Copy + Into<u32>>(&mut self, mut layout: &[Point], mut shift: i64) -> Option<[i64; 8]> {
        let mut fields = FIELDS.map(|(.., absent)| absent);
        while let Some(piece) = next_piece(&mut layout) {
            match piece {
                Piece::Field(FRACTION) => fields[FRACTION] = self.digits(FIELDS[FRACTION].1)? * 1_000_000,
                Piece::Field(field) => fields[field] = self.digits(FIELDS[field].1)?,
                Piece::Literal(point) if point.into() == 'T'.into() && (self.allow('t') || self.allow(' ')) => {}
                Piece::Literal(point) => self.accept(point).then_some(())?,
                Piece::Zone => {
                    if self.allow('.') {
                        fields[FRACTION] = self.fraction()?;
                    }
                    shift = self.zone()?;
                }
            }
        }
        (self.at == self.source.len()).then(|| core::array::from_fn(|index| *fields.get(index).unwrap_or(&shift)))
    }

    fn zone(&mut self) -> Option<i64> {
        if self.accept('Z') || self.allow('z') {
            return Some(0);
        }
        let sign = if self.accept('-') { -1 } else { self.accept('+').then_some(1)? };
        let hours = self.digits(2).filter(|&hours| hours < 24 && self.accept(':'))?;
        Some(sign * 60 * (60 * hours + self.digits(2).filter(|&minutes| minutes < 60)?))
    }

    /// One or more digits, as nanoseconds.
    fn fraction(&mut self) -> Option<i64> {
        let mut worth = NANOSECONDS_PER_SECOND as i64;
        let parts = core::iter::from_fn(|| self.digit()).map(|digit| {
            worth /= 10;
            digit * worth
        });
        parts.reduce(|sum, part| sum + part)
    }

    #[inline(always)]
    fn digits(&mut self, count: usize) -> Option<i64> {
        (0..count).try_fold(0, |number, _| Some(number * 10 + self.digit()?))
    }

    #[inline(always)]
    fn digit(&mut self) -> Option<i64> {
        let digit = self.source.get(self.at)?.checked_sub('0'.into()).filter(|&digit| digit < 10)?;
        self.at += 1;
        Some(digit.into())
    }

    #[inline(always)]
    fn accept(&mut self, point: impl Into<u32>) -> bool {
        (self.source.get(self.at) == Some(point.into())).then(|| self.at += 1).is_some()
    }

    fn allow(&mut self, character: char) -> bool {
        self.is_lenient && self.accept(character)
    }
}

/// The seven fields and the zone, which is `shift` unless the text has one; or null unless all of it fits the layout.
pub fn read_moment(actor: &mut Actor, source: Value, layout: Value, shift: Value, is_lenient: Value) -> Outcome {
    let mut parser = Parser { source: text::chars(&source), at: 0, is_lenient: is_lenient == Value::TRUE };
    let shift = shift.as_number().unwrap_or_default() as i64;
    let fields = match text::chars(&layout) {
        Chars::Narrow(layout) => parser.moment(layout, shift),
        Chars::Wide(layout) => parser.moment(layout, shift),
    };
    Ok(fields.map_or(Value::NULL, |fields| Array::from_slice(actor, &fields.map(Value::integer)).value()))
}
