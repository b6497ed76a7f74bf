//! The quick build's code generator: one pass that keeps every value in the frame.
//!
//! The lowering has left each operation as a call of the runtime. The commonest get a shortcut in line, and the rest of
//! the language's rules stay there. An instruction computes in the same few registers, and leaves nothing in them.

mod arm64;
mod calls;
mod conditions;
mod frame;
mod machine;
mod objects;
mod shortcuts;
mod x86;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_entity::{EntityRef, SecondaryMap};
use dynasmrt::{DynasmError, VecAssembler};
use pit_abi::Native;
use pit_abi::context::variable_offset;
use pit_abi::tables::FRAME_LIMIT;
use pit_image::Arch;
use pit_optimize::ir::{Block, Exit, Function, Inst, IntOp, Op, Routine, Value};

use crate::code::LINKAGE;
use crate::{Backend, Code, TooLarge};
use frame::Frame;
use machine::{Label, Machine, Operand, Output, Register, Width};
pub(crate) use x86::variadic_entry;

/// About how many bytes an instruction takes, to start the buffer with.
const TYPICAL_SIZE: usize = 48;

type Emit<'function, M> = Box<dyn FnOnce(&mut Generator<'function, M>) + 'function>;

/// Code that seldom runs, which waits to follow the function's last block.
struct Aside<'function, M: Machine> {
    label: Label,
    instruction: Option<Value>,
    emit: Emit<'function, M>,
}

struct Generator<'function, M: Machine> {
    function: &'function Function,
    frame: &'function Frame,
    /// The flags that their one user computes, as it branches on them.
    is_deferred: SecondaryMap<Value, bool>,
    output: Output<M::Encoding>,
    /// All but the bytes and their relocations.
    code: Code<'static>,
    tracks_instructions: bool,
    instruction: Option<Value>,
    blocks: Vec<Label>,
    asides: Vec<Aside<'function, M>>,
}

pub(crate) fn compile(backend: &Backend, function: &Function) -> Result<Code<'static>, TooLarge> {
    let &Backend { arch, tracks_instructions, is_debugged, .. } = backend;
    let frame = Frame::new(function, is_debugged);
    if frame.size as usize > FRAME_LIMIT {
        return Err(TooLarge::Frame);
    }
    let attempt = |is_long| match arch {
        Arch::X86_64 => Generator::<x86::X86>::new(function, &frame, tracks_instructions, is_long).run(),
        Arch::Aarch64 => Generator::<arm64::Arm64>::new(function, &frame, tracks_instructions, is_long).run(),
    };
    attempt(false).or_else(|_| attempt(true))
}

pub(crate) fn actor_in_frame(function: &Function) -> i32 {
    -(Frame::new(function, true).roots.depth as i32)
}

impl<'function, M: Machine> Generator<'function, M> {
    fn new(function: &'function Function, frame: &'function Frame, tracks_instructions: bool, is_long: bool) -> Self {
        let size = function.insts.len();
        let code = VecAssembler::new_with_capacity(0, size * TYPICAL_SIZE, 0, 0, 2 * size, 0, 2 * size);
        let mut output = Output { code, relocations: Vec::with_capacity(size), is_long };
        Self {
            function,
            frame,
            is_deferred: conditions::deferred(function),
            blocks: function.blocks.keys().map(|_| output.label()).collect(),
            output,
            code: Code { frame_size: frame.size + LINKAGE, ..Code::default() },
            tracks_instructions,
            instruction: None,
            asides: Vec::new(),
        }
    }

