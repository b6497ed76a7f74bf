//! What an instruction does.

use pit_abi::helpers::Helper;
use pit_abi::natives::Effects;
use pit_abi::object::Elements;
use pit_abi::value::Tag;
use pit_abi::{Kinds, Native};

use super::SymbolRef;

/// Wrapping arithmetic on 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum IntOp {
    Add,
    Subtract,
    Multiply,
    /// The high half of the unsigned product.
    MultiplyHigh,
    /// The divisor must be positive. If it is a constant, the dividend must be from 0 up to the limit of integers.
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Min,
    Max,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceiling,
    Trunc,
    CopySign,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Comparison {
    Equal,
    Less,
    LessEqual,
    /// Less, with words read as unsigned.
    Below,
}

/// A function of the runtime.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Routine {
    Native(Native),
    Helper(Helper),
}

impl Routine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Native(native) => native.name(),
            Self::Helper(helper) => helper.name(),
        }
    }

    /// The native behind it, if it is a binary operator that a guess about integers falls back on.
    pub fn operator(self) -> Option<Native> {
        use Native::*;
        match self {
            Self::Helper(Helper::AddNumbers) => Some(Add),
            Self::Native(native @ (Add | Subtract | Multiply | Modulo | FloorDivide | Min | Max)) => Some(native),
            Self::Native(native @ (Less | LessEqual | Greater | GreaterEqual)) => Some(native),
            _ => None,
        }
    }

    pub fn arity(self) -> usize {
        match self {
            Self::Native(native) => native.arity(),
            Self::Helper(helper) => helper.arity(),
        }
    }

    pub fn effects(self) -> Effects {
        match self {
            Self::Native(native) => native.effects(),
            Self::Helper(helper) => helper.effects(),
        }
    }
}

/// What reading an element does if the index is no integer below the length.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Miss {
    Never,
    GivesNull,
    Calls(Native),
}

/// How a call finds its code.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Callee {
    Direct(SymbolRef),
    /// From the shape of the first argument, which is a function.
    Closure,
}

/// What an instruction does. Each comment starts with its arguments. A slow path boxes the floats that it passes on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    /// A parameter of a block. Like the constants, it is in no block's list of instructions.
    Parameter,
    /// A word, a float's bits, or a flag's 0 or 1.
    Constant(u64),
    /// The symbol's address plus these bits.
    Address(SymbolRef, u64),
    /// `(value)`: it has been replaced by this value, and passes rewrite its uses.
    Replaced,

    Int(IntOp),
    Float(FloatOp),
    /// `(left, right)`: two words or two floats.
    Compare(Comparison),
    Not,
    /// `(left, right)`: both flags.
    Both,
    /// Like `Both`, but a branch on it is one branch.
    Together,
    /// `(flag, if true, if false)`.
    Select,
    /// `(word)`: whether it is of the first kinds, given that it is of the second.
    Is(Kinds, Kinds),
    /// `(word)`: given its kinds, and whether its numbers are all integers.
    Truthy(Kinds, bool),
    /// `(float)`.
    IsFinite,
    /// `(flag)`: the logical.
    FromFlag,
    IntToFloat,
    /// `(float)`: the integer, if it is one. Anything else gives some other word.
    FloatToInt,
    /// `(word)`: the number, or something not finite if it is no number.
    ToFloat,
    /// `(float)`: the value, held as a double. It may be null only if `nullable`.
    FromFloat {
        nullable: bool,
    },

    /// `(flag, value, arguments...)`: the value if the flag is true, and otherwise what the routine gives. An operator
    /// with no effects gives null for operands that are no numbers.
    Fallback(Routine),
    /// `(flag, arguments...)`: unless the flag is true, calls the native, which must panic.
    Guard(Native),
    /// `(left, right)`: a guard that each of two floats is finite, where `needed`. In a loop's optimistic copy, a fork
    /// and a state may follow, as for `Assume`. A pass turns these into `Replay` or `Assume`.
    Finite {
        native: Native,
        needed: [bool; 2],
    },
    /// `(float, inputs...)`: if the float is not finite, replays the steps. They have consecutive frames.
    Replay {
        steps: SymbolRef,
        checks: u8,
    },

    /// `(state...)`: the flag that leads to a loop's optimistic copy, and not to the loop itself, which starts with these
    /// values. It is always true, but until the last pass it stands for the exits of the copy. If `is_steady`, no
    /// view's length changes in the copy.
    Fork {
        is_steady: bool,
    },
    /// `(flag, fork, state...)`: unless the flag is true, goes on with these values in the loop behind the fork.
    Assume,
    /// `(fork)`: the value at this index of the state.
    Resumed(u32),

    /// `(words...)`: a new object. If `is_compact`, it asks the runtime for the memory every time.
    New {
        shape: SymbolRef,
        tag: Tag,
        is_compact: bool,
    },
    /// `(object)`: one of its words. If `guarded`, the object may be no record, and then gives null.
    Load {
        index: u32,
        guarded: bool,
    },
    /// `(object, value)`.
    Store {
        index: u32,
    },
    /// `(container, key)`: the field under a constant key with this hash, or null. It is quick if a record's shape has it.
    Lookup(u32),
    /// `(record, key)`: what a slot holds under a key, in a record that has nothing but slots. It may give null where a closer look would not.
    Glance,
    /// `(object)`: it is of a shape that the linker made.
    HasShape(SymbolRef),
    /// `(function)`: whether it is this static function, given that it is one.
    IsStatic(SymbolRef),
    /// `(object)`.
    IsStone,
    /// `(function)`: its `length`.
    Arity,
    /// The module variable in this word below the actor.
    GetVariable(u32),
    SetVariable(u32),

    /// `(elements...)`: a new array with this capacity.
    NewArray(Elements, u8),
    /// `(array)`. If `guarded`, it may be no array, and then looks empty.
    View {
        guarded: bool,
    },
    /// `(view)`.
    Length,
    /// `(view, index)`: whether the index is an integer below a length that the view has had.
    InRange,
    /// `(view, index)`. Here and for `Pop`, a logical element is given as its word less that of null.
    Element(Elements, Miss),
    /// `(view, index, value)`, and then a flag that allows the fast path if it is `checked` against the length.
    /// If it `appends`, a store at the length is common enough for code of its own.
    SetElement {
        elements: Elements,
        checked: bool,
        appends: bool,
    },
    /// `(view, value)`, and then perhaps a flag without which it does nothing. The view is of an array that is not stone.
    Push(Elements),
    /// `(array)`: the array is not stone.
    Pop(Elements),
    /// `(text or array)`.
    TextLength,
    /// `(container, index)`: `get`, quick for a narrow text.
    Character,

    /// `(arguments...)`.
    Routine(Routine),
    /// `(values...)`: puts them on the stack, and calls the helper with their address, their count and this word.
    Spread(Helper, u8),
    /// `(arguments...)`.
    Call(Callee),
    /// `(arguments...)`: its block's exit is `Unreachable`.
    TailCall(Callee),
    /// `(arguments...)`: a call that gives `DISRUPTED` if it does not return.
    Attempt(SymbolRef),
}
