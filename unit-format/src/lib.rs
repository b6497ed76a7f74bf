//! The unit: one source file, compiled knowing nothing of any other, in a form that is read in place.
//!
//! Its code is mcode, an SSA form whose operations keep their whole dynamic meaning. [`Opcode`] describes each once.

mod opcode;
mod program;
mod records;
mod view;

pub use opcode::{Arity, Immediate, Opcode};
pub use program::{Module, Program};
pub use records::{Block, Constant, ConstantRecord, FunctionRecord, ImportRecord, Op, Operand, OperandNames, Position};
pub use view::{Function, Import, Source, Unit};
