//! Lets the contexts of a function that came out the same share one body.
//!
//! It starts from the hope that all that look alike are alike, and splits those whose callees turn out to differ, so
//! recursive clones merge too.

use std::hash::Hash;

use pit_facts::{ContextId, Facts};
use pit_optimize::ir::{Function, Symbol};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::compile::digest;
use crate::reach::code_behind;

/// After this many rounds of splitting, nothing is shared, which bounds the time for long chains of near misses.
const ROUND_LIMIT: usize = 64;

/// Gives the functions to keep, and the kept context for each of the others.
pub(crate) fn share(mut functions: Vec<Function>, facts: &Facts) -> (Vec<Function>, FxHashMap<ContextId, ContextId>) {
    let source = |function: &Function| facts.contexts[function.context].function;
    let siblings =
        functions.chunk_by(|left, right| source(left) == source(right)).filter(|siblings| siblings.len() > 1);
    let candidates: Vec<&Function> = siblings.flatten().collect();
    let looks = candidates.par_iter().map(|&function| {
        digest(|hasher| {
            function.hash_code(hasher);
            (source(function), function.frames.as_values_slice()).hash(hasher);
            for symbol in function.symbols.values() {
                match *symbol {
                    Symbol::Code(_) => {}
                    Symbol::FunctionShape(site) => (facts.site(site).function(), facts.site(site).layout).hash(hasher),
                    _ => symbol.hash(hasher),
                }
            }
        })
    });
    let looks: Vec<[u8; 32]> = looks.collect();
    let mut shared = group(candidates.iter().map(|function| function.context).zip(looks));
    for round in 0.. {
        let class = |context: ContextId| *shared.get(&context).unwrap_or(&context);
        let callees = |function: &Function| -> Vec<_> {
            function.symbols.values().map(|symbol| code_behind(facts, symbol).map(class)).collect()
        };
        let split =
            group(candidates.iter().map(|function| (function.context, (class(function.context), callees(function)))));
        if split.len() == shared.len() {
            break;
        }
        shared = if round < ROUND_LIMIT { split } else { FxHashMap::default() };
    }
    functions.retain(|function| !shared.contains_key(&function.context));
    (functions, shared)
}

/// Maps each context to the first that has its key, unless it is the first.
fn group<Key: Hash + Eq>(keyed: impl Iterator<Item = (ContextId, Key)>) -> FxHashMap<ContextId, ContextId> {
    let mut firsts = FxHashMap::default();
    keyed
        .map(|(context, key)| (context, *firsts.entry(key).or_insert(context)))
        .filter(|(context, first)| context != first)
        .collect()
}
