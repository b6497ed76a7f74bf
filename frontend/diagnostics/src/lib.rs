//! Errors and warnings as plain data, and their two forms: for a terminal, and JSON.

mod render;
mod source;

use std::fmt;
use std::ops::Range;

pub use source::{Location, SourceFile};

macro_rules! codes {
    (errors { $($error:ident $error_name:literal,)* } warnings { $($warning:ident $warning_name:literal,)* }) => {
        /// The kind of a diagnostic. Its wording may change between versions, but its code does not.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Code { $($error,)* $($warning,)* }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$error,)* $(Self::$warning,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$error => $error_name,)* $(Self::$warning => $warning_name,)* }
            }

            pub const fn is_error(self) -> bool {
                matches!(self, $(Self::$error)|*)
            }
        }
    };
}

codes! {
    errors {
        Syntax "syntax",
        BannedWord "banned-word",
        BitwiseOperator "bitwise-operator",
        DeclPosition "decl-position",
        DeclUninitialised "decl-uninitialised",
        DeclEndowment "decl-endowment",
        Redeclare "redeclare",
        DuplicateParam "duplicate-param",
        TooManyParams "too-many-params",
        AssignConst "assign-const",
        AssignUnbound "assign-unbound",
        BadTarget "bad-target",
        Unbound "unbound",
        ForwardReference "forward-reference",
        Shape "shape",
        LoopControl "loop-control",
        Label "label",
        GoNotCall "go-not-call",
        GoWithHandler "go-with-handler",
        GoWithClosure "go-with-closure",
        GoTopLevel "go-top-level",
        UseForm "use-form",
        LogForm "log-form",
        StartForm "start-form",
        NotFound "not-found",
        Private "private",
        Untrusted "untrusted",
        ImportCycle "import-cycle",
        Manifest "manifest",
        Unsupported "unsupported",
        Limit "limit",
        Unreadable "unreadable",
        Prebuilt "prebuilt",
        Namesake "namesake",
    }
    warnings {
        UnknownKey "unknown-key",
        Unused "unused",
        NoMember "no-member",
        NoKey "no-key",
        NoExport "no-export",
        IndexCondition "index-condition",
        NeverNull "never-null",
        NotAComment "not-a-comment",
        AlwaysPanics "always-panics",
        StoneWrite "stone-write",
    }
}

impl Code {
    pub const fn severity(self) -> &'static str {
        if self.is_error() { "error" } else { "warning" }
    }
}

/// A range of bytes in a source file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this one to the end of `last`.
    pub const fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }

    /// The empty span at an offset.
    pub const fn at(offset: u32) -> Self {
        Self { start: offset, end: offset }
    }

    /// Whether the offset is in it or at either end, as a cursor may be.
    pub const fn touches(self, offset: u32) -> bool {
        self.start <= offset && offset <= self.end
    }

    pub const fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Span {
    #[inline]
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

/// One error or warning about one file.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    /// Absent if it is about the file as a whole.
    pub span: Option<Span>,
    /// Other places that are involved, each with its part in the matter.
    pub related: Vec<(Span, String)>,
    /// What to do about it.
    pub help: Option<String>,
    pub fix: Option<Box<Fix>>,
}

/// An edit that does what a diagnostic's help says.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Fix {
    pub title: String,
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    pub fn new(code: Code, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), span: span.into(), related: Vec::new(), help: None, fix: None }
    }

    #[must_use]
    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        self.help_if_any(Some(help))
    }

    #[must_use]
    pub fn help_if_any(self, help: Option<impl Into<String>>) -> Self {
        Self { help: help.map(Into::into).or(self.help), ..self }
    }

    #[must_use]
    pub fn fix(self, title: impl Into<String>, span: Span, replacement: impl Into<String>) -> Self {
        Self { fix: Some(Box::new(Fix { title: title.into(), span, replacement: replacement.into() })), ..self }
    }

    /// Gives it the fix of writing `word` in place of what is at `span`.
    #[must_use]
    pub fn replace(self, span: Span, word: &str) -> Self {
        self.fix(format!("Change to `{word}`"), span, word)
    }

    #[must_use]
    pub fn replace_if_any(self, span: Span, word: Option<&str>) -> Self {
        word.into_iter().fold(self, |diagnostic, word| diagnostic.replace(span, word))
    }

    /// Says that what is at `span` may be a misspelling of `near`.
    #[must_use]
    pub fn suggest(self, span: Span, near: &str) -> Self {
        self.help(format!("did you mean `{near}`?")).replace(span, near)
    }
}

