//! Descriptions of what the optimizer is shown, for the key under which its work is cached.
//!
//! Dense ids change with every edit, so a description lists the ids that it holds apart from its other bytes.

use pit_abi::object::Elements;
use pit_spine::{FunctionId, Spine, TextId};
use smallvec::SmallVec;

use crate::digest::Gatherer;
use crate::fact::Fact;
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

pub(crate) struct Description<'spine> {
    pub spine: &'spine Spine<'spine>,
    pub bytes: Gatherer,
    pub ids: Vec<Id>,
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
            #[inline]
            fn describe(&self, $description: &mut Description<'_>) {
                let $this = *self;
                $body
            }
        })+)*
    };
}

describe_as! { |this, description|
    bool, u16, u32, u64, usize, SiteKind, Traits, Elements => description.bytes.add(this);
    TextId => description.bytes.add(description.spine.text(this));
    Id => description.ids.push(this);
    ContextId => description.ids.push(Id::Context(this));
    SiteId => description.ids.push(Id::Site(this));
    LayoutId => description.ids.push(Id::Layout(this));
    ArrayClass => (Id::Class(this.first), this.salt).describe(description);
    Fact => {
        description.bytes.add((this.without_sites(), this.sites == SiteSet::EMPTY));
        description.ids.extend((this.sites != SiteSet::EMPTY).then_some(Id::Set(this.sites)));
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
