//! What the text around a place in a match must look like.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::form::{ASCII_END, LANES, lane_of};
use crate::syntax::set::Set;
use crate::syntax::tree::{Count, Node, Side};

/// How many characters ahead, and behind, an outline describes.
const AHEAD: usize = 16;
const BEHIND: usize = 8;
/// More ways ahead than this are merged.
const WAYS: usize = 48;
/// How many times a node may be added to a way.
const BUDGET: usize = 4096;

/// A set of the bytes that stand for characters in a vector: for each high four bits, a bit for each low four.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bytes(pub [u16; LANES]);

impl Bytes {
    pub const NONE: Self = Self([0; LANES]);
    pub const ALL: Self = Self([u16::MAX; LANES]);

    fn of(set: &Set) -> Self {
        let mut bytes = Self::NONE;
        for range in set.ranges() {
            // Past ASCII, the bytes repeat.
            for point in range.start..range.end.min(range.start.max(ASCII_END) + ASCII_END) {
                bytes.0[usize::from(lane_of(point)) / LANES] |= 1 << (usize::from(lane_of(point)) % LANES);
            }
        }
        bytes
    }

    /// The byte, if there is just one.
    pub fn only(self) -> Option<u32> {
        let mut members = (0..256).filter(|byte| self.0[*byte as usize / LANES] >> (byte % LANES as u32) & 1 != 0);
        members.next().filter(|_| members.next().is_none())
    }

    pub fn or(self, other: Self) -> Self {
        Self(core::array::from_fn(|row| self.0[row] | other.0[row]))
    }
}

/// One way in which the text around a place can look.
pub(super) struct Outline {
    /// The nearest first, as far as the text has any.
    behind: Vec<Bytes>,
    /// A 0 stands for what is past the end of the text.
    ahead: Vec<Bytes>,
}

impl Outline {
    /// The distances from the place at which something is known.
    pub fn reach(&self) -> Range<i32> {
        -(self.behind.len() as i32)..self.ahead.len() as i32
    }

    pub fn at(&self, distance: i32) -> Bytes {
        let known = if distance < 0 { self.behind.get(!distance as usize) } else { self.ahead.get(distance as usize) };
        known.copied().unwrap_or(Bytes::ALL)
    }
}

/// In a match of the items, the text around the place before `items[at]` fits one of these.
pub(super) fn outlines(items: &[&Node], at: usize) -> Vec<Outline> {
    let behind = behind(items, at);
    ahead(&items[at..]).into_iter().map(|ahead| Outline { behind: behind.clone(), ahead }).collect()
}

fn behind(items: &[&Node], at: usize) -> Vec<Bytes> {
    let mut found = Vec::new();
    items[..at].iter().rev().all(|item| add_ending(item, &mut found));
    for item in items[at..].iter().take_while(|item| item.width().max == 0) {
        match item {
            _ if !found.is_empty() => break,
            Node::Peek { set, side: Side::Behind, is_negated } => {
                found.push(Bytes::of(&set.clone().complement_if(*is_negated)));
            }
            Node::Look { side: Side::Behind, is_negated: false, body } => _ = add_ending(body, &mut found),
            _ => {}
        }
    }
    found
}

/// Adds the last characters that a node takes, the last first, and tells whether those are all that it takes.
fn add_ending(node: &Node, found: &mut Vec<Bytes>) -> bool {
    match node {
        _ if found.len() == BEHIND => false,
        Node::Set(set) => {
            found.push(Bytes::of(set));
            true
        }
        Node::Sequence(_) | Node::Group { .. } => node.children().iter().rev().all(|child| add_ending(child, found)),
        Node::Repeat { count, body, .. } => {
            (0..count.min).take(BEHIND).all(|_| add_ending(body, found));
            false
        }
        Node::Peek { .. } | Node::Boundary { .. } | Node::Look { .. } => true,
        Node::Choice(_) | Node::Reference(_) => false,
    }
}

/// The ways in which a match of these items can start.
fn ahead(items: &[&Node]) -> Ways {
    let mut walk = Walk { closed: Vec::new(), budget: BUDGET };
    let mut open = items.iter().fold(vec![Vec::new()], |open, item| walk.extend(open, item));
    if let Some(Node::Peek { set, side: Side::Ahead, is_negated }) = items.last() {
        let next = Bytes::of(&if *is_negated { set.complement().or(&Set::only(0)) } else { set.clone() });
        open.iter_mut().for_each(|way| way.push(next));
    }
    walk.close(open);
    walk.closed
}

type Ways = Vec<Vec<Bytes>>;

/// A way is *open* while it describes all that has been taken. Closing one early is always sound.
struct Walk {
    closed: Ways,
    budget: usize,
}

impl Walk {
    /// Gives the ways that are still open after the node.
    fn extend(&mut self, mut open: Ways, node: &Node) -> Ways {
        if open.is_empty() || self.budget < open.len() {
            return self.close(open);
        }
        self.budget -= open.len();
        match node {
            Node::Set(set) => {
                let bytes = Bytes::of(set);
                open.iter_mut().for_each(|way| way.push(bytes));
                let (full, open) = open.into_iter().partition(|way| way.len() == AHEAD);
                self.close(full);
                open
            }
            Node::Sequence(_) | Node::Group { .. } => {
                node.children().iter().fold(open, |open, child| self.extend(open, child))
            }
            Node::Choice(branches) => {
                let mut after = Vec::new();
                for branch in branches {
                    if self.budget < open.len() {
                        self.close(open);
                        break;
                    }
                    gather(&mut after, self.extend(open.clone(), branch));
                }
                after
            }
            Node::Repeat { count, body, .. } => self.repeat(open, *count, body),
            Node::Peek { .. } | Node::Boundary { .. } | Node::Look { .. } => open,
            Node::Reference(_) => self.close(open),
        }
    }

    /// Follows a loop for a few iterations more than it must have.
    fn repeat(&mut self, mut open: Ways, count: Count, body: &Node) -> Ways {
        let followed = if count.max - count.min <= 2 { count.max } else { count.min + 1 }.min(AHEAD as u32);
        let mut after = Vec::new();
        for done in 0..followed {
            if done >= count.min {
                gather(&mut after, open.clone());
            }
            open = self.extend(open, body);
        }
        gather(&mut after, if followed == count.max { open } else { self.close(open) });
        after
    }

    /// Gives the ways that are left open, which are none.
    fn close(&mut self, open: Ways) -> Ways {
        gather(&mut self.closed, open);
        Vec::new()
    }
}

/// Adds ways to others. If they become too many, those of each length are made one.
fn gather(ways: &mut Ways, mut more: Ways) {
    ways.append(&mut more);
    if ways.len() > WAYS {
        for way in core::mem::take(ways) {
            match ways.iter_mut().find(|other| other.len() == way.len()) {
                Some(other) => other.iter_mut().zip(way).for_each(|(bytes, more)| *bytes = bytes.or(more)),
                None => ways.push(way),
            }
        }
    }
}
