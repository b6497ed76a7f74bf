//! The abstract heap: sites, the parts of their objects, and the traits that spread among them.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use indexmap::{IndexMap, IndexSet};
use pit_abi::Kinds;
use pit_spine::{Origin, TextId, VariableId};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::places::{PlaceId, Places};
use crate::fact::Fact;
use crate::ids::{ContextId, SiteId, SiteSet};
use crate::numbers::{self, Steps};
use crate::reasons::Reasons;
use crate::sets::{Members, SiteSets};
use crate::site::{SiteKind, Traits};

/// Something that the objects of a site hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    /// An array's elements, a cell's value, or what is stored in a record under computed keys.
    Contents,
    Prototype,
    /// All that is stored by name in a record.
    Named,
    Field(TextId),
    Capture(u32),
    /// What the entries of a pool's functions give.
    Result,
}

/// A site or a pool, while the analysis runs.
pub(super) struct Node {
    pub kind: SiteKind,
    pub origin: Origin,
    /// The operation of the program's own that makes the objects, or that calls the built-in which does.
    pub author: Origin,
    pub traits: Traits,
    /// The context that makes a closure.
    pub maker: PackedOption<ContextId>,
    pub entry: PackedOption<ContextId>,
    /// The [owner](super::owners) of a record or a closure.
    pub owner: PackedOption<ContextId>,
    /// The keys that are stored in a record by name, in the order found.
    pub keys: Vec<TextId>,
    /// Tells apart the sites of one operation, and unlike their ids does not change with an edit elsewhere.
    pub salt: u32,
    /// The narrowest pool that it is in.
    pub parent: PackedOption<SiteId>,
    /// The widest pool that has taken account of it.
    pub admitted: PackedOption<SiteId>,
    /// For a pool, its index among the pools.
    pub pool: Option<u32>,
    pub set: SiteSet,
    /// The first of its places, which are consecutive.
    places: PlaceId,
}

impl Node {
    /// How many places a record has, besides its fields.
    pub const RECORD_PLACES: u32 = 4;
    pub const POOL_PLACES: u32 = 2;

    /// Its readers hear of a change to the traits that they depend on.
    fn traits_place(&self) -> PlaceId {
        self.places
    }

    /// It holds nothing. Its readers hear of every change to a record's fields, or to a pool's sites.
    pub fn changes(&self) -> PlaceId {
        self.places.plus(if self.pool.is_some() { 1 } else { 3 })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub place: PlaceId,
    pub is_stored: bool,
    /// Some operation reads it by name, other than through a pool.
    pub is_read: bool,
    /// Something stores to it besides the function that fills in the record's literal.
    pub is_replaced: bool,
}

impl Field {
    pub fn new(place: PlaceId, is_stored: bool) -> Self {
        Self { place, is_stored, is_read: false, is_replaced: false }
    }
}

/// What the sites of a pool have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Likeness {
    Operation(SiteKind, Origin, Origin),
    /// The keys of records, the kinds of the elements of arrays, or the operation of anything else.
    Layout(SiteKind, Vec<TextId>, Kinds, Option<Origin>),
    Kind,
}

/// See [`pools`](super::pools).
pub(super) struct Pool {
    pub likeness: Likeness,
    /// The site that it was made for.
    pub founder: SiteId,
    pub sites: Vec<SiteId>,
    /// For each part that is read through the pool, the place that gathers it from all the sites.
    pub gathered: IndexMap<Part, PlaceId, FxBuildHasher>,
    /// What is stored through the pool, and the traits that are given through it, for all its sites to get.
    pub stores: IndexMap<Part, Fact, FxBuildHasher>,
    pub imposed: Traits,
    /// If its functions are called through it, the arguments and then all the rest.
    pub arguments: SmallVec<[Fact; 1]>,
    /// How many of its sites have been passed those.
    pub called: usize,
}

/// Work for all the sites of a pool. It waits until nothing else is to be done, so that it is done for many changes at once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Chore {
    Store(SiteId, Part),
    Call(SiteId),
}

