//! Declarations and statements.

use pit_frontend::tree::{Arm, ExprId, ExprKind, Item, Loop, StatementId, StatementKind};
use pit_frontend::{Keyword, TokenKind};
use pit_unit_format::Opcode;

use super::Writer;
use crate::layout::Gap;

impl Writer<'_> {
    /// Whether it is more than a `;`, and is not a parameter's default.
    pub(super) fn takes_a_line(&self, item: Item) -> bool {
        match item {
            Item::Default(..) => false,
            Item::Statement(id) => &self.source[self.tree.statements[id].span.range()] != ";",
            Item::Var(..) | Item::Def(..) | Item::Function(..) => true,
        }
    }

    pub(super) fn items(&mut self, items: &[Item]) {
        self.lines(items.iter().copied());
    }

    fn lines(&mut self, mut items: impl Iterator<Item = Item>) {
        self.drop_all(TokenKind::Semicolon);
        let mut is_first = true;
        while let Some(item) = items.find(|&item| self.takes_a_line(item)) {
            if !std::mem::take(&mut is_first) {
                self.separate_statements();
            }
            match item {
                Item::Var(_, value) | Item::Def(_, value) => self.declaration(value, &mut items),
                Item::Function(_, function) => self.function(function),
                Item::Statement(statement) => self.statement(statement),
                Item::Default(..) => unreachable!("it takes no line"),
            }
            self.drop_all(TokenKind::Semicolon);
        }
    }

    /// A statement that would continue the one above starts with a `;`.
    fn separate_statements(&mut self) {
        self.layout.must_break();
        self.may_part();
        if let TokenKind::OpenParen
        | TokenKind::OpenParameters
        | TokenKind::OpenBracket
        | TokenKind::Binary(Opcode::Add | Opcode::Subtract)
        | TokenKind::Regex
        | TokenKind::Functino = self.peek().kind
        {
            self.leading_comments();
            self.layout.text(";");
        }
    }

    /// Each variable after a comma is one of the `rest`. Those that were written on one line share it while they fit.
    fn declaration(&mut self, first: ExprId, rest: &mut impl Iterator<Item = Item>) {
        self.token_and_space();
        self.variable(first);
        while self.is_at(TokenKind::Comma)
            && let Some(Item::Var(_, value) | Item::Def(_, value)) = rest.next()
        {
            self.attached_token(Gap::Nothing);
            self.indented(|writer| {
                if writer.peek().starts_line {
                    writer.layout.must_break();
                }
                writer.may_break(Gap::Space);
                writer.variable(value);
            });
        }
    }

    /// `name = value`.
    pub(super) fn variable(&mut self, value: ExprId) {
        self.token();
        self.assigned(value);
    }

    fn statement(&mut self, id: StatementId) {
        match self.tree.statements[id].kind {
            StatementKind::Block(list) => {
                self.token();
                self.statements(&self.tree.statement_lists[list]);
            }
            StatementKind::If(arms) => self.if_chain(&self.tree.arms[arms]),
            StatementKind::Loop(parts) => self.any_loop(parts),
            StatementKind::Break(Some(_)) | StatementKind::Continue(Some(_)) => {
                self.token_and_space();
                self.token();
            }
            StatementKind::Break(None)
            | StatementKind::Continue(None)
            | StatementKind::Return(None)
            | StatementKind::Disrupt => self.token(),
            StatementKind::Return(Some(value)) | StatementKind::Go(value) => {
                self.token();
                // A `go` with no call is given a null that has the keyword's own place.
                if self.tree.span(value) != self.tree.statements[id].span {
                    self.layout.space();
                    self.expression(value);
                }
            }
            StatementKind::Expr(expr) => self.expression(expr),
        }
    }

    fn statements(&mut self, statements: &[StatementId]) {
        self.block(true, |writer| writer.lines(statements.iter().map(|&inner| Item::Statement(inner))));
    }

    /// What follows a `{` that has been written.
    pub(super) fn block(&mut self, must_break: bool, write: impl FnOnce(&mut Self)) {
        self.drop_all(TokenKind::Semicolon);
        if !self.close_if_empty(TokenKind::CloseBrace) {
            self.enclosed(Gap::Space, |writer| {
                if must_break {
                    writer.layout.must_break();
                }
                write(writer);
            });
        }
    }

    /// What an `if` or a loop controls. Gives whether it ends in a block's `}`.
    fn controlled(&mut self, id: StatementId) -> bool {
        let kind = self.tree.statements[id].kind;
        match kind {
            _ if self.is_at(TokenKind::Semicolon) => self.attached_token(Gap::Nothing),
            StatementKind::Block(list) => {
                self.attached_token(Gap::Space);
                self.statements(&self.tree.statement_lists[list]);
                return true;
            }
            _ => self.indented(|writer| {
                writer.may_break(Gap::Space);
                writer.leading_comments();
                if let StatementKind::Expr(expr) | StatementKind::Return(Some(expr)) = kind
                    && writer.is_huggable(expr)
                {
                    writer.layout.hug();
                }
                writer.statement(id);
            }),
        }
        self.drop_all(TokenKind::Semicolon);
        false
    }

    /// The `else`, `while` or `disruption` that goes on with a statement.
    pub(super) fn continuation(&mut self, follows_brace: bool) {
        if follows_brace {
            self.inline_comments();
        }
        if follows_brace && !self.has_comment_ahead() {
            self.layout.space()
        } else {
            self.new_line()
        }
        self.token();
    }

    fn condition(&mut self, condition: ExprId) {
        self.attached_token(Gap::Space);
        self.enclosed(Gap::Nothing, |writer| {
            writer.leading_comments();
            if writer.is_huggable(condition) {
                writer.layout.hug();
            }
            match writer.tree.kind(condition) {
                ExprKind::Chain(_, operands) => writer.chain(&writer.tree.expr_lists[operands]),
                _ => writer.expression(condition),
            }
        });
    }

    fn if_chain(&mut self, arms: &[Arm]) {
        let mut follows_brace = false;
        for (index, arm) in arms.iter().enumerate() {
            if index == 0 {
                self.token();
            } else {
                self.continuation(follows_brace);
            }
            if let Some(condition) = arm.condition {
                if index > 0 {
                    self.attached_token(Gap::Space);
                }
                self.condition(condition);
            }
            follows_brace = self.controlled(arm.body);
        }
    }

    fn any_loop(&mut self, parts: Loop) {
        if parts.label.is_some() {
            self.token();
            self.attached_token(Gap::Nothing);
            self.layout.space();
        }
        let is_for = self.is_at(TokenKind::Keyword(Keyword::For));
        self.token();
        match parts.condition.filter(|_| !is_for) {
            Some(condition) if parts.tests_last => {
                let follows_brace = self.controlled(parts.body);
                self.continuation(follows_brace);
                return self.condition(condition);
            }
            Some(condition) => self.condition(condition),
            None => self.for_header([parts.start, parts.condition, parts.advance]),
        }
        self.controlled(parts.body);
    }

    fn for_header(&mut self, [start, rest @ ..]: [Option<ExprId>; 3]) {
        self.attached_token(Gap::Space);
        self.enclosed(Gap::Nothing, |writer| {
            start.into_iter().for_each(|clause| writer.expression(clause));
            for clause in rest {
                writer.attached_token(Gap::Nothing);
                if let Some(clause) = clause {
                    writer.may_break(Gap::Space);
                    writer.expression(clause);
                }
            }
        });
    }
}
