//! Builds SSA form on demand for things that a pass has given more than one definition.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::cfg::{self, Predecessors};
use crate::ir::{Block, Exit, Function, Inst, Value};

/// Every definition must be made before the first call of `on_entry`, and some definition must lie on every path to it.
pub(crate) struct Variables<Name> {
    predecessors: Predecessors,
    /// A parameter that could take all that each variable holds.
    contents: FxHashMap<Name, Inst>,
    at_exit: FxHashMap<(Name, Block), Value>,
    at_entry: FxHashMap<(Name, Block), Value>,
    /// New parameters that their blocks' predecessors do not yet supply, oldest first.
    unsupplied: VecDeque<(Name, Block)>,
}

impl<Name: Copy + Eq + Hash> Variables<Name> {
    pub fn new(function: &Function) -> Self {
        let (contents, at_exit, at_entry, unsupplied) = Default::default();
        Self { predecessors: cfg::predecessors(function), contents, at_exit, at_entry, unsupplied }
    }

    pub fn define(&mut self, function: &Function, name: Name, block: Block, value: Value) {
        let inst = &function.insts[value];
        let first = || Inst { words: inst.possible_words(), ..inst.as_parameter() };
        self.contents.entry(name).and_modify(|all| all.admit(inst)).or_insert_with(first);
        self.at_exit.insert((name, block), value);
    }

    /// The block's own latest definition.
    pub fn latest(&self, name: Name, block: Block) -> Option<Value> {
        self.at_exit.get(&(name, block)).copied()
    }

    pub fn on_entry(&mut self, function: &mut Function, name: Name, block: Block) -> Value {
        let mut path = vec![block];
        let value = loop {
            let block = path[path.len() - 1];
            if let Some(&value) = self.at_entry.get(&(name, block)) {
                break value;
            }
            let [from] = self.predecessors[block][..] else {
                self.unsupplied.push_back((name, block));
                break function.add_parameter(block, self.contents[&name].clone());
            };
            match self.latest(name, from) {
                Some(value) => break value,
                None => path.push(from),
            }
        };
        self.at_entry.extend(path.into_iter().map(|block| ((name, block), value)));
        value
    }

    /// Gives every jump an argument for each new parameter of its target.
    pub fn finish(&mut self, function: &mut Function) {
        while let Some((name, block)) = self.unsupplied.pop_front() {
            for from in self.predecessors[block].clone() {
                let value = self.latest(name, from).unwrap_or_else(|| self.on_entry(function, name, from));
                let Exit::Jump(_, args) = &mut function.blocks[from].exit else { unreachable!("only jumps merge") };
                args.push(value);
            }
        }
    }
}

/// Gives each use of a value that has been copied the copy that reaches it. A definition is the value, a block, and what
/// stands for the value from there on, which must be defined in that block.
pub(crate) fn merge_copies(function: &mut Function, definitions: Vec<(Value, Block, Value)>) {
    cfg::reorder(function);
    let mut variables = Variables::new(function);
    definitions.into_iter().for_each(|(name, block, value)| variables.define(function, name, block, value));
    for block in function.order.clone() {
        for value in function.blocks[block].insts.clone() {
            for index in 0..function.insts[value].args.len() {
                function.insts[value].args[index] =
                    variables.current(function, function.insts[value].args[index], block);
            }
        }
        for index in 0..function.blocks[block].exit.args().len() {
            let arg = function.blocks[block].exit.args()[index];
            function.blocks[block].exit.args_mut()[index] = variables.current(function, arg, block);
        }
    }
    variables.finish(function);
    // These come last, so that the code's own parameters are the same with them and without.
    for block in if function.is_checked { function.order.clone() } else { Vec::new() } {
        function.map_expectations(block, |function, leaf| Some(variables.current(function, leaf, block)));
    }
    variables.finish(function);
}

impl Variables<Value> {
    /// What stands for a value after any definition of it in a block.
    fn current(&mut self, function: &mut Function, value: Value, block: Block) -> Value {
        match self.contents.contains_key(&value) {
            true => self.latest(value, block).unwrap_or_else(|| self.on_entry(function, value, block)),
            false => value,
        }
    }
}