/// The diagnostics of any number of files, with the sources that they point into.
#[derive(Clone, PartialEq, Eq, Default)]
pub struct Diagnostics {
    files: Vec<(SourceFile, Vec<Diagnostic>)>,
}

impl Diagnostics {
    /// `name` is how the file is shown.
    pub fn of_file(name: impl Into<String>, source: &[u8], mut diagnostics: Vec<Diagnostic>) -> Self {
        if diagnostics.is_empty() {
            return Self::default();
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        Self { files: vec![(SourceFile::new(name.into(), source), diagnostics)] }
    }

    /// Adds those of `other` after these, but for a file whose report is a repeat of the last.
    pub fn append(&mut self, other: Self) {
        for file in other.files {
            if self.files.last() != Some(&file) {
                self.files.push(file);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&SourceFile, &Diagnostic)> {
        self.files.iter().flat_map(|(file, diagnostics)| diagnostics.iter().map(move |diagnostic| (file, diagnostic)))
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn has_errors(&self) -> bool {
        self.iter().any(|(_, diagnostic)| diagnostic.code.is_error())
    }
}

impl FromIterator<Self> for Diagnostics {
    fn from_iter<Parts: IntoIterator<Item = Self>>(parts: Parts) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.append(part));
        all
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl std::error::Error for Diagnostics {}

/// The candidate that `wrong` is most likely a misspelling of, if any is close.
pub fn closest<'name>(wrong: &str, candidates: impl IntoIterator<Item = &'name str>) -> Option<&'name str> {
    const LONGEST: usize = 200;
    let (wrong, allowed) = (wrong.to_lowercase(), wrong.len() / 3);
    let near = |name: &&str| name.len() <= LONGEST && name.len().abs_diff(wrong.len()) <= allowed;
    let scored =
        candidates.into_iter().filter(near).map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name));
    scored.filter(|&(distance, _)| distance <= allowed).min().map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    fn one(name: &str, source: &str, span: Range<usize>, message: &str) -> Diagnostics {
        let error =
            Diagnostic::new(Code::Unbound, Span::from(span), message).related((0..1).into(), "here").help("do this");
        Diagnostics::of_file(name, source.as_bytes(), vec![error])
    }

    #[test]
    fn json_has_every_part() {
        expect![[r#"
            {"code":"unbound","file":"a.ce","help":"do this","message":"wrong","related":[{"label":"here","span":{"column":1,"end_column":2,"end_line":1,"line":1}}],"rendered":"a.ce:2:3: error: wrong [unbound]\n  |\n1 | a\n  | - here\n2 | é b\n  |   ^\n  |\n  = help: do this\n","severity":"error","span":{"column":3,"end_column":4,"end_line":2,"line":2},"version":1}
        "#]].assert_eq(&one("a.ce", "a\r\né b", 6..7, "wrong").to_json_lines());
    }

    #[test]
    fn the_users_text_cannot_drive_the_terminal() {
        let errors = one("a\u{1b}[2J.ce", "\u{1b}[2J b", 5..6, "`\u{1b}[2J\n`");
        assert!(!errors.render(false).contains('\u{1b}') && errors.render(true).contains('\u{1b}'));
    }

    #[test]
    fn a_long_line_is_clipped_around_the_place() {
        let source = format!("{0} wrong {0}", "é".repeat(500_000));
        let rendered = one("a.ce", &source, 1_000_001..1_000_006, "bad").render(false);
        assert!(rendered.starts_with("a.ce:1:500002: error: bad [unbound]\n"), "{rendered}");
        assert!(rendered.len() < 1000 && rendered.contains(" wrong ") && rendered.contains(" ^^^^^\n"), "{rendered}");
    }

    #[test]
    fn the_docs_list_every_code() {
        let page = include_str!("../../../docs/diagnostics.md");
        assert_eq!(Code::ALL.iter().find(|code| !page.contains(&format!("\n| `{}` |", code.name()))), None);
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        let suggest = |wrong| closest(wrong, ["length", "lower", "Total"]);
        assert_eq!(["lenght", "total", "width", "l"].map(suggest), [Some("length"), Some("Total"), None, None]);
    }
}
