//! Where a run spent its time and what it allocated, by function, line and actor.

mod stacks;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub use pit_abi::profile::FILE_VARIABLE;
use serde::Serialize;

use self::stacks::{Frame, FrameKind, Stack};
use crate::explain::{self, Remark, write_remarks};
use crate::text::{LINE_WIDTH, grouped, percent, table};
use crate::{Heading, Subject};

/// With fewer samples of time than this, shares mean little.
const FEW_SAMPLES: u64 = 50;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    heading: Heading,
    /// Processor time, up to the last sample.
    seconds: f64,
    #[serde(flatten)]
    total: Cost,
    collector_samples: u64,
    /// Each list has the costliest first.
    functions: Vec<Function>,
    lines: Vec<Line>,
    /// The routines of the runtime that Pit code called, and the intrinsics.
    routines: Vec<Routine>,
    actors: Vec<Actor>,
    stacks: Vec<Folded>,
    /// How many rows of each table a terminal is shown.
    #[serde(skip)]
    top: usize,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Cost {
    samples: u64,
    /// An estimate, from one sample in every 64 KiB or so.
    allocated_bytes: u64,
}

/// Its own cost includes the intrinsics and the runtime that it calls, but not the collector.
#[derive(Serialize)]
struct Function {
    name: String,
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
    cost: Cost,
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

#[derive(Serialize)]
struct Folded {
    /// From the outermost in, each with its kind.
    frames: Vec<(String, FrameKind)>,
    #[serde(flatten)]
    cost: Cost,
}

/// `samples` is the file that the subject's image wrote.
pub fn report(subject: Subject<'_>, samples: &[u8], top: usize) -> Report {
    let (stacks, nanoseconds) = stacks::read(subject, samples);
    let explained = explain::whole(subject);
    let inclusive = tally(&stacks, |stack| {
        stack.frames.iter().filter(|frame| frame.kind == FrameKind::Program).map(Frame::title).collect::<BTreeSet<_>>()
    });
    let own: BTreeMap<_, _> = tally(&stacks, |stack| stack.owner().map(Frame::title)).into_iter().collect();
    let function = |(name, total)| Function { own: own.get(&name).copied().unwrap_or_default(), name, total };
    let mut functions: Vec<Function> = inclusive.into_iter().map(function).collect();
    functions.sort_by_key(|function| function.own.rank());
    let line = |((file, line), cost): ((String, u32), Cost)| {
        let (text, remarks) = explained.costs(&file, line).unwrap_or_default();
        Line { text: text.trim().to_owned(), file, line, cost, remarks }
    };
    let place = |stack: &Stack| stack.owner()?.source.clone().map(|(file, _, line)| (file, line));
    let folded = |stack: &Stack| {
        let actor = stack.actor.as_ref().map_or("(between turns)", |(_, program)| program).to_owned();
        [Vec::from_iter(
            [(actor, FrameKind::Actor)].into_iter().chain(stack.frames.iter().map(|it| (it.title(), it.kind))),
        )]
    };
    let actor = |((number, program), cost)| Actor { number, program, cost };
    Report {
        heading: subject.heading("profile"),
        seconds: nanoseconds as f64 / 1e9,
        total: tally(&stacks, |_| [()]).pop().map_or_else(Cost::default, |((), cost)| cost),
        collector_samples: stacks.iter().filter(|stack| stack.is_collecting()).map(|stack| stack.samples).sum(),
        functions,
        lines: tally(&stacks, place).into_iter().map(line).collect(),
        routines: tally(&stacks, Stack::routine).into_iter().map(|(name, cost)| Routine { name, cost }).collect(),
        actors: tally(&stacks, |stack| stack.actor.clone()).into_iter().map(actor).collect(),
        stacks: tally(&stacks, folded).into_iter().map(|(frames, cost)| Folded { frames, cost }).collect(),
        top,
    }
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
            cost.samples += stack.samples;
            cost.allocated_bytes += stack.bytes;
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
}

impl Frame {
    fn title(&self) -> String {
        self.source.as_ref().map_or_else(|| self.name.clone(), |(file, line, _)| format!("{} {file}:{line}", self.name))
    }
}

impl Stack {
    fn is_collecting(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.kind == FrameKind::Collector)
    }

