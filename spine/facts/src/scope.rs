//! What branches and survival add to the facts of a function's values, at one point in a walk over its blocks.
//!
//! The analysis and the optimizer both walk with a scope, so they agree on what holds at every use.

use pit_abi::Kinds;
use pit_spine::{Body, Spine};
use pit_unit_format::{Op, Opcode, Operand, Source};
use rustc_hash::FxHashMap;

use crate::fact::{Fact, NumberForm};
use crate::numbers;

const USUAL_NARROWINGS: usize = 16;

/// A sharper fact for a value, which holds in the blocks that the current one dominates.
struct Narrowing {
    pc: u32,
    /// What `Scope::latest` held for the value before.
    previous: u32,
    fact: Fact,
    /// The array or text whose length the value was found to be below.
    below: Option<Operand>,
}

/// The fact of every constant of every unit, since a walk asks for each many times.
pub(crate) struct Constants(Vec<Fact>);

impl Constants {
    pub fn new(spine: &Spine<'_>) -> Self {
        let units = spine.modules().map(|module| &spine.module(module).unit);
        Self(
            units
                .flat_map(|unit| (0..unit.constant_count()).map(|index| Fact::constant(unit.constant(index))))
                .collect(),
        )
    }
}

/// Blocks must be entered in order, though a walk may skip some, or go back to the header of a loop that it is in.
/// Each method takes the facts that hold where the values are defined.
pub struct Scope<'spine> {
    body: Body<'spine>,
    /// The facts of the unit's constants.
    constants: &'spine [Fact],
    log: Vec<Narrowing>,
    /// For each value, one more than the index of its narrowing, or 0.
    latest: Vec<u32>,
    /// For each value, the first that is surely the same, under which it is narrowed.
    firsts: Vec<u32>,
    /// For each block that the walk got to the end of, the length of the log there.
    marks: Vec<Option<u32>>,
}

impl<'spine> Scope<'spine> {
    pub(crate) fn new(body: Body<'spine>, constants: &'spine Constants) -> Self {
        let mut seen = FxHashMap::default();
        let first = |(pc, &op): (u32, &Op)| {
            if body.is_repeatable(op) { *seen.entry((op.opcode, op.immediate)).or_insert(pc) } else { pc }
        };
        let firsts = (0..).zip(body.code.ops).map(first).collect();
        Self {
            body,
            constants: &constants.0[body.first_constant()..],
            log: Vec::with_capacity(USUAL_NARROWINGS),
            latest: vec![0; body.code.ops.len()],
            firsts,
            marks: vec![None; body.code.blocks.len()],
        }
    }

    #[inline(always)]
    pub fn fact(&self, facts: &[Fact], operand: Operand) -> Fact {
        match operand.source() {
            Source::Constant(index) => self.constants[index as usize],
            Source::Result(pc) => *self.narrowing(pc).map_or(&facts[pc as usize], |narrowing| &narrowing.fact),
        }
    }

    /// Whether `index` is a whole number from 0 up to a length that `container` once had.
    pub fn is_index_of(&self, facts: &[Fact], index: Operand, container: Operand) -> bool {
        let fact = self.fact(facts, index);
        fact.is(Kinds::NUMBER)
            && fact.form == NumberForm::Whole
            && fact.low >= 0.0
            && self.below(index).is_some_and(|other| self.first(other) == self.first(container))
    }

    /// Starts on a block. Gives false if the walk did not get to the end of its dominator.
    pub fn enter(&mut self, facts: &[Fact], block: u32) -> bool {
        self.marks[block as usize] = None;
        if block == 0 {
            return true;
        }
        let code = self.body.code;
        let dominator = code.blocks[block as usize].dominator;
        let Some(mark) = self.marks[dominator as usize] else { return false };
        for narrowing in self.log.drain(mark as usize..).rev() {
            self.latest[narrowing.pc as usize] = narrowing.previous;
        }
        let (terminator, successors) = (code.pcs(dominator).end - 1, code.blocks[dominator as usize].successors);
        if code.ops[terminator as usize].opcode() == Opcode::Branch && successors.contains(&block) {
            self.assume(facts, code.operands(terminator)[0], successors[0] == block);
        }
        true
    }

    /// Notes that the walk got to the block's terminator.
    pub fn leave(&mut self, block: u32) {
        self.marks[block as usize] = Some(self.log.len() as u32);
    }

