//! Which module variables an actor has to store, and where.

use cranelift_entity::{EntityRef, SecondaryMap};
use pit_spine::{Spine, VariableId};

use crate::Facts;

/// The words below an actor.
#[derive(Default)]
pub struct Variables {
    words: SecondaryMap<VariableId, Option<u32>>,
    pub count: u32,
}

impl Variables {
    /// Unless it `keeps_all`, it leaves out those whose every read gives a constant. Most are functions, so adding one
    /// moves no other variable, and so changes no other code.
    pub(crate) fn plan(spine: &Spine<'_>, facts: &Facts, keeps_all: bool) -> Self {
        let is_needed = |index| {
            let reads = facts.heap.reads_of(VariableId::new(index));
            !reads.is_none() && !facts.is_constant(reads)
        };
        let mut is_stored: Vec<bool> =
            (0..spine.variable_count() as usize).map(|index| keeps_all || is_needed(index)).collect();
        spine.modules().for_each(|module| is_stored[spine.result_variable(module).index()] = true);
        let mut variables = Self::default();
        for (index, _) in is_stored.into_iter().enumerate().filter(|&(_, is_stored)| is_stored) {
            variables.words[VariableId::new(index)] = Some(variables.count);
            variables.count += 1;
        }
        variables
    }

    pub fn word(&self, variable: VariableId) -> Option<u32> {
        self.words[variable]
    }
}
