//! Panics as data, and the wording of their messages.

use pit_abi::tables::MEMBER_MARK;
use pit_abi::{Kinds, Value};

use crate::output::{self, Stream};
use crate::text::{self, Builder, Chars};

const FROZEN: &str = "cannot modify frozen object";

/// A panic that has not been reported yet. One that holds a value must be reported before the next collection.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fault {
    Message(&'static str),
    /// A message that is a text value.
    Text(Value),
    /// `NAME: invalid argument`.
    InvalidArgument(&'static str),
    CannotCall(Value),
    /// An operator was given these values on its left and right.
    Operands(Operator, Value, Value),
    /// A value cannot play its part.
    Unfit(Unfit, Value),
    OutOfRange {
        index: Value,
        length: usize,
    },
    CannotSet {
        target: Value,
        key: Value,
    },
    /// A built-in handler has cleaned up, and the disruption that it caught goes on. It has no message.
    Resumed,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unfit {
    Operand,
    Key,
    KeyOfFrozen,
    KeyOfFunction,
    TargetOfPush,
    TargetOfPop,
}

impl Unfit {
    /// The message, and what a note calls the value.
    fn wording(self) -> [&'static str; 2] {
        match self {
            Self::Operand => ["operands must be numbers", "operand"],
            Self::Key => ["invalid property key", "key"],
            Self::KeyOfFrozen => [FROZEN, "key"],
            Self::KeyOfFunction => ["cannot read property of a function", "key"],
            Self::TargetOfPush => ["cannot push to this value", "target"],
            Self::TargetOfPop => ["cannot pop from this value", "target"],
        }
    }
}

/// The operators whose messages describe their operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operator {
    Add,
    Join,
    JoinSpaced,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Operator {
    /// The symbol, the verb, and the word between the operands.
    fn wording(self) -> [&'static str; 3] {
        match self {
            Self::Add => ["+", "add", "to"],
            Self::Join => ["&", "join", "with"],
            Self::JoinSpaced => ["&&&", "join", "with"],
            Self::Less => ["<", "compare", "with"],
            Self::LessEqual => ["<=", "compare", "with"],
            Self::Greater => [">", "compare", "with"],
            Self::GreaterEqual => [">=", "compare", "with"],
        }
    }
}

impl Fault {
    pub const FROZEN: Self = Self::Message(FROZEN);
    pub const STACK_OVERFLOW: Self = Self::Message("stack overflow");
    pub const NO_MODULE_RESULT: Self = Self::Message("module must return a value");

    /// Writes the `panic:` line. The names are those of the left and right operands, or empty where one has none.
    #[cold]
    pub fn report(self, names: [&str; 2]) {
        // A built-in function that has been inlined panics with the names of the call that reached it.
        let member = names[0].strip_prefix(MEMBER_MARK);
        let names = if member.is_some() { [""; 2] } else { names };
        let mut line = Builder::new();
        push_all(&mut line, &["panic: "]);
        match self {
            Self::Message(message) => push_all(&mut line, &[message]),
            Self::Text(message) => line.push_slowly(text::of(&message).unwrap_or(Chars::EMPTY)),
            Self::InvalidArgument(name) => push_all(&mut line, &[name, ": invalid argument"]),
            Self::CannotCall(callee) => {
                push_all(&mut line, &["cannot call "]);
                push_operand(&mut line, "", callee);
                member.inspect(|member| push_all(&mut line, &[" (the member '", member, "')"]));
            }
            Self::Unfit(unfit, _) => push_all(&mut line, &[unfit.wording()[0]]),
            Self::OutOfRange { .. } => push_all(&mut line, &["array index out of range"]),
            Self::CannotSet { .. } => push_all(&mut line, &["cannot set property on this value"]),
            Self::Resumed => return,
            Self::Operands(operator, left, right) => {
                let [symbol, verb, between] = operator.wording();
                push_all(&mut line, &["cannot apply '", symbol, "': tried to ", verb, " "]);
                push_operand(&mut line, names[0], left);
                push_all(&mut line, &[" ", between, " "]);
                push_operand(&mut line, names[1], right);
            }
        }
        push_all(&mut line, &["\n"]);
        output::write_chars(Stream::Error, line.chars());
    }

    /// The values that caused the panic and that its message does not show, each with what to call it.
    pub(crate) fn culprits(self) -> [Option<(&'static str, Value)>; 2] {
        match self {
            Self::CannotCall(callee) => [Some(("callee", callee)), None],
            // Beside a null, a number cannot be at fault, and generated code does not keep it.
            Self::Operands(_, left, right) if left.kind().or(right.kind()).within(Kinds::NUMBER.or(Kinds::NULL)) => {
                [None; 2]
            }
            Self::Operands(_, left, right) => [Some(("left operand", left)), Some(("right operand", right))],
            Self::Unfit(unfit, value) => [Some((unfit.wording()[1], value)), None],
            Self::OutOfRange { index, length } => [Some(("index", index)), Some(("length", Value(length as u64)))],
            Self::CannotSet { target, key } => [Some(("target", target)), Some(("key", key))],
            Self::Message(_) | Self::Text(_) | Self::InvalidArgument(_) | Self::Resumed => [None; 2],
        }
    }
}

#[inline(never)]
fn push_operand(line: &mut Builder, name: &str, operand: Value) {
    let kind = operand.kind();
    if name.is_empty() {
        push_all(line, &[kind.type_name()])
    } else {
        push_all(line, &[name, " (", kind.type_name(), ")"])
    }
}

#[inline(never)]
pub(crate) fn push_all(line: &mut Builder, pieces: &[&str]) {
    pieces.iter().for_each(|piece| line.push_str(piece));
}
