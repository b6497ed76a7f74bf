//! The walk over the code that a context reaches.
//!
//! The analysis, the optimizer and the audits all take this walk, so they agree on what runs and what holds at every use.

use pit_spine::Body;
use pit_unit_format::{Opcode, Operand};

use crate::fact::Fact;
use crate::scope::{Constants, Scope, Scratch};

/// ```ignore
/// while let Some(block) = walk.next_block() {
///     if code.pcs(block).all(|pc| walk.pass(pc)) { .. }
/// }
/// ```
pub struct Walk<'spine> {
    pub(crate) scope: Scope<'spine>,
    block: u32,
    next: u32,
}

impl<'spine> Walk<'spine> {
    /// It starts with these facts for the operations, by pc.
    pub(crate) fn new(
        body: Body<'spine>,
        constants: &'spine Constants,
        results: impl Iterator<Item = Fact>,
        scratch: Scratch,
    ) -> Self {
        Self { scope: Scope::new(body, constants, results, scratch), block: 0, next: 0 }
    }

    /// Goes on to the next block, in order, that the blocks which were passed through lead to.
    #[inline]
    pub fn next_block(&mut self) -> Option<u32> {
        self.block = (self.next..self.scope.body.code.blocks.len() as u32).find(|&block| self.scope.enter(block))?;
        self.next = self.block + 1;
        Some(self.block)
    }

    pub(crate) fn block(&self) -> u32 {
        self.block
    }

    /// Goes back to the header of a loop that the walk is in.
    pub(crate) fn repeat(&mut self, header: u32) {
        self.next = header;
    }

    /// What holds of an operand here. Nothing does if narrowing shows that this path cannot be taken.
    #[inline(always)]
    pub fn operand(&self, operand: Operand) -> Fact {
        self.scope.fact(operand)
    }

    /// What an operation gives: nothing, if it never finishes.
    #[inline]
    pub fn result(&self, pc: u32) -> Fact {
        self.scope.result(pc)
    }

    /// Whether `index` is a whole number from 0 up to a length that `container` once had.
    pub fn is_index_of(&self, index: Operand, container: Operand) -> bool {
        self.scope.is_index_of(index, container)
    }

    /// Goes past the block's next operation. Gives false if that never finishes, which ends the block.
    #[inline(always)]
    pub fn pass(&mut self, pc: u32) -> bool {
        let code = self.scope.body.code;
        match code.ops[pc as usize].opcode() {
            Opcode::Jump => self.scope.leave(self.block, [true, false]),
            Opcode::Branch => {
                let condition = self.operand(code.operands(pc)[0]);
                self.scope.leave(self.block, [!condition.truthy().is_none(), !condition.falsy().is_none()]);
            }
            Opcode::Return | Opcode::TailCall | Opcode::Disrupt => {}
            _ if self.result(pc).is_none() => return false,
            opcode => self.scope.survive(pc, opcode),
        }
        true
    }

    /// Visits each operation that is reached, with the facts of its operands.
    pub fn for_each(mut self, mut visit: impl FnMut(u32, &[Fact])) {
        let (code, mut operands) = (self.scope.body.code, Vec::new());
        while let Some(block) = self.next_block() {
            for pc in code.pcs(block) {
                operands.clear();
                operands.extend(code.operands(pc).iter().map(|&operand| self.operand(operand)));
                if operands.iter().any(|operand| operand.is_none()) {
                    break;
                }
                visit(pc, &operands);
                if !self.pass(pc) {
                    break;
                }
            }
        }
    }
}
