//! Formatting, as edits of only the lines that change, so that marks and cursors elsewhere stay where they are.

use std::time::{Duration, Instant};

use lsp_types::TextEdit;
use pit_diagnostics::Span;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline};

use crate::file::File;

/// After this long, the rest is replaced whole.
const PATIENCE: Duration = Duration::from_millis(50);

/// Nothing if the file does not parse.
pub fn edits(file: &File) -> Option<Vec<TextEdit>> {
    let mut formatted = pit_formatter::format(file.text.as_bytes()).ok()?;
    // An editor keeps a buffer's line ends as a setting, which no edit changes.
    if file.text.contains("\r\n") {
        formatted = formatted.replace('\n', "\r\n");
    }
    let [old, new] = [&file.text, &formatted].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let ends = old.iter().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let starts: Vec<_> = [0].into_iter().chain(ends).collect();
    let edit = |change: DiffOp| {
        let replaced = Span::from(starts[change.old_range().start]..starts[change.old_range().end]);
        TextEdit::new(file.range(replaced), new[change.new_range()].concat())
    };
    let changes = capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(Instant::now() + PATIENCE));
    Some(changes.into_iter().filter(|change| change.tag() != DiffTag::Equal).map(edit).collect())
}
