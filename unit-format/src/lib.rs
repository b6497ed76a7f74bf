//! The unit: one source file, compiled knowing nothing of any other, in a form that is read in place.
//!
//! Its code is mcode, an SSA form whose operations keep their whole dynamic meaning. [`Opcode`] describes each once.

pub mod builder;
mod file;
mod flow;
mod library;
mod listing;
pub mod moves;
mod opcode;
mod operator;
mod owned;
mod program;
mod records;
mod strings;
#[cfg(test)]
mod tests;
mod validate;
mod view;

pub use file::{FORMAT_VERSION, MAGIC, OpenError};
pub use library::{Library, Linkage};
pub use opcode::{Arity, Immediate, Opcode};
pub use operator::{Evaluator, Operator};
pub use owned::OwnedUnit;
pub use program::{Module, Program};
pub use records::{
    Block, Constant, ConstantRecord, FunctionRecord, ImportRecord, LIST_LIMIT, Op, Operand, OperandNames,
    PARAMETER_LIMIT, Position,
};
pub use strings::Strings;
pub use view::{Function, Import, Source, Unit};
