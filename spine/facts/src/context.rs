//! One way in which a function runs.

use cranelift_entity::{EntityRef, entity_impl};
use pit_spine::{FunctionId, Origin};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::fact::Fact;
use crate::heap::PlaceId;
use crate::sites::SiteId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContextId(u32);
entity_impl!(ContextId, "context");

/// Who calls a context, which decides how it is compiled.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// Any caller may, by the generic convention.
    Entry,
    /// The exact calls whose arguments are of certain kinds, by a convention of its own.
    Clone,
    /// One call in this context, where it is inlined.
    Inlined(ContextId),
    /// The `attempt` in this context.
    Guarded(ContextId),
}

pub struct Context {
    pub function: FunctionId,
    /// The closures that it runs as.
    pub closure: SiteId,
    pub role: Role,
    pub parameters: SmallVec<[Fact; 4]>,
    /// What each operation gives, by pc. Only the operations that a walk with a [`Scope`](crate::Scope) reaches count.
    pub values: Vec<Fact>,
    pub(crate) result: PlaceId,
    /// For each operation, the context that it calls or the site that it allocates at.
    pub(crate) links: Vec<u32>,
    /// For each call that tests for its few targets, their contexts.
    pub(crate) cases: FxHashMap<u32, SmallVec<[ContextId; 4]>>,
    /// The context whose machine code holds this one's.
    pub(crate) host: ContextId,
    /// If it is inlined, the pc of the call.
    pub(crate) call: u32,
    /// How many operations are inlined in a host.
    pub(crate) inlined_size: u32,
    /// How many inlined calls lie between it and its host.
    pub(crate) inline_depth: u32,
    /// How many loops of its host are around it.
    pub(crate) loop_depth: u32,
    /// For an inlined built-in function, the program's own call that led to it.
    pub(crate) outside_caller: Option<Origin>,
    /// A hash of the calls that lead to it from its host.
    pub(crate) salt: u32,
    /// Whether its code outside loops is not worth its size: it runs once in an actor, or is part of a huge function.
    pub is_cold: bool,
    pub(crate) walks: u32,
    pub(crate) is_running: bool,
    pub(crate) is_stale: bool,
}

pub(crate) const NO_LINK: u32 = u32::MAX;

impl Context {
    /// The one context that the operation calls, if it is exact.
    pub fn callee(&self, pc: u32) -> Option<ContextId> {
        linked(self.links[pc as usize])
    }

    /// The contexts that the operation chooses among by testing its callee, if it does.
    pub fn cases(&self, pc: u32) -> &[ContextId] {
        self.cases.get(&pc).map_or(&[], |cases| cases)
    }

    /// The site of what the operation makes.
    pub fn site(&self, pc: u32) -> SiteId {
        linked(self.links[pc as usize]).expect("the analysis gives a site to each allocation that it reaches")
    }
}

pub(crate) fn linked<Id: EntityRef>(link: u32) -> Option<Id> {
    (link != NO_LINK).then(|| Id::new(link as usize))
}
