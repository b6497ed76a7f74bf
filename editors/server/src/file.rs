//! One text of one source file, parsed, and the searches that features make in its tree.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use lsp_types::Range;
use pit_diagnostics::Span;
use pit_frontend::scopes::{BindingId, ImportKind, Meaning, Scopes};
use pit_frontend::tree::{ExprId, ExprKind, FunctionId, Item, StatementId, StatementKind, Tree};
use pit_frontend::{Kind, SOURCE_LIMIT, Syntax, Token, TokenKind};
use pit_packages::Extension;
use pit_unit_format::Position;
use rustc_hash::FxHashMap;

use crate::protocol::Lines;

pub struct File {
    /// It has no symbolic link in it. A relative one is that of a core module, or of a buffer that is no file.
    pub path: PathBuf,
    pub text: String,
    pub kind: Kind,
    pub syntax: Syntax,
    pub scopes: Scopes,
    pub has_errors: bool,
    lines: OnceLock<Lines>,
    index: OnceLock<Index>,
}

/// The tree's edges that point upward or across.
struct Index {
    /// For each binding, what is declared or assigned as its value.
    values: Vec<Vec<ExprId>>,
    records: FxHashMap<Position, ExprId>,
    /// For each function, the call that it is an argument of.
    takers: Vec<Option<ExprId>>,
}

/// A field of a record literal whose key is not computed.
#[derive(Clone, Copy)]
pub struct Field<'file> {
    pub name: &'file str,
    pub key: ExprId,
    pub value: ExprId,
}

impl File {
    pub fn new(path: PathBuf, text: String) -> Self {
        let kind = if Extension::of(&path) == Some(Extension::Module) { Kind::Module } else { Kind::Program };
        Self::of_kind(path, text, kind)
    }

    pub fn of_kind(path: PathBuf, text: String, kind: Kind) -> Self {
        let parsed = if text.len() > SOURCE_LIMIT { "" } else { &text };
        let syntax = Syntax::parse(parsed);
        let checked = syntax.check(parsed, kind);
        let (has_errors, scopes) = (!checked.errors.is_empty(), checked.scopes);
        Self { path, text, kind, syntax, scopes, has_errors, lines: OnceLock::new(), index: OnceLock::new() }
    }

