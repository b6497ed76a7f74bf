//! As much of an editor as the tests need.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufReader, PipeWriter, Write};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

/// Far above what any answer needs on a busy machine.
const TIME_LIMIT: Duration = Duration::from_secs(120);

pub struct Client {
    directory: tempfile::TempDir,
    input: PipeWriter,
    messages: mpsc::Receiver<Message>,
    server: JoinHandle<bool>,
    last_id: i32,
    /// Each open buffer's text.
    pub buffers: BTreeMap<String, String>,
    /// The file and the position of the last `§`.
    pub cursor: (String, Value),
    published: BTreeMap<String, Value>,
}

impl Client {
    /// Saves the files, and opens the one that has the cursor.
    pub fn new(files: &[(&str, &str)]) -> Self {
        // The name needs escaping in a URI.
        let directory = tempfile::Builder::new().prefix("é pit").tempdir().unwrap();
        let ((requests, input), (answers, output)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
        let server = thread::spawn(|| pit_server::serve(requests, output, &pit_graph::Options::uncached()).unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let mut answers = BufReader::new(answers);
            while let Ok(Some(message)) = Message::read(&mut answers) {
                _ = sender.send(message);
            }
        });
        let (buffers, cursor, published) = Default::default();
        let mut client = Self { directory, input, messages, server, last_id: 0, buffers, cursor, published };
        files.iter().for_each(|(name, text)| client.save(name, &text.replace('§', "")));
        client.request("initialize", json!({"rootUri": client.uri(""), "capabilities": {}})).unwrap();
        files.iter().filter(|(_, text)| text.contains('§')).for_each(|(name, text)| client.edit(name, text));
        client
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.path(name).display()).replace("é ", "%C3%A9%20")
    }

    pub fn name(&self, uri: &Value) -> String {
        uri.as_str().unwrap().strip_prefix(&self.uri("")).unwrap().to_owned()
    }

    pub fn save(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Gives a buffer this text, without saving it.
    pub fn edit(&mut self, name: &str, marked: &str) {
        if let Some((before, _)) = marked.split_once('§') {
            let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
            self.cursor = (name.to_owned(), json!({"line": before.matches('\n').count(), "character": character}));
        }
        let text = marked.replace('§', "");
        let document = json!({"uri": self.uri(name), "languageId": "pit", "version": self.last_id, "text": text});
        let method = if self.buffers.insert(name.to_owned(), text.clone()).is_some() { "didChange" } else { "didOpen" };
        self.notify(
            &format!("textDocument/{method}"),
            json!({"textDocument": document, "contentChanges": [{"text": text}]}),
        );
    }

    pub fn text(&self, name: &str) -> String {
        self.buffers.get(name).cloned().unwrap_or_else(|| fs::read_to_string(self.path(name)).unwrap())
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params)).write(&mut self.input).unwrap();
    }

    pub fn send_bytes(&mut self, body: &[u8]) {
        write!(self.input, "Content-Length: {}\r\n\r\n", body.len()).unwrap();
        self.input.write_all(body).unwrap();
    }

    /// Gives the request's id.
    pub fn send(&mut self, method: &str, params: Value) -> i32 {
        self.last_id += 1;
        Message::from(Request::new(self.last_id.into(), method.to_owned(), params)).write(&mut self.input).unwrap();
        self.last_id
    }

    pub fn receive(&mut self, id: i32) -> Result<Value, ResponseError> {
        loop {
            match self.messages.recv_timeout(TIME_LIMIT).expect("the server answers") {
                Message::Response(response) if response.id == id.into() => return response.response_result,
                Message::Notification(it) => _ = self.published.insert(self.name(&it.params["uri"]), it.params),
                other => panic!("unexpected {other:?}"),
            }
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        let id = self.send(method, params);
        self.receive(id)
    }

    /// The parameters of any request about the cursor.
    pub fn at_cursor(&self) -> Value {
        let (name, position) = &self.cursor;
        json!({
            "textDocument": {"uri": self.uri(name)},
            "position": position,
            "range": {"start": position, "end": position},
            "context": {"includeDeclaration": true},
        })
    }

    pub fn ask_at_once(&mut self, feature: &str) -> Value {
        self.request(&format!("textDocument/{feature}"), self.at_cursor()).unwrap()
    }

    /// Waits until the server has analysed all that it has been told, as it does before it gives references.
    pub fn settle(&mut self) {
        self.ask_at_once("references");
    }

    pub fn ask(&mut self, feature: &str) -> Value {
        self.settle();
        self.ask_at_once(feature)
    }

    /// Each as its code and the text that it points at.
    pub fn diagnostics(&mut self, name: &str) -> Vec<String> {
        self.settle();
        let describe =
            |found: &Value| format!("{} {}", found["code"].as_str().unwrap(), self.slice(name, &found["range"]));
        self.published[name]["diagnostics"].as_array().unwrap().iter().map(describe).collect()
    }

    pub fn slice(&self, name: &str, range: &Value) -> String {
        let text = self.text(name);
        text[offset(&text, &range["start"])..offset(&text, &range["end"])].to_owned()
    }

    /// The text of a file once the edits are made.
    pub fn edited(&self, name: &str, edits: &Value) -> String {
        let (old, mut new) = (self.text(name), self.text(name));
        for edit in edits.as_array().unwrap().iter().rev() {
            let [start, end] = ["start", "end"].map(|end| offset(&old, &edit["range"][end]));
            new.replace_range(start..end, edit["newText"].as_str().unwrap());
        }
        new
    }

    /// Gives whether the server took it as an orderly end.
    pub fn exit(mut self) -> bool {
        self.notify("exit", Value::Null);
        self.server.join().unwrap()
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|part| position[part].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    start + String::from_utf16(&Vec::from_iter(text[start..].encode_utf16().take(character))).unwrap().len()
}
