//! The rules for blocks and operations.

use std::ops::Range;

use pit_abi::c::Signature;
use pit_abi::{Kinds, Native};

use super::{Checked, divides, is_text, require};
use crate::flow::{Flow, Successors};
use crate::{
    Arity, Block, Function, FunctionRecord, Immediate, LIST_LIMIT, Op, Opcode, Operand, PARAMETER_LIMIT, Source, Unit,
};

/// What an operation's result may be used as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Value,
    Cell,
    /// The result of an `attempt`.
    Outcome,
    Nothing,
}

#[derive(Clone, Copy)]
struct Defined {
    class: Class,
    /// The result may be used in the blocks that this one dominates.
    block: u32,
}

/// What a function's maker supplies, as ranges of `Checker::supplied`.
#[derive(Clone, Default)]
struct Supply {
    captures: Range<usize>,
    /// Empty unless the function is guarded.
    parameters: Range<usize>,
}

pub(super) struct Checker<'check> {
    unit: &'check Unit<'check>,
    supplies: Vec<Option<Supply>>,
    supplied: Vec<Class>,

    index: u32,
    code: Function<'check>,
    supply: Supply,
    flow: Flow,
    successors: Vec<Successors>,
    /// For each block, the first block after it that it does not dominate.
    subtree_ends: Vec<u32>,
    phi_counts: Vec<usize>,
    defined: Vec<Defined>,
}

impl<'check> Checker<'check> {
    pub fn new(unit: &'check Unit<'check>) -> Self {
        Self {
            unit,
            supplies: vec![None; unit.functions.len()],
            supplied: Vec::new(),
            index: 0,
            code: unit.function(0),
            supply: Supply::default(),
            flow: Flow::default(),
            successors: Vec::new(),
            subtree_ends: Vec::new(),
            phi_counts: Vec::new(),
            defined: Vec::new(),
        }
    }

    pub fn function(&mut self, index: u32) -> Checked {
        (self.index, self.code) = (index, self.unit.function(index));
        self.signature()?;
        self.edges()?;
        self.order()?;
        self.defined.clear();
        for block in 0..self.code.blocks.len() as u32 {
            for pc in self.code.pcs(block) {
                let defined = self.operation(block, pc)?;
                self.defined.push(defined);
            }
        }
        Ok(())
    }

    fn signature(&mut self) -> Checked {
        let FunctionRecord { parameters, captures, length, flags, .. } = *self.code.record;
        let supply = self.supplies[self.index as usize].take();
        let stands_alone = self.index == 0 || self.code.has_flag(FunctionRecord::EXPORTED);
        require(supply.is_some() != stands_alone, "no operation makes it")?;
        self.supply = supply.unwrap_or_default();
        let builtin_flags = FunctionRecord::VARIADIC | FunctionRecord::EXPORTED;
        let valid = match flags {
            _ if self.index == 0 => (flags, parameters, length) == (0, 0, 0),
            FunctionRecord::GUARDED => true,
            _ if self.unit.builtin => {
                flags & !builtin_flags == 0
                    && parameters.max(length.into()) as usize <= PARAMETER_LIMIT
                    && (parameters == 1 || !self.code.has_flag(FunctionRecord::VARIADIC))
            }
            _ => flags == 0 && parameters as usize <= PARAMETER_LIMIT && parameters == length.into(),
        };
        require(valid && captures as usize == self.supply.captures.len(), "its signature is malformed")
    }

    fn edges(&mut self) -> Checked {
        let code = self.code;
        require(code.ops.iter().all(|op| usize::from(op.opcode) < Opcode::ALL.len()), "an opcode is unknown")?;
        let ends = code.blocks.iter().map(|block| block.end);
        require(divides(ends, code.ops.len(), 1), "blocks do not divide the operations")?;
        self.successors.clear();
        self.phi_counts.clear();
        for (index, block) in (0..).zip(code.blocks) {
            let count = code.successors(index).len();
            let (used, unused) = block.successors.split_at(count);
            let in_range = used.iter().all(|&block| (block as usize) < code.blocks.len());
            require(in_range && unused.iter().all(|&block| block == 0), "a successor is out of range")?;
            self.successors.push(Successors { blocks: block.successors, count: count as u8 });
            self.phi_counts.push(code.pcs(index).take_while(|&pc| self.op(pc).opcode() == Opcode::Phi).count());
        }
        require(self.phi_counts[0] == 0, "the entry has a phi")?;
        self.flow.analyze(&self.successors)
    }

