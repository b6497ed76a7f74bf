//! One walk in dominator order that folds, reuses earlier results and checks, and hoists out of loops.
//!
//! Memory is modelled by a clock. Each region has the time of its last possible write, and two reads of the same place
//! with the same time give the same value.

mod loops;

use cranelift_entity::SecondaryMap;
use pit_abi::natives::Effects;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fold;
use crate::cfg::{self, Cfg};
use crate::ir::{Block, Exit, Function, Inst, Op, Type, Value, Values};
use crate::regions::{Region, Regions};
use crate::{Options, Pass};
use loops::Loop;

type Times = [u32; Region::COUNT];

/// What makes two instructions give the same result.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    op: Op,
    is_float: bool,
    args: Values,
    region: Region,
    time: u32,
}

struct Simplifier<'pass> {
    function: &'pass mut Function,
    options: &'pass Options,
    cfg: Cfg,
    loops: SecondaryMap<Block, Loop>,
    clock: u32,
    times: Times,
    /// Each result, and the block from which on it is there.
    results: FxHashMap<Key, (Value, Block)>,
    /// Flags whose outcome a branch or a guard has settled; and floats, which are then known to be finite.
    outcomes: FxHashMap<Value, (bool, Block)>,
    homes: SecondaryMap<Value, Option<Block>>,
    /// When each object was made.
    births: FxHashMap<Value, u32>,
    /// When each loop's iterations start.
    starts: SecondaryMap<Block, u32>,
    /// By header, the reads of what an iteration finds in a place that does not change.
    first_reads: FxHashMap<Block, Vec<Value>>,
}

/// The regions that an instruction invalidates. Whatever may collect refreshes the views that are live, so a call that
/// runs often is better off without any.
fn clobbers(inst: &Inst, is_occasional: bool) -> Regions {
    if inst.always_calls() && inst.may_collect() && !is_occasional { inst.writes | Regions::VIEWS } else { inst.writes }
}

pub(crate) fn simplify(function: &mut Function, options: &Options) {
    let cfg = Cfg::new(function);
    let loops = loops::survey(function, &cfg);
    let (order, size) = (function.order.clone(), function.insts.len());
    let mut simplifier = Simplifier {
        function,
        options,
        cfg,
        loops,
        clock: 0,
        times: [0; Region::COUNT],
        results: FxHashMap::with_capacity_and_hasher(size, FxBuildHasher),
        outcomes: FxHashMap::default(),
        homes: SecondaryMap::with_capacity(size),
        births: FxHashMap::default(),
        starts: SecondaryMap::new(),
        first_reads: FxHashMap::default(),
    };
    // The times with which each block that is yet to be walked is entered. A block with none cannot be reached.
    let mut entries = FxHashMap::from_iter([(Function::ENTRY, simplifier.times)]);
    for block in order {
        let Some(times) = entries.remove(&block) else { continue };
        simplifier.times = times;
        simplifier.block(block);
        let merge_time = simplifier.tick();
        for &successor in simplifier.function.blocks[block].exit.successors() {
            if !simplifier.cfg.is_back_edge(block, successor) {
                let merged = entries.entry(successor).or_insert(simplifier.times).iter_mut().zip(simplifier.times);
                merged.filter(|(merged, time)| **merged != *time).for_each(|(merged, _)| *merged = merge_time);
            }
        }
    }
    cfg::reorder(function);
    function.resolve_all();
}

