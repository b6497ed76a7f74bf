//! The short-lived SSA form of one compiled function, with everything that is inlined in it.
//!
//! ```text
//! block0(v0: reference is record|null from 1):
//!     v1: flag = is.record.record|null v0
//!     v2: proof = guard.set v1, v0, 0, 0 at 0
//!     v3: word is number in 0..9 = load.1 v0 @field3 of 1 given v2
//!     return v3
//! ```
//!
//! Unlike mcode, it is typed and its checks are explicit. An operation with a rare slow path is still one instruction,
//! so that blocks stay long and passes see through it; the code generator spells the path out.
//!
//! Three rules give it its meaning:
//!
//! - An instruction does what its row in [`behavior`] says, and no more.
//! - One that is safe only because of earlier tests is `given` a *proof*: a value that a guard or its place makes. Like
//!   any operand, that must dominate it.
//! - Its *claims* (`is number in 0..9`, and the family `from 1`) hold whenever it runs.
//!
//! [`motion`] derives from these which instructions may swap, merge or move.

pub mod behavior;
mod expectation;
mod function;
mod inst;
pub(crate) mod motion;
mod op;
mod regions;
pub(crate) mod signature;
mod text;
mod words;

use cranelift_entity::entity_impl;
use pit_facts::{ContextId, LayoutId, SiteId};
use pit_spine::{Origin, TextId};
use smallvec::SmallVec;

pub(crate) use expectation::{Expectation, Term, Truth};
pub use function::{BlockData, CallCounts, Function};
pub(crate) use inst::{Family, MOVABLE, OBJECTS};
pub use inst::{Inst, Type};
pub use op::{Callee, Comparison, FloatOp, IntOp, Miss, Op, Routine};
pub use regions::Regions;
pub(crate) use words::Words;

/// An instruction, and its result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// An index among a function's symbols. Code holds these, never dense ids, so other functions cannot change it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolRef(u32);
entity_impl!(SymbolRef, "symbol");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameId(u32);
entity_impl!(FrameId, "frame");

pub type Values = SmallVec<[Value; 4]>;

/// Something with an address that the linker provides.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Symbol {
    Code(ContextId),
    Text(TextId),
    /// A text that code looks for in shapes by its address, so the shapes that the runtime makes must use it too.
    Key(TextId),
    /// The shape of a record or a cell.
    Shape(LayoutId),
    /// A word that holds the address of the shape which the runtime gives to such data, or else 0.
    ExpectedShape(pit_profile::Shape),
    FunctionShape(SiteId),
    StaticFunction(SiteId),
    /// The body and the flags of a literal.
    Regex([TextId; 2]),
    /// The values of a long array literal.
    Literals(Vec<Literal>),
    /// The bytes of each [`Step`](pit_abi::helpers::Step) of a replay.
    Steps(Vec<[u8; 4]>),
    /// The C function of this name.
    FunctionOfC(TextId),
    /// What a call of it with these types goes to, which depends on the code generator and the target.
    CallOfC(TextId, pit_abi::c::Signature),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Literal {
    Word(u64),
    Text(TextId),
}

/// An operation of the source, and the inlined call that led to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Frame {
    pub origin: Origin,
    pub caller: Option<FrameId>,
}

#[derive(Clone, PartialEq, Eq, Hash, Default, Debug)]
pub enum Exit {
    /// The block has no end yet, or its last instruction does not return.
    #[default]
    Unreachable,
    Jump(Block, Values),
    /// Neither successor has another predecessor, or any parameter.
    Branch(Value, [Block; 2]),
    Return(Value),
}

impl Exit {
    pub fn successors(&self) -> &[Block] {
        match self {
            Self::Jump(target, _) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub(crate) fn successors_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Jump(target, _) => std::slice::from_mut(target),
            Self::Branch(_, targets) => targets,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }

    pub fn args(&self) -> &[Value] {
        match self {
            Self::Jump(_, args) => args,
            Self::Branch(value, _) | Self::Return(value) => std::slice::from_ref(value),
            Self::Unreachable => &[],
        }
    }

    pub(crate) fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Jump(_, args) => args,
            Self::Branch(value, _) | Self::Return(value) => std::slice::from_mut(value),
            Self::Unreachable => &mut [],
        }
    }
}
