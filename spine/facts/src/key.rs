//! The key under which the optimizer's work on a context is cached: a digest of all that its [`Reader`] can reach.

use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use pit_spine::Spine;
use rustc_hash::FxBuildHasher;

use crate::describe::{Describe, Description, Id};
use crate::digest::{Digest, Gatherer};
use crate::facts::Facts;
use crate::ids::ContextId;
use crate::reader::{Reader, in_any_order};

/// Two keys with one digest differ only in which ids their numbers stand for.
pub struct CacheKey {
    pub digest: Digest,
    /// In the order of meeting them.
    pub ids: IndexSet<Id, FxBuildHasher>,
}

/// A digest, and the ids that it leaves out.
type Summary = (Digest, Box<[Id]>);

/// Makes keys, on any thread, and keeps the descriptions that many of them share.
pub struct CacheKeys<'link> {
    spine: &'link Spine<'link>,
    facts: &'link Facts,
    functions: Vec<OnceLock<Summary>>,
    sites: Vec<OnceLock<Summary>>,
    layouts: Vec<OnceLock<Summary>>,
    unknown_stores: OnceLock<Summary>,
}

impl<'link> CacheKeys<'link> {
    pub fn new(spine: &'link Spine<'link>, facts: &'link Facts) -> Self {
        let [functions, sites, layouts] = [spine.functions().len(), facts.sites.len(), facts.layouts.len()]
            .map(|count| std::iter::repeat_with(OnceLock::new).take(count).collect());
        Self { spine, facts, functions, sites, layouts, unknown_stores: OnceLock::new() }
    }

    pub fn key(&self, context: ContextId) -> CacheKey {
        let reader = Reader::new(self.spine, self.facts, context);
        let mut ids = IndexSet::<_, FxBuildHasher>::from_iter([Id::Context(context), Id::Site(reader.root())]);
        let mut all = self.blank();
        for index in 0.. {
            let Some(&id) = ids.get_index(index) else { break };
            match self.shared(id) {
                Some(shared) => {
                    let (digest, named) = shared.get_or_init(|| self.summarize(reader, id));
                    all.bytes.add(digest);
                    all.ids.extend(named);
                }
                None => self.describe(reader, id, &mut all),
            }
            for named in all.ids.drain(..) {
                all.bytes.add(ids.insert_full(named).0 as u32);
            }
        }
        CacheKey { digest: all.bytes.digest(), ids }
    }

    fn blank(&self) -> Description<'link> {
        Description { spine: self.spine, bytes: Gatherer::with_capacity(1 << 10), ids: Vec::new() }
    }

    /// Where the description is kept, if it is the same for every reader and dear to make.
    fn shared(&self, id: Id) -> Option<&OnceLock<Summary>> {
        match id {
            Id::Function(function) => Some(&self.functions[function.index()]),
            Id::Site(site) => Some(&self.sites[site.index()]),
            Id::Layout(layout) => Some(&self.layouts[layout.index()]),
            Id::UnknownStores => Some(&self.unknown_stores),
            Id::Context(_) | Id::Set(_) | Id::Name(_) | Id::Class(_) => None,
        }
    }

    fn summarize(&self, reader: Reader<'_>, id: Id) -> Summary {
        let mut description = self.blank();
        self.describe(reader, id, &mut description);
        (description.bytes.digest(), description.ids.into())
    }

    fn describe(&self, reader: Reader<'_>, id: Id, description: &mut Description<'_>) {
        match id {
            Id::Context(context) => (reader.signature(context), reader.code(context)).describe(description),
            Id::Function(function) => self.spine.body(function).hash_meaning(&mut description.bytes),
            Id::Site(site) => reader.objects(site).describe(description),
            Id::Set(set) => self.facts.sets.members(set).describe(description),
            Id::Layout(layout) => reader.layout(layout).describe(description),
            Id::Name(_) | Id::Class(_) => {}
            Id::UnknownStores => {
                let stores = self.facts.unknown_stores.iter().map(|(&key, &fact)| (key, fact));
                description.bytes.add(in_any_order(self.spine, stores));
            }
        }
    }
}