    /// Learns what an operation's operands must have been, given that it did not panic.
    pub fn survive(&mut self, facts: &[Fact], pc: u32) {
        use Opcode::*;
        let operands = self.body.code.operands(pc);
        let opcode = self.body.code.ops[pc as usize].opcode();
        let (kinds, count) = match opcode {
            Add | Less | LessEqual | Greater | GreaterEqual => {
                let (left, right) = (self.fact(facts, operands[0]).kinds, self.fact(facts, operands[1]).kinds);
                if left | right == Kinds::NUMBER {
                    return;
                }
                (left & right & (Kinds::NUMBER | Kinds::TEXT), 2)
            }
            Subtract | Multiply | Divide | Modulo | Power | Negate | Plus => (Kinds::NUMBER, operands.len()),
            Join | JoinSpaced => (Kinds::NUMBER | Kinds::TEXT, 2),
            Set if !self.fact(facts, operands[1]).may_be(Kinds::NUMBER) => (Kinds::RECORD, 1),
            Set if !self.fact(facts, operands[1]).may_be(Kinds::TEXT) => (Kinds::ARRAY, 1),
            Delete => (Kinds::RECORD, 1),
            Push | Pop => (Kinds::ARRAY, 1),
            Call => (Kinds::FUNCTION, 1),
            _ => return,
        };
        for &operand in &operands[..count] {
            if !self.fact(facts, operand).is(kinds) {
                self.narrow(facts, operand, |fact| fact.only(kinds));
            }
        }
        if opcode == Subtract
            && let Some(container) = self.below(operands[0])
            && self.fact(facts, operands[1]).low >= 0.0
        {
            self.record(pc, facts[pc as usize], Some(container));
        }
    }

    fn assume(&mut self, facts: &[Fact], mut condition: Operand, mut outcome: bool) {
        let (opcode, pc) = loop {
            self.narrow(facts, condition, if outcome { Fact::truthy } else { Fact::falsy });
            match self.definition(condition) {
                Some((Opcode::Not, pc)) => (condition, outcome) = (self.body.code.operands(pc)[0], !outcome),
                Some(definition) => break definition,
                None => return,
            }
        };
        match (opcode, self.body.code.operands(pc)) {
            (Opcode::Is, &[operand]) => {
                let kinds = Kinds(self.body.code.ops[pc as usize].immediate as u16);
                self.narrow(facts, operand, |fact| if outcome { fact.only(kinds) } else { fact.without(kinds) });
            }
            (Opcode::Equal, &[left, right]) => {
                let part = if outcome { numbers::equal_to } else { numbers::different_from };
                for (operand, other) in [(left, right), (right, left)] {
                    let other = self.fact(facts, other);
                    self.narrow(facts, operand, |fact| part(fact, other));
                }
            }
            (Opcode::Less | Opcode::LessEqual | Opcode::Greater | Opcode::GreaterEqual, &[left, right]) => {
                let (swap, strict) = numbers::order(opcode, outcome);
                let (lesser, greater) = if swap { (right, left) } else { (left, right) };
                self.assume_ordered(facts, lesser, greater, strict);
            }
            _ => {}
        }
    }

    fn assume_ordered(&mut self, facts: &[Fact], lesser: Operand, greater: Operand, strict: bool) {
        let (low, high) = numbers::ordered(self.fact(facts, lesser), self.fact(facts, greater), strict);
        self.narrow(facts, lesser, |_| low);
        self.narrow(facts, greater, |fact| numbers::equal_to(fact, high));
        let container = match self.definition(greater) {
            // A record's `length` is whatever its field says, but no index is ever in range in one.
            Some((Opcode::Length, pc)) if strict => Some(self.body.code.operands(pc)[0]),
            _ => self.below(greater),
        };
        if let (Source::Result(pc), Some(_)) = (lesser.source(), container) {
            self.record(pc, self.fact(facts, lesser), container);
        }
    }

    fn narrow(&mut self, facts: &[Fact], operand: Operand, part: impl FnOnce(Fact) -> Fact) {
        let Source::Result(pc) = operand.source() else { return };
        let old = self.fact(facts, operand);
        let new = part(old);
        if new == old {
            return;
        }
        self.record(pc, new, self.below(operand));
        // Only some kinds of container give anything but null.
        if old.may_be(Kinds::NULL) && !new.may_be(Kinds::NULL) {
            let inputs = self.body.code.operands(pc);
            let kinds = match self.body.code.ops[pc as usize].opcode() {
                Opcode::Get if !self.fact(facts, inputs[1]).may_be(Kinds::NUMBER) => Kinds::RECORD,
                Opcode::Get | Opcode::Method | Opcode::Length => Kinds::REFERENCE,
                _ => return,
            };
            if let Source::Result(container) = inputs[0].source() {
                self.record(container, self.fact(facts, inputs[0]).only(kinds), self.below(inputs[0]));
            }
        }
    }

    fn record(&mut self, pc: u32, fact: Fact, below: Option<Operand>) {
        let pc = self.firsts[pc as usize];
        self.log.push(Narrowing { pc, previous: self.latest[pc as usize], fact, below });
        self.latest[pc as usize] = self.log.len() as u32;
    }

    #[inline]
    fn narrowing(&self, pc: u32) -> Option<&Narrowing> {
        self.log.get((self.latest[self.firsts[pc as usize] as usize] as usize).wrapping_sub(1))
    }

    fn first(&self, operand: Operand) -> Operand {
        self.definition(operand).map_or(operand, |(_, pc)| Operand::result(self.firsts[pc as usize]))
    }

    fn below(&self, operand: Operand) -> Option<Operand> {
        self.narrowing(self.definition(operand)?.1)?.below
    }

    fn definition(&self, operand: Operand) -> Option<(Opcode, u32)> {
        match operand.source() {
            Source::Result(pc) => Some((self.body.code.ops[pc as usize].opcode(), pc)),
            Source::Constant(_) => None,
        }
    }
}
