//! Long and deep sources. Each would take minutes if a phase were quadratic, or overflow a test thread's stack if it
//! recursed on a chain.

use pit_frontend::{Kind, NESTING_LIMIT, REPORT_LIMIT, compile};

use crate::{errors, unit_of};

const LONG: usize = 100_000;

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// Compiles a function's body, and checks that its code is in proportion.
#[track_caller]
fn compile_body(body: &str) {
    let unit = unit_of(&format!("return function(a) {{ var v = a\n{body}\n}}"), Kind::Module);
    assert!(unit.view().op_count() > 3 && unit.bytes().len() < body.len() * 64, "{}", &body[..60]);
}

#[test]
fn long_chains_of_operators() {
    for link in [
        " + a",
        " && a",
        " || a && v",
        " | a",
        ", a()",
        " != a",
        ".b",
        "(a)",
        ".m(a)",
        "[a]",
        " ? v : a",
        " && (v = a())",
    ] {
        compile_body(&format!("v = a{}; if (a{0}) return v", link.repeat(LONG / 4)));
    }
    compile_body(&format!("return ''{}", " + 'abc'".repeat(LONG)));
    compile_body(&format!("return `{}`", "${a()}-".repeat(LONG)));
}

#[test]
fn long_chains_of_branches() {
    compile_body(&format!("{} v = 0; return v", repeat(LONG, |n| format!("if (a == {n}) v = a ? {n} : v\nelse "))));
    compile_body(&format!("while (a) {{ {} }} return v", "if (v()) break\nv++\nif (a()) continue\n".repeat(LONG / 3)));
}

#[test]
fn many_variables() {
    let count = LONG / 3;
    let declarations = repeat(count, |n| format!("var v{n} = a\n"));
    let uses = repeat(count, |n| format!("a(v{n})\n"));
    compile_body(&format!("{declarations}{}{uses}", repeat(count, |n| format!("if (a) v{n}++\n"))));
    compile_body(&format!("{declarations}{};", repeat(count, |n| format!("if (a()) v{n} = 1\nelse "))));
}

#[test]
fn many_functions() {
    let chain = repeat(LONG / 2, |n| format!("function f{n}() {{ return f{}() + v }}\n", (n + 1) % (LONG / 2)));
    compile_body(&format!("return f0\n{chain}"));
}

#[test]
fn huge_literals() {
    let unit = unit_of(&format!("return [{}]", repeat(1_000_000, |n| format!("-{},", n % 1000))), Kind::Module);
    assert_eq!((unit.view().op_count(), unit.view().constant_count()), (2, 1000));
    compile_body(&format!("return [{}]", "a, 1, ".repeat(LONG)));
    compile_body(&format!("return {{{}}}", repeat(LONG, |n| format!("k{n}: a, "))));
}

#[test]
fn a_variable_for_each_of_many_arms() {
    let count = 7000;
    let declarations = repeat(count, |n| format!("var v{n} = 0\n"));
    let arms = repeat(count, |n| format!("if (a) v{n} = 1\nelse "));
    compile_body(&format!("{declarations}{arms};return [{}]", repeat(count, |n| format!("v{n},"))));
}

#[test]
fn joins_that_multiply_with_depth_are_refused_past_their_limit() {
    let (count, breaks) = (10_000, "if (args[0]) break\n".repeat(60));
    let [declarations, stores, uses] =
        ["var v# = 0\n", "v# = 1\n", "v#,"].map(|form| repeat(count, |n| form.replace('#', &n.to_string())));
    let loops = (0..30).fold(stores, |inner, _| format!("while (args[1]) {{\n{breaks}{inner}{breaks}}}\n"));
    assert_eq!(errors(format!("{declarations}{loops}return [{uses}]")), "limit@1:1");
}

#[test]
fn captures_that_multiply_with_depth_are_refused_past_their_limit() {
    let (declarations, uses) = (repeat(40_000, |n| format!("var v{n} = a\n")), repeat(40_000, |n| format!("v{n},")));
    assert_eq!(
        errors(format!("function f(a) {{ {declarations} return {}[{uses}] }}", "() => ".repeat(450))),
        "limit@1:1"
    );
}

#[test]
fn nesting_is_taken_up_to_the_limit_and_no_further() {
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("a(", ")"),
        ("a[", "]"),
        ("!", ""),
        ("a ** ", ""),
        ("a = ", ""),
        ("x => ", ""),
        ("a ? ", " : a"),
        ("`${", "}`"),
        ("{", "}"),
        ("if (a) ", ""),
        ("while (a++) {", "}"),
        ("function f() {", "} disruption {}"),
        ("a || a && a == a < a | a & a + a * (", ")"),
    ] {
        let nest = |depth| format!("var a = args; {}a{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(errors(nest(NESTING_LIMIT as usize)), "", "{open}");
        for depth in [NESTING_LIMIT as usize + 1, LONG / 10] {
            let found = errors(nest(depth));
            assert!(found.starts_with("syntax@1:") && !found.contains(' '), "{open}: {found}");
        }
    }
}

#[test]
fn large_regexes() {
    let regex =
        |depth, alternatives| format!("/{}{}{}/", "(".repeat(depth), "a|".repeat(alternatives), ")".repeat(depth));
    assert_eq!(
        [regex(255, 4000), regex(256, 0), regex(LONG, 0), regex(0, LONG)].map(errors),
        ["", "syntax@1:1", "syntax@1:1", ""]
    );
}

#[test]
fn reports_are_capped() {
    for line in ["missing\n", "1 +* 2\n", "let a = 1\n", "1 === 1\n"] {
        assert_eq!(compile(line.repeat(LONG).as_bytes(), Kind::Module).err().unwrap().len(), REPORT_LIMIT);
    }
}
