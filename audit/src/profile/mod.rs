//! Where a run spent its time, what it allocated and what it kept, by function, line and actor.

mod changes;
mod findings;
mod formats;
mod samples;
mod stacks;
mod terminal;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub use pit_abi::profile::{EVERY_ALLOCATION_VARIABLE, FILE_VARIABLE};
use serde::{Deserialize, Serialize};

pub use self::changes::{Comparison, Saved};
use self::findings::Finding;
use self::samples::Moment;
use self::stacks::{Callee, Resolver, Stack};
use crate::explain::{self, Measurements, Remark};
use crate::{Heading, Subject};

/// What to report.
#[derive(Default)]
pub struct Request<'request> {
    /// How many rows of each table a terminal is shown.
    pub top: usize,
    /// Whether lines also have the remarks that no sample fell on.
    pub has_all_remarks: bool,
    pub baseline: Option<&'request Saved>,
    /// How the program ended, if not well.
    pub failure: Option<String>,
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub(crate) summary: Summary,
    #[serde(serialize_with = "formats::with_titles")]
    pub(crate) stacks: Flame,
    /// Each stack as pairs of a callee and its line, for the formats that have lines.
    #[serde(skip)]
    located: Vec<(Vec<(usize, u32)>, Cost)>,
    #[serde(skip)]
    pub(crate) explained: explain::Report,
    #[serde(skip)]
    top: usize,
    #[serde(skip)]
    has_all_remarks: bool,
}

#[derive(Serialize)]
pub(crate) struct Summary {
    #[serde(flatten)]
    heading: Heading,
    failure: Option<String>,
    /// Processor time, up to the last sample.
    seconds: f64,
    #[serde(flatten)]
    total: Cost,
    collector_samples: u64,
    /// Each list has the costliest first.
    findings: Vec<Finding>,
    functions: Vec<Function>,
    lines: Vec<Line>,
    /// The built-in functions that the program called, and the operations that it left to the runtime.
    routines: Vec<Routine>,
    actors: Vec<Actor>,
    memory: Memory,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Comparison>,
}

/// The bytes are estimates, from one sample in every 64 KiB or so.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Cost {
    pub samples: u64,
    pub allocated_bytes: u64,
    /// What was still in use at the peak, and about half way to it.
    #[serde(default)]
    pub live_bytes: u64,
    #[serde(default)]
    pub earlier_live_bytes: u64,
}

/// Its own cost includes the built-in functions and the runtime that it calls, but not the collector.
#[derive(Serialize)]
struct Function {
    name: String,
    file: String,
    line: u32,
    #[serde(flatten)]
    own: Cost,
    /// With all that it calls.
    total: Cost,
}

#[derive(Serialize)]
struct Line {
    file: String,
    line: u32,
    text: String,
    #[serde(flatten)]
    own: Cost,
    total: Cost,
    remarks: Vec<Remark>,
}

#[derive(Serialize)]
struct Routine {
    name: String,
    #[serde(flatten)]
    cost: Cost,
}

#[derive(Serialize)]
struct Actor {
    /// The root is 0, and the rest count up as they start.
    number: u64,
    program: String,
    #[serde(flatten)]
    cost: Cost,
}

/// Live memory is measured at full collections, so a program that keeps little has no peak.
#[derive(Serialize)]
struct Memory {
    peak: Option<Moment>,
    earlier: Option<Moment>,
    history: Vec<Moment>,
}

/// The distinct stacks, each as indexes among the callees from the outermost in.
#[derive(Serialize)]
pub(crate) struct Flame {
    callees: Vec<Callee>,
    stacks: Vec<(Vec<usize>, Cost)>,
}

