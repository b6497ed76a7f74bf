//! Tokens to a tree, by recursive descent.
//!
//! A mistake whose intent is plain, such as `let` or a declaration in a block, is reported and parsed as what was meant.
//! Any other is left to `recovery`. There is always a tree.

mod expressions;
mod functions;
mod recovery;
mod statements;

use pit_diagnostics::{Code, Diagnostic, Span};
use pit_unit_format::Position;

use crate::lexer::{Keyword, Lexed, Token, TokenKind};
use crate::tree::{Expr, ExprId, ExprKind, Function, FunctionId, Name, Symbol, Tree};
use crate::{NESTING_LIMIT, Syntax};

struct Parser<'source> {
    source: &'source str,
    tokens: Vec<Token>,
    numbers: Vec<f64>,
    regexes: Vec<[Symbol; 2]>,
    next: usize,
    tree: Tree,
    errors: Vec<Diagnostic>,
    function: FunctionId,
    depth: u32,
    nesting_limit: u32,
    too_deep: bool,
    /// The token at which the current statement was given up. Meanwhile `next` is at the end of the file.
    stopped: Option<usize>,
    /// The last token that was reported as unexpected.
    blamed: Option<usize>,
    broken: Vec<Span>,
    is_whole: bool,
}

/// The tree ends where the source nests deeper than `nesting_limit`.
pub fn parse(source: &str, lexed: Lexed, nesting_limit: u32) -> Syntax {
    let Lexed { tokens, comments, symbols, numbers, regexes, errors, divisions, first_error } = lexed;
    let mut parser = Parser {
        source,
        tree: Tree { symbols, exprs: crate::pool::Arena::with_capacity(tokens.len()), ..Tree::default() },
        tokens,
        numbers,
        regexes,
        next: 0,
        errors,
        function: Tree::TOP,
        depth: 0,
        nesting_limit,
        too_deep: false,
        stopped: None,
        blamed: None,
        broken: Vec::new(),
        is_whole: true,
    };
    let (span, position) = ((0..source.len()).into(), Position { line: 1, column: 1 });
    parser.tree.functions.add(Function { span, position, ..Function::default() });
    let lexer_errors = parser.errors.len();
    parser.statements(TokenKind::End, Parser::item);
    parser.tree.functions[Tree::TOP].items = parser.tree.items.commit(0);

    let Parser { tokens, tree, mut errors, broken, is_whole, too_deep, .. } = parser;
    let is_guess = |error: &mut Diagnostic| first_error.zip(error.span).is_some_and(|(at, span)| span.start >= at);
    errors.extract_if(lexer_errors.., is_guess).for_each(drop);
    let is_whole = is_whole && errors.iter().all(|error| error.code != Code::Syntax);
    Syntax { tokens, comments, tree, broken, errors, is_whole, divisions, is_deep: too_deep }
}

impl<'source> Parser<'source> {
    #[inline]
    fn peek(&self) -> Token {
        self.tokens[self.next]
    }

    #[inline]
    fn kind(&self) -> TokenKind {
        self.tokens[self.next].kind
    }

    #[inline]
    fn kind_after(&self) -> TokenKind {
        self.tokens.get(self.next + 1).map_or(TokenKind::End, |token| token.kind)
    }

    /// Takes a token that is known not to be the end.
    #[inline]
    fn advance(&mut self) -> Token {
        self.next += 1;
        self.tokens[self.next - 1]
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.kind() == kind;
        self.next += usize::from(found);
        found
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.eat(TokenKind::Keyword(keyword))
    }

    /// Takes the token, or stops.
    #[inline]
    fn expect(&mut self, kind: TokenKind, wanted: &str) -> Option<Token> {
        if self.kind() == kind {
            return Some(self.advance());
        }
        self.unexpected(wanted, None);
        None
    }

    /// Like `expect`, for the bracket that closes `opener`.
    #[inline]
    fn close(&mut self, opener: Token, kind: TokenKind, wanted: &str) {
        if !self.eat(kind) {
            self.unexpected(wanted, Some(opener));
        }
    }

    fn spelling(&self, token: Token) -> &'source str {
        &self.source[token.span.range()]
    }

    #[inline]
    fn last_span(&self) -> Span {
        self.tokens[self.stopped.unwrap_or(self.next).saturating_sub(1)].span
    }

    /// From `first` to the last token taken. It is empty if `first` was not taken.
    #[inline]
    fn span_from(&self, first: Token) -> Span {
        let end = self.last_span().end;
        Span { start: first.span.start.min(end), end }
    }

    #[inline]
    fn add(&mut self, first: Token, kind: ExprKind) -> ExprId {
        self.tree.exprs.add(Expr { kind, span: self.span_from(first), position: first.position })
    }

    fn name(&mut self) -> Option<Name> {
        if self.kind() == TokenKind::Banned {
            self.report_banned(self.peek(), Some("choose another name"));
            self.tokens[self.next].kind = TokenKind::Name;
        }
        self.expect(TokenKind::Name, "a name").map(|token| Name { symbol: token.symbol(), span: token.span })
    }

    /// Parses something that is one level deeper, and that the last token taken opened.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == self.nesting_limit && self.stopped.is_none() {
            self.too_deep = true;
            let message = format!("this is nested more than {NESTING_LIMIT} deep");
            let help = "give some of the inner parts names of their own";
            self.fail(Diagnostic::new(Code::Syntax, self.last_span(), message).help(help));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