impl Simplifier<'_> {
    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    fn clobber(&mut self, regions: Regions) {
        let now = self.tick();
        regions.indexes().for_each(|index| self.times[index] = now);
    }

    fn block(&mut self, block: Block) {
        self.clobber(self.loops[block].writes);
        if self.cfg.is_header(block) {
            self.starts[block] = self.clock;
        }
        self.function.blocks[block].params.iter().for_each(|&param| self.homes[param] = Some(block));
        if let [from] = self.cfg.predecessors[block][..]
            && let Exit::Branch(flag, [if_true, _]) = self.function.blocks[from].exit
        {
            self.assume(flag, block == if_true, block);
        }
        for value in std::mem::take(&mut self.function.blocks[block].insts) {
            self.function.resolve_args(value);
            self.apply_outcomes(value, block);
            self.visit(value, block);
        }
        self.function.resolve_exit(block);
        if let Exit::Jump(header, _) = self.function.blocks[block].exit
            && self.cfg.is_back_edge(block, header)
        {
            self.carry_reads(header, block);
        }
        if let Exit::Branch(flag, [if_true, if_false]) = self.function.blocks[block].exit {
            let inst = &self.function.insts[flag];
            self.function.blocks[block].exit = match self.outcome(flag, block) {
                Some(outcome) => Exit::Jump(if outcome { if_true } else { if_false }, Values::new()),
                None if inst.op == Op::Not => Exit::Branch(inst.args[0], [if_false, if_true]),
                None => return,
            };
        }
    }

    /// Gives the value to use in the instruction's place, which may be itself.
    fn visit(&mut self, value: Value, block: Block) -> Value {
        let other = fold::fold(self.function, value).or_else(|| self.reuse(value, block));
        let other = other.or_else(|| self.initialize(value, block));
        let Some(other) = other.or_else(|| self.multiply_by_reciprocal(value, block)) else {
            self.place(value, block);
            return value;
        };
        self.function.replace(value, other);
        other
    }

    /// Makes a store to the object that was just made part of its making.
    fn initialize(&mut self, store: Value, block: Block) -> Option<Value> {
        let Inst { op: Op::Store { index }, ref args, .. } = self.function.insts[store] else { return None };
        let (object, value) = (args[0], args[1]);
        let is_new = matches!(self.function.insts[object].op, Op::New { .. })
            && self.function.blocks[block].insts.last() == Some(&object);
        let old = *self.function.insts[object].args.get(index as usize).filter(|_| is_new && value != object)?;
        // Code that expects another shape can remain on a path that is never taken.
        let [old_is_float, is_float] = [old, value].map(|word| self.function.insts[word].ty == Type::Float);
        (old_is_float == is_float && self.options.allows(Pass::Reuse)).then(|| {
            self.function.insts[object].args[index as usize] = value;
            object
        })
    }

    fn assume(&mut self, flag: Value, outcome: bool, block: Block) {
        self.outcomes.insert(flag, (outcome, block));
        let inst = &self.function.insts[flag];
        match (inst.op, inst.args.clone()) {
            (Op::Not, args) => self.assume(args[0], !outcome, block),
            (Op::Both | Op::Together | Op::IsFinite, args) if outcome => {
                args.into_iter().for_each(|arg| self.assume(arg, true, block))
            }
            _ => {}
        }
    }

    fn outcome(&self, flag: Value, block: Block) -> Option<bool> {
        let inst = &self.function.insts[flag];
        let known = self.outcomes.get(&flag).filter(|&&(_, from)| self.cfg.dominates(from, block));
        match (inst.op, known) {
            (Op::Constant(bits), _) if inst.ty == Type::Flag => Some(bits != 0),
            (_, Some(&(outcome, _))) => self.options.allows(Pass::Reuse).then_some(outcome),
            (Op::Not, None) => self.outcome(inst.args[0], block).map(|outcome| !outcome),
            _ => None,
        }
    }

    /// Drops the tests that have already been passed.
    fn apply_outcomes(&mut self, value: Value, block: Block) {
        for index in 0..self.function.insts[value].args.len() {
            let arg = &self.function.insts[self.function.insts[value].args[index]];
            if arg.op == Op::Select
                && let Some(outcome) = self.outcome(arg.args[0], block)
            {
                let arm = arg.args[if outcome { 1 } else { 2 }];
                self.function.insts[value].args[index] = self.function.resolve(arm);
            }
        }
        let Inst { op, args, .. } = &self.function.insts[value];
        match *op {
            Op::Guard(_) if self.outcome(args[0], block) == Some(true) => {
                self.function.insts[value].args[0] = self.function.flag(true)
            }
            Op::Finite { native, needed } => {
                let needed = [0, 1].map(|index| needed[index] && self.outcome(args[index], block).is_none());
                self.function.insts[value].op = Op::Finite { native, needed };
            }
            _ => {}
        }
    }

    fn key(&self, inst: &Inst) -> Option<Key> {
        let op = match inst.op {
            Op::Load { index, .. } | Op::Store { index } => Op::Store { index },
            Op::GetVariable(index) | Op::SetVariable(index) => Op::SetVariable(index),
            Op::View { .. } => Op::View { guarded: false },
            // A view's length can change on a slow path.
            Op::Length | Op::New { .. } | Op::NewArray(..) | Op::Resumed(_) => return None,
            _ if inst.ty == Type::Unit
                || inst.always_calls()
                || inst.effects.has(Effects::OBSERVES.or(Effects::WRITES)) =>
            {
                return None;
            }
            op => op,
        };
        let (ty, args) = match (inst.ty, inst.args.split_last()) {
            (Type::Unit, Some((&stored, place))) => (self.function.insts[stored].ty, place),
            (ty, _) => (ty, &inst.args[..]),
        };
        let mut args = Values::from(args);
        // Whatever changes a length changes the elements too, so any view of the array will do.
        if matches!(op, Op::Element(..)) {
            args[0] = self.function.insts[args[0]].args[0];
        }
        Some(Key { op, is_float: ty == Type::Float, args, region: inst.reads, time: self.times[inst.reads.index()] })
    }

    fn reuse(&mut self, value: Value, block: Block) -> Option<Value> {
        let inst = &self.function.insts[value];
        let key = self.key(inst).filter(|_| inst.ty != Type::Unit)?;
        let earlier = self.results.get(&key).filter(|&&(_, from)| self.cfg.dominates(from, block));
        let initial = || {
            let Op::Load { index, .. } = inst.op else { return None };
            let object = inst.args[0];
            let initial = *self.function.insts[object]
                .args
                .get(index as usize)
                .filter(|_| self.births.get(&object) > Some(&key.time))?;
            // Code that expects another shape can remain on a path that is never taken.
            ((self.function.insts[initial].ty == Type::Float) == key.is_float).then_some(initial)
        };
        let earlier =
            earlier.map(|&(earlier, _)| earlier).or_else(initial).filter(|_| self.options.allows(Pass::Reuse));
        earlier.map(|earlier| self.function.resolve(earlier))
    }

    fn place(&mut self, value: Value, block: Block) {
        let home = self.hoist(value, block);
        self.function.blocks[home].insts.push(value);
        self.homes[value] = Some(home);
        let inst = &self.function.insts[value];
        // Outside loops, reading an array's length again takes less code than refreshing it.
        let is_unrepeated = inst.may_collect() && self.cfg.loops(block).next().is_none();
        let writes = clobbers(inst, inst.always_calls() && self.cfg.is_occasional(block));
        self.clobber(if is_unrepeated { writes | Regions::VIEWS } else { writes });
        let inst = &self.function.insts[value];
        if let Some(key) = self.key(inst) {
            let result = if inst.ty == Type::Unit { inst.args[inst.args.len() - 1] } else { value };
            self.results.insert(key, (result, home));
        }
        match (inst.op, inst.args.clone()) {
            (Op::GetVariable(_) | Op::Load { .. }, _) => self.note_first_read(value, home),
            (Op::New { .. }, _) => _ = self.births.insert(value, self.clock),
            (Op::Guard(_), args) => self.assume(args[0], true, block),
            (Op::Finite { .. }, args) => {
                self.outcomes.extend(args.into_iter().take(2).map(|float| (float, (true, block))))
            }
            _ => {}
        }
    }
}
