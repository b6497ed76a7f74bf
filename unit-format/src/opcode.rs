//! The opcode table. Every walker takes an operation's operands and effects from here.

use pit_abi::Kinds;
use pit_abi::natives::Effects;

/// How many operands an operation takes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arity {
    Exactly(u8),
    AtLeast(u8),
}

/// What an operation's immediate means.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Immediate {
    /// It is zero.
    Unused,
    /// An index among the function's parameters.
    Parameter,
    /// An index among the function's captures.
    Capture,
    /// An index among the unit's module variables.
    Variable,
    /// An index among the unit's functions.
    Function,
    /// An index among the unit's imports.
    Import,
    /// The index of a text constant that names a function of the prelude.
    Builtin,
    /// The index of a text constant that names a variable.
    Name,
    /// The bits of a set of kinds.
    Kinds,
    /// The number of a native.
    Native,
}

/// What running unknown Pit code can do.
const CALLS: Effects =
    Effects::PANICS.or(Effects::ALLOCATES).or(Effects::OBSERVES).or(Effects::KEEPS).or(Effects::WRITES);
const PANICS: Effects = Effects::PANICS;
const ALLOCATES: Effects = Effects::ALLOCATES;
const OBSERVES: Effects = Effects::OBSERVES;
const WRITES: Effects = Effects::WRITES;

