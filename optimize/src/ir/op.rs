//! The operations. [`behavior`](super::behavior) says what each may do, and [`signature`](super::signature) what it takes.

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
    /// The divisor must be positive. If it alone is a constant, the dividend must be from 0 up to the limit of integers.
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    /// The low 32 bits, rotated right.
    RotateHalf,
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

    /// The native that reads from a container of these kinds, or of any kind but text.
    pub fn getter(containers: Kinds) -> Self {
        Self::Native(if containers.meets(Kinds::TEXT) { Native::Get } else { Native::Field })
    }

    /// Whether its result follows from its operands alone. Any other routine is taken to read all memory.
    pub fn reads_nothing(self) -> bool {
        use Native::*;
        let Self::Native(native) = self else { return self == Self::Helper(Helper::AddNumbers) };
        matches!(native, Add | Subtract | Multiply | Modulo | FloorDivide | Remainder | Floor | Abs)
            || matches!(native, Equal | Less | LessEqual | Greater | GreaterEqual)
            || matches!(native, Codepoint | Character | IsLetter | IsWhitespace)
            || matches!(native, FitAnd | FitOr | FitXor | FitNot | FitLeft | FitRight | FitRightSigned | FitMask)
    }
}

/// What reading an element does if the index is no integer below the length.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Miss {
    Never,
    GivesNull,
    /// As [`Op::Get`] does.
    Calls(Kinds),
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

    /// The proof that control has come this far: every branch on the way was taken, and every check passed.
    Reached,
    /// `(value)`: the same value, with what its proof shows of it: tighter claims, or which layout it has.
    Narrow,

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
    Truthy {
        kinds: Kinds,
        integers: bool,
    },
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

    /// `(flag, value, arguments...)`: the value if the flag is true, and otherwise what the routine gives. A word that
    /// the flag lets through is an integer, except for the native `character`.
    Fallback(Routine),
    /// The same for an operator, which here gives null, or false for a flag, unless both operands are numbers.
    NumericFallback(Routine),
    /// `(flag, arguments...)`: unless the flag is true, calls the native, which must panic. It is a proof, as
    /// `Reached` is.
    Guard(Native),
    /// `(left, right)`: panics as the native does for null unless each float is finite. One that is not `needed` is
    /// known to be. The pass `chain` turns these into `Replay`.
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
    /// values. It is always true, but it stands for the exits of the copy, and so writes all that the copy does.
    Fork,
    /// `(flag, fork, state...)`: unless the flag is true, goes on with these values in the loop behind the fork. It is
    /// the proof of its flag alone.
    Assume,
    /// `(left, right, fork, state...)`: like `Finite`, but it may leave as `Assume` does.
    AssumeFinite {
        native: Native,
        needed: [bool; 2],
    },
    /// `(fork)`: the value at this index of the state.
    Resumed(u32),

    /// `(words...)`: a new object. If `compact`, it asks the runtime for the memory every time. If `stone`, it is born
    /// so, and stores may still fill it in.
    New {
        shape: SymbolRef,
        tag: Tag,
        compact: bool,
        stone: bool,
    },
    /// `(object)`: one of its words. If `guarded`, the object may be no record, and then gives null. The index may be
    /// [`Op::ITSELF`].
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
    /// `(container, key)`: gives what `Lookup` does. It is quickest for a record of the expected shape, which has the key in
    /// this slot.
    ExpectedLookup {
        hash: u32,
        shape: SymbolRef,
        slot: u8,
    },
    /// `(record, key)`: what a slot holds under a key, in a record that has nothing but slots. It may give null where
    /// `Get` would not. If it gives a float, every slot is raw.
    Probe,
    /// `(record, key)`: what is under that very word, or null, in a record that has nothing but a table.
    ProbeTable,
    /// `(record, key, value)`: whether it has replaced what `ProbeTable` would find. It does not if either is null. The
    /// record is not stone, and the value is no reference.
    Update,
    /// `(record)`: what its shape has at this index of its table of methods.
    Method(u32),
    /// `(object)`: it is of a shape that the linker made.
    HasShape(SymbolRef),
    /// `(record)`: whether it has this expected shape, which only the runtime makes.
    HasExpectedShape(SymbolRef),
    /// `(function)`: whether it is this static function, given that it is one.
    IsStatic(SymbolRef),
    /// `(object)`.
    IsStone,
    /// `(function)`: its `length`.
    Arity,
    /// The module variable in this word below the actor.
    GetVariable(u32),
    SetVariable(u32),
    /// `(value)`: keeps it for a debugger, as that of the variable with this index. Only the quick build has it.
    Watch(u32),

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
    /// `(view, index, value)`: the index is in range, and the array is not stone.
    SetElement(Elements),
    /// `(view, index, value, flag)`: `set`, quick if the flag is true and the index is in range. If it `appends`, a
    /// store at the length is common enough for code of its own.
    CheckedSetElement {
        elements: Elements,
        appends: bool,
    },
    /// `(view, value)`: the view is of an array that is not stone.
    Push(Elements),
    /// `(view, value, flag)`: `Push` if the flag is true. The view is of an array either way.
    PushIf(Elements),
    /// `(array)`: the array is not stone.
    Pop(Elements),
    /// `(text)`.
    TextLength,
    /// `(text or array)`: its length.
    Size,
    /// `(container, index)`: `Get` for what is no array, and no record unless the index is no text. It gives a
    /// character or null.
    Character(Kinds),
    /// `(container, key)`: `get`, where a text, a record or a function has to be among these kinds for the key to
    /// find anything in it, or to panic.
    Get(Kinds),
    /// `(left, right)`: two texts as one.
    Concatenate,

    /// `(arguments...)`.
    Routine(Routine),
    /// `(values...)`: puts them on the stack, and calls the helper with their address, their count and this word.
    Spread(Helper, u8),
    /// `(arguments...)`.
    Call {
        callee: Callee,
        collects: bool,
    },
    /// `(arguments...)`: calls C. Each argument is a value that suits its type. Only a release build holds those of the
    /// floating types, and such a result, as floats.
    CallC {
        callee: SymbolRef,
        signature: pit_abi::c::Signature,
    },
    /// `(address, number)`: leaves a number outside the heap for C, and gives null. The number is held as `CallC`'s are.
    StoreC(pit_abi::c::Type),
    /// `(address)`: the number that C has left there.
    LoadC(pit_abi::c::Type),
    /// `(value, type, complaint)`: what the native `c_check_handle` does. It calls that only to refuse.
    CheckHandle,
    /// `(value, false, complaint)`: what the native `c_blob_size` does. It calls that only to refuse.
    BlobSize,
    /// `(arguments...)`: its block's exit is `Unreachable`.
    TailCall(Callee),
    /// `(arguments...)`: a call that gives `DISRUPTED` if it does not return.
    Attempt {
        code: SymbolRef,
        collects: bool,
    },
}

