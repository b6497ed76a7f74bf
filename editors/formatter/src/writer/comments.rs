//! Comments stay between the tokens that they were written between, but that a comma, an operator or a `{` moves up
//! past one that ends a line. They take no room, so that they never decide where code breaks.

use pit_diagnostics::Span;

use super::Writer;
use crate::layout::Gap;

#[derive(Clone, Copy)]
pub struct Comment {
    pub span: Span,
    before: Gap,
    after: Gap,
    /// A token follows it on its line, perhaps after other comments.
    is_inline: bool,
}

impl Comment {
    fn starts_line(self) -> bool {
        self.before >= Gap::Line
    }
}

/// The style drops a `;` at the end of a line and adds one at the start, so before code it is as good as a space.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == ';'
}

fn gap_of(blanks: &str) -> Gap {
    [Gap::Space, Gap::Line, Gap::BlankLine][blanks.matches('\n').take(2).count()]
}

fn gap_before(source: &str, offset: u32, is_blank: fn(char) -> bool) -> Gap {
    let before = &source[..offset as usize];
    gap_of(&before[before.trim_end_matches(is_blank).len()..])
}

pub fn classify(source: &str, spans: &[Span]) -> Vec<Comment> {
    let mut comments: Vec<Comment> = Vec::with_capacity(spans.len());
    for &span in spans.iter().rev() {
        let next = source.len() - source[span.end as usize..].trim_start_matches(is_blank).len();
        let after = if next == source.len() { Gap::Line } else { gap_of(&source[span.end as usize..next]) };
        let neighbour = comments.last().filter(|comment| comment.span.start as usize == next);
        let is_inline = after == Gap::Space && neighbour.is_none_or(|comment| comment.is_inline);
        comments.push(Comment { span, before: gap_before(source, span.start, char::is_whitespace), after, is_inline });
    }
    comments.reverse();
    comments
}

impl Writer<'_> {
    /// Takes the next comment, if it is before the next token and is of the wanted sort.
    fn next_comment(&mut self, is_wanted: impl Fn(Comment) -> bool) -> Option<Comment> {
        let limit = self.next_start();
        self.comments.next_if(|&comment| comment.span.start < limit && is_wanted(comment))
    }

    fn write_comment(&mut self, comment: Comment) {
        self.layout.comment(self.source[comment.span.range()].trim_end());
    }

    pub(super) fn has_comment_ahead(&mut self) -> bool {
        let limit = self.next_start();
        self.comments.peek().is_some_and(|comment| comment.span.start < limit)
    }

    /// What the source has before the next comment or token.
    pub(super) fn gap_ahead(&mut self) -> Gap {
        let token = self.peek().span.start;
        let comment = self.comments.peek().filter(|comment| comment.span.start < token);
        comment.map_or_else(|| gap_before(self.source, token, is_blank), |comment| comment.before)
    }

    /// Those that end the line of what has just been written.
    pub(super) fn trailing_comments(&mut self) {
        while let Some(comment) = self.next_comment(|comment| !comment.starts_line() && !comment.is_inline) {
            self.layout.comment_gap(Gap::Space);
            self.write_comment(comment);
            if comment.after >= Gap::Line {
                return self.layout.comment_gap(Gap::Line);
            }
        }
    }

    /// Those between what has just been written and a token that follows on the same line.
    pub(super) fn inline_comments(&mut self) {
        while let Some(comment) = self.next_comment(|comment| comment.is_inline) {
            self.layout.comment_gap(Gap::Space);
            self.write_comment(comment);
        }
    }

    /// All that are left before the next token.
    #[inline]
    pub(super) fn leading_comments(&mut self) {
        while let Some(comment) = self.next_comment(|_| true) {
            self.layout.comment_gap(if comment.is_inline { Gap::Nothing } else { comment.before.min(Gap::Line) });
            self.write_comment(comment);
            self.layout.comment_gap(comment.after);
        }
    }

    /// All that are left before a closing bracket or the end of the file. They are indented as what is above them is.
    pub(super) fn comments_before_closer(&mut self) {
        let mut has_line_ended = false;
        while let Some(comment) = self.next_comment(|_| true) {
            if comment.starts_line() || has_line_ended {
                self.layout.must_break();
                self.layout.may_break(Gap::Line, comment.before.max(Gap::Line));
            }
            self.layout.comment_gap(Gap::Space);
            self.write_comment(comment);
            has_line_ended = comment.after >= Gap::Line;
            if has_line_ended {
                self.layout.comment_gap(Gap::Line);
            }
        }
    }
}
