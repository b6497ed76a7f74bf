//! Builds SSA form on demand for things that a pass has given more than one definition.
//!
//! A parameter goes only where definitions meet, which is on their iterated dominance frontier, and only once something
//! asks for it. Anywhere else a variable holds what it did in the nearest dominator that defines or merges it.

use std::collections::VecDeque;
use std::hash::Hash;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::cfg::{self, Cfg};
use crate::ir::{Block, Function, Inst, Value};

/// Every definition must be made before the first call of `on_entry`, and some definition must lie on every path to it.
pub(crate) struct Variables<Name> {
    cfg: Cfg,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    variables: FxHashMap<Name, Variable>,
    at_exit: FxHashMap<(Name, Block), Value>,
    parameters: FxHashMap<(Name, Block), Value>,
    /// New parameters that their blocks' predecessors do not yet supply, oldest first.
    unsupplied: VecDeque<(Name, Block)>,
}

struct Variable {
    /// A parameter that could take all that it holds.
    contents: Inst,
    definitions: SmallVec<[Block; 2]>,
    /// In a preorder of the dominator tree. Empty until it is first read.
    changes: Vec<Change>,
}

/// A block that defines a variable, or merges its definitions, or both.
#[derive(Clone, Copy)]
struct Change {
    block: Block,
    is_merge: bool,
    /// The index of the nearest other that dominates it.
    above: Option<usize>,
}

impl Variable {
    fn find_changes(&mut self, cfg: &Cfg, frontiers: &SecondaryMap<Block, SmallVec<[Block; 2]>>) {
        let (mut blocks, mut merges, mut next) = (self.definitions.to_vec(), FxHashSet::default(), 0);
        while let Some(&block) = blocks.get(next) {
            blocks.extend(frontiers[block].iter().filter(|&&merge| merges.insert(merge)));
            next += 1;
        }
        blocks.sort_unstable_by_key(|&block| cfg.preorder(block));
        blocks.dedup();
        for block in blocks {
            let above = self.change_above(cfg, block);
            self.changes.push(Change { block, is_merge: merges.contains(&block), above });
        }
    }

    /// The index of the nearest change that dominates a block, which may be the block's own.
    fn change_above(&self, cfg: &Cfg, block: Block) -> Option<usize> {
        let before = self.changes.partition_point(|change| cfg.preorder(change.block) <= cfg.preorder(block));
        std::iter::successors(before.checked_sub(1), |&index| self.changes[index].above)
            .find(|&index| cfg.dominates(self.changes[index].block, block))
    }
}

impl<Name: Copy + Eq + Hash> Variables<Name> {
    pub fn new(function: &Function) -> Self {
        let (cfg, (variables, at_exit, parameters, unsupplied)) = (Cfg::new(function), Default::default());
        Self { frontiers: cfg.frontiers(function), cfg, variables, at_exit, parameters, unsupplied }
    }

    pub fn define(&mut self, function: &Function, name: Name, block: Block, value: Value) {
        let inst = &function.insts[value];
        let first = || Variable { contents: inst.as_variable(), definitions: SmallVec::new(), changes: Vec::new() };
        let variable = self.variables.entry(name).and_modify(|old| old.contents.admit(inst)).or_insert_with(first);
        // A block that nothing reaches has no place in the dominator tree.
        let is_reached = self.cfg.dominates(block, block);
        if self.at_exit.insert((name, block), value).is_none() && is_reached {
            variable.definitions.push(block);
        }
    }

    /// The block's own latest definition.
    pub fn latest(&self, name: Name, block: Block) -> Option<Value> {
        self.at_exit.get(&(name, block)).copied()
    }

    pub fn on_entry(&mut self, function: &mut Function, name: Name, block: Block) -> Value {
        let variable = self.variables.get_mut(&name).expect("it has been defined");
        if variable.changes.is_empty() {
            variable.find_changes(&self.cfg, &self.frontiers);
        }
        let change = |index: Option<usize>| variable.changes[index.expect("a definition lies on every path")];
        let mut source = change(variable.change_above(&self.cfg, block));
        if source.block == block && !source.is_merge {
            source = change(source.above);
        }
        match self.at_exit.get(&(name, source.block)) {
            Some(&value) if source.block != block => value,
            _ => *self.parameters.entry((name, source.block)).or_insert_with(|| {
                self.unsupplied.push_back((name, source.block));
                function.add_parameter(source.block, variable.contents.clone())
            }),
        }
    }

    /// Gives every jump an argument for each new parameter of its target.
    pub fn finish(&mut self, function: &mut Function) {
        while let Some((name, block)) = self.unsupplied.pop_front() {
            for from in SmallVec::<[Block; 4]>::from_slice(&self.cfg.predecessors[block]) {
                let value = self.latest(name, from).unwrap_or_else(|| self.on_entry(function, name, from));
                function.pass_on(from, value);
            }
        }
    }
}

/// Gives each use of a value that has been copied the copy that reaches it. A definition is the value, a block, and what
/// stands for the value from there on, which must be defined in that block.
pub(crate) fn merge_copies(function: &mut Function, definitions: Vec<(Value, Block, Value)>) {
    cfg::reorder(function);
    let mut variables = Variables::new(function);
    let mut is_copied = function.by_value::<bool>();
    for (name, block, value) in definitions {
        is_copied[name] = true;
        variables.define(function, name, block, value);
    }
    let current = |variables: &mut Variables<Value>, function: &mut Function, value: Value, block: Block| {
        if is_copied[value] { variables.current(function, value, block) } else { value }
    };
    for block in function.order.clone() {
        for position in 0..function.blocks[block].insts.len() {
            let value = function.blocks[block].insts[position];
            if function.insts[value].args.iter().any(|&arg| is_copied[arg]) {
                let args = function.insts[value].args.clone();
                function.insts[value].args =
                    args.iter().map(|&arg| current(&mut variables, function, arg, block)).collect();
            }
        }
        for index in 0..function.blocks[block].exit.args().len() {
            let arg = function.blocks[block].exit.args()[index];
            function.blocks[block].exit.args_mut()[index] = current(&mut variables, function, arg, block);
        }
    }
    variables.finish(function);
    // These come last, so that the code's own parameters are the same with them and without.
    for block in if function.is_checked { function.order.clone() } else { Vec::new() } {
        function.map_expectations(block, |function, leaf| Some(current(&mut variables, function, leaf, block)));
    }
    variables.finish(function);
}

impl Variables<Value> {
    /// What stands for a copied value after any definition of it in a block.
    fn current(&mut self, function: &mut Function, value: Value, block: Block) -> Value {
        self.latest(value, block).unwrap_or_else(|| self.on_entry(function, value, block))
    }
}
