//! Makes the optimistic copy of a loop.

use pit_abi::value::INTEGER_LIMIT;
use pit_abi::{Kinds, Native};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::behavior::May;
use crate::ir::{
    Block, BlockData, Comparison, Exit, Function, Inst, IntOp, Miss, Op, Routine, Type, Value, Values, Words,
};

/// Nothing leads to it yet, and its branches leave for the same blocks as the loop's.
pub(super) struct Copy {
    pub preheader: Block,
    pub blocks: FxHashMap<Block, Block>,
    /// Each value's copy, which is always in the copy of its block.
    pub values: FxHashMap<Value, Value>,
    /// The `Narrow`s that stand for guesses which are now assumed.
    pub guesses: Vec<Value>,
    pub assumptions: usize,
}

struct Copier<'pass> {
    function: &'pass mut Function,
    copy: Copy,
    /// The fork, and the parameters of the copy's header.
    state: Values,
    /// What follows a failed guess about arithmetic. A loop with no effects starts again from its beginning, so that
    /// each value can take the register of the one before it.
    arithmetic_state: Values,
}

/// A block being filled. What can go before its first effect does, so that more can be assumed.
#[derive(Default)]
struct Schedule {
    early: Vec<Value>,
    late: Vec<Value>,
    /// Something has happened that the rest of the block must follow.
    is_closed: bool,
}

impl Schedule {
    /// Whether something that needs only these values can come before the first effect.
    fn has_early(&self, values: &[Value]) -> bool {
        !self.is_closed && !values.iter().any(|value| self.late.contains(value))
    }

    fn add(&mut self, function: &Function, value: Value) {
        let inst = &function.insts[value];
        let overtakes = |&late: &Value| function.may_swap(&function.insts[late], inst);
        let is_ready = self.has_early(&inst.operands().collect::<Values>());
        if is_ready && !inst.behavior().is_irrevocable() && self.late.iter().all(overtakes) {
            return self.early.push(value);
        }
        // Later claims may rest on its not stopping.
        self.is_closed |= inst.behavior().may(May::STOP);
        self.late.push(value);
    }
}

/// The blocks are in order, with the header first.
pub(super) fn copy(function: &mut Function, blocks: &[Block], fork: Value) -> Copy {
    let preheader = function.blocks.push(BlockData::default());
    let (values, guesses) = Default::default();
    let mut copy = Copy { preheader, blocks: FxHashMap::default(), values, guesses, assumptions: 0 };
    for &block in blocks {
        let new = function.blocks.push(function.blocks[block].as_often());
        for param in function.blocks[block].params.clone() {
            copy.values.insert(param, function.add_parameter(new, function.insts[param].as_parameter()));
        }
        copy.blocks.insert(block, new);
    }
    let header = copy.blocks[&blocks[0]];
    function.blocks[preheader].exit = Exit::Jump(header, function.insts[fork].args.clone());
    let with_fork = |values: &[Value]| [fork].into_iter().chain(values.iter().copied()).collect::<Values>();
    let state = with_fork(&function.blocks[header].params);
    let mut insts = blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    let has_effects = insts.any(|&value| function.insts[value].behavior().is_irrevocable());
    let arithmetic_state = if has_effects { state.clone() } else { with_fork(&function.insts[fork].args) };
    let mut copier = Copier { function, copy, state, arithmetic_state };
    let mut follows_effect = FxHashSet::<Block>::default();
    for &block in blocks {
        if copier.block(block, follows_effect.contains(&block)) {
            follows_effect.extend(copier.function.blocks[block].exit.successors());
        }
    }
    copier.assume_integer_parameters(blocks);
    copier.copy
}

