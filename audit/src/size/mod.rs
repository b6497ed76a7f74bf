//! Every byte of an image, by its owner.

mod changes;
mod retained;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use pit_image::Content;
use pit_packages::Budget;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::changes::Baseline;
use self::changes::Comparison;
use self::retained::Keepers;
use crate::atoms::{Atoms, FORMAT, Kind, Label};
use crate::part::Part;
use crate::text::{LINE_WIDTH, grouped, percent, table};
use crate::{Heading, NotFound, Subject};

/// How finely a table divides the bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Package,
    Module,
    Function,
    /// Each clone and each datum.
    Item,
}

/// What to report.
pub struct Request<'request> {
    pub levels: &'request [Level],
    /// How many of each table's largest entries to give.
    pub top: usize,
    pub baseline: Option<&'request Baseline>,
    pub budgets: &'request [Budget],
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    heading: Heading,
    file_bytes: u64,
    tables: Vec<Table>,
    budgets: Vec<Spending>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Comparison>,
    /// Their bytes add up to the file's. The largest come first.
    rows: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    #[serde(flatten)]
    pub label: Label,
    pub kind: Kind,
    pub detail: String,
    pub bytes: u64,
    /// With all that nothing else keeps in the image.
    retained_bytes: u64,
    #[serde(skip)]
    node: Option<usize>,
}

#[derive(Serialize)]
struct Table {
    by: &'static str,
    entries: Vec<Entry>,
    /// What the entries leave out.
    other_entries: usize,
    other_bytes: u64,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    bytes: u64,
    retained_bytes: u64,
}

/// A budget, and how much of it is used.
#[derive(Serialize)]
pub struct Spending {
    part: String,
    limit: u64,
    bytes: u64,
}

pub fn report(subject: Subject<'_>, request: &Request<'_>) -> Result<Report, NotFound> {
    let atoms = Atoms::new(subject);
    let (rows, keepers) = (rows(subject, &atoms), Keepers::new(&atoms));
    Ok(Report {
        heading: subject.heading("size"),
        file_bytes: subject.link.image.bytes.len() as u64,
        tables: request.levels.iter().map(|&level| tabulate(&keepers, &rows, level, request.top)).collect(),
        budgets: request.budgets.iter().map(|budget| spend(subject, &rows, budget)).collect::<Result<_, _>>()?,
        comparison: request.baseline.map(|baseline| baseline.compare(&subject.heading("size"), &rows, request.top)),
        rows,
    })
}

/// A report with no tables, and one row in place of all those that nothing tells apart.
pub(crate) fn merged_report(subject: Subject<'_>) -> Report {
    let atoms = Atoms::new(subject);
    let (rows, keepers) = (rows(subject, &atoms), Keepers::new(&atoms));
    let mut groups = BTreeMap::<_, Vec<&Row>>::new();
    rows.iter().for_each(|row| groups.entry((&row.label, row.kind, &row.detail)).or_default().push(row));
    let merge = |((label, kind, detail), members): ((&Label, Kind, &String), Vec<&Row>)| Row {
        label: label.clone(),
        kind,
        detail: detail.clone(),
        bytes: members.iter().map(|row| row.bytes).sum(),
        retained_bytes: retained_by(&keepers, &members),
        node: None,
    };
    let mut rows: Vec<Row> = groups.into_iter().map(merge).collect();
    rows.sort_by_key(|row| Reverse(row.bytes));
    let (heading, file_bytes) = (subject.heading("size"), subject.link.image.bytes.len() as u64);
    Report { heading, file_bytes, tables: Vec::new(), budgets: Vec::new(), comparison: None, rows }
}

pub(crate) fn rows(subject: Subject<'_>, atoms: &Atoms<'_>) -> Vec<Row> {
    let retained = retained::of_each(atoms);
    let mut rows = Vec::new();
    let mut structures = BTreeMap::<&str, u64>::new();
    for span in subject.link.image.spans() {
        match span.content {
            Content::Structure(name) => *structures.entry(name).or_default() += span.size,
            Content::Padding => *structures.entry("padding").or_default() += span.size,
            Content::Atom(id) => {
                let (index, node) = (atoms.indexes[&id], &atoms.nodes[atoms.indexes[&id]]);
                let (label, kind, detail) = (node.label.clone(), node.kind, node.detail.clone());
                rows.push(Row {
                    label,
                    kind,
                    detail,
                    bytes: span.size,
                    retained_bytes: retained[index],
                    node: Some(index),
                });
            }
        }
    }
    rows.extend(structures.into_iter().map(|(name, bytes)| {
        let label = Label { package: FORMAT.into(), module: name.into(), function: name.into(), line: None };
        Row { label, kind: Kind::Format, detail: String::new(), bytes, retained_bytes: bytes, node: None }
    }));
    rows.sort_by_key(|row| Reverse(row.bytes));
    rows
}