pub(super) struct Heap {
    pub nodes: PrimaryMap<SiteId, Node>,
    pub sets: SiteSets,
    /// Each with the count of `adoptions` when it was found.
    unions: FxHashMap<(SiteSet, SiteSet), (SiteSet, u32)>,
    /// How many times a site or a pool has joined a pool.
    pub adoptions: u32,
    /// Module variables come first.
    pub places: Places,
    /// For each module variable that is read, the kinds that some read gives besides what it holds.
    variable_reads: SecondaryMap<VariableId, Option<Kinds>>,
    pub fields: FxHashMap<(SiteId, TextId), Field>,
    /// What is stored in unknown records, by key; `None` stands for computed keys.
    pub unknown_stores: FxHashMap<Option<TextId>, PlaceId>,
    /// The sets whose members one operation must be able to read or write.
    pub meetings: FxHashSet<SiteSet>,
    /// The sets that reach an operation which may notice any field of their members, or of what those hold.
    pub exposures: FxHashSet<SiteSet>,
    /// The sets whose members one operation reads a method of, where that may differ from one to another.
    pub method_reads: FxHashSet<(SiteSet, TextId)>,
    pub pools: Vec<Pool>,
    pub pools_by_likeness: FxHashMap<Likeness, SiteId>,
    /// Sites and pools that have joined a pool which has yet to take account of them.
    pub newcomers: Vec<SiteId>,
    pub chores: IndexSet<Chore, FxBuildHasher>,
    /// Sites that have yet to pass `ESCAPES` or `STONE` on to what they hold.
    pending_marks: Vec<(SiteId, Traits)>,
    pub reasons: Reasons,
}

impl Heap {
    /// For a program of this many operations and module variables.
    pub fn new(size: usize, variables: u32) -> Self {
        // Room that is never used costs nothing, and growing would copy everything.
        let mut heap = Self {
            nodes: PrimaryMap::with_capacity(size / 4),
            sets: SiteSets::new(),
            unions: FxHashMap::default(),
            adoptions: 0,
            places: Places::with_capacity(2 * size),
            variable_reads: SecondaryMap::with_capacity(variables as usize),
            fields: FxHashMap::with_capacity_and_hasher(size / 16, FxBuildHasher),
            unknown_stores: FxHashMap::default(),
            meetings: FxHashSet::default(),
            exposures: FxHashSet::default(),
            method_reads: FxHashSet::default(),
            pools: Vec::new(),
            pools_by_likeness: FxHashMap::default(),
            newcomers: Vec::new(),
            chores: IndexSet::default(),
            pending_marks: Vec::new(),
            reasons: Reasons::new(),
        };
        heap.places.add(variables, Fact::NONE);
        heap
    }

    pub fn variable(variable: VariableId) -> PlaceId {
        PlaceId::new(variable.index())
    }

    /// What a module variable holds, or else a value of the `other` kinds.
    pub fn read_variable(&mut self, variable: VariableId, other: Kinds) -> Fact {
        *self.variable_reads[variable].get_or_insert(Kinds::NONE) |= other;
        self.places.read(Self::variable(variable)).or_kinds(other)
    }

    /// All that the reads of a module variable give.
    pub fn reads_of(&self, variable: VariableId) -> Fact {
        let held = self.places.peek(Self::variable(variable));
        self.variable_reads[variable].map_or(Fact::NONE, |other| held.or_kinds(other))
    }

    pub fn new_site(&mut self, kind: SiteKind, origin: Origin, place_count: u32) -> SiteId {
        let set = self.sets.add(&[self.nodes.next_key()], kind.kinds());
        self.nodes.push(Node {
            kind,
            origin,
            author: origin,
            traits: Traits::empty(),
            maker: None.into(),
            entry: None.into(),
            owner: None.into(),
            keys: Vec::new(),
            salt: 0,
            parent: None.into(),
            admitted: None.into(),
            pool: None,
            set,
            places: self.places.add(place_count, Fact::NONE),
        })
    }

    #[inline]
    pub fn has(&self, site: SiteId, traits: Traits) -> bool {
        self.nodes[site].traits.intersects(traits)
    }

