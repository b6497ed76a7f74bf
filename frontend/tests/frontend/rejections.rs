//! The code and the place of every error that one file can have.

use crate::errors;

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(errors(source), *expected, "{source}");
    }
}

#[test]
fn syntax() {
    assert_eq!(errors(b"print(1)\nprint('\xff')"), "syntax@2:8");
    check(&[
        ("var é = 1", "syntax@1:5"),
        ("print('a\nb')", "syntax@1:7"),
        ("print(`a${1", "syntax@1:7"),
        ("1 /* open", "syntax@1:3"),
        ("print(/a\n/)", "syntax@1:7"),
        (
            r"print(/(/, /\p{l}/, /(?i:a)/, /(?<a>.)|(?<a>.)/, /a{2,1}/)",
            "syntax@1:7 syntax@1:12 syntax@1:21 syntax@1:31 syntax@1:50",
        ),
        ("print(/a/ii, /a/y)", "syntax@1:10 syntax@1:17"),
        ("1 === 2; 1 !== 2; 1 ?? 2", "syntax@1:3 syntax@1:12 syntax@1:21"),
        ("print(...args)", "syntax@1:7"),
        ("var {a} = args", "syntax@1:5"),
        ("for (x of args) print(x)", "syntax@1:8"),
        ("for (x in args) print(x)", "syntax@1:15"),
        ("if (1) print(1) else print(2)", "syntax@1:17"),
        ("print(1 + x => x)", "syntax@1:13"),
        ("a: print(1)", "syntax@1:4"),
        ("print({1: 2})", "syntax@1:8"),
        ("function f() {\n  print(1)\n", "syntax@2:11"),
        ("}", "syntax@1:1"),
    ]);
}

#[test]
fn a_syntax_error_hides_later_checks_but_not_other_syntax_errors() {
    check(&[(
        "var a = 1 +* missing\nfunction f() {\n  g(1 2)\n  h(,)\n}\nvar b = missing",
        "syntax@1:12 syntax@3:7 syntax@4:5",
    )]);
}

#[test]
fn habits_of_other_languages() {
    check(&[
        ("let a = 1\nconst b = 2\nb = a", "banned-word@1:1 banned-word@2:1 assign-const@3:1"),
        ("try { print(1) } catch (e) { }\nthrow 1", "banned-word@1:1 banned-word@2:1"),
        ("print({class: 1, new() {}}.class)", ""),
        ("print({this})", "banned-word@1:8"),
        (
            "print(~1, 1 ^ 2, 1 << 2, 1 >>> 2)",
            "bitwise-operator@1:7 bitwise-operator@1:13 bitwise-operator@1:20 bitwise-operator@1:28",
        ),
    ]);
}

#[test]
fn declarations() {
    check(&[
        ("if (1) { def a = 1; a } else { def a = 2; a }", "decl-position@1:10 decl-position@1:32"),
        ("for (var i = 0; i < 1; i++) { function f() {} f() }", "decl-position@1:6 decl-position@1:31"),
        ("var a, b = a", "decl-uninitialised@1:5"),
        ("var $a = $b => 1", "decl-endowment@1:5 decl-endowment@1:10"),
        ("def a = 1; var a = 2", "redeclare@1:16"),
        ("var a = 1; function a() {}", "redeclare@1:21"),
        ("function f(a) { } disruption { var a = 1 }", "redeclare@1:36"),
        ("var a = 1; var a = 2; a = 3; def a = 4; var g = function f() { var f = 1; f = 2 }", ""),
        ("(a, b, a) => 1", "duplicate-param@1:8"),
        ("(a, b, c, d, e) => 1", "too-many-params@1:14"),
    ]);
}

#[test]
fn names_and_assignments() {
    check(&[
        ("function f() { a++ } def a = 1", "assign-const@1:16"),
        ("var a = 1; def a = 2; a += 1", "assign-const@1:23"),
        ("function f(p) { p = f = 1 }", "assign-const@1:17 assign-const@1:21"),
        (
            "a = 1; print = 2; $me = 3; log = 4",
            "assign-unbound@1:1 assign-unbound@1:8 assign-unbound@1:19 assign-unbound@1:28",
        ),
        (
            "var a = 1; (a) = 2; a[] += 1; a()++; delete a",
            "bad-target@1:12 bad-target@1:21 bad-target@1:31 bad-target@1:45",
        ),
        ("if (false) log.debug(a, $b, _args, __stone(1))", "unbound@1:22 unbound@1:25 unbound@1:29 unbound@1:36"),
        ("var a = a; b = 1; var b = 2", "forward-reference@1:9 forward-reference@1:12"),
        ("function f(a = b) { var b = c } disruption { var c = b }", "forward-reference@1:16 forward-reference@1:29"),
        (
            "def a = [], r = {}, t = `x`\na.x = 1; a['x']++; r[0] = 1; t[] = 1",
            "shape@2:1 shape@2:10 shape@2:20 shape@2:30",
        ),
        ("def a = [], r = {}; var v = []; delete a.x; a.x.y = 1; r[-1] = 1; v.x = 1", ""),
        ("normalize($portal, $contact)", "unsupported@1:1 unsupported@1:11 unsupported@1:20"),
    ]);
}

#[test]
fn control() {
    check(&[
        ("break; while (1) (() => { continue })", "loop-control@1:1 loop-control@1:27"),
        ("a: while (1) { a: for (;;) break b }", "label@1:16 label@1:34"),
        ("function f() { go 1; go (f()); go\nf() }", "go-not-call@1:16 go-not-call@1:22 go-not-call@1:32"),
        ("function f() { go f() } disruption {}", "go-with-handler@1:16"),
        ("function f() { go f(); function g() {} }", "go-with-closure@1:16"),
        ("go print(1)", "go-top-level@1:1"),
    ]);
}

#[test]
fn special_forms() {
    check(&[
        ("var a = use('a')\ndef b = use(`b`)\ndef c = use('c').d", "use-form@1:9 use-form@2:9 use-form@3:9"),
        ("function f() { def a = use('a') }", "use-form@1:24"),
        ("log(1); log.a; log['a'](1); log.a = 1", "log-form@1:1 log-form@1:9 log-form@1:16 log-form@1:29"),
        ("$start; $start('a'); $start(null, args[0])", "start-form@1:1 start-form@1:9 start-form@1:22"),
        ("def use = x => x, log = use(1); log.a", ""),
    ]);
}
