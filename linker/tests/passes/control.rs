//! Jumping past branches, and selecting in place of them.

use pit_optimize::ir::Exit;
use pit_optimize::ir::Op::*;

use crate::{Case, Optimized, assert_ops, case, in_loop};

fn branches(optimized: &Optimized) -> usize {
    let function = optimized.f();
    function.order.iter().filter(|&&block| matches!(function.blocks[block].exit, Exit::Branch(..))).count()
}

/// A merge of `first` and `second`, which is tested at once.
fn merge_and_test(first: &str, second: &str) -> Case {
    let f = format!(
        "function f(a, b) {{
            var found = null
            if (a.size > 5) {{ a.size = 1; found = {first} }} else {{ a.other = 2; found = {second} }}
            if (found) a.size = 3; else a.other = 4
            return a
        }}"
    );
    case(&f, "{size: n, other: n}, [n > 7, n > 8][n]")
}

#[test]
fn a_test_whose_outcome_each_path_knows_is_skipped() {
    let case = merge_and_test("true", "false");
    assert_eq!([case.release(), case.without("thread")].each_ref().map(branches), [1, 2]);
}

#[test]
fn a_test_stays_for_the_path_that_does_not_know() {
    assert_eq!(branches(&merge_and_test("true", "b").release()), 2);
}

#[test]
fn a_choice_between_cheap_values_needs_no_branch() {
    let case = case("function f(a, b) { return [a > b ? a - b : b + 1] }", "n, n % 7");
    let [selected, branching] = [case.release(), case.without("select")];
    assert_ops!(selected, 1 => Select);
    assert_eq!([&selected, &branching].map(branches), [0, 1]);
}

#[test]
fn an_arm_that_acts_or_may_fault_keeps_its_branch() {
    for expression in ["a > b ? r.size = a : b", "b > 0 ? a % b : 0", "a > b ? r.maybe - 1 : b"] {
        let source = format!("function f(a, b, r) {{ return [{expression}] }}");
        let optimized = case(&source, "n, n % 7, {size: 0, maybe: n > 1 ? n : null}").release();
        assert_eq!(branches(&optimized), 1, "{expression}:\n{}", optimized.listing());
    }
}

/// A rotated loop leaves a copy of its test before it.
fn tests_before_loops(optimized: &Optimized) -> usize {
    let is_test = |op| matches!(op, Compare(_));
    optimized.count(is_test) - optimized.count_in_loops(is_test)
}

#[test]
fn an_innermost_loop_is_rotated() {
    let case = case(&in_loop("t = (t + i) % 1009"), "n");
    assert_eq!([case.release(), case.without("rotate")].each_ref().map(tests_before_loops), [1, 0]);
}

#[test]
fn an_outer_loop_or_a_long_test_is_not_copied() {
    let long_test = (0..40).fold("t".to_owned(), |sum, term| format!("({sum} * 3 + {term}) % 1009"));
    let long_loop = format!("function f(n) {{ var t = n\nwhile ({long_test} > 5) t = (t + 1) % 1009\nreturn t }}");
    for source in [in_loop("while (t < i) t += 7"), long_loop] {
        assert_eq!(tests_before_loops(&case(&source, "n").release()), 0, "{source}");
    }
}

#[test]
fn a_clamp_keeps_its_branch_only_if_the_loop_carries_its_value() {
    assert_ops!(case(&in_loop("t += a[i] | 0; t = t < 900 ? t : 900"), "n, [n]").release(), in loops, 1 => Select);
    assert_ops!(case(&in_loop("t = a[i] | 0; t = t < 900 ? t : 900"), "n, [n]").release(), in loops, 2 => Select);
}

#[test]
fn the_least_of_several_makes_no_array() {
    assert_ops!(case(&in_loop("t += min(i, n, 7)"), "n").release(), in loops, 0 => NewArray(..));
}

#[test]
fn the_best_so_far_keeps_its_branch() {
    let has_select = |test: &str| {
        let source = format!(
            "function f(rows) {{
               var best = rows[0], i = 0
               for (; i < length(rows); i++) best = {test} ? rows[i] : best
               return best
             }}"
        );
        let optimized = case(&source, "array(n, i => ({size: i % 9}))").release();
        optimized.insts().any(|inst| inst.op == Select && inst.kinds.meets(pit_abi::Kinds::RECORD))
    };
    assert!(!has_select("rows[i].size > best.size") && has_select("rows[i].size > 4"));
}

#[test]
fn tests_of_marks_take_one_branch_unless_an_effect_lies_between() {
    let joined = |body| {
        case(&in_loop(body), "n, array(n, i => i > 3), array(n, i => i > 4)").release().count(|op| op == Together)
    };
    assert!(joined("if (a[i] && b[i]) print(i)") > 0);
    assert_eq!(joined("if (a[i]) { print(); if (b[i]) print(i) }"), 0);
}

#[test]
fn a_filter_pushes_without_a_branch_unless_it_does_more() {
    let is_conditional = |body| {
        let optimized = case(&in_loop(body), "n, array(n, i => i * 7 % 5), []").release();
        optimized.insts().any(|inst| matches!(inst.op, PushIf(_)))
    };
    assert!(is_conditional("if (a[i] > 2) b[] = i"));
    assert!(!is_conditional("if (a[i] > 2) { b[] = i; a[i] = 0 }") && !is_conditional("if (i > 2) b[] = i"));
}
