//! Where objects come from.

use std::ops::Range;

use bitflags::bitflags;
use pit_abi::Kinds;
use pit_abi::object::Elements;
use pit_spine::{FunctionId, Origin, TextId};

use crate::ids::{ContextId, FactId, LayoutId, SiteId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum SiteKind {
    Array,
    Record,
    Function,
    Cell,
}

impl SiteKind {
    pub const ALL: [Self; 4] = [Self::Array, Self::Record, Self::Function, Self::Cell];

    #[inline]
    pub fn kinds(self) -> Kinds {
        match self {
            Self::Array => Kinds::ARRAY,
            Self::Record => Kinds::RECORD,
            Self::Function => Kinds::FUNCTION,
            Self::Cell => Kinds::CELL,
        }
    }
}

bitflags! {
    /// What may be true of a site's objects. A pool has the traits of all its sites.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
    pub struct Traits: u16 {
        /// Code that the analysis cannot follow may hold one.
        const ESCAPES = 1;
        const STONE = 1 << 1;
        /// An array that may get shorter.
        const SHRINKS = 1 << 2;
        /// An array that the runtime makes or that escapes, or a record that has a prototype word.
        const GENERIC = 1 << 3;
        /// Its layout says nothing: it is a record that the runtime makes, or a pool of too many layouts to list.
        const ANY_SHAPE = 1 << 4;
        /// A record that is read by a computed key.
        const INDEXED = 1 << 5;
        /// An array that some operation takes along with unknown ones.
        const MEETS_UNKNOWN = 1 << 6;
        /// A function that is one object for good, in read-only memory.
        const STATIC = 1 << 7;
        /// An array that starts as a literal, rather than with its length.
        const LITERAL = 1 << 8;
        /// A function that has an entry.
        const ENTERED = 1 << 9;
        /// A function that something has to tell from others, by its shape or its address.
        const DISTINCT = 1 << 10;
        /// A function that a call has to tell from those of other makers.
        const TESTED = 1 << 11;
        /// A cell that some function other than its maker stores to.
        const REPLACED = 1 << 12;
    }
}

/// All the objects that one operation makes, in one context; or a *pool*, which stands for many such sites.
pub struct Site {
    pub kind: SiteKind,
    /// The operation that makes them or, for a function, the function's own first operation.
    pub origin: Origin,
    pub traits: Traits,
    /// The context that a function runs in when its caller does not know it.
    pub entry: Option<ContextId>,
    pub layout: LayoutId,
    pub(crate) elements: Elements,
    /// The arrays that operations mix with these, unless unknown arrays are among them.
    pub(crate) class: Option<ArrayClass>,
    /// The first site whose closures have the same shape.
    pub(crate) shape: SiteId,
    /// An array's elements, a cell's value, or what is stored in a record under computed keys.
    pub(crate) contents: FactId,
    pub(crate) prototype: FactId,
    pub(crate) fields: Range<u32>,
    /// For a pool, its index among the pools.
    pub(crate) pool: Option<u32>,
}

impl Site {
    pub fn function(&self) -> FunctionId {
        self.origin.function
    }

    pub fn has(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }
}

/// Arrays of different classes are never the same array.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ArrayClass {
    pub(crate) first: SiteId,
    /// Tells most classes apart, and unlike an id does not change with an edit elsewhere.
    pub salt: u32,
}

/// What the records of one site hold under a key that the program names.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub key: TextId,
    pub fact: FactId,
    /// Something other than null is stored there.
    pub is_stored: bool,
    /// It is an export that nothing could notice, so the record goes without it.
    pub is_unused: bool,
}

pub(crate) struct Pool {
    pub sites: Vec<SiteId>,
    /// One of them for each shape, or for arrays each class. With [`Traits::ANY_SHAPE`] there are more.
    pub samples: Vec<SiteId>,
}
