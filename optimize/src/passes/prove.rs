//! Drops the checks that earlier ones imply, and makes once, before a loop, the assumptions that can be.
//!
//! ```text
//! v2: flag = compare.less v0, v1            ; v0 is not negative, and v1 is the length of v3
//! branch v2, block1, block2
//! block1:
//!     v4: word = element.any.gives_null v3, v0    =>    v4: word = element.any.never v3, v0 given v5
//! ```
//!
//! [`Knowledge`] learns only from claims, and from the tests that dominate the place asked about. An access that loses its
//! check gets a proof of that place, so it stays under them. An assumption may be replaced by any that implies it, and
//! made sooner: failing one only runs the original loop.

use cranelift_entity::SecondaryMap;
use pit_abi::Kinds;
use rustc_hash::FxHashMap;

use super::{fold, idioms};
use crate::cfg;
use crate::ir::behavior::May;
use crate::ir::{Block, Comparison, Exit, Function, Inst, IntOp, Miss, Op, Regions, Type, Value, Values, Words};
use crate::knowledge::{Knowledge, Sum};
use crate::{Options, Pass};

/// How many instructions back a proof looks.
const DEPTH: u32 = 4;
/// Sizes, steps and offsets are nearly always below this.
const USUAL_SIZE: i64 = 1 << 30;

struct Prover<'pass> {
    function: &'pass mut Function,
    options: &'pass Options,
    knowledge: Knowledge,
    homes: SecondaryMap<Value, Option<Block>>,
    /// The block of each view's latest use so far.
    view_uses: FxHashMap<Value, Block>,
}

fn has_check(inst: &Inst) -> bool {
    match inst.op {
        Op::Guard(_) | Op::Fallback(_) | Op::NumericFallback(_) | Op::Assume | Op::CheckedSetElement { .. } => true,
        Op::Load { guarded, .. } | Op::View { guarded } => guarded,
        Op::Element(_, miss) => miss != Miss::Never,
        _ => false,
    }
}

/// Gives whether it looked at the function.
pub(crate) fn prove(function: &mut Function, options: &Options) -> bool {
    let is_work = |inst: &Inst| has_check(inst) || idioms::may_rotate(function, inst);
    if !options.is_enabled(Pass::Prove) || !function.placed().any(|value| is_work(&function.insts[value])) {
        return false;
    }
    let (knowledge, homes) = (Knowledge::new(function), function.by_value());
    let mut prover = Prover { function, options, knowledge, homes, view_uses: FxHashMap::default() };
    prover.function.order.clone().into_iter().for_each(|block| prover.block(block));
    cfg::reorder(function);
    function.resolve_all();
    true
}

