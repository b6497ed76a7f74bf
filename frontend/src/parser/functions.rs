//! Functions in their four forms: statement, expression, method and arrow.

use pit_diagnostics::{Code, Diagnostic};
use pit_unit_format::PARAMETER_LIMIT;

use super::Parser;
use crate::lexer::{Keyword, Token, TokenKind};
use crate::tree::{
    Assignment, ExprId, ExprKind, Function, FunctionId, Handler, Item, Link, Parameter, StatementKind, Symbol,
};

impl Parser<'_> {
    pub(super) fn function_statement(&mut self) {
        let keyword = self.advance();
        let Some(name) = self.name() else { return };
        let function = self.function(keyword, Self::parameters_and_body);
        self.tree.functions[function].title = Some(name.symbol);
        self.tree.items.stage(Item::Function(name, function));
    }

    pub(super) fn function_expression(&mut self, keyword: Token) -> ExprKind {
        let name = if matches!(self.kind(), TokenKind::Name | TokenKind::Banned) { self.name() } else { None };
        let id = self.function(keyword, Self::parameters_and_body);
        let function = &mut self.tree.functions[id];
        (function.own_name, function.title) = (name, name.map(|name| name.symbol));
        ExprKind::Function(id)
    }

    /// The value of a field that is written `key(parameters) { ... }`.
    pub(super) fn method(&mut self, key: Token) -> ExprId {
        let function = self.function(key, Self::parameters_and_body);
        self.add(key, ExprKind::Function(function))
    }

    pub(super) fn arrow(&mut self) -> ExprId {
        let first = self.peek();
        let function = self.function(first, |parser| {
            if first.kind == TokenKind::Name {
                parser.parameter()
            } else {
                parser.parameters()
            };
            parser.expect(TokenKind::Arrow, "`=>`");
            let start = parser.peek();
            if start.kind == TokenKind::OpenBrace {
                return parser.body();
            }
            let result = parser.nested(Self::assignment);
            let statement = parser.add_statement(start, StatementKind::Return(Some(result)));
            parser.tree.items.stage(Item::Statement(statement));
        });
        self.add(first, ExprKind::Function(function))
    }

    /// If `value` is a function with no name of its own, traces will show it under this one.
    pub(super) fn entitle(&mut self, value: ExprId, title: Symbol) {
        if let Some(function) = self.tree.as_function(value) {
            self.tree.functions[function].title.get_or_insert(title);
        }
    }

    /// A function of the parameters and items that `parse` stages.
    fn function(&mut self, first: Token, parse: impl FnOnce(&mut Self)) -> FunctionId {
        self.tree.functions[self.function].first_inner.get_or_insert(first.span);
        let id = self.tree.functions.add(Function { position: first.position, ..Function::default() });
        let outer = std::mem::replace(&mut self.function, id);
        let marks = (self.tree.parameters.mark(), self.tree.items.mark());
        parse(self);
        self.function = outer;
        let (parameters, items) = (self.tree.parameters.commit(marks.0), self.tree.items.commit(marks.1));
        let span = self.span_from(first);
        let function = &mut self.tree.functions[id];
        (function.parameters, function.items, function.span) = (parameters, items, span);
        if let Some(extra) = self.tree.parameters[parameters].get(PARAMETER_LIMIT) {
            let message =
                format!("a function has at most {PARAMETER_LIMIT} parameters, and this has {}", parameters.len());
            let error = Diagnostic::new(Code::TooManyParams, extra.name.span, message);
            self.report(error.help("pass some of them together, in a record"));
        }
        id
    }

    fn parameters_and_body(&mut self) {
        self.parameters();
        self.body();
        let (keyword, mark) = (self.peek().span, self.tree.items.mark());
        if self.eat_keyword(Keyword::Disruption) {
            self.body();
            let item_count = (self.tree.items.mark() - mark) as u32;
            self.tree.functions[self.function].handler = Some(Handler { keyword, item_count });
        }
    }

    fn parameters(&mut self) {
        let opener = self.peek();
        if !self.eat(TokenKind::OpenParameters) {
            self.expect(TokenKind::OpenParen, "`(`");
        }
        self.separated(opener, TokenKind::CloseParen, "`,` or `)`", Self::parameter)
    }

    fn parameter(&mut self) {
        let Some(name) = self.name() else { return };
        let has_default = self.eat(TokenKind::Assign(Assignment::Plain)) || self.eat(TokenKind::Link(Link::Default));
        if has_default {
            let value = self.assignment();
            self.tree.items.stage(Item::Default(name, value));
        }
        self.tree.parameters.stage(Parameter { name, has_default });
    }

    fn body(&mut self) {
        let Some(opener) = self.expect(TokenKind::OpenBrace, "`{`") else { return };
        self.nested(|parser| parser.statements(TokenKind::CloseBrace, Self::item));
        self.close(opener, TokenKind::CloseBrace, "`}`")
    }
}
