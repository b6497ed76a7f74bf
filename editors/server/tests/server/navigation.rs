//! Definitions, references and renaming.

use expect_test::expect;
use serde_json::{Value, json};

use crate::client::Client;

/// Two packages. Only the facts show that `point` in `norm` is what `make` made.
const FILES: [(&str, &str); 6] = [
    ("app/cell.toml", "[dependencies]\ngeometry = '../geometry'"),
    (
        "app/main.ce",
        "def points = use('geometry/points')\ndef p = points.make(3)\nprint('🙂', p.size, points.norm(p), {size: 0}.size)",
    ),
    ("app/tests/t.cm", "def points = use('geometry/points')\nreturn {test_it: () => points.make(1)['size'] == 1}"),
    ("geometry/cell.toml", ""),
    (
        "geometry/points.cm",
        "function make(size) { return {size} }\ndef norm = point => point.size\nreturn {make, norm}",
    ),
    ("geometry/other.cm", "function make() {}\nreturn {make}"),
];

/// The cursor goes where `marked` has it, in the file that has that text.
fn client_at(marked: &str) -> Client {
    let files = FILES.map(|(name, text)| (name, text.replacen(&marked.replace('§', ""), marked, 1)));
    Client::new(&files.each_ref().map(|(name, text)| (*name, text.as_str())))
}

fn places(client: &mut Client, feature: &str) -> String {
    let answer = client.ask(feature);
    let place = |location: &Value| {
        let (name, start) = (client.name(&location["uri"]), &location["range"]["start"]);
        format!("{name}:{}:{} {}", start["line"], start["character"], client.slice(&name, &location["range"]))
    };
    Vec::from_iter(answer.as_array().into_iter().flatten().map(place)).join(", ")
}

/// The files that change, or the reason that none does.
fn rename(mut client: Client, name: &str) -> String {
    let mut params = client.at_cursor();
    params["newName"] = json!(name);
    match client.request("textDocument/rename", params) {
        Ok(edit) => {
            let changes = edit["changes"].as_object().unwrap().iter();
            Vec::from_iter(changes.map(|(uri, edits)| client.edited(&client.name(&json!(uri)), edits))).join("\n---\n")
        }
        Err(error) => error.message,
    }
}

#[test]
fn definitions_cross_packages() {
    let definition = |marked| places(&mut client_at(marked), "definition");
    assert_eq!(definition("points.§make(3)"), "geometry/points.cm:0:9 make");
    assert_eq!(definition("norm(§p)"), "app/main.ce:1:4 p");
    assert_eq!(definition("point.§size"), "geometry/points.cm:0:30 size");
    assert_eq!(definition("'geometry/§points')\ndef p"), "geometry/points.cm:0:0 ");
    assert_eq!(definition("§print"), "");
    let mut client = Client::new(&[("main.ce", "def r = {}\nr.late = 1\nprint(r.§late)")]);
    assert_eq!(places(&mut client, "definition"), "main.ce:1:2 late");
}

