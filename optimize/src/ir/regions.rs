//! A partition of mutable memory into 64 regions. A store in one region cannot change a load from another.

use std::hash::BuildHasher;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use rustc_hash::FxBuildHasher;

/// A set of regions. What never changes once it is made is in none.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug, serde::Serialize, serde::Deserialize)]
pub struct Regions(u64);

impl Regions {
    pub const COUNT: usize = 64;
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    /// Written by whatever may lengthen an array. Views outlast this, since they are refreshed.
    pub const GROWTH: Self = Self::span(0, 1);
    /// Which objects are stone.
    pub const STONE: Self = Self::span(1, 2);
    /// Written by whatever may shorten an array. No view outlasts a write to its region.
    pub const VIEWS: Self = Self::span(2, 12);
    pub const ELEMENTS: Self = Self::span(12, 22);
    pub const FIELDS: Self = Self::span(22, 50);
    pub const VARIABLES: Self = Self::span(50, 64);
    pub const ARRAYS: Self = Self(Self::GROWTH.0 | Self::VIEWS.0 | Self::ELEMENTS.0);

    const fn span(first: u32, end: u32) -> Self {
        Self(u64::MAX >> (u64::BITS - (end - first)) << first)
    }

    /// One region of a span. The numbers wrap round.
    pub fn nth(self, number: u64) -> Self {
        Self(1 << (u64::from(self.0.trailing_zeros()) + number % u64::from(self.0.count_ones())))
    }

    /// The region of a span for a class of arrays. `None` is the class that unknown arrays are in.
    pub fn for_class(self, class: Option<u32>) -> Self {
        self.nth(class.map_or(0, |class| 1 + u64::from(class % (self.0.count_ones() - 1))))
    }

    /// Regions go by names and local indexes, never dense ids, so that an edit elsewhere does not change a function.
    pub fn field(key: &str) -> Self {
        Self::FIELDS.nth(FxBuildHasher.hash_one(key) >> 8)
    }

    /// For a module variable by its index in its unit, or a cell by the pc that makes it.
    pub fn variable(index: u32) -> Self {
        Self::VARIABLES.nth(index.into())
    }

    /// The views of the classes whose views or elements are among these.
    pub fn as_views(self) -> Self {
        self & Self::VIEWS | Self((self & Self::ELEMENTS).0 >> Self::VIEWS.0.count_ones())
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn indexes(self) -> impl Iterator<Item = usize> {
        let rest = |&bits: &u64| Some(bits & (bits - 1)).filter(|&rest| rest != 0);
        std::iter::successors(Some(self.0).filter(|&bits| bits != 0), rest).map(|bits| bits.trailing_zeros() as usize)
    }
}

impl BitOr for Regions {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Regions {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Regions {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Regions {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
