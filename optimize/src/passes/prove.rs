//! Drops the checks that earlier ones imply, and makes once, before a loop, the assumptions that can be.

use cranelift_entity::SecondaryMap;
use pit_abi::Kinds;
use pit_abi::natives::Effects;

use super::fold;
use super::knowledge::{Knowledge, Sum};
use crate::cfg;
use crate::ir::{Block, Comparison, Exit, Function, Inst, IntOp, Miss, Op, Type, Value, Values, Words};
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
}

fn has_check(inst: &Inst) -> bool {
    match inst.op {
        Op::Guard(_) | Op::Fallback(_) | Op::Assume => true,
        Op::Load { guarded, .. } | Op::View { guarded } | Op::SetElement { checked: guarded, .. } => guarded,
        Op::Element(_, miss) => miss != Miss::Never,
        _ => false,
    }
}

/// Gives whether it looked at the function.
pub(crate) fn prove(function: &mut Function, options: &Options) -> bool {
    if !options.is_enabled(Pass::Prove) || !function.placed().any(|value| has_check(&function.insts[value])) {
        return false;
    }
    let (knowledge, homes) = (Knowledge::new(function), SecondaryMap::with_capacity(function.insts.len()));
    let mut prover = Prover { function, options, knowledge, homes };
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
            self.weaken(value);
            match fold::fold(self.function, value) {
                Some(simpler) => self.function.replace(value, simpler),
                None if self.function.insts[value].op == Op::Assume && self.assume_before_loop(value) => {}
                None => self.place(value, block),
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
    }

    fn add(&mut self, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.insts.push(Inst::new(op, ty, args));
        fold::fold(self.function, value).unwrap_or_else(|| {
            self.place(value, block);
            value
        })
    }

    /// A flag that is the same here, less its parts whose outcome is known.
    fn residue(&mut self, flag: Value, depth: u32) -> Value {
        if let Some(outcome) = self.knowledge.outcome(self.function, flag)
            && self.options.allows(Pass::Prove)
        {
            return self.function.flag(outcome);
        }
        let Inst { op: op @ (Op::Not | Op::Both), args, .. } = &self.function.insts[flag] else { return flag };
        let (op, parts) = (*op, args.clone());
        let rest: Values =
            parts.iter().map(|&part| if depth == 0 { part } else { self.residue(part, depth - 1) }).collect();
        if rest == parts { flag } else { self.add(self.knowledge.block, op, Type::Flag, &rest) }
    }

    /// Takes out of an instruction the tests that cannot fail here.
    fn weaken(&mut self, value: Value) {
        let flag_index = match self.function.insts[value].op {
            Op::Guard(_) | Op::Fallback(_) | Op::Assume | Op::Select => Some(0),
            Op::SetElement { checked: true, .. } => Some(3),
            _ => None,
        };
        if let Some(index) = flag_index {
            self.function.insts[value].args[index] = self.residue(self.function.insts[value].args[index], DEPTH);
        }
        let (function, knowledge) = (&*self.function, &mut self.knowledge);
        let Inst { op, ref args, .. } = function.insts[value];
        let mut is = |kinds: Kinds| knowledge.words(function, args[0]).kinds() == kinds;
        let unchecked = match op {
            Op::Load { index, guarded: true } if is(Kinds::RECORD) => Op::Load { index, guarded: false },
            Op::View { guarded: true } if is(Kinds::ARRAY) => Op::View { guarded: false },
            Op::Element(elements, Miss::GivesNull | Miss::Calls(_))
                if knowledge.is_in_range(function, args[0], args[1]) =>
            {
                Op::Element(elements, Miss::Never)
            }
            Op::SetElement { elements, checked: true, .. }
                if function.bits(args[3]) == Some(1) && knowledge.is_in_range(function, args[0], args[1]) =>
            {
                Op::SetElement { elements, checked: false, appends: false }
            }
            _ => return,
        };
        if self.options.allows(Pass::Prove) {
            self.function.insts[value].drop_check(unchecked);
        }
    }

    /// Learns what must be so after an instruction.
    fn survive(&mut self, value: Value) {
        let inst = &self.function.insts[value];
        match inst.op {
            Op::Guard(_) | Op::Assume => self.knowledge.assume(self.function, inst.args[0], true),
            // Its fast path is only ever for numbers and texts.
            Op::Fallback(routine) if routine.operator().is_some() && inst.effects.has(Effects::PANICS) => {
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
        let preheader = cfg.dominator(header).expect("a loop is entered from somewhere");
        // Only the copy's own preheader comes before all its effects and after the fork.
        if cfg.dominator(preheader) != self.homes[fork]
            || !matches!(self.function.blocks[preheader].exit, Exit::Jump(..))
        {
            return false;
        }
        let stronger = match self.is_ready(flag, preheader) {
            true => Some(Values::from_slice(&[flag])),
            false => self
                .whole_range(flag, preheader)
                .map(|it| Values::from_slice(&[it]))
                .or_else(|| self.small_operands(flag, preheader)),
        };
        let Some(stronger) = stronger else { return false };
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
    fn whole_range(&mut self, flag: Value, preheader: Block) -> Option<Value> {
        let (Op::InRange, &[view, index]) = (self.function.insts[flag].op, &self.function.insts[flag].args[..]) else {
            return None;
        };
        if !self.is_ready(view, preheader)
            || self.knowledge.cfg.is_occasional(self.knowledge.block)
            || self.knowledge.words(self.function, index).hull().0 < 0
        {
            return None;
        }
        // A length can grow as the loop runs, so it bounds nothing beforehand.
        let is_fixed = |this: &Self, base: Value| {
            this.is_ready(base, preheader) && (this.function.insts[base].ty != Type::View || this.is_steady(preheader))
        };
        let ceilings = self.knowledge.ceilings(self.function, index);
        let Sum { mut base, offset } = ceilings.into_iter().find(|ceiling| is_fixed(self, ceiling.base))?;
        if self.function.insts[base].ty == Type::View {
            base = self.add(preheader, Op::Length, Type::Word, &[base]);
        }
        let offset = self.function.word(offset as u64);
        let greatest = self.add(preheader, Op::Int(IntOp::Add), Type::Word, &[base, offset]);
        Some(self.add(preheader, Op::InRange, Type::Flag, &[view, greatest]))
    }

    /// Whether no view's length can change in the copy that follows a preheader.
    fn is_steady(&self, preheader: Block) -> bool {
        let fork = self.knowledge.cfg.dominator(preheader).map(|block| self.function.blocks[block].exit.args()[0]);
        fork.is_some_and(|fork| self.function.insts[fork].op == Op::Fork { is_steady: true })
    }
}

/// Tells a small integer from null by its size, since x86 cannot compare with null's word in one instruction.
pub(crate) fn cheapen(function: &mut Function, _: &Options) {
    for value in function.insts.keys() {
        let Op::Is(wanted, known) = function.insts[value].op else { continue };
        let word = function.insts[value].args[0];
        let (_, high) = function.insts[word].possible_words().only(Kinds::NUMBER).hull();
        if known == Kinds::NUMBER | Kinds::NULL && high <= i32::MAX.into() {
            let limit = function.word(i32::MAX as u64);
            let (comparison, args) = if wanted == Kinds::NULL {
                (Comparison::Less, [limit, word])
            } else {
                (Comparison::LessEqual, [word, limit])
            };
            (function.insts[value].op, function.insts[value].args) =
                (Op::Compare(comparison), Values::from_slice(&args));
        }
    }
}
