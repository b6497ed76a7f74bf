//! Why the analysis gave up on something, for reports. Nothing here shapes an image.

use cranelift_entity::EntityRef;
use pit_spine::FunctionId;
use rustc_hash::FxHashMap;

use crate::ids::{ContextId, Point, SiteId};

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

pub(crate) struct Reasons {
    /// The operation that is to blame for whatever escapes now.
    pub blame: Point,
    pub escapes: FxHashMap<SiteId, Point>,
    pub refusals: FxHashMap<(ContextId, FunctionId), Refusal>,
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

    pub fn bytes(&self) -> usize {
        self.escapes.capacity() * size_of::<(SiteId, Point)>()
            + self.refusals.capacity() * size_of::<((ContextId, FunctionId), Refusal)>()
    }
}
