//! Lets a chain of float arithmetic share one test for null.
//!
//! Infinity and NaN spread through sums and products, so a finite result vouches for all that went into it. Each check
//! waits until something could show that it has not been made. If the shared test then fails, the runtime replays the
//! chain from its inputs, and panics at the check that comes first in the source; if none fails, the program goes on.

use cranelift_entity::EntityRef;
use pit_abi::Native;
use pit_abi::helpers::{Action, STEP_LIMIT, Step};
use pit_abi::natives::Effects;
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_speculable;
use crate::ir::{FloatOp, FrameId, Function, Inst, Op, Symbol, Type, Value, Values};
use crate::regions::Regions;
use crate::{Options, Pass};

/// The inputs stay live until the test, so a chain ends before they would crowd the registers.
const INPUT_LIMIT: usize = 10;
/// Stands for an operand that is known to be a number. The runtime reads zero there.
const SOME_NUMBER: u8 = STEP_LIMIT as u8 - 1;
/// The most steps that one instruction adds: two inputs and itself.
const STEPS_PER_INSTRUCTION: usize = 3;

#[derive(Default)]
struct Chain {
    /// The checks that wait, in order.
    checks: Vec<Value>,
    /// The arithmetic since the first of them.
    derived: FxHashSet<Value>,
    /// What the checks and the arithmetic take from before.
    inputs: FxHashSet<Value>,
    /// The stores of floats that wait for the checks, and the regions that they will write.
    stores: Vec<Value>,
    stored: Regions,
}

/// What redoes the operation, if it passes on what is not finite; and how many of its operands it does that for.
fn spreading(op: Op) -> Option<(Action, usize)> {
    Some(match op {
        Op::Float(FloatOp::Add) => (Action::Add, 2),
        Op::Float(FloatOp::Subtract) => (Action::Subtract, 2),
        Op::Float(FloatOp::Multiply) => (Action::Multiply, 2),
        // Dividing by infinity gives zero.
        Op::Float(FloatOp::Divide) => (Action::Divide, 1),
        Op::Float(FloatOp::Negate) => (Action::Negate, 1),
        Op::Float(FloatOp::Abs) => (Action::Abs, 1),
        Op::Float(FloatOp::Sqrt) => (Action::Sqrt, 1),
        _ => return None,
    })
}

/// Whether an instruction can run while checks wait: it shows nothing, and takes no float on trust.
fn can_overtake(function: &Function, inst: &Inst) -> bool {
    let takes_float = inst.args.iter().any(|&arg| function.insts[arg].ty == Type::Float);
    inst.op == Op::Length || !takes_float && !matches!(inst.op, Op::Fallback(_)) && is_speculable(function, inst)
}

pub(crate) fn chain(function: &mut Function, options: &Options) {
    for block in function.order.clone() {
        let (mut chain, mut insts) = (Chain::default(), Vec::new());
        for value in std::mem::take(&mut function.blocks[block].insts) {
            let inst = function.insts[value].clone();
            let (is_check, spreads) = (matches!(inst.op, Op::Finite { .. }), spreading(inst.op).is_some());
            let is_store = matches!(inst.op, Op::Store { .. }) && function.insts[inst.args[1]].ty == Type::Float;
            if !chain.checks.is_empty() {
                let can_wait = match is_check || spreads {
                    true => !chain.is_full(),
                    false => is_store || can_overtake(function, &inst) && !chain.stored.contains(inst.reads),
                };
                if !can_wait || !options.allows(Pass::Chain) {
                    std::mem::take(&mut chain).test(function, &mut insts);
                } else if is_store {
                    chain.stores.push(value);
                    chain.stored |= inst.writes;
                    continue;
                }
            }
            if is_check || spreads && !chain.checks.is_empty() {
                let is_input = |&arg: &Value| !chain.derived.contains(&arg);
                chain.inputs.extend(inst.args.iter().copied().filter(is_input).collect::<Values>());
                if is_check {
                    chain.checks.push(value);
                    continue;
                }
                chain.derived.insert(value);
            }
            insts.push(value);
        }
        if !chain.checks.is_empty() {
            chain.test(function, &mut insts);
        }
        function.blocks[block].insts = insts;
    }
}

/// A check's native, and each operand that may be null.
fn operands(function: &Function, check: Value) -> (Native, [Option<Value>; 2]) {
    let Op::Finite { native, needed } = function.insts[check].op else { unreachable!("only checks wait") };
    (native, [0, 1].map(|index| needed[index].then_some(function.insts[check].args[index])))
}

