//! What a profile suggests for one program.
//!
//! Counts that do not fit the program are dropped here, so the rest of a link can index by what it is given.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pit_spine::{Body, FunctionId, Origin, Spine};
use rustc_hash::FxHashMap;

use crate::counters::Probe;
use crate::file::{FunctionCounts, NumberCounts, Profile, Shape, SizeCounts, Tally, sum};
use crate::names::names;

/// A block is hot if it has one in this many of the runs of all blocks.
const HOT_PARTS: u64 = 2000;
/// A wrong guess about integers costs as much as this many operations on doubles.
const FRACTION_COST: u64 = 8;
/// The share of its containers that a first capacity is to suffice for.
const SIZE_COVERAGE: f64 = 0.8;
/// A callee, a shape or a sort of key is expected if it has this share. With less, the test for it would often be mispredicted.
const USUAL_SHARE: f64 = 0.9;

/// It is empty without a profile.
#[derive(Default)]
pub struct Guide {
    functions: FxHashMap<FunctionId, Hints>,
    /// The functions that each call went to, with their shares, the largest first.
    callees: FxHashMap<Origin, Vec<(FunctionId, f64)>>,
    /// The runs of all the profile's blocks, and of those that the program still has.
    all_runs: u64,
    fitting_runs: u64,
}

/// For one function. The maps are by pc. It holds no dense id, so a cache key can take it whole.
#[derive(Hash)]
pub struct Hints {
    /// For each block.
    runs: Vec<u64>,
    /// A block that ran this often is hot.
    least_hot: u64,
    pub numbers: BTreeMap<u32, Numbers>,
    /// The accesses whose computed keys are seldom numbers.
    pub by_name: Vec<u32>,
    /// How many elements or keys to make room for.
    pub capacities: BTreeMap<u32, u32>,
    pub shapes: BTreeMap<u32, ShapeHint>,
}

/// What an access by a constant key met.
#[derive(Hash)]
pub struct ShapeHint {
    pub commonest: Shape,
    /// Whether it met little else.
    pub is_usual: bool,
}

/// What an operation's numbers were like.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Numbers {
    /// All were held as integers.
    Integers,
    /// All were whole.
    Whole,
    Fractions,
}

impl Guide {
    pub fn new(profile: &Profile, spine: &Spine<'_>) -> Self {
        let all_runs = sum(profile.functions.values().flat_map(|counts| counts.runs.iter().copied()));
        let mut guide = Self { all_runs, ..Self::default() };
        let ids: FxHashMap<String, FunctionId> = names(spine).map(|(function, name)| (name, function)).collect();
        for (name, counts) in &profile.functions {
            let Some(body) = ids.get(name).map(|&function| spine.body(function)) else { continue };
            if !counts.runs.is_empty() && counts.runs.len() != body.code.blocks.len() {
                continue;
            }
            guide.fitting_runs = guide.fitting_runs.saturating_add(sum(counts.runs.iter().copied()));
            guide.functions.insert(body.id, Hints::new(body, counts, all_runs / HOT_PARTS + 1));
            for (&pc, tally) in &counts.callees {
                let known = shares(tally).into_iter().filter_map(|(name, share)| Some((*ids.get(name)?, share)));
                guide.callees.insert(Origin { function: body.id, pc }, known.collect());
            }
        }
        guide
    }

    /// A function has none if it is new, or has changed.
    #[inline]
    pub fn hints(&self, function: FunctionId) -> Option<&Hints> {
        self.functions.get(&function)
    }

    /// The share of a call's runs that went to a function, as far as it is known.
    pub fn share(&self, call: Origin, callee: FunctionId) -> f64 {
        let seen = self.callees.get(&call).into_iter().flatten();
        let others: f64 = seen.filter(|&&(function, _)| function != callee).map(|&(_, share)| share).sum();
        (1.0 - others).max(0.0)
    }

    /// Whether a call went to one function nearly every time.
    pub fn has_usual_callee(&self, call: Origin) -> bool {
        self.callees.get(&call).and_then(|seen| seen.first()).is_some_and(|&(_, share)| share >= USUAL_SHARE)
    }

    /// Puts a call's likeliest callees first.
    pub fn popularity(&self, call: Origin, callee: FunctionId) -> usize {
        self.callees.get(&call).into_iter().flatten().take_while(|&&(function, _)| function != callee).count()
    }

