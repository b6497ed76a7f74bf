//! The steps by which the runtime redoes a chain, to find which of its checks fails first.

use cranelift_entity::EntityRef;
use pit_abi::helpers::{Action, STEP_LIMIT, Step};
use rustc_hash::FxHashMap;

use super::{Chain, operands, spreading};
use crate::ir::{FrameId, Function, Inst, Op, Symbol, Type, Value, Values};

/// Stands for an operand that is known to be a number. The runtime reads zero there.
pub(super) const SOME_NUMBER: u8 = STEP_LIMIT as u8 - 1;

/// The instruction that replays the chain unless `sum` is finite.
pub(super) fn replay(function: &mut Function, chain: &Chain, sum: Value) -> Inst {
    let mut replay = Replay { steps: Vec::new(), indexes: FxHashMap::default(), args: Values::from_slice(&[sum]) };
    let first_frame = FrameId::new(function.frames.len());
    for &check in &chain.checks {
        let (native, operands) = operands(function, check);
        let operands =
            operands.map(|operand| operand.map_or(SOME_NUMBER, |operand| replay.step(function, chain, operand)));
        replay.steps.push(Step { action: Action::Check, operands, native: native as u8 });
        function.frames.push(function.frames[function.insts[check].frame.expect("a check can panic")]);
    }
    replay.steps.push(Step { action: Action::End, operands: [0; 2], native: 0 });
    let bytes = |step: &Step| [step.action as u8, step.operands[0], step.operands[1], step.native];
    let op = Op::Replay {
        steps: function.symbols.push(Symbol::Steps(replay.steps.iter().map(bytes).collect())),
        checks: chain.checks.len() as u8,
    };
    Inst { frame: first_frame.into(), ..Inst::new(op, Type::Unit, &replay.args) }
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
