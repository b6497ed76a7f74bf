//! Interned facts. A program has few that differ, so a column spends four bytes on each.

use std::hash::BuildHasher;
use std::ops::Index;

use cranelift_entity::PrimaryMap;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::fact::Fact;
use crate::ids::FactId;

pub(crate) struct FactTable {
    facts: PrimaryMap<FactId, Fact>,
    index: HashTable<FactId>,
}

#[inline]
fn hash(fact: Fact) -> u64 {
    // A bound's low bits are mostly zeros, and the hash mixes only upwards.
    let [head, low, high] = fact.words();
    FxBuildHasher.hash_one((head, low.swap_bytes(), high.swap_bytes()))
}

impl FactTable {
    pub fn with_capacity(capacity: usize) -> Self {
        let mut table = Self { facts: PrimaryMap::with_capacity(capacity), index: HashTable::with_capacity(capacity) };
        assert!(table.intern(Fact::NONE) == FactId::NONE);
        table
    }

    pub fn intern(&mut self, fact: Fact) -> FactId {
        self.index.find(hash(fact), |&id| self.facts[id] == fact).copied().unwrap_or_else(|| self.add(fact))
    }

    #[cold]
    fn add(&mut self, fact: Fact) -> FactId {
        let id = self.facts.push(fact);
        self.index.insert_unique(hash(fact), id, |&id| hash(self.facts[id]));
        id
    }

    /// Drops what only interning needs.
    pub fn freeze(&mut self) {
        self.index = HashTable::new();
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.facts.as_values_slice())
    }
}

impl Index<FactId> for FactTable {
    type Output = Fact;

    #[inline]
    fn index(&self, id: FactId) -> &Fact {
        &self.facts[id]
    }
}
