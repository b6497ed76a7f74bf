//! The runtime functions that take and give values, with what the linker may assume of each.
//!
//! The optimizer believes this table, so a wrong row is a miscompile. Unless a row says otherwise, a native only reads
//! its arguments, and gives nothing that it found inside them but texts and other values without parts.

use crate::Kinds;

/// What a native can give.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Gives {
    /// A value of these kinds, which include no array, record or function. With no kinds, it never returns.
    Plain(Kinds),
    /// A whole number within these bounds, made by `Value::integer` or `Value::number`; or a plain value.
    Whole(f64, f64, Kinds),
    /// A number that is seldom whole, or a plain value.
    Fraction(Kinds),
    /// A new mutable array of plain values of the first kinds; or a plain value of the second.
    Array(Kinds, Kinds),
    /// Anything that the runtime made, or that a native with [`Effects::KEEPS`] was given.
    Unknown,
    /// The analysis has a rule of its own for this native, or only the engines call it.
    Special,
}

/// What a native can do besides giving a result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Effects(pub u8);

impl Effects {
    pub const NONE: Self = Self(0);
    pub const PANICS: Self = Self(1);
    /// It allocates in the actor's heap, so objects may move before it returns.
    pub const ALLOCATES: Self = Self(2);
    /// It reads or changes something besides arrays and records: a blob, a file, the clock, another actor.
    pub const OBSERVES: Self = Self(4);
    /// It holds on to an argument, to call it or hand it back later.
    pub const KEEPS: Self = Self(8);
    /// It changes an array or a record. Only natives that give [`Gives::Special`] may.
    pub const WRITES: Self = Self(16);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// Expands `$callback! { Variant module::name(parameters) -> gives, [effects]; ... }` with every native.
///
/// The runtime has each as `natives::module::name(&mut Actor, Value...) -> Result<Value, Fault>`, an image links it as
/// `pit_name`, and the prelude and core modules call it as `__name(...)`. A native takes at most five values.
#[macro_export]
macro_rules! for_each_native {
    ($callback:ident) => {
        $callback! {
            // The whole meaning of each opcode, for the interpreter and for the slow paths of generated code.
            Add operators::add(left, right) -> Special, [PANICS, ALLOCATES];
            Subtract operators::subtract(left, right) -> Special, [PANICS];
            Multiply operators::multiply(left, right) -> Special, [PANICS];
            Divide operators::divide(left, right) -> Special, [PANICS];
            FloorDivide operators::floor_divide(left, right) -> Special, [];
            Modulo operators::modulo(left, right) -> Special, [PANICS];
            Power operators::power(left, right) -> Special, [PANICS];
            Negate operators::negate(operand) -> Special, [PANICS];
            Plus operators::plus(operand) -> Special, [PANICS];
            Floor operators::floor(operand) -> Special, [];
            Abs operators::abs(operand) -> Special, [];
            Min operators::min(left, right) -> Special, [];
            Max operators::max(left, right) -> Special, [];
            Join operators::join(left, right) -> Special, [PANICS, ALLOCATES];
            JoinSpaced operators::join_spaced(left, right) -> Special, [PANICS, ALLOCATES];
            Equal operators::equal(left, right) -> Special, [];
            Less operators::less(left, right) -> Special, [PANICS];
            LessEqual operators::less_equal(left, right) -> Special, [PANICS];
            Greater operators::greater(left, right) -> Special, [PANICS];
            GreaterEqual operators::greater_equal(left, right) -> Special, [PANICS];
            Display operators::display(value) -> Plain(TEXT), [ALLOCATES];
            In access::has(key, container) -> Special, [];
            Get access::get(container, key) -> Special, [PANICS, ALLOCATES];
            // `get` for a container that is no text, or a key that is no number.
            Field access::field(container, key) -> Special, [PANICS];
            Set access::set(container, key, value) -> Special, [PANICS, ALLOCATES, WRITES];
            Delete access::delete(container, key) -> Special, [PANICS, WRITES];
            Push access::push(array, value) -> Special, [PANICS, ALLOCATES, WRITES];
            Pop access::pop(array) -> Special, [PANICS, WRITES];
            // `length` of anything but a record.
            Length access::length(value) -> Special, [OBSERVES];
            // Panics with `cannot call TYPE`.
            CannotCall access::cannot_call(callee) -> Special, [PANICS];
            // Panics if a module's result is null, and otherwise stones it and gives it.
            FinishModule access::finish_module(result) -> Special, [PANICS, WRITES];
            Regex patterns::regex(body, flags) -> Plain(REGEX), [ALLOCATES];

            // How the prelude fills the arrays and records that it makes. Every `target` is mutable.
            // Appends `count` copies of `value`.
            Fill containers::fill(target, count, value) -> Special, [ALLOCATES, WRITES];
            // Appends a valid range of the array `source`.
            Extend containers::extend(target, source, from, to) -> Special, [ALLOCATES, WRITES];
            // Stores every own field of the record `source`.
            CopyFields containers::copy_fields(target, source) -> Special, [ALLOCATES, WRITES];
            // A record's own field under a text key, or null.
            OwnField containers::own_field(record, key) -> Special, [];
            // The prototype of a record; null if it has none or is no record.
            Prototype containers::prototype(value) -> Special, [];
            // Freezes the value deeply, and gives it.
            Stone containers::stone(value) -> Special, [WRITES];
            IsStone containers::is_stone(value) -> Plain(LOGICAL), [];
            // A record's own keys, sorted.
            Keys containers::keys(record) -> Array(TEXT, NONE), [ALLOCATES];
            // Whether the value is a function of exactly two parameters that is not built in.
            IsProxy containers::is_proxy(value) -> Plain(LOGICAL), [];
            // Panics with the given text.
            Panic containers::panic(message) -> Plain(NONE), [PANICS];

            // Output and actors.
            // Each writes the elements of an array as one line.
            Print printing::print(values) -> Plain(NULL), [OBSERVES];
            LogError printing::log_error(values) -> Plain(NULL), [OBSERVES];
            LogPanic printing::log_panic(values) -> Plain(NULL), [OBSERVES];
            // Always the same stone array. In a program that cannot reach `start`, it holds only texts.
            Arguments actors::arguments() -> Unknown, [];
            OwnAddress actors::own_address() -> Plain(ACTOR), [ALLOCATES];
            Overling actors::overling() -> Plain(ACTOR.or(NULL)), [ALLOCATES];
            // A function that these keep is called with at most two values that the runtime made. A message and a
            // program's arguments are only copied.
            Receiver actors::receiver(function) -> Plain(NULL), [PANICS, OBSERVES, KEEPS];
            Send actors::send(to, message, callback) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES, KEEPS];
            Start actors::start(callback, program, arguments) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES, KEEPS];
            Clock actors::clock(function) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES, KEEPS];
            Unneeded actors::unneeded(function, seconds) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES, KEEPS];
            Delay actors::delay(function, seconds) -> Plain(NUMBER), [PANICS, ALLOCATES, OBSERVES, KEEPS];
            CancelDelay actors::cancel_delay(timer) -> Plain(NULL), [OBSERVES];
            StopSelf actors::stop_self() -> Plain(NULL), [OBSERVES];
            Stop actors::stop(other) -> Plain(NULL), [PANICS, OBSERVES];
            Couple actors::couple(other) -> Plain(NULL), [PANICS, OBSERVES];

            // Intrinsics and core modules.
        }
    };
}

