//! Diagnostics, their fixes, and formatting.

use serde_json::json;

use crate::client::Client;

#[test]
fn they_follow_the_buffer_and_count_utf_16() {
    let mut client = Client::new(&[("main.ce", "print(1)§")]);
    assert_eq!(client.diagnostics("main.ce"), [""; 0]);
    client.edit("main.ce", "print('🙂é', missing)\r\nprint('🙂', absent)");
    assert_eq!(client.diagnostics("main.ce"), ["unbound missing", "unbound absent"]);

    let range = json!({"start": {"line": 0, "character": 13}, "end": {"line": 1, "character": 12}});
    let (document, edit) =
        (json!({"uri": client.uri("main.ce"), "version": 9}), json!({"range": range, "text": "1, "}));
    client.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [edit]}));
    client.buffers.insert("main.ce".into(), "print('🙂é', 1, absent)".into());
    assert_eq!(client.diagnostics("main.ce"), ["unbound absent"]);
}

#[test]
fn an_import_is_looked_for_again_when_files_change() {
    let mut client = Client::new(&[("main.ce", "def a = use('a')\nprint(a)§")]);
    assert_eq!(client.diagnostics("main.ce"), ["not-found 'a'"]);
    client.save("a.cm", "def b = use('b')\nreturn b");
    client.save("b.cm", "def a = use('a')\nreturn a");
    client.edit("b.cm", &client.text("b.cm"));
    client.edit("a.cm", &client.text("a.cm"));
    assert_eq!(client.diagnostics("main.ce"), [""; 0]);
    assert!([client.diagnostics("a.cm"), client.diagnostics("b.cm")].concat()[0].starts_with("import-cycle"));
}

#[test]
fn the_whole_program_is_checked_with_unsaved_text() {
    let mut client = Client::new(&[("main.ce", "def a = use('a')\nprint(a.count)§"), ("a.cm", "return {count: 1}")]);
    assert_eq!(client.diagnostics("main.ce"), [""; 0]);
    client.edit("a.cm", "return {total: 1}");
    assert_eq!(client.diagnostics("main.ce"), ["no-export a.count"]);
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri("a.cm")}}));
    assert_eq!(client.diagnostics("main.ce"), [""; 0]);
}

#[test]
fn nothing_is_fetched_or_written() {
    let manifest = "[dependencies]\nfar = 'file:///nowhere/far.git'";
    let mut client = Client::new(&[("cell.toml", manifest), ("main.ce", "print(missing)§")]);
    assert_eq!(client.diagnostics("main.ce"), ["manifest ", "unbound missing"]);
    assert!(!client.path("lock.toml").exists());
}

#[test]
fn fixes_are_code_actions() {
    let cases = [
        ("print('🙂', §lenght(args))", "print('🙂', length(args))"),
        ("def shapes = use('§shaeps')\nprint(shapes)", "def shapes = use('shapes')\nprint(shapes)"),
        ("def shapes = use('shapes')\nprint(shapes.§sqaure)", "def shapes = use('shapes')\nprint(shapes.square)"),
        ("def r = {width: 1}\nprint(r.§widht + 1)", "def r = {width: 1}\nprint(r.width + 1)"),
    ];
    for (source, expected) in cases {
        let mut client = Client::new(&[("main.ce", source), ("shapes.cm", "return {square: 1}")]);
        let actions = client.ask("codeAction");
        assert_eq!(client.edited("main.ce", &actions[0]["edit"]["changes"][client.uri("main.ce")]), expected);
    }
}

#[test]
fn formatting_edits_only_what_changes() {
    let mut client = Client::new(&[("main.ce", "print(1)\r\nprint( '🙂' )\r\nprint(2)§")]);
    let edits = client.ask("formatting");
    assert_eq!(client.edited("main.ce", &edits), "print(1)\r\nprint(\"🙂\")\r\nprint(2)\r\n");
    assert_eq!(edits[0]["range"]["start"]["line"], 1);
    client.edit("main.ce", "print( 1");
    assert!(client.ask("formatting").is_null());
}
