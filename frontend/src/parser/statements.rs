//! Declarations and statements.

use pit_diagnostics::{Code, Diagnostic, Span};

use super::Parser;
use crate::lexer::{Keyword, Token, TokenKind};
use crate::pool::List;
use crate::tree::{Arm, Assignment, ExprId, ExprKind, Item, Loop, Name, Statement, StatementId, StatementKind};

impl Parser<'_> {
    pub(super) fn item(&mut self) {
        if self.at_declaration() {
            self.declaration(false);
            self.end()
        } else if self.kind() == TokenKind::Keyword(Keyword::Function) {
            self.function_statement()
        } else {
            let statement = self.statement();
            self.tree.items.stage(Item::Statement(statement));
        }
    }

    fn at_declaration(&self) -> bool {
        match self.kind() {
            TokenKind::Keyword(Keyword::Var | Keyword::Def) => true,
            TokenKind::Banned => matches!(self.spelling(self.peek()), "let" | "const"),
            _ => false,
        }
    }

    /// Stages each variable as an item. A misplaced one is always a `var`, so that it causes no further errors.
    fn declaration(&mut self, misplaced: bool) {
        let keyword = self.advance();
        if keyword.kind == TokenKind::Banned {
            self.report_banned(keyword, None);
        }
        if misplaced {
            let help = "declare it at the top level of the function, and assign to it here";
            self.report_misplaced(keyword, "a variable", help);
        }
        let is_constant = !misplaced && matches!(self.spelling(keyword), "def" | "const");
        loop {
            let first = self.peek();
            if matches!(first.kind, TokenKind::OpenBrace | TokenKind::OpenBracket) {
                let error = Diagnostic::new(Code::Syntax, first.span, "Pit has no destructuring");
                return self.fail(error.help("declare each name by itself: `def x = point.x`"));
            }
            let Some(name) = self.name() else { return };
            let value = if self.eat(TokenKind::Assign(Assignment::Plain)) {
                self.assignment()
            } else if matches!(self.spelling(self.peek()), "of" | "in") {
                return self.unexpected("`=`", None);
            } else {
                let (keyword, name_text) = (self.spelling(keyword), self.spelling(first));
                let error = Diagnostic::new(Code::DeclUninitialised, name.span, format!("`{name_text}` has no value"));
                let error = error.help(format!("give it one: `{keyword} {name_text} = null`"));
                self.report(error.fix("Start it as `null`", Span::at(name.span.end), " = null"));
                self.add(first, ExprKind::Invalid)
            };
            self.entitle(value, name.symbol);
            self.tree.items.stage(if is_constant { Item::Def(name, value) } else { Item::Var(name, value) });
            if !self.eat(TokenKind::Comma) {
                return;
            }
        }
    }

    fn report_misplaced(&mut self, keyword: Token, what: &str, help: &str) {
        let message = format!("{what} cannot be declared inside a block, an `if` or a loop");
        self.report(Diagnostic::new(Code::DeclPosition, keyword.span, message).help(help));
    }

    fn at_end(&self) -> bool {
        self.peek().starts_line || matches!(self.kind(), TokenKind::Semicolon | TokenKind::CloseBrace | TokenKind::End)
    }

    fn end(&mut self) {
        if !self.eat(TokenKind::Semicolon) && !self.at_end() {
            self.unexpected("the end of the statement", None);
        }
    }

    pub(super) fn add_statement(&mut self, first: Token, kind: StatementKind) -> StatementId {
        self.tree.statements.add(Statement {
            kind,
            span: first.span,
            position: first.position,
            end: self.last_span().end,
        })
    }

    fn statement(&mut self) -> StatementId {
        let first = self.peek();
        let nothing = StatementKind::Block(List::default());
        let kind = match first.kind {
            TokenKind::OpenBrace => self.block(),
            TokenKind::Semicolon => {
                self.advance();
                nothing
            }
            TokenKind::Keyword(Keyword::If) => self.if_chain(),
            TokenKind::Keyword(Keyword::While | Keyword::Do | Keyword::For) => self.any_loop(None),
            TokenKind::Name if self.kind_after() == TokenKind::Colon => {
                let label = self.name();
                self.advance();
                self.any_loop(label)
            }
            TokenKind::Keyword(Keyword::Function) => {
                self.function_statement();
                self.report_misplaced(first, "a function", "move it to the top level of the function around it");
                nothing
            }
            _ => {
                let kind = if self.at_declaration() {
                    self.declaration(true);
                    nothing
                } else {
                    self.simple()
                };
                self.end();
                kind
            }
        };
        self.add_statement(first, kind)
    }

    /// A statement that needs an end.
    fn simple(&mut self) -> StatementKind {
        if self.eat_keyword(Keyword::Return) {
            StatementKind::Return(self.unless_at_end(Self::expression))
        } else if self.eat_keyword(Keyword::Break) {
            StatementKind::Break(self.unless_at_end(Self::name).flatten())
        } else if self.eat_keyword(Keyword::Continue) {
            StatementKind::Continue(self.unless_at_end(Self::name).flatten())
        } else if self.eat_keyword(Keyword::Disrupt) {
            StatementKind::Disrupt
        } else if self.eat_keyword(Keyword::Go) {
            let keyword = self.tokens[self.next - 1];
            let call = self.unless_at_end(Self::expression);
            StatementKind::Go(call.unwrap_or_else(|| self.add(keyword, ExprKind::Null)))
        } else {
            StatementKind::Expr(self.expression())
        }
    }

    fn unless_at_end<T>(&mut self, parse: fn(&mut Self) -> T) -> Option<T> {
        (!self.at_end()).then(|| parse(self))
    }

    fn block(&mut self) -> StatementKind {
        let (opener, mark) = (self.advance(), self.tree.statement_lists.mark());
        self.nested(|parser| {
            parser.statements(TokenKind::CloseBrace, |parser| {
                let statement = parser.statement();
                parser.tree.statement_lists.stage(statement);
            });
            parser.close(opener, TokenKind::CloseBrace, "`}`")
        });
        StatementKind::Block(self.tree.statement_lists.commit(mark))
    }

    /// What an `if` or a loop controls. It is one level deeper, with braces or without.
    fn controlled(&mut self) -> StatementId {
        if self.kind() == TokenKind::OpenBrace { self.statement() } else { self.nested(Self::statement) }
    }

    fn condition(&mut self) -> ExprId {
        let opener = self.peek();
        self.expect(TokenKind::OpenParen, "`(`");
        let condition = self.expression();
        self.close(opener, TokenKind::CloseParen, "`)`");
        condition
    }

    fn if_chain(&mut self) -> StatementKind {
        let mark = self.tree.arms.mark();
        loop {
            let condition = if self.eat_keyword(Keyword::If) { Some(self.condition()) } else { None };
            let body = self.controlled();
            self.tree.arms.stage(Arm { condition, body });
            if condition.is_none() || !self.eat_keyword(Keyword::Else) {
                return StatementKind::If(self.tree.arms.commit(mark));
            }
        }
    }

    fn any_loop(&mut self, label: Option<Name>) -> StatementKind {
        let tests_last = self.eat_keyword(Keyword::Do);
        let ([start, condition, advance], body) = if tests_last {
            let body = self.controlled();
            self.expect(TokenKind::Keyword(Keyword::While), "`while`");
            let condition = self.condition();
            self.eat(TokenKind::Semicolon);
            ([None, Some(condition), None], body)
        } else if self.eat_keyword(Keyword::While) {
            ([None, Some(self.condition()), None], self.controlled())
        } else {
            self.expect(TokenKind::Keyword(Keyword::For), "a loop after the label");
            (self.for_header(), self.controlled())
        };
        StatementKind::Loop(Loop { label, start, condition, advance, body, tests_last })
    }

    fn for_header(&mut self) -> [Option<ExprId>; 3] {
        let Some(opener) = self.expect(TokenKind::OpenParen, "`(`") else { return [None; 3] };
        if self.at_declaration() {
            self.declaration(true);
        }
        let mut clause = |closer, wanted| {
            let clause = if self.kind() == closer { None } else { Some(self.expression()) };
            if closer == TokenKind::Semicolon && self.kind() == TokenKind::CloseParen {
                let error = Diagnostic::new(Code::Syntax, self.peek().span, "a `for` header has three parts");
                self.fail(error.help(crate::advice::ITERATION));
            }
            self.close(opener, closer, wanted);
            clause
        };
        let (start, condition) = (clause(TokenKind::Semicolon, "`;`"), clause(TokenKind::Semicolon, "`;`"));
        [start, condition, clause(TokenKind::CloseParen, "`)`")]
    }
}
