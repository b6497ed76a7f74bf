//! Dropping the checks that others imply, and the optimistic copies of loops.

use pit_optimize::cfg::Cfg;
use pit_optimize::ir::Op::*;
use pit_optimize::ir::{IntOp, Miss, Op};

use crate::{Optimized, assert_ops, case, in_loop};

/// A number of which nothing is known, and an array of small integers of any length.
const LOOSE: &str = "number(args[0]), array(n, i => i), array(n, 2)";

/// For each loop in order, how many of its instructions match.
fn by_loop(optimized: &Optimized, is_wanted: fn(Op) -> bool) -> Vec<usize> {
    let (function, cfg) = (optimized.f(), Cfg::new(optimized.f()));
    let count = |header| {
        let blocks = function.order.iter().filter(|&&block| cfg.loops(block).next() == Some(header));
        blocks
            .flat_map(|&block| &function.blocks[block].insts)
            .filter(|&&value| is_wanted(function.insts[value].op))
            .count()
    };
    function.order.iter().copied().filter(|&block| cfg.is_header(block)).map(count).collect()
}

fn is_check(op: Op) -> bool {
    matches!(
        op,
        Fallback(_)
            | NumericFallback(_)
            | Guard(_)
            | Replay { .. }
            | Element(_, Miss::GivesNull | Miss::Calls(_))
            | CheckedSetElement { .. }
    )
}

#[test]
fn an_element_that_was_there_can_be_stored_to() {
    let case = case("function f(a, i) { a[i] += 1 }", "array(n, 1), n % 7");
    assert_ops!(case.release(), 0 => CheckedSetElement { .. });
    assert_ops!(case.without("prove"), 1 => CheckedSetElement { .. });
}

#[test]
fn another_index_or_a_shorter_array_is_checked_again() {
    for store in ["a[i + 1] = a[i] + 1", "def next = a[i] + 1; pop(a); a[i] = next"] {
        let case = case(&format!("function f(a, i) {{ {store} }}"), "array(n, 1), n % 7");
        assert_ops!(case.release(), 1 => CheckedSetElement { .. });
    }
}

#[test]
fn a_copy_of_a_loop_keeps_no_check_in_it() {
    let case = case(&in_loop("b[i] = a[i] * 3 % 7"), LOOSE);
    let [copy, original] = by_loop(&case.release(), is_check)[..] else { panic!("{}", case.release().listing()) };
    assert!(copy == 0 && original > 0);
    assert_eq!(by_loop(&case.release(), |op| op == InRange), [0, 0]);
    assert_eq!(by_loop(&case.without("version"), is_check).len(), 1);
}

#[test]
fn an_index_that_may_be_skipped_is_tested_each_time() {
    let case = case(&in_loop("if (a[i] > 1) b[i] = 0"), LOOSE);
    assert_eq!(by_loop(&case.release(), |op| op == InRange), [1, 0]);
}

#[test]
fn what_depends_on_an_effect_is_not_assumed() {
    let case = case(&in_loop("a[i] = i % 5; a[a[0]] = 1"), LOOSE);
    assert_eq!(by_loop(&case.release(), |op| matches!(op, CheckedSetElement { .. })), [1, 2]);
}

#[test]
fn a_loop_with_a_call_or_with_no_check_is_not_copied() {
    for (body, arguments) in [("print(a[i] + 1)", LOOSE), ("t = (t + i) % 7", "n")] {
        assert_eq!(by_loop(&case(&in_loop(body), arguments).release(), is_check).len(), 1);
    }
}

#[test]
fn a_sum_of_floats_is_tested_once_in_every_iteration() {
    let tests = |body| by_loop(&case(&in_loop(body), "n, array(n, x), array(n, 0)").release(), |op| op == IsFinite)[0];
    assert_eq!([tests("t += a[i] * 1e300"), tests("t += a[i] * 1e300; b[i] = 1")], [1, 1]);
}

#[test]
fn only_a_divisor_that_does_not_change_is_inverted() {
    let remainders = |body| case(&in_loop(body), "n, n + 1").release().count_in_loops(|op| op == Int(IntOp::Remainder));
    assert_eq!([remainders("t = (t + i) % a"), remainders("t = (t + i) % (a + i)")], [0, 1]);
}

#[test]
fn a_variable_that_every_iteration_stores_is_read_before_the_loop() {
    let reads = |body| {
        let case = case(&format!("var state = 1\n{}", in_loop(body)), "n");
        case.release().count_in_loops(|op| matches!(op, GetVariable(_)))
    };
    assert_eq!([reads("state = state * 7 % 101"), reads("t = state; if (i % 3 == 0) state = i")], [0, 1]);
}

#[test]
fn a_variable_is_stored_only_if_some_read_of_it_is_not_constant() {
    let stores = |source: &str| {
        let functions = case(&format!("{source}\nfunction f(n) {{ return [n, v] }}"), "n").release().functions;
        functions.iter().flat_map(|(_, it)| it.insts.values()).filter(|it| matches!(it.op, SetVariable(_))).count()
    };
    let least = stores("def v = 7");
    assert_eq!(["def v = m => m", "def v = 0.5, unread = [x]"].map(stores), [least; 2]);
    assert_eq!(["def v = n + 1", "if (n > 5) print(f(1))\ndef v = 7"].map(stores), [least + 1; 2]);
}
