//! The packed, read-only program: dense ids over all units, and the exact links between them.
//!
//! Operations, operands, blocks, dominators and loops are already right in the mapped units, so the spine borrows
//! those columns and adds only what spans units. Dense ids last for one link; an [`Origin`] outlives it.

mod verify;

use std::hash::{Hash, Hasher};

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use pit_unit_format::{
    Constant, Function, FunctionRecord, Immediate, Library, Module, Op, Opcode, Operand, Position, Program, Source,
    Unit,
};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(u32);
entity_impl!(ModuleId, "module");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// A module variable, or the place where an actor keeps a module's result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

/// A text constant. Equal texts have one id, whatever units they are in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextId(u32);
entity_impl!(TextId, "text");

/// An operation of the source program, which cloning and inlining leave unchanged.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Origin {
    pub function: FunctionId,
    pub pc: u32,
}

/// Where a module's ids start. Going from a unit's index to a dense id is one addition.
struct Bases {
    function: u32,
    /// The module's result, which its variables follow.
    variable: u32,
    constant: u32,
}

/// What the planner asks of a function before it looks inside.
#[derive(Clone, Copy)]
pub struct Summary {
    pub module: ModuleId,
    /// Its operations, with those of its guarded part.
    pub size: u32,
    /// The operations of all the functions inside it, however deep.
    pub inner_size: u32,
    /// Where its rows start in the columns that have one for each operation.
    first_row: u32,
    /// How many of its operations have a link.
    links: u32,
    /// How deeply its loops nest.
    pub loop_depth: u16,
    pub has_tail_call: bool,
    pub makes_closures: bool,
    /// It has a record literal, or names `meme`.
    pub makes_records: bool,
    pub calls_intrinsics: bool,
    /// It is of the prelude or of a core module.
    pub is_builtin: bool,
    pub is_in_prelude: bool,
    pub is_variadic: bool,
    pub parameters: u32,
    /// What `length` gives for it.
    pub length: u16,
}

pub struct Spine<'unit> {
    modules: &'unit [Module<'unit>],
    libraries: &'unit [&'unit Library],
    root: ModuleId,
    bases: PrimaryMap<ModuleId, Bases>,
    functions: PrimaryMap<FunctionId, Summary>,
    texts: PrimaryMap<TextId, &'unit str>,
    text_ids: FxHashMap<&'unit str, TextId>,
    /// The id of each constant that is a text.
    constant_texts: Vec<Option<TextId>>,
    builtins: FxHashMap<&'unit str, FunctionId>,
    /// For each variable, whether it is written once, so that every read that cannot be early gives the same.
    is_fixed: Vec<bool>,
    rows: Vec<Row>,
}

/// What the spine adds to an operation.
#[derive(Clone, Copy)]
struct Row {
    /// The function's first operation that surely gives the same value within a call.
    first_alike: u32,
    /// Its index among those of the function's operations that have a link, or `UNLINKED`.
    link_slot: u32,
}

const UNLINKED: u32 = u32::MAX;

impl<'unit> Spine<'unit> {
    pub fn new(program: &'unit Program<'unit>) -> Self {
        let mut spine = Self {
            modules: &program.modules,
            libraries: &program.libraries,
            root: ModuleId(program.root),
            bases: PrimaryMap::new(),
            functions: PrimaryMap::new(),
            texts: PrimaryMap::new(),
            text_ids: FxHashMap::default(),
            constant_texts: Vec::new(),
            builtins: FxHashMap::default(),
            is_fixed: Vec::new(),
            rows: Vec::with_capacity(program.modules.iter().map(|module| module.unit.op_count()).sum()),
        };
        let mut firsts = FxHashMap::default();
        for Module { unit, .. } in &program.modules {
            let module = spine.bases.push(Bases {
                function: spine.functions.len() as u32,
                variable: spine.is_fixed.len() as u32,
                constant: spine.constant_texts.len() as u32,
            });
            spine.is_fixed.push(false);
            spine.is_fixed.extend(writes(unit).into_iter().map(|count| count == 1));
            spine.constant_texts.extend((0..unit.constant_count()).map(|index| match unit.constant(index) {
                Constant::Text(text) => Some(*spine.text_ids.entry(text).or_insert_with(|| spine.texts.push(text))),
                _ => None,
            }));
            for index in 0..unit.function_count() {
                let function = unit.function(index);
                let first_row = spine.rows.len() as u32;
                let links = spine.add_rows(module, &function, &mut firsts);
                let is_in_prelude = module.0 == program.prelude;
                let id = spine.functions.push(Summary {
                    first_row,
                    links,
                    is_in_prelude,
                    ..summarize(module, unit, &function)
                });
                if is_in_prelude && function.has_flag(FunctionRecord::EXPORTED) {
                    spine.builtins.insert(unit.function_name(index), id);
                }
            }
            spine.measure_inner_functions(module, unit);
        }
        spine
    }

