//! `pit profile`.

use std::process::Command;

use pit_harness::{Runner, unless_skipped};
use pit_image::{Os, Target};
use pit_linker::{Options, Purpose};
use serde_json::Value;

use crate::project::{Project, json};
use crate::support::finish;
use crate::{list, number, only};

pub const BUSY: &str = "def os = use(\"os\")
function mix(seed) { return (seed * 31 + 7) % 1000003 }
function spin(start) {
  var i = 0, seed = start
  for (i = 0; i < 1000000; i++) seed = mix(seed)
  return seed
}
var seed = 1
var rounds = 0
for (rounds = 0; rounds < 100; rounds++) seed = spin(seed)
print(`done ${seed}`)
if (args[0]) os.exit(number(args[0]))
";

fn share(part: &Value, whole: &Value) -> f64 {
    number(part) as f64 / number(whole) as f64
}

#[test]
fn time_goes_to_the_inlined_function_and_its_line() {
    let project = Project::new(&[("main.ce", BUSY)]);
    let outcome = project.pit("profile --json --folded stacks.txt main.ce");
    assert!(outcome.status == Some(0) && outcome.stderr.starts_with("done "), "{outcome:?}");
    let report = json(&outcome.stdout);
    assert!(number(&report["samples"]) >= 10 && report["seconds"].as_f64().unwrap() > 0.01, "{report:#}");
    assert_eq!((&report["functions"][0]["name"], &report["lines"][0]["line"]), (&"mix main.ce:2".into(), &2.into()));
    assert!(share(&only(&report["functions"], "name", "spin main.ce:3")["total"]["samples"], &report["samples"]) > 0.8);

    let folded = String::from_utf8(project.read("stacks.txt")).unwrap();
    assert!(folded.starts_with("main.ce;<top> main.ce:1;spin main.ce:3;mix main.ce:2 "), "{folded}");
    let counts = folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap());
    assert_eq!(counts.sum::<u64>(), number(&report["samples"]));
}

#[test]
fn allocation_is_shared_fairly_between_lines_and_actors() {
    // Each round makes a record of 2 words and one of 4, which a fixed interval between samples could not tell apart.
    let worker = "def ring = array(100000, null)
var i = 0
for (i = 0; i < args[0]; i++) {
  ring[i % 50000] = {a: i}
  ring[50000 + i % 50000] = {a: i, b: i, c: i}
}
print(length(`${ring[0]}${ring[50000]}`) > 0)
";
    let main = "$start(null, \"worker\", [3000000])\n$start(null, \"worker\", [9000000])\n";
    let project = Project::new(&[("main.ce", main), ("worker.ce", worker)]);
    let outcome = finish(project.command("profile --json main.ce").env("PIT_THREADS", "2"));
    assert_eq!((outcome.status, &*outcome.stderr), (Some(0), "true\ntrue\n"));
    let report = json(&outcome.stdout);
    let is_near = |value: &Value, expected: u64| number(&value["allocated_bytes"]).abs_diff(expected) < expected / 8;
    for (line, bytes) in [(4, 16), (5, 32)] {
        let line = only(&report["lines"], "line", line);
        assert!(
            is_near(line, 12_000_000 * bytes) && list(&line["remarks"]).iter().any(|it| it["kind"] == "allocates"),
            "{line}"
        );
    }
    for (actor, rounds) in [(1, 3_000_000), (2, 9_000_000)] {
        let actor = only(&report["actors"], "number", actor);
        assert!(actor["program"] == "worker.ce" && is_near(actor, rounds * 48), "{actor}");
    }
    assert!((0.02..1.0).contains(&share(&report["collector_samples"], &report["samples"])), "{report:#}");
}

#[test]
fn a_program_that_fails_is_still_reported() {
    let project = Project::new(&[("main.ce", BUSY), ("panic.ce", "function f(n) { return n - 1 }\nf(args[0])\n")]);
    let outcome = project.pit("profile main.ce 3");
    assert!(outcome.status == Some(1) && outcome.stderr.contains("exit status: 3"), "{outcome:?}");
    assert!(outcome.stdout.contains("mix main.ce:2"), "{outcome:?}");
    let (profiled, plain) = (project.pit("profile panic.ce"), project.pit("run --release panic.ce"));
    assert!(profiled.stderr.starts_with(&plain.stderr) && plain.stderr.contains("panic.ce:2:1"), "{profiled:?}");
}

