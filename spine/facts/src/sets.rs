//! Small interned sets of sites.

use std::hash::BuildHasher;

use cranelift_entity::PrimaryMap;
use hashbrown::HashTable;
use pit_abi::Kinds;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::ids::{SiteId, SiteSet};

pub(crate) type Members = SmallVec<[SiteId; 4]>;

#[derive(Clone, Copy)]
struct Row {
    start: u32,
    count: u16,
    kinds: Kinds,
}

pub(crate) struct SiteSets {
    rows: PrimaryMap<SiteSet, Row>,
    /// Each set's members, in order.
    members: Vec<SiteId>,
    index: HashTable<SiteSet>,
}

impl Row {
    #[inline]
    fn of(self, members: &[SiteId]) -> &[SiteId] {
        &members[self.start as usize..][..self.count.into()]
    }
}

impl SiteSets {
    pub fn new() -> Self {
        let rows = PrimaryMap::from_iter([Row { start: 0, count: 0, kinds: Kinds::NONE }]);
        Self { rows, members: Vec::new(), index: HashTable::new() }
    }

    #[inline]
    pub fn members(&self, set: SiteSet) -> &[SiteId] {
        self.rows[set].of(&self.members)
    }

    #[inline]
    pub fn kinds(&self, set: SiteSet) -> Kinds {
        self.rows[set].kinds
    }

    /// A set that the caller knows to be new. Most sets hold one site, which keeps its own, so they stay out of the index.
    pub fn add(&mut self, members: &[SiteId], kinds: Kinds) -> SiteSet {
        let start = self.members.len() as u32;
        self.members.extend(members);
        self.rows.push(Row { start, count: members.len() as u16, kinds })
    }

    /// The set of two or more members, which are in order.
    pub fn intern(&mut self, members: &[SiteId], kinds: Kinds) -> SiteSet {
        let hash = FxBuildHasher.hash_one(members);
        self.index.find(hash, |&set| self.members(set) == members).copied().unwrap_or_else(|| {
            let set = self.add(members, kinds);
            self.index.insert_unique(hash, set, |&set| FxBuildHasher.hash_one(self.rows[set].of(&self.members)));
            set
        })
    }

    /// Drops what only interning needs.
    pub fn freeze(&mut self) {
        self.index = HashTable::new();
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.rows.as_values_slice()) + size_of_val(self.members.as_slice())
    }
}
