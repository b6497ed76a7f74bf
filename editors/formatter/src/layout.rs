//! Chooses where lines break, in linear time. It knows nothing of Pit.
//!
//! Text is written in nested *groups*. A group is *flat* if it fits in the rest of the line, together with whatever
//! follows it up to the next place where a line could break. Otherwise each of its own breaks starts a line.
//!
//! A group may *hug* the rest of its contents: it then stays flat if just their start fits, and leaves the breaking to
//! them. That is how a call keeps its line while a function among its arguments takes several.

const LINE_WIDTH: usize = 120;
const INDENT: usize = 2;

/// What parts two pieces of text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Gap {
    #[default]
    Nothing,
    Space,
    Line,
    BlankLine,
}

enum Piece<'source> {
    Text(&'source str),
    /// Text that is not counted toward the width of its line.
    Comment(&'source str),
    Space,
    /// At least this gap, which is not counted either. A line that it starts continues the one above.
    CommentGap(Gap),
    Break {
        flat: Gap,
        broken: Gap,
    },
    /// A break to the indentation outside the group.
    Outdent {
        flat: Gap,
    },
    Open(u32),
    Close,
}

#[derive(Default)]
struct Group {
    indents: bool,
    /// Where it starts if all is flat, and how much of that must fit.
    start: usize,
    width: usize,
    must_break: bool,
    hugs: bool,
    /// Some line breaks in it, if only in what it hugs.
    spans_lines: bool,
}

#[derive(Default)]
pub struct Layout<'source> {
    pieces: Vec<Piece<'source>>,
    groups: Vec<Group>,
    open: Vec<usize>,
    /// The groups whose width runs to the next break.
    measuring: Vec<usize>,
    /// The width so far if all is flat.
    position: usize,
}

impl<'source> Layout<'source> {
    pub fn with_capacity(pieces: usize) -> Self {
        Self { pieces: Vec::with_capacity(pieces), ..Self::default() }
    }

    /// Text with no line break in it.
    pub fn text(&mut self, text: &'source str) {
        self.position += width(text);
        self.pieces.push(Piece::Text(text));
    }

    /// Text that may have line breaks of its own.
    pub fn verbatim(&mut self, text: &'source str) {
        let Some((first_line, _)) = text.split_once('\n') else { return self.text(text) };
        self.position += width(first_line.trim_end_matches('\r'));
        self.pieces.push(Piece::Text(text));
        self.must_break();
    }

    pub fn comment(&mut self, text: &'source str) {
        self.pieces.push(Piece::Comment(text));
        if text.contains('\n') {
            self.must_break();
        }
    }

    pub fn space(&mut self) {
        self.position += 1;
        self.pieces.push(Piece::Space);
    }

    /// The gap before or after a comment.
    pub fn comment_gap(&mut self, gap: Gap) {
        self.pieces.push(Piece::CommentGap(gap));
        if gap >= Gap::Line {
            self.must_break();
        }
    }

    /// One of the open group's breaks.
    pub fn may_break(&mut self, flat: Gap, broken: Gap) {
        self.reach_break(flat);
        self.pieces.push(Piece::Break { flat, broken });
    }

    /// The break before the open group's closing bracket.
    pub fn outdent(&mut self, flat: Gap) {
        self.reach_break(flat);
        self.pieces.push(Piece::Outdent { flat });
    }

    /// Says that a line ends here, so that no group around this place is flat unless it hugs it.
    pub fn must_break(&mut self) {
        self.end_measures();
        self.mark_open_group();
    }

    /// If it `indents`, then once it is broken, the lines in it are indented.
    pub fn open(&mut self, indents: bool) {
        self.pieces.push(Piece::Open(self.groups.len() as u32));
        self.open.push(self.groups.len());
        self.groups.push(Group { indents, start: self.position, ..Group::default() });
    }

    pub fn hug(&mut self) {
        let index = *self.open.last().expect("a group is open");
        self.groups[index].hugs = true;
        self.measuring.push(index);
    }

    pub fn close(&mut self) {
        let index = self.open.pop().expect("a group is open");
        self.pieces.push(Piece::Close);
        if !self.groups[index].hugs {
            self.measuring.push(index);
        }
        if self.groups[index].spans_lines {
            self.mark_open_group();
        }
    }

    fn mark_open_group(&mut self) {
        if let Some(&index) = self.open.last() {
            let group = &mut self.groups[index];
            (group.spans_lines, group.must_break) = (true, group.must_break || !group.hugs);
        }
    }

