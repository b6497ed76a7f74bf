//! Reading a field whose value the linker knows, as it does that of most methods.

use pit_abi::Kinds;
use pit_facts::{Fact, SiteId, SiteKind};
use pit_spine::TextId;

use super::build::word_type;
use super::records::PROTOTYPE_LIMIT;
use super::sites::Sites;
use super::{Known, Lowering};
use crate::ir::{Inst, Op, Value};

impl Lowering<'_> {
    /// The read, if the container's kind or its shape settles it. The container is no function.
    pub fn known_field(&mut self, container: Known, sites: &[SiteId], key: TextId, result: Fact) -> Option<Value> {
        let null = self.function.word(pit_abi::Value::NULL.0);
        if let Some(site) = self.reader.static_site(result.without(Kinds::NULL))
            && self.always_have(sites, key, PROTOTYPE_LIMIT)
        {
            let (is_record, function) = (self.is(container, Kinds::RECORD), self.static_function(site));
            return Some(self.select(is_record, function, null));
        }
        let mut indexes = sites.iter().flat_map(|&site| self.layouts(site)).map(|layout| layout.method(key));
        let index = indexes.next()?.filter(|&index| indexes.all(|other| other == Some(index)))?;
        drop(indexes);
        let (is_record, subject) = (self.is(container, Kinds::RECORD), self.family(container.fact.only(Kinds::RECORD)));
        self.choose(is_record, result, |this, is_record| {
            if !is_record {
                this.mark_cold();
                return Some(null);
            }
            let inst = Inst::new(Op::Method(index), word_type(result), &[container.value]);
            Some(this.emit(Inst { kinds: result.kinds, subject, ..inst }))
        })
    }

    /// Whether each of these records has a key, or gets it from one of so many prototypes.
    fn always_have(&self, sites: &[SiteId], key: TextId, prototypes: u32) -> bool {
        // The parents of all are taken together, since many may have the same.
        let mut all_parents = Sites::new();
        for site in self.lacking(sites, key) {
            let prototype = self.reader.objects(site).prototype;
            let inherits = prototype.kinds == Kinds::RECORD && self.layouts(site).all(|layout| layout.inherits);
            match self.sites(prototype, SiteKind::Record) {
                Some(parents) if inherits && prototypes > 0 && !parents.is_empty() => all_parents.extend(parents),
                _ => return false,
            }
        }
        all_parents.sort_unstable();
        all_parents.dedup();
        !sites.is_empty() && (all_parents.is_empty() || self.always_have(&all_parents, key, prototypes - 1))
    }
}
