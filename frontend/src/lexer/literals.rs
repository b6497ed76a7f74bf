//! Numbers, texts and templates.

use pit_diagnostics::Diagnostic;

use super::{Lexer, Open, Scanned, TokenKind, is_word_byte, skip, syntax};

pub(super) fn unclosed_template(start: usize) -> Box<Diagnostic> {
    syntax(start..start + 1, "this template is never closed")
        .help("end it with a backquote, and each `${` with `}`")
        .into()
}

/// What follows one or more digits, which single underscores may separate.
fn after_digits(mut rest: &[u8], radix: u32) -> Option<&[u8]> {
    loop {
        let after = skip(rest, |byte| char::from(byte).is_digit(radix));
        match after {
            _ if after.len() == rest.len() => return None,
            [b'_', more @ ..] => rest = more,
            _ => return Some(after),
        }
    }
}

fn after_decimal(rest: &[u8]) -> Option<&[u8]> {
    let mut rest = if rest[0] == b'.' { rest } else { after_digits(rest, 10)? };
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction, 10)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => after_digits(exponent, 10),
        _ => Some(rest),
    }
}

fn decimal_value(literal: &str) -> f64 {
    let parsed = if literal.contains('_') { literal.replace('_', "").parse() } else { literal.parse() };
    parsed.expect("the literal was scanned as a decimal")
}

/// For a radix that is a power of two. Digits past 64 bits only decide a tie, so they fold into the lowest bit.
fn binary_value(digits: &str, radix: u32) -> f64 {
    let (mut high, mut scale) = (0u128, 1.0);
    for digit in digits.chars().filter_map(|digit| digit.to_digit(radix)) {
        if high >> 64 == 0 {
            high = high * u128::from(radix) + u128::from(digit);
        } else {
            high |= u128::from(digit != 0);
            scale *= f64::from(radix);
        }
    }
    high as f64 * scale
}

fn hexadecimal(digits: Option<&str>) -> Option<u32> {
    let digits = digits.filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
    u32::from_str_radix(digits, 16).ok()
}

/// The code point of a `\x` or `\u` escape, and its length; `escape` starts after the backslash.
fn numeric_escape(escape: &str) -> Option<(char, usize)> {
    let (code, length) = match escape.as_bytes() {
        [b'x', ..] => (hexadecimal(escape.get(1..3))?, 3),
        [b'u', b'{', inside @ ..] => {
            let after = skip(inside, |byte| byte.is_ascii_hexdigit()).strip_prefix(b"}")?;
            let length = escape.len() - after.len();
            (hexadecimal(escape.get(2..length - 1))?, length)
        }
        _ => {
            let first = hexadecimal(escape.get(1..5))?;
            if (0xD800..0xDC00).contains(&first) {
                let second = hexadecimal(escape[5..].strip_prefix("\\u")?.get(..4))?;
                return Some((char::decode_utf16([first as u16, second as u16]).next()?.ok()?, 11));
            }
            (first, 5)
        }
    };
    Some((char::from_u32(code)?, length))
}

impl Lexer<'_> {
    pub(super) fn number(&mut self) -> (TokenKind, u32) {
        let (start, rest) = (self.at, self.rest());
        let radix = match rest {
            [b'0', b'x', ..] => 16,
            [b'0', b'o', ..] => 8,
            [b'0', b'b', ..] => 2,
            _ => 10,
        };
        let after = if radix == 10 { after_decimal(rest) } else { after_digits(&rest[2..], radix) };
        let value = match after.filter(|after| !after.first().is_some_and(|&next| is_word_byte(next))) {
            Some(after) => {
                self.at += rest.len() - after.len();
                let literal = &self.source[start..self.at];
                if radix == 10 { decimal_value(literal) } else { binary_value(&literal[2..], radix) }
            }
            None => {
                self.at += rest.len() - skip(rest, |byte| is_word_byte(byte) || byte == b'.').len();
                let (range, help) =
                    (start..self.at, "numbers look like `12`, `0.5`, `1e-3`, `1_000`, `0xFF`, `0o17` or `0b101`");
                self.report(|| syntax(range, "this number is malformed").help(help));
                0.0
            }
        };
        self.out.numbers.push(value);
        (TokenKind::Number, self.out.numbers.len() as u32 - 1)
    }

    pub(super) fn text(&mut self, quote: u8) -> Scanned {
        let start = self.at;
        let symbol = self.characters(|rest| rest[0] == quote || rest[0] == b'\n');
        if self.rest().first() != Some(&quote) {
            let help = "a text ends on its own line; write a line break as `\\n`, or use a template";
            return Err(syntax(start..start + 1, "this text is never closed").help(help).into());
        }
        self.at += 1;
        Ok((TokenKind::Text, symbol))
    }

    /// One piece of the template that opens at `start`, from a backquote or a `}`.
    pub(super) fn template(&mut self, start: usize) -> Scanned {
        let is_first = self.at == start;
        let symbol = self.characters(|rest| matches!(rest, [b'`', ..] | [b'$', b'{', ..]));
        let ends = *self.rest().first().ok_or_else(|| unclosed_template(start))? == b'`';
        self.at += if ends { 1 } else { 2 };
        if !ends {
            self.open.push(Open::Substitution(start));
        }
        Ok((if is_first { TokenKind::TemplateStart { ends } } else { TokenKind::TemplateRest { ends } }, symbol))
    }

    /// Decodes from after the delimiter here up to the end of the file, or to where `stops` says so of the rest.
    fn characters(&mut self, stops: impl Fn(&[u8]) -> bool) -> u32 {
        let (source, start) = (self.source, self.at + 1);
        let (mut at, mut plain) = (start, start);
        self.decoded.clear();
        loop {
            let rest = &source.as_bytes()[at..];
            match rest {
                [b'\\', _, ..] | [b'\r', b'\n', ..] => {
                    self.decoded.push_str(&source[plain..at]);
                    at += 1 + if rest[0] == b'\\' { self.escape(at) } else { 0 };
                    plain = at;
                }
                [_, ..] if !stops(rest) => at += 1,
                _ => break,
            }
        }
        self.advance_to(at);
        if plain == start {
            return self.out.symbols.intern(&source[start..at]);
        }
        self.decoded.push_str(&source[plain..at]);
        self.out.symbols.intern(&self.decoded)
    }

    /// Decodes the escape whose backslash is at `at`, and gives the length of what follows the backslash.
    fn escape(&mut self, at: usize) -> usize {
        let escape = &self.source[at + 1..];
        let first = escape.chars().next().expect("the backslash is not last");
        let (character, length) = match first {
            '\n' => return 1,
            '\r' if escape.starts_with("\r\n") => return 2,
            'n' => ('\n', 1),
            'r' => ('\r', 1),
            't' => ('\t', 1),
            'b' => ('\u{8}', 1),
            'f' => ('\u{C}', 1),
            'v' => ('\u{B}', 1),
            '0' => ('\0', 1),
            'x' | 'u' => numeric_escape(escape).unwrap_or_else(|| {
                let help = "write `\\xHH`, `\\uHHHH` or `\\u{H...}`, up to 10FFFF and not half of a surrogate pair";
                self.report(|| syntax(at..at + 2, "this escape names no character").help(help));
                (first, 1)
            }),
            _ => (first, first.len_utf8()),
        };
        self.decoded.push(character);
        length
    }
}
