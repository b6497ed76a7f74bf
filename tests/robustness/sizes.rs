//! Bounds on the size of the spine, of generated code and of images.

use crate::workspace::{BUILDS, Workspace};

#[test]
fn specializing_ledger_adds_at_most_a_tenth_to_its_code() {
    let ledger = Workspace::of_ledger();
    let [quick, release] = ["", "--release"].map(|build| ledger.report(build)("generated_code_bytes"));
    assert!(release * 10 <= quick * 11, "{release} bytes against {quick}");
}

#[test]
fn the_spine_is_at_most_twice_the_mcode_and_32_bytes_an_operation() {
    let programs = [Workspace::of_one_word(), Workspace::of_ledger(), Workspace::of_seed(1)];
    for workspace in programs.into_iter().chain(Workspace::of_scale(40)) {
        let [spine, mcode, operations] = ["spine_bytes", "mcode_bytes", "operations"].map(workspace.report(""));
        assert!(spine <= 2 * mcode && spine <= 32 * operations, "{spine} bytes for {mcode} and {operations}");
    }
}

#[test]
fn hello_is_at_most_100_kib() {
    let size = Workspace::new(&[("main.ce", "print(`Hello, ${args[0] | 'world'}!`)")]).link("--release").len();
    assert!(size <= 100 << 10, "{size} bytes");
}

#[test]
fn only_a_program_that_can_make_a_regex_links_the_engine() {
    let has_engine = |target: &str, build: &str| {
        let source = format!(
            "def toml = use('toml')\ndef target = {target}, line = toml.decode(args[0]).line\n\
             print(search(line, target), array(line, target), replace(line, target, ''), extract(line, target))"
        );
        let image = Workspace::new(&[("main.ce", &source)]).link(build);
        image.windows(b"regress".len()).any(|name| name == b"regress")
    };
    for build in BUILDS {
        assert!(has_engine("/a+/", build) && !has_engine("args[1]", build), "{build}");
    }
}