#[test]
fn references_reach_the_users_of_a_package() {
    let found = ["function §make(size)", "p.§size"].map(|marked| places(&mut client_at(marked), "references"));
    expect![[r#"
        app/main.ce:1:15 make, app/tests/t.cm:1:30 make, geometry/points.cm:0:9 make, geometry/points.cm:2:8 make
        app/main.ce:2:14 size, app/tests/t.cm:1:38 'size', geometry/points.cm:0:30 size, geometry/points.cm:1:26 size"#]]
    .assert_eq(&found.join("\n"));
}

#[test]
fn an_export_is_renamed_with_its_variable() {
    let renamed = rename(client_at("points.§make(3)"), "create");
    assert_eq!(renamed, rename(client_at("function §make(size)"), "create"));
    expect![[r#"
        def points = use('geometry/points')
        def p = points.create(3)
        print('🙂', p.size, points.norm(p), {size: 0}.size)
        ---
        def points = use('geometry/points')
        return {test_it: () => points.create(1)['size'] == 1}
        ---
        function create(size) { return {size} }
        def norm = point => point.size
        return {create, norm}"#]]
    .assert_eq(&renamed);
}

#[test]
fn a_field_is_renamed_where_its_records_go() {
    expect![[r#"
        def points = use('geometry/points')
        def p = points.make(3)
        print('🙂', p.extent, points.norm(p), {size: 0}.size)
        ---
        def points = use('geometry/points')
        return {test_it: () => points.make(1)['extent'] == 1}
        ---
        function make(size) { return {extent: size} }
        def norm = point => point.extent
        return {make, norm}"#]]
    .assert_eq(&rename(client_at("p.§size"), "extent"));
}

#[test]
fn what_is_renamed_in_one_file() {
    let renamed = |source, name| rename(Client::new(&[("main.ce", source)]), name);
    assert_eq!(
        renamed("var §a = 1\nvar a = a + 1\nprint({a}, a => a)", "b"),
        "var b = 1\nvar b = b + 1\nprint({a: b}, a => a)"
    );
    assert_eq!(
        renamed("def rs = [{§k: 1}, {k: 2}]\nprint(rs[1].k)", "key"),
        "def rs = [{key: 1}, {key: 2}]\nprint(rs[1].key)"
    );
}

#[test]
fn a_rename_that_could_change_the_program_is_refused() {
    let cases = [
        ("def §a = 1\nprint(b => a + b)", "b"),
        ("def §a = 1\nprint(a)", "print"),
        ("def §a = 1, b = 2", "b"),
        ("def §a = 1", "while"),
        ("def §a = 1\nprint(1 2, a)", "b"),
        ("§print(1)", "show"),
        ("def json = use('json')\njson.§decode('1')", "read"),
        ("def r = {§a: 1, b: 2}", "b"),
        ("def json = use('json'), r = {§a: 1}\nprint(r.a, json.decode(json.encode(r)).a)", "b"),
    ];
    expect![[r#"
        `b` already means something else in main.ce
        `print` already means something else in main.ce
        `b` already means something else in main.ce
        `while` cannot be a name
        main.ce has a syntax error, which may hide a use of `a`
        `print` is built in
        `decode` belongs to json.cm, which is built in or fetched
        a record in main.ce already has the field `b`
        it is not known whether `a` in main.ce, line 2, is this field"#]]
    .assert_eq(&cases.map(|(source, name)| rename(Client::new(&[("main.ce", source)]), name)).join("\n"));
}

#[test]
fn a_file_with_no_facts_can_cast_doubt() {
    let files = [
        ("main.ce", "def a = use('a')\nprint(a.make().§size)"),
        ("a.cm", "return {make: () => ({size: 1})}"),
        ("other.ce", "def a = use('a'), show = it => print(it.size)\nshow(a.make())"),
    ];
    assert_eq!(
        rename(Client::new(&files), "extent"),
        "it is not known whether `size` in other.ce, line 1, is this field"
    );
}

#[test]
fn a_literal_with_no_facts_can_cast_doubt() {
    let files = [
        ("main.ce", "def a = use('a')\na.show({§size: 1})"),
        ("a.cm", "return {show: it => print(it.size)}"),
        ("other.ce", "def a = use('a')\na.show({size: 2})"),
    ];
    assert_eq!(
        rename(Client::new(&files), "extent"),
        "it is not known whether `size` in other.ce, line 2, is this field"
    );
}

#[test]
fn an_export_is_in_doubt_only_if_its_module_is_passed_on() {
    let renamed = |call| {
        let other = format!("def a = use('a'), show = it => it.make()\n{call}");
        rename(
            Client::new(&[("main.ce", "def a = use('a')"), ("a.cm", "return {§make() {}}"), ("other.ce", &other)]),
            "m",
        )
    };
    assert_eq!(renamed("show(a.make)"), "return {m() {}}\n---\ndef a = use('a'), show = it => it.make()\nshow(a.m)");
    assert_eq!(renamed("show(a)"), "it is not known whether `make` in other.ce, line 1, is this field");
}

#[test]
fn a_key_that_is_written_as_a_text() {
    let renamed = |line| rename(Client::new(&[("main.ce", &format!("def r = {{§age: 1}}\n{line}"))]), "years");
    assert_eq!(renamed("print('age' in r)"), "def r = {years: 1}\nprint('years' in r)");
    assert_eq!(renamed("print(record(r, ['age']))"), "it is not known whether `age` in main.ce, line 2, is this field");
}

#[test]
fn a_package_with_no_manifest_starts_at_its_program() {
    let files = [
        ("main.ce", "def a = use('lib/a')"),
        ("lib/a.cm", "def b = use('lib/b')\nreturn b.§x"),
        ("lib/b.cm", "return {x: 1}"),
    ];
    assert_eq!(places(&mut Client::new(&files), "definition"), "lib/b.cm:0:8 x");
}
