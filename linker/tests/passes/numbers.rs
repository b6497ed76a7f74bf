//! Integer and float lanes, ranges, and chains of floats.

use pit_abi::Native;
use pit_optimize::ir::Op::*;
use pit_optimize::ir::{FloatOp, IntOp};

use crate::{Optimized, assert_ops, case, in_loop};

fn formula(expression: &str, arguments: &str) -> Optimized {
    case(&format!("def fit = use('fit')\nfunction f(a, b) {{ return {expression} }}"), arguments).release()
}

#[test]
fn integers_with_known_bounds_need_no_checks() {
    let optimized = case(&in_loop("t = (t * 31 + i) % 1009"), "n").release();
    assert_ops!(optimized, 1.. => Int(IntOp::Multiply), 0 => Fallback(_) | NumericFallback(_) | Guard(_) | Routine(_) | Get(_) | Concatenate | Float(_));
    assert_ops!(formula("fit.xor(fit.left(a, 3), b)", "n, n"), 1 => Int(IntOp::Xor), 0 => Fallback(_) | NumericFallback(_) | Routine(_) | Get(_) | Concatenate);
}

#[test]
fn integers_that_may_overflow_keep_a_way_out() {
    assert_ops!(case(&in_loop("t = t * 31 + i"), "n").release(), 1.. => Fallback(_) | NumericFallback(_));
    assert_ops!(formula("a * 9007199254740991", "n"), 1.. => Fallback(_) | NumericFallback(_) | Routine(_) | Get(_) | Concatenate | Float(_));
}

#[test]
fn a_divisor_is_checked_only_if_it_may_be_zero() {
    assert_ops!(formula("a % (b + 1)", "n, n"), 1 => Int(IntOp::Remainder), 0 => Fallback(_) | NumericFallback(_));
    assert_ops!(formula("b > 0 ? a % b : 0", "n, n"), 1 => Int(IntOp::Remainder), 0 => Fallback(_) | NumericFallback(_));
    assert_ops!(formula("a % b", "n, n"), 1 => Fallback(_) | NumericFallback(_));
}

#[test]
fn ranges_decide_comparisons() {
    assert_ops!(formula("a % 10 < 10 ? 'yes' : 'no'", "n"), 0 => Compare(_));
    assert_ops!(formula("a % 10 < 9 ? 'yes' : 'no'", "n"), 1 => Compare(_));
}

#[test]
fn floats_stay_unboxed_round_a_loop() {
    let optimized = case(&in_loop("t = t * 0.5 + a"), "n, x").release();
    assert_ops!(optimized, in loops, 1.. => Float(FloatOp::Multiply), 0 => FromFloat { .. } | ToFloat | Routine(_) | Get(_) | Concatenate);
}

#[test]
fn what_may_be_text_is_not_added_as_floats() {
    assert_ops!(formula("a + a", "n > 1 ? x : 'text'"), 0 => Float(_), 1 => Fallback(_) | NumericFallback(_) | Routine(_) | Get(_) | Concatenate);
}

#[test]
fn an_operand_is_tested_for_null_only_if_it_may_be_null() {
    let maybe = "n > 1 ? n : null";
    assert_ops!(formula("a - 1", maybe), 1 => Guard(_));
    assert_ops!(formula("a == null ? 0 : a - 1", maybe), 0 => Guard(_) | Fallback(_) | NumericFallback(_));
    assert_ops!(formula("(a | 0) - 1", maybe), 0 => Guard(_) | Fallback(_) | NumericFallback(_));
    assert_ops!(formula("(a - 1) * (a - 2)", maybe), 1 => Guard(_));
}

/// A quotient that is null if `x` is zero.
const NULLABLE: &str = "1 / x, 2 / x";

#[test]
fn a_chain_of_floats_shares_one_test() {
    let case = case("function f(a, b) { return (a * b + a) * b - a }", NULLABLE);
    assert_ops!(case.release(), 1 => Replay { .. } | Guard(_));
    assert_ops!(case.without("chain"), 3.. => Replay { .. } | Guard(_));
}

