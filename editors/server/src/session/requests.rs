//! Which feature answers each request, and how fresh the facts must be for it.

use std::sync::Arc;

use lsp_server::{ErrorCode, Request, Response};
use lsp_types::{Position, Range, TextDocumentIdentifier, TextEdit};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Session;
use super::documents::Document;
use crate::features::{
    FileSpan, completion, diagnostics, formatting, hints, hover, navigation, rename, signature, symbols,
};
use crate::types::Types;
use crate::workspace::Snapshot;

/// What a request waits for.
#[derive(PartialEq, Eq)]
pub enum Need {
    Syntax,
    FactsIfSoon,
    /// Any, however old.
    Facts,
    /// Those of the text as it is.
    FreshFacts,
    OtherAnswers,
}

pub fn need(request: &Request) -> Need {
    match request.method.strip_prefix("textDocument/") {
        Some("completion" | "signatureHelp") => Need::FactsIfSoon,
        Some("hover" | "definition") => Need::Facts,
        Some("references" | "rename" | "inlayHint") => Need::FreshFacts,
        None if request.method == "shutdown" => Need::OtherAnswers,
        _ => Need::Syntax,
    }
}

/// The answer to `initialize`.
pub fn capabilities(client: &Value) -> Value {
    json!({
        "serverInfo": {"name": "pit", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::INCREMENTAL, "save": true},
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            "completionProvider": {"triggerCharacters": [".", "\"", "'", "/"]},
            "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
            "renameProvider": {"prepareProvider": true},
            "inlayHintProvider": client["initializationOptions"]["inlayHints"] != false,
            "definitionProvider": true,
            "documentFormattingProvider": true,
            "documentHighlightProvider": true,
            "documentSymbolProvider": true,
            "hoverProvider": true,
            "referencesProvider": true,
            "workspaceSymbolProvider": true,
        },
    })
}

/// What any of the requests about a document may have.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    text_document: TextDocumentIdentifier,
    #[serde(default)]
    position: Position,
    #[serde(default)]
    range: Range,
    #[serde(default)]
    new_name: String,
    #[serde(default)]
    context: Value,
}

type Answer = Result<Value, (ErrorCode, String)>;

/// Nothing if the request has been handed to the hinter.
pub fn answer(session: &Session, Request { id, method, params }: Request) -> Option<Response> {
    let snapshot = Snapshot::new(&session.workspace, session.documents.files());
    let answer = match (method.strip_prefix("textDocument/"), Params::deserialize(&params)) {
        _ if method == "workspace/symbol" => {
            Ok(search(session, &snapshot, params["query"].as_str().unwrap_or_default()))
        }
        _ if method == "shutdown" => Ok(Value::Null),
        (None, _) => unknown(&method),
        (_, Err(error)) => Err((ErrorCode::InvalidParams, error.to_string())),
        (Some(feature), Ok(params)) => match session.documents.get(&params.text_document.uri) {
            None => Err((ErrorCode::InvalidParams, "the document is not open".to_owned())),
            Some(document) if feature == "inlayHint" => {
                let file = Arc::clone(document.file());
                let analysis = document.analysis.clone().filter(|it| it.is_of(&file));
                let request =
                    analysis.map(|analysis| hints::Request { id: id.clone(), analysis, file, range: params.range });
                if request.is_some_and(|request| session.hinter.send(request).is_ok()) {
                    return None;
                }
                Ok(Value::Null)
            }
            Some(document) => about_document(session, &snapshot, document, feature, &params),
        },
    };
    Some(match answer {
        Ok(result) => Response::new_ok(id, result),
        Err((code, message)) => Response::new_err(id, code as i32, message),
    })
}

fn unknown(method: &str) -> Answer {
    Err((ErrorCode::MethodNotFound, format!("pit does not answer `{method}`")))
}

fn about_document(
    session: &Session,
    snapshot: &Snapshot<'_>,
    document: &Document,
    feature: &str,
    params: &Params,
) -> Answer {
    let documents = [document].into_iter().chain(&session.documents.open);
    let analyses: Vec<_> = documents.filter_map(|document| document.analysis.clone()).collect();
    let (types, file) = (&mut Types::new(snapshot, &analyses), document.file());
    let offset = file.lines().offset(&file.text, params.position);
    let locations = |places: Option<Vec<FileSpan>>| {
        json!(places.map(|places| Vec::from_iter(places.iter().filter_map(|place| session.documents.location(place)))))
    };
    let refusal = |reason| (ErrorCode::RequestFailed, reason);
    Ok(match feature {
        "codeAction" => {
            let selection = file.lines().span(&file.text, params.range);
            json!(diagnostics::fixes(file, &document.uri, document.diagnostics(), selection))
        }
        "completion" => {
            // The editor then asks again at the next key, by when there may be more to offer.
            let is_incomplete = document.analysis.is_none() && session.analysed != session.changes;
            let items = completion::complete(types, file, offset, params.context["triggerCharacter"].is_string());
            json!({"isIncomplete": is_incomplete, "items": items})
        }
        "definition" => locations(navigation::definition(types, file, offset)),
        "documentHighlight" => json!(navigation::highlights(types, file, offset)),
        "documentSymbol" => json!(symbols::outline(file)),
        "formatting" => json!(formatting::edits(file)),
        "hover" => json!(hover::hover(types, file, offset)),
        "prepareRename" => json!(file.range(rename::prepare(types, file, offset).map_err(refusal)?.1)),
        "references" => {
            locations(navigation::references(types, file, offset, params.context["includeDeclaration"] == true))
        }
        "rename" => workspace_edit(session, &rename::rename(types, file, offset, &params.new_name).map_err(refusal)?),
        "signatureHelp" => json!(signature::help(types, file, offset)),
        _ => return unknown(feature),
    })
}

fn workspace_edit(session: &Session, edits: &[rename::Edit]) -> Value {
    let of_file = |edits: &[rename::Edit]| {
        let uri = session.documents.uri(&edits[0].0.file.path)?;
        let edits = edits.iter().map(|(place, text)| TextEdit::new(place.file.range(place.span), text.clone()));
        Some((uri.to_string(), json!(edits.collect::<Vec<_>>())))
    };
    let files = edits.chunk_by(|left, right| Arc::ptr_eq(&left.0.file, &right.0.file));
    json!({"changes": files.filter_map(of_file).collect::<Map<_, _>>()})
}

fn search(session: &Session, snapshot: &Snapshot<'_>, query: &str) -> Value {
    let symbol = |(name, kind, place): (String, _, FileSpan)| {
        Some(json!({"name": name, "kind": kind, "location": session.documents.location(&place)?}))
    };
    symbols::search(snapshot, query).into_iter().filter_map(symbol).collect()
}
