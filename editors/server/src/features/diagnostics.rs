//! A file's errors and warnings, and the fixes that they offer.

use std::collections::HashMap;

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag,
    Location, NumberOrString, TextEdit, Uri, WorkspaceEdit,
};
use pit_diagnostics::{Code, Diagnostic, Diagnostics, Span};
use pit_packages::shown;

use crate::file::File;
use crate::workspace::Snapshot;

/// Those that need no other source to be read. What is wrong with a manifest is shown at the top.
pub fn of_file(snapshot: &Snapshot<'_>, file: &File) -> Vec<Diagnostic> {
    let alone =
        || pit_frontend::compile(file.text.as_bytes(), file.kind).map_or_else(|errors| errors, |it| it.warnings);
    let (own, others) = match snapshot.source(&file.path) {
        Some(Ok((packages, source))) => (Vec::new(), pit_graph::check_alone(&packages, source, &file.text)),
        Some(Err(errors)) => (alone(), errors),
        None => (alone(), Diagnostics::default()),
    };
    let name = shown(&file.path);
    let others = others.iter().map(|(source, found)| match source.name == name {
        true => found.clone(),
        false => Diagnostic::new(found.code, None, format!("{}: {}", source.name, found.message))
            .help_if_any(found.help.as_ref()),
    });
    let is_wanted = |found: &Diagnostic| found.code.is_error() || snapshot.is_own(file);
    others.chain(own).filter(is_wanted).collect()
}

pub fn convert(file: &File, uri: &Uri, found: &Diagnostic) -> lsp_types::Diagnostic {
    let related = found.related.iter().map(|(span, label)| DiagnosticRelatedInformation {
        location: Location::new(uri.clone(), file.range(*span)),
        message: label.clone(),
    });
    lsp_types::Diagnostic {
        range: file.range(found.span.unwrap_or_default()),
        severity: Some(if found.code.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        code: Some(NumberOrString::String(found.code.name().to_owned())),
        source: Some("pit".to_owned()),
        message: found
            .help
            .as_ref()
            .map_or_else(|| found.message.clone(), |help| format!("{}\nhelp: {help}", found.message)),
        related_information: Some(related.collect()).filter(|_| !found.related.is_empty()),
        tags: (found.code == Code::Unused).then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..lsp_types::Diagnostic::default()
    }
}

/// The fixes of the diagnostics that touch the selection.
pub fn fixes<'found>(
    file: &File,
    uri: &Uri,
    diagnostics: impl Iterator<Item = &'found Diagnostic>,
    selection: Span,
) -> Vec<CodeActionOrCommand> {
    let action = |found: &Diagnostic| {
        let is_selected = found.span.is_some_and(|span| span.start <= selection.end && selection.start <= span.end);
        let fix = found.fix.as_ref().filter(|_| is_selected)?;
        let edit = TextEdit::new(file.range(fix.span), fix.replacement.clone());
        Some(CodeActionOrCommand::CodeAction(CodeAction {
            title: fix.title.clone(),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![convert(file, uri, found)]),
            edit: Some(WorkspaceEdit::new(HashMap::from([(uri.clone(), vec![edit])]))),
            is_preferred: Some(true),
            ..CodeAction::default()
        }))
    };
    diagnostics.filter_map(action).collect()
}
