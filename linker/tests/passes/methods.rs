//! Methods that records get from their prototypes.

use pit_optimize::ir::Op::*;

use crate::{Case, assert_ops, case};

const FIGURES: &str = "def Figure = {sides: self => 0}
                       def Circle = meme(Figure, {area: self => self.radius * 3})
                       def Square = meme(Figure, {area: self => self.side * 4, sides: self => 4})
                       def figures = [meme(Circle, {radius: x}), meme(Square, {side: x, a: 1, b: 2, c: 3, d: 4}), {n}, n]";

fn with_figures(change: &str, body: &str) -> Case {
    case(&format!("{FIGURES}\n{change}\nfunction f(it, other) {{ {body} }}"), "figures[n], figures[n + 1]")
}

#[test]
fn a_method_is_read_from_the_shape() {
    let sides = |change| with_figures(change, "return it.sides(it)");
    assert_ops!(sides("").release(), 1 => Method(_), 0 => Load { .. } | HasShape(_) | Call { .. });
    assert_ops!(sides("").without("unbox"), 0 => Method(_), 1.. => Load { .. });
    for change in
        ["Figure.sides = Square.area", "delete Square.sides", "figures[0][text(n)] = 1", "figures[n].sides = n"]
    {
        assert_ops!(sides(change).release(), 0 => Method(_));
    }
}

#[test]
fn a_method_knows_the_layout_of_its_receiver() {
    assert_ops!(with_figures("", "return it.area(it)").release(), 0 => HasShape(_), 1 => Guard(_));
    assert_ops!(with_figures("", "return it.area(other)").release(), 1.. => HasShape(_));
}

#[test]
fn two_reads_give_one_receiver_unless_something_may_write_between_them() {
    let area = |arguments| with_figures("", &format!("def box = {{it}}\nreturn box.it.area({arguments})")).release();
    assert_ops!(area("box.it, n + 1"), 0 => HasShape(_));
    assert_ops!(area("box.it, box.it = other"), 1.. => HasShape(_));
}

#[test]
fn the_one_method_of_a_record_or_null_takes_one_test() {
    for prototype in ["def Node = {size: self => self.n}", "def Node = {}\nNode.size = self => self.n"] {
        let source =
            format!("{prototype}\ndef node = () => meme(Node, {{n}})\nfunction f(it) {{ return it.size(it) }}");
        assert_ops!(case(&source, "[node()][n]").release(), 1 => Guard(_), 1 => Load { .. }, 0 => Method(_));
    }
}

#[test]
fn keys_that_are_stored_before_the_record_is_seen_are_never_null() {
    let sum = |between| {
        let source = format!(
            "function make() {{ def it = meme({{}})\nit.a = n\n{between}\nit.b = n\nreturn it }}
             function f(it) {{ return it.a + it.b }}"
        );
        case(&source, "make()").release()
    };
    assert_ops!(sum(""), 0 => Guard(_) | Fallback(_));
    assert_ops!(sum("print(it)"), 1 => Guard(_));
    assert_ops!(sum("if (n > 0)"), 1 => Guard(_));
}
