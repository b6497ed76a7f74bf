//! The short-lived SSA form of one compiled function, with everything that is inlined in it.
//!
//! Unlike mcode, it is typed and its checks are explicit. An operation with a rare slow path is still one instruction,
//! so that blocks stay long and passes see through it; the code generator spells the path out.

use std::hash::{Hash, Hasher};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use pit_abi::helpers::{Helper, Step};
use pit_abi::natives::Effects;
use pit_abi::object::Elements;
use pit_abi::value::Tag;
use pit_abi::{Kinds, Native};
use pit_facts::{ContextId, LayoutId, Point, SiteId};
use pit_spine::{Origin, TextId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::regions::{Region, Regions};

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
    /// The shape of a record or a cell.
    Shape(LayoutId),
    FunctionShape(SiteId),
    StaticFunction(SiteId),
    /// The values of a long array literal.
    Literals(Vec<Literal>),
    Steps(Vec<Step>),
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Type {
    /// No result.
    Unit,
    /// The outcome of a test.
    Flag,
    /// A double. One that is not finite stands for null.
    Float,
    /// A value that never points into the heap, or a raw integer.
    Word,
    /// A value that may point into the heap, so the collector must see it. It can stand wherever a word can.
    Reference,
    /// An array's length and storage as they are now, even after a slow path has moved or grown it.
    View,
}

impl Type {
    pub fn is_word(self) -> bool {
        matches!(self, Self::Word | Self::Reference)
    }
}

/// Wrapping arithmetic on 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum IntOp {
    Add,
    Subtract,
    Multiply,
    /// The divisor must be positive. The result is right for a dividend from 0 up to the limit of integers.
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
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
}

/// What reading an element does if the index is no integer below the length.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Miss {
    Never,
    GivesNull,
    Calls(Native),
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

    Int(IntOp),
    Float(FloatOp),
    /// `(left, right)`: two words or two floats.
    Compare(Comparison),
    Not,
    /// `(left, right)`: both flags.
    Both,
    /// `(flag, if true, if false)`.
    Select,
    /// `(word)`: whether it is of the first kinds, given that it is of the second.
    Is(Kinds, Kinds),
    /// `(word)`: given its kinds, and whether its numbers are all integers.
    Truthy(Kinds, bool),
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

    /// `(flag, value, arguments...)`: the value if the flag is true, and otherwise what the routine gives. An operator
    /// with no effects gives null for operands that are no numbers.
    Fallback(Routine),
    /// `(flag, arguments...)`: unless the flag is true, calls the native, which must panic.
    Guard(Native),
    /// `(left, right)`: a guard that each of two floats is finite, where `needed`. A pass turns these into `Replay`.
    Finite {
        native: Native,
        needed: [bool; 2],
    },
    /// `(float, inputs...)`: if the float is not finite, replays the steps. They have consecutive frames.
    Replay {
        steps: SymbolRef,
        checks: u8,
    },

    /// `(words...)`: a new object. If `is_compact`, it asks the runtime for the memory every time.
    New {
        shape: SymbolRef,
        tag: Tag,
        is_compact: bool,
    },
    /// `(object)`: one of its words. If `guarded`, the object may be no record, and then gives null.
    Load {
        index: u32,
        guarded: bool,
    },
    /// `(object, value)`.
    Store {
        index: u32,
    },
    /// `(object)`.
    HasShape(SymbolRef),
    /// `(object)`.
    IsStone,
    /// `(function)`: its `length`.
    Arity,
    /// The module variable of this index.
    GetVariable(u32),
    SetVariable(u32),

    /// `(elements...)`: a new array with this capacity.
    NewArray(Elements, u8),
    /// `(array)`. If `guarded`, it may be no array, and then looks empty.
    View {
        guarded: bool,
    },
    /// `(view)`.
    Length,
    /// `(view, index)`. Here and for `Pop`, a logical element is given as its word less that of null.
    Element(Elements, Miss),
    /// `(view, index, value)`, and then a flag that allows the fast path if it is `checked` against the length.
    /// If it `appends`, a store at the length is common enough for code of its own.
    SetElement {
        elements: Elements,
        checked: bool,
        appends: bool,
    },
    /// `(array, value)`: the array is not stone.
    Push(Elements),
    /// `(array)`: the array is not stone.
    Pop(Elements),
    /// `(text or array)`.
    TextLength,
    /// `(container, index)`: `get`, quick for a narrow text.
    Character,

    /// `(arguments...)`.
    Routine(Routine),
    /// `(values...)`: puts them on the stack, and calls the helper with their address, their count and this word.
    Spread(Helper, u8),
    /// `(arguments...)`.
    Call(Callee),
    /// `(arguments...)`: its block's exit is `Unreachable`.
    TailCall(Callee),
    /// `(arguments...)`: a call that gives `DISRUPTED` if it does not return.
    Attempt(SymbolRef),
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub ty: Type,
    /// The kinds that the result may be, if it is a value of the language.
    pub kinds: Kinds,
    /// `ALLOCATES` means that objects may move. Any other effect keeps it from being dropped.
    pub effects: Effects,
    /// It relies on a test before it, so it must not run any earlier.
    pub is_pinned: bool,
    pub reads: Region,
    pub writes: Regions,
    /// Where in the source it can panic or call.
    pub frame: PackedOption<FrameId>,
    /// The operation that it was lowered from, for reports. It does not shape the code.
    pub source: Option<Point>,
}

impl Inst {
    pub const UNKNOWN_KINDS: Kinds = Kinds(u16::MAX);

