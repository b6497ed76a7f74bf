//! Whole-program analysis, and the plan of clones, layouts and lanes that follows from it.
//!
//! One monotone worklist analysis interprets the program over [`Fact`]s, and finds the call graph as it goes. It looks
//! at each function in one or more [`Context`]s, which become its clones and its inlined copies, and it stands for all
//! the objects made at one place by a [`Site`]. Whatever it loses track of *escapes*: it is then assumed to be read,
//! written, frozen and called by anyone, so that doubt always ends in generic code.

mod brief;
mod calls;
mod context;
mod digest;
mod exports;
mod fact;
mod heap;
mod layout;
mod numbers;
mod reasons;
mod scope;
mod sites;
mod solver;
mod transfer;
mod variables;

use cranelift_entity::PrimaryMap;
use pit_abi::Kinds;
use pit_spine::{Body, Origin, Spine, TextId};
use rustc_hash::FxHashSet;

pub use brief::{Brief, Briefer, Numbering};
pub use context::{Context, ContextId, Role};
pub use digest::{Digest, Gatherer};
pub use fact::{Fact, NumberForm};
pub use layout::{Layout, LayoutId, Slot};
pub use reasons::{Point, Refusal};
pub use scope::Scope;
pub use sites::{Site, SiteId, SiteKind};
pub use variables::Variables;

/// How much the analysis may use.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Options {
    /// Follow values between functions and through the heap. Without it, no unit's facts depend on another unit.
    pub whole_program: bool,
    /// Give small callees a context for each call, to be inlined there.
    pub inline: bool,
    /// Give a function a context for each kind of arguments that it gets.
    pub clone: bool,
    /// Hold numbers and logicals in narrow or raw form in arrays, records, closures and cells.
    pub unbox: bool,
    /// Store even the module variables that are constant, and the exports that are unused, so that their facts can be checked.
    pub keep_variables: bool,
}

/// All that is known of a program.
pub struct Facts {
    pub contexts: PrimaryMap<ContextId, Context>,
    pub layouts: PrimaryMap<LayoutId, Layout>,
    pub variables: Variables,
    /// The root actor's program, as a function.
    pub root: SiteId,
    heap: heap::Heap,
    constants: scope::Constants,
}

pub fn analyze(spine: &Spine<'_>, options: Options) -> Facts {
    analyze_as_if_mended(spine, options, &FxHashSet::default())
}

/// The facts of another program: one in which the `mended` reads of members, which give null, give something. They
/// let a search for mistakes see past the first, and no code may be generated from them.
pub fn analyze_as_if_mended(spine: &Spine<'_>, options: Options, mended: &FxHashSet<Origin>) -> Facts {
    let constants = scope::Constants::new(spine);
    let (contexts, mut heap, root) = solver::solve(spine, &constants, options, mended);
    if !options.keep_variables {
        heap.unused_exports = exports::unused(spine, &heap);
    }
    let layouts = layout::plan(spine, &mut heap, options);
    let mut facts = Facts { contexts, layouts, variables: Variables::default(), root, heap, constants };
    facts.variables = Variables::plan(spine, &facts, options.keep_variables);
    facts
}

impl Facts {
    /// For a walk over one of a function's contexts.
    pub fn scope<'spine>(&'spine self, body: Body<'spine>) -> Scope<'spine> {
        Scope::new(body, &self.constants)
    }

    pub fn site(&self, site: SiteId) -> &Site {
        &self.heap.sites[site]
    }

    /// An object from this site.
    pub fn object(&self, site: SiteId) -> Fact {
        self.heap.object(site)
    }

    /// The sites of the objects of one kind that a value may be, or `None` if it may be one from anywhere, or of any shape.
    pub fn sites(&self, fact: Fact, kind: SiteKind) -> Option<impl Iterator<Item = SiteId> + Clone> {
        let members = self.heap.members(fact, kind);
        let is_known =
            !fact.unknown().meets(kind.kinds()) && !members.clone().any(|site| self.site(site).has_any_shape);
        is_known.then_some(members)
    }

    /// Those of a value's sites that are known. It may also be an object from anywhere.
    pub fn known_sites(&self, fact: Fact, kind: SiteKind) -> impl Iterator<Item = SiteId> {
        self.heap.members(fact, kind)
    }

    /// Whether a value may be a record whose keys come from data.
    pub fn may_have_any_shape(&self, fact: Fact) -> bool {
        self.heap.members(fact, SiteKind::Record).any(|site| self.site(site).has_any_shape)
    }

    /// The site that all of a value's objects of one kind come from, if there is just one.
    pub fn only_site(&self, fact: Fact, kind: SiteKind) -> Option<SiteId> {
        let mut sites = self.sites(fact, kind)?;
        sites.next().filter(|_| sites.next().is_none())
    }

    /// The static function that a value is, if it can be nothing else.
    pub fn static_site(&self, fact: Fact) -> Option<SiteId> {
        let site = (fact.kinds == Kinds::FUNCTION).then(|| self.only_site(fact, SiteKind::Function))??;
        self.site(site).is_static.then_some(site)
    }

    /// Whether a fact allows one value, which code can name.
    pub fn is_constant(&self, fact: Fact) -> bool {
        fact.value().is_some() || self.static_site(fact).is_some()
    }

    pub fn layout(&self, site: SiteId) -> &Layout {
        &self.layouts[self.site(site).layout]
    }

    /// The keys that a site's records are made with, or later given by name.
    pub fn keys(&self, site: SiteId) -> &[TextId] {
        &self.site(site).keys
    }

    /// Whether nothing could notice this field of a module's record, so that it is never stored.
    pub fn is_unused_export(&self, site: SiteId, key: TextId) -> bool {
        self.heap.unused_exports.contains(&(site, key))
    }

    /// What a record's own field may hold.
    pub fn own_field(&self, site: SiteId, key: TextId) -> Fact {
        self.heap.settled_field(site, key)
    }

    /// The same in parts, which keep their sites.
    pub fn own_field_parts(&self, site: SiteId, key: TextId) -> impl Iterator<Item = Fact> {
        self.heap.field_sources(site, key)
    }

    /// Whether any prototype of these records, however far up, may have the key.
    pub fn may_inherit(&self, sites: &[SiteId], key: TextId) -> bool {
        let (mut chain, mut next) = (sites.to_vec(), 0);
        while let Some(&site) = chain.get(next) {
            next += 1;
            let Some(parents) = self.sites(self.prototype(site), SiteKind::Record) else { return true };
            for parent in parents {
                if !self.own_field(parent, key).is(Kinds::NULL) {
                    return true;
                }
                if !chain.contains(&parent) {
                    chain.push(parent);
                }
            }
        }
        false
    }

    pub fn prototype(&self, site: SiteId) -> Fact {
        self.heap.fact(self.site(site).prototype())
    }

    /// What a cell holds, or an array's elements.
    pub fn contents(&self, site: SiteId) -> Fact {
        self.heap.fact(self.site(site).contents())
    }

    /// What a context gives to its callers.
    pub fn result(&self, context: ContextId) -> Fact {
        self.heap.fact(self.contexts[context].result)
    }
}
