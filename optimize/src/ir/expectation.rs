//! What the lowering and the passes took on trust, kept so that `--check-facts` can test it.
//!
//! Expectations lie beside a block's instructions and not among them, and they keep no value alive. So no pass can tell
//! that they are there, and the code that they end up testing is the code that would ship.

use cranelift_entity::packed_option::PackedOption;
use pit_abi::Kinds;
use pit_facts::{Fact, Point};

use super::{Block, Exit, FrameId, Function, IntOp, Op, SymbolRef, Type, Value};

/// How many instructions of a test are written out.
const TERM_DEPTH: u32 = 6;

/// A value, or a test of values that stays when the instructions for it are gone.
#[derive(Clone, PartialEq, Debug)]
pub(crate) enum Term {
    Value(Value),
    Apply(Op, Type, Vec<Term>),
}

#[derive(Clone, PartialEq, Debug)]
pub(crate) struct Truth {
    pub fact: Fact,
    /// For each kind whose objects all come from known sites, the shapes of those.
    pub shapes: Vec<(Kinds, Vec<SymbolRef>)>,
}

/// It holds by the end of its block.
#[derive(Clone, PartialEq, Debug)]
pub(crate) struct Expectation {
    pub subject: Term,
    pub truth: Truth,
    /// It comes from arms that now always run, and holds only if each of these flags has its outcome.
    pub conditions: Vec<(Term, bool)>,
    pub frame: PackedOption<FrameId>,
    pub source: Option<Point>,
}

impl Term {
    fn leaves_mut<'term>(&'term mut self, leaves: &mut Vec<&'term mut Value>) {
        match self {
            Self::Value(value) => leaves.push(value),
            Self::Apply(_, _, parts) => parts.iter_mut().for_each(|part| part.leaves_mut(leaves)),
        }
    }
}

impl Expectation {
    /// The values that it refers to.
    pub fn leaves_mut(&mut self) -> Vec<&mut Value> {
        let mut leaves = Vec::new();
        self.subject.leaves_mut(&mut leaves);
        self.conditions.iter_mut().for_each(|(flag, _)| flag.leaves_mut(&mut leaves));
        leaves
    }
}

impl Function {
    /// Writes out the part of a value that is only a test.
    pub(crate) fn term(&self, value: Value) -> Term {
        self.term_to_depth(value, TERM_DEPTH)
    }

    fn term_to_depth(&self, value: Value, depth: u32) -> Term {
        let inst = &self.insts[value];
        let is_test = matches!(inst.op, Op::Not | Op::Both | Op::Together | Op::Compare(_) | Op::IsFinite)
            || matches!(inst.op, Op::Is(..) | Op::Truthy { .. })
            || inst.op == Op::Int(IntOp::Subtract) && depth < TERM_DEPTH && self.bits(inst.args[1]).is_some();
        if !is_test || depth == 0 {
            return Term::Value(value);
        }
        Term::Apply(inst.op, inst.ty, inst.args.iter().map(|&arg| self.term_to_depth(arg, depth - 1)).collect())
    }

    /// Notes that a test was dropped because its flag must have this outcome, or its float be finite.
    pub(crate) fn expect(&mut self, block: Block, tested: Value, outcome: bool) {
        let inst = &self.insts[tested];
        // An unchecked access follows a test of range, and is tested itself.
        if !self.is_checked || inst.is_constant() || inst.op == Op::InRange {
            return;
        }
        let fact = if inst.ty == Type::Float { Fact::of(Kinds::NUMBER) } else { Fact::logical(!outcome, outcome) };
        let expectation = Expectation {
            subject: self.term(tested),
            truth: Truth { fact, shapes: Vec::new() },
            conditions: Vec::new(),
            frame: inst.frame,
            source: None,
        };
        self.blocks[block].expectations.push(expectation);
    }

    /// Gives an arm's expectations to the block that branches to it.
    pub(crate) fn move_expectations(&mut self, arm: Block, block: Block) {
        let Exit::Branch(flag, [if_true, _]) = self.blocks[block].exit else { unreachable!("only a branch has arms") };
        for mut expectation in std::mem::take(&mut self.blocks[arm].expectations) {
            expectation.conditions.insert(0, (self.term(flag), arm == if_true));
            self.blocks[block].expectations.push(expectation);
        }
    }

    /// Renames the values in a block's expectations, and drops each that has one with no new name.
    pub(crate) fn map_expectations(&mut self, block: Block, mut map: impl FnMut(&mut Self, Value) -> Option<Value>) {
        let mut expectations = std::mem::take(&mut self.blocks[block].expectations);
        expectations.retain_mut(|expectation| {
            expectation.leaves_mut().into_iter().all(|leaf| map(self, *leaf).map(|new| *leaf = new).is_some())
        });
        self.blocks[block].expectations = expectations;
    }
}
