//! Regexes give Node's recorded answers on every back end, as literals and through `regex.compile`.

mod support;

use std::{env, fs};

use serde_json::{Value, json};
use support::{finish, pit, repository};

const CASES_PER_PROGRAM: usize = 2000;
const PRELUDE: &str = r#"def json = use("json"), regex = use("regex")
function answer(t, pattern) {
  if (pattern == null) return null
  def starts = [], matches = []
  regex.each(t, pattern, (groups, at) => {
    starts[] = at
    matches[] = groups
  })
  return [starts, matches, regex.all(t, pattern)]
}
function show(t, literal, body, flags) {
  print(json.encode([answer(t, literal), answer(t, regex.compile(body, flags))], false))
}
"#;

/// A line of Pit, and what it must print. `runtime/regex/tests/generate.js` describes a case.
fn statement_and_answer(case: &str) -> (String, Value) {
    let (body, flags, text, matches): (String, String, String, Option<Vec<Vec<i64>>>) =
        serde_json::from_str(case).unwrap();
    // `/!` is the function that divides.
    let escape = if body.starts_with('!') { "\\" } else { "" };
    let literal = if matches.is_some() { format!("/{escape}{body}/{flags}") } else { "null".into() };
    let part = |bounds: &[i64]| {
        let start = usize::try_from(bounds[0]).ok()?;
        Some(text.chars().take(bounds[1] as usize).skip(start).collect::<String>())
    };
    let answer = matches.map(|matches| {
        let starts: Vec<_> = matches.iter().map(|bounds| bounds[0]).collect();
        let texts: Vec<_> = matches.iter().map(|bounds| Vec::from_iter(bounds.chunks(2).map(part))).collect();
        json!([starts, texts, texts])
    });
    (format!("show({}, {literal}, {}, '{flags}')\n", json!(text), json!(body)), json!([answer, answer]))
}

#[test]
fn every_back_end_agrees_with_node() {
    let recorded = repository().join("runtime/regex/tests/recorded.jsonl");
    let cases = fs::read_to_string(env::var_os("PIT_REGEX_CASES").map_or(recorded, Into::into)).unwrap();
    let directory = tempfile::tempdir().unwrap();
    for cases in Vec::from_iter(cases.lines()).chunks(CASES_PER_PROGRAM) {
        let (statements, answers): (String, Vec<Value>) = cases.iter().map(|case| statement_and_answer(case)).unzip();
        fs::write(directory.path().join("main.ce"), PRELUDE.to_owned() + &statements).unwrap();
        for back_end in [&["--vm"][..], &[], &["--release"]] {
            let outcome = finish(pit(directory.path()).arg("run").args(back_end).arg("main.ce"));
            assert_eq!(outcome.status, Some(0), "{back_end:?}: {}", outcome.stderr);
            assert_eq!(outcome.stdout.lines().count(), cases.len());
            for ((line, answer), case) in outcome.stdout.lines().zip(&answers).zip(cases) {
                assert_eq!(&serde_json::from_str::<Value>(line).unwrap(), answer, "{back_end:?}: {case}");
            }
        }
    }
}
