//! Every place that names a variable or a field.
//!
//! Two mentions of a key are of one field if they can be of the same record, or are so by way of other mentions. A
//! variable that its module exports as `{name}` is one with that field.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pit_diagnostics::Span;
use pit_frontend::scopes::{BindingId, ImportKind};
use pit_frontend::tree::{ExprId, ExprKind, Tree};
use pit_unit_format::Opcode;
use rustc_hash::{FxHashMap, FxHashSet};

use super::FileSpan;
use super::target::{Target, is_export};
use crate::file::File;
use crate::imports::Imports;
use crate::types::Types;
use crate::workspace::Snapshot;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Declaration,
    Use,
    /// The one word of `{name}`, of which only the key is meant.
    KeyOfShorthand,
    /// Likewise, of which only the variable is meant.
    ValueOfShorthand,
}

#[derive(Default)]
pub struct Occurrences {
    pub places: Vec<(FileSpan, Role)>,
    /// The record literals that the field belongs to.
    pub literals: Vec<(Arc<File>, ExprId)>,
    /// A mention of the same key that may or may not be of one of those.
    pub doubt: Option<FileSpan>,
}

pub fn find(types: &mut Types<'_>, file: &Arc<File>, target: &Target) -> Occurrences {
    let mut found = match *target {
        Target::Binding(binding) => match export_of(file, binding) {
            Some(literal) => of_field(types, file, literal, file.binding_name(binding)),
            None => Occurrences { places: of_binding(file, binding), ..Occurrences::default() },
        },
        Target::Field { ref name, record, .. } => of_field(types, file, record, name),
        Target::Global(_) | Target::File(_) => Occurrences::default(),
    };
    found.places.sort_by(|(left, _), (right, _)| left.key().cmp(&right.key()));
    // A shorthand that is found in both of its parts is renamed whole.
    found.places.dedup_by(|(place, _), (earlier, role)| {
        let is_same = place.key() == earlier.key();
        if is_same {
            *role = Role::Use;
        }
        is_same
    });
    found
}

/// Those in its own file.
pub fn of_binding(file: &Arc<File>, binding: BindingId) -> Vec<(FileSpan, Role)> {
    let tree = file.tree();
    let fields = tree.exprs.iter().flat_map(|(record, _)| file.fields(record));
    let shorthands: FxHashSet<_> = fields.filter(|&it| file.is_shorthand(it)).map(|it| it.value.index()).collect();
    let role = |expr: ExprId| if shorthands.contains(&expr.index()) { Role::ValueOfShorthand } else { Role::Use };
    let uses =
        tree.exprs.iter().filter(|&(id, _)| file.binding_of(id) == Some(binding)).map(|(id, it)| (it.span, role(id)));
    let declarations = file.declarations().filter(|&(_, id)| id == binding).map(|(span, _)| (span, Role::Declaration));
    declarations.chain(uses).map(|(span, role)| (FileSpan::new(file, span), role)).collect()
}

fn export_of(file: &File, binding: BindingId) -> Option<ExprId> {
    let exports = |&record: &ExprId| {
        file.fields(record).any(|it| file.is_shorthand(it) && file.binding_of(it.value) == Some(binding))
            && is_export(file, record)
    };
    file.tree()
        .exprs
        .iter()
        .map(|(id, _)| id)
        .find(exports)
        .filter(|_| file.scopes.bindings[binding].owner == Tree::TOP)
}

/// The facts do not tell apart the literals of one function that have the same keys.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape {
    path: PathBuf,
    function: usize,
    keys: Vec<String>,
}

fn shape_of(file: &File, literal: ExprId) -> Shape {
    let mut keys: Vec<_> = file.fields(literal).map(|field| field.name.to_owned()).collect();
    keys.sort();
    let function = file.functions_at(file.tree().span(literal).start).next().unwrap_or(Tree::TOP);
    Shape { path: file.path.clone(), function: function.index(), keys }
}

/// A `record.key`, and the records that it may be of.
struct Access {
    place: FileSpan,
    literals: Vec<(Arc<File>, ExprId)>,
    shapes: Vec<Shape>,
    is_sure: bool,
}