    /// The innermost function of the user's. Whichever allocation sets the collector off, all are to blame for it.
    fn owner(&self) -> Option<&Frame> {
        self.frames.iter().rfind(|frame| frame.kind == FrameKind::Program).filter(|_| !self.is_collecting())
    }

    /// What the innermost function of the user's has called.
    fn routine(&self) -> Option<String> {
        let start = self.frames.iter().rposition(|frame| frame.kind == FrameKind::Program).map_or(0, |last| last + 1);
        let name = &self.frames.get(start).filter(|_| !self.is_collecting())?.name;
        Some(name.trim_start_matches("pit_").trim_start_matches("preserving_").to_owned())
    }
}

impl Report {
    /// The folded stacks of time, as flame graph tools read them.
    pub fn folded(&self) -> String {
        self.fold(|cost| cost.samples)
    }

    /// The same for allocation, in bytes.
    pub fn folded_allocation(&self) -> String {
        self.fold(|cost| cost.allocated_bytes)
    }

    fn fold(&self, weight: fn(Cost) -> u64) -> String {
        let line = |Folded { frames, cost }: &Folded| {
            let names: Vec<String> = frames.iter().map(|(name, _)| name.replace([';', '\n', '\r'], "_")).collect();
            format!("{} {}\n", names.join(";"), weight(*cost))
        };
        self.stacks.iter().filter(|stack| weight(stack.cost) != 0).map(line).collect()
    }

    fn columns(&self, cost: Cost, name: String) -> [String; 3] {
        [percent(cost.samples, self.total.samples), grouped(cost.allocated_bytes), name]
    }

    fn write_lines(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The line that allocates most may take no time itself, and leave it all to the collector.
        let mut lines: Vec<&Line> = self.lines.iter().collect();
        let share = |part: u64, whole: u64| 1000 * u128::from(part) / u128::from(whole.max(1));
        let collecting = share(self.collector_samples.max(1), self.total.samples);
        lines.sort_by_key(|Line { cost, .. }| {
            Reverse(
                1000 * share(cost.samples, self.total.samples)
                    + collecting * share(cost.allocated_bytes, self.total.allocated_bytes),
            )
        });
        if !lines.is_empty() {
            writeln!(formatter, "\n  time     allocated  line")?;
        }
        for Line { file, line, text, cost, remarks } in lines.into_iter().take(self.top) {
            let [time, bytes, place] = self.columns(*cost, format!("{file}:{line}"));
            writeln!(formatter, "{time:>6} {bytes:>13}  {place}  {text:.LINE_WIDTH$}")?;
            write_remarks(formatter, &" ".repeat(24), remarks)?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Cost { samples, allocated_bytes } = self.total;
        writeln!(formatter, "{}", self.heading)?;
        writeln!(formatter, "{:.2} s of processor time in {samples} samples", self.seconds)?;
        let collector = percent(self.collector_samples, samples);
        writeln!(
            formatter,
            "about {} bytes allocated; the collector took {collector} of the time",
            grouped(allocated_bytes)
        )?;
        if samples < FEW_SAMPLES {
            writeln!(formatter, "That is too few samples to trust the shares of time: give the program more work.")?;
        }
        let function = |Function { name, own, total }: &Function| {
            let [time, bytes, name] = self.columns(*own, name.clone());
            [time, percent(total.samples, samples), bytes, name]
        };
        table(
            formatter,
            ["time", "with callees", "allocated", "function"],
            self.functions.iter().take(self.top).map(function),
        )?;
        self.write_lines(formatter)?;
        let routine = |it: &Routine| self.columns(it.cost, format!("{:.LINE_WIDTH$}", it.name));
        table(
            formatter,
            ["time", "allocated", "intrinsic or runtime"],
            self.routines.iter().take(self.top).map(routine),
        )?;
        let actor = |it: &Actor| self.columns(it.cost, format!("#{} {}", it.number, it.program));
        table(formatter, ["time", "allocated", "actor"], self.actors.iter().take(self.top).map(actor))
    }
}
