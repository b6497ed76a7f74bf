//! Where a training image counts what, and the profile that its counters come to. [`pit_abi::training`] has their form.

use pit_abi::shape::Shape as RuntimeShape;
use pit_abi::training::{NUMBER_WORDS, SHAPE_WORDS, SIZE_WORDS};
use pit_spine::{Body, FunctionId, Origin, Spine};
use pit_unit_format::Opcode;
use rustc_hash::FxHashMap;

use crate::file::{FunctionCounts, Maker, Profile, Shape, Tally};
use crate::names::names;

/// Something to count at an operation. All of a function's contexts share its counters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Probe {
    /// The runs of the block that it begins.
    Runs,
    /// The form of its result.
    Numbers,
    /// The form of its computed key.
    Keys,
    /// How large the empty container that it makes has become, when its function or its block is done with it. For a call,
    /// that is the one which an intrinsic makes.
    Sizes,
    /// The function that it calls.
    Callees,
    /// The record that it names a key of.
    Shapes,
}

/// What the linker made a shape for.
pub enum Made {
    Records,
    Closures(FunctionId),
}

pub struct Counters {
    indexes: FxHashMap<(Origin, Probe), usize>,
    words: usize,
}

impl Probe {
    fn words(self) -> usize {
        match self {
            Self::Runs => 1,
            Self::Numbers | Self::Keys => NUMBER_WORDS,
            Self::Sizes => SIZE_WORDS,
            Self::Callees | Self::Shapes => SHAPE_WORDS,
        }
    }

    /// Whether it can teach anything of an operation.
    pub(crate) fn suits(self, body: Body<'_>, pc: u32) -> bool {
        use Opcode::*;
        let Some(opcode) = body.code.ops.get(pc as usize).map(|op| op.opcode()) else { return false };
        let has_constant_key = || body.text(body.code.operands(pc)[1]).is_some();
        match self {
            Self::Runs => true,
            // The form of any other number follows from its operands'.
            Self::Numbers => matches!(opcode, Get | Element | Pop | Call | Native | Divide | Min | Max),
            Self::Keys => matches!(opcode, Get | Set) && !has_constant_key(),
            Self::Sizes => {
                opcode == Call || matches!(opcode, NewArray | NewRecord) && body.code.operands(pc).is_empty()
            }
            Self::Callees => matches!(opcode, Call | Callback),
            Self::Shapes => matches!(opcode, Get | Method | Set) && has_constant_key(),
        }
    }
}

/// A function's probes, with those of its blocks first and in order.
fn probes(body: Body<'_>) -> impl Iterator<Item = (u32, Probe)> {
    let starts = (0..body.code.blocks.len() as u32).map(move |block| (body.code.pcs(block).start, Probe::Runs));
    let at = |pc| [Probe::Numbers, Probe::Keys, Probe::Sizes, Probe::Callees, Probe::Shapes].map(|probe| (pc, probe));
    starts.chain((0..body.code.ops.len() as u32).flat_map(at)).filter(move |&(pc, probe)| probe.suits(body, pc))
}

impl Counters {
    pub fn plan(spine: &Spine<'_>) -> Self {
        let mut counters = Self { indexes: FxHashMap::default(), words: 0 };
        for function in spine.functions() {
            for (pc, probe) in probes(spine.body(function)) {
                counters.indexes.insert((Origin { function, pc }, probe), counters.words);
                counters.words += probe.words();
            }
        }
        counters
    }

    /// The size that the file must start with.
    pub fn bytes(&self) -> usize {
        self.words * size_of::<u64>()
    }

    pub fn index(&self, origin: Origin, probe: Probe) -> Option<usize> {
        self.indexes.get(&(origin, probe)).copied()
    }

    /// Reads the file that a run has left, unless that is too short. `made` has the image's own shapes, by their addresses.
    pub fn read(&self, spine: &Spine<'_>, file: &[u8], made: &FxHashMap<u64, Made>) -> Option<Profile> {
        let words: Vec<u64> = file.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect();
        let (counters, mut descriptions) = words.split_at_checked(self.words)?;
        let shapes: FxHashMap<_, _> = std::iter::from_fn(|| take_shape(&mut descriptions, made)).collect();
        let names: FxHashMap<_, _> = names(spine).collect();
        let callee = |address| match made.get(&address)? {
            Made::Closures(function) => Some(names[function].clone()),
            Made::Records => None,
        };
        let counts_of = |function| {
            let mut counts = FunctionCounts::default();
            for (pc, probe) in probes(spine.body(function)) {
                let own = &counters[self.indexes[&(Origin { function, pc }, probe)]..][..probe.words()];
                match probe {
                    Probe::Runs => counts.runs.push(own[0]),
                    _ if own.iter().all(|&word| word == 0) => {}
                    Probe::Numbers => _ = counts.numbers.insert(pc, array(own)),
                    Probe::Keys => _ = counts.keys.insert(pc, array(own)),
                    Probe::Sizes => _ = counts.sizes.insert(pc, array(own)),
                    Probe::Callees => _ = counts.callees.insert(pc, tally(own, callee)),
                    Probe::Shapes => _ = counts.shapes.insert(pc, tally(own, |address| shapes.get(&address).cloned())),
                }
            }
            if counts.runs.iter().all(|&runs| runs == 0) { FunctionCounts::default() } else { counts }
        };
        Some(Profile { functions: spine.functions().map(|it| (names[&it].clone(), counts_of(it))).collect() })
    }
}

fn array<const WORDS: usize>(counters: &[u64]) -> [u64; WORDS] {
    counters.try_into().expect("the probe has so many words")
}

fn tally<Thing: Ord>(counters: &[u64], thing_at: impl Fn(u64) -> Option<Thing>) -> Tally<Thing> {
    let (ways, others) = counters.as_chunks();
    let mut all = Tally { seen: Vec::new(), others: others[0] };
    for &[address, count] in ways {
        all.merge(match thing_at(address) {
            Some(thing) => Tally { seen: vec![(thing, count)], others: 0 },
            None => Tally { seen: Vec::new(), others: count },
        });
    }
    all
}

/// Takes the next description, and gives it with its shape's address. A run that was killed may have left half of one.
fn take_shape(words: &mut &[u64], made: &FxHashMap<u64, Made>) -> Option<(u64, Shape)> {
    let [address, flags, count] = words.split_off(..3)?.try_into().ok()?;
    let key = |_| {
        let length = *words.split_off_first()?;
        words.split_off(..length as usize)?.iter().map(|&point| char::from_u32(point as u32)).collect()
    };
    let keys = (0..count).map(key).collect::<Option<_>>()?;
    let maker = match made.get(&address) {
        Some(_) => Maker::Program,
        None if flags & u64::from(RuntimeShape::ANSWERABLE) != 0 => Maker::Message,
        None => Maker::Data,
    };
    Some((address, Shape { maker, keys }))
}
