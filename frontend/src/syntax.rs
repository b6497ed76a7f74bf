//! A source text as the compiler, the formatter and the language server all see it.

use std::thread;

use pit_diagnostics::{Code, Diagnostic, Span};

use crate::lexer::{self, Token};
use crate::scopes::{self, Scopes};
use crate::tree::Tree;
use crate::{Kind, NESTING_LIMIT, SOURCE_LIMIT, advice, parser};

/// Nesting that fits any thread's stack. The rare file that goes deeper is handled on a thread of its own.
const SHALLOW_NESTING: u32 = 48;
const DEEP_STACK: usize = 64 << 20;

/// The tokens, comments and tree of a text. Any text has them, however wrong it is.
pub struct Syntax {
    /// The last is `End`.
    pub tokens: Vec<Token>,
    /// In order, and with a first line that starts with `#!` among them. None includes its line break.
    pub comments: Vec<Span>,
    /// Of a statement with a syntax error, it has what comes before the error.
    pub tree: Tree,
    /// Each statement that could not be read to its end, up to where the next one was found.
    pub broken: Vec<Span>,
    pub errors: Vec<Diagnostic>,
    /// Whether the tree holds all that was written, so that errors about names would not be guesses.
    pub is_whole: bool,
    pub(crate) divisions: Vec<Span>,
    pub(crate) is_deep: bool,
}

/// What the names of a tree mean, and all that is wrong with it.
pub struct Checked {
    pub scopes: Scopes,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// The text of a source file, unless the file is not fit to be one.
pub fn decode(source: &[u8]) -> Result<&str, Diagnostic> {
    if source.len() > SOURCE_LIMIT {
        let message = format!("the file is larger than {} MiB", SOURCE_LIMIT >> 20);
        return Err(Diagnostic::new(Code::Limit, None, message).help("split it into modules"));
    }
    let refuse = |at: usize, message| Diagnostic::new(Code::Syntax, Span::from(at..at), message);
    let text = str::from_utf8(source)
        .map_err(|error| refuse(error.valid_up_to(), "this is not valid UTF-8").help("save the file as UTF-8"))?;
    // CR is only white space, so such a file is one line, and its first comment would hide all the rest.
    let lines = text.trim_end();
    if !lines.contains('\n')
        && let Some(at) = lines.find('\r')
    {
        return Err(refuse(at, "this file's lines end in CR alone").help("save it with LF or CR LF line ends"));
    }
    Ok(text)
}

impl Syntax {
    pub fn parse(source: &str) -> Self {
        let within = |nesting| parser::parse(source, lexer::lex(source), nesting);
        let mut syntax = within(SHALLOW_NESTING);
        if syntax.is_deep {
            syntax = Self { is_deep: true, ..on_deep_stack(|| within(NESTING_LIMIT)) };
        }
        advice::blame_divisions(source, &syntax.divisions, &mut syntax.errors);
        syntax
    }

    /// Calls `walk` on a stack that is deep enough to recurse on the tree's nesting.
    pub fn with_stack<T: Send>(&self, walk: impl FnOnce() -> T + Send) -> T {
        if self.is_deep { on_deep_stack(walk) } else { walk() }
    }

    /// Resolves the names even of a tree that is not whole, but then gives only the errors of its syntax.
    pub fn check(&self, source: &str, kind: Kind) -> Checked {
        let (mut errors, mut warnings) = (Vec::new(), Vec::new());
        let scopes = self.with_stack(|| scopes::resolve(self, kind, &mut errors, &mut warnings));
        if !self.is_whole {
            return Checked { scopes, errors: self.errors.clone(), warnings: Vec::new() };
        }
        advice::blame_divisions(source, &self.divisions, &mut errors);
        errors.splice(..0, self.errors.iter().cloned());
        Checked { scopes, errors, warnings }
    }

    /// The tokens that start before `offset`.
    pub fn tokens_before(&self, offset: u32) -> &[Token] {
        let written = &self.tokens[..self.tokens.len() - 1];
        &written[..written.partition_point(|token| token.span.start < offset)]
    }
}

fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(DEEP_STACK).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
