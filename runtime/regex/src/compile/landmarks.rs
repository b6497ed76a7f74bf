//! Describes a place inside every match: how to find it, and how to get back from it to the start.

use alloc::vec;
use alloc::vec::Vec;

use super::buckets::{self, Estimate};
use super::follow::either;
use super::outline::{self, Outline};
use super::tables::Tables;
use crate::form::{Landmark, Plain};
use crate::syntax::set::Set;
use crate::syntax::tree::{Count, Node};

/// The most stretches on the way back. The last takes in all the items that are left.
const STRETCHES: usize = 6;

/// A place that every match passes, or one for each of its routes.
pub(super) struct Place {
    outlines: Vec<Outline>,
    estimate: Estimate,
    /// All that a match can have before it, and how many of those.
    before: Set,
    distance: Count,
    /// The same in more detail, the nearest first.
    approach: Vec<Stretch>,
}

/// Going backward: a fixed count of characters, and then up to `most` members of a set.
struct Stretch {
    fixed: u32,
    set: Set,
    most: u32,
}

/// The places that are worth considering. An outline already reaches past items of a fixed width.
pub(super) fn indexes(items: &[&Node]) -> impl DoubleEndedIterator<Item = usize> {
    (0..items.len().max(1)).filter(|&at| at == 0 || !is_fixed(items[at - 1]))
}

impl Place {
    /// The one just before `items[at]`.
    pub fn new(items: &[&Node], at: usize) -> Self {
        let (mut approach, mut rest) = (Vec::new(), &items[..at]);
        while !rest.is_empty() {
            let fixed;
            (rest, fixed) = rest.split_at(rest.iter().rposition(|item| !is_fixed(item)).map_or(0, |last| last + 1));
            let varying;
            (rest, varying) =
                rest.split_at(if approach.len() + 1 < STRETCHES { rest.len().saturating_sub(1) } else { 0 });
            approach.push(Stretch { fixed: width(fixed).max, set: taken_by(varying), most: width(varying).max });
        }
        let outlines = outline::outlines(items, at);
        let estimate = buckets::filter(&outlines, width(&items[at..]).min);
        Self { outlines, estimate, before: taken_by(&items[..at]), distance: width(&items[..at]), approach }
    }

    pub fn or(mut self, mut other: Self) -> Self {
        self.outlines.append(&mut other.outlines);
        let fewest_after = self.estimate.filter.fewest_after.min(other.estimate.filter.fewest_after);
        let (before, distance) = (either(&self.before, &other.before), self.distance.or(other.distance));
        let approach = vec![Stretch { fixed: 0, set: before.clone(), most: distance.max }];
        let estimate = buckets::filter(&self.outlines, fewest_after);
        Self { outlines: self.outlines, estimate, before, distance, approach }
    }

    /// The share of a typical text's positions that look like it.
    pub fn rate(&self) -> f32 {
        self.estimate.rate
    }

    pub fn is_inside(&self) -> bool {
        self.distance.max > 0
    }

    /// Whether a search for one is likely to go as a search for the other does.
    pub fn is_like(&self, other: &Self) -> bool {
        self.distance == other.distance && self.rate() == other.rate()
    }

    /// Gives the offset of its [`Landmark`].
    pub fn add(&self, tables: &mut Tables) -> u32 {
        let words = |stretch: &Stretch| [stretch.fixed, tables.set(&stretch.set), stretch.most];
        let approach: Vec<_> = self.approach.iter().map(words).collect();
        let approach = tables.list(approach.as_flattened());
        tables.add(Landmark { filter: self.estimate.filter, nearest: self.distance.min, approach }.words())
    }
}

fn is_fixed(item: &Node) -> bool {
    let Count { min, max } = item.width();
    min == max
}

fn width(items: &[&Node]) -> Count {
    items.iter().map(|item| item.width()).fold(Count::ZERO, Count::plus)
}

fn taken_by(items: &[&Node]) -> Set {
    items.iter().fold(Set::none(), |all, item| either(&all, &taken(item)))
}

/// Every character that a node can take.
fn taken(node: &Node) -> Set {
    match node {
        Node::Set(set) => set.clone(),
        Node::Reference(_) => Set::all(),
        Node::Look { .. } => Set::none(),
        _ => node.children().iter().fold(Set::none(), |all, child| either(&all, &taken(child))),
    }
}
