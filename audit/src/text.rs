//! Numbers, names and tables for a terminal.

use std::fmt;

/// How much of a line of source, or of a long name, a terminal is shown.
pub const LINE_WIDTH: usize = 140;

/// The text with its control characters escaped, apart from line breaks and tabs, so that it cannot drive a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    let mut digits = number.to_string();
    for place in (1..digits.len().div_ceil(3)).map(|group| digits.len() - 3 * group).collect::<Vec<_>>() {
        digits.insert(place, ',');
    }
    digits
}

/// `1.2 MB`, for an estimate.
pub fn rounded_bytes(bytes: u64) -> String {
    match [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|&(size, _)| bytes as f64 >= size) {
        Some((size, unit)) => format!("{:.1} {unit}", bytes as f64 / size),
        None => format!("{bytes} B"),
    }
}

/// Prose that starts in this column, broken into lines that start there too.
pub fn wrapped(words: &str, indent: usize) -> String {
    const WIDTH: usize = 100;
    let (mut text, mut column) = (String::new(), indent);
    for word in words.split(' ') {
        let (length, is_in_code) = (word.chars().count(), text.matches('`').count() % 2 == 1);
        if column + length > WIDTH && !is_in_code {
            text.truncate(text.trim_end().len());
            (text, column) = (text + "\n" + &" ".repeat(indent), indent);
        }
        (text, column) = (text + word + " ", column + length + 1);
    }
    text.trim_end().to_owned()
}

/// Some shells put a byte-order mark before what they redirect.
pub fn without_bom(json: &[u8]) -> &[u8] {
    json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)
}

pub fn signed(difference: i64) -> String {
    format!("{}{}", if difference < 0 { '-' } else { '+' }, grouped(difference.unsigned_abs()))
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// A blank line, the titles and the rows, or with no rows, nothing. Every column but the last is aligned to the right.
pub fn table<const COLUMNS: usize>(
    formatter: &mut fmt::Formatter<'_>,
    titles: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> fmt::Result {
    let rows: Vec<_> = [titles.map(str::to_owned)].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return Ok(());
    }
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    writeln!(formatter)?;
    for row in &rows {
        for (cell, width) in row.iter().zip(widths).take(COLUMNS - 1) {
            write!(formatter, "{cell:>width$}  ")?;
        }
        writeln!(formatter, "{}", row[COLUMNS - 1])?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_come_in_threes() {
        assert_eq!([0, 999, 1000, 1_234_567].map(grouped), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!([signed(-1000), signed(5)], ["-1,000", "+5"]);
    }
}
