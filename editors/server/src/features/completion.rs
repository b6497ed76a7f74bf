//! Completion of names, of fields after a dot, and of the paths of imports. The tokens before the cursor choose which,
//! so it makes no difference whether the statement is whole.

use std::sync::{Arc, LazyLock};

use lsp_types::{CompletionItem, CompletionItemKind as ItemKind, CompletionTextEdit, Documentation, TextEdit};
use pit_abi::Kinds;
use pit_diagnostics::Span;
use pit_frontend::globals::{self, CHANNELS, Form};
use pit_frontend::{Keyword, Token, TokenKind};
use pit_packages::Extension;
use rustc_hash::FxHashSet;

use super::hover::binding_docs;
use super::target::field_docs;
use super::{is_name, signature};
use crate::file::File;
use crate::manual;
use crate::protocol::markdown;
use crate::types::{Type, Types};

const KEYWORDS: &str =
    "break continue def delete disrupt disruption do else false for function go if in null return true var while";
/// How many of the items are given their type and docs.
const DETAIL_LIMIT: usize = 150;

/// A completion that `is_triggered` by a punctuator offers no names, since that may be a `/` that divides.
pub fn complete(types: &mut Types<'_>, file: &Arc<File>, offset: u32, is_triggered: bool) -> Vec<CompletionItem> {
    let is_around = |comment: &Span| {
        comment.start < offset
            && (offset < comment.end || offset == comment.end && !file.slice(*comment).ends_with("*/"))
    };
    if file.syntax.comments.iter().any(is_around) {
        return Vec::new();
    }
    let tokens = file.syntax.tokens_before(offset);
    let (current, before) = match tokens.split_last() {
        Some((last, before)) if offset < last.span.end || offset == last.span.end && is_unfinished(last.kind) => {
            (Some(last), before)
        }
        _ => (None, tokens),
    };
    let mut start = current.map_or(offset, |token| token.span.start);
    let items = match (current.map(|token| token.kind), before) {
        (Some(TokenKind::Text | TokenKind::Error), _) if file.text[start as usize..].starts_with(['"', '\'']) => {
            start += 1;
            paths(types, file, before, file.slice(Span { start, end: offset }))
        }
        (Some(TokenKind::Name | TokenKind::Keyword(_) | TokenKind::Banned) | None, _) => match before {
            [operand @ .., Token { kind: TokenKind::Dot, .. }] => fields(types, file, operand),
            [.., Token { kind: TokenKind::Keyword(Keyword::Def | Keyword::Var | Keyword::Function), .. }] => Vec::new(),
            _ if is_triggered => Vec::new(),
            _ => names(types, file, before.last(), offset),
        },
        _ => Vec::new(),
    };
    let range = file.range(Span { start, end: offset });
    let finish = |(rank, item): (usize, CompletionItem)| CompletionItem {
        sort_text: Some(format!("{rank:05}")),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, item.label.clone()))),
        ..item
    };
    items.into_iter().enumerate().map(finish).collect()
}

/// Whether typing at the token's end would add to it.
fn is_unfinished(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::Name | TokenKind::Keyword(_) | TokenKind::Banned | TokenKind::Number | TokenKind::Error)
}

fn item(label: &str, kind: ItemKind, docs: Option<String>) -> CompletionItem {
    let documentation = docs.map(|docs| Documentation::MarkupContent(markdown(docs)));
    CompletionItem { label: label.to_owned(), kind: Some(kind), documentation, ..CompletionItem::default() }
}

fn typed_item(
    types: &mut Types<'_>,
    label: &str,
    kind: ItemKind,
    found: &Type,
    docs: Option<String>,
) -> CompletionItem {
    let kind = if found.kinds == Kinds::FUNCTION { ItemKind::FUNCTION } else { kind };
    CompletionItem { detail: Some(types.describe(found)), ..item(label, kind, docs) }
}

