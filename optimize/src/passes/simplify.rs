//! One walk in dominator order that folds, reuses earlier results and checks, and hoists out of loops.
//!
//! Memory is modelled by a clock. Each region has the time of its last possible write, and two reads of the same place
//! with the same time give the same value.

use cranelift_entity::SecondaryMap;
use pit_abi::Kinds;
use pit_abi::natives::Effects;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{fold, forget_kinds, is_speculable};
use crate::cfg::{self, Cfg};
use crate::ir::{Block, Comparison, Exit, Function, Inst, IntOp, Op, Type, Value, Values};
use crate::regions::{Region, Regions};
use crate::{Options, Pass};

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

#[derive(Clone, Copy, Default)]
struct Loop {
    writes: Regions,
    /// A call on every iteration would only spill whatever was hoisted.
    has_call: bool,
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
}

/// The regions that an instruction invalidates. Whatever may collect refreshes the views that are live, so a call that
/// runs often is better off without any.
fn clobbers(inst: &Inst, is_occasional: bool) -> Regions {
    if inst.always_calls() && inst.may_collect() && !is_occasional { inst.writes | Regions::VIEWS } else { inst.writes }
}

/// A read that tests its object itself, and so need not wait for the test that came before it.
fn guarded_form(function: &Function, inst: &Inst) -> Option<Op> {
    let kinds = function.insts[*inst.args.first()?].kinds;
    match inst.op {
        Op::View { guarded: false } => Some(Op::View { guarded: true }),
        Op::Load { index, guarded: false } if kinds == Kinds::RECORD | Kinds::NULL => {
            Some(Op::Load { index, guarded: true })
        }
        _ => None,
    }
}

fn survey_loops(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Loop> {
    let mut loops = SecondaryMap::<Block, Loop>::new();
    for &block in &function.order {
        let insts = function.blocks[block].insts.iter().map(|&value| &function.insts[value]);
        let calls = !function.blocks[block].is_cold
            && insts.clone().any(|inst| matches!(inst.op, Op::Call(_) | Op::Attempt(_)));
        let writes =
            |is_occasional| insts.clone().fold(Regions::NONE, |writes, inst| writes | clobbers(inst, is_occasional));
        for (depth, header) in cfg.loops(block).enumerate() {
            let is_occasional = depth == 0 && cfg.is_occasional(block);
            loops[header].writes |= writes(is_occasional);
            loops[header].has_call |= calls && !is_occasional;
        }
    }
    loops
}

pub(crate) fn simplify(function: &mut Function, options: &Options) {
    let cfg = Cfg::new(function);
    let loops = survey_loops(function, &cfg);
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

    /// For a remainder by a divisor that a loop does not change, divides once before the loop. The quotient that the
    /// reciprocal gives is at most one too small.
    fn multiply_by_reciprocal(&mut self, value: Value, block: Block) -> Option<Value> {
        let Inst { op: Op::Int(IntOp::Remainder), ref args, source, .. } = self.function.insts[value] else {
            return None;
        };
        let (dividend, divisor) = (args[0], args[1]);
        let header = self.cfg.loops(block).next().filter(|&header| !self.loops[header].has_call)?;
        let is_in_loop = |value: Value| self.homes[value].is_some_and(|home| self.cfg.dominates(header, home));
        if self.function.bits(divisor).is_some() || is_in_loop(divisor) || !is_in_loop(dividend) {
            return None;
        }
        self.options.allows(Pass::Hoist).then_some(())?;
        let (one, all) = (self.function.word(1), self.function.word(u64::MAX));
        let mut add = |op: Op, args: &[Value]| {
            let ty = if matches!(op, Op::Compare(_)) { Type::Flag } else { Type::Word };
            let value = self.function.insts.push(Inst { source, ..Inst::new(op, ty, args) });
            self.visit(value, block)
        };
        let positive = add(Op::Int(IntOp::Max), &[divisor, one]);
        let reciprocal = add(Op::Int(IntOp::Divide), &[all, positive]);
        let quotient = add(Op::Int(IntOp::MultiplyHigh), &[dividend, reciprocal]);
        let multiple = add(Op::Int(IntOp::Multiply), &[quotient, divisor]);
        let excess = add(Op::Int(IntOp::Subtract), &[dividend, multiple]);
        let (less, is_done) = (
            add(Op::Int(IntOp::Subtract), &[excess, divisor]),
            add(Op::Compare(Comparison::Below), &[excess, divisor]),
        );
        let remainder = add(Op::Select, &[is_done, excess, less]);
        if self.homes[remainder] == Some(block) {
            self.function.insts[remainder].words = self.function.insts[value].possible_words();
        }
        Some(remainder)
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
                self.function.insts[value].args[index] = arg.args[if outcome { 1 } else { 2 }];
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
        Some(Key {
            op,
            is_float: ty == Type::Float,
            args: args.into(),
            region: inst.reads,
            time: self.times[inst.reads.index()],
        })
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
        earlier.map(|&(earlier, _)| earlier).or_else(initial).filter(|_| self.options.allows(Pass::Reuse))
    }

    fn place(&mut self, value: Value, block: Block) {
        let mut home = self.hoisted_home(value, block);
        if home == block
            && let Some(op) = guarded_form(self.function, &self.function.insts[value])
        {
            let unguarded = std::mem::replace(&mut self.function.insts[value].op, op);
            home = self.hoisted_home(value, block);
            if home == block {
                self.function.insts[value].op = unguarded;
            }
        }
        if home != block {
            forget_kinds(&mut self.function.insts[value]);
        }
        self.function.blocks[home].insts.push(value);
        self.homes[value] = Some(home);
        let inst = &self.function.insts[value];
        self.clobber(clobbers(inst, inst.always_calls() && self.cfg.is_occasional(block)));
        let inst = &self.function.insts[value];
        if let Some(key) = self.key(inst) {
            let result = if inst.ty == Type::Unit { inst.args[inst.args.len() - 1] } else { value };
            self.results.insert(key, (result, home));
        }
        match (inst.op, inst.args.clone()) {
            (Op::New { .. }, _) => _ = self.births.insert(value, self.clock),
            (Op::Guard(_), args) => self.assume(args[0], true, block),
            (Op::Finite { .. }, args) => {
                self.outcomes.extend(args.into_iter().take(2).map(|float| (float, (true, block))))
            }
            _ => {}
        }
    }

    /// The block before the outermost loop in which the instruction always gives the same result, or else its own.
    fn hoisted_home(&self, value: Value, block: Block) -> Block {
        let inst = &self.function.insts[value];
        if self.cfg.loops(block).next().is_none()
            || self.function.blocks[block].is_cold
            || !is_speculable(self.function, inst)
        {
            return block;
        }
        let preheaders = self.cfg.loops(block).map_while(|header| {
            let Loop { writes, has_call } = self.loops[header];
            let preheader = self.cfg.dominator(header)?;
            let is_ready = |&arg: &Value| self.homes[arg].is_none_or(|home| self.cfg.dominates(home, preheader));
            let leads_in = matches!(self.function.blocks[preheader].exit, Exit::Jump(..));
            (leads_in && !has_call && !writes.contains(inst.reads) && inst.args.iter().all(is_ready))
                .then_some(preheader)
        });
        preheaders.last().filter(|_| self.options.allows(Pass::Hoist)).unwrap_or(block)
    }
}
