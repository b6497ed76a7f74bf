//! Every place that names a variable or a field.
//!
//! Two mentions of a key are of one field if they can be of the same record, or are so by way of other mentions. A
//! variable that its module exports as `{name}` is one with that field.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pit_frontend::scopes::BindingId;
use pit_frontend::tree::{ExprId, Tree};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Place;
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
    pub places: Vec<(Place, Role)>,
    /// The record literals that the field belongs to.
    pub literals: Vec<(Arc<File>, ExprId)>,
    /// A mention of the same key on a record that may or may not be one of those.
    pub doubt: Option<Place>,
    pub is_exported: bool,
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
pub fn of_binding(file: &Arc<File>, binding: BindingId) -> Vec<(Place, Role)> {
    let tree = file.tree();
    let fields = tree.exprs.iter().flat_map(|(record, _)| file.fields(record));
    let shorthands: FxHashSet<_> = fields.filter(|&it| file.is_shorthand(it)).map(|it| it.value.index()).collect();
    let role = |expr: ExprId| if shorthands.contains(&expr.index()) { Role::ValueOfShorthand } else { Role::Use };
    let uses =
        tree.exprs.iter().filter(|&(id, _)| file.binding_of(id) == Some(binding)).map(|(id, it)| (it.span, role(id)));
    let declarations = file.declarations().filter(|&(_, id)| id == binding).map(|(span, _)| (span, Role::Declaration));
    declarations.chain(uses).map(|(span, role)| (Place::new(file, span), role)).collect()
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
    place: Place,
    literals: Vec<(Arc<File>, ExprId)>,
    shapes: Vec<Shape>,
    is_sure: bool,
}

fn of_field(types: &mut Types<'_>, start: &Arc<File>, record: ExprId, name: &str) -> Occurrences {
    let files: Vec<_> = types.snapshot.sources().into_iter().filter(|file| file.text.contains(name)).collect();
    let mut known_shapes = FxHashMap::default();
    let mut access = |file: &Arc<File>, record, span| {
        let record = types.of_expr(file, record);
        let (literals, is_sure) = types.literals(&record);
        let shape = |(file, literal): &(Arc<File>, ExprId)| {
            known_shapes.entry((Arc::as_ptr(file), literal.index())).or_insert_with(|| shape_of(file, *literal)).clone()
        };
        Access { place: Place::new(file, span), shapes: literals.iter().map(shape).collect(), literals, is_sure }
    };
    let first = access(start, record, start.tree().span(record));
    let mut others = Vec::new();
    for file in &files {
        let accesses = file.tree().exprs.iter().filter_map(|(expr, _)| file.access(expr));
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
    let mut strangers = others.into_iter().filter(|access| !access.is_sure).peekable();
    let near = strangers.peek().map(|_| files_in_programs_with(types.snapshot, &found.places)).unwrap_or_default();
    let stranger = strangers.find(|access| near.contains(&access.place.file.path));
    found.doubt = found.doubt.or(stranger.map(|access| access.place));
    found
}

/// The files that a record could get to from these places: those that reach them, and all that those reach.
fn files_in_programs_with(snapshot: &Snapshot<'_>, places: &[(Place, Role)]) -> FxHashSet<PathBuf> {
    let imports = Imports::of(snapshot);
    let users = imports.ancestors(places.iter().map(|(place, _)| &*place.file.path));
    imports.descendants(users).into_iter().map(Path::to_owned).collect()
}

fn add_keys(found: &mut Occurrences, file: &Arc<File>, name: &str, shapes: &FxHashSet<Shape>) {
    for (literal, _) in file.tree().exprs.iter() {
        for field in file.fields(literal).filter(|it| it.name == name && shapes.contains(&shape_of(file, literal))) {
            let is_exported = is_export(file, literal);
            let role = if file.is_shorthand(field) { Role::KeyOfShorthand } else { Role::Declaration };
            found.places.push((Place::new(file, file.tree().span(field.key)), role));
            found.literals.push((Arc::clone(file), literal));
            found.is_exported |= is_exported;
            if let Some(binding) = file.binding_of(field.value).filter(|_| is_exported && file.is_shorthand(field)) {
                found.places.extend(of_binding(file, binding));
            }
        }
    }
}