fn fields(types: &mut Types<'_>, file: &Arc<File>, operand: &[Token]) -> Vec<CompletionItem> {
    if signature::global_before(file, operand) == Some("log") {
        let docs = |name| manual::page(&manual::entries(None, &format!("log.{name}")));
        return CHANNELS.iter().map(|&(name, _)| item(name, ItemKind::FUNCTION, docs(name))).collect();
    }
    let record = types.of_operand(file, operand);
    let keys = types.keys(&record);
    let field = |(index, key): (usize, &String)| {
        if index >= DETAIL_LIMIT {
            return item(key, ItemKind::FIELD, None);
        }
        let (found, docs) = (types.field(&record, key), field_docs(types, &record, key));
        typed_item(types, key, ItemKind::FIELD, &found, docs)
    };
    keys.iter().filter(|key| is_name(key)).enumerate().map(field).collect()
}

fn names(types: &mut Types<'_>, file: &Arc<File>, previous: Option<&Token>, offset: u32) -> Vec<CompletionItem> {
    // A function that is not finished ends at its last token, which is before the cursor.
    let is_open =
        |token: &&Token| token.kind != TokenKind::CloseBrace && (!token.kind.is_ender() || !file.syntax.is_whole);
    let place = previous.filter(is_open).map_or(offset, |token| token.span.end);
    let (mut seen, mut items) = (FxHashSet::default(), Vec::new());
    for binding in file.bindings_at(place).filter(|&binding| seen.insert(file.binding_name(binding))) {
        let name = file.binding_name(binding);
        items.push(if items.len() < DETAIL_LIMIT {
            let found = types.of_binding(file, binding);
            typed_item(types, name, ItemKind::VARIABLE, &found, binding_docs(file, binding))
        } else {
            item(name, ItemKind::VARIABLE, None)
        });
    }
    items.extend(built_in_names().iter().filter(|item| !seen.contains(&*item.label)).cloned());
    items
}

fn built_in_names() -> &'static [CompletionItem] {
    static ITEMS: LazyLock<Vec<CompletionItem>> = LazyLock::new(|| {
        let mut globals: Vec<_> = globals::all().filter(|global| global.form != Form::Unsupported).collect();
        globals.sort_by_key(|global| global.name);
        let globals = globals.into_iter().map(|global| {
            let kind =
                if matches!(global.form, Form::Pi | Form::Getter) { ItemKind::CONSTANT } else { ItemKind::FUNCTION };
            item(global.name, kind, manual::page(&manual::entries_of_global(global.name)))
        });
        globals.chain(KEYWORDS.split(' ').map(|word| item(word, ItemKind::KEYWORD, None))).collect()
    });
    &ITEMS
}

/// For a text that follows these tokens, and so far holds `typed`.
fn paths(types: &Types<'_>, file: &File, before: &[Token], typed: &str) -> Vec<CompletionItem> {
    let call = signature::open_call(before).map(|(callee, index)| (signature::global_before(file, callee), index));
    let extension = match call {
        Some((Some("use"), 0)) => Extension::Module,
        Some((Some("$start"), 1)) => Extension::Program,
        _ => return Vec::new(),
    };
    let mut paths = Vec::new();
    if let Some(Ok((packages, source))) = types.snapshot.source(&file.path) {
        let own = source.path.strip_suffix(extension.suffix());
        let known = packages.known_paths(&source.package, extension).into_iter().filter(|path| Some(&**path) != own);
        let directory = &source.path[..source.path.rfind('/').map_or(0, |at| at + 1)];
        let is_usable = |alias: &String| packages.resolve(&source, alias, extension).is_ok();
        if typed.starts_with('.') {
            paths.extend(known.filter_map(|path| Some(format!("./{}", path.strip_prefix(directory)?))));
        } else {
            paths.extend(known.chain(source.package.dependencies.iter().map(|it| it.alias.clone()).filter(is_usable)));
        }
    }
    let core = pit_library::CORE_MODULES.iter().map(|&(name, _)| name).chain(["math"]);
    let core = core.filter(|name| {
        extension == Extension::Module && !typed.starts_with('.') && !paths.iter().any(|path| path == name)
    });
    let core =
        core.map(|name| CompletionItem { detail: Some("core".to_owned()), ..item(name, ItemKind::MODULE, None) });
    paths.iter().map(|path| item(path, ItemKind::FILE, None)).chain(core).collect()
}