impl Copier<'_> {
    fn translate(&self, value: Value) -> Value {
        *self.copy.values.get(&value).unwrap_or(&value)
    }

    /// Gives whether an effect may have happened by its end.
    fn block(&mut self, old: Block, follows_effect: bool) -> bool {
        let BlockData { insts, mut exit, is_cold, expectations, .. } = self.function.blocks[old].clone();
        let mut schedule = Schedule { is_closed: follows_effect || is_cold, ..Schedule::default() };
        for value in insts {
            let mut inst = self.function.insts[value].clone();
            inst.map_operands(|operand| self.translate(operand));
            let inst = self.assume_checks(inst, &mut schedule);
            let copy = self.function.derive(value, inst);
            if self.function.insts[copy].op == Op::Narrow && self.function.insts[value].op != Op::Narrow {
                self.copy.guesses.push(copy);
            }
            schedule.add(self.function, copy);
            self.copy.values.insert(value, copy);
        }
        exit.args_mut().iter_mut().for_each(|arg| *arg = self.translate(*arg));
        exit.successors_mut().iter_mut().for_each(|target| *target = *self.copy.blocks.get(target).unwrap_or(target));
        let has_effect = schedule.late.iter().any(|&value| self.function.insts[value].behavior().is_irrevocable());
        let (new, values) = (self.copy.blocks[&old], &self.copy.values);
        let data = &mut self.function.blocks[new];
        (data.insts, data.exit, data.expectations) = ([schedule.early, schedule.late].concat(), exit, expectations);
        self.function.map_expectations(new, |_, leaf| Some(*values.get(&leaf).unwrap_or(&leaf)));
        follows_effect || has_effect
    }

    /// Assumes that an instruction's checks pass, if that can be done before any effect. Gives what is left of it.
    fn assume_checks(&mut self, mut inst: Inst, schedule: &mut Schedule) -> Inst {
        let args = inst.args.clone();
        match inst.op {
            Op::Guard(_) if schedule.has_early(&args[..1]) => {
                self.assume(args[0], &inst, &mut schedule.early);
                return Inst::reached();
            }
            Op::Fallback(routine) | Op::NumericFallback(routine) if schedule.has_early(&args[..1]) => {
                self.assume(args[0], &inst, &mut schedule.early);
                let proof = self.function.append(&mut schedule.early, Inst::reached()).into();
                let guess = Inst { proof, ..Inst::new(Op::Narrow, inst.ty, &args[1..2]) };
                // The flag of a guess that has been speculated means nothing.
                let is_integer = inst.ty.is_word() && routine != Routine::Native(Native::Character);
                return match is_integer && inst.kinds != Inst::UNKNOWN_KINDS {
                    true => Inst { kinds: Kinds::NUMBER, words: Words::INTEGERS, ..guess },
                    false => guess,
                };
            }
            Op::Finite { native, needed } if !schedule.is_closed && schedule.late.is_empty() => {
                inst.op = Op::AssumeFinite { native, needed };
                inst.args.extend(self.arithmetic_state.iter().copied());
                self.copy.assumptions += 1;
            }
            // A key that a record may have is no sign of an index.
            Op::Element(_, Miss::Calls(containers)) if containers.meets(Kinds::RECORD) => {}
            Op::Element(_, Miss::GivesNull | Miss::Calls(_)) if schedule.has_early(&args) => {
                let proof = self.assume_in_range(&inst, &mut schedule.early);
                inst.drop_check(proof);
            }
            Op::CheckedSetElement { .. } if schedule.has_early(&[args[0], args[1], args[3]]) => {
                let proof = self.assume_in_range(&inst, &mut schedule.early);
                self.assume(args[3], &inst, &mut schedule.early);
                inst.drop_check(proof);
            }
            _ => {}
        }
        inst
    }

    /// Gives the proof.
    fn assume_in_range(&mut self, access: &Inst, insts: &mut Vec<Value>) -> Value {
        let is_in_range = self.add(Op::InRange, Type::Flag, &access.args[..2], insts);
        self.assume(is_in_range, access, insts);
        insts[insts.len() - 1]
    }

    fn add(&mut self, op: Op, ty: Type, args: &[Value], insts: &mut Vec<Value>) -> Value {
        self.function.append(insts, Inst::new(op, ty, args))
    }

    /// The parts of a conjunction are assumed apart, since some may not change in the loop.
    fn assume(&mut self, flag: Value, origin: &Inst, insts: &mut Vec<Value>) {
        match self.function.insts[flag].op {
            // Of a flag from outside, only the flag itself is sure to reach this loop, if an earlier one is copied too.
            Op::Both if self.copy.values.values().any(|&copy| copy == flag) => {
                self.function.insts[flag].args.clone().into_iter().for_each(|it| self.assume(it, origin, insts))
            }
            Op::Constant(1) => {}
            _ => {
                let operator = origin.op.fallback().and_then(Routine::operator);
                let is_arithmetic = matches!(operator, Some(Native::Add | Native::Subtract | Native::Multiply));
                let state = if is_arithmetic { &self.arithmetic_state } else { &self.state };
                self.function.append(insts, Inst { source: origin.source, ..Inst::assumption(flag, state) });
                self.copy.assumptions += 1;
            }
        }
    }

    /// A parameter that the copy only ever gives integers is one, if it starts as one.
    fn assume_integer_parameters(&mut self, blocks: &[Block]) {
        let function = &*self.function;
        let jumps = blocks.iter().filter_map(|block| match &function.blocks[self.copy.blocks[block]].exit {
            Exit::Jump(target, args) => Some(function.blocks[*target].params.iter().copied().zip(args.iter().copied())),
            _ => None,
        });
        let flows: Vec<(Value, Value)> = jumps.flatten().collect();
        let starts: Vec<(Value, Value)> =
            self.state[1..].iter().copied().zip(function.insts[self.state[0]].args.iter().copied()).collect();
        let may_be_integer = |value: Value| {
            function.insts[value].ty.is_word() && function.insts[value].possible_words().kinds().meets(Kinds::NUMBER)
        };
        let mut params: Vec<Value> = flows.iter().map(|&(param, _)| param).filter(|&it| may_be_integer(it)).collect();
        params.retain(|param| starts.iter().all(|(other, start)| other != param || may_be_integer(*start)));
        let is_integer = |params: &[Value], arg: Value| {
            let inst = &function.insts[arg];
            let is_present = inst.is_total && matches!(inst.op, Op::Element(_, Miss::Never));
            let words = inst.possible_words().only(if is_present { inst.kinds - Kinds::NULL } else { inst.kinds });
            params.contains(&arg) || words.are_integers()
        };
        while let Some(&(param, _)) =
            flows.iter().find(|&&(param, arg)| params.contains(&param) && !is_integer(&params, arg))
        {
            params.retain(|&other| other != param);
        }

        let mut insts = Vec::new();
        self.state = self.state[..1].iter().copied().chain(starts.iter().map(|&(_, start)| start)).collect();
        let (low, count) = (self.function.word(-INTEGER_LIMIT as u64), self.function.word(2 * INTEGER_LIMIT as u64));
        let counted = self.copy.assumptions;
        for (param, start) in starts.into_iter().filter(|(param, _)| params.contains(param)) {
            if !self.function.insts[param].possible_words().are_integers() {
                let distance = self.add(Op::Int(IntOp::Subtract), Type::Word, &[start, low], &mut insts);
                let fits = self.add(Op::Compare(Comparison::Below), Type::Flag, &[distance, count], &mut insts);
                self.assume(fits, &self.function.insts[fits].clone(), &mut insts);
            }
        }
        self.copy.assumptions = counted;
        self.function.blocks[self.copy.preheader].insts = insts;
        let (least, most) = Words::INTEGERS.hull();
        for param in params {
            let inst = &mut self.function.insts[param];
            (inst.words, inst.kinds) = (inst.possible_words().within(least, most), Kinds::NUMBER);
        }
    }
}
