//! Reads samples, and turns their addresses into frames of the source.

use std::ops::Range;

use pit_abi::profile::{FRAME_LIMIT, SAMPLED_ENTER_SYMBOL, Sample};
use pit_facts::Point;
use pit_linker::Owner;
use pit_optimize::ir::Symbol;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::atoms::{Atoms, STUBS, source_at};
use crate::{Subject, start_of};

/// The runtime's function that every collection goes through.
const COLLECTOR: &str = "::collect_before";

/// A function on a stack, inlined or not.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    pub name: String,
    pub kind: FrameKind,
    /// For a function of the user's: its file, the line that it starts on, and the line that it is at.
    pub source: Option<(String, u32, u32)>,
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

/// All the samples that have one stack in one actor.
pub struct Stack {
    /// The actor's creation number and its program, unless no turn was running.
    pub actor: Option<(u64, String)>,
    /// From the outermost in.
    pub frames: Vec<Frame>,
    pub samples: u64,
    pub bytes: u64,
}

/// Gives the stacks, and the processor time that they cover in nanoseconds. A sample that was cut short is left out.
pub fn read(subject: Subject<'_>, file: &[u8]) -> (Vec<Stack>, u64) {
    let words: Vec<u64> = file.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect();
    let (mut rest, mut nanoseconds) = (&words[..], 0);
    let mut totals = std::collections::BTreeMap::<_, [u64; 2]>::new();
    while let Some((head, tail)) = rest.split_first_chunk::<{ size_of::<Sample>() / size_of::<u64>() }>()
        && let sample = fields(*head)
        && let Some((addresses, tail)) = tail.split_at_checked(sample.frames as usize)
    {
        let [samples, bytes] = totals.entry((sample.actor, sample.program, sample.bytes != 0, addresses)).or_default();
        (*samples, *bytes) = (*samples + u64::from(sample.bytes == 0), *bytes + sample.bytes);
        (rest, nanoseconds) = (tail, nanoseconds.max(sample.nanoseconds));
    }
    let mut resolver = Resolver::new(subject);
    let stack = |((actor, program, _, addresses), [samples, bytes]): (_, [u64; 2])| Stack {
        actor: resolver.program(program).map(|program| (actor, program)),
        frames: resolver.frames(addresses, bytes != 0),
        samples,
        bytes,
    };
    (totals.into_iter().map(stack).collect(), nanoseconds)
}

fn fields([frames, bytes, nanoseconds, actor, program]: [u64; 5]) -> Sample {
    Sample { frames, bytes, nanoseconds, actor, program }
}

struct Resolver<'link> {
    subject: Subject<'link>,
    atoms: Atoms<'link>,
    /// What the samples' addresses are relative to.
    base: u64,
    sources: FxHashMap<usize, Vec<(Range<u64>, Point)>>,
}

impl<'link> Resolver<'link> {
    fn new(subject: Subject<'link>) -> Self {
        let program = subject.link.image.atoms().find(|atom| atom.name == pit_abi::tables::PROGRAM_SYMBOL);
        let base = program.expect("every image describes its program").address;
        Self { subject, atoms: Atoms::new(subject), base, sources: FxHashMap::default() }
    }

    fn program(&self, relative: u64) -> Option<String> {
        let node = self.atoms.at(self.base.wrapping_add(relative))?;
        let owner = self.subject.link.owners.get(node.atom.id)?;
        matches!(owner, Owner::Symbol(Symbol::StaticFunction(_))).then(|| node.label.module.clone())
    }

    fn frames(&mut self, addresses: &[u64], is_allocation: bool) -> Vec<Frame> {
        let mut frames = Vec::new();
        let native = |name: &str, kind| Frame { name: name.to_owned(), kind, source: None };
        if addresses.len() >= FRAME_LIMIT {
            frames.push(native("(outer calls left out)", FrameKind::Runtime));
        }
        for (depth, address) in addresses.iter().map(|relative| self.base.wrapping_add(*relative)).enumerate().rev() {
            let Some(node) = self.atoms.at(address) else {
                frames.push(native("(C library)", FrameKind::Runtime));
                continue;
            };
            if let Some(function) = node.function {
                let link = self.subject.link;
                let runs = self.sources.entry(function).or_insert_with(|| link.sources(function).collect());
                let point = source_at(runs, address - node.atom.address);
                let start = frames.len();
                frames.extend(link.facts.inlined_at(point).map(|point| frame(self.subject, point)));
                frames[start..].reverse();
            } else if node.label.function.ends_with(COLLECTOR) {
                frames.push(native("(collector)", FrameKind::Collector));
                break;
            } else if depth == 0 || !(node.label.module == STUBS || node.atom.name == SAMPLED_ENTER_SYMBOL) {
                frames.push(native(&node.label.function, FrameKind::Runtime));
            }
        }
        // Below the routine that allocates, there is only the sampler.
        if is_allocation {
            let in_pit = frames.iter().rposition(|frame| frame.kind != FrameKind::Runtime).map_or(0, |last| last + 1);
            frames.truncate(in_pit);
        }
        frames
    }
}

fn frame(subject: Subject<'_>, point: Point) -> Frame {
    let body = subject.body(point.context);
    let source = (body.module.path.to_owned(), start_of(body).line, body.position(point.pc).line);
    let kind = if body.is_builtin() { FrameKind::BuiltIn } else { FrameKind::Program };
    Frame { name: body.name().to_owned(), kind, source: Some(source).filter(|_| kind == FrameKind::Program) }
}
