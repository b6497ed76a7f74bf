//! What a name that the user gives stands for.

use crate::atoms::{Label, function_label};
use crate::{NotFound, Subject, is_module_named};

/// A package, a module or a function, or all that have one name.
#[derive(Clone, Copy)]
pub struct Part<'name> {
    name: &'name str,
    tier: Tier,
}

/// A name means only what has it in the first of these that has it at all, so that `pad` is not also Rust's.
#[derive(Clone, Copy)]
enum Tier {
    Source,
    RuntimePart,
    RuntimeFunction,
}

/// The parts of the runtime that many images lack, and that can be named even so.
const OPTIONAL_PARTS: [&str; 3] = ["regex", "actors", "math"];

impl<'name> Part<'name> {
    /// `labels` are those of the image. What the source has and the image does not can be named too.
    pub fn named<'label>(
        subject: Subject<'_>,
        name: &'name str,
        labels: impl Iterator<Item = &'label Label> + Clone,
    ) -> Result<Self, NotFound> {
        let in_source: Vec<Label> = subject.link.spine.functions().map(|it| function_label(subject, it)).collect();
        let in_runtime = name.strip_prefix("runtime:").unwrap_or(name);
        let parts = [(name, Tier::Source), (in_runtime, Tier::RuntimePart), (in_runtime, Tier::RuntimeFunction)];
        let exists = |part: &Self| {
            in_source.iter().any(|label| part.has(label))
                || labels.clone().any(|label| part.has(label))
                || matches!(part.tier, Tier::RuntimePart) && OPTIONAL_PARTS.contains(&part.name)
        };
        parts.map(|(name, tier)| Self { name, tier }).into_iter().find(exists).ok_or_else(|| {
            let all: Vec<&Label> = in_source.iter().chain(labels.clone().map(|label| -> &Label { label })).collect();
            let names = all.into_iter().flat_map(|label| [&*label.package, &label.module, &label.function]);
            NotFound::new("function, module, package or part of the runtime", name, names)
        })
    }

    pub fn has(self, label: &Label) -> bool {
        let Label { package, module, function, line } = label;
        let is_package = package == self.name || package.trim_matches(['(', ')']) == self.name;
        match (self.tier, *line) {
            (Tier::Source, Some(line)) => {
                is_package || is_module_named(module, self.name) || is_function_named(module, function, line, self.name)
            }
            (Tier::RuntimePart, None) => is_package || module == self.name,
            (Tier::RuntimeFunction, None) => {
                function.strip_suffix(self.name).is_some_and(|rest| matches!(rest, "" | "pit_") || rest.ends_with("::"))
            }
            _ => false,
        }
    }
}

/// A function goes by `NAME`, `FILE:NAME`, or `FILE:LINE` with the line that it starts on.
pub fn is_function_named(path: &str, function: &str, line: u32, name: &str) -> bool {
    let is_qualified =
        |(file, rest): (&str, &str)| is_module_named(path, file) && (rest == function || rest.parse() == Ok(line));
    name == function || name.rsplit_once(':').is_some_and(is_qualified)
}