#[test]
fn an_ordinary_image_has_no_profiler() {
    let project = Project::new(&[("main.ce", BUSY)]);
    project.pit("link -q --release main.ce -o app").quiet_success();
    let has_symbol = |name: &[u8]| project.read("app").windows(name.len()).any(|bytes| bytes == name);
    assert!(has_symbol(b"compiled::stack::") && !has_symbol(b"compiled::profile::"));
}

fn profile(source: &str, flags: &str) -> Value {
    json(&Project::new(&[("main.ce", source)]).pit(&format!("profile --json {flags} main.ce")).stdout)
}

#[test]
fn a_leak_is_told_from_what_is_kept_for_good_and_from_garbage() {
    let source = "def table = array(200000, n => ({n, twice: 2 * n, thrice: 3 * n}))
def seen = []
var last = null
var i = 0
for (i = 0; i < 40000000; i++) {
  last = {a: i, b: last && last.a, c: table[i % 200000]}
  if (i % 16 == 0) seen[] = {
    i}
  if (i % 4 == 0) table[i % 200000].note = is_data(last)
}
print(length(seen), last, table[4])
";
    let report = profile(source, "");
    let live =
        |line: u32| ["live_bytes", "earlier_live_bytes"].map(|key| number(&only(&report["lines"], "line", line)[key]));
    let ([table, earlier_table], [leak, earlier_leak]) = (live(1), live(7));
    assert!((6_000_000..13_000_000).contains(&table) && table == earlier_table, "{report:#}");
    assert!(leak > 25_000_000 && earlier_leak < leak * 3 / 4, "{report:#}");
    assert_eq!(report["memory"]["peak"]["live_bytes"], report["live_bytes"]);
    assert!(number(&report["live_bytes"]) < table + leak + 500_000, "{report:#}");
}

#[test]
fn every_allocation_can_be_counted() {
    let source =
        "def kept = array(1000, null)\nvar i = 0\nfor (; i < 1000; i++) kept[i] = {a: i}\nprint(length(`${kept}`))\n";
    assert_eq!(only(&profile(source, "--every-allocation")["lines"], "line", 3)["allocated_bytes"], 16_000);
}

#[test]
fn remarks_are_ranked_by_cost_and_the_unmeasured_are_hidden() {
    let source = "def counts = {}\nvar i = 0\nfor (; i < 9000000; i++) counts[`key number ${i % 1000}`] = i < 0 ? [i] : i\nprint(counts.a)\n";
    let [some, all] = ["", "--all"].map(|flags| only(&profile(source, flags)["lines"], "line", 3)["remarks"].clone());
    let is_measured = |remark: &Value| number(&remark["samples"]) + number(&remark["allocated_bytes"]) > 0;
    assert!(list(&some).len() >= 2 && list(&some).iter().all(is_measured), "{some:#}");
    assert!(
        list(&all).is_sorted_by_key(|remark| !is_measured(remark)) && !list(&all).iter().all(is_measured),
        "{all:#}"
    );
}

/// The runtime's quickest routines set up no frame, and so hide their caller from the chain of frames.
#[test]
fn time_in_a_routine_with_no_frame_goes_to_the_line_that_called_it() {
    let source = "def fit = use(\"fit\")
function count(depth) {
  var i = 0, ones = 0
  for (; i < 1000000; i++) ones += fit.ones(i) + fit.zeros(i)
  return depth > 0 ? count(depth - 1) + ones : ones
}
print(count(400))
";
    let report = profile(source, "");
    assert!(share(&only(&report["lines"], "line", 4)["samples"], &report["samples"]) > 0.9, "{report:#}");
}

#[test]
fn two_profiles_are_compared_though_lines_have_moved() {
    let project = Project::new(&[("main.ce", BUSY)]);
    project.write("before.json", format!("\u{feff}{}", project.pit("profile --json main.ce").stdout));
    project.write("main.ce", format!("\n\n{}", BUSY.replace("rounds < 100", "rounds < 10")));
    let after = project.pit("profile --json --baseline before.json main.ce").stdout;
    project.write("after.json", &after);
    let comparison = json(&project.pit("profile --json --baseline before.json after.json").quiet_success());
    let names = |comparison: &Value| Vec::from_iter(list(&comparison["lines"]).iter().map(|it| it["name"].clone()));
    assert_eq!(names(&comparison), names(&json(&after)["comparison"]));
    let [before, after] = [0, 1].map(|side| comparison["functions"][0]["seconds"][side].as_f64().unwrap());
    assert!(
        comparison["functions"][0]["name"] == "mix main.ce" && 0.0 < after && after < before / 2.0,
        "{comparison:#}"
    );
    assert!(project.pit("profile --baseline before.json after.json").quiet_success().starts_with("Since the baseline"));
    project.pit("profile --baseline main.ce main.ce").refuses(1, &["not what `pit profile --json` writes"]);
}

