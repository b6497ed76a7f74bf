//! The image's atoms as a graph, each with the package, module and function that it belongs to.

use std::ops::Range;

use pit_abi::tables::PROGRAM_SYMBOL;
use pit_facts::{ContextId, Point, Role};
use pit_image::{AtomId, Origin, PlacedAtom, Section, Source};
use pit_linker::Owner;
use pit_optimize::ir::Symbol;
use pit_spine::FunctionId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Subject, start_of};

/// The packages of what no source file owns. No real one has such a name.
pub const RUNTIME: &str = "(runtime)";
pub const FORMAT: &str = "(format)";
pub const DATA: &str = "(data)";
pub const BUILT_IN: &str = "(built in)";
/// The part of the runtime that only passes calls on.
pub const STUBS: &str = "stubs";

/// Whose bytes some are.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Serialize, Deserialize)]
pub struct Label {
    pub package: String,
    /// A source file, a part of the runtime, or a part of the file format.
    pub module: String,
    /// The function that they are, or that first needed them.
    pub function: String,
    /// Where a function of Pit starts.
    pub line: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Code,
    Clone,
    Data,
    RuntimeCode,
    RuntimeData,
    Format,
}

pub struct Node<'link> {
    pub atom: PlacedAtom<'link>,
    pub label: Label,
    /// Whether the label is only that of whatever first needed it.
    pub is_anonymous: bool,
    pub kind: Kind,
    /// Which clone or which datum it is.
    pub detail: String,
    /// Its index among the link's functions, if it is one.
    pub function: Option<usize>,
    /// The nodes that it keeps in the image, in the order of its relocations.
    pub references: Vec<usize>,
}

pub struct Atoms<'link> {
    /// In order of address.
    pub nodes: Vec<Node<'link>>,
    pub indexes: FxHashMap<AtomId, usize>,
    /// The root actor's program, as a function.
    program: usize,
}

impl Label {
    pub fn is_source(&self) -> bool {
        ![RUNTIME, FORMAT, DATA].contains(&&*self.package)
    }
}

impl Node<'_> {
    pub fn file_bytes(&self) -> u64 {
        if self.atom.section == Section::ZeroFill { 0 } else { self.atom.size }
    }
}

impl<'link> Atoms<'link> {
    pub fn new(subject: Subject<'link>) -> Self {
        let link = subject.link;
        let indexes: FxHashMap<AtomId, usize> = link.image.atoms().map(|atom| atom.id).zip(0..).collect();
        let functions: FxHashMap<ContextId, usize> = link.functions.iter().map(|it| it.context).zip(0..).collect();
        let node = |atom: PlacedAtom<'link>| {
            let owner = link.owners.get(atom.id);
            let context = if let Some(&Owner::Symbol(Symbol::Code(context))) = owner { Some(context) } else { None };
            let (kind, detail) = match (context, owner) {
                (Some(id), _) if link.facts.contexts[id].role == Role::Clone => (Kind::Clone, subject.signature(id)),
                (Some(id), _) => (Kind::Code, subject.signature(id)),
                (_, Some(Owner::Symbol(Symbol::CallOfC(..)))) => (Kind::RuntimeCode, String::new()),
                (_, Some(Owner::Symbol(_) | Owner::Regex | Owner::ExpectedShapes | Owner::Tables)) => {
                    (Kind::Data, atom.name.to_owned())
                }
                _ if atom.source.is_some() && atom.section == Section::Code => (Kind::Code, String::new()),
                _ if atom.source.is_some() => (Kind::Data, "data".to_owned()),
                _ if matches!(atom.section, Section::Code | Section::Stubs) => (Kind::RuntimeCode, String::new()),
                _ => (Kind::RuntimeData, "data".to_owned()),
            };
            // The call tables describe the functions that are there, and keep none of them.
            let is_weak = owner == Some(&Owner::Tables) && atom.name != PROGRAM_SYMBOL;
            let references = link.image.references(atom.id).filter(|_| !is_weak).map(|id| indexes[&id]).collect();
            let mut holders = std::iter::successors(Some(atom), |atom| link.image.atom(atom.reached_by?));
            let label =
                holders.find_map(|holder| own_label(subject, holder)).unwrap_or_else(|| runtime_label(atom.name));
            let is_anonymous = own_label(subject, atom).is_none();
            Node {
                atom,
                label,
                is_anonymous,
                kind,
                detail,
                function: context.map(|context| functions[&context]),
                references,
            }
        };
        let root = Owner::Symbol(Symbol::StaticFunction(link.facts.root));
        let program = link.image.atoms().position(|atom| link.owners.get(atom.id) == Some(&root));
        Self {
            program: program.expect("the program has a root"),
            nodes: link.image.atoms().map(node).collect(),
            indexes,
        }
    }

    /// Where the program starts, and where the runtime does. The runtime leads to the program, but is not what keeps it.
    pub fn roots(&self) -> impl Iterator<Item = usize> {
        [self.program]
            .into_iter()
            .chain((0..self.nodes.len()).filter(|&index| self.nodes[index].atom.reached_by.is_none()))
    }

    pub fn at(&self, address: u64) -> Option<&Node<'link>> {
        let node = &self.nodes[self.nodes.partition_point(|node| node.atom.address <= address).checked_sub(1)?];
        (address - node.atom.address < node.atom.size).then_some(node)
    }
}

