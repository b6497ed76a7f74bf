//! Completion.

use crate::client::Client;

/// Where the fields of `order` come from cannot be seen in this file.
const PRICES: &str = "function total(order) {\n  return order.count * order.item.price\n}\nreturn {total}\n";
const MAIN: &str = "def prices = use('prices')\nprint(prices.total({count: 2, item: {name: 'fig', price: 3}}))\n";

fn labels(client: &mut Client) -> String {
    let answer = client.ask("completion");
    Vec::from_iter(answer["items"].as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap())).join(" ")
}

fn complete(source: &str) -> String {
    labels(&mut Client::new(&[("main.ce", source)]))
}

#[test]
fn fields_come_from_the_facts_while_the_file_does_not_parse() {
    let mut client = Client::new(&[("main.ce", MAIN), ("prices.cm", &format!("§{PRICES}"))]);
    let lines = [
        ("order.§", "count item"),
        ("print(order.item.§", "name price"),
        ("if (order.it§) {", "count item"),
        ("def x = [order][0].item.§", "name price"),
        ("print(1 2, order.item.§)", "name price"),
        ("print(`🙂 ${order.§", "count item"),
    ];
    for (line, expected) in lines {
        client.edit("prices.cm", &format!("// A new line.\n{}", PRICES.replacen('\n', &format!("\n  {line}\n"), 1)));
        assert_eq!(labels(&mut client), expected, "{line}");
    }
}

#[test]
fn a_file_that_has_never_parsed_has_facts_too() {
    for line in ["print(order.§", "def x = order.§ +", "if (order.§) {}"] {
        let broken = PRICES.replacen('\n', &format!("\n  {line}\n"), 1);
        let files = [("main.ce", &*format!("{MAIN}print(unbound)")), ("prices.cm", &broken)];
        assert_eq!(labels(&mut Client::new(&files)), "count item", "{line}");
    }
}

#[test]
fn fields_that_are_added_inherited_or_copied() {
    assert_eq!(complete("def r = {a: 1}\nr.b = 2\nprint(r.§)"), "a b");
    assert_eq!(complete("def r = meme({a: 1}, {b: 2})\nprint(r.§)"), "a b");
    assert_eq!(complete("def r = record({a: 1}, {b: 2})\nprint(r.§)"), "a b");
    assert_eq!(complete("def r = array(3, i => ({i, 'not a name': 1}))\nprint(r[0].§)"), "i");
}

#[test]
fn code_that_never_runs_is_read_as_it_is_written() {
    assert_eq!(complete("function make() { return {a: 1} }\nfunction idle() { make().§ }"), "a");
    assert_eq!(complete("def people = [{name: 'Ann'}]\narrfor(people, person => person.§"), "name");
}

#[test]
fn modules_and_core_modules() {
    let mut client = Client::new(&[("main.ce", "def prices = use('prices')\nprices.§"), ("prices.cm", PRICES)]);
    assert_eq!(labels(&mut client), "total");
    client.edit("prices.cm", "return {unsaved: 1}");
    assert_eq!(labels(&mut client), "unsaved");
    assert!(complete("def json = use('json')\njson.§").starts_with("decode edit encode"));
    assert_eq!(complete("log.§"), "console warn error panic");
}

#[test]
fn names_go_from_the_innermost_to_the_keywords() {
    let found = complete("def outer = 1\nfunction f(print) {\n  def inner = §\n}\nfunction g(other) {}");
    assert!(found.starts_with("print inner outer f g $clock ") && found.ends_with(" while"), "{found}");
    assert_eq!(found.matches(" print ").count(), 0);
    assert!(complete("arrfor(args, word => §").starts_with("word "));
    assert!(complete("function f(p) {\n  print(1)\n  §").starts_with("p f "));
    assert!(complete("def f = p => p\n§").starts_with("f "));
    assert_eq!([complete("// pr§"), complete("print('pr§')"), complete("def pr§")], ["", "", ""]);
}

#[test]
fn paths_of_the_package_its_dependencies_and_the_core() {
    let mut client = Client::new(&[
        ("app/cell.toml", "[dependencies]\nshapes = '../shapes'"),
        ("app/lib/a.cm", "def b = use('§')"),
        ("app/lib/b.cm", ""),
        ("app/worker.ce", ""),
        ("shapes/cell.toml", ""),
        ("shapes/main.cm", ""),
        ("shapes/internal/secret.cm", ""),
    ]);
    assert!(labels(&mut client).starts_with("lib/b shapes/main shapes assert "));
    client.edit("app/lib/a.cm", "def b = use(\"./§");
    assert_eq!(labels(&mut client), "./b");
    client.edit("app/lib/a.cm", "$start(null, 'wo§')");
    let item = client.ask("completion")["items"][0].clone();
    assert_eq!(client.edited("app/lib/a.cm", &serde_json::json!([item["textEdit"]])), "$start(null, 'worker')");
}
