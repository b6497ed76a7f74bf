//! Numbers values, blocks and symbols in the order of their first use, and drops those with none.
//!
//! Two functions that do the same thing then look the same, so they can share machine code and a cache entry.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::ir::{Block, BlockData, Function, SymbolRef, Value};

struct Renumbering<'old> {
    old: &'old Function,
    new: Function,
    values: SecondaryMap<Value, Option<Value>>,
    symbols: SecondaryMap<SymbolRef, Option<SymbolRef>>,
}

pub(crate) fn renumber(old: &Function) -> Function {
    let mut blocks = old.by_block::<usize>();
    old.order.iter().enumerate().for_each(|(rank, &block)| blocks[block] = rank);
    let mut new = Function::new(old.context, old.returns);
    new.blocks = PrimaryMap::with_capacity(old.order.len());
    // A link holds every function's IR at once, so this takes no spare room.
    let placed = old.order.iter().map(|&id| old.blocks[id].params.len() + old.blocks[id].insts.len());
    new.insts = PrimaryMap::with_capacity(placed.sum::<usize>() + old.constant_count());
    (new.frames, new.calls, new.is_checked) = (old.frames.clone(), old.calls, old.is_checked);
    new.is_guided = old.is_guided;
    let mut this = Renumbering { old, new, values: old.by_value(), symbols: SecondaryMap::new() };
    for &id in &old.order {
        let mut block: BlockData = old.blocks[id].clone();
        let values = block.params.iter_mut().chain(&mut block.insts).chain(block.exit.args_mut());
        values.for_each(|value| *value = this.value(*value));
        block.exit.successors_mut().iter_mut().for_each(|target| *target = Block::new(blocks[*target]));
        this.new.order.push(this.new.blocks.push(block));
    }
    for block in this.new.blocks.keys() {
        let mut expectations = std::mem::take(&mut this.new.blocks[block].expectations);
        for expectation in &mut expectations {
            expectation.leaves_mut().into_iter().for_each(|leaf| *leaf = this.value(*leaf));
            let shapes = expectation.truth.shapes.iter_mut().flat_map(|(_, shapes)| shapes);
            shapes.for_each(|shape| *shape = this.symbol(*shape));
        }
        this.new.blocks[block].expectations = expectations;
    }
    this.new
}

impl Renumbering<'_> {
    fn symbol(&mut self, old: SymbolRef) -> SymbolRef {
        *self.symbols[old].get_or_insert_with(|| self.new.symbols.push(self.old.symbols[old].clone()))
    }

    /// Definitions come before uses, so this recurses only into constants.
    fn value(&mut self, old: Value) -> Value {
        if let Some(new) = self.values[old] {
            return new;
        }
        let mut inst = self.old.insts[old].clone();
        inst.map_operands(|operand| self.value(operand));
        if let Some(symbol) = inst.op.symbol_mut() {
            *symbol = self.symbol(*symbol);
        }
        let new = if inst.is_constant() {
            self.new.constant(inst.op, inst.ty, inst.kinds)
        } else {
            self.new.insts.push(inst)
        };
        self.values[old] = Some(new);
        new
    }
}
