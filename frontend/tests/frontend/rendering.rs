//! What a user reads.

use expect_test::{Expect, expect};

use crate::diagnostics;

#[track_caller]
fn check(source: &str, expected: &Expect) {
    expected.assert_eq(&diagnostics(source).render(false));
}

#[test]
fn a_second_place_is_labelled() {
    check(
        "def limit = 10\n\nfunction raise() {\n\tlimit += 1\n}\n",
        &expect![[r#"
        test.cm:4:2: error: `limit` is a constant, and cannot be assigned to [assign-const]
          |
        1 | def limit = 10
          |     ----- declared with `def`
        ...
        4 |     limit += 1
          |     ^^^^^
          |
          = help: declare it with `var`
    "#]],
    );
}

#[test]
fn an_unknown_name_gets_a_suggestion() {
    check(
        "var total = 1\nprint(totla, lenght(total), total?.x)\nconsole.log(json)",
        &expect![[r#"
        test.cm:2:7: error: `totla` is not declared [unbound]
          |
        2 | print(totla, lenght(total), total?.x)
          |       ^^^^^
          |
          = help: did you mean `total`?

        test.cm:2:14: error: `lenght` is not declared [unbound]
          |
        2 | print(totla, lenght(total), total?.x)
          |              ^^^^^^
          |
          = help: did you mean `length`?

        test.cm:2:29: error: `total?` is not declared [unbound]
          |
        2 | print(totla, lenght(total), total?.x)
          |                             ^^^^^^
          |
          = help: `?` can be part of a name: write `total ? a : b` for a ternary, and a plain `.` for `?.`

        test.cm:3:1: error: `console` is not declared [unbound]
          |
        3 | console.log(json)
          | ^^^^^^^
          |
          = help: write a line with `print(...)`

        test.cm:3:13: error: `json` is not declared [unbound]
          |
        3 | console.log(json)
          |             ^^^^
          |
          = help: import the module first: `def json = use("json")`
    "#]],
    );
}

#[test]
fn javascript_habits_get_advice() {
    check(
        "let a = 1 << 2\nvar json = use(\"json\")",
        &expect![[r#"
        test.cm:1:1: error: `let` is not a word of Pit [banned-word]
          |
        1 | let a = 1 << 2
          | ^^^
          |
          = help: declare a variable with `var`, at the top level of its function

        test.cm:1:11: error: Pit has no `<<` operator [bitwise-operator]
          |
        1 | let a = 1 << 2
          |           ^^
          |
          = help: write `fit.left(a, n)`, after `def fit = use("fit")`

        test.cm:2:12: error: `use` can only initialise a `def` at the top level of the file [use-form]
          |
        2 | var json = use("json")
          |            ^^^
          |
          = help: write `def name = use("path")`, with one quoted text
    "#]],
    );
    check(
        "if (1 === 2) print(typeof args)",
        &expect![[r#"
        test.cm:1:7: error: Pit has no `===` [syntax]
          |
        1 | if (1 === 2) print(typeof args)
          |       ^^^
          |
          = help: use `==`, which never converts

        test.cm:1:27: error: expected `,` or `)`, found `args` [syntax]
          |
        1 | if (1 === 2) print(typeof args)
          |                           ^^^^
          |
          = help: test a type with `is_text(v)`, `is_number(v)`, `is_array(v)` and the like
    "#]],
    );
}

#[test]
fn a_comment_that_became_a_division_is_pointed_out() {
    check(
        "var delay = 5 // seconds\n",
        &expect![[r#"
        test.cm:1:18: error: `seconds` is not declared [unbound]
          |
        1 | var delay = 5 // seconds
          |               -- ^^^^^^^
          |               |
          |               this `//` divides
          |
          = help: if this is a comment, put two spaces before its `//`; otherwise, declare it with `var seconds = ...` at the top level of a function or of the file
    "#]],
    );
}

#[test]
fn an_unclosed_bracket_is_shown() {
    check(
        "print([1, 2,\n  3)\n",
        &expect![[r#"
        test.cm:2:4: error: expected `,` or `]`, found `)` [syntax]
          |
        1 | print([1, 2,
          |       - this is still open
        2 |   3)
          |    ^
    "#]],
    );
}

#[test]
fn warnings() {
    check(
        "def os = use('os')\ndef xs = [], _kept = 1\nvar n = 0\nn = xs.length\nfunction f(unused) { f() }",
        &expect![[r#"
            test.cm:1:5: warning: the import `os` is never used [unused]
              |
            1 | def os = use('os')
              |     ^^
              |
              = help: remove it, or name it `_os` to keep it

            test.cm:3:5: warning: the variable `n` is never read [unused]
              |
            3 | var n = 0
              |     ^
              |
              = help: remove it, or name it `_n` to keep it

            test.cm:4:5: warning: an array has no members, so `.length` is always null [no-member]
              |
            4 | n = xs.length
              |     ^^^^^^^^^
              |
              = help: write `length(x)`

            test.cm:5:10: warning: the function `f` is never used [unused]
              |
            5 | function f(unused) { f() }
              |          ^
              |
              = help: remove it, or name it `_f` to keep it
        "#]],
    );
}
