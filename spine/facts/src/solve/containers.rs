//! Reads and writes of the arrays, records and cells that a fact allows.

use pit_abi::Kinds;
use pit_spine::{Origin, TextId};

use super::heap::{Field, Heap, Node, Part};
use super::places::PlaceId;
use super::pools::SET_LIMIT;
use crate::fact::Fact;
use crate::ids::SiteId;
use crate::numbers::Steps;
use crate::sets::Members;
use crate::site::{SiteKind, Traits};

impl Heap {
    /// The objects of one kind that one operation reaches, which must therefore be laid out alike.
    #[inline]
    fn accessed(&mut self, container: Fact, kind: SiteKind) -> Members {
        self.meet(container, kind);
        self.members(container, kind)
    }

    pub fn note_unknown_arrays(&mut self, container: Fact) {
        if container.unknown().meets(Kinds::ARRAY) {
            self.mark(container.only(Kinds::ARRAY), Traits::MEETS_UNKNOWN);
        }
    }

    /// What the container's arrays give at an index that may be out of range or, if `was_in_range`, once was not.
    pub fn read_element(&mut self, container: Fact, was_in_range: bool) -> Fact {
        let mut result = if container.unknown().meets(Kinds::ARRAY) { Fact::ANY } else { Fact::NONE };
        self.note_unknown_arrays(container);
        for site in self.accessed(container, SiteKind::Array) {
            let element = self.read(site, Part::Contents);
            result = self.join(result, element);
            if !was_in_range || self.has(site, Traits::SHRINKS) {
                result = result.or(Fact::NULL);
            }
        }
        result
    }

    pub fn store_element(&mut self, container: Fact, value: Fact) {
        if container.unknown().meets(Kinds::ARRAY) {
            self.mark(value, Traits::ESCAPES);
            self.note_unknown_arrays(container);
        }
        self.store_each(container, SiteKind::Array, Part::Contents, value);
    }

    /// The join of a part of the container's objects of one kind.
    pub fn read_each(&mut self, container: Fact, kind: SiteKind, part: Part) -> Fact {
        self.accessed(container, kind).into_iter().fold(Fact::NONE, |all, site| {
            let fact = self.read(site, part);
            self.join(all, fact)
        })
    }

    pub fn store_each(&mut self, container: Fact, kind: SiteKind, part: Part, value: Fact) {
        self.accessed(container, kind).into_iter().for_each(|site| self.store(site, part, value));
    }

    pub fn expose(&mut self, fact: Fact) {
        if fact.may_be(Kinds::ARRAY | Kinds::RECORD) {
            self.exposures.insert(fact.sites);
        }
    }

    /// Notes that an operation looks at the shapes or the addresses of a value's functions.
    pub fn distinguish(&mut self, fact: Fact) {
        if fact.may_be(Kinds::FUNCTION) {
            self.mark(fact.only(Kinds::FUNCTION), Traits::DISTINCT);
        }
    }

    pub fn new_record_site(&mut self, origin: Origin, first_keys: &[TextId]) -> SiteId {
        let site = self.new_site(SiteKind::Record, origin, Node::RECORD_PLACES);
        first_keys.iter().for_each(|&key| self.declare_field(site, key));
        site
    }

    /// Declares one of a record's [first keys](super::first_keys). Unlike any other field, it does not start as null.
    pub fn declare_field(&mut self, site: SiteId, key: TextId) {
        self.fields.insert((site, key), Field::new(self.places.add(1, Fact::NONE), true));
        self.nodes[site].keys.push(key);
    }

    fn unknown_store(&mut self, key: Option<TextId>) -> PlaceId {
        *self.unknown_stores.entry(key).or_insert_with(|| self.places.add(1, Fact::NONE))
    }

    /// What a record's own field holds under a key, or under any key if that is `None`.
    pub fn read_own_field(&mut self, site: SiteId, key: Option<TextId>) -> Fact {
        let computed = self.read(site, Part::Contents);
        let named = match key {
            Some(key) => self.read(site, Part::Field(key)),
            None => self.read(site, Part::Named).or(Fact::NULL),
        };
        let own = if computed.is_none() { named } else { self.join(named, computed) };
        match key {
            _ if !self.has(site, Traits::ESCAPES) => own,
            None => self.join(own, Fact::ANY),
            Some(_) => [key, None].into_iter().fold(own, |own, key| {
                let place = self.unknown_store(key);
                let stored = self.places.read(place);
                self.join(own, stored)
            }),
        }
    }

    /// What the container's records give under a key, their prototypes included.
    pub fn read_field(&mut self, container: Fact, key: Option<TextId>) -> Fact {
        let mut result = if container.unknown().meets(Kinds::RECORD) { Fact::ANY } else { Fact::NONE };
        let (mut chain, mut next) = (self.accessed(container, SiteKind::Record), 0);
        while let Some(&site) = chain.get(next) {
            next += 1;
            let mut found = self.read_own_field(site, key);
            if self.has(site, Traits::GENERIC) {
                let prototype = self.read(site, Part::Prototype);
                if found.may_be(Kinds::NULL) {
                    let is_unknown = prototype.unknown().meets(Kinds::RECORD);
                    let beyond = if is_unknown { Fact::ANY } else { prototype.only(Kinds::NULL) };
                    found = self.join(found.without(Kinds::NULL), beyond);
                    let mut parents = self.members(prototype, SiteKind::Record);
                    parents.retain(|&mut parent| !self.lineage(parent).any(|it| chain.contains(&it)));
                    chain.extend(parents);
                }
            }
            result = self.join(result, found);
            // A pool follows a long chain of prototypes once for all its readers. Each new start covers more sites.
            if chain.len() > 3 * SET_LIMIT {
                (chain, next) = (self.pooled(chain), 0);
                self.admit_newcomers();
            }
        }
        result
    }

    pub fn store_field(&mut self, container: Fact, key: Option<TextId>, value: Fact) {
        if container.unknown().meets(Kinds::RECORD) {
            self.mark(value, Traits::ESCAPES);
            let place = self.unknown_store(key);
            self.write(place, value.untracked(), Some(Steps::Medium));
        }
        self.store_each(container, SiteKind::Record, key.map_or(Part::Contents, Part::Field), value);
    }

    /// Stores the own fields of the source's records in the target's.
    pub fn copy_fields(&mut self, target: Fact, source: Fact) {
        if source.unknown().meets(Kinds::RECORD) {
            self.store_field(target, None, Fact::ANY);
        }
        for member in self.members(source, SiteKind::Record) {
            self.places.read(self.nodes[member].changes());
            for site in self.pool(member).map_or(vec![member], |pool| pool.sites.clone()) {
                self.copy_site(target, site);
            }
        }
    }

    fn copy_site(&mut self, target: Fact, site: SiteId) {
        self.places.read(self.nodes[site].changes());
        let computed = self.read(site, Part::Contents);
        let computed = if self.has(site, Traits::ESCAPES) { self.join(computed, Fact::ANY) } else { computed };
        if !computed.is(Kinds::NULL) {
            self.store_field(target, None, computed);
        }
        // A key that is one of the target's first is absent there too, if a computed key may have deleted it here.
        let deleted = computed.only(Kinds::NULL);
        for key in self.nodes[site].keys.clone() {
            self.store_field(target, Some(key), self.places.peek(self.fields[&(site, key)].place).or(deleted));
        }
    }
}