    pub fn new(op: Op, ty: Type, args: &[Value]) -> Self {
        Self {
            op,
            args: Values::from_slice(args),
            ty,
            kinds: Self::UNKNOWN_KINDS,
            effects: Effects::NONE,
            is_pinned: false,
            reads: Region::CONSTANT,
            writes: Regions::NONE,
            frame: None.into(),
            source: None,
        }
    }

    /// Whether it must run even if nothing uses its result.
    pub fn is_required(&self) -> bool {
        self.effects.0 & !Effects::ALLOCATES.0 != 0
    }

    pub fn may_collect(&self) -> bool {
        self.effects.has(Effects::ALLOCATES)
    }

    /// Whether it calls every time that it runs, rather than on a slow path.
    pub fn always_calls(&self) -> bool {
        matches!(self.op, Op::Routine(_) | Op::Spread(..) | Op::Call(_) | Op::TailCall(_) | Op::Attempt(_))
            || matches!(self.op, Op::New { is_compact: true, .. })
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.op, Op::Constant(_) | Op::Address(..))
    }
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

#[derive(Clone, Hash, Default, Debug)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Value>,
    pub exit: Exit,
    /// It seldom runs, so it belongs out of the way.
    pub is_cold: bool,
}

/// How many of the source's calls were lowered in a function.
#[derive(Clone, Copy, Default, Debug)]
pub struct CallCounts {
    pub all: u32,
    pub exact: u32,
    pub inlined: u32,
}

#[derive(Clone)]
pub struct Function {
    pub context: ContextId,
    pub returns: Type,
    pub insts: PrimaryMap<Value, Inst>,
    /// The first is the entry, whose parameters are the function's.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The blocks that can be reached, in reverse postorder.
    pub order: Vec<Block>,
    pub symbols: PrimaryMap<SymbolRef, Symbol>,
    pub frames: PrimaryMap<FrameId, Frame>,
    pub calls: CallCounts,
    constants: FxHashMap<(Op, Type), Value>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub(crate) fn new(context: ContextId, returns: Type) -> Self {
        Self {
            context,
            returns,
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::from_iter([BlockData::default()]),
            order: Vec::new(),
            symbols: PrimaryMap::new(),
            frames: PrimaryMap::new(),
            calls: CallCounts::default(),
            constants: FxHashMap::default(),
        }
    }

    /// Every instruction of the blocks that can be reached, in order.
    pub fn placed(&self) -> impl Iterator<Item = Value> {
        self.order.iter().flat_map(|&block| &self.blocks[block].insts).copied()
    }

    /// Hashes all that shapes the machine code. What the symbols and frames stand for does not.
    pub fn hash_code(&self, hasher: &mut impl Hasher) {
        (self.returns, self.blocks.as_values_slice()).hash(hasher);
        // Only which views share a region matters.
        let mut regions = Vec::new();
        for inst in self.insts.values() {
            (inst.op, &inst.args, inst.ty, inst.kinds, inst.effects, inst.frame).hash(hasher);
            if inst.ty == Type::View {
                regions.extend((!regions.contains(&inst.reads)).then_some(inst.reads));
                regions.iter().position(|&region| region == inst.reads).hash(hasher);
            }
        }
    }

    pub(crate) fn constant(&mut self, op: Op, ty: Type, kinds: Kinds) -> Value {
        *self.constants.entry((op, ty)).or_insert_with(|| self.insts.push(Inst { kinds, ..Inst::new(op, ty, &[]) }))
    }

    pub(crate) fn word(&mut self, bits: u64) -> Value {
        self.constant(Op::Constant(bits), Type::Word, pit_abi::Value(bits).kind())
    }

    pub(crate) fn float(&mut self, number: f64) -> Value {
        let kinds = if number.is_finite() { Kinds::NUMBER } else { Kinds::NULL };
        self.constant(Op::Constant(number.to_bits()), Type::Float, kinds)
    }

    pub(crate) fn flag(&mut self, truth: bool) -> Value {
        self.constant(Op::Constant(truth.into()), Type::Flag, Kinds::LOGICAL)
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.insts[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub(crate) fn add_parameter(&mut self, block: Block, ty: Type, kinds: Kinds) -> Value {
        let value = self.insts.push(Inst { kinds, ..Inst::new(Op::Parameter, ty, &[]) });
        self.blocks[block].params.push(value);
        value
    }

    /// The caller takes `old` out of its block.
    pub(crate) fn replace(&mut self, old: Value, new: Value) {
        self.insts[old] = Inst::new(Op::Replaced, Type::Unit, &[new]);
    }

    /// What a value has been replaced by. It shortens the chain that it follows.
    pub(crate) fn resolve(&mut self, value: Value) -> Value {
        let mut last = value;
        while self.insts[last].op == Op::Replaced {
            last = self.insts[last].args[0];
        }
        let mut link = value;
        while link != last {
            link = std::mem::replace(&mut self.insts[link].args[0], last);
        }
        last
    }

    pub(crate) fn resolve_args(&mut self, value: Value) {
        for index in 0..self.insts[value].args.len() {
            self.insts[value].args[index] = self.resolve(self.insts[value].args[index]);
        }
    }

    pub(crate) fn resolve_exit(&mut self, block: Block) {
        for index in 0..self.blocks[block].exit.args().len() {
            self.blocks[block].exit.args_mut()[index] = self.resolve(self.blocks[block].exit.args()[index]);
        }
    }

    /// Drops the replaced instructions, and rewrites every use of one.
    pub(crate) fn resolve_all(&mut self) {
        for index in 0..self.order.len() {
            let block = self.order[index];
            let mut insts = std::mem::take(&mut self.blocks[block].insts);
            insts.retain(|&value| self.insts[value].op != Op::Replaced);
            insts.iter().for_each(|&value| self.resolve_args(value));
            self.blocks[block].insts = insts;
            self.resolve_exit(block);
        }
    }
}
