//! One client's session: the order in which its messages are dealt with.
//!
//! All that has arrived is taken in before anything is answered. So a request that has been cancelled, or whose buffer
//! has changed again, costs nothing, and only the last of a burst of edits is checked.

mod documents;
mod requests;

use std::io::{self, Write};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::{PublishDiagnosticsParams, Uri};
use serde_json::Value;

use self::documents::{Document, Documents};
use self::requests::Need;
use crate::analysis::{Job, Outcome, Progress, Worker};
use crate::features::{diagnostics, hints};
use crate::protocol::path_of;
use crate::survive;
use crate::workspace::{Snapshot, Workspace};

/// How long a completion waits for a file's first facts. Those of a small program take less.
const BRIEF_WAIT: Duration = Duration::from_millis(30);

pub enum Event {
    Received(Message),
    Closed,
    Analysis(Progress),
    Hints(Response),
}

/// A request that has yet to be answered.
struct Pending {
    request: Request,
    uri: Option<Uri>,
    since: Instant,
}

pub struct Session {
    output: Box<dyn Write>,
    workspace: Arc<Workspace>,
    documents: Documents,
    analyst: Worker,
    hinter: mpsc::Sender<hints::Request>,
    pending: Vec<Pending>,
    /// The requests that the hinter has.
    delegated: Vec<RequestId>,
    /// Counts the changes that call for an analysis; and which of them was last submitted, and last analysed.
    changes: u64,
    submitted: u64,
    analysed: u64,
    disk_changes: u64,
    is_shut_down: bool,
}

impl Session {
    /// Gives whether the client asked for a shutdown before it left.
    pub fn run(
        mut output: Box<dyn Write>,
        options: &pit_graph::Options,
        sender: mpsc::Sender<Event>,
        events: &mpsc::Receiver<Event>,
    ) -> io::Result<bool> {
        let Some(request) = await_initialize(&mut output, events)? else { return Ok(false) };
        let mut session = Self::new(output, options, sender, &request.params);
        session.send(Response::new_ok(request.id, requests::capabilities(&request.params)))?;
        let mut has_left = false;
        loop {
            let waits = session.pending.iter().any(|pending| requests::need(&pending.request) == Need::FactsIfSoon);
            let first = if waits { events.recv_timeout(BRIEF_WAIT / 4).ok() } else { events.recv().ok() };
            for event in first.into_iter().chain(events.try_iter()) {
                match event {
                    Event::Received(Message::Notification(it)) if it.method != told::Exit::METHOD => {
                        session.note(it)?
                    }
                    Event::Received(Message::Request(request)) => session.accept(request)?,
                    Event::Received(Message::Response(_)) => {}
                    Event::Received(Message::Notification(_)) | Event::Closed => has_left = true,
                    Event::Analysis(progress) => session.learn(progress)?,
                    Event::Hints(response) => session.pass_on(response)?,
                }
            }
            survive(|| session.catch_up()).transpose()?;
            if has_left && (!session.is_shut_down || session.pending.is_empty()) {
                return Ok(session.is_shut_down);
            }
        }
    }

