//! Does before a loop, or in the iteration before, what each iteration would do again.
//!
//! ```text
//! block0:                                          block0:
//!     jump block1                                      v2: word = load.0.guarded v0 @field3 given v8
//! block1:                                      =>      jump block1
//!     v1: proof = guard.set ...                    block1:
//!     v2: word = load.0 v0 @field3 given v1            v1: proof = guard.set ...
//! ```
//!
//! An instruction moves only if [`Function::may_hoist`] says so: it does no harm without the tests that came before it,
//! and the loop writes nothing that it reads. Its users stay under those tests, where its result is what it was. It
//! loses the claims that rested on them, so nothing that comes to share it can trust those.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::reuse::clobbers;
use super::simplify::Simplifier;
use crate::Pass;
use crate::cfg::Cfg;
use crate::ir::{Block, Function, Inst, Op, Regions, Value};

/// Every slow path that may collect refreshes the views that are live, so with more than this a loop holds none.
const REFRESH_LIMIT: usize = 6;

#[derive(Clone, Copy, Default)]
struct Loop {
    writes: Regions,
    /// A call on every iteration would only spill whatever was hoisted.
    has_call: bool,
    slow_paths: usize,
    /// The time at which its iterations start.
    start: u32,
}

/// Each loop, by its header.
pub(super) struct Loops {
    all: SecondaryMap<Block, Loop>,
    /// The reads of what an iteration finds in a place that does not change.
    first_reads: FxHashMap<Block, Vec<Value>>,
}

impl Loops {
    pub fn survey(function: &Function, cfg: &Cfg) -> Self {
        let mut all = SecondaryMap::<Block, Loop>::new();
        for &block in &function.order {
            let insts = function.blocks[block].insts.iter().map(|&value| &function.insts[value]);
            for (depth, header) in cfg.loops(block).enumerate() {
                let (is_occasional, this) = (depth == 0 && cfg.is_occasional(block), &mut all[header]);
                for inst in insts.clone() {
                    this.writes |= clobbers(inst, is_occasional);
                    this.slow_paths += usize::from(inst.may_collect());
                    this.has_call |= inst.op.is_call() && !function.blocks[block].is_cold && !is_occasional;
                }
                this.writes |= Regions::VIEWS.when(this.slow_paths > REFRESH_LIMIT);
            }
        }
        Self { all, first_reads: FxHashMap::default() }
    }

    /// What the loop writes, if the block heads one.
    pub fn writes(&self, header: Block) -> Regions {
        self.all[header].writes
    }

    pub fn start(&mut self, header: Block, now: u32) {
        self.all[header].start = now;
    }
}

/// A read that tests its object itself, and so need not wait for the test that came before it.
fn guarded_form(inst: &Inst) -> Option<Inst> {
    let op = match inst.op {
        Op::View { guarded: false } => Op::View { guarded: true },
        Op::Load { index, guarded: false } => Op::Load { index, guarded: true },
        _ => return None,
    };
    Some(Inst { op, ..inst.clone() })
}

impl Simplifier<'_> {
    /// Puts the instruction before a loop if it can, and gives the block that it is then in.
    pub(super) fn hoist(&mut self, value: Value, block: Block) -> Option<Block> {
        let inst = &self.function.insts[value];
        // A view keeps its length in a register already.
        if self.cfg.loops(block).next().is_none() || self.function.blocks[block].is_cold || inst.op == Op::Length {
            return None;
        }
        let guarded = || guarded_form(inst).and_then(|inst| Some((self.preheader_for(&inst, block)?, inst.op)));
        let (home, op) = self.preheader_for(inst, block).map(|home| (home, inst.op)).or_else(guarded)?;
        self.options.allows(Pass::Hoist).then(|| {
            self.function.insts[value].op = op;
            self.function.fill(home, |function, insts| function.speculate(insts, value));
            home
        })
    }

    /// The block before the outermost loop in which the instruction always gives the same result.
    fn preheader_for(&self, inst: &Inst, block: Block) -> Option<Block> {
        let preheaders = self.cfg.loops(block).map_while(|header| {
            let Loop { writes, has_call, .. } = self.loops.all[header];
            let preheader = self.cfg.preheader(self.function, header)?;
            let is_ready = |&arg: &Value| self.homes[arg].is_none_or(|home| self.cfg.dominates(home, preheader));
            (!has_call && inst.args.iter().all(is_ready) && self.function.may_hoist(inst, writes)).then_some(preheader)
        });
        preheaders.last()
    }

    /// The header of the block's innermost loop, unless that has a call on every iteration.
    pub(super) fn tight_loop(&self, block: Block) -> Option<Block> {
        self.cfg.loops(block).next().filter(|&header| !self.loops.all[header].has_call)
    }

    pub(super) fn is_in_loop(&self, value: Value, header: Block) -> bool {
        self.homes[value].is_some_and(|home| self.cfg.dominates(header, home))
    }

    pub(super) fn note_first_read(&mut self, read: Value, block: Block) {
        let inst = &self.function.insts[read];
        if matches!(inst.op, Op::GetVariable(_) | Op::Load { .. })
            && let Some(header) = self.tight_loop(block)
            && self.available.time(inst.regions) == self.loops.all[header].start
            && self.function.may_speculate(inst)
            && !inst.args.iter().any(|&arg| self.is_in_loop(arg, header))
        {
            self.loops.first_reads.entry(header).or_default().push(read);
        }
    }

    /// Hands to the next iteration, as a parameter, what this one has stored where that one reads. Nothing writes the
    /// place between the start of an iteration and the read, so the read gives what it held at the jump.
    pub(super) fn carry_reads(&mut self, header: Block, latch: Block) {
        let reads = self.loops.first_reads.remove(&header).unwrap_or_default();
        let [preheader, _] = self.cfg.predecessors[header][..] else { return };
        for read in reads {
            let stored = self.earlier_result(&self.function.insts[read], latch);
            let Some(stored) = stored.filter(|_| self.options.allows(Pass::Hoist)) else { continue };
            let first = self.function.insts.push(self.function.insts[read].clone());
            self.function.fill(preheader, |function, insts| function.speculate(insts, first));
            let param = self.function.add_parameter(header, self.function.insts[first].as_read_parameter());
            self.function.pass_on(preheader, first);
            self.function.pass_on(latch, stored);
            self.function.replace(read, param);
            self.homes[param] = Some(header);
        }
    }
}
