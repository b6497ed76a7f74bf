//! What has become slower and faster since a saved profile.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Cost, Summary};
use crate::VERSION;
use crate::text::{LINE_WIDTH, rounded_bytes, table, without_bom};

/// What a comparison needs of a profile's JSON.
#[derive(Deserialize)]
pub struct Saved {
    version: u32,
    seconds: f64,
    #[serde(flatten)]
    total: Cost,
    collector_samples: u64,
    functions: Vec<SavedFunction>,
    lines: Vec<SavedLine>,
}

#[derive(Deserialize)]
struct SavedFunction {
    name: String,
    #[serde(flatten)]
    own: Cost,
}

#[derive(Deserialize)]
struct SavedLine {
    file: String,
    text: String,
    #[serde(flatten)]
    own: Cost,
}

#[derive(Serialize)]
pub struct Comparison {
    version: u32,
    kind: &'static str,
    total: Change,
    /// The largest changes of time come first.
    functions: Vec<Change>,
    lines: Vec<Change>,
}

#[derive(Default, Serialize)]
struct Change {
    name: String,
    /// Before and after.
    seconds: [f64; 2],
    allocated_bytes: [u64; 2],
}

impl From<&Summary> for Saved {
    fn from(summary: &Summary) -> Self {
        let &Summary { seconds, total, collector_samples, ref functions, ref lines, .. } = summary;
        let functions = functions.iter().map(|it| SavedFunction { name: it.name.clone(), own: it.own }).collect();
        let lines =
            lines.iter().map(|it| SavedLine { file: it.file.clone(), text: it.text.clone(), own: it.own }).collect();
        Self { version: VERSION, seconds, total, collector_samples, functions, lines }
    }
}

impl Saved {
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let saved: Self = serde_json::from_slice(without_bom(json))
            .map_err(|cause| format!("it is not what `pit profile --json` writes: {cause}"))?;
        if saved.version != VERSION {
            return Err(format!("it is of version {}, and this pit reads version {VERSION}", saved.version));
        }
        Ok(saved)
    }

    /// Any edit moves lines, so a function goes by its name and file, and a line by its text and file.
    pub fn compare(&self, after: &Self, top: usize) -> Comparison {
        let changes = |costs: fn(&Self) -> Vec<(String, Cost)>| {
            let mut changes = BTreeMap::<String, Change>::new();
            for (side, saved) in [self, after].into_iter().enumerate() {
                for (name, cost) in costs(saved).into_iter().filter(|(_, cost)| cost.is_any()) {
                    let change = changes.entry(name.clone()).or_insert_with(|| Change { name, ..Change::default() });
                    change.seconds[side] += saved.seconds * cost.samples as f64 / saved.total.samples.max(1) as f64;
                    change.allocated_bytes[side] = change.allocated_bytes[side].saturating_add(cost.allocated_bytes);
                }
            }
            let mut changes = Vec::from_iter(changes.into_values());
            changes.sort_by(|left, right| right.difference().abs().total_cmp(&left.difference().abs()));
            changes.truncate(top);
            changes
        };
        let functions = changes(|saved| {
            let name = |it: &SavedFunction| it.name.rsplit_once(':').map_or(&*it.name, |(name, _)| name).to_owned();
            let collector = ("(collector)".to_owned(), Cost { samples: saved.collector_samples, ..Cost::default() });
            saved.functions.iter().map(|it| (name(it), it.own)).chain([collector]).collect()
        });
        let lines =
            changes(|saved| saved.lines.iter().map(|it| (format!("{}: {}", it.file, it.text), it.own)).collect());
        let (seconds, allocated_bytes) =
            ([self.seconds, after.seconds], [self, after].map(|it| it.total.allocated_bytes));
        let total = Change { name: "total".to_owned(), seconds, allocated_bytes };
        Comparison { version: VERSION, kind: "profile_comparison", total, functions, lines }
    }
}

impl Change {
    fn difference(&self) -> f64 {
        self.seconds[1] - self.seconds[0]
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([before, after], [old_bytes, new_bytes]) =
            (self.total.seconds, self.total.allocated_bytes.map(rounded_bytes));
        writeln!(
            formatter,
            "Since the baseline, time went from {before:.2} s to {after:.2} s, and allocation from {old_bytes} to {new_bytes}."
        )?;
        for (title, changes) in [("function", &self.functions), ("line", &self.lines)] {
            let row = |change: &Change| {
                let [before, after] = change.seconds.map(|seconds| format!("{seconds:.3} s"));
                let [old_bytes, new_bytes] = change.allocated_bytes.map(rounded_bytes);
                [
                    format!("{:+.3} s", change.difference()),
                    before,
                    after,
                    old_bytes,
                    new_bytes,
                    format!("{:.LINE_WIDTH$}", change.name),
                ]
            };
            table(formatter, ["change", "before", "after", "allocated", "now", title], changes.iter().map(row))?;
        }
        Ok(())
    }
}