/// `file` is what the subject's image wrote.
pub fn report(subject: Subject<'_>, file: &[u8], request: Request<'_>) -> Report {
    let words: Vec<u64> = file.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect();
    let (run, mut resolver) = (samples::read(&words), Resolver::new(subject));
    let stacks: Vec<Stack> = run.traces.iter().map(|&(trace, cost)| resolver.stack(trace, cost)).collect();
    let callees = resolver.callees;
    let explained = explain::whole(subject, Some(&measurements(&stacks)));

    let function = |(callee, own, total): (usize, Cost, Cost)| {
        let (file, line) = callees[callee].source.clone().unwrap_or_default();
        Function { name: callees[callee].title(), file, line, own, total }
    };
    let line_of = |point: pit_facts::Point| subject.body(point.context).position(point.pc).line;
    let line = |((file, line), own, total): ((&str, u32), Cost, Cost)| {
        let (text, remarks) = explained.line(file, line).unwrap_or_default();
        let is_shown = |remark: &&Remark| request.has_all_remarks || remark.cost.is_some_and(Cost::is_any);
        let remarks = remarks.iter().filter(is_shown).cloned().collect();
        Line { file: file.to_owned(), line, text: text.trim().to_owned(), own, total, remarks }
    };
    let routine =
        |stack: &Stack| Some(stack.frames.get(stack.owner().unwrap_or(0) + 1).filter(|_| !stack.is_collecting)?.callee);
    let actor =
        |((number, program), cost): ((u64, usize), Cost)| Actor { number, program: callees[program].title(), cost };
    let mut summary = Summary {
        heading: subject.heading("profile"),
        failure: request.failure,
        seconds: run.seconds,
        total: stacks.iter().fold(Cost::default(), |sum, stack| sum + stack.cost),
        collector_samples: stacks.iter().filter(|stack| stack.is_collecting).map(|stack| stack.cost.samples).sum(),
        findings: Vec::new(),
        functions: own_and_total(&stacks, |callee, _| callee).into_iter().map(function).collect(),
        lines: Vec::from_iter(
            own_and_total(&stacks, |_, point| (subject.body(point.context).module.path, line_of(point)))
                .into_iter()
                .map(line),
        ),
        routines: Vec::from_iter(
            tally(&stacks, routine).into_iter().map(|(it, cost)| Routine { name: callees[it].title(), cost }),
        ),
        actors: tally(&stacks, |stack| Some((stack.actor?, stack.frames[0].callee))).into_iter().map(actor).collect(),
        memory: Memory { peak: run.peak, earlier: run.earlier, history: run.history },
        comparison: None,
    };
    let scale = summary.scale();
    for line in &mut summary.lines {
        line.remarks.sort_by_key(|remark| Reverse(scale.rank(remark.cost.unwrap_or_default())));
    }
    summary.findings = findings::find(&summary.lines, scale);
    summary.comparison = request.baseline.map(|baseline| baseline.compare(&Saved::from(&summary), request.top));

    let located =
        |stack: &Stack| Some(stack.frames.iter().map(|it| (it.callee, it.point.map_or(0, line_of))).collect());
    let flame = tally(&stacks, |stack| Some(stack.frames.iter().map(|frame| frame.callee).collect()));
    Report {
        summary,
        located: tally(&stacks, located),
        stacks: Flame { callees, stacks: flame },
        explained,
        top: request.top,
        has_all_remarks: request.has_all_remarks,
    }
}

fn measurements(stacks: &[Stack]) -> Measurements {
    let mut measured = Measurements::default();
    for stack in stacks {
        if let Some((function, value, is_called)) = stack.instruction {
            let cost = &mut measured.instructions.entry((function, value)).or_default()[usize::from(is_called)];
            *cost = *cost + stack.cost;
        }
    }
    let points = own_and_total(stacks, |_, point| point);
    measured.operations = points.into_iter().map(|(point, own, total)| (point, [own, total])).collect();
    measured
}

/// For each key of the user's frames, the cost of the stacks that it owns, and of all that it is in.
fn own_and_total<Key: Ord + Copy>(
    stacks: &[Stack],
    key: impl Fn(usize, pit_facts::Point) -> Key,
) -> Vec<(Key, Cost, Cost)> {
    let key = |frame: &stacks::Frame| Some(key(frame.callee, frame.point?));
    let own: BTreeMap<Key, Cost> = tally(stacks, |stack| key(&stack.frames[stack.owner()?])).into_iter().collect();
    let totals = tally(stacks, |stack| stack.frames.iter().filter_map(key).collect::<BTreeSet<_>>());
    let mut costs =
        Vec::from_iter(totals.into_iter().map(|(key, total)| (key, own.get(&key).copied().unwrap_or_default(), total)));
    costs.sort_by_key(|&(_, own, _)| own.rank());
    costs
}

/// Adds each stack's cost to each of its keys.
fn tally<Key: Ord, Keys: IntoIterator<Item = Key>>(
    stacks: &[Stack],
    keys: impl Fn(&Stack) -> Keys,
) -> Vec<(Key, Cost)> {
    let mut costs = BTreeMap::<Key, Cost>::new();
    for stack in stacks {
        for key in keys(stack) {
            let cost = costs.entry(key).or_default();
            *cost = *cost + stack.cost;
        }
    }
    let mut costs = Vec::from_iter(costs);
    costs.sort_by_key(|(_, cost)| cost.rank());
    costs
}

impl Cost {
    fn rank(self) -> impl Ord {
        Reverse((self.samples, self.allocated_bytes))
    }

    fn is_any(self) -> bool {
        self.samples > 0 || self.allocated_bytes > 0
    }
}

impl std::ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            samples: self.samples + other.samples,
            allocated_bytes: self.allocated_bytes + other.allocated_bytes,
            live_bytes: self.live_bytes + other.live_bytes,
            earlier_live_bytes: self.earlier_live_bytes + other.earlier_live_bytes,
        }
    }
}

/// Puts time and allocation on one scale: what allocates takes its part of the collector's time.
#[derive(Clone, Copy)]
struct Scale {
    total: Cost,
    collector_samples: u64,
}

impl Summary {
    fn scale(&self) -> Scale {
        Scale { total: self.total, collector_samples: self.collector_samples }
    }
}

impl Scale {
    /// From 0 to 1.
    fn share(self, cost: Cost) -> f64 {
        let collecting =
            self.collector_samples as f64 * cost.allocated_bytes as f64 / self.total.allocated_bytes.max(1) as f64;
        (cost.samples as f64 + collecting) / self.total.samples.max(1) as f64
    }

    fn rank(self, cost: Cost) -> impl Ord {
        // The bits of numbers that are not negative are in the same order.
        (self.share(cost).to_bits(), cost.allocated_bytes)
    }
}
