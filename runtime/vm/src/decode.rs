//! Turns one function's mcode into instructions.

use pit_abi::c::Signature;
use pit_abi::shape::Shape;
use pit_abi::{Kinds, Native, Value};
use pit_runtime::{Regex, shapes, text};
use pit_unit_format::{Constant, Function, FunctionRecord, Module, Opcode, Operand, PARAMETER_LIMIT, Source, moves};
use rustc_hash::FxHashMap;

use crate::c;
use crate::code::{Binary, Code, Comparison, Distance, Fork, Input, Instruction, Key, Unary};
use crate::machine::{Machine, Routine};
use crate::observer::{Moment, Sight};
use crate::slots::Slots;

pub(crate) fn decode(machine: &'static Machine, module_index: u32, index: u32) -> Code {
    let module = &machine.program.modules[module_index as usize];
    let function = module.unit.function(index);
    let mut decoder = Decoder {
        machine,
        module,
        module_index,
        index,
        function,
        slots: Slots::assign(&function),
        constants: Vec::new(),
        constant_inputs: FxHashMap::default(),
        instructions: Vec::with_capacity(function.ops.len()),
        pcs: Vec::with_capacity(function.ops.len()),
    };
    decoder.show(0, Sight::Entry);
    let starts: Vec<_> = (0..function.blocks.len() as u32).map(|block| decoder.block(block)).collect();
    resolve_jumps(&mut decoder.instructions, &starts);
    Code {
        instructions: decoder.instructions.into(),
        constants: decoder.constants.into_iter().rev().collect(),
        // A call writes every parameter that a function could have.
        frame_size: (decoder.slots.scratch.0 as usize + 1).max(1 + PARAMETER_LIMIT),
        is_variadic: function.has_flag(FunctionRecord::VARIADIC),
        is_guarded: function.has_flag(FunctionRecord::GUARDED),
        module,
        function: index,
        pcs: decoder.pcs.into(),
    }
}

/// Turns the block number that each jump was emitted with into a distance.
fn resolve_jumps(instructions: &mut [Instruction], block_starts: &[Distance]) {
    for index in (0..instructions.len()).rev() {
        let Some(&mut block) = instructions[index].distance_mut() else { continue };
        let mut target = block_starts[block as usize];
        // Many blocks are only a jump. Those further on are resolved already.
        if let (Instruction::Jump(onward), true) = (&instructions[target as usize], target as usize > index) {
            target += 1 + onward;
        }
        *instructions[index].distance_mut().expect("it is a jump") = target - (index as Distance + 1);
    }
}

struct Decoder {
    machine: &'static Machine,
    module: &'static Module<'static>,
    module_index: u32,
    index: u32,
    function: Function<'static>,
    slots: Slots,
    constants: Vec<Value>,
    constant_inputs: FxHashMap<Value, Input>,
    instructions: Vec<Instruction>,
    pcs: Vec<u32>,
}

impl Decoder {
    /// Emits a block, and gives the index of its first instruction.
    fn block(&mut self, block: u32) -> Distance {
        let start = self.instructions.len() as Distance;
        let pcs = self.function.pcs(block);
        let last = pcs.end - 1;
        match self.opcode(last) {
            Opcode::Jump => {
                (pcs.start..last).for_each(|pc| self.operation(pc));
                self.jump(block, last);
            }
            Opcode::Branch => self.branch(block, pcs.start, last),
            _ => pcs.for_each(|pc| self.operation(pc)),
        }
        start
    }

    fn jump(&mut self, block: u32, pc: u32) {
        let target = self.function.successors(block)[0];
        let phis = self.function.pcs(target);
        let moves =
            phis.zip(self.function.operands(pc)).map(|(phi, &value)| (self.slots.of(phi).into(), self.input(value)));
        for (target, operand) in moves::sequence(moves.collect(), self.slots.scratch.into()) {
            let result = target.slot().expect("only slots are written");
            self.emit(pc, Instruction::Move(Unary { result, operand }));
        }
        self.go_on(pc, block, target);
    }

