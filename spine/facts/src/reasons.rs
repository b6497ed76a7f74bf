//! Why the analysis gave up on something, for reports. Nothing here shapes an image.

use cranelift_entity::{EntityRef, SecondaryMap};
use pit_spine::FunctionId;
use rustc_hash::FxHashMap;

use crate::{ContextId, Facts, SiteId};

/// An operation, as one context runs it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Point {
    pub context: ContextId,
    pub pc: u32,
}

/// Why an exact call was not inlined.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Refusal {
    /// The callee has `size` operations, and a call in such a place may copy `limit`.
    TooLarge {
        size: u32,
        limit: u32,
    },
    /// The caller has already taken in as much as it may.
    CallerIsFull,
    HasTailCall,
    Recursive,
}

impl Refusal {
    pub(crate) fn of(size: u32, limit: u32, fits: bool, has_tail_call: bool) -> Self {
        match () {
            () if size > limit => Self::TooLarge { size, limit },
            () if !fits => Self::CallerIsFull,
            () if has_tail_call => Self::HasTailCall,
            () => Self::Recursive,
        }
    }
}

pub(crate) struct Reasons {
    /// The operation that is to blame for whatever escapes now.
    pub blame: Point,
    escapes: FxHashMap<SiteId, Point>,
    refusals: SecondaryMap<ContextId, Vec<(FunctionId, Refusal)>>,
}

impl Reasons {
    pub fn new() -> Self {
        let (escapes, refusals) = Default::default();
        Self { blame: Point { context: ContextId::new(0), pc: 0 }, escapes, refusals }
    }

    pub fn note_escape(&mut self, site: SiteId) {
        self.escapes.entry(site).or_insert(self.blame);
    }

    /// What an object holds escapes for the same reason as the object.
    pub fn blame_holder(&mut self, site: SiteId) {
        self.blame = self.escapes.get(&site).copied().unwrap_or(self.blame);
    }

    pub fn refuse(&mut self, caller: ContextId, callee: FunctionId, refusal: Refusal) {
        self.refusals[caller].push((callee, refusal));
    }
}

impl Facts {
    /// The operation at which the analysis lost track of a site's objects, or of an object that holds them.
    pub fn escape(&self, site: SiteId) -> Option<Point> {
        self.heap.reasons.escapes.get(&site).copied()
    }

    pub fn refusal(&self, caller: ContextId, callee: FunctionId) -> Option<Refusal> {
        self.heap.reasons.refusals[caller].iter().rfind(|&&(refused, _)| refused == callee).map(|&(_, refusal)| refusal)
    }

    /// The operations that lead to a point through inlined calls, from the point itself out to its host.
    pub fn inlined_at(&self, point: Point) -> impl Iterator<Item = Point> + Clone {
        std::iter::successors(Some(point), |inner| {
            let crate::Role::Inlined(context) = self.contexts[inner.context].role else { return None };
            Some(Point { context, pc: self.contexts[inner.context].call })
        })
    }
}
