//! What branches and survival add to the facts of a function's values, at one point in a walk over its blocks.

use pit_abi::Kinds;
use pit_spine::{Body, Spine};
use pit_unit_format::{Opcode, Operand, Source};

use crate::fact::{Fact, NumberForm};
use crate::numbers;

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

    pub fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}

/// How far the walk got with a block.
#[derive(Clone, Copy)]
struct Visit {
    /// A block that was left leads to it.
    is_reached: bool,
    /// If the walk got to its end, the length of the log there.
    mark: Option<u32>,
}

/// The vectors of a scope. The analysis walks each context several times, and lends these from one walk to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    /// What holds of each value where it is defined.
    results: Vec<Fact>,
    log: Vec<Narrowing>,
    /// For each value, one more than the index of its narrowing, or 0.
    latest: Vec<u32>,
    visits: Vec<Visit>,
}

/// Blocks must be entered in order, though a walk may skip some, or go back to the header of a loop that it is in.
pub(crate) struct Scope<'spine> {
    pub body: Body<'spine>,
    /// The facts of the unit's constants.
    constants: &'spine [Fact],
    pub scratch: Scratch,
}

impl<'spine> Scope<'spine> {
    pub fn new(
        body: Body<'spine>,
        constants: &'spine Constants,
        facts: impl Iterator<Item = Fact>,
        mut scratch: Scratch,
    ) -> Self {
        let Scratch { results, log, latest, visits } = &mut scratch;
        results.clear();
        results.extend(facts);
        log.clear();
        latest.clear();
        latest.resize(results.len(), 0);
        visits.clear();
        visits.resize(body.code.blocks.len(), Visit { is_reached: false, mark: None });
        Self { body, constants: &constants.0[body.first_constant()..], scratch }
    }

    #[inline(always)]
    pub fn fact(&self, operand: Operand) -> Fact {
        match operand.source() {
            Source::Constant(index) => self.constants[index as usize],
            Source::Result(pc) => *self.narrowing(pc).map_or(&self.scratch.results[pc as usize], |it| &it.fact),
        }
    }

    #[inline]
    pub fn result(&self, pc: u32) -> Fact {
        self.scratch.results[pc as usize]
    }

    #[inline]
    pub fn set_result(&mut self, pc: u32, fact: Fact) {
        self.scratch.results[pc as usize] = fact;
    }

    pub fn is_index_of(&self, index: Operand, container: Operand) -> bool {
        let fact = self.fact(index);
        fact.is(Kinds::NUMBER)
            && fact.form == NumberForm::Whole
            && fact.low >= 0.0
            && self.below(index).is_some_and(|other| self.first(other) == self.first(container))
    }

    pub fn is_reached(&self, block: u32) -> bool {
        block == 0 || self.scratch.visits[block as usize].is_reached
    }

    /// Starts on a block. Gives false if nothing leads to it, or the walk did not get to the end of its dominator.
    #[inline]
    pub fn enter(&mut self, block: u32) -> bool {
        self.is_reached(block) && (block == 0 || self.enter_reached(block))
    }

    fn enter_reached(&mut self, block: u32) -> bool {
        let (code, Scratch { log, latest, visits, .. }) = (self.body.code, &mut self.scratch);
        visits[block as usize].mark = None;
        let dominator = code.blocks[block as usize].dominator;
        let Some(mark) = visits[dominator as usize].mark else { return false };
        for narrowing in log.drain(mark as usize..).rev() {
            latest[narrowing.pc as usize] = narrowing.previous;
        }
        let (terminator, successors) = (code.pcs(dominator).end - 1, code.blocks[dominator as usize].successors);
        if code.ops[terminator as usize].opcode() == Opcode::Branch && successors.contains(&block) {
            self.assume(code.operands(terminator)[0], successors[0] == block);
        }
        true
    }

    /// Notes that the walk got to the block's terminator, and which of its successors that can go to.
    pub fn leave(&mut self, block: u32, is_taken: [bool; 2]) {
        let Scratch { log, visits, .. } = &mut self.scratch;
        visits[block as usize].mark = Some(log.len() as u32);
        for (&successor, is_taken) in self.body.code.successors(block).iter().zip(is_taken) {
            visits[successor as usize].is_reached |= is_taken;
        }
    }

    /// Learns what an operation's operands must have been, given that it did not panic.
    #[inline]
    pub fn survive(&mut self, pc: u32, opcode: Opcode) {
        use Opcode::*;
        let operands = || self.body.code.operands(pc);
        let (kinds, operands) = match opcode {
            _ if let Some(operator) = opcode.operator().filter(|operator| operator.is_strict) => {
                return self.survive_operator(pc, opcode, operator.operands);
            }
            Join | JoinSpaced => (Kinds::NUMBER | Kinds::TEXT, operands()),
            Set if !self.fact(operands()[1]).may_be(Kinds::NUMBER) => (Kinds::RECORD, &operands()[..1]),
            Set if !self.fact(operands()[1]).may_be(Kinds::TEXT) => (Kinds::ARRAY, &operands()[..1]),
            Delete => (Kinds::RECORD, &operands()[..1]),
            Push | Pop => (Kinds::ARRAY, &operands()[..1]),
            Call => (Kinds::FUNCTION, &operands()[..1]),
            _ => return,
        };
        self.require(operands, kinds);
    }