    pub fn tree(&self) -> &Tree {
        &self.syntax.tree
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// What messages call it.
    pub fn name(&self) -> impl std::fmt::Display {
        self.path.file_name().map_or(&*self.path, Path::new).display()
    }

    pub fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(&self.text))
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.lines().position(&self.text, span.start), self.lines().position(&self.text, span.end))
    }

    /// The word or text that the cursor is in or beside.
    pub fn word_at(&self, offset: u32) -> Option<Token> {
        let is_word = |token: &&Token| {
            use TokenKind::{Banned, Keyword, Name, Text};
            matches!(token.kind, Name | Keyword(_) | Banned | Text) && token.span.touches(offset)
        };
        self.syntax.tokens_before(offset + 1).iter().rev().take(2).find(is_word).copied()
    }

    /// The binding that an expression names, if it is a bare name.
    pub fn binding_of(&self, expr: ExprId) -> Option<BindingId> {
        match self.scopes.meaning(self.tree(), expr)? {
            Meaning::Local(id) | Meaning::Outer(id, _) => Some(id),
            _ => None,
        }
    }

    pub fn binding_name(&self, id: BindingId) -> &str {
        self.tree().text(self.scopes.bindings[id].name.symbol)
    }

    /// Each name that a declaration gives, with its binding. A `var` may be declared more than once.
    pub fn declarations(&self) -> impl Iterator<Item = (Span, BindingId)> {
        let again = self.tree().items.iter().filter_map(|(item, kind)| match *kind {
            Item::Var(name, _) | Item::Def(name, _) => Some((name.span, self.scopes.steps[item.index()].binding?)),
            _ => None,
        });
        let again = again.filter(|&(span, id)| span != self.scopes.bindings[id].name.span);
        self.scopes.bindings.iter().map(|(id, binding)| (binding.name.span, id)).chain(again)
    }

    /// The functions that an offset is in or at the end of, from the innermost to the file's body.
    pub fn functions_at(&self, offset: u32) -> impl Iterator<Item = FunctionId> {
        self.tree().functions.iter().rev().filter(move |(_, function)| function.span.touches(offset)).map(|(id, _)| id)
    }

    /// The bindings that can be named at an offset, the innermost first. One that is hidden comes after what hides it.
    pub fn bindings_at(&self, offset: u32) -> impl Iterator<Item = BindingId> {
        self.functions_at(offset).flat_map(|function| self.scopes.of(function).bindings.ids())
    }

    pub fn function_starting_at(&self, position: Position) -> Option<FunctionId> {
        self.tree().functions.iter().skip(1).find(|(_, function)| function.position == position).map(|(id, _)| id)
    }

    pub fn record_starting_at(&self, position: Position) -> Option<ExprId> {
        self.index().records.get(&position).copied()
    }

    pub fn values_of(&self, binding: BindingId) -> &[ExprId] {
        &self.index().values[binding.index()]
    }

    pub fn call_that_takes(&self, function: FunctionId) -> Option<ExprId> {
        self.index().takers[function.index()]
    }

    /// The path of the `use` that an expression is.
    pub fn import_of(&self, expr: ExprId) -> Option<&str> {
        let ExprKind::Call(callee, _) = self.tree().kind(expr) else { return None };
        let Meaning::Import(index) = self.scopes.meaning(self.tree(), callee)? else { return None };
        let (path, kind, _) = self.scopes.imports[index as usize];
        (kind == ImportKind::Use).then(|| self.tree().text(path))
    }

    /// None unless the expression is a record literal.
    pub fn fields(&self, record: ExprId) -> impl Iterator<Item = Field<'_>> {
        let tree = self.tree();
        let parts = if let ExprKind::Record(list) = tree.kind(record) { &tree.expr_lists[list] } else { &[] };
        parts.as_chunks().0.iter().filter_map(|&[key, value]| match tree.kind(key) {
            ExprKind::Text(name) => Some(Field { name: tree.text(name), key, value }),
            _ => None,
        })
    }

    /// Whether one word is both its key and its value.
    pub fn is_shorthand(&self, field: Field<'_>) -> bool {
        self.tree().span(field.key) == self.tree().span(field.value)
    }

    /// The record, the key and where that is written, if an expression is `record.key` or `record["key"]`.
    pub fn access(&self, expr: ExprId) -> Option<(ExprId, &str, Span)> {
        let tree = self.tree();
        match tree.kind(expr) {
            ExprKind::Member(record, key) => {
                let (name, end) = (tree.text(key), tree.span(expr).end);
                Some((record, name, Span { start: end - name.len() as u32, end }))
            }
            ExprKind::Index(record, key) => match tree.kind(key) {
                ExprKind::Text(name) => Some((record, tree.text(name), tree.span(key))),
                _ => None,
            },
            _ => None,
        }
    }

    /// What each `return` of a function gives.
    pub fn returns(&self, function: FunctionId) -> Vec<Option<ExprId>> {
        let tree = self.tree();
        let items = tree.items[tree.functions[function].items].iter();
        let mut waiting: Vec<StatementId> =
            items.filter_map(|item| if let Item::Statement(id) = item { Some(*id) } else { None }).collect();
        let mut returns = Vec::new();
        while let Some(statement) = waiting.pop() {
            match tree.statements[statement].kind {
                StatementKind::Block(list) => waiting.extend(&tree.statement_lists[list]),
                StatementKind::If(arms) => waiting.extend(tree.arms[arms].iter().map(|arm| arm.body)),
                StatementKind::Loop(parts) => waiting.push(parts.body),
                StatementKind::Return(value) => returns.push(value),
                StatementKind::Go(call) => returns.push(Some(call)),
                _ => {}
            }
        }
        returns
    }

    /// The text of the comments on the lines just above the one that an offset is in, or else of the one that ends it.
    pub fn comment_for(&self, offset: u32) -> Option<String> {
        let line_start = |offset: u32| self.text[..offset as usize].rfind('\n').map_or(0, |at| at + 1);
        let (above, below) =
            self.syntax.comments.split_at(self.syntax.comments.partition_point(|it| it.start < offset));
        let mut top = line_start(offset);
        let adjoins = |comment: &&Span| {
            let is_alone = self.text[line_start(comment.start)..comment.start as usize].trim_ascii().is_empty();
            let gap = self.text.get(comment.end as usize..top);
            top = line_start(comment.start);
            is_alone && gap.is_some_and(|gap| matches!(gap, "\n" | "\r\n")) && !self.slice(**comment).starts_with("#!")
        };
        let mut comments: Vec<_> = above.iter().rev().take_while(adjoins).collect();
        if comments.is_empty() {
            comments.extend(below.first().filter(|comment| line_start(comment.start) == line_start(offset)));
        }
        let lines = comments.into_iter().rev().flat_map(|&comment| {
            let text = self.slice(comment);
            let inside = text.strip_prefix("/*").and_then(|text| text.strip_suffix("*/"));
            let lines =
                inside.map_or(text.trim_start_matches('/'), |inside| inside.trim_matches(['*', ' ', '\r', '\n']));
            let lines = lines
                .split('\n')
                .map(move |line| if inside.is_some() { line.trim_start_matches([' ', '*']) } else { line });
            lines.map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end())
        });
        Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let tree = self.tree();
            let (values, takers) = (vec![Vec::new(); self.scopes.bindings.len()], vec![None; tree.functions.len()]);
            let mut index = Index { values, records: FxHashMap::default(), takers };
            for ((_, item), step) in tree.items.iter().zip(&self.scopes.steps) {
                if let (Item::Var(_, value) | Item::Def(_, value) | Item::Default(_, value), Some(id)) =
                    (*item, step.binding)
                {
                    index.values[id.index()].push(value);
                }
            }
            for (id, expr) in tree.exprs.iter() {
                match expr.kind {
                    ExprKind::Assign(_, target, _) => {
                        self.binding_of(target).into_iter().for_each(|binding| index.values[binding.index()].push(id));
                    }
                    ExprKind::Record(_) => _ = index.records.insert(expr.position, id),
                    ExprKind::Call(_, arguments) => {
                        let functions = tree.expr_lists[arguments].iter().filter_map(|&it| tree.as_function(it));
                        functions.for_each(|function| index.takers[function.index()] = Some(id));
                    }
                    _ => {}
                }
            }
            index
        })
    }
}