impl Level {
    fn title(self) -> &'static str {
        match self {
            Self::Package => "package",
            Self::Module => "module",
            Self::Function => "function",
            Self::Item => "item",
        }
    }

    fn name_of_row(self, row: &Row) -> String {
        self.name_of(&row.label, row.kind, &row.detail)
    }

    pub(crate) fn name_of(self, label: &Label, kind: Kind, detail: &str) -> String {
        let Label { package, module, function, line } = label;
        match (self, line) {
            (Self::Package, _) => package.clone(),
            (Self::Module, Some(_)) => module.clone(),
            (Self::Module, None) => format!("{package} {module}"),
            (Self::Function, Some(line)) => format!("{function} {module}:{line}"),
            (Self::Function, None) => format!("{package} {function}"),
            (Self::Item, _) => {
                let clone = if kind == Kind::Clone { "clone " } else { "" };
                format!("{} {clone}{detail}", Self::Function.name_of(label, kind, detail)).trim_end().to_owned()
            }
        }
    }
}

fn tabulate(keepers: &Keepers<'_>, rows: &[Row], level: Level, top: usize) -> Table {
    let mut groups = BTreeMap::<String, Vec<&Row>>::new();
    rows.iter().for_each(|row| groups.entry(level.name_of_row(row)).or_default().push(row));
    let size = |members: &[&Row]| members.iter().map(|row| row.bytes).sum::<u64>();
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_cached_key(|(_, members)| Reverse(size(members)));
    let others = groups.split_off(top.min(groups.len()));
    let entry = |(name, members): (String, Vec<&Row>)| Entry {
        name,
        bytes: size(&members),
        retained_bytes: retained_by(keepers, &members),
    };
    Table {
        by: level.title(),
        entries: groups.into_par_iter().map(entry).collect(),
        other_entries: others.len(),
        other_bytes: others.iter().map(|(_, members)| size(members)).sum(),
    }
}

fn retained_by(keepers: &Keepers<'_>, members: &[&Row]) -> u64 {
    if let [row] = members {
        return row.retained_bytes;
    }
    let structures: u64 = members.iter().filter(|row| row.node.is_none()).map(|row| row.bytes).sum();
    structures + keepers.retained_by(members.iter().filter_map(|row| row.node).collect())
}

fn spend(subject: Subject<'_>, rows: &[Row], Budget { part, bytes: limit }: &Budget) -> Result<Spending, NotFound> {
    let named = (part != Budget::TOTAL).then(|| Part::named(subject, part, rows)).transpose()?;
    let counted = rows.iter().filter(|row| named.is_none_or(|named| named.has_row(row)));
    Ok(Spending { part: part.clone(), limit: *limit, bytes: counted.map(|row| row.bytes).sum() })
}

impl Report {
    pub fn overspent(&self) -> impl Iterator<Item = &Spending> {
        self.budgets.iter().filter(|spending| spending.bytes > spending.limit)
    }
}

impl fmt::Display for Spending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [bytes, limit, margin] = [self.bytes, self.limit, self.bytes.abs_diff(self.limit)].map(grouped);
        let side = if self.bytes > self.limit { "over" } else { "under" };
        write!(formatter, "`{}` takes {bytes} bytes, {margin} {side} its budget of {limit}", self.part)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}: {} bytes", self.heading, grouped(self.file_bytes))?;
        if let Some(comparison) = &self.comparison {
            write!(formatter, "{comparison}")?;
        }
        for Table { by, entries, other_entries, other_bytes } in &self.tables {
            let row = |bytes, retained, name| [grouped(bytes), percent(bytes, self.file_bytes), retained, name];
            let shown =
                entries.iter().map(|it| row(it.bytes, grouped(it.retained_bytes), format!("{:.LINE_WIDTH$}", it.name)));
            let others =
                (*other_entries > 0).then(|| row(*other_bytes, String::new(), format!("and {other_entries} more")));
            table(formatter, ["bytes", "share", "retained", by], shown.chain(others))?;
        }
        if !self.budgets.is_empty() {
            writeln!(formatter)?;
        }
        self.budgets.iter().try_for_each(|spending| writeln!(formatter, "{spending}"))
    }
}
