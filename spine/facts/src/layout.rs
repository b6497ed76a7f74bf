//! How each site's objects lie in memory.

use pit_spine::{FunctionId, TextId};

use crate::describe::described;
use crate::ids::SiteId;

described! {
    /// The words of a record, a closure or a cell.
    #[derive(Clone, PartialEq, Eq, Hash, Default, Debug)]
    pub struct Layout {
        /// The keys of a record's slots, in order.
        pub keys: Vec<TextId>,
        /// How many words follow the header.
        pub words: u32,
        /// Which words are raw doubles.
        pub raw: u64,
        /// A table of other keys follows the slots.
        pub is_open: bool,
        /// The last word is a prototype.
        pub inherits: bool,
        /// Code may look for its keys by their hashes.
        pub is_searched: bool,
        /// A table that lies before the shape, with its first word last. No code reads the words that are `None`.
        pub methods: Vec<Option<Method>>,
        pub hosting: Option<Hosting>,
    }
}

described! {
    /// Of a record that is also an [`Environment`](crate::Environment).
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct Hosting {
        /// It gives each maker a shape of its own, by which a call can tell whose closure it has.
        pub maker: FunctionId,
        /// How many of the keys have words. The rest are methods, which are the object [itself](Slot::ITSELF).
        pub slots: u32,
    }
}

described! {
    /// What every read of a key gives, for the records of one shape.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct Method {
        pub key: TextId,
        /// A static function, or else null.
        pub function: Option<SiteId>,
    }
}

/// One word of an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Slot {
    pub index: u32,
    pub is_raw: bool,
}

impl Slot {
    /// In a record that is also an environment, a word that is not stored: each of the two, as seen from the other.
    pub const ITSELF: Self = Self { index: u32::MAX, is_raw: false };
}

impl Layout {
    pub fn word(&self, index: u32) -> Slot {
        Slot { index, is_raw: self.raw.checked_shr(index).is_some_and(|bits| bits & 1 != 0) }
    }

    /// The index of a key in the table of methods.
    pub fn method(&self, key: TextId) -> Option<u32> {
        self.methods.iter().position(|method| method.is_some_and(|it| it.key == key)).map(|index| index as u32)
    }

    /// The static functions in the table of methods.
    pub fn functions(&self) -> impl Iterator<Item = SiteId> {
        self.methods.iter().filter_map(|&method| method?.function)
    }

    pub fn slot(&self, key: TextId) -> Option<Slot> {
        let index = self.keys.iter().position(|&other| other == key)? as u32;
        Some(if self.hosting.is_some_and(|it| index >= it.slots) { Slot::ITSELF } else { self.word(index) })
    }
}
