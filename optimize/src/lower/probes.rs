//! Computed keys. A *probe* looks in line for the key's very word, before the runtime is asked.
//!
//! Probing a table takes much more code than the call, so only loops do it, and code that a profile shows to be hot.

use pit_abi::value::REFERENCE_END;
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, Layout, SiteKind};

use super::build::word_type;
use super::sites::Sites;
use super::{Known, Lowering};
use crate::ir::{Comparison, Inst, Op, Regions, Type, Value};

fn has_only_slots(layout: &Layout) -> bool {
    !layout.is_open && !layout.inherits
}

fn has_only_table(layout: &Layout) -> bool {
    layout.is_open && !layout.inherits && layout.keys.is_empty()
}

impl Lowering<'_> {
    /// The container's sites, if it is null or a record of such a layout, and the code is worth a probe.
    fn laid_out(&self, container: Known, suits: fn(&Layout) -> bool) -> Option<Sites> {
        let is_worth = container.fact.is(Kinds::RECORD | Kinds::NULL) && !self.cursor.is_compact;
        let sites = self.sites(container.fact, SiteKind::Record).filter(|sites| is_worth && !sites.is_empty())?;
        let all_suit = sites.iter().flat_map(|&site| self.layouts(site)).all(suits);
        all_suit.then_some(sites)
    }

    /// Whether a profile shows this code to be worth a probe that other loops go without.
    fn is_hot_table(&self, container: Known) -> bool {
        self.cursor.frequency.is_hot && self.laid_out(container, has_only_table).is_some()
    }

    /// `in`, which a probe settles if it finds the key.
    pub fn has_key(&mut self, operands: &[Known], result: Fact) -> Value {
        let [key, record] = operands[..] else { unreachable!("`in` has two operands") };
        let full = |this: &mut Self| this.native(Native::In, operands, result);
        if !self.is_hot_table(record) || !record.fact.is(Kinds::RECORD) {
            return full(self);
        }
        let args = [record.value, self.word(key)];
        let seen = self.op(Op::ProbeTable, Type::Reference, &args);
        let is_unseen = self.is(Known { value: seen, fact: Fact::ANY }, Kinds::NULL);
        let arm = |this: &mut Self, is_unseen| Some(if is_unseen { full(this) } else { this.function.flag(true) });
        self.choose(is_unseen, result, arm).expect("both arms finish")
    }

    /// A read of a constant key that may be in a record's table.
    pub fn read_from_table(&mut self, record: Known, key: Known, result: Fact) -> Value {
        let full = |this: &mut Self| this.native(Native::Field, &[record, key], result);
        if self.is_hot_table(record) { self.probe_first(record, key, result, full) } else { full(self) }
    }

    /// A read, for which `full` is right in every case.
    pub fn probe_first(
        &mut self,
        container: Known,
        key: Known,
        result: Fact,
        full: impl Fn(&mut Self) -> Value,
    ) -> Value {
        let is = |suits| !result.is(Kinds::NULL) && self.laid_out(container, suits).is_some();
        let (op, ty) = match () {
            () if self.cursor.is_in_loop && is(has_only_table) => (Op::ProbeTable, word_type(result)),
            () if !is(has_only_slots) => return full(self),
            () if result.is_float() && is(|it| it.raw.count_ones() == it.words) => (Op::Probe, Type::Float),
            () => (Op::Probe, word_type(result)),
        };
        let (args, fact) = ([container.value, self.word(key)], result.or(Fact::NULL));
        let is_record = self.is(container, Kinds::RECORD);
        let probe = |this: &mut Self, is_record| {
            Some(if is_record { this.op(op, ty, &args) } else { this.literal(pit_abi::Value::NULL).value })
        };
        let seen = self.choose(is_record, fact, probe).expect("both arms finish");
        let mut is_in_doubt = self.is(Known { value: seen, fact }, Kinds::NULL);
        // Only a long text may be in a table under another word.
        if op == Op::ProbeTable {
            let end = self.function.word(REFERENCE_END);
            let is_object = self.compare(Comparison::Less, args[1], end);
            is_in_doubt = self.both(is_in_doubt, is_object);
        }
        let is_settled = self.not(is_in_doubt);
        self.choose(is_settled, result, |this, is_settled| Some(if is_settled { seen } else { full(this) }))
            .expect("both arms finish")
    }

    /// A store, for which `full` is right in every case. Counts and sums are mostly stored under keys that are there.
    pub fn update_first(&mut self, operands: &[Known], full: impl Fn(&mut Self) -> Value) -> Value {
        let [container, key, value] = operands[..] else { unreachable!("`set` has three operands") };
        let is_tally = value.fact.is(Kinds::NUMBER | Kinds::NULL) && value.fact.value().is_none();
        let Some(sites) = self.laid_out(container, has_only_table).filter(|_| is_tally && self.cursor.is_in_loop)
        else {
            return full(self);
        };
        self.require_mutable_record(Native::Set, operands, &sites);
        let args = [container.value, self.word(key), self.word(value)];
        let is_done = self.emit(Inst { regions: Regions::FIELDS, ..Inst::new(Op::Update, Type::Flag, &args) });
        let arm = |this: &mut Self, is_done: bool| {
            if !is_done {
                full(this);
            }
            Some(this.literal(pit_abi::Value::NULL).value)
        };
        self.choose(is_done, Fact::NULL, arm).expect("both arms finish")
    }
}
