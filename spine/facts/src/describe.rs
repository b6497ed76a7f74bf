//! Descriptions of what the optimizer is shown, for the key under which its work is cached.
//!
//! Dense ids change with every edit, so a description lists the ids that it holds apart from its other bytes.

use cranelift_entity::EntityRef;
use pit_abi::object::Elements;
use pit_spine::{FunctionId, Spine, TextId};
use smallvec::SmallVec;

use crate::digest::Gatherer;
use crate::environment::Environment;
use crate::fact::Fact;
use crate::facts::Facts;
use crate::ids::{ContextId, LayoutId, SiteId, SiteSet};
use crate::site::{ArrayClass, SiteKind, Traits};

/// Something that a description names.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Id {
    Context(ContextId),
    /// A function's mcode.
    Function(FunctionId),
    Site(SiteId),
    Set(SiteSet),
    Layout(LayoutId),
    /// Nothing can be asked of these two but whether one is another.
    Name(FunctionId),
    Class(SiteId),
    /// What is stored in records that have escaped.
    UnknownStores,
}

impl Id {
    pub(crate) const SORTS: usize = 8;

    /// Which sort of id it is, and its index among those.
    #[inline]
    pub(crate) fn coordinates(self) -> (usize, usize) {
        match self {
            Self::Context(id) => (0, id.index()),
            Self::Function(id) => (1, id.index()),
            Self::Site(id) => (2, id.index()),
            Self::Set(id) => (3, id.index()),
            Self::Layout(id) => (4, id.index()),
            Self::Name(id) => (5, id.index()),
            Self::Class(id) => (6, id.index()),
            Self::UnknownStores => (7, 0),
        }
    }
}

pub(crate) struct Description<'link> {
    pub spine: &'link Spine<'link>,
    pub facts: &'link Facts,
    pub bytes: Gatherer,
    pub ids: Vec<Id>,
}

impl<'link> Description<'link> {
    pub fn new(spine: &'link Spine<'link>, facts: &'link Facts) -> Self {
        Self { spine, facts, bytes: Gatherer::with_capacity(1 << 10), ids: Vec::new() }
    }
}

pub(crate) trait Describe {
    fn describe(&self, description: &mut Description<'_>);
}

/// Declares a structure whose description covers every field.
macro_rules! described {
    ($(#[$meta:meta])* pub struct $name:ident $(<$life:lifetime>)? { $($(#[$doc:meta])* pub $field:ident: $ty:ty,)* }) => {
        $(#[$meta])*
        pub struct $name $(<$life>)? { $($(#[$doc])* pub $field: $ty),* }

        impl $(<$life>)? $crate::describe::Describe for $name $(<$life>)? {
            fn describe(&self, description: &mut $crate::describe::Description<'_>) {
                $($crate::describe::Describe::describe(&self.$field, description);)*
            }
        }
    };
}
pub(crate) use described;

macro_rules! describe_as {
    (|$this:ident, $description:ident| $($($ty:ty),+ => $body:expr;)*) => {
        $($(impl Describe for $ty {
            #[inline(always)]
            fn describe(&self, $description: &mut Description<'_>) {
                let $this = *self;
                $body
            }
        })+)*
    };
}

describe_as! { |this, description|
    bool, u8, u16, u32, u64, usize, SiteKind, Traits, Elements => description.bytes.add(this);
    TextId => description.bytes.add(description.spine.text(this));
    Id => description.ids.push(this);
    FunctionId => description.ids.push(Id::Name(this));
    ContextId => description.ids.push(Id::Context(this));
    SiteId => description.ids.push(Id::Site(this));
    LayoutId => description.ids.push(Id::Layout(this));
    ArrayClass => (Id::Class(this.first), this.salt).describe(description);
    Fact => {
        // Most sets hold one site, which has no other set of its own, and so can stand for it.
        let members = description.facts.sets.members(this.sites);
        let [head, low, high] = this.without_sites();
        description.bytes.add_words([head | (members.len() as u64) << 32, low, high]);
        match *members {
            [] => {}
            [site] => description.ids.push(Id::Site(site)),
            _ => description.ids.push(Id::Set(this.sites)),
        }
    };
}

impl<First: Describe, Second: Describe> Describe for (First, Second) {
    fn describe(&self, description: &mut Description<'_>) {
        self.0.describe(description);
        self.1.describe(description);
    }
}

impl<Item: Describe> Describe for Option<Item> {
    fn describe(&self, description: &mut Description<'_>) {
        self.is_some().describe(description);
        self.iter().for_each(|item| item.describe(description));
    }
}

impl<Item: Describe> Describe for &[Item] {
    fn describe(&self, description: &mut Description<'_>) {
        (self.len() as u32).describe(description);
        self.iter().for_each(|item| item.describe(description));
    }
}

impl Describe for &Environment {
    fn describe(&self, description: &mut Description<'_>) {
        (*self).describe(description);
    }
}

impl<Item: Describe> Describe for Vec<Item> {
    fn describe(&self, description: &mut Description<'_>) {
        self.as_slice().describe(description);
    }
}

impl<Item: Describe> Describe for SmallVec<[Item; 4]> {
    fn describe(&self, description: &mut Description<'_>) {
        self.as_slice().describe(description);
    }
}
