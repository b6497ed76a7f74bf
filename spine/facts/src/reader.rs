//! All that the optimizer can learn of a program.
//!
//! A reader starts from one context, and answers with a few kinds of view. A [`CacheKey`](crate::CacheKey) describes,
//! whole, each view that can be reached from there. So the key covers whatever the optimizer asked, with no list to keep.

use pit_abi::object::Elements;
use pit_spine::{Body, FunctionId, Spine, Summary, TextId};
use smallvec::SmallVec;

use crate::context::{Link, Role};
use crate::describe::{Describe, Description, Id, described};
use crate::digest::{Digest, Gatherer};
use crate::environment::Membership;
use crate::fact::Fact;
use crate::facts::{Code, Facts};
use crate::ids::{ContextId, LayoutId, SiteId};
use crate::layout::Layout;
use crate::site::{ArrayClass, SiteKind, Traits};

#[derive(Clone, Copy)]
pub struct Reader<'facts> {
    spine: &'facts Spine<'facts>,
    facts: &'facts Facts,
    /// The context that is being optimized.
    pub own: ContextId,
}

/// How a context is called.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Convention {
    Entry,
    Clone,
    Inlined,
    Guarded,
}

/// Nothing can be asked of it but whether it is another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FunctionName(FunctionId);

described! {
    /// What any caller can know of a function.
    #[derive(Clone, Copy)]
    pub struct Callable {
        pub name: FunctionName,
        pub parameters: u32,
        /// What `length` gives for it.
        pub length: u16,
        pub is_variadic: bool,
        pub is_builtin: bool,
        pub has_tail_call: bool,
    }
}

described! {
    /// A context, from outside.
    pub struct Signature {
        pub convention: Convention,
        pub callable: Callable,
        /// All are of one function, and have one layout.
        pub closure: Fact,
        pub parameters: SmallVec<[Fact; 4]>,
        pub result: Fact,
    }
}

described! {
    /// The objects of a site or a pool.
    #[derive(Clone, Copy)]
    pub struct Objects<'facts> {
        pub kind: SiteKind,
        pub traits: Traits,
        /// A site for each shape that they have, or for arrays each class. With [`Traits::ANY_SHAPE`] there are more.
        pub samples: &'facts [SiteId],
        /// This, the elements, the class and the callable are a site's own. For a pool, ask its samples.
        pub layout: LayoutId,
        pub elements: Elements,
        pub class: Option<ArrayClass>,
        pub callable: Option<Callable>,
        /// For a cell, the pc of its variable.
        pub variable: Option<u32>,
        /// For a cell or a closure that an environment stands for.
        pub membership: Option<Membership<'facts>>,
        /// An array's elements, without their sites.
        pub contents: Fact,
        pub prototype: Fact,
        pub fields: Fields<'facts>,
    }
}

/// A record's own fields.
#[derive(Clone, Copy)]
pub struct Fields<'facts> {
    facts: &'facts Facts,
    site: SiteId,
}

impl Fields<'_> {
    /// Without its sites.
    pub fn get(self, key: TextId) -> Fact {
        self.facts.own_field(self.site, key)
    }

    /// Whether nothing could notice this field of a module's record, so that it is never stored.
    pub fn is_unused(self, key: TextId) -> bool {
        self.facts.field(self.site, key).is_some_and(|field| field.is_unused)
    }
}

impl<'facts> Reader<'facts> {
    pub fn new(spine: &'facts Spine<'facts>, facts: &'facts Facts, own: ContextId) -> Self {
        Self { spine, facts, own }
    }

