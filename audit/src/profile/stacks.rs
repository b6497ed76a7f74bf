//! Turns a trace's addresses into frames of the source.

use pit_abi::profile::FRAME_LIMIT;
use pit_facts::Point;
use pit_linker::Owner;
use pit_optimize::ir::{Symbol, Value};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Cost;
use super::samples::Trace;
use crate::atoms::{Atoms, Node};
use crate::words::function_name;
use crate::{Subject, start_of};

/// The runtime's function that every collection goes through.
const COLLECTOR: &str = "::collect_before";

/// What frames are of: a function, or something that stands for all the runtime's frames beneath one.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Callee {
    pub name: String,
    pub kind: FrameKind,
    /// For a function of the user's, its file and the line that it starts on.
    pub source: Option<(String, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FrameKind {
    Actor,
    Program,
    BuiltIn,
    Runtime,
    Collector,
}

/// A call in progress, inlined or not.
#[derive(Clone, Copy)]
pub struct Frame {
    /// An index among the callees.
    pub callee: usize,
    /// Where a function of the user's is.
    pub point: Option<Point>,
}

/// All the samples that have one stack in one actor.
pub struct Stack {
    /// The actor's creation number, unless no turn was running.
    pub actor: Option<u64>,
    /// From the outermost in. The first stands for the actor's program.
    pub frames: Vec<Frame>,
    /// The innermost instruction that belongs to an operation of the user's, by its function's index; and whether the
    /// samples are in something that it called.
    pub instruction: Option<(usize, Value, bool)>,
    pub is_collecting: bool,
    pub cost: Cost,
}

impl Callee {
    pub fn title(&self) -> String {
        self.source.as_ref().map_or_else(|| self.name.clone(), |(file, line)| format!("{} {file}:{line}", self.name))
    }
}

impl Stack {
    /// The index of the innermost frame of the user's. Whichever allocation sets the collector off, all are to blame for it.
    pub fn owner(&self) -> Option<usize> {
        self.frames.iter().rposition(|frame| frame.point.is_some()).filter(|_| !self.is_collecting)
    }
}

pub struct Resolver<'link> {
    subject: Subject<'link>,
    atoms: Atoms<'link>,
    /// What the samples' addresses are relative to.
    base: u64,
    /// For each function, the offsets at which its code passes to another instruction.
    instructions: FxHashMap<usize, Vec<(u32, Value, Point)>>,
    pub callees: Vec<Callee>,
    indexes: FxHashMap<Callee, usize>,
}

impl<'link> Resolver<'link> {
    pub fn new(subject: Subject<'link>) -> Self {
        let program = subject.link.image.atoms().find(|atom| atom.name == pit_abi::tables::PROGRAM_SYMBOL);
        let base = program.expect("every image describes its program").address;
        let (instructions, callees, indexes) = Default::default();
        Self { subject, atoms: Atoms::new(subject), base, instructions, callees, indexes }
    }

    pub fn stack(&mut self, trace: Trace<'_>, cost: Cost) -> Stack {
        let (subject, program) = (self.subject, self.program(trace.program));
        let actor = program.is_some().then_some(trace.actor);
        let mut frames = vec![self.stand_in(program.as_deref().unwrap_or("(between turns)"), FrameKind::Actor)];
        if trace.addresses.len() >= FRAME_LIMIT {
            frames.push(self.stand_in("(outer calls left out)", FrameKind::Runtime));
        }
        let (mut instruction, mut is_in_runtime, mut is_collecting) = (None, true, false);
        for (depth, address) in self.addresses(trace).into_iter().enumerate().rev() {
            let node = self.atoms.at(address);
            is_collecting |= node.is_some_and(|node| node.label.function.ends_with(COLLECTOR));
            let place = node.and_then(|node| Some((node.function?, (address - node.atom.address) as u32)));
            is_in_runtime = place.is_none();
            let Some((function, offset)) = place else { continue };
            let (value, point) = self.instruction(function, offset);
            if subject.users_point(point).is_some() {
                instruction = value.map(|value| (function, value, depth > 0));
            }
            for point in Vec::from_iter(subject.link.facts.inlined_at(point)).into_iter().rev() {
                self.enter(&mut frames, point);
            }
        }
        let last = *frames.last().expect("the actor has a frame");
        if is_collecting {
            frames.push(self.stand_in("(collector)", FrameKind::Collector));
        } else if self.callees[last.callee].kind == FrameKind::Actor {
            frames.push(self.stand_in("(scheduling and messages)", FrameKind::Runtime));
        } else if let Some(point) = last.point.filter(|_| is_in_runtime && trace.return_address.is_some()) {
            frames.push(self.stand_in(&subject.operation(point).replace('`', ""), FrameKind::Runtime));
        }
        Stack { actor, frames, instruction: instruction.filter(|_| !is_collecting), is_collecting, cost }
    }

