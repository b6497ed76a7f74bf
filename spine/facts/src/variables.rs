//! Which module variables an actor has to store, and where.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use pit_spine::{Spine, VariableId};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Word(u32);
entity_impl!(Word);

/// The words below an actor.
#[derive(Default)]
pub struct Variables {
    words: SecondaryMap<VariableId, PackedOption<Word>>,
    pub count: u32,
}

impl Variables {
    /// The variables that are left out are constant. Most are functions, so adding one moves no other variable, and
    /// so changes no other code.
    pub(crate) fn plan(spine: &Spine<'_>, mut is_stored: PrimaryMap<VariableId, bool>) -> Self {
        spine.modules().for_each(|module| is_stored[spine.result_variable(module)] = true);
        let mut variables = Self::default();
        for variable in is_stored.keys().filter(|&variable| is_stored[variable]) {
            variables.words[variable] = Word(variables.count).into();
            variables.count += 1;
        }
        variables
    }

    pub(crate) fn word(&self, variable: VariableId) -> Option<u32> {
        self.words[variable].map(Word::as_u32)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.words.capacity() * size_of::<Word>()
    }
}
