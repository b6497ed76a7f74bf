//! Tables of methods, which let a call find in a record's shape what it would have to search the prototypes for.
//!
//! ```text
//! def Circle = meme(Figure, {area: self => 3.14 * self.r * self.r})
//! def Square = meme(Figure, {area: self => self.side * self.side})
//! arrfor([meme(Circle, {r: 1}), meme(Square, {side: 2})], figure => print(figure.area(figure)))
//! ```
//!
//! The facts of fields hold for the whole run. If they leave one static function for a key, or null, then every read of
//! that key from the site's records gives it, whenever it runs. A key has one index in all the tables of a class.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use pit_abi::Kinds;
use pit_spine::{Spine, TextId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::{Heap, Part};
use crate::fact::Fact;
use crate::ids::SiteId;
use crate::layout::Method;
use crate::site::{SiteKind, Traits};

/// How many prototypes are searched for a method.
const ANCESTOR_LIMIT: usize = 32;
/// Each table makes a shape of its own. With more than this in a class, a pool would have too many shapes to list.
const TABLE_LIMIT: usize = 28;

pub(super) type Tables = FxHashMap<SiteId, Vec<Option<Method>>>;

impl Heap {
    /// Notes a read of a method, if it may give one thing for some records and another for others.
    pub fn note_method(&mut self, container: Fact, key: TextId, method: Fact) {
        let functions = self.sets.members(method.sites);
        let varies = functions.len() > 1 || method.may_be(Kinds::NULL);
        if varies && functions.first().is_some_and(|&function| self.has(function, Traits::STATIC)) {
            self.method_reads.insert((container.sites, key));
        }
    }
}

/// The table of each site that some read tells from the others by its methods.
pub(super) fn tables(spine: &Spine<'_>, heap: &Heap, classes: &[SiteId]) -> Tables {
    // By class, and then by key.
    let mut all = FxHashMap::<SiteId, BTreeMap<&str, Vec<(SiteId, Method)>>>::default();
    for &(set, key) in &heap.method_reads {
        let records = heap.sets.members(set).iter().filter(|&&member| heap.nodes[member].kind == SiteKind::Record);
        let sites = records.flat_map(|site| heap.pool(*site).map_or(std::slice::from_ref(site), |pool| &pool.sites));
        let methods: Option<Vec<_>> = sites.map(|&site| Some((site, fixed_method(heap, site, key)?))).collect();
        if let Some(methods) = methods.filter(|methods| methods.windows(2).any(|pair| pair[0].1 != pair[1].1)) {
            all.entry(classes[methods[0].0.index()]).or_default().entry(spine.text(key)).or_default().extend(methods);
        }
    }
    let of_class = |keys: BTreeMap<&str, Vec<(SiteId, Method)>>| {
        let mut tables = Tables::default();
        for (index, methods) in keys.into_values().enumerate() {
            for (site, method) in methods {
                let table = tables.entry(site).or_default();
                table.resize(index + 1, None);
                table[index] = Some(method);
            }
        }
        let distinct = tables.values().collect::<FxHashSet<_>>().len();
        (distinct <= TABLE_LIMIT).then_some(tables)
    };
    all.into_values().filter_map(of_class).flatten().collect()
}

/// What every read of a key from a site's records gives, if that is one static function or null.
fn fixed_method(heap: &Heap, site: SiteId, key: TextId) -> Option<Method> {
    let (mut chain, mut found) = (vec![site], Vec::new());
    for index in 0..=ANCESTOR_LIMIT {
        let Some(&site) = chain.get(index) else {
            return found.iter().all(|&other| other == found[0]).then_some(Method { key, function: *found.first()? });
        };
        let own = named_field(heap, site, key)?;
        if !own.is(Kinds::NULL) {
            let &[function] = &heap.members(own, SiteKind::Function)[..] else { return None };
            let is_static = heap.has(function, Traits::STATIC) && heap.pool(function).is_none();
            (is_static && own.is(Kinds::FUNCTION) && own.unknown().is_empty()).then_some(())?;
            found.push(Some(function));
            continue;
        }
        let inherits = heap.has(site, Traits::GENERIC);
        let prototype = if inherits { heap.places.peek(heap.fixed_place(site, Part::Prototype)) } else { Fact::NULL };
        prototype.unknown().is_empty().then_some(())?;
        found.extend(prototype.may_be(Kinds::NULL).then_some(None));
        chain.extend(heap.members(prototype, SiteKind::Record));
    }
    None
}

/// What a single site's records hold under a key, if only stores that name the key and know the site can reach it.
fn named_field(heap: &Heap, site: SiteId, key: TextId) -> Option<Fact> {
    let is_named = heap.pool(site).is_none() && heap.stored_blindly(site, key).all(|fact| fact.is_none());
    is_named.then(|| heap.stored_by_name(site, key))
}
