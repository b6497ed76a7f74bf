//! The calls with which a training image counts what it does. Only what the facts leave open is counted.

use pit_abi::Kinds;
use pit_abi::helpers::Helper;
use pit_facts::{Code, Fact, NumberForm, SiteId, SiteKind};
use pit_profile::Probe;
use pit_spine::Origin;
use pit_unit_format::Opcode;

use super::{Activation, Known, Lowering};
use crate::ir::Routine;

/// A container that was made empty, and the operation that answers for its size.
pub(super) type Growing = (Known, Origin);

impl Lowering<'_> {
    fn count(&mut self, origin: Origin, probe: Probe, value: Option<Known>) {
        let Some(index) = self.options.counters.as_ref().and_then(|counters| counters.index(origin, probe)) else {
            return;
        };
        let helper = match probe {
            Probe::Runs => Helper::CountRun,
            Probe::Numbers | Probe::Keys => Helper::CountNumber,
            Probe::Sizes => Helper::CountSize,
            Probe::Callees | Probe::Shapes => Helper::CountShape,
        };
        let index = self.literal(pit_abi::Value::integer(index as i64));
        self.routine(Routine::Helper(helper), &Vec::from_iter([index].into_iter().chain(value)), Fact::NULL);
    }

    pub fn count_run(&mut self) {
        self.count(self.cursor.origin, Probe::Runs, None);
    }

    pub fn count_operands(&mut self, code: Code<'_>, operands: &[Known]) {
        let (origin, Some(_), Some(&first)) = (self.cursor.origin, &self.options.counters, operands.first()) else {
            return;
        };
        if code.callee(origin.pc).is_none() {
            self.count(origin, Probe::Callees, Some(first));
        }
        if first.fact.may_be(Kinds::RECORD) && !self.has_one_layout(first.fact) {
            self.count(origin, Probe::Shapes, Some(first));
        }
        if first.fact.may_be(Kinds::RECORD) && first.fact.may_be(Kinds::ARRAY) {
            self.count(origin, Probe::Keys, operands.get(1).copied());
        }
        // The one that is not chosen must take the fast path too.
        if matches!(code.mcode.ops[origin.pc as usize].opcode(), Opcode::Min | Opcode::Max) {
            operands.iter().for_each(|&operand| self.count_form(operand));
        }
    }

    fn count_form(&mut self, number: Known) {
        if number.fact.form != NumberForm::Whole {
            self.count(self.cursor.origin, Probe::Numbers, Some(number));
        }
    }

    fn has_one_layout(&self, records: Fact) -> bool {
        let Some(sites) = self.sites(records, SiteKind::Record) else { return false };
        let layout = |site: SiteId| self.reader.objects(site).layout;
        self.samples(&sites).windows(2).all(|pair| layout(pair[0]) == layout(pair[1]))
    }

    pub fn count_result(&mut self, activation: &mut Activation<'_>, block: u32, result: Known) {
        if self.options.counters.is_none() {
            return;
        }
        self.count_form(result);
        if let Some((origin, _)) = self.author_of_empty(activation.code) {
            activation.growing.entry(block).or_default().push((result, origin));
        }
    }

    /// Counts the containers that the block's end leaves behind: those whose making does not dominate where it goes.
    pub fn count_sizes(&mut self, activation: &Activation<'_>, block: u32) {
        let mcode = activation.code.mcode;
        let common = match mcode.ops[self.cursor.origin.pc as usize].opcode() {
            _ if activation.growing.is_empty() => return,
            Opcode::Jump => Some(mcode.blocks[mcode.successors(block)[0] as usize].dominator),
            Opcode::Return | Opcode::TailCall => None,
            _ => return,
        };
        let above = std::iter::successors(Some(block), |&it| (it > 0).then(|| mcode.blocks[it as usize].dominator));
        let left = above.take_while(|&maker| Some(maker) != common).filter_map(|maker| activation.growing.get(&maker));
        left.flatten().for_each(|&(container, origin)| self.count(origin, Probe::Sizes, Some(container)));
    }
}
