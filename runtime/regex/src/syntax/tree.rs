//! A parsed regex. Its flags have been applied: a set holds every case that it matches, and an anchor is a `Peek`.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;
use core::slice;

use super::set::Set;
use crate::form::NONE;

pub(crate) struct Tree {
    pub root: Node,
    /// Of each group from the first, and empty for one that has no name.
    pub names: Vec<String>,
    /// The group that each back-reference names.
    pub references: Vec<u32>,
    /// Whether any of those comes before its group.
    pub refers_forward: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Ahead,
    Behind,
}

/// From `min` to `max`, which may be [`NONE`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Count {
    pub min: u32,
    pub max: u32,
}

#[derive(Clone)]
pub(crate) enum Node {
    Set(Set),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Group {
        index: u32,
        body: Box<Node>,
    },
    Repeat {
        count: Count,
        is_lazy: bool,
        body: Box<Node>,
    },
    /// A look-around at one character.
    Peek {
        set: Set,
        side: Side,
        is_negated: bool,
    },
    Boundary {
        word: Set,
        is_negated: bool,
    },
    Look {
        side: Side,
        is_negated: bool,
        body: Box<Node>,
    },
    /// An index into [`Tree::references`].
    Reference(usize),
}

impl Count {
    pub const ZERO: Self = Self::exactly(0);
    pub const ANY: Self = Self { min: 0, max: NONE };

    pub const fn exactly(count: u32) -> Self {
        Self { min: count, max: count }
    }

    pub fn or(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { min: self.min.saturating_add(other.min), max: self.max.saturating_add(other.max) }
    }
}

impl Node {
    pub fn empty() -> Self {
        Self::Sequence(Vec::new())
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Sequence(children) | Self::Choice(children) => children,
            Self::Group { body, .. } | Self::Repeat { body, .. } | Self::Look { body, .. } => slice::from_ref(body),
            Self::Set(_) | Self::Peek { .. } | Self::Boundary { .. } | Self::Reference(_) => &[],
        }
    }

    /// How many nodes there are, with this one.
    pub fn size(&self) -> usize {
        1 + self.children().iter().map(Self::size).sum::<usize>()
    }

    /// The indexes of the groups inside, if there are any.
    pub fn groups(&self) -> Option<Range<u32>> {
        let own = if let Self::Group { index, .. } = *self { Some(index..index + 1) } else { None };
        let all = own.into_iter().chain(self.children().iter().filter_map(Self::groups));
        all.reduce(|all, more| all.start.min(more.start)..all.end.max(more.end))
    }

    /// How many characters it can take.
    pub fn width(&self) -> Count {
        match self {
            Self::Set(_) => Count::exactly(1),
            Self::Sequence(items) => items.iter().map(Self::width).fold(Count::ZERO, Count::plus),
            Self::Choice(branches) => branches.iter().map(Self::width).fold(Count { min: NONE, max: 0 }, Count::or),
            Self::Group { body, .. } => body.width(),
            Self::Repeat { count, body, .. } => {
                let each = body.width();
                Count { min: each.min.saturating_mul(count.min), max: each.max.saturating_mul(count.max) }
            }
            Self::Peek { .. } | Self::Boundary { .. } | Self::Look { .. } => Count::ZERO,
            Self::Reference(_) => Count::ANY,
        }
    }
}
