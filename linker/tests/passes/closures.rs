//! Closures and cells that share an environment.

use pit_optimize::ir::Op::*;

use crate::{Case, assert_ops, case};

/// `f` makes an object with three methods, and `use_of_it` is what the program does with one, `it`.
fn counter(use_of_it: &str) -> Case {
    let source = format!(
        "function f(step) {{
           var count = 0
           function bump() {{ count += step }}
           return {{next() {{ bump(); return count }}, reset() {{ count = 0 }}, peek: () => count}}
         }}
         function drive(it) {{ var i = 0\nfor (i = 0; i < n; i++) {{ {use_of_it} }} }}
         drive([f, f][n](n))"
    );
    case(&source, "n")
}

#[test]
fn an_object_of_closures_is_one_object() {
    let case = counter("it.next(); it.reset(); print(it.peek())");
    assert_ops!(case.release(), 1 => New { .. });
    assert_ops!(case.without("unbox"), 6 => New { .. });
}

#[test]
fn closures_that_must_be_told_apart_have_objects_of_their_own() {
    for use_of_it in ["print(it.next == it.peek)", "[it.next, it.peek][i]()", "print(length(it.next), length(it.peek))"]
    {
        assert_ops!(counter(use_of_it).release(), 3 => New { .. });
    }
    assert_ops!(counter("$delay(it.next, 1); $delay(it.peek, 1); $delay(it.reset, 1)").release(), 4 => New { .. });
}

#[test]
fn a_method_reaches_a_variable_through_its_sibling_in_one_load() {
    let source = "function make() {
                    var count = n
                    function read() { return count }
                    function f() { return read() }
                    return {f, write(to) { count = to }}
                  }
                  def made = make(), f = made.f
                  made.write(n + 1)";
    assert_ops!(case(source, "").release(), 1 => Load { .. });
    assert_ops!(case(source, "").without("unbox"), 3 => Load { .. });
}

#[test]
fn closures_that_go_separate_ways_keep_alive_only_their_own() {
    let source = "def kept = []
                  function f(n) { def large = array(n, 0)\nkept[] = () => length(large)\nreturn () => n }";
    let optimized = case(source, "n").release();
    let sizes: Vec<_> =
        optimized.insts().filter(|inst| matches!(inst.op, New { .. })).map(|it| it.args.len()).collect();
    assert_eq!(sizes, [1, 1], "{}", optimized.listing());
}

#[test]
fn a_closure_that_a_loop_makes_is_new_each_time() {
    let source = "function f(n) { var t = 0, i = 0, last = null\nfor (i = 0; i < n; i++) last = {g: () => t += 1}\nreturn last }";
    assert_ops!(case(source, "n").release(), in loops, 2 => New { .. });
}

#[test]
fn a_method_does_not_keep_alive_the_fields_that_it_cannot_reach() {
    let objects = |fields: &str, expected: usize| {
        let source = format!(
            "function f(list, step) {{ var count = 0\ndef self = {{{fields}, next: () => count += step}}\nreturn self }}"
        );
        let optimized = case(&source, "args, n").release();
        assert_eq!(optimized.insts().filter(|inst| matches!(inst.op, New { .. })).count(), expected, "{fields}");
    };
    objects("list", 2);
    objects("step, label: \"a long label\"", 1);
    objects("list, size: () => length(list)", 1);
    objects("list, size: () => length(self.list)", 1);
}

#[test]
fn a_call_tells_the_methods_of_several_makers_apart_by_their_records() {
    let makers = String::from_iter((1..=6).map(|id| format!("k => ({{get: () => k + {id}, other: () => k}}), ")));
    let source =
        format!("def all = array([{makers}], make => make(n))\nfunction f(it) {{ return it.get() + it.other() }}");
    assert_ops!(case(&source, "all[n]").release(), 0 => Call { callee: pit_optimize::ir::Callee::Closure, .. });
    assert_ops!(case(&source, "all[n]").release(), 0 => Load { index: 1.., .. });
}

#[test]
fn a_closure_that_is_kept_alone_shares_nothing_that_it_cannot_reach() {
    let is_shared = |next: &str, use_of_it: &str| {
        let source = format!(
            "def kept = []
            function reader(file) {{
              var count = 0
              def self = {{next: {next}, size: () => length(file), name: () => file[0]}}
              return self
            }}
            function f(n) {{ def it = reader(array(n, n))\nprint(it.next(), it.size(), it.name())\n{use_of_it}\nreturn it }}
            def later = () => arrfor(kept, each => print(is_function(each) ? each() : each))"
        );
        case(&source, "n").release().insts().filter(|inst| matches!(inst.op, New { .. })).count() == 1
    };
    assert!(is_shared("() => count += 1", "kept[] = it"));
    assert!(is_shared("() => count += length(file)", "kept[] = it.next"));
    assert!(is_shared("() => count += self.size()", "kept[] = it.next"));
    assert!(!is_shared("() => count += 1", "kept[] = it.next"));
    assert!(!is_shared("() => count += 1", "kept[] = {next: it.next}"));
}
