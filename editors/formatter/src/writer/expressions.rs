//! Expressions. A line breaks after a binary operator, and before the `?` and the `:` of a ternary.

use pit_frontend::TokenKind;
use pit_frontend::tree::{Assignment, ExprId, ExprKind};
use pit_unit_format::Opcode;

use super::Writer;
use crate::layout::Gap;

impl Writer<'_> {
    pub(super) fn expression(&mut self, expr: ExprId) {
        // A comment before it is no reason to break inside it.
        self.leading_comments();
        let tree = self.tree;
        match tree.kind(expr) {
            ExprKind::Null
            | ExprKind::Logical(_)
            | ExprKind::Number(_)
            | ExprKind::Text(_)
            | ExprKind::Regex { .. }
            | ExprKind::Functino(_)
            | ExprKind::Name(..) => self.word(),
            ExprKind::Template(_) => self.verbatim(tree.span(expr)),
            ExprKind::Group(inner) => self.bracketed(inner),
            ExprKind::Array(elements) => self.array(&tree.expr_lists[elements]),
            ExprKind::Record(fields) => self.record(&tree.expr_lists[fields]),
            ExprKind::Function(function) => self.function(function),
            ExprKind::Member(..) | ExprKind::Index(..) | ExprKind::Pop(_) | ExprKind::Call(..) => self.postfix(expr),
            ExprKind::Unary(_, operand) | ExprKind::Delete(operand) => self.prefix(operand),
            ExprKind::Binary(..) | ExprKind::NotEqual(..) => self.indented(|writer| writer.binary(expr)),
            ExprKind::Chain(_, operands) => self.indented(|writer| writer.chain(&tree.expr_lists[operands])),
            ExprKind::Conditional(parts) => self.indented(|writer| writer.conditional(&tree.expr_lists[parts])),
            ExprKind::Assign(Assignment::Postfix(_), target, _) => {
                self.expression(target);
                self.attached_token(Gap::Nothing);
            }
            ExprKind::Assign(_, target, _) if matches!(self.peek().kind, TokenKind::Step(_)) => self.prefix(target),
            ExprKind::Assign(_, target, value) => {
                self.expression(target);
                self.assigned(value);
            }
            ExprKind::Push(array, value) => {
                self.receiver(array);
                self.token();
                self.token();
                self.assigned(value);
            }
            ExprKind::Invalid => unreachable!("a file with errors is not formatted"),
        }
    }

    /// One token. A text gets double quotes, unless that would call for other escapes.
    pub(super) fn word(&mut self) {
        if !self.is_at(TokenKind::Text) {
            return self.token();
        }
        self.leading_comments();
        let spelling = self.take();
        let inside = &spelling[1..spelling.len() - 1];
        let quote = if inside.contains('"') || inside.contains("\\'") { &spelling[..1] } else { "\"" };
        self.layout.text(quote);
        self.layout.verbatim(inside);
        self.layout.text(quote);
    }

    pub(super) fn bracketed(&mut self, inner: ExprId) {
        self.token();
        self.expression(inner);
        self.inline_comments();
        self.token();
    }

    /// The operator of an assignment, and its value.
    pub(super) fn assigned(&mut self, value: ExprId) {
        self.attached_token(Gap::Space);
        self.layout.space();
        self.expression(value);
    }

    fn prefix(&mut self, operand: ExprId) {
        let operator = self.peek().kind;
        self.token();
        // Without a space, `- -a`, `- !(a)` and `! =!` would each be read as other tokens.
        if let (TokenKind::Keyword(_), _)
        | (_, TokenKind::Functino)
        | (TokenKind::Binary(_), TokenKind::Binary(_) | TokenKind::Step(_) | TokenKind::Not) =
            (operator, self.peek().kind)
        {
            self.layout.space();
        }
        self.expression(operand);
    }

    fn postfix(&mut self, mut expr: ExprId) {
        let mut accesses = Vec::new();
        while let ExprKind::Member(left, _) | ExprKind::Index(left, _) | ExprKind::Pop(left) | ExprKind::Call(left, _) =
            self.tree.kind(expr)
        {
            accesses.push(std::mem::replace(&mut expr, left));
        }
        self.receiver(expr);
        for access in accesses.into_iter().rev() {
            match self.tree.kind(access) {
                ExprKind::Index(_, key) => self.bracketed(key),
                ExprKind::Call(_, arguments) => self.arguments(&self.tree.expr_lists[arguments]),
                _ => {
                    self.token();
                    self.token();
                }
            }
        }
    }

    /// A `.` would become part of a number, and only a `(` may touch a functino.
    fn receiver(&mut self, expr: ExprId) {
        self.expression(expr);
        if let (ExprKind::Number(_), TokenKind::Dot)
        | (ExprKind::Functino(_), TokenKind::Dot | TokenKind::OpenBracket) = (self.tree.kind(expr), self.peek().kind)
        {
            self.layout.space();
        }
    }

    /// A run of operators that bind alike.
    fn binary(&mut self, mut expr: ExprId) {
        let parts = |expr| match self.tree.kind(expr) {
            ExprKind::Binary(opcode, left, right) => Some((TokenKind::Binary(opcode).precedence(), left, right)),
            ExprKind::NotEqual(left, right) => Some((TokenKind::NotEqual.precedence(), left, right)),
            _ => None,
        };
        let (mut operands, strength) = (Vec::new(), parts(expr).map(|(strength, ..)| strength));
        while let Some((_, left, right)) = parts(expr).filter(|&(other, ..)| Some(other) == strength) {
            operands.push(right);
            expr = left;
        }
        operands.push(expr);
        operands.reverse();
        self.chain(&operands);
    }

    pub(super) fn chain(&mut self, operands: &[ExprId]) {
        self.expression(operands[0]);
        for &operand in &operands[1..] {
            let operator = self.peek().kind;
            self.attached_token(if operator == TokenKind::Comma { Gap::Nothing } else { Gap::Space });
            // At the end of a line, `//` would be a comment.
            if operator == TokenKind::Binary(Opcode::FloorDivide) {
                self.layout.space();
            } else {
                self.may_break(Gap::Space);
            }
            self.expression(operand);
        }
    }

    /// A lone ternary breaks into three lines, and a run of them into one for each result.
    fn conditional(&mut self, parts: &[ExprId]) {
        self.expression(parts[0]);
        for (index, &part) in parts.iter().enumerate().skip(1) {
            if index % 2 == 1 && parts.len() > 3 {
                self.layout.space()
            } else {
                self.may_break(Gap::Space)
            }
            self.token_and_space();
            self.expression(part);
        }
    }
}
