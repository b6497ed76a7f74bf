//! The runtime functions that only generated code calls, because some of their arguments are not values.

use crate::natives::Effects;

/// Each takes the actor first, and gives one word.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Helper {
    /// `(bytes)`: the address of young memory, when the nursery has no room.
    Allocate,
    /// `(object, index)`: notes that a watched object now holds a reference.
    Barrier,
    /// `(left, right)`: the native `add` for operands that are not both texts, which never collects.
    AddNumbers,
    /// `(container, key, hash)`: a record's field under a text, and null for anything else.
    Lookup,
    /// `(parts, count)`: the display forms of the values at an address, as one text.
    Template,
    /// The same for parts that are all texts.
    TemplateOfTexts,
    /// `(values, count, elements)`: a new array of the values at an address.
    NewArray,
    /// `(capacity, elements)`: a new empty array.
    Reserve,
    /// `(count, elements, value)`: a new array with that many of a value, which is not in the heap.
    Repeat,
    /// `(four arguments, extent)`: a variadic function's array. See [`ENTRY_ARGUMENTS`].
    Arguments,
    /// `(steps, inputs)`: redoes a chain of [`Step`]s over doubles, and panics at the first check that fails.
    Replay,
    /// `(value, kinds and flags, low, high, has a known site)`: stops the process unless the value fits the fact.
    CheckFact,
    Overflow,
    Disrupt,
    /// `(index)`: adds one to a counter of [training](crate::training).
    CountRun,
    /// `(index, value)`: counts a number by its form.
    CountNumber,
    /// `(index, value)`: counts a record or a function by its shape.
    CountShape,
    /// `(index, container)`: counts an array by its length, or a record by its number of keys.
    CountSize,
    /// `(record, count)`: the same record, perhaps with room for so many keys.
    MakeRoom,
}

/// Any function can be called with its closure, this many arguments padded with null, and their *extent*: their count
/// or, if there are more, an array of them all. A caller may leave out what it knows that no callee reads.
pub const ENTRY_ARGUMENTS: usize = 4;

/// With the kinds for [`Helper::CheckFact`]: a number must be whole, and held as an integer if it can be.
pub const WHOLE_FLAG: u64 = 1 << 16;
/// Likewise: a text must be short or static.
pub const UNIQUE_FLAG: u64 = 1 << 17;

impl Helper {
    pub const ALL: [Self; 19] = [
        Self::Allocate,
        Self::Barrier,
        Self::AddNumbers,
        Self::Lookup,
        Self::Template,
        Self::TemplateOfTexts,
        Self::NewArray,
        Self::Reserve,
        Self::Repeat,
        Self::Arguments,
        Self::Replay,
        Self::CheckFact,
        Self::Overflow,
        Self::Disrupt,
        Self::CountRun,
        Self::CountNumber,
        Self::CountShape,
        Self::CountSize,
        Self::MakeRoom,
    ];

    /// An image links it as `pit_` and this.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Allocate => "allocate",
            Self::Barrier => "barrier",
            Self::AddNumbers => "add_numbers",
            Self::Lookup => "lookup",
            Self::Template => "template",
            Self::TemplateOfTexts => "template_of_texts",
            Self::NewArray => "new_array",
            Self::Reserve => "reserve",
            Self::Repeat => "repeated_array",
            Self::Arguments => "gather_arguments",
            Self::Replay => "replay",
            Self::CheckFact => "check_fact",
            Self::Overflow => "overflow",
            Self::Disrupt => "disrupt",
            Self::CountRun => "count_run",
            Self::CountNumber => "count_number",
            Self::CountShape => "count_shape",
            Self::CountSize => "count_size",
            Self::MakeRoom => "make_room",
        }
    }

    pub const fn arity(self) -> usize {
        match self {
            Self::Overflow | Self::Disrupt => 0,
            Self::Allocate | Self::CountRun => 1,
            Self::Barrier
            | Self::AddNumbers
            | Self::Template
            | Self::TemplateOfTexts
            | Self::Reserve
            | Self::Replay
            | Self::CountNumber
            | Self::CountShape
            | Self::CountSize
            | Self::MakeRoom => 2,
            Self::Lookup | Self::NewArray | Self::Repeat => 3,
            Self::Arguments | Self::CheckFact => 5,
        }
    }

    pub const fn effects(self) -> Effects {
        match self {
            Self::Allocate
            | Self::Template
            | Self::TemplateOfTexts
            | Self::NewArray
            | Self::Reserve
            | Self::Repeat
            | Self::MakeRoom
            | Self::Arguments => Effects::ALLOCATES,
            Self::AddNumbers | Self::Replay | Self::CheckFact | Self::Overflow | Self::Disrupt => Effects::PANICS,
            Self::Barrier | Self::CountRun | Self::CountNumber | Self::CountShape | Self::CountSize => {
                Effects::OBSERVES
            }
            Self::Lookup => Effects::NONE,
        }
    }
}

/// One step of a replay. Each gives a double, and its operands are the indexes of earlier steps.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(C)]
pub struct Step {
    pub action: Action,
    pub operands: [u8; 2],
    /// For a check, the number of the native to call with the operands if either is not finite.
    pub native: u8,
}

/// The most steps in a replay.
pub const STEP_LIMIT: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(u8)]
pub enum Action {
    /// Takes the next input.
    Input,
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Abs,
    Sqrt,
    /// The call has one site for each check, in order.
    Check,
    End,
}
