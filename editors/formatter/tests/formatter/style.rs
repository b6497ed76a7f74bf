//! What the style looks like.

use expect_test::{Expect, expect};

use crate::formatted;

/// A `~` stands for a name that is too long for three to share a line.
#[track_caller]
fn check(source: &str, expected: &Expect) {
    let long = "x".repeat(45);
    let once = formatted(&source.replace('~', &long));
    expected.assert_eq(&once.replace(&long, "~"));
    assert_eq!(formatted(&once), once);
}

#[test]
fn spacing_and_statements() {
    check(
        "\n\nvar a=1,b={ x:'t','y':'\"',[a]:-1,m( p|2 ){return p}, };;\n\n\n\
         function f (x){if(x){a++}else if(!x)b=x ?1:2;else{};outer:for(;;)while(a);do{break outer}while(a<1)}\
         disruption{disrupt}\nb[]=(c,d)=>({c,d})",
        &expect![[r#"
            var a = 1, b = {x: "t", "y": '"', [a]: -1, m(p | 2) { return p }}

            function f(x) {
              if (x) {
                a++
              } else if (!x) b = x ? 1 : 2
              else {}
              outer: for (;;) while (a);
              do {
                break outer
              } while (a < 1)
            } disruption {
              disrupt
            }
            b[] = (c, d) => ({c, d})
        "#]],
    );
}

#[test]
fn long_lines() {
    check(
        "f(~, ~, ~)\ndef a = ~ + ~ * ~ + 1,\nb = 2, c = 3\nif (~ && ~ && ~) return\nif (~ && ~) f(~)\n\
         def c = ~ ? ~ : ~\ndef d = a ? ~ : b ? ~ : ~\ndef e = x => f(~, ~, xxxxxxxxxxxxxxxxxxx)\nreturn {~, ~, ~, a, b}",
        &expect![[r#"
            f(
              ~,
              ~,
              ~
            )
            def a = ~ +
              ~ * ~ +
              1,
              b = 2, c = 3
            if (
              ~ &&
              ~ &&
              ~
            ) return
            if (~ && ~)
              f(~)
            def c = ~
              ? ~
              : ~
            def d = a ? ~
              : b ? ~
              : ~
            def e = x =>
              f(~, ~, xxxxxxxxxxxxxxxxxxx)
            return {
              ~, ~,
              ~, a, b
            }
        "#]],
    );
}

#[test]
fn a_call_hugs_a_function_or_its_last_literal() {
    check(
        "$delay(function() {\na\n}, 1)\nprint(text(array(a, x => {\nb\n})))\nf(~, {a: g(~), b: ~})\n\
         if (a) f(`one\n  two`)\nf(~, ~, ~, function() { a; b })",
        &expect![[r#"
            $delay(function() {
              a
            }, 1)
            print(text(array(a, x => {
              b
            })))
            f(~, {
              a: g(~),
              b: ~
            })
            if (a) f(`one
              two`)
            f(
              ~,
              ~,
              ~,
              function() {
                a
                b
              }
            )
        "#]],
    );
}

#[test]
fn a_break_after_an_opening_bracket_is_kept() {
    check(
        "a = [\n1, 0,\n0, 1]\nb = {\nx: f(), y: 2,\n\nz: 3}\nc = [1,\n2]\nd = () => {\nreturn 1 }",
        &expect![[r#"
        a = [
          1, 0,
          0, 1
        ]
        b = {
          x: f(),
          y: 2,

          z: 3
        }
        c = [1, 2]
        d = () => {
          return 1
        }
    "#]],
    );
}

#[test]
fn comments() {
    check(
        "#!/usr/bin/env pit\n// One.   \n\n\n// Two.\nf(a /* in */, /* line */ b) // is words\nif (a)     // why\n{\n\
         // only\n}\n// otherwise\nelse b\nc = a  // left\n+ b\ng(a  // first\n, b\n// last\n)\n/* end */",
        &expect![[r#"
            #!/usr/bin/env pit
            // One.

            // Two.
            f(a /* in */, /* line */ b)  // is words
            if (a) {  // why
              // only
            }
            // otherwise
            else b
            c = a +  // left
              b
            g(
              a,  // first
              b
              // last
            )
            /* end */
        "#]],
    );
}

#[test]
fn meaning_that_depends_on_white_space() {
    check(
        "a = b//c; a = b  //c\na = ~ // ~ // ~\na; (b); [c]; -d; /e/; +!(1, 2); ++a\na\n(b)\n\
         a = - -b + - !(c) + ! =!(a, b) + 1 .x + +! [0]\nreturn\na",
        &expect![[r#"
            a = b // c
            a = b  //c
            a = ~ // ~ // ~
            a
            ;(b)
            ;[c]
            ;-d
            ;/e/
            ;+!(1, 2)
            ++a
            a(b)
            a = - -b + - !(c) + ! =!(a, b) + 1 .x + +! [0]
            return
            a
        "#]],
    );
}

#[test]
fn a_file_as_windows_saves_it() {
    let clean = "// Note.\nif (a) {\n  f(`one\ntwo`) /* three\n  four */\n}\n";
    assert_eq!(formatted(&format!("\u{FEFF}{}", clean.replace("  f(", "\tf(").replace('\n', "\r\n"))), clean);
    assert_eq!(formatted(" \n;\n"), "");
}
