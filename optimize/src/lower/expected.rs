//! Accesses that are quickest for the records which a profile has seen, and right for all others.
//!
//! The runtime makes an *expected shape* before the program starts, just as it would have for data with those keys: with
//! the keys in order, no raw slot and no prototype. So for a record that is tested to have it, a key's slot is the whole
//! truth about that key. Any other record takes the path that it would without a profile.

use pit_abi::shape::SLOT_LIMIT;
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, SiteId, Slot};
use pit_profile::{Maker, ShapeHint};
use pit_spine::TextId;

use super::{Known, Lowering};
use crate::ir::{Op, Regions, Symbol, SymbolRef, Type, Value};

impl Lowering<'_> {
    /// Whether this access's computed key has seldom been a number.
    pub fn expects_name(&self) -> bool {
        self.cursor.hints.is_some_and(|hints| hints.by_name.binary_search(&self.cursor.origin.pc).is_ok())
    }

    /// Which of some groups of sites has the shape that this access met most.
    pub fn commonest<'sites>(&self, mut groups: impl Iterator<Item = &'sites [SiteId]>) -> Option<usize> {
        let shape = &self.cursor.hints?.shapes.get(&self.cursor.origin.pc)?.commonest;
        let has_keys = |&site: &SiteId| self.layout(site).keys.iter().map(|&key| self.reader.text(key)).eq(&shape.keys);
        groups.position(|sites| sites.iter().any(has_keys))
    }

    /// The shape of the data that this access usually meets, and its slot for the key.
    fn expected_slot(&mut self, key: &str) -> Option<(SymbolRef, u8)> {
        let ShapeHint { commonest, is_usual } = self.cursor.hints?.shapes.get(&self.cursor.origin.pc)?;
        let is_of_data = commonest.maker != Maker::Program && commonest.keys.len() <= SLOT_LIMIT;
        let shape = Some(commonest).filter(|_| is_of_data && *is_usual && !self.cursor.is_compact)?;
        let slot = shape.keys.iter().position(|other| other == key)?;
        Some((self.symbol(Symbol::ExpectedShape(shape.clone())), slot as u8))
    }

    /// The read of a constant key from a record whose layout is not known.
    pub fn lookup_op(&mut self, key: &str) -> Op {
        let hash = pit_abi::text::hash(key);
        self.expected_slot(key).map_or(Op::Lookup(hash), |(shape, slot)| Op::ExpectedLookup { hash, shape, slot })
    }

    /// The store that goes with [`Self::lookup_op`], for which `full` is right in every case.
    pub fn store_expecting(&mut self, key: TextId, operands: &[Known], full: impl Fn(&mut Self) -> Value) -> Value {
        let &[container, _, value] = operands else { return full(self) };
        let name = self.reader.text(key);
        let Some((shape, slot)) = self.expected_slot(name).filter(|_| container.fact.may_be(Kinds::RECORD)) else {
            return full(self);
        };
        let is_record = self.is(container, Kinds::RECORD);
        self.guard(is_record, Native::Set, operands);
        let has_shape = self.op(Op::HasExpectedShape(shape), Type::Flag, &[container.value]);
        let is_mutable = self.is_not_stone(container.value);
        let is_expected = self.both(has_shape, is_mutable);
        let arm = |this: &mut Self, is_expected| {
            if is_expected {
                this.store(container.value, Slot { index: slot.into(), is_raw: false }, Regions::field(name), value);
            } else {
                this.mark_cold();
                full(this);
            }
            Some(this.function.word(pit_abi::Value::NULL.0))
        };
        self.choose(is_expected, Fact::NULL, arm).expect("both arms finish")
    }
}