    /// A function comes before those inside it.
    fn measure_inner_functions(&mut self, module: ModuleId, unit: &Unit<'_>) {
        let id = |index| FunctionId(self.bases[module].function + index);
        for index in (0..unit.function_count()).rev() {
            let inner = |op: &Op| match op.opcode() {
                Opcode::Closure => [self.functions[id(op.immediate)].size, self.functions[id(op.immediate)].inner_size],
                Opcode::Attempt => [0, self.functions[id(op.immediate)].inner_size],
                _ => [0, 0],
            };
            self.functions[id(index)].inner_size =
                unit.function(index).ops.iter().flat_map(inner).fold(0, u32::saturating_add);
        }
    }

    /// Gives how many of the operations have a link.
    fn add_rows(&mut self, module: ModuleId, function: &Function<'_>, firsts: &mut FxHashMap<(u16, u32), u32>) -> u32 {
        let is_fixed = &self.is_fixed[self.bases[module].variable as usize + 1..];
        let mut links = 0..;
        firsts.clear();
        for (pc, op) in (0..).zip(function.ops) {
            let is_repeatable = match op.opcode() {
                Opcode::GetVariable => op.flags & Op::EARLY == 0 && is_fixed[op.immediate as usize],
                opcode => opcode == Opcode::Capture,
            };
            let first_alike = if is_repeatable { *firsts.entry((op.opcode, op.immediate)).or_insert(pc) } else { pc };
            let link_slot = has_link(op.opcode()).then(|| links.next()).flatten().unwrap_or(UNLINKED);
            self.rows.push(Row { first_alike, link_slot });
        }
        links.start
    }

    pub fn modules(&self) -> impl ExactSizeIterator<Item = ModuleId> + use<> {
        self.bases.keys()
    }

    pub fn functions(&self) -> impl ExactSizeIterator<Item = FunctionId> + use<> {
        self.functions.keys()
    }

    pub fn module(&self, module: ModuleId) -> &'unit Module<'unit> {
        &self.modules[module.index()]
    }

    /// The program that the root actor runs.
    pub fn root(&self) -> ModuleId {
        self.root
    }

    /// The function that is a file's top level.
    pub fn top(&self, module: ModuleId) -> FunctionId {
        FunctionId(self.bases[module].function)
    }

    pub fn result_variable(&self, module: ModuleId) -> VariableId {
        VariableId(self.bases[module].variable)
    }

    /// The module variable that an operation names, or the one that holds the result of what it imports.
    pub fn variable_at(&self, body: Body<'_>, pc: u32) -> Option<VariableId> {
        let op = body.code.ops[pc as usize];
        match op.opcode() {
            Opcode::GetVariable | Opcode::SetVariable => Some(body.variable(op.immediate)),
            Opcode::Import => Some(self.result_variable(body.import(op.immediate))),
            _ => None,
        }
    }

    pub fn variables(&self) -> impl ExactSizeIterator<Item = VariableId> + use<> {
        (0..self.variable_count()).map(VariableId)
    }

