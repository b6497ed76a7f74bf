//! Which references are live where objects may move, and where each is kept.

use cranelift_entity::{EntityRef, SecondaryMap};
use pit_optimize::cfg;
use pit_optimize::ir::{Block, Function, Inst, Op, Type, Value};
use rustc_hash::FxHashSet;

/// A reference that is live across more slow paths than this stays in its slot, since spilling it in each costs more.
const SPILL_LIMIT: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Home {
    /// Nothing moves it while it is live.
    #[default]
    Register,
    /// Each slow path that can move it stores it in this word of the frame, and loads it again.
    Spilled(u32),
    /// It lives in this word of the frame.
    Resident(u32),
}

pub(crate) struct Liveness {
    /// The references and views that are needed after each instruction that may collect.
    pub across: SecondaryMap<Value, Vec<Value>>,
    pub homes: SecondaryMap<Value, Home>,
    pub slot_count: u32,
}

/// The references and views that a use of a value keeps live. A view needs its array, to be refreshed from.
fn kept(function: &Function, value: Value) -> impl Iterator<Item = Value> {
    let array = (function.insts[value].ty == Type::View).then(|| function.insts[value].args[0]);
    [value].into_iter().chain(array).filter(|&value| matches!(function.insts[value].ty, Type::Reference | Type::View))
}

/// An allocation stores its arguments after it may have collected.
fn uses_args_late(inst: &Inst) -> bool {
    matches!(inst.op, Op::New(..) | Op::NewArray(..))
}

/// With `spills`, a reference that only slow paths can move stays in a register.
pub(crate) fn analyze(function: &Function, spills: bool) -> Liveness {
    let live_out = live_out(function);
    let mut across = SecondaryMap::<Value, Vec<Value>>::new();
    // For each value, how many safepoints it crosses, and the first and last of its definition and those.
    let mut crossings = SecondaryMap::<Value, u32>::new();
    let mut extents = SecondaryMap::<Value, (u32, u32)>::new();
    let mut position = function.insts.len() as u32 + function.order.len() as u32;
    let mut live = FxHashSet::default();
    for &id in function.order.iter().rev() {
        let block = &function.blocks[id];
        live.clear();
        live.extend(live_out[id].iter().copied().chain(block.exit.args().iter().flat_map(|&arg| kept(function, arg))));
        live.iter().for_each(|&value| extents[value].1 = extents[value].1.max(position));
        for &value in block.insts.iter().rev() {
            position -= 1;
            let inst = &function.insts[value];
            let args = || inst.args.iter().flat_map(|&arg| kept(function, arg));
            live.remove(&value);
            extents[value].0 = position;
            if uses_args_late(inst) {
                live.extend(args());
            }
            if inst.may_collect() && !matches!(inst.op, Op::TailCall(_)) {
                let weight = if inst.always_calls() || !spills { SPILL_LIMIT + 1 } else { 1 };
                across[value] = live.iter().copied().collect();
                across[value].sort_unstable();
                live.iter().for_each(|&value| crossings[value] = crossings[value].saturating_add(weight));
            }
            for arg in args() {
                live.insert(arg);
                extents[arg].1 = extents[arg].1.max(position);
            }
        }
        position -= 1;
        block.params.iter().for_each(|&param| extents[param].0 = position);
    }

    // Values are numbered in the order of their definitions, so one sweep shares slots between disjoint extents.
    let mut homes = SecondaryMap::new();
    let mut slots = std::collections::BinaryHeap::<std::cmp::Reverse<(u32, u32)>>::new();
    for (value, &count) in
        crossings.iter().filter(|&(value, &count)| count > 0 && function.insts[value].ty == Type::Reference)
    {
        let (start, end) = extents[value];
        let free = slots.peek().filter(|slot| slot.0.0 < start).map(|slot| slot.0.1);
        let slot = free.inspect(|_| _ = slots.pop()).unwrap_or(slots.len() as u32);
        slots.push(std::cmp::Reverse((end, slot)));
        homes[value] = if count > SPILL_LIMIT { Home::Resident(slot) } else { Home::Spilled(slot) };
    }
    Liveness { across, homes, slot_count: slots.len() as u32 }
}

/// Follows each value from its uses back to its definition, so the cost is the size of the live ranges.
fn live_out(function: &Function) -> SecondaryMap<Block, Vec<Value>> {
    let predecessors = cfg::predecessors(function);
    let mut homes = SecondaryMap::<Value, usize>::with_capacity(function.insts.len());
    let mut uses = Vec::new();
    for &id in &function.order {
        let block = &function.blocks[id];
        block.params.iter().chain(&block.insts).for_each(|&value| homes[value] = id.index());
        let args = block.insts.iter().flat_map(|&value| &function.insts[value].args).chain(block.exit.args());
        uses.extend(
            args.flat_map(|&arg| kept(function, arg))
                .filter(|&value| homes[value] != id.index())
                .map(|value| (value, id)),
        );
    }
    uses.sort_unstable();
    let mut live_out = SecondaryMap::<Block, Vec<Value>>::new();
    let mut last_live_in = SecondaryMap::<Block, Option<Value>>::new();
    let mut pending = Vec::new();
    for (value, block) in uses {
        pending.push(block);
        while let Some(block) = pending.pop() {
            if block.index() == homes[value] || last_live_in[block].replace(value) == Some(value) {
                continue;
            }
            for &from in &predecessors[block] {
                if live_out[from].last() != Some(&value) {
                    live_out[from].push(value);
                }
                pending.push(from);
            }
        }
    }
    live_out
}
