//! Exact calls, inlining, clones, and what is left out of an image.

use pit_optimize::ir::Callee::{Closure, Direct};
use pit_optimize::ir::Op::*;
use pit_optimize::ir::Type;

use crate::{assert_ops, case, in_loop};

/// Two functions that recur, and so keep their code.
const CALLEES: &str = "
    function g(k) { return k < 1 ? 0 : g(k - 1) + 1 }
    function h(k) { return k < 1 ? 0 : h(k - 1) + 2 }";

#[test]
fn a_callee_is_exact_through_arguments_fields_and_tables() {
    let ways = [
        ("a(n)", "g"),
        ("a.run(n)", "{run: g, other: h}"),
        ("a.run(n)", "meme({run: g})"),
        ("a[n](n)", "[g, g]"),
        ("a[text(n)](n)", "{first: g}"),
        ("a()(n)", "() => g"),
    ];
    for (call, argument) in ways {
        let case = case(&format!("{CALLEES}\nfunction f(n, a) {{ return {call} }}"), &format!("n, {argument}"));
        assert_ops!(case.release(), 0 => Call { callee: Closure, .. }, 1.. => Call { callee: Direct(_), .. });
    }
}

#[test]
fn a_callee_that_varies_is_tested_for() {
    let ways = [
        ("a(n)", "n > 1 ? g : h"),
        ("a.run(n)", "(r => { if (n > 1) r.run = h; return r })({run: g})"),
        ("a.run(n)", "(r => { r[args[0]] = h; return r })({run: g})"),
        ("a[n](n)", "[g, h]"),
    ];
    for (call, argument) in ways {
        let case = case(&format!("{CALLEES}\nfunction f(n, a) {{ return {call} }}"), &format!("n, {argument}"));
        assert_ops!(case.without("inline"), 1.. => Call { callee: Closure, .. });
        assert_ops!(case.release(), 0 => Call { callee: Closure, .. }, 1.. => IsStatic(_), 2.. => Call { callee: Direct(_), .. });
    }
}

#[test]
fn callees_that_no_test_tells_apart_quickly_are_called_through_their_closure() {
    let source = "function f(n, a) { return a[n](n) }\ndef adder = k => m => m + k";
    assert_ops!(case(source, "n, [m => m, m => 1, m => 2, m => 3, m => 4]").release(), 1 => Call { callee: Closure, .. });
    let wrappers = "n, [wrap(m => m), wrap(m => 1)]";
    assert_ops!(case(&format!("{source}\ndef wrap = g => m => g(m)"), wrappers).release(), 1 => Call { callee: Closure, .. });
}

/// One, a few, enough to be pooled, and ten times that.
const COUNTS: [usize; 4] = [1, 4, 50, 500];

fn listed(count: usize, item: impl Fn(usize) -> String) -> String {
    let items: String = (0..count).map(|index| format!("all[] = {}\n", item(index))).collect();
    format!("def all = []\nvar round = 0\nfor (; round < 1; round++) {{\n{items}}}\n")
}

#[test]
fn closures_of_one_function_are_called_directly_from_any_number_of_sites() {
    for count in COUNTS {
        let source = format!("def adder = k => m => m + k\n{}", listed(count, |index| format!("adder({index})")));
        let case = case(&format!("{source}{}", in_loop("t = a[i](t)")), "n, all");
        assert_ops!(case.release(), 0 => Call { .. });
    }
}

#[test]
fn arrays_and_records_keep_their_layouts_from_any_number_of_sites() {
    for count in COUNTS {
        let source = listed(count, |index| format!("{{items: [{index}, 0.5]}}"));
        let case = case(&format!("{source}{}", in_loop("t += a[i].items[1]")), "n, all");
        assert_ops!(case.release(), 0 => Lookup(_), 1.. => Element(pit_abi::object::Elements::Float, _));
    }
}

#[test]
fn each_caller_of_a_shared_loop_gets_its_callback_inlined() {
    let each = "function each(n, g) { var i = 0, j = 0, t = 0; for (; i < n; i++) for (j = 0; j < i; j++) t += g(j); return t }";
    let callers = listed(80, |index| format!("each(length(args), m => m * {index})"));
    let case = case(&format!("{each}\n{callers}function f(n) {{ return each(n, m => m + 1) }}"), "n");
    assert_eq!(case.release().clones("each"), 81);
}

#[test]
fn a_small_function_is_inlined_across_units() {
    let source = format!("def tools = use('tools')\n{}", in_loop("t = tools.mix(t, i)"));
    let case = case(&source, "n").with("tools.cm", "return {mix: (t, i) => (t * 31 + i) % 1009}");
    let inlined = case.release();
    assert_ops!(inlined, 0 => Call { .. });
    assert_eq!(inlined.copies("mix").count(), 0);
    let called = case.without("inline");
    assert_ops!(called, 1 => Call { callee: Direct(_), .. }, 0 => Call { callee: Closure, .. });
    assert!(inlined.report.inlined_call_sites > called.report.inlined_call_sites);
}

