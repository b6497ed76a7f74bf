//! What the optimizer knew and did, beside the source.

mod advice;
mod calls;
mod flow;
mod instructions;
mod loss;
mod remarks;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use pit_facts::Point;
use pit_optimize::ir::Value;
use pit_spine::ModuleId;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

pub(crate) use self::advice::{Advice, for_plain_work};
use crate::profile::Cost;
use crate::text::LINE_WIDTH;
use crate::{Heading, NotFound, Place, Subject, is_module_named};

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    heading: Heading,
    files: Vec<File>,
}

#[derive(Serialize)]
struct File {
    path: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    line: u32,
    text: String,
    remarks: Vec<Remark>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Remark {
    line: u32,
    pub column: u32,
    #[serde(flatten)]
    pub said: Said,
    /// It is about work that is done once, or only on the way to a panic.
    cold: bool,
    /// What a profile measured.
    #[serde(flatten)]
    pub cost: Option<Cost>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Said {
    pub kind: Kind,
    pub message: String,
    /// For a missed optimization, where the fact that it needed was lost.
    pub cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<Advice>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Cause {
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
}

/// Where a profile's samples fell.
#[derive(Default)]
pub(crate) struct Measurements {
    /// For an instruction of one of the link's functions: in it, and in what it calls that is not the user's.
    pub instructions: FxHashMap<(usize, Value), [Cost; 2]>,
    /// For an operation of the user's: in it or in built-in code beneath it, and with all that it calls.
    pub operations: FxHashMap<Point, [Cost; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&'static str")]
pub(crate) enum Kind {
    Function,
    Type,
    Inlined,
    Cloned,
    Exact,
    Dynamic,
    Optimized,
    Allocation,
    Generic,
    Check,
    SlowPath,
    Limit,
}

impl From<Kind> for &'static str {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Function => "function",
            Kind::Type => "type",
            Kind::Inlined => "inlined",
            Kind::Cloned => "cloned",
            Kind::Exact => "exact",
            Kind::Dynamic => "dynamic",
            Kind::Optimized => "optimized",
            Kind::Allocation => "allocates",
            Kind::Generic => "generic",
            Kind::Check => "checks",
            Kind::SlowPath => "slow path",
            Kind::Limit => "limit",
        }
    }
}

impl Kind {
    /// Whether it stands for work at run time, which does not matter on a cold path.
    fn is_work(self) -> bool {
        matches!(self, Self::Dynamic | Self::Allocation | Self::Generic | Self::Check)
    }
}

impl Said {
    fn new(kind: Kind, message: &str) -> Self {
        Self { kind, message: message.to_owned(), cause: None, advice: None }
    }
}

/// The report on one file, or on one line of it. The file is named by a path, or as traces name it. The work on cold
/// paths is left out, unless `has_all` or a line asks for it.
pub fn report(subject: Subject<'_>, file: &Path, line: Option<u32>, has_all: bool) -> Result<Report, NotFound> {
    let (spine, name, real) = (&subject.link.spine, file.to_string_lossy(), file.canonicalize().ok());
    let own = || spine.modules().filter(|&module| !spine.module(module).unit.is_builtin());
    let is_meant = |&module: &ModuleId| match &real {
        Some(real) => subject.graph.file(module.as_u32()) == Some(real),
        None => is_module_named(spine.module(module).path, &name),
    };
    let (mut modules, path) = (Vec::from_iter(own().filter(is_meant)), |module| spine.module(module).path);
    if let Some(&exact) = modules.iter().find(|&&module| path(module) == name) {
        modules = vec![exact];
    }
    let module = match modules[..] {
        [] => return Err(NotFound::new("file", &name, own().map(path))),
        [module] => module,
        _ => return Err(NotFound::ambiguous(&name, modules.into_iter().map(|module| path(module).to_owned()))),
    };
    let mut report = Report::of(subject, &|other| other == module, None);
    for line in report.files[0].lines.iter_mut().filter(|_| !has_all && line.is_none()) {
        line.remarks.retain(|remark| !remark.cold);
    }
    if let Some(line) = line {
        let lines = &mut report.files[0].lines;
        let count = lines.len();
        lines.retain(|other| other.line == line);
        if lines.is_empty() {
            return Err(NotFound(crate::printable(&format!("{name} has no line {line}: its last is {count}"))));
        }
    }
    Ok(report)
}

/// The report on every file that is not built in.
pub(crate) fn whole(subject: Subject<'_>, measured: Option<&Measurements>) -> Report {
    Report::of(subject, &|module| !subject.link.spine.module(module).unit.is_builtin(), measured)
}

impl Report {
    fn of(subject: Subject<'_>, is_wanted: &dyn Fn(ModuleId) -> bool, measured: Option<&Measurements>) -> Self {
        let mut remarks = remarks::gather(subject, is_wanted, measured).into_iter().peekable();
        let file = |module: ModuleId| {
            let line = |(line, text): (u32, &str)| {
                let here =
                    std::iter::from_fn(|| remarks.next_if(|(other, remark)| (*other, remark.line) <= (module, line)));
                let here = here.filter(|(other, _)| *other == module).map(|(_, remark)| remark);
                Line { line, text: text.to_owned(), remarks: here.collect() }
            };
            let lines = (1..).zip(subject.source_lines(module)).map(line).collect();
            File { path: subject.link.spine.module(module).path.to_owned(), lines }
        };
        let files = subject.link.spine.modules().filter(|&module| is_wanted(module)).map(file).collect();
        Self { heading: subject.heading("explain"), files }
    }

    /// The name of its first file.
    pub fn path(&self) -> &str {
        &self.files[0].path
    }

    /// A line's text and remarks.
    pub(crate) fn line(&self, path: &str, line: u32) -> Option<(&str, &[Remark])> {
        let line = self.files.iter().find(|file| file.path == path)?.lines.get((line as usize).checked_sub(1)?)?;
        Some((&line.text, &line.remarks))
    }
}

/// Writes one line's remarks, each once whatever its column, with all the types on one line.
fn write_remarks(formatter: &mut fmt::Formatter<'_>, indent: &str, remarks: &[Remark]) -> fmt::Result {
    for alike in
        Vec::from_iter(remarks.iter().map(|remark| &remark.said)).chunk_by(|left, right| left.kind == right.kind)
    {
        let title: &str = alike[0].kind.into();
        let mut said = FxHashSet::default();
        let messages: Vec<&str> = alike.iter().map(|remark| &*remark.message).filter(|&it| said.insert(it)).collect();
        if matches!(alike[0].kind, Kind::Type | Kind::Inlined) {
            writeln!(formatter, "{indent}{title:<10}{}", messages.join("; "))?;
            continue;
        }
        let mut causes = FxHashMap::<&str, BTreeSet<&Cause>>::default();
        alike.iter().for_each(|remark| causes.entry(&remark.message).or_default().extend(&remark.cause));
        for message in messages {
            writeln!(formatter, "{indent}{title:<10}{message}")?;
            for Cause { place, message } in &causes[message] {
                writeln!(formatter, "{indent}  lost at {place}: {message}")?;
            }
        }
    }
    Ok(())
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for File { path, lines } in &self.files {
            writeln!(formatter, "{path} in {}\n", self.heading)?;
            for Line { line, text, remarks } in lines {
                writeln!(formatter, "{}", format!("{line:>5} | {text:.LINE_WIDTH$}").trim_end())?;
                write_remarks(formatter, "      :     ", remarks)?;
            }
        }
        Ok(())
    }
}