fn of_field(types: &mut Types<'_>, start: &Arc<File>, record: ExprId, name: &str) -> Occurrences {
    let sources = types.snapshot.sources();
    let files: Vec<_> = sources.iter().filter(|file| file.text.contains(name)).collect();
    let mut known_shapes = FxHashMap::default();
    let mut access = |file: &Arc<File>, record, span| {
        let record = types.of_expr(file, record);
        let (literals, is_sure) = types.literals(&record);
        let shape = |(file, literal): &(Arc<File>, ExprId)| {
            known_shapes.entry((Arc::as_ptr(file), literal.index())).or_insert_with(|| shape_of(file, *literal)).clone()
        };
        Access { place: FileSpan::new(file, span), shapes: literals.iter().map(shape).collect(), literals, is_sure }
    };
    let first = access(start, record, start.tree().span(record));
    let mut others = Vec::new();
    for file in &files {
        let accesses =
            file.tree().exprs.iter().filter_map(|(expr, _)| file.access(expr).or_else(|| test_of_key(file, expr)));
        others.extend(accesses.filter(|&(_, key, _)| key == name).map(|(record, _, span)| access(file, record, span)));
    }

    let mut shapes = FxHashSet::from_iter(first.shapes);
    let mut found = Occurrences { literals: first.literals, ..Occurrences::default() };
    while let reached = Vec::from_iter(others.extract_if(.., |it| it.shapes.iter().any(|it| shapes.contains(it))))
        && !reached.is_empty()
    {
        for access in reached {
            shapes.extend(access.shapes);
            found.literals.extend(access.literals);
            found.doubt = found.doubt.or((!access.is_sure).then(|| access.place.clone()));
            found.places.push((access.place, Role::Use));
        }
    }
    files.iter().for_each(|file| add_keys(&mut found, file, name, &shapes));
    if found
        .literals
        .iter()
        .all(|(file, literal)| is_export(file, *literal) && !is_passed_on(types.snapshot, &sources, file))
    {
        return found;
    }
    let strangers = others.into_iter().filter(|access| !access.is_sure).map(|access| access.place);
    let loose: Vec<_> = files.iter().flat_map(|file| loose_ends(types, file, name, &shapes)).collect();
    let mut strangers = strangers.chain(loose).peekable();
    let near = strangers.peek().map(|_| files_in_programs_with(types.snapshot, &found.places)).unwrap_or_default();
    found.doubt = found.doubt.or_else(|| strangers.find(|place| near.contains(&place.file.path)));
    found
}

/// Like [`File::access`], for `"key" in record`.
fn test_of_key(file: &File, expr: ExprId) -> Option<(ExprId, &str, Span)> {
    let tree = file.tree();
    let ExprKind::Binary(Opcode::In, key, record) = tree.kind(expr) else { return None };
    let ExprKind::Text(name) = tree.kind(key) else { return None };
    Some((record, tree.text(name), tree.span(key)))
}

/// The places in a file that may be of a field though nothing shows it: a text that could be used as its key, as in
/// `sort(people, "age")`, and a literal with that key that the facts have not followed.
fn loose_ends(types: &mut Types<'_>, file: &Arc<File>, name: &str, shapes: &FxHashSet<Shape>) -> Vec<FileSpan> {
    let (tree, mut ends) = (file.tree(), Vec::new());
    let mut explained: FxHashSet<_> = file.scopes.imports.iter().map(|&(_, _, path)| tree.span(path)).collect();
    for (id, expr) in tree.exprs.iter() {
        explained.extend(file.access(id).or_else(|| test_of_key(file, id)).map(|(_, _, key)| key));
        if let ExprKind::Binary(Opcode::Equal, left, right) | ExprKind::NotEqual(left, right) = expr.kind {
            explained.extend([tree.span(left), tree.span(right)]);
        }
        for field in file.fields(id).filter(|field| field.name == name) {
            explained.insert(tree.span(field.key));
            if !shapes.contains(&shape_of(file, id)) && !types.has_facts(file, id) {
                ends.push(tree.span(field.key));
            }
        }
    }
    let texts = tree.exprs.iter().filter(|(_, it)| matches!(it.kind, ExprKind::Text(text) if tree.text(text) == name));
    ends.extend(texts.map(|(_, text)| text.span).filter(|span| !explained.contains(span)));
    ends.into_iter().map(|span| FileSpan::new(file, span)).collect()
}

/// Whether any file does more with a module than take members of it. If none does, every use of an export is in sight.
fn is_passed_on(snapshot: &Snapshot<'_>, sources: &[Arc<File>], module: &File) -> bool {
    sources.iter().filter(|file| snapshot.imports(file).contains(&module.path)).any(|file| {
        let is_module = |expr: ExprId| {
            let import = file.binding_of(expr).and_then(|binding| file.import_of(*file.values_of(binding).first()?));
            import
                .and_then(|path| snapshot.resolve(file, path, ImportKind::Use))
                .is_some_and(|path| path == module.path)
        };
        let exprs = || file.tree().exprs.iter().map(|(expr, _)| expr);
        let holders: FxHashSet<_> = exprs().filter_map(|expr| Some(file.access(expr)?.0.index())).collect();
        exprs().any(|expr| !holders.contains(&expr.index()) && is_module(expr))
    })
}

/// The files that a record could get to from these places: those that reach them, and all that those reach.
fn files_in_programs_with(snapshot: &Snapshot<'_>, places: &[(FileSpan, Role)]) -> FxHashSet<PathBuf> {
    let imports = Imports::of(snapshot);
    let users = imports.ancestors(places.iter().map(|(place, _)| &*place.file.path));
    imports.descendants(users).into_iter().map(Path::to_owned).collect()
}

fn add_keys(found: &mut Occurrences, file: &Arc<File>, name: &str, shapes: &FxHashSet<Shape>) {
    for (literal, _) in file.tree().exprs.iter() {
        for field in file.fields(literal).filter(|it| it.name == name && shapes.contains(&shape_of(file, literal))) {
            let is_exported = is_export(file, literal);
            let role = if file.is_shorthand(field) { Role::KeyOfShorthand } else { Role::Declaration };
            found.places.push((FileSpan::new(file, file.tree().span(field.key)), role));
            found.literals.push((Arc::clone(file), literal));
            if let Some(binding) = file.binding_of(field.value).filter(|_| is_exported && file.is_shorthand(field)) {
                found.places.extend(of_binding(file, binding));
            }
        }
    }
}
