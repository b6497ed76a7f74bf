//! `pit explain`.

use crate::list;
use crate::project::{Project, json};
use crate::support::{finish, pit, repository};

/// Asserts that what is said of one line of a program has each of the parts, and none that starts with `!`.
#[track_caller]
fn explains(source: &str, line: u32, parts: &[&str]) {
    let said = Project::new(&[("main.ce", source)]).pit(&format!("explain main.ce:{line}")).quiet_success();
    for part in parts {
        assert!(part.strip_prefix('!').map_or(said.contains(part), |part| !said.contains(part)), "{part} in:\n{said}");
    }
}

const CALLS: &str = "function add(a, b) { return a + b }
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }
function unused() { return 1 }
var total = add(length(args), 1)
print(fib(total), add(\"a\", \"b\"))
";

#[test]
fn types_and_calls() {
    explains(CALLS, 1, &["add(text, text) -> text, inlined", "add(number (whole 0.."]);
    explains(CALLS, 2, &["cloned    `fib` for (number", "not inlined: "]);
    explains(CALLS, 3, &["unused is never called"]);
    explains(CALLS, 4, &["inlined   `add`", "add(): number (whole 1.."]);
}

#[test]
fn what_allocates_and_what_does_not() {
    let source = "var kept = []
var i = 0
for (i = 0; i < 100; i++) {
  print({x: i, y: 2}.x)
  kept[] = {x: i}
}
print(kept)
";
    explains(source, 4, &["a record is never allocated", "!allocates a record"]);
    explains(source, 5, &["allocates a record", "!never allocated"]);
}

#[test]
fn a_bounds_check_remains_only_where_it_must() {
    let source = "def items = array(length(args) + 5, index => index)
var i = 0
var sum = 0
for (i = 0; i < length(items); i++) {
  sum += items[i]
  sum += items[i * 7] | 0
}
print(sum)
";
    explains(source, 5, &["!in range"]);
    explains(source, 6, &["checks    that the index is in range"]);
}

#[test]
fn a_dynamic_call_names_where_its_callees_met() {
    let source = "function up(n) { return n + 1 }
function down(n) { return n - 1 }
def steps = {next: up}
if (args[0]) steps.next = down
function run(step, n) { return n > 9 ? run(step, n - 1) : step(n) }
print(run(steps.next, length(args)))
";
    explains(
        source,
        5,
        &["one of 2 functions: `up` (line 1), `down` (line 2)", "lost at main.ce:6:11: different functions meet"],
    );
}

#[test]
fn a_lost_fact_is_traced_through_modules() {
    let project = Project::new(&[
        (
            "main.ce",
            "def sum = use(\"sum\")\ndef json = use(\"json\")\ndef point = json.decode(args[0])\nprint(sum.of(point))\n",
        ),
        (
            "sum.cm",
            "return {of: function(point) {\n  var all = 0\n  while (all < 9) all += point.x\n  return all\n}}\n",
        ),
    ]);
    let report = project.report("explain sum.cm:3");
    let remark = crate::only(&report["files"][0]["lines"][0]["remarks"], "kind", "generic");
    assert_eq!((&remark["cause"]["file"], &remark["cause"]["line"]), (&"main.ce".into(), &3.into()), "{remark}");
    project.pit("explain sum.cm:9").refuses(1, &["no line 9"]);
    project.pit("explain sun.cm").refuses(1, &["did you mean `sum.cm`"]);
    let refusal = project.pit("explain core/prelude.cm");
    assert!(refusal.stderr.ends_with("no file named `core/prelude.cm`\n"), "{}", refusal.stderr);
}

#[test]
fn an_escape_is_blamed_on_the_operation_that_caused_it() {
    let source = "function tick(n) {
  print(n * 2)
}
$clock(tick)
";
    explains(source, 2, &["lost at main.ce:4:1: `tick` may be called with anything", "handed to `$clock`"]);
}

#[test]
fn source_cannot_drive_the_terminal() {
    explains("print(1) // \u{1b}[2J\n", 1, &["\\u{1b}[2J", "!\u{1b}"]);
}

#[test]
fn a_function_that_is_called_through_a_table_is_called() {
    let source = "function twice(n) { return n * 2 }
function half(n) { return n / 2 }
def table = {twice, half}
var i = 0
for (i = 0; i < 10; i++) print(table[args[0]](i))
";
    explains(source, 1, &["twice(number", "!never called"]);
    explains(source, 2, &["half(number", "!never called"]);
}

#[test]
fn a_null_is_blamed_on_what_gives_it() {
    let source = "function sign_of(n) { if (n > 0) return 1 }
var i = 0, sum = 0
for (i = 0; i < 10; i++) {
  sum += find(args, `${i}`) * 2
  sum += sign_of(length(args)) * 2
}
print(sum)
";
    explains(source, 4, &["lost at main.ce:4:10: inside `find`, the result may be null"]);
    explains(source, 5, &["lost at main.ce:1:1: `sign_of` may end without giving a value"]);
}

#[test]
fn two_objects_on_one_line_are_told_apart() {
    let source = "def kept = []\nvar i = 0\nfor (; i < 9; i++) kept[] = {x: {y: i}.y}\nprint(kept)\n";
    explains(source, 3, &["allocates a record at column 29", "a record at column 33 is never allocated"]);
}

#[test]
fn a_built_in_function_that_calls_the_runtime_says_so() {
    let source = "def fit = use(\"fit\")
var i = 0, bits = 0
for (; i < 9; i++) {
  bits += fit.ones(i)
  bits += fit.and(i, 3)
}
print(bits)
";
    explains(source, 4, &["`fit.ones`, which calls the runtime", "generic   a call of the runtime, in `fit.ones`"]);
    explains(source, 5, &["inlined   `fit.and`", "!runtime"]);
}

#[test]
fn a_name_that_two_files_have_is_refused() {
    let main = "def _a = use(\"a/util\")\ndef _b = use(\"b/util\")\n";
    let project = Project::new(&[("main.ce", main), ("a/util.cm", "return 1\n"), ("b/util.cm", "return 2\n")]);
    project.pit("explain util.cm").refuses(1, &["ambiguous", "`a/util.cm` or `b/util.cm`"]);
}

#[test]
fn in_the_benchmarks_a_check_names_only_what_its_line_has() {
    for program in repository().join("benches/programs").read_dir().unwrap() {
        let main = program.unwrap().path().join("main.ce");
        if !main.is_file() {
            continue;
        }
        let report = json(&finish(pit(repository()).args(["explain", "--json"]).arg(&main)).quiet_success());
        for line in list(&report["files"][0]["lines"]) {
            let checks = list(&line["remarks"]).iter().filter(|remark| remark["kind"] == "checks");
            for message in checks.filter_map(|check| check["message"].as_str()).filter(|it| !it.contains(", in `")) {
                let operator = message.split('`').nth(1).unwrap_or_default();
                assert!(line["text"].as_str().unwrap().contains(operator), "{}: {line:#}", main.display());
            }
        }
    }
}

#[test]
fn cold_work_is_hidden_until_it_is_asked_for() {
    let project = Project::new(&[("main.ce", "print({once: args})\n")]);
    let has_it = |line| project.pit(line).quiet_success().contains("allocates a record");
    assert_eq!(["explain main.ce", "explain main.ce --all", "explain main.ce:1"].map(has_it), [false, true, true]);
}

#[test]
fn a_limit_that_was_reached_is_named_on_its_line() {
    let listed = |count, item: &dyn Fn(usize) -> String| Vec::from_iter((0..count).map(item)).join(", ");
    let each = |items: String, body: &str| format!("def items = [{items}]\narrfor(items, item => print({body}))\n");
    explains(&each(listed(5, &|n| format!("() => {n}")), "item()"), 2, &["one of 5 functions", "past the limit of 4"]);
    explains(&each(listed(3, &|n| format!("() => {n}")), "item()"), 2, &["it tests for each", "!limit"]);

    let values = ["1", "0.5", "\"a\"", "true", "[]", "{}", "/a/", "abs", "$self", "[1]"];
    let calls = String::from_iter(values.map(|value| format!("walk({value}, 3)\n")));
    let walk = format!("function walk(value, n) {{ if (n > 0) print(walk(value, n - 1), value) }}\n{calls}");
    explains(&walk, 11, &["exact     `walk`", "its limit of clones"]);
    explains(&walk, 2, &["cloned    `walk`", "!limit of clones"]);

    let huge = format!("function huge(n) {{\n{}}}\nhuge(args[0])\n", "  print(n.a * n.b)\n".repeat(1500));
    explains(&huge, 1, &["limit     `huge` has", "past 5000"]);
    explains(&huge, 2, &["the function is too large", "!runs once"]);
}
