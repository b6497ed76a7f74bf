//! What the optimizer knew and did, beside the source.

mod flow;
mod loss;
mod remarks;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use pit_spine::ModuleId;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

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

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Remark {
    line: u32,
    kind: Kind,
    column: u32,
    message: String,
    /// For a missed optimization, where the fact that it needed was lost.
    cause: Option<Cause>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Cause {
    #[serde(flatten)]
    place: Place,
    message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&'static str")]
enum Kind {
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
        }
    }
}

/// The report on one file, or on one line of it. The file is named by a path, or as traces name it.
pub fn report(subject: Subject<'_>, file: &Path, line: Option<u32>) -> Result<Report, NotFound> {
    let (spine, name, real) = (&subject.link.spine, file.to_string_lossy(), file.canonicalize().ok());
    let is_meant = |&module: &ModuleId| match &real {
        _ if spine.module(module).unit.is_builtin() => false,
        Some(real) => subject.graph.file(module.as_u32()) == Some(real),
        None => is_module_named(spine.module(module).path, &name),
    };
    let (mut modules, path) = (Vec::from_iter(spine.modules().filter(is_meant)), |module| spine.module(module).path);
    if let Some(&exact) = modules.iter().find(|&&module| path(module) == name) {
        modules = vec![exact];
    }
    let module = match modules[..] {
        [] => return Err(NotFound::new("file", &name, spine.modules().map(path))),
        [module] => module,
        _ => return Err(NotFound::ambiguous(&name, modules.into_iter().map(|module| path(module).to_owned()))),
    };
    let mut report = Report::of(subject, |other| other == module);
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
pub fn whole(subject: Subject<'_>) -> Report {
    Report::of(subject, |module| !subject.link.spine.module(module).unit.is_builtin())
}

impl Report {
    fn of(subject: Subject<'_>, is_wanted: impl Fn(ModuleId) -> bool) -> Self {
        let mut remarks = remarks::gather(subject, &is_wanted).into_iter().peekable();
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

    /// A line's text, and the remarks on it that stand for work at run time.
    pub(crate) fn costs(&self, path: &str, line: u32) -> Option<(&str, Vec<Remark>)> {
        let line = self.files.iter().find(|file| file.path == path)?.lines.get((line as usize).checked_sub(1)?)?;
        let is_cost =
            |remark: &&Remark| !matches!(remark.kind, Kind::Function | Kind::Type | Kind::Inlined | Kind::Optimized);
        Some((&line.text, line.remarks.iter().filter(is_cost).cloned().collect()))
    }
}

/// Writes one line's remarks, each once whatever its column, with all the types on one line.
pub(crate) fn write_remarks(formatter: &mut fmt::Formatter<'_>, indent: &str, remarks: &[Remark]) -> fmt::Result {
    for alike in remarks.chunk_by(|left, right| left.kind == right.kind) {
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