    /// Leaves `block` for `target`, which takes no instruction if that comes next.
    fn go_on(&mut self, pc: u32, block: u32, target: u32) {
        if target != block + 1 {
            self.emit(pc, Instruction::Jump(target as Distance));
        }
    }

    /// Emits a block that ends in a branch, joining the branch with the operation before it if that is its test.
    fn branch(&mut self, block: u32, first: u32, pc: u32) {
        let [truthy, falsy] = self.function.blocks[block as usize].successors;
        let (when, taken, other) = if truthy == block + 1 { (false, falsy, truthy) } else { (true, truthy, falsy) };
        let fork = Fork { when, distance: taken as Distance };
        let condition = self.function.operands(pc)[0];
        let is_private = pc > first && condition == Operand::result(pc - 1) && self.slots.last_use(pc - 1) == pc;
        let (end, instruction) = match is_private.then(|| self.fused_test(pc - 1, fork)).flatten() {
            Some(instruction) => (pc - 1, instruction),
            None => (pc, Instruction::IfTruthy { operand: self.input(condition), fork }),
        };
        (first..end).for_each(|pc| self.operation(pc));
        self.emit(end, instruction);
        self.go_on(pc, block, other);
    }

    fn fused_test(&mut self, pc: u32, fork: Fork) -> Option<Instruction> {
        let op = self.function.ops[pc as usize];
        let compare = match op.opcode() {
            Opcode::Equal => Instruction::IfEqual,
            Opcode::Less => Instruction::IfLess,
            Opcode::LessEqual => Instruction::IfLessEqual,
            Opcode::Greater => Instruction::IfGreater,
            Opcode::GreaterEqual => Instruction::IfGreaterEqual,
            Opcode::Is if Kinds(op.immediate as u16) == Kinds::NULL => {
                return Some(Instruction::IfNull { operand: self.operand(pc, 0), fork });
            }
            _ => return None,
        };
        Some(compare(Comparison { left: self.operand(pc, 0), right: self.operand(pc, 1), fork }))
    }

    fn operation(&mut self, pc: u32) {
        self.show(pc, Sight::Operand);
        self.perform(pc);
        self.show(pc, Sight::Result);
    }

    /// Lets the observer, if there is one, see a value.
    fn show(&mut self, pc: u32, sight: Sight) {
        let Some(observer) = &self.machine.observer else { return };
        let operand = match sight {
            Sight::Entry => Some(None),
            Sight::Operand => self.function.operands(pc).first().copied().map(Some),
            Sight::Result => self.opcode(pc).has_result().then_some(Some(Operand::result(pc))),
        };
        if let Some(operand) = operand
            && let Some(probe) = observer(Moment { module: self.module, function: self.index, pc, sight })
        {
            let value = operand.map_or(crate::code::Slot::CLOSURE.into(), |operand| self.input(operand));
            self.emit(pc, Instruction::Show(value, Box::new(probe)));
        }
    }

