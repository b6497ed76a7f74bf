//! What the word under the cursor stands for, and where that is defined.

use std::path::PathBuf;
use std::sync::Arc;

use pit_diagnostics::Span;
use pit_frontend::scopes::BindingId;
use pit_frontend::tree::{Expr, ExprId, ExprKind, Tree};
use pit_frontend::{Kind, TokenKind};

use super::FileSpan;
use crate::file::File;
use crate::manual::{self, Entry};
use crate::types::{Type, Types};
use crate::workspace::core_name;

/// How many modules a field is followed through, each of which takes it from the next.
const REEXPORT_LIMIT: u32 = 16;

pub enum Target {
    Binding(BindingId),
    /// With the expression that gives its record, and the one that gives its value.
    Field {
        name: String,
        record: ExprId,
        value: ExprId,
    },
    Global(&'static str),
    /// What the path of a `use` or a `$start` names.
    File(PathBuf),
}

/// With the span of its word. The one word of `{name}` stands for the variable.
pub fn target_at(types: &Types<'_>, file: &File, offset: u32) -> Option<(Target, Span)> {
    let (tree, word) = (file.tree(), file.word_at(offset)?);
    let declared = || file.declarations().find(|&(span, _)| span == word.span).map(|(_, id)| Target::Binding(id));
    let imported = || {
        let &(path, kind, _) = file.scopes.imports.iter().find(|&&(_, _, path)| tree.span(path) == word.span)?;
        types.snapshot.resolve(file, tree.text(path), kind).map(Target::File)
    };
    let named = || {
        let is_it = |expr: &Expr| expr.span == word.span && matches!(expr.kind, ExprKind::Name(..));
        let (name, _) = tree.exprs.iter().find(|(_, expr)| is_it(expr)).filter(|_| word.kind == TokenKind::Name)?;
        let global = || pit_frontend::globals::global(file.slice(word.span)).map(|global| Target::Global(global.name));
        file.binding_of(name).map(Target::Binding).or_else(global)
    };
    let field = |(expr, _)| {
        let read = file.access(expr).filter(|&(_, _, span)| span == word.span);
        let written = || file.fields(expr).find(|field| tree.span(field.key) == word.span);
        let (name, record, value) = read
            .map(|(record, name, _)| (name, record, expr))
            .or_else(|| written().map(|it| (it.name, expr, it.value)))?;
        Some(Target::Field { name: name.to_owned(), record, value })
    };
    let target = declared().or_else(imported).or_else(named).or_else(|| tree.exprs.iter().find_map(field))?;
    Some((target, word.span))
}

/// The keys that give a field to the type's records. Where a key only passes on a variable, as a module's exports do,
/// that variable's declaration takes its place.
pub fn definitions(types: &mut Types<'_>, record: &Type, name: &str) -> Vec<FileSpan> {
    let mut places = follow(types, record, name, REEXPORT_LIMIT);
    places.sort_by(|left, right| left.key().cmp(&right.key()));
    places.dedup_by(|left, right| left.key() == right.key());
    places
}

fn follow(types: &mut Types<'_>, record: &Type, name: &str, steps: u32) -> Vec<FileSpan> {
    let mut places = Vec::new();
    for (file, literal) in types.literals(record).0 {
        for field in file.fields(literal).filter(|field| field.name == name) {
            let is_function = |binding: &BindingId| file.scopes.bindings[*binding].function.is_some();
            let passed = file.binding_of(field.value).filter(|it| is_function(it) || is_export(&file, literal));
            let further = match file.access(field.value).filter(|_| steps > 0 && is_export(&file, literal)) {
                Some((holder, name, _)) => {
                    let holder = types.of_expr(&file, holder);
                    follow(types, &holder, name, steps - 1)
                }
                None => Vec::new(),
            };
            let span = passed.map_or(file.tree().span(field.key), |binding| file.scopes.bindings[binding].name.span);
            places.extend(if further.is_empty() { vec![FileSpan::new(&file, span)] } else { further });
            // Going on from only one keeps the work from multiplying at each step.
            if steps < REEXPORT_LIMIT {
                return places;
            }
        }
    }
    places
}

/// Whether a record literal is what its module returns, perhaps through a variable or `stone`.
pub fn is_export(file: &File, literal: ExprId) -> bool {
    let tree = file.tree();
    let source = |&expr: &ExprId| match tree.kind(expr) {
        ExprKind::Group(inner) => Some(inner),
        ExprKind::Call(callee, arguments) if file.slice(tree.span(callee)) == "stone" => {
            tree.expr_lists[arguments].first().copied()
        }
        _ => file.values_of(file.binding_of(expr)?).first().copied(),
    };
    let leads_to_it = |result| std::iter::successors(Some(result), source).take(8).any(|expr| expr == literal);
    file.kind != Kind::Program && file.returns(Tree::TOP).into_iter().flatten().any(leads_to_it)
}

/// What the manual says of a field, if the record is a core module.
pub fn manual_entries(types: &mut Types<'_>, record: &Type, name: &str) -> Vec<Entry> {
    let is_core = |(file, literal): &(Arc<File>, ExprId)| core_name(file).is_some() && is_export(file, *literal);
    let module = types.literals(record).0.into_iter().find(is_core);
    let module = module.as_ref().and_then(|(file, _)| core_name(file)?.split('/').next());
    module.map(|module| manual::entries(Some(module), name)).unwrap_or_default()
}

/// The manual's words for a field, or else the comment above its definition.
pub fn field_docs(types: &mut Types<'_>, record: &Type, name: &str) -> Option<String> {
    manual::page(&manual_entries(types, record, name))
        .or_else(|| definitions(types, record, name).iter().find_map(|place| place.file.comment_for(place.span.start)))
}
