//! What has grown and shrunk since a saved report.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Level, Row};
use crate::text::{LINE_WIDTH, grouped, signed, table};
use crate::{Heading, VERSION, build_name};

/// A report that was saved as JSON.
#[derive(Deserialize)]
pub struct Baseline {
    version: u32,
    target: Option<String>,
    release: Option<bool>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
pub(super) struct Comparison {
    bytes_before: u64,
    bytes_after: u64,
    /// The baseline's kind of build and its target, if they are not those of this report.
    other_build: Option<String>,
    /// The largest changes come first.
    modules: Vec<Change>,
    functions: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    name: String,
    bytes_before: u64,
    bytes_after: u64,
}

impl Baseline {
    /// Far above any image, and low enough that no sum of sizes overflows.
    const BYTES_LIMIT: u64 = 1 << 40;

    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let baseline: Self = serde_json::from_slice(json)
            .map_err(|cause| format!("it is not what `pit size --json` writes: {cause}"))?;
        if baseline.version != VERSION {
            return Err(format!("it is of version {}, and this pit reads version {VERSION}", baseline.version));
        }
        if total(&baseline.rows) > Self::BYTES_LIMIT {
            return Err("its sizes are beyond any image's".to_owned());
        }
        Ok(baseline)
    }

    pub(super) fn compare(&self, heading: &Heading, rows: &[Row], top: usize) -> Comparison {
        let changes = |name_of: fn(&Row) -> String| {
            let mut sizes = BTreeMap::<String, [u64; 2]>::new();
            for (side, rows) in [&self.rows[..], rows].into_iter().enumerate() {
                rows.iter().for_each(|row| sizes.entry(name_of(row)).or_default()[side] += row.bytes);
            }
            let change =
                |(name, [bytes_before, bytes_after]): (_, [u64; 2])| Change { name, bytes_before, bytes_after };
            let mut changes: Vec<_> =
                sizes.into_iter().map(change).filter(|it| it.bytes_before != it.bytes_after).collect();
            changes.sort_by_key(|change| Reverse(change.bytes_before.abs_diff(change.bytes_after)));
            changes.truncate(top);
            changes
        };
        let build = self.release.zip(self.target.as_deref());
        let other_build = build.filter(|&build| build != (heading.release, heading.target));
        Comparison {
            other_build: other_build.map(|(release, target)| build_name(release, target)),
            bytes_before: total(&self.rows),
            bytes_after: total(rows),
            modules: changes(|row| Level::Module.name_of_row(row)),
            // Any edit moves lines, so they are no part of a function's name here.
            functions: changes(|row| match row.label.line {
                Some(_) => format!("{} {}", row.label.function, row.label.module),
                None => Level::Function.name_of_row(row),
            }),
        }
    }
}

fn total(rows: &[Row]) -> u64 {
    rows.iter().fold(0, |sum, row| sum.saturating_add(row.bytes))
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let difference = |before: u64, after: u64| signed(after as i64 - before as i64);
        let (before, after) = (self.bytes_before, self.bytes_after);
        let other = self.other_build.as_ref().map(|build| format!(", which is a {build}")).unwrap_or_default();
        writeln!(formatter, "{} bytes since the baseline of {}{other}", difference(before, after), grouped(before))?;
        for (title, changes) in [("module", &self.modules), ("function", &self.functions)] {
            let row = |&Change { ref name, bytes_before: before, bytes_after: after }| {
                [difference(before, after), grouped(before), grouped(after), format!("{name:.LINE_WIDTH$}")]
            };
            table(formatter, ["change", "before", "after", title], changes.iter().map(row))?;
        }
        Ok(())
    }
}
