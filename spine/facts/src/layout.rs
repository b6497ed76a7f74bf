//! How each site's objects lie in memory.

use pit_spine::TextId;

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
        self.keys.iter().position(|&other| other == key).map(|index| self.word(index as u32))
    }
}
