//! Dense ids. They last for one link.

use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContextId(u32);
entity_impl!(ContextId, "context");

/// A site, or a pool of sites.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(u32);
entity_impl!(SiteId, "site");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LayoutId(u32);
entity_impl!(LayoutId, "layout");

/// An interned set of sites and pools.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteSet(u32);
entity_impl!(SiteSet, "set");

impl SiteSet {
    pub(crate) const EMPTY: Self = Self(0);
}

/// An interned fact.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FactId(u32);
entity_impl!(FactId, "fact");

impl FactId {
    pub const NONE: Self = Self(0);
}

/// An operation, as one context runs it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Point {
    pub context: ContextId,
    pub pc: u32,
}