    fn survive_operator(&mut self, pc: u32, opcode: Opcode, kinds: Kinds) {
        let operands = self.body.code.operands(pc);
        self.require(operands, operands.iter().fold(kinds, |shared, &operand| shared & self.fact(operand).kinds));
        if opcode == Opcode::Subtract
            && let Some(container) = self.below(operands[0])
            && self.fact(operands[1]).low >= 0.0
        {
            self.record(pc, self.result(pc), Some(container));
        }
    }

    fn require(&mut self, operands: &[Operand], kinds: Kinds) {
        for &operand in operands {
            if !self.fact(operand).is(kinds) {
                self.narrow(operand, |fact| fact.only(kinds));
            }
        }
    }

    fn assume(&mut self, mut condition: Operand, mut outcome: bool) {
        let (opcode, pc) = loop {
            self.narrow(condition, if outcome { Fact::truthy } else { Fact::falsy });
            match self.definition(condition) {
                Some((Opcode::Not, pc)) => (condition, outcome) = (self.body.code.operands(pc)[0], !outcome),
                Some(definition) => break definition,
                None => return,
            }
        };
        match (opcode, self.body.code.operands(pc)) {
            (Opcode::Is, &[operand]) => {
                let kinds = Kinds(self.body.code.ops[pc as usize].immediate as u16);
                self.narrow(operand, |fact| if outcome { fact.only(kinds) } else { fact.without(kinds) });
            }
            (Opcode::Equal, &[left, right]) => {
                let part = if outcome { numbers::equal_to } else { numbers::different_from };
                for (operand, other) in [(left, right), (right, left)] {
                    let other = self.fact(other);
                    self.narrow(operand, |fact| part(fact, other));
                }
            }
            (Opcode::Less | Opcode::LessEqual | Opcode::Greater | Opcode::GreaterEqual, &[left, right]) => {
                let (swap, strict) = numbers::order(opcode, outcome);
                let (lesser, greater) = if swap { (right, left) } else { (left, right) };
                self.assume_ordered(lesser, greater, strict);
            }
            _ => {}
        }
    }

    fn assume_ordered(&mut self, lesser: Operand, greater: Operand, strict: bool) {
        let (low, high) = numbers::ordered(self.fact(lesser), self.fact(greater), strict);
        self.narrow(lesser, |_| low);
        self.narrow(greater, |fact| numbers::equal_to(fact, high));
        let container = match self.definition(greater) {
            // A record's `length` is whatever its field says, but no index is ever in range in one.
            Some((Opcode::Length, pc)) if strict => Some(self.body.code.operands(pc)[0]),
            _ => self.below(greater),
        };
        if let (Source::Result(pc), Some(_)) = (lesser.source(), container) {
            self.record(pc, self.fact(lesser), container);
        }
    }

    fn narrow(&mut self, operand: Operand, part: impl FnOnce(Fact) -> Fact) {
        let Source::Result(pc) = operand.source() else { return };
        let old = self.fact(operand);
        let new = part(old);
        if new == old {
            return;
        }
        self.record(pc, new, self.below(operand));
        // Only some kinds of container give anything but null.
        if old.may_be(Kinds::NULL) && !new.may_be(Kinds::NULL) {
            let inputs = self.body.code.operands(pc);
            let kinds = match self.body.code.ops[pc as usize].opcode() {
                Opcode::Get if !self.fact(inputs[1]).may_be(Kinds::NUMBER) => Kinds::RECORD,
                Opcode::Get | Opcode::Method | Opcode::Length => Kinds::REFERENCE,
                _ => return,
            };
            if let Source::Result(container) = inputs[0].source() {
                self.record(container, self.fact(inputs[0]).only(kinds), self.below(inputs[0]));
            }
        }
    }

    fn record(&mut self, pc: u32, fact: Fact, below: Option<Operand>) {
        let pc = self.body.first_alike(pc);
        self.scratch.log.push(Narrowing { pc, previous: self.scratch.latest[pc as usize], fact, below });
        self.scratch.latest[pc as usize] = self.scratch.log.len() as u32;
    }

    #[inline]
    fn narrowing(&self, pc: u32) -> Option<&Narrowing> {
        self.scratch.log.get((self.scratch.latest[self.body.first_alike(pc) as usize] as usize).wrapping_sub(1))
    }

    fn first(&self, operand: Operand) -> Operand {
        self.definition(operand).map_or(operand, |(_, pc)| Operand::result(self.body.first_alike(pc)))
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
