//! Reading a field whose value the linker knows, as it does that of most methods.

use pit_abi::Kinds;
use pit_facts::{Fact, SiteId, SiteKind};
use pit_spine::TextId;

use super::build::word_type;
use super::records::PROTOTYPE_LIMIT;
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
        !sites.is_empty()
            && self.lacking(sites, key).all(|site| {
                let objects = self.reader.objects(site);
                let parents = self.sites(objects.prototype, SiteKind::Record);
                prototypes > 0
                    && objects.prototype.kinds == Kinds::RECORD
                    && self.layouts(site).all(|layout| layout.inherits)
                    && parents.is_some_and(|parents| self.always_have(&parents, key, prototypes - 1))
            })
    }
}
