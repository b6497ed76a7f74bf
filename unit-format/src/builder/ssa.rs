//! Replaces a draft's variables by values and the fewest phis.
//!
//! Candidate phis go on iterated dominance frontiers. A candidate gets operands only once something is seen to use it,
//! so a dead one costs the same however many edges meet at its block.

use std::ops::Range;

use super::draft::Action;
use super::order::Order;
use super::{Constants, Draft, PHI_OPERAND_LIMIT, TooLarge};
use crate::view::span;
use crate::{Operand, Source};

struct Phi {
    block: u32,
    variable: u32,
    /// In `Ssa::operands`, one for each predecessor. Empty while nothing uses the phi.
    operands: Range<usize>,
}

/// From the end of this block on, in the order of blocks, the variable holds this value.
#[derive(Clone, Copy)]
struct Change {
    variable: u32,
    block: u32,
    value: Operand,
}

#[derive(Default)]
pub(super) struct Ssa {
    /// What stands for each of the draft's operations, and then for each phi: itself, unless it was replaced.
    replacements: Vec<Operand>,
    first_phi: u32,
    /// Sorted by block.
    phis: Vec<Phi>,
    operands: Vec<Operand>,
    /// How many operands the functions before this one had.
    earlier_operands: usize,
    /// The phis that are used and not trivial, and where each block's end among them.
    kept: Vec<u32>,
    kept_ends: Vec<u32>,

    /// Pairs of a block and a join on its dominance frontier.
    frontiers: Vec<(u32, u32)>,
    /// Pairs of a variable and a block that writes it.
    writes: Vec<(u32, u32)>,
    marks: Vec<u32>,
    pending: Vec<u32>,
    values: Vec<Operand>,
    history: Vec<Change>,
    /// For each write in a block that dominates the current one, the value that it hid.
    hidden: Vec<Change>,
}

impl Ssa {
    pub fn construct(&mut self, draft: &Draft, order: &Order) -> Result<(), TooLarge> {
        self.first_phi = draft.ops.len() as u32;
        self.phis.clear();
        self.earlier_operands += self.operands.len();
        self.operands.clear();
        self.kept.clear();
        if !draft.variables.is_empty() {
            self.find_frontiers(order);
            self.place_phis(draft, order);
        }
        self.replacements.clear();
        self.replacements.extend((0..self.first_phi + self.phis.len() as u32).map(Operand::result));
        if !draft.variables.is_empty() {
            self.rename(draft, order);
        }
        if !self.phis.is_empty() {
            self.fill_used_phis(draft, order)?;
            self.drop_trivial_phis();
        }
        self.kept_ends.clear();
        let end = |block| self.kept.partition_point(|&phi| self.phis[phi as usize].block <= block) as u32;
        self.kept_ends.extend((0..order.count()).map(end));
        Ok(())
    }

    pub fn value_count(&self) -> usize {
        self.replacements.len()
    }

    /// Indexes for [`Ssa::phi_id`] and [`Ssa::phi_operand`].
    pub fn kept_phis(&self, block: u32) -> Range<usize> {
        span(&self.kept_ends, block as usize, |&end| end)
    }

    pub fn phi_id(&self, kept: usize) -> u32 {
        self.first_phi + self.kept[kept]
    }

    pub fn phi_operand(&self, kept: usize, edge: usize) -> Operand {
        self.operands[self.phis[self.kept[kept] as usize].operands.start + edge]
    }

    #[inline]
    pub fn resolve(&mut self, mut operand: Operand) -> Operand {
        while let Source::Result(id) = operand.source()
            && self.replacements[id as usize] != operand
        {
            operand = self.replacements[id as usize];
            if let Source::Result(next) = operand.source() {
                self.replacements[id as usize] = self.replacements[next as usize];
            }
        }
        operand
    }

    fn find_frontiers(&mut self, order: &Order) {
        self.frontiers.clear();
        self.marks.clear();
        self.marks.resize(order.count() as usize, 0);
        for join in 1..order.count() {
            for mut block in order.flow.predecessors(join).iter().copied() {
                while block != order.flow.node(join).dominator && self.marks[block as usize] != join {
                    self.marks[block as usize] = join;
                    self.frontiers.push((block, join));
                    block = order.flow.node(block).dominator;
                }
            }
        }
        self.frontiers.sort_unstable();
    }