#[test]
fn a_chain_ends_before_an_effect() {
    let optimized = case("function f(a, b) { def c = a * b; print('between'); return c * b }", NULLABLE).release();
    let steps = optimized.insts().filter(|inst| matches!(inst.op, Replay { .. } | Guard(_)) || inst.always_calls());
    let mut are_calls: Vec<_> = steps.map(|inst| inst.always_calls()).collect();
    are_calls.dedup();
    assert_eq!(are_calls, [false, true, false], "{}", optimized.listing());
}

/// Dividing by what is not finite gives zero, so the quotient cannot vouch for the divisor.
#[test]
fn a_divisor_keeps_its_own_test() {
    let optimized = formula("3 / (a * b) * 2", NULLABLE);
    let function = optimized.f();
    let mut tests = optimized.insts().filter(|inst| matches!(inst.op, Replay { .. }));
    let is_divisor = |value| optimized.insts().any(|inst| inst.op == Float(FloatOp::Divide) && inst.args[1] == value);
    let covers_divisor = |&value| {
        is_divisor(value)
            || function.insts[value].op == Float(FloatOp::Add)
                && function.insts[value].args.iter().any(|&arg| is_divisor(arg))
    };
    assert!(tests.any(|test| covers_divisor(&test.args[0])), "{}", optimized.listing());
}

#[test]
fn the_floor_of_a_quotient_divides_integers_unless_they_may_be_fractions() {
    let source = "function f(a) { return floor(a / 10) }";
    assert_ops!(case(source, "n").release(), 0 => Float(_), 1 => Int(IntOp::Divide));
    assert_ops!(case(source, "x").release(), 1.. => Float(_), 0 => Int(IntOp::Divide));
}

#[test]
fn a_test_of_a_variable_holds_for_later_reads_only_if_it_is_never_assigned() {
    let source =
        |other| format!("var k = [n][n]\nfunction f(a) {{ return k == null ? 0 : (a[n](), k + 1) }}\ndef g = {other}");
    assert_ops!(case(&source("() => 0"), "[g, () => 1]").release(), 0 => Guard(Native::Add));
    assert_ops!(case(&source("() => k = null"), "[g, () => 1]").release(), 1 => Guard(Native::Add));
}

fn rotations(expression: &str) -> usize {
    let word = "fit.and(n * 2654435761, fit.mask(32)), n % 33";
    formula(expression, word).count(|op| op == Int(IntOp::RotateHalf))
}

#[test]
fn shifts_that_rotate_32_bits_are_one_instruction() {
    for expression in [
        "fit.or(fit.right(a, 7), fit.left(fit.and(a, fit.mask(7)), 25))",
        "fit.or(fit.right(a, 18), fit.and(fit.left(a, 14), 0xffffffff))",
        "fit.and(fit.xor(fit.left(a, 20), fit.right(a, 12)), 0xffffffff)",
        "fit.or(fit.and(fit.left(a, b), 0xffffffff), fit.right(a, 32 - b))",
    ] {
        assert_eq!(rotations(expression), 1, "{expression}");
    }
}

#[test]
fn shifts_that_only_nearly_rotate_stay() {
    for expression in [
        "fit.or(fit.right(a, 20), fit.left(a, 12))",
        "fit.and(fit.or(fit.right(a, 13), fit.left(a, 18)), 0xffffffff)",
        "fit.or(fit.right(a, 8), fit.left(fit.and(a, 127), 24))",
        "fit.and(fit.or(fit.right(a * 2, 20), fit.left(a * 2, 12)), 0xffffffff)",
        "fit.and(fit.or(fit.right(a, 8), fit.left(b, 24)), 0xffffffff)",
        // What is masked has more bits than a double, and so has been rounded.
        "fit.and(fit.xor(fit.left(a, 30), fit.right(a, 2)), 0xffffffff)",
    ] {
        assert_eq!(rotations(expression), 0, "{expression}");
    }
}
