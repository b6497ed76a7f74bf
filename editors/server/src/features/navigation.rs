//! Definitions, references and highlights.

use std::sync::Arc;

use lsp_types::{DocumentHighlight, DocumentHighlightKind};
use pit_diagnostics::Span;
use pit_frontend::scopes::ImportKind;

use super::FileSpan;
use super::occurrences::{self, Role};
use super::target::{Target, definitions, target_at};
use crate::file::File;
use crate::types::Types;

pub fn definition(types: &mut Types<'_>, file: &Arc<File>, offset: u32) -> Option<Vec<FileSpan>> {
    let (target, span) = target_at(types, file, offset)?;
    let start_of =
        |types: &Types<'_>, path| Some(vec![FileSpan { file: types.snapshot.file(path)?, span: Span::at(0) }]);
    match &target {
        &Target::Binding(binding) => {
            let declaration = file.scopes.bindings[binding].name.span;
            // From the declaration of an import, there is still the module to go to.
            let import = file.values_of(binding).first().and_then(|&value| file.import_of(value));
            let module = import
                .filter(|_| span == declaration)
                .and_then(|path| types.snapshot.resolve(file, path, ImportKind::Use).filter(|it| it.is_absolute()));
            module
                .as_ref()
                .and_then(|path| start_of(types, path))
                .or_else(|| Some(vec![FileSpan::new(file, declaration)]))
        }
        Target::Field { name, record, .. } => {
            let record = types.of_expr(file, *record);
            let places = definitions(types, &record, name);
            // No literal has a field that is added later, so its first mention must do.
            let mut first =
                || occurrences::find(types, file, &target).places.into_iter().map(|(it, _)| it).take(1).collect();
            Some(if places.is_empty() { first() } else { places })
        }
        Target::File(path) => start_of(types, path),
        Target::Global(_) => None,
    }
}

pub fn references(
    types: &mut Types<'_>,
    file: &Arc<File>,
    offset: u32,
    with_declarations: bool,
) -> Option<Vec<FileSpan>> {
    let (target, _) = target_at(types, file, offset)?;
    let places = occurrences::find(types, file, &target).places.into_iter();
    Some(places.filter(|&(_, role)| with_declarations || role != Role::Declaration).map(|(place, _)| place).collect())
}

/// Only a variable's, since a field's would need every file each time that the cursor rests.
pub fn highlights(types: &Types<'_>, file: &Arc<File>, offset: u32) -> Option<Vec<DocumentHighlight>> {
    let (Target::Binding(binding), _) = target_at(types, file, offset)? else { return None };
    let highlight = |(place, _): (FileSpan, _)| DocumentHighlight {
        range: file.range(place.span),
        kind: Some(DocumentHighlightKind::TEXT),
    };
    Some(occurrences::of_binding(file, binding).into_iter().map(highlight).collect())
}
