//! Reads the formatter's result back. White space decides what `//` and `/` are and where statements end, so a slip in
//! the layout could change a program; it must then cost the user no more than an unformatted file.

use std::mem::discriminant;

use pit_frontend::tree::StatementKind;
use pit_frontend::{Syntax, TokenKind, decode};

type Text<'text> = (&'text str, &'text Syntax);

/// Whether the two have the same tokens, the same comments, and trees of the same shape.
pub fn is_same_program(before: Text<'_>, formatted: &str) -> bool {
    let after = (formatted, &Syntax::parse(formatted));
    decode(formatted.as_bytes()).is_ok()
        && after.1.errors.is_empty()
        && tokens(before).eq(tokens(after))
        && comments(before).eq(comments(after))
        && expressions(before.1).eq(expressions(after.1))
        && statements(before.1).eq(statements(after.1))
}

/// Without the separators that the style may add or drop. A text counts by its value.
fn tokens((source, syntax): Text<'_>) -> impl Iterator<Item = (TokenKind, &str)> {
    syntax.tokens.iter().filter_map(|token| match token.kind {
        TokenKind::Semicolon | TokenKind::Comma => None,
        TokenKind::Text | TokenKind::TemplateStart { .. } | TokenKind::TemplateRest { .. } => {
            Some((token.kind, syntax.tree.text(token.symbol())))
        }
        kind => Some((kind, &source[token.span.range()])),
    })
}

fn comments((source, syntax): Text<'_>) -> impl Iterator<Item = &str> {
    syntax.comments.iter().flat_map(|comment| source[comment.range()].lines()).map(str::trim_end)
}

fn expressions(syntax: &Syntax) -> impl Iterator<Item = impl PartialEq> {
    syntax.tree.exprs.iter().map(|(_, expr)| discriminant(&expr.kind))
}

/// A `;` alone is a block, and the braces of the others are among the tokens.
fn statements(syntax: &Syntax) -> impl Iterator<Item = impl PartialEq> {
    let kinds = syntax.tree.statements.iter().map(|(_, statement)| &statement.kind);
    kinds.filter(|kind| !matches!(kind, StatementKind::Block(_))).map(discriminant)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_meaning_is_seen() {
        let is_same = |before: &str, after| is_same_program((before, &Syntax::parse(before)), after);
        assert!(is_same("f('a',);  // note ", "f(\"a\")  // note\n"));
        assert!(!is_same("a  // b", "a // b"));
        assert!(!is_same("a; (b)", "a\n(b)"));
        assert!(!is_same("return a", "return\na"));
        assert!(!is_same("a /* b */", "a"));
    }
}
