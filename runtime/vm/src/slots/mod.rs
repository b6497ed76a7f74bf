//! Gives each SSA value a frame slot. Values that are never live together share one, so frames stay small.

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pit_unit_format::{Block, Function, Opcode, Source};

use crate::code::Slot;

/// Where a function's values live.
pub(crate) struct Slots {
    slots: Vec<Slot>,
    last_uses: Vec<u32>,
    /// A slot that holds no value from one operation to the next. It is the frame's last.
    pub scratch: Slot,
}

impl Slots {
    /// Linear scan over intervals of pcs, after joining each phi with the operands that can be computed in its slot.
    pub fn assign(function: &Function<'_>) -> Self {
        let last_uses = last_uses(function);
        let owners = coalesce(function, &last_uses);
        let intervals = intervals(function, &last_uses, &owners);

        let mut slots = vec![Slot::CLOSURE; function.ops.len()];
        let mut waiting = Vec::new();
        for (pc, op) in function.ops.iter().enumerate() {
            match op.opcode() {
                Opcode::Parameter => slots[pc] = Slot::parameter(op.immediate),
                Opcode::Current => {}
                _ if owners[pc] as usize == pc => waiting.push(pc),
                _ => {}
            }
        }
        waiting.sort_by_key(|&pc| intervals[pc].start);

        let mut fresh = Slot::parameter(function.record.parameters);
        let mut taken = BinaryHeap::new();
        for pc in waiting {
            let Interval { start, end } = intervals[pc];
            slots[pc] = match taken.peek() {
                Some(&Reverse((free_after, slot))) if free_after < start => {
                    taken.pop();
                    slot
                }
                _ => {
                    fresh.0 += 1;
                    Slot(fresh.0 - 1)
                }
            };
            taken.push(Reverse((end, slots[pc])));
        }
        Self { slots: owners.iter().map(|&owner| slots[owner as usize]).collect(), last_uses, scratch: fresh }
    }

    pub fn of(&self, pc: u32) -> Slot {
        self.slots[pc as usize]
    }

    /// The last operation that reads the value, or the value's own if none does.
    pub fn last_use(&self, pc: u32) -> u32 {
        self.last_uses[pc as usize]
    }
}

/// The pcs of the values that an operation reads.
fn inputs<'unit>(function: &Function<'unit>, pc: u32) -> impl Iterator<Item = usize> + 'unit {
    function.operands(pc).iter().filter_map(|operand| match operand.source() {
        Source::Result(input) => Some(input as usize),
        Source::Constant(_) => None,
    })
}

fn last_uses(function: &Function<'_>) -> Vec<u32> {
    let mut last_uses: Vec<u32> = (0..function.ops.len() as u32).collect();
    for pc in 0..function.ops.len() as u32 {
        inputs(function, pc).for_each(|input| last_uses[input] = pc);
    }
    last_uses
}

/// Each block that ends in a jump, with the pc of that jump and of the first phi that it feeds.
fn jumps(function: &Function<'_>) -> impl DoubleEndedIterator<Item = (u32, u32, u32)> {
    (0..function.blocks.len() as u32).filter_map(|block| {
        let Block { end, successors: [target, _], .. } = function.blocks[block as usize];
        (function.ops[end as usize - 1].opcode() == Opcode::Jump).then(|| (block, end - 1, function.pcs(target).start))
    })
}

