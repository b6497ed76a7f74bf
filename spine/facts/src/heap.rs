//! The abstract heap: a fact for every place that outlives a call, and who must look again when one grows.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use pit_abi::Kinds;
use pit_abi::object::Elements;
use pit_spine::{Origin, Spine, TextId, VariableId};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::context::ContextId;
use crate::fact::{Fact, TRACKED};
use crate::layout::LayoutId;
use crate::numbers::{self, Steps};
use crate::reasons::Reasons;
use crate::sites::{Members, Site, SiteId, SiteKind, SiteSet, SiteSets};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PlaceId(u32);
entity_impl!(PlaceId, "place");

struct Place {
    fact: Fact,
    readers: SmallVec<[ContextId; 4]>,
}

#[derive(Clone, Copy)]
struct Field {
    place: PlaceId,
    is_stored: bool,
}

/// A property that spreads from an object to all that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Escapes,
    Stone,
}

pub(crate) struct Heap {
    pub sites: PrimaryMap<SiteId, Site>,
    pub sets: SiteSets,
    /// Module variables come first.
    places: PrimaryMap<PlaceId, Place>,
    /// For each module variable that is read, the kinds that some read gives besides what it holds.
    variable_reads: SecondaryMap<VariableId, Option<Kinds>>,
    subscriptions: FxHashSet<(PlaceId, ContextId)>,
    fields: FxHashMap<(SiteId, TextId), Field>,
    /// What is stored in unknown records, by key; `None` stands for computed keys.
    unknown_stores: FxHashMap<Option<TextId>, PlaceId>,
    /// The sets whose members one operation must be able to read or write.
    pub meetings: FxHashSet<SiteSet>,
    /// The sets that reach an operation which may notice any field of their members, or of what those hold.
    pub exposures: FxHashSet<SiteSet>,
    /// It is filled once the analysis is over.
    pub unused_exports: FxHashSet<(SiteId, TextId)>,
    /// The context being solved, which reads subscribe.
    pub reader: ContextId,
    /// Contexts that read a place which has since grown.
    pub woken: Vec<ContextId>,
    /// Marks that have yet to spread.
    pending_marks: Vec<(SiteId, Mark)>,
    pub reasons: Reasons,
}

impl Heap {
    pub fn new(spine: &Spine<'_>) -> Self {
        let mut heap = Self {
            // Room that is never used costs nothing, and growing would copy everything.
            sites: PrimaryMap::with_capacity(spine.operation_count() / 8),
            sets: SiteSets::new(),
            places: PrimaryMap::with_capacity(spine.operation_count() / 2),
            variable_reads: SecondaryMap::with_capacity(spine.variable_count() as usize),
            subscriptions: FxHashSet::default(),
            fields: FxHashMap::with_capacity_and_hasher(spine.operation_count() / 16, FxBuildHasher),
            unknown_stores: FxHashMap::default(),
            meetings: FxHashSet::default(),
            exposures: FxHashSet::default(),
            unused_exports: FxHashSet::default(),
            reader: ContextId::new(0),
            woken: Vec::new(),
            pending_marks: Vec::new(),
            reasons: Reasons::new(),
        };
        heap.new_places(spine.variable_count());
        heap
    }

    /// Gives the first of `count` consecutive empty places.
    pub fn new_places(&mut self, count: u32) -> PlaceId {
        let first = self.places.next_key();
        for _ in 0..count {
            self.places.push(Place { fact: Fact::NONE, readers: SmallVec::new() });
        }
        first
    }

    pub fn variable(variable: VariableId) -> PlaceId {
        PlaceId::new(variable.index())
    }

    /// What a module variable holds, or else a value of the `other` kinds.
    pub fn read_variable(&mut self, variable: VariableId, other: Kinds) -> Fact {
        *self.variable_reads[variable].get_or_insert(Kinds::NONE) |= other;
        self.read(Self::variable(variable)).or_kinds(other)
    }

    /// All that the reads of a module variable give.
    pub fn reads_of(&self, variable: VariableId) -> Fact {
        self.variable_reads[variable].map_or(Fact::NONE, |other| self.fact(Self::variable(variable)).or_kinds(other))
    }

    pub fn new_site(&mut self, kind: SiteKind, origin: Origin, place_count: u32) -> SiteId {
        let places = self.new_places(place_count);
        let site = self.sites.push(Site {
            kind,
            origin,
            escapes: false,
            may_be_stone: false,
            shrinks: false,
            is_generic: false,
            has_any_shape: false,
            is_indexed: false,
            meets_unknown: false,
            is_static: false,
            maker: None,
            entry: None,
            keys: Vec::new(),
            places,
            layout: LayoutId::new(0),
            elements: Elements::Any,
            class: None,
            salt: 0,
        });
        self.sets.add_singleton(site, kind);
        site
    }

