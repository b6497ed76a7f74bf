//! Syntax errors, and going on after them.
//!
//! A missing operand or member name leaves a hole in the tree, and parsing goes on. Any other error *stops* its
//! statement: the parser then sees only the end of the file, so each construct that is open closes around what it has,
//! until the nearest list of statements resumes at the next one.

use pit_diagnostics::{Code, Diagnostic};

use super::Parser;
use crate::lexer::{Keyword, Token, TokenKind};
use crate::{advice, report};

impl Parser<'_> {
    /// Parses statements up to `closer`, or up to the end of the file.
    #[inline]
    pub(super) fn statements(&mut self, closer: TokenKind, mut statement: impl FnMut(&mut Self)) {
        while self.kind() != closer && self.kind() != TokenKind::End {
            let start = self.next;
            statement(self);
            if self.stopped.is_some() || self.next == start {
                self.resume(start, closer);
            }
        }
    }

    pub(super) fn report(&mut self, error: Diagnostic) {
        if self.stopped.is_none() {
            report(&mut self.errors, || error);
        }
    }

    pub(super) fn stop(&mut self) {
        self.stopped.get_or_insert(self.next);
        (self.next, self.is_whole) = (self.tokens.len() - 1, false);
    }

    pub(super) fn fail(&mut self, error: Diagnostic) {
        self.report(error);
        self.stop();
    }

    pub(super) fn report_banned(&mut self, token: Token, help: Option<&str>) {
        let word = self.spelling(token);
        let error = Diagnostic::new(Code::BannedWord, token.span, format!("`{word}` is not a word of Pit"));
        let ours = advice::word_for(word).filter(|_| help.is_none());
        self.report(error.help(help.unwrap_or(advice::for_banned_word(word))).replace_if_any(token.span, ours));
    }

    pub(super) fn report_bitwise(&mut self, token: Token) {
        let operator = self.spelling(token);
        let error = Diagnostic::new(Code::BitwiseOperator, token.span, format!("Pit has no `{operator}` operator"));
        self.report(error.help(advice::for_bitwise_operator(operator)));
    }

    /// Reports the next token, and stops.
    #[cold]
    pub(super) fn unexpected(&mut self, wanted: &str, opener: Option<Token>) {
        self.missing(wanted, opener);
        self.stop();
    }

    /// Reports the next token, unless it has been blamed already.
    #[cold]
    pub(super) fn missing(&mut self, wanted: &str, opener: Option<Token>) {
        self.is_whole = false;
        if self.stopped.is_some() || self.blamed.replace(self.next) == Some(self.next) {
            return;
        }
        let token = self.peek();
        let found = match token.kind {
            // The lexer has reported it.
            TokenKind::Error => return,
            TokenKind::Banned => return self.report_banned(token, None),
            TokenKind::End => "the end of the file".to_owned(),
            TokenKind::Text => "a text".to_owned(),
            TokenKind::Regex => "a regex".to_owned(),
            TokenKind::TemplateStart { .. } => "a template".to_owned(),
            TokenKind::TemplateRest { .. } => "`}`".to_owned(),
            _ => format!("`{}`", self.spelling(token)),
        };
        let mut error = Diagnostic::new(Code::Syntax, token.span, format!("expected {wanted}, found {found}"));
        if let Some(opener) = opener.filter(|opener| opener.position.line != token.position.line) {
            error = error.related(opener.span, "this is still open");
        }
        let before = self.next.checked_sub(1).map_or("", |before| self.spelling(self.tokens[before]));
        let ours = advice::word_for(self.spelling(token));
        self.report(
            error.help_if_any(advice::for_unexpected(before, self.spelling(token))).replace_if_any(token.span, ours),
        );
    }

    /// Moves to the first statement after the error in the one that starts at token `start`, or to the `closer` after it.
    /// A `(` or a `[` that is never closed is taken to end with its statement's indentation.
    #[cold]
    fn resume(&mut self, start: usize, closer: TokenKind) {
        if self.too_deep {
            return;
        }
        let (fault, first) = (self.stopped.take().unwrap_or(start).max(start + 1), self.tokens[start]);
        let mut open = Brackets::default();
        let resumes = |index: &usize| {
            let token = self.tokens[*index];
            let is_outside = open.others == 0 || token.position.column <= first.position.column;
            let is_next = token.kind == closer || token.starts_line && is_outside && self.starts_statement(token);
            let resumes = *index >= fault && open.braces.is_empty() && is_next;
            open.pass(token.kind);
            resumes
        };
        let end = self.tokens.len() - 1;
        self.next = (start..end).find(resumes).unwrap_or(end);
        self.broken.push(first.span.to(self.last_span()));
        if self.next == end {
            // The closers that are missing there may be among the tokens that were passed over.
            self.blamed = Some(end);
        }
    }

    fn starts_statement(&self, token: Token) -> bool {
        match token.kind {
            TokenKind::Keyword(keyword) => {
                !matches!(keyword, Keyword::Else | Keyword::While | Keyword::Disruption | Keyword::In)
            }
            TokenKind::Banned => !matches!(self.spelling(token), "catch" | "finally"),
            kind => matches!(kind, TokenKind::Name | TokenKind::Number | TokenKind::Text),
        }
    }
}

/// The brackets that are open. A `}` also closes any others that are left open inside its braces.
#[derive(Default)]
struct Brackets {
    /// For each `{`, how many other brackets are open around it.
    braces: Vec<u32>,
    others: u32,
}

impl Brackets {
    fn pass(&mut self, kind: TokenKind) {
        match kind {
            TokenKind::OpenBrace => self.braces.push(self.others),
            TokenKind::CloseBrace => self.others = self.braces.pop().unwrap_or(0),
            _ => self.others = self.others.saturating_add_signed(kind.depth_change()),
        }
    }
}
