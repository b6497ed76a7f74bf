//! `pit profile`.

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