    fn new(output: Box<dyn Write>, options: &pit_graph::Options, sender: mpsc::Sender<Event>, client: &Value) -> Self {
        let folders = client["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let folders = folders.chain([&client["rootUri"]]).filter_map(|uri| uri.as_str()?.parse().ok());
        let documents = Documents::new(folders.map(|uri| path_of(&uri)));
        let workspace = Arc::new(Workspace::new(documents.real_folders(), options));
        let for_hints = sender.clone();
        Self {
            output,
            documents,
            analyst: Worker::start(Arc::clone(&workspace), move |progress| _ = sender.send(Event::Analysis(progress))),
            hinter: hints::start(move |response| _ = for_hints.send(Event::Hints(response))),
            workspace,
            pending: Vec::new(),
            delegated: Vec::new(),
            changes: 0,
            submitted: 0,
            analysed: 0,
            disk_changes: 0,
            is_shut_down: false,
        }
    }

    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.output)
    }

    fn refuse(&mut self, id: RequestId, code: ErrorCode, message: &str) -> io::Result<()> {
        self.send(Response::new_err(id, code as i32, message.to_owned()))
    }

    fn accept(&mut self, request: Request) -> io::Result<()> {
        if self.is_shut_down {
            return self.refuse(request.id, ErrorCode::InvalidRequest, "the server has been shut down");
        }
        self.is_shut_down = request.method == "shutdown";
        let uri = request.params["textDocument"]["uri"].as_str().and_then(|uri| uri.parse().ok());
        self.pending.push(Pending { request, uri, since: Instant::now() });
        Ok(())
    }

    fn note(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        fn parse<N: told::Notification>(method: &str, params: &Value) -> Option<N::Params> {
            (method == N::METHOD).then(|| serde::Deserialize::deserialize(params).ok())?
        }
        if method == told::Cancel::METHOD {
            return serde_json::from_value(params["id"].clone()).map_or(Ok(()), |id| self.cancel(id));
        }
        if let Some(change) = parse::<told::DidChangeTextDocument>(&method, &params) {
            let document = change.text_document;
            self.drop_requests_about(&document.uri)?;
            self.documents.change(&document.uri, document.version, change.content_changes);
            self.changes += 1;
            return Ok(());
        }
        if let Some(opened) = parse::<told::DidOpenTextDocument>(&method, &params) {
            self.documents.open(opened.text_document);
        } else if let Some(closed) = parse::<told::DidCloseTextDocument>(&method, &params) {
            let uri = closed.text_document.uri;
            self.drop_requests_about(&uri)?;
            self.documents.close(&uri);
            self.send(published(PublishDiagnosticsParams::new(uri, Vec::new(), None)))?;
        } else if ![told::DidSaveTextDocument::METHOD, told::DidChangeWatchedFiles::METHOD].contains(&&*method) {
            return Ok(());
        }
        // Any import may now find another file.
        self.documents.open.iter_mut().for_each(|document| document.own_diagnostics = None);
        (self.changes, self.disk_changes) = (self.changes + 1, self.disk_changes + 1);
        Ok(())
    }

    fn cancel(&mut self, id: RequestId) -> io::Result<()> {
        let count = self.pending.len() + self.delegated.len();
        self.pending.retain(|pending| pending.request.id != id);
        self.delegated.retain(|other| *other != id);
        if self.pending.len() + self.delegated.len() == count {
            return Ok(());
        }
        self.refuse(id, ErrorCode::RequestCanceled, "the request was cancelled")
    }

    /// Their positions are in a text that is about to go.
    fn drop_requests_about(&mut self, uri: &Uri) -> io::Result<()> {
        let stale: Vec<_> = self.pending.extract_if(.., |pending| pending.uri.as_ref() == Some(uri)).collect();
        stale
            .into_iter()
            .try_for_each(|it| self.refuse(it.request.id, ErrorCode::ContentModified, "the text has changed"))
    }

    fn learn(&mut self, progress: Progress) -> io::Result<()> {
        match progress {
            Progress::Facts(paths, analysis) => {
                let documents = self.documents.open.iter_mut().filter(|document| paths.contains(&document.path));
                documents.for_each(|document| document.analysis = Some(Arc::clone(&analysis)));
            }
            Progress::Finished(Outcome { job, diagnostics }) => {
                self.analysed = job;
                for document in &mut self.documents.open {
                    let found = diagnostics.iter().find(|(file, _)| Arc::ptr_eq(file, document.file()));
                    let found = found.map(|(_, found)| found.clone()).unwrap_or_default();
                    if std::mem::replace(&mut document.program_diagnostics, found) != document.program_diagnostics {
                        publish(&mut self.output, document)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn pass_on(&mut self, response: Response) -> io::Result<()> {
        let is_awaited = self.delegated.extract_if(.., |id| *id == response.id).count() > 0;
        if is_awaited { self.send(response) } else { Ok(()) }
    }

    fn catch_up(&mut self) -> io::Result<()> {
        let snapshot = Snapshot::new(&self.workspace, self.documents.files());
        for document in self.documents.open.iter_mut().filter(|document| document.own_diagnostics.is_none()) {
            let found = survive(|| diagnostics::of_file(&snapshot, document.file()));
            document.own_diagnostics = Some(found.unwrap_or_default());
            publish(&mut self.output, document)?;
        }
        if std::mem::replace(&mut self.submitted, self.changes) != self.changes {
            self.analyst.submit(Job {
                number: self.changes,
                disk_changes: self.disk_changes,
                buffers: snapshot.buffers,
            });
        }
        while let Some(index) = self.pending.iter().position(|pending| self.is_ready(pending)) {
            let pending = self.pending.remove(index);
            self.answer(pending.request)?;
        }
        Ok(())
    }

    fn is_ready(&self, pending: &Pending) -> bool {
        let document = pending.uri.as_ref().and_then(|uri| self.documents.get(uri));
        let has_facts = document.is_none_or(|document| document.analysis.is_some());
        let is_fresh = self.analysed == self.changes;
        match requests::need(&pending.request) {
            Need::Syntax => true,
            Need::FactsIfSoon => is_fresh || has_facts || pending.since.elapsed() >= BRIEF_WAIT,
            Need::Facts => is_fresh || has_facts,
            Need::FreshFacts => is_fresh,
            Need::OtherAnswers => self.pending.len() == 1 && self.delegated.is_empty(),
        }
    }

    fn answer(&mut self, request: Request) -> io::Result<()> {
        let id = request.id.clone();
        match survive(|| requests::answer(self, request)) {
            Some(Some(response)) => self.send(response),
            Some(None) => {
                self.delegated.push(id);
                Ok(())
            }
            None => self.refuse(id, ErrorCode::InternalError, "this is a bug in pit; the server's log says where"),
        }
    }
}

/// Nothing if the client leaves first.
fn await_initialize(output: &mut impl Write, events: &mpsc::Receiver<Event>) -> io::Result<Option<Request>> {
    while let Ok(Event::Received(message)) = events.recv() {
        match message {
            Message::Request(request) if request.method == "initialize" => return Ok(Some(request)),
            Message::Request(Request { id, .. }) => {
                let code = ErrorCode::ServerNotInitialized as i32;
                Message::from(Response::new_err(id, code, "`initialize` must come first".to_owned())).write(output)?;
            }
            Message::Notification(notification) if notification.method == told::Exit::METHOD => break,
            Message::Notification(_) | Message::Response(_) => {}
        }
    }
    Ok(None)
}

fn published(params: PublishDiagnosticsParams) -> Message {
    Notification::new(told::PublishDiagnostics::METHOD.to_owned(), params).into()
}

fn publish(output: &mut impl Write, document: &Document) -> io::Result<()> {
    let found = document.diagnostics().map(|found| diagnostics::convert(document.file(), &document.uri, found));
    published(PublishDiagnosticsParams::new(document.uri.clone(), found.collect(), Some(document.version)))
        .write(output)
}
