//! Hover, signatures, symbols and hints.

use expect_test::expect;
use pit_frontend::globals::{self, Form};
use serde_json::{Value, json};

use crate::client::Client;

const SHAPES: &str = "\
// How much room a shape takes.
// It is never negative.
function area(shape, scale = 1) {
  return shape.width * shape.height * scale
}
def UNIT = {width: 1, height: 1}  // The smallest.
return {area, UNIT, describe(shape) { return `${shape.width}` }}
";

fn hover(source: &str) -> String {
    let mut client =
        Client::new(&[("main.ce", &format!("def shapes = use('shapes')\n{source}")), ("shapes.cm", SHAPES)]);
    client.ask("hover")["contents"]["value"].as_str().unwrap_or("nothing").replace("```pit\n", "").replace("\n```", "")
}

#[test]
fn hover_gives_the_inferred_type_and_the_comment() {
    let sources = [
        "print(shapes.§area({width: 2, height: 3}))",
        "print(shapes.§UNIT)",
        "var §found = null\nfound = array(3, i => ({i, even: i % 2 == 0}))",
        "function f(§p) { return p }\nprint(f(1), f('one'))",
        "def §r = {name: 'a', size: {width: 1, height: 2}, tags: ['x'], run: a => a, 'odd key': /a/}\nif (args[0]) r.note = 'n'",
        "def json = use('json')\ndef §data = json.decode(args[0])",
        "print(§repeat('a', 2))",
        "def fit = use('fit')\nfit.§mask(1)",
        "print(§1)",
    ];
    expect![[r#"
        function area(shape: {height: number, width: number}, scale: number) -> number
        How much room a shape takes.
        It is never negative.
        ---
        UNIT: {height: number, width: number}
        The smallest.
        ---
        found: [{even: logical, i: number}] | null
        ---
        p: number | text
        ---
        r: {
          name: text,
          note: text | null,
          "odd key": regex,
          run: function(a),
          size: {height: number, width: number},
          tags: [text]
        }
        ---
        data: any
        ---
        repeat(t, n, separator?)
        `n` copies, joined
        ---
        mask(n)
        The lowest `n` bits. For a negative `n`, all the others
        ---
        nothing"#]]
    .assert_eq(&sources.map(hover).join("\n---\n"));
}

#[test]
fn every_built_in_has_its_docs() {
    let mut client = Client::new(&[("main.ce", "§")]);
    let mut undocumented = Vec::new();
    for global in globals::all().filter(|global| global.form != Form::Unsupported) {
        client.edit("main.ce", &format!("§{}", global.name));
        let has_words = |page: &str| page.rsplit("```").next().is_some_and(|words| words.len() > 5);
        if !client.ask_at_once("hover")["contents"]["value"].as_str().is_some_and(has_words) {
            undocumented.push(global.name.to_owned());
        }
    }
    for (module, _) in pit_library::CORE_MODULES {
        client.edit("main.ce", &format!("def m = use('{module}')\nprint(m.§)"));
        let answer = client.ask("completion");
        let members = answer["items"].as_array().unwrap();
        assert!(!members.is_empty(), "{module}");
        let bare = members.iter().filter(|member| member["documentation"].is_null());
        undocumented.extend(bare.map(|member| format!("{module}.{}", member["label"].as_str().unwrap())));
    }
    assert!(undocumented.is_empty(), "no page that src/manual.rs reads has {undocumented:?}");
}

/// The active signature, with its active parameter in brackets.
fn signature(source: &str) -> String {
    let main = format!("def shapes = use('shapes')\nprint(shapes.area(shapes.UNIT))\n{source}");
    let help = Client::new(&[("main.ce", &main), ("shapes.cm", SHAPES)]).ask("signatureHelp");
    let index = |value: &Value| value.as_u64().unwrap_or_default() as usize;
    let active = &help["signatures"][index(&help["activeSignature"])];
    let Some(label) = active["label"].as_str() else { return "nothing".to_owned() };
    let [start, end] = [0, 1].map(|end| index(&active["parameters"][index(&help["activeParameter"])]["label"][end]));
    format!("{}[{}]{}", &label[..start], &label[start..end], &label[end..])
}

#[test]
fn signature_help_follows_the_commas() {
    let sources = [
        "shapes.area(§",
        "shapes.area({width: 1, height: f(1, 2)}, [1, §",
        "replace('a', 'b', §)",
        "def json = use('json')\njson.decode(§)",
        "arrfor(args, function() { § })",
        "if (§",
    ];
    expect![[r#"
        area([shape: {height: number, width: number}], scale: number) -> number
        area(shape: {height: number, width: number}, [scale: number]) -> number
        replace(t, target, [with], limit?)
        decode([text], reviver?)
        nothing
        nothing"#]]
    .assert_eq(&sources.map(signature).join("\n"));
}

#[test]
fn symbols_nest_and_can_be_searched() {
    fn names(symbols: &Value) -> String {
        let name = |it: &Value| format!("{}({})", it["name"].as_str().unwrap(), names(&it["children"]));
        Vec::from_iter(symbols.as_array().into_iter().flatten().map(name)).join(" ").replace("()", "")
    }
    let main = "def shapes = use('shapes')\nfunction outer() {\n  var local = 1\n  def inner = () => ({method() {}})\n}\nvar last = §";
    let mut client = Client::new(&[("main.ce", main), ("shapes.cm", SHAPES)]);
    assert_eq!(names(&client.ask("documentSymbol")), "shapes outer(inner(method)) last");
    let found = client.request("workspace/symbol", json!({"query": "DSC"})).unwrap();
    assert_eq!((names(&found), client.name(&found[0]["location"]["uri"])), ("describe".into(), "shapes.cm".into()));
}

#[test]
fn hints_show_what_allocates_and_what_stays_dynamic() {
    let source = "\
def steps = [n => n + 1, n => n * 2, n => n - 3, n => n / 4, n => n % 5, n => n ** 6], kept = []
var i = 0, pair = null
for (i = 0; i < number(args[0]); i++) {
  i += ({unboxed: 1}).unboxed
  pair = {value: steps[i % 6](i)}
  kept[0] = pair
}
print(kept)§";
    let mut client = Client::new(&[("main.ce", source)]);
    let mut params = client.at_cursor();
    params["range"] = json!({"start": {"line": 3, "character": 0}, "end": {"line": 5, "character": 0}});
    let hints = client.request("textDocument/inlayHint", params).unwrap();
    let place =
        |hint: &Value| format!("{} {}:{}", hint["label"], hint["position"]["line"], hint["position"]["character"]);
    let places: Vec<_> = hints.as_array().unwrap().iter().map(place).collect();
    assert_eq!(places, ["\"allocates\" 4:9", "\"dynamic\" 4:17"]);
}
