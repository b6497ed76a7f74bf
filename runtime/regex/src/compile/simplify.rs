//! Rewrites a tree into one that finds the same matches with fewer choices.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::follow::first;
use crate::syntax::set::Set;
use crate::syntax::tree::{Count, Node, Side};

/// The most nodes that a loop of a fixed count may become.
const UNROLLED_SIZE: usize = 32;
/// Sharing the starts of branches deepens the tree, so it stops at this depth.
const SHARING_DEPTH: u32 = 32;
/// How many earlier branches one is compared with.
const SHARING_REACH: usize = 64;

pub(super) fn simplify(root: Node) -> Node {
    rewrite(root, Side::Ahead, 0)
}

/// `side` is the way in which the node is matched: a look-behind runs from its end to its start.
fn rewrite(node: Node, side: Side, depth: u32) -> Node {
    let inner = |node| rewrite(node, side, depth + 1);
    match node {
        Node::Sequence(items) => sequence(items.into_iter().map(inner).collect()),
        Node::Choice(branches) => choice(branches.into_iter().map(inner).collect(), side, depth),
        Node::Group { index, body } => Node::Group { index, body: Box::new(inner(*body)) },
        Node::Repeat { count, is_lazy, body } => repeat(count, is_lazy, inner(*body), side),
        Node::Look { side, is_negated, body } => match rewrite(*body, side, depth + 1) {
            Node::Set(set) => Node::Peek { set, side, is_negated },
            body => Node::Look { side, is_negated, body: Box::new(body) },
        },
        Node::Set(_) | Node::Peek { .. } | Node::Boundary { .. } | Node::Reference(_) => node,
    }
}

fn items_of(node: Node) -> Vec<Node> {
    if let Node::Sequence(items) = node { items } else { vec![node] }
}

/// Flattens the items. Beside a word character, `\b` has only the other side to look at.
fn sequence(nested: Vec<Node>) -> Node {
    let mut items = Vec::with_capacity(nested.len());
    nested.into_iter().for_each(|item| items.append(&mut items_of(item)));
    for index in 0..items.len() {
        let Node::Boundary { word, is_negated } = &items[index] else { continue };
        let side = if items[..index].last().is_some_and(|item| has_edge_within(item, Side::Ahead, word)) {
            Side::Ahead
        } else if items.get(index + 1).is_some_and(|item| has_edge_within(item, Side::Behind, word)) {
            Side::Behind
        } else {
            continue;
        };
        items[index] = Node::Peek { set: word.clone(), side, is_negated: !is_negated };
    }
    if items.len() == 1 { items.remove(0) } else { Node::Sequence(items) }
}

/// Whether the node always takes something, and what it takes farthest to that side is in the set.
fn has_edge_within(node: &Node, side: Side, set: &Set) -> bool {
    let is_so = |node| has_edge_within(node, side, set);
    match node {
        Node::Set(taken) => taken.is_within(set),
        Node::Sequence(items) => if side == Side::Ahead { items.last() } else { items.first() }.is_some_and(is_so),
        Node::Choice(branches) => branches.iter().all(is_so),
        Node::Group { body, .. } => is_so(body),
        Node::Repeat { count, body, .. } => count.min > 0 && is_so(body),
        Node::Peek { .. } | Node::Boundary { .. } | Node::Look { .. } | Node::Reference(_) => false,
    }
}

/// Joins neighbours that each take one character: `a|b|cd` is `[ab]|cd`.
fn choice(mut branches: Vec<Node>, side: Side, depth: u32) -> Node {
    if branches.len() > 1 && side == Side::Ahead && depth < SHARING_DEPTH {
        branches = share_starts(branches, depth);
    }
    let (mut joined, mut ranges) = (Vec::new(), Vec::new());
    let mut branches = branches.into_iter().peekable();
    while let Some(branch) = branches.next() {
        let Node::Set(set) = branch else {
            joined.push(branch);
            continue;
        };
        ranges.extend(set.ranges());
        if !matches!(branches.peek(), Some(Node::Set(_))) {
            joined.push(Node::Set(Set::from_ranges(core::mem::take(&mut ranges))));
        }
    }
    if joined.len() == 1 { joined.remove(0) } else { Node::Choice(joined) }
}

/// `post|get|put` is `p(?:ost|ut)|get`. A branch may move ahead of those that can never match where it does.
fn share_starts(branches: Vec<Node>, depth: u32) -> Vec<Node> {
    let mut families: Vec<(Option<Set>, Vec<Node>)> = Vec::new();
    for branch in branches {
        let mut items = items_of(branch);
        let Some(Node::Set(start)) = items.first().cloned() else {
            families.push((None, vec![Node::Sequence(items)]));
            continue;
        };
        items.remove(0);
        let mut recent = families.iter_mut().rev().take(SHARING_REACH);
        match recent.find(|(other, _)| other.as_ref().is_none_or(|other| other.meets(&start))) {
            Some((Some(other), rests)) if *other == start => rests.push(sequence(items)),
            _ => families.push((Some(start), vec![sequence(items)])),
        }
    }
    let join = |(start, rests): (Option<Set>, _)| {
        sequence(start.map(Node::Set).into_iter().chain([choice(rests, Side::Ahead, depth + 1)]).collect())
    };
    families.into_iter().map(join).collect()
}

fn repeat(count: Count, is_lazy: bool, body: Node, side: Side) -> Node {
    // An iteration that takes nothing does what the last did, and fails if it may be left out.
    let count = if body.width().max == 0 { Count::exactly(count.min.min(1)) } else { count };
    let is_plain = body.groups().is_none();
    if count.max == 0 {
        Node::empty()
    } else if count == Count::exactly(1) {
        body
    } else if count.min == count.max && is_plain && body.size().saturating_mul(count.min as usize) <= UNROLLED_SIZE {
        sequence(vec![body; count.min as usize])
    } else if count == Count::ANY && !is_lazy && is_plain && side == Side::Ahead {
        star(body)
    } else {
        Node::Repeat { count, is_lazy, body: Box::new(body) }
    }
}

/// `(?:[^"\\]|\\.)*` is `[^"\\]*(?:\\.[^"\\]*)*`, which takes the common characters a vector at a time.
fn star(body: Node) -> Node {
    let any = |body| Node::Repeat { count: Count::ANY, is_lazy: false, body: Box::new(body) };
    if let Node::Choice(branches) = &body
        && let [Node::Set(common), rare] | [rare, Node::Set(common)] = &branches[..]
        && rare.width().min > 0
        && !first(rare, &Set::all()).meets(common)
    {
        let run = any(Node::Set(common.clone()));
        return sequence(vec![run.clone(), any(sequence(vec![rare.clone(), run]))]);
    }
    any(body)
}
