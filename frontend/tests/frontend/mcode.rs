//! The shape of the code that is emitted, which decides what the linker can prove.

use expect_test::{Expect, expect};
use pit_frontend::Kind;
use pit_unit_format::{FunctionRecord, Opcode};

use crate::{listing, unit_of};

/// Checks every function but the file's body.
#[track_caller]
fn check(source: &str, expected: &Expect) {
    let unit = unit_of(source, Kind::Module);
    let functions = (1..unit.view().function_count()).map(|function| unit.view().show_function(function).to_string());
    expected.assert_eq(&functions.collect::<String>());
}

#[test]
fn a_loop_has_a_phi_only_for_what_changes_and_is_used() {
    check(
        "function sum(xs) {
          var total = 0, i = 0, item = null, fixed = xs
          for (i = 0; i < length(xs); i++) { item = fixed[i]; fixed = fixed; total += item }
          return total
        }",
        &expect![[r#"
            function f1 sum
              b0:
                v0 = parameter[0]
                jump 0, 0 -> b1
              b1 (loop):
                v2 = phi
                v3 = phi
                v4 = length v0
                v5 = less v3, v4
                branch v5 -> b2, b3
              b2:
                v7 = get v0, v3
                v8 = add v2, v7
                v9 = add v3, 1
                jump v8, v9 -> b1
              b3:
                return v2
        "#]],
    );
}

#[test]
fn exits_follow_their_loop() {
    check(
        "function f(a, b) { while (a) { if (b()) return 1; a() } return 2 }",
        &expect![[r#"
        function f1 f
          b0:
            v0 = parameter[0]
            v1 = parameter[1]
            jump -> b1
          b1 (loop):
            branch v0 -> b2, b5
          b2:
            v4 = call v1
            branch v4 -> b4, b3
          b3:
            v6 = call v0
            jump -> b1
          b4:
            return 1
          b5:
            return 2
    "#]],
    );
}

#[test]
fn conditions_branch_on_their_comparisons() {
    check(
        "function f(a, b) { if (!(a != null && logical(a < b)) || is_text(b | a)) a() }",
        &expect![[r#"
        function f1 f
          b0:
            v0 = parameter[0]
            v1 = parameter[1]
            v2 = is[null] v0
            branch v2 -> b9, b1
          b1:
            v4 = less v0, v1
            branch v4 -> b2, b8
          b2:
            v6 = is[null] v1
            branch v6 -> b4, b3
          b3:
            jump v1 -> b5
          b4:
            jump v0 -> b5
          b5:
            v10 = phi
            v11 = is[text] v10
            branch v11 -> b6, b7
          b6:
            jump -> b10
          b7:
            jump -> b11
          b8:
            jump -> b10
          b9:
            jump -> b10
          b10:
            v17 = call v0
            jump -> b11
          b11:
            return null
    "#]],
    );
}

#[test]
fn constants_fold_and_reach_inner_functions() {
    let source = "def SIZE = 2 ** 4 - 1, ON = SIZE > 20 || null, NAME = 'a' + `b`
        return n => { def half = SIZE // 2; if (ON) print(() => 1); return () => [n, half, NAME, 1 / 0, -0, pi] }";
    expect![[r#"
        function f0 <top>
          b0:
            v0 = closure[f1]
            return v0
        function f1 <anonymous>
          b0:
            v0 = parameter[0]
            v1 = closure[f2] v0
            return v1
        function f2 <anonymous>
          b0:
            v0 = capture[0]
            v1 = new_array v0, 7, "ab", null, 0, 3.141592653589793
            return v1
    "#]]
    .assert_eq(&listing(source));
}

#[test]
fn only_variables_that_functions_name_are_module_variables() {
    let source = "var local = args[0], count = 0, table = {b: local, a: null, b: 2}
        function next() { count++; return table }
        return [table, count, next]";
    expect![[r#"
        variable count
        variable table
        function f0 <top>
          b0:
            v0 = closure[f1]
            v1 = builtin[_args]
            v2 = call v1
            v3 = get v2, 0
            set_variable[count] 0
            v5 = new_record "a", null, "b", 2
            set_variable[table] v5
            v7 = get_variable[count]
            v8 = new_array v5, v7, v0
            return v8
        function f1 next
          b0:
            v0 = get_variable[count]
            v1 = add v0, 1
            set_variable[count] v1
            v3 = get_variable[table]
            return v3
    "#]]
    .assert_eq(&listing(source));
}

#[test]
fn closures_copy_what_is_final_and_share_the_rest() {
    check(
        "function outer(limit) {
          if (limit == 0) return null
          def step = limit * 2
          var count = 0
          return tick
          function tick() { return add() < limit && tick }
          function add() { return count += step }
        }",
        &expect![[r#"
            function f1 outer
              b0:
                v0 = parameter[0]
                v1 = equal v0, 0
                branch v1 -> b1, b2
              b1:
                return null
              b2:
                v4 = multiply v0, 2
                v5 = new_cell
                set_cell v5, 0
                v7 = closure[f2] v4, v5
                v8 = closure[f3] v0, v7
                return v8
            function f2 add
              b0:
                v0 = capture[0]
                v1 = capture[1]
                v2 = get_cell v1
                v3 = add v2, v0
                set_cell v1, v3
                return v3
            function f3 tick
              b0:
                v0 = capture[0]
                v1 = capture[1]
                v2 = call v1
                v3 = less v2, v0
                branch v3 -> b2, b1
              b1:
                jump v3 -> b3
              b2:
                v6 = current
                jump v6 -> b3
              b3:
                v8 = phi
                return v8
        "#]],
    );
}

#[test]
fn a_ring_of_functions_needs_one_cell() {
    let unit =
        unit_of("function f() { function a() { b() } function b() { c() } function c() { a() } a() }", Kind::Module);
    assert_eq!(unit.view().function(1).ops.iter().filter(|op| op.opcode() == Opcode::NewCell).count(), 1);
}

#[test]
fn a_self_tail_call_is_a_jump_that_applies_defaults_again() {
    check(
        "def count = (n, total = 0) => n < 1 ? total : count(n - 1)",
        &expect![[r#"
        function f1 count
          b0:
            v0 = parameter[0]
            v1 = parameter[1]
            jump v0, v1 -> b1
          b1 (loop):
            v3 = phi
            v4 = phi
            v5 = is[null] v4
            branch v5 -> b3, b2
          b2:
            jump v4 -> b4
          b3:
            jump 0 -> b4
          b4:
            v9 = phi
            v10 = less v3, 1
            branch v10 -> b6, b5
          b5:
            v12 = subtract v3, 1
            jump v12, null -> b1
          b6:
            return v9
    "#]],
    );
}

#[test]
fn a_name_that_may_change_makes_no_self_tail_call() {
    let loops = |source| listing(source).contains("(loop)");
    assert!(
        ["var f = () => f()", "var f = 1; f = 2; def f = () => f()", "var g = function f() { go f() }; g = 1"]
            .map(loops)
            == [true; 3]
    );
    assert!(
        ["var f = () => f(); f = 1", "var f = () => f(); var f = 1", "var f = () => { f = 1 }; def f = () => f()"]
            .map(loops)
            == [false; 3]
    );
}

#[test]
fn a_handler_shares_cells_with_its_guarded_function() {
    check(
        "function f(x, y = 1) { var seen = x, hidden = y; seen = hidden(); return x } disruption { return [seen, x] }",
        &expect![[r#"
            function f1 f
              b0:
                v0 = parameter[0]
                v1 = parameter[1]
                v2 = new_cell
                v3 = attempt[f2] v0, v1, v2
                v4 = is[disrupted] v3
                branch v4 -> b2, b1
              b1:
                return v3
              b2:
                v7 = get_cell v2 (early)
                v8 = new_array v7, v0
                return v8
            function f2 f (guarded)
              b0:
                v0 = parameter[0]
                v1 = parameter[1]
                v2 = parameter[2]
                v3 = is[null] v1
                branch v3 -> b2, b1
              b1:
                jump v1 -> b3
              b2:
                jump 1 -> b3
              b3:
                v7 = phi
                set_cell v2, v0
                v9 = call v7
                set_cell v2, v9
                return v0
        "#]],
    );
}

#[test]
fn arguments_come_before_the_callee() {
    check(
        "function f(a) { log.debug(a()); log.error(a.x); go a[0].first(a[1]).second(a[2]) }",
        &expect![[r#"
        function f1 f
          b0:
            v0 = parameter[0]
            v1 = get v0, "x"
            v2 = builtin[_log_error]
            v3 = call v2, v1
            v4 = get v0, 2
            v5 = get v0, 1
            v6 = get v0, 0
            v7 = method v6, "first"
            v8 = call v7, v5
            v9 = method v8, "second"
            tail_call v9, v4
    "#]],
    );
}

#[test]
fn a_template_displays_early_only_what_a_later_part_could_change() {
    check(
        "function f(a) { return [`${a}-${text(a[0])}`, `${a}${a * 2}${a[]}${a}`] }",
        &expect![[r#"
        function f1 f
          b0:
            v0 = parameter[0]
            v1 = get v0, 0
            v2 = builtin[text]
            v3 = call v2, v1
            v4 = template v0, "-", v3
            v5 = display v0
            v6 = multiply v0, 2
            v7 = pop v0
            v8 = template v5, v6, v7, v0
            v9 = new_array v4, v8
            return v9
    "#]],
    );
}

#[test]
fn a_program_checks_its_result_and_names_what_it_starts() {
    let unit = unit_of("def m = use('m')\n$start(null, 'job', [m])\nreturn m", Kind::Program);
    expect![[r#"
        use "m"
        start "job"
        function f0 <top>
          b0:
            v0 = import["m"]
            v1 = new_array v0
            v2 = program["job"]
            v3 = builtin[$start]
            v4 = call v3, null, v2, v1
            v5 = builtin[_program_result]
            v6 = call v5, v0
            return null
    "#]]
    .assert_eq(&unit.view().to_string());
}

#[test]
fn built_in_units_have_their_privileges() {
    let source = "function is_text(v) { return is_text(v) }
        function print(value, arguments) { return _each(arguments, __stone(1)) }
        function _each(xs, f?) { return __callback(f?, __element(xs, 0)) ? _each(xs) : xs + 1 }";
    let unit = unit_of(source, Kind::Prelude);
    expect![[r#"
        function f0 <top>
          b0:
            return null
        function f1 is_text (exported)
          b0:
            v0 = parameter[0]
            v1 = is[text] v0
            return v1
        function f2 print (variadic) (exported)
          b0:
            v0 = parameter[0]
            v1 = native[stone] 1
            v2 = builtin[_each]
            v3 = call v2, v0, v1
            return v3
        function f3 _each (exported)
          b0:
            v0 = parameter[0]
            v1 = parameter[1]
            jump v1 -> b1
          b1 (loop):
            v3 = phi
            v4 = element v0, 0
            v5 = callback v3, v4
            branch v5 -> b2, b3
          b2:
            jump null -> b1
          b3:
            v8 = add v0, 1
            return v8
    "#]]
    .assert_eq(&unit.view().to_string());
    let signatures =
        [2, 3].map(|index| unit.view().function(index).record).map(|row| (row.parameters, row.length, row.flags));
    assert_eq!(
        signatures,
        [(1, 1, FunctionRecord::EXPORTED | FunctionRecord::VARIADIC), (2, 1, FunctionRecord::EXPORTED)]
    );
}

#[test]
fn an_operation_has_the_position_of_its_first_token_and_its_bare_operands() {
    let unit = unit_of("var a = args\n/* é */ a.b = (a) + a < 1", Kind::Module);
    let (unit, body) = (unit.view(), unit.view().function(0));
    let describe = |opcode| {
        let pc = body.ops.iter().position(|op| op.opcode() == opcode).unwrap() as u32;
        (unit.position(&body, pc).line, unit.position(&body, pc).column, unit.operand_names(&body, pc))
    };
    let expected = [(2, 15, ["", "a"]), (2, 15, ["", ""]), (2, 9, ["", ""])];
    assert_eq!([Opcode::Add, Opcode::Less, Opcode::Set].map(describe), expected);
}

#[test]
fn comments_layout_and_names_leave_the_hash_alone() {
    let hash = |source| unit_of(source, Kind::Module).view().hash();
    let plain = hash("var n = 1\nreturn x => x + n++");
    assert_eq!(plain, hash("// note\n\nvar count = 1; return (item) =>\n  item + count++"));
    assert_ne!(plain, hash("var n = 2\nreturn x => x + n++"));
}
