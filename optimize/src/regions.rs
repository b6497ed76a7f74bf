//! A partition of memory into 64 regions. A store in one region cannot change a load from another.

use std::hash::BuildHasher;
use std::ops::{BitOr, BitOrAssign};

use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Region(u8);

const FIRST_VIEWS: u8 = 2;
const FIRST_ELEMENTS: u8 = 12;
const FIRST_FIELD: u8 = 22;
const FIRST_VARIABLE: u8 = 50;

impl Region {
    pub const COUNT: usize = 64;
    /// What never changes once it is made.
    pub const CONSTANT: Self = Self(0);
    pub const STONE: Self = Self(1);

    /// The lengths of a class of arrays, and where their storage is. `None` is the class that unknown arrays are in.
    pub fn views(class: Option<u32>) -> Self {
        Self(FIRST_VIEWS + class.map_or(0, |class| 1 + (class % u32::from(FIRST_ELEMENTS - FIRST_VIEWS - 1)) as u8))
    }

    pub fn elements(class: Option<u32>) -> Self {
        Self(Self::views(class).0 + FIRST_ELEMENTS - FIRST_VIEWS)
    }

    /// Regions go by names and local indexes, never dense ids, so that an edit elsewhere does not change a function.
    pub fn field(key: &str) -> Self {
        let hash = FxBuildHasher.hash_one(key) >> 8;
        Self(FIRST_FIELD + (hash % u64::from(FIRST_VARIABLE - FIRST_FIELD)) as u8)
    }

    /// For a module variable by its index in its unit, or a cell by the pc that makes it.
    pub fn variable(index: u32) -> Self {
        Self(FIRST_VARIABLE + (index % (Self::COUNT as u32 - u32::from(FIRST_VARIABLE))) as u8)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, serde::Serialize, serde::Deserialize)]
pub struct Regions(u64);

impl Regions {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(!1);
    pub const VIEWS: Self = Self((1 << FIRST_ELEMENTS) - (1 << FIRST_VIEWS));
    pub const ARRAYS: Self = Self((1 << FIRST_FIELD) - (1 << FIRST_VIEWS));
    pub const VARIABLES: Self = Self(u64::MAX << FIRST_VARIABLE);
    pub const FIELDS: Self = Self((1 << FIRST_VARIABLE) - (1 << FIRST_FIELD));

    pub fn contains(self, region: Region) -> bool {
        self.0 >> region.0 & 1 != 0
    }

    pub fn indexes(self) -> impl Iterator<Item = usize> {
        let rest = |&bits: &u64| Some(bits & (bits - 1)).filter(|&rest| rest != 0);
        std::iter::successors(Some(self.0).filter(|&bits| bits != 0), rest).map(|bits| bits.trailing_zeros() as usize)
    }
}

impl From<Region> for Regions {
    fn from(region: Region) -> Self {
        Self(1 << region.0)
    }
}

impl<Other: Into<Regions>> BitOr<Other> for Regions {
    type Output = Self;
    fn bitor(self, other: Other) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<Other: Into<Regions>> BitOrAssign<Other> for Regions {
    fn bitor_assign(&mut self, other: Other) {
        *self = *self | other;
    }
}
