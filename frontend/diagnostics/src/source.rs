//! Lines and columns.

/// A file that diagnostics point into.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    line_starts: Vec<usize>,
}

/// Both count from 1, and columns count code points.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Location {
    pub line: usize,
    pub column: usize,
}

impl SourceFile {
    pub fn new(name: String, source: &[u8]) -> Self {
        let text = String::from_utf8_lossy(source).into_owned();
        let first = text.len() - text.strip_prefix('\u{FEFF}').unwrap_or(&text).len();
        let line_starts = std::iter::once(first).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { name, text, line_starts }
    }

    pub fn locate(&self, offset: u32) -> Location {
        let offset = self.clamp(offset);
        let line = self.line_of(offset);
        Location { line, column: self.text[self.line_start(line)..offset].chars().count() + 1 }
    }

    /// The inverse of [`SourceFile::locate`].
    pub fn offset(&self, location: Location) -> usize {
        let start = self.line_start(location.line);
        let column = self.text[start..].char_indices().nth(location.column.saturating_sub(1));
        column.map_or(self.text.len(), |(offset, _)| start + offset)
    }

    /// The nearest character boundary that is not before the first line.
    pub(crate) fn clamp(&self, offset: u32) -> usize {
        self.text.floor_char_boundary(offset as usize).max(self.line_starts[0])
    }

    pub(crate) fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub(crate) fn line_start(&self, line: usize) -> usize {
        self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len())
    }

    /// Without its line break.
    pub(crate) fn line(&self, line: usize) -> &str {
        self.text[self.line_start(line)..self.line_start(line + 1)].trim_end_matches(['\n', '\r'])
    }
}
