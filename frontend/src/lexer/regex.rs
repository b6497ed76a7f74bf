//! Regex literals. They are only checked here: a unit holds them as they were written.

use pit_regex::{Flags, Malformed};

use super::{Lexer, Scanned, TokenKind, is_word_byte, skip, syntax};
use crate::tree::Symbol;

/// Gives nothing if the line ends before the closing `/`.
fn body_length(after_slash: &[u8]) -> Option<usize> {
    let (mut length, mut in_class) = (0, false);
    loop {
        match &after_slash[length..] {
            [] | [b'\n', ..] | [b'\\'] | [b'\\', b'\n', ..] => return None,
            [b'\\', ..] => length += 1,
            [b'[', ..] => in_class = true,
            [b']', ..] => in_class = false,
            [b'/', ..] if !in_class => return Some(length),
            _ => {}
        }
        length += 1;
    }
}

impl Lexer<'_> {
    pub(super) fn regex(&mut self) -> Scanned {
        let start = self.at;
        let Some(length) = body_length(&self.rest()[1..]) else {
            self.at = self.line_end();
            let error = syntax(start..start + 1, "this regex is never closed");
            return Err(error.help("end it with `/` on the same line").into());
        };
        let body = &self.source[start + 1..][..length];
        self.advance_to(start + length + 2);
        let flags = &self.source[self.at..][..self.rest().len() - skip(self.rest(), is_word_byte).len()];
        let (flags_start, end) = (self.at, self.at + flags.len());
        self.at = end;

        if let Err(Malformed(fault)) = pit_regex::check(body) {
            self.report(|| syntax(start..flags_start, format!("this regex is malformed: {fault}")));
        }
        if Flags::parse(flags).is_none() {
            let help = "the flags are `i`, `m`, `s`, `g` and `u`, each at most once";
            self.report(|| syntax(flags_start..end, format!("`{flags}` is not a valid set of flags")).help(help));
        }
        self.out.regexes.push([body, flags].map(|part| Symbol(self.out.symbols.intern(part))));
        Ok((TokenKind::Regex, self.out.regexes.len() as u32 - 1))
    }
}
