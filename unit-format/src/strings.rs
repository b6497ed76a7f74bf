//! Interning: each distinct string is kept once, and named by a dense index.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::view::span;

/// Distinct strings, end to end, in the order in which they were first seen.
#[derive(Default)]
pub struct Strings {
    pub(crate) joined: String,
    pub(crate) ends: Vec<u32>,
    table: HashTable<u32>,
}

impl Strings {
    /// With room for `count` short strings.
    pub fn with_capacity(count: usize) -> Self {
        let (joined, ends) = (String::with_capacity(count * 8), Vec::with_capacity(count));
        Self { joined, ends, table: HashTable::with_capacity(count) }
    }

    #[inline]
    pub fn intern(&mut self, string: &str) -> u32 {
        let Self { joined, ends, table } = self;
        let hash = |bytes: &[u8]| FxBuildHasher.hash_one(bytes);
        let stored = |&index: &u32| &joined.as_bytes()[span(ends, index as usize, |&end| end)];
        let bytes = string.as_bytes();
        if let Some(&index) = table.find(hash(bytes), |index| stored(index) == bytes) {
            return index;
        }
        let index = ends.len() as u32;
        table.insert_unique(hash(bytes), index, |index| hash(stored(index)));
        joined.push_str(string);
        ends.push(joined.len() as u32);
        index
    }

    #[inline]
    pub fn get(&self, index: u32) -> &str {
        &self.joined[span(&self.ends, index as usize, |&end| end)]
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }
}