    fn place_phis(&mut self, draft: &Draft, order: &Order) {
        self.writes.clear();
        for block in 0..order.count() {
            let ops = order.ops(block).map(|id| &draft.ops[id as usize]);
            self.writes.extend(ops.filter(|op| op.action == Action::Write).map(|op| (op.immediate, block)));
        }
        self.writes.sort_unstable();
        self.marks.fill(u32::MAX);
        for &(variable, block) in &self.writes {
            self.pending.push(block);
            while let Some(block) = self.pending.pop() {
                let first = self.frontiers.partition_point(|&(from, _)| from < block);
                for &(_, join) in self.frontiers[first..].iter().take_while(|&&(from, _)| from == block) {
                    if std::mem::replace(&mut self.marks[join as usize], variable) != variable {
                        self.phis.push(Phi { block: join, variable, operands: 0..0 });
                        self.pending.push(join);
                    }
                }
            }
        }
        self.phis.sort_unstable_by_key(|phi| (phi.block, phi.variable));
    }

    /// The order of blocks is a walk of the dominator tree, so the value of a variable is its latest write not undone.
    fn rename(&mut self, draft: &Draft, order: &Order) {
        self.values.clear();
        self.values.resize(draft.variables.len(), Constants::NULL);
        self.history.clear();
        self.hidden.clear();
        let mut next_phi = 0;
        for block in 0..order.count() {
            let dominator = order.flow.node(block).dominator;
            while let Some(old) = self.hidden.pop_if(|old| old.block > dominator) {
                self.values[old.variable as usize] = old.value;
                self.history.push(Change { block, ..old });
            }
            while let Some(phi) = self.phis.get(next_phi).filter(|phi| phi.block == block) {
                self.assign(phi.variable, block, Operand::result(self.first_phi + next_phi as u32));
                next_phi += 1;
            }
            for id in order.ops(block) {
                let op = &draft.ops[id as usize];
                match op.action {
                    Action::Read => self.replacements[id as usize] = self.values[op.immediate as usize],
                    Action::Write => {
                        let value = self.resolve(draft.operands(id)[0]);
                        self.assign(op.immediate, block, value);
                    }
                    Action::Perform(_) => {}
                }
            }
        }
    }

    fn assign(&mut self, variable: u32, block: u32, value: Operand) {
        let old = std::mem::replace(&mut self.values[variable as usize], value);
        self.hidden.push(Change { variable, block, value: old });
        self.history.push(Change { variable, block, value });
    }

    fn fill_used_phis(&mut self, draft: &Draft, order: &Order) -> Result<(), TooLarge> {
        self.history.sort_by_key(|change| change.variable);
        for (id, op) in (0..).zip(&draft.ops) {
            if op.action != Action::Write {
                for &operand in draft.operands(id) {
                    let value = self.resolve(operand);
                    self.fill(value, order)?;
                }
            }
        }
        let mut next = 0;
        while let Some(&operand) = self.operands.get(next) {
            self.fill(operand, order)?;
            next += 1;
        }
        self.kept.extend((0..).zip(&self.phis).filter(|(_, phi)| !phi.operands.is_empty()).map(|(index, _)| index));
        Ok(())
    }

    /// Gives `value` its operands, if it is a phi without them.
    #[inline]
    fn fill(&mut self, value: Operand, order: &Order) -> Result<(), TooLarge> {
        let Source::Result(id) = value.source() else { return Ok(()) };
        let phi = id.checked_sub(self.first_phi).map(|index| &mut self.phis[index as usize]);
        let Some(phi) = phi.filter(|phi| phi.operands.is_empty()) else { return Ok(()) };
        let changes = &self.history[self.history.partition_point(|change| change.variable < phi.variable)..];
        let changes = &changes[..changes.partition_point(|change| change.variable == phi.variable)];
        let start = self.operands.len();
        self.operands.extend(order.flow.predecessors(phi.block).iter().map(|&predecessor| {
            let before = &changes[..changes.partition_point(|change| change.block <= predecessor)];
            before.last().map_or(Constants::NULL, |change| change.value)
        }));
        phi.operands = start..self.operands.len();
        if self.earlier_operands + self.operands.len() > PHI_OPERAND_LIMIT { Err(TooLarge) } else { Ok(()) }
    }

    /// Only back edges can make a phi trivial after its turn, so the rounds are bounded by the depth of loops.
    fn drop_trivial_phis(&mut self) {
        let mut kept = std::mem::take(&mut self.kept);
        let mut count = usize::MAX;
        while kept.len() < count {
            count = kept.len();
            kept.retain(|&phi| !self.replace_if_trivial(phi));
        }
        self.kept = kept;
    }

    fn replace_if_trivial(&mut self, phi: u32) -> bool {
        let id = self.first_phi + phi;
        let mut only = None;
        for index in self.phis[phi as usize].operands.clone() {
            let operand = self.resolve(self.operands[index]);
            if operand != Operand::result(id) && *only.get_or_insert(operand) != operand {
                return false;
            }
        }
        self.replacements[id as usize] = only.unwrap_or(Constants::NULL);
        true
    }
}
