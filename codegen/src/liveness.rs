//! Which values are live across calls, and where each is kept.
//!
//! References must go through the frame wherever objects may move. Some numbers do too, around calls: Cranelift's
//! allocator gives up on a value that several calls interrupt, and then keeps it in memory even in its hottest loop.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use pit_optimize::cfg::Cfg;
use pit_optimize::ir::{Block, Exit, Function, Inst, Op, Type, Value};
use rustc_hash::FxHashSet;

/// A reference that is live across more slow paths than this stays in its slot, since spilling it in each costs more.
const SPILL_LIMIT: u32 = 4;
/// A number that is live across more calls than this is left to Cranelift.
const NUMBER_SPILL_LIMIT: u32 = 24;

/// With more values than this that outlast their block or `REACH`, following them all would take quadratic time, here
/// and in Cranelift. Each then gets a word of the frame to itself, and the collector scans those at every call.
const LONG_LIVED_LIMIT: usize = 600;
const REACH: usize = 200;

/// How the code generator allocates registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Registers {
    /// Well enough that a reference which only slow paths can move is worth keeping in one.
    Thorough,
    SinglePass,
    /// Not at all: each value that is used is resident.
    None,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Home {
    /// Cranelift sees to it.
    #[default]
    Register,
    /// Each call that it is live across stores it in this word of the frame, and loads it again.
    Spilled(u32),
    /// It lives in this word of the frame.
    Resident(u32),
}

pub(crate) struct Liveness {
    /// What each instruction's call must keep, in order of definition.
    pub across: SecondaryMap<Value, Vec<Value>>,
    pub homes: SecondaryMap<Value, Home>,
    pub slot_count: u32,
    /// How many of the first slots hold a value, perhaps a stale one, at every call.
    pub lasting_roots: u32,
}

/// The values whose liveness matters.
struct Tracked<'function> {
    function: &'function Function,
    registers: Registers,
    /// The numbers that may be carried round a loop.
    is_carried: SecondaryMap<Value, bool>,
    /// The values that have a word to themselves, and so need no following.
    is_lasting: SecondaryMap<Value, bool>,
}

/// The values that outlast their block or `REACH`, if too many are live at once. References come first.
fn long_lived(function: &Function) -> Vec<Value> {
    if function.insts.len() < LONG_LIVED_LIMIT {
        return Vec::new();
    }
    let mut long_lived = Vec::new();
    for block in function.blocks.values() {
        let Some(&first) = block.params.first().or(block.insts.first()) else {
            long_lived.extend(block.exit.args());
            continue;
        };
        let last = *block.insts.last().unwrap_or(&first);
        let uses = block.insts.iter().flat_map(|&user| function.insts[user].args.iter().map(move |&arg| (user, arg)));
        let uses = uses.chain(block.exit.args().iter().map(|&arg| (last, arg)));
        long_lived
            .extend(uses.filter(|&(user, arg)| arg < first || arg.index() + REACH < user.index()).map(|(_, arg)| arg));
    }
    let can_last = |inst: &Inst| !inst.is_constant() && matches!(inst.ty, Type::Word | Type::Float | Type::Reference);
    long_lived.retain(|&value| can_last(&function.insts[value]));
    long_lived.sort_unstable_by_key(|&value| (function.insts[value].ty != Type::Reference, value));
    long_lived.dedup();
    if peak_overlap(function, &long_lived) > LONG_LIVED_LIMIT { long_lived } else { Vec::new() }
}

/// The most of the values that are at once between their definition and their last use, in the order of the code.
fn peak_overlap(function: &Function, values: &[Value]) -> usize {
    let mut last_uses = function.by_value::<usize>();
    let mut position = 0;
    for block in function.blocks.values() {
        for &user in block.params.iter().chain(&block.insts) {
            position = user.index();
            function.insts[user].args.iter().for_each(|&arg| last_uses[arg] = position);
        }
        block.exit.args().iter().for_each(|&arg| last_uses[arg] = position);
    }
    let mut changes: Vec<(usize, isize)> =
        values.iter().flat_map(|&value| [(value.index(), 1), (last_uses[value] + 1, -1)]).collect();
    changes.sort_unstable();
    let running = changes.into_iter().scan(0, |count, (_, change)| {
        *count += change;
        Some(*count)
    });
    running.max().unwrap_or(0) as usize
}

impl<'function> Tracked<'function> {
    fn new(function: &'function Function, cfg: &Cfg, long_lived: &[Value], registers: Registers) -> Self {
        let mut is_lasting = SecondaryMap::new();
        long_lived.iter().for_each(|&value| is_lasting[value] = true);
        let mut is_carried = SecondaryMap::<Value, bool>::new();
        for (id, block) in function.blocks.iter().filter(|_| registers == Registers::Thorough) {
            let is_in_loop = cfg.loops(id).next().is_some();
            if is_in_loop
                || cfg.predecessors[id]
                    .iter()
                    .any(|&from| cfg.dominator(from).is_some_and(|exit| cfg.loops(exit).next().is_some()))
            {
                block.params.iter().for_each(|&param| {
                    is_carried[param] = matches!(function.insts[param].ty, Type::Word | Type::Float)
                });
            }
            // What follows a loop that tests at its bottom uses the next iteration's values, not the parameters.
            if let Exit::Jump(header, ref args) = block.exit
                && cfg.is_back_edge(id, header)
            {
                let is_float = |&&arg: &&Value| function.insts[arg].ty == Type::Float && function.bits(arg).is_none();
                args.iter().filter(is_float).for_each(|&arg| is_carried[arg] = true);
            }
        }
        Self { function, registers, is_carried, is_lasting }
    }