    pub fn variable_count(&self) -> u32 {
        self.is_fixed.len() as u32
    }

    pub fn text(&self, text: TextId) -> &'unit str {
        self.texts[text]
    }

    pub fn text_id(&self, text: &str) -> Option<TextId> {
        self.text_ids.get(text).copied()
    }

    /// The prelude's function of this name.
    pub fn builtin(&self, name: &str) -> FunctionId {
        self.builtins[name]
    }

    #[inline]
    pub fn summary(&self, function: FunctionId) -> Summary {
        self.functions[function]
    }

    #[inline]
    pub fn body(&self, function: FunctionId) -> Body<'_> {
        let Summary { module: module_id, first_row, links, .. } = self.functions[function];
        let (module, bases) = (self.module(module_id), &self.bases[module_id]);
        let index = function.0 - bases.function;
        Body {
            id: function,
            code: module.unit.function(index),
            module,
            index,
            bases,
            rows: &self.rows[first_row as usize..],
            links,
            constant_texts: &self.constant_texts[bases.constant as usize..],
        }
    }

    pub fn operation_count(&self) -> usize {
        self.modules.iter().map(|module| module.unit.op_count()).sum()
    }

    pub fn libraries(&self) -> &'unit [&'unit Library] {
        self.libraries
    }

    pub fn mcode_bytes(&self) -> usize {
        self.modules.iter().map(|module| module.unit.mcode_bytes()).sum()
    }

    /// The size of every column, the borrowed ones included.
    pub fn bytes(&self) -> usize {
        self.mcode_bytes()
            + size_of_val(self.bases.as_values_slice())
            + size_of_val(self.functions.as_values_slice())
            + size_of_val(self.texts.as_values_slice())
            + size_of_val(self.constant_texts.as_slice())
            + self.text_ids.len() * size_of::<(&str, TextId)>()
            + self.is_fixed.len()
            + size_of_val(self.rows.as_slice())
            + self.builtins.len() * size_of::<(&str, FunctionId)>()
    }
}

fn has_link(opcode: Opcode) -> bool {
    use Opcode::*;
    let calls = matches!(opcode, Call | TailCall | Callback | Apply | Attempt | Import) || opcode.overload().is_some();
    calls || matches!(opcode, Builtin | Program | NewCell | Closure | NewArray | Reserve | NewRecord | Inherit | Native)
}

/// How often each of a unit's variables may be written: 0, 1, or more.
fn writes(unit: &Unit<'_>) -> Vec<u8> {
    let mut counts = vec![0u8; unit.variable_count() as usize];
    for index in 0..unit.function_count() {
        let function = unit.function(index);
        for (id, block) in (0..).zip(function.blocks) {
            let times = if index == 0 && block.loop_depth == 0 { 1 } else { 2 };
            let ops = function.pcs(id).map(|pc| function.ops[pc as usize]);
            for op in ops.filter(|op| op.opcode() == Opcode::SetVariable) {
                counts[op.immediate as usize] = counts[op.immediate as usize].saturating_add(times);
            }
        }
    }
    counts
}

fn summarize(module: ModuleId, unit: &Unit<'_>, function: &Function<'_>) -> Summary {
    let mut summary = Summary {
        module,
        size: function.ops.len() as u32,
        inner_size: 0,
        first_row: 0,
        links: 0,
        loop_depth: function.blocks.iter().map(|block| block.loop_depth).max().unwrap_or(0),
        has_tail_call: false,
        makes_closures: false,
        makes_records: false,
        calls_intrinsics: false,
        is_builtin: unit.is_builtin(),
        is_in_prelude: false,
        is_variadic: function.has_flag(FunctionRecord::VARIADIC),
        parameters: function.record.parameters,
        length: function.record.length,
    };
    for op in function.ops {
        match op.opcode() {
            Opcode::TailCall => summary.has_tail_call = true,
            Opcode::Closure => summary.makes_closures = true,
            Opcode::NewRecord => summary.makes_records = true,
            Opcode::Builtin => {
                summary.calls_intrinsics = true;
                summary.makes_records |= unit.text(op.immediate) == "meme";
            }
            Opcode::Attempt => summary.size += unit.function(op.immediate).ops.len() as u32,
            _ => {}
        }
    }
    summary
}

