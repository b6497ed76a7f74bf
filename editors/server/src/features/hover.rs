//! The type of a name, and the words that go with it.

use std::sync::Arc;

use lsp_types::{Hover, HoverContents};
use pit_abi::Kinds;
use pit_frontend::scopes::{BindingId, BindingKind};
use pit_frontend::tree::Tree;
use pit_packages::Extension;

use super::target::{Target, field_docs, manual_entries, target_at};
use crate::file::File;
use crate::manual;
use crate::protocol::{code_block, markdown};
use crate::types::{Type, Types};

pub fn hover(types: &mut Types<'_>, file: &Arc<File>, offset: u32) -> Option<Hover> {
    let (target, span) = target_at(types, file, offset)?;
    let page = match target {
        Target::Binding(binding) => {
            let found = types.of_binding(file, binding);
            page(&heading(types, file.binding_name(binding), &found), binding_docs(file, binding))
        }
        Target::Field { name, record, .. }
            if file.slice(file.tree().span(record)) == "log" && file.binding_of(record).is_none() =>
        {
            let channel = manual::page(&manual::entries(None, &format!("log.{name}")));
            channel.or_else(|| manual::page(&manual::entries_of_global("log")))?
        }
        Target::Field { name, record, value } => {
            let (record, found) = (types.of_expr(file, record), types.of_expr(file, value));
            manual::page(&manual_entries(types, &record, &name))
                .unwrap_or_else(|| page(&heading(types, &name, &found), field_docs(types, &record, &name)))
        }
        Target::Global(name) => manual::page(&manual::entries_of_global(name))?,
        Target::File(path) => {
            let module = types.snapshot.file(&path).filter(|_| Extension::of(&path).is_some())?;
            let result = types.result(&module, Tree::TOP);
            page(&heading(types, &module.name().to_string(), &result), None)
        }
    };
    Some(Hover { contents: HoverContents::Markup(markdown(page)), range: Some(file.range(span)) })
}

/// A parameter shares its line with its function, whose comment is not about it.
pub fn binding_docs(file: &File, binding: BindingId) -> Option<String> {
    let binding = &file.scopes.bindings[binding];
    file.comment_for(binding.name.span.start).filter(|_| binding.kind != BindingKind::Parameter)
}

fn heading(types: &mut Types<'_>, name: &str, found: &Type) -> String {
    match &types.functions(found)[..] {
        [(file, function)] if found.kinds == Kinds::FUNCTION => {
            let (parameters, result) = types.signature(file, *function);
            format!("function {name}({}) -> {result}", parameters.join(", "))
        }
        _ => format!("{name}: {}", types.describe_fully(found)),
    }
}

fn page(heading: &str, docs: Option<String>) -> String {
    [code_block(heading)].into_iter().chain(docs).collect::<Vec<_>>().join("\n")
}
