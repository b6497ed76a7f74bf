//! Uses what a dominating instruction has computed, loaded, stored or tested, rather than do it again.
//!
//! ```text
//! store.0 v0, v1 @field3                      store.0 v0, v1 @field3
//! v2: word = load.0 v0 @field3 given v9  =>   return v1
//! return v2
//! ```
//!
//! Memory is modelled by a clock. Each region has the time of its last possible write. Two instructions give the same
//! result if they have the same [`Identity`] and what they read has the same time. The earlier one's claims hold
//! whenever it runs, so they hold for its new users too. A flag is a value and cannot change, so under a branch or a
//! guard on it, its outcome is known.

mod merges;

use cranelift_entity::SecondaryMap;
use pit_abi::object::Elements;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::simplify::Simplifier;
use crate::Pass;
use crate::ir::motion::Identity;
use crate::ir::{Block, Exit, Function, Inst, Op, Regions, Type, Value};

/// Whatever may collect refreshes each live view. One that has seen more of those than this is made anew, or the code
/// would grow as the square of the function.
const VIEW_AGE_LIMIT: u32 = 64;

type Times = [u32; Regions::COUNT];

/// An index among the times that are kept.
type Snapshot = u32;

fn latest(times: &Times, regions: Regions) -> u32 {
    regions.indexes().map(|index| times[index]).max().unwrap_or(0)
}

/// What the walk has met so far.
pub(super) struct Available {
    clock: u32,
    times: Times,
    /// The times with which each block that is yet to be walked is entered. A block with none cannot be reached.
    entries: SecondaryMap<Block, Option<Snapshot>>,
    /// The times with which each block that has been walked ends.
    exits: SecondaryMap<Block, Option<Snapshot>>,
    snapshots: Vec<Times>,
    /// The one that `times` is the same as, if nothing has been written since. Most blocks write nothing.
    unchanged: Option<Snapshot>,
    /// The block at which each of these times begins, for a region whose times differ from one way in to another.
    merges: FxHashMap<u32, Block>,
    /// Each result by its identity and time, and the block from which on it is there.
    results: FxHashMap<(Identity, u32), (Value, Block)>,
    /// Flags whose outcome a branch or a guard has settled; and floats, which are then known to be finite.
    outcomes: SecondaryMap<Value, Option<(bool, Block)>>,
    /// When each object was made.
    births: FxHashMap<Value, u32>,
    /// How many instructions so far may collect, and how many did when each view was made.
    collections: u32,
    views: FxHashMap<Value, u32>,
}

impl Available {
    pub fn new(function: &Function) -> Self {
        let (times, mut entries) = ([0; Regions::COUNT], function.by_block());
        entries[Function::ENTRY] = Some(0);
        let size = function.order.iter().map(|&block| function.blocks[block].insts.len()).sum();
        let mut snapshots = Vec::with_capacity(function.order.len());
        snapshots.push(times);
        Self {
            clock: 0,
            times,
            entries,
            exits: function.by_block(),
            snapshots,
            unchanged: None,
            merges: FxHashMap::default(),
            results: FxHashMap::with_capacity_and_hasher(size, FxBuildHasher),
            outcomes: function.by_value(),
            births: FxHashMap::default(),
            collections: 0,
            views: FxHashMap::default(),
        }
    }

    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    fn clobber(&mut self, regions: Regions) -> u32 {
        let now = self.tick();
        if !regions.is_empty() {
            regions.indexes().for_each(|index| self.times[index] = now);
            self.unchanged = None;
        }
        now
    }

    fn keep(&mut self, times: Times) -> Snapshot {
        self.snapshots.push(times);
        self.snapshots.len() as Snapshot - 1
    }

    /// When any of the regions may last have been written, as of the end of a block.
    fn time_after(&self, block: Block, regions: Regions) -> Option<u32> {
        Some(latest(&self.snapshots[self.exits[block]? as usize], regions))
    }

    /// When any of the regions may last have been written.
    pub fn time(&self, regions: Regions) -> u32 {
        latest(&self.times, regions)
    }

    fn key(&self, identity: Identity) -> (Identity, u32) {
        let time = self.time(identity.reads);
        (identity, time)
    }
}

