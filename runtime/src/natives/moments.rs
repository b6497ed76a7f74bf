//! The layouts of the `time` module, such as `yyyy-MM-dd`. The calendar is in Pit.

use alloc::vec::Vec;
use core::ops::Range;

use pit_abi::Value;

use crate::text::{self, Chars};
use crate::{Actor, Array, Outcome};

/// The letter of each field, its width, and its value if a layout leaves it out.
const FIELDS: [(char, usize, u32); 7] =
    [('y', 4, 1970), ('M', 2, 1), ('d', 2, 1), ('H', 2, 0), ('m', 2, 0), ('s', 2, 0), ('S', 3, 0)];

/// Calls `visit` with the index and the places of each field in a layout.
fn each_field<Point: Copy + Into<u32>>(layout: &[Point], mut visit: impl FnMut(usize, Range<usize>)) {
    let mut at = 0;
    while let Some(point) = layout.get(at).map(|&point| point.into()) {
        let field = FIELDS.iter().position(|&(letter, ..)| u32::from(letter) == point);
        let places = field.map(|field| (field, at..at + FIELDS[field].1));
        let is_whole = |run: &[Point]| run.iter().all(|&other| other.into() == point);
        match places.filter(|(_, places)| layout.get(places.clone()).is_some_and(is_whole)) {
            Some((field, places)) => {
                at = places.end;
                visit(field, places);
            }
            None => at += 1,
        }
    }
}

fn fill<Point: Copy + Into<u32> + From<u8>>(layout: &[Point], fields: [u64; 7]) -> Vec<Point> {
    let mut filled = layout.to_vec();
    each_field(layout, |field, places| {
        let mut rest = fields[field];
        for place in filled[places].iter_mut().rev() {
            (*place, rest) = ((b'0' + (rest % 10) as u8).into(), rest / 10);
        }
    });
    filled
}

/// The fields come as the digits of two integers, `yyyyMMdd` and `HHmmssSSS`.
pub fn write_moment(actor: &mut Actor, layout: Value, date: Value, clock: Value) -> Outcome {
    let [date, clock] = [date, clock].map(|digits| digits.as_number().unwrap_or_default() as u64);
    let fields = [date / 10_000, date / 100, date, clock / 10_000_000, clock / 100_000, clock / 1000, clock];
    Ok(match text::chars(&layout) {
        Chars::Narrow(layout) => text::from_latin1(actor, &fill(layout, fields)),
        Chars::Wide(layout) => text::new(actor, Chars::Wide(&fill(layout, fields))),
    })
}

fn parse<Point: Copy + Into<u32>>(source: Chars<'_>, layout: &[Point]) -> Option<[u32; 7]> {
    let is_literal = |places: Range<usize>| places.into_iter().all(|at| source.at(at) == layout[at].into());
    let (mut fields, mut fits, mut end) = (FIELDS.map(|(.., absent)| absent), true, 0);
    each_field(layout, |field, places| {
        let digits = places.clone().map(|at| source.at(at).wrapping_sub('0'.into()));
        fits &= is_literal(end..places.start) && digits.clone().all(|digit| digit < 10);
        (fields[field], end) = (digits.fold(0, |all, digit| all * 10 + digit.min(9)), places.end);
    });
    (fits && is_literal(end..layout.len())).then_some(fields)
}

/// The seven fields, or null unless all of the text fits the layout.
pub fn read_moment(actor: &mut Actor, source: Value, layout: Value) -> Outcome {
    let fields = match (text::chars(&source), text::chars(&layout)) {
        (source, layout) if source.len() != layout.len() => None,
        (source, Chars::Narrow(layout)) => parse(source, layout),
        (source, Chars::Wide(layout)) => parse(source, layout),
    };
    let numbers = fields.map(|fields| fields.map(|field| Value::integer(field.into())));
    Ok(numbers.map_or(Value::NULL, |numbers| Array::from_slice(actor, &numbers).value()))
}
