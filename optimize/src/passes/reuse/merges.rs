//! Carries over a merge what some of its ways in have stored, so that a later read need not wait for memory.
//!
//! ```text
//! block0: set_variable.0 v0                     block1: call.symbol0 @variable0
//!     branch v1, block1, block2                     v3: word = get_variable.0
//! block1: call.symbol0 @variable0        =>         jump block3(v3)
//!     jump block3                               block2: jump block3(v0)
//! block2: jump block3                           block3(v2: word):
//! block3: v2: word = get_variable.0
//! ```
//!
//! If a region's time is that of a merge, nothing has written it since. The read then gives what the place held at the
//! jump. A way in that does not know this reads it there, which does no harm if the read can be speculated. If it cannot,
//! every way in must know.

use crate::Pass;
use crate::ir::{Block, Inst, Op, Value, Values};
use crate::passes::simplify::Simplifier;

/// How many merges back a value is looked for, and how many ways each may have.
const DEPTH: u32 = 3;
const WAY_LIMIT: usize = 4;

/// The end of a block, and a region's time there.
type Moment = (Block, u32);

impl Simplifier<'_> {
    pub(in crate::passes) fn merge_reads(&mut self, read: Value, block: Block) -> Option<Value> {
        let inst = &self.function.insts[read];
        matches!(inst.op, Op::GetVariable(_) | Op::Load { guarded: false, .. }).then_some(())?;
        let now = (block, self.available.time(inst.regions));
        self.gainful_merge(inst, now, DEPTH)?;
        let may_speculate = self.function.may_speculate(inst);
        ((may_speculate || self.is_known_on_every_way(inst, now, DEPTH)) && self.options.allows(Pass::Reuse)).then(
            || {
                self.function.forget_place(read);
                self.provide(&self.function.insts[read].clone(), now, DEPTH)
            },
        )
    }

    fn is_known_on_every_way(&self, read: &Inst, moment: Moment, depth: u32) -> bool {
        let all_know = |(_, ways): (Block, Vec<Moment>)| {
            ways.into_iter().all(|way| self.is_known_on_every_way(read, way, depth - 1))
        };
        self.known(read, moment).is_some() || self.gainful_merge(read, moment, depth).is_some_and(all_know)
    }

    fn known(&self, read: &Inst, (block, time): Moment) -> Option<Value> {
        let &(value, since) = self.available.results.get(&(self.identity(read)?, time))?;
        self.cfg.dominates(since, block).then_some(value)
    }

    /// The merge at which the time began, with its ways in, if one of them knows what the read gives.
    fn gainful_merge(&self, read: &Inst, (_, time): Moment, depth: u32) -> Option<(Block, Vec<Moment>)> {
        let &merge = self.available.merges.get(&time).filter(|_| depth > 0)?;
        let is_older = |&arg: &Value| self.homes[arg].is_none_or(|it| it != merge && self.cfg.dominates(it, merge));
        let ways = &self.cfg.predecessors[merge];
        (ways.len() <= WAY_LIMIT && !self.cfg.is_header(merge) && read.args.iter().all(is_older)).then_some(())?;
        let moment = |&from: &Block| Some((from, self.available.time_after(from, read.regions)?));
        let ways: Vec<Moment> = ways.iter().map(moment).collect::<Option<_>>()?;
        let gains =
            |&way: &Moment| self.known(read, way).is_some() || self.gainful_merge(read, way, depth - 1).is_some();
        ways.iter().any(gains).then_some((merge, ways))
    }

    /// The read's own claims hold at a merge only if it could run there.
    fn parameter_for(&self, read: &Inst, values: &[Value]) -> Inst {
        if self.function.may_speculate(read) {
            return read.as_read_parameter();
        }
        let mut all = values.iter().map(|&value| &self.function.insts[self.function.replacement(value)]);
        let mut parameter = all.next().expect("a merge has ways in").as_variable();
        all.for_each(|other| parameter.admit(other));
        parameter
    }

    /// What the read gives at a moment.
    fn provide(&mut self, read: &Inst, moment @ (block, time): Moment, depth: u32) -> Value {
        if let Some(value) = self.known(read, moment) {
            return value;
        }
        let (value, home) = match self.gainful_merge(read, moment, depth) {
            Some((merge, ways)) => {
                let values: Values = ways.iter().map(|&way| self.provide(read, way, depth - 1)).collect();
                ways.iter().zip(&values).for_each(|(way, &value)| self.function.pass_on(way.0, value));
                (self.function.add_parameter(merge, self.parameter_for(read, &values)), merge)
            }
            None => {
                let copy = self.function.insts.push(read.clone());
                self.function.fill(block, |function, insts| function.place_with_proof(insts, copy));
                (copy, block)
            }
        };
        self.homes[value] = Some(home);
        self.available.results.extend(self.identity(read).map(|identity| ((identity, time), (value, home))));
        value
    }
}