    /// One frame stands for a built-in function and all its helpers.
    fn enter(&mut self, frames: &mut Vec<Frame>, point: Point) {
        let body = self.subject.body(point.context);
        if !body.is_builtin() {
            let source = Some((body.module.path.to_owned(), start_of(body).line));
            let callee = self.intern(Callee { name: body.name().to_owned(), kind: FrameKind::Program, source });
            frames.push(Frame { callee, point: Some(point) });
        } else if frames.last().is_none_or(|last| self.callees[last.callee].kind != FrameKind::BuiltIn) {
            frames.push(self.stand_in(&function_name(body), FrameKind::BuiltIn));
        }
    }

    fn stand_in(&mut self, name: &str, kind: FrameKind) -> Frame {
        Frame { callee: self.intern(Callee { name: name.to_owned(), kind, source: None }), point: None }
    }

    fn intern(&mut self, callee: Callee) -> usize {
        *self.indexes.entry(callee).or_insert_with_key(|callee| {
            self.callees.push(callee.clone());
            self.callees.len() - 1
        })
    }

    fn program(&self, relative: u64) -> Option<String> {
        let node = self.atoms.at(self.base.wrapping_add(relative))?;
        let owner = self.subject.link.owners.get(node.atom.id)?;
        matches!(owner, Owner::Symbol(Symbol::StaticFunction(_))).then(|| node.label.module.clone())
    }

    /// A function that has not set up a frame hides its caller from the chain of frames, so this puts that back.
    fn addresses(&self, trace: Trace<'_>) -> Vec<u64> {
        let mut addresses: Vec<u64> =
            trace.addresses.iter().map(|relative| self.base.wrapping_add(*relative)).collect();
        if let Some(candidate) = trace.return_address.map(|relative| self.base.wrapping_add(relative))
            && let Some(&innermost) = addresses.first()
            && addresses.get(1) != Some(&candidate.wrapping_sub(1))
            && self.callee_before(candidate).is_some_and(|callee| self.may_run(callee, innermost))
        {
            addresses.insert(1, candidate - 1);
        }
        addresses
    }

    /// What generated code calls by the instruction that ends at an address.
    fn callee_before(&self, address: u64) -> Option<&Node<'link>> {
        let node = self.atoms.at(address.checked_sub(1)?)?;
        let relocations = &self.subject.link.code(node.function?).relocations;
        let index = relocations.iter().position(|it| u64::from(it.offset) + 4 == address - node.atom.address)?;
        Some(&self.atoms.nodes[*node.references.get(index)?])
    }

    /// Whether an address is in the callee, or in a part of the runtime that it may have jumped to.
    fn may_run(&self, callee: &Node<'link>, address: u64) -> bool {
        let has = |node: &Node<'_>| (node.atom.address..node.atom.address + node.atom.size).contains(&address);
        let named = |node: &Node<'_>| Vec::from_iter(node.references.iter().map(|&index| &self.atoms.nodes[index]));
        has(callee)
            || callee.function.is_none()
                && named(callee).into_iter().any(|next| has(next) || named(next).into_iter().any(has))
    }

    /// A prologue has no instruction.
    fn instruction(&mut self, function: usize, offset: u32) -> (Option<Value>, Point) {
        let (link, ir) = (self.subject.link, self.subject.link.functions[function].ir());
        let starts = self.instructions.entry(function).or_insert_with(|| {
            let all = link.code(function).instructions();
            all.filter_map(|(offset, value)| Some((offset, value, ir.insts[value].source?))).collect()
        });
        match starts[..starts.partition_point(|&(start, ..)| start <= offset)].last() {
            Some(&(_, value, point)) => (Some(value), point),
            None => (None, Point { context: ir.context, pc: 0 }),
        }
    }
}
