//! Renaming. Whatever could change what the program does is refused, with the reason.

use std::sync::Arc;

use pit_diagnostics::Span;
use pit_frontend::tree::ExprKind;

use super::occurrences::{self, Role};
use super::target::{Target, target_at};
use super::{FileSpan, is_name, is_variable_name};
use crate::file::File;
use crate::types::Types;

pub type Edit = (FileSpan, String);

/// What would be renamed, without any quotes.
pub fn prepare(types: &Types<'_>, file: &File, offset: u32) -> Result<(Target, Span), String> {
    match target_at(types, file, offset) {
        Some((Target::Global(name), _)) => Err(format!("`{name}` is built in")),
        Some((Target::File(_), _)) | None => Err("only a variable or a field can be renamed".to_owned()),
        Some((target, span)) => Ok((target, unquoted(file, span))),
    }
}

fn unquoted(file: &File, span: Span) -> Span {
    if file.slice(span).starts_with(['"', '\'']) { Span { start: span.start + 1, end: span.end - 1 } } else { span }
}

/// The edits are in the order of their files and places.
pub fn rename(types: &mut Types<'_>, file: &Arc<File>, offset: u32, new: &str) -> Result<Vec<Edit>, String> {
    let (target, span) = prepare(types, file, offset)?;
    let (old, found) = (file.slice(span), occurrences::find(types, file, &target));
    if !is_variable_name(new) && (!is_name(new) || matches!(target, Target::Binding(_))) {
        return Err(format!("`{new}` cannot be a name"));
    }
    if found.places.is_empty() {
        return Err(format!("it is not known which records have this `{old}`"));
    }
    let files = found.places.iter().map(|(place, _)| &place.file).chain(found.literals.iter().map(|(file, _)| file));
    if let Some(foreign) = files.clone().find(|file| !types.snapshot.is_own(file)) {
        return Err(format!("`{old}` belongs to {}, which is built in or fetched", foreign.name()));
    }
    if let Some(broken) = files.clone().find(|file| !file.syntax.is_whole) {
        return Err(format!("{} has a syntax error, which may hide a use of `{old}`", broken.name()));
    }
    if let Some(FileSpan { file, span }) = found.doubt {
        let line = file.range(span).start.line + 1;
        return Err(format!("it is not known whether `{old}` in {}, line {line}, is this field", file.name()));
    }
    for (file, literal) in found.literals.iter().filter(|_| old != new) {
        let record = types.of_expr(file, *literal);
        if types.keys(&record).contains(new) {
            return Err(format!("a record in {} already has the field `{new}`", file.name()));
        }
    }
    let edit = |(place, role): (FileSpan, Role)| {
        let text = match role {
            Role::KeyOfShorthand => format!("{new}: {old}"),
            Role::ValueOfShorthand => format!("{old}: {new}"),
            Role::Declaration | Role::Use => new.to_owned(),
        };
        (FileSpan { span: unquoted(&place.file, place.span), ..place }, text)
    };
    let edits: Vec<_> = found.places.into_iter().map(edit).collect();
    match edits.chunk_by(|left, right| Arc::ptr_eq(&left.0.file, &right.0.file)).find(|edits| !keeps_meanings(edits)) {
        Some(edits) => Err(format!("`{new}` already means something else in {}", edits[0].0.file.name())),
        None => Ok(edits),
    }
}

/// Whether each name in the file still has the same declaration once the edits are made.
fn keeps_meanings(edits: &[Edit]) -> bool {
    let before = &edits[0].0.file;
    let (mut text, mut copied) = (String::new(), 0);
    for (place, replacement) in edits {
        text.extend([&before.text[copied..place.span.start as usize], replacement]);
        copied = place.span.end as usize;
    }
    let after = File::new(before.path.clone(), text + &before.text[copied..]);
    let meanings = |file: &File| {
        let names = file.tree().exprs.iter().filter(|(_, expr)| matches!(expr.kind, ExprKind::Name(..)));
        (file.scopes.bindings.len(), file.syntax.is_whole, Vec::from_iter(names.map(|(id, _)| file.binding_of(id))))
    };
    meanings(before) == meanings(&after) && after.has_errors <= before.has_errors
}
