//! Literals, and what `/`, `!` and line breaks mean where.

use pit_frontend::Kind;
use pit_unit_format::Constant;

use crate::{errors, listing, unit_of};

#[track_caller]
fn assert_constant(expr: &str, expected: Constant<'_>) {
    let unit = unit_of(&format!("return {expr}"), Kind::Module);
    assert_eq!((unit.view().op_count(), unit.view().constant(0)), (1, expected), "{expr}");
}

#[test]
fn numbers_are_the_nearest_double() {
    let two_to_53 = 2f64.powi(53);
    for (literal, number) in [
        ("1_000.2_5", 1000.25),
        (".5e+1", 5.0),
        ("2E-3", 0.002),
        ("017", 17.0),
        ("0xfF + 0o17 + 0b1_01", 275.0),
        ("0x20000000000001", two_to_53),
        ("0x20000000000003", two_to_53 + 4.0),
        ("0x200000000000010000000000000000000000001", (two_to_53 + 2.0) * 2f64.powi(100)),
    ] {
        assert_constant(literal, Constant::Number(number));
    }
    assert_constant("1e999", Constant::Null);
    assert_constant(&format!("0x{}", "f".repeat(300)), Constant::Null);
    for literal in ["1_", "1__0", "1._5", "1.", "1.e3", "1e", "0x", "0XF", "0b2", "0x_1", "12px", "1$"] {
        assert_eq!(errors(literal), "syntax@1:1", "{literal}");
    }
}

#[test]
fn escapes_give_code_points() {
    assert_constant(r#"'\n\r\t\b\f\v\0\q\'"\é'"#, Constant::Text("\n\r\t\u{8}\u{C}\u{B}\0q'\"é"));
    assert_constant(r"'\xe9\u00E9\u{0000e9}\ud83d\ude00'", Constant::Text("ééé😀"));
    assert_constant("`a\\\r\nb\r\n$ {c} \\${d}`", Constant::Text("ab\n$ {c} ${d}"));
    for escape in
        [r"\xg1", r"\x+1", r"\u12", r"\ud83d", r"\ude00", r"\ud83d\u0041", r"\u{}", r"\u{d800}", r"\u{110000}", r"\xé"]
    {
        assert_eq!(errors(format!("'{escape}'")), "syntax@1:2", "{escape}");
    }
}

#[test]
fn a_double_slash_divides_only_where_all_four_rules_hold() {
    for divides in ["7 // 2", "7//2", "7 //2", "(7) // +2", "7 // (2)", "7 // 2  // note", "7 // .2e1"] {
        assert_constant(divides, Constant::Number(3.0));
    }
    for comment in
        ["7  // 2", "7\t// 2", "7 //  2", "7 // 2 halves", "7\n// 2", "7 // 'two'", "7 //", "7 //=2", "7 /**/ // 2"]
    {
        assert_constant(comment, Constant::Number(7.0));
    }
    assert!(listing("var a = args; a //= 2").contains("floor_divide"));
    assert!(listing("var a = args; a // a in a").contains("floor_divide"));
    assert!(!listing("var a = {} // a").contains("floor_divide"));
}

#[test]
fn position_decides_between_readings() {
    for (source, same) in [
        ("a!=b", "a != b"),
        ("a&&!b", "a /\\ (!b)"),
        ("a =!b", "a = (!b)"),
        ("a++ /b/ a", "((a++) / b) / a"),
        ("a.in /b/ a", "(a['in'] / b) / a"),
        ("a\n++b", "a; ++b"),
        ("a\n(b)", "a(b)"),
        ("a /*\n*/ b()", "a; b()"),
        ("return\na()", "return; a()"),
        ("do a(); while (b) a()", "do { a() } while (b); a()"),
        ("-a ** -b ** a", "(-a) ** ((-b) ** a)"),
        ("a | b + a < b & a == b", "((a | (b + a)) < (b & a)) == b"),
        ("a ? b : a ? a = b : b = a", "a ? b : a ? (a = b) : (b = a)"),
    ] {
        let [source, same] = [source, same].map(|body| listing(&format!("var a = args, b = args;{body}")));
        assert_eq!(source, same);
    }
    assert!(listing("return [/[/]\\/\\-/gi, /!, []!]").contains("regex \"[/]\\\\/\\\\-\", \"gi\""));
}

#[test]
fn a_file_compiles_to_the_same_bytes_however_it_was_saved() {
    let plain = "// first\nvar a = `x\ny`\nprint(a + 1) // the rest is prose\n";
    let bytes = |source: &str| unit_of(source, Kind::Module).bytes().to_vec();
    for saved in [
        plain.replace('\n', "\r\n"),
        format!("\u{FEFF}{plain}"),
        plain.trim_end().into(),
        plain.replacen("//", "\u{FEFF}#!", 1),
    ] {
        assert_eq!(bytes(&saved), bytes(plain), "{saved:?}");
    }
    assert_eq!(errors("\u{FEFF}missing"), "unbound@1:1");
}
