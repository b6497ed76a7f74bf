//! A function, and the small edits that passes share.

use std::hash::{Hash, Hasher};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use pit_abi::Kinds;
use pit_facts::ContextId;
use rustc_hash::FxHashMap;

use super::{Block, Exit, Expectation, Frame, FrameId, Inst, Op, Symbol, SymbolRef, Type, Value, Values};

#[derive(Clone, PartialEq, Default, Debug)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Value>,
    pub exit: Exit,
    /// It seldom runs, so it belongs out of the way.
    pub is_cold: bool,
    /// A profile shows it to be the likelier way from its branch, so it should come next.
    pub is_likely: bool,
    /// What has been taken on trust by its end.
    pub(crate) expectations: Vec<Expectation>,
}

impl BlockData {
    /// An empty block that runs when this one does.
    pub(crate) fn as_often(&self) -> Self {
        Self { is_cold: self.is_cold, is_likely: self.is_likely, ..Self::default() }
    }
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
    /// Whether a profile has told which of its blocks are cold.
    pub is_guided: bool,
    /// Whether blocks keep [`Expectation`]s.
    pub(crate) is_checked: bool,
    /// Each instruction that the current pass has made to do an older one's work, and that one. The verifier reads it.
    pub(crate) descents: Vec<(Value, Value)>,
    constants: FxHashMap<(Op, Type), Value>,
    /// Some instruction has been replaced, and may still be placed or used.
    is_unresolved: bool,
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
            is_guided: false,
            is_checked: false,
            descents: Vec::new(),
            constants: FxHashMap::default(),
            is_unresolved: false,
        }
    }

    /// A default for each value. A table that has all its rows from the start is much quicker to fill.
    pub fn by_value<Row: Clone + Default>(&self) -> SecondaryMap<Value, Row> {
        let mut table = SecondaryMap::new();
        table.resize(self.insts.len());
        table
    }

    /// Likewise, for each block.
    pub fn by_block<Row: Clone + Default>(&self) -> SecondaryMap<Block, Row> {
        let mut table = SecondaryMap::new();
        table.resize(self.blocks.len());
        table
    }

    /// Every instruction of the blocks that can be reached, in order.
    pub fn placed(&self) -> impl Iterator<Item = Value> {
        self.order.iter().flat_map(|&block| &self.blocks[block].insts).copied()
    }

    /// The instructions of a block that come to any code.
    pub(crate) fn working(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        self.blocks[block].insts.iter().copied().filter(|&value| !self.insts[value].op.is_free())
    }

    /// All that a block's instructions and its exit use.
    pub(crate) fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let BlockData { insts, exit, .. } = &self.blocks[block];
        insts.iter().flat_map(|&value| self.insts[value].operands()).chain(exit.args().iter().copied())
    }

    /// The value behind any `Narrow`s, which has the same bits.
    pub(crate) fn unnarrowed(&self, mut value: Value) -> Value {
        while let Op::Narrow = self.insts[value].op {
            value = self.insts[value].args[0];
        }
        value
    }

    /// Hashes all that shapes the machine code. What the symbols and frames stand for does not.
    pub fn hash_code(&self, hasher: &mut impl Hasher) {
        (self.returns, self.is_guided, self.blocks.len()).hash(hasher);
        for block in self.blocks.values() {
            (&block.params, &block.insts, &block.exit, block.is_cold, block.is_likely).hash(hasher);
        }
        // Only which views share a region matters.
        let mut regions = Vec::new();
        for inst in self.insts.values() {
            (inst.op, &inst.args, inst.ty, inst.kinds, inst.frame).hash(hasher);
            if inst.ty == Type::View {
                regions.extend((!regions.contains(&inst.regions)).then_some(inst.regions));
                regions.iter().position(|&region| region == inst.regions).hash(hasher);
            }
        }
    }

    pub(crate) fn constant(&mut self, op: Op, ty: Type, kinds: Kinds) -> Value {
        *self.constants.entry((op, ty)).or_insert_with(|| self.insts.push(Inst { kinds, ..Inst::new(op, ty, &[]) }))
    }

    pub(crate) fn constant_count(&self) -> usize {
        self.constants.len()
    }

    pub(crate) fn word(&mut self, bits: u64) -> Value {
        // No constant points to an object, so bits that seem to are no value.
        let word = pit_abi::Value(bits);
        self.constant(
            Op::Constant(bits),
            Type::Word,
            if word.is_reference() { Inst::UNKNOWN_KINDS } else { word.kind() },
        )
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

    pub(crate) fn add_parameter(&mut self, block: Block, parameter: Inst) -> Value {
        let value = self.insts.push(parameter);
        self.blocks[block].params.push(value);
        value
    }

    /// Gives a block's jump the argument for a parameter that its target has gained.
    pub(crate) fn pass_on(&mut self, from: Block, value: Value) {
        let Exit::Jump(_, args) = &mut self.blocks[from].exit else { unreachable!("only jumps merge") };
        args.push(value);
    }

    /// Makes an instruction, and puts it at the end of a list that is being filled.
    pub(crate) fn append(&mut self, insts: &mut Vec<Value>, inst: Inst) -> Value {
        *insts.push_mut(self.insts.push(inst))
    }

    /// Makes an instruction that does the work of an older one. The caller places it.
    pub(crate) fn derive(&mut self, old: Value, inst: Inst) -> Value {
        let new = self.insts.push(inst);
        self.descents.push((new, old));
        new
    }

    /// Puts an instruction at the end of a list that is being filled. If it needs a proof, that place gives it one.
    pub(crate) fn place_with_proof(&mut self, insts: &mut Vec<Value>, value: Value) {
        let proof = self.insts[value].behavior().needs_proof().then(|| self.append(insts, Inst::reached()));
        self.insts[value].proof = proof.into();
        insts.push(value);
    }

    /// Lends a block's list of instructions, to be filled.
    pub(crate) fn fill<T>(&mut self, block: Block, fill: impl FnOnce(&mut Self, &mut Vec<Value>) -> T) -> T {
        let mut insts = std::mem::take(&mut self.blocks[block].insts);
        let outcome = fill(self, &mut insts);
        self.blocks[block].insts = insts;
        outcome
    }

    /// A branch must own its successors, so this one reaches shared ones through new empty blocks.
    pub(crate) fn branch_to_shared(&mut self, flag: Value, successors: [Block; 2]) -> Exit {
        Exit::Branch(flag, successors.map(|target| self.forward_to(target)))
    }

    /// A new empty block that goes on to one with no parameters.
    pub(crate) fn forward_to(&mut self, target: Block) -> Block {
        let exit = Exit::Jump(target, Values::new());
        self.blocks.push(BlockData { exit, ..self.blocks[target].as_often() })
    }

    /// The caller takes `old` out of its block.
    pub(crate) fn replace(&mut self, old: Value, new: Value) {
        self.insts[old] = Inst::new(Op::Replaced, Type::Unit, &[new]);
        self.is_unresolved = true;
    }

    #[inline]
    fn is_replaced(&self, value: Value) -> bool {
        matches!(self.insts[value].op, Op::Replaced)
    }

    /// What a value has been replaced by, or else itself.
    pub(crate) fn replacement(&self, mut value: Value) -> Value {
        while self.is_replaced(value) {
            value = self.insts[value].args[0];
        }
        value
    }

    /// The same, but it shortens the chain that it follows.
    pub(crate) fn resolve(&mut self, value: Value) -> Value {
        let (last, mut link) = (self.replacement(value), value);
        while link != last {
            link = std::mem::replace(&mut self.insts[link].args[0], last);
        }
        last
    }

    #[inline]
    pub(crate) fn resolve_args(&mut self, value: Value) {
        if self.needs_resolving(&self.insts[value].args) {
            self.resolve_each_arg(value);
        }
    }

    #[inline]
    fn needs_resolving(&self, values: &[Value]) -> bool {
        self.is_unresolved && values.iter().any(|&value| self.is_replaced(value))
    }

    fn resolve_each_arg(&mut self, value: Value) {
        for index in 0..self.insts[value].args.len() {
            self.insts[value].args[index] = self.resolve(self.insts[value].args[index]);
        }
    }

    pub(crate) fn resolve_exit(&mut self, block: Block) {
        if !self.needs_resolving(self.blocks[block].exit.args()) {
            return;
        }
        for index in 0..self.blocks[block].exit.args().len() {
            self.blocks[block].exit.args_mut()[index] = self.resolve(self.blocks[block].exit.args()[index]);
        }
    }

    /// Drops the replaced instructions, and rewrites every use of one.
    pub(crate) fn resolve_all(&mut self) {
        if !self.is_unresolved {
            return;
        }
        for index in 0..self.order.len() {
            let block = self.order[index];
            let mut insts = std::mem::take(&mut self.blocks[block].insts);
            insts.retain(|&value| {
                self.resolve_args(value);
                !self.is_replaced(value)
            });
            self.blocks[block].insts = insts;
            self.resolve_exit(block);
        }
        self.is_unresolved = false;
    }
}