#[test]
fn a_callback_is_inlined_with_its_intrinsic() {
    let case = case("function f(a, k) { return reduce(a, (t, e) => t + e * k, 0) }", "[n, 2], n");
    assert_ops!(case.release(), 0 => Call { .. }, 0 => New { .. });
}

#[test]
fn large_and_recursive_functions_stay_out_of_line() {
    let large = format!("function g(k) {{ var t = k\n{}return t }}", "t = (t * 31 + k) % 1009\n".repeat(400));
    for callee in [&large, CALLEES] {
        assert_ops!(case(&format!("{callee}\n{}", in_loop("t = g(i) + g(t)")), "n").release(), 2.. => Call { callee: Direct(_), .. });
    }
}

const REPEAT: &str = "function repeat(v, k) { return k < 1 ? v : repeat(v, k - 1) + v }";

#[test]
fn a_function_is_cloned_for_each_kind_of_argument() {
    let case = case(&format!("{REPEAT}\n{}", in_loop("print(repeat(a, i), repeat(b, i))")), "n, x, 'text'");
    let cloned = case.release();
    let mut results: Vec<_> = cloned.copies("repeat").map(|function| function.returns).collect();
    results.sort();
    results.dedup();
    assert_eq!(results, [Type::Float, Type::Reference]);
    let generic = case.without("clone");
    assert_eq!((generic.clones("repeat"), generic.copies("repeat").count()), (0, 1));
}

#[test]
fn arguments_of_one_kind_make_one_clone() {
    let case = case(&format!("{REPEAT}\n{}", in_loop("print(repeat(a, i), repeat(b, i))")), "n, 'one', 'two'");
    assert_eq!(case.release().clones("repeat"), 1);
}

#[test]
fn clones_are_shared_only_if_they_come_out_the_same() {
    let pick = "function pick(list, k) { return k < 1 ? list[k] : pick(list, k - 1) | list[k] }";
    let source = format!("{pick}\n{}", in_loop("print(pick(a, i), pick(b, i))"));
    let alike = case(&source, "n, ['a'], [text(n)]").release();
    let function = alike.facts.contexts[alike.copies("pick").next().unwrap().context].function;
    let is_clone =
        |context: &&pit_facts::Context| context.function == function && context.role == pit_facts::Role::Clone;
    assert_eq!((alike.facts.contexts.values().filter(is_clone).count(), alike.clones("pick")), (2, 1));
    assert_eq!(case(&source, "n, ['a'], [x]").release().clones("pick"), 2);
}

#[test]
fn unreachable_code_is_dropped() {
    let module = format!("{CALLEES}\nreturn {{g, h}}");
    let link = |body: &str| {
        let source = format!("def tools = use('tools')\nfunction f(n) {{ {body} }}");
        case(&source, "n").with("tools.cm", &module).release()
    };
    for body in
        ["return tools.g(n)", "return n < 0 ? tools.h(n) : tools.g(n)", "return is_text(n) ? tools.h(n) : tools.g(n)"]
    {
        let optimized = link(body);
        assert_eq!(["g", "h"].map(|name| optimized.copies(name).count().min(1)), [1, 0], "{body}");
    }
    for body in ["return n > 1 ? tools.h(n) : tools.g(n)", "return tools[args[0]](n)"] {
        assert_ne!(link(body).copies("h").count(), 0, "{body}");
    }
}

#[test]
fn a_small_recursion_is_inlined_in_itself_once_unless_it_loops() {
    let calls = |body| {
        let optimized = case(&format!("function g(n) {{ {body} }}\nfunction f(n) {{ return [g(n)] }}"), "n").release();
        let g = optimized.copies("g").next().unwrap();
        g.placed().filter(|&value| matches!(g.insts[value].op, Call { .. })).count()
    };
    assert_eq!(calls("return n < 2 ? n : g(n - 1) + g(n - 2)"), 4);
    assert_eq!(calls("while (length(args) == n) print()\nreturn n < 2 ? n : g(n - 1) + g(n - 2)"), 2);
}

#[test]
fn an_unknown_callback_lets_no_other_callers_arguments_escape() {
    let callers: String = (0..20).map(|index| format!("twice({{k{index}: n}}, it => it.k{index})\n")).collect();
    let source = |callback: &str| {
        format!(
            "function twice(value, visit) {{
              if (n > 5) print(n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, n + 9, -n, n * n)
              return [visit(value), visit(value)]
            }}
            {callers}def point = {{x: n}}
            $receiver(message => {{ twice({{}}, message); twice(point, {callback}) }})
            function f(p) {{ p.x = 1 }}"
        )
    };
    assert_ops!(case(&source("it => it.x"), "point").release(), 0 => IsStone);
    assert_ops!(case(&source("message"), "point").release(), 1 => IsStone);
}