    /// An object from this site.
    #[inline]
    pub fn object(&self, site: SiteId) -> Fact {
        Fact::objects(self.nodes[site].kind.kinds(), self.nodes[site].set)
    }

    /// An object from these sites, which are in order.
    pub fn objects(&mut self, members: &[SiteId]) -> Fact {
        let kinds = members.iter().fold(Kinds::NONE, |all, &site| all | self.nodes[site].kind.kinds());
        match *members {
            [] => Fact::NONE,
            [site] => self.object(site),
            _ => Fact::objects(kinds, self.sets.intern(members, kinds)),
        }
    }

    /// The sites and the pools of a value's objects of one kind.
    #[inline(always)]
    pub fn members(&self, fact: Fact, kind: SiteKind) -> Members {
        match *self.sets.members(fact.sites) {
            _ if !fact.may_be(kind.kinds() & self.sets.kinds(fact.sites)) => Members::new(),
            // Most sets hold one site, and this takes no call.
            [site] => Members::from_buf_and_len([site; 4], 1),
            _ => self.several_members(fact.sites, kind),
        }
    }

    fn several_members(&self, set: SiteSet, kind: SiteKind) -> Members {
        let mut members = Members::from_slice(self.sets.members(set));
        if self.sets.kinds(set) != kind.kinds() {
            members.retain(|&mut site| self.nodes[site].kind == kind);
        }
        members
    }

    #[inline(always)]
    pub fn join(&mut self, left: Fact, right: Fact) -> Fact {
        if left.is_none() { right.with_sites(self.counted_sites(right)) } else { self.join_values(left, right) }
    }

    fn join_values(&mut self, left: Fact, right: Fact) -> Fact {
        if left.sites == SiteSet::EMPTY && right.sites == SiteSet::EMPTY {
            return left.or(right);
        }
        let (first, second) = (self.counted_sites(left), self.counted_sites(right));
        let union = match (first, second) {
            (SiteSet::EMPTY, only) | (only, SiteSet::EMPTY) => only,
            _ if first == second => first,
            _ => self.union(first, second),
        };
        left.joined(right, union)
    }

    /// An earlier answer may name both a pool and a site that has since joined it. To give that for a set which names
    /// only the pool would look like growth, and a place could go back and forth between the two for ever.
    fn union(&mut self, old: SiteSet, added: SiteSet) -> SiteSet {
        let pair = (old.min(added), old.max(added));
        if let Some(&(union, adoptions)) = self.unions.get(&pair)
            && (union == old || adoptions == self.adoptions || !self.names_pool(union))
        {
            return union;
        }
        let members = self.sets.members(old).iter().chain(self.sets.members(added)).copied().collect();
        let members = self.pooled(members);
        let union = self.objects(&members).sites;
        self.unions.insert(pair, (union, self.adoptions));
        union
    }

    fn names_pool(&self, set: SiteSet) -> bool {
        self.sets.members(set).iter().any(|&member| self.nodes[member].pool.is_some())
    }

    /// A fact's sites, less those of the kinds that narrowing took away.
    #[inline]
    fn counted_sites(&mut self, fact: Fact) -> SiteSet {
        if self.sets.kinds(fact.sites).within(fact.kinds) { fact.sites } else { self.filtered_sites(fact) }
    }

    fn filtered_sites(&mut self, fact: Fact) -> SiteSet {
        let members = self.sets.members(fact.sites).iter().copied();
        let members: Members = members.filter(|&site| fact.may_be(self.nodes[site].kind.kinds())).collect();
        self.objects(&members).sites
    }

    /// Notes that one operation reaches all of a value's objects of one kind, so that they are laid out alike.
    #[inline]
    pub fn meet(&mut self, objects: Fact, kind: SiteKind) {
        let is_one_site = matches!(*self.sets.members(objects.sites), [site] if self.nodes[site].pool.is_none());
        if !is_one_site && objects.sites != SiteSet::EMPTY {
            let sites = self.counted_sites(objects.only(kind.kinds()));
            self.meetings.insert(sites);
        }
    }

