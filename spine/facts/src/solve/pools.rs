//! Keeps sets of sites small, at the least cost in precision.
//!
//! A set that outgrows [`SET_LIMIT`] puts some of its members in a *pool*, and names that instead. It takes the first
//! of three steps that is enough: the sites of one operation, then those of one layout, then all of one kind.
//!
//! A pool loses track of nothing. A read through it gives what any of its sites holds, and a store through it goes to
//! them all, those that join later too. Each site keeps its own facts, so code that sees only that site is none the worse.

use cranelift_entity::packed_option::PackedOption;
use pit_abi::Kinds;
use smallvec::SmallVec;

use super::heap::{Chore, Heap, Likeness, Node, Part, Pool};
use super::places::PlaceId;
use crate::fact::Fact;
use crate::ids::SiteId;
use crate::numbers::{self, Steps};
use crate::sets::Members;
use crate::site::{SiteKind, Traits};

pub(super) const SET_LIMIT: usize = 32;

impl Likeness {
    fn step(&self) -> u8 {
        match self {
            Self::Operation(..) => 1,
            Self::Layout(..) => 2,
            Self::Kind => 3,
        }
    }
}

impl Heap {
    pub fn pool(&self, site: SiteId) -> Option<&Pool> {
        self.nodes[site].pool.map(|index| &self.pools[index as usize])
    }

    pub fn pool_mut(&mut self, pool: SiteId) -> &mut Pool {
        &mut self.pools[self.nodes[pool].pool.expect("it is a pool") as usize]
    }

    /// Whether all of its functions, if it has any, are closures of one.
    pub fn is_of_one_function(&self, site: SiteId) -> bool {
        self.step(site) < 3
    }

    /// How far it has been widened: not at all, for a site.
    fn step(&self, site: SiteId) -> u8 {
        self.pool(site).map_or(0, |pool| pool.likeness.step())
    }

    pub fn founder(&self, site: SiteId) -> SiteId {
        self.pool(site).map_or(site, |pool| pool.founder)
    }

    /// The site or pool, and then each pool that it is in.
    pub fn lineage(&self, site: SiteId) -> impl Iterator<Item = SiteId> {
        std::iter::successors(Some(site), |&site| self.nodes[site].parent.expand())
    }

    /// A set of at most [`SET_LIMIT`], in order, that covers these members.
    pub fn pooled(&mut self, mut members: Members) -> Members {
        self.drop_covered(&mut members);
        // A pool takes in what is like it at once. The set then stays as it is, and nothing has to look at it again.
        for pool in members.clone() {
            if self.nodes[pool].pool.is_some() {
                let is_like = |this: &Self, site| this.is_alike(pool, site, this.step(pool));
                let like: Members =
                    members.iter().copied().filter(|&site| site != pool && is_like(self, site)).collect();
                if !like.is_empty() && members.contains(&pool) {
                    self.replace(&mut members, &[&[pool], &like[..]].concat(), self.step(pool));
                }
            }
        }
        for step in 1..=3 {
            if members.len() > SET_LIMIT {
                self.widen(&mut members, step);
            }
        }
        members
    }

    fn drop_covered(&self, members: &mut Members) {
        members.sort_unstable();
        members.dedup();
        if members.iter().any(|&site| self.nodes[site].pool.is_some()) {
            let all = members.clone();
            members.retain(|&mut site| !self.lineage(site).skip(1).any(|pool| all.binary_search(&pool).is_ok()));
        }
    }

