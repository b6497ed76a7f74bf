//! Runs the files beside this one. Each case is a function before and after some passes:
//!
//! ```text
//! === what it shows
//! (the function before)
//! --- simplify prune
//! (the function after)
//! ```
//!
//! Both are verified and interpreted, and must agree. `UPDATE_EXPECT=1 cargo test` rewrites the second halves.

use std::fmt::Write;
use std::path::Path;

use crate::ir::Function;
use crate::pipeline::Pipeline;
use crate::{Options, Pass, interpret, passes, verify};

const TRIALS: u64 = 300;

fn apply(function: &mut Function, names: &str, options: &Options) {
    let mut pipeline = Pipeline { function, options };
    for name in names.split(' ') {
        match name {
            "simplify" => pipeline.run(name, passes::simplify),
            "prune" => pipeline.run(name, passes::prune),
            "reduce" => pipeline.run(name, passes::reduce),
            "chain" => pipeline.run(name, passes::chain),
            "connect" => pipeline.run(name, passes::connect),
            "escape" => _ = pipeline.run(name, passes::escape),
            "thread" => _ = pipeline.run(name, passes::thread),
            "select" => _ = pipeline.run(name, passes::select),
            "predicate" => _ = pipeline.run(name, passes::predicate),
            "join" => _ = pipeline.run(name, passes::join),
            "prove" => _ = pipeline.run(name, passes::prove),
            "version" => _ = pipeline.run(name, passes::version),
            "rotate" => _ = pipeline.run(name, passes::rotate),
            _ => panic!("`{name}` is no pass"),
        }
    }
}

/// Gives the case as it should stand, and whether the file's pass made a difference to it.
fn run_case(case: &str, pass: Pass) -> (String, bool) {
    let (title, rest) = case.split_once('\n').unwrap();
    let (source, rest) = rest.split_once("--- ").unwrap();
    let names = rest.lines().next().unwrap();
    let before: Function = source.parse().unwrap_or_else(|fault| panic!("{title}: {fault}"));
    verify::verify(&before, true).unwrap_or_else(|fault| panic!("{title}: {fault}"));
    let result = |options: Options| {
        let mut function = before.clone();
        apply(&mut function, names, &Options { optimize: true, verify: true, compare: true, ..options });
        function
    };
    let after = result(Options::default());
    let finished =
        interpret::compare(&before, &after, TRIALS).unwrap_or_else(|fault| panic!("{title}: {fault}\n{after}"));
    assert!(finished > TRIALS / 4, "{title}: only {finished} runs came to their end");
    let text = after.to_string();
    assert_eq!(text.parse::<Function>().unwrap().to_string(), text, "{title}");
    // With no fuel, no pass does more than it does when it is turned off.
    let idle = result(Options { disabled: Pass::ALL.to_vec(), ..Options::default() }).to_string();
    assert_eq!(result(Options { fuel: Some(0.into()), ..Options::default() }).to_string(), idle, "{title}");
    let without = result(Options { disabled: vec![pass], ..Options::default() }).to_string();
    (format!("=== {title}\n{source}--- {names}\n{text}"), without != text)
}

#[test]
fn each_pass_has_a_module_and_cases_of_its_name() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/passes");
    for &pass in Pass::ALL {
        let name = pass.name();
        assert!(directory.join(format!("{name}.rs")).exists() || directory.join(name).is_dir(), "{name}");
        // It needs other functions, so the linker's tests have its cases.
        if pass == Pass::Effects {
            continue;
        }
        let path = directory.join(format!("tests/{name}.ir"));
        let (mut all, mut has_fired) = (String::new(), false);
        for case in std::fs::read_to_string(&path).unwrap().split("=== ").skip(1) {
            let (text, fires) = run_case(case, pass);
            writeln!(all, "{text}").unwrap();
            has_fired |= fires;
        }
        assert!(has_fired, "turning `{name}` off changes none of its cases");
        expect_test::expect_file![path].assert_eq(&format!("{}\n", all.trim_end()));
    }
}

/// A comparison that passed everything would make every case above worthless.
#[test]
fn the_interpreter_tells_each_kind_of_miscompile() {
    for case in include_str!("miscompiles.ir").split("=== ").skip(1) {
        let (title, rest) = case.split_once('\n').unwrap();
        let (before, rest) = rest.split_once("--- ").unwrap();
        let (symptom, after) = rest.split_once('\n').unwrap();
        let [before, after] =
            [before, after].map(|text| text.parse().unwrap_or_else(|fault| panic!("{title}: {fault}")));
        assert!(interpret::compare(&before, &before, TRIALS).unwrap() > 0, "{title}");
        let verdict = interpret::compare(&before, &after, TRIALS);
        assert!(verdict.as_ref().is_err_and(|fault| fault.contains(symptom)), "{title}: {verdict:?}");
    }
}

#[test]
fn text_that_is_not_ir_is_refused_by_its_line() {
    for line in ["v1: word = int.frobnicate v0", "v1: wurd = length v0", "return", "store.0 v0, v0 @nowhere", "jump"] {
        let verdict = format!("block0(v0: word):\n{line}").parse::<Function>().map(|it| it.to_string());
        assert_eq!(verdict, Err(format!("line 2 is not IR: {line}")));
    }
}
