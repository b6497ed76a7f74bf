//! Layouts, kinds of elements, checks on arrays and records, and objects that are never made.

use pit_abi::object::Elements;
use pit_optimize::ir::Op::*;
use pit_optimize::ir::{Miss, Type};

use crate::{Case, Optimized, assert_ops, case};

fn elements_of(optimized: &Optimized) -> Elements {
    let read =
        optimized.insts().find_map(|inst| if let Element(elements, _) = inst.op { Some(elements) } else { None });
    read.unwrap_or_else(|| panic!("no element is read in:\n{}", optimized.listing()))
}

/// Reads an array `a`, to which `statement` has done something.
fn array_case(literal: &str, statement: &str) -> Case {
    case(&format!("def a = {literal}\n{statement}\nfunction f(n, a) {{ return a[n] }}"), "n, a")
}

#[test]
fn an_array_is_as_narrow_as_its_elements() {
    let kinds = [
        ("[n % 256, 0]", Elements::Byte),
        ("[n, -1]", Elements::Int32),
        ("[x, 1]", Elements::Float),
        ("[n > 1, null]", Elements::Logical),
    ];
    for (literal, elements) in kinds {
        assert_eq!(elements_of(&array_case(literal, "").release()), elements, "{literal}");
        assert_eq!(elements_of(&array_case(literal, "").without("unbox")), Elements::Any, "{literal}");
    }
}

#[test]
fn every_store_widens_an_array() {
    let stores = [
        ("a[n] = 256", Elements::Int32),
        ("a[] = -1", Elements::Int32),
        ("a[] = 2147483648", Elements::Any),
        ("a[] = 0.5", Elements::Float),
        ("a[n] = null", Elements::Any),
        ("def holder = {list: a}\nholder.list[] = 'text'", Elements::Any),
        ("arrfor([a], list => list[] = {})", Elements::Any),
    ];
    for (statement, elements) in stores {
        assert_eq!(elements_of(&array_case("[1, 2]", statement).release()), elements, "{statement}");
    }
}

fn field_case(statement: &str) -> Case {
    case(&format!("def r = {{weight: x}}\n{statement}\nfunction f(r) {{ return r.weight }}"), "r")
}

fn load_types(optimized: &Optimized) -> Vec<Type> {
    optimized.insts().filter(|inst| matches!(inst.op, Load { .. })).map(|inst| inst.ty).collect()
}

#[test]
fn a_field_of_floats_is_raw() {
    assert_eq!(load_types(&field_case("").release()), [Type::Float]);
    assert_eq!(load_types(&field_case("").without("unbox")), [Type::Word]);
}

#[test]
fn a_field_that_may_hold_more_is_not_raw() {
    for statement in ["if (n > 1) r.weight = 'heavy'", "r[args[0]] = []"] {
        assert_eq!(load_types(&field_case(statement).release()), [Type::Reference], "{statement}");
    }
}

#[test]
fn a_shape_is_tested_only_where_layouts_disagree() {
    let read = |argument: &str| case("function f(r) { return r.size }", argument).release();
    assert_ops!(read("{size: n, name: 'a'}"), 1 => Load { .. }, 0 => HasShape(_) | Routine(_) | Get(_) | Concatenate);
    assert_ops!(read("n > 1 ? {a: 1, size: n} : {size: n, z: 1}"), 1 => Load { .. }, 0 => HasShape(_) | Routine(_) | Get(_) | Concatenate);
    let many_keys: String = (0..60).map(|key| format!("k{key}: n, ")).collect();
    assert_ops!(read(&format!("n > 1 ? {{size: n}} : {{{many_keys}}}")), 1 => HasShape(_));
}

fn walk(start: &str, condition: &str, body: &str) -> Case {
    let source =
        format!("function f(a, b) {{ var i = 0, t = 0\nfor (i = {start}; {condition}; i++) {{ {body} }}\nreturn t }}");
    case(&source, "array(n, 1), array(n, 2)")
}

#[test]
fn an_index_below_the_length_is_not_checked() {
    let optimized = walk("0", "i < length(a)", "t = a[i]; a[i] = 3").release();
    assert_ops!(optimized, 1.. => Element(_, Miss::Never), 0 => Element(_, Miss::GivesNull | Miss::Calls(_)));
    assert_ops!(optimized, 1.. => SetElement(_), 0 => CheckedSetElement { .. });
}

#[test]
fn an_index_that_may_miss_is_checked() {
    let loops = [
        ("0", "i <= length(a)", "t = a[i]"),
        ("-1", "i < length(a)", "t = a[i]"),
        ("0.5", "i < length(a)", "t = a[i]"),
        ("0", "i < length(a)", "t = a[i + 1]"),
        ("0", "i < length(b)", "t = a[i]"),
        ("0", "i < length(a)", "a[]; t = a[i]"),
    ];
    for (start, condition, body) in loops {
        let case = walk(start, condition, body);
        assert_ops!(case.without("version"), 0 => Element(_, Miss::Never), 1.. => Element(..));
        assert_ops!(case.release(), 1.. => Element(_, Miss::GivesNull | Miss::Calls(_)));
    }
}

