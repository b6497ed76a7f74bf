//! Reusing and hoisting loads, and the writes that forbid it.

use pit_optimize::ir::IntOp;
use pit_optimize::ir::Op::*;

use crate::{Case, assert_ops, case, in_loop};

/// `p` and `q` may be one record. The callees recur, and so stay calls.
const RECORDS: &str = "
    def p = {size: n, other: n}, q = n > 1 ? p : {size: n + 1, other: n}
    function pure(k) { return k < 1 ? 0 : (pure(k - 1) + 1) % 7 }
    function writer(r, k) { if (k > 0) { writer(r, k - 1); r.size = k } }
    function indirect(r, k) { if (k > 0) { indirect(r, k - 1); writer(r, k) } }";

fn loads_around(statement: &str) -> Case {
    let f = format!("function f(n, a, b) {{ def first = a.size; {statement}; return first * 1000 + a.size }}");
    case(&format!("{RECORDS}\n{f}"), "n, p, q")
}

#[test]
fn a_load_is_reused() {
    for statement in ["", "b.other = 1", "if (n > 2) b.other = 1", "a.size = n + 1"] {
        assert_ops!(loads_around(statement).release(), 1 => Load { .. });
        assert_ops!(loads_around(statement).without("reuse"), 2 => Load { .. });
    }
}

#[test]
fn a_write_that_may_alias_forces_another_load() {
    let writes = ["b.size = 1", "if (n > 2) b.size = 1", "b[args[0]] = 1", "delete b.size", "[writer, pure][n](b, n)"];
    for statement in writes {
        assert_ops!(loads_around(statement).release(), 2.. => Load { .. });
    }
}

#[test]
fn a_load_outlives_a_call_only_if_no_callee_writes_it() {
    assert_ops!(loads_around("pure(n)").release(), 1 => Load { .. }, 1.. => Call { .. });
    assert_ops!(loads_around("pure(n)").without("effects"), 2 => Load { .. });
    assert_ops!(loads_around("writer(b, n)").release(), 2 => Load { .. });
    assert_ops!(loads_around("indirect(b, n)").release(), 2 => Load { .. });
}

#[test]
fn a_call_is_a_safepoint_only_if_its_callee_allocates() {
    for (result, may_collect) in [("g(k - 1) % 7", false), ("[g(k - 1)]", true)] {
        let source = format!("function g(k) {{ return k < 1 ? 0 : {result} }}\nfunction f(n) {{ return g(n) }}");
        let optimized = case(&source, "n").release();
        let call = optimized.insts().find(|inst| matches!(inst.op, Call { .. })).expect("`g` recurs");
        assert_eq!(call.may_collect(), may_collect, "{result}");
    }
}

#[test]
fn an_element_is_reused_unless_its_array_may_have_changed() {
    let link = |statement: &str, other: &str| {
        let f = format!("function f(n, a, b) {{ def first = a[n]; {statement}; return [first, a[n]] }}");
        case(&format!("def p = [n]\n{f}"), &format!("n, p, {other}")).release()
    };
    assert_ops!(link("", "p"), 1 => Element(..));
    assert_ops!(link("b[] = 1", "[n]"), 1 => Element(..));
    for statement in ["b[0] = 1", "b[] = 1", "b[]"] {
        assert_ops!(link(statement, "n > 1 ? p : [n]"), 2 => Element(..));
    }
}

fn looping(statements: &str) -> Case {
    case(&format!("{RECORDS}\n{}", in_loop(statements)), "n, p, q")
}

#[test]
fn what_is_invariant_leaves_its_loop() {
    let case = looping("t = (t + a.size * n) % 1009; b.other = i");
    assert_ops!(case.release(), in loops, 0 => Load { .. } | Int(IntOp::Multiply));
    assert_ops!(case.without("hoist"), in loops, 1.. => Load { .. }, 1.. => Int(IntOp::Multiply));
}

#[test]
fn what_the_loop_changes_stays_in_it() {
    assert_ops!(looping("t = (t + a.size) % 1009; b.size = i").release(), in loops, 1.. => Load { .. });
    assert_ops!(looping("t = (t + a.size) % 1009; writer(b, i)").release(), in loops, 1.. => Load { .. });
    assert_ops!(looping("t = (t + i * n) % 1009").release(), in loops, 1.. => Int(IntOp::Multiply));
}

#[test]
fn what_could_fault_or_be_told_apart_is_not_hoisted() {
    let guarded = |statement: &str, a: &str| case(&in_loop(statement), &format!("n, {a}, []")).release();
    assert_ops!(guarded("if (a > 0 && i > 5) t = n % a", "n"), in loops, 1.. => Int(IntOp::Remainder));
    assert_ops!(guarded("if (i > 5) t = a - 1", "n > 1 ? n : null"), in loops, 1.. => Guard(_));
    assert_ops!(guarded("b[] = {size: a}; t = b", "n"), in loops, 1.. => New { .. });
    let tested = guarded("if (is_record(a)) t += a.size", "n > 1 ? {size: n} : 7");
    let unguarded = |op| matches!(op, Load { guarded: false, .. });
    assert_eq!(tested.count(unguarded), tested.count_in_loops(unguarded), "{}", tested.listing());
}

#[test]
fn a_field_that_every_way_knows_is_not_read_again_though_its_record_may_be_null() {
    let link = |statement: &str| {
        let f = format!("function f(a) {{ a.size += 1\nif (a.size > 9) {{ {statement} }}\nreturn a.size }}");
        case(&format!("{RECORDS}\n{f}"), "[p, q][n]").release()
    };
    assert_ops!(link("a.size = 0; a.other = 1"), 1 => Load { .. });
    assert_ops!(link("q.size = 0; a.other = 1"), 2 => Load { .. });
}
