//! The lines whose runs `pit test --coverage` counts: those on which a statement starts, or the value of a declaration.

use pit_unit_format::Position;

use crate::tree::{Item, StatementKind, Tree};

/// For each such line in order, the first thing on it. The line has run as often as that has.
pub fn counted_places(tree: &Tree) -> Vec<Position> {
    let statements = tree.statements.iter().filter(|(_, statement)| !matches!(statement.kind, StatementKind::Block(_)));
    let values = tree.items.iter().filter_map(|(_, item)| match *item {
        Item::Var(_, value) | Item::Def(_, value) => Some(tree.exprs[value].position),
        Item::Default(..) | Item::Function(..) | Item::Statement(_) => None,
    });
    let mut places: Vec<_> = statements.map(|(_, statement)| statement.position).chain(values).collect();
    places.sort_unstable();
    places.dedup_by_key(|place| place.line);
    places
}
