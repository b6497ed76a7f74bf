//! The little-endian, pointer-free rows of a unit's sections.

use bytemuck::{Pod, Zeroable};

use crate::Opcode;

/// The most parameters that a function of the language has.
pub const PARAMETER_LIMIT: usize = 4;
/// The most pairs of a `new_record`, parts of a `template`, and elements of a `new_array` that is not all constants.
pub const LIST_LIMIT: usize = 64;

/// An operation. Its index within its function is its pc, and also names its result.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Op {
    pub opcode: u16,
    pub flags: u16,
    pub immediate: u32,
    /// Where its operands end in the unit's pool. They start where those of the operation before it end.
    pub operands_end: u32,
}

impl Op {
    /// On `get_variable` and `get_cell`: the read may come before the first write, and so give null. Without this flag
    /// the front end has proved that it cannot.
    pub const EARLY: u16 = 1;
    /// On `watch`: the variable is a parameter of this function.
    pub const PARAMETER: u16 = 2;

    #[inline]
    pub fn opcode(self) -> Opcode {
        Opcode::ALL[usize::from(self.opcode)]
    }
}

/// The result of an operation in the same function, or one of the unit's constants.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Operand(pub u32);

impl Operand {
    const CONSTANT: u32 = 1 << 31;

    pub const fn result(pc: u32) -> Self {
        Self(pc)
    }

    pub const fn constant(index: u32) -> Self {
        Self(index | Self::CONSTANT)
    }

    #[inline]
    pub const fn is_constant(self) -> bool {
        self.0 & Self::CONSTANT != 0
    }

    /// The index of an operand that is known to be a constant.
    pub const fn constant_index(self) -> u32 {
        self.0 & !Self::CONSTANT
    }

    #[inline]
    pub const fn source(self) -> crate::Source {
        if self.0 & Self::CONSTANT == 0 {
            crate::Source::Result(self.0)
        } else {
            crate::Source::Constant(self.0 & !Self::CONSTANT)
        }
    }
}

/// A basic block. Indexes count from the start of its function.
///
/// Every block is reachable, and block 0 is the entry, which has no predecessor. The order is a preorder of the
/// dominator tree in which only the back edges of loops point backward, and those go to a dominator. Among
/// a block's children in that tree, those that stay in its loop come before those that leave, and otherwise they follow
/// the source. So a loop's blocks are contiguous but for what hangs off an exit from one arm of a branch inside it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    /// The pc after its terminator. It starts where the block before it ends.
    pub end: u32,
    /// Those that the terminator does not use are zero.
    pub successors: [u32; 2],
    /// The immediate dominator; zero for the entry.
    pub dominator: u32,
    /// How many loops hold it, at most `u16::MAX`.
    pub loop_depth: u16,
    pub flags: u16,
}

impl Block {
    /// A back edge leads here.
    pub const LOOP_HEADER: u16 = 1;
}

/// A function. Function 0 is the file's body, which has no parameters or captures.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct FunctionRecord {
    /// Where its operations end among the unit's. They start where those of the function before it end.
    pub ops_end: u32,
    /// Likewise for its blocks.
    pub blocks_end: u32,
    /// At most 4, unless it is `GUARDED`.
    pub parameters: u32,
    pub captures: u32,
    /// What the intrinsic `length` gives for it.
    pub length: u16,
    pub flags: u16,
}

impl FunctionRecord {
    /// Its one parameter is a new array of all the arguments. For built-in units only.
    pub const VARIADIC: u16 = 1;
    /// It is the defaults and body of a function with a handler, and only that function's one `attempt` runs it. The
    /// two have the same captures and name.
    pub const GUARDED: u16 = 2;
    /// It is a top-level function of the prelude: no operation makes it, and `builtin` finds it by name.
    pub const EXPORTED: u16 = 4;
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Constant<'unit> {
    Null,
    Logical(bool),
    /// Finite, and never negative zero.
    Number(f64),
    Text(&'unit str),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ConstantRecord {
    pub kind: u32,
    /// A text's length in bytes.
    pub length: u32,
    /// A logical's 0 or 1, a number's bits, or a text's offset in the unit's texts.
    pub payload: u64,
}

impl ConstantRecord {
    pub const NULL: u32 = 0;
    pub const LOGICAL: u32 = 1;
    pub const NUMBER: u32 = 2;
    pub const TEXT: u32 = 3;
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ImportRecord {
    /// The text constant that holds the path as it was written.
    pub path: u32,
    /// 0 for `use`, and 1 for `$start`.
    pub starts: u32,
}

/// A place in the source. Both count from 1, and columns count code points.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// The bare names that an operator's operands were written as, for its panic message.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct OperandNames {
    /// The operation's index among all the unit's. The rows are sorted by it.
    pub op: u32,
    /// Indexes among the unit's names. Name 0 is empty, and stands for an operand that is no bare name.
    pub names: [u32; 2],
}
