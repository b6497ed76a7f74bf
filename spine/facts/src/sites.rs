//! Allocation sites, and small interned sets of them.

use cranelift_entity::{EntityRef, entity_impl};
use pit_abi::Kinds;
use pit_abi::object::Elements;
use pit_spine::{FunctionId, Origin, TextId};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::context::ContextId;
use crate::heap::PlaceId;
use crate::layout::LayoutId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(u32);
entity_impl!(SiteId, "site");

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SiteKind {
    Array,
    Record,
    Function,
    Cell,
}

impl SiteKind {
    pub const ALL: [Self; 4] = [Self::Array, Self::Record, Self::Function, Self::Cell];

    pub fn kinds(self) -> Kinds {
        match self {
            Self::Array => Kinds::ARRAY,
            Self::Record => Kinds::RECORD,
            Self::Function => Kinds::FUNCTION,
            Self::Cell => Kinds::CELL,
        }
    }
}

/// All the objects that one operation makes, in one context. A function's record literals with the same keys are
/// one site, in all its contexts.
pub struct Site {
    pub kind: SiteKind,
    /// The operation that makes them or, for a function, the function's own first operation.
    pub origin: Origin,
    /// Code that the analysis cannot follow may hold one.
    pub escapes: bool,
    pub may_be_stone: bool,
    /// An array that may get shorter.
    pub shrinks: bool,
    /// An array that the runtime makes or that escapes, or a record that has a prototype word.
    pub(crate) is_generic: bool,
    /// A record that the runtime makes, so that its layout says nothing.
    pub(crate) has_any_shape: bool,
    /// A record that is read by a computed key.
    pub(crate) is_indexed: bool,
    /// An array that some operation takes along with unknown ones.
    pub(crate) meets_unknown: bool,
    /// A function that is one object for good, in read-only memory.
    pub is_static: bool,
    /// The context that makes a closure.
    pub(crate) maker: Option<ContextId>,
    /// The context that a function runs in when its caller does not know it.
    pub entry: Option<ContextId>,
    /// The keys that are stored in a record by name, in the order found.
    pub(crate) keys: Vec<TextId>,
    /// The first of its places, which are consecutive.
    pub(crate) places: PlaceId,
    pub layout: LayoutId,
    pub elements: Elements,
    /// The first of the arrays that operations mix with these, unless unknown arrays are among them.
    pub class: Option<SiteId>,
    /// Tells apart the sites of one operation, and unlike their ids does not change with an edit elsewhere.
    pub salt: u32,
}

impl Site {
    /// How many places a record has, besides its fields.
    pub(crate) const RECORD_PLACES: u32 = 4;

    pub fn function(&self) -> FunctionId {
        self.origin.function
    }

    /// An array's elements, a cell's value, or what is stored in a record under computed keys.
    pub(crate) fn contents(&self) -> PlaceId {
        self.place(0)
    }

    pub(crate) fn prototype(&self) -> PlaceId {
        self.place(1)
    }

    /// The join of all that is stored by name in a record that is indexed.
    pub(crate) fn named(&self) -> PlaceId {
        self.place(2)
    }

    /// Holds nothing. Its readers hear of every change to a record's fields.
    pub(crate) fn changes(&self) -> PlaceId {
        self.place(3)
    }

    /// For a function, one of its captures.
    pub(crate) fn place(&self, index: u32) -> PlaceId {
        PlaceId::new(self.places.index() + index as usize)
    }
}

/// A set with more sites than this saturates, and they all escape.
const SET_LIMIT: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(crate) struct SiteSet(u32);

impl SiteSet {
    pub const EMPTY: Self = Self(0);
    /// Has no members, and absorbs every other set.
    pub const SATURATED: Self = Self(1);
}

pub(crate) type Members = SmallVec<[SiteId; 4]>;

pub(crate) struct SiteSets {
    /// Each set's sorted members, and their kinds.
    sets: Vec<(Members, Kinds)>,
    /// The set that holds just each site. These are most of the sets, and stay out of `ids`.
    singletons: Vec<SiteSet>,
    ids: FxHashMap<Members, SiteSet>,
    unions: FxHashMap<(SiteSet, SiteSet), SiteSet>,
}

impl SiteSets {
    pub fn new() -> Self {
        let sets = vec![(Members::new(), Kinds::NONE); 2];
        Self {
            sets,
            singletons: Vec::new(),
            ids: FxHashMap::from_iter([(Members::new(), SiteSet::EMPTY)]),
            unions: FxHashMap::default(),
        }
    }

    pub fn members(&self, set: SiteSet) -> &Members {
        &self.sets[set.0 as usize].0
    }

    pub fn kinds(&self, set: SiteSet) -> Kinds {
        self.sets[set.0 as usize].1
    }

    /// Sites must come in order.
    pub fn add_singleton(&mut self, site: SiteId, kind: SiteKind) {
        self.singletons.push(SiteSet(self.sets.len() as u32));
        self.sets.push((smallvec![site], kind.kinds()));
    }

    pub fn singleton(&self, site: SiteId) -> SiteSet {
        self.singletons[site.index()]
    }

    pub fn intern(&mut self, members: Members, kinds: Kinds) -> SiteSet {
        if let [site] = members[..] {
            return self.singleton(site);
        }
        *self.ids.entry(members).or_insert_with_key(|members| {
            self.sets.push((members.clone(), kinds));
            SiteSet(self.sets.len() as u32 - 1)
        })
    }

    pub fn union(&mut self, left: SiteSet, right: SiteSet) -> SiteSet {
        let (left, right) = (left.min(right), left.max(right));
        if left == right || left == SiteSet::EMPTY {
            return right;
        }
        if left == SiteSet::SATURATED {
            return left;
        }
        if let Some(&union) = self.unions.get(&(left, right)) {
            return union;
        }
        let mut members: Members = self.members(left).iter().chain(self.members(right)).copied().collect();
        members.sort_unstable();
        members.dedup();
        let kinds = self.kinds(left) | self.kinds(right);
        let union = if members.len() > SET_LIMIT { SiteSet::SATURATED } else { self.intern(members, kinds) };
        self.unions.insert((left, right), union);
        union
    }
}
