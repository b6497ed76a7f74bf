//! Tokens to a tree, by recursive descent.
//!
//! A mistake whose intent is plain, such as `let` or a declaration in a block, is reported and parsed as what was meant.
//! Any other abandons its statement, and parsing resumes at the next one, so that one run finds several.

mod expressions;
mod functions;
mod statements;

use pit_diagnostics::{Code, Diagnostic, Span};
use pit_unit_format::Position;

use crate::lexer::{Keyword, Lexed, Token, TokenKind};
use crate::tree::{Expr, ExprId, ExprKind, Function, FunctionId, Name, Symbol, Tree};
use crate::{NESTING_LIMIT, advice, report};

/// The error has been reported, and the statement is given up.
struct Abandoned;

type Parsed<T> = Result<T, Abandoned>;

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
    /// Whether a statement was abandoned.
    incomplete: bool,
    /// Whether no place to resume could be found.
    lost: bool,
}

/// Gives the tree if the file has no syntax error, and the errors; or nothing if it nests deeper than a `nesting_limit`
/// that is below the language's.
pub fn parse(source: &str, lexed: Lexed, nesting_limit: u32) -> Option<(Option<Tree>, Vec<Diagnostic>)> {
    let Lexed { tokens, symbols, numbers, regexes, errors, .. } = lexed;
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
        incomplete: false,
        lost: false,
    };
    parser.tree.functions.add(Function { position: Position { line: 1, column: 1 }, ..Function::default() });
    let finished = parser.items(TokenKind::End).is_ok();
    parser.tree.functions[Tree::TOP].items = parser.tree.items.commit(0);
    if parser.too_deep && nesting_limit < NESTING_LIMIT {
        return None;
    }
    let sound = finished && !parser.incomplete && parser.errors.iter().all(|error| error.code != Code::Syntax);
    Some((sound.then_some(parser.tree), parser.errors))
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

    #[inline]
    fn expect(&mut self, kind: TokenKind, wanted: &str) -> Parsed<Token> {
        if self.kind() == kind { Ok(self.advance()) } else { Err(self.unexpected(wanted, None)) }
    }

    /// Like `expect`, for the bracket that closes `opener`.
    #[inline]
    fn close(&mut self, opener: Token, kind: TokenKind, wanted: &str) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.unexpected(wanted, Some(opener))) }
    }

    fn spelling(&self, token: Token) -> &'source str {
        &self.source[token.span.range()]
    }

    fn last_span(&self) -> Span {
        self.tokens[self.next - 1].span
    }

    /// An expression from `first` to the last token taken.
    #[inline]
    fn add(&mut self, first: Token, kind: ExprKind) -> ExprId {
        self.tree.exprs.add(Expr { kind, span: first.span.to(self.last_span()), position: first.position })
    }

    fn name(&mut self) -> Parsed<Name> {
        if self.kind() == TokenKind::Banned {
            self.report_banned(self.peek(), Some("choose another name"));
            self.tokens[self.next].kind = TokenKind::Name;
        }
        self.expect(TokenKind::Name, "a name").map(|token| Name { symbol: token.symbol(), span: token.span })
    }

    /// Parses something that is one level deeper, and that the last token taken opened.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == self.nesting_limit {
            (self.too_deep, self.lost) = (true, true);
            let message = format!("this is nested more than {NESTING_LIMIT} deep");
            let help = "give some of the inner parts names of their own";
            return Err(self.fail(Diagnostic::new(Code::Syntax, self.last_span(), message).help(help)));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn report(&mut self, error: Diagnostic) {
        report(&mut self.errors, || error);
    }

    fn fail(&mut self, error: Diagnostic) -> Abandoned {
        self.report(error);
        Abandoned
    }

    fn report_banned(&mut self, token: Token, help: Option<&str>) {
        let word = self.spelling(token);
        let error = Diagnostic::new(Code::BannedWord, token.span, format!("`{word}` is not a word of Pit"));
        self.report(error.help(help.unwrap_or(advice::for_banned_word(word))));
    }

    fn report_bitwise(&mut self, token: Token) {
        let operator = self.spelling(token);
        let error = Diagnostic::new(Code::BitwiseOperator, token.span, format!("Pit has no `{operator}` operator"));
        self.report(error.help(advice::for_bitwise_operator(operator)));
    }

    #[cold]
    fn unexpected(&mut self, wanted: &str, opener: Option<Token>) -> Abandoned {
        let token = self.peek();
        let found = match token.kind {
            // The lexer has reported it.
            TokenKind::Error => return Abandoned,
            TokenKind::Banned => {
                self.report_banned(token, None);
                return Abandoned;
            }
            TokenKind::End => "the end of the file".to_owned(),
            TokenKind::Text => "a text".to_owned(),
            TokenKind::Regex => "a regex".to_owned(),
            TokenKind::TemplateStart { .. } => "a template".to_owned(),
            TokenKind::TemplateRest { .. } => "`}`".to_owned(),
            _ => format!("`{}`", self.spelling(token)),
        };
        let mut error = Diagnostic::new(Code::Syntax, token.span, format!("expected {wanted}, found {found}"));
        if let Some(opener) = opener.filter(|opener| opener.position.line != token.position.line) {
            error = error.related(opener.span, "this is still open");
        }
        let before = self.next.checked_sub(1).map_or("", |before| self.spelling(self.tokens[before]));
        self.fail(error.help_if_any(advice::for_unexpected(before, self.spelling(token))))
    }

    /// Moves to the first statement after the error in the one that starts at token `start`, or to the `}` after it.
    fn resume(&mut self, start: usize) -> Parsed<()> {
        self.incomplete = true;
        let mut depth = 0;
        for (index, token) in self.tokens.iter().enumerate().skip(start).take_while(|_| !self.lost) {
            let starts_statement = match token.kind {
                TokenKind::Keyword(keyword) => {
                    !matches!(keyword, Keyword::Else | Keyword::While | Keyword::Disruption | Keyword::In)
                }
                TokenKind::Banned => !matches!(self.spelling(*token), "catch" | "finally"),
                kind => matches!(kind, TokenKind::Name | TokenKind::Number | TokenKind::Text),
            };
            let resumes = token.kind == TokenKind::CloseBrace && self.function != Tree::TOP
                || starts_statement && token.starts_line;
            if depth == 0 && resumes && index > start && index >= self.next {
                self.next = index;
                return Ok(());
            }
            depth += token.kind.depth_change();
            if depth < 0 {
                break;
            }
        }
        self.lost = true;
        Err(Abandoned)
    }
}