/// A function's code, with the means to turn its immediates and constants into dense ids.
#[derive(Clone, Copy)]
pub struct Body<'spine> {
    pub id: FunctionId,
    pub code: Function<'spine>,
    pub module: &'spine Module<'spine>,
    /// The function's index within its unit.
    pub index: u32,
    bases: &'spine Bases,
    constant_texts: &'spine [Option<TextId>],
    rows: &'spine [Row],
    links: u32,
}

impl<'spine> Body<'spine> {
    pub fn name(&self) -> &'spine str {
        self.module.unit.function_name(self.index)
    }

    pub fn position(&self, pc: u32) -> Position {
        self.module.unit.position(&self.code, pc)
    }

    pub fn is_top(&self) -> bool {
        self.index == 0
    }

    pub fn is_builtin(&self) -> bool {
        self.module.unit.is_builtin()
    }

    pub fn is_variadic(&self) -> bool {
        self.code.has_flag(FunctionRecord::VARIADIC)
    }

    /// Where its unit's constants start, if those of all units are numbered in order.
    pub fn first_constant(&self) -> usize {
        self.bases.constant as usize
    }

    pub fn function(&self, immediate: u32) -> FunctionId {
        FunctionId(self.bases.function + immediate)
    }

    pub fn variable(&self, immediate: u32) -> VariableId {
        VariableId(self.bases.variable + 1 + immediate)
    }

    /// The first operation that surely gives the same value as this one, within a call.
    #[inline]
    pub fn first_alike(&self, pc: u32) -> u32 {
        self.rows[pc as usize].first_alike
    }

    /// An operation's index among those that have a *link*: a callee, or the site of what it makes.
    #[inline]
    pub fn link_slot(&self, pc: u32) -> Option<u32> {
        Some(self.rows[pc as usize].link_slot).filter(|&slot| slot != UNLINKED)
    }

    pub fn link_count(&self) -> u32 {
        self.links
    }

    /// Hashes the function alone, so that an edit elsewhere in its unit changes nothing. Constants count by their values.
    /// The functions and the modules that it names are left out, since its links stand for those.
    pub fn hash_meaning(&self, hasher: &mut impl Hasher) {
        let FunctionRecord { ops_end: _, blocks_end: _, parameters, captures, length, flags } = *self.code.record;
        (parameters, captures, length, flags, self.code.blocks.len()).hash(hasher);
        hasher.write(bytemuck::cast_slice(self.code.blocks));
        for (pc, op) in (0..).zip(self.code.ops) {
            let is_linked =
                matches!(op.opcode().immediate(), Immediate::Function | Immediate::Import | Immediate::Builtin);
            let (immediate, operands) = (if is_linked { 0 } else { op.immediate }, self.code.operands(pc));
            (op.opcode, op.flags, immediate, self.first_alike(pc), operands.len() as u32).hash(hasher);
            for operand in operands {
                match operand.source() {
                    Source::Result(pc) => (0u8, pc).hash(hasher),
                    Source::Constant(index) => match self.module.unit.constant(index) {
                        Constant::Null => 1u8.hash(hasher),
                        Constant::Logical(truth) => (2u8, truth).hash(hasher),
                        Constant::Number(number) => (3u8, number.to_bits()).hash(hasher),
                        Constant::Text(text) => (4u8, text).hash(hasher),
                    },
                }
            }
        }
    }

    pub fn import(&self, immediate: u32) -> ModuleId {
        ModuleId(self.module.imports[immediate as usize])
    }

    /// The text that the operand is, if it is a text constant.
    pub fn text(&self, operand: Operand) -> Option<TextId> {
        match operand.source() {
            Source::Constant(index) => self.constant_texts[index as usize],
            Source::Result(_) => None,
        }
    }
}
