//! Which file a path names, and the order of modules.

use pit_graph::Options;

use crate::{Project, outline};

#[test]
fn a_path_is_tried_in_the_package_then_its_dependencies_then_the_core() {
    let project = Project::new(&[
        ("cell.toml", "[dependencies]\nlib = './deps/lib'\nfit = './deps/lib/../named'\nos = './deps/named'"),
        ("pit.toml", "not read ["),
        (
            "main.ce",
            "def a = use('lib/own'), b = use('lib/tool.cm'), c = use('json'), d = use('lib'), e = use('fit'), f = use('os')",
        ),
        ("lib/own.cm", "def a = use('./../json'), b = use('lib/./x/../tool')"),
        ("json.cm", "def a = use('json'), b = use('math')"),
        ("deps/lib/pit.toml", "\u{FEFF}package = 'tools'\r\nextra = 1\r\n[dependencies]\r\napp = '../..'"),
        ("deps/lib/own.cm", "hidden by the root's own"),
        ("deps/lib/main.cm", ""),
        ("deps/lib/tool.cm", "def a = use('internal/part'); $start(null, 'app/main')"),
        ("deps/lib/internal/part.cm", ""),
        ("deps/named/cell.toml", ""),
        ("deps/named/fit.cm", ""),
    ]);
    let expected = [
        "core/json.cm:",
        "core/math/radians.cm:",
        "core/os.cm:",
        "named/fit.cm:",
        "tools/internal/part.cm:",
        "tools/main.cm:",
        "tools/tool.cm: tools/internal/part.cm main.ce",
        "json.cm: core/json.cm core/math/radians.cm",
        "lib/own.cm: json.cm tools/tool.cm",
        "main.ce: lib/own.cm tools/tool.cm json.cm tools/main.cm named/fit.cm core/os.cm",
    ];
    assert_eq!(outline(&project.load()), expected);
}

#[test]
fn a_file_belongs_to_the_nearest_manifest() {
    let project = Project::new(&[
        ("main.ce", "def a = use('vendor/inner/a')"),
        ("vendor/inner/cell.toml", "dependencies = { far = '../far' }"),
        ("vendor/inner/a.cm", "def b = use('b'), c = use('far/c')"),
        ("vendor/inner/b.cm", ""),
        ("vendor/far/cell.toml", ""),
        ("vendor/far/c.cm", ""),
    ]);
    assert_eq!(
        outline(&project.load()),
        ["far/c.cm:", "inner/a.cm: inner/b.cm far/c.cm", "inner/b.cm:", "main.ce: inner/a.cm"]
    );
}

#[test]
fn symbolic_links_change_nothing() {
    let main = "def a = use('lib/a'), b = use('b'), c = use('lib/b')";
    let files = [("lib/a.cm", "def b = use('./b')"), ("lib/b.cm", "return 1")];
    let plain = Project::new(&[("main.ce", main), files[0], files[1]]);
    plain.link("b.cm", "lib/b.cm");
    assert_eq!(outline(&plain.load()), ["lib/a.cm: lib/b.cm", "lib/b.cm:", "main.ce: lib/a.cm lib/b.cm lib/b.cm"]);

    let (linked, elsewhere) = (Project::new(&[("main.ce", main)]), Project::new(&files));
    linked.link("lib", elsewhere.root.join("lib"));
    linked.link("b.cm", "lib/b.cm");
    linked.link("loop", ".");
    assert_eq!(outline(&linked.load()), ["b.cm:", "lib/a.cm: b.cm", "main.ce: lib/a.cm b.cm b.cm"]);
    assert!(!pit_graph::check(&linked.root, &Options::uncached()).has_errors());

    elsewhere.link("script", plain.root.join("main.ce"));
    let through_a_link = pit_graph::load(&elsewhere.root.join("script"), &Options::uncached()).unwrap();
    assert_eq!(through_a_link.fingerprint(), plain.load().fingerprint());
}

#[test]
fn a_root_can_be_supplied_in_memory() {
    let project = Project::new(&[("cell.toml", ""), ("tests/t.cm", ""), ("internal/x.cm", "")]);
    let source = "def t = use('./t'), x = use('internal/x')";
    let graph =
        pit_graph::load_synthetic(&project.root.join("tests"), "driver.ce", source, &Options::uncached()).unwrap();
    assert_eq!(outline(&graph), ["internal/x.cm:", "tests/driver.ce: tests/t.cm internal/x.cm", "tests/t.cm:"]);
    assert_eq!(graph.source(graph.program().root), source);
}

#[test]
fn a_long_chain_of_imports_loads_and_a_long_ring_is_refused() {
    const COUNT: usize = 10_000;
    let project = Project::new(&[("main.ce", "def m = use('m0')"), (&format!("m{COUNT}.cm"), "return 1")]);
    (0..COUNT)
        .for_each(|index| project.write(&format!("m{index}.cm"), &format!("def m = use('m{}')\nreturn m", index + 1)));
    assert_eq!(project.load().program().modules.len(), COUNT + 3);
    project.write(&format!("m{COUNT}.cm"), "def m = use('m1')");
    assert!(project.headings(&project.errors()).ends_with("m8.cm -> (9992 more) -> m1.cm [import-cycle]\n"));
}
