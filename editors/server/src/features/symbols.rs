//! A file's outline, and the search for a symbol in every file.

use lsp_types::{DocumentSymbol, SymbolKind};
use pit_diagnostics::Span;
use pit_frontend::tree::{Item, Tree};

use super::FileSpan;
use crate::file::File;
use crate::workspace::Snapshot;

const MATCH_LIMIT: usize = 256;

struct Symbol<'file> {
    name: &'file str,
    kind: SymbolKind,
    /// Of its name, and of all of it.
    selection: Span,
    extent: Span,
}

/// The file's own variables, and every function that has a name, in order.
fn symbols(file: &File) -> Vec<Symbol<'_>> {
    let tree = file.tree();
    let declared = tree.items.iter().filter_map(|(id, item)| {
        let is_at_top = tree.functions[Tree::TOP].items.range().contains(&id.index());
        let (name, kind, extent) = match *item {
            Item::Function(name, function) => (name, SymbolKind::FUNCTION, tree.functions[function].span),
            Item::Var(name, value) | Item::Def(name, value) => {
                let kind = match item {
                    _ if tree.as_function(value).is_some() => SymbolKind::FUNCTION,
                    _ if !is_at_top => return None,
                    _ if file.import_of(value).is_some() => SymbolKind::MODULE,
                    Item::Def(..) => SymbolKind::CONSTANT,
                    _ => SymbolKind::VARIABLE,
                };
                (name, kind, name.span.to(tree.span(value)))
            }
            Item::Default(..) | Item::Statement(_) => return None,
        };
        Some(Symbol { name: tree.text(name.symbol), kind, selection: name.span, extent })
    });
    let fields = tree.exprs.iter().flat_map(|(record, _)| file.fields(record));
    let methods = fields.filter(|it| tree.as_function(it.value).is_some() && !it.name.trim().is_empty()).map(|field| {
        let selection = tree.span(field.key);
        Symbol { name: field.name, kind: SymbolKind::METHOD, selection, extent: selection.to(tree.span(field.value)) }
    });
    let mut symbols: Vec<_> = declared.chain(methods).collect();
    symbols.sort_by_key(|symbol| symbol.extent.start);
    symbols
}

pub fn outline(file: &File) -> Vec<DocumentSymbol> {
    nest(file, &mut symbols(file).into_iter().peekable(), u32::MAX)
}

/// Takes the symbols that start before `end`.
fn nest(
    file: &File,
    symbols: &mut std::iter::Peekable<std::vec::IntoIter<Symbol<'_>>>,
    end: u32,
) -> Vec<DocumentSymbol> {
    let mut level = Vec::new();
    while let Some(symbol) = symbols.next_if(|symbol| symbol.extent.start < end) {
        #[expect(deprecated, reason = "the protocol's type has a field that is no longer used")]
        level.push(DocumentSymbol {
            name: symbol.name.to_owned(),
            kind: symbol.kind,
            range: file.range(symbol.extent),
            selection_range: file.range(symbol.selection),
            children: Some(nest(file, symbols, symbol.extent.end)),
            detail: None,
            tags: None,
            deprecated: None,
        });
    }
    level
}

/// Those whose names have the query's letters in order, in any case, the shortest first.
pub fn search(snapshot: &Snapshot<'_>, query: &str) -> Vec<(String, SymbolKind, FileSpan)> {
    let matches = |symbol: &Symbol<'_>| {
        let mut letters = symbol.name.chars();
        symbol.kind != SymbolKind::MODULE
            && query.chars().all(|wanted| letters.any(|it| it.eq_ignore_ascii_case(&wanted)))
    };
    let mut found = Vec::new();
    for file in snapshot.sources() {
        let symbols = symbols(&file).into_iter().filter(matches);
        found.extend(
            symbols.map(|symbol| (symbol.name.to_owned(), symbol.kind, FileSpan::new(&file, symbol.selection))),
        );
    }
    found.sort_by_key(|(name, ..)| name.len());
    found.truncate(MATCH_LIMIT);
    found
}
