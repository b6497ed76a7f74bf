//! How a regex's body is spelled for the engine, which the front end validates with and the runtime matches with.

use alloc::string::String;
use core::fmt::Write;

/// The body as ECMAScript's `u` flag wants it. Pit lets any punctuation be escaped, and that flag only some.
pub fn translate(body: &str) -> String {
    let mut translated = String::with_capacity(body.len());
    let mut characters = body.chars();
    while let Some(character) = characters.next() {
        translated.push(character);
        if character == '\\' {
            match characters.next() {
                Some(escaped) if escaped.is_ascii_punctuation() => _ = write!(translated, "x{:02x}", escaped as u8),
                escaped => translated.extend(escaped),
            }
        }
    }
    translated
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_escaped_punctuation_changes() {
        assert_eq!(translate(r"a\-\d[\\\]]-\"), r"a\x2d\d[\x5c\x5d]-\");
    }
}
