//! The protocol's corners, and texts that are nothing like a program.

use fastrand::Rng;
use lsp_server::ErrorCode;
use serde_json::{Value, json};

use crate::client::Client;

const FEATURES: [&str; 11] = [
    "codeAction",
    "completion",
    "definition",
    "documentHighlight",
    "documentSymbol",
    "formatting",
    "hover",
    "prepareRename",
    "references",
    "rename",
    "signatureHelp",
];

/// A bug would give an internal error.
#[track_caller]
fn answers_everything(client: &mut Client, source: &str) {
    client.edit("main.ce", source);
    for feature in FEATURES {
        let mut params = client.at_cursor();
        params["newName"] = json!("renamed");
        let code = client.request(&format!("textDocument/{feature}"), params).err().map(|error| error.code);
        assert!(code.is_none_or(|code| code == ErrorCode::RequestFailed as i32), "{feature} of:\n{source:.2000}");
    }
}

#[test]
fn damaged_sources() {
    const PIECES: &str =
        "( ) { } [ ] ` ${ ' \" / // /* \\ \n \r , . ? : => = é 🙂 \u{FEFF} \0 var def function else log use $start";
    let sources =
        [include_str!("../../../../examples/tally/main.ce"), include_str!("../../../../examples/ledger/main.ce")];
    let mut client =
        Client::new(&[("main.ce", "§"), ("words.cm", include_str!("../../../../examples/tally/words.cm"))]);
    for seed in 0..std::env::var("PIT_FUZZ_ROUNDS").map_or(200, |rounds| rounds.parse().unwrap()) {
        let mut random = Rng::with_seed(seed);
        let mut source = random.choice(sources).unwrap().to_owned();
        let mut start = 0;
        for _ in 0..random.usize(..4) {
            start = source.floor_char_boundary(random.usize(..=source.len()));
            let end =
                if random.u8(..) < 20 { source.len() } else { source.floor_char_boundary(start + random.usize(..4)) };
            source.replace_range(start..end, random.choice(Vec::from_iter(PIECES.split(' '))).unwrap());
        }
        let cursor = if random.bool() { start + random.usize(..3) } else { random.usize(..=source.len()) };
        source.insert(source.floor_char_boundary(cursor), '§');
        answers_everything(&mut client, &source);
    }
}

#[test]
fn huge_shapes() {
    let mut client = Client::new(&[("main.ce", "§")]);
    let variables: String = (0..5000).map(|index| format!("def v{} = {{next: v{index}}}\n", index + 1)).collect();
    let sources = [
        format!("{}§", "[(x => {".repeat(20_000)),
        format!("def a = {}1{}\nprint(§a)", "{k: [".repeat(240), "]}".repeat(240)),
        format!("def a = {{}}\na.a = a\nprint(a{}.§a)", ".a".repeat(20_000)),
        format!("def v0 = 1\n{variables}print(v5000.§next)"),
    ];
    sources.iter().for_each(|source| answers_everything(&mut client, source));
}

#[test]
fn text_that_is_not_unicode() {
    let mut client = Client::new(&[("main.ce", "§")]);
    for (wrong, name) in [(&b"\xFF"[..], "one"), (br"\ud83d", "two"), (br"\udc00", "three")] {
        let document = json!({"uri": client.uri("main.ce"), "version": 1});
        let params = json!({"textDocument": document, "contentChanges": [{"text": format!("print('@', {name})")}]});
        let message = json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params}).to_string();
        client.send_bytes(b"not even JSON");
        client.send_bytes(&Vec::from_iter(message.split('@').map(str::as_bytes)).join(wrong));
        client.buffers.insert("main.ce".into(), format!("print('?', {name})"));
        assert_eq!(client.diagnostics("main.ce"), [format!("unbound {name}")]);
    }
}

#[test]
fn stale_requests_are_dropped() {
    // References wait for the analysis, which this much text keeps busy while the later messages arrive.
    let source: String = (0..20_000).map(|index| format!("print({{k{index}: args[{index}]}})\n")).collect();
    let mut client = Client::new(&[("main.ce", "§")]);
    client.edit("main.ce", &source);
    let [cancelled, overtaken] = [(); 2].map(|()| client.send("textDocument/references", client.at_cursor()));
    client.notify("$/cancelRequest", json!({"id": cancelled}));
    client.edit("main.ce", "print(1)");
    let codes = [cancelled, overtaken].map(|id| client.receive(id).unwrap_err().code);
    assert_eq!(codes, [ErrorCode::RequestCanceled as i32, ErrorCode::ContentModified as i32]);
}

#[test]
fn wrong_requests_are_refused_and_the_end_is_orderly() {
    let mut client = Client::new(&[("main.ce", "§")]);
    let absent = json!({"textDocument": {"uri": client.uri("absent.ce")}});
    let requests = [("frobnicate", Value::Null), ("textDocument/hover", json!(7)), ("textDocument/hover", absent)];
    let codes = requests.map(|(method, params)| client.request(method, params).unwrap_err().code);
    assert_eq!(
        codes,
        [ErrorCode::MethodNotFound, ErrorCode::InvalidParams, ErrorCode::InvalidParams].map(|it| it as i32)
    );

    // A script may send all of its messages before it reads any answer.
    client.edit("main.ce", "print(§args)");
    let [asked, shutdown] =
        ["textDocument/references", "shutdown"].map(|method| client.send(method, client.at_cursor()));
    client.notify("exit", Value::Null);
    assert!(client.receive(asked).is_ok() && client.receive(shutdown).is_ok());
    assert!(client.exit());
    assert!(!Client::new(&[]).exit());
}