    /// An object from this site.
    pub fn object(&self, site: SiteId) -> Fact {
        let set = self.sets.singleton(site);
        Fact::objects(self.sets.kinds(set), set)
    }

    pub fn members(&self, fact: Fact, kind: SiteKind) -> impl Iterator<Item = SiteId> + Clone {
        let set = if fact.may_be(kind.kinds()) { fact.sites } else { SiteSet::EMPTY };
        let is_pure = self.sets.kinds(set) == kind.kinds();
        self.sets.members(set).iter().copied().filter(move |&site| is_pure || self.sites[site].kind == kind)
    }

    /// The members, for a loop that changes the heap.
    pub fn owned_members(&self, fact: Fact, kind: SiteKind) -> Members {
        let mut members = Members::new();
        self.members(fact, kind).for_each(|site| members.push(site));
        members
    }

    #[inline]
    pub fn join(&mut self, left: Fact, right: Fact) -> Fact {
        if left.sites == SiteSet::EMPTY && right.sites == SiteSet::EMPTY {
            return left.or(right);
        }
        let (left_sites, right_sites) = (self.counted_sites(left), self.counted_sites(right));
        let union = self.sets.union(left_sites, right_sites);
        if union == SiteSet::SATURATED {
            self.mark(left, Mark::Escapes);
            self.mark(right, Mark::Escapes);
        }
        left.joined(right, union)
    }

    /// A fact's sites, less those of the kinds that narrowing took away.
    fn counted_sites(&mut self, fact: Fact) -> SiteSet {
        let kinds = self.sets.kinds(fact.sites);
        if kinds.within(fact.kinds) {
            return fact.sites;
        }
        let members = self.sets.members(fact.sites).iter().copied();
        let members = members.filter(|&site| fact.may_be(self.sites[site].kind.kinds())).collect();
        self.sets.intern(members, kinds & fact.kinds)
    }

    pub fn fact(&self, place: PlaceId) -> Fact {
        self.places[place].fact
    }

    pub fn read(&mut self, place: PlaceId) -> Fact {
        let Place { fact, readers } = &mut self.places[place];
        // Most places have a few readers, who stay out of the table.
        let first = &readers[..readers.len().min(readers.inline_size())];
        if !first.contains(&self.reader)
            && (first.len() < readers.inline_size() || self.subscriptions.insert((place, self.reader)))
        {
            readers.push(self.reader);
        }
        *fact
    }

    /// Adds to a place, widening its range unless `steps` is `None`. Gives whether it grew.
    pub fn write(&mut self, place: PlaceId, fact: Fact, steps: Option<Steps>) -> bool {
        let old = self.places[place].fact;
        let new = self.join(old, fact);
        if new != old {
            self.places[place].fact = steps.map_or(new, |steps| numbers::widen(old, new, steps));
            self.wake(place);
        }
        new != old
    }

    fn wake(&mut self, place: PlaceId) {
        self.woken.extend(&self.places[place].readers);
    }

    /// Adds to one of a site's places, and passes the site's marks on to the value.
    pub fn store(&mut self, site: SiteId, place: PlaceId, value: Fact) -> bool {
        let Site { kind, escapes, may_be_stone, .. } = self.sites[site];
        if matches!(kind, SiteKind::Array | SiteKind::Record) {
            if escapes {
                self.mark(value, Mark::Escapes);
            } else if may_be_stone {
                self.mark(value, Mark::Stone);
            }
        }
        self.write(place, value, Some(if kind == SiteKind::Array { Steps::Fine } else { Steps::Medium }))
    }

    pub fn mark(&mut self, fact: Fact, mark: Mark) {
        for &id in self.sets.members(fact.sites) {
            let site = &mut self.sites[id];
            let flag = if mark == Mark::Escapes { &mut site.escapes } else { &mut site.may_be_stone };
            if fact.may_be(site.kind.kinds()) && !std::mem::replace(flag, true) {
                self.pending_marks.push((id, mark));
                if mark == Mark::Escapes {
                    self.reasons.note_escape(id);
                }
            }
        }
    }

    /// Spreads marks until a function escapes, and gives it; or until none is left.
    pub fn spread_marks(&mut self) -> Option<SiteId> {
        while let Some((id, mark)) = self.pending_marks.pop() {
            self.reasons.blame_holder(id);
            match self.sites[id].kind {
                SiteKind::Function if mark == Mark::Escapes => return Some(id),
                SiteKind::Function | SiteKind::Cell => continue,
                SiteKind::Array | SiteKind::Record => self.sites[id].may_be_stone = true,
            }
            let places = self.parts(id);
            for &place in &places {
                self.mark(self.fact(place), mark);
            }
            if mark == Mark::Escapes {
                if self.sites[id].kind == SiteKind::Array {
                    self.sites[id].is_generic = true;
                    self.sites[id].shrinks = true;
                    self.write(places[0], Fact::ANY, None);
                }
                self.wake(places[0]);
            }
        }
        None
    }

