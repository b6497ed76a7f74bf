//! Making a unit. A [`Draft`] takes one function's code with assignable variables, and [`Builder::add_function`] orders
//! its blocks, puts it in SSA form and appends it.

mod constants;
mod draft;
mod order;
mod ssa;

pub use constants::Constants;
pub use draft::{Draft, Label, Variable};

use self::draft::Action;
use self::order::Order;
use self::ssa::Ssa;
use crate::{
    Block, FunctionRecord, Immediate, Import, ImportRecord, Op, Opcode, OpenError, Operand, OperandNames, OwnedUnit,
    Position, Source, Strings, Unit,
};

/// The most operands that the jumps of one unit may give to phis. Their number can be the square of its length.
pub const PHI_OPERAND_LIMIT: usize = 1 << 25;

/// A function takes its unit past [`PHI_OPERAND_LIMIT`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TooLarge;

/// What a function's code does not say about it. See [`FunctionRecord`].
#[derive(Clone, Copy, Default)]
pub struct Signature<'name> {
    pub name: &'name str,
    pub position: Position,
    pub parameters: u32,
    pub captures: u32,
    pub length: u16,
    pub flags: u16,
}

/// A unit in the making.
#[derive(Default)]
pub struct Builder {
    pub constants: Constants,
    builtin: bool,
    functions: Vec<FunctionRecord>,
    blocks: Vec<Block>,
    ops: Vec<Op>,
    operands: Vec<Operand>,
    imports: Vec<ImportRecord>,
    op_positions: Vec<Position>,
    function_positions: Vec<Position>,
    import_positions: Vec<Position>,
    operand_names: Vec<OperandNames>,
    function_names: Vec<u32>,
    variable_names: Vec<u32>,
    names: Strings,

    order: Order,
    ssa: Ssa,
    /// The pc that each of the draft's operations and phis ends up at.
    pcs: Vec<u32>,
    /// The block that each of the order's blocks ends up in.
    merged: Vec<u32>,
}

impl Builder {
    /// Makes room for about `ops` operations, so that the columns seldom grow.
    pub fn new(builtin: bool, ops: usize) -> Self {
        let mut builder = Self {
            builtin,
            blocks: Vec::with_capacity(ops / 4),
            ops: Vec::with_capacity(ops),
            operands: Vec::with_capacity(ops * 2),
            op_positions: Vec::with_capacity(ops),
            operand_names: Vec::with_capacity(ops / 8),
            names: Strings::with_capacity(ops.isqrt() * 2),
            ..Self::default()
        };
        builder.names.intern("");
        builder
    }

    /// An index for [`Draft::name_operands`].
    pub fn name(&mut self, name: &str) -> u32 {
        self.names.intern(name)
    }

    pub fn add_variable(&mut self, name: &str) -> u32 {
        self.variable_names.push(self.names.intern(name));
        self.variable_names.len() as u32 - 1
    }

    pub fn add_import(&mut self, import: Import<'_>) {
        let path = self.constants.text(import.path);
        self.imports
            .push(ImportRecord { path: self.constants.keep(path.constant_index()), starts: import.starts.into() });
        self.import_positions.push(import.position);
    }

    /// Appends the next function, and leaves `draft` empty for another.
    pub fn add_function(&mut self, draft: &mut Draft, signature: Signature<'_>) -> Result<(), TooLarge> {
        self.order.arrange(draft);
        self.ssa.construct(draft, &self.order)?;
        self.append_code(draft);
        draft.clear();
        let Signature { name, position, parameters, captures, length, flags } = signature;
        let (ops_end, blocks_end) = (self.ops.len() as u32, self.blocks.len() as u32);
        self.functions.push(FunctionRecord { ops_end, blocks_end, parameters, captures, length, flags });
        self.function_names.push(self.names.intern(name));
        self.function_positions.push(position);
        Ok(())
    }