    /// A group that hugs is most likely flat, so nothing counts on its later breaks.
    fn reach_break(&mut self, flat: Gap) {
        if self.open.last().is_none_or(|&index| !self.groups[index].hugs) {
            self.end_measures();
        }
        self.position += usize::from(flat == Gap::Space);
    }

    fn end_measures(&mut self) {
        for index in self.measuring.drain(..) {
            self.groups[index].width = self.position - self.groups[index].start;
        }
    }

    /// Every line ends in LF.
    pub fn print(mut self) -> String {
        self.end_measures();
        let mut page = Page { text: String::with_capacity(self.position * 5 / 4), ..Page::default() };
        let (mut frame, mut outer) = (Frame { is_broken: true, indent: 0, outer_indent: 0 }, Vec::new());
        for piece in self.pieces {
            match piece {
                Piece::Text(text) => page.write(text),
                Piece::Comment(text) => page.write_comment(text),
                Piece::Space => {
                    page.column += 1;
                    page.gap = page.gap.max(Gap::Space);
                }
                Piece::CommentGap(gap) => page.widen_gap(gap, frame.indent + INDENT),
                Piece::Break { flat, broken } => {
                    page.set_gap(if frame.is_broken { broken } else { flat }, frame.indent)
                }
                Piece::Outdent { flat } => {
                    page.set_gap(if frame.is_broken { Gap::Line } else { flat }, frame.outer_indent);
                }
                Piece::Open(index) => {
                    let group = &self.groups[index as usize];
                    let is_broken = group.must_break || page.next_column() + group.width > LINE_WIDTH;
                    let indent = frame.indent + if is_broken && group.indents { INDENT } else { 0 };
                    outer.push(frame);
                    frame = Frame { is_broken, indent, outer_indent: frame.indent };
                }
                Piece::Close => frame = outer.pop().expect("a group is open"),
            }
        }
        page.finish()
    }
}

fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// A group that is being printed.
#[derive(Clone, Copy)]
struct Frame {
    is_broken: bool,
    indent: usize,
    outer_indent: usize,
}

/// A gap is written only once text follows it, so no line ends in a space and no two breaks add up.
#[derive(Default)]
struct Page {
    text: String,
    /// As groups are measured: without comments and the spaces that they bring.
    column: usize,
    gap: Gap,
    /// Of the line that the gap starts, or else of this one.
    indent: usize,
    line_has_code: bool,
}

impl Page {
    fn next_column(&self) -> usize {
        if self.gap >= Gap::Line { self.indent } else { self.column }
    }

    /// A line that a comment has ended stays ended.
    fn set_gap(&mut self, gap: Gap, indent: usize) {
        self.column += usize::from(gap == Gap::Space);
        self.gap = gap.max(self.gap.min(Gap::Line));
        if self.gap >= Gap::Line {
            self.indent = indent;
        }
    }

    fn widen_gap(&mut self, gap: Gap, continuation: usize) {
        if gap >= Gap::Line && self.gap < Gap::Line && self.line_has_code {
            self.indent = continuation;
        }
        self.gap = self.gap.max(gap);
    }

    fn write(&mut self, text: &str) {
        self.column = match text.rsplit_once('\n') {
            Some((_, last_line)) => width(last_line),
            None => self.next_column() + width(text),
        };
        self.write_gap();
        self.text.push_str(text);
        self.line_has_code = true;
    }

    fn write_comment(&mut self, text: &str) {
        if self.gap >= Gap::Line {
            self.column = self.indent;
        }
        if !self.text.ends_with(['(', '[', '{']) {
            self.gap = self.gap.max(Gap::Space);
        }
        // After one space, a `//` may divide.
        let is_after_code = self.gap == Gap::Space && !self.text.is_empty() && text.starts_with("//");
        self.write_gap();
        self.text.extend([if is_after_code { " " } else { "" }, text]);
    }

    fn write_gap(&mut self) {
        match std::mem::take(&mut self.gap) {
            Gap::Nothing => {}
            _ if self.text.is_empty() => {}
            Gap::Space => self.text.push(' '),
            gap @ (Gap::Line | Gap::BlankLine) => {
                self.text.push_str(if gap == Gap::Line { "\n" } else { "\n\n" });
                self.text.extend(std::iter::repeat_n(' ', self.indent));
                self.line_has_code = false;
            }
        }
    }

    fn finish(mut self) -> String {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        if self.text.contains('\r') { self.text.replace("\r\n", "\n") } else { self.text }
    }
}