    /// Pools the members that are alike at this step. The last step loses most, so it stops as soon as it can.
    fn widen(&mut self, members: &mut Members, step: u8) {
        let mut groups = SmallVec::<[Members; 8]>::new();
        for &site in members.iter() {
            match groups.iter_mut().find(|group| self.is_alike(group[0], site, step)) {
                Some(group) => group.push(site),
                None => groups.push(Members::from_slice(&[site])),
            }
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        for group in groups.iter().filter(|group| group.len() > 1) {
            if step < 3 || members.len() > SET_LIMIT {
                self.replace(members, group, step);
            }
        }
    }

    fn is_alike(&self, first: SiteId, second: SiteId, step: u8) -> bool {
        self.nodes[first].kind == self.nodes[second].kind
            && self.step(first).max(self.step(second)) <= step
            && self.likeness(first, step) == self.likeness(second, step)
    }

    /// That of the pool which it is in at this step, or would go in.
    fn likeness(&self, site: SiteId, step: u8) -> Likeness {
        if let Some(pool) = self.lineage(site).find(|&pool| self.step(pool) == step) {
            return self.pool(pool).expect("a site has no step").likeness.clone();
        }
        let Node { kind, origin, author, .. } = self.nodes[site];
        // The first of an operation's sites speaks for them all.
        let operation = Likeness::Operation(kind, origin, author);
        let pool = self.pools_by_likeness.get(&operation).copied();
        if let Some(wider) = pool.and_then(|pool| self.nodes[pool].parent.expand()).filter(|_| step == 2) {
            return self.likeness(wider, step);
        }
        let first = self.founder(pool.unwrap_or(site));
        match (step, kind) {
            (1, _) => operation,
            (2, SiteKind::Record) => {
                let mut keys = self.nodes[first].keys.clone();
                keys.sort_unstable();
                Likeness::Layout(kind, keys, Kinds::NONE, None)
            }
            (2, SiteKind::Array) => {
                let elements = self.places.peek(self.fixed_place(first, Part::Contents));
                Likeness::Layout(kind, Vec::new(), elements.kinds - Kinds::NULL, None)
            }
            (2, _) => Likeness::Layout(kind, Vec::new(), Kinds::NONE, Some(origin)),
            _ => Likeness::Kind,
        }
    }

    /// Puts the pool that covers a group of alike members in their place.
    fn replace(&mut self, members: &mut Members, group: &[SiteId], step: u8) {
        let mut pools: Members = group.iter().map(|&site| self.enclose(site, step.min(2))).collect();
        if step == 3 {
            pools = Members::from_slice(&[self.enclose_all(&pools)]);
        }
        members.extend(pools);
        self.drop_covered(members);
    }

    /// The pool of this step that a site or a pool is in, or itself if it is that wide.
    fn enclose(&mut self, mut site: SiteId, step: u8) -> SiteId {
        while self.step(site) < step {
            site = self.nodes[site].parent.expand().unwrap_or_else(|| {
                let likeness = self.likeness(site, self.step(site) + 1);
                let pool = self.pools_by_likeness.get(&likeness).copied();
                let pool = pool.unwrap_or_else(|| self.new_pool(site, likeness.clone()));
                self.pools_by_likeness.insert(likeness, pool);
                self.adopt(pool, site)
            });
        }
        site
    }

    /// One pool for them all. It is new unless they have met others before, so unrelated sets stay apart.
    fn enclose_all(&mut self, pools: &[SiteId]) -> SiteId {
        let mut roots: Members = pools.iter().filter_map(|&pool| self.lineage(pool).last()).collect();
        roots.sort_unstable();
        roots.dedup();
        let size = |pool: SiteId| self.pool(pool).map_or(0, |pool| pool.sites.len());
        let widest = roots.iter().copied().filter(|&root| self.step(root) == 3).max_by_key(|&root| size(root));
        let widest = widest.unwrap_or_else(|| self.new_pool(roots[0], Likeness::Kind));
        roots.into_iter().filter(|&root| root != widest).for_each(|root| _ = self.adopt(widest, root));
        widest
    }

    fn new_pool(&mut self, like: SiteId, likeness: Likeness) -> SiteId {
        let Node { kind, origin, author, .. } = self.nodes[like];
        let pool = self.new_site(kind, origin, Node::POOL_PLACES);
        (self.nodes[pool].author, self.nodes[pool].pool) = (author, Some(self.pools.len() as u32));
        let (sites, gathered, stores, imposed, arguments) = Default::default();
        let founder = self.founder(like);
        self.pools.push(Pool { likeness, founder, sites, gathered, stores, imposed, arguments, called: 0 });
        pool
    }

    /// This happens in the middle of a join, so the rest is left to [`Self::admit_newcomers`]. Gives the pool.
    fn adopt(&mut self, pool: SiteId, child: SiteId) -> SiteId {
        self.nodes[child].parent = pool.into();
        self.newcomers.push(child);
        self.adoptions += 1;
        pool
    }

    #[inline]
    pub fn admit_newcomers(&mut self) {
        while let Some(child) = self.newcomers.pop() {
            for site in self.pool(child).map_or(vec![child], |pool| pool.sites.clone()) {
                let wider =
                    |this: &Self, admitted: PackedOption<SiteId>| this.nodes[admitted.expand().unwrap_or(site)].parent;
                while let Some(pool) = wider(self, self.nodes[site].admitted).expand() {
                    self.nodes[site].admitted = pool.into();
                    self.admit(pool, site);
                }
            }
        }
    }

    /// Brings a pool and one of its sites up to date with each other.
    #[cold]
    fn admit(&mut self, pool: SiteId, site: SiteId) {
        self.pool_mut(pool).sites.push(site);
        self.places.wake(self.nodes[pool].changes());
        self.add_own_traits(pool, self.nodes[site].traits);
        self.reasons.blame_holder(pool);
        let Pool { gathered, stores, imposed, arguments, .. } = self.pool_mut(pool);
        let (gathered, stores, imposed, is_called) =
            (gathered.clone(), stores.clone(), *imposed, !arguments.is_empty());
        self.add_traits(site, imposed);
        stores.into_iter().for_each(|(part, value)| self.store(site, part, value));
        gathered.into_iter().for_each(|(part, place)| self.collect(site, part, place));
        self.chores.extend(is_called.then_some(Chore::Call(pool)));
    }

    /// The place that holds a part of all of a pool's sites.
    pub fn gather(&mut self, pool: SiteId, part: Part) -> PlaceId {
        if let Some(&place) = self.pool_mut(pool).gathered.get(&part) {
            return place;
        }
        let place = self.places.add(1, Fact::NONE);
        self.pool_mut(pool).gathered.insert(part, place);
        self.pool_mut(pool).sites.clone().into_iter().for_each(|site| self.collect(site, part, place));
        place
    }

    fn collect(&mut self, site: SiteId, part: Part, place: PlaceId) {
        let own = match part {
            // A call through the pool reports it.
            Part::Result => return,
            Part::Field(key) => self.fields.get(&(site, key)).map(|field| field.place),
            Part::Prototype if !self.has(site, Traits::GENERIC) => None,
            Part::Named => Some(self.index(site)),
            Part::Contents | Part::Prototype | Part::Capture(_) => Some(self.fixed_place(site, part)),
        };
        self.write(place, own.map_or(Fact::NULL, |own| self.places.peek(own)), None);
    }

    /// Tells the pools of a site what one of its parts now holds.
    #[inline]
    pub fn report(&mut self, site: SiteId, part: Part, fact: Fact) {
        let mut next = self.nodes[site].parent;
        while let Some(pool) = next.expand() {
            if let Some(&place) = self.pool_mut(pool).gathered.get(&part) {
                self.write(place, fact, None);
            }
            next = self.nodes[pool].parent;
        }
    }

    pub fn store_through(&mut self, pool: SiteId, part: Part, value: Fact, steps: Steps) {
        let old = self.pool_mut(pool).stores.get(&part).copied().unwrap_or(Fact::NONE);
        let new = numbers::widen(old, self.join(old, value), steps);
        if new != old {
            self.pool_mut(pool).stores.insert(part, new);
            self.chores.insert(Chore::Store(pool, part));
            // A read through the pool need not wait for the sites.
            if let Some(&place) = self.pool_mut(pool).gathered.get(&part) {
                self.write(place, new, None);
            }
        }
    }

    /// Does a [`Chore::Store`].
    pub fn scatter(&mut self, pool: SiteId, part: Part) {
        let Pool { sites, stores, .. } = self.pool_mut(pool);
        let value = stores[&part];
        sites.clone().into_iter().for_each(|site| self.store(site, part, value));
    }

    pub fn impose(&mut self, pool: SiteId, traits: Traits) {
        let Pool { sites, imposed, .. } = self.pool_mut(pool);
        if !imposed.contains(traits) {
            *imposed |= traits;
            sites.clone().into_iter().for_each(|site| self.add_traits(site, traits));
            if traits.contains(Traits::ESCAPES) {
                self.reasons.note_escape(pool);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use pit_spine::{FunctionId, Origin, TextId};

    use super::{Fact, Heap, Part, SET_LIMIT};

    #[test]
    fn a_place_settles_though_a_site_joins_its_pool_late() {
        let (mut heap, key) = (Heap::new(0, 0), TextId::new(0));
        let origin = |pc: usize| Origin { function: FunctionId::new(0), pc: pc as u32 };
        let [late, other] = [0, 1].map(|pc| heap.new_record_site(origin(pc), &[]));
        let place = heap.places.add(1, Fact::NONE);
        for pc in 0..=SET_LIMIT {
            let site = heap.new_record_site(origin(2 + pc), &[key]);
            heap.write(place, heap.object(site), None);
        }
        let values = [heap.object(late), heap.objects(&[late, other])];
        assert!(heap.write(place, values[0], None));

        // With the key, they are like the sites of the pool.
        [late, other].into_iter().for_each(|site| heap.store(site, Part::Field(key), Fact::number(1.0)));
        assert!(heap.write(place, values[1], None));
        assert_eq!(values.map(|value| heap.write(place, value, None)), [false; 2]);
    }
}