#[test]
fn only_what_may_be_stone_is_tested_for_it() {
    for (literal, write) in [("{count: 0}", "a.count = n"), ("[0]", "a[n] = n"), ("[0]", "a[] = n")] {
        let link = |statement: &str| {
            case(&format!("def a = {literal}\n{statement}\nfunction f(n, a) {{ {write}; return a }}"), "n, a").release()
        };
        assert_ops!(link(&format!("print(stone((() => ({literal}))()))")), 0 => IsStone);
        assert_ops!(link("if (n > 1) stone(a)"), 1 => IsStone);
        assert_ops!(link("if (n > 1) stone({holds: [a]})"), 1 => IsStone);
    }
}

#[test]
fn objects_that_do_not_escape_are_never_made() {
    let bodies = [
        "def r = {sum: 0}\nwhile (r.sum < n) r.sum += 3\nreturn r.sum",
        "var t = 0, i = 0\ndef add = k => t += k\nfor (i = 0; i < n; i++) add(i)\nreturn t",
        "def pair = (a, b) => ({a, b})\nvar t = 0\nwhile (t < n) t += pair(t, 1).a + 1\nreturn t",
    ];
    for body in bodies {
        assert_ops!(case(&format!("function f(n) {{ {body} }}"), "n").release(), 0 => New { .. } | Load { .. } | Store { .. });
    }
    for body in &bodies[..2] {
        assert_ops!(case(&format!("function f(n) {{ {body} }}"), "n").without("escape"), 1.. => New { .. });
    }
}

#[test]
fn objects_that_escape_are_made() {
    for use_of_r in ["return r", "print(r)", "kept[] = r", "return r == kept[0]", "return () => r.sum"] {
        let source = format!("def kept = [{{}}]\nfunction f(n) {{ def r = {{sum: n}}; r.sum += 1; {use_of_r} }}");
        assert_ops!(case(&source, "n").release(), 1.. => New { .. });
    }
    let counter = "function f(n) { var t = n; return () => t += 1 }";
    assert_ops!(case(counter, "n").release(), 1 => New { .. });
}

#[test]
fn the_rows_of_a_long_table_keep_their_facts() {
    let rows = |row: fn(usize) -> String| (0..60).map(row).collect::<Vec<_>>().join(", ");
    let records =
        case("function f(n, a) { return a[n].size }", &format!("n, [{}]", rows(|k| format!("{{size: {k}}}"))));
    assert_ops!(records.release(), 0 => Routine(_) | Get(_) | Concatenate, 1 => Load { .. });
    let arrays = case("function f(n, a) { return a[n][1] }", &format!("n, [{}]", rows(|k| format!("[{k}, 1]"))));
    assert_ops!(arrays.release(), 1 => Element(Elements::Byte, _));
}

#[test]
fn a_module_with_many_exports_keeps_its_facts() {
    let exports: Vec<String> = (0..60).map(|k| format!("g{k}: m => m + {k}")).collect();
    let case = case("def tools = use('tools')\nfunction f(n) { return tools.g7(n) }", "n");
    let optimized = case.with("tools.cm", &format!("return {{{}}}", exports.join(", "))).release();
    assert_eq!(optimized.functions.iter().filter(|(name, _)| name.starts_with('g')).count(), 0);
}

#[test]
fn a_copy_of_known_fields_is_made_in_line() {
    let source = "function f(n, a) { return record(a, {y: n}) }";
    assert_ops!(case(source, "n, {x}").release(), 0 => Routine(_) | Get(_) | Concatenate, 1 => New { .. });
    assert_ops!(case(source, "n, record([text(n)])").release(), 1.. => Routine(_) | Get(_) | Concatenate);
}

#[test]
fn decoded_json_is_looked_up_in_line_and_once_for_a_loop_that_leaves_the_key_alone() {
    let decoded = |body| {
        case(&format!("def json = use('json')\n{}", crate::in_loop(body)), "n, json.decode(args[0]), {}").release()
    };
    assert_ops!(decoded("t += a.rate"), in loops, 0 => Lookup(_) | Routine(_) | Get(_) | Concatenate);
    assert_ops!(decoded("t += a.rate; a[text(i)] = 1"), in loops, 1 => Lookup(_));
}

#[test]
fn a_table_is_probed_unless_it_gains_keys() {
    let table =
        |more| case(&format!("function f(a, k) {{ {more}\nreturn a[k] }}"), "{one: 1, two: 2}, text(n)").release();
    assert_ops!(table(""), 1 => Probe);
    assert_ops!(table("a[k + k] = 3"), 0 => Probe);
    let point = case("function f(a, k) { return a[k] * 2 }", "[{x, y: 0.5}][n], text(n)").release();
    assert!(point.insts().any(|inst| inst.op == Probe && inst.ty == pit_optimize::ir::Type::Float));
}