impl Op {
    /// The index of a word that is not stored. In a record that is also an environment, it gives the same object under
    /// the other's tag. A `Load`, a `Store` or a `HasShape` does the same under either.
    pub const ITSELF: u32 = pit_facts::Slot::ITSELF.index;

    /// Whether it calls Pit code and comes back.
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call { .. } | Self::Attempt { .. })
    }

    /// Whether it is for passes alone, and comes to no code.
    pub fn is_free(self) -> bool {
        matches!(self, Self::Reached | Self::Narrow)
    }

    /// The routine behind a guess.
    pub fn fallback(self) -> Option<Routine> {
        if let Self::Fallback(routine) | Self::NumericFallback(routine) = self { Some(routine) } else { None }
    }

    /// The routine that it does nothing but call with its arguments.
    pub fn routine(self) -> Option<Routine> {
        match self {
            Self::Routine(routine) => Some(routine),
            Self::Get(containers) => Some(Routine::getter(containers)),
            Self::Concatenate => Some(Routine::Native(Native::Add)),
            _ => None,
        }
    }

    /// For a check of floats, its native, and which of its first two arguments may fail it.
    pub fn float_check(self) -> Option<(Native, [bool; 2])> {
        let (Self::Finite { native, needed } | Self::AssumeFinite { native, needed }) = self else { return None };
        Some((native, needed))
    }

    /// Takes out of a check of floats the arguments that cannot fail it.
    pub(crate) fn keep_needed(&mut self, may_fail: [bool; 2]) {
        if let Self::Finite { needed, .. } | Self::AssumeFinite { needed, .. } = self {
            *needed = [0, 1].map(|index| needed[index] && may_fail[index]);
        }
    }

    pub(crate) fn symbol_mut(&mut self) -> Option<&mut SymbolRef> {
        match self {
            Self::Address(symbol, _)
            | Self::Replay { steps: symbol, .. }
            | Self::New { shape: symbol, .. }
            | Self::HasShape(symbol)
            | Self::HasExpectedShape(symbol)
            | Self::ExpectedLookup { shape: symbol, .. }
            | Self::IsStatic(symbol)
            | Self::Call { callee: Callee::Direct(symbol), .. }
            | Self::CallC { callee: symbol, .. }
            | Self::TailCall(Callee::Direct(symbol))
            | Self::Attempt { code: symbol, .. } => Some(symbol),
            _ => None,
        }
    }
}
