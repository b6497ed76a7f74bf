//! One walk in dominator order, which offers each instruction to `fold`, `reuse`, `reduce` and `hoist` in turn. Each
//! finds work for the others, so together they need no second round.

use cranelift_entity::SecondaryMap;

use super::fold;
use super::hoist::Loops;
use super::reuse::Available;
use crate::cfg::{self, Cfg};
use crate::ir::{Block, Exit, Function, Op, Value, Values};
use crate::{Options, Pass};

pub(super) struct Simplifier<'pass> {
    pub function: &'pass mut Function,
    pub options: &'pass Options,
    pub cfg: Cfg,
    /// The block that each value has been put in so far.
    pub homes: SecondaryMap<Value, Option<Block>>,
    pub available: Available,
    pub loops: Loops,
    has_folded_branch: bool,
}

pub(crate) fn simplify(function: &mut Function, options: &Options) {
    let (cfg, available) = (Cfg::new(function), Available::new(function));
    let (loops, homes) = (Loops::survey(function, &cfg), function.by_value());
    let mut simplifier = Simplifier { function, options, cfg, homes, available, loops, has_folded_branch: false };
    simplifier.function.order.clone().into_iter().for_each(|block| simplifier.block(block));
    if simplifier.has_folded_branch {
        cfg::reorder(function);
    }
    function.resolve_all();
}

impl Simplifier<'_> {
    fn block(&mut self, block: Block) {
        if !self.enter(block) {
            return;
        }
        self.function.blocks[block].params.iter().for_each(|&param| self.homes[param] = Some(block));
        let insts = &mut self.function.blocks[block].insts;
        for value in std::mem::replace(insts, Vec::with_capacity(insts.len())) {
            self.function.resolve_args(value);
            self.apply_outcomes(value, block);
            self.visit(value, block);
        }
        self.function.resolve_exit(block);
        match self.function.blocks[block].exit {
            Exit::Jump(header, _) if self.cfg.is_back_edge(block, header) => self.carry_reads(header, block),
            Exit::Branch(flag, targets) => {
                let exit = self.branch(block, flag, targets);
                self.has_folded_branch |= exit.successors() != targets;
                self.function.blocks[block].exit = exit;
            }
            Exit::Jump(..) | Exit::Return(_) | Exit::Unreachable => {}
        }
        self.leave(block);
    }

    fn branch(&mut self, block: Block, flag: Value, [if_true, if_false]: [Block; 2]) -> Exit {
        let constant = self.function.bits(flag).filter(|_| self.options.allows(Pass::Fold));
        let outcome = constant.map(|truth| truth != 0).or_else(|| self.rely_on_outcome(flag, block));
        let inst = &self.function.insts[flag];
        match outcome {
            Some(outcome) => Exit::Jump(if outcome { if_true } else { if_false }, Values::new()),
            None if inst.op == Op::Not && self.options.allows(Pass::Fold) => {
                Exit::Branch(inst.args[0], [if_false, if_true])
            }
            None => Exit::Branch(flag, [if_true, if_false]),
        }
    }

    /// Gives the value to use in the instruction's place, which may be itself.
    pub fn visit(&mut self, value: Value, block: Block) -> Value {
        let other = fold::fold(self.function, self.options, value)
            .or_else(|| self.reuse(value, block))
            .or_else(|| self.merge_reads(value, block))
            .or_else(|| self.initialize(value, block))
            .or_else(|| self.multiply_by_reciprocal(value, block));
        if let Some(other) = other {
            self.function.replace(value, other);
            return other;
        }
        let home = self.hoist(value, block).unwrap_or_else(|| {
            self.function.blocks[block].insts.push(value);
            block
        });
        self.homes[value] = Some(home);
        self.remember(value, block, home);
        self.note_first_read(value, home);
        value
    }
}