#[test]
fn a_count_in_a_dictionary_is_read_and_replaced_in_line() {
    let tally =
        |value, start| case(&crate::in_loop(&format!("a[b[i]] = {value}")), &format!("n, {start}, args")).release();
    assert_ops!(tally("(a[b[i]] | 0) + 1", "{}"), 1 => ProbeTable, 1 => Update);
    assert_ops!(tally("[a[b[i]]]", "{}"), 1 => ProbeTable, 0 => Update);
    assert_ops!(tally("(a[b[i]] | 0) + 1", "{all: 0}"), 0 => ProbeTable | Update);
    assert_ops!(tally("(a[b[i]] | 0) + 1", "meme({})"), 0 => ProbeTable | Update);
}

#[test]
fn an_array_of_a_length_that_is_known_to_be_valid_is_never_null() {
    let first = |length| case("function f(a) { return a[0] }", &format!("array({length}, 0)")).release();
    assert_ops!(first("n + 20"), 0 => View { guarded: true });
    assert_ops!(first("n - 20"), 1 => View { guarded: true });
}

#[test]
fn a_store_to_a_record_that_nothing_has_seen_is_part_of_its_making() {
    let stores = |more| case(&format!("function f(a) {{ def r = {{}}\n{more}\nr.size = a\nreturn r }}"), "n").release();
    assert_ops!(stores(""), 0 => Store { .. });
    assert_ops!(stores("print(r)"), 1 => Store { .. });
}

#[test]
fn records_that_merge_are_not_made_if_they_are_only_read() {
    let carried = |more| {
        let body = format!("for (i = 0; i < n; i++) {{ sum = {{a: sum.b, b: sum.a + i}}\n{more} }}");
        case(&format!("function f(n) {{ var i = 0, sum = {{a: 0, b: 1}}\n{body}\nreturn sum }}"), "n").release()
    };
    assert_ops!(carried(""), in loops, 0 => New { .. } | Load { .. });
    assert_ops!(carried(""), 1 => New { .. });
    assert_ops!(carried("print(sum)"), in loops, 1 => New { .. });
}

#[test]
fn a_pair_that_is_taken_apart_at_once_is_not_made() {
    let parts =
        |more| case(&format!("function f(n) {{ def pair = [n, n + 1]\n{more}\nreturn pair[0] * pair[1] }}"), "n");
    assert_ops!(parts("").release(), 0 => NewArray(..) | Element(..));
    assert_ops!(parts("pair[n] = 5").release(), 2 => Element(..));
}

#[test]
fn an_array_of_any_length_is_made_and_filled_by_one_call() {
    let link = |filling: &str| case(&format!("function f(n) {{ return array(n, {filling}) }}"), "n").release();
    for filling in ["null", "0", "n / 2", "true"] {
        assert_ops!(link(filling), 1 => Routine(_));
    }
    assert_ops!(link("args"), 2.. => Routine(_));
}

#[test]
fn the_collections_of_a_shared_module_are_kept_apart() {
    let module = "def Stack = {add(self, item) { self.top = {item, below: self.top} }, peek: self => self.top.item}
                  return {make: () => meme(Stack, {top: null})}";
    let program = |second: &str| {
        let source = format!(
            "def stacks = use('stack'), counts = stacks.make(), names = {second}
             counts.add(counts, n); names.add(names, {{name: 'Ann'}})
             function f() {{ return is_record(counts.peek(counts)) }}"
        );
        case(&source, "").with("stack.cm", module).release()
    };
    assert_ops!(program("stacks.make()"), 0 => Load { .. });
    assert_ops!(program("counts"), 1.. => Load { .. });
}

#[test]
fn a_record_that_nothing_has_seen_is_born_stone() {
    let link =
        |body: &str| case(&format!("def Point = {{size: 2}}, kept = []\nfunction f(n) {{ {body} }}"), "n").release();
    assert_ops!(link("return stone({x: n, y: 1})"), 1 => New { stone: true, .. }, 0 => Routine(_));
    assert_ops!(link("def point = stone({x: n, y: 1})\nreturn point.x"), 0 => New { .. } | Routine(_));
    assert_ops!(link("return stone(meme(Point, {x: n}))"), 1 => New { stone: true, .. }, 1 => IsStone);
    for body in ["def point = {x: n}\nkept[] = point\nreturn stone(point)", "return stone({x: [n]})"] {
        assert_ops!(link(body), 0 => New { stone: true, .. });
    }
}

#[test]
fn a_prototype_is_read_in_line() {
    let source = "def Point = {size: 2}\nfunction f(it) { return isa(it, Point) }";
    assert_ops!(case(source, "[meme(Point), meme(meme(Point), {n}), {n}, n][n]").release(), 0 => Routine(_));
}