    /// The places of all that an array or a record holds, with its contents first.
    pub fn parts(&self, id: SiteId) -> SmallVec<[PlaceId; 3]> {
        let site = &self.sites[id];
        match site.kind {
            SiteKind::Function | SiteKind::Cell => SmallVec::new(),
            SiteKind::Array => smallvec![site.contents()],
            SiteKind::Record => {
                let fields = site.keys.iter().map(|&key| self.fields[&(id, key)].place);
                [site.contents(), site.prototype()].into_iter().chain(fields).collect()
            }
        }
    }

    pub fn expose(&mut self, fact: Fact) {
        if fact.may_be(Kinds::ARRAY | Kinds::RECORD) {
            self.exposures.insert(fact.sites);
        }
    }

    /// Whether any operation reads one of a record's keys by name.
    pub fn is_read(&self, site: SiteId, key: TextId) -> bool {
        !self.places[self.fields[&(site, key)].place].readers.is_empty()
    }

    /// The keys that a record needs room for.
    pub fn stored_keys(&self, site: SiteId) -> impl Iterator<Item = TextId> + Clone {
        self.sites[site].keys.iter().copied().filter(move |&key| !self.unused_exports.contains(&(site, key)))
    }

    fn meet(&mut self, container: Fact) {
        if self.sets.members(container.sites).len() > 1 {
            let sites = self.counted_sites(container);
            self.meetings.insert(sites);
        }
    }

    /// The arrays that one operation reaches, which must therefore hold their elements alike.
    pub fn accessed_arrays(&mut self, container: Fact) -> Members {
        self.meet(container.only(Kinds::ARRAY));
        self.note_unknown_arrays(container);
        self.owned_members(container, SiteKind::Array)
    }

    pub fn note_unknown_arrays(&mut self, container: Fact) {
        if container.unknown().meets(Kinds::ARRAY) {
            self.owned_members(container, SiteKind::Array)
                .into_iter()
                .for_each(|site| self.sites[site].meets_unknown = true);
        }
    }

    /// What the container's arrays give at an index that may be out of range or, if `was_in_range`, once was not.
    pub fn read_element(&mut self, container: Fact, was_in_range: bool) -> Fact {
        let mut result = if container.unknown().meets(Kinds::ARRAY) { Fact::ANY } else { Fact::NONE };
        for site in self.accessed_arrays(container) {
            let element = self.read(self.sites[site].contents());
            result = self.join(result, element);
            if !was_in_range || self.sites[site].shrinks {
                result = result.or(Fact::NULL);
            }
        }
        result
    }

    pub fn store_element(&mut self, container: Fact, value: Fact) {
        if container.unknown().meets(Kinds::ARRAY) {
            self.mark(value, Mark::Escapes);
        }
        for site in self.accessed_arrays(container) {
            self.store(site, self.sites[site].contents(), value);
        }
    }

    pub fn shrink(&mut self, container: Fact) {
        for site in self.owned_members(container, SiteKind::Array) {
            if !std::mem::replace(&mut self.sites[site].shrinks, true) {
                self.wake(self.sites[site].contents());
            }
        }
    }

    /// Declares a key of a record literal. Unlike any other field, it does not start as null.
    pub fn declare_field(&mut self, site: SiteId, key: TextId) {
        let place = self.new_places(1);
        self.fields.insert((site, key), Field { place, is_stored: true });
        self.sites[site].keys.push(key);
    }

    fn field(&mut self, site: SiteId, key: TextId) -> &mut Field {
        self.fields.entry((site, key)).or_insert_with(|| Field {
            place: self.places.push(Place { fact: Fact::NULL, readers: SmallVec::new() }),
            is_stored: false,
        })
    }

    fn unknown_store(&mut self, key: Option<TextId>) -> PlaceId {
        let empty = || self.places.push(Place { fact: Fact::NONE, readers: SmallVec::new() });
        *self.unknown_stores.entry(key).or_insert_with(empty)
    }

    /// What a record's own field holds under a key, or under any key if that is `None`.
    pub fn read_own_field(&mut self, site: SiteId, key: Option<TextId>) -> Fact {
        let computed = self.read(self.sites[site].contents());
        let named = match key {
            Some(key) => {
                let place = self.field(site, key).place;
                self.read(place)
            }
            None => self.read_named(site).or(Fact::NULL),
        };
        let own = self.join(named, computed);
        match key {
            _ if !self.sites[site].escapes => own,
            None => self.join(own, Fact::ANY),
            Some(_) => [key, None].into_iter().fold(own, |own, key| {
                let place = self.unknown_store(key);
                let stored = self.read(place);
                self.join(own, stored)
            }),
        }
    }

