//! Functions in their four forms: statement, expression, method and arrow.

use pit_frontend::tree::{ExprId, Function, FunctionId, Item, StatementKind};
use pit_frontend::{Keyword, TokenKind};

use super::Writer;
use crate::layout::Gap;

impl Writer<'_> {
    /// Any form but a method.
    pub(super) fn function(&mut self, id: FunctionId) {
        if !self.is_at(TokenKind::Keyword(Keyword::Function)) {
            return self.arrow(id);
        }
        self.token();
        if self.is_at(TokenKind::Name) {
            self.attached_token(Gap::Space);
        }
        self.parameters_and_body(id);
    }

    pub(super) fn parameters_and_body(&mut self, id: FunctionId) {
        let function = &self.tree.functions[id];
        let (body, handler) =
            self.tree.items[function.items].split_at(function.handler_start() - function.items.range().start);
        self.parameters(function);
        self.body(body, function.handler.is_some());
        if function.handler.is_some() {
            self.continuation(true);
            self.body(handler, true);
        }
    }

    fn arrow(&mut self, id: FunctionId) {
        let function = &self.tree.functions[id];
        if self.is_at(TokenKind::Name) {
            self.token()
        } else {
            self.parameters(function)
        }
        self.attached_token(Gap::Space);
        let Some(result) = self.result_of_arrow(id) else { return self.body(&self.tree.items[function.items], false) };
        self.indented(|writer| {
            writer.may_break(Gap::Space);
            writer.leading_comments();
            if writer.is_huggable(result) {
                writer.layout.hug();
            }
            writer.expression(result);
        });
    }

    /// The expression of an arrow that has no braces. The tree has it as a `return` with no keyword before it.
    pub(super) fn result_of_arrow(&self, id: FunctionId) -> Option<ExprId> {
        let &Item::Statement(last) = self.tree.items[self.tree.functions[id].items].last()? else { return None };
        let statement = &self.tree.statements[last];
        let StatementKind::Return(result) = statement.kind else { return None };
        result.filter(|&result| self.tree.span(result).start == statement.span.start)
    }

    /// There are at most four, so they share a line unless defaults or comments call for more.
    fn parameters(&mut self, function: &Function) {
        let parameters = &self.tree.parameters[function.parameters];
        let mut defaults = self.tree.items[function.items].iter().map_while(|item| match item {
            Item::Default(_, value) => Some(*value),
            _ => None,
        });
        self.token();
        let hugged = parameters.iter().all(|parameter| !parameter.has_default) && !self.has_comment_in_parameters();
        self.list(TokenKind::CloseParen, parameters.len(), hugged.then_some(0), |writer, index| {
            match parameters[index].has_default.then(|| defaults.next()).flatten() {
                Some(value) => writer.variable(value),
                None => writer.token(),
            }
        });
    }

    /// For parameters that have no defaults, and so no brackets.
    fn has_comment_in_parameters(&mut self) -> bool {
        let closer = self.tokens.iter().find(|token| token.kind == TokenKind::CloseParen);
        self.comments.peek().zip(closer).is_some_and(|(comment, closer)| comment.span.start < closer.span.start)
    }

    /// One statement that was written on the line of its `{` stays there, if it fits.
    fn body(&mut self, items: &[Item], must_break: bool) {
        self.attached_token(Gap::Space);
        let must_break = must_break || self.peek().starts_line;
        self.block(must_break, |writer| writer.items(items));
    }
}