/// The operation that the code at an offset comes from, given the runs of its function.
pub fn source_at(runs: &[(Range<u64>, Point)], offset: u64) -> Point {
    runs[runs.partition_point(|(run, _)| run.end <= offset)].1
}

pub fn function_label(subject: Subject<'_>, function: FunctionId) -> Label {
    let body = subject.link.spine.body(function);
    Label {
        package: if body.is_builtin() { BUILT_IN } else { body.module.package }.to_owned(),
        module: body.module.path.to_owned(),
        function: body.name().to_owned(),
        line: Some(start_of(body).line),
    }
}

/// `None` for a datum with no name of its own, which counts towards whatever first needed it.
fn own_label(subject: Subject<'_>, atom: PlacedAtom<'_>) -> Option<Label> {
    let facts = &subject.link.facts;
    let runtime = |part: &str| Label { module: part.to_owned(), ..runtime_label(atom.name) };
    Some(match subject.link.owners.get(atom.id) {
        Some(&Owner::Symbol(Symbol::Code(context))) => function_label(subject, facts.contexts[context].function),
        Some(&Owner::Symbol(Symbol::FunctionShape(site) | Symbol::StaticFunction(site))) => {
            function_label(subject, facts.site(site).function())
        }
        Some(Owner::Symbol(Symbol::CallOfC(..))) => runtime(STUBS),
        Some(Owner::Symbol(Symbol::Regex(_)) | Owner::Regex) => runtime("regex"),
        Some(Owner::ExpectedShapes) => runtime("expected shapes"),
        Some(Owner::Symbol(_)) => return None,
        Some(Owner::Tables) => Label { package: FORMAT.to_owned(), ..runtime("call tables") },
        Some(_) => runtime(STUBS),
        None if let Some(source) = atom.source => foreign_label(source, atom.name),
        None if atom.origin == Origin::Linker => runtime(STUBS),
        None if atom.origin == Origin::Support => runtime("libc"),
        None if atom.section == Section::Code || demangled(atom.name).is_some() => runtime_label(atom.name),
        None => return None,
    })
}

/// An archive counts as a package, and each of its members as a module.
fn foreign_label(Source { file, member }: Source<'_>, symbol: &str) -> Label {
    let package = file.rsplit('/').next().unwrap_or(file).to_owned();
    let module = member.map_or_else(|| package.clone(), |member| format!("{package}/{member}"));
    Label { package, module, function: demangled(symbol).unwrap_or_else(|| symbol.to_owned()), line: None }
}

/// An image leaves the runtime's crate out of its symbols. This puts it back before the first path that starts with no other.
fn with_runtime_crate(symbol: &str) -> String {
    const CRATES: [&str; 14] = [
        "core",
        "alloc",
        "__rustc",
        "compiler_builtins",
        "hashbrown",
        "foldhash",
        "smallvec",
        "pit_abi",
        "pit_runtime",
        "pit_regex",
        "ryu_js",
        "itoa",
        "libm",
        "memchr",
    ];
    let is_in_path = |character: char| character.is_alphanumeric() || matches!(character, '_' | ':');
    let is_own =
        |path: &&str| path.split_once("::").is_some_and(|(first, _)| !first.is_empty() && !CRATES.contains(&first));
    match symbol.split(|character| !is_in_path(character)).find(is_own) {
        Some(path) => symbol.replacen(path, &format!("pit_runtime::{path}"), 1),
        None => symbol.to_owned(),
    }
}

fn demangled(symbol: &str) -> Option<String> {
    Some(format!("{:#}", rustc_demangle::try_demangle(symbol).ok()?))
}

/// The symbol may be as the runtime's archive has it, or as an ELF image does.
pub fn runtime_label(symbol: &str) -> Label {
    let path = demangled(symbol).or_else(|| symbol.contains("::").then(|| with_runtime_crate(symbol)));
    let module = path.as_deref().map_or("routines", runtime_part).to_owned();
    let function =
        path.as_deref().unwrap_or(if symbol.is_empty() { "(unnamed)" } else { symbol }).replace("pit_runtime::", "");
    Label { package: RUNTIME.to_owned(), module, function, line: None }
}

/// The part of the runtime that a function of Rust's belongs to, by the first crate of ours or library in its path.
fn runtime_part(path: &str) -> &str {
    let mut words =
        path.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|it| !it.is_empty());
    while let Some(word) = words.next() {
        return match word {
            "pit_regex" => "regex",
            "ryu_js" | "itoa" => "digits",
            "libm" => "math",
            "memchr" => "search",
            "pit_runtime" => words.find(|word| !matches!(*word, "library" | "natives")).unwrap_or("routines"),
            _ => continue,
        };
    }
    "rust"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generic_function_belongs_to_the_part_that_it_serves() {
        let paths = [
            "core::ptr::drop_in_place<pit_regex::syntax::tree::Node>",
            "<pit_runtime::library::sort::Key>::cmp",
            "core::fmt::write",
        ];
        assert_eq!(paths.map(runtime_part), ["regex", "sort", "rust"]);
    }
}
