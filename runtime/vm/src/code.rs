//! A function as the interpreter runs it: mcode with every operand resolved to a frame slot or a constant.

use pit_abi::shape::Shape;
use pit_abi::{Kinds, Native, Value};
use pit_unit_format::Module;

use crate::c;
use crate::machine::Routine;

/// A function's instructions, and what a call needs to know of it.
pub(crate) struct Code {
    pub instructions: Box<[Instruction]>,
    /// None refers to a heap.
    pub constants: Box<[Value]>,
    /// How many slots its frame has.
    pub frame_size: usize,
    pub is_variadic: bool,
    /// Whether a disruption stops here, and gives its caller the value `DISRUPTED`.
    pub is_guarded: bool,
    pub module: &'static Module<'static>,
    pub function: u32,
    /// The operation that each instruction came from.
    pub pcs: Box<[u32]>,
}

/// A place in a frame, which holds the running closure, then the parameters, then other values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(crate) struct Slot(pub u32);

impl Slot {
    pub const CLOSURE: Self = Self(0);

    pub const fn parameter(index: u32) -> Self {
        Self(1 + index)
    }
}

/// A slot or, if negative, a constant counted back from the end of the function's constants.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Input(pub i32);

impl Input {
    pub fn slot(self) -> Option<Slot> {
        u32::try_from(self.0).ok().map(Slot)
    }
}

impl From<Slot> for Input {
    fn from(slot: Slot) -> Self {
        Self(slot.0 as i32)
    }
}

/// How far a jump goes, in instructions, from the one after it.
pub(crate) type Distance = i32;

#[derive(Clone, Copy)]
pub(crate) struct Unary {
    pub result: Slot,
    pub operand: Input,
}

#[derive(Clone, Copy)]
pub(crate) struct Binary {
    pub result: Slot,
    pub left: Input,
    pub right: Input,
}

/// A jump that is taken if a test comes out as `when`.
#[derive(Clone, Copy)]
pub(crate) struct Fork {
    pub when: bool,
    pub distance: Distance,
}

#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    pub left: Input,
    pub right: Input,
    pub fork: Fork,
}

/// A text constant that is used as a record's key.
#[derive(Clone, Copy)]
pub(crate) struct Key {
    pub text: Value,
    pub hash: u32,
}

/// Those named after an opcode mean what it does. Each reads all its inputs before it writes its result.
#[repr(u8)]
pub(crate) enum Instruction {
    Move(Unary),
    Jump(Distance),
    IfTruthy {
        operand: Input,
        fork: Fork,
    },
    IfNull {
        operand: Input,
        fork: Fork,
    },
    IfEqual(Comparison),
    IfLess(Comparison),
    IfLessEqual(Comparison),
    IfGreater(Comparison),
    IfGreaterEqual(Comparison),

    Call {
        result: Slot,
        callee: Input,
        arguments: Box<[Input]>,
    },
    TailCall {
        callee: Input,
        arguments: Box<[Input]>,
    },
    Callback {
        result: Slot,
        callee: Input,
        arguments: Box<[Input]>,
    },
    Apply(Binary),
    Attempt {
        result: Slot,
        guarded: &'static Routine,
        arguments: Box<[Input]>,
    },
    Return(Input),
    Disrupt,
    /// Runs the module's body, unless this actor has its result already. Then it skips the `FinishImport` that follows.
    Import {
        result: Slot,
        module: u32,
    },
    FinishImport {
        result: Slot,
        module: u32,
    },

    Capture {
        result: Slot,
        index: u32,
    },
    GetVariable {
        result: Slot,
        variable: u32,
    },
    SetVariable {
        variable: u32,
        value: Input,
    },
    /// Only a run with an observer has it.
    Show(Input, Box<crate::Probe>),
    GetCell(Unary),
    SetCell {
        cell: Input,
        value: Input,
    },
    NewCell(Slot),
    Closure {
        result: Slot,
        shape: &'static Shape,
        captures: Box<[Input]>,
    },
    NewRecord {
        result: Slot,
        shape: &'static Shape,
        slots: Box<[Input]>,
    },
    Inherit(Unary),
    NewArray {
        result: Slot,
        elements: Box<[Input]>,
    },
    Reserve(Unary),
    Template {
        result: Slot,
        parts: Box<[Input]>,
    },

    Add(Binary),
    Subtract(Binary),
    Multiply(Binary),
    Divide(Binary),
    FloorDivide(Binary),
    Modulo(Binary),
    Negate(Unary),
    Floor(Unary),
    Not(Unary),
    Is(Unary, Kinds),

    Length(Unary),
    Get(Binary),
    GetField {
        result: Slot,
        container: Input,
        key: Key,
    },
    Method {
        result: Slot,
        container: Input,
        key: Key,
    },
    Set {
        container: Input,
        key: Input,
        value: Input,
    },
    SetField {
        container: Input,
        value: Input,
        key: Key,
    },
    Push {
        array: Input,
        value: Input,
    },

    CallC {
        result: Slot,
        callee: &'static c::Callee,
        arguments: Box<[Input]>,
    },
    /// Stands for a use of a C function that cannot be found.
    Panic(Value),
    /// A `native`, or an opcode that has no fast path.
    Native {
        native: Native,
        result: Slot,
        arguments: Box<[Input]>,
    },
}

const _: () = assert!(size_of::<Instruction>() <= 32);

impl Instruction {
    /// How far the instruction jumps, if it can.
    pub fn distance_mut(&mut self) -> Option<&mut Distance> {
        match self {
            Self::Jump(distance) => Some(distance),
            Self::IfTruthy { fork, .. }
            | Self::IfNull { fork, .. }
            | Self::IfEqual(Comparison { fork, .. })
            | Self::IfLess(Comparison { fork, .. })
            | Self::IfLessEqual(Comparison { fork, .. })
            | Self::IfGreater(Comparison { fork, .. })
            | Self::IfGreaterEqual(Comparison { fork, .. }) => Some(&mut fork.distance),
            _ => None,
        }
    }
}
