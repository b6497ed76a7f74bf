//! The key under which the optimizer's work on a context is cached: a digest of all that its [`Reader`] can reach.

use std::sync::{Mutex, OnceLock};

use cranelift_entity::EntityRef;
use pit_spine::Spine;

use crate::describe::{Describe, Description, Id};
use crate::digest::Digest;
use crate::facts::Facts;
use crate::ids::ContextId;
use crate::reader::{Reader, describe_function, in_any_order};

/// Two keys with one digest differ only in which ids their numbers stand for.
pub struct CacheKey {
    pub digest: Digest,
    /// In the order of meeting them.
    pub ids: Box<[Id]>,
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
    /// Those that no thread is using.
    workspaces: Mutex<Vec<Workspace<'link>>>,
}

/// The room that making one key takes, which is lent from one to the next.
struct Workspace<'link> {
    whole: Description<'link>,
    part: Description<'link>,
    numbering: Numbering,
}

/// Numbers ids in the order of meeting them.
#[derive(Default)]
struct Numbering {
    met: Vec<Id>,
    /// For each sort of id and each index, its number. That counts only if `met` agrees, so it is never cleared.
    numbers: [Vec<u32>; Id::SORTS],
}

impl Numbering {
    #[inline(always)]
    fn number(&mut self, id: Id) -> u32 {
        let (sort, index) = id.coordinates();
        let numbers = &mut self.numbers[sort];
        if index >= numbers.len() {
            std::hint::cold_path();
            numbers.resize(2 * index + 1, 0);
        }
        if self.met.get(numbers[index] as usize) != Some(&id) {
            numbers[index] = self.met.len() as u32;
            self.met.push(id);
        }
        numbers[index]
    }
}

impl<'link> CacheKeys<'link> {
    pub fn new(spine: &'link Spine<'link>, facts: &'link Facts) -> Self {
        let [functions, sites, layouts] = [spine.functions().len(), facts.sites.len(), facts.layouts.len()]
            .map(|count| std::iter::repeat_with(OnceLock::new).take(count).collect());
        Self { spine, facts, functions, sites, layouts, unknown_stores: OnceLock::new(), workspaces: Mutex::default() }
    }

    pub fn key(&self, context: ContextId) -> CacheKey {
        let workspaces = || self.workspaces.lock().expect("no thread panics with this lock");
        let spare = workspaces().pop();
        let mut workspace = spare.unwrap_or_else(|| {
            let [whole, part] = std::array::from_fn(|_| Description::new(self.spine, self.facts));
            Workspace { whole, part, numbering: Numbering::default() }
        });
        let key = self.key_in(&mut workspace, context);
        workspaces().push(workspace);
        key
    }

    fn key_in(&self, Workspace { whole, part, numbering }: &mut Workspace<'link>, context: ContextId) -> CacheKey {
        let reader = Reader::new(self.spine, self.facts, context);
        numbering.met.clear();
        numbering.number(Id::Context(context));
        numbering.number(Id::Site(reader.root()));
        for index in 0.. {
            let Some(&id) = numbering.met.get(index) else { break };
            let named = match self.shared(id) {
                Some(shared) => {
                    let (digest, named) = shared.get_or_init(|| {
                        self.describe(reader, id, part);
                        (part.bytes.take_digest(), part.ids.drain(..).collect())
                    });
                    whole.bytes.add(digest);
                    &named[..]
                }
                None => {
                    whole.ids.clear();
                    self.describe(reader, id, whole);
                    &whole.ids
                }
            };
            named.iter().for_each(|&named| whole.bytes.add(numbering.number(named)));
        }
        CacheKey { digest: whole.bytes.take_digest(), ids: numbering.met[..].into() }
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

    fn describe(&self, reader: Reader<'_>, id: Id, description: &mut Description<'_>) {
        match id {
            Id::Context(context) => {
                reader.signature(context).describe(description);
                reader.code(context).describe(description);
            }
            Id::Function(function) => describe_function(self.spine.body(function), description),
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
