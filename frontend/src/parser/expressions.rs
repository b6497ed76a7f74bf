//! Expressions.

use pit_diagnostics::{Code, Diagnostic};
use pit_unit_format::Opcode;

use super::{Parsed, Parser};
use crate::lexer::{Keyword, Token, TokenKind};
use crate::pool::List;
use crate::tree::{Assignment, ExprId, ExprKind, Link, Symbol};

/// How tightly a binary operator binds; zero for any other token.
#[inline]
fn precedence(kind: TokenKind) -> u8 {
    match kind {
        TokenKind::Binary(Opcode::Power) => 11,
        TokenKind::Binary(Opcode::Multiply | Opcode::Divide | Opcode::FloorDivide | Opcode::Modulo) => 10,
        TokenKind::Binary(Opcode::Add | Opcode::Subtract) => 9,
        TokenKind::Binary(Opcode::Join | Opcode::JoinSpaced) | TokenKind::Bitwise => 8,
        TokenKind::Link(Link::Default) => 7,
        TokenKind::Binary(Opcode::Equal) | TokenKind::NotEqual => 5,
        TokenKind::Binary(_) | TokenKind::Keyword(Keyword::In) => 6,
        TokenKind::Link(Link::And) => 4,
        TokenKind::Link(_) => 3,
        _ => 0,
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let first = self.peek();
        let expr = self.assignment()?;
        if self.kind() != TokenKind::Comma {
            return Ok(expr);
        }
        let operands = self.chain(expr, Self::assignment)?;
        Ok(self.add(first, ExprKind::Chain(Link::Comma, operands)))
    }

    /// `left`, and an operand after each repeat of the next token.
    fn chain(&mut self, left: ExprId, mut operand: impl FnMut(&mut Self) -> Parsed<ExprId>) -> Parsed<List<ExprId>> {
        let (link, mark) = (self.kind(), self.tree.expr_lists.mark());
        self.tree.expr_lists.stage(left);
        while self.eat(link) {
            let next = operand(self)?;
            self.tree.expr_lists.stage(next);
        }
        Ok(self.tree.expr_lists.commit(mark))
    }

    pub(super) fn assignment(&mut self) -> Parsed<ExprId> {
        let (first, mark) = (self.peek(), self.tree.expr_lists.mark());
        let mut last = self.unconditional()?;
        if self.kind() != TokenKind::Question {
            return Ok(last);
        }
        while self.eat(TokenKind::Question) {
            self.tree.expr_lists.stage(last);
            let result = self.nested(Self::assignment)?;
            self.tree.expr_lists.stage(result);
            self.expect(TokenKind::Colon, "`:`")?;
            last = self.unconditional()?;
        }
        self.tree.expr_lists.stage(last);
        let parts = self.tree.expr_lists.commit(mark);
        Ok(self.add(first, ExprKind::Conditional(parts)))
    }

    /// An arrow, an assignment or a binary expression.
    #[inline]
    fn unconditional(&mut self) -> Parsed<ExprId> {
        let first = self.peek();
        if first.kind == TokenKind::OpenParameters
            || first.kind == TokenKind::Name && self.kind_after() == TokenKind::Arrow
        {
            return self.arrow();
        }
        let left = self.binary(1)?;
        let TokenKind::Assign(assignment) = self.kind() else { return Ok(left) };
        self.advance();
        let value = self.nested(Self::assignment)?;
        let kind = self.assign(assignment, left, value);
        Ok(self.add(first, kind))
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

    fn binary(&mut self, weakest: u8) -> Parsed<ExprId> {
        let first = self.peek();
        let mut left = self.unary()?;
        loop {
            let strength = precedence(self.kind());
            if strength < weakest {
                return Ok(left);
            }
            let kind = if let TokenKind::Link(link) = self.kind() {
                ExprKind::Chain(link, self.chain(left, |parser| parser.binary(strength + 1))?)
            } else {
                self.binary_operator(left, strength)?
            };
            left = self.add(first, kind);
        }
    }

    fn binary_operator(&mut self, left: ExprId, strength: u8) -> Parsed<ExprKind> {
        let operator = self.advance();
        let right = match operator.kind {
            TokenKind::Binary(Opcode::Power) => self.nested(|parser| parser.binary(strength))?,
            TokenKind::Bitwise => {
                self.report_bitwise(operator);
                self.binary(strength + 1)?
            }
            _ => self.binary(strength + 1)?,
        };
        Ok(match operator.kind {
            TokenKind::Binary(opcode) => ExprKind::Binary(opcode, left, right),
            TokenKind::NotEqual => ExprKind::NotEqual(left, right),
            TokenKind::Bitwise => ExprKind::Invalid,
            _ => ExprKind::Binary(Opcode::In, left, right),
        })
    }

    fn unary(&mut self) -> Parsed<ExprId> {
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
        let operand = self.nested(Self::unary)?;
        let kind = match first.kind {
            TokenKind::Not => ExprKind::Unary(Opcode::Not, operand),
            TokenKind::Binary(Opcode::Add) => ExprKind::Unary(Opcode::Plus, operand),
            TokenKind::Binary(_) => ExprKind::Unary(Opcode::Negate, operand),
            TokenKind::Step(opcode) => self.step(first, Assignment::Compound(opcode), operand),
            TokenKind::Bitwise => ExprKind::Invalid,
            _ => self.deletion(operand),
        };
        Ok(self.add(first, kind))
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

    fn postfix(&mut self) -> Parsed<ExprId> {
        let first = self.peek();
        let mut expr = self.primary()?;
        loop {
            let token = self.peek();
            let kind = match token.kind {
                TokenKind::Dot => {
                    self.advance();
                    ExprKind::Member(expr, self.name()?.symbol)
                }
                TokenKind::OpenBracket if self.kind_after() == TokenKind::CloseBracket => {
                    self.next += 2;
                    ExprKind::Pop(expr)
                }
                TokenKind::OpenBracket => {
                    self.advance();
                    ExprKind::Index(expr, self.enclosed(token, Self::expression, TokenKind::CloseBracket, "`]`")?)
                }
                TokenKind::OpenParen | TokenKind::OpenParameters => {
                    self.advance();
                    ExprKind::Call(expr, self.list(token, TokenKind::CloseParen, "`,` or `)`")?)
                }
                TokenKind::Step(opcode) if !token.starts_line => {
                    self.advance();
                    let kind = self.step(first, Assignment::Postfix(opcode), expr);
                    return Ok(self.add(first, kind));
                }
                _ => return Ok(expr),
            };
            expr = self.add(first, kind);
        }
    }

    fn enclosed(
        &mut self,
        opener: Token,
        parse: fn(&mut Self) -> Parsed<ExprId>,
        closer: TokenKind,
        wanted: &str,
    ) -> Parsed<ExprId> {
        let inner = self.nested(parse)?;
        self.close(opener, closer, wanted).map(|()| inner)
    }

    /// Parses elements, with commas between them and perhaps after the last, and then `closer`.
    pub(super) fn separated(
        &mut self,
        opener: Token,
        closer: TokenKind,
        wanted: &str,
        mut element: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        self.nested(|parser| {
            while parser.kind() != closer {
                element(parser)?;
                if !parser.eat(TokenKind::Comma) {
                    break;
                }
            }
            parser.close(opener, closer, wanted)
        })
    }

    fn list(&mut self, opener: Token, closer: TokenKind, wanted: &str) -> Parsed<List<ExprId>> {
        let mark = self.tree.expr_lists.mark();
        self.separated(opener, closer, wanted, |parser| {
            parser.assignment().map(|expr| parser.tree.expr_lists.stage(expr))
        })?;
        Ok(self.tree.expr_lists.commit(mark))
    }

    fn reference(&mut self, symbol: Symbol) -> ExprKind {
        self.tree.name_count += 1;
        ExprKind::Name(symbol, self.tree.name_count - 1)
    }

    fn primary(&mut self) -> Parsed<ExprId> {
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
            TokenKind::TemplateStart { .. } => self.template(first)?,
            TokenKind::Keyword(Keyword::Null) => ExprKind::Null,
            TokenKind::Keyword(Keyword::True) => ExprKind::Logical(true),
            TokenKind::Keyword(Keyword::False) => ExprKind::Logical(false),
            TokenKind::Keyword(Keyword::Function) => self.function_expression(first)?,
            TokenKind::OpenParen => {
                ExprKind::Group(self.enclosed(first, Self::expression, TokenKind::CloseParen, "`)`")?)
            }
            TokenKind::OpenBracket => ExprKind::Array(self.list(first, TokenKind::CloseBracket, "`,` or `]`")?),
            TokenKind::OpenBrace => {
                let mark = self.tree.expr_lists.mark();
                self.separated(first, TokenKind::CloseBrace, "`,` or `}`", Self::field)?;
                ExprKind::Record(self.tree.expr_lists.commit(mark))
            }
            _ => {
                self.next -= 1;
                return Err(self.unexpected("an expression", None));
            }
        };
        Ok(self.add(first, kind))
    }

    fn template(&mut self, first: Token) -> Parsed<ExprKind> {
        let (mut piece, mark) = (first, self.tree.expr_lists.mark());
        loop {
            if !self.tree.text(piece.symbol()).is_empty() {
                let text = self.add(piece, ExprKind::Text(piece.symbol()));
                self.tree.expr_lists.stage(text);
            }
            if piece.kind.is_ender() {
                return Ok(ExprKind::Template(self.tree.expr_lists.commit(mark)));
            }
            let inserted = self.nested(Self::expression)?;
            self.tree.expr_lists.stage(inserted);
            if !matches!(self.kind(), TokenKind::TemplateRest { .. }) {
                return Err(self.unexpected("`}`", Some(first)));
            }
            piece = self.advance();
        }
    }

    /// Stages a key and a value.
    fn field(&mut self) -> Parsed<()> {
        let first = self.peek();
        let symbol = match first.kind {
            TokenKind::Name | TokenKind::Banned | TokenKind::Text => Some(first.symbol()),
            TokenKind::Keyword(_) => Some(Symbol(self.tree.symbols.intern(self.spelling(first)))),
            TokenKind::OpenBracket => None,
            TokenKind::Number => {
                let help = format!("only text is a key: write `\"{}\"`", self.spelling(first));
                return Err(
                    self.fail(Diagnostic::new(Code::Syntax, first.span, "expected a key, found a number").help(help))
                );
            }
            _ => return Err(self.unexpected("a key", None)),
        };
        self.advance();
        let key = match symbol {
            Some(symbol) => self.add(first, ExprKind::Text(symbol)),
            None => self.enclosed(first, Self::assignment, TokenKind::CloseBracket, "`]`")?,
        };
        let value = match (first.kind, self.kind()) {
            (_, TokenKind::OpenParen) => self.method(first)?,
            (TokenKind::Name | TokenKind::Banned, TokenKind::Comma | TokenKind::CloseBrace) => {
                self.next -= 1;
                self.primary()?
            }
            _ => {
                self.expect(TokenKind::Colon, "`:`")?;
                self.assignment()?
            }
        };
        if let Some(symbol) = symbol {
            self.entitle(value, symbol);
        }
        self.tree.expr_lists.staged.extend([key, value]);
        Ok(())
    }
}
