//! Expressions.

use pit_diagnostics::{Code, Diagnostic};
use pit_unit_format::Opcode;

use super::Parser;
use crate::lexer::{Keyword, Token, TokenKind};
use crate::pool::List;
use crate::tree::{Assignment, ExprId, ExprKind, Link, Symbol};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> ExprId {
        let first = self.peek();
        let expr = self.assignment();
        if self.kind() != TokenKind::Comma {
            return expr;
        }
        let operands = self.chain(expr, Self::assignment);
        self.add(first, ExprKind::Chain(Link::Comma, operands))
    }

    /// `left`, and an operand after each repeat of the next token.
    fn chain(&mut self, left: ExprId, mut operand: impl FnMut(&mut Self) -> ExprId) -> List<ExprId> {
        let (link, mark) = (self.kind(), self.tree.expr_lists.mark());
        self.tree.expr_lists.stage(left);
        while self.eat(link) {
            let next = operand(self);
            self.tree.expr_lists.stage(next);
        }
        self.tree.expr_lists.commit(mark)
    }

    pub(super) fn assignment(&mut self) -> ExprId {
        let (first, mark) = (self.peek(), self.tree.expr_lists.mark());
        let mut last = self.unconditional();
        if self.kind() != TokenKind::Question {
            return last;
        }
        while self.eat(TokenKind::Question) {
            self.tree.expr_lists.stage(last);
            let result = self.nested(Self::assignment);
            self.tree.expr_lists.stage(result);
            self.expect(TokenKind::Colon, "`:`");
            last = self.unconditional();
        }
        self.tree.expr_lists.stage(last);
        let parts = self.tree.expr_lists.commit(mark);
        self.add(first, ExprKind::Conditional(parts))
    }

    /// An arrow, an assignment or a binary expression.
    #[inline]
    fn unconditional(&mut self) -> ExprId {
        let first = self.peek();
        if first.kind == TokenKind::OpenParameters
            || first.kind == TokenKind::Name && self.kind_after() == TokenKind::Arrow
        {
            return self.arrow();
        }
        let left = self.binary(1);
        let TokenKind::Assign(assignment) = self.kind() else { return left };
        self.advance();
        let value = self.nested(Self::assignment);
        let kind = self.assign(assignment, left, value);
        self.add(first, kind)
    }

    fn assign(&mut self, assignment: Assignment, target: ExprId, value: ExprId) -> ExprKind {
        let help = match self.tree.kind(target) {
            ExprKind::Name(..) | ExprKind::Member(..) | ExprKind::Index(..) => {
                return ExprKind::Assign(assignment, target, value);
            }
            ExprKind::Pop(array) if assignment == Assignment::Plain => return ExprKind::Push(array, value),
            ExprKind::Invalid => return ExprKind::Invalid,
            ExprKind::Pop(_) => "`a[] = v` appends and `a[]` pops; the last element is `a[length(a) - 1]`",
            ExprKind::Binary(..) | ExprKind::Chain(..) if assignment == Assignment::Plain => "to compare, write `==`",
            _ => "only a variable, `x.name` or `x[key]` can be",
        };
        self.report(Diagnostic::new(Code::BadTarget, self.tree.span(target), "this cannot be assigned to").help(help));
        ExprKind::Invalid
    }

    fn binary(&mut self, weakest: u8) -> ExprId {
        let first = self.peek();
        let mut left = self.unary();
        loop {
            let strength = self.kind().precedence();
            if strength < weakest {
                return left;
            }
            let kind = if let TokenKind::Link(link) = self.kind() {
                ExprKind::Chain(link, self.chain(left, |parser| parser.binary(strength + 1)))
            } else {
                self.binary_operator(left, strength)
            };
            left = self.add(first, kind);
        }
    }

    fn binary_operator(&mut self, left: ExprId, strength: u8) -> ExprKind {
        let operator = self.advance();
        let right = match operator.kind {
            TokenKind::Binary(Opcode::Power) => self.nested(|parser| parser.binary(strength)),
            TokenKind::Bitwise => {
                self.report_bitwise(operator);
                self.binary(strength + 1)
            }
            _ => self.binary(strength + 1),
        };
        match operator.kind {
            TokenKind::Binary(opcode) => ExprKind::Binary(opcode, left, right),
            TokenKind::NotEqual => ExprKind::NotEqual(left, right),
            TokenKind::Bitwise => ExprKind::Invalid,
            _ => ExprKind::Binary(Opcode::In, left, right),
        }
    }

    fn unary(&mut self) -> ExprId {
        let first = self.peek();
        if !matches!(
            first.kind,
            TokenKind::Not
                | TokenKind::Binary(Opcode::Add | Opcode::Subtract)
                | TokenKind::Step(_)
                | TokenKind::Keyword(Keyword::Delete)
                | TokenKind::Bitwise
        ) {
            return self.postfix();
        }
        self.advance();
        if first.kind == TokenKind::Bitwise {
            self.report_bitwise(first);
        }
        let operand = self.nested(Self::unary);
        let kind = match first.kind {
            TokenKind::Not => ExprKind::Unary(Opcode::Not, operand),
            TokenKind::Binary(Opcode::Add) => ExprKind::Unary(Opcode::Plus, operand),
            TokenKind::Binary(_) => ExprKind::Unary(Opcode::Negate, operand),
            TokenKind::Step(opcode) => self.step(first, Assignment::Compound(opcode), operand),
            TokenKind::Bitwise => ExprKind::Invalid,
            _ => self.deletion(operand),
        };
        self.add(first, kind)
    }

    fn step(&mut self, first: Token, assignment: Assignment, target: ExprId) -> ExprKind {
        let one = self.add(first, ExprKind::Number(1.0));
        self.assign(assignment, target, one)
    }

    fn deletion(&mut self, target: ExprId) -> ExprKind {
        if matches!(self.tree.kind(target), ExprKind::Member(..) | ExprKind::Index(..)) {
            return ExprKind::Delete(target);
        }
        let error = Diagnostic::new(Code::BadTarget, self.tree.span(target), "only a record's field can be deleted");
        self.report(error.help("write `delete r.name` or `delete r[key]`; to empty a variable, assign null"));
        ExprKind::Invalid
    }

    fn postfix(&mut self) -> ExprId {
        let first = self.peek();
        let mut expr = self.primary();
        loop {
            let token = self.peek();
            let kind = match token.kind {
                TokenKind::Dot => {
                    self.advance();
                    ExprKind::Member(expr, self.member_name())
                }
                TokenKind::OpenBracket if self.kind_after() == TokenKind::CloseBracket => {
                    self.next += 2;
                    ExprKind::Pop(expr)
                }
                TokenKind::OpenBracket => {
                    self.advance();
                    ExprKind::Index(expr, self.enclosed(token, Self::expression, TokenKind::CloseBracket, "`]`"))
                }
                TokenKind::OpenParen | TokenKind::OpenParameters => {
                    self.advance();
                    ExprKind::Call(expr, self.list(token, TokenKind::CloseParen, "`,` or `)`"))
                }
                TokenKind::Step(opcode) if !token.starts_line => {
                    self.advance();
                    let kind = self.step(first, Assignment::Postfix(opcode), expr);
                    return self.add(first, kind);
                }
                _ => return expr,
            };
            expr = self.add(first, kind);
        }
    }

    fn member_name(&mut self) -> Symbol {
        if self.kind() == TokenKind::Name {
            return self.advance().symbol();
        }
        self.missing("a name", None);
        Symbol(self.tree.symbols.intern(""))
    }

    fn enclosed(&mut self, opener: Token, parse: fn(&mut Self) -> ExprId, closer: TokenKind, wanted: &str) -> ExprId {
        let inner = self.nested(parse);
        self.close(opener, closer, wanted);
        inner
    }

    /// Parses elements, with commas between them and perhaps after the last, and then `closer`.
    pub(super) fn separated(
        &mut self,
        opener: Token,
        closer: TokenKind,
        wanted: &str,
        mut element: impl FnMut(&mut Self),
    ) {
        self.nested(|parser| {
            while parser.kind() != closer {
                element(parser);
                if !parser.eat(TokenKind::Comma) {
                    break;
                }
            }
            parser.close(opener, closer, wanted)
        })
    }

    fn list(&mut self, opener: Token, closer: TokenKind, wanted: &str) -> List<ExprId> {
        let mark = self.tree.expr_lists.mark();
        self.separated(opener, closer, wanted, |parser| {
            let expr = parser.assignment();
            parser.tree.expr_lists.stage(expr);
        });
        self.tree.expr_lists.commit(mark)
    }

    fn reference(&mut self, symbol: Symbol) -> ExprKind {
        self.tree.name_count += 1;
        ExprKind::Name(symbol, self.tree.name_count - 1)
    }

    fn primary(&mut self) -> ExprId {
        let first = self.peek();
        self.next += 1;
        let kind = match first.kind {
            TokenKind::Name => self.reference(first.symbol()),
            TokenKind::Number => ExprKind::Number(self.numbers[first.value as usize]),
            TokenKind::Text => ExprKind::Text(first.symbol()),
            TokenKind::Regex => {
                let [body, flags] = self.regexes[first.value as usize];
                ExprKind::Regex { body, flags }
            }
            TokenKind::Functino => ExprKind::Functino(first.symbol()),
            TokenKind::TemplateStart { .. } => self.template(first),
            TokenKind::Keyword(Keyword::Null) => ExprKind::Null,
            TokenKind::Keyword(Keyword::True) => ExprKind::Logical(true),
            TokenKind::Keyword(Keyword::False) => ExprKind::Logical(false),
            TokenKind::Keyword(Keyword::Function) => self.function_expression(first),
            TokenKind::OpenParen => {
                ExprKind::Group(self.enclosed(first, Self::expression, TokenKind::CloseParen, "`)`"))
            }
            TokenKind::OpenBracket => ExprKind::Array(self.list(first, TokenKind::CloseBracket, "`,` or `]`")),
            TokenKind::OpenBrace => {
                let mark = self.tree.expr_lists.mark();
                self.separated(first, TokenKind::CloseBrace, "`,` or `}`", Self::field);
                ExprKind::Record(self.tree.expr_lists.commit(mark))
            }
            TokenKind::Error => ExprKind::Invalid,
            _ => {
                self.next -= 1;
                self.missing("an expression", None);
                ExprKind::Invalid
            }
        };
        self.add(first, kind)
    }

    fn template(&mut self, first: Token) -> ExprKind {
        let (mut piece, mark) = (first, self.tree.expr_lists.mark());
        loop {
            if !self.tree.text(piece.symbol()).is_empty() {
                let text = self.add(piece, ExprKind::Text(piece.symbol()));
                self.tree.expr_lists.stage(text);
            }
            if piece.kind.is_ender() {
                return ExprKind::Template(self.tree.expr_lists.commit(mark));
            }
            let inserted = self.nested(Self::expression);
            self.tree.expr_lists.stage(inserted);
            if !matches!(self.kind(), TokenKind::TemplateRest { .. }) {
                self.unexpected("`}`", Some(first));
                return ExprKind::Template(self.tree.expr_lists.commit(mark));
            }
            piece = self.advance();
        }
    }

    /// Stages a key and a value.
    fn field(&mut self) {
        let first = self.peek();
        let symbol = match first.kind {
            TokenKind::Name | TokenKind::Banned | TokenKind::Text => Some(first.symbol()),
            TokenKind::Keyword(_) => Some(Symbol(self.tree.symbols.intern(self.spelling(first)))),
            TokenKind::OpenBracket => None,
            TokenKind::Number => {
                let help = format!("only text is a key: write `\"{}\"`", self.spelling(first));
                return self
                    .fail(Diagnostic::new(Code::Syntax, first.span, "expected a key, found a number").help(help));
            }
            _ => return self.unexpected("a key", None),
        };
        self.advance();
        let key = match symbol {
            Some(symbol) => self.add(first, ExprKind::Text(symbol)),
            None => self.enclosed(first, Self::assignment, TokenKind::CloseBracket, "`]`"),
        };
        let value = match (first.kind, self.kind()) {
            (_, TokenKind::OpenParen) => self.method(first),
            (TokenKind::Name | TokenKind::Banned, TokenKind::Comma | TokenKind::CloseBrace) => {
                self.next -= 1;
                self.primary()
            }
            _ => {
                self.expect(TokenKind::Colon, "`:`");
                self.assignment()
            }
        };
        if let Some(symbol) = symbol {
            self.entitle(value, symbol);
        }
        self.tree.expr_lists.staged.extend([key, value]);
    }
}
