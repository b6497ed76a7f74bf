//! Joining texts at once.

use pit_optimize::ir::Op::*;

use crate::{assert_ops, case};

#[test]
fn nested_templates_and_sums_make_one_text() {
    let case = case("function f(a) { return `<${a}>` + `(${a})` + a }", "text(n)");
    assert_ops!(case.release(), 1 => Spread(..), 0 => Concatenate);
    assert_ops!(case.without("join"), 2 => Spread(..), 2 => Concatenate);
}

#[test]
fn a_text_that_is_used_twice_or_shows_a_container_is_made_where_it_is() {
    for body in ["def t = `<${a}>`; return [`(${t})`, t]", "def t = `<${b}>`; b[] = 1; return `(${t})`"] {
        assert_ops!(case(&format!("function f(a, b) {{ {body} }}"), "text(n), [n]").release(), 2 => Spread(..));
    }
}

#[test]
fn a_character_equals_only_its_own_word() {
    let equal = |left| case(&format!("function f(a, b) {{ return {left} == b }}"), "text(n), text(x)").release();
    assert_ops!(equal("a[n]"), 0 => Fallback(_));
    assert_ops!(equal("a"), 1 => Fallback(_));
}

#[test]
fn constants_are_told_apart_by_their_words() {
    let is_addition = |other| {
        let source = format!(
            "def nodes = [{{type: 'addition'}}, {{type: {other}}}]\nfunction f(a) {{ return a.type == 'addition' }}"
        );
        case(&source, "nodes[n]").release()
    };
    assert_ops!(is_addition("'negation'"), 0 => Fallback(_));
    assert_ops!(is_addition("'add' + text(n)"), 1 => Fallback(_));
}
