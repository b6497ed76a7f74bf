//! Bounds on the size of the spine, of generated code and of images.

use crate::workspace::{BUILDS, Workspace};

#[test]
fn specializing_ledger_adds_at_most_a_tenth_to_its_code() {
    let ledger = Workspace::of_ledger();
    let [quick, release] = ["", "--release"].map(|build| ledger.report(build)("generated_code_bytes"));
    assert!(release * 10 <= quick * 11, "{release} bytes against {quick}");
}

/// Each copy of a function that makes callbacks leads to copies of those.
#[test]
fn specializing_a_server_at_most_doubles_its_code() {
    let service = Workspace::of_example("service");
    let [quick, release] = ["", "--release"].map(|build| service.report(build)("generated_code_bytes"));
    assert!(release <= 2 * quick, "{release} bytes against {quick}");
}

/// Any of five layouts may be the prototype of any other, so a test for each at each depth would take 625 arms.
#[test]
fn a_read_through_prototypes_of_many_layouts_takes_under_a_kibibyte() {
    let code_bytes = |reads: usize| {
        let keys = |count: usize| String::from_iter((0..count).map(|key| format!("k{count}_{key}: 1, ")));
        let makers = String::from_iter((1..=5).map(|count| format!("parent => meme(parent, {{{}}}), ", keys(count))));
        let body = format!("scope = makers[i % 5](scope)\n{}", "print(scope.width)\n".repeat(reads));
        let source =
            format!("def makers = [{makers}]\nvar i = 0, scope = {{width: 3}}\nfor (; i < 12; i++) {{\n{body}}}");
        Workspace::new(&[("main.ce", &source)]).report("--release")("generated_code_bytes")
    };
    let added = code_bytes(11) - code_bytes(1);
    assert!(added < 10 << 10, "{added} bytes for ten reads");
}

#[test]
fn the_spine_with_its_facts_is_at_most_four_times_the_mcode_of_a_real_program() {
    let real = [Workspace::of_one_word(), Workspace::of_ledger()].map(|workspace| (workspace, 4));
    // Generated programs are denser in calls of the built-ins, each of which is inlined.
    let generated = [Workspace::of_seed(1)].into_iter().chain(Workspace::of_scale(40)).map(|workspace| (workspace, 8));
    for (workspace, factor) in real.into_iter().chain(generated) {
        for build in ["", "--release"] {
            let [spine, mcode] = ["spine_bytes", "mcode_bytes"].map(workspace.report(build));
            assert!(spine <= factor * mcode, "{spine} bytes for {mcode} with {build:?}");
        }
    }
}

#[test]
fn only_a_program_that_can_make_a_regex_links_the_engine() {
    let has_engine = |target: &str, build: &str| {
        let source = format!(
            "def toml = use('toml')\ndef target = {target}, line = toml.decode(args[0]).line\n\
             print(search(line, target), array(line, target), replace(line, target, ''), extract(line, target))"
        );
        let image = Workspace::new(&[("main.ce", &source)]).link(build);
        mentions(&image, "pit_regex_matcher")
    };
    for build in BUILDS {
        assert!(has_engine("/a+/", build) && !has_engine("args[1]", build), "{build}");
    }
}

#[test]
fn a_literal_links_no_parser_and_adds_at_most_32_kib() {
    let link = |source: &str| Workspace::new(&[("main.ce", source)]).link("--release");
    let plain = link("print(args[0])");
    let literal = link(r"print(extract(args[0], /^(\d{4})-(\d\d)-(\d\d)\s+(\w+)/i))");
    let compiled = link("def regex = use('regex')\nprint(extract(args[0], regex.compile(args[1])))");
    assert!(mentions(&compiled, "Cyrillic") && !mentions(&literal, "Cyrillic"));
    let [literal, compiled] = [literal, compiled].map(|image| image.len() - plain.len());
    assert!(literal <= 32 << 10 && compiled <= 400 << 10, "{literal} and {compiled} bytes");
}

#[test]
fn an_unused_export_takes_no_room() {
    let size = |count: usize| {
        let exports: Vec<_> = (0..count).map(|index| format!("helper_{index}: x => x * {index}")).collect();
        let library = format!("return {{{}}}", exports.join(", "));
        let main = "def library = use('library')\nprint(library.helper_0(length(args)))";
        Workspace::new(&[("main.ce", main), ("library.cm", &library)]).link("--release").len()
    };
    assert_eq!(size(500), size(1));
}

#[test]
fn reading_toml_adds_at_most_64_kib() {
    let size = |source: &str| Workspace::new(&[("main.ce", source)]).link("--release").len();
    let added = size("def toml = use('toml')\nprint(toml.decode(args[0]))") - size("print([args[0]])");
    assert!(added <= 64 << 10, "{added} bytes");
}

fn mentions(image: &[u8], word: &str) -> bool {
    image.windows(word.len()).any(|bytes| bytes == word.as_bytes())
}
