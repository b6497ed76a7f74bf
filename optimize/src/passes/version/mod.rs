//! Gives an innermost loop an optimistic copy, in which guesses and checks are assumptions.
//!
//! ```text
//! block1(v1: word):                                       block4(v5: word is number):
//!     v2: word = int.add v1, 1                      =>        v6: word = int.add v5, 1
//!     v3: word = fallback.add_numbers v9, v2, v1, 1           v7: proof = assume v8, v0, v5    ; or on to block1(v5)
//!     jump block1(v3)                                         jump block4(v6)
//! ```
//!
//! A slow path rejoins its fast path, so nothing after it can count on the guess. A failed assumption instead leaves the
//! copy for good, and starts the same iteration again in the original loop. A wrong one costs no more than the loop did.
//!
//! It is sound because assumptions come before the iteration's first irrevocable effect, so what is done again cannot
//! show; and where an assumption holds, the check that it replaces would have taken its fast path.

mod connect;
mod copy;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

pub(crate) use connect::connect;

use crate::cfg::Cfg;
use crate::ir::{Block, BlockData, Exit, Function, Inst, Op, Regions, Type, Value, Values};
use crate::variables::merge_copies;
use crate::{Options, Pass};

/// The most instructions in a loop that is copied.
const SIZE_LIMIT: usize = 200;
/// The most values that it may carry from one iteration to the next. Each assumption names them all.
const STATE_LIMIT: usize = 32;
/// A copy must assume something for every this many instructions, and at least two things.
const INSTRUCTIONS_PER_ASSUMPTION: usize = 12;
/// How many instructions a call counts as there. Even one that is seldom made takes the code that saves the registers.
const CALL_WEIGHT: usize = 16;

#[derive(Clone, Default)]
struct Loop {
    /// The header first.
    blocks: Vec<Block>,
    is_unsuitable: bool,
    /// Its values that are used after it.
    results: FxHashSet<Value>,
}

/// Gives whether it copied any loop.
pub(crate) fn version(function: &mut Function, options: &Options) -> bool {
    if !options.is_enabled(Pass::Version) {
        return false;
    }
    let cfg = Cfg::new(function);
    let (mut definitions, mut guesses, mut has_changed) = (Vec::new(), Vec::new(), false);
    for Loop { blocks, results, .. } in candidates(function, &cfg) {
        let preheader = cfg.preheader(function, blocks[0]).expect("a candidate has one way in");
        let state = Values::from_slice(function.blocks[preheader].exit.args());
        let fork = function.insts.push(Inst::new(Op::Fork, Type::Flag, &state));
        let copy = copy::copy(function, &blocks, fork);
        let weight = |value: Value| if function.insts[value].always_calls() { CALL_WEIGHT } else { 1 };
        let size: usize = blocks.iter().flat_map(|&block| function.working(block)).map(weight).sum();
        if copy.assumptions < 2.max(size / INSTRUCTIONS_PER_ASSUMPTION) || !options.allows(Pass::Version) {
            continue;
        }
        for &block in &blocks {
            let data = &function.blocks[block];
            for value in data.params.iter().chain(&data.insts).filter(|value| results.contains(value)) {
                definitions.extend([(*value, block, *value), (*value, copy.blocks[&block], copy.values[value])]);
            }
        }
        let insts = copy.blocks.values().flat_map(|&block| &function.blocks[block].insts);
        let writes = insts.fold(Regions::NONE, |writes, &value| writes | function.insts[value].behavior().writes);
        function.insts[fork].regions = writes;
        guesses.extend(copy.guesses);
        for block in blocks.iter().flat_map(|&block| [block, copy.blocks[&block]]) {
            share_exit(function, block, |target| {
                blocks.contains(&target) || copy.blocks.values().any(|&it| it == target)
            });
        }
        let resumption = resumption(function, fork, blocks[0]);
        function.blocks[preheader].insts.push(fork);
        function.blocks[preheader].exit = Exit::Branch(fork, [copy.preheader, resumption]);
        has_changed = true;
    }
    if has_changed {
        merge_copies(function, definitions);
        // They have served to find the integers, and would only hide the sums from later passes.
        guesses.into_iter().for_each(|guess| function.replace(guess, function.insts[guess].args[0]));
        function.resolve_all();
    }
    has_changed
}

fn candidates(function: &Function, cfg: &Cfg) -> Vec<Loop> {
    let mut loops = SecondaryMap::<Block, Loop>::new();
    let mut homes = function.by_value::<Option<Block>>();
    for &id in &function.order {
        let (block, header) = (&function.blocks[id], cfg.loops(id).next());
        for used in function.uses(id) {
            if let Some(home) = homes[used].filter(|&home| Some(home) != header) {
                loops[home].results.insert(used);
                // Two views cannot merge.
                loops[home].is_unsuitable |= function.insts[used].ty == Type::View;
            }
        }
        let Some(header) = header else { continue };
        block.params.iter().chain(&block.insts).for_each(|&value| homes[value] = Some(header));
        cfg.loops(id).skip(1).take(1).for_each(|outer| loops[outer].is_unsuitable = true);
        loops[header].blocks.push(id);
        // Next to a call, the gain is not worth the code.
        let calls = block.insts.iter().any(|&value| function.insts[value].always_calls());
        loops[header].is_unsuitable |= calls && !cfg.is_occasional(id);
    }
    let is_suitable = |candidate: &Loop| {
        let Some(&header) = candidate.blocks.first().filter(|_| !candidate.is_unsuitable) else { return false };
        let ways_in = cfg.predecessors[header].iter().filter(|&&from| !cfg.is_back_edge(from, header)).count();
        let size = |&id: &Block| function.working(id).count() + 1;
        ways_in == 1
            && function.blocks[header].params.len() <= STATE_LIMIT
            && candidate.blocks.iter().map(size).sum::<usize>() <= SIZE_LIMIT
    };
    loops.values_mut().map(std::mem::take).filter(is_suitable).collect()
}

/// A branch must own its successors, so the two loops leave by way of empty blocks.
fn share_exit(function: &mut Function, block: Block, is_inside: impl Fn(Block) -> bool) {
    let Exit::Branch(flag, targets) = function.blocks[block].exit else { return };
    let targets = targets.map(|target| if is_inside(target) { target } else { function.forward_to(target) });
    function.blocks[block].exit = Exit::Branch(flag, targets);
}

/// The block that enters the original loop with the state of whichever assumption failed.
fn resumption(function: &mut Function, fork: Value, header: Block) -> Block {
    let params = function.blocks[header].params.clone();
    let resume = |(index, param): (u32, Value)| {
        let Inst { ty, kinds, words, .. } = function.insts[param];
        function.insts.push(Inst { kinds, words, ..Inst::new(Op::Resumed(index), ty, &[fork]) })
    };
    let state: Values = (0..).zip(params).map(resume).collect();
    function.blocks.push(BlockData { insts: state.to_vec(), exit: Exit::Jump(header, state), ..BlockData::default() })
}