    fn run(mut self) -> Result<Code<'static>, TooLarge> {
        self.prologue();
        self.function.blocks.keys().for_each(|block| self.block(block));
        for Aside { label, instruction, emit } in std::mem::take(&mut self.asides) {
            self.output.bind(label);
            instruction.into_iter().for_each(|value| self.locate(value));
            emit(&mut self);
        }
        match self.output.code.finalize() {
            // The copies have no room to spare, and the allocator reuses the buffers for the next function.
            Ok(bytes) => Ok(Code {
                bytes: bytes.clone().into(),
                relocations: self.output.relocations.clone().into(),
                ..self.code
            }),
            Err(DynasmError::ImpossibleRelocation(_)) => Err(TooLarge::Reach),
            Err(error) => panic!("the assembler refused our code: {error}\n{}", self.function),
        }
    }

    fn block(&mut self, id: Block) {
        let block = &self.function.blocks[id];
        self.output.bind(self.blocks[id.index()]);
        for &value in &block.insts {
            if !self.is_deferred[value] {
                self.locate(value);
                self.instruction(value, &self.function.insts[value]);
            }
        }
        let next = Block::new(id.index() + 1);
        match block.exit {
            Exit::Unreachable => M::trap(&mut self.output),
            Exit::Jump(target, ref args) => {
                self.pass(&self.function.blocks[target].params, args);
                self.go_on(target, next);
            }
            Exit::Branch(flag, [if_true, if_false]) => {
                let (taken, other) = if if_true == next { (if_false, if_true) } else { (if_true, if_false) };
                self.jump_if(flag, taken == if_true, self.blocks[taken.index()]);
                self.go_on(other, next);
            }
            Exit::Return(value) => {
                self.fetch(M::FUNCTION_RESULT, value);
                M::leave(&mut self.output);
                M::ret(&mut self.output);
            }
        }
    }

    fn go_on(&mut self, target: Block, next: Block) {
        if target != next {
            self.jump(self.blocks[target.index()]);
        }
    }

    fn instruction(&mut self, value: Value, inst: &'function Inst) {
        let args = &inst.args[..];
        match inst.op {
            Op::Int(op) => {
                self.fetch(M::RESULT, args[0]);
                let right = self.operand(M::SCRATCH[0], args[1]);
                self.integer(op, M::RESULT, M::RESULT, right);
            }
            Op::Compare(_) | Op::Not | Op::Both | Op::Is(..) | Op::Truthy { .. } | Op::HasShape(_) => {
                self.logical(|this, target| this.evaluate(value, false, target));
            }
            Op::FromFlag => self.logical(|this, target| this.jump_if(args[0], false, target)),
            Op::Select => self.select(args),
            Op::Guard(native) => self.guard(value, native),

            Op::New { shape, tag, stone: false, .. } => self.new_object(value, shape, tag),
            Op::Load { index, guarded: false } => self.load_word(args[0], index),
            Op::Store { index } => self.store_word(args[0], index, args[1]),
            Op::GetVariable(index) => self.load(M::RESULT, M::ACTOR, variable_offset(index) as usize),
            Op::SetVariable(index) => {
                self.fetch(M::RESULT, args[0]);
                self.store(M::RESULT, M::ACTOR, variable_offset(index) as usize);
            }
            Op::Watch(index) => self.watch(index, args[0]),

            Op::TextLength | Op::Size | Op::Arity => self.routine(value, Routine::Native(Native::Length)),
            Op::Routine(routine) => self.routine(value, routine),
            Op::Get(containers) => self.routine(value, Routine::getter(containers)),
            Op::Spread(helper, last) => self.spread(value, helper, last),
            Op::CallC { callee, .. } => self.call_bridge(callee, args),
            Op::Call { callee, .. } => return self.call(value, callee),
            Op::TailCall(callee) => self.tail_call(callee, args),
            Op::Attempt { code, .. } => return self.attempt(value, code),
            op => unreachable!("only a release build has {op:?}"),
        }
        self.define(value, M::RESULT);
    }

    /// Marks the machine code that follows as this instruction's.
    fn locate(&mut self, value: Value) {
        self.instruction = Some(value);
        if self.tracks_instructions {
            self.code.instructions.to_mut().push([self.output.offset(), value.as_u32()]);
        }
    }

    /// Gives the start of code that is out of the way. It may not have asides of its own.
    fn aside(&mut self, emit: impl FnOnce(&mut Self) + 'function) -> Label {
        let label = self.output.label();
        self.asides.push(Aside { label, instruction: self.instruction, emit: Box::new(emit) });
        label
    }

    /// Emits `usual`, which may leave for `rare` by the label that it is given. Both go on after it.
    fn with_slow_path(&mut self, rare: impl FnOnce(&mut Self) + 'function, usual: impl FnOnce(&mut Self, Label)) {
        self.with_end(|this, end| {
            let slow = this.aside(move |this| {
                rare(this);
                this.jump(end);
            });
            usual(this, slow);
        });
    }

    /// Emits code that may skip to its own end.
    fn with_end(&mut self, emit: impl FnOnce(&mut Self, Label)) {
        let end = self.output.label();
        emit(self, end);
        self.output.bind(end);
    }

    fn jump(&mut self, target: Label) {
        M::jump(&mut self.output, target);
    }

    fn branch(&mut self, condition: IntCC, left: Register, right: impl Into<Operand>, target: Label) {
        M::branch(&mut self.output, condition, left, right.into(), target);
    }

    fn copy(&mut self, to: Register, from: impl Into<Operand>) {
        M::copy(&mut self.output, to, from.into());
    }

    fn integer(&mut self, op: IntOp, to: Register, left: Register, right: impl Into<Operand>) {
        M::integer(&mut self.output, op, to, left, right.into());
    }

    /// An offset wraps, so it may be negative.
    fn load(&mut self, to: Register, base: Register, offset: usize) {
        self.load_part(Width::Word, to, base, offset);
    }

    fn load_part(&mut self, width: Width, to: Register, base: Register, offset: usize) {
        M::load(&mut self.output, width, to, base, offset as i32);
    }

    fn store(&mut self, from: Register, base: Register, offset: usize) {
        M::store(&mut self.output, from, base, offset as i32);
    }
}