macro_rules! opcodes {
    ($($(#[$doc:meta])* $variant:ident $name:literal $arity:expr, $immediate:ident, [$($effect:ident),*];)*) => {
        /// What an operation does. Units store these numbers, so a new opcode goes at the end.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u8)]
        pub enum Opcode { $($(#[$doc])* $variant),* }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub const fn arity(self) -> Arity {
                use Arity::*;
                match self { $(Self::$variant => $arity),* }
            }

            pub const fn immediate(self) -> Immediate {
                match self { $(Self::$variant => Immediate::$immediate),* }
            }

            /// The most that the operation can do, whatever its operands.
            pub const fn effects(self) -> Effects {
                match self { $(Self::$variant => Effects::NONE$(.or($effect))*),* }
            }
        }
    };
}

opcodes! {
    /// Goes to the block's one successor, giving an operand to each of its phis.
    Jump "jump" AtLeast(0), Unused, [];
    /// Goes to the first successor if the operand is truthy, else to the second. Neither has another predecessor.
    Branch "branch" Exactly(1), Unused, [];
    Return "return" Exactly(1), Unused, [];
    /// `go`: a call that replaces the running one. The callee comes first.
    TailCall "tail_call" AtLeast(1), Unused, [CALLS];
    Disrupt "disrupt" Exactly(0), Unused, [PANICS];

    /// An argument. The entry block opens with one for each parameter, in order.
    Parameter "parameter" Exactly(0), Parameter, [];
    /// A value that each jump to this block supplies. Phis open their block.
    Phi "phi" Exactly(0), Unused, [];
    /// What the running closure was made with: a value that never changes, or a cell.
    Capture "capture" Exactly(0), Capture, [];
    /// The running closure.
    Current "current" Exactly(0), Unused, [];
    /// A function of the prelude, which is the same object every time.
    Builtin "builtin" Exactly(0), Builtin, [];
    /// A module's stone result. Its body runs first if this actor has not yet run it.
    Import "import" Exactly(0), Import, [CALLS];
    /// The body of the program that a `$start` names, as a function of no parameters.
    Program "program" Exactly(0), Import, [];
    /// A regex, from a constant body and constant flags.
    Regex "regex" Exactly(2), Unused, [ALLOCATES];

    /// Reads a top-level variable that functions use. See [`Op::EARLY`](crate::Op::EARLY).
    GetVariable "get_variable" Exactly(0), Variable, [];
    SetVariable "set_variable" Exactly(1), Variable, [WRITES];
    /// A box for a variable that closures or a handler share. It holds null. Cells pass only through `closure`,
    /// `capture`, `attempt` and `parameter`, never through a phi.
    NewCell "new_cell" Exactly(0), Unused, [ALLOCATES];
    /// See [`Op::EARLY`](crate::Op::EARLY).
    GetCell "get_cell" Exactly(1), Unused, [];
    SetCell "set_cell" Exactly(2), Unused, [WRITES];
    /// A new function, whose captures are the operands. Only one operation makes each function.
    Closure "closure" AtLeast(0), Function, [ALLOCATES];
    /// A new array of the operands. If there are more than 64, all are constants.
    NewArray "new_array" AtLeast(0), Unused, [ALLOCATES];
    /// A new record, from up to 64 pairs of a key and a value. The keys are distinct text constants in sorted order.
    NewRecord "new_record" AtLeast(0), Unused, [ALLOCATES];

    Add "add" Exactly(2), Unused, [PANICS, ALLOCATES];
    Subtract "subtract" Exactly(2), Unused, [PANICS];
    Multiply "multiply" Exactly(2), Unused, [PANICS];
    Divide "divide" Exactly(2), Unused, [PANICS];
    FloorDivide "floor_divide" Exactly(2), Unused, [];
    Modulo "modulo" Exactly(2), Unused, [PANICS];
    Power "power" Exactly(2), Unused, [PANICS];
    Negate "negate" Exactly(1), Unused, [PANICS];
    Plus "plus" Exactly(1), Unused, [PANICS];
    /// The intrinsic `floor` with one argument.
    Floor "floor" Exactly(1), Unused, [];
    Abs "abs" Exactly(1), Unused, [];
    /// The intrinsic `min` with two arguments, which may be an array and null.
    Min "min" Exactly(2), Unused, [];
    Max "max" Exactly(2), Unused, [];
    Join "join" Exactly(2), Unused, [PANICS, ALLOCATES];
    JoinSpaced "join_spaced" Exactly(2), Unused, [PANICS, ALLOCATES];
    /// The display form, which a template takes at once if a later part could change the value.
    Display "display" Exactly(1), Unused, [ALLOCATES];
    /// The display forms of up to 64 operands, as one text.
    Template "template" AtLeast(1), Unused, [ALLOCATES];

    /// `==`. There is no opcode for `!=`: it is this with a `not`, or with a branch's successors swapped.
    Equal "equal" Exactly(2), Unused, [];
    Less "less" Exactly(2), Unused, [PANICS];
    LessEqual "less_equal" Exactly(2), Unused, [PANICS];
    Greater "greater" Exactly(2), Unused, [PANICS];
    GreaterEqual "greater_equal" Exactly(2), Unused, [PANICS];
    Not "not" Exactly(1), Unused, [];
    /// Whether the operand is of one of the kinds. A comparison with a literal null or logical is this too.
    Is "is" Exactly(1), Kinds, [];
    /// `key in container`.
    In "in" Exactly(2), Unused, [];

    /// The intrinsic `length`. It has an [overload](Opcode::overload).
    Length "length" Exactly(1), Unused, [CALLS];
    /// `container[key]`, and `container.key` with a constant key.
    Get "get" Exactly(2), Unused, [PANICS, ALLOCATES];
    /// What `receiver.key(...)` calls: `get` with a constant text key, and an [overload](Opcode::overload).
    Method "method" Exactly(2), Unused, [CALLS];
    /// `container[key] = value`. Its own result is not used.
    Set "set" Exactly(3), Unused, [PANICS, ALLOCATES, WRITES];
    /// Its own result is not used.
    Delete "delete" Exactly(2), Unused, [PANICS, WRITES];
    /// Its own result is not used.
    Push "push" Exactly(2), Unused, [PANICS, ALLOCATES, WRITES];
    Pop "pop" Exactly(1), Unused, [PANICS, WRITES];

    /// The callee, then the arguments.
    Call "call" AtLeast(1), Unused, [CALLS];
    /// Runs the guarded part of a function that has a handler, with the running closure as its own, and one operand for
    /// each of its parameters. Gives its result, or a value of the kind `DISRUPTED` for `is` to test. This is mcode's
    /// only exception edge.
    Attempt "attempt" AtLeast(0), Function, [CALLS];

    /// Calls a function with as many of the one or two arguments as its `length`. For built-in units only.
    Callback "callback" AtLeast(2), Unused, [CALLS];
    /// Calls a function with the elements of an array. For built-in units only.
    Apply "apply" Exactly(2), Unused, [CALLS];
    /// A new empty array with room for a valid length. For built-in units only.
    Reserve "reserve" Exactly(1), Unused, [ALLOCATES];
    /// `get` from an array, at a whole index that was once below its length. For built-in units only.
    Element "element" Exactly(2), Unused, [];
    /// A new empty record whose prototype is the operand, a record or null. For built-in units only.
    Inherit "inherit" Exactly(1), Unused, [ALLOCATES];
    /// Calls the runtime, with one operand for each of the native's parameters. For built-in units only.
    Native "native" AtLeast(0), Native, [CALLS];

    /// For a debugger alone: the variable of this name now has the operand as its value, or as its cell. See
    /// [`Op::PARAMETER`](crate::Op::PARAMETER).
    Watch "watch" Exactly(1), Name, [WRITES];

    /// Calls C. Two text constants give the function's name and its [signature](pit_abi::c::Signature), and the
    /// arguments follow, each already checked against its type. For built-in units only.
    CallC "call_c" AtLeast(2), Unused, [OBSERVES];
    /// The address of the C function that a text constant names, as an integer. For built-in units only.
    AddressC "address_c" Exactly(1), Unused, [];
}

impl Opcode {
    pub const fn is_terminator(self) -> bool {
        matches!(self, Self::Jump | Self::Branch | Self::Return | Self::TailCall | Self::Disrupt)
    }

    /// Whether another operation may use this one as an operand.
    pub const fn has_result(self) -> bool {
        !self.is_terminator() && !self.is_statement()
    }

    /// Whether it runs only for its effect, and has no result worth the name.
    pub const fn is_statement(self) -> bool {
        matches!(self, Self::SetVariable | Self::SetCell | Self::Set | Self::Delete | Self::Push | Self::Watch)
    }

    /// Whether the operation trusts its operands, so that only the prelude and the core modules may hold it.
    pub const fn is_privileged(self) -> bool {
        matches!(self, Self::Callback | Self::Apply | Self::Reserve | Self::Element | Self::Inherit | Self::Native)
            || matches!(self, Self::CallC | Self::AddressC)
    }

    /// When the first operand is of these kinds, the operation is a call of this prelude function with its operands.
    ///
    /// The rare meanings that run Pit code are written in Pit, so the runtime never calls back into a program.
    pub const fn overload(self) -> Option<(Kinds, &'static str)> {
        match self {
            Self::Length => Some((Kinds::RECORD, "_record_length")),
            Self::Method => Some((Kinds::FUNCTION, "_bind_proxy")),
            _ => None,
        }
    }
}
