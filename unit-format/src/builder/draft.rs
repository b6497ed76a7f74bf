//! One function's code before it is ordered and put in SSA form.

use std::ops::Range;

use super::Constants;
use crate::flow::Successors;
use crate::view::span;
use crate::{Opcode, Operand, Position};

/// A block of a draft.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Label(u32);

/// Something that can be written many times. It holds null until it is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Variable(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Perform(Opcode),
    /// The immediate is the variable.
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub(super) struct DraftOp {
    pub action: Action,
    pub flags: u16,
    pub immediate: u32,
    operands_end: u32,
    pub position: Position,
    pub names: [u32; 2],
}

#[derive(Clone, Default)]
pub(super) struct DraftBlock {
    /// Empty until the block is finished, and so for ever if it is unreachable.
    pub ops: Range<u32>,
    pub successors: Successors,
    pub predecessor_count: u32,
}

/// Blocks are filled one at a time, each after some block that leads to it, as structured code comes naturally.
/// A block that nothing leads to by then is unreachable, and whatever is added to it is dropped.
///
/// Operands name the draft's own results and the builder's [`Constants`].
pub struct Draft {
    pub(super) ops: Vec<DraftOp>,
    operands: Vec<Operand>,
    pub(super) blocks: Vec<DraftBlock>,
    /// For each variable, its latest value and the block in which that is known to hold.
    pub(super) variables: Vec<Option<(Label, Operand)>>,
    current: Option<Label>,
    current_start: u32,
}

impl Default for Draft {
    /// A draft that is filling its entry block.
    fn default() -> Self {
        let blocks = vec![DraftBlock::default()];
        Self { ops: vec![], operands: vec![], blocks, variables: vec![], current: Some(Label(0)), current_start: 0 }
    }
}

impl Draft {
    pub fn label(&mut self) -> Label {
        self.blocks.push(DraftBlock::default());
        Label(self.blocks.len() as u32 - 1)
    }

    /// Starts filling a block. The one before it must have ended.
    pub fn enter(&mut self, label: Label) {
        assert!(self.current.is_none(), "the block before has no terminator");
        self.current = (self.blocks[label.0 as usize].predecessor_count > 0).then_some(label);
        self.current_start = self.ops.len() as u32;
    }

    pub fn is_reachable(&self) -> bool {
        self.current.is_some()
    }

    /// Adds an operation that is no terminator, and gives its result.
    #[inline]
    pub fn op(&mut self, opcode: Opcode, immediate: u32, operands: &[Operand], position: Position) -> Operand {
        self.push(Action::Perform(opcode), immediate, operands, position)
    }

    /// Sets the flags of the operation just added.
    pub fn set_flags(&mut self, flags: u16) {
        if let Some(op) = self.last_op() {
            op.flags = flags;
        }
    }

    /// Gives the operands of the operation just added these [names](super::Builder::name).
    pub fn name_operands(&mut self, names: [u32; 2]) {
        if let Some(op) = self.last_op() {
            op.names = names;
        }
    }

    pub fn variable(&mut self) -> Variable {
        self.variables.push(None);
        Variable(self.variables.len() as u32 - 1)
    }

    pub fn read(&mut self, variable: Variable) -> Operand {
        match self.variables[variable.0 as usize] {
            Some((block, value)) if Some(block) == self.current => value,
            _ => {
                let value = self.push(Action::Read, variable.0, &[], Position::default());
                self.variables[variable.0 as usize] = self.current.map(|block| (block, value));
                value
            }
        }
    }

    pub fn write(&mut self, variable: Variable, value: Operand) {
        self.push(Action::Write, variable.0, &[value], Position::default());
        self.variables[variable.0 as usize] = self.current.map(|block| (block, value));
    }

    pub fn jump(&mut self, target: Label, position: Position) {
        self.end(Opcode::Jump, &[], Successors { blocks: [target.0, 0], count: 1 }, position);
    }

    /// Either successor may have other predecessors: the builder splits such an edge.
    pub fn branch(&mut self, condition: Operand, truthy: Label, falsy: Label, position: Position) {
        self.end(Opcode::Branch, &[condition], Successors { blocks: [truthy.0, falsy.0], count: 2 }, position);
    }

    /// Ends the block with a terminator that leaves the function.
    pub fn exit(&mut self, opcode: Opcode, operands: &[Operand], position: Position) {
        self.end(opcode, operands, Successors::default(), position);
    }

    /// [`Self::exit`] by a tail call, whose operands have these [names](super::Builder::name).
    pub fn tail_call(&mut self, operands: &[Operand], names: [u32; 2], position: Position) {
        let index = self.ops.len();
        self.exit(Opcode::TailCall, operands, position);
        if let Some(op) = self.ops.get_mut(index) {
            op.names = names;
        }
    }

    fn end(&mut self, opcode: Opcode, operands: &[Operand], successors: Successors, position: Position) {
        self.op(opcode, 0, operands, position);
        let Some(label) = self.current.take() else { return };
        for &successor in successors.as_slice() {
            self.blocks[successor as usize].predecessor_count += 1;
        }
        let block = &mut self.blocks[label.0 as usize];
        (block.ops, block.successors) = (self.current_start..self.ops.len() as u32, successors);
    }

    #[inline]
    fn push(&mut self, action: Action, immediate: u32, operands: &[Operand], position: Position) -> Operand {
        if self.current.is_none() {
            return Constants::NULL;
        }
        self.operands.extend_from_slice(operands);
        let operands_end = self.operands.len() as u32;
        self.ops.push(DraftOp { action, flags: 0, immediate, operands_end, position, names: [0; 2] });
        Operand::result(self.ops.len() as u32 - 1)
    }

    fn last_op(&mut self) -> Option<&mut DraftOp> {
        self.current.and(self.ops.last_mut())
    }

    /// Adds a block that only jumps to `target`, to stand on these edges into it: each a block and a side of its terminator.
    pub(super) fn interpose(&mut self, edges: &[(usize, usize)], target: u32) -> u32 {
        let position = self.ops[self.blocks[edges[0].0].ops.end as usize - 1].position;
        let label = self.label();
        edges.iter().for_each(|&(source, side)| self.blocks[source].successors.blocks[side] = label.0);
        self.blocks[label.0 as usize].predecessor_count = edges.len() as u32;
        self.blocks[target as usize].predecessor_count -= edges.len() as u32;
        self.enter(label);
        self.jump(Label(target), position);
        label.0
    }

    #[inline]
    pub(super) fn operands(&self, id: u32) -> &[Operand] {
        &self.operands[span(&self.ops, id as usize, |op| op.operands_end)]
    }

    pub(super) fn clear(&mut self) {
        self.ops.clear();
        self.operands.clear();
        self.variables.clear();
        self.blocks.clear();
        self.current = Some(self.label());
        self.current_start = 0;
    }
}
