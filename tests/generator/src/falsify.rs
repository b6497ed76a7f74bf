//! Makes a profile that is well formed, fits its program, and is wrong in every way that it can be.

use std::io;

use fastrand::Rng;
use serde_json::{Value, json};

/// Hints go to the operations below this, since a profile does not say how many a function has.
const PC_LIMIT: u32 = 300;
const COUNTS: [u64; 8] = [0, 0, 0, 1, 1000, 1 << 30, 1 << 30, u64::MAX >> 8];

/// The same functions as in a true profile, with counts at random and with each other's callees and shapes.
pub fn falsify(profile: &[u8], seed: u64) -> io::Result<Vec<u8>> {
    let mut profile: Value = serde_json::from_slice(profile)?;
    let functions = profile["functions"].as_object_mut().ok_or(io::ErrorKind::InvalidData)?;
    let names: Vec<Value> = functions.keys().map(|name| json!(name)).collect();
    let shapes: Vec<Value> = functions.values().flat_map(shapes_seen).cloned().collect();
    let mut rng = Rng::with_seed(seed);
    for function in functions.values_mut() {
        let Some(blocks) = function["runs"].as_array().map(Vec::len) else { continue };
        let own_shapes: Vec<Value> = shapes_seen(function).cloned().collect();
        let shapes = if own_shapes.is_empty() { &shapes } else { &own_shapes };
        *function = json!({
            "runs": counts(&mut rng, blocks),
            "numbers": everywhere(&mut rng, |rng| counts(rng, 4)),
            "keys": everywhere(&mut rng, |rng| counts(rng, 4)),
            "sizes": everywhere(&mut rng, |rng| counts(rng, 11)),
            "callees": everywhere(&mut rng, |rng| tally(rng.choice(&names).cloned())),
            "shapes": everywhere(&mut rng, |rng| tally(rng.choice(shapes).map(|shape| disguise(rng, shape)))),
        });
    }
    Ok(serde_json::to_vec(&profile)?)
}

fn shapes_seen(function: &Value) -> impl Iterator<Item = &Value> {
    let tallies = function["shapes"].as_object().into_iter().flat_map(|by_pc| by_pc.values());
    tallies.filter_map(|tally| tally["seen"].as_array()).flatten().map(|pair| &pair[0])
}

fn counts(rng: &mut Rng, length: usize) -> Value {
    (0..length).map(|_| COUNTS[rng.usize(..COUNTS.len())]).collect()
}

fn everywhere(rng: &mut Rng, hint: impl Fn(&mut Rng) -> Value) -> Value {
    let pcs = Vec::from_iter((0..PC_LIMIT).filter(|_| rng.bool()));
    pcs.into_iter().map(|pc| (pc.to_string(), hint(rng))).collect()
}

fn tally(only: Option<Value>) -> Value {
    json!({"seen": Value::from_iter(only.map(|thing| json!([thing, 1000]))), "others": 0})
}

/// A shape as if data had it, and perhaps with its keys in another order, or one of them twice.
fn disguise(rng: &mut Rng, shape: &Value) -> Value {
    let mut keys = shape["keys"].as_array().cloned().unwrap_or_default();
    match rng.u8(..4) {
        0 => rng.shuffle(&mut keys),
        1 => keys.extend(keys.first().cloned()),
        _ => {}
    }
    json!({"maker": rng.choice(["data", "data", "message", "program"]), "keys": keys})
}