    /// Puts the busiest functions first, and those that never ran after those that are not known.
    pub fn rank(&self, function: FunctionId) -> impl Ord + use<> {
        let runs = self.hints(function).map(|hints| sum(hints.runs.iter().copied()));
        (runs == Some(0), Reverse(runs))
    }

    /// The share of the profile's work that is in functions which the program still has.
    pub fn fit(&self) -> Option<f64> {
        (self.all_runs > 0).then(|| self.fitting_runs as f64 / self.all_runs as f64)
    }
}

impl Hints {
    fn new(body: Body<'_>, counts: &FunctionCounts, least_hot: u64) -> Self {
        let mut runs = counts.runs.clone();
        runs.resize(body.code.blocks.len(), 0);
        let mut forms = fitting(body, Probe::Numbers, &counts.numbers, numbers);
        // What an intrinsic such as `arrfor` only passes on is fractions for one caller, and integers for the next.
        let is_passed_on = |pc: u32| body.is_builtin() && body.code.ops[pc as usize].opcode().operator().is_none();
        forms.retain(|&pc, &mut form| form != Numbers::Fractions || !is_passed_on(pc));
        let are_names = |keys @ &[.., others]: &NumberCounts| others as f64 >= USUAL_SHARE * sum(*keys) as f64;
        let by_name = fitting(body, Probe::Keys, &counts.keys, |keys| are_names(keys).then_some(()));
        Self {
            runs,
            least_hot,
            numbers: forms,
            by_name: by_name.into_keys().collect(),
            capacities: fitting(body, Probe::Sizes, &counts.sizes, capacity),
            shapes: fitting(body, Probe::Shapes, &counts.shapes, |tally| {
                let &(shape, share) = shares(tally).first()?;
                Some(ShapeHint { commonest: shape.clone(), is_usual: share >= USUAL_SHARE })
            }),
        }
    }

    /// How often a block ran, in all of the function's contexts.
    pub fn runs(&self, block: u32) -> f64 {
        self.runs[block as usize] as f64
    }

    /// How often it ran in a context that had at most so many of the function's calls.
    pub fn runs_within(&self, block: u32, calls: f64) -> f64 {
        if calls < self.runs(0) { self.runs(block) * calls / self.runs(0) } else { self.runs(block) }
    }

    /// Whether code that runs so often is a noticeable part of the whole.
    pub fn is_hot(&self, runs: f64) -> bool {
        runs >= self.least_hot as f64
    }
}

/// The hints from those of the counts that are at operations which can have them.
fn fitting<Counts, Hint>(
    body: Body<'_>,
    probe: Probe,
    all: &BTreeMap<u32, Counts>,
    hint: impl Fn(&Counts) -> Option<Hint>,
) -> BTreeMap<u32, Hint> {
    all.iter().filter(|&(&pc, _)| probe.suits(body, pc)).filter_map(|(&pc, it)| Some((pc, hint(it)?))).collect()
}

fn numbers(&[integers, whole_doubles, fractions, _]: &NumberCounts) -> Option<Numbers> {
    match (integers, whole_doubles, fractions) {
        (0, 0, 0) => None,
        (_, 0, 0) => Some(Numbers::Integers),
        (_, _, 0) => Some(Numbers::Whole),
        _ => (fractions >= sum([integers, whole_doubles]) / FRACTION_COST).then_some(Numbers::Fractions),
    }
}

fn capacity(sizes: &SizeCounts) -> Option<u32> {
    let covers = |&class: &usize| sum(sizes[..=class].iter().copied()) as f64 >= SIZE_COVERAGE * sum(*sizes) as f64;
    (0..sizes.len()).find(covers).map(|class| 1 << class)
}

/// The largest first.
fn shares<Thing: Ord>(tally: &Tally<Thing>) -> Vec<(&Thing, f64)> {
    let mut seen: Vec<_> = tally.seen.iter().filter(|&&(_, count)| count > 0).collect();
    seen.sort_by_key(|&&(_, count)| Reverse(count));
    let total = tally.total() as f64;
    seen.into_iter().map(|(thing, count)| (thing, *count as f64 / total)).collect()
}
