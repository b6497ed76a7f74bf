//! Plans how to pass over the positions at which no match can start.

use alloc::vec;
use alloc::vec::Vec;

use super::buckets::{self, Estimate};
use super::follow::either;
use super::outline::{self, Outline};
use crate::form::Filter;
use crate::form::Instruction::{self, TakeFewest, TakeMost};
use crate::syntax::set::Set;
use crate::syntax::tree::{Count, Node, Side};

/// The most branches that each get a landmark.
const ROUTES: usize = 8;
/// How many places in a route are considered as landmarks.
const LANDMARK_TRIALS: usize = 16;
/// A landmark must be this many times rarer than the start, to repay the walk back from it.
const LANDMARK_GAIN: f32 = 4.0;
/// Below this share of positions, failed attempts cost less than the filter itself.
const RARE_ENOUGH: f32 = 0.001;

pub(super) struct Starts {
    pub is_anchored: bool,
    pub filter: Filter,
    pub landmark: Option<(Filter, Candidate)>,
}

/// A place that every match passes, or one for each of its routes.
pub(super) struct Candidate {
    outlines: Vec<Outline>,
    /// What a match can have before it, and how many of those.
    pub before: Set,
    pub distance: Count,
    pub fewest_after: u32,
}

pub(super) fn plan(root: &Node, program: &[Instruction]) -> Starts {
    let mut items = Vec::new();
    flatten(root, &mut items);
    let is_anchored = is_anchored(root);
    let start = if is_anchored { Estimate::PASS_ALL } else { buckets::filter(&outline::outlines(&items, 0)) };
    // With one start, a landmark can spare only the backtracking.
    let open_runs = program.iter().filter(|run| matches!(run, TakeMost { .. } | TakeFewest { .. })).count();
    let wants_landmark = if is_anchored { open_runs > 1 } else { start.rate > RARE_ENOUGH };

    let places =
        wants_landmark.then(|| routes(items)).into_iter().flatten().map(|route| rarest_place(&route, is_anchored));
    let landmark = places.reduce(Candidate::or).filter(|place| place.distance.max > 0).and_then(|place| {
        let Estimate { filter, rate } = buckets::filter(&place.outlines);
        (rate * LANDMARK_GAIN < start.rate).then_some((filter, place))
    });
    Starts { is_anchored, filter: start.filter, landmark }
}

/// If the items start with a few branches, a copy of them for each, so that each can have a landmark of its own.
fn routes(items: Vec<&Node>) -> Vec<Vec<&Node>> {
    let at = items.iter().take_while(|item| item.width().max == 0).count();
    let Some(Node::Choice(branches)) = items.get(at).filter(|item| item.children().len() <= ROUTES) else {
        return vec![items];
    };
    let through = |branch| {
        let mut route = items[..at].to_vec();
        flatten(branch, &mut route);
        route.extend(&items[at + 1..]);
        route
    };
    branches.iter().map(through).collect()
}

/// An anchored regex is best served by a late place, since it backtracks most when it fails late.
fn rarest_place(items: &[&Node], prefers_late: bool) -> Candidate {
    // An outline already reaches past items of a fixed width.
    let follows_variable = |&at: &usize| at == 0 || items[at - 1].width().min != items[at - 1].width().max;
    let (mut rarest, mut to_beat) = ((0, Vec::new()), f32::INFINITY);
    let mut places: Vec<usize> = (0..items.len().max(1)).filter(follows_variable).take(LANDMARK_TRIALS).collect();
    if prefers_late {
        places.reverse();
    }
    for at in places {
        let outlines = outline::outlines(items, at);
        let rate = buckets::filter(&outlines).rate;
        if rate < to_beat {
            (rarest, to_beat) = ((at, outlines), rate);
        }
        if rate < RARE_ENOUGH / LANDMARK_GAIN {
            break;
        }
    }
    let (at, outlines) = rarest;
    let width = |items: &[&Node]| items.iter().map(|item| item.width()).fold(Count::ZERO, Count::plus);
    let before = items[..at].iter().fold(Set::none(), |all, item| either(&all, &taken(item)));
    Candidate { outlines, before, distance: width(&items[..at]), fewest_after: width(&items[at..]).min }
}

impl Candidate {
    fn or(mut self, mut other: Self) -> Self {
        self.outlines.append(&mut other.outlines);
        Self {
            outlines: self.outlines,
            before: either(&self.before, &other.before),
            distance: self.distance.or(other.distance),
            fewest_after: self.fewest_after.min(other.fewest_after),
        }
    }
}

fn is_anchored(node: &Node) -> bool {
    match node {
        Node::Peek { set, side: Side::Behind, is_negated: true } => *set == Set::all(),
        Node::Sequence(items) => items.iter().any(is_anchored),
        Node::Choice(branches) => branches.iter().all(is_anchored),
        Node::Group { body, .. } => is_anchored(body),
        _ => false,
    }
}

/// Lists what every match passes through, in order.
fn flatten<'a>(node: &'a Node, items: &mut Vec<&'a Node>) {
    match node {
        Node::Sequence(_) | Node::Group { .. } => node.children().iter().for_each(|child| flatten(child, items)),
        _ => items.push(node),
    }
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