    /// Joining a record's fields could overflow a set, so it waits until something reads them all.
    fn read_named(&mut self, site: SiteId) -> Fact {
        let named = self.sites[site].named();
        if !std::mem::replace(&mut self.sites[site].is_indexed, true) {
            for key in self.sites[site].keys.clone() {
                self.write(named, self.fact(self.fields[&(site, key)].place), Some(Steps::Medium));
            }
        }
        self.read(named)
    }

    /// In no order.
    pub fn field_keys(&self) -> impl Iterator<Item = (SiteId, TextId)> {
        self.fields.keys().copied()
    }

    /// In no order.
    pub fn unknown_stores(&self) -> impl Iterator<Item = (Option<TextId>, Fact)> {
        self.unknown_stores.iter().map(|(&key, &place)| (key, self.fact(place)))
    }

    /// The facts that `read_own_field` joins, once the analysis is over.
    pub fn field_sources(&self, site: SiteId, key: TextId) -> impl Iterator<Item = Fact> {
        let unknown = [Some(key), None].into_iter().filter(move |_| self.sites[site].escapes);
        let others = unknown.filter_map(|key| self.unknown_stores.get(&key).copied());
        let named = self.fields.get(&(site, key)).map_or(Fact::NULL, |field| self.fact(field.place));
        others.chain([self.sites[site].contents()]).map(|place| self.fact(place)).chain([named])
    }

    /// Their join, without the sites.
    pub fn settled_field(&self, site: SiteId, key: TextId) -> Fact {
        let facts = self.field_sources(site, key);
        facts.fold(Fact::NONE, |all, fact| all.or(fact.without(TRACKED)).or_kinds(fact.kinds & TRACKED))
    }

    /// What the container's records give under a key, their prototypes included.
    pub fn read_field(&mut self, container: Fact, key: Option<TextId>) -> Fact {
        let mut result = if container.unknown().meets(Kinds::RECORD) { Fact::ANY } else { Fact::NONE };
        self.meet(container.only(Kinds::RECORD));
        let mut chain = self.owned_members(container, SiteKind::Record);
        let mut next = 0;
        while let Some(&site) = chain.get(next) {
            next += 1;
            let mut found = self.read_own_field(site, key);
            if self.sites[site].is_generic && found.may_be(Kinds::NULL) {
                let prototype = self.read(self.sites[site].prototype());
                let beyond =
                    if prototype.unknown().meets(Kinds::RECORD) { Fact::ANY } else { prototype.only(Kinds::NULL) };
                found = self.join(found.without(Kinds::NULL), beyond);
                for parent in self.members(prototype, SiteKind::Record) {
                    if !chain.contains(&parent) {
                        chain.push(parent);
                    }
                }
            }
            result = self.join(result, found);
        }
        result
    }

    pub fn store_field(&mut self, container: Fact, key: Option<TextId>, value: Fact) {
        if container.unknown().meets(Kinds::RECORD) {
            self.mark(value, Mark::Escapes);
            let place = self.unknown_store(key);
            self.write(place, value.without(TRACKED).or_kinds(value.kinds & TRACKED), Some(Steps::Medium));
        }
        self.meet(container.only(Kinds::RECORD));
        for site in self.owned_members(container, SiteKind::Record) {
            let grew = match key {
                None => self.store(site, self.sites[site].contents(), value),
                Some(key) => self.store_named(site, key, value),
            };
            if grew {
                self.wake(self.sites[site].changes());
            }
        }
    }

    fn store_named(&mut self, site: SiteId, key: TextId, value: Fact) -> bool {
        let field = self.field(site, key);
        let place = field.place;
        // Deleting a key is no reason to give it a slot.
        if !value.is(Kinds::NULL) && !std::mem::replace(&mut field.is_stored, true) {
            self.sites[site].keys.push(key);
        }
        let grew = self.store(site, place, value);
        if grew && self.sites[site].is_indexed {
            self.write(self.sites[site].named(), value, Some(Steps::Medium));
        }
        grew
    }

    /// Stores the own fields of the source's records in the target's.
    pub fn copy_fields(&mut self, target: Fact, source: Fact) {
        if source.unknown().meets(Kinds::RECORD) {
            self.store_field(target, None, Fact::ANY);
        }
        for site in self.owned_members(source, SiteKind::Record) {
            self.read(self.sites[site].changes());
            let computed = self.read(self.sites[site].contents());
            let computed = if self.sites[site].escapes { self.join(computed, Fact::ANY) } else { computed };
            if !computed.is(Kinds::NULL) {
                self.store_field(target, None, computed);
            }
            for key in self.sites[site].keys.clone() {
                let value = self.fact(self.fields[&(site, key)].place);
                self.store_field(target, Some(key), value);
            }
        }
    }
}
