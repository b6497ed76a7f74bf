//! Where a place in the text that was analysed is in the text as it is now.

use std::time::{Duration, Instant};

use pit_unit_format::Position;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

/// After this long, the rest of two texts is taken to differ.
const PATIENCE: Duration = Duration::from_millis(10);

/// The stretches that the two texts share, in order.
pub struct Alignment(Vec<Stretch>);

struct Stretch {
    /// Its first line in the old text, and in the new.
    starts: [u32; 2],
    lines: u32,
    /// Of a line that was edited, how many characters at its start are the same.
    columns: u32,
}

impl Alignment {
    pub fn new(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| text.trim_start_matches('\u{FEFF}').lines().collect::<Vec<_>>());
        let stretch = |old: usize, new: usize, lines: usize, columns| Stretch {
            starts: [old as u32 + 1, new as u32 + 1],
            lines: lines as u32,
            columns,
        };
        let mut stretches = Vec::new();
        for change in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE)) {
            if let DiffOp::Equal { old_index, new_index, len } = change {
                stretches.push(stretch(old_index, new_index, len, u32::MAX));
                continue;
            }
            for (before, after) in change.old_range().zip(change.new_range()) {
                let same = old[before].chars().zip(new[after].chars()).take_while(|(left, right)| left == right);
                stretches.push(stretch(before, after, 1, same.count() as u32));
            }
        }
        Self(stretches)
    }

    pub fn to_old(&self, position: Position) -> Option<Position> {
        self.translate(position, 1, 0)
    }

    pub fn to_new(&self, position: Position) -> Option<Position> {
        self.translate(position, 0, 1)
    }

    fn translate(&self, Position { line, column }: Position, from: usize, to: usize) -> Option<Position> {
        let stretch = self.0[..self.0.partition_point(|stretch| stretch.starts[from] <= line)].last()?;
        let step = line - stretch.starts[from];
        (step < stretch.lines && column <= stretch.columns)
            .then(|| Position { line: stretch.starts[to] + step, column })
    }
}