impl Chain {
    fn is_full(&self) -> bool {
        let steps = self.checks.len() + self.derived.len() + self.inputs.len();
        self.inputs.len() >= INPUT_LIMIT || steps + STEPS_PER_INSTRUCTION >= SOME_NUMBER.into()
    }

    /// Appends the shared test, and then the stores.
    fn test(self, function: &mut Function, insts: &mut Vec<Value>) {
        let mut tested = self.witnesses(function, insts).into_iter();
        let first = tested.next().expect("a check has an operand to test");
        let sum = tested.fold(first, |sum, witness| {
            insts.push(function.insts.push(Inst::new(Op::Float(FloatOp::Add), Type::Float, &[sum, witness])));
            insts[insts.len() - 1]
        });

        let mut replay = Replay { steps: Vec::new(), indexes: FxHashMap::default(), args: Values::from_slice(&[sum]) };
        let first_frame = FrameId::new(function.frames.len());
        for &check in &self.checks {
            let (native, operands) = operands(function, check);
            let operands =
                operands.map(|operand| operand.map_or(SOME_NUMBER, |operand| replay.step(function, &self, operand)));
            replay.steps.push(Step { action: Action::Check, operands, native: native as u8 });
            function.frames.push(function.frames[function.insts[check].frame.expect("a check can panic")]);
        }
        replay.steps.push(Step { action: Action::End, operands: [0; 2], native: 0 });
        let op =
            Op::Replay { steps: function.symbols.push(Symbol::Steps(replay.steps)), checks: self.checks.len() as u8 };
        let inst =
            Inst { effects: Effects::PANICS, frame: first_frame.into(), ..Inst::new(op, Type::Unit, &replay.args) };
        insts.push(function.insts.push(Inst { source: function.insts[self.checks[0]].source, ..inst }));
        insts.extend(self.stores);
    }

    /// A few values that are all finite only if every checked one is.
    fn witnesses(&self, function: &Function, insts: &[Value]) -> Values {
        let checked: Vec<Value> =
            self.checks.iter().rev().flat_map(|&check| operands(function, check).1).flatten().collect();
        let mut unvouched: FxHashSet<Value> = checked.iter().copied().collect();
        let mut witnesses = Values::new();
        // Later results vouch for more. But programs divide by zero and test for null, which must not be slow.
        let is_eligible = |value: &&Value| {
            let may_give_null = matches!(function.insts[**value].op, Op::Float(FloatOp::Divide | FloatOp::Sqrt));
            !may_give_null || checked.contains(value)
        };
        let results = insts.iter().rev().filter(|value| self.derived.contains(value)).take(self.derived.len());
        for &candidate in results.filter(is_eligible).chain(&checked) {
            let (mut vouched, mut index) = (vec![candidate], 0);
            while let Some(&value) = vouched.get(index) {
                index += 1;
                let count = spreading(function.insts[value].op)
                    .filter(|_| self.derived.contains(&value))
                    .map_or(0, |(_, count)| count);
                let fresh: Values =
                    function.insts[value].args[..count].iter().copied().filter(|arg| !vouched.contains(arg)).collect();
                vouched.extend(fresh);
            }
            if unvouched.contains(&candidate) || vouched.iter().filter(|value| unvouched.contains(value)).count() > 1 {
                vouched.iter().for_each(|value| _ = unvouched.remove(value));
                witnesses.push(candidate);
            }
        }
        witnesses
    }
}

struct Replay {
    steps: Vec<Step>,
    indexes: FxHashMap<Value, u8>,
    args: Values,
}

impl Replay {
    /// The index of the step that gives a value.
    fn step(&mut self, function: &Function, chain: &Chain, value: Value) -> u8 {
        if let Some(&index) = self.indexes.get(&value) {
            return index;
        }
        let inst = &function.insts[value];
        let (action, operands) = match spreading(inst.op).filter(|_| chain.derived.contains(&value)) {
            Some((action, _)) => {
                (action, [inst.args[0], inst.args[inst.args.len() - 1]].map(|arg| self.step(function, chain, arg)))
            }
            None => {
                self.args.push(value);
                (Action::Input, [0; 2])
            }
        };
        self.indexes.insert(value, self.steps.len() as u8);
        self.steps.push(Step { action, operands, native: 0 });
        self.steps.len() as u8 - 1
    }
}