    /// What a use of a value keeps live. A view needs its array, to be refreshed from.
    fn kept(&self, value: Value) -> impl Iterator<Item = Value> {
        let array = (self.function.insts[value].ty == Type::View).then(|| self.function.insts[value].args[0]);
        [value].into_iter().chain(array).filter(|&value| self.may_need_slot(value) && !self.is_lasting[value])
    }

    fn may_need_slot(&self, value: Value) -> bool {
        match self.registers {
            Registers::None => !self.function.insts[value].is_constant(),
            Registers::Thorough | Registers::SinglePass => self.moves(value) || self.is_carried[value],
        }
    }

    fn moves(&self, value: Value) -> bool {
        matches!(self.function.insts[value].ty, Type::Reference | Type::View)
    }

    /// Whether an instruction's call must keep a live value.
    fn is_kept_by(&self, value: Value, inst: &Inst, is_in_loop: bool) -> bool {
        match self.function.insts[value].ty {
            Type::Reference | Type::View => inst.may_collect(),
            _ if self.registers == Registers::None => false,
            // Within a loop, an integer is better off in a register that calls preserve.
            ty => inst.always_calls() && (ty == Type::Float || !is_in_loop),
        }
    }
}

/// An allocation stores its arguments after it may have collected.
fn uses_args_late(inst: &Inst) -> bool {
    matches!(inst.op, Op::New { .. } | Op::NewArray(..))
}

pub(crate) fn analyze(function: &Function, registers: Registers) -> Liveness {
    let (cfg, long_lived) = (Cfg::new(function), long_lived(function));
    let tracked = Tracked::new(function, &cfg, &long_lived, registers);
    let live_out = live_out(&tracked, &cfg);
    let mut across = SecondaryMap::<Value, Vec<Value>>::new();
    // For each value, how many calls keep it, and the positions of its definition and of the end of its life.
    let mut crossings = SecondaryMap::<Value, u32>::new();
    let mut extents = function.by_value::<(u32, u32)>();
    let mut position = function.insts.len() as u32 + function.order.len() as u32;
    let mut live = FxHashSet::default();
    for &id in function.order.iter().rev() {
        let (block, is_in_loop) = (&function.blocks[id], cfg.loops(id).next().is_some());
        live.clear();
        live.extend(live_out[id].iter().copied().chain(block.exit.args().iter().flat_map(|&arg| tracked.kept(arg))));
        live.iter().for_each(|&value| extents[value].1 = extents[value].1.max(position));
        for &value in block.insts.iter().rev() {
            position -= 1;
            let inst = &function.insts[value];
            let args = || inst.args.iter().flat_map(|&arg| tracked.kept(arg));
            live.remove(&value);
            extents[value].0 = position;
            if uses_args_late(inst) {
                live.extend(args());
            }
            if (inst.may_collect() || inst.always_calls()) && !matches!(inst.op, Op::TailCall(_)) {
                across[value] =
                    live.iter().copied().filter(|&live| tracked.is_kept_by(live, inst, is_in_loop)).collect();
                across[value].sort_unstable();
                for &kept in &across[value] {
                    // A call that seldom runs is like a slow path.
                    let calls_often = inst.always_calls() && !(function.is_guided && block.is_cold);
                    let stays = tracked.moves(kept) && (calls_often || registers != Registers::Thorough);
                    crossings[kept] = crossings[kept].saturating_add(if stays { SPILL_LIMIT + 1 } else { 1 });
                }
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
    (0..).zip(&long_lived).for_each(|(slot, &value)| homes[value] = Home::Resident(slot));
    let lasting_roots = long_lived.partition_point(|&value| function.insts[value].ty == Type::Reference) as u32;
    let mut slots = BinaryHeap::<Reverse<(u32, u32)>>::new();
    for (value, &(start, end)) in extents.iter().filter(|&(_, &(_, end))| end > 0) {
        let count = crossings[value];
        let home = match function.insts[value].ty {
            _ if registers == Registers::None => Home::Resident,
            _ if count == 0 => continue,
            Type::Reference if count > SPILL_LIMIT => Home::Resident,
            Type::Reference | Type::Word | Type::Float if count <= NUMBER_SPILL_LIMIT => Home::Spilled,
            _ => continue,
        };
        let free = slots.peek().filter(|slot| slot.0.0 < start).map(|slot| slot.0.1);
        let slot = free.inspect(|_| _ = slots.pop()).unwrap_or((long_lived.len() + slots.len()) as u32);
        slots.push(Reverse((end, slot)));
        homes[value] = home(slot);
    }
    Liveness { across, homes, slot_count: (long_lived.len() + slots.len()) as u32, lasting_roots }
}

/// Follows each value from its uses back to its definition, so the cost is the size of the live ranges.
fn live_out(tracked: &Tracked<'_>, cfg: &Cfg) -> SecondaryMap<Block, Vec<Value>> {
    let function = tracked.function;
    let mut homes = function.by_value::<usize>();
    let mut uses = Vec::new();
    for &id in &function.order {
        let block = &function.blocks[id];
        block.params.iter().chain(&block.insts).for_each(|&value| homes[value] = id.index());
        let args = block.insts.iter().flat_map(|&value| &function.insts[value].args).chain(block.exit.args());
        uses.extend(
            args.flat_map(|&arg| tracked.kept(arg))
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
            for &from in &cfg.predecessors[block] {
                if live_out[from].last() != Some(&value) {
                    live_out[from].push(value);
                }
                pending.push(from);
            }
        }
    }
    live_out
}