/// The fields of a protocol buffer that has only numbers and bytes.
fn fields(mut bytes: &[u8]) -> Vec<(u64, Result<u64, &[u8]>)> {
    fn varint(bytes: &mut &[u8]) -> u64 {
        let digits = bytes.split_off(..=bytes.iter().position(|byte| byte & 0x80 == 0).unwrap()).unwrap();
        digits.iter().rfold(0, |value, digit| value << 7 | u64::from(digit & 0x7f))
    }
    let field = || {
        let [key, value] = (!bytes.is_empty()).then(|| [(); 2].map(|()| varint(&mut bytes)))?;
        Some((key >> 3, if key & 7 == 0 { Ok(value) } else { Err(bytes.split_off(..value as usize).unwrap()) }))
    };
    std::iter::from_fn(field).collect()
}

#[test]
fn pprof_has_the_same_samples_on_the_same_lines() {
    let project = Project::new(&[("main.ce", BUSY)]);
    let report = json(&project.pit("profile --json --pprof out.gz main.ce").stdout);
    finish(Command::new("gzip").arg("-d").arg(project.path("out.gz"))).quiet_success();
    let file = project.read("out");
    let parts = |bytes, field| Vec::from_iter(fields(bytes).into_iter().filter(|it| it.0 == field).map(|it| it.1));
    let first = |bytes, field| parts(bytes, field)[0];
    let by_id =
        |field, id| parts(&file, field).into_iter().map(Result::unwrap_err).find(|&it| first(it, 1) == id).unwrap();
    let text = |index: Result<u64, _>| parts(&file, 6)[index.unwrap() as usize].unwrap_err();
    assert_eq!(text(first(first(&file, 1).unwrap_err(), 1)), b"samples");
    let mut in_mix = 0;
    for sample in parts(&file, 2).into_iter().map(Result::unwrap_err) {
        let line = first(by_id(4, first(sample, 1)), 4).unwrap_err();
        if text(first(by_id(5, first(line, 1)), 2)) == b"mix main.ce:2" && first(line, 2) == Ok(2) {
            in_mix += first(sample, 2).unwrap();
        }
    }
    assert!(
        in_mix > 0
            && in_mix <= number(&report["lines"][0]["samples"])
            && 2 * in_mix > number(&report["lines"][0]["samples"])
    );
}

/// A Mac has a clock of its own, which the test loader can run.
#[test]
fn a_mach_o_image_samples_its_running_threads_and_not_its_waiting_ones() {
    let target = Target { os: Os::Darwin, ..Target::host() };
    let runner = crate::targets().any(|it| it == target).then(|| unless_skipped(Runner::for_target(target)));
    let Some(runner) = runner.flatten() else { return };
    let churn = "def ring = array(1000, null)\nvar i = 0\nfor (; i < 20000000; i++) ring[i % 1000] = {i}\n$delay(() => print(ring[0]), 1)\n";
    let project = Project::new(&[("main.ce", &format!("{BUSY}{churn}")), ("samples", "")]);
    let graph = pit_graph::load(&project.path("main.ce"), &pit_graph::Options::uncached()).ok().unwrap();
    let (program, options) = (graph.program(), Options { purpose: Purpose::Profile, ..Options::new(target, true) });
    let files = pit_linker::ObjectFiles::default();
    let link = pit_linker::link(&program, &files, "app", &options, None, &()).unwrap();
    pit_linker::publish::publish(&project.path("app"), &link.image.bytes).unwrap();
    finish(runner.command(&project.path("app")).env("PIT_PROFILE", project.path("samples"))).quiet_success();

    let subject = pit_audit::Subject { graph: &graph, link: &link, options: &options };
    let report = serde_json::json!(pit_audit::profile::report(subject, &project.read("samples"), Default::default()));
    let samples = &report["samples"];
    assert!(
        number(samples) >= 30 && report["lines"][0]["line"] == 2 && number(&report["allocated_bytes"]) > 200_000_000,
        "{report:#}"
    );
    let between_turns = list(&report["stacks"]).iter().filter(|it| it["frames"][0][0] == "(between turns)");
    assert!(10 * between_turns.map(|it| number(&it["samples"])).sum::<u64>() < number(samples), "{report:#}");
}
