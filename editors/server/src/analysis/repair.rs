//! Makes a text with errors into one that has fewer, so that the rest of its program can have facts.

use pit_diagnostics::{Code, Diagnostic, Span};
use pit_frontend::Syntax;
use pit_frontend::tree::Item;

/// Puts `0` in place of the smallest statement or initial value around each error. All else keeps its line and column.
pub fn without_errors<'error>(text: &str, errors: impl Iterator<Item = &'error Diagnostic>) -> String {
    let syntax = Syntax::parse(text);
    let tree = &syntax.tree;
    let statements = tree.statements.iter().map(|(_, it)| Span { start: it.span.start, end: it.end });
    let values = tree.items.iter().filter_map(|(_, item)| match *item {
        Item::Var(_, value) | Item::Def(_, value) => Some(tree.span(value)),
        _ => None,
    });
    let whole: Vec<_> = statements.chain(values).filter(|span| span.start < span.end).collect();
    let culprit = |error: &Diagnostic| {
        let place = error.span?.start;
        // A syntax error is reported at the token after the one that is missing, which may be in the next statement.
        let before = syntax.tokens_before(place).last().filter(|_| error.code == Code::Syntax).map(|it| it.span.end);
        let smallest = |spans: &[Span], place: u32| {
            spans.iter().copied().filter(|span| span.touches(place)).min_by_key(|span| span.end - span.start)
        };
        let around = |spans| before.and_then(|place| smallest(spans, place)).or_else(|| smallest(spans, place));
        let is_declaration = |span: &Span| ["def ", "var "].iter().any(|it| text[span.range()].starts_with(it));
        // What is declared stays so, but the rest of its statement goes with its value.
        let value_of = |broken: Span| {
            let value = text[broken.range()].find('=').filter(|_| is_declaration(&broken));
            Span { start: broken.start + value.map_or(0, |at| at as u32 + 1), ..broken }
        };
        around(&syntax.broken).map(value_of).or_else(|| around(&whole))
    };
    let mut culprits: Vec<_> = errors.filter_map(culprit).collect();
    culprits.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    let (mut repaired, mut copied) = (String::with_capacity(text.len()), 0);
    for span in culprits.into_iter().map(Span::range).filter(|span| span.start < span.end) {
        if span.start >= copied {
            repaired.push_str(&text[copied..span.start]);
            let filler = std::iter::once('0').chain(std::iter::repeat(' '));
            let blank = |(old, new)| if old == '\n' { old } else { new };
            copied = span.start + text[span.clone()].trim_end_matches(';').len();
            repaired.extend(text[span.start..copied].chars().zip(filler).map(blank));
        }
    }
    repaired + &text[copied..]
}
