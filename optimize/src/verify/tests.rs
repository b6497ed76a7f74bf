//! Each of the verifier's guarantees, broken in turn.

use crate::ir::Words;
use cranelift_entity::EntityRef;
use pit_abi::Kinds;
use pit_abi::natives::Effects;
use pit_facts::ContextId;

use super::verify;
use crate::cfg;
use crate::ir::{Block, BlockData, Comparison, Exit, Function, Inst, IntOp, Op, Type, Value, Values};

/// A sound function: a branch on `test`, two arms of which the first computes `sum`, and a merge that returns.
struct Diamond {
    function: Function,
    arms: [Block; 2],
    merge: Block,
    argument: Value,
    test: Value,
    sum: Value,
}

impl Diamond {
    fn new() -> Self {
        let mut function = Function::new(ContextId::new(0), Type::Word);
        let [first, second, merge] = [(); 3].map(|()| function.blocks.push(BlockData::default()));
        let [argument, result] =
            [Function::ENTRY, merge].map(|block| function.add_parameter(block, Type::Word, Kinds::NUMBER, Words::ALL));
        let one = function.word(1);
        let test = function.insts.push(Inst::new(Op::Compare(Comparison::Less), Type::Flag, &[argument, one]));
        let sum = function.insts.push(Inst::new(Op::Int(IntOp::Add), Type::Word, &[argument, one]));
        function.blocks[Function::ENTRY].insts.push(test);
        function.blocks[Function::ENTRY].exit = Exit::Branch(test, [first, second]);
        function.blocks[first].insts.push(sum);
        function.blocks[first].exit = jump(merge, &[sum]);
        function.blocks[second].exit = jump(merge, &[argument]);
        function.blocks[merge].exit = Exit::Return(result);
        Self { function, arms: [first, second], merge, argument, test, sum }
    }

    fn end(&mut self, block: Block, exit: Exit) {
        self.function.blocks[block].exit = exit;
    }
}

fn jump(target: Block, args: &[Value]) -> Exit {
    Exit::Jump(target, Values::from_slice(args))
}

fn verdict(damage: fn(&mut Diamond)) -> Result<(), String> {
    let mut diamond = Diamond::new();
    damage(&mut diamond);
    cfg::reorder(&mut diamond.function);
    verify(&diamond.function)
}

#[track_caller]
fn refused(part: &str, damage: fn(&mut Diamond)) {
    let verdict = verdict(damage);
    assert!(verdict.as_ref().is_err_and(|fault| fault.contains(part)), "{verdict:?}");
}

#[test]
fn a_sound_function_passes() {
    assert_eq!(verdict(|_| {}), Ok(()));
}

#[test]
fn a_definition_must_dominate_its_uses() {
    refused("does not dominate", |it| it.end(it.merge, Exit::Return(it.sum)));
    refused("does not dominate", |it| it.end(it.arms[1], jump(it.merge, &[it.sum])));
    refused("does not dominate", |it| it.function.insts[it.sum].args[0] = it.sum);
    refused("does not dominate", |it| it.function.blocks[it.arms[0]].insts.clear());
}

#[test]
fn a_value_is_defined_once() {
    refused("defined twice", |it| it.function.blocks[it.merge].insts.push(it.test));
    refused("was replaced", |it| it.function.replace(it.sum, it.argument));
}

#[test]
fn types_must_agree() {
    refused("is needed", |it| it.function.insts[it.sum].args[1] = it.function.float(1.0));
    refused("is needed", |it| it.function.insts[it.test].args[1] = it.function.float(1.0));
    refused("is needed", |it| it.end(it.arms[1], jump(it.merge, &[it.test])));
    refused("is needed", |it| it.end(Function::ENTRY, Exit::Branch(it.argument, it.arms)));
    refused("is needed", |it| it.function.returns = Type::Float);
}

#[test]
fn a_jump_supplies_every_parameter() {
    refused("cannot jump", |it| it.end(it.arms[1], jump(it.merge, &[])));
}

#[test]
fn a_branch_owns_its_successors() {
    refused("does not own", |it| it.end(it.arms[0], jump(it.arms[1], &[])));
    refused("does not own", |it| _ = it.function.add_parameter(it.arms[0], Type::Word, Kinds::NUMBER, Words::ALL));
}

#[test]
fn a_loop_has_one_way_in() {
    refused("cannot jump", |it| {
        let other = it.function.blocks.push(BlockData::default());
        it.end(it.arms[1], jump(other, &[]));
        it.end(it.merge, jump(other, &[]));
        it.end(other, jump(it.merge, &[it.argument]));
    });
}

#[test]
fn whatever_can_panic_has_a_frame() {
    refused("no frame", |it| it.function.insts[it.sum].effects = Effects::PANICS);
}
