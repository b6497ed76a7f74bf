//! Which reads of a variable may come before its declaration. Missing one is a miscompile; one too many costs speed.

use crate::listing;

/// In each source, `k` is the only variable that may be read early.
fn early_reads(source: &str) -> usize {
    listing(source).matches("(early)").count()
}

#[test]
fn a_read_that_can_come_first_is_marked() {
    for source in [
        "function f() { return k } f(); def k = 1",
        "function f() { return g() } function g() { return k } f(); def k = 1",
        "def f = () => k; def k = f()",
        "def box = {f: () => k}; def alias = [box]; alias[0].f(); def k = 1",
        "var f = null; f = () => k; f(); def k = 1",
        "var f = 1; var f = () => k; f(); def k = 1",
        "def r = {length: () => k}; def k = length(r)",
        "return () => k; def k = 1",
        "$delay(() => k); if (args) return; def k = 1",
        // A module's body may run what was handed to another module.
        "def a = use('a'); def hooks = a.hooks(); hooks.first = () => k; def b = use('b'); def k = 1",
        // A panic skips the declaration, and a caller's handler may then run what was handed out.
        "function f(out) { out[] = () => k; def x = out * 2; def k = 1 }",
        "function f(out) { def box = []; def get = () => box[0](); out(get); box[] = () => k; def x = -out; def k = 1 }",
        "function f(a = () => k, b = a()) { def k = 1 }",
        "function f() { def k = 1 } disruption { return k }",
        "function f() { def k = 1 } disruption { return () => k }",
        "function f() { def k = 1; function g() { return k } } disruption { return g() }",
        "function f() { def k = 1 } disruption { def g = () => k; return g() }",
        "function f() { return () => k } disruption { def k = 1 }",
    ] {
        assert_eq!(early_reads(source), 1, "{source}\n{}", listing(source));
    }
    let through_a_handler = "function f(x) { def o = {g: () => k}; def y = -x; def k = [] } disruption { o.g() }";
    assert_eq!(early_reads(through_a_handler), 2, "both `o` and `k`");
}

#[test]
fn a_read_that_cannot_is_not() {
    for source in [
        "function f() { return k } def k = []; f()",
        "function f() { return k } print(args[0]); def k = array(9); f()",
        "def f = () => g(); def g = () => k; def m = use('m'); def k = m.make(); f()",
        "def box = {f: () => k}; array(3); def k = array(3); return box",
        "def k = stone({f: () => k}); return k",
        "def k = meme(null, {f: () => k}); k.f()",
        "def table = {}; table.f = () => k; def k = [2 * 3]; return table",
        "function f(x) { def even = n => odd(n); def odd = n => even(n); return even(x) }",
        "function f(x) { def g = () => k; def k = x(); return g }",
        "function f(x) { return x } disruption { var k = x(); k++; return k }",
    ] {
        assert_eq!(early_reads(source), 0, "{source}\n{}", listing(source));
    }
}
