//! Source text to tokens. What `/` means depends only on the token before it, so the whole file is done first.

mod literals;
mod regex;
mod token;

use pit_diagnostics::{Code, Diagnostic, Span};
use pit_unit_format::{Opcode, Position, Strings};
pub use token::{Keyword, Token, TokenKind};

use crate::globals::FUNCTINOS;
use crate::report;
use crate::tree::{Link, Symbol};

#[derive(Default)]
pub struct Lexed {
    /// The last is `End`.
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    pub symbols: Strings,
    pub numbers: Vec<f64>,
    /// Each one's body and flags.
    pub regexes: Vec<[Symbol; 2]>,
    pub errors: Vec<Diagnostic>,
    /// Each `//` operator that has a space before it, as a comment would.
    pub divisions: Vec<Span>,
    /// Where the first `Error` token starts. What follows may be misread, so no error in it is worth reporting.
    pub first_error: Option<u32>,
}

/// What a `)` or a `}` may close.
enum Open {
    /// With its token's index.
    Paren(usize),
    Brace,
    /// With the offset of its template's backquote.
    Substitution(usize),
}

struct Lexer<'source> {
    source: &'source str,
    at: usize,
    out: Lexed,
    line: u32,
    /// Where the line starts, moved on by one for each byte since then that does not start a character.
    line_origin: usize,
    starts_line: bool,
    /// Whether the last token is an ender, so that an operator may come next.
    after_ender: bool,
    open: Vec<Open>,
    /// The index of the `(` that the latest `)` closed.
    last_paren: Option<usize>,
    decoded: String,
}

/// A token's kind and value, or else why there is none.
type Scanned = Result<(TokenKind, u32), Box<Diagnostic>>;

pub fn lex(source: &str) -> Lexed {
    let start = source.len() - source.strip_prefix('\u{FEFF}').unwrap_or(source).len();
    let mut lexer = Lexer {
        source,
        at: start,
        out: Lexed {
            tokens: Vec::with_capacity(source.len() / 2),
            // A vocabulary grows about as the square root of its text.
            symbols: Strings::with_capacity(source.len().isqrt() * 2),
            ..Lexed::default()
        },
        line: 1,
        line_origin: start,
        starts_line: true,
        after_ender: false,
        open: Vec::new(),
        last_paren: None,
        decoded: String::new(),
    };
    if lexer.rest().starts_with(b"#!") {
        lexer.line_comment();
    }
    lexer.all_tokens();
    lexer.at = lexer.last_end();
    lexer.push(TokenKind::End, 0, lexer.at, Position::default());
    lexer.out
}

fn syntax(span: impl Into<Span>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Syntax, span.into(), message)
}

#[inline]
const fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// Whether each byte can continue a name. This is the lexer's innermost loop.
static CONTINUES_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 128 {
        table[byte as usize] = is_word_byte(byte) || byte == b'?' || byte == b'!';
        byte += 1;
    }
    table
};

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The bytes that follow the longest prefix whose bytes all pass.
#[inline]
fn skip(bytes: &[u8], pass: impl Fn(u8) -> bool) -> &[u8] {
    &bytes[bytes.iter().position(|&byte| !pass(byte)).unwrap_or(bytes.len())..]
}

