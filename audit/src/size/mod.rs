//! Every byte of an image, by its owner.

mod changes;
mod executable;
mod markdown;
mod retained;
mod tree;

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
use crate::{Heading, NotFound, Subject, VERSION};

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
#[derive(Default)]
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
    /// With all that nothing else keeps in the image. An executable does not say what keeps what.
    retained_bytes: Option<u64>,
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
    retained_bytes: Option<u64>,
}

/// A budget, and how much of it is used.
#[derive(Serialize)]
pub struct Spending {
    part: String,
    limit: u64,
    bytes: u64,
}

/// What the page shows of a report.
#[derive(Serialize)]
pub(crate) struct Overview<'report> {
    #[serde(flatten)]
    heading: &'report Heading,
    file_bytes: u64,
    budgets: &'report [Spending],
    comparison: Option<&'report Comparison>,
    packages: Vec<tree::Branch>,
}

pub fn report(subject: Subject<'_>, request: &Request<'_>) -> Result<Report, NotFound> {
    let atoms = Atoms::new(subject);
    let (rows, keepers) = (rows(subject, &atoms), Keepers::new(&atoms));
    let mut report = Report::of(subject.heading("size"), rows, Some((subject, &keepers)), request)?;
    report.comparison = request.baseline.map(|baseline| match baseline.is_of_executable() {
        // Its bytes have other owners, so ours must be read in the same way.
        true => {
            baseline.compare(None, &executable::read(&subject.link.image.bytes).expect("pit wrote it").1, request.top)
        }
        false => baseline.compare(Some(&report.heading), &report.rows, request.top),
    });
    Ok(report)
}

/// The report on a file that `pit link` wrote.
pub fn report_on_executable(name: &str, bytes: &[u8], request: &Request<'_>) -> Result<Report, String> {
    if request.baseline.is_some_and(|baseline| !baseline.is_of_executable()) {
        return Err("an executable can be compared only with another, or with the report on one".to_owned());
    }
    let (target, rows) = executable::read(bytes)?;
    let heading =
        Heading { version: VERSION, kind: "size", program: name.to_owned(), target: target.triple(), release: None };
    let mut report = Report::of(heading, rows, None, request).map_err(|cause| cause.to_string())?;
    report.comparison =
        request.baseline.map(|baseline| baseline.compare(Some(&report.heading), &report.rows, request.top));
    Ok(report)
}

impl Row {
    fn new(label: Label, kind: Kind, bytes: u64) -> Self {
        Self { label, kind, detail: String::new(), bytes, retained_bytes: None, node: None }
    }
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
                    retained_bytes: Some(retained[index]),
                    node: Some(index),
                });
            }
        }
    }
    rows.extend(structures.into_iter().map(|(name, bytes)| {
        let label = Label { package: FORMAT.into(), module: name.into(), function: name.into(), line: None };
        Row { retained_bytes: Some(bytes), ..Row::new(label, Kind::Format, bytes) }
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
        match (self, label.is_source()) {
            (Self::Package, _) => package.clone(),
            (Self::Module, true) => module.clone(),
            (Self::Module, false) => format!("{package} {module}"),
            (Self::Function, true) if let Some(line) = line => format!("{function} {module}:{line}"),
            (Self::Function, true) => format!("{function} {module}"),
            (Self::Function, false) => format!("{package} {function}"),
            (Self::Item, _) => {
                let clone = if kind == Kind::Clone { "clone " } else { "" };
                format!("{} {clone}{detail}", Self::Function.name_of(label, kind, detail)).trim_end().to_owned()
            }
        }
    }
}

/// The largest come first.
fn groups(rows: Vec<&Row>, level: Level) -> Vec<(String, Vec<&Row>)> {
    let mut groups = BTreeMap::<String, Vec<&Row>>::new();
    rows.into_iter().for_each(|row| groups.entry(level.name_of_row(row)).or_default().push(row));
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_cached_key(|(_, members)| Reverse(size(members)));
    groups
}

fn size(rows: &[&Row]) -> u64 {
    rows.iter().map(|row| row.bytes).sum()
}

fn tabulate(keepers: Option<&Keepers<'_>>, rows: &[Row], level: Level, top: usize) -> Table {
    let mut groups = groups(rows.iter().collect(), level);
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

fn retained_by(keepers: Option<&Keepers<'_>>, members: &[&Row]) -> Option<u64> {
    if let [row] = members {
        return row.retained_bytes;
    }
    let structures: u64 = members.iter().filter(|row| row.node.is_none()).map(|row| row.bytes).sum();
    Some(structures + keepers?.retained_by(members.iter().filter_map(|row| row.node).collect()))
}

fn spend(
    subject: Option<Subject<'_>>,
    rows: &[Row],
    Budget { part, bytes: limit }: &Budget,
) -> Result<Spending, NotFound> {
    let named = (part != Budget::TOTAL).then(|| Part::named(subject, part, rows)).transpose()?;
    let counted = rows.iter().filter(|row| named.is_none_or(|named| named.has_row(row)));
    Ok(Spending { part: part.clone(), limit: *limit, bytes: counted.map(|row| row.bytes).sum() })
}

impl Report {
    /// It has no comparison yet.
    fn of(
        heading: Heading,
        rows: Vec<Row>,
        link: Option<(Subject<'_>, &Keepers<'_>)>,
        request: &Request<'_>,
    ) -> Result<Self, NotFound> {
        let (subject, keepers) = link.unzip();
        Ok(Self {
            heading,
            file_bytes: rows.iter().map(|row| row.bytes).sum(),
            tables: request.levels.iter().map(|&level| tabulate(keepers, &rows, level, request.top)).collect(),
            budgets: request.budgets.iter().map(|budget| spend(subject, &rows, budget)).collect::<Result<_, _>>()?,
            comparison: None,
            rows,
        })
    }

    /// `subject` is what it is a report on, unless that is an executable.
    pub(crate) fn overview(&self, subject: Option<Subject<'_>>) -> Overview<'_> {
        let Self { heading, file_bytes, budgets, comparison, rows, .. } = self;
        let atoms = subject.map(Atoms::new);
        let packages = tree::grow(atoms.as_ref().map(Keepers::new).as_ref(), rows);
        Overview { heading, file_bytes: *file_bytes, budgets, comparison: comparison.as_ref(), packages }
    }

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
            let shown = entries.iter().map(|it| {
                row(it.bytes, it.retained_bytes.map(grouped).unwrap_or_default(), format!("{:.LINE_WIDTH$}", it.name))
            });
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
