//! The tables of a form. Each method gives the offset of what it adds.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use crate::form::{ASCII_END, AsciiSet, Header, LANES, Plain};
use crate::syntax::set::Set;

pub(super) struct Tables {
    words: Vec<u32>,
    sets: BTreeMap<Set, u32>,
}

impl Tables {
    pub fn new() -> Self {
        Self { words: vec![0; size_of::<Header>() / 4], sets: BTreeMap::new() }
    }

    /// The words, which start with room for the header.
    pub fn finish(self) -> Vec<u32> {
        self.words
    }

    pub fn add(&mut self, words: &[u32]) -> u32 {
        self.words.extend_from_slice(words);
        (self.words.len() - words.len()) as u32
    }

    pub fn list(&mut self, words: &[u32]) -> u32 {
        let offset = self.add(&[words.len() as u32]);
        self.add(words);
        offset
    }

    pub fn set(&mut self, set: &Set) -> u32 {
        if let Some(&offset) = self.sets.get(set) {
            return offset;
        }
        let mut columns = [0; LANES];
        for point in set.ranges().flatten().take_while(|&point| point < ASCII_END) {
            columns[point as usize % LANES] |= 1 << (point as usize / LANES);
        }
        let offset = self.add(AsciiSet { columns }.words());
        let ascii_ranges = set.bounds().partition_point(|&bound| bound <= ASCII_END) / 2;
        self.list(&set.bounds()[2 * ascii_ranges..]);
        self.sets.insert(set.clone(), offset);
        offset
    }
}