impl Prover<'_> {
    fn block(&mut self, block: Block) {
        self.knowledge.block = block;
        self.function.blocks[block].params.iter().for_each(|&param| self.homes[param] = Some(block));
        if let [from] = self.knowledge.cfg.predecessors[block][..]
            && let Exit::Branch(flag, [if_true, _]) = self.function.blocks[from].exit
        {
            self.knowledge.assume(self.function, flag, block == if_true);
        }
        for value in std::mem::take(&mut self.function.blocks[block].insts) {
            self.function.resolve_args(value);
            self.settle_flag(value);
            match fold::fold(self.function, self.options, value) {
                Some(simpler) => self.function.replace(value, simpler),
                None => {
                    self.drop_check(value);
                    self.rotate_at_once(value);
                    if self.function.insts[value].op == Op::Assume && self.assume_before_loop(value) {
                        self.survive(value);
                        self.function.expect(block, self.function.insts[value].args[0], true);
                        self.function.insts[value] = Inst::reached();
                    }
                    self.place(value, block);
                }
            }
            self.survive(value);
        }
        self.function.resolve_exit(block);
        if let Exit::Branch(flag, targets) = self.function.blocks[block].exit {
            let flag = self.residue(flag, DEPTH);
            self.function.blocks[block].exit = match self.function.bits(flag) {
                Some(truth) => Exit::Jump(targets[usize::from(truth == 0)], Values::new()),
                None => Exit::Branch(flag, targets),
            };
        }
    }

    fn place(&mut self, value: Value, block: Block) {
        self.function.blocks[block].insts.push(value);
        self.homes[value] = Some(block);
        let view =
            self.function.insts[value].args.first().filter(|&&first| self.function.insts[first].ty == Type::View);
        self.view_uses.extend(view.map(|&view| (view, block)));
    }

    fn add(&mut self, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
        self.add_inst(block, Inst::new(op, ty, args))
    }

    fn add_inst(&mut self, block: Block, inst: Inst) -> Value {
        let value = self.function.insts.push(inst);
        fold::rewrite(self.function, value).unwrap_or_else(|| {
            self.place(value, block);
            value
        })
    }

    /// A flag that is the same here, less its parts whose outcome is known.
    fn residue(&mut self, flag: Value, depth: u32) -> Value {
        if let Some(outcome) = self.knowledge.outcome(self.function, flag)
            && self.options.allows(Pass::Prove)
        {
            self.function.expect(self.knowledge.block, flag, outcome);
            return self.function.flag(outcome);
        }
        let Inst { op: op @ (Op::Not | Op::Both), args, .. } = &self.function.insts[flag] else { return flag };
        let (op, parts) = (*op, args.clone());
        let rest: Values =
            parts.iter().map(|&part| if depth == 0 { part } else { self.residue(part, depth - 1) }).collect();
        if rest == parts { flag } else { self.add(self.knowledge.block, op, Type::Flag, &rest) }
    }

    /// Takes out of an instruction's flag the tests whose outcome is known here.
    fn settle_flag(&mut self, value: Value) {
        let index = match self.function.insts[value].op {
            Op::Guard(_) | Op::Fallback(_) | Op::NumericFallback(_) | Op::Assume | Op::Select => 0,
            Op::CheckedSetElement { .. } => 3,
            _ => return,
        };
        self.function.insts[value].args[index] = self.residue(self.function.insts[value].args[index], DEPTH);
    }

    /// Gives an access its form with no test, if that cannot fail here.
    fn drop_check(&mut self, value: Value) {
        let (function, knowledge) = (&*self.function, &mut self.knowledge);
        let Inst { op, ref args, .. } = function.insts[value];
        let mut is = |kinds: Kinds| knowledge.words(function, args[0]).kinds() == kinds;
        let is_needless = match op {
            Op::Load { guarded: true, .. } => is(Kinds::RECORD),
            Op::View { guarded: true } => is(Kinds::ARRAY),
            Op::Element(_, Miss::GivesNull | Miss::Calls(_)) => knowledge.is_in_range(function, args[0], args[1]),
            Op::CheckedSetElement { .. } => {
                function.bits(args[3]) == Some(1) && knowledge.is_in_range(function, args[0], args[1])
            }
            _ => false,
        };
        if is_needless && self.options.allows(Pass::Prove) {
            let proof = self.add_inst(self.knowledge.block, Inst::reached());
            self.function.insts[value].drop_check(proof);
        }
    }

    fn rotate_at_once(&mut self, value: Value) {
        if let Some(args) = idioms::rotation(self.function, &mut self.knowledge, value)
            && self.options.allows(Pass::Prove)
        {
            let inst = &mut self.function.insts[value];
            (inst.op, inst.args) = (Op::Int(IntOp::RotateHalf), Values::from_slice(&args));
        }
    }

    /// Learns what must be so after an instruction.
    fn survive(&mut self, value: Value) {
        let inst = &self.function.insts[value];
        match inst.op {
            Op::Guard(_) | Op::Assume => self.knowledge.assume(self.function, inst.args[0], true),
            // Its fast path is only ever for numbers and texts.
            Op::Fallback(routine) if routine.operator().is_some() && inst.behavior().may(May::PANIC) => {
                for &operand in &inst.args[2..] {
                    let kinds = |words: Words| words.only(words.kinds() & (Kinds::NUMBER | Kinds::TEXT));
                    self.knowledge.narrow(self.function, operand, &kinds);
                }
            }
            _ => {}
        }
    }

    /// Puts before the loop an assumption that implies this one, if it can.
    fn assume_before_loop(&mut self, assumption: Value) -> bool {
        let (block, cfg) = (self.knowledge.block, &self.knowledge.cfg);
        let [flag, fork, ..] = self.function.insts[assumption].args[..] else { unreachable!("it names its fork") };
        let Some(header) = cfg.loops(block).next() else { return false };
        let Some(preheader) = cfg.preheader(self.function, header) else { return false };
        // Only the copy's own preheader comes before all its effects and after the fork.
        if cfg.dominator(preheader) != self.homes[fork] {
            return false;
        }
        let stronger = match self.is_ready(flag, preheader) {
            true => Some(Values::from_slice(&[flag])),
            false => self
                .whole_range(flag, header, fork)
                .map(|it| Values::from_slice(&[it]))
                .or_else(|| self.small_operands(flag, preheader)),
        };
        let Some(stronger) = stronger.filter(|_| self.options.allows(Pass::Prove)) else { return false };
        self.knowledge.block = preheader;
        for flag in stronger {
            let mut moved = self.function.insts[assumption].clone();
            moved.args = [flag, fork].into_iter().chain(self.function.insts[fork].args.iter().copied()).collect();
            let moved = self.function.insts.push(moved);
            self.place(moved, preheader);
            self.knowledge.assume(self.function, flag, true);
        }
        self.knowledge.block = block;
        true
    }

    /// For a test of arithmetic, tests that its operands from before the loop are of a usual size, if that is enough.
    fn small_operands(&mut self, flag: Value, preheader: Block) -> Option<Values> {
        let (mut pending, mut operands) = (vec![(flag, 0)], Vec::new());
        while let Some((value, depth)) = pending.pop() {
            let inst = &self.function.insts[value];
            if !self.is_ready(value, preheader) {
                let is_followed = depth < DEPTH && matches!(inst.op, Op::Int(_) | Op::Compare(Comparison::Below));
                pending.extend(inst.args.iter().filter(|_| is_followed).map(|&arg| (arg, depth + 1)));
                continue;
            }
            let words = self.knowledge.words(self.function, value);
            let low = if words.only(Kinds::NUMBER).within(-USUAL_SIZE, -1).is_empty() { 0 } else { -USUAL_SIZE };
            if !inst.is_constant() && !words.is_within(low, USUAL_SIZE - 1) {
                operands.push((value, Words::between(low, USUAL_SIZE - 1)));
            }
        }
        self.knowledge.would_hold(self.function, flag, &operands).then_some(())?;
        let test = |(operand, words): (Value, Words)| {
            let (low, high) = words.hull();
            let [low, count] = [low, high - low + 1].map(|bound| self.function.word(bound as u64));
            let distance = self.add(preheader, Op::Int(IntOp::Subtract), Type::Word, &[operand, low]);
            self.add(preheader, Op::Compare(Comparison::Below), Type::Flag, &[distance, count])
        };
        Some(operands.into_iter().map(test).collect())
    }

    fn is_ready(&self, value: Value, block: Block) -> bool {
        self.homes[value].is_none_or(|home| self.knowledge.cfg.dominates(home, block))
    }

    /// For a test of an index that every iteration makes, the test of the greatest that it can be.
    fn whole_range(&mut self, flag: Value, header: Block, fork: Value) -> Option<Value> {
        let (Op::InRange, &[view, index]) = (self.function.insts[flag].op, &self.function.insts[flag].args[..]) else {
            return None;
        };
        let preheader = self.knowledge.cfg.dominator(header)?;
        if !self.is_ready(view, preheader)
            || self.knowledge.cfg.is_occasional(self.knowledge.block)
            || self.knowledge.words(self.function, index).hull().0 < 0
        {
            return None;
        }
        let ceilings = self.knowledge.ceilings(self.function, index);
        let is_steady = !self.function.insts[fork].regions.meets(Regions::GROWTH);
        let fixed = |Sum { base, offset }| {
            let inst = &self.function.insts[base];
            let measured = match inst.op {
                Op::View { .. } => base,
                _ if self.is_ready(base, preheader) => return Some(Sum { base, offset }),
                Op::Length => inst.args[0],
                _ => return None,
            };
            // A view that the loop uses is still valid before the loop. Its length there is a bound unless it grows.
            let is_used = self.view_uses.get(&measured).is_some_and(|&user| self.knowledge.cfg.dominates(header, user));
            (is_steady && is_used && self.is_ready(measured, preheader)).then_some(Sum { base: measured, offset })
        };
        let Sum { mut base, offset } = ceilings.into_iter().find_map(fixed)?;
        if self.function.insts[base].ty == Type::View {
            base = self.add_inst(preheader, Inst::length(Op::Length, base));
        }
        let offset = self.function.word(offset as u64);
        let greatest = self.add(preheader, Op::Int(IntOp::Add), Type::Word, &[base, offset]);
        Some(self.add(preheader, Op::InRange, Type::Flag, &[view, greatest]))
    }
}