    /// Fails if the code breaks a rule of the format, which is a bug in the caller.
    pub fn finish(self) -> Result<OwnedUnit, OpenError> {
        let unit = Unit {
            hash: [0; 32],
            builtin: self.builtin,
            variables: self.variable_names.len() as u32,
            functions: &self.functions,
            blocks: &self.blocks,
            ops: &self.ops,
            operands: &self.operands,
            constants: &self.constants.kept,
            texts: &self.constants.kept_texts,
            imports: &self.imports,
            op_positions: &self.op_positions,
            function_positions: &self.function_positions,
            import_positions: &self.import_positions,
            operand_names: &self.operand_names,
            function_names: &self.function_names,
            variable_names: &self.variable_names,
            name_ends: &self.names.ends,
            names: &self.names.joined,
        };
        OwnedUnit::from_built(unit.write())
    }

    fn append_code(&mut self, draft: &Draft) {
        let (first_op, first_block) = (self.ops.len(), self.blocks.len());
        self.pcs.resize(self.ssa.value_count(), 0);
        self.merged.clear();
        let mut head = 0;
        for block in 0..self.order.count() {
            self.merged.push((self.blocks.len() - first_block) as u32);
            let runs_on = self.order.runs_on(block);
            self.append_block(draft, block, first_op, runs_on);
            if !runs_on {
                let node = self.order.flow.node(head);
                self.blocks.push(Block {
                    end: (self.ops.len() - first_op) as u32,
                    successors: self.order.successors[block as usize].blocks,
                    dominator: self.merged[node.dominator as usize],
                    loop_depth: node.loop_depth as u16,
                    flags: if node.is_header { Block::LOOP_HEADER } else { 0 },
                });
                head = block + 1;
            }
        }
        for block in &mut self.blocks[first_block..] {
            block.successors = block.successors.map(|successor| self.merged[successor as usize]);
        }
    }

    fn append_block(&mut self, draft: &Draft, block: u32, first_op: usize, runs_on: bool) {
        let ids = self.order.ops(block);
        let last_position = draft.ops[ids.end as usize - 1].position;
        for phi in self.ssa.kept_phis(block) {
            self.pcs[self.ssa.phi_id(phi) as usize] = (self.ops.len() - first_op) as u32;
            self.append_op(Opcode::Phi, 0, 0, last_position);
        }
        for id in ids.start..ids.end - u32::from(runs_on) {
            let op = draft.ops[id as usize];
            let Action::Perform(opcode) = op.action else { continue };
            self.pcs[id as usize] = (self.ops.len() - first_op) as u32;
            if opcode == Opcode::Jump {
                self.append_phi_operands(block);
            }
            for &operand in draft.operands(id) {
                self.append_operand(operand);
            }
            if op.names != [0; 2] {
                self.operand_names.push(OperandNames { op: self.ops.len() as u32, names: op.names });
            }
            let is_constant = matches!(opcode.immediate(), Immediate::Builtin | Immediate::Name);
            let immediate = if is_constant { self.constants.keep(op.immediate) } else { op.immediate };
            self.append_op(opcode, op.flags, immediate, op.position);
        }
    }

    fn append_phi_operands(&mut self, block: u32) {
        let target = self.order.successors[block as usize].blocks[0];
        let edge = self.order.flow.predecessors(target).partition_point(|&predecessor| predecessor < block);
        for phi in self.ssa.kept_phis(target) {
            self.append_operand(self.ssa.phi_operand(phi, edge));
        }
    }

    fn append_operand(&mut self, operand: Operand) {
        self.operands.push(match self.ssa.resolve(operand).source() {
            Source::Result(id) => Operand::result(self.pcs[id as usize]),
            Source::Constant(index) => Operand::constant(self.constants.keep(index)),
        });
    }

    fn append_op(&mut self, opcode: Opcode, flags: u16, immediate: u32, position: Position) {
        self.ops.push(Op { opcode: opcode as u16, flags, immediate, operands_end: self.operands.len() as u32 });
        self.op_positions.push(position);
    }
}
