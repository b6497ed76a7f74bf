//! `--check-facts` tests the code that would ship.

use std::path::Path;

use pit_abi::helpers::Helper;
use pit_optimize::ir::{Function, Op, Routine};

use crate::{Case, case, in_loop};

const CHECK: Op = Op::Routine(Routine::Helper(Helper::CheckFact));

/// The operations that come from the source. Tests come from none, and number the symbols differently.
fn own_operations(function: &Function) -> Vec<String> {
    let own = function.placed().map(|value| &function.insts[value]).filter(|inst| inst.source.is_some());
    own.map(|inst| format!("{:?}", inst.op).replace(|letter: char| letter.is_ascii_digit(), "")).collect()
}

#[test]
fn the_same_passes_fire_on_the_benchmarks() {
    let mut compared = 0;
    for name in ["nbody", "queens", "fannkuch", "spectralnorm", "raytrace", "dijkstra", "textbuild"] {
        let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../benches/programs").join(name));
        let read = |path: std::path::PathBuf| {
            let name: &str = path.file_name().unwrap().to_str().unwrap().to_owned().leak();
            (name, std::fs::read_to_string(&path).unwrap())
        };
        let case = Case { files: files.unwrap().map(|entry| read(entry.unwrap().path())).collect() };
        let [shipped, checked] = [false, true].map(|check_facts| case.link(Vec::new(), check_facts));
        for (function_name, function) in &shipped.functions {
            let twin = checked.functions.iter().find(|(_, it)| it.context == function.context);
            let twin = &twin.expect("tests remove no function").1;
            assert_eq!(own_operations(function), own_operations(twin), "{function_name} of {name}");
            compared += 1;
        }
    }
    assert!(compared > 30, "{compared}");
}

#[test]
fn an_access_that_has_lost_its_check_is_tested_against_the_length_in_memory() {
    let case = case(&in_loop("b[i] = a[i] * 3 % 7"), "number(args[0]), array(n, i => i), array(n, 2)");
    let checked = case.link(Vec::new(), true);
    let unchecked = checked.count(|op| matches!(op, Op::Element(_, pit_optimize::ir::Miss::Never) | Op::SetElement(_)));
    assert!(unchecked >= 2 && checked.count(|op| op == Op::Size) == unchecked, "{}", checked.listing());
    assert_eq!(case.release().count(|op| op == CHECK), 0);
}
