//! Makes a profile that is well formed, fits its program, and is wrong in every way that it can be.

use std::collections::BTreeMap;
use std::io;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// Hints go to the operations below this, since a profile does not say how many a function has.
const PC_LIMIT: u32 = 300;
const COUNTS: [u64; 8] = [0, 0, 0, 1, 1000, 1 << 30, 1 << 30, u64::MAX >> 8];

#[derive(Serialize, Deserialize)]
struct Profile {
    kind: String,
    version: u64,
    functions: BTreeMap<String, Function>,
}

type ByPc<Hint> = BTreeMap<u32, Hint>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Function {
    runs: Vec<u64>,
    numbers: ByPc<[u64; 4]>,
    keys: ByPc<[u64; 4]>,
    sizes: ByPc<[u64; 11]>,
    callees: ByPc<Tally<String>>,
    shapes: ByPc<Tally<Shape>>,
}

#[derive(Serialize, Deserialize)]
struct Tally<Thing> {
    seen: Vec<(Thing, u64)>,
    others: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Shape {
    maker: String,
    keys: Vec<String>,
}

/// The same functions as in a true profile, with counts at random and with each other's callees and shapes.
pub fn falsify(profile: &[u8], seed: u64) -> io::Result<Vec<u8>> {
    let mut profile: Profile = serde_json::from_slice(profile)?;
    let names: Vec<String> = profile.functions.keys().cloned().collect();
    let shapes: Vec<Shape> = profile.functions.values().flat_map(shapes_seen).collect();
    let rng = &mut Rng::with_seed(seed);
    for function in profile.functions.values_mut().filter(|function| !function.runs.is_empty()) {
        let own_shapes: Vec<Shape> = shapes_seen(function).collect();
        let shapes = if own_shapes.is_empty() { &shapes } else { &own_shapes };
        *function = Function {
            runs: function.runs.iter().map(|_| count(rng)).collect(),
            numbers: everywhere(rng, counts),
            keys: everywhere(rng, counts),
            sizes: everywhere(rng, counts),
            callees: everywhere(rng, |rng| tally(rng.choice(&names).cloned())),
            shapes: everywhere(rng, |rng| tally(rng.choice(shapes).map(|shape| disguise(rng, shape)))),
        };
    }
    Ok(serde_json::to_vec(&profile)?)
}

fn shapes_seen(function: &Function) -> impl Iterator<Item = Shape> {
    function.shapes.values().flat_map(|tally| &tally.seen).map(|(shape, _)| shape.clone())
}

fn count(rng: &mut Rng) -> u64 {
    COUNTS[rng.usize(..COUNTS.len())]
}

fn counts<const LENGTH: usize>(rng: &mut Rng) -> [u64; LENGTH] {
    std::array::from_fn(|_| count(rng))
}

fn everywhere<Hint>(rng: &mut Rng, hint: impl Fn(&mut Rng) -> Hint) -> ByPc<Hint> {
    let pcs = Vec::from_iter((0..PC_LIMIT).filter(|_| rng.bool()));
    pcs.into_iter().map(|pc| (pc, hint(rng))).collect()
}

fn tally<Thing>(only: Option<Thing>) -> Tally<Thing> {
    Tally { seen: Vec::from_iter(only.map(|thing| (thing, 1000))), others: 0 }
}

/// A shape as if data had it, and perhaps with its keys in another order, or one of them twice.
fn disguise(rng: &mut Rng, shape: &Shape) -> Shape {
    let mut keys = shape.keys.clone();
    match rng.u8(..4) {
        0 => rng.shuffle(&mut keys),
        1 => keys.extend(keys.first().cloned()),
        _ => {}
    }
    Shape { maker: ["data", "data", "message", "program"][rng.usize(..4)].into(), keys }
}