    /// Adds to a place, widening its range unless `steps` is `None`. Gives whether it grew.
    #[inline]
    pub fn write(&mut self, place: PlaceId, fact: Fact, steps: Option<Steps>) -> bool {
        let old = self.places.peek(place);
        let new = if old == fact { old } else { self.join(old, fact) };
        if new != old {
            self.places.grow(place, steps.map_or(new, |steps| numbers::widen(old, new, steps)));
        }
        new != old
    }

    /// What an array or a record holds, part by part.
    pub fn holdings(&self, site: SiteId) -> SmallVec<[Fact; 3]> {
        let fixed: &[Part] = match self.nodes[site].kind {
            SiteKind::Function | SiteKind::Cell => &[],
            SiteKind::Array => &[Part::Contents],
            SiteKind::Record => &[Part::Contents, Part::Prototype],
        };
        let fields = self.nodes[site].keys.iter().map(|&key| self.fields[&(site, key)].place);
        fixed
            .iter()
            .map(|&part| self.fixed_place(site, part))
            .chain(fields)
            .map(|place| self.places.peek(place))
            .collect()
    }

    /// What a record's own field holds now, without its sites.
    pub fn settled_field(&self, site: SiteId, key: TextId) -> Fact {
        let facts = self.stored_blindly(site, key).chain([self.stored_by_name(site, key)]);
        facts.fold(Fact::NONE, |all, fact| all.or(fact.untracked()))
    }

    /// What a field holds from its literal, and from the stores that name its key and know its site.
    pub fn stored_by_name(&self, site: SiteId, key: TextId) -> Fact {
        self.fields.get(&(site, key)).map_or(Fact::NULL, |field| self.places.peek(field.place))
    }

    /// What it may hold from all other stores.
    pub fn stored_blindly(&self, site: SiteId, key: TextId) -> impl Iterator<Item = Fact> {
        let unknown = [Some(key), None].into_iter().filter(move |_| self.has(site, Traits::ESCAPES));
        let places = unknown.filter_map(|key| self.unknown_stores.get(&key).copied());
        places.chain([self.fixed_place(site, Part::Contents)]).map(|place| self.places.peek(place))
    }

    /// Where a site, which is no pool, keeps a part.
    #[inline]
    pub fn fixed_place(&self, site: SiteId, part: Part) -> PlaceId {
        self.nodes[site].places.plus(match part {
            Part::Contents => 0,
            Part::Prototype => 1,
            Part::Named => 2,
            Part::Capture(index) => index,
            Part::Field(_) | Part::Result => unreachable!("a site has no fixed place for it"),
        })
    }

    /// A field that its record's literal does not declare starts as null.
    pub fn field(&mut self, site: SiteId, key: TextId) -> &mut Field {
        let absent = || Field::new(self.places.add(1, Fact::NULL), false);
        self.fields.entry((site, key)).or_insert_with(absent)
    }

    #[inline]
    pub fn read(&mut self, site: SiteId, part: Part) -> Fact {
        let place = match part {
            _ if self.nodes[site].pool.is_some() => {
                self.watch_traits(site);
                self.gather(site, part)
            }
            Part::Named => self.index(site),
            Part::Field(key) => {
                let field = self.field(site, key);
                field.is_read = true;
                field.place
            }
            _ => self.fixed_place(site, part),
        };
        self.places.read(place)
    }

    /// Has the reader hear of a change to a pool's traits. For a site, a read of its contents does that.
    pub fn watch_traits(&mut self, pool: SiteId) {
        self.places.read(self.nodes[pool].traits_place());
    }

    /// Joining a record's fields could pool their sites, so it waits until something reads them all.
    pub fn index(&mut self, site: SiteId) -> PlaceId {
        let named = self.fixed_place(site, Part::Named);
        if !self.has(site, Traits::INDEXED) {
            self.add_own_traits(site, Traits::INDEXED);
            for key in self.nodes[site].keys.clone() {
                self.write(named, self.places.peek(self.fields[&(site, key)].place), Some(Steps::Medium));
            }
        }
        named
    }

    /// Adds to a part of a site's or a pool's objects, and passes their marks on to the value.
    pub fn store(&mut self, site: SiteId, part: Part, value: Fact) {
        self.add_to_part(site, part, value, true);
    }

