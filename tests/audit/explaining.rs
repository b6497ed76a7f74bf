//! `pit explain`.

use crate::project::Project;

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
}

#[test]
fn an_escape_is_blamed_on_the_operation_that_caused_it() {
    let source = "function tick(n) {
  print(n * 2)
}
$clock(tick)
";
    explains(source, 2, &["lost at main.ce:4:1: `tick` may be called with anything", "the runtime's `clock`"]);
}

#[test]
fn source_cannot_drive_the_terminal() {
    explains("print(1) // \u{1b}[2J\n", 1, &["\\u{1b}[2J", "!\u{1b}"]);
}
