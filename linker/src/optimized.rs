//! What the rest of a link needs of an optimized function.

use cranelift_entity::PrimaryMap;
use pit_facts::{ContextId, Digest, Gatherer};
use pit_optimize::ir::{CallCounts, Frame, FrameId, Function, Symbol, SymbolRef};

pub struct OptimizedFunction {
    pub context: ContextId,
    pub(crate) symbols: PrimaryMap<SymbolRef, Symbol>,
    pub(crate) frames: PrimaryMap<FrameId, Frame>,
    pub(crate) calls: CallCounts,
    pub(crate) is_leaf: bool,
    /// Of all that shapes its machine code.
    pub(crate) digest: Digest,
    /// Absent if the link keeps memos.
    pub(crate) ir: Option<Box<Function>>,
}

impl OptimizedFunction {
    pub(crate) fn new(function: Box<Function>) -> Self {
        let mut gatherer = Gatherer::with_capacity(1 << 12);
        function.hash_code(&mut gatherer);
        Self {
            context: function.context,
            symbols: function.symbols.clone(),
            frames: function.frames.clone(),
            calls: function.calls,
            is_leaf: !function.insts.values().any(|inst| inst.op.is_call()),
            digest: gatherer.digest(),
            ir: Some(function),
        }
    }

    /// The link must have had no cache, or a [`Purpose`](crate::Purpose) other than running.
    pub fn ir(&self) -> &Function {
        self.ir.as_ref().expect("such a link optimizes every function")
    }
}
