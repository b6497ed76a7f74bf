//! A place in a document, and the white space, comments, keys and strings there.

use super::{Mistake, Read};
use crate::text::{Builder, Chars};

pub(super) struct Cursor<'a> {
    source: Chars<'a>,
    pub at: usize,
}

/// What a key may have without quotes.
pub(super) fn is_bare(character: u8) -> bool {
    character.is_ascii_alphanumeric() || character == b'_' || character == b'-'
}

fn is_control(character: u8) -> bool {
    character.is_ascii_control() && character != b'\t'
}

impl<'a> Cursor<'a> {
    pub fn new(source: Chars<'a>) -> Self {
        Self { source, at: 0 }
    }

    pub fn mistake(&self, complaint: &'static str) -> Mistake {
        Mistake::new(self.at, complaint)
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.source.len()
    }

    pub fn is_at_quote(&self) -> bool {
        matches!(self.peek(0), b'"' | b'\'')
    }

    /// The syntax tells only ASCII apart, so a wide character reads as 0xFF. The end reads as a control character.
    #[inline(never)]
    pub fn peek(&self, ahead: usize) -> u8 {
        self.source.get(self.at + ahead).map_or(0, |point| point.min(0xFF) as u8)
    }

    #[inline(never)]
    pub fn accept(&mut self, word: &[u8]) -> bool {
        let is_there = word.iter().enumerate().all(|(index, &character)| self.peek(index) == character);
        is_there.then(|| self.at += word.len()).is_some()
    }

    pub fn expect(&mut self, word: &[u8], complaint: &'static str) -> Read<()> {
        if self.accept(word) { Ok(()) } else { Err(self.mistake(complaint)) }
    }

    /// The test must fail for a control character.
    #[inline(never)]
    fn take_while(&mut self, test: &dyn Fn(u8) -> bool) -> Chars<'a> {
        let start = self.at;
        while test(self.peek(0)) {
            self.at += 1;
        }
        self.source.slice(start..self.at)
    }

    #[inline(never)]
    pub fn skip_spaces(&mut self) {
        self.take_while(&|character| character == b' ' || character == b'\t');
    }

    #[inline(never)]
    fn accept_newline(&mut self) -> bool {
        self.accept(b"\n") || self.accept(b"\r\n")
    }

    /// Takes any spaces and comment, and tells whether a newline followed.
    #[inline(never)]
    pub fn accept_line_end(&mut self) -> bool {
        self.skip_spaces();
        if self.accept(b"#") {
            self.take_while(&|character| !is_control(character));
        }
        self.accept_newline()
    }

    pub fn skip_lines(&mut self) {
        while self.accept_line_end() {}
    }

    /// One name of a dotted key.
    pub fn key(&mut self) -> Read<Builder> {
        if self.is_at_quote() {
            return self.string(false);
        }
        let mut name = Builder::new();
        name.push_slowly(self.take_while(&is_bare));
        if name.chars().is_empty() { Err(self.mistake("expected a key")) } else { Ok(name) }
    }

    /// The string that starts with the quote here.
    #[inline(never)]
    pub fn string(&mut self, may_be_long: bool) -> Read<Builder> {
        let (start, quote, mut string) = (self.at, self.peek(0), Builder::new());
        let is_long = may_be_long && self.accept(&[quote; 3]);
        if is_long {
            self.accept_newline();
        } else {
            self.at += 1;
        }
        let is_plain =
            |character| character != quote && !is_control(character) && (character != b'\\' || quote != b'"');
        loop {
            string.push_slowly(self.take_while(&is_plain));
            if !is_long && self.accept(&[quote]) {
                return Ok(string);
            } else if self.peek(0) == quote {
                let quotes = self.take_while(&|character| character == quote);
                if quotes.len() > 5 {
                    return Err(self.mistake("too many quotes"));
                }
                string.push_slowly(quotes.slice(0..quotes.len() % 3));
                if quotes.len() >= 3 {
                    return Ok(string);
                }
            } else if self.accept(b"\\") {
                if !(is_long && self.accept_continuation()) {
                    let mistake = Mistake::new(self.at - 1, "invalid escape");
                    string.push_slowly(Chars::Wide(&[self.escape().ok_or(mistake)?.into()]));
                }
            } else if is_long && self.accept_newline() {
                string.push_slowly(Chars::Narrow(b"\n"));
            } else if self.is_at_end() || self.accept_newline() {
                return Err(Mistake::new(start, "the string does not end"));
            } else {
                return Err(self.mistake("a control character must be escaped"));
            }
        }
    }

    /// After a backslash at the end of a line, all white space is dropped.
    fn accept_continuation(&mut self) -> bool {
        let start = self.at;
        self.skip_spaces();
        if !self.accept_newline() {
            self.at = start;
            return false;
        }
        while self.accept(b" ") || self.accept(b"\t") || self.accept_newline() {}
        true
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Option<char> {
        let letter = self.peek(0);
        self.at += 1;
        let count = match letter {
            b'u' => 4,
            b'U' => 8,
            _ => return Some(b"\x08\t\n\x0C\r\"\\"[b"btnfr\"\\".iter().position(|&known| known == letter)?].into()),
        };
        let point =
            (0..count).try_fold(0, |point, index| Some(point << 4 | char::from(self.peek(index)).to_digit(16)?));
        self.at += count;
        char::from_u32(point?)
    }
}
