//! Makes the optimistic copy of a loop.

use pit_abi::natives::Effects;
use pit_abi::value::INTEGER_LIMIT;
use pit_abi::{Kinds, Native};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Block, BlockData, Comparison, Exit, Function, Inst, IntOp, Miss, Op, Routine, Type, Value, Values, Words,
};
use crate::regions::Regions;

/// Nothing leads to it yet, and its branches leave for the same blocks as the loop's.
pub(super) struct Copy {
    pub preheader: Block,
    pub blocks: FxHashMap<Block, Block>,
    pub values: FxHashMap<Value, Value>,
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
    /// The results of guesses about integers that are now assumed.
    integers: FxHashSet<Value>,
}

/// A block being filled. What can go before its first effect does, so that more can be assumed.
#[derive(Default)]
struct Schedule {
    early: Vec<Value>,
    late: Vec<Value>,
    late_writes: Regions,
    /// Something has happened that the rest of the block must follow.
    is_closed: bool,
}

/// Whether starting the iteration again would repeat something that shows.
fn is_irrevocable(inst: &Inst) -> bool {
    inst.effects.has(Effects::WRITES) || inst.always_calls() && inst.is_required()
}

/// The blocks are in order, with the header first.
pub(super) fn copy(function: &mut Function, blocks: &[Block], fork: Value) -> Copy {
    let preheader = function.blocks.push(BlockData::default());
    let mut copy = Copy { preheader, blocks: FxHashMap::default(), values: FxHashMap::default(), assumptions: 0 };
    for &block in blocks {
        let BlockData { params, is_cold, .. } = function.blocks[block].clone();
        let new = function.blocks.push(BlockData { is_cold, ..BlockData::default() });
        for param in params {
            let Inst { ty, kinds, words, .. } = function.insts[param];
            copy.values.insert(param, function.add_parameter(new, ty, kinds, words));
        }
        copy.blocks.insert(block, new);
    }
    let header = copy.blocks[&blocks[0]];
    function.blocks[preheader].exit = Exit::Jump(header, function.insts[fork].args.clone());
    let with_fork = |values: &[Value]| [fork].into_iter().chain(values.iter().copied()).collect::<Values>();
    let state = with_fork(&function.blocks[header].params);
    let mut insts = blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    let has_effects = insts.any(|&value| is_irrevocable(&function.insts[value]));
    let arithmetic_state = if has_effects { state.clone() } else { with_fork(&function.insts[fork].args) };
    let mut copier = Copier { function, copy, state, arithmetic_state, integers: FxHashSet::default() };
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
    fn translate(&self, args: &mut [Value]) {
        args.iter_mut().for_each(|arg| *arg = *self.copy.values.get(arg).unwrap_or(arg));
    }

    /// Gives whether an effect may have happened by its end.
    fn block(&mut self, old: Block, follows_effect: bool) -> bool {
        let BlockData { insts, mut exit, is_cold, .. } = self.function.blocks[old].clone();
        let mut schedule = Schedule { is_closed: follows_effect || is_cold, ..Schedule::default() };
        for value in insts {
            let mut inst = self.function.insts[value].clone();
            self.translate(&mut inst.args);
            let result = self.instruction(inst, &mut schedule);
            self.copy.values.insert(value, result);
        }
        self.translate(exit.args_mut());
        exit.successors_mut().iter_mut().for_each(|target| *target = *self.copy.blocks.get(target).unwrap_or(target));
        let has_effect = schedule.late.iter().any(|&value| is_irrevocable(&self.function.insts[value]));
        let new = &mut self.function.blocks[self.copy.blocks[&old]];
        (new.insts, new.exit) = ([schedule.early, schedule.late].concat(), exit);
        follows_effect || has_effect
    }

    fn instruction(&mut self, mut inst: Inst, schedule: &mut Schedule) -> Value {
        let is_early = |schedule: &Schedule, args: &[Value]| {
            !schedule.is_closed && !args.iter().any(|arg| schedule.late.contains(arg))
        };
        let args = inst.args.clone();
        match inst.op {
            Op::Guard(_) if is_early(schedule, &args[..1]) => {
                self.assume(args[0], &inst, &mut schedule.early);
                return args[0];
            }
            Op::Fallback(routine) if is_early(schedule, &args[..1]) => {
                self.assume(args[0], &inst, &mut schedule.early);
                if inst.ty.is_word() && routine != Routine::Native(Native::Character) {
                    self.integers.insert(args[1]);
                }
                return args[1];
            }
            Op::Finite { .. } if is_early(schedule, &args) && schedule.late.is_empty() => {
                inst.args.extend(self.arithmetic_state.iter().copied());
                self.copy.assumptions += 1;
            }
            Op::Element(elements, Miss::GivesNull | Miss::Calls(_))
                if is_early(schedule, &args) && !inst.effects.has(Effects::OBSERVES) =>
            {
                let is_in_range = self.add(Op::InRange, Type::Flag, &args, &mut schedule.early);
                self.assume(is_in_range, &inst, &mut schedule.early);
                inst.drop_check(Op::Element(elements, Miss::Never));
            }
            Op::SetElement { elements, checked: true, .. } if is_early(schedule, &[args[0], args[1], args[3]]) => {
                let is_in_range = self.add(Op::InRange, Type::Flag, &args[..2], &mut schedule.early);
                [is_in_range, args[3]].into_iter().for_each(|flag| self.assume(flag, &inst, &mut schedule.early));
                inst.drop_check(Op::SetElement { elements, checked: false, appends: false });
            }
            _ => {}
        }
        // A routine may read any region, and a view's length is in none.
        let has_known_reads = !inst.always_calls() && inst.op != Op::Length;
        let can_overtake =
            inst.effects == Effects::NONE && has_known_reads && !schedule.late_writes.contains(inst.reads);
        let is_early =
            is_early(schedule, &args) && !is_irrevocable(&inst) && (schedule.late.is_empty() || can_overtake);
        if !is_early {
            // Later facts may rest on its not panicking.
            schedule.is_closed |= inst.effects.has(Effects::PANICS);
            schedule.late_writes |= inst.writes;
        }
        let value = self.function.insts.push(inst);
        if is_early { &mut schedule.early } else { &mut schedule.late }.push(value);
        value
    }

    fn add(&mut self, op: Op, ty: Type, args: &[Value], insts: &mut Vec<Value>) -> Value {
        self.function.append(insts, Inst::new(op, ty, args))
    }

    /// The parts of a conjunction are assumed apart, since some may not change in the loop.
    fn assume(&mut self, flag: Value, origin: &Inst, insts: &mut Vec<Value>) {
        match self.function.insts[flag].op {
            Op::Both => {
                self.function.insts[flag].args.clone().into_iter().for_each(|it| self.assume(it, origin, insts))
            }
            Op::Constant(1) => {}
            _ => {
                let operator = if let Op::Fallback(routine) = origin.op { routine.operator() } else { None };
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
            params.contains(&arg) || self.integers.contains(&arg) || words.are_integers()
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
