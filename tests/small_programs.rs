//! Every small loop and diamond over a few statements does the same with `--release` as in the VM, on edge values.
//!
//! Random programs may miss a combination; this cannot. A function is a shape with a statement in each hole.

#[path = "support/project.rs"]
#[expect(dead_code, reason = "other tests use the rest")]
mod project;
#[expect(dead_code, reason = "other tests use the rest")]
mod support;

use std::fmt::Write;

use project::Project;
use rayon::prelude::*;

/// Between them they guess, select, check floats, store, grow, shrink and allocate.
const STATEMENTS: [&str; 12] = [
    "t = x + i",
    "t = t * x",
    "t = c ? x : 0",
    "c = x < t",
    "x = t",
    "r.v = x * 0.5",
    "t = r.v - 1",
    "t = a[i]",
    "a[i] = x",
    "a[] = t",
    "pop(a)",
    "k = [t, k]",
];

const HOLES: u32 = 3;

/// `#` is a hole.
const SHAPES: [&str; 4] = [
    "for (i = 0; i < n; i++) { #; #; # }",
    "for (i = 0; i < length(a) && i < 6; i++) { #; if (c) { # } else { # } }",
    "for (i = 0; i < n; i++) { #; if (is_number(x)) { # }; # }",
    "#; for (i = 0; i < n; i++) { # }; for (i = 0; i < n; i++) { # }",
];

/// What `x` may be. The analysis knows a different thing of each pool, and so the lowering differs.
const POOLS: [&str; 3] = [
    "[0, 3, -1, 1125899906842623, -1125899906842624]",
    "[2, 0.5, -0.25, 1e308, null]",
    r#"[1, 1.5, null, "apple pie", {v: 1}]"#,
];

/// Few enough that no budget of the analysis runs out.
const FUNCTIONS_IN_A_PROGRAM: usize = 96;

/// Every way to fill every shape.
fn bodies() -> Vec<String> {
    let filled = |shape: &str, mut choice: usize| {
        let mut body = shape.to_owned();
        for _ in 0..HOLES {
            body = body.replacen('#', STATEMENTS[choice % STATEMENTS.len()], 1);
            choice /= STATEMENTS.len();
        }
        body.replace("}; ", "}\n  ")
    };
    let choices = STATEMENTS.len().pow(HOLES);
    SHAPES.iter().flat_map(|shape| (0..choices).map(|choice| filled(shape, choice))).collect()
}

/// Prints a line for each body, with what it gave and left for each value, whether or not it panicked.
fn program(bodies: &[String], pool: &str) -> String {
    let mut source = format!("def json = use(\"json\"), pool = {pool}\n");
    for (index, body) in bodies.iter().enumerate() {
        let _ = write!(
            source,
            "function body{index}(first, flag, a, r) {{
  def n = length(a)
  var x = first, c = flag, t = 1, k = null, i = 0
  {body}
  return [t, k, x, c]
}}
def caught{index} = function(x, c, a, r) {{ return body{index}(x, c, a, r) }} disruption {{ return \"panic\" }}
function run{index}() {{
  var seen = [], j = 0, a = null, r = null
  for (; j < 2 * length(pool); j++) {{
    a = [1, 2, 3]
    r = {{v: 0.25}}
    seen[] = [caught{index}(pool[floor(j / 2)], j % 2 == 0, a, r), a, r]
  }}
  print(json.encode(seen, false))
}}
run{index}()
"
        );
    }
    source
}

#[test]
fn every_small_function_agrees_with_the_vm() {
    let bodies = bodies();
    let batches: Vec<_> = bodies.chunks(FUNCTIONS_IN_A_PROGRAM).flat_map(|it| POOLS.map(|pool| (it, pool))).collect();
    batches.into_par_iter().for_each(|(bodies, pool)| {
        let mut project = Project::new(&[("main.ce", &program(bodies, pool))]);
        project.own_shop = Some(tempfile::tempdir().unwrap());
        let expected = project.pit("run --vm main.ce");
        assert_eq!((expected.status, expected.stdout.lines().count()), (Some(0), bodies.len()), "{}", expected.stderr);
        let mut release = project.command("run --release main.ce");
        let actual = support::finish(release.env("PIT_CHECK_PASSES", "1").env("PIT_GC_STRESS", "1"));
        let mut lines = actual.stdout.lines();
        for (body, line) in bodies.iter().zip(expected.stdout.lines()) {
            assert_eq!(lines.next(), Some(line), "{body}\nwith x in {pool}\n{}", actual.stderr);
        }
        assert_eq!(actual, expected);
    });
}
