//! Panics as data, and the wording of their messages and of traces.

use pit_abi::{Kinds, Value};

use crate::output::{self, Stream};
use crate::text::Builder;

/// A panic that has not been reported yet. One that holds a value must be reported before the next collection.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fault {
    Message(&'static str),
    /// A message that is a text value.
    Text(Value),
    /// `NAME: invalid argument`.
    InvalidArgument(&'static str),
    /// `NAME: failed: SUBJECT`, where the subject is a path or a descriptor.
    Failed(&'static str, Value),
    CannotCall(Kinds),
    /// An operator was given these kinds on its left and right.
    Operands(Operator, Kinds, Kinds),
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
    pub const NOT_NUMBERS: Self = Self::Message("operands must be numbers");
    pub const FROZEN: Self = Self::Message("cannot modify frozen object");
    pub const INVALID_KEY: Self = Self::Message("invalid property key");
    pub const CANNOT_SET: Self = Self::Message("cannot set property on this value");
    pub const READ_OF_FUNCTION: Self = Self::Message("cannot read property of a function");
    pub const OUT_OF_RANGE: Self = Self::Message("array index out of range");
    pub const CANNOT_PUSH: Self = Self::Message("cannot push to this value");
    pub const CANNOT_POP: Self = Self::Message("cannot pop from this value");
    pub const STACK_OVERFLOW: Self = Self::Message("stack overflow");
    pub const NO_MODULE_RESULT: Self = Self::Message("module must return a value");

    /// Writes the `panic:` line. The names are those of the left and right operands, or empty where one has none.
    #[cold]
    pub fn report(self, names: [&str; 2]) {
        let mut line = Builder::new();
        push_all(&mut line, &["panic: "]);
        match self {
            Self::Message(message) => push_all(&mut line, &[message]),
            Self::Text(message) => line.push_display(message),
            Self::InvalidArgument(name) => push_all(&mut line, &[name, ": invalid argument"]),
            Self::Failed(name, subject) => {
                push_all(&mut line, &[name, ": failed: "]);
                line.push_display(subject);
            }
            Self::CannotCall(callee) => push_all(&mut line, &["cannot call ", callee.type_name()]),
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
}

fn push_operand(line: &mut Builder, name: &str, kind: Kinds) {
    if name.is_empty() {
        push_all(line, &[kind.type_name()])
    } else {
        push_all(line, &[name, " (", kind.type_name(), ")"])
    }
}

#[inline(never)]
fn push_all(line: &mut Builder, pieces: &[&str]) {
    pieces.iter().for_each(|piece| line.push_str(piece));
}

/// A call that was running when a disruption began.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub name: &'a str,
    pub path: &'a str,
    pub line: u32,
    pub column: u32,
}

/// The most frames that a trace shows.
pub const TRACE_LIMIT: usize = 50;

/// Reports a disruption that nothing handled, given its frames from the innermost out.
#[cold]
pub fn trace<'a>(frames: impl IntoIterator<Item = Frame<'a>>) {
    let mut lines = Builder::new();
    push_all(&mut lines, &["error: unhandled disruption\n"]);
    for frame in frames.into_iter().take(TRACE_LIMIT) {
        push_all(&mut lines, &["  at ", frame.name, " (", frame.path]);
        for number in [frame.line, frame.column] {
            push_all(&mut lines, &[":"]);
            lines.push_display(Value::integer(number.into()));
        }
        push_all(&mut lines, &[")\n"]);
    }
    output::write_chars(Stream::Error, lines.chars());
}
