//! Between offsets in a text and the protocol's positions, whose columns count UTF-16 units.

use lsp_types::{Position, Range};
use pit_diagnostics::Span;

/// How many bytes lie between two places whose count of units is kept, so that a long line costs no more than a short.
const STRIDE: usize = 256;

pub struct Lines {
    /// A line ends at LF, at CR LF and, unlike one of Pit's, at CR alone.
    starts: Vec<u32>,
    units_before_stride: Vec<u32>,
}

fn units(bytes: &[u8]) -> u32 {
    bytes.iter().map(|&byte| u32::from(byte & 0xC0 != 0x80) + u32::from(byte >= 0xF0)).sum()
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        let counts = text.as_bytes().chunks(STRIDE).scan(0, |total, chunk| {
            *total += units(chunk);
            Some(*total)
        });
        Self {
            starts: [0].into_iter().chain(ends.map(|(at, _)| at as u32 + 1)).collect(),
            units_before_stride: [0].into_iter().chain(counts).collect(),
        }
    }

    fn units_before(&self, text: &str, offset: usize) -> u32 {
        self.units_before_stride[offset / STRIDE] + units(&text.as_bytes()[offset - offset % STRIDE..offset])
    }

    pub fn position(&self, text: &str, offset: u32) -> Position {
        let offset = text.floor_char_boundary(offset as usize);
        let line = self.starts.partition_point(|&start| start as usize <= offset) - 1;
        Position::new(
            line as u32,
            self.units_before(text, offset) - self.units_before(text, self.starts[line] as usize),
        )
    }

    /// A position past the end of its line means that end, and one inside a character means its start.
    pub fn offset(&self, text: &str, position: Position) -> u32 {
        let Some(&start) = self.starts.get(position.line as usize) else { return text.len() as u32 };
        let mut column = 0;
        let length = text[start as usize..].find(|character: char| {
            column += character.len_utf16() as u32;
            column > position.character || matches!(character, '\n' | '\r')
        });
        length.map_or(text.len() as u32, |length| start + length as u32)
    }

    pub fn span(&self, text: &str, range: Range) -> Span {
        let start = self.offset(text, range.start);
        Span { start, end: self.offset(text, range.end).max(start) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf_16_units() {
        let text = format!("a\r\né🙂b\rc\n{}d", "🙂".repeat(300));
        let lines = Lines::new(&text);
        for (letter, line, column) in [('a', 0, 0), ('b', 1, 3), ('c', 2, 0), ('d', 3, 600)] {
            let (offset, position) = (text.find(letter).unwrap() as u32, Position::new(line, column));
            assert_eq!((lines.position(&text, offset), lines.offset(&text, position)), (position, offset));
        }
        let offsets = [(0, 9), (1, 2), (9, 0)].map(|(line, column)| lines.offset(&text, Position::new(line, column)));
        assert_eq!(offsets, [1, 5, text.len() as u32]);
    }
}
