//! Plans how to pass over the positions at which no match can start.

use alloc::vec;
use alloc::vec::Vec;

use super::buckets::{self, Estimate};
use super::landmarks::{self, Place};
use super::outline;
use crate::form::Instruction::{self, TakeFewest, TakeMost};
use crate::form::{Filter, NONE};
use crate::syntax::set::Set;
use crate::syntax::tree::{Node, Side};

/// The most branches that each get a landmark.
const ROUTES: usize = 8;
/// How many places in a route are considered as its first landmark, and how many as others.
const LANDMARK_TRIALS: usize = 16;
const OTHER_LANDMARKS: usize = 3;
/// A landmark must be this many times rarer than the start, to repay the walk back from it.
const LANDMARK_GAIN: f32 = 4.0;
/// Below this share of positions, failed attempts cost less than the filter itself.
const RARE_ENOUGH: f32 = 0.001;

pub(super) struct Starts {
    pub is_anchored: bool,
    pub farthest_from_end: u32,
    pub filter: Filter,
    /// The ways to search: the one that is likely to be best, and then those that a long search should try too.
    pub landmarks: Vec<Option<Place>>,
}

pub(super) fn plan(root: &Node, program: &[Instruction]) -> Starts {
    let mut items = Vec::new();
    flatten(root, &mut items);
    let (is_anchored, width) = (touches(root, Side::Behind), root.width());
    let start =
        if is_anchored { Estimate::PASS_ALL } else { buckets::filter(&outline::outlines(&items, 0), width.min) };
    // With one start, a landmark can spare only the backtracking.
    let open_runs = program.iter().filter(|run| matches!(run, TakeMost { .. } | TakeFewest { .. })).count();
    let wants_landmark = if is_anchored { open_runs > 1 } else { start.rate > RARE_ENOUGH };

    let routes = wants_landmark.then(|| routes(items.clone())).into_iter().flatten();
    let likeliest = routes.map(|route| rarest_place(&route, is_anchored)).reduce(Place::or);
    let mut landmarks = vec![likeliest.filter(|place| place.is_inside() && place.rate() * LANDMARK_GAIN < start.rate)];
    if !is_anchored {
        for at in landmarks::indexes(&items).rev().take(OTHER_LANDMARKS) {
            let place = Place::new(&items, at);
            if place.is_inside()
                && place.rate() < RARE_ENOUGH
                && !landmarks.iter().flatten().any(|it| it.is_like(&place))
            {
                landmarks.push(Some(place));
            }
        }
    }
    let farthest_from_end = if touches(root, Side::Ahead) { width.max } else { NONE };
    Starts { is_anchored, farthest_from_end, filter: start.filter, landmarks }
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
fn rarest_place(items: &[&Node], prefers_late: bool) -> Place {
    let mut indexes: Vec<usize> = landmarks::indexes(items).take(LANDMARK_TRIALS).collect();
    if prefers_late {
        indexes.reverse();
    }
    let mut rarest = Place::new(items, indexes[0]);
    for &at in &indexes[1..] {
        if rarest.rate() < RARE_ENOUGH / LANDMARK_GAIN {
            break;
        }
        let place = Place::new(items, at);
        if place.rate() < rarest.rate() {
            rarest = place;
        }
    }
    rarest
}

/// Whether every match reaches the end of the text that is on this side.
fn touches(node: &Node, end: Side) -> bool {
    match node {
        Node::Peek { set, side, is_negated: true } => *side == end && *set == Set::all(),
        Node::Sequence(items) => items.iter().any(|item| touches(item, end)),
        Node::Choice(branches) => branches.iter().all(|branch| touches(branch, end)),
        Node::Group { body, .. } => touches(body, end),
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