    fn perform(&mut self, pc: u32) {
        use Instruction as I;
        let immediate = self.function.ops[pc as usize].immediate;
        let result = self.slots.of(pc);
        let instruction = match self.opcode(pc) {
            Opcode::Jump | Opcode::Branch => unreachable!("`block` emits these"),
            // Their values are in their slots already, or are constants.
            Opcode::Parameter | Opcode::Phi | Opcode::Current | Opcode::Builtin | Opcode::Program => return,
            Opcode::Watch => return,

            Opcode::Call => I::Call { result, callee: self.operand(pc, 0), arguments: self.operands(pc, 1) },
            Opcode::TailCall => I::TailCall { callee: self.operand(pc, 0), arguments: self.operands(pc, 1) },
            Opcode::Callback => I::Callback { result, callee: self.operand(pc, 0), arguments: self.operands(pc, 1) },
            Opcode::Apply => I::Apply(self.binary(pc)),
            Opcode::Attempt => {
                let guarded = Routine::new(self.module_index, immediate);
                I::Attempt { result, guarded, arguments: self.operands(pc, 0) }
            }
            Opcode::Return => I::Return(self.operand(pc, 0)),
            Opcode::Disrupt => I::Disrupt,
            Opcode::Import => {
                let module = self.module.imports[immediate as usize];
                self.emit(pc, I::Import { result, module });
                I::FinishImport { result, module }
            }

            Opcode::Capture => I::Capture { result, index: immediate },
            Opcode::GetVariable => I::GetVariable { result, variable: self.variable(immediate) },
            Opcode::SetVariable => I::SetVariable { variable: self.variable(immediate), value: self.operand(pc, 0) },
            Opcode::GetCell => I::GetCell(self.unary(pc)),
            Opcode::SetCell => I::SetCell { cell: self.operand(pc, 0), value: self.operand(pc, 1) },
            Opcode::NewCell => I::NewCell(result),
            Opcode::Closure => {
                let shape = self.machine.shape(self.module_index, immediate);
                I::Closure { result, shape, captures: self.operands(pc, 0) }
            }
            Opcode::NewRecord => self.record(pc),
            Opcode::Inherit => I::Inherit(self.unary(pc)),
            Opcode::NewArray => I::NewArray { result, elements: self.operands(pc, 0) },
            Opcode::Reserve => I::Reserve(self.unary(pc)),
            Opcode::Template => I::Template { result, parts: self.operands(pc, 0) },

            Opcode::Add => I::Add(self.binary(pc)),
            Opcode::Subtract => I::Subtract(self.binary(pc)),
            Opcode::Multiply => I::Multiply(self.binary(pc)),
            Opcode::Divide => I::Divide(self.binary(pc)),
            Opcode::FloorDivide => I::FloorDivide(self.binary(pc)),
            Opcode::Modulo => I::Modulo(self.binary(pc)),
            Opcode::Negate => I::Negate(self.unary(pc)),
            Opcode::Floor => I::Floor(self.unary(pc)),
            Opcode::Not => I::Not(self.unary(pc)),
            Opcode::Is => I::Is(self.unary(pc), Kinds(immediate as u16)),

            Opcode::Length => I::Length(self.unary(pc)),
            Opcode::Get | Opcode::Element => match self.key(pc) {
                Some(key) => I::GetField { result, container: self.operand(pc, 0), key },
                None => I::Get(self.binary(pc)),
            },
            Opcode::Method => {
                I::Method { result, container: self.operand(pc, 0), key: self.key(pc).expect("validation checks it") }
            }
            Opcode::Set => {
                let (container, value) = (self.operand(pc, 0), self.operand(pc, 2));
                match self.key(pc) {
                    Some(key) => I::SetField { container, value, key },
                    None => I::Set { container, key: self.operand(pc, 1), value },
                }
            }
            Opcode::Push => I::Push { array: self.operand(pc, 0), value: self.operand(pc, 1) },

            Opcode::CallC | Opcode::AddressC => self.use_of_c(pc),
            Opcode::Native => self.native(pc, Native::ALL[immediate as usize]),
            Opcode::Regex => self.regex(pc),
            Opcode::Join => self.native(pc, Native::Join),
            Opcode::JoinSpaced => self.native(pc, Native::JoinSpaced),
            Opcode::Display => self.native(pc, Native::Display),
            Opcode::Equal => self.native(pc, Native::Equal),
            Opcode::In => self.native(pc, Native::In),
            Opcode::Delete => self.native(pc, Native::Delete),
            Opcode::Pop => self.native(pc, Native::Pop),
            other => self.native(pc, other.operator().expect("only operators are left").routine),
        };
        self.emit(pc, instruction);
    }

    fn native(&mut self, pc: u32, native: Native) -> Instruction {
        Instruction::Native { native, result: self.slots.of(pc), arguments: self.operands(pc, 0) }
    }

