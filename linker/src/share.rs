//! Lets the contexts of a function that came out the same share one body.
//!
//! It starts from the hope that all that look alike are alike, and splits those whose callees turn out to differ, so
//! recursive clones merge too.

use std::hash::Hash;

use pit_facts::{ContextId, Digest, Facts, Gatherer};
use pit_optimize::ir::Symbol;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::optimize::code_behind;
use crate::optimized::OptimizedFunction;

/// After this many rounds of splitting, nothing is shared, which bounds the time for long chains of near misses.
const ROUND_LIMIT: usize = 64;

/// Gives the functions to keep, and the kept context for each of the others.
pub(crate) fn share(
    mut functions: Vec<OptimizedFunction>,
    facts: &Facts,
) -> (Vec<OptimizedFunction>, FxHashMap<ContextId, ContextId>) {
    let source = |function: &OptimizedFunction| facts.contexts[function.context].function;
    let siblings =
        functions.chunk_by(|left, right| source(left) == source(right)).filter(|siblings| siblings.len() > 1);
    let candidates: Vec<&OptimizedFunction> = siblings.flatten().collect();
    let looks = candidates.par_iter().map(|&function| {
        let mut look = Gatherer::with_capacity(1 << 9);
        look.add((function.digest, source(function), function.frames.as_values_slice()));
        for symbol in function.symbols.values() {
            match *symbol {
                Symbol::Code(_) => {}
                Symbol::FunctionShape(site) => look.add((facts.site(site).function(), facts.site(site).layout)),
                _ => look.add(symbol),
            }
        }
        look.digest()
    });
    let looks: Vec<Digest> = looks.collect();
    let mut shared = group(candidates.iter().map(|function| function.context).zip(looks));
    for round in 0.. {
        let class = |context: ContextId| *shared.get(&context).unwrap_or(&context);
        // Functions that look alike name the same shapes, so the rest of the code behind a shape is the same too.
        let callees = |function: &OptimizedFunction| -> Vec<_> {
            function.symbols.values().map(|symbol| code_behind(facts, symbol).next().map(class)).collect()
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
