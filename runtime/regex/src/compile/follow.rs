//! What the next character must be for the rest of a match to succeed. The end of the text is never ruled out.

use crate::syntax::set::Set;
use crate::syntax::tree::{Node, Side};

/// A new set with more bounds than this is widened, so that time and memory stay linear in the regex.
const BOUNDS: usize = 128;

/// What is known of the rest of a match.
#[derive(Clone)]
pub(super) struct Follow {
    /// It fails at any other character.
    pub next: Set,
    pub cannot_fail: bool,
}

impl Follow {
    /// The end of the regex, or of a look-around.
    pub fn end() -> Self {
        Self { next: Set::all(), cannot_fail: true }
    }

    /// What is known from just before the node that this follows.
    pub fn before(&self, node: &Node) -> Self {
        Self { next: first(node, &self.next), cannot_fail: self.cannot_fail && cannot_fail(node) }
    }
}

pub(super) fn either(left: &Set, right: &Set) -> Set {
    left.or(right).widened(BOUNDS)
}

/// The characters at which a node can succeed, if it must be followed by one of `next`.
pub(super) fn first(node: &Node, next: &Set) -> Set {
    match node {
        Node::Set(set) => set.clone(),
        Node::Sequence(items) => {
            let relevant = items.iter().position(|item| matches!(item, Node::Set(_))).map_or(items.len(), |at| at + 1);
            items[..relevant].iter().rev().fold(next.clone(), |next, item| first(item, &next))
        }
        Node::Choice(branches) => branches.iter().fold(Set::none(), |all, branch| either(&all, &first(branch, next))),
        Node::Repeat { count, body, .. } if count.min == 0 => either(&first(body, next), next),
        Node::Group { body, .. } | Node::Repeat { body, .. } => first(body, next),
        Node::Peek { set, side: Side::Ahead, is_negated: false } => next.and(set).widened(BOUNDS),
        Node::Peek { set, side: Side::Ahead, is_negated: true } => next.without(set).widened(BOUNDS),
        Node::Look { side: Side::Ahead, is_negated: false, body } => {
            next.and(&first(body, &Set::all())).widened(BOUNDS)
        }
        Node::Peek { .. } | Node::Boundary { .. } | Node::Look { .. } => next.clone(),
        Node::Reference(_) => Set::all(),
    }
}

fn cannot_fail(node: &Node) -> bool {
    match node {
        Node::Sequence(items) => items.iter().all(cannot_fail),
        Node::Choice(branches) => branches.iter().any(cannot_fail),
        Node::Group { body, .. } => cannot_fail(body),
        Node::Repeat { count, body, .. } => count.min == 0 || cannot_fail(body),
        Node::Set(_) | Node::Peek { .. } | Node::Boundary { .. } | Node::Look { .. } | Node::Reference(_) => false,
    }
}
