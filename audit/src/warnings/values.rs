//! Where a module's own code gets its values from, whoever calls it.

use std::sync::OnceLock;

use pit_spine::{Body, FunctionId, ModuleId, Spine};
use pit_unit_format::{Constant, Opcode, Operand, Source};

use super::uses::Uses;

/// How many copies, members and operators a value is followed through. Variables may be defined by one another.
pub const STEP_LIMIT: usize = 32;

/// An operation, which is also the value that it gives.
pub type Definition<'spine> = (Body<'spine>, u32);

pub struct Values<'spine> {
    spine: &'spine Spine<'spine>,
    pub module: ModuleId,
    /// For each module variable, what stores in it.
    stores: Vec<Stores<'spine>>,
    /// For each function, the operation that gives it its captures.
    makers: Vec<Option<Definition<'spine>>>,
    /// Each function's.
    uses: Vec<OnceLock<Uses>>,
}

#[derive(Clone, Copy)]
enum Stores<'spine> {
    None,
    One(Definition<'spine>),
    Several,
}

impl<'spine> Values<'spine> {
    pub fn new(spine: &'spine Spine<'spine>, module: ModuleId) -> Self {
        let unit = spine.module(module).unit;
        let (variables, functions) = (unit.variable_count() as usize, unit.function_count() as usize);
        let (stores, makers) = (vec![Stores::None; variables], vec![None; functions]);
        let mut values =
            Self { spine, module, stores, makers, uses: (0..functions).map(|_| OnceLock::new()).collect() };
        for body in values.bodies() {
            for (pc, op) in (0..).zip(body.code.ops) {
                let index = op.immediate as usize;
                match op.opcode() {
                    Opcode::SetVariable if matches!(values.stores[index], Stores::None) => {
                        values.stores[index] = Stores::One((body, pc));
                    }
                    Opcode::SetVariable => values.stores[index] = Stores::Several,
                    Opcode::Closure => values.makers[index] = Some((body, pc)),
                    // A function's maker comes before it, and its guarded part has the same captures.
                    Opcode::Attempt => values.makers[index] = values.makers[body.index as usize],
                    _ => {}
                }
            }
        }
        values
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body<'spine>> + use<'spine> {
        let (spine, first) = (self.spine, self.spine.top(self.module).as_u32());
        (0..spine.module(self.module).unit.function_count())
            .map(move |index| spine.body(FunctionId::from_u32(first + index)))
    }

    pub fn uses(&self, body: Body<'_>) -> &Uses {
        self.uses[body.index as usize].get_or_init(|| Uses::new(body))
    }

    /// The operation that gives a value, through the variables and captures that only copy it. Nothing for a constant.
    pub fn source(&self, body: Body<'spine>, operand: Operand) -> Option<Definition<'spine>> {
        self.lineage(body, operand, false).last()
    }

    /// Like [`Self::source`], but it goes on from a member to what holds it.
    pub fn outermost_holder(&self, body: Body<'spine>, operand: Operand) -> Option<Definition<'spine>> {
        self.lineage(body, operand, true).last()
    }

    /// The module whose result a value is, unless it is read before it is set.
    pub fn module_of(&self, body: Body<'spine>, operand: Operand) -> Option<ModuleId> {
        let (body, pc) = self.source(body, operand)?;
        (opcode(body, pc) == Opcode::Import).then(|| body.import(body.code.ops[pc as usize].immediate))
    }

    /// The function literal that a value is.
    pub fn function_of(&self, body: Body<'spine>, operand: Operand) -> Option<Body<'spine>> {
        let (body, pc) = self.source(body, operand)?;
        let op = body.code.ops[pc as usize];
        (op.opcode() == Opcode::Closure).then(|| self.spine.body(body.function(op.immediate)))
    }

    /// Whether the way that a value is written settles its kind, as for a literal, a product or a loop's counter.
    pub fn has_plain_kind(&self, body: Body<'spine>, operand: Operand) -> bool {
        use Opcode::*;
        let Some((body, pc)) = self.source(body, operand) else { return true };
        match opcode(body, pc) {
            Closure | NewArray | NewRecord | Regex | Import | Builtin | Template | Join | JoinSpaced | Length => true,
            Equal | Not | Is | In => true,
            Add => body.code.operands(pc).iter().any(|operand| operand.is_constant()),
            other if other.operator().is_some() => true,
            Phi => is_counter(body, pc),
            // These give one of their arguments, or what one holds or returns.
            Call => intrinsic(body, pc).is_some_and(|name| {
                !matches!(name, "stone" | "reduce" | "reverse" | "apply" | "call" | "arrfor" | "pop" | "_get" | "_add")
            }),
            _ => false,
        }
    }

    /// Whether a value is worked out from the command line, and from nothing else that varies.
    pub fn is_from_arguments(&self, body: Body<'spine>, operand: Operand) -> bool {
        use Opcode::*;
        let (mut pending, mut has_arguments) = (Vec::from_iter(self.source(body, operand)), false);
        for _ in 0..STEP_LIMIT {
            let Some((body, pc)) = pending.pop() else { return has_arguments };
            match (opcode(body, pc), intrinsic(body, pc)) {
                (_, Some("_args")) => has_arguments = true,
                (Get | Length | Equal | Less | LessEqual | Greater | GreaterEqual | Not | Is | Builtin, _)
                | (_, Some(_)) => {
                    pending.extend(body.code.operands(pc).iter().filter_map(|&operand| self.source(body, operand)));
                }
                _ => return false,
            }
        }
        false
    }

    /// The operation that gives a value, then the one that that copies, and so on.
    fn lineage(&self, body: Body<'spine>, operand: Operand, members: bool) -> impl Iterator<Item = Definition<'spine>> {
        let earlier = move |&(body, pc): &Definition<'spine>| {
            let op = body.code.ops[pc as usize];
            let ((body, pc), index) = match op.opcode() {
                Opcode::GetVariable => match self.stores[op.immediate as usize] {
                    Stores::One(store) => (store, 0),
                    Stores::None | Stores::Several => return None,
                },
                Opcode::Capture => (self.makers[body.index as usize]?, op.immediate as usize),
                Opcode::Get if members => ((body, pc), 0),
                _ => return None,
            };
            Some((body, pc_of(body.code.operands(pc)[index])?))
        };
        std::iter::successors(pc_of(operand).map(|pc| (body, pc)), earlier).take(STEP_LIMIT)
    }
}

pub fn opcode(body: Body<'_>, pc: u32) -> Opcode {
    body.code.ops[pc as usize].opcode()
}

/// The operation whose result an operand is.
pub fn pc_of(operand: Operand) -> Option<u32> {
    match operand.source() {
        Source::Result(pc) => Some(pc),
        Source::Constant(_) => None,
    }
}

pub fn constant<'spine>(body: Body<'spine>, operand: Operand) -> Option<Constant<'spine>> {
    operand.is_constant().then(|| body.module.unit.constant(operand.constant_index()))
}

/// The name of the prelude's function that an operation calls.
pub fn intrinsic<'spine>(body: Body<'spine>, pc: u32) -> Option<&'spine str> {
    let callee = body.code.operands(pc).first().filter(|_| matches!(opcode(body, pc), Opcode::Call | Opcode::TailCall));
    let callee = body.code.ops[pc_of(*callee?)? as usize];
    (callee.opcode() == Opcode::Builtin).then(|| body.module.unit.text(callee.immediate))
}

/// Whether a phi is a loop's, and starts as a number that is written there.
fn is_counter(body: Body<'_>, phi: u32) -> bool {
    let header = crate::walk::block_of(body, phi);
    let jump = body.code.pcs(body.code.blocks[header as usize].dominator).end - 1;
    let start = body.code.operands(jump).get((phi - body.code.pcs(header).start) as usize);
    opcode(body, jump) == Opcode::Jump && matches!(start.and_then(|&it| constant(body, it)), Some(Constant::Number(_)))
}