macro_rules! declare {
    ($($variant:ident $module:ident::$name:ident($($parameter:ident),*) -> $gives:expr, [$($effect:ident),*];)*) => {
        /// A runtime function. Its number changes between versions, so only the units built into `pit` hold one.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u16)]
        pub enum Native { $($variant),* }

        impl Native {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($name)),* }
            }

            pub const fn arity(self) -> usize {
                match self { $(Self::$variant => <[&str]>::len(&[$(stringify!($parameter)),*])),* }
            }

            pub const fn gives(self) -> Gives {
                use self::{Gives::*, rows::*};
                match self { $(Self::$variant => $gives),* }
            }

            pub const fn effects(self) -> Effects {
                match self { $(Self::$variant => Effects::NONE$(.or(Effects::$effect))*),* }
            }
        }
    };
}

for_each_native!(declare);

impl Native {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|native| native.name() == name)
    }
}

/// Short names for the rows of the table.
pub mod rows {
    use super::Kinds;

    pub const NONE: Kinds = Kinds::NONE;
    pub const NULL: Kinds = Kinds::NULL;
    pub const LOGICAL: Kinds = Kinds::LOGICAL;
    pub const NUMBER: Kinds = Kinds::NUMBER;
    pub const TEXT: Kinds = Kinds::TEXT;
    pub const BLOB: Kinds = Kinds::BLOB;
    pub const REGEX: Kinds = Kinds::REGEX;
    pub const ACTOR: Kinds = Kinds::ACTOR;
    /// The greatest length of an array or a text. Growing past it is running out of memory.
    pub const LONGEST: f64 = i32::MAX as f64;
}
