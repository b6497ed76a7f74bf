//! The edits that diagnostics offer.

use crate::diagnostics;

#[test]
fn a_fix_leaves_nothing_to_report() {
    let cases = [
        ("print(1 === 2)", "print(1 == 2)"),
        ("print(args[0] ?? 2)", "print(args[0] | 2)"),
        ("print(1 and 2)", "print(1 && 2)"),
        ("const a = 1; print(a)", "def a = 1; print(a)"),
        ("var a; print(a)", "var a = null; print(a)"),
        ("def a = 1; a += 1", "var a = 1; a += 1"),
        ("print(lenght(args))", "print(length(args))"),
        ("print(undefined)", "print(null)"),
        ("// Notes.\nprint(json)", "// Notes.\ndef json = use(\"json\")\nprint(json)"),
        ("print(5) // seconds", "print(5)  // seconds"),
        ("outer: while (1) break outre", "outer: while (1) break outer"),
        ("return function() { go print() } disruption {}", "return function() { return print() } disruption {}"),
        ("def a = 1", "def _a = 1"),
    ];
    for (source, expected) in cases {
        let found = diagnostics(source);
        let fix = found.iter().find_map(|(_, diagnostic)| diagnostic.fix.as_ref()).expect(source);
        let mut fixed = source.to_owned();
        fixed.replace_range(fix.span.range(), &fix.replacement);
        assert_eq!(fixed, expected);
        assert!(diagnostics(fixed).is_empty(), "{expected}");
    }
}

#[test]
fn a_name_that_is_written_twice_is_not_renamed_once() {
    let found = diagnostics("var a = 1; a = 2; function f() { f() }");
    assert_eq!(found.iter().map(|(_, warning)| warning.fix.is_some()).collect::<Vec<_>>(), [false, false]);
}