/// The value whose slot each value uses: itself, or a phi that it flows into.
///
/// A block that ends in a jump has no other way out, so a phi's old value is dead there after its last read. An operand
/// that is made after that read, and is needed nowhere else, can go straight to the phi's slot and save a move.
fn coalesce(function: &Function<'_>, last_uses: &[u32]) -> Vec<u32> {
    let mut owners: Vec<u32> = (0..function.ops.len() as u32).collect();
    let mut last_reads = vec![0; function.ops.len()];
    for (block, jump, first_phi) in jumps(function).rev() {
        let pcs = function.pcs(block);
        let is_header = function.blocks[block as usize].flags & Block::LOOP_HEADER != 0;
        for pc in pcs.clone() {
            inputs(function, pc).for_each(|input| last_reads[input] = pc);
        }
        for (operand, phi) in function.operands(jump).iter().zip(first_phi..) {
            let Source::Result(value) = operand.source() else { continue };
            let owner = owners[phi as usize];
            let is_movable = match function.ops[value as usize].opcode() {
                Opcode::Parameter | Opcode::Current | Opcode::Builtin | Opcode::Program => false,
                Opcode::Phi => !is_header && !pcs.contains(&owner),
                _ => true,
            };
            let is_local = pcs.contains(&value) && last_uses[value as usize] == jump;
            let is_vacant = !(value + 1..=jump).contains(&last_reads[owner as usize]);
            if is_movable && is_local && is_vacant && owners[value as usize] == value {
                owners[value as usize] = owner;
            }
        }
    }
    owners
}

/// An inclusive range of moments. The operation at `pc` reads at `2 * pc` and writes at `2 * pc + 1`.
#[derive(Clone, Copy)]
struct Interval {
    start: u32,
    end: u32,
}

impl Interval {
    fn at(moment: u32) -> Self {
        Self { start: moment, end: moment }
    }

    fn cover(&mut self, other: Self) {
        *self = Self { start: self.start.min(other.start), end: self.end.max(other.end) };
    }
}

/// For each owner, the moments at which its slot must be no one else's.
fn intervals(function: &Function<'_>, last_uses: &[u32], owners: &[u32]) -> Vec<Interval> {
    let loops = Loops::find(function);
    let mut intervals: Vec<_> = (0..function.ops.len() as u32).map(|pc| Interval::at(2 * pc + 1)).collect();
    for (pc, (&last_use, &owner)) in (0..).zip(last_uses.iter().zip(owners)) {
        let end = loops.end_around(last_use, pc).map_or(2 * last_use, |end| 2 * end + 1);
        intervals[owner as usize].cover(Interval { start: 2 * pc + 1, end });
    }
    for (_, jump, first_phi) in jumps(function) {
        for &owner in &owners[first_phi as usize..][..function.operands(jump).len()] {
            intervals[owner as usize].cover(Interval::at(2 * jump + 1));
        }
    }
    intervals
}

/// The loops, as properly nested ranges of pcs in order of their starts.
struct Loops(Vec<Loop>);

struct Loop {
    start: u32,
    /// The last pc from which control can come back to `start`.
    end: u32,
    parent: Option<usize>,
}

impl Loops {
    fn find(function: &Function<'_>) -> Self {
        let mut back_edges: Vec<_> = jumps(function)
            .filter(|&(_, jump, target)| target <= jump)
            .map(|(_, jump, target)| (target, jump))
            .collect();
        back_edges.sort_unstable();
        let mut nest = Self(Vec::new());
        for edges in back_edges.chunk_by(|first, second| first.0 == second.0) {
            let (start, end) = edges[edges.len() - 1];
            let parent = nest.around(start).next();
            // A loop need not be contiguous, so one may start inside another's range and end outside it.
            let mut outer = parent;
            while let Some(index) = outer.filter(|&index| nest.0[index].end < end) {
                nest.0[index].end = end;
                outer = nest.0[index].parent;
            }
            nest.0.push(Loop { start, end, parent });
        }
        nest
    }

    /// The loops that hold `pc`, innermost first.
    fn around(&self, pc: u32) -> impl Iterator<Item = usize> {
        let nearest = self.0.partition_point(|candidate| candidate.start <= pc).checked_sub(1);
        std::iter::successors(nearest, |&index| self.0[index].parent).filter(move |&index| self.0[index].end >= pc)
    }

    /// The end of the outermost loop that holds a use but not its definition: the value must last through every round.
    fn end_around(&self, last_use: u32, definition: u32) -> Option<u32> {
        let holders = self.around(last_use).map(|index| &self.0[index]);
        holders.take_while(|holder| holder.start > definition).last().map(|holder| holder.end)
    }
}
