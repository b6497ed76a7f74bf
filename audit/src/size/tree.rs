//! The tables of all four levels as one tree, for the page.

use serde::Serialize;

use super::retained::Keepers;
use super::{Level, Row, groups, retained_by, size};

#[derive(Serialize)]
pub(crate) struct Branch {
    /// As the tables have it, and less what the branches above it say.
    name: String,
    label: String,
    bytes: u64,
    retained_bytes: Option<u64>,
    /// The file that it is or is in, and the line that it starts on.
    source: Option<(String, Option<u32>)>,
    /// The largest come first.
    children: Vec<Branch>,
}

const LEVELS: [Level; 4] = [Level::Package, Level::Module, Level::Function, Level::Item];

pub(super) fn grow(keepers: Option<&Keepers<'_>>, rows: &[Row]) -> Vec<Branch> {
    branches(keepers, rows.iter().collect(), &LEVELS)
}

fn branches(keepers: Option<&Keepers<'_>>, rows: Vec<&Row>, levels: &[Level]) -> Vec<Branch> {
    let Some((&level, finer)) = levels.split_first() else { return Vec::new() };
    let branch = |(name, members): (String, Vec<&Row>)| {
        let Row { label, detail, .. } = members[0];
        let short = match level {
            Level::Package => &label.package,
            Level::Module => &label.module,
            Level::Function => &label.function,
            Level::Item if detail.is_empty() => "code",
            Level::Item => detail,
        };
        let line = label.line.filter(|_| level != Level::Module);
        let source = (level != Level::Package && label.is_source()).then(|| (label.module.clone(), line));
        let (bytes, retained_bytes) = (size(&members), retained_by(keepers, &members));
        let mut children = branches(keepers, members, finer);
        // A lone part that is no more than its whole says nothing.
        children.pop_if(|only| {
            only.bytes == bytes && only.children.is_empty() && (level == Level::Function || only.label == short)
        });
        Branch { name, label: short.to_owned(), bytes, retained_bytes, source, children }
    };
    groups(rows, level).into_iter().map(branch).collect()
}
