//! Inlay hints for what a release build still allocates, and for the calls that it cannot make direct.
//!
//! They are the remarks of `pit explain`, so they need a whole link. That is done on a thread of its own, and only once
//! an editor asks.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, mpsc};

use lsp_server::{ErrorCode, RequestId, Response};
use lsp_types::{InlayHint, InlayHintLabel, InlayHintTooltip, Range};
use pit_audit::Subject;
use pit_diagnostics::{Location, SourceFile, Span};
use pit_linker::{Link, ObjectFiles, Options, Purpose};
use serde::Deserialize;

use crate::analysis::Analysis;
use crate::file::File;
use crate::{spawn, survive};

pub struct Request {
    pub id: RequestId,
    /// It is of the file's present text.
    pub analysis: Arc<Analysis>,
    pub file: Arc<File>,
    pub range: Range,
}

/// As the report's JSON has it.
#[derive(Deserialize)]
struct Remark {
    line: usize,
    column: usize,
    kind: String,
    message: String,
}

pub fn start(answer: impl Fn(Response) + Send + 'static) -> mpsc::Sender<Request> {
    let (requests, queue) = mpsc::channel::<Request>();
    spawn(move || {
        let mut inbox = Inbox { queue, waiting: VecDeque::new(), answer };
        let mut next = inbox.next();
        while let Some(analysis) = next.as_ref().map(|request| Arc::clone(&request.analysis)) {
            // One link serves every request until one comes for another analysis.
            let (program, options) = (analysis.graph().program(), release_options());
            let files = ObjectFiles::read(program.libraries.iter().copied(), options.target).unwrap_or_default();
            let link = survive(|| pit_linker::link(&program, &files, "hints", &options, None, &()).ok()).flatten();
            while let Some(request) = next.take_if(|request| Arc::ptr_eq(&request.analysis, &analysis)) {
                let hints = link.as_ref().and_then(|link| survive(|| hints(link, &options, &request)).flatten());
                (inbox.answer)(Response::new_ok(request.id, hints));
                next = inbox.next();
            }
        }
    });
    requests
}

struct Inbox<Answer> {
    queue: mpsc::Receiver<Request>,
    waiting: VecDeque<Request>,
    answer: Answer,
}

impl<Answer: Fn(Response)> Inbox<Answer> {
    /// Refuses each request for which a later one has newer facts of the same file.
    fn next(&mut self) -> Option<Request> {
        loop {
            let request = self.waiting.pop_front().or_else(|| self.queue.recv().ok())?;
            self.waiting.extend(self.queue.try_iter());
            let overtakes = |later: &Request| {
                later.file.path == request.file.path && !Arc::ptr_eq(&later.analysis, &request.analysis)
            };
            if !self.waiting.iter().any(overtakes) {
                return Some(request);
            }
            let message = "the text has changed".to_owned();
            (self.answer)(Response::new_err(request.id, ErrorCode::ContentModified as i32, message));
        }
    }
}

fn release_options() -> Options {
    Options { purpose: Purpose::Audit, ..Options::new(pit_linker::native_target(), true) }
}

fn hints(
    link: &Link<'_>,
    options: &Options,
    Request { analysis, file, range, .. }: &Request,
) -> Option<Vec<InlayHint>> {
    let report =
        pit_audit::explain::report(Subject { graph: analysis.graph(), link, options }, &file.path, None, true).ok()?;
    let report = serde_json::to_value(report).ok()?;
    let lines = report["files"][0]["lines"].as_array()?.iter();
    let remarks = lines.filter_map(|line| Vec::<Remark>::deserialize(&line["remarks"]).ok()).flatten();
    let (source, wanted) =
        (SourceFile::new(String::new(), file.text.as_bytes()), file.lines().span(&file.text, *range));
    let mut messages = BTreeMap::<_, Vec<_>>::new();
    for Remark { line, column, kind, message } in remarks.filter(|it| ["allocates", "dynamic"].contains(&&*it.kind)) {
        messages.entry((source.offset(Location { line, column }) as u32, kind)).or_default().push(message);
    }
    let hint = |((offset, kind), messages): ((u32, String), Vec<String>)| InlayHint {
        position: file.range(Span::at(offset)).start,
        label: InlayHintLabel::String(kind),
        tooltip: Some(InlayHintTooltip::String(messages.join("\n"))),
        padding_right: Some(true),
        padding_left: None,
        kind: None,
        text_edits: None,
        data: None,
    };
    Some(messages.into_iter().filter(|((offset, _), _)| wanted.touches(*offset)).map(hint).collect())
}
