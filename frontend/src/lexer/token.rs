//! Tokens.

use pit_diagnostics::Span;
use pit_unit_format::{Opcode, Position};

use crate::tree::{Assignment, Link, Symbol};

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: TokenKind,
    pub starts_line: bool,
    /// A symbol, or for a number or a regex, an index into its table.
    pub value: u32,
    pub span: Span,
    pub position: Position,
}

impl Token {
    pub fn symbol(self) -> Symbol {
        Symbol(self.value)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TokenKind {
    Name,
    Keyword(Keyword),
    Banned,
    Number,
    Text,
    Regex,
    /// Its symbol is the name of its function in the prelude.
    Functino,
    /// A template's text up to its first `${`, or if it `ends`, all of it.
    TemplateStart {
        ends: bool,
    },
    /// The text from a `}` to the next `${`, or to the end.
    TemplateRest {
        ends: bool,
    },

    OpenParen,
    /// A `(` whose `)` is followed by `=>`.
    OpenParameters,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Comma,
    Semicolon,
    Colon,
    Question,
    Dot,
    Arrow,
    Not,
    /// `++` with `add`, and `--` with `subtract`.
    Step(Opcode),
    Binary(Opcode),
    NotEqual,
    Link(Link),
    Assign(Assignment),
    Bitwise,

    /// Something that no token can be made of.
    Error,
    End,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Keyword {
    Break,
    Continue,
    Def,
    Delete,
    Disrupt,
    Disruption,
    Do,
    Else,
    False,
    For,
    Function,
    Go,
    If,
    In,
    Null,
    Return,
    True,
    Var,
    While,
}

impl TokenKind {
    #[inline]
    pub fn of_word(word: &[u8]) -> Self {
        Self::Keyword(match word {
            b"break" => Keyword::Break,
            b"continue" => Keyword::Continue,
            b"def" => Keyword::Def,
            b"delete" => Keyword::Delete,
            b"disrupt" => Keyword::Disrupt,
            b"disruption" => Keyword::Disruption,
            b"do" => Keyword::Do,
            b"else" => Keyword::Else,
            b"false" => Keyword::False,
            b"for" => Keyword::For,
            b"function" => Keyword::Function,
            b"go" => Keyword::Go,
            b"if" => Keyword::If,
            b"in" => Keyword::In,
            b"null" => Keyword::Null,
            b"return" => Keyword::Return,
            b"true" => Keyword::True,
            b"var" => Keyword::Var,
            b"while" => Keyword::While,
            b"try" | b"catch" | b"finally" | b"throw" | b"class" | b"new" | b"this" | b"switch" | b"case" | b"let"
            | b"const" => return Self::Banned,
            _ => return Self::Name,
        })
    }

    /// Whether it can be the last token of an operand, leaving aside `++` and `--`.
    #[inline]
    pub fn is_ender(self) -> bool {
        matches!(
            self,
            Self::Name
                | Self::Number
                | Self::Text
                | Self::Regex
                | Self::Functino
                | Self::TemplateStart { ends: true }
                | Self::TemplateRest { ends: true }
                | Self::Keyword(Keyword::True | Keyword::False | Keyword::Null)
                | Self::CloseParen
                | Self::CloseBracket
                | Self::CloseBrace
        )
    }

    /// How tightly a binary operator binds; zero for any other token.
    #[inline]
    pub fn precedence(self) -> u8 {
        match self {
            Self::Binary(Opcode::Power) => 11,
            Self::Binary(Opcode::Multiply | Opcode::Divide | Opcode::FloorDivide | Opcode::Modulo) => 10,
            Self::Binary(Opcode::Add | Opcode::Subtract) => 9,
            Self::Binary(Opcode::Join | Opcode::JoinSpaced) | Self::Bitwise => 8,
            Self::Link(Link::Default) => 7,
            Self::Binary(Opcode::Equal) | Self::NotEqual => 5,
            Self::Binary(_) | Self::Keyword(Keyword::In) => 6,
            Self::Link(Link::And) => 4,
            Self::Link(_) => 3,
            _ => 0,
        }
    }

    /// By how much it changes the number of open brackets.
    pub fn depth_change(self) -> i32 {
        match self {
            Self::OpenParen
            | Self::OpenParameters
            | Self::OpenBracket
            | Self::OpenBrace
            | Self::TemplateStart { ends: false } => 1,
            Self::CloseParen | Self::CloseBracket | Self::CloseBrace | Self::TemplateRest { ends: true } => -1,
            _ => 0,
        }
    }

    /// The longest punctuator that `rest` starts with, and its length.
    #[inline]
    pub fn of_punctuator(rest: &[u8]) -> Option<(Self, usize)> {
        let compound = |opcode| Self::Assign(Assignment::Compound(opcode));
        let linked = |link| Self::Assign(Assignment::Linked(link));
        Some(match rest {
            [b'(', ..] => (Self::OpenParen, 1),
            [b')', ..] => (Self::CloseParen, 1),
            [b'[', ..] => (Self::OpenBracket, 1),
            [b']', ..] => (Self::CloseBracket, 1),
            [b'{', ..] => (Self::OpenBrace, 1),
            [b'}', ..] => (Self::CloseBrace, 1),
            [b',', ..] => (Self::Comma, 1),
            [b';', ..] => (Self::Semicolon, 1),
            [b':', ..] => (Self::Colon, 1),
            [b'?', ..] => (Self::Question, 1),
            [b'.', ..] => (Self::Dot, 1),
            [b'=', b'>', ..] => (Self::Arrow, 2),
            [b'=', b'=', ..] => (Self::Binary(Opcode::Equal), 2),
            [b'=', ..] => (Self::Assign(Assignment::Plain), 1),
            [b'!', b'=', ..] => (Self::NotEqual, 2),
            [b'!', ..] => (Self::Not, 1),
            [b'+', b'+', ..] => (Self::Step(Opcode::Add), 2),
            [b'+', b'=', ..] => (compound(Opcode::Add), 2),
            [b'+', ..] => (Self::Binary(Opcode::Add), 1),
            [b'-', b'-', ..] => (Self::Step(Opcode::Subtract), 2),
            [b'-', b'=', ..] => (compound(Opcode::Subtract), 2),
            [b'-', ..] => (Self::Binary(Opcode::Subtract), 1),
            [b'*', b'*', b'=', ..] => (compound(Opcode::Power), 3),
            [b'*', b'*', ..] => (Self::Binary(Opcode::Power), 2),
            [b'*', b'=', ..] => (compound(Opcode::Multiply), 2),
            [b'*', ..] => (Self::Binary(Opcode::Multiply), 1),
            [b'/', b'/', b'=', ..] => (compound(Opcode::FloorDivide), 3),
            [b'/', b'/', ..] => (Self::Binary(Opcode::FloorDivide), 2),
            [b'/', b'\\', ..] => (Self::Link(Link::And), 2),
            [b'/', b'=', ..] => (compound(Opcode::Divide), 2),
            [b'/', ..] => (Self::Binary(Opcode::Divide), 1),
            [b'\\', b'/', ..] => (Self::Link(Link::Or), 2),
            [b'%', b'=', ..] => (compound(Opcode::Modulo), 2),
            [b'%', ..] => (Self::Binary(Opcode::Modulo), 1),
            [b'&', b'&', b'&', ..] => (Self::Binary(Opcode::JoinSpaced), 3),
            [b'&', b'&', b'=', ..] => (linked(Link::And), 3),
            [b'&', b'&', ..] => (Self::Link(Link::And), 2),
            [b'&', b'=', ..] => (compound(Opcode::Join), 2),
            [b'&', ..] => (Self::Binary(Opcode::Join), 1),
            [b'|', b'|', b'=', ..] => (linked(Link::Or), 3),
            [b'|', b'|', ..] => (Self::Link(Link::Or), 2),
            [b'|', b'=', ..] => (linked(Link::Default), 2),
            [b'|', ..] => (Self::Link(Link::Default), 1),
            [b'>', b'>', b'>', b'=', ..] => (Self::Bitwise, 4),
            [b'>', b'>', b'>' | b'=', ..] | [b'<', b'<', b'=', ..] => (Self::Bitwise, 3),
            [b'>', b'>', ..] | [b'<', b'<', ..] | [b'^', b'=', ..] => (Self::Bitwise, 2),
            [b'^' | b'~', ..] => (Self::Bitwise, 1),
            [b'<', b'=', ..] => (Self::Binary(Opcode::LessEqual), 2),
            [b'<', ..] => (Self::Binary(Opcode::Less), 1),
            [b'>', b'=', ..] => (Self::Binary(Opcode::GreaterEqual), 2),
            [b'>', ..] => (Self::Binary(Opcode::Greater), 1),
            _ => return None,
        })
    }
}
