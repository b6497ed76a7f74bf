//! A profile as it is saved: JSON, with a line for each function. `docs/profiles.md` describes it.

use std::collections::BTreeMap;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

const KIND: &str = "training";
const VERSION: u64 = 1;

/// Counts, by the [name](crate::names) of their function.
#[derive(Clone, Default, PartialEq)]
pub struct Profile {
    pub(crate) functions: BTreeMap<String, FunctionCounts>,
}

/// The maps are by pc.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FunctionCounts {
    /// How often each block began. It is empty if the function never ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub numbers: BTreeMap<u32, NumberCounts>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub keys: BTreeMap<u32, NumberCounts>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sizes: BTreeMap<u32, SizeCounts>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub callees: BTreeMap<u32, Tally<String>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub shapes: BTreeMap<u32, Tally<Shape>>,
}

/// In the order of [`NumberCounter`](pit_abi::training::NumberCounter).
pub(crate) type NumberCounts = [u64; pit_abi::training::NUMBER_WORDS];

pub(crate) type SizeCounts = [u64; pit_abi::training::SIZE_WORDS];

/// How often an operation met each thing.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally<Thing> {
    pub seen: Vec<(Thing, u64)>,
    pub others: u64,
}

/// What a record's shape is like, in terms that hold from one link to the next.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub maker: Maker,
    /// In the order of their slots.
    pub keys: Vec<String>,
}

/// Who made a shape.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Maker {
    /// The linker, for a layout.
    Program,
    /// The runtime, as for decoded JSON.
    Data,
    /// The runtime, for the outermost record of a message that can be answered.
    Message,
}

/// Why some bytes are not a profile that this `pit` can use.
#[derive(Debug)]
pub enum Damage {
    Malformed(serde_json::Error),
    OtherKind,
    OtherVersion(u64),
}

#[derive(Deserialize)]
struct Heading {
    kind: String,
    version: u64,
}

#[derive(Deserialize)]
struct Document {
    kind: String,
    version: u64,
    functions: BTreeMap<String, FunctionCounts>,
}

impl Heading {
    fn check(self) -> Result<(), Damage> {
        match self {
            Self { kind, .. } if kind != KIND => Err(Damage::OtherKind),
            Self { version: VERSION, .. } => Ok(()),
            Self { version, .. } => Err(Damage::OtherVersion(version)),
        }
    }
}

impl Profile {
    /// Whether a file is a profile, of any version.
    pub fn is_in(file: impl io::BufRead) -> bool {
        serde_json::from_reader(file).is_ok_and(|heading: Heading| heading.kind == KIND)
    }

    pub fn parse(json: &[u8]) -> Result<Self, Damage> {
        match serde_json::from_slice(json) {
            Ok(Document { kind, version, functions }) => Heading { kind, version }.check().map(|()| Self { functions }),
            // Another kind or version need not have this form, and is the better reason to give.
            Err(cause) => {
                serde_json::from_slice::<Heading>(json).map_err(Damage::Malformed)?.check()?;
                Err(Damage::Malformed(cause))
            }
        }
    }

    pub fn to_json(&self) -> String {
        let line = |(name, counts)| Ok(format!("{}: {}", serde_json::to_string(name)?, serde_json::to_string(counts)?));
        let lines: serde_json::Result<Vec<_>> = self.functions.iter().map(line).collect();
        let functions = lines.expect("a profile is plain data").join(",\n");
        format!("{{\"kind\": \"{KIND}\", \"version\": {VERSION}, \"functions\": {{\n{functions}\n}}}}\n")
    }

    /// Adds another's counts. The order in which profiles are merged makes no difference.
    pub fn merge(&mut self, other: Self) {
        for (name, counts) in other.functions {
            let own = self.functions.entry(name).or_default();
            own.runs.resize(own.runs.len().max(counts.runs.len()), 0);
            add(&mut own.runs, &counts.runs);
            counts.numbers.iter().for_each(|(&pc, numbers)| add(own.numbers.entry(pc).or_default(), numbers));
            counts.keys.iter().for_each(|(&pc, keys)| add(own.keys.entry(pc).or_default(), keys));
            counts.sizes.iter().for_each(|(&pc, sizes)| add(own.sizes.entry(pc).or_default(), sizes));
            counts.callees.into_iter().for_each(|(pc, tally)| own.callees.entry(pc).or_default().merge(tally));
            counts.shapes.into_iter().for_each(|(pc, tally)| own.shapes.entry(pc).or_default().merge(tally));
        }
    }
}

fn add(sums: &mut [u64], counts: &[u64]) {
    sums.iter_mut().zip(counts).for_each(|(sum, &count)| *sum = sum.saturating_add(count));
}

/// Any counts can be in a file, so no sum of them may wrap.
pub(crate) fn sum(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

impl<Thing> Default for Tally<Thing> {
    fn default() -> Self {
        Self { seen: Vec::new(), others: 0 }
    }
}

impl<Thing: Ord> Tally<Thing> {
    /// It leaves each thing once, and all in order.
    pub fn merge(&mut self, other: Self) {
        let mut all = BTreeMap::<Thing, u64>::new();
        for (thing, count) in self.seen.drain(..).chain(other.seen) {
            all.entry(thing).and_modify(|own| *own = own.saturating_add(count)).or_insert(count);
        }
        *self = Self { seen: all.into_iter().collect(), others: self.others.saturating_add(other.others) };
    }

    pub fn total(&self) -> u64 {
        sum(self.seen.iter().map(|&(_, count)| count).chain([self.others]))
    }
}

/// A digest of it all, since a link's options go into the cache's keys in this form.
impl fmt::Debug for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Profile({:032x})", XxHash3_128::oneshot(self.to_json().as_bytes()))
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed(cause) => write!(formatter, "it is damaged, or is no profile ({cause})"),
            Self::OtherKind => write!(formatter, "it is another kind of document"),
            Self::OtherVersion(version) => {
                write!(formatter, "it is of version {version}, and this pit reads {VERSION}")
            }
        }?;
        write!(formatter, "; make one with `pit profile --save`")
    }
}

impl std::error::Error for Damage {}
