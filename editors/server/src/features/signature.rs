//! The parameters of the call that the cursor is in.

use std::sync::Arc;

use lsp_types::{Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureInformation};
use pit_frontend::{Token, TokenKind};

use super::target::manual_entries;
use crate::file::File;
use crate::manual::{self, Entry};
use crate::protocol::markdown;
use crate::types::Types;

/// The tokens up to the callee of the innermost call that is open after all these, and which argument has been reached.
/// Inside a function's braces, the call that takes the function is of no more interest.
pub fn open_call(tokens: &[Token]) -> Option<(&[Token], u32)> {
    let (mut depth, mut commas) = (0, 0);
    for (index, token) in tokens.iter().enumerate().skip(1).rev() {
        depth -= token.kind.depth_change();
        commas += u32::from(depth == 0 && token.kind == TokenKind::Comma);
        match (token.kind, tokens[index - 1].kind) {
            _ if depth >= 0 => {}
            (TokenKind::OpenParen, before) if before.is_ender() => return Some((&tokens[..index], commas)),
            (TokenKind::OpenBrace, TokenKind::CloseParen | TokenKind::Arrow) => return None,
            _ => (depth, commas) = (0, 0),
        }
    }
    None
}

/// The built-in name that the last of these tokens is.
pub fn global_before(file: &File, tokens: &[Token]) -> Option<&'static str> {
    let (name, before) = tokens.split_last().filter(|(last, _)| last.kind == TokenKind::Name)?;
    let global = pit_frontend::globals::global(file.slice(name.span))?;
    let is_hidden = file.bindings_at(name.span.start).any(|binding| file.binding_name(binding) == global.name);
    (!is_hidden && before.last().is_none_or(|token| token.kind != TokenKind::Dot)).then_some(global.name)
}

pub fn help(types: &mut Types<'_>, file: &Arc<File>, offset: u32) -> Option<SignatureHelp> {
    let (callee, argument) = open_call(file.syntax.tokens_before(offset))?;
    let entries = match (global_before(file, callee), callee) {
        (Some(name), _) => manual::entries_of_global(name),
        (_, [holder @ .., Token { kind: TokenKind::Dot, .. }, name]) => {
            let record = types.of_operand(file, holder);
            manual_entries(types, &record, file.slice(name.span))
        }
        _ => Vec::new(),
    };
    let mut signatures: Vec<_> = entries.into_iter().filter_map(from_manual).collect();
    if signatures.is_empty() {
        let found = types.of_operand(file, callee);
        for (home, function) in types.functions(&found) {
            let (parameters, result) = types.signature(&home, function);
            let function = &home.tree().functions[function];
            let name = function.title.map_or("function", |title| home.tree().text(title));
            signatures.push(signature(
                name,
                &parameters,
                &format!(" -> {result}"),
                home.comment_for(function.span.start),
            ));
        }
    }
    let takes_it = |it: &SignatureInformation| it.parameters.as_ref().is_some_and(|all| all.len() > argument as usize);
    let active_signature = Some(signatures.iter().position(takes_it).unwrap_or(0) as u32);
    (!signatures.is_empty()).then_some(SignatureHelp { signatures, active_signature, active_parameter: Some(argument) })
}

fn from_manual(entry: Entry) -> Option<SignatureInformation> {
    let (name, parameters) = entry.form.strip_suffix(')')?.split_once('(')?;
    let parameters: Vec<_> = parameters.split(", ").filter(|it| !it.is_empty()).map(str::to_owned).collect();
    Some(signature(name, &parameters, "", Some(manual::prose(entry.meaning))))
}

fn signature(name: &str, parameters: &[String], suffix: &str, docs: Option<String>) -> SignatureInformation {
    let units = |text: &str| text.encode_utf16().count() as u32;
    let mut next = units(name) + 1;
    let locate = |parameter: &String| {
        let label = ParameterLabel::LabelOffsets([next, next + units(parameter)]);
        next += units(parameter) + 2;
        ParameterInformation { label, documentation: None }
    };
    SignatureInformation {
        label: format!("{name}({}){suffix}", parameters.join(", ")),
        documentation: docs.map(|docs| Documentation::MarkupContent(markdown(docs))),
        parameters: Some(parameters.iter().map(locate).collect()),
        active_parameter: None,
    }
}
