//! Builds SSA form on demand for things that a pass has given more than one definition.

use std::collections::VecDeque;
use std::hash::Hash;

use pit_abi::Kinds;
use rustc_hash::FxHashMap;

use crate::cfg::{self, Predecessors};
use crate::ir::{Block, Exit, Function, Type, Value};

/// Every definition must be made before the first call of `on_entry`, and some definition must lie on every path to it.
pub(super) struct Variables<Name> {
    predecessors: Predecessors,
    /// The type and the kinds of all that each variable holds.
    contents: FxHashMap<Name, (Type, Kinds)>,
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
        let (ty, kinds) = self.contents.entry(name).or_insert((inst.ty, inst.kinds));
        (*ty, *kinds) = (inst.ty.max(*ty), inst.kinds | *kinds);
        self.at_exit.insert((name, block), value);
    }

    pub fn exists(&self, name: Name) -> bool {
        self.contents.contains_key(&name)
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
                let (ty, kinds) = self.contents[&name];
                self.unsupplied.push_back((name, block));
                break function.add_parameter(block, ty, kinds);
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
    pub fn finish(mut self, function: &mut Function) {
        while let Some((name, block)) = self.unsupplied.pop_front() {
            for from in self.predecessors[block].clone() {
                let value = self.latest(name, from).unwrap_or_else(|| self.on_entry(function, name, from));
                let Exit::Jump(_, args) = &mut function.blocks[from].exit else { unreachable!("only jumps merge") };
                args.push(value);
            }
        }
    }
}