    pub fn text(&self, text: TextId) -> &'facts str {
        self.spine.text(text)
    }

    /// A function that is always there.
    pub fn root(&self) -> SiteId {
        self.facts.root
    }

    pub fn signature(&self, id: ContextId) -> Signature {
        let (facts, context) = (self.facts, &self.facts.contexts[id]);
        Signature {
            convention: match context.role {
                Role::Entry => Convention::Entry,
                Role::Clone => Convention::Clone,
                Role::Inlined(_) => Convention::Inlined,
                Role::Guarded(_) => Convention::Guarded,
            },
            callable: self.callable(context.function),
            closure: facts.closure(id),
            parameters: facts.parameters(id).collect(),
            result: facts.result(id),
        }
    }

    /// The same as its signature's.
    pub fn result(&self, id: ContextId) -> Fact {
        self.facts.result(id)
    }

    /// The code of the reader's own context, or of one that is inlined.
    pub fn code(&self, id: ContextId) -> Option<Code<'facts>> {
        let is_visible = id == self.own || matches!(self.facts.contexts[id].role, Role::Inlined(_));
        is_visible.then(|| self.facts.code(self.spine, id))
    }

    /// The sites and the pools of a value's objects of one kind. It may also be an object from anywhere.
    pub fn members(&self, fact: Fact, kind: SiteKind) -> impl Iterator<Item = SiteId> + Clone + use<'facts> {
        self.facts.members(fact, kind).copied()
    }

    pub fn objects(&self, id: SiteId) -> Objects<'facts> {
        let (facts, site) = (self.facts, self.facts.site(id));
        Objects {
            kind: site.kind,
            traits: site.traits,
            samples: facts.pool(id).map_or(std::slice::from_ref(&site.shape), |pool| &pool.samples),
            layout: site.layout,
            elements: site.elements,
            class: site.class,
            callable: (site.kind == SiteKind::Function).then(|| self.callable(site.function())),
            variable: (site.kind == SiteKind::Cell).then_some(site.origin.pc),
            membership: facts.membership(id),
            contents: if site.kind == SiteKind::Array { facts.contents(id).untracked() } else { Fact::NONE },
            prototype: facts.prototype(id),
            fields: Fields { facts, site: id },
        }
    }

    /// The same as its objects'.
    pub fn membership(&self, id: SiteId) -> Option<Membership<'facts>> {
        self.facts.membership(id)
    }

    pub fn layout(&self, id: LayoutId) -> &'facts Layout {
        &self.facts.layouts[id]
    }

    /// The static function that a value is, if it can be nothing else. This follows from its members' traits.
    pub fn static_site(&self, fact: Fact) -> Option<SiteId> {
        self.facts.static_site(fact)
    }

    fn callable(&self, function: FunctionId) -> Callable {
        let Summary { parameters, length, is_variadic, is_builtin, has_tail_call, .. } = self.spine.summary(function);
        Callable { name: FunctionName(function), parameters, length, is_variadic, is_builtin, has_tail_call }
    }
}

impl Describe for Convention {
    fn describe(&self, description: &mut Description<'_>) {
        description.bytes.add(*self as u8);
    }
}

impl Describe for FunctionName {
    fn describe(&self, description: &mut Description<'_>) {
        Id::Name(self.0).describe(description);
    }
}

impl Describe for Code<'_> {
    fn describe(&self, description: &mut Description<'_>) {
        (Id::Function(self.function), self.is_cold).describe(description);
        self.environment().describe(description);
        let columns = &description.facts.columns;
        for (pc, result) in columns.filled(self.rows.operations(self.body)) {
            pc.describe(description);
            result.describe(description);
        }
        u32::MAX.describe(description);
        for link in columns.links(self.rows, self.body) {
            link.describe(description);
        }
    }
}

impl Describe for Link<'_> {
    #[inline]
    fn describe(&self, description: &mut Description<'_>) {
        match *self {
            Self::None => description.bytes.add(0u8),
            Self::Site(site) => (1u8, site).describe(description),
            Self::Callees(callees) => (2u8, callees).describe(description),
        }
    }
}

/// The part of a [`Code`] that all of a function's contexts share.
pub(crate) fn describe_function(body: Body<'_>, description: &mut Description<'_>) {
    let Description { spine, facts, bytes, .. } = description;
    body.hash_meaning(bytes);
    bytes.add(facts.guide.hints(body.id));
    let variables = (0..body.code.ops.len() as u32).filter_map(|pc| spine.variable_at(body, pc));
    variables.for_each(|variable| bytes.add(facts.variables.word(variable)));
}

impl Describe for Fields<'_> {
    fn describe(&self, description: &mut Description<'_>) {
        let (Self { facts, site }, spine) = (*self, description.spine);
        let (is_record, escapes) = (facts.site(site).kind == SiteKind::Record, facts.site(site).has(Traits::ESCAPES));
        let named = facts.fields(site).iter().map(|field| (Some(field.key), self.get(field.key)));
        let unused =
            facts.fields(site).iter().filter(|field| field.is_unused).map(|field| (Some(field.key), Fact::NONE));
        description.bytes.add((in_any_order(spine, named), in_any_order(spine, unused), facts.pool(site).is_some()));
        is_record
            .then(|| (facts.contents(site).untracked(), escapes.then_some(Id::UnknownStores)))
            .describe(description);
    }
}

/// A digest of facts by their keys, which does not depend on the order of the keys' ids.
pub(crate) fn in_any_order(spine: &Spine<'_>, facts: impl Iterator<Item = (Option<TextId>, Fact)>) -> Digest {
    let digest =
        |(key, fact): (Option<_>, Fact)| Gatherer::digest_of((key.map(|key| spine.text(key)), fact.without_sites()));
    facts.map(digest).fold(0, Digest::wrapping_add)
}
