//! Lets a chain of float arithmetic share one test for null.
//!
//! Infinity and NaN spread through sums and products, so a finite result vouches for all that went into it. Each check
//! waits until something could show that it has not been made. If the shared test then fails, the runtime replays the
//! chain from its inputs, and panics at the check that comes first in the source; if none fails, the program goes on.
//! A loop's optimistic copy needs no replay, since the original loop makes the checks.

mod replay;

use pit_abi::Native;
use pit_abi::helpers::Action;
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_speculable;
use crate::ir::{Block, Comparison, Exit, FloatOp, Function, Inst, Miss, Op, Type, Value, Values};
use crate::regions::Regions;
use crate::{Options, Pass};
use replay::SOME_NUMBER;

/// The inputs stay live until the test, so a chain ends before they would crowd the registers.
const INPUT_LIMIT: usize = 10;
/// The most steps that one instruction adds: two inputs and itself.
const STEPS_PER_INSTRUCTION: usize = 3;

#[derive(Clone, Default)]
struct Chain {
    /// The checks that wait, in order.
    checks: Vec<Value>,
    /// The arithmetic since the first of them.
    derived: Vec<Value>,
    /// What the checks and the arithmetic take from before.
    inputs: FxHashSet<Value>,
    /// The stores of floats that wait for the checks, and the regions that they will write.
    stores: Vec<Value>,
    stored: Regions,
    /// The fork and the state of the first check, if it has them. No effect has happened since.
    state: Values,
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
    matches!(inst.op, Op::Length | Op::Element(_, Miss::Never))
        || !takes_float && !matches!(inst.op, Op::Fallback(_)) && is_speculable(function, inst)
}

