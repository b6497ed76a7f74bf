//! The short-lived SSA form of one compiled function, with everything that is inlined in it.
//!
//! Unlike mcode, it is typed and its checks are explicit. An operation with a rare slow path is still one instruction,
//! so that blocks stay long and passes see through it; the code generator spells the path out.

mod op;
mod words;

use std::hash::{Hash, Hasher};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use pit_abi::Kinds;
use pit_abi::natives::Effects;
use pit_facts::{ContextId, LayoutId, Point, SiteId};
use pit_spine::{Origin, TextId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::regions::{Region, Regions};
pub use op::{Callee, Comparison, FloatOp, IntOp, Miss, Op, Routine};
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
    FunctionShape(SiteId),
    StaticFunction(SiteId),
    /// The values of a long array literal.
    Literals(Vec<Literal>),
    /// The bytes of each [`Step`](pit_abi::helpers::Step) of a replay.
    Steps(Vec<[u8; 4]>),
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

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub ty: Type,
    /// The kinds that the result may be, if it is a value of the language.
    pub kinds: Kinds,
    /// What the facts say of the result's word. It does not shape the code.
    pub(crate) words: Words,
    /// It reads a place that never holds null, so it gives null only if it misses.
    pub is_total: bool,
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
            words: Words::ALL,
            is_total: false,
            effects: Effects::NONE,
            is_pinned: false,
            reads: Region::CONSTANT,
            writes: Regions::NONE,
            frame: None.into(),
            source: None,
        }
    }

    /// The state starts with its fork.
    pub(crate) fn assumption(flag: Value, state: &[Value]) -> Self {
        Self { effects: Effects::OBSERVES, ..Self::new(Op::Assume, Type::Unit, &[&[flag], state].concat()) }
    }

    pub(crate) fn possible_words(&self) -> Words {
        match self.op {
            Op::Constant(bits) if bits == pit_abi::Value::NULL.0 => Words::ALL.only(Kinds::NULL),
            Op::Constant(bits) => Words::between(bits as i64, bits as i64),
            Op::Length | Op::TextLength => Words::LENGTHS,
            _ => self.words.only(self.kinds),
        }
    }

    /// Turns a read or a store into its form with no test, which something before it has made.
    pub(crate) fn drop_check(&mut self, unchecked: Op) {
        let is_store = matches!(unchecked, Op::SetElement { .. });
        self.args.truncate(3);
        self.is_pinned |= matches!(unchecked, Op::Element(..));
        (self.op, self.effects, self.frame) = (unchecked, Effects::WRITES.when(is_store), None.into());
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

#[derive(Clone, Hash, Default, Debug)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Value>,
    pub exit: Exit,
    /// It seldom runs, so it belongs out of the way.
    pub is_cold: bool,
}

/// How many of the source's calls were lowered in a function.
#[derive(Clone, Copy, Default, Debug, serde::Serialize, serde::Deserialize)]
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

    pub(crate) fn add_parameter(&mut self, block: Block, ty: Type, kinds: Kinds, words: Words) -> Value {
        let value = self.insts.push(Inst { kinds, words, ..Inst::new(Op::Parameter, ty, &[]) });
        self.blocks[block].params.push(value);
        value
    }

    /// Makes an instruction, and puts it at the end of a list that is being filled.
    pub(crate) fn append(&mut self, insts: &mut Vec<Value>, inst: Inst) -> Value {
        *insts.push_mut(self.insts.push(inst))
    }

    /// A new empty block that goes on to one with no parameters.
    pub(crate) fn forward_to(&mut self, target: Block) -> Block {
        let is_cold = self.blocks[target].is_cold;
        self.blocks.push(BlockData { exit: Exit::Jump(target, Values::new()), is_cold, ..BlockData::default() })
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
