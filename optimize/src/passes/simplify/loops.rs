//! Doing before a loop, or in the iteration before, what each iteration would do again.

use cranelift_entity::SecondaryMap;
use pit_abi::Kinds;

use super::{Simplifier, clobbers};
use crate::Pass;
use crate::cfg::Cfg;
use crate::ir::{Block, Comparison, Exit, Function, Inst, IntOp, Op, Type, Value};
use crate::passes::{forget_kinds, is_speculable};
use crate::regions::Regions;

/// Every slow path that may collect refreshes the views that are live, so with more than this a loop holds none.
const REFRESH_LIMIT: usize = 6;

#[derive(Clone, Copy, Default)]
pub(super) struct Loop {
    pub writes: Regions,
    /// A call on every iteration would only spill whatever was hoisted.
    has_call: bool,
    slow_paths: usize,
}

pub(super) fn survey(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Loop> {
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
            loops[header].slow_paths += insts.clone().filter(|inst| inst.may_collect()).count();
            if loops[header].slow_paths > REFRESH_LIMIT {
                loops[header].writes |= Regions::VIEWS;
            }
            loops[header].has_call |= calls && !is_occasional;
        }
    }
    loops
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

impl Simplifier<'_> {
    /// Gives the block that the instruction belongs in.
    pub(super) fn hoist(&mut self, value: Value, block: Block) -> Block {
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
        home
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
            let Loop { writes, has_call, .. } = self.loops[header];
            let preheader = self.cfg.dominator(header)?;
            let is_ready = |&arg: &Value| self.homes[arg].is_none_or(|home| self.cfg.dominates(home, preheader));
            let leads_in = matches!(self.function.blocks[preheader].exit, Exit::Jump(..));
            (leads_in && !has_call && !writes.contains(inst.reads) && inst.args.iter().all(is_ready))
                .then_some(preheader)
        });
        preheaders.last().filter(|_| self.options.allows(Pass::Hoist)).unwrap_or(block)
    }

    pub(super) fn note_first_read(&mut self, read: Value, block: Block) {
        let inst = &self.function.insts[read];
        if let Some(header) = self.cfg.loops(block).next().filter(|&header| !self.loops[header].has_call)
            && self.times[inst.reads.index()] == self.starts[header]
            && is_speculable(self.function, inst)
            && !inst.args.iter().any(|&arg| self.is_in_loop(arg, header))
        {
            self.first_reads.entry(header).or_default().push(read);
        }
    }

    /// Hands to the next iteration, as a parameter, what this one has stored where that one reads.
    pub(super) fn carry_reads(&mut self, header: Block, latch: Block) {
        let reads = self.first_reads.remove(&header).unwrap_or_default();
        let [preheader, _] = self.cfg.predecessors[header][..] else { return };
        for read in reads {
            let mut first = self.function.insts[read].clone();
            let known = self.key(&first).and_then(|key| self.results.get(&key));
            let Some(&(stored, _)) = known.filter(|&&(_, from)| self.cfg.dominates(from, latch)) else { continue };
            if !self.options.allows(Pass::Hoist) {
                return;
            }
            forget_kinds(&mut first);
            let param = self.function.add_parameter(header, first.ty, first.kinds, first.words);
            let first = self.function.insts.push(first);
            self.function.blocks[preheader].insts.push(first);
            for (from, arg) in [(preheader, first), (latch, stored)] {
                let Exit::Jump(_, args) = &mut self.function.blocks[from].exit else {
                    unreachable!("only jumps merge")
                };
                args.push(arg);
            }
            self.function.replace(read, param);
            self.homes[param] = Some(header);
        }
    }

    fn is_in_loop(&self, value: Value, header: Block) -> bool {
        self.homes[value].is_some_and(|home| self.cfg.dominates(header, home))
    }

    /// For a remainder by a divisor that a loop does not change, divides once before the loop. The quotient that the
    /// reciprocal gives is at most one too small.
    pub(super) fn multiply_by_reciprocal(&mut self, value: Value, block: Block) -> Option<Value> {
        let Inst { op: Op::Int(IntOp::Remainder), ref args, source, .. } = self.function.insts[value] else {
            return None;
        };
        let (dividend, divisor) = (args[0], args[1]);
        let header = self.cfg.loops(block).next().filter(|&header| !self.loops[header].has_call)?;
        let is_in_loop = |value: Value| self.is_in_loop(value, header);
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
}
