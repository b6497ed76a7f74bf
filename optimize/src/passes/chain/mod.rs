//! Lets a chain of float arithmetic share one test for null.
//!
//! ```text
//! finite.multiply.left v0, v1 at 0           v2: float = float.multiply v0, v1
//! v2: float = float.multiply v0, v1    =>    v3: float = float.add v2, v1
//! finite.add.left v2, v1 at 1                replay.symbol0.2 v3, v0, v1 at 2
//! v3: float = float.add v2, v1
//! ```
//!
//! Infinity and NaN spread through sums and products, so a finite result vouches for all that went into it. A check waits
//! for as long as [`Function::may_swap`] lets what follows go first, so never past a store or another panic. If the shared
//! test then fails, the runtime replays the chain from its inputs, and panics at the check that comes first in the source;
//! if none fails, the program goes on. A loop's optimistic copy needs no replay, since the original loop makes the checks.
//! There a check may also wait past a branch, but never past a jump, so no loop goes round with one untested.
//!
//! Even when it is turned off, this pass gives each check its final form.

mod replay;

use pit_abi::Native;
use pit_abi::helpers::Action;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Exit, FloatOp, Function, Inst, Op, Type, Value, Values};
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
    /// The proofs that rest on the checks, and so wait with them.
    proofs: Vec<Value>,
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

pub(crate) fn chain(function: &mut Function, options: &Options) {
    let mut inherited = FxHashMap::<Block, Chain>::default();
    for block in function.order.clone() {
        let has_check = |&value: &Value| function.insts[value].op.float_check().is_some();
        let Some(mut chain) =
            inherited.remove(&block).or(function.blocks[block].insts.iter().any(has_check).then(Chain::default))
        else {
            continue;
        };
        let is_own = chain.checks.is_empty();
        let mut insts = Vec::new();
        for value in std::mem::take(&mut function.blocks[block].insts) {
            let can_wait = || chain.can_wait(function, value, is_own) && options.allows(Pass::Chain);
            if !chain.checks.is_empty() && !can_wait() {
                std::mem::take(&mut chain).test(function, block, &mut insts);
            }
            chain.add(function, value, &mut insts);
        }
        match function.blocks[block].exit {
            _ if chain.checks.is_empty() => {}
            Exit::Branch(_, targets) if !chain.state.is_empty() && options.allows(Pass::Chain) => {
                // They hold only once the test is made. No proof is used outside its block.
                let expectations = std::mem::take(&mut function.blocks[block].expectations);
                chain.proofs.clear();
                for target in targets {
                    function.blocks[target].expectations.extend(expectations.iter().cloned());
                    inherited.insert(target, chain.clone());
                }
            }
            _ => chain.test(function, block, &mut insts),
        }
        function.blocks[block].insts = insts;
    }
}

/// Whether an instruction can run while a check waits. An unchecked read is trusted only if `is_after_branches`: no branch
/// has been taken since the check, on which the range of its index could rest.
fn can_overtake(function: &Function, check: Value, value: Value, is_after_branches: bool) -> bool {
    let inst = &function.insts[value];
    // Whatever else takes a float or a guess would mostly be slow for what is not finite.
    let is_plain = !inst.args.iter().any(|&arg| function.insts[arg].ty == Type::Float) && inst.op.fallback().is_none();
    (is_plain || spreading(inst.op).is_some())
        && function.may_swap(&function.insts[check], inst)
        && (is_after_branches || function.may_speculate(inst))
}

/// A check's native, and each operand that may be null.
fn operands(function: &Function, check: Value) -> (Native, [Option<Value>; 2]) {
    let (native, needed) = function.insts[check].op.float_check().expect("only checks wait");
    (native, [0, 1].map(|index| needed[index].then_some(function.insts[check].args[index])))
}

impl Chain {
    fn is_full(&self) -> bool {
        let steps = self.checks.len() + self.derived.len() + self.inputs.len();
        self.inputs.len() >= INPUT_LIMIT && self.state.is_empty() || steps + STEPS_PER_INSTRUCTION >= SOME_NUMBER.into()
    }

    /// Whether the checks can wait until after an instruction.
    fn can_wait(&self, function: &Function, value: Value, is_after_branches: bool) -> bool {
        let inst = &function.insts[value];
        match inst.op {
            Op::Finite { .. } | Op::AssumeFinite { .. } => !self.is_full(),
            Op::Reached => true,
            Op::Assume => inst.args[1..] == self.state[..],
            op if spreading(op).is_some() && self.is_full() => false,
            _ => can_overtake(function, self.checks[0], value, is_after_branches),
        }
    }

    fn add(&mut self, function: &mut Function, value: Value, insts: &mut Vec<Value>) {
        let (inst, is_waiting) = (&function.insts[value], !self.checks.is_empty());
        let (is_check, is_derived) = (inst.op.float_check().is_some(), is_waiting && spreading(inst.op).is_some());
        if is_check || is_derived {
            self.inputs.extend(inst.args.iter().take(2).filter(|arg| !self.derived.contains(arg)));
        }
        self.derived.extend(is_derived.then_some(value));
        match inst.op {
            Op::AssumeFinite { .. } if !is_waiting => (self.state, self.checks) = (inst.args[2..].into(), vec![value]),
            _ if is_check => self.checks.push(value),
            Op::Reached if is_waiting => self.proofs.push(value),
            _ if is_waiting => function.speculate(insts, value),
            _ => insts.push(value),
        }
    }

    /// Appends the shared test, and then the proofs.
    fn test(self, function: &mut Function, block: Block, insts: &mut Vec<Value>) {
        let witnesses = self.witnesses(function);
        // A running sum, from the earliest, keeps pace with the arithmetic and copies only one register.
        let add = |sum, next| function.append(insts, Inst::new(Op::Float(FloatOp::Add), Type::Float, &[sum, next]));
        if let Some(sum) = witnesses.into_iter().rev().reduce(add) {
            let inst = match &self.state[..] {
                [] => replay::replay(function, &self, sum),
                state => Inst::assumption(function.append(insts, Inst::new(Op::IsFinite, Type::Flag, &[sum])), state),
            };
            let test = function.append(insts, Inst { source: function.insts[self.checks[0]].source, ..inst });
            for &check in &self.checks {
                function.descents.push((test, check));
                operands(function, check).1.into_iter().flatten().for_each(|float| function.expect(block, float, true));
            }
        }
        insts.extend(self.proofs);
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
