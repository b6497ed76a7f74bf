//! Each of the verifier's guarantees, broken in turn.

use cranelift_entity::EntityRef;

use super::{keeps_order, verify};
use crate::ir::{Block, Function};

/// A sound function: a guarded load, a diamond, and a view that is read before its array shrinks.
const SOUND: &str = "
    function -> word
    block0(v0: word is number, v1: reference is record|null, v2: reference is array):
        v3: flag = is.record.record|null v1
        v4: proof = guard.set v3, v1, 0, 0 at 0
        v5: word = load.0 v1 @field1 given v4
        store.1 v1, v0 @field2
        v6: view = view v2 @view1 given v4
        v7: word = length v6
        v8: word = pop.byte v2 @view1+element1
        v9: flag = compare.less v0, 1
        branch v9, block1, block2
    block1():
        v10: word = int.add v0, 1
        jump block3(v10)
    block2():
        jump block3(v0)
    block3(v11: word):
        return v11";

#[track_caller]
fn refused(part: &str, edits: &[(&str, &str)]) {
    let text = edits.iter().fold(SOUND.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    });
    let verdict = verify(&text.parse().unwrap(), true);
    assert!(verdict.as_ref().is_err_and(|fault| fault.contains(part)), "{verdict:?}");
}

#[test]
fn a_sound_function_passes() {
    assert_eq!(verify(&SOUND.parse().unwrap(), true), Ok(()));
}

#[test]
fn a_proof_serves_only_its_own_block() {
    refused("from another block", &[("int.add v0, 1", "load.1 v1 @field2 given v4")]);
}

#[test]
fn a_definition_must_dominate_its_uses() {
    refused("does not dominate", &[("return v11", "return v10")]);
    refused("does not dominate", &[("block3(v0)", "block3(v10)")]);
    refused("does not dominate", &[("int.add v0", "int.add v10")]);
    refused("does not dominate", &[("v10: word = int.add v0, 1", "")]);
}

#[test]
fn a_value_is_defined_once() {
    refused("defined twice", &[("return v11", "v9: flag = compare.less v0, 1\nreturn v11")]);
    refused("was replaced", &[("int.add v0, 1", "replaced v0")]);
}

#[test]
fn types_and_counts_must_agree() {
    refused("is needed", &[("int.add v0, 1", "int.add v0, 1.0")]);
    refused("is needed", &[("less v0, 1", "less v0, 1.0")]);
    refused("is needed", &[("block3(v0)", "block3(v9)")]);
    refused("is needed", &[("branch v9", "branch v0")]);
    refused("is needed", &[("-> word", "-> float")]);
    refused("wrong signature", &[("int.add v0, 1", "int.add v0, 1, 2")]);
    refused("wrong signature", &[("v7: word", "v7: float")]);
}

#[test]
fn a_jump_supplies_every_parameter() {
    refused("cannot jump", &[("block3(v0)", "block3()")]);
}

#[test]
fn a_branch_owns_its_successors() {
    refused("does not own", &[("jump block3(v10)", "jump block2()")]);
    refused("does not own", &[("block1():", "block1(v12: word):")]);
}

#[test]
fn a_loop_has_one_way_in() {
    refused("jumps back", &[("block3(v0)", "block4()"), ("return v11", "jump block4()\nblock4():\njump block3(v0)")]);
}

#[test]
fn whatever_can_panic_has_a_frame() {
    refused("no frame", &[(" at 0", "")]);
}

#[test]
fn what_a_guard_proves_cannot_be_used_without_it() {
    let load = "v5: word = load.0 v1 @field1 given v4";
    refused("needs a proof", &[("@field1 given v4", "@field1")]);
    refused("is needed", &[("@field1 given v4", "@field1 given v3")]);
    refused("does not dominate", &[(load, ""), ("v3: flag", &format!("{load}\nv3: flag"))]);
}

#[test]
fn the_collector_sees_every_reference_and_nothing_else() {
    refused("raw bits", &[("v10: word", "v10: reference")]);
    refused("needs a proof", &[("return v11", "v12: reference = select v9, v11, v1\nreturn v11")]);
    refused("cannot see it", &[("v5: word", "v5: word is number|record")]);
}

#[test]
fn a_view_does_not_outlast_a_pop() {
    refused("is used after", &[("return v11", "v12: word = length v6\nreturn v11")]);
}

#[test]
fn only_what_the_table_allows_may_swap() {
    let before: Function = SOUND.parse().unwrap();
    let verdict = |first: usize| {
        let mut after = before.clone();
        after.blocks[Block::new(0)].insts.swap(first, first + 1);
        keeps_order(&before, &after).is_ok()
    };
    // A load and its guard; a load and another region's store; a length and a pop.
    assert_eq!([1, 2, 5].map(verdict), [false, true, true]);
    let mut after = before.clone();
    after.blocks[Block::new(0)].insts[1..4].rotate_right(1);
    assert!(keeps_order(&before, &after).is_err_and(|fault| fault.contains("`store.1") && fault.contains("guard")));
}

#[test]
fn an_assumption_names_a_fork() {
    refused("names no fork", &[("branch v9,", "v20: proof = assume v9, v9\nbranch v9,")]);
}
