//! Arguments, arrays and records. One that was written with a line break after its opening bracket keeps that form.

use pit_frontend::TokenKind;
use pit_frontend::tree::{ExprId, ExprKind};

use super::Writer;
use crate::layout::Gap;

impl Writer<'_> {
    /// What follows an opening bracket: all on one line, or one to a line. It hugs the elements from `hugged` on.
    pub(super) fn list(
        &mut self,
        closer: TokenKind,
        count: usize,
        hugged: Option<usize>,
        mut element: impl FnMut(&mut Self, usize),
    ) {
        self.elements(closer, count, |writer, index| {
            if index > 0 {
                writer.may_part();
            }
            writer.leading_comments();
            if hugged == Some(index) {
                writer.layout.hug();
            }
            element(writer, index);
        });
    }

    /// A list of single words, as many to a line as fit. If it was written as rows, it keeps them.
    fn table(&mut self, closer: TokenKind, count: usize, mut element: impl FnMut(&mut Self, usize)) {
        let has_rows = self.peek().starts_line;
        self.elements(closer, count, |writer, index| {
            if index == 0 {
                return element(writer, index);
            }
            writer.group(|writer| {
                if has_rows && writer.peek().starts_line {
                    writer.layout.must_break();
                }
                writer.may_part();
                element(writer, index);
            });
        });
    }

    /// There is a comma after each element but the last.
    fn elements(&mut self, closer: TokenKind, count: usize, mut element: impl FnMut(&mut Self, usize)) {
        if self.close_if_empty(closer) {
            return;
        }
        let must_break = count > 0 && self.peek().starts_line;
        self.enclosed(Gap::Nothing, |writer| {
            if must_break {
                writer.layout.must_break();
            }
            for index in 0..count {
                if index > 0 {
                    writer.attached_token(Gap::Nothing);
                }
                element(writer, index);
            }
            writer.drop_all(TokenKind::Comma);
        });
    }

    pub(super) fn arguments(&mut self, arguments: &[ExprId]) {
        self.token();
        let hugged = self.hugged_argument(arguments);
        self.list(TokenKind::CloseParen, arguments.len(), hugged, |writer, index| writer.expression(arguments[index]));
    }

    pub(super) fn array(&mut self, elements: &[ExprId]) {
        self.token();
        let element = |writer: &mut Self, index: usize| writer.expression(elements[index]);
        if elements.iter().all(|&element| self.is_word(element)) {
            self.table(TokenKind::CloseBracket, elements.len(), element);
        } else {
            self.list(TokenKind::CloseBracket, elements.len(), None, element);
        }
    }

    pub(super) fn record(&mut self, keys_and_values: &[ExprId]) {
        self.token();
        let (fields, _) = keys_and_values.as_chunks();
        let field = |writer: &mut Self, index: usize| writer.field(fields[index]);
        if fields.iter().all(|&[key, value]| self.is_word(key) && self.is_word(value)) {
            self.table(TokenKind::CloseBrace, fields.len(), field);
        } else {
            self.list(TokenKind::CloseBrace, fields.len(), None, field);
        }
    }

    fn field(&mut self, [key, value]: [ExprId; 2]) {
        if self.is_at(TokenKind::OpenBracket) {
            self.bracketed(key);
        } else {
            self.word();
        }
        match self.tree.kind(value) {
            _ if self.is_at(TokenKind::Colon) => {
                self.attached_token(Gap::Nothing);
                self.layout.space();
                self.expression(value);
            }
            ExprKind::Function(method) => self.parameters_and_body(method),
            _ => {}
        }
    }

    fn is_word(&self, expr: ExprId) -> bool {
        match self.tree.kind(expr) {
            ExprKind::Unary(_, operand) => matches!(self.tree.kind(operand), ExprKind::Number(_)),
            ExprKind::Null | ExprKind::Logical(_) | ExprKind::Number(_) | ExprKind::Text(_) | ExprKind::Name(..) => {
                true
            }
            _ => false,
        }
    }

    /// The first that holds a block, or else the last if that can take several lines by itself.
    fn hugged_argument(&self, arguments: &[ExprId]) -> Option<usize> {
        let last = || arguments.last().filter(|&&last| self.is_huggable(last)).map(|_| arguments.len() - 1);
        arguments.iter().position(|&argument| self.reaches_block(argument, false)).or_else(last)
    }

    /// Whether an expression reads well when it starts on the line of what holds it, and breaks inside.
    pub(super) fn is_huggable(&self, expr: ExprId) -> bool {
        self.reaches_block(expr, true)
    }

    /// Whether calls and arrows lead to a function's braces or a template of several lines; or, `or_literal`, to an
    /// array or a record that comes last.
    fn reaches_block(&self, expr: ExprId, or_literal: bool) -> bool {
        let reaches = |inner| self.reaches_block(inner, or_literal);
        match self.tree.kind(expr) {
            ExprKind::Array(parts) | ExprKind::Record(parts) => or_literal && !parts.is_empty(),
            ExprKind::Function(id) => self.result_of_arrow(id).is_none_or(reaches),
            ExprKind::Call(_, arguments) => {
                self.tree.expr_lists[arguments].split_last().is_some_and(|(&last, others)| {
                    reaches(last) || others.iter().any(|&argument| self.reaches_block(argument, false))
                })
            }
            ExprKind::Template(_) => self.source[self.tree.span(expr).range()].contains('\n'),
            ExprKind::Group(inner) | ExprKind::Assign(_, _, inner) | ExprKind::Push(_, inner) => reaches(inner),
            _ => false,
        }
    }
}