    fn order(&mut self) -> Checked {
        self.subtree_ends.clear();
        self.subtree_ends.resize(self.code.blocks.len(), u32::MAX);
        for ((index, block), node) in (0u32..).zip(self.code.blocks).zip(&self.flow.nodes) {
            let recorded = (block.dominator, u32::from(block.loop_depth), block.flags);
            let found = (node.dominator, node.loop_depth, if node.is_header { Block::LOOP_HEADER } else { 0 });
            require(recorded == found, "a block's dominator or loop is wrong")?;
            let mut open = index.saturating_sub(1);
            while open > node.dominator {
                self.subtree_ends[open as usize] = index;
                open = self.flow.node(open).dominator;
            }
            require(open == node.dominator, "the blocks are not in preorder")?;
        }
        Ok(())
    }

    fn op(&self, pc: u32) -> Op {
        self.code.ops[pc as usize]
    }

    fn operation(&mut self, block: u32, pc: u32) -> Checked<Defined> {
        let (op, operands) = (self.op(pc), self.code.operands(pc));
        let opcode = op.opcode();
        let counted = match opcode.arity() {
            Arity::Exactly(count) => operands.len() == count.into(),
            Arity::AtLeast(count) => operands.len() >= count.into(),
        };
        require(counted, "an operation has the wrong number of operands")?;
        require(self.unit.builtin || !opcode.is_privileged(), "an operation is for built-in units only")?;
        let flags = match opcode {
            Opcode::GetVariable | Opcode::GetCell => Op::EARLY,
            Opcode::Watch => Op::PARAMETER,
            _ => 0,
        };
        require(op.flags & !flags == 0, "an operation has a flag that it cannot have")?;
        self.placement(block, pc)?;
        self.immediate(op, operands.len())?;

        let values = match opcode {
            Opcode::Closure | Opcode::Attempt => self.make(block, op, operands).map(|()| &[][..])?,
            Opcode::GetCell | Opcode::SetCell => {
                require(self.class(block, operands[0])? == Class::Cell, "a value is used as a cell")?;
                &operands[1..]
            }
            Opcode::Watch => self.class(block, operands[0]).map(|_| &[][..])?,
            Opcode::Is if op.immediate == Kinds::DISRUPTED.0.into() => {
                let follows = self.defined.last().is_some_and(|last| last.class == Class::Outcome);
                require(follows, "only an attempt's result can be disrupted").map(|()| &[][..])?
            }
            _ => operands,
        };
        for &operand in values {
            require(self.class(block, operand)? == Class::Value, "a cell is used as a value")?;
        }
        require(self.has_right_operands(block, opcode, operands), "an operation's operands are malformed")?;

        let supplied = |range: &Range<usize>| self.supplied[range.clone()].get(op.immediate as usize).copied();
        let class = match opcode {
            Opcode::Attempt => return self.outcome(block, pc),
            Opcode::NewCell => Class::Cell,
            Opcode::Capture => supplied(&self.supply.captures).unwrap_or(Class::Nothing),
            Opcode::Parameter => supplied(&self.supply.parameters).unwrap_or(Class::Value),
            _ if opcode.has_result() => Class::Value,
            _ => Class::Nothing,
        };
        Ok(Defined { class, block })
    }

    fn placement(&self, block: u32, pc: u32) -> Checked {
        let (op, pcs) = (self.op(pc), self.code.pcs(block));
        let opcode = op.opcode();
        let in_place = match opcode {
            Opcode::Parameter => block == 0 && op.immediate == pc,
            _ if pc < self.code.record.parameters => false,
            Opcode::Phi => ((pc - pcs.start) as usize) < self.phi_counts[block as usize],
            Opcode::Current => self.index != 0,
            Opcode::Import => self.index == 0,
            Opcode::TailCall => self.index != 0 && !self.code.has_flag(FunctionRecord::GUARDED),
            _ => true,
        };
        require(in_place && opcode.is_terminator() == (pc + 1 == pcs.end), "an operation is out of place")
    }

    fn immediate(&self, op: Op, operand_count: usize) -> Checked {
        let (unit, value) = (self.unit, op.immediate);
        let valid = match op.opcode().immediate() {
            Immediate::Unused => value == 0,
            Immediate::Parameter => value < self.code.record.parameters,
            Immediate::Capture => value < self.code.record.captures,
            Immediate::Variable => value < unit.variables,
            Immediate::Function => self.index < value && value < unit.function_count(),
            Immediate::Import => {
                let starts = u32::from(op.opcode() == Opcode::Program);
                unit.imports.get(value as usize).is_some_and(|import| import.starts == starts)
            }
            Immediate::Builtin | Immediate::Name => is_text(unit, value),
            Immediate::Kinds => (1..=Kinds::ANY.0.into()).contains(&value) || value == Kinds::DISRUPTED.0.into(),
            Immediate::Native => Native::ALL.get(value as usize).is_some_and(|native| native.arity() == operand_count),
        };
        require(valid, "an immediate is out of range")
    }

