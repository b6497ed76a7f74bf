//! Regex literals. They are compiled here only to be checked: a unit holds them as they were written.

use pit_diagnostics::{Code, Diagnostic, Span};

use super::{Lexer, Scanned, TokenKind, is_word_byte, skip, syntax};
use crate::tree::Symbol;

const FLAGS: &str = "imsgu";
/// The most `|` in one regex. The matcher recurses once for each as it compiles.
const ALTERNATIVE_LIMIT: usize = 4000;

/// What a walk over a regex's body finds.
#[derive(Default)]
struct Body<'source> {
    length: usize,
    alternatives: usize,
    /// Syntax that the matcher takes but the language does not.
    refusal: Option<&'static str>,
    group_names: Vec<&'source [u8]>,
}

/// Gives nothing if the line ends before the closing `/`.
fn scan(after_slash: &[u8]) -> Option<Body<'_>> {
    let (mut body, mut in_class) = (Body::default(), false);
    loop {
        match &after_slash[body.length..] {
            [] | [b'\n', ..] | [b'\\'] | [b'\\', b'\n', ..] => return None,
            [b'\\', escaped, ..] => {
                if escaped.eq_ignore_ascii_case(&b'p') {
                    body.refusal = Some("`\\p` and `\\P` are not supported");
                }
                body.length += 1;
            }
            [b']', ..] => in_class = false,
            _ if in_class => {}
            [b'[', ..] => in_class = true,
            [b'|', ..] => body.alternatives += 1,
            [b'/', ..] => return Some(body),
            [b'(', b'?', b'i' | b'm' | b's' | b'-', ..] => body.refusal = Some("flags go after the closing `/`"),
            [b'(', b'?', b'<', b'=' | b'!', ..] => {}
            [b'(', b'?', b'<', name @ ..] => {
                let after = skip(name, |byte| is_word_byte(byte) || !byte.is_ascii());
                body.group_names.push(&name[..name.len() - after.len()]);
            }
            _ => {}
        }
        body.length += 1;
    }
}

fn fault(source: &str, mut body: Body<'_>) -> Option<String> {
    body.group_names.sort_unstable();
    let repeats = body.group_names.windows(2).any(|pair| pair[0] == pair[1]);
    if let Some(refusal) = body.refusal.or(repeats.then_some("two groups have the same name")) {
        return Some(refusal.to_owned());
    }
    let flags = regress::Flags { unicode: true, no_opt: true, ..regress::Flags::default() };
    let error = regress::Regex::with_flags(&pit_abi::pattern::translate(source), flags).err()?;
    Some(error.text.to_lowercase())
}

impl Lexer<'_> {
    pub(super) fn regex(&mut self) -> Scanned {
        let start = self.at;
        let unclosed =
            || syntax(start..start + 1, "this regex is never closed").help("end it with `/` on the same line");
        let body = scan(&self.rest()[1..]).ok_or_else(unclosed)?;
        let source = &self.source[start + 1..][..body.length];
        self.advance_to(start + body.length + 2);
        let flags = &self.source[self.at..][..self.rest().len() - skip(self.rest(), is_word_byte).len()];
        let (flags_start, end) = (self.at, self.at + flags.len());
        self.at = end;

        if body.alternatives > ALTERNATIVE_LIMIT {
            let message = format!("this regex has more than {ALTERNATIVE_LIMIT} alternatives");
            let error = Diagnostic::new(Code::Limit, Span::from(start..flags_start), message);
            self.report(|| error.help("look the words up in a record"));
        } else if let Some(fault) = fault(source, body) {
            self.report(|| syntax(start..flags_start, format!("this regex is malformed: {fault}")));
        }
        if flags.char_indices().any(|(at, flag)| !FLAGS.contains(flag) || flags[..at].contains(flag)) {
            let help = "the flags are `i`, `m`, `s`, `g` and `u`, each at most once";
            self.report(|| syntax(flags_start..end, format!("`{flags}` is not a valid set of flags")).help(help));
        }
        self.out.regexes.push([source, flags].map(|part| Symbol(self.out.symbols.intern(part))));
        Ok((TokenKind::Regex, self.out.regexes.len() as u32 - 1))
    }
}
