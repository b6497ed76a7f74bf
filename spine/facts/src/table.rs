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

fn hash(fact: Fact) -> u64 {
    FxBuildHasher.hash_one((fact.without_sites(), fact.sites))
}

impl FactTable {
    pub fn new() -> Self {
        let mut table = Self { facts: PrimaryMap::new(), index: HashTable::new() };
        assert!(table.intern(Fact::NONE) == FactId::NONE);
        table
    }

    #[inline]
    pub fn intern(&mut self, fact: Fact) -> FactId {
        let Self { facts, index } = self;
        let entry = index.entry(hash(fact), |&id| facts[id] == fact, |&id| hash(facts[id]));
        *entry.or_insert_with(|| facts.push(fact)).get()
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