/// The regions that an instruction outdates. Whatever may collect refreshes the views that are live, so a call that
/// runs often is better off without any.
pub(super) fn clobbers(inst: &Inst, is_occasional: bool) -> Regions {
    inst.behavior().writes | Regions::VIEWS.when(inst.always_calls() && inst.may_collect() && !is_occasional)
}

impl Simplifier<'_> {
    /// Gives whether the block can be reached.
    pub(super) fn enter(&mut self, block: Block) -> bool {
        let Some(entry) = self.available.entries[block] else { return false };
        if self.available.unchanged.replace(entry) != Some(entry) {
            self.available.times = self.available.snapshots[entry as usize];
        }
        let now = self.available.clobber(self.loops.writes(block));
        self.loops.start(block, now);
        if let [from] = self.cfg.predecessors[block][..]
            && let Exit::Branch(flag, [if_true, _]) = self.function.blocks[from].exit
        {
            self.learn(flag, block == if_true, block);
        }
        true
    }

    pub(super) fn leave(&mut self, block: Block) {
        let available = &mut self.available;
        let (merge_time, exit) =
            (available.tick(), available.unchanged.unwrap_or_else(|| available.keep(available.times)));
        (available.exits[block], available.unchanged) = (Some(exit), Some(exit));
        for &successor in self.function.blocks[block].exit.successors() {
            let entry = *available.entries[successor].get_or_insert(exit);
            if entry != exit && !self.cfg.is_back_edge(block, successor) {
                let [old, new] = [entry, exit].map(|snapshot| &available.snapshots[snapshot as usize]);
                let merged =
                    std::array::from_fn(|index| if old[index] == new[index] { old[index] } else { merge_time });
                available.entries[successor] = Some(available.keep(merged));
                available.merges.insert(merge_time, successor);
            }
        }
    }

    /// Notes what an instruction of `block` does and gives, now that it has been put in `home`.
    pub(super) fn remember(&mut self, value: Value, block: Block, home: Block) {
        let inst = &self.function.insts[value];
        // Outside loops, reading an array's length again takes less code than refreshing it.
        let is_unrepeated = inst.may_collect() && self.cfg.loops(block).next().is_none();
        let writes = clobbers(inst, inst.always_calls() && self.cfg.is_occasional(block));
        let now = self.available.clobber(writes | Regions::VIEWS.when(is_unrepeated));
        let own = self.identity(inst).map(|identity| (identity, value));
        if let Some((identity, result)) = own.or_else(|| self.function.identity_of_stored(inst)) {
            self.available.results.insert(self.available.key(identity), (result, home));
        }
        self.available.collections += u32::from(inst.may_collect());
        match inst.op {
            Op::View { .. } => _ = self.available.views.insert(value, self.available.collections),
            Op::New { .. } | Op::NewArray(..) => _ = self.available.births.insert(value, now),
            Op::Guard(_) => self.learn(inst.args[0], true, block),
            Op::Finite { .. } | Op::AssumeFinite { .. } => {
                inst.args[..2].iter().for_each(|&float| self.available.outcomes[float] = Some((true, block)));
            }
            _ => {}
        }
    }

    /// A view keeps its length in a register, so sharing a read of that would only take another.
    fn identity(&self, inst: &Inst) -> Option<Identity> {
        self.function.identity(inst).filter(|_| inst.op != Op::Length)
    }

    /// What is already there that the instruction would give at this point of the walk.
    pub(super) fn earlier_result(&self, inst: &Inst, block: Block) -> Option<Value> {
        let &(earlier, from) = self.available.results.get(&self.available.key(self.identity(inst)?))?;
        let is_too_old =
            inst.ty == Type::View && self.available.collections - self.available.views[&earlier] > VIEW_AGE_LIMIT;
        (self.cfg.dominates(from, block) && !is_too_old).then_some(earlier)
    }

    pub(super) fn reuse(&mut self, value: Value, block: Block) -> Option<Value> {
        let inst = &self.function.insts[value];
        let earlier = self.earlier_result(inst, block).or_else(|| self.initial_word(inst))?;
        self.options.allows(Pass::Reuse).then(|| self.function.resolve(earlier))
    }

    /// For a read, the word or the element that its object was made with, if nothing can have written it since.
    /// Whatever shortens an array writes its elements too.
    fn initial_word(&self, inst: &Inst) -> Option<Value> {
        let (object, initial) = match inst.op {
            Op::Load { index, .. } => {
                let object = self.function.unnarrowed(inst.args[0]);
                (object, self.function.initial_word(object, index, inst.ty)?)
            }
            // A logical is read in another form than it was given in.
            Op::Element(elements, _) if elements != Elements::Logical => {
                let (array, index) = (self.function.insts[inst.args[0]].args[0], self.function.bits(inst.args[1])?);
                let Inst { op: Op::NewArray(made, _), ref args, .. } = self.function.insts[array] else { return None };
                (array, *args.get(usize::try_from(index).ok()?).filter(|_| made == elements)?)
            }
            _ => return None,
        };
        (*self.available.births.get(&object)? > self.available.time(inst.regions)).then_some(initial)
    }

    /// Makes a store to the object that was just made part of its making.
    pub(super) fn initialize(&mut self, store: Value, block: Block) -> Option<Value> {
        let Inst { op: Op::Store { index }, ref args, .. } = self.function.insts[store] else { return None };
        let (object, value) = (args[0], args[1]);
        let mut before = self.function.blocks[block].insts.iter().rev();
        before.find(|&&it| self.function.insts[it].op != Op::Reached).filter(|&&it| it == object && it != value)?;
        self.function.initial_word(object, index, self.function.insts[value].ty)?;
        self.options.allows(Pass::Reuse).then(|| {
            self.function.insts[object].args[index as usize] = value;
            object
        })
    }

    fn learn(&mut self, flag: Value, outcome: bool, block: Block) {
        self.available.outcomes[flag] = Some((outcome, block));
        let inst = &self.function.insts[flag];
        match inst.op {
            Op::Not => self.learn(inst.args[0], !outcome, block),
            Op::Both | Op::Together | Op::IsFinite if outcome => {
                inst.args.clone().into_iter().for_each(|arg| self.learn(arg, true, block))
            }
            _ => {}
        }
    }

    fn outcome(&self, flag: Value, block: Block) -> Option<bool> {
        let inst = &self.function.insts[flag];
        match self.available.outcomes[flag].filter(|&(_, from)| self.cfg.dominates(from, block)) {
            Some((outcome, _)) => Some(outcome),
            None if inst.op == Op::Not => self.outcome(inst.args[0], block).map(|outcome| !outcome),
            None => None,
        }
    }

    /// The outcome of a test that has already been made, for a caller that then drops it.
    pub(super) fn rely_on_outcome(&mut self, flag: Value, block: Block) -> Option<bool> {
        let outcome = self.outcome(flag, block).filter(|_| self.options.allows(Pass::Reuse))?;
        self.function.expect(block, flag, outcome);
        Some(outcome)
    }

    /// Drops the tests that have already been passed.
    pub(super) fn apply_outcomes(&mut self, value: Value, block: Block) {
        for index in 0..self.function.insts[value].args.len() {
            let arg = &self.function.insts[self.function.insts[value].args[index]];
            if let (Op::Select, &[flag, if_true, if_false]) = (arg.op, &arg.args[..])
                && let Some(outcome) = self.rely_on_outcome(flag, block)
            {
                self.function.insts[value].args[index] =
                    self.function.resolve(if outcome { if_true } else { if_false });
            }
        }
        let Inst { op, ref args, .. } = self.function.insts[value];
        match (op, &args[..]) {
            (Op::Guard(_), &[flag, ..]) => {
                if let Some(outcome) = self.rely_on_outcome(flag, block) {
                    self.function.insts[value].args[0] = self.function.flag(outcome);
                }
            }
            (Op::Finite { .. } | Op::AssumeFinite { .. }, &[left, right, ..]) => {
                let may_fail = [left, right].map(|float| self.rely_on_outcome(float, block).is_none());
                self.function.insts[value].op.keep_needed(may_fail);
            }
            _ => {}
        }
    }
}

impl Function {
    /// What a new object has in a word, if it has such a word. Code that expects another shape can remain on a path that
    /// is never taken.
    pub(super) fn initial_word(&self, object: Value, index: u32, ty: Type) -> Option<Value> {
        let Inst { op: Op::New { .. }, args, .. } = &self.insts[object] else { return None };
        let word = self.replacement(*args.get(index as usize)?);
        ((self.insts[word].ty == Type::Float) == (ty == Type::Float)).then_some(word)
    }
}