impl<'source> Lexer<'source> {
    #[inline]
    fn rest(&self) -> &'source [u8] {
        &self.source.as_bytes()[self.at..]
    }

    fn last_end(&self) -> usize {
        self.out.tokens.last().map_or(0, |token| token.span.end as usize)
    }

    fn report(&mut self, error: impl FnOnce() -> Diagnostic) {
        if self.out.first_error.is_none() {
            report(&mut self.out.errors, error);
        }
    }

    fn all_tokens(&mut self) {
        loop {
            self.skip_blanks();
            let Some(&first) = self.rest().first() else { break };
            let start = self.at;
            let position = Position { line: self.line, column: (start - self.line_origin + 1) as u32 };
            match self.token(first) {
                Ok((kind, value)) => self.push(kind, value, start, position),
                Err(error) => {
                    self.advance_to(self.source.ceil_char_boundary(self.at.max(start + 1)));
                    self.push_error(*error, start, position);
                }
            }
        }
        let template =
            self.open.iter().find_map(|open| if let Open::Substitution(at) = open { Some(*at) } else { None });
        if let Some(start) = template {
            self.push_error(*literals::unclosed_template(start), self.at, Position::default());
        }
    }

    #[cold]
    fn push_error(&mut self, error: Diagnostic, start: usize, position: Position) {
        self.report(|| error);
        self.out.first_error.get_or_insert(start as u32);
        self.push(TokenKind::Error, 0, start, position);
    }

    #[inline]
    fn push(&mut self, kind: TokenKind, value: u32, start: usize, position: Position) {
        let starts_line = std::mem::take(&mut self.starts_line);
        self.after_ender = match kind {
            TokenKind::Step(_) => self.after_ender && !starts_line,
            _ => kind.is_ender(),
        };
        self.out.tokens.push(Token { kind, starts_line, value, span: (start..self.at).into(), position });
    }

    /// Moves to `end` over text that may hold line breaks and wide characters.
    fn advance_to(&mut self, end: usize) {
        for (at, &byte) in (self.at..end).zip(self.rest()) {
            if byte == b'\n' {
                (self.line, self.line_origin) = (self.line + 1, at + 1);
            } else if byte & 0xC0 == 0x80 {
                self.line_origin += 1;
            }
        }
        self.at = end;
    }

    fn line_comment(&mut self) {
        let start = self.at;
        self.at = self.line_end();
        self.out.comments.push((start..start + self.source[start..self.at].trim_end_matches('\r').len()).into());
    }

    fn line_end(&self) -> usize {
        self.source[self.at..].find('\n').map_or(self.source.len(), |length| self.at + length)
    }

    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [b'\n', ..] => {
                    self.at += 1;
                    (self.line, self.line_origin, self.starts_line) = (self.line + 1, self.at, true);
                }
                [byte, ..] if is_space(*byte) => self.at += 1,
                [b'/', b'/', ..] if !self.is_floor_division() => self.line_comment(),
                [b'/', b'*', ..] => {
                    let (start, line) = (self.at, self.line);
                    let Some(length) = self.source[start + 2..].find("*/") else {
                        let error = syntax(start..start + 2, "this comment is never closed").help("end it with `*/`");
                        self.at = self.source.len();
                        return self.push_error(error, start, Position::default());
                    };
                    self.advance_to(start + length + 4);
                    self.out.comments.push((start..self.at).into());
                    self.starts_line |= self.line != line;
                }
                _ => return,
            }
        }
    }

    /// Whether the `//` here is an operator: it closely follows an operand, and what is next is one too, and not prose.
    fn is_floor_division(&self) -> bool {
        let follows_operand = self.after_ender
            && self.out.tokens.last().is_some_and(|last| last.kind != TokenKind::CloseBrace)
            && matches!(self.source.as_bytes()[self.last_end()..self.at], [] | [b' ']);
        if !follows_operand {
            return false;
        }
        let after = &self.rest()[2..];
        let next = after.strip_prefix(b" ").unwrap_or(after);
        let unsigned = if let [b'-' | b'+', unsigned @ ..] = next { unsigned } else { next };
        let is_operand = match *unsigned {
            [b'.', digit, ..] => digit.is_ascii_digit(),
            [first, ..] => first == b'(' || is_word_byte(first),
            [] => false,
        };
        let gap = skip(next, is_word_byte);
        let second = skip(gap, |byte| byte == b' ');
        let second_word = &second[..second.len() - skip(second, is_word_byte).len()];
        let is_prose = second.len() < gap.len() && !matches!(second_word, b"" | b"in");
        after.starts_with(b"= ") || is_operand && !is_prose
    }

    #[inline]
    fn token(&mut self, first: u8) -> Scanned {
        match first {
            b'0'..=b'9' => return Ok(self.number()),
            _ if is_word_byte(first) => return Ok(self.word()),
            b'.' if self.rest().get(1).is_some_and(u8::is_ascii_digit) => return Ok(self.number()),
            b'"' | b'\'' => return self.text(first),
            b'`' => return self.template(self.at),
            b'}' => {
                if let Some(Open::Substitution(start)) = self.close_brace() {
                    return self.template(start);
                }
            }
            _ => {}
        }
        if !self.after_ender {
            if let Some(functino) = self.functino() {
                return Ok(functino);
            } else if first == b'/' {
                return self.regex();
            }
        }
        self.punctuator().map(|kind| (kind, 0))
    }

    #[inline]
    fn word(&mut self) -> (TokenKind, u32) {
        let rest = self.rest();
        let mut length = rest.len() - skip(rest, |byte| CONTINUES_NAME[usize::from(byte)]).len();
        if matches!(rest[length - 1..], [b'!', b'=', ..]) {
            length -= 1;
        }
        let word = &self.source[self.at..self.at + length];
        self.at += length;
        let is_member = self.out.tokens.last().is_some_and(|last| last.kind == TokenKind::Dot);
        match if is_member { TokenKind::Name } else { TokenKind::of_word(word.as_bytes()) } {
            keyword @ TokenKind::Keyword(_) => (keyword, 0),
            kind => (kind, self.out.symbols.intern(word)),
        }
    }

    #[inline]
    fn functino(&mut self) -> Option<(TokenKind, u32)> {
        let rest = self.rest();
        if !matches!(rest, [_, b'!', ..] | [_, _, b'!', ..]) {
            return None;
        }
        let &(spelling, name) = FUNCTINOS.iter().find(|(spelling, _)| {
            let next = rest.strip_prefix(spelling.as_bytes()).and_then(<[u8]>::first);
            next.is_some_and(|&next| is_space(next) || b"()]},;".contains(&next))
        })?;
        self.at += spelling.len();
        Some((TokenKind::Functino, self.out.symbols.intern(name)))
    }

    /// Forgets any `(` that was left open inside the braces.
    fn close_brace(&mut self) -> Option<Open> {
        std::iter::from_fn(|| self.open.pop()).find(|open| !matches!(open, Open::Paren(_)))
    }

    #[inline]
    fn punctuator(&mut self) -> Result<TokenKind, Box<Diagnostic>> {
        let start = self.at;
        let (kind, length) = match self.rest() {
            [b'=', b'=', b'=', ..] => {
                self.foreign(TokenKind::Binary(Opcode::Equal), 3, "use `==`, which never converts")
            }
            [b'!', b'=', b'=', ..] => self.foreign(TokenKind::NotEqual, 3, "use `!=`, which never converts"),
            [b'?', b'?', ..] => self.foreign(TokenKind::Link(Link::Default), 2, "`a | b` gives `a` unless it is null"),
            [b'.', b'.', b'.', ..] => {
                let help =
                    "join arrays with `array(a, b)`, overlay records with `record(a, b)`, and call with `apply(f, a)`";
                self.at += 3;
                return Err(syntax(start..start + 3, "Pit has no `...`").help(help).into());
            }
            rest => TokenKind::of_punctuator(rest).ok_or_else(|| self.stray_character())?,
        };
        self.at += length;
        match kind {
            TokenKind::OpenParen => self.open.push(Open::Paren(self.out.tokens.len())),
            TokenKind::OpenBrace => self.open.push(Open::Brace),
            TokenKind::CloseParen => {
                let paren = self.open.pop_if(|open| matches!(open, Open::Paren(_)));
                self.last_paren = if let Some(Open::Paren(index)) = paren { Some(index) } else { None };
            }
            TokenKind::Arrow if self.out.tokens.last().is_some_and(|last| last.kind == TokenKind::CloseParen) => {
                if let Some(index) = self.last_paren {
                    self.out.tokens[index].kind = TokenKind::OpenParameters;
                }
            }
            TokenKind::Binary(Opcode::FloorDivide) if self.last_end() < start => {
                self.out.divisions.push((start..self.at).into());
            }
            _ => {}
        }
        Ok(kind)
    }

    /// Reports a JavaScript operator, and carries on as if it were ours.
    #[cold]
    fn foreign(&mut self, ours: TokenKind, length: usize, help: &str) -> (TokenKind, usize) {
        let range = self.at..self.at + length;
        let spelling = &self.source[range.clone()];
        let replacement = if ours == TokenKind::Link(Link::Default) { "|" } else { &spelling[..2] };
        let error = syntax(range.clone(), format!("Pit has no `{spelling}`")).help(help);
        self.report(|| error.replace(range.into(), replacement));
        (ours, length)
    }

    #[cold]
    fn stray_character(&self) -> Diagnostic {
        let character = self.source[self.at..].chars().next().unwrap_or_default();
        let help = match character {
            '#' => Some("a comment starts with `//`"),
            '“' | '”' | '‘' | '’' => Some("a text goes between straight quotes, `\"` or `'`"),
            _ if character.is_whitespace() => Some("replace it with a plain space"),
            _ if !character.is_ascii() => Some("outside comments and literals, only ASCII is allowed"),
            _ => None,
        };
        let message = format!("unexpected character `{}`", character.escape_debug());
        syntax(self.at..self.at + character.len_utf8(), message).help_if_any(help)
    }
}
