//! When `pit link` looks for the warnings that need the whole program.

use pit_audit::warnings::{self, Finding};
use pit_diagnostics::Diagnostics;
use pit_graph::Graph;
use pit_linker::Link;
use pit_linker::store::Entry;

use crate::terminal::Terminal;

/// A link that needs no facts of the whole program finds them only for a program of at most this many operations, where
/// that takes a few milliseconds, unless a warning would fail it.
const OPERATION_LIMIT: usize = 30_000;
/// What the cache notes of a program that has been searched.
const CLEAN: &[u8] = b"no warnings";
const FAULTY: &[u8] = b"some warnings";

/// Looks for the warnings of one link.
pub struct Lookout<'job> {
    graph: &'job Graph,
    /// Where the cache notes whether there are any, so that linking a clean, unchanged program analyses nothing.
    verdict: Option<&'job Entry>,
    is_wanted: bool,
    operation_limit: usize,
}

impl<'job> Lookout<'job> {
    pub fn new(graph: &'job Graph, verdict: Option<&'job Entry>, terminal: &Terminal) -> Self {
        let known = verdict.and_then(Entry::read);
        let is_wanted = terminal.wants_warnings() && known != Some(CLEAN);
        // A warning must not seem mended just because the image came from the cache.
        let operation_limit = if terminal.denies_warnings() || known.is_some() { usize::MAX } else { OPERATION_LIMIT };
        Self { graph, verdict, is_wanted, operation_limit }
    }

    /// The link must be a release build.
    pub fn with_facts_of(&self, link: &Link<'_>) -> Diagnostics {
        self.conclude(self.is_wanted.then(|| warnings::find(self.graph, &link.spine, &link.facts)))
    }

    pub fn unaided(&self) -> Diagnostics {
        let operations = || self.graph.program().modules.iter().map(|module| module.unit.op_count()).sum::<usize>();
        self.conclude((self.is_wanted && operations() <= self.operation_limit).then(|| warnings::analyze(self.graph)))
    }

    fn conclude(&self, findings: Option<Vec<Finding>>) -> Diagnostics {
        if let Some((verdict, findings)) = self.verdict.zip(findings.as_ref()) {
            _ = verdict.write(if findings.is_empty() { CLEAN } else { FAULTY });
        }
        warnings::render(self.graph, findings.unwrap_or_default())
    }
}
