//! The chain of references that keeps something in an image.

use std::collections::VecDeque;
use std::fmt;

use pit_facts::Point;
use pit_spine::FunctionId;
use serde::Serialize;

use crate::atoms::{Atoms, Kind, Label, function_label, source_at};
use crate::text::grouped;
use crate::{Heading, NotFound, Place, Subject};

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    heading: Heading,
    name: String,
    /// Its own, which leaves out any copies of it that are inlined in other functions.
    bytes: u64,
    /// A shortest chain from where the program starts. It is empty if the image does not have it.
    chain: Vec<Step>,
    /// Everything outside it that refers to it. It stays until all of them go.
    referrers: Vec<Referrer>,
}

#[derive(Serialize)]
struct Step {
    /// How the step before it leads to it.
    how: &'static str,
    #[serde(flatten)]
    label: Label,
    /// Where that happens, if it is in Pit.
    at: Option<Place>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Referrer {
    #[serde(flatten)]
    label: Label,
    at: Option<Place>,
}

/// How many referrers a terminal is shown.
const REFERRER_LIMIT: usize = 12;

pub fn report(subject: Subject<'_>, name: &str) -> Result<Report, NotFound> {
    let atoms = Atoms::new(subject);
    let is_named: Vec<bool> = atoms.nodes.iter().map(|node| node.label.is_part_of(name)).collect();
    let functions: Vec<bool> = functions_in(subject, name).collect();
    if !is_named.contains(&true) && !functions.contains(&true) {
        let spine = &subject.link.spine;
        let in_source = spine.functions().map(|function| spine.body(function).name());
        let names = atoms.nodes.iter().flat_map(|node| node.label.names()).chain(in_source);
        return Err(NotFound::new("function, module, package or part of the runtime", name, names));
    }
    let inquiry = Inquiry { subject, atoms: &atoms, is_named, functions };
    let own = atoms.nodes.iter().zip(&inquiry.is_named).filter(|(_, is_named)| **is_named);
    Ok(Report {
        heading: subject.heading("why"),
        name: name.to_owned(),
        bytes: own.map(|(node, _)| node.file_bytes()).sum(),
        chain: inquiry.chain(),
        referrers: inquiry.referrers(),
    })
}

pub(crate) fn is_in_source(subject: Subject<'_>, name: &str) -> bool {
    functions_in(subject, name).any(|is_named| is_named)
}

/// For each function of the source, whether it is part of what has the name.
fn functions_in(subject: Subject<'_>, name: &str) -> impl Iterator<Item = bool> {
    subject.link.spine.functions().map(move |function| function_label(subject, function).is_part_of(name))
}

struct Inquiry<'link> {
    subject: Subject<'link>,
    atoms: &'link Atoms<'link>,
    is_named: Vec<bool>,
    functions: Vec<bool>,
}

