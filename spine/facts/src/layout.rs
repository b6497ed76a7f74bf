//! How each site's objects lie in memory.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use pit_abi::Kinds;
use pit_abi::object::Elements;
use pit_abi::shape::SLOT_LIMIT;
use pit_spine::{Spine, TextId};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::fact::{Fact, TRACKED};
use crate::heap::Heap;
use crate::sites::{SiteId, SiteKind};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LayoutId(u32);
entity_impl!(LayoutId, "layout");

/// The words of a record, a closure or a cell.
#[derive(Clone, PartialEq, Eq, Hash, Default, Debug)]
pub struct Layout {
    /// The keys of a record's slots, in order.
    pub keys: Vec<TextId>,
    /// How many words follow the header.
    pub words: u32,
    /// Which words are raw doubles.
    pub raw: u64,
    /// A table of other keys follows the slots.
    pub is_open: bool,
    /// The last word is a prototype.
    pub inherits: bool,
    /// Code may look for its keys by their hashes.
    pub is_searched: bool,
}

/// One word of an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Slot {
    pub index: u32,
    pub is_raw: bool,
}

impl Layout {
    pub fn word(&self, index: u32) -> Slot {
        Slot { index, is_raw: self.raw.checked_shr(index).is_some_and(|bits| bits & 1 != 0) }
    }

    pub fn slot(&self, key: TextId) -> Option<Slot> {
        self.keys.iter().position(|&other| other == key).map(|index| self.word(index as u32))
    }
}

/// Gives every site its layout or its kind of elements.
pub(crate) fn plan(spine: &Spine<'_>, heap: &mut Heap, options: Options) -> PrimaryMap<LayoutId, Layout> {
    let classes = classes(heap);
    plan_arrays(heap, &classes, options);
    let records = RecordSurvey::new(heap, &classes);
    let mut layouts = PrimaryMap::new();
    let mut ids = FxHashMap::default();
    for id in heap.sites.keys() {
        let site = &heap.sites[id];
        let plain = |words: u32| {
            let raw = raw_mask((0..words).map(|index| heap.fact(site.place(index))));
            Layout { words, raw, ..Layout::default() }
        };
        let mut layout = match site.kind {
            SiteKind::Array => Layout::default(),
            SiteKind::Cell => plain(1),
            SiteKind::Function => plain(spine.body(site.function()).code.record.captures),
            SiteKind::Record => records.layout(spine, heap, id, classes[id.index()]),
        };
        if !options.unbox {
            layout.raw = 0;
        }
        heap.sites[id].layout = *ids.entry(layout).or_insert_with_key(|layout| layouts.push(layout.clone()));
    }
    layouts
}

fn raw_mask(words: impl Iterator<Item = Fact>) -> u64 {
    words.take(SLOT_LIMIT).enumerate().fold(0, |mask, (index, fact)| mask | u64::from(fact.is_float()) << index)
}

/// For each site, the first of those that it meets at an operation, directly or through others.
fn classes(heap: &Heap) -> Vec<SiteId> {
    fn find(parents: &mut [SiteId], mut site: SiteId) -> SiteId {
        while parents[site.index()] != site {
            parents[site.index()] = parents[parents[site.index()].index()];
            site = parents[site.index()];
        }
        site
    }
    let mut parents: Vec<SiteId> = heap.sites.keys().collect();
    for &set in &heap.meetings {
        for pair in heap.sets.members(set).windows(2) {
            let (left, right) = (find(&mut parents, pair[0]), find(&mut parents, pair[1]));
            parents[left.max(right).index()] = left.min(right);
        }
    }
    heap.sites.keys().map(|site| find(&mut parents, site)).collect()
}

fn plan_arrays(heap: &mut Heap, classes: &[SiteId], options: Options) {
    let mut contents = vec![Fact::NONE; classes.len()];
    let mut meets_unknown = vec![false; classes.len()];
    for (id, site) in heap.sites.iter().filter(|(_, site)| site.kind == SiteKind::Array) {
        let elements = heap.fact(site.contents());
        let is_generic = site.is_generic || site.meets_unknown || !options.unbox || elements.may_be(TRACKED);
        meets_unknown[classes[id.index()].index()] |= site.meets_unknown || site.escapes;
        let class = &mut contents[classes[id.index()].index()];
        *class = class.or(if is_generic { Fact::ANY } else { elements });
    }
    for (id, site) in heap.sites.iter_mut() {
        let all = contents[classes[id.index()].index()];
        site.class = Some(classes[id.index()]).filter(|class| !meets_unknown[class.index()]);
        let integers = |low: f64, high: f64| all.is_integer() && all.low >= low && all.high <= high;
        site.elements = match all {
            _ if all.is_float() => Elements::Float,
            _ if integers(0.0, u8::MAX.into()) => Elements::Byte,
            _ if integers(i32::MIN.into(), i32::MAX.into()) => Elements::Int32,
            _ if all.may_be(Kinds::LOGICAL) && all.is(Kinds::LOGICAL | Kinds::NULL) => Elements::Logical,
            _ => Elements::Any,
        };
    }
}

/// What the records of each class have in common. Where they agree on a key's slot, reading it needs no test.
struct RecordSurvey {
    /// By class and key: how many sites have the key, and all that they hold under it.
    keys: FxHashMap<(SiteId, TextId), (u32, Fact)>,
    /// By class: all of its keys, and the fewest that any of its sites has.
    classes: FxHashMap<SiteId, (Vec<TextId>, usize)>,
}

impl RecordSurvey {
    fn new(heap: &Heap, classes: &[SiteId]) -> Self {
        let mut survey = Self { keys: FxHashMap::default(), classes: FxHashMap::default() };
        for id in heap.sites.keys().filter(|&id| heap.sites[id].kind == SiteKind::Record) {
            let (class_keys, fewest) = survey.classes.entry(classes[id.index()]).or_insert((Vec::new(), usize::MAX));
            *fewest = heap.stored_keys(id).count().min(*fewest);
            for key in heap.stored_keys(id).take(SLOT_LIMIT) {
                let (count, all) = survey.keys.entry((classes[id.index()], key)).or_insert((0, Fact::NONE));
                class_keys.extend((*count == 0).then_some(key));
                (*count, *all) = (*count + 1, all.or(heap.settled_field(id, key)));
            }
        }
        survey
    }

    fn layout(&self, spine: &Spine<'_>, heap: &Heap, id: SiteId, class: SiteId) -> Layout {
        let (site, (class_keys, fewest)) = (&heap.sites[id], &self.classes[&class]);
        // A null slot is an absent key, so a site can take on the keys of the others, if that at most doubles any.
        let is_uniform = class_keys.len() <= (2 * fewest + 2).min(SLOT_LIMIT / 2);
        let mut keys = if is_uniform { class_keys.clone() } else { heap.stored_keys(id).take(SLOT_LIMIT).collect() };
        let contents = |key| self.keys[&(class, key)].1.or(heap.settled_field(id, key));
        keys.sort_unstable_by_key(|&key| (Reverse(self.keys[&(class, key)].0), spine.text(key)));
        let is_open =
            site.escapes || heap.stored_keys(id).count() > SLOT_LIMIT || !heap.fact(site.contents()).is_none();
        Layout {
            words: keys.len() as u32 + u32::from(is_open) + u32::from(site.is_generic),
            raw: raw_mask(keys.iter().map(|&key| contents(key))),
            keys,
            is_open,
            inherits: site.is_generic,
            is_searched: site.escapes || site.is_indexed && !is_open,
        }
    }
}