    /// Gives `Value` or `Cell` for an operand that may be used in `block`.
    #[inline]
    fn class(&self, block: u32, operand: Operand) -> Checked<Class> {
        match operand.source() {
            Source::Constant(index) => {
                require(index < self.unit.constant_count(), "a constant is out of range").map(|()| Class::Value)
            }
            Source::Result(pc) => {
                let reaches = |defined: &&Defined| {
                    defined.class != Class::Nothing
                        && (defined.block..self.subtree_ends[defined.block as usize]).contains(&block)
                };
                let defined = self.defined.get(pc as usize).filter(reaches);
                let class = defined.ok_or("an operand is not a result that dominates its use")?.class;
                Ok(if class == Class::Outcome { Class::Value } else { class })
            }
        }
    }

    fn has_right_operands(&self, block: u32, opcode: Opcode, operands: &[Operand]) -> bool {
        let text = |operand: &Operand| match operand.source() {
            Source::Constant(index) if is_text(self.unit, index) => Some(self.unit.text(index)),
            _ => None,
        };
        let successors = self.successors[block as usize].as_slice();
        match opcode {
            Opcode::Jump => operands.len() == self.phi_counts[successors[0] as usize],
            Opcode::Branch => successors
                .iter()
                .all(|&next| self.flow.predecessors(next).len() == 1 && self.phi_counts[next as usize] == 0),
            Opcode::CallC => {
                let signature = text(&operands[0]).and(text(&operands[1])).and_then(Signature::parse);
                signature.is_some_and(|signature| signature.parameters().count() == operands.len() - 2)
            }
            Opcode::Regex | Opcode::AddressC => operands.iter().all(|operand| text(operand).is_some()),
            Opcode::Method => text(&operands[1]).is_some(),
            Opcode::NewArray => operands.len() <= LIST_LIMIT || operands.iter().all(|operand| operand.is_constant()),
            Opcode::NewRecord => {
                // `None` sorts first, so only the first key can be one.
                let keys = operands.iter().step_by(2).map(text);
                operands.len().is_multiple_of(2)
                    && operands.len() <= 2 * LIST_LIMIT
                    && operands.first().is_none_or(|key| text(key).is_some())
                    && keys.is_sorted_by(|a, b| a < b)
            }
            Opcode::Template => operands.len() <= LIST_LIMIT,
            Opcode::Callback => operands.len() <= 3,
            _ => true,
        }
    }

    /// Notes what a `closure` or an `attempt` supplies, for when the function that it names is checked.
    fn make(&mut self, block: u32, op: Op, operands: &[Operand]) -> Checked {
        let start = self.supplied.len();
        for &operand in operands {
            self.supplied.push(self.class(block, operand)?);
        }
        let (given, made) = (start..self.supplied.len(), self.unit.function(op.immediate));
        let attempts = op.opcode() == Opcode::Attempt;
        require(made.has_flag(FunctionRecord::GUARDED) == attempts, "only an attempt runs a guarded function")?;
        let supply = if attempts {
            require(self.index != 0, "the body has a handler")?;
            require(given.len() == made.record.parameters as usize, "an attempt has the wrong number of operands")?;
            Supply { captures: self.supply.captures.clone(), parameters: given }
        } else {
            Supply { captures: given, parameters: 0..0 }
        };
        require(self.supplies[op.immediate as usize].replace(supply).is_none(), "a function is made twice")
    }

    fn outcome(&self, block: u32, pc: u32) -> Checked<Defined> {
        let is = |pc: u32, opcode: Opcode, immediate: u32| {
            (self.op(pc).opcode(), self.op(pc).immediate) == (opcode, immediate)
                && self.code.operands(pc) == [Operand::result(pc - 1)]
        };
        let tested = pc + 3 == self.code.pcs(block).end
            && is(pc + 1, Opcode::Is, Kinds::DISRUPTED.0.into())
            && is(pc + 2, Opcode::Branch, 0);
        require(tested, "an attempt's result is not tested at once")?;
        Ok(Defined { class: Class::Outcome, block: self.successors[block as usize].blocks[1] })
    }
}