impl Inquiry<'_> {
    fn chain(&self) -> Vec<Step> {
        let mut parents = vec![None; self.atoms.nodes.len()];
        let mut pending: VecDeque<usize> = self.atoms.roots().collect();
        pending.iter().for_each(|&root| parents[root] = Some(root));
        while let Some(index) = pending.pop_front() {
            let copy = self.inlined_copies(index).next();
            if self.is_named[index] || copy.is_some() {
                let path = std::iter::successors(Some(index), |&node| parents[node].filter(|&parent| parent != node));
                let mut path: Vec<usize> = path.collect();
                path.reverse();
                let mut steps = self.steps(&path);
                steps
                    .extend(copy.filter(|_| !self.is_named[index]).into_iter().flat_map(|point| self.inlinings(point)));
                return steps;
            }
            for &target in &self.atoms.nodes[index].references {
                if parents[target].is_none() {
                    parents[target] = Some(index);
                    pending.push_back(target);
                }
            }
        }
        Vec::new()
    }

    /// The path in the user's terms: from the program's top level, through inlined calls, and without the data between.
    fn steps(&self, path: &[usize]) -> Vec<Step> {
        let nodes = &self.atoms.nodes;
        let path = &path[path.iter().position(|&index| nodes[index].function.is_some()).unwrap_or(0)..];
        let mut steps = vec![Step { how: "starts in", label: nodes[path[0]].label.clone(), at: None }];
        let (mut how, mut at) = ("calls", None);
        for &[from, to] in path.array_windows() {
            if let Some(point) = self.reference(from, to) {
                steps.extend(self.inlinings(point));
                at = Some(self.subject.place(point));
            }
            if matches!(nodes[to].kind, Kind::Data | Kind::RuntimeData) {
                how = "refers to";
            }
            let is_between =
                matches!(nodes[to].kind, Kind::Data | Kind::RuntimeData) || nodes[to].label.module == "stubs";
            if !is_between || Some(&to) == path.last() {
                steps.push(Step {
                    how: std::mem::replace(&mut how, "calls"),
                    label: nodes[to].label.clone(),
                    at: at.take(),
                });
            }
        }
        steps
    }

    /// The calls that lead from a function's own code to a point in it.
    fn inlinings(&self, point: Point) -> Vec<Step> {
        let chain: Vec<Point> = self.subject.link.facts.inlined_at(point).collect();
        let step = |&[inner, call]: &[Point; 2]| Step {
            how: "inlines",
            label: function_label(self.subject, self.function_of(inner)),
            at: Some(self.subject.place(call)),
        };
        chain.array_windows().rev().map(step).collect()
    }

    fn function_of(&self, point: Point) -> FunctionId {
        self.subject.link.facts.contexts[point.context].function
    }

    /// The operation by which a node refers to another, if it is a function of Pit.
    fn reference(&self, from: usize, to: usize) -> Option<Point> {
        let node = &self.atoms.nodes[from];
        let index = node.references.iter().position(|&target| target == to)?;
        source_at(self.subject, node.function?, self.subject.link.code(node.function?).relocations[index].offset.into())
    }

    /// For each run of a node's code that comes from what is asked about, the outermost point that is in that.
    fn inlined_copies(&self, index: usize) -> impl Iterator<Item = Point> {
        let link = self.subject.link;
        let points = self.atoms.nodes[index].function.into_iter().flat_map(|function| link.sources(function));
        let is_named = |point: &Point| self.functions[self.function_of(*point).as_u32() as usize];
        points.filter_map(move |(_, point)| link.facts.inlined_at(point).filter(is_named).last())
    }

    fn referrers(&self) -> Vec<Referrer> {
        let mut referrers = Vec::new();
        for (index, node) in self.atoms.nodes.iter().enumerate().filter(|&(index, _)| !self.is_named[index]) {
            let targets = node.references.iter().filter(|&&target| self.is_named[target]);
            let calls = self.inlined_copies(index).map(|copy| self.subject.link.facts.inlined_at(copy).nth(1));
            for point in targets.map(|&target| self.reference(index, target)).chain(calls) {
                let point = point.map(|point| self.subject.users_point(point).unwrap_or(point));
                let label = point.map(|point| function_label(self.subject, self.function_of(point)));
                let label = label.unwrap_or_else(|| node.label.clone());
                referrers.push(Referrer { label, at: point.map(|point| self.subject.place(point)) });
            }
        }
        referrers.sort_unstable_by(|left, right| (left.at.is_none(), left).cmp(&(right.at.is_none(), right)));
        referrers.dedup();
        referrers
    }
}

fn write_line(formatter: &mut fmt::Formatter<'_>, lead: &str, label: &Label, at: Option<&Place>) -> fmt::Result {
    let owner = if label.line.is_some() { label.module.clone() } else { format!("runtime: {}", label.module) };
    let at = at.map(|place| format!(" at {place}")).unwrap_or_default();
    writeln!(formatter, "  {lead}{} ({owner}){at}", label.function)
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, bytes, chain, referrers, .. } = self;
        match bytes {
            _ if chain.is_empty() => {
                return writeln!(
                    formatter,
                    "`{name}` is not in the image: nothing reaches it, or none of its code is left"
                );
            }
            0 => writeln!(formatter, "`{name}` is in the image only inlined, because the program")?,
            _ => writeln!(formatter, "`{name}` takes {} bytes of the image, because the program", grouped(*bytes))?,
        }
        for Step { how, label, at } in chain {
            write_line(formatter, &format!("{how} "), label, at.as_ref())?;
        }
        if referrers.len() > 1 {
            writeln!(formatter, "\nIt stays as long as any of these {} places needs it:", referrers.len())?;
            for Referrer { label, at } in referrers.iter().take(REFERRER_LIMIT) {
                write_line(formatter, "", label, at.as_ref())?;
            }
            if referrers.len() > REFERRER_LIMIT {
                writeln!(formatter, "  and {} more, which --json lists", referrers.len() - REFERRER_LIMIT)?;
            }
        }
        Ok(())
    }
}