pub(crate) fn chain(function: &mut Function, options: &Options) {
    let mut inherited = FxHashMap::<Block, Chain>::default();
    for block in function.order.clone() {
        let has_check = |&value: &Value| matches!(function.insts[value].op, Op::Finite { .. });
        let Some(mut chain) =
            inherited.remove(&block).or(function.blocks[block].insts.iter().any(has_check).then(Chain::default))
        else {
            continue;
        };
        let (mut insts, mut is_unbroken) = (Vec::new(), chain.checks.is_empty());
        for value in std::mem::take(&mut function.blocks[block].insts) {
            if !(chain.checks.is_empty() || options.allows(Pass::Chain) && chain.can_wait(function, value, &mut insts))
            {
                std::mem::take(&mut chain).test(function, &mut insts);
                is_unbroken = false;
            }
            chain.add(function, value, &mut insts);
        }
        match function.blocks[block].exit {
            _ if chain.checks.is_empty() => {}
            Exit::Branch(_, targets)
                if !chain.state.is_empty() && chain.stores.is_empty() && options.allows(Pass::Chain) =>
            {
                let is_skipped = |target| is_unbroken && chain.is_carried(function, block, &insts, target);
                inherited.extend(
                    targets.into_iter().filter(|&target| !is_skipped(target)).map(|target| (target, chain.clone())),
                );
            }
            _ => chain.test(function, &mut insts),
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
        self.inputs.len() >= INPUT_LIMIT && self.state.is_empty() || steps + STEPS_PER_INSTRUCTION >= SOME_NUMBER.into()
    }

    /// Whether the checks can wait until after an instruction. It may append assumptions to make that so.
    fn can_wait(&self, function: &mut Function, value: Value, insts: &mut Vec<Value>) -> bool {
        let inst = function.insts[value].clone();
        match inst.op {
            op if matches!(op, Op::Finite { .. }) || spreading(op).is_some() => !self.is_full(),
            Op::Store { .. } => function.insts[inst.args[1]].ty == Type::Float,
            Op::Assume => inst.args[1..] == self.state[..],
            _ if !can_overtake(function, &inst) => false,
            _ if !self.stored.contains(inst.reads) => true,
            Op::Load { index, .. } if !self.state.is_empty() => {
                let stores = self.stores.iter().map(|&store| &function.insts[store]);
                let objects: Values =
                    stores.filter(|store| store.op == Op::Store { index }).map(|store| store.args[0]).collect();
                let may_differ = !objects.contains(&inst.args[0]);
                objects
                    .into_iter()
                    .filter(|_| may_differ)
                    .for_each(|other| self.assume_distinct(function, [inst.args[0], other], insts));
                may_differ
            }
            _ => false,
        }
    }

    fn assume_distinct(&self, function: &mut Function, objects: [Value; 2], insts: &mut Vec<Value>) {
        let comparison = Inst::new(Op::Compare(Comparison::Equal), Type::Flag, &objects);
        let is_made = |&value: &Value| {
            let Inst { op, args, source, .. } = &function.insts[value];
            (*op, args, *source) == (comparison.op, &comparison.args, None)
        };
        if !insts.iter().any(is_made) {
            let same = function.append(insts, comparison);
            let distinct = function.append(insts, Inst::new(Op::Not, Type::Flag, &[same]));
            function.append(insts, Inst::assumption(distinct, &self.state));
        }
    }

    fn add(&mut self, function: &Function, value: Value, insts: &mut Vec<Value>) {
        let (inst, is_waiting) = (&function.insts[value], !self.checks.is_empty());
        let is_check = matches!(inst.op, Op::Finite { .. });
        if is_check || is_waiting && spreading(inst.op).is_some() {
            self.inputs.extend(inst.args.iter().take(2).filter(|arg| !self.derived.contains(arg)));
        }
        match inst.op {
            Op::Finite { .. } => {
                if !is_waiting {
                    self.state = inst.args[2..].into();
                }
                self.checks.push(value);
            }
            Op::Store { .. } if is_waiting => {
                self.stores.push(value);
                self.stored |= inst.writes;
            }
            op => {
                self.derived.extend((is_waiting && spreading(op).is_some()).then_some(value));
                insts.push(value);
            }
        }
    }

    /// Whether a way back to a loop's only block needs no test: it hands the witnesses to the next iteration, whose
    /// own witnesses vouch for them, and any failure starts the whole loop again.
    fn is_carried(&self, function: &Function, block: Block, insts: &[Value], target: Block) -> bool {
        let (way_back, params) = (&function.blocks[target], &function.blocks[block].params);
        let is_from_start = |state: &[Value]| state[1..] == function.insts[state[0]].args[..];
        let is_harmless = |&value: &Value| match &function.insts[value] {
            Inst { op: Op::Assume, args, .. } => is_from_start(&args[1..]),
            inst => spreading(inst.op).is_some() || can_overtake(function, inst),
        };
        let Exit::Jump(header, args) = &way_back.exit else { return false };
        if *header != block
            || !way_back.insts.is_empty()
            || !is_from_start(&self.state)
            || !insts.iter().all(is_harmless)
        {
            return false;
        }
        let witnesses = self.witnesses(function);
        let vouched: Vec<Value> = witnesses.iter().flat_map(|&witness| self.vouched_by(function, witness)).collect();
        witnesses
            .iter()
            .all(|witness| args.iter().zip(params).any(|(arg, param)| arg == witness && vouched.contains(param)))
    }

    /// Appends the shared test, and then the stores.
    fn test(self, function: &mut Function, insts: &mut Vec<Value>) {
        let witnesses = self.witnesses(function);
        // A running sum, from the earliest, keeps pace with the arithmetic and copies only one register.
        let add = |sum, next| function.append(insts, Inst::new(Op::Float(FloatOp::Add), Type::Float, &[sum, next]));
        let sum = witnesses.into_iter().rev().reduce(add).expect("a check has an operand to test");
        let inst = match &self.state[..] {
            [] => replay::replay(function, &self, sum),
            state => Inst::assumption(function.append(insts, Inst::new(Op::IsFinite, Type::Flag, &[sum])), state),
        };
        function.append(insts, Inst { source: function.insts[self.checks[0]].source, ..inst });
        insts.extend(self.stores);
    }

    /// A few values that are all finite only if every checked one is.
    fn witnesses(&self, function: &Function) -> Values {
        let checked: Vec<Value> =
            self.checks.iter().rev().flat_map(|&check| operands(function, check).1).flatten().collect();
        let mut unvouched: FxHashSet<Value> = checked.iter().copied().collect();
        let mut witnesses = Values::new();
        // Later results vouch for more. But programs divide by zero and test for null, which must not be slow.
        let is_eligible = |value: &&Value| {
            let may_give_null = matches!(function.insts[**value].op, Op::Float(FloatOp::Divide | FloatOp::Sqrt));
            !may_give_null || checked.contains(value)
        };
        let results = self.derived.iter().rev();
        for &candidate in results.filter(is_eligible).chain(&checked) {
            let vouched = self.vouched_by(function, candidate);
            if unvouched.contains(&candidate) || vouched.iter().filter(|value| unvouched.contains(value)).count() > 1 {
                vouched.iter().for_each(|value| _ = unvouched.remove(value));
                witnesses.push(candidate);
            }
        }
        witnesses
    }

    /// The values that are finite if this one is.
    fn vouched_by(&self, function: &Function, candidate: Value) -> Vec<Value> {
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
        vouched
    }
}
