//! The chain of references that keeps something in an image.

use std::collections::{BTreeSet, VecDeque};
use std::fmt;

use pit_facts::Point;
use pit_spine::FunctionId;
use serde::Serialize;

use crate::atoms::{Atoms, Kind, Label, Node, STUBS, function_label, source_at};
use crate::part::Part;
use crate::text::grouped;
use crate::{Heading, NotFound, Place, Subject, size};

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    heading: Heading,
    name: String,
    /// Its own, which leaves out any copies of it that are inlined in other functions.
    bytes: u64,
    /// Those of them that the runtime needs whatever the program does. The chain leads to the rest, if there are more.
    bytes_in_every_program: u64,
    /// A chain from where the program starts. It is empty if the image does not have it, or nothing refers to it.
    chain: Vec<Step>,
    /// The operations outside it that lead to it through no other Pit code.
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
    at: Place,
    #[serde(flatten)]
    label: Label,
}

/// How many referrers a terminal is shown.
const REFERRER_LIMIT: usize = 12;

pub fn report(subject: Subject<'_>, name: &str) -> Result<Report, NotFound> {
    let atoms = Atoms::new(subject);
    let rows = size::rows(subject, &atoms);
    let part = Part::named(Some(subject), name, &rows)?;
    let has = |node: &Node<'_>| part.has(&node.label, node.kind, &node.detail);
    let is_basic = needed_by_runtime(&atoms);
    let nodes = || atoms.nodes.iter().zip(is_basic.iter().copied());
    let has_more = nodes().any(|(node, is_basic)| !is_basic && has(node));
    let is_wanted = |node: &Node<'_>, is_basic: bool| has(node) && is_basic != has_more;
    // A datum has only the label of what first needed it, which says more if that is wanted too.
    let has_own_name = nodes().any(|(node, is_basic)| is_wanted(node, is_basic) && !node.is_anonymous);
    let is_named = nodes().map(|(node, is_basic)| is_wanted(node, is_basic) && node.is_anonymous != has_own_name);
    let functions = subject.link.spine.functions().map(|it| part.has_function(&function_label(subject, it)));
    let inquiry = Inquiry { subject, atoms: &atoms, is_named: is_named.collect(), functions: functions.collect() };
    let basic_nodes = nodes().filter(|&(node, is_basic)| is_basic && has(node));
    Ok(Report {
        heading: subject.heading("why"),
        name: name.to_owned(),
        bytes: rows.iter().filter(|row| part.has_row(row)).map(|row| row.bytes).sum(),
        bytes_in_every_program: basic_nodes.map(|(node, _)| node.file_bytes()).sum(),
        chain: inquiry.chain(),
        referrers: inquiry.referrers(),
    })
}

/// For each node, whether the runtime's `main` reaches it through nothing that was made for this program.
fn needed_by_runtime(atoms: &Atoms<'_>) -> Vec<bool> {
    let (mut is_needed, mut pending) = (vec![false; atoms.nodes.len()], Vec::from_iter(atoms.roots()));
    while let Some(index) = pending.pop() {
        let node = &atoms.nodes[index];
        if matches!(node.kind, Kind::RuntimeCode | Kind::RuntimeData) && !std::mem::replace(&mut is_needed[index], true)
        {
            pending.extend(&node.references);
        }
    }
    is_needed
}

struct Inquiry<'link> {
    subject: Subject<'link>,
    atoms: &'link Atoms<'link>,
    /// For each node, and for each function of the source, whether it is part of what is asked about.
    is_named: Vec<bool>,
    functions: Vec<bool>,
}

