//! Decides how each site's objects lie in memory.
//!
//! Sites that meet at an operation form a *class*, and agree on as much as they can, so that the operation needs no test.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, PrimaryMap};
use pit_abi::Kinds;
use pit_abi::object::Elements;
use pit_abi::shape::SLOT_LIMIT;
use pit_spine::{Spine, TextId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::environments::Environments;
use super::exports::Unused;
use super::heap::{Heap, Node, Part};
use super::methods::{self, Tables};
use crate::fact::Fact;
use crate::ids::{LayoutId, SiteId};
use crate::layout::Layout;
use crate::options::Options;
use crate::site::{ArrayClass, SiteKind, Traits};

#[derive(Default)]
pub(super) struct Layouts {
    all: PrimaryMap<LayoutId, Layout>,
    ids: FxHashMap<Layout, LayoutId>,
}

impl Layouts {
    pub fn intern(&mut self, layout: Layout) -> LayoutId {
        *self.ids.entry(layout).or_insert_with_key(|layout| self.all.push(layout.clone()))
    }
}

pub(super) struct Plan {
    pub layouts: PrimaryMap<LayoutId, Layout>,
    pub sites: PrimaryMap<SiteId, (LayoutId, Elements, Option<ArrayClass>)>,
}

pub(super) fn plan(
    spine: &Spine<'_>,
    records: &RecordSurvey<'_>,
    (environments, mut layouts): (&Environments, Layouts),
    options: Options,
) -> Plan {
    let RecordSurvey { heap, classes, .. } = *records;
    let survey = Survey::new(spine, heap, classes);
    let mut tables = if options.unbox { methods::tables(spine, heap, classes) } else { Tables::default() };
    let site = |(id, node): (SiteId, &Node)| {
        let class = classes[id.index()];
        let (mut elements, mut array_class) = (Elements::Any, None);
        let mut layout = match node.kind {
            _ if node.pool.is_some() => Layout::default(),
            SiteKind::Array => {
                let traits = survey.traits[class.index()];
                if options.unbox && !traits.intersects(Traits::GENERIC | Traits::MEETS_UNKNOWN) {
                    elements = elements_for(survey.word(heap, class, Part::Contents));
                }
                if !traits.intersects(Traits::ESCAPES | Traits::MEETS_UNKNOWN) {
                    array_class = Some(ArrayClass { first: class, salt: heap.nodes[class].salt });
                }
                Layout::default()
            }
            SiteKind::Cell | SiteKind::Function if let Some(tenant) = environments.tenants.get(&id) => {
                let environment = &environments.by_maker[&tenant.maker];
                if environment.member(tenant.pc).is_some_and(|member| !member.is_satellite) {
                    return (environment.layout, elements, array_class);
                }
                Layout { words: 1, ..Layout::default() }
            }
            SiteKind::Cell | SiteKind::Function => {
                let words = words(spine, node);
                let raw = raw_mask(words.clone().map(|part| survey.word(heap, class, part)));
                Layout { words: words.len() as u32, raw, ..Layout::default() }
            }
            SiteKind::Record if let Some(&layout) = environments.hosts.get(&id) => {
                return (layout, elements, array_class);
            }
            SiteKind::Record => Layout { methods: tables.remove(&id).unwrap_or_default(), ..records.layout(spine, id) },
        };
        if !options.unbox {
            layout.raw = 0;
        }
        (layouts.intern(layout), elements, array_class)
    };
    let sites = heap.nodes.iter().map(site).collect();
    Plan { layouts: layouts.all, sites }
}

/// The parts of an array, a cell or a closure.
pub(super) fn words(spine: &Spine<'_>, node: &Node) -> impl ExactSizeIterator<Item = Part> + Clone + use<> {
    let captures = (node.kind == SiteKind::Function).then(|| spine.body(node.origin.function).code.record.captures);
    (0..captures.unwrap_or(1)).map(move |index| if captures.is_some() { Part::Capture(index) } else { Part::Contents })
}

fn elements_for(all: Fact) -> Elements {
    let integers = |low: f64, high: f64| all.is_integer() && all.low >= low && all.high <= high;
    match all {
        _ if all.is_float() => Elements::Float,
        _ if integers(0.0, u8::MAX.into()) => Elements::Byte,
        _ if integers(i32::MIN.into(), i32::MAX.into()) => Elements::Int32,
        _ if all.may_be(Kinds::LOGICAL) && all.is(Kinds::LOGICAL | Kinds::NULL) => Elements::Logical,
        _ => Elements::Any,
    }
}

pub(super) fn raw_mask(words: impl Iterator<Item = Fact>) -> u64 {
    words.take(SLOT_LIMIT).enumerate().fold(0, |mask, (index, fact)| mask | u64::from(fact.is_float()) << index)
}

/// For each site, the first of those that it meets at an operation, directly or through others.
pub(super) fn classes(heap: &Heap) -> Vec<SiteId> {
    fn find(parents: &mut [SiteId], mut site: SiteId) -> SiteId {
        while parents[site.index()] != site {
            parents[site.index()] = parents[parents[site.index()].index()];
            site = parents[site.index()];
        }
        site
    }
    let (mut parents, mut pools): (Vec<SiteId>, _) = (heap.nodes.keys().collect(), FxHashSet::default());
    for &set in &heap.meetings {
        let members = heap.sets.members(set);
        let pooled = members.iter().filter_map(|&member| heap.pool(member).filter(|_| pools.insert(member)));
        for &site in pooled.flat_map(|pool| &pool.sites).chain(members) {
            let (left, right) = (find(&mut parents, members[0]), find(&mut parents, site));
            parents[left.max(right).index()] = left.min(right);
        }
    }
    heap.nodes.keys().map(|site| find(&mut parents, site)).collect()
}

fn sites(heap: &Heap) -> impl Iterator<Item = (SiteId, &Node)> {
    heap.nodes.iter().filter(|(_, node)| node.pool.is_none())
}

/// What the arrays, the cells or the closures of each class have in common.
struct Survey {
    /// By class.
    traits: Vec<Traits>,
    /// By class and part, what all its sites but the first hold there.
    others: FxHashMap<(SiteId, Part), Fact>,
}

impl Survey {
    fn new(spine: &Spine<'_>, heap: &Heap, classes: &[SiteId]) -> Self {
        let mut survey = Self { traits: vec![Traits::empty(); classes.len()], others: FxHashMap::default() };
        for (id, node) in sites(heap).filter(|(_, node)| node.kind != SiteKind::Record) {
            let class = classes[id.index()];
            survey.traits[class.index()] |= node.traits;
            for part in words(spine, node).filter(|_| class != id) {
                let all = survey.others.entry((class, part)).or_insert(Fact::NONE);
                *all = all.or(heap.places.peek(heap.fixed_place(id, part)).untracked());
            }
        }
        survey
    }

    /// All that a class holds in a part. A pool is younger than its first site, so a class is named after a site.
    fn word(&self, heap: &Heap, class: SiteId, part: Part) -> Fact {
        let first = heap.places.peek(heap.fixed_place(class, part));
        self.others.get(&(class, part)).map_or(first, |&others| first.or(others))
    }
}

/// What the records of each class have in common. Where they agree on a key's slot, reading it needs no test.
pub(super) struct RecordSurvey<'link> {
    heap: &'link Heap,
    unused: &'link Unused,
    /// The class of each site.
    classes: &'link [SiteId],
    /// By class and key: how many sites have the key, and all that they hold under it.
    keys: FxHashMap<(SiteId, TextId), (u32, Fact)>,
    /// By class: all of its keys, and the fewest that any of its sites has.
    class_keys: FxHashMap<SiteId, (Vec<TextId>, usize)>,
}

