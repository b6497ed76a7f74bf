//! What a module's own code proves of its values, whoever calls it: that one is an import, or that it is stone.

use pit_spine::{Body, FunctionId, ModuleId, Spine};
use pit_unit_format::{Opcode, Operand, Source};

/// How many copies and members a value is followed through. Variables may be defined by one another.
const STEP_LIMIT: usize = 32;

pub struct Values<'spine> {
    spine: &'spine Spine<'spine>,
    module: ModuleId,
    /// For each module variable, what stores in it.
    stores: Vec<Stores<'spine>>,
    /// For each function, the operation that gives it its captures.
    makers: Vec<Option<(Body<'spine>, u32)>>,
    /// For each function, its calls of `stone`, sorted: the argument's number, and the call's pc.
    stonings: Vec<Vec<(u32, u32)>>,
}

#[derive(Clone, Copy)]
enum Stores<'spine> {
    None,
    One(Body<'spine>, u32),
    Several,
}

impl<'spine> Values<'spine> {
    pub fn new(spine: &'spine Spine<'spine>, module: ModuleId) -> Self {
        let unit = spine.module(module).unit;
        let (variables, functions) = (unit.variable_count() as usize, unit.function_count() as usize);
        let (stores, makers) = (vec![Stores::None; variables], vec![None; functions]);
        let mut values = Self { spine, module, stores, makers, stonings: Vec::new() };
        for body in values.bodies() {
            let mut stonings = Vec::new();
            for (pc, op) in (0..).zip(body.code.ops) {
                let index = op.immediate as usize;
                match (op.opcode(), body.code.operands(pc)) {
                    (Opcode::SetVariable, _) if matches!(values.stores[index], Stores::None) => {
                        values.stores[index] = Stores::One(body, pc);
                    }
                    (Opcode::SetVariable, _) => values.stores[index] = Stores::Several,
                    (Opcode::Closure, _) => values.makers[index] = Some((body, pc)),
                    // A function's maker comes before it, and its guarded part has the same captures.
                    (Opcode::Attempt, _) => values.makers[index] = values.makers[body.index as usize],
                    (Opcode::Call, &[_, argument]) if intrinsic(body, pc) == Some("stone") => {
                        stonings.push((argument.0, pc))
                    }
                    _ => {}
                }
            }
            stonings.sort_unstable();
            values.stonings.push(stonings);
        }
        values
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body<'spine>> + use<'spine> {
        let (spine, first) = (self.spine, self.spine.top(self.module).as_u32());
        (0..spine.module(self.module).unit.function_count())
            .map(move |index| spine.body(FunctionId::from_u32(first + index)))
    }

    /// The module whose result a value is, unless it is read before it is set.
    pub fn module_of(&self, body: Body<'spine>, operand: Operand) -> Option<ModuleId> {
        let (body, pc) = self.lineage(body, operand, false).last()?;
        let op = body.code.ops[pc as usize];
        (op.opcode() == Opcode::Import).then(|| body.import(op.immediate))
    }

    /// Why a value is stone, or at least nothing that can be changed, whenever an operation uses it.
    pub fn stone_at(&self, body: Body<'spine>, pc: u32, operand: Operand) -> Option<String> {
        let stonings = &self.stonings[body.index as usize];
        let of_value = stonings[stonings.partition_point(|&(argument, _)| argument < operand.0)..].iter();
        let mut of_value = of_value.take_while(|&&(argument, _)| argument == operand.0).take(STEP_LIMIT);
        let (body, pc) = match of_value.find(|&&(_, call)| dominates(body, call, pc)) {
            Some(&(_, call)) => (body, call),
            None => self.lineage(body, operand, true).last()?,
        };
        let op = body.code.ops[pc as usize];
        match intrinsic(body, pc) {
            Some("stone") => Some(format!("line {} makes it so", body.position(pc).line)),
            Some("_args") => Some("it is from `args`".to_owned()),
            _ if op.opcode() == Opcode::Import => {
                Some(format!("it is from the module {}", self.spine.module(body.import(op.immediate)).path))
            }
            _ => None,
        }
    }

    /// The operation that gives a value, then the one that that copies, and so on. With `members`, it goes on from a
    /// member to what holds it.
    fn lineage(
        &self,
        body: Body<'spine>,
        operand: Operand,
        members: bool,
    ) -> impl Iterator<Item = (Body<'spine>, u32)> {
        let definition = |body, operand: Operand| match operand.source() {
            Source::Result(pc) => Some((body, pc)),
            Source::Constant(_) => None,
        };
        let earlier = move |&(body, pc): &(Body<'spine>, u32)| {
            let op = body.code.ops[pc as usize];
            let ((body, pc), index) = match op.opcode() {
                Opcode::GetVariable => match self.stores[op.immediate as usize] {
                    Stores::One(body, pc) => ((body, pc), 0),
                    Stores::None | Stores::Several => return None,
                },
                Opcode::Capture => (self.makers[body.index as usize]?, op.immediate as usize),
                Opcode::Get if members => ((body, pc), 0),
                _ => return None,
            };
            definition(body, body.code.operands(pc)[index])
        };
        std::iter::successors(definition(body, operand), earlier).take(STEP_LIMIT)
    }
}

/// The name of the prelude's function that an operation calls.
fn intrinsic<'spine>(body: Body<'spine>, pc: u32) -> Option<&'spine str> {
    let callee = body.code.operands(pc).first().filter(|_| body.code.ops[pc as usize].opcode() == Opcode::Call)?;
    let Source::Result(callee) = callee.source() else { return None };
    let callee = body.code.ops[callee as usize];
    (callee.opcode() == Opcode::Builtin).then(|| body.module.unit.text(callee.immediate))
}

/// Whether every path to the second operation has passed the first.
fn dominates(body: Body<'_>, first: u32, second: u32) -> bool {
    let block_of = |pc| body.code.blocks.partition_point(|block| block.end <= pc) as u32;
    let (wanted, mut block) = (block_of(first), block_of(second));
    while block > wanted {
        block = body.code.blocks[block as usize].dominator;
    }
    first < second && block == wanted
}
