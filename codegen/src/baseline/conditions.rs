//! Flags, which are computed by branching.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_entity::SecondaryMap;
use pit_abi::value::TAG_SHIFT;
use pit_abi::{Kinds, Native};
use pit_optimize::ir::{Exit, Function, Inst, IntOp, Op, Routine, Value};
use smallvec::SmallVec;

use super::Generator;
use super::machine::{Label, Machine, Register};
use crate::code::{Note, Reference};
use crate::kinds::{self, Shift, Test};
use crate::uses::count_uses;

/// The most flags that one branch computes, which bounds the recursion.
const DEFERRED_LIMIT: usize = 16;

/// The flags that an instruction branches on.
fn conditions(inst: &Inst) -> &[Value] {
    match inst.op {
        Op::Not | Op::Both => &inst.args,
        Op::FromFlag | Op::Select | Op::Guard(_) => &inst.args[..1],
        _ => &[],
    }
}

/// The flags whose one use is to be branched on. Only other such flags come between, so their arguments are still there.
pub(super) fn deferred(function: &Function) -> SecondaryMap<Value, bool> {
    let uses = count_uses(function);
    let mut is_deferred = function.by_value();
    let mut wanted = SmallVec::<[Value; DEFERRED_LIMIT + 2]>::new();
    for block in function.blocks.values() {
        wanted.clear();
        if let Exit::Branch(flag, _) = block.exit {
            wanted.push(flag);
        }
        for &value in block.insts.iter().rev() {
            is_deferred[value] = uses[value].all == 1 && wanted.len() <= DEFERRED_LIMIT && wanted.contains(&value);
            if !is_deferred[value] {
                wanted.clear();
            }
            wanted.extend_from_slice(conditions(&function.insts[value]));
        }
    }
    is_deferred
}

fn when(truth: bool, condition: IntCC) -> IntCC {
    if truth { condition } else { condition.complement() }
}

impl<M: Machine> Generator<'_, M> {
    /// Goes to the target if the flag has this truth.
    pub(super) fn jump_if(&mut self, flag: Value, truth: bool, target: Label) {
        if self.is_deferred[flag] {
            return self.evaluate(flag, truth, target);
        }
        self.fetch(M::RESULT, flag);
        self.branch(when(truth, IntCC::Equal), M::RESULT, pit_abi::Value::TRUE.0, target);
    }

    /// Like `jump_if`, but it computes the flag.
    pub(super) fn evaluate(&mut self, flag: Value, truth: bool, target: Label) {
        let Inst { op, ref args, .. } = self.function.insts[flag];
        let (word, spare) = (M::RESULT, M::SCRATCH[0]);
        match op {
            Op::Not => return self.jump_if(args[0], !truth, target),
            Op::Both => {
                return self.with_end(|this, end| {
                    this.jump_if(args[0], false, if truth { end } else { target });
                    this.jump_if(args[1], truth, target);
                });
            }
            _ => self.fetch(word, args[0]),
        }
        match op {
            Op::Compare(comparison) => {
                let right = self.operand(spare, args[1]);
                self.branch(when(truth, kinds::condition(comparison)), word, right, target);
            }
            Op::Is(wanted, known) => self.jump_if_kind(word, wanted, known, truth, target),
            Op::Truthy { kinds: known, integers: has_only_integers } => {
                let falsy = known
                    .meets(kinds::ALWAYS_FALSY)
                    .then(|| kinds::tests_for(kinds::ALWAYS_FALSY, known).expect("some value is truthy"));
                let empty = kinds::tests_for_substance(known, has_only_integers)
                    .map(|test| Test { condition: test.condition.complement(), ..test });
                let tests: SmallVec<[Test; 4]> = falsy.into_iter().flatten().chain(empty).collect();
                self.jump_if_any(word, &tests, !truth, target);
            }
            Op::HasShape(shape) => {
                self.address_in(word, word);
                self.shape_at(word, word);
                M::address_of(&mut self.output, spare, Reference::Symbol(shape));
                self.branch(when(truth, IntCC::Equal), word, spare, target);
            }
            _ => unreachable!("only a release build has {op:?}"),
        }
    }

    pub(super) fn jump_if_kind(&mut self, word: Register, wanted: Kinds, known: Kinds, truth: bool, target: Label) {
        match kinds::tests_for(wanted, known) {
            Some(tests) => self.jump_if_any(word, &tests, truth, target),
            None => self.jump_if_any(word, &[], !truth, target),
        }
    }

    /// Goes to the target if it has this truth that the word passes any of the tests. It uses the first scratch register.
    fn jump_if_any(&mut self, word: Register, tests: &[Test], truth: bool, target: Label) {
        match tests.split_last() {
            None if truth => {}
            None => self.jump(target),
            Some((&last, others)) => self.with_end(|this, end| {
                others.iter().for_each(|&test| this.test(word, test, true, if truth { target } else { end }));
                this.test(word, last, truth, target);
            }),
        }
    }

    fn test(&mut self, mut word: Register, test: Test, truth: bool, target: Label) {
        let shift = match test.shift {
            Shift::None => None,
            Shift::ToTag => Some((IntOp::ShiftRight, TAG_SHIFT.into())),
            Shift::PastSign => Some((IntOp::ShiftLeft, 1)),
        };
        for (op, bits) in (test.addend != 0).then_some((IntOp::Add, test.addend)).into_iter().chain(shift) {
            self.integer(op, M::SCRATCH[0], word, bits);
            word = M::SCRATCH[0];
        }
        self.branch(when(truth, test.condition), word, test.bits, target);
    }

    /// The result is true, unless the test leaves by the label that it is given.
    pub(super) fn logical(&mut self, test: impl FnOnce(&mut Self, Label)) {
        let logical = M::SCRATCH[1];
        self.copy(logical, pit_abi::Value::FALSE.0);
        self.with_end(|this, end| {
            test(this, end);
            this.integer(IntOp::Add, logical, logical, pit_abi::Value::TRUE.0 - pit_abi::Value::FALSE.0);
        });
        self.copy(M::RESULT, logical);
    }

    pub(super) fn select(&mut self, args: &[Value]) {
        let chosen = M::SCRATCH[1];
        self.fetch(chosen, args[2]);
        self.with_end(|this, end| {
            this.jump_if(args[0], false, end);
            this.fetch(chosen, args[1]);
        });
        self.copy(M::RESULT, chosen);
    }

    pub(super) fn guard(&mut self, value: Value, native: Native) {
        let inst = &self.function.insts[value];
        let fails = self.aside(move |this| {
            this.fetch_all(&M::ROUTINE_ARGUMENTS[1..], &inst.args[1..]);
            this.call_routine(Routine::Native(native), Some(Note::new(inst.frame.expand())));
            M::trap(&mut this.output);
        });
        self.jump_if(inst.args[0], false, fails);
    }
}
