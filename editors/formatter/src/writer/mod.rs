//! The style. The tree says what each token is part of, and the tokens are copied in their order.

mod comments;
mod expressions;
mod functions;
mod lists;
mod statements;

use pit_diagnostics::Span;
use pit_frontend::tree::Tree;
use pit_frontend::{Syntax, Token, TokenKind};

use self::comments::Comment;
use crate::layout::{Gap, Layout};

struct Writer<'source> {
    source: &'source str,
    tree: &'source Tree,
    /// Those that are yet to be written.
    tokens: &'source [Token],
    comments: std::iter::Peekable<std::vec::IntoIter<Comment>>,
    layout: Layout<'source>,
}

/// The syntax must have no errors.
pub fn write<'source>(source: &'source str, syntax: &'source Syntax) -> Layout<'source> {
    let mut writer = Writer {
        source,
        tree: &syntax.tree,
        tokens: &syntax.tokens,
        comments: comments::classify(source, &syntax.comments).into_iter().peekable(),
        layout: Layout::with_capacity(syntax.tokens.len() * 3),
    };
    writer.items(&syntax.tree.items[syntax.tree.functions[Tree::TOP].items]);
    writer.comments_before_closer();
    writer.layout
}

impl<'source> Writer<'source> {
    fn peek(&self) -> Token {
        self.tokens[0]
    }

    fn is_at(&self, kind: TokenKind) -> bool {
        self.peek().kind == kind
    }

    /// Passes over the next token without writing it.
    fn take(&mut self) -> &'source str {
        let spelling = &self.source[self.peek().span.range()];
        self.tokens = &self.tokens[1..];
        spelling
    }

    fn drop_all(&mut self, kind: TokenKind) {
        while self.is_at(kind) {
            self.take();
        }
    }

    /// Writes the next token, after the comments before it.
    fn token(&mut self) {
        self.leading_comments();
        let spelling = self.take();
        self.layout.text(spelling);
    }

    fn token_and_space(&mut self) {
        self.token();
        self.layout.space();
    }

    /// Writes a token that belongs at the end of the line so far, ahead of any comments that end that line.
    fn attached_token(&mut self, gap: Gap) {
        // Comments do not count a `;` as code, so none can be said to come before one.
        if !self.is_at(TokenKind::Semicolon) {
            self.inline_comments();
        }
        if gap == Gap::Space {
            self.layout.space();
        }
        let spelling = self.take();
        self.layout.text(spelling);
    }

    /// Writes all that is in the span just as it is.
    fn verbatim(&mut self, span: Span) {
        self.leading_comments();
        self.layout.verbatim(&self.source[span.range()]);
        while self.next_start() < span.end {
            self.take();
        }
        while self.comments.next_if(|comment| comment.span.start < span.end).is_some() {}
    }

    fn next_start(&self) -> u32 {
        if self.is_at(TokenKind::End) { u32::MAX } else { self.peek().span.start }
    }

    /// A place where the line may break.
    fn may_break(&mut self, flat: Gap) {
        self.trailing_comments();
        self.layout.may_break(flat, Gap::Line);
    }

    /// [`Self::may_break`] between two of a kind, where a blank line is kept.
    fn may_part(&mut self) {
        self.trailing_comments();
        let broken = self.gap_ahead().max(Gap::Line);
        self.layout.may_break(Gap::Space, broken);
    }

    fn new_line(&mut self) {
        self.trailing_comments();
        self.layout.must_break();
        self.layout.may_break(Gap::Line, Gap::Line);
    }

    fn group(&mut self, write: impl FnOnce(&mut Self)) {
        self.layout.open(false);
        write(self);
        self.layout.close();
    }

    fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.layout.open(true);
        write(self);
        self.layout.close();
    }

    /// What is between the bracket that was just written and its closer, and then the closer.
    fn enclosed(&mut self, padding: Gap, write: impl FnOnce(&mut Self)) {
        self.indented(|writer| {
            writer.may_break(padding);
            write(writer);
            writer.comments_before_closer();
            writer.layout.outdent(padding);
        });
        self.token();
    }

    /// Writes the next token if it closes the bracket that was just written, with not even a comment between.
    fn close_if_empty(&mut self, closer: TokenKind) -> bool {
        let is_empty = self.is_at(closer) && !self.has_comment_ahead();
        if is_empty {
            self.token();
        }
        is_empty
    }
}
