//! What has grown and shrunk since a saved report.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Level, Row, executable};
use crate::inspect::image::{is_image, is_universal};
use crate::text::{LINE_WIDTH, grouped, signed, table, without_bom};
use crate::{Heading, VERSION, build_name};

/// A report that was saved as JSON, or an executable.
#[derive(Deserialize)]
pub struct Baseline {
    version: u32,
    target: Option<String>,
    /// Null in the report on an executable.
    release: Option<bool>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
pub(super) struct Comparison {
    pub bytes_before: u64,
    pub bytes_after: u64,
    /// The baseline's kind of build and its target, if they are not those of this report.
    pub other_build: Option<String>,
    /// The largest changes come first.
    pub modules: Vec<Change>,
    pub functions: Vec<Change>,
}

#[derive(Serialize)]
pub(super) struct Change {
    pub name: String,
    bytes_before: u64,
    bytes_after: u64,
}

impl Baseline {
    /// Far above any image, and low enough that no sum of sizes overflows.
    const BYTES_LIMIT: u64 = 1 << 40;

    pub fn parse(json: &[u8]) -> Result<Self, String> {
        if is_universal(json) {
            return Err("it holds two images: compare with what `pit size --json --target` prints for one".to_owned());
        }
        if is_image(json) {
            let (target, rows) = executable::read(json)?;
            return Ok(Self { version: VERSION, target: Some(target.triple().to_owned()), release: None, rows });
        }
        let baseline: Self = serde_json::from_slice(without_bom(json))
            .map_err(|cause| format!("it is not what `pit size --json` writes: {cause}"))?;
        if baseline.version != VERSION {
            return Err(format!("it is of version {}, and this pit reads version {VERSION}", baseline.version));
        }
        if total(&baseline.rows) > Self::BYTES_LIMIT {
            return Err("its sizes are beyond any image's".to_owned());
        }
        Ok(baseline)
    }

    pub(super) fn is_of_executable(&self) -> bool {
        self.release.is_none() && self.target.is_some()
    }

    /// With a `heading`, it notes if that is of another build.
    pub(super) fn compare(&self, heading: Option<&Heading>, rows: &[Row], top: usize) -> Comparison {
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
        let build = self.target.as_deref().map(|target| (self.release, target));
        let other_build = build.filter(|&build| heading.is_some_and(|it| build != (it.release, it.target)));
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

impl Change {
    /// The difference, and the sizes before and after.
    pub fn figures(&self) -> [String; 3] {
        let &Self { bytes_before: before, bytes_after: after, .. } = self;
        [signed(after as i64 - before as i64), grouped(before), grouped(after)]
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = (self.bytes_before, self.bytes_after);
        let other = self.other_build.as_ref().map(|build| format!(", which is a {build}")).unwrap_or_default();
        writeln!(
            formatter,
            "{} bytes since the baseline of {}{other}",
            signed(after as i64 - before as i64),
            grouped(before)
        )?;
        for (title, changes) in [("module", &self.modules), ("function", &self.functions)] {
            let row = |change: &Change| {
                let [difference, before, after] = change.figures();
                [difference, before, after, format!("{:.LINE_WIDTH$}", change.name)]
            };
            table(formatter, ["change", "before", "after", title], changes.iter().map(row))?;
        }
        Ok(())
    }
}
