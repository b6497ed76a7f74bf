//! Questions about where a value's objects come from.

use pit_abi::Kinds;
use pit_facts::{Fact, Layout, SiteId, SiteKind, Traits};
use pit_spine::TextId;
use smallvec::SmallVec;

use super::Lowering;

/// Sites, and pools of them.
pub(super) type Sites = SmallVec<[SiteId; 4]>;

/// How many prototypes are searched for a key before it is taken to be there.
const ANCESTOR_LIMIT: usize = 64;

impl<'program> Lowering<'program> {
    /// Those of a value's objects of one kind, or `None` if one may come from anywhere, or be of any shape.
    pub fn sites(&self, fact: Fact, kind: SiteKind) -> Option<Sites> {
        let sites: Sites = self.reader.members(fact, kind).collect();
        (!fact.unknown().meets(kind.kinds()) && !self.any_has(&sites, Traits::ANY_SHAPE)).then_some(sites)
    }

    pub fn any_has(&self, sites: &[SiteId], traits: Traits) -> bool {
        sites.iter().any(|&site| self.reader.objects(site).traits.intersects(traits))
    }

    pub fn is_static(&self, site: SiteId) -> bool {
        self.any_has(&[site], Traits::STATIC)
    }

    /// Single sites that between them have every shape of these.
    pub fn samples(&self, sites: &[SiteId]) -> Sites {
        let mut samples = Sites::new();
        for sample in sites.iter().flat_map(|&site| self.reader.objects(site).samples) {
            samples.extend((!samples.contains(sample)).then_some(*sample));
        }
        samples
    }

    /// One site of the cells or the closures that an operation takes, which all have one layout.
    pub fn sample(&self, fact: Fact, kind: SiteKind) -> SiteId {
        let first = self.reader.members(fact, kind).next().expect("cells and running closures are always known");
        self.reader.objects(first).samples[0]
    }

    /// That of a single site.
    pub fn layout(&self, site: SiteId) -> &'program Layout {
        self.reader.layout(self.reader.objects(site).layout)
    }

    /// Those of a site or a pool.
    pub fn layouts(&self, site: SiteId) -> impl Iterator<Item = &'program Layout> {
        self.reader.objects(site).samples.iter().map(|&sample| self.layout(sample))
    }

    pub fn own_field(&self, site: SiteId, key: TextId) -> Fact {
        self.reader.objects(site).fields.get(key)
    }

    /// Those whose records may have to ask their prototypes for a key.
    pub fn lacking(&self, sites: &[SiteId], key: TextId) -> impl Iterator<Item = SiteId> {
        sites.iter().copied().filter(move |&site| self.own_field(site, key).may_be(Kinds::NULL))
    }

    /// Whether any of these records may get the key from a prototype, however far up.
    pub fn may_inherit(&self, sites: &[SiteId], key: TextId) -> bool {
        let (mut chain, mut next) = (Sites::from_iter(self.lacking(sites, key)), 0);
        while let Some(&site) = chain.get(next) {
            next += 1;
            let Some(parents) = self.sites(self.reader.objects(site).prototype, SiteKind::Record) else { return true };
            for parent in parents {
                if !self.own_field(parent, key).is(Kinds::NULL) || chain.len() > sites.len() + ANCESTOR_LIMIT {
                    return true;
                }
                chain.extend((!chain.contains(&parent)).then_some(parent));
            }
        }
        false
    }
}