impl<'link> RecordSurvey<'link> {
    pub fn new(heap: &'link Heap, unused: &'link Unused, classes: &'link [SiteId]) -> Self {
        let mut survey = Self { heap, unused, classes, keys: FxHashMap::default(), class_keys: FxHashMap::default() };
        for (id, _) in sites(heap).filter(|(_, site)| site.kind == SiteKind::Record) {
            let own_keys = survey.stored_keys(id);
            let (class_keys, fewest) = survey.class_keys.entry(classes[id.index()]).or_insert((Vec::new(), usize::MAX));
            *fewest = own_keys.len().min(*fewest);
            for &key in own_keys.iter().take(SLOT_LIMIT) {
                let (count, all) = survey.keys.entry((classes[id.index()], key)).or_insert((0, Fact::NONE));
                class_keys.extend((*count == 0).then_some(key));
                (*count, *all) = (*count + 1, all.or(heap.settled_field(id, key)));
            }
        }
        survey
    }

    /// The keys that a record needs room for.
    fn stored_keys(&self, site: SiteId) -> Vec<TextId> {
        self.heap.nodes[site].keys.iter().copied().filter(|&key| !self.unused.contains(&(site, key))).collect()
    }

    /// The keys in the order of their slots, each with all that its slot must hold, for sites that have one layout.
    pub fn slots(
        &self,
        spine: &Spine<'_>,
        sites: &[SiteId],
        mut keys: Vec<TextId>,
    ) -> impl Iterator<Item = (TextId, Fact)> {
        let in_class =
            |site: SiteId, key| self.keys.get(&(self.classes[site.index()], key)).copied().unwrap_or((0, Fact::NONE));
        keys.sort_unstable_by_key(|&key| (Reverse(in_class(sites[0], key).0), spine.text(key)));
        keys.into_iter().map(move |key| {
            let held = sites.iter().flat_map(|&site| [in_class(site, key).1, self.heap.settled_field(site, key)]);
            (key, held.fold(Fact::NONE, Fact::or))
        })
    }

    fn layout(&self, spine: &Spine<'_>, id: SiteId) -> Layout {
        let (heap, own_keys, (class_keys, fewest)) =
            (self.heap, self.stored_keys(id), &self.class_keys[&self.classes[id.index()]]);
        // A null slot is an absent key, so a site can take on the keys of the others, if that at most doubles any.
        let is_uniform = class_keys.len() <= (2 * fewest + 2).min(SLOT_LIMIT / 2);
        let keys = if is_uniform { class_keys } else { &own_keys[..own_keys.len().min(SLOT_LIMIT)] }.to_vec();
        let (keys, contents): (Vec<TextId>, Vec<Fact>) = self.slots(spine, &[id], keys).unzip();
        let [escapes, inherits, is_indexed] =
            [Traits::ESCAPES, Traits::GENERIC, Traits::INDEXED].map(|it| heap.has(id, it));
        let has_computed_keys = !heap.places.peek(heap.fixed_place(id, Part::Contents)).is_none();
        let is_open = escapes || own_keys.len() > SLOT_LIMIT || has_computed_keys;
        Layout {
            words: keys.len() as u32 + u32::from(is_open) + u32::from(inherits),
            raw: raw_mask(contents.into_iter()),
            keys,
            is_open,
            inherits,
            is_searched: escapes || is_indexed && !is_open,
            ..Layout::default()
        }
    }
}
