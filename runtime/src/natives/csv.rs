//! Tables as comma-separated values. The module `csv` has checked the arguments.

use alloc::vec::Vec;

use pit_abi::Value;

use crate::text::{self, Builder, Chars};
use crate::{Actor, Array, Outcome, Record};

const QUOTE: u32 = '"' as u32;
const CR: u32 = '\r' as u32;
const LF: u32 = '\n' as u32;
const BYTE_ORDER_MARK: u32 = 0xFEFF;

/// `{value}`, an array of rows of texts, or `{error, line}`.
pub fn csv_parse(actor: &mut Actor, source: Value, separator: Value, is_ragged: Value) -> Outcome {
    let (chars, separator, is_ragged) = (text::chars(&source), text::chars(&separator).at(0), is_ragged == Value::TRUE);
    let at = usize::from(chars.get(0) == Some(BYTE_ORDER_MARK));
    let rows = match chars {
        Chars::Narrow(units) => Parser { chars, units, at, separator }.rows(actor, is_ragged),
        Chars::Wide(units) => Parser { chars, units, at, separator }.rows(actor, is_ragged),
    };
    let record = match rows {
        Ok(rows) => Record::from_fields(actor, &[(text::short("value"), rows.value())]),
        Err((at, complaint)) => {
            let ends_line =
                |&index: &usize| chars.at(index) == LF || chars.at(index) == CR && chars.get(index + 1) != Some(LF);
            let (line, error) = (1 + (0..at).filter(ends_line).count(), text::from_str(actor, complaint));
            Record::from_fields(actor, &[(text::short("error"), error), (text::short("line"), Value(line as u64))])
        }
    };
    Ok(record.value())
}

/// Where, and what is wrong.
type Mistake = (usize, &'static str);

struct Parser<'a, Unit> {
    chars: Chars<'a>,
    units: &'a [Unit],
    at: usize,
    separator: u32,
}

impl<Unit: Copy + Into<u32>> Parser<'_, Unit> {
    fn peek(&self) -> Option<u32> {
        self.units.get(self.at).map(|&unit| unit.into())
    }

    fn skip(&mut self, wanted: u32) -> bool {
        if self.peek() != Some(wanted) {
            return false;
        }
        self.at += 1;
        true
    }

    /// Passes, and gives, the characters before the first that passes the test.
    fn until(&mut self, test: impl Fn(u32) -> bool) -> core::ops::Range<usize> {
        let (start, rest) = (self.at, &self.units[self.at..]);
        self.at += rest.iter().position(|&unit| test(unit.into())).unwrap_or(rest.len());
        start..self.at
    }

    fn rows(mut self, actor: &mut Actor, is_ragged: bool) -> Result<Array, Mistake> {
        let (rows, mut fields, mut quoted, mut width) = (Array::new(actor, 0), Vec::new(), Builder::new(), None);
        loop {
            self.until(|unit| unit != CR && unit != LF);
            let (start, separator) = (self.at, self.separator);
            if self.peek().is_none() {
                return Ok(rows);
            }
            fields.clear();
            while fields.is_empty() || self.skip(separator) {
                fields.push(if self.skip(QUOTE) {
                    self.quoted(&mut quoted)?;
                    quoted.finish(actor)
                } else {
                    let field = self.until(|unit| unit == separator || unit == LF || unit == CR);
                    text::new(actor, self.chars.slice(field))
                });
            }
            if !matches!(self.peek(), None | Some(CR | LF)) {
                return Err((self.at, "a field goes on after its closing quote"));
            }
            if *width.get_or_insert(fields.len()) != fields.len() && !is_ragged {
                return Err((start, "the row does not have as many fields as the first"));
            }
            let row = Array::from_slice(actor, &fields);
            rows.push(actor, row.value());
        }
    }

    /// Reads a field from after its opening quote.
    fn quoted(&mut self, field: &mut Builder) -> Result<(), Mistake> {
        let start = self.at;
        field.clear();
        loop {
            let run = self.until(|unit| unit == QUOTE || unit == CR);
            field.push_chars(self.chars.slice(run));
            if self.skip(CR) {
                field.push(if self.skip(LF) { LF } else { CR });
            } else if !self.skip(QUOTE) {
                return Err((start, "a quote is never closed"));
            } else if self.skip(QUOTE) {
                field.push(QUOTE);
            } else {
                return Ok(());
            }
        }
    }
}

/// Null unless `rows` holds only arrays of texts, numbers, logicals and nulls.
pub fn csv_encode(actor: &mut Actor, rows: Value, separator: Value) -> Outcome {
    let (separator, mut table, mut shown) = (text::chars(&separator).at(0), Builder::new(), Builder::new());
    for row in Array::of(rows).into_iter().flat_map(Array::iter) {
        let Some(row) = Array::of(row) else { return Ok(Value::NULL) };
        for (index, field) in row.iter().enumerate() {
            shown.clear();
            let chars = match text::of(&field) {
                Some(chars) => chars,
                None if field.is_null() => Chars::EMPTY,
                None if field.is_reference() => return Ok(Value::NULL),
                None => {
                    shown.push_display(field);
                    shown.chars()
                }
            };
            if index > 0 {
                table.push(separator);
            }
            // Alone, an empty field would make a blank line, which is no row.
            let is_blank = chars.is_empty() && row.len() == 1;
            if is_blank
                || chars.iter().any(|unit| matches!(unit, QUOTE | CR | LF | BYTE_ORDER_MARK) || unit == separator)
            {
                push_quoted(&mut table, chars);
            } else {
                table.push_chars(chars);
            }
        }
        table.push(LF);
    }
    Ok(table.finish(actor))
}

fn push_quoted(table: &mut Builder, field: Chars<'_>) {
    table.push(QUOTE);
    for unit in field.iter() {
        table.push(unit);
        if unit == QUOTE {
            table.push(QUOTE);
        }
    }
    table.push(QUOTE);
}