impl Inquiry<'_> {
    /// Calls are followed before data, since that a function is declared says less than who calls it. Last come
    /// the functions of C that are there only because their section cannot be divided.
    fn chain(&self) -> Vec<Step> {
        let mut parents = vec![None; self.atoms.nodes.len()];
        let mut edges: [VecDeque<(usize, usize)>; 3] = Default::default();
        edges[0].extend(self.atoms.roots().map(|root| (root, root)));
        while let Some((parent, index)) = edges.iter_mut().find_map(VecDeque::pop_front) {
            if parents[index].is_some() {
                continue;
            }
            parents[index] = Some(parent);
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
                let is_data = self.atoms.nodes[target].kind == Kind::Data;
                let rank = if self.only_keeps(index, target) { 2 } else { usize::from(is_data) };
                edges[rank].push_back((index, target));
            }
        }
        Vec::new()
    }

    fn only_keeps(&self, from: usize, to: usize) -> bool {
        let [from, to] = [from, to].map(|index| self.atoms.nodes[index].atom);
        from.source.is_some() && self.subject.link.image.only_keeps(from.id, to.id)
    }

    /// The path in the user's terms: from the program's top level, through inlined calls, and without the data between.
    fn steps(&self, path: &[usize]) -> Vec<Step> {
        let nodes = &self.atoms.nodes;
        let path = &path[path.iter().position(|&index| nodes[index].function.is_some()).unwrap_or(0)..];
        let mut steps = vec![Step { how: "starts in", label: nodes[path[0]].label.clone(), at: None }];
        let (mut how, mut at) = ("calls", None);
        for &[from, to] in path.array_windows() {
            if let Some(&point) = self.references(from, to).first() {
                steps.extend(self.inlinings(point));
                at = Some(self.subject.place(point));
            }
            if self.only_keeps(from, to) {
                how = "cannot be parted from";
            } else if matches!(nodes[to].kind, Kind::Data | Kind::RuntimeData) {
                how = "refers to";
            }
            let is_between =
                matches!(nodes[to].kind, Kind::Data | Kind::RuntimeData) || nodes[to].label.module == STUBS;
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

    /// The operations by which a node refers to another, if it is a function of Pit.
    fn references(&self, from: usize, to: usize) -> Vec<Point> {
        let (link, node) = (self.subject.link, &self.atoms.nodes[from]);
        let Some(function) = node.function else { return Vec::new() };
        let runs: Vec<_> = link.sources(function).collect();
        let relocations =
            link.code(function).relocations.iter().zip(&node.references).filter(|&(_, &target)| target == to);
        relocations.map(|(relocation, _)| source_at(&runs, relocation.offset.into())).collect()
    }

    /// For each run of a node's code that comes from what is asked about, the outermost point that is in that.
    fn inlined_copies(&self, index: usize) -> impl Iterator<Item = Point> {
        let link = self.subject.link;
        let points = self.atoms.nodes[index].function.into_iter().flat_map(|function| link.sources(function));
        let is_named = |point: &Point| self.functions[self.function_of(*point).as_u32() as usize];
        points.filter_map(move |(_, point)| link.facts.inlined_at(point).filter(is_named).last())
    }

    /// A routine that only passes a call on is no place that the user can change, so its own referrers stand for it.
    fn referrers(&self) -> Vec<Referrer> {
        let nodes = &self.atoms.nodes;
        let mut incoming = vec![Vec::new(); nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            node.references.iter().for_each(|&target| incoming[target].push(index));
        }
        let mut is_seen = self.is_named.clone();
        let mut pending: Vec<usize> = (0..nodes.len()).filter(|&index| is_seen[index]).collect();
        let mut points: Vec<Point> = Vec::new();
        while let Some(target) = pending.pop() {
            incoming[target].dedup();
            for &index in incoming[target].iter().filter(|&&index| !self.is_named[index]) {
                if nodes[index].function.is_some() {
                    points.extend(self.references(index, target));
                } else if !std::mem::replace(&mut is_seen[index], true) {
                    pending.push(index);
                }
            }
        }
        let copies =
            (0..nodes.len()).filter(|&index| !self.is_named[index]).flat_map(|index| self.inlined_copies(index));
        points.extend(copies.filter_map(|copy| self.subject.link.facts.inlined_at(copy).nth(1)));
        let referrer = |point| {
            let point = self.subject.users_point(point).unwrap_or(point);
            Referrer { at: self.subject.place(point), label: function_label(self.subject, self.function_of(point)) }
        };
        Vec::from_iter(BTreeSet::from_iter(points.into_iter().map(referrer)))
    }
}

fn write_line(formatter: &mut fmt::Formatter<'_>, lead: &str, label: &Label, at: Option<&Place>) -> fmt::Result {
    let owner = if label.is_source() { label.module.clone() } else { format!("runtime: {}", label.module) };
    let at = at.map(|place| format!(" at {place}")).unwrap_or_default();
    writeln!(formatter, "  {lead}{} ({owner}){at}", label.function)
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, bytes, bytes_in_every_program: basic, chain, referrers, .. } = self;
        match bytes {
            1.. if chain.is_empty() => {
                return writeln!(
                    formatter,
                    "`{name}` takes {} bytes, which describe the rest of the image",
                    grouped(*bytes)
                );
            }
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
        match basic {
            0 => {}
            _ if basic == bytes => return writeln!(formatter, "\nThe runtime itself needs it, in any program."),
            _ => writeln!(
                formatter,
                "\nEvery program has {} of those bytes, for the runtime's own use.",
                grouped(*basic)
            )?,
        }
        if referrers.len() > 1 {
            writeln!(formatter, "\nThese {} places all need it:", referrers.len())?;
            for Referrer { label, at } in referrers.iter().take(REFERRER_LIMIT) {
                write_line(formatter, "", label, Some(at))?;
            }
            if referrers.len() > REFERRER_LIMIT {
                writeln!(formatter, "  and {} more, which --json lists", referrers.len() - REFERRER_LIMIT)?;
            }
        }
        Ok(())
    }
}