    /// The same for a field of a literal, in the function that makes it.
    pub fn fill(&mut self, site: SiteId, key: TextId, value: Fact) {
        self.add_to_part(site, Part::Field(key), value, false);
    }

    fn add_to_part(&mut self, site: SiteId, part: Part, value: Fact, replaces: bool) {
        let Node { kind, traits, pool, .. } = self.nodes[site];
        let steps = if kind == SiteKind::Array { Steps::Fine } else { Steps::Medium };
        if pool.is_some() {
            return self.store_through(site, part, value, steps);
        }
        if matches!(kind, SiteKind::Array | SiteKind::Record) {
            if traits.contains(Traits::ESCAPES) {
                self.mark(value, Traits::ESCAPES);
            } else if traits.contains(Traits::STONE) {
                self.mark(value, Traits::STONE);
            }
        }
        let place = match part {
            Part::Field(key) => {
                let field = self.field(site, key);
                let place = field.place;
                field.is_replaced |= replaces;
                // Deleting a key is no reason to give it a slot.
                if !value.is(Kinds::NULL) && !std::mem::replace(&mut field.is_stored, true) {
                    self.nodes[site].keys.push(key);
                }
                place
            }
            _ => self.fixed_place(site, part),
        };
        if self.write(place, value, Some(steps)) {
            // What follows from a place must take all that it now covers, since a later store within that goes unnoticed.
            let widened = self.places.peek(place);
            self.report(site, part, widened);
            if kind == SiteKind::Record {
                self.places.wake(self.nodes[site].changes());
            }
            if matches!(part, Part::Field(_)) && traits.contains(Traits::INDEXED) {
                self.store(site, Part::Named, widened);
            }
        }
    }

    /// Gives traits to each of a value's known objects.
    pub fn mark(&mut self, fact: Fact, traits: Traits) {
        for index in 0..self.sets.members(fact.sites).len() {
            let site = self.sets.members(fact.sites)[index];
            if fact.may_be(self.nodes[site].kind.kinds()) {
                self.add_traits(site, traits);
            }
        }
    }

    pub fn add_traits(&mut self, site: SiteId, traits: Traits) {
        if self.nodes[site].pool.is_some() {
            return self.impose(site, traits);
        }
        let new = traits - self.nodes[site].traits;
        if new.is_empty() {
            return;
        }
        self.add_own_traits(site, new);
        self.pending_marks.extend((new & (Traits::ESCAPES | Traits::STONE)).iter().map(|mark| (site, mark)));
        if new.contains(Traits::ESCAPES) {
            self.reasons.note_escape(site);
        }
        if new.contains(Traits::SHRINKS) {
            self.places.wake(self.nodes[site].traits_place());
        }
    }

    /// Gives traits to a site or a pool, and so to the pools that it is in, with no effect on what they hold.
    pub fn add_own_traits(&mut self, site: SiteId, traits: Traits) {
        let mut next = Some(site);
        while let Some(node) = next.map(|site| &mut self.nodes[site]) {
            if node.pool.is_some() && !node.traits.contains(traits) {
                self.places.wake(node.traits_place());
            }
            node.traits |= traits;
            next = node.parent.expand();
        }
    }

    /// Spreads marks until a function escapes, and gives it; or until none is left.
    pub fn spread_marks(&mut self) -> Option<SiteId> {
        while let Some((site, mark)) = self.pending_marks.pop() {
            self.reasons.blame_holder(site);
            match self.nodes[site].kind {
                SiteKind::Function if mark == Traits::ESCAPES => return Some(site),
                SiteKind::Function | SiteKind::Cell => continue,
                SiteKind::Array | SiteKind::Record => self.add_own_traits(site, Traits::STONE),
            }
            self.holdings(site).into_iter().for_each(|held| self.mark(held, mark));
            if mark == Traits::ESCAPES {
                if self.nodes[site].kind == SiteKind::Array {
                    self.add_own_traits(site, Traits::GENERIC | Traits::SHRINKS);
                    self.store(site, Part::Contents, Fact::ANY);
                }
                self.places.wake(self.nodes[site].traits_place());
            }
        }
        None
    }
}
