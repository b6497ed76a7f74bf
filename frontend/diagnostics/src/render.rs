//! How diagnostics are shown.

use std::collections::BTreeMap;
use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};

use crate::{Diagnostic, Diagnostics, SourceFile, Span};

/// The version of the JSON form.
const JSON_VERSION: u32 = 1;
/// How many bytes of a line are kept on each side of the first place in it.
const CONTEXT: usize = 400;

impl Diagnostics {
    /// Each diagnostic as `FILE:LINE:COL: error: message [code]`, its source lines and its help, with a blank line
    /// between one and the next.
    pub fn render(&self, color: bool) -> String {
        self.iter().map(|(file, diagnostic)| render(file, diagnostic, color)).collect::<Vec<_>>().join("\n")
    }

    /// One JSON object for each diagnostic.
    pub fn to_json(&self) -> impl Iterator<Item = Value> {
        self.iter().map(|(file, diagnostic)| {
            let related = diagnostic.related.iter();
            let related = related.map(|(span, label)| json!({"span": span_json(file, *span), "label": label}));
            json!({
                "version": JSON_VERSION,
                "severity": diagnostic.code.severity(),
                "code": diagnostic.code.name(),
                "message": diagnostic.message,
                "file": file.name,
                "span": diagnostic.span.map(|span| span_json(file, span)),
                "related": related.collect::<Vec<_>>(),
                "help": diagnostic.help,
                "rendered": render(file, diagnostic, false),
            })
        })
    }

    /// [`Diagnostics::to_json`], one object to a line.
    pub fn to_json_lines(&self) -> String {
        self.to_json().map(|object| format!("{object}\n")).collect()
    }
}

fn span_json(file: &SourceFile, span: Span) -> Value {
    let (start, end) = (file.locate(span.start), file.locate(span.end));
    json!({"line": start.line, "column": start.column, "end_line": end.line, "end_column": end.column})
}

/// Keeps names and messages, which quote the user's text, from driving the terminal or starting a line.
fn printable(text: &str) -> String {
    text.chars().fold(String::new(), |mut shown, character| {
        if character.is_control() {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
        shown
    })
}

fn render(file: &SourceFile, diagnostic: &Diagnostic, color: bool) -> String {
    let is_error = diagnostic.code.is_error();
    let (level, tint) =
        if is_error { (Level::ERROR, AnsiColor::BrightRed) } else { (Level::WARNING, AnsiColor::Yellow) };
    let (bold, tinted) = if color { (Style::new().bold(), tint.on_default().bold()) } else { Default::default() };

    let mut place = printable(&file.name);
    if let Some(location) = diagnostic.span.map(|span| file.locate(span.start)) {
        write!(place, ":{}:{}", location.line, location.column).expect("a string takes any write");
    }
    let (severity, message, code) =
        (diagnostic.code.severity(), printable(&diagnostic.message), diagnostic.code.name());
    let heading = format!("{bold}{place}:{bold:#} {tinted}{severity}:{tinted:#} {bold}{message}{bold:#} [{code}]\n");

    let help = diagnostic.help.as_deref().map(|help| Level::HELP.message(printable(help)));
    let group = Group::with_level(level).elements(snippet(file, diagnostic)).elements(help);
    if group.is_empty() {
        return heading;
    }
    let renderer = if color { Renderer::styled() } else { Renderer::plain() };
    format!("{heading}{}\n", renderer.render(&[group]))
}

/// The lines that the places start in. Those between are left blank, to be folded away, and a long one is clipped.
fn snippet<'text>(file: &SourceFile, diagnostic: &'text Diagnostic) -> Option<Snippet<'text, Annotation<'text>>> {
    let primary = diagnostic.span.map(|span| (span, AnnotationKind::Primary, None));
    let related = diagnostic.related.iter().map(|(span, label)| (*span, AnnotationKind::Context, Some(label.as_str())));
    let mut lines = BTreeMap::<usize, Vec<_>>::new();
    for place in primary.into_iter().chain(related) {
        lines.entry(file.line_of(file.clamp(place.0.start))).or_default().push(place);
    }
    let first_line = *lines.keys().next()?;
    let (mut excerpt, mut annotations, mut next_line) = (String::new(), Vec::new(), first_line);
    for (line, places) in lines {
        match line - next_line {
            // A single line is shown rather than folded.
            1 => excerpt.extend([&file.line(next_line)[..file.line(next_line).floor_char_boundary(CONTEXT)], "\n"]),
            gap => excerpt.push_str(&"\n".repeat(gap)),
        }
        let (text, line_start) = (file.line(line), file.line_start(line));
        let within = |offset: u32| (file.clamp(offset) - line_start).min(text.len());
        let focus = within(places[0].0.start);
        let kept = text.floor_char_boundary(focus.saturating_sub(CONTEXT))..text.floor_char_boundary(focus + CONTEXT);
        let shifted = |offset: u32| excerpt.len() + within(offset).min(kept.end) - kept.start;
        let visible = places.into_iter().filter(|(span, ..)| (kept.start..=kept.end).contains(&within(span.start)));
        annotations
            .extend(visible.map(|(span, kind, label)| kind.span(shifted(span.start)..shifted(span.end)).label(label)));
        excerpt.extend([&text[kept], "\n"]);
        next_line = line + 1;
    }
    Some(Snippet::source(excerpt).line_start(first_line).annotations(annotations))
}
