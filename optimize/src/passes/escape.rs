//! Keeps the words of a record, closure or cell in registers, if nothing but loads and stores ever sees the object.

use cranelift_entity::SecondaryMap;
use pit_abi::Kinds;
use rustc_hash::FxHashMap;

use crate::cfg::{self, Predecessors};
use crate::ir::{Block, Exit, Function, Op, Type, Value};
use crate::{Options, Pass};

/// An object, and the index of one of its words.
type Word = (Value, u32);

/// Builds SSA form for the words on demand.
struct Words<'pass> {
    function: &'pass mut Function,
    predecessors: Predecessors,
    /// The type and the kinds of all that each word holds.
    contents: FxHashMap<Word, (Type, Kinds)>,
    at_exit: FxHashMap<(Word, Block), Value>,
    at_entry: FxHashMap<(Word, Block), Value>,
    /// New parameters that their blocks' predecessors do not yet supply, oldest first.
    unsupplied: std::collections::VecDeque<(Word, Block)>,
}

/// Gives whether it removed any object.
pub(crate) fn escape(function: &mut Function, options: &Options) -> bool {
    let is_local = find_local_objects(function, options);
    if !is_local.values().any(|&is_local| is_local) {
        return false;
    }
    let mut words = Words {
        predecessors: cfg::predecessors(function),
        function,
        contents: FxHashMap::default(),
        at_exit: FxHashMap::default(),
        at_entry: FxHashMap::default(),
        unsupplied: Default::default(),
    };
    let mut exposed_loads = Vec::new();
    for block in words.function.order.clone() {
        for value in words.function.blocks[block].insts.clone() {
            let inst = words.function.insts[value].clone();
            let nothing = words.function.flag(false);
            let replacement = match inst.op {
                Op::New(..) if is_local[value] => {
                    (0..).zip(inst.args).for_each(|(index, initial)| words.write((value, index), block, initial));
                    nothing
                }
                _ if !inst.args.first().is_some_and(|&object| is_local[object]) => continue,
                Op::Store { index } => {
                    words.write((inst.args[0], index), block, inst.args[1]);
                    nothing
                }
                Op::Load { index, .. } => match words.at_exit.get(&((inst.args[0], index), block)) {
                    Some(&stored) => stored,
                    None => {
                        exposed_loads.push((value, (inst.args[0], index), block));
                        continue;
                    }
                },
                // Only something that sees an object can make it stone.
                _ => nothing,
            };
            words.function.replace(value, replacement);
        }
    }
    for (load, word, block) in exposed_loads {
        let value = words.on_entry(word, block);
        words.function.replace(load, value);
    }
    words.supply_parameters();
    function.resolve_all();
    true
}

fn find_local_objects(function: &Function, options: &Options) -> SecondaryMap<Value, bool> {
    let mut is_local = SecondaryMap::<Value, bool>::with_capacity(function.insts.len());
    for &block in &function.order {
        for &value in &function.blocks[block].insts {
            let inst = &function.insts[value];
            // Code that expects another shape can remain on a path that is never taken.
            let fits = |index: u32, ty: Type| {
                let initial = function.insts[inst.args[0]].args.get(index as usize);
                initial.is_some_and(|&initial| (function.insts[initial].ty == Type::Float) == (ty == Type::Float))
            };
            let is_access = match inst.op {
                Op::Load { index, .. } => fits(index, inst.ty),
                Op::Store { index } => fits(index, function.insts[inst.args[1]].ty),
                op => op == Op::IsStone,
            };
            inst.args.iter().skip(is_access.into()).for_each(|&arg| is_local[arg] = false);
            is_local[value] = matches!(inst.op, Op::New(..));
        }
        function.blocks[block].exit.args().iter().for_each(|&arg| is_local[arg] = false);
    }
    is_local.values_mut().filter(|is_local| **is_local).for_each(|is_local| *is_local = options.allows(Pass::Escape));
    is_local
}

impl Words<'_> {
    fn write(&mut self, word: Word, block: Block, value: Value) {
        let value = self.function.resolve(value);
        let inst = &self.function.insts[value];
        let (ty, kinds) = self.contents.entry(word).or_insert((inst.ty, inst.kinds));
        (*ty, *kinds) = (inst.ty.max(*ty), inst.kinds | *kinds);
        self.at_exit.insert((word, block), value);
    }

    /// The object's making dominates the block, so the search ends before the entry.
    fn on_entry(&mut self, word: Word, block: Block) -> Value {
        let mut path = vec![block];
        let value = loop {
            let block = path[path.len() - 1];
            if let Some(&value) = self.at_entry.get(&(word, block)) {
                break value;
            }
            let [from] = self.predecessors[block][..] else {
                let (ty, kinds) = self.contents[&word];
                self.unsupplied.push_back((word, block));
                break self.function.add_parameter(block, ty, kinds);
            };
            match self.at_exit.get(&(word, from)) {
                Some(&value) => break value,
                None => path.push(from),
            }
        };
        self.at_entry.extend(path.into_iter().map(|block| ((word, block), value)));
        value
    }

    fn supply_parameters(&mut self) {
        while let Some((word, block)) = self.unsupplied.pop_front() {
            for from in self.predecessors[block].clone() {
                let value = self.at_exit.get(&(word, from)).copied().unwrap_or_else(|| self.on_entry(word, from));
                let Exit::Jump(_, args) = &mut self.function.blocks[from].exit else {
                    unreachable!("only jumps merge")
                };
                args.push(value);
            }
        }
    }
}
