//! Reading a unit in place. A view exists only for bytes that passed validation, so no index here is out of range.

use std::ops::Range;

use crate::{
    Block, Constant, ConstantRecord, FunctionRecord, ImportRecord, Op, Opcode, Operand, OperandNames, Position,
};

/// The sections of a valid unit.
#[derive(Clone, Copy)]
pub struct Unit<'unit> {
    /// BLAKE3 of the sections from `functions` to `imports`, and of the two fields before them.
    pub(crate) hash: [u8; 32],
    pub(crate) builtin: bool,
    pub(crate) variables: u32,
    pub(crate) functions: &'unit [FunctionRecord],
    pub(crate) blocks: &'unit [Block],
    pub(crate) ops: &'unit [Op],
    pub(crate) operands: &'unit [Operand],
    pub(crate) constants: &'unit [ConstantRecord],
    pub(crate) texts: &'unit str,
    pub(crate) imports: &'unit [ImportRecord],

    /// One for each operation.
    pub(crate) op_positions: &'unit [Position],
    pub(crate) function_positions: &'unit [Position],
    pub(crate) import_positions: &'unit [Position],
    pub(crate) operand_names: &'unit [OperandNames],
    /// One index among the names for each function.
    pub(crate) function_names: &'unit [u32],
    /// One index among the names for each module variable.
    pub(crate) variable_names: &'unit [u32],
    /// Where each name ends in `names`.
    pub(crate) name_ends: &'unit [u32],
    pub(crate) names: &'unit str,
}

/// Where an operand's value comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Source {
    /// The operation at this pc, which dominates the use.
    Result(u32),
    Constant(u32),
}

/// A request for another file.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Import<'unit> {
    pub path: &'unit str,
    /// Whether it is a `$start` of a program rather than a `use` of a module.
    pub starts: bool,
    pub position: Position,
}

/// The range of row `index` in a column of ends.
#[inline]
pub(crate) fn span<Row>(rows: &[Row], index: usize, end: impl Fn(&Row) -> u32) -> Range<usize> {
    index.checked_sub(1).map_or(0, |previous| end(&rows[previous]) as usize)..end(&rows[index]) as usize
}

impl<'unit> Unit<'unit> {
    /// The hash of all that decides what the unit does. Comments, positions and names do not change it.
    pub fn hash(&self) -> [u8; 32] {
        self.hash
    }

    /// Whether this is the prelude or a core module, whose functions are never proxies and stay out of traces.
    pub fn is_builtin(&self) -> bool {
        self.builtin
    }

    pub fn variable_count(&self) -> u32 {
        self.variables
    }

    pub fn function_count(&self) -> u32 {
        self.functions.len() as u32
    }

    pub fn constant_count(&self) -> u32 {
        self.constants.len() as u32
    }

    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// The size of the sections that hold code.
    pub fn mcode_bytes(&self) -> usize {
        size_of_val(self.functions) + size_of_val(self.blocks) + size_of_val(self.ops) + size_of_val(self.operands)
    }

    #[inline]
    pub fn function(&self, index: u32) -> Function<'unit> {
        let ops = span(self.functions, index as usize, |function| function.ops_end);
        Function {
            record: &self.functions[index as usize],
            blocks: &self.blocks[span(self.functions, index as usize, |function| function.blocks_end)],
            operands_start: span(self.ops, ops.start, |op| op.operands_end).start as u32,
            first_op: ops.start as u32,
            ops: &self.ops[ops],
            operands: self.operands,
        }
    }

    #[inline]
    pub fn constant(&self, index: u32) -> Constant<'unit> {
        let ConstantRecord { kind, length, payload } = self.constants[index as usize];
        match kind {
            ConstantRecord::NULL => Constant::Null,
            ConstantRecord::LOGICAL => Constant::Logical(payload != 0),
            ConstantRecord::NUMBER => Constant::Number(f64::from_bits(payload)),
            _ => Constant::Text(&self.texts[payload as usize..][..length as usize]),
        }
    }

    /// A constant that validation found to be a text.
    pub fn text(&self, index: u32) -> &'unit str {
        match self.constant(index) {
            Constant::Text(text) => text,
            other => unreachable!("validation let {other:?} stand for a text"),
        }
    }

    pub fn imports(&self) -> impl ExactSizeIterator<Item = Import<'unit>> + use<'unit> {
        let unit = *self;
        self.imports.iter().zip(self.import_positions).map(move |(import, &position)| Import {
            path: unit.text(import.path),
            starts: import.starts != 0,
            position,
        })
    }

    /// The name that traces show: its own, that of what it initialises, `<anonymous>` or `<top>`.
    pub fn function_name(&self, function: u32) -> &'unit str {
        self.name(self.function_names[function as usize])
    }

    pub fn function_position(&self, function: u32) -> Position {
        self.function_positions[function as usize]
    }

    pub fn variable_name(&self, variable: u32) -> &'unit str {
        self.name(self.variable_names[variable as usize])
    }

    /// The first token of the expression or statement that the operation belongs to.
    pub fn position(&self, function: &Function<'_>, pc: u32) -> Position {
        self.op_positions[(function.first_op + pc) as usize]
    }

    /// The bare names of an operator's left and right operands. Each is empty if the operand is something else.
    pub fn operand_names(&self, function: &Function<'_>, pc: u32) -> [&'unit str; 2] {
        let row = self.operand_names.binary_search_by_key(&(function.first_op + pc), |row| row.op);
        row.map_or([""; 2], |row| self.operand_names[row].names.map(|name| self.name(name)))
    }

    fn name(&self, index: u32) -> &'unit str {
        &self.names[span(self.name_ends, index as usize, |&end| end)]
    }
}

/// One function's code.
#[derive(Clone, Copy)]
pub struct Function<'unit> {
    pub record: &'unit FunctionRecord,
    pub blocks: &'unit [Block],
    pub ops: &'unit [Op],
    first_op: u32,
    operands_start: u32,
    operands: &'unit [Operand],
}

impl<'unit> Function<'unit> {
    #[inline]
    pub fn operands(&self, pc: u32) -> &'unit [Operand] {
        let start = pc.checked_sub(1).map_or(self.operands_start, |previous| self.ops[previous as usize].operands_end);
        &self.operands[start as usize..self.ops[pc as usize].operands_end as usize]
    }

    /// The pcs of a block's operations, of which the last is its terminator.
    #[inline]
    pub fn pcs(&self, block: u32) -> Range<u32> {
        let pcs = span(self.blocks, block as usize, |block| block.end);
        pcs.start as u32..pcs.end as u32
    }

    /// The blocks that a block's terminator leads to.
    #[inline]
    pub fn successors(&self, block: u32) -> &'unit [u32] {
        let block = &self.blocks[block as usize];
        match self.ops[block.end as usize - 1].opcode() {
            Opcode::Jump => &block.successors[..1],
            Opcode::Branch => &block.successors,
            _ => &[],
        }
    }

    /// Whether a block is one of several ways through the function, and ends in `disrupt`. Programs seldom take those.
    #[inline]
    pub fn is_failure(&self, block: u32) -> bool {
        block > 0 && self.ops[self.blocks[block as usize].end as usize - 1].opcode() == Opcode::Disrupt
    }

    pub fn has_flag(&self, flag: u16) -> bool {
        self.record.flags & flag != 0
    }
}
