//! What a name that the user gives stands for.

use std::collections::BTreeSet;

use crate::atoms::{Kind, Label, function_label};
use crate::size::{Level, Row};
use crate::text::LINE_WIDTH;
use crate::{NotFound, Subject, is_module_named};

/// A package, a module, a function or one of a table's entries; or all in the source that have one name.
#[derive(Clone, Copy)]
pub struct Part<'name> {
    name: &'name str,
    tier: Tier,
}

/// A name means only what has it in the first of these that has it at all, so that `pad` is not also Rust's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tier {
    /// Only a name with a prefix is looked for here.
    Package,
    Source,
    RuntimePart,
    RuntimeFunction,
    /// As `pit size` prints it.
    Entry(Level),
}

/// The parts of the runtime that many images lack, and that can be named even so.
const OPTIONAL_PARTS: [&str; 3] = ["regex", "actors", "math"];

impl<'name> Part<'name> {
    /// What the source has and the image does not can be named too.
    pub fn named(subject: Option<Subject<'_>>, name: &'name str, rows: &[Row]) -> Result<Self, NotFound> {
        let in_source: Vec<Label> = match subject {
            Some(subject) => subject.link.spine.functions().map(|it| function_label(subject, it)).collect(),
            None => rows.iter().map(|row| row.label.clone()).filter(Label::is_source).collect(),
        };
        let exists = |part: &Self| {
            in_source.iter().any(|label| part.has_function(label))
                || rows.iter().any(|row| part.has_row(row))
                || part.tier == Tier::RuntimePart && OPTIONAL_PARTS.contains(&part.name)
        };
        let [source, runtime_part] = [Tier::Source, Tier::RuntimePart].map(|tier| Self { name, tier });
        if exists(&source) && exists(&runtime_part) {
            let meanings: BTreeSet<String> = in_source.iter().filter_map(|label| source.spelled_out(label)).collect();
            return Err(NotFound::ambiguous(name, [format!("runtime:{name}")].into_iter().chain(meanings)));
        }
        let in_runtime = name.strip_prefix("runtime:").unwrap_or(name);
        let package = name.strip_prefix("package:").map(|package| (package, Tier::Package));
        let plain = [(name, Tier::Source), (in_runtime, Tier::RuntimePart), (in_runtime, Tier::RuntimeFunction)];
        let entries = [Level::Module, Level::Function, Level::Item].map(|level| (name, Tier::Entry(level)));
        let mut parts = package.into_iter().chain(plain).chain(entries).map(|(name, tier)| Self { name, tier });
        parts.find(exists).ok_or_else(|| {
            let labels = in_source.iter().chain(rows.iter().map(|row| &row.label));
            let names = labels.flat_map(|label| [&*label.package, &label.module, &label.function]);
            NotFound::new("function, module, package or part of the runtime", name, names)
        })
    }

    /// Whether it has all of a function of the source, and so its inlined copies too.
    pub fn has_function(self, label: &Label) -> bool {
        !self.is_item() && self.has(label, Kind::Code, "")
    }

    pub fn has_row(self, row: &Row) -> bool {
        self.has(&row.label, row.kind, &row.detail)
    }

    /// Whether it is one clone or datum.
    pub fn is_item(self) -> bool {
        self.tier == Tier::Entry(Level::Item)
    }

    pub fn has(self, label: &Label, kind: Kind, detail: &str) -> bool {
        let Label { package, module, function, line } = label;
        let is_package = package == self.name || package.trim_matches(['(', ')']) == self.name;
        match (self.tier, label.is_source()) {
            (Tier::Package, true) => is_package,
            (Tier::Source, true) => {
                is_package
                    || is_module_named(module, self.name)
                    || is_function_named(module, function, line.unwrap_or(0), self.name)
            }
            (Tier::RuntimePart, false) => is_package || module == self.name,
            (Tier::RuntimeFunction, false) => {
                function.strip_suffix(self.name).is_some_and(|rest| matches!(rest, "" | "pit_") || rest.ends_with("::"))
            }
            (Tier::Entry(level), _) => {
                let printed = level.name_of(label, kind, detail);
                printed == self.name || format!("{printed:.LINE_WIDTH$}").trim_end() == self.name.trim_end()
            }
            _ => false,
        }
    }

    /// A name for what it means in this function of the source, which nothing in the runtime has.
    fn spelled_out(self, label: &Label) -> Option<String> {
        self.has_function(label).then(|| match label {
            Label { package, .. } if package == self.name => format!("package:{package}"),
            Label { module, .. } if is_module_named(module, self.name) => module.clone(),
            Label { module, function, .. } => format!("{module}:{function}"),
        })
    }
}

/// A function goes by `NAME`, `FILE:NAME`, or `FILE:LINE` with the line that it starts on.
pub fn is_function_named(path: &str, function: &str, line: u32, name: &str) -> bool {
    let is_qualified =
        |(file, rest): (&str, &str)| is_module_named(path, file) && (rest == function || rest.parse() == Ok(line));
    name == function || name.rsplit_once(':').is_some_and(is_qualified)
}