    fn use_of_c(&mut self, pc: u32) -> Instruction {
        let (result, unit, operands) = (self.slots.of(pc), self.module.unit, self.function.operands(pc));
        let text = |index: usize| unit.text(operands[index].constant_index());
        match (c::address(&self.machine.program.libraries, text(0)), self.opcode(pc)) {
            (Err(reason), _) => Instruction::Panic(text::immortal(&reason)),
            (Ok(address), Opcode::AddressC) => {
                Instruction::Move(Unary { result, operand: self.constant_input(Value(address as u64)) })
            }
            (Ok(address), _) => {
                let callee = c::Callee::new(address, Signature::parse(text(1)).expect("validation checks it"));
                Instruction::CallC { result, callee: Box::leak(Box::new(callee)), arguments: self.operands(pc, 2) }
            }
        }
    }

    /// The front end has checked the literal, so it can be malformed only in a unit that something else wrote.
    fn regex(&mut self, pc: u32) -> Instruction {
        let [body, flags] = [0, 1].map(|index| self.constant(self.function.operands(pc)[index].constant_index()));
        let result = self.slots.of(pc);
        match Regex::immortal(body, flags) {
            Some(regex) => Instruction::Move(Unary { result, operand: self.constant_input(regex.value()) }),
            None => Instruction::Panic(text::immortal("a unit has a malformed regex")),
        }
    }

    fn record(&mut self, pc: u32) -> Instruction {
        let (pairs, _) = self.function.operands(pc).as_chunks();
        let keys: Vec<_> = pairs.iter().map(|[key, _]| self.constant(key.constant_index())).collect();
        let slots = pairs.iter().map(|&[_, value]| self.input(value)).collect();
        let shape = if keys.is_empty() { shapes::dictionary() } else { shapes::record(&keys, Shape::OPEN) };
        Instruction::NewRecord { result: self.slots.of(pc), shape, slots }
    }

    fn emit(&mut self, pc: u32, instruction: Instruction) {
        self.instructions.push(instruction);
        self.pcs.push(pc);
    }

    fn opcode(&self, pc: u32) -> Opcode {
        self.function.ops[pc as usize].opcode()
    }

    fn variable(&self, index: u32) -> u32 {
        self.machine.variable(self.module_index, index)
    }

    fn unary(&mut self, pc: u32) -> Unary {
        Unary { result: self.slots.of(pc), operand: self.operand(pc, 0) }
    }

    fn binary(&mut self, pc: u32) -> Binary {
        Binary { result: self.slots.of(pc), left: self.operand(pc, 0), right: self.operand(pc, 1) }
    }

    /// The operation's second operand, if that is a text constant.
    fn key(&self, pc: u32) -> Option<Key> {
        let Source::Constant(index) = self.function.operands(pc)[1].source() else { return None };
        Some(self.constant(index)).filter(|key| key.is_text()).map(|key| Key { text: key, hash: text::hash(key) })
    }

    fn operand(&mut self, pc: u32, index: usize) -> Input {
        self.input(self.function.operands(pc)[index])
    }

    fn operands(&mut self, pc: u32, first: usize) -> Box<[Input]> {
        self.function.operands(pc)[first..].iter().map(|&operand| self.input(operand)).collect()
    }

    fn input(&mut self, operand: Operand) -> Input {
        let value = match operand.source() {
            Source::Constant(index) => self.constant(index),
            Source::Result(pc) => match (self.opcode(pc), self.function.ops[pc as usize].immediate) {
                (Opcode::Builtin, name) => self.machine.builtin(self.module.unit.text(name)),
                (Opcode::Program, import) => self.machine.body(self.module.imports[import as usize]),
                _ => return self.slots.of(pc).into(),
            },
        };
        self.constant_input(value)
    }

    fn constant_input(&mut self, value: Value) -> Input {
        *self.constant_inputs.entry(value).or_insert_with(|| {
            self.constants.push(value);
            Input(-(self.constants.len() as i32))
        })
    }

    fn constant(&self, index: u32) -> Value {
        match self.module.unit.constant(index) {
            Constant::Null => Value::NULL,
            Constant::Logical(truth) => Value::logical(truth),
            Constant::Number(number) => Value::number(number),
            Constant::Text(characters) => self.machine.text(characters),
        }
    }
}
